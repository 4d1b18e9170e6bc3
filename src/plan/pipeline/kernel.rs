//! The kernel of one step: its launch, its buffers, and its time on a device.

use std::sync::Arc;

use super::file::{Pipeline, PipelineStep, StepArgument};
use crate::advice::{Advice, CountedVariant, Setting};
use crate::analysis::{Analysis, KernelAnalysis};
use crate::frontend::Source;
use crate::hardware::{Copies, Device, Obstacle, Platform};
use crate::launch::{Launch, Scalar};
use crate::model::Model;
use crate::plan::PlanError;
use crate::plan::dataflow::Use;
use crate::system::deadline::without_deadline;
use crate::workload::{Footprint, Summary};

pub struct StepKernel {
    pub source: Arc<Source>,
    pub analysis: Arc<Analysis>,
    /// The kernel's index in the analysis.
    index: usize,
    /// What gave the advice.
    model: Arc<Model>,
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
        (model, advice): (Arc<Model>, Advice),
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
        Ok(StepKernel { source, analysis, index, model, advice, bindings })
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

    /// The part of a buffer's footprint that rests on no guess, for each binding.
    pub(super) fn known_bytes(&self) -> impl Iterator<Item = (&Binding, f64)> {
        let workload = &self.advice.workload;
        let sizes = self.summary().known_buffer_bytes(&workload.counts, &workload.launch);
        self.bindings.iter().map(move |binding| (binding, sizes[binding.in_kernel]))
    }

    /// The platform's own two devices have the times of the advice.
    pub(super) fn seconds(&self, device: &Device, platform: &Platform) -> Result<f64, Obstacle> {
        let workload = &self.advice.workload;
        let kernel = &self.analysis.kernels[self.index];
        if let Some(position) = platform.devices().position(|known| known == device) {
            let obstacle = workload.ruled_out.on(device.kind);
            return obstacle.map_or(Ok(self.advice.mapping.seconds(&workload.estimate)[position]), Err);
        }
        let variant = without_deadline(|deadline| CountedVariant::new(kernel, workload, device, deadline));
        if let Some(obstacle) = workload.obstacle_on(device, kernel, variant.as_ref()) {
            return Err(obstacle);
        }
        Ok(Setting { model: &self.model, kernel, platform }.seconds_on(device, workload, variant))
    }

    /// How the platform's measurements correct the copies of this launch, on the CPU and on the GPU.
    pub(super) fn copy_factors(&self, platform: &Platform) -> Option<[Copies; 2]> {
        let kernel = &self.analysis.kernels[self.index];
        Setting { model: &self.model, kernel, platform }.copy_factors(&self.advice.workload)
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
