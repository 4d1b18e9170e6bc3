//! The answers of `tune` and `measure`.

use serde::Serialize;

use crate::app::{MeasureTally, Tuning};
use crate::hardware::DeviceKind;
use crate::machine::{TimedTrial, fastest};

#[derive(Serialize)]
pub struct TuneResponse {
    pub kernels: Vec<TunedKernel>,
}

#[derive(Serialize)]
pub struct TunedKernel {
    pub name: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    pub dimension: usize,
    pub predicted: PredictedChoice,
    pub trials: Vec<TrialResult>,
    /// Null when no trial ran.
    pub winner: Option<TrialResult>,
}

#[derive(Serialize)]
pub struct PredictedChoice {
    pub platform: String,
    /// `none` where no device of the platform can run the launch.
    pub device: &'static str,
    pub factor: u32,
}

#[derive(Serialize)]
pub struct TrialResult {
    pub device: String,
    pub kind: DeviceKind,
    pub factor: u32,
    /// From enqueueing to the end, with the copies unless the data is resident.
    pub seconds: Option<f64>,
    pub kernel_seconds: Option<f64>,
    pub spread: Option<f64>,
    pub problem: Option<String>,
}

/// How many rows of each kind the file has.
#[derive(Serialize)]
pub struct MeasureResponse {
    pub earlier: usize,
    pub failed: usize,
    pub refused: usize,
    pub timed: usize,
}

impl From<&Tuning> for TunedKernel {
    fn from(Tuning { runnable, platform, advice, trials }: &Tuning) -> Self {
        TunedKernel {
            name: runnable.case.kernel.clone(),
            global: runnable.case.global.clone(),
            local: runnable.case.local.clone(),
            dimension: runnable.dimension(),
            predicted: PredictedChoice {
                platform: platform.clone(),
                device: super::Mapping::from(&advice.mapping).device,
                factor: advice.coarsening.factor,
            },
            trials: trials.iter().map(Into::into).collect(),
            winner: fastest(trials).map(Into::into),
        }
    }
}

impl From<&TimedTrial> for TrialResult {
    fn from(trial: &TimedTrial) -> Self {
        let timing = trial.timing.as_ref();
        TrialResult {
            device: trial.device.clone(),
            kind: trial.kind,
            factor: trial.factor,
            seconds: trial.total_seconds,
            kernel_seconds: timing.ok().map(|timing| timing.kernel),
            spread: timing.ok().map(|timing| timing.spread),
            problem: timing.err().cloned(),
        }
    }
}

impl From<MeasureTally> for MeasureResponse {
    fn from(MeasureTally { earlier, timed, failed, refused }: MeasureTally) -> Self {
        MeasureResponse { earlier, failed, refused, timed }
    }
}
