//! Runs kernels on real OpenCL devices. Only this module knows OpenCL.
//!
//! The driver is loaded in a child process, so prediction needs none, and a kernel that crashes or
//! never ends costs only its own measurement.

mod arguments;
mod child;
mod contents;
mod drivers;
mod job;
mod listing;
mod macros;
mod opencl;
mod report;
mod script;
mod timing;

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde::de::DeserializeOwned;

pub use self::arguments::Setup;
pub use self::child::{PROBE_COMMAND, run_probe};
use self::drivers::{DriverFolder, FOLDER_VARIABLE, installed_drivers};
use self::job::Job;
pub use self::job::{Argument, Collective, Element, Fill, Reference, Run, Timing, Variant};
pub use self::listing::amd_target_in;
pub use self::report::{DeviceInfo, LeftOut, Listing};
pub use self::script::{Script, ScriptStep, ScriptTask, Turns};
use crate::frontend::DeviceMacros;
use crate::system::deadline::Deadline;
use crate::system::process::{Death, Helper};

pub struct Probe {
    program: PathBuf,
    /// The longest that one job may take, with its build and all its repeats.
    seconds: u32,
    child: Option<Helper>,
    /// The drivers to load, where not all of the installed ones can be.
    drivers: Option<DriverFolder>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ProbeError {
    /// The job was tried, and this is its result.
    #[error("{0}")]
    Failed(String),
    /// The job was stopped from outside, or never started.
    #[error("{0}")]
    Interrupted(String),
}

impl Probe {
    /// `program` is the `kerncast` binary.
    pub fn new(program: impl Into<PathBuf>, seconds: u32) -> Self {
        Probe { program: program.into(), seconds, child: None, drivers: None }
    }

    pub fn devices(&mut self) -> Result<Listing, ProbeError> {
        match self.ask(Job::Devices) {
            Err(ProbeError::Failed(problem)) => self.devices_of_sound_drivers(&problem),
            listed => listed,
        }
    }

    /// Checks that a device's driver can make a context and a queue for it.
    pub fn open(&mut self, device: usize) -> Result<(), ProbeError> {
        self.ask(Job::Open { device })
    }

    /// Builds a kernel, and gives its `CL_KERNEL_WORK_GROUP_SIZE`.
    pub fn most_group_items(&mut self, device: usize, variant: &Variant) -> Result<u64, ProbeError> {
        self.ask(Job::MostGroupItems { device, variant: variant.clone() })
    }

    /// What a device's compiler makes of these macros, under these build options.
    pub fn macros(
        &mut self,
        device: usize,
        names: &BTreeSet<String>,
        options: &str,
    ) -> Result<DeviceMacros, ProbeError> {
        let names = names.iter().cloned().chain([DeviceMacros::ANY_FEATURE.into()]).collect();
        self.ask(Job::Macros { device, names, options: options.into() }).map(DeviceMacros::exactly)
    }

    /// Builds a kernel, warms it up, and repeats it until its median time is stable.
    pub fn run(&mut self, run: &Run) -> Result<Timing, ProbeError> {
        self.ask(Job::Run(Box::new(run.clone())))
    }

    /// The median seconds of moving `bytes` to or from each of these devices at once.
    pub fn copy(&mut self, devices: &[usize], direction: Collective, bytes: u64) -> Result<f64, ProbeError> {
        self.ask(Job::Copy { devices: devices.into(), direction, bytes })
    }

    /// The median seconds of running a script under each of these schedules.
    pub fn perform(&mut self, script: Script, schedules: Vec<Turns>) -> Result<Vec<f64>, ProbeError> {
        self.ask(Job::Perform(script, schedules))
    }

    /// Some driver crashed or hung. This adds the drivers one at a time, and keeps those that do neither.
    fn devices_of_sound_drivers(&mut self, problem_with_all: &str) -> Result<Listing, ProbeError> {
        let installed = installed_drivers();
        if installed.is_empty() {
            return Err(ProbeError::Failed(format!("the OpenCL driver does not start: {problem_with_all}")));
        }
        let mut sound = Vec::new();
        let mut left_out = Vec::new();
        for driver in installed {
            let name = format!("the driver {}", driver.display());
            sound.push(driver);
            match self.devices_of(&sound) {
                Ok(_) => {}
                Err(ProbeError::Failed(reason)) => {
                    sound.pop();
                    left_out.push(LeftOut { index: None, name, reason, is_faulty: true });
                }
                Err(interrupted) => return Err(interrupted),
            }
        }
        let mut listing = self.devices_of(&sound)?;
        listing.left_out.extend(left_out);
        Ok(listing)
    }

    /// From now on, only these drivers are loaded.
    fn devices_of(&mut self, drivers: &[PathBuf]) -> Result<Listing, ProbeError> {
        let folder = DriverFolder::with(drivers)
            .map_err(|error| ProbeError::Interrupted(format!("cannot set a failing driver aside: {error}")))?;
        self.child = None;
        self.drivers = Some(folder);
        self.ask(Job::Devices)
    }

    fn ask<T: DeserializeOwned>(&mut self, job: Job) -> Result<T, ProbeError> {
        let mut child = match self.child.take() {
            Some(child) => child,
            None => self.spawn()?,
        };
        match child.ask::<Result<T, String>>(&(self.seconds, job), &Deadline::NONE) {
            Ok(Ok(answer)) => {
                self.child = Some(child);
                Ok(answer)
            }
            // A failed job may have left the driver in any state, so the next gets a new child.
            Ok(Err(problem)) => Err(ProbeError::Failed(problem)),
            Err(error) => Err(self.cause_of(child.post_mortem(&error))),
        }
    }

    fn spawn(&self) -> Result<Helper, ProbeError> {
        let mut command = Helper::command(&self.program, PROBE_COMMAND);
        command.stderr(Stdio::null());
        // Unpinned, PoCL's threads often share a core for the whole of a short run, which doubles its time.
        if std::env::var_os("POCL_AFFINITY").is_none() {
            command.env("POCL_AFFINITY", "1");
        }
        if let Some(drivers) = &self.drivers {
            command.env(FOLDER_VARIABLE, drivers.path());
        }
        Helper::spawn(&mut command, self.seconds)
            .map_err(|error| ProbeError::Interrupted(format!("cannot start the probe: {error}")))
    }

    fn cause_of(&self, death: Death) -> ProbeError {
        let Death::Ended { status, .. } = death else {
            return ProbeError::Failed(format!("it did not end within {} s", self.seconds));
        };
        match status.signal() {
            Some(libc::SIGINT | libc::SIGTERM | libc::SIGHUP) => {
                ProbeError::Interrupted("the probe was stopped".into())
            }
            Some(signal) => ProbeError::Failed(format!("it crashed with signal {signal}")),
            None => ProbeError::Failed("the driver ended the probe".into()),
        }
    }
}
