//! The answer of `explain`.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::failure::Diagnostic;
use super::prediction::{KernelPrediction, ModelName, Place, PlatformName};
use super::{Count, HottestBlock, rounded, rounded_if_finite};
use crate::advice::{self, Advice, Ceiling, DeviceExplanation, Explanation};
use crate::analysis::{Analysis, KernelAnalysis};
use crate::app::{Explained, Prediction};
use crate::frontend::Position;
use crate::workload::{Footprint, Pattern};

#[derive(Debug, Serialize, ToSchema)]
pub struct ExplainResponse {
    pub model: ModelName,
    pub platform: PlatformName,
    pub kernels: Vec<KernelExplanation>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct KernelExplanation {
    #[serde(flatten)]
    pub prediction: KernelPrediction,
    /// Flops for each byte of global memory. Null when it moves none.
    pub arithmetic_intensity: Option<f64>,
    /// Each is null where the device cannot run the launch.
    pub cpu: Option<DeviceTime>,
    pub gpu: Option<DeviceTime>,
    pub lines: Vec<LineShare>,
    pub accesses: Vec<Access>,
    pub buffers: Vec<Buffer>,
    pub break_even: BreakEvens,
    pub scaling: Scalings,
    /// Present when clusters were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hottest_block: Option<HottestBlock>,
}

/// In seconds. Compute, memory and latency overlap.
#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceTime {
    pub launch: f64,
    pub compute: f64,
    pub memory: f64,
    pub latency: f64,
    /// `compute`, `memory`, `transfer`, `launch` or `parallelism`.
    pub bottleneck: &'static str,
    pub roofline: Roofline,
}

/// In flops and bytes a second. The peak is that of the kernel's mix of precisions.
#[derive(Debug, Serialize, ToSchema)]
pub struct Roofline {
    pub peak_flops: f64,
    pub bandwidth: f64,
    /// What this launch reaches, by the estimate.
    pub flops: f64,
}

/// The predicted times from the smallest problem to the largest. They cross at the break-even size.
#[derive(Debug, Serialize, ToSchema)]
pub struct Scalings {
    pub copied: Vec<ScaledLaunch>,
    pub resident: Vec<ScaledLaunch>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ScaledLaunch {
    pub global: Vec<u64>,
    pub data_bytes: Count,
    /// In seconds, copies included. Null on a device that cannot run this size.
    pub cpu: Option<f64>,
    pub gpu: Option<f64>,
}

/// A line's share of the kernel's time on each device, from 0 to 1.
#[derive(Debug, Serialize, ToSchema)]
pub struct LineShare {
    #[serde(flatten)]
    pub place: Place,
    pub cpu: f64,
    pub gpu: f64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Access {
    #[serde(flatten)]
    pub place: Place,
    /// Null for an array that is not a parameter.
    pub buffer: Option<String>,
    /// `uniform`, `coalesced`, `strided` or `indirect`.
    pub pattern: &'static str,
    /// Between neighbouring work-items. Null when it is indirect.
    pub stride_bytes: Option<Count>,
    pub read_bytes: Count,
    pub write_bytes: Count,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Buffer {
    pub name: String,
    /// From the first byte that is touched to the last.
    pub bytes: Count,
    /// `in`, `out`, `inout` or `unused`.
    pub direction: &'static str,
    /// It is indexed by data, so its size is a guess.
    pub assumed: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BreakEvens {
    pub copied: BreakEven,
    pub resident: BreakEven,
    /// Both hold up to this launch. Null where no size that was tried is too large.
    pub up_to: Option<LargestLaunch>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct LargestLaunch {
    pub global: Vec<u64>,
    pub data_bytes: Count,
    /// What stops a larger one: `memory`, the largest `grid`, or the overflow of an `argument` or of an `index`.
    pub limit: &'static str,
    /// The name of the argument that would overflow.
    pub argument: Option<String>,
}

/// Where the advice turns to the GPU as the problem grows.
#[derive(Debug, Serialize, ToSchema)]
#[serde(tag = "gpu_wins", rename_all = "lowercase")]
pub enum BreakEven {
    Always,
    Never,
    Above { global: Vec<u64>, data_bytes: Count },
}

impl From<&Explained> for ExplainResponse {
    fn from(Explained { prediction, explanations, blocks }: &Explained) -> Self {
        let analysis = &prediction.analysis;
        let mut kernels = Vec::new();
        for (index, explanation) in explanations.iter().enumerate() {
            let hottest_block = blocks.get(index).map(|block| HottestBlock::new(block, &analysis.files));
            kernels.push(KernelExplanation { hottest_block, ..KernelExplanation::new(prediction, index, explanation) });
        }
        ExplainResponse {
            model: prediction.model.as_ref().into(),
            platform: prediction.platform.as_ref().into(),
            kernels,
            diagnostics: prediction.diagnostics().map(Diagnostic::from).collect(),
        }
    }
}

impl KernelExplanation {
    /// For the prediction's kernel with this index.
    pub fn new(prediction: &Prediction, index: usize, explanation: &Explanation) -> Self {
        let analysis = &prediction.analysis;
        let kernel = &analysis.kernels[index];
        let advice = &prediction.advice[index];
        let Explanation { cpu, gpu, arithmetic_intensity, copied, resident } = explanation;
        let footprints = kernel.summary.buffers.iter().zip(&advice.workload.counts.buffers);
        KernelExplanation {
            prediction: KernelPrediction::nth(prediction, index),
            arithmetic_intensity: arithmetic_intensity.map(rounded),
            cpu: cpu.as_ref().map(Into::into),
            gpu: gpu.as_ref().map(Into::into),
            lines: LineShare::all(explanation, &analysis.files),
            accesses: Access::all(analysis, kernel, advice),
            buffers: footprints.filter_map(|(name, footprint)| Some(Buffer::new(name.as_ref()?, footprint))).collect(),
            break_even: BreakEvens {
                copied: (&copied.break_even).into(),
                resident: (&resident.break_even).into(),
                up_to: resident.largest.as_ref().map(Into::into),
            },
            scaling: Scalings {
                copied: copied.points.iter().map(Into::into).collect(),
                resident: resident.points.iter().map(Into::into).collect(),
            },
            hottest_block: None,
        }
    }
}

impl From<&DeviceExplanation> for DeviceTime {
    fn from(DeviceExplanation { time, bottleneck, roofline, .. }: &DeviceExplanation) -> Self {
        DeviceTime {
            launch: rounded(time.launch),
            compute: rounded(time.compute),
            memory: rounded(time.memory),
            latency: rounded(time.latency),
            bottleneck: (*bottleneck).into(),
            roofline: Roofline {
                peak_flops: rounded(roofline.peak_flops),
                bandwidth: rounded(roofline.bandwidth),
                flops: rounded(roofline.flops),
            },
        }
    }
}

impl LineShare {
    /// Each line that costs anything on either device, in the order of the source.
    fn all(explanation: &Explanation, files: &[String]) -> Vec<LineShare> {
        let mut shares = BTreeMap::<Position, LineShare>::new();
        let on_cpu = explanation.cpu.iter().flat_map(|cpu| &cpu.lines).map(|cost| (cost, false));
        let on_gpu = explanation.gpu.iter().flat_map(|gpu| &gpu.lines).map(|cost| (cost, true));
        for (cost, is_on_gpu) in on_cpu.chain(on_gpu) {
            let position = Position { file: cost.file, line: cost.line, column: 0 };
            let line = shares.entry(position).or_insert_with(|| LineShare {
                place: Place::new(files, position),
                cpu: 0.0,
                gpu: 0.0,
            });
            let share = if is_on_gpu { &mut line.gpu } else { &mut line.cpu };
            *share = rounded(cost.share);
        }
        shares.into_values().collect()
    }
}

impl Access {
    /// The accesses that the launch reaches.
    pub fn all(analysis: &Analysis, kernel: &KernelAnalysis, advice: &Advice) -> Vec<Access> {
        let counts = &advice.workload.counts;
        let mut accesses = Vec::new();
        for (access, count) in kernel.summary.accesses.iter().zip(&counts.accesses) {
            let executions = counts.regions[access.region].executions;
            if executions > 0.0 {
                accesses.push(Access {
                    place: Place::new(&analysis.files, access.position),
                    buffer: kernel.summary.buffers[access.buffer].clone(),
                    pattern: count.pattern.into(),
                    stride_bytes: (count.pattern != Pattern::Indirect).then_some(Count(count.item_stride)),
                    read_bytes: Count((executions * access.read_bytes as f64).round()),
                    write_bytes: Count((executions * access.write_bytes as f64).round()),
                });
            }
        }
        accesses
    }
}

impl Buffer {
    fn new(name: &str, footprint: &Footprint) -> Buffer {
        let direction = match (footprint.read, footprint.written) {
            (true, true) => "inout",
            (true, false) => "in",
            (false, true) => "out",
            (false, false) => "unused",
        };
        Buffer { name: name.into(), bytes: Count(footprint.bytes.round()), direction, assumed: footprint.assumed }
    }
}

impl From<&advice::ScaledLaunch> for ScaledLaunch {
    fn from(point: &advice::ScaledLaunch) -> Self {
        let [cpu, gpu] = point.seconds;
        ScaledLaunch {
            global: point.global.clone(),
            data_bytes: Count(point.data_bytes.round()),
            cpu: rounded_if_finite(cpu),
            gpu: rounded_if_finite(gpu),
        }
    }
}

impl From<&advice::BreakEven> for BreakEven {
    fn from(break_even: &advice::BreakEven) -> Self {
        match break_even {
            advice::BreakEven::Always => BreakEven::Always,
            advice::BreakEven::Never => BreakEven::Never,
            advice::BreakEven::Above { global, data_bytes } => {
                BreakEven::Above { global: global.clone(), data_bytes: Count(data_bytes.round()) }
            }
        }
    }
}

impl From<&(advice::ScaledLaunch, Ceiling)> for LargestLaunch {
    fn from((launch, ceiling): &(advice::ScaledLaunch, Ceiling)) -> Self {
        let (limit, argument) = match ceiling {
            Ceiling::Memory => ("memory", None),
            Ceiling::Argument(name) => ("argument", Some(name.clone())),
            Ceiling::Index => ("index", None),
            Ceiling::Grid => ("grid", None),
        };
        LargestLaunch { global: launch.global.clone(), data_bytes: Count(launch.data_bytes.round()), limit, argument }
    }
}
