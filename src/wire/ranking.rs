//! The request and the answer of `rank`, and the answer of `tune --vary`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::prediction::{ModelName, PlatformName};
use super::request::KernelRequest;
use super::rounded;
use super::time::Time;
use crate::app::{CandidateTrial, DEFAULT_BUDGET, RankOrder, Ranking, SpaceTuning};
use crate::hardware::DeviceKind;
use crate::space::{LaunchFormulas, ListedCandidate, Parameter, Space, Value, Values};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({
    "request": { "source": "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }" },
    "vary": { "X": [32, 64, 128] },
    "launch": { "global": [1048576], "local": ["X"] },
}))]
pub struct RankRequest {
    pub request: KernelRequest,
    /// The values to try for each name. A name is a macro where the source has it.
    #[schema(value_type = Option<BTreeMap<String, Vec<Value>>>)]
    pub vary: Option<IndexMap<String, Vec<Value>>>,
    /// The candidates one by one, in place of `vary`.
    pub candidates: Option<Vec<ListedCandidate>>,
    /// Conditions that each candidate must meet, such as `X * Y <= 1024`.
    pub require: Option<Vec<String>>,
    pub launch: Option<VaryingLaunch>,
    /// The most candidates to predict. A larger space is sampled.
    #[schema(minimum = 1, maximum = 200_000, default = 2000)]
    pub budget: Option<usize>,
    /// `cpu` or `gpu`. By default it is the platform's GPU, unless it has none or was named by its CPU alone.
    #[schema(value_type = Option<String>, pattern = "^(cpu|gpu)$")]
    pub on: Option<DeviceKind>,
}

/// The parts of the launch that depend on the names. The rest comes from the request's own launch.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct VaryingLaunch {
    pub global: Option<Vec<Formula>>,
    pub local: Option<Vec<Formula>>,
    pub grid: Option<Vec<Formula>>,
    pub block: Option<Vec<Formula>>,
    pub shared_bytes: Option<Formula>,
    pub args: Option<BTreeMap<String, Formula>>,
}

/// A whole number, or an expression such as `ceil_div(4096, X)`.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a whole number, or an expression in a string")]
pub enum Formula {
    Whole(i64),
    Expression(String),
}

#[derive(Serialize, ToSchema)]
pub struct RankResponse {
    pub model: ModelName,
    pub platform: PlatformName,
    /// `cpu` or `gpu`: the device that the times are for.
    #[schema(value_type = String)]
    pub device: DeviceKind,
    pub kernel: String,
    /// The fastest comes first.
    pub candidates: Vec<RankedCandidate>,
    /// The candidates that do not compile, or that the device cannot run.
    pub dropped: Vec<DroppedCandidate>,
    /// How many candidates meet the conditions. Null where they are too many to count.
    pub size: Option<usize>,
    /// Whether some candidates were neither ranked nor dropped.
    pub sampled: bool,
    pub compilations: usize,
    /// What was left out, and that the first candidate's time depends on.
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct RankedCandidate {
    pub values: Values,
    #[serde(flatten)]
    pub time: Time,
    /// The build options that define its macros.
    pub options: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct DroppedCandidate {
    pub values: Values,
    /// `build`, `launch`, or the device's limit that it exceeds, such as `local_memory`.
    pub cause: &'static str,
    pub reason: String,
}

#[derive(Serialize)]
pub struct TunedSpaceResponse {
    pub devices: Vec<TunedSpace>,
}

#[derive(Serialize)]
pub struct TunedSpace {
    pub device: String,
    pub kind: DeviceKind,
    pub kernel: String,
    /// How many candidates were ranked.
    pub ranked: usize,
    pub trials: Vec<TimedCandidate>,
    /// Null when no trial ran.
    pub winner: Option<TimedCandidate>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct TimedCandidate {
    /// Its place in the ranking, from 1.
    pub rank: usize,
    pub values: Values,
    pub options: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    pub predicted_seconds: f64,
    /// The kernel alone, by the device's clock.
    pub seconds: Option<f64>,
    pub spread: Option<f64>,
    /// Whether the others' outputs were compared with this one's.
    pub reference: bool,
    pub problem: Option<String>,
}

impl RankRequest {
    pub fn into_parts(self) -> (KernelRequest, RankOrder) {
        let space = Space {
            parameters: self.vary.into_iter().flatten().map(|(name, values)| Parameter { name, values }).collect(),
            conditions: self.require.unwrap_or_default(),
            launch: self.launch.unwrap_or_default().into(),
            listed: self.candidates.unwrap_or_default(),
        };
        (self.request, RankOrder { space, budget: self.budget.unwrap_or(DEFAULT_BUDGET), device: self.on })
    }
}

impl From<VaryingLaunch> for LaunchFormulas {
    fn from(launch: VaryingLaunch) -> Self {
        let sizes = |sizes: Option<Vec<Formula>>| sizes.into_iter().flatten().map(String::from).collect();
        LaunchFormulas {
            global: sizes(launch.global),
            local: sizes(launch.local),
            grid: sizes(launch.grid),
            block: sizes(launch.block),
            shared_bytes: launch.shared_bytes.map(String::from),
            args: launch.args.into_iter().flatten().map(|(name, value)| (name, value.into())).collect(),
        }
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> String {
        match formula {
            Formula::Whole(whole) => whole.to_string(),
            Formula::Expression(text) => text,
        }
    }
}

impl From<&Ranking> for RankResponse {
    fn from(ranking: &Ranking) -> Self {
        let candidates = ranking.candidates.iter().map(|candidate| RankedCandidate {
            values: candidate.values.clone(),
            time: candidate.time.into(),
            options: candidate.options.clone(),
            global: candidate.launch.global.clone(),
            local: candidate.launch.local.clone(),
        });
        let dropped = ranking.dropped.iter().map(|candidate| DroppedCandidate {
            values: candidate.values.clone(),
            cause: candidate.cause,
            reason: candidate.reason(),
        });
        RankResponse {
            model: ranking.model.as_ref().into(),
            platform: ranking.platform.as_ref().into(),
            device: ranking.device,
            kernel: ranking.kernel.clone(),
            candidates: candidates.collect(),
            dropped: dropped.collect(),
            size: ranking.size,
            sampled: ranking.is_sampled(),
            compilations: ranking.compilations,
            assumptions: ranking.candidates[0].assumptions.clone(),
            warnings: ranking.warnings.clone(),
        }
    }
}

impl From<&SpaceTuning> for TunedSpace {
    fn from(tuning: &SpaceTuning) -> Self {
        let SpaceTuning { device, ranking, trials } = tuning;
        TunedSpace {
            device: device.clone(),
            kind: ranking.device,
            kernel: ranking.kernel.clone(),
            ranked: ranking.candidates.len(),
            trials: trials.iter().map(|trial| TimedCandidate::new(ranking, trial)).collect(),
            winner: tuning.winner().map(|trial| TimedCandidate::new(ranking, trial)),
            warnings: ranking.warnings.clone(),
        }
    }
}

impl TimedCandidate {
    fn new(ranking: &Ranking, trial: &CandidateTrial) -> Self {
        let candidate = &ranking.candidates[trial.place];
        let timing = trial.timing.as_ref();
        TimedCandidate {
            rank: trial.place + 1,
            values: candidate.values.clone(),
            options: candidate.options.clone(),
            global: candidate.launch.global.clone(),
            local: candidate.launch.local.clone(),
            predicted_seconds: rounded(candidate.time.seconds),
            seconds: timing.ok().map(|timing| timing.kernel),
            spread: timing.ok().map(|timing| timing.spread),
            reference: trial.is_reference,
            problem: timing.err().cloned(),
        }
    }
}
