//! How long each step takes on each device, and from that the dataflow that the planner takes.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::file::End;
use super::{AnalysedPipeline, Devices};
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

impl AnalysedPipeline<'_> {
    pub fn dataflow(&self, devices: &Devices, measured: &MeasuredTimes) -> Result<Dataflow, PlanError> {
        let names = Names::new("step", self.steps.iter().map(|step| &step.name))?;
        let (placed, links) = devices.for_plan();
        let buffers = self.buffers(devices, &placed)?;
        let mut steps = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let user = format!("step `{}`", step.name);
            let seconds = self.seconds(index, &user, devices, measured)?;
            let after =
                self.pipeline.steps[index].after.iter().map(|earlier| names.find(earlier, &user)).try_collect()?;
            steps.push(Step { name: step.name.clone(), seconds, uses: step.uses.clone(), after });
        }
        Ok(Dataflow { devices: placed, links, buffers, steps })
    }

    fn buffers(&self, devices: &Devices, placed: &[plan::Device]) -> Result<Vec<Buffer>, PlanError> {
        let mut buffers = Vec::new();
        for ((name, given), &bytes) in self.pipeline.buffers.iter().zip(&self.bytes) {
            let start = match given.start.as_deref() {
                None => None,
                Some("host") => Some(HOST),
                Some(device) => Some(placed[devices.named(device, &format!("buffer `{name}`"))?[0]].memory),
            };
            let ends_on_host = given.end.map(|end| end == End::Host);
            buffers.push(Buffer { name: name.clone(), bytes, start, ends_on_host, is_streamed: given.streamed });
        }
        Ok(buffers)
    }

    /// A step's time on each device, which is infinite where it may not run.
    fn seconds(
        &self,
        step: usize,
        user: &str,
        devices: &Devices,
        measured: &MeasuredTimes,
    ) -> Result<Vec<f64>, PlanError> {
        let kernel = self.steps[step].kernel.as_ref();
        let mut seconds = Vec::new();
        for (device, target) in devices.0.iter().enumerate() {
            let estimate = || kernel?.seconds(target.profile.as_ref()?, self.platform);
            seconds.push(measured.get(&StepOnDevice { step, device }).copied().or_else(estimate));
        }
        for (name, &given) in &self.pipeline.steps[step].seconds {
            if !(0.0..MAX_STEP_SECONDS).contains(&given) {
                return Err(PlanError(format!("{user} cannot take {given} seconds")));
            }
            for device in devices.named(name, user)? {
                seconds[device] = Some(given);
            }
        }
        if let Some(allowed) = self.pinned_devices(step, user, devices)? {
            for device in (0..seconds.len()).filter(|device| !allowed.contains(device)) {
                seconds[device] = None;
            }
        }
        if seconds.iter().all(Option::is_none) {
            return Err(PlanError(format!("{user} needs a `kernel`, or `seconds` on a device that it may use")));
        }
        Ok(seconds.into_iter().map(|seconds| seconds.unwrap_or(f64::INFINITY)).collect())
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
