//! A recording's own times, as the rows that `measure` would have written.

use std::path::Path;

use itertools::Itertools;

use super::recorded::{AnalysedRecording, RecordedKernel};
use super::{Call, Error};
use crate::frontend::Source;
use crate::hardware::{Device, Platform, names};
use crate::machine::measurements::{Case, Measurements, Outcome, Program, Row};
use crate::machine::probe::{Setup, Timing};
use crate::machine::recording::RecordedDevice;
use crate::system::files::FileError;

/// A kernel gives the rows of its costliest launches, so that one with many does not outweigh the others.
const MOST_ROWS_OF_KERNEL: usize = 8;

/// Adds a row for each launch that was timed on one of the platform's devices.
pub fn add_recorded_times(
    call: &Call,
    path: &Path,
    platform: &Platform,
    measurements: &mut Measurements,
) -> Result<(), Error> {
    let recorded = AnalysedRecording::read(call, path, &[platform.target(), &platform.cpu])?;
    if let Some(damage) = recorded.damage() {
        tracing::warn!("{damage}");
    }
    let earlier_rows = measurements.rows.len();
    for device in platform.devices() {
        for kernel in &recorded.kernels {
            add_kernel(&recorded, kernel, device, measurements);
        }
    }
    if measurements.rows.len() == earlier_rows {
        let used = recorded.recording.devices.iter().map(|device| &device.name).join(" and ");
        let own = platform.devices().map(|device| &device.name).join(" or ");
        let problem = format!("it has no time of a kernel with source on {own}; it was recorded on {used}");
        return Err(FileError::new(path, problem).into());
    }
    Ok(())
}

fn add_kernel(recorded: &AnalysedRecording, kernel: &RecordedKernel, device: &Device, measurements: &mut Measurements) {
    let recording = &recorded.recording;
    let Ok(code) = &kernel.code else { return };
    let timed = kernel.commands.iter().filter_map(|&place| {
        let command = &recording.commands[place];
        let ran_there = command.device.is_some_and(|used| is_device(&recording.devices[used], device));
        let seconds = command.measured_seconds().filter(|_| ran_there && !command.is_sampled)?;
        Some((command, seconds, kernel.launch(recording, place).ok()?))
    });
    let costliest = timed
        .sorted_by_key(|(command, ..)| std::cmp::Reverse(command.nanoseconds))
        .unique_by(|(.., launch)| code.summary().without_unused_arguments(launch.clone()).to_comment())
        .take(MOST_ROWS_OF_KERNEL)
        .collect_vec();
    if costliest.is_empty() {
        return;
    }

    let program = Program::as_recorded(Source { device: device.macros(), ..Source::clone(&code.source) });
    for (command, seconds, launch) in costliest {
        let case = Case {
            source: program.id.clone(),
            kernel: kernel.name.clone(),
            global: launch.global.clone(),
            local: launch.local.clone(),
            args: launch.args.clone(),
            setup: Setup::default(),
            recorded: Some(Box::new(launch)),
        };
        // Only the kernel was timed. Starting it is taken from the profile.
        let launched = seconds + device.launch_seconds;
        let timing = Timing { kernel: seconds, launched, runs: command.timed as u32, ..Timing::default() };
        let outcome = Outcome::Seconds(timing);
        measurements.rows.push(Row { case, device: device.name.clone(), factor: 1, dimension: 0, outcome });
    }
    measurements.programs.insert(program.id.clone(), program);
}

/// A calibrated profile has the name that the driver prints, and a shipped one has the catalogue's.
fn is_device(recorded: &RecordedDevice, device: &Device) -> bool {
    recorded.name == device.name
        || names::products_printed_as(&recorded.name).iter().any(|product| product.device().name == device.name)
}
