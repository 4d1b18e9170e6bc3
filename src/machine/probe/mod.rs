//! Runs kernels on real OpenCL devices. Only this module knows OpenCL.
//!
//! The driver is loaded in a child process, so prediction needs none, and a kernel that crashes or
//! never ends costs only its own measurement.

mod arguments;
mod child;
mod contents;
mod job;
mod macros;
mod opencl;
mod script;
mod timing;

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde::de::DeserializeOwned;

pub use self::arguments::Setup;
pub use self::child::{PROBE_COMMAND, run_probe};
use self::job::Job;
pub use self::job::{Argument, Collective, DeviceInfo, Element, Fill, Run, Timing, Variant};
pub use self::script::{Script, ScriptStep, ScriptTask, Turns};
use crate::frontend::DeviceMacros;
use crate::system::deadline::Deadline;
use crate::system::process::{Death, Helper};

pub const NO_DRIVER: &str = "no OpenCL device was found. Install your GPU's driver, or for the CPU, on Debian or Ubuntu: \
                             apt-get install pocl-opencl-icd ocl-icd-libopencl1";

pub struct Probe {
    program: PathBuf,
    /// The longest that one job may take, with its build and all its repeats.
    seconds: u32,
    child: Option<Helper>,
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
        Probe { program: program.into(), seconds, child: None }
    }

    /// Never empty.
    pub fn devices(&mut self) -> Result<Vec<DeviceInfo>, ProbeError> {
        self.ask(Job::Devices)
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
