//! `calibrate`: a platform file for this machine.

use std::path::PathBuf;

use super::{Error, installed};
use crate::hardware::Platform;
use crate::machine::{DeviceChoice, Machine, calibration};
use crate::system::destination::Destination;
use crate::system::files::{FileError, read_text_file};
use crate::system::progress::progress_bar;

pub struct CalibrationOrder<'a> {
    pub name: &'a str,
    pub figures: Figures<'a>,
    pub out: Option<PathBuf>,
    /// Whether to make it the default platform on this machine.
    pub install: bool,
}

/// Where a calibration's figures come from.
pub enum Figures<'a> {
    /// Micro-benchmarks on these devices. Quick ones take a few seconds, and are rough.
    Measured {
        devices: &'a DeviceChoice,
        quick: bool,
    },
    ClpeakLog(PathBuf),
}

pub fn calibrate(order: CalibrationOrder) -> Result<Platform, Error> {
    let inputs = match &order.figures {
        Figures::ClpeakLog(log) => std::slice::from_ref(log),
        Figures::Measured { .. } => &[],
    };
    let destination = order.out.map(|out| Destination::new(out, inputs)).transpose()?;
    if order.install {
        installed::check_writable(false)?;
    }
    let platform = match order.figures {
        Figures::Measured { devices, quick } => run_benchmarks(order.name, devices, quick)?,
        Figures::ClpeakLog(log) => {
            calibration::from_clpeak(order.name, &read_text_file(&log)?).map_err(|error| FileError::new(&log, error))?
        }
    };
    if let Some(destination) = destination {
        destination.write(platform.to_toml())?;
    }
    if order.install {
        installed::install(&platform, None)?;
    }
    Ok(platform)
}

pub(super) fn run_benchmarks(name: &str, devices: &DeviceChoice, quick: bool) -> Result<Platform, Error> {
    let mut machine = Machine::open(devices)?;
    let progress = progress_bar("calibrating", 0);
    let platform = calibration::calibrate(&mut machine, name, quick, &progress);
    progress.finish_and_clear();
    platform.map_err(|error| Error::from(error).within("a micro-benchmark failed"))
}
