//! Which buffers each step reads and writes, and how large they are.

use std::collections::{BTreeMap, HashSet};

use itertools::{Itertools, izip};

use super::file::{Pipeline, PipelineStep};
use super::kernel::StepKernel;
use crate::hardware::Platform;
use crate::plan::PlanError;
use crate::plan::dataflow::Use;

const MAX_BUFFER_BYTES: f64 = 1e30;

/// A pipeline with its kernels analysed.
pub struct AnalysedPipeline<'a> {
    pub pipeline: &'a Pipeline,
    pub platform: &'a Platform,
    pub steps: Vec<AnalysedStep>,
    /// The size of each of the pipeline's buffers.
    pub bytes: Vec<f64>,
    /// The same without what is a guess. Only this counts against a device's memory.
    pub known_bytes: Vec<u64>,
}

pub struct AnalysedStep {
    pub name: String,
    /// There is one use for each buffer that the step touches, in the order of the buffers.
    pub uses: Vec<Use>,
    /// A step of the user's own code has no kernel.
    pub kernel: Option<StepKernel>,
}

impl<'a> AnalysedPipeline<'a> {
    /// `kernels` has an entry for each step.
    pub fn new(
        pipeline: &'a Pipeline,
        platform: &'a Platform,
        kernels: Vec<Option<StepKernel>>,
    ) -> Result<Self, PlanError> {
        let names = pipeline.step_names();
        let bytes = buffer_bytes(pipeline, &names, &kernels)?;
        let known_bytes = known_buffer_bytes(pipeline, &kernels);
        let mut steps = Vec::new();
        for (step, name, kernel) in izip!(&pipeline.steps, names, kernels) {
            let mut uses = listed_uses(pipeline, step, &name)?;
            if let Some(kernel) = &kernel {
                uses.extend(kernel.bindings.iter().map(|binding| kernel.use_of(binding, bytes[binding.in_pipeline])));
            }
            steps.push(AnalysedStep { name, uses: one_for_each_buffer(uses), kernel });
        }
        Ok(AnalysedPipeline { pipeline, platform, steps, bytes, known_bytes })
    }

    /// What the kernels' launches left out, and the buffers that no step needs.
    pub fn assumptions(&self) -> Vec<String> {
        let mut assumptions = Vec::new();
        for step in &self.steps {
            let assumed = step.kernel.iter().flat_map(|kernel| &kernel.advice.assumptions);
            assumptions.extend(assumed.map(|assumption| format!("{}: {assumption}", step.name)));
        }
        let used: HashSet<usize> = self.steps.iter().flat_map(|step| &step.uses).map(|one| one.buffer).collect();
        for (buffer, name) in self.pipeline.buffers.keys().enumerate() {
            if !used.contains(&buffer) {
                assumptions.push(format!("no step uses the buffer `{name}`"));
            }
        }
        assumptions
    }
}

fn listed_uses(pipeline: &Pipeline, step: &PipelineStep, name: &str) -> Result<Vec<Use>, PlanError> {
    let mut uses = Vec::new();
    for (buffers, writes) in [(&step.reads, false), (&step.writes, true)] {
        for buffer in buffers {
            let buffer = pipeline.find_buffer(buffer, format_args!("step `{name}`"))?;
            uses.push(Use { buffer, reads: !writes, writes, overwrites: writes });
        }
    }
    Ok(uses)
}

fn one_for_each_buffer(uses: Vec<Use>) -> Vec<Use> {
    let mut by_buffer = BTreeMap::new();
    for one in uses {
        let merged = by_buffer.entry(one.buffer).or_insert(one);
        merged.reads |= one.reads;
        merged.writes |= one.writes;
        merged.overwrites |= one.overwrites;
    }
    by_buffer.into_values().collect()
}

/// A buffer is as large as the pipeline says, or else as far as any step reaches.
fn buffer_bytes(pipeline: &Pipeline, names: &[String], kernels: &[Option<StepKernel>]) -> Result<Vec<f64>, PlanError> {
    let mut sizes = pipeline.buffers.values().map(|buffer| buffer.bytes).collect_vec();
    for (step, kernel) in names.iter().zip(kernels) {
        let Some(kernel) = kernel else { continue };
        for binding in &kernel.bindings {
            let footprint = kernel.footprint(binding);
            let (name, buffer) = pipeline.buffers.get_index(binding.in_pipeline).expect("the binding found it");
            let is_launch_given = !kernel.advice.asked.global.is_empty();
            match buffer.bytes {
                Some(given) if given < footprint.end && is_launch_given => {
                    let problem =
                        format!("the buffer `{name}` has {given} bytes, and step `{step}` reaches {}", footprint.end);
                    return Err(PlanError(problem));
                }
                Some(_) => {}
                None => {
                    let size = sizes[binding.in_pipeline].get_or_insert(0.0);
                    *size = size.max(footprint.end).max(footprint.bytes).ceil();
                }
            }
        }
    }

    let listed: HashSet<&String> =
        pipeline.steps.iter().flat_map(|step| step.reads.iter().chain(&step.writes)).collect();
    let check = |(name, size): (&String, Option<f64>)| match size {
        Some(size) if (0.0..MAX_BUFFER_BYTES).contains(&size) => Ok(size),
        None if !listed.contains(name) => Ok(0.0),
        _ => Err(PlanError(format!("the buffer `{name}` needs its size, as `bytes` from zero up"))),
    };
    pipeline.buffers.keys().zip(sizes).map(check).collect()
}

fn known_buffer_bytes(pipeline: &Pipeline, kernels: &[Option<StepKernel>]) -> Vec<u64> {
    let mut reached = vec![0.0_f64; pipeline.buffers.len()];
    for (binding, bytes) in kernels.iter().flatten().flat_map(StepKernel::known_bytes) {
        reached[binding.in_pipeline] = reached[binding.in_pipeline].max(bytes);
    }
    pipeline.buffers.values().zip(reached).map(|(buffer, reached)| buffer.bytes.unwrap_or(reached) as u64).collect()
}
