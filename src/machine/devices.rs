//! The OpenCL devices that the user chose to run on.

use itertools::Itertools;

use super::probe::{DeviceInfo, LeftOut, Listing, Probe, ProbeError};
use crate::system::process::OWN_PROGRAM;

const NO_DRIVER: &str = "no OpenCL device was found. Install your GPU's driver, or for the CPU, on Debian or Ubuntu: \
                         apt-get install pocl-opencl-icd ocl-icd-libopencl1";

pub struct DeviceChoice {
    /// Each is a device's number or a part of its name. Where there is none, all devices are used.
    pub wanted: Vec<String>,
    /// The longest that one timing may take, with its build.
    pub timeout_seconds: u32,
}

pub struct Machine {
    pub probe: Probe,
    /// There is at least one.
    pub devices: Vec<DeviceInfo>,
}

impl Machine {
    pub fn open(choice: &DeviceChoice) -> Result<Machine, ProbeError> {
        let mut probe = Probe::new(OWN_PROGRAM, choice.timeout_seconds);
        let listing = probe.devices()?;
        let devices = if choice.wanted.is_empty() || listing.devices.is_empty() {
            open_all(&mut probe, listing)?
        } else {
            open_wanted(&mut probe, &listing, &choice.wanted)?
        };
        Ok(Machine { probe, devices })
    }

    /// A file may know a device by its chip's name and not by its board's. The device then keeps that name.
    pub fn keep_stored_names(&mut self, is_stored: impl Fn(&str) -> bool) {
        for info in &mut self.devices {
            if is_stored(&info.printed_name) && !is_stored(&info.name) {
                info.name = info.printed_name.clone();
            }
        }
    }
}

/// Opens every device that works, and warns of those that do not.
fn open_all(probe: &mut Probe, Listing { devices, mut left_out }: Listing) -> Result<Vec<DeviceInfo>, ProbeError> {
    let mut opened = Vec::new();
    for info in devices {
        match probe.open(info.index) {
            Ok(()) => opened.push(info),
            Err(ProbeError::Failed(problem)) => {
                let reason = format!("its driver does not open it: {problem}");
                left_out.push(LeftOut { index: Some(info.index), name: info.name, reason, is_faulty: true });
            }
            Err(interrupted) => return Err(interrupted),
        }
    }
    if opened.is_empty() {
        let reasons = left_out.iter().map(|left_out| format!("\n  {left_out}")).join("");
        return Err(ProbeError::Failed(format!("{NO_DRIVER}{reasons}")));
    }
    for faulty in left_out.iter().filter(|left_out| left_out.is_faulty) {
        tracing::warn!("{faulty}");
    }
    Ok(opened)
}

fn open_wanted(probe: &mut Probe, listing: &Listing, wanted: &[String]) -> Result<Vec<DeviceInfo>, ProbeError> {
    let picked: Vec<&DeviceInfo> = wanted.iter().map(|wanted| pick(listing, wanted)).try_collect()?;
    let picked: Vec<DeviceInfo> = picked.into_iter().unique_by(|info| info.index).cloned().collect();
    for info in &picked {
        if let Err(error) = probe.open(info.index) {
            return Err(ProbeError::Failed(format!("the driver does not open {}: {error}", info.name)));
        }
    }
    Ok(picked)
}

/// A number that is a device's index means that device. Any other text is a part of a name.
fn pick<'a>(Listing { devices, left_out }: &'a Listing, wanted: &str) -> Result<&'a DeviceInfo, ProbeError> {
    let number: Option<usize> = wanted.parse().ok();
    let is_part_of = |name: &str| name.to_lowercase().contains(&wanted.to_lowercase());
    let unusable_by_number = left_out.iter().find(|left_out| number.is_some() && left_out.index == number);
    let by_number = devices.iter().find(|info| Some(info.index) == number);
    let by_name = devices.iter().find(|info| is_part_of(&info.name) || is_part_of(&info.printed_name));
    if let (None, Some(info)) = (unusable_by_number, by_number.or(by_name)) {
        return Ok(info);
    }
    let unusable = unusable_by_number.or_else(|| left_out.iter().find(|left_out| is_part_of(&left_out.name)));
    let problem = unusable.map_or_else(|| format!("there is no device `{wanted}`"), LeftOut::to_string);
    let known = devices.iter().map(|info| format!("{} ({})", info.index, info.name)).join(", ");
    Err(ProbeError::Failed(format!("{problem}; the devices are {known}")))
}
