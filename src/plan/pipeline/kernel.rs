//! The kernel of one step: its launch, its buffers, and its time on a device.

use std::sync::Arc;

use super::file::{Pipeline, PipelineStep, StepArgument};
use crate::advice::{Advice, CountedVariant};
use crate::analysis::{Analysis, Build, KernelAnalysis};
use crate::frontend::Source;
use crate::hardware::{Device, DeviceTime, Platform};
use crate::launch::{Launch, Scalar};
use crate::plan::PlanError;
use crate::plan::dataflow::Use;
use crate::system::deadline::without_deadline;
use crate::workload::{Footprint, Summary};

pub struct StepKernel {
    pub source: Arc<Source>,
    pub analysis: Arc<Analysis>,
    /// The kernel's index in the analysis.
    index: usize,
    pub advice: Advice,
    pub bindings: Vec<Binding>,
}

/// A buffer parameter of the kernel, and the pipeline's buffer that is passed for it.
pub struct Binding {
    pub parameter: String,
    /// An index into the buffers of the kernel's summary.
    in_kernel: usize,
    /// An index into the pipeline's buffers.
    pub in_pipeline: usize,
}

impl PipelineStep {
    /// What the step says of its kernel's launch.
    pub fn launch_of(&self, kernel: &KernelAnalysis) -> Result<Launch, PlanError> {
        // The plan counts the copies itself.
        let mut launch = Launch { resident: Some(true), ..self.launch.clone() };
        for (parameter, argument) in &self.args {
            let is_buffer = kernel.summary.buffers.iter().flatten().any(|buffer| buffer == parameter);
            let no_such_buffer = |_| PlanError(format!("`{}` has no buffer parameter `{parameter}`", kernel.name));
            let value: Scalar = match (argument, is_buffer) {
                (StepArgument::Text(_), true) => continue,
                (StepArgument::Scalar(_), true) => {
                    return Err(PlanError(format!("`{parameter}` takes the name of a buffer")));
                }
                (StepArgument::Text(text), false) => text.parse().map_err(no_such_buffer)?,
                (StepArgument::Scalar(value), false) => *value,
            };
            launch.args.insert(parameter.clone(), value);
        }
        Ok(launch)
    }
}

impl StepKernel {
    /// `advice` is for the kernel with this index in `analysis`, as `step` launches it.
    pub fn new(
        pipeline: &Pipeline,
        step: &PipelineStep,
        (source, analysis): (Arc<Source>, Arc<Analysis>),
        index: usize,
        advice: Advice,
    ) -> Result<StepKernel, PlanError> {
        let mut bindings = Vec::new();
        for (in_kernel, parameter) in analysis.kernels[index].summary.buffers.iter().enumerate() {
            let Some(parameter) = parameter else { continue };
            let buffer = match step.args.get(parameter) {
                Some(StepArgument::Text(buffer)) => buffer,
                _ => parameter,
            };
            let in_pipeline = pipeline.find_buffer(buffer, format_args!("the argument `{parameter}`"))?;
            bindings.push(Binding { parameter: parameter.clone(), in_kernel, in_pipeline });
        }
        Ok(StepKernel { source, analysis, index, advice, bindings })
    }

    pub fn name(&self) -> &str {
        &self.analysis.kernels[self.index].name
    }

    pub fn summary(&self) -> &Summary {
        &self.analysis.kernels[self.index].summary
    }

    pub(super) fn footprint(&self, binding: &Binding) -> Footprint {
        self.advice.workload.counts.buffers[binding.in_kernel]
    }

    /// The model corrects the estimate for the platform's own two devices. There is no time where the source rules the device out.
    pub(super) fn seconds(&self, device: &Device, platform: &Platform) -> Option<f64> {
        let workload = &self.advice.workload;
        let kernel = &self.analysis.kernels[self.index];
        if matches!(kernel.build_on(device), Build::Excluded) {
            return None;
        }
        if let Some(position) = platform.devices().position(|known| known == device) {
            return Some(self.advice.mapping.seconds(&workload.estimate)[position]);
        }
        let time = match without_deadline(|deadline| CountedVariant::new(kernel, workload, device, deadline)) {
            Some(counted) => counted.time_on(device),
            None => DeviceTime::new(device, self.summary(), &workload.counts),
        };
        Some(time.total())
    }

    /// What the kernel does to a buffer of `bytes`.
    pub(super) fn use_of(&self, binding: &Binding, bytes: f64) -> Use {
        let footprint = self.footprint(binding);
        let mut surely_written = 0.0;
        for access in self.summary().accesses.iter().filter(|access| access.buffer == binding.in_kernel) {
            let region = self.advice.workload.counts.regions[access.region];
            if !region.is_guessed {
                surely_written += region.executions * access.write_bytes as f64;
            }
        }
        let overwrites = !footprint.assumed && footprint.bytes.min(surely_written) >= bytes;
        Use { buffer: binding.in_pipeline, reads: footprint.read, writes: footprint.written, overwrites }
    }
}

impl Pipeline {
    /// `user` is whatever names the buffer, for the message.
    pub(super) fn find_buffer(&self, name: &str, user: impl std::fmt::Display) -> Result<usize, PlanError> {
        self.buffers.get_index_of(name).ok_or_else(|| PlanError(format!("unknown buffer `{name}` in {user}")))
    }
}
