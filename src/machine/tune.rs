//! Times one kernel at a few factors on each device, or in a few configurations, to find the fastest.

use super::measurements::Outcome;
use super::probe::{Argument, ProbeError, Reference, Run, Timing};
use super::{Measurer, Runnable, Trial};
use crate::hardware::DeviceKind;

#[derive(Clone)]
pub struct TimedTrial {
    pub device: String,
    pub kind: DeviceKind,
    pub factor: u32,
    /// The time, or why there is none.
    pub timing: Result<Timing, String>,
    /// The seconds from enqueueing to the end, with the copies unless the data is resident.
    pub total_seconds: Option<f64>,
}

impl Measurer<'_> {
    /// `factors` starts with 1, which the others' output is checked against.
    pub fn tune(&mut self, runnable: &Runnable, factors: &[u32]) -> Result<Vec<TimedTrial>, ProbeError> {
        let mut trials = Vec::new();
        for &device in &runnable.build.devices {
            trials.extend(self.tune_on(device, runnable, factors)?);
        }
        Ok(trials)
    }

    /// Times one configuration of a kernel. Its output must match that of the `reference`, which is another.
    pub fn time_beside(
        &mut self,
        device: usize,
        runnable: &Runnable,
        reference: Option<&Runnable>,
    ) -> Result<Result<Timing, String>, ProbeError> {
        let run = self.plain_run(device, runnable).and_then(|run| match reference {
            Some(reference) => compared_with(run, self.plain_run(device, reference)?),
            None => Ok(run),
        });
        match run {
            Ok(run) => self.perform(&run),
            Err(problem) => Ok(Err(problem)),
        }
    }

    fn tune_on(&mut self, device: usize, runnable: &Runnable, factors: &[u32]) -> Result<Vec<TimedTrial>, ProbeError> {
        let mut trials = Vec::new();
        // The launch and the copies are the same at every factor, so their noise is kept out of the comparison.
        let mut overhead = None;
        for &factor in factors {
            let timing = match self.time(Trial { runnable, device, factor, dimension: runnable.dimension() })? {
                Outcome::Seconds(timing) => Ok(timing),
                Outcome::Failed(problem) | Outcome::Refused(problem) => Err(problem),
            };
            let total_seconds = timing.as_ref().ok().map(|timing| {
                let own_overhead = timing.in_all(runnable.asked.is_resident()) - timing.kernel;
                timing.kernel + *overhead.get_or_insert(own_overhead)
            });
            let info = &self.machine.devices[device];
            trials.push(TimedTrial { device: info.name.clone(), kind: info.kind, factor, timing, total_seconds });
            let has_reference = overhead.is_some();
            if !has_reference {
                break;
            }
        }
        Ok(trials)
    }
}

/// Both kernels work on the same buffers, so each buffer gets what either needs.
fn compared_with(mut run: Run, reference: Run) -> Result<Run, String> {
    let unlike = || "its arguments have other types than the reference's, so the outputs cannot be compared".to_owned();
    if run.arguments.len() != reference.arguments.len() {
        return Err(unlike());
    }
    for pair in run.arguments.iter_mut().zip(&reference.arguments) {
        match pair {
            (
                Argument::Memory { bytes, element, read, written, image, .. },
                Argument::Memory {
                    bytes: other_bytes,
                    element: other_element,
                    read: other_reads,
                    written: other_writes,
                    image: other_image,
                    ..
                },
            ) if element == other_element && image == other_image => {
                *bytes = (*bytes).max(*other_bytes);
                *read |= other_reads;
                *written |= other_writes;
            }
            (Argument::Memory { .. }, _) | (_, Argument::Memory { .. }) => return Err(unlike()),
            _ => {}
        }
    }
    run.in_any_order |= reference.in_any_order;
    run.reference = Some(Reference { variant: reference.variant, arguments: reference.arguments });
    Ok(run)
}

/// There is none when no trial ran.
pub fn fastest(trials: &[TimedTrial]) -> Option<&TimedTrial> {
    let timed = trials.iter().filter_map(|trial| Some((trial, trial.total_seconds?)));
    timed.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(trial, _)| trial)
}
