//! The flags of the commands that run kernels.

use clap::Args;

use super::flags::KernelFlags;
use crate::app::{Error, RunOrder};
use crate::launch::parse_count;
use crate::machine::DeviceChoice;
use crate::machine::probe::Setup;

#[derive(Args)]
pub struct DeviceFlags {
    /// Use only this device, by its number or a part of its name [default: all]
    #[arg(long, value_name = "DEVICE")]
    device: Vec<String>,
    /// The longest that one timing may take, with its build
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

#[derive(Args)]
pub struct RunFlags {
    #[command(flatten)]
    pub kernel: KernelFlags,
    /// The size of a buffer or a __local argument [default: from the kernel's footprint]
    #[arg(long, value_name = "NAME=BYTES", value_parser = parse_buffer_size)]
    buffer: Vec<(String, u64)>,
    /// How to fill a buffer: file:PATH, zero, index:N or offsets:N [default: seeded random values]
    #[arg(long, value_name = "NAME=RULE", value_parser = parse_named)]
    fill: Vec<(String, String)>,
    #[command(flatten)]
    devices: DeviceFlags,
}

impl DeviceFlags {
    pub fn choice(&self) -> DeviceChoice {
        DeviceChoice { wanted: self.device.clone(), timeout_seconds: self.timeout }
    }
}

impl RunFlags {
    pub fn order(&self) -> Result<RunOrder, Error> {
        let setup = Setup { buffers: self.buffer.iter().cloned().collect(), fill: self.fill.iter().cloned().collect() };
        if setup.buffers.len() < self.buffer.len() || setup.fill.len() < self.fill.len() {
            return Err(Error::BadQuestion("--buffer or --fill names one buffer twice".into()));
        }
        Ok(RunOrder { reading: self.kernel.reading()?, setup, devices: self.devices.choice() })
    }
}

fn parse_named(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or_else(|| format!("`{text}` has no `=` and value"))?;
    Ok((name.into(), value.into()))
}

fn parse_buffer_size(text: &str) -> Result<(String, u64), String> {
    let (name, bytes) = parse_named(text)?;
    Ok((name, parse_count(&bytes)?))
}
