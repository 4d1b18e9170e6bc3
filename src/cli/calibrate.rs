//! `kerncast calibrate`.

use std::path::PathBuf;

use clap::Args;

use super::devices::DeviceFlags;
use super::output::{self, Stop};
use crate::app::{self, CalibrationOrder, Figures, installed};
use crate::render::hardware::calibration;

#[derive(Args)]
pub struct Calibrate {
    /// Write the platform to this file [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Make it the default platform on this machine
    #[arg(long)]
    install: bool,
    /// The platform's name
    #[arg(long, default_value = installed::NAME)]
    name: String,
    /// Read the figures from these results of clpeak, as text or XML, and run nothing
    #[arg(long, value_name = "LOG", conflicts_with_all = ["quick", "device", "timeout"])]
    clpeak: Option<PathBuf>,
    /// Take a few seconds, for rough figures
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    devices: DeviceFlags,
}

impl Calibrate {
    pub fn run(&self) -> Result<(), Stop> {
        output::make_way_for(self.out.as_ref(), false)?;
        let devices = self.devices.choice();
        let figures = match &self.clpeak {
            Some(log) => Figures::ClpeakLog(log.clone()),
            None => Figures::Measured { devices: &devices, quick: self.quick },
        };
        let platform = app::calibrate(CalibrationOrder {
            name: &self.name,
            figures,
            out: self.out.clone(),
            install: self.install,
        })?;
        let is_stored = self.out.is_some() || self.install;
        if is_stored { output::print(&calibration(&platform)) } else { output::print_raw(&platform.to_toml()) }
    }
}
