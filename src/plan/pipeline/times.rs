//! How long each step takes on each device, and from that the dataflow that the planner takes.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};

use super::file::End;
use super::{AnalysedPipeline, Devices, Target};
use crate::hardware::{Excess, Obstacle};
use crate::plan::dataflow::{Buffer, Dataflow, Step};
use crate::plan::task_graph::Names;
use crate::plan::{self, DeviceId, HOST, PlanError};

const MAX_STEP_SECONDS: f64 = 1e18;

/// Real times, which replace the estimates.
pub type MeasuredTimes = BTreeMap<StepOnDevice, f64>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepOnDevice {
    /// An index into the pipeline's steps.
    pub step: usize,
    pub device: DeviceId,
}

/// What a step takes on one device.
#[derive(Clone, Copy)]
enum StepTime {
    Seconds(f64),
    RuledOut(Obstacle),
    /// It has no time there, or is pinned elsewhere.
    NotOffered,
}

impl AnalysedPipeline<'_> {
    pub fn dataflow(&self, devices: &Devices, measured: &MeasuredTimes) -> Result<Dataflow, PlanError> {
        let names = Names::new("step", self.steps.iter().map(|step| &step.name))?;
        let (placed, memories) = devices.for_plan();
        let buffers = self.buffers(devices, &placed, &names)?;
        check_starting_buffers(&buffers, devices, &placed)?;
        let mut steps = Vec::new();
        let mut ruled_out = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let user = format!("step `{}`", step.name);
            let times = self.times(index, &user, devices, measured)?;
            let reasons = self.reasons(index, &times, devices);
            let seconds = times.iter().map(StepTime::seconds).collect_vec();
            if !seconds.iter().any(|seconds| seconds.is_finite()) {
                return Err(PlanError(if reasons.is_empty() {
                    format!("{user} needs a `kernel`, or `seconds` on a device that it may use")
                } else {
                    format!("{user} cannot run {}", reasons.join(", nor "))
                }));
            }
            ruled_out.extend(reasons.iter().map(|reason| format!("{user} cannot run {reason}")));
            let after =
                self.pipeline.steps[index].after.iter().map(|earlier| names.find(earlier, &user)).try_collect()?;
            steps.push(Step { name: step.name.clone(), seconds, uses: step.uses.clone(), after });
        }
        let collectives = devices.collectives_of(self.platform);
        Ok(Dataflow { devices: placed, memories, collectives, buffers, steps, ruled_out })
    }

    /// Whether the step is within the device's limits, so that it may be timed there.
    pub fn can_run(&self, step: usize, target: &Target) -> bool {
        let kernel = self.steps[step].kernel.as_ref();
        Excess::of(self.known_bytes_of(step), target.capacity()).is_none()
            && kernel.is_some_and(|kernel| kernel.seconds(&target.profile, self.platform).is_ok())
    }

    fn known_bytes_of(&self, step: usize) -> u64 {
        self.steps[step].uses.iter().map(|used| self.known_bytes[used.buffer]).fold(0, u64::saturating_add)
    }

    fn buffers(&self, devices: &Devices, placed: &[plan::Device], steps: &Names) -> Result<Vec<Buffer>, PlanError> {
        let mut buffers = Vec::new();
        for ((name, given), &bytes, &known_bytes) in izip!(&self.pipeline.buffers, &self.bytes, &self.known_bytes) {
            let user = format!("buffer `{name}`");
            let start = match given.start.as_deref() {
                None => None,
                Some("host") => Some(HOST),
                Some(device) => Some(placed[devices.named(device, &user)?[0]].memory),
            };
            let ends_on_host = given.end.map(|end| end == End::Host);
            buffers.push(Buffer {
                name: name.clone(),
                bytes,
                known_bytes,
                start,
                ends_on_host,
                is_streamed: given.streamed,
                reply_to: given.reply_to.as_ref().map(|step| steps.find(step, &user)).transpose()?,
            });
        }
        Ok(buffers)
    }

    /// A real time shows that the kernel runs on a device. But the buffers must fit, whatever the time comes from.
    fn times(
        &self,
        step: usize,
        user: &str,
        devices: &Devices,
        measured: &MeasuredTimes,
    ) -> Result<Vec<StepTime>, PlanError> {
        let kernel = self.steps[step].kernel.as_ref();
        let mut times = Vec::new();
        for (device, target) in devices.0.iter().enumerate() {
            times.push(match (measured.get(&StepOnDevice { step, device }), kernel) {
                (Some(&seconds), _) => StepTime::Seconds(seconds),
                (None, Some(kernel)) => {
                    kernel.seconds(&target.profile, self.platform).map_or_else(StepTime::RuledOut, StepTime::Seconds)
                }
                (None, None) => StepTime::NotOffered,
            });
        }
        for (name, &given) in &self.pipeline.steps[step].seconds {
            if !(0.0..MAX_STEP_SECONDS).contains(&given) {
                return Err(PlanError(format!("{user} cannot take {given} seconds")));
            }
            for device in devices.named(name, user)? {
                times[device] = StepTime::Seconds(given);
            }
        }
        let allowed = self.pinned_devices(step, user, devices)?;
        let bytes = self.known_bytes_of(step);
        for (device, (time, target)) in times.iter_mut().zip(&devices.0).enumerate() {
            if allowed.as_ref().is_some_and(|allowed| !allowed.contains(&device)) {
                *time = StepTime::NotOffered;
            } else if let (StepTime::Seconds(_), Some(excess)) = (*time, Excess::of(bytes, target.capacity())) {
                *time = StepTime::RuledOut(Obstacle::Memory(excess));
            }
        }
        Ok(times)
    }

    /// Where a step cannot run, and why. The devices of one group have one reason.
    fn reasons(&self, step: usize, times: &[StepTime], devices: &Devices) -> Vec<String> {
        let language = self.steps[step].kernel.as_ref().map(|kernel| kernel.summary().language).unwrap_or_default();
        let reasons = times.iter().zip(&devices.0).filter_map(|(time, target)| match time {
            StepTime::RuledOut(obstacle) => Some(format!("on {}: {}", target.group, obstacle.reason(language))),
            StepTime::Seconds(_) | StepTime::NotOffered => None,
        });
        reasons.unique().collect()
    }

    /// The step's own pin comes first. The project's pin of its kernel holds where there is such a device.
    fn pinned_devices(&self, step: usize, user: &str, devices: &Devices) -> Result<Option<Vec<DeviceId>>, PlanError> {
        if let Some(name) = &self.pipeline.steps[step].device {
            return devices.named(name, user).map(Some);
        }
        let mapping = self.steps[step].kernel.as_ref().map(|kernel| &kernel.advice.mapping);
        let pinned = mapping.filter(|mapping| mapping.pinned).map(|mapping| devices.of_kind(mapping.device));
        Ok(pinned.filter(|pinned| !pinned.is_empty()))
    }
}

impl StepTime {
    /// The planner takes an infinite time to mean that a step may not run there.
    fn seconds(&self) -> f64 {
        if let StepTime::Seconds(seconds) = self { *seconds } else { f64::INFINITY }
    }
}

fn check_starting_buffers(buffers: &[Buffer], devices: &Devices, placed: &[plan::Device]) -> Result<(), PlanError> {
    for (target, device) in devices.0.iter().zip(placed).filter(|(_, device)| device.memory != HOST) {
        let starting = buffers.iter().filter(|buffer| buffer.start == Some(device.memory));
        let bytes = starting.map(|buffer| buffer.known_bytes).fold(0, u64::saturating_add);
        if let Some(Excess { needed, most }) = Excess::of(bytes, target.capacity()) {
            let name = &target.name;
            return Err(PlanError(format!(
                "the buffers that start on {name} have {needed} bytes, and it holds {most}"
            )));
        }
    }
    Ok(())
}
