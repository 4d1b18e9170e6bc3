//! The OpenCL devices that the user chose to run on.

use itertools::Itertools;

use super::probe::{DeviceInfo, Probe, ProbeError};
use crate::system::process::OWN_PROGRAM;

pub struct DeviceChoice {
    /// Each is a device's number or a part of its name. Where there is none, all devices are used.
    pub wanted: Vec<String>,
    /// The longest that one timing may take, with its build.
    pub timeout_seconds: u32,
}

pub struct Machine {
    pub probe: Probe,
    pub devices: Vec<DeviceInfo>,
}

impl Machine {
    pub fn open(choice: &DeviceChoice) -> Result<Machine, ProbeError> {
        let mut probe = Probe::new(OWN_PROGRAM, choice.timeout_seconds);
        let all = probe.devices()?;
        if choice.wanted.is_empty() {
            return Ok(Machine { probe, devices: all });
        }
        let picked: Vec<&DeviceInfo> = choice.wanted.iter().map(|wanted| pick(&all, wanted)).try_collect()?;
        Ok(Machine { probe, devices: picked.into_iter().unique_by(|device| device.index).cloned().collect() })
    }
}

fn pick<'a>(all: &'a [DeviceInfo], wanted: &str) -> Result<&'a DeviceInfo, ProbeError> {
    let by_number = wanted.parse().ok().and_then(|index: usize| all.get(index));
    let by_name = all.iter().find(|device| device.name.to_lowercase().contains(&wanted.to_lowercase()));
    by_number.or(by_name).ok_or_else(|| {
        let known = all.iter().map(|device| format!("{} ({})", device.index, device.name)).join(", ");
        ProbeError::Failed(format!("there is no device `{wanted}`; the devices are {known}"))
    })
}
