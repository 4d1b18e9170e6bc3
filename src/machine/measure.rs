//! Times kernels on devices, at one factor or at all of them.

use indicatif::ProgressBar;
use itertools::{Itertools, iproduct};

use super::calibration::reported_profile;
use super::measurements::{MeasurementFile, Outcome, Record, Row};
use super::probe::{ProbeError, Reference, Run, Timing, Variant};
use super::{Machine, Runnable};
use crate::frontend::{CompileError, Source};
use crate::hardware::names::products_printed_as;
use crate::hardware::{Device, Platform};
use crate::model::FACTORS;
use crate::rewrite::coarsen::Request;
use crate::rewrite::{CoarsenedKernel, RewriteError};
use crate::system::files::FileError;
use crate::workload::Operation;

const SEED: u64 = 1;
pub const REPEAT_SECONDS: f64 = 0.25;

/// Coarsens a source wherever the caller compiles.
pub type Coarsener<'a> = &'a dyn Fn(&Source, &Request) -> Result<CoarsenedKernel, RewriteError>;

pub struct Measurer<'a> {
    pub machine: Machine,
    coarsen: Coarsener<'a>,
    /// Repeating one timing stops after about this long. With zero, a kernel runs only once.
    pub repeat_seconds: f64,
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub runnable: &'a Runnable,
    /// An index into the machine's devices.
    pub device: usize,
    pub factor: u32,
    pub dimension: usize,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum MeasuringError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Probe(#[from] ProbeError),
}

impl<'a> Measurer<'a> {
    pub fn new(machine: Machine, coarsen: Coarsener<'a>) -> Self {
        Measurer { machine, coarsen, repeat_seconds: REPEAT_SECONDS }
    }

    /// Adds to `file` the rows that it lacks. A device's profile comes from `platform` if that has it.
    pub fn measure(
        &mut self,
        runnables: &[Runnable],
        with_factors: bool,
        platform: &Platform,
        file: &mut MeasurementFile,
        progress: &ProgressBar,
    ) -> Result<(), MeasuringError> {
        self.machine.keep_stored_names(|name| {
            file.contents.devices.contains_key(name) || platform.devices().any(|device| device.name == name)
        });
        self.record_devices(platform, file)?;
        let runnables: Vec<_> = runnables.iter().map(|runnable| self.machine.fit_group(runnable)).try_collect()?;
        let mut trials = Vec::new();
        for runnable in &runnables {
            for (&device, factor) in iproduct!(&runnable.build.devices, FACTORS) {
                if factor == 1 || with_factors && runnable.at_every_factor {
                    trials.push(Trial { runnable, device, factor, dimension: runnable.dimension() });
                }
            }
        }
        progress.set_length(trials.len() as u64);
        for trial in trials {
            progress.set_message(format!("{} ×{}", trial.runnable.case.kernel, trial.factor));
            self.record_trial(trial, file, progress)?;
            progress.inc(1);
        }
        Ok(())
    }

    /// A factor's time counts only if its output matches the original's. Only an interruption is an error.
    pub fn time(&mut self, trial: Trial) -> Result<Outcome, ProbeError> {
        let mut run = match self.plain_run(trial.device, trial.runnable) {
            Ok(run) => run,
            Err(problem) => return Ok(Outcome::Failed(problem)),
        };
        if trial.factor > 1 {
            match self.coarsened(trial) {
                Ok(coarsened) => {
                    let variant = std::mem::replace(&mut run.variant, coarsened);
                    run.reference = Some(Reference { variant, arguments: run.arguments.clone() });
                }
                Err(RewriteError::Refused { reason, .. }) => return Ok(Outcome::Refused(reason)),
                Err(RewriteError::Compile(CompileError::Unavailable(why))) => return Err(ProbeError::Interrupted(why)),
                Err(error) => return Ok(Outcome::Failed(error.to_string())),
            }
        }
        Ok(self.perform(&run)?.map_or_else(Outcome::Failed, Outcome::Seconds))
    }

    /// The kernel as it is, with nothing to compare its output with. `device` is an index into the machine's.
    pub(super) fn plain_run(&self, device: usize, runnable: &Runnable) -> Result<Run, String> {
        let Runnable { kernel, case, workload, .. } = runnable;
        Ok(Run {
            device: self.machine.devices[device].index,
            variant: runnable.unchanged(),
            reference: None,
            in_any_order: workload.counts.total[Operation::Atomic] > 0.0,
            arguments: case.setup.arguments(&kernel.summary, &workload.launch, &workload.counts)?,
            seed: SEED,
            most_seconds: self.repeat_seconds,
        })
    }

    /// The inner error is the run's own.
    pub(super) fn perform(&mut self, run: &Run) -> Result<Result<Timing, String>, ProbeError> {
        match self.machine.probe.run(run) {
            Err(ProbeError::Failed(problem)) => Ok(Err(problem)),
            outcome => outcome.map(Ok),
        }
    }

    fn coarsened(&self, trial: Trial) -> Result<Variant, RewriteError> {
        let Runnable { build, case, workload, .. } = trial.runnable;
        let source = build.source.for_kernel(&case.kernel);
        let request = workload.coarsening_request(trial.factor, trial.dimension);
        let CoarsenedKernel { program, options } = (self.coarsen)(&source, &request)?;
        Ok(Variant {
            source: program.source,
            options,
            kernel: program.kernel,
            global: program.sizes.global,
            local: program.sizes.local,
        })
    }

    fn record_devices(&self, platform: &Platform, file: &mut MeasurementFile) -> Result<(), FileError> {
        for info in &self.machine.devices {
            let calibrated = platform.devices().find(|device| device.name == info.name && !is_from_catalogue(device));
            let recorded = file.contents.devices.get(&info.name);
            let is_outdated = calibrated.is_some() && calibrated != recorded;
            if recorded.is_none() || is_outdated {
                let profile = calibrated.cloned().unwrap_or_else(|| reported_profile(info));
                file.append(Record::Device { driver: info.driver.clone(), profile: Box::new(profile) })?;
            }
        }
        Ok(())
    }

    /// Times a trial, unless the file has it or the kernel did not run as it is.
    fn record_trial(
        &mut self,
        trial: Trial,
        file: &mut MeasurementFile,
        progress: &ProgressBar,
    ) -> Result<(), MeasuringError> {
        let Trial { runnable, factor, dimension, .. } = trial;
        let case = &runnable.case;
        let device = self.machine.devices[trial.device].name.clone();
        let was_tried = file.ran(case, &device, factor, dimension).is_some();
        let lacks_reference = factor > 1 && file.ran(case, &device, 1, dimension) != Some(true);
        if was_tried || lacks_reference {
            return Ok(());
        }
        if !file.contents.programs.contains_key(&case.source) {
            file.append(Record::Source(runnable.build.program.clone()))?;
        }
        let outcome = self.time(trial)?;
        if let Outcome::Failed(problem) = &outcome {
            progress.suspend(|| tracing::warn!("{} at factor {factor} failed on {device}: {problem}", case.kernel));
        }
        Ok(file.append(Record::Timing(Row { case: case.clone(), device, factor, dimension, outcome }))?)
    }
}

/// The default platform may name this very device. Its figures must not replace a calibration's in a file.
fn is_from_catalogue(device: &Device) -> bool {
    products_printed_as(&device.name).iter().any(|product| product.device() == *device)
}
