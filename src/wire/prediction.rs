//! The answer of `predict`.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::failure::{Diagnostic, Failure};
use super::findings::{Finding, Resources, WorkGroup};
use super::time::Times;
use super::{Count, rounded, rounded_if_finite};
use crate::advice::{self, Advice, Review};
use crate::analysis::{Analysis, KernelAnalysis};
use crate::app::Prediction;
use crate::frontend::{Language, Position};
use crate::hardware::{DeviceKind, Platform};
use crate::model::{FACTORS, Model};
use crate::workload::{Guess, Operation};

#[derive(Debug, Serialize, ToSchema)]
pub struct PredictResponse {
    pub model: ModelName,
    pub platform: PlatformName,
    pub kernels: Vec<KernelPrediction>,
    pub diagnostics: Vec<Diagnostic>,
}

/// The answer of `/batch` and of `/sweep`.
#[derive(Serialize, ToSchema)]
pub struct Results {
    /// The results are in the order asked.
    pub results: Vec<Item>,
}

/// The status and the body that `/predict` would have given.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Item {
    Answered {
        status: u16,
        #[serde(flatten)]
        response: PredictResponse,
    },
    Failed {
        status: u16,
        #[serde(flatten)]
        failure: Failure,
    },
}

/// One of several files, with its answer or its failure.
#[derive(Serialize)]
pub struct FilePrediction {
    pub file: String,
    #[serde(flatten)]
    pub response: Option<PredictResponse>,
    #[serde(flatten)]
    pub failure: Option<Failure>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ModelName {
    pub name: String,
    pub version: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PlatformName {
    pub name: String,
    pub cpu: String,
    /// Null on a machine with only a CPU.
    pub gpu: Option<String>,
    /// Why it is the default, for the text alone. The JSON is the same from the command line and the service.
    #[serde(skip)]
    pub chosen_as: Option<String>,
}

/// A line of source.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Place {
    /// Present when it is not the main source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct KernelPrediction {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    /// `cuda` or `hip`. It is absent for OpenCL.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub language: Option<Language>,
    pub time: Times,
    pub mapping: Mapping,
    pub coarsening: Coarsening,
    /// Null where no GPU can run the launch.
    pub resources: Option<Resources>,
    pub work_group: WorkGroup,
    /// Each is worth 10% or more, and the largest gain comes first.
    pub findings: Vec<Finding>,
    pub launch: FullLaunch,
    pub workload: Workload,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    /// What would settle the assumptions that the time rests on, for the text alone.
    #[serde(skip)]
    pub guesses: Vec<Guess>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Mapping {
    /// `cpu` or `gpu`, or `none` where no device can run the launch.
    pub device: &'static str,
    /// The chance that this is the faster device.
    pub confidence: f64,
    /// The CPU's time over the GPU's, copies included. Zero when no GPU can run the launch, and null when only the GPU can.
    pub gpu_speedup: Option<f64>,
    /// The platform whose measurements of both devices back this. Null where it rests on times from other devices.
    pub learned_on: Option<String>,
    /// `kerncast.toml` chose the device.
    pub pinned: bool,
    /// The devices that cannot run the launch. They have no times, and `warnings` gives each reason in words.
    pub ruled_out: Vec<RuledOut>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RuledOut {
    /// `cpu` or `gpu`.
    pub device: &'static str,
    /// `group_size`, `group_side`, `undeclared_group_size`, `grid_side`, `local_memory`, `declared_local_memory`,
    /// `private_memory`, `constant_memory`, `memory`, `double_precision`, `half_precision`, or `source` where
    /// the source leaves the kernel out.
    pub limit: &'static str,
    /// What the launch needs and what the device allows, in work-items or in bytes. Null for a limit that is no number.
    pub needed: Option<u64>,
    pub most: Option<u64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Coarsening {
    /// `cpu` or `gpu`: the chosen device, which the factor is for.
    pub device: &'static str,
    pub factor: u32,
    pub dimension: usize,
    /// The platform whose measurements back this. Null where the model has none from such a device.
    pub learned_on: Option<String>,
    /// By factor, on that device. A factor that cannot be applied has at most 1.
    #[schema(value_type = BTreeMap<String, f64>)]
    pub speedups: BTreeMap<u32, f64>,
    /// Present and true for CUDA and HIP, which kerncast does not rewrite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_hand: Option<bool>,
}

/// The launch that was answered for, with nothing left out.
#[derive(Debug, Serialize, ToSchema)]
pub struct FullLaunch {
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    /// For CUDA and HIP, the number of blocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grid: Option<Vec<u64>>,
    /// For CUDA and HIP, the same as `local`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<Vec<u64>>,
    /// Present when it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_bytes: Option<u64>,
    pub data_bytes: Count,
    pub resident: bool,
}

/// Totals for the launch. Arithmetic counts once for each vector lane.
#[derive(Debug, Serialize, ToSchema)]
pub struct Workload {
    /// Adds, subtracts, multiplies and divides, with a fused multiply-add as two.
    pub flops: Count,
    pub half_flops: Count,
    pub double_flops: Count,
    pub divisions: Count,
    pub math_calls: Count,
    pub integer_ops: Count,
    pub barriers: Count,
    pub atomics: Count,
    pub global_read_bytes: Count,
    pub global_write_bytes: Count,
    pub constant_read_bytes: Count,
    pub local_read_bytes: Count,
    pub local_write_bytes: Count,
    /// The share of a warp's lanes that idle.
    pub divergence: f64,
    pub loops: Vec<Loop>,
    /// The analytical estimate, before the model's corrections.
    pub seconds: Seconds,
    /// On the chosen device: `compute`, `memory`, `transfer`, `launch` or `parallelism`.
    pub bottleneck: &'static str,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Loop {
    #[serde(flatten)]
    pub place: Place,
    /// The mean, over the times that it is entered.
    pub trips: Count,
    /// `exact`, `estimated` or `assumed`.
    pub basis: &'static str,
    /// Each work-item reads its trip count from memory, so a warp waits for its longest.
    pub irregular: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Seconds {
    /// Without the copies. Null when the CPU cannot run the launch.
    pub cpu: Option<f64>,
    /// Without the copies. Null when there is no GPU, or it cannot run the launch.
    pub gpu: Option<f64>,
    /// The copies to the GPU and back.
    pub transfer: f64,
    /// The copies that the CPU's driver makes.
    pub cpu_transfer: f64,
}

impl From<&Prediction> for PredictResponse {
    fn from(prediction: &Prediction) -> Self {
        let kernels = (0..prediction.advice.len()).map(|index| KernelPrediction::nth(prediction, index));
        PredictResponse {
            model: prediction.model.as_ref().into(),
            platform: prediction.platform.as_ref().into(),
            kernels: kernels.collect(),
            diagnostics: prediction.diagnostics().map(Diagnostic::from).collect(),
        }
    }
}

impl From<&Model> for ModelName {
    fn from(model: &Model) -> Self {
        ModelName { name: model.name().into(), version: model.version().into() }
    }
}

impl From<&Platform> for PlatformName {
    fn from(platform: &Platform) -> Self {
        PlatformName {
            name: platform.name.clone(),
            cpu: platform.cpu.name.clone(),
            gpu: platform.gpu.as_ref().map(|gpu| gpu.name.clone()),
            chosen_as: platform.chosen_as.clone(),
        }
    }
}

impl Place {
    pub(super) fn new(files: &[String], Position { file, line, .. }: Position) -> Self {
        Place { file: files.get(file as usize).filter(|_| file > 0).cloned(), line }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.file {
            Some(file) => write!(formatter, "{file}:{}", self.line),
            None => write!(formatter, "line {}", self.line),
        }
    }
}

impl KernelPrediction {
    /// For the prediction's kernel with this index.
    pub fn nth(prediction: &Prediction, index: usize) -> Self {
        let Prediction { analysis, advice, reviews, .. } = prediction;
        KernelPrediction::new(analysis, &analysis.kernels[index], &advice[index], &reviews[index])
    }

    pub fn new(analysis: &Analysis, kernel: &KernelAnalysis, advice: &Advice, review: &Review) -> Self {
        let Advice { mapping, coarsening, workload, .. } = advice;
        let sizes = |sizes: [u64; 3]| sizes[..workload.launch.dimensions].to_vec();
        let language = kernel.summary.language;
        KernelPrediction {
            name: kernel.name.clone(),
            place: Place::new(&analysis.files, kernel.position),
            language: language.is_cpp().then_some(language),
            time: Times::from(&advice.time),
            mapping: mapping.into(),
            coarsening: Coarsening {
                device: coarsening.device.into(),
                factor: coarsening.factor,
                dimension: coarsening.dimension,
                learned_on: coarsening.learned_on.clone(),
                speedups: FACTORS.into_iter().zip(coarsening.speedups.map(rounded)).collect(),
                by_hand: language.is_cpp().then_some(true),
            },
            resources: advice.time.gpu.and(workload.estimate.target().resources).map(Resources::from),
            work_group: WorkGroup::from(review),
            findings: review.findings.iter().map(|finding| Finding::new(&analysis.files, finding)).collect(),
            launch: FullLaunch {
                global: sizes(workload.launch.global),
                local: sizes(workload.launch.local),
                grid: language.is_cpp().then(|| sizes(workload.launch.grid())),
                block: language.is_cpp().then(|| sizes(workload.launch.local)),
                shared_bytes: advice.asked.shared_bytes,
                data_bytes: Count(workload.estimate.data_bytes.round()),
                resident: advice.asked.is_resident(),
            },
            workload: Workload::new(analysis, advice),
            assumptions: advice.assumptions.clone(),
            warnings: advice.warnings.clone(),
            guesses: workload.launch.guesses(&kernel.summary, &workload.counts),
        }
    }
}

impl From<&advice::Mapping> for Mapping {
    fn from(mapping: &advice::Mapping) -> Self {
        let ruled_out = [DeviceKind::Cpu, DeviceKind::Gpu].into_iter().filter_map(|kind| {
            let obstacle = mapping.ruled_out.on(kind)?;
            Some(RuledOut {
                device: kind.into(),
                limit: obstacle.into(),
                needed: obstacle.excess().map(|excess| excess.needed),
                most: obstacle.excess().map(|excess| excess.most),
            })
        });
        Mapping {
            device: mapping.advised().map_or(Mapping::NO_DEVICE, Into::into),
            confidence: rounded(mapping.confidence),
            gpu_speedup: rounded_if_finite(mapping.gpu_speedup),
            learned_on: mapping.learned_on.clone(),
            pinned: mapping.pinned,
            ruled_out: ruled_out.collect(),
        }
    }
}

impl Mapping {
    pub const NO_DEVICE: &str = "none";

    pub fn rules_out(&self, kind: DeviceKind) -> bool {
        self.ruled_out.iter().any(|ruled_out| ruled_out.device == <&str>::from(kind))
    }
}

impl Workload {
    fn new(analysis: &Analysis, advice: &Advice) -> Self {
        use Operation::*;
        let counts = &advice.workload.counts;
        let estimate = &advice.workload.estimate;
        let cpu = Some(estimate.cpu).filter(|_| advice.mapping.can_run_on(DeviceKind::Cpu));
        let gpu = estimate.gpu.filter(|_| advice.mapping.can_run_on(DeviceKind::Gpu));
        let total = |operations: &[Operation]| Count(counts.total.sum(operations).round());
        let loops = counts.source_loops().into_iter().map(|count| Loop {
            place: Place::new(&analysis.files, count.position),
            trips: Count(count.trips),
            basis: count.basis.into(),
            irregular: count.is_irregular,
        });
        Workload {
            flops: Count(counts.total.flops().round()),
            half_flops: total(&[Half]),
            double_flops: total(&[Double]),
            divisions: total(&[Division, DoubleDivision, IntegerDivision]),
            math_calls: Count(counts.total.math_calls().round()),
            integer_ops: total(&[Integer, IntegerDivision]),
            barriers: total(&[Barrier]),
            atomics: total(&[Atomic]),
            global_read_bytes: total(&[GlobalReadBytes]),
            global_write_bytes: total(&[GlobalWriteBytes]),
            constant_read_bytes: total(&[ConstantReadBytes]),
            local_read_bytes: total(&[LocalReadBytes]),
            local_write_bytes: total(&[LocalWriteBytes]),
            divergence: (counts.divergence * 1e3).round().abs() / 1e3,
            loops: loops.collect(),
            seconds: Seconds {
                cpu: cpu.map(|cpu| rounded(cpu.total())),
                gpu: gpu.map(|gpu| rounded(gpu.total())),
                transfer: gpu.map_or(0.0, |_| rounded(estimate.transfer)),
                cpu_transfer: cpu.map_or(0.0, |_| rounded(estimate.cpu_transfer)),
            },
            bottleneck: estimate.bottleneck(advice.mapping.device).into(),
        }
    }
}
