//! The two decisions.
//!
//! The mapping head does not decide from nothing. Each device's time is a sum of six analytical
//! terms, and the head learns a bounded factor for each. So the answer keeps the estimate's shape on
//! launches unlike any that it has seen.

use burn::tensor::Tensor;
use burn::tensor::activation::tanh;
use serde::{Deserialize, Serialize};

use super::confidence::{Calibration, Evidence, distance};
use super::ensemble::{Ensemble, EnsembleShape};
use super::features::{COARSENING, MAPPING, Scaler, Situation};
use super::weights::{tensor, to_vec};
use super::{FACTORS, LearnedPlatform};
use crate::hardware::DeviceTime;

/// Launch, compute, streamed memory, scattered memory, latency and copies: for the CPU, then for the GPU.
pub const TERMS: usize = 12;

/// What a head is, apart from its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeadLayout {
    pub platforms: Vec<LearnedPlatform>,
    /// Of the kernel vector and then the features.
    pub scaler: Scaler,
    pub ensemble: EnsembleShape,
    /// Those of [`Summary::rare_features`](crate::workload::Summary::rare_features) that it has measurements of.
    pub rare_features: Vec<String>,
    /// The most that a kernel changes each output from its platform's offset, as a natural logarithm.
    pub reach: Vec<f32>,
    /// The same where the launch was given. Less is then unknown, so the estimate is trusted more.
    pub known_reach: Vec<f32>,
}

#[derive(Clone)]
pub struct Head {
    pub layout: HeadLayout,
    pub ensemble: Ensemble,
}

#[derive(Clone)]
pub struct MappingHead {
    pub head: Head,
    pub calibration: Calibration,
    /// The vectors of the kernels that it has measurements of, one after another.
    pub seen: Vec<f32>,
}

#[derive(Clone)]
pub struct CoarseningHead {
    pub head: Head,
}

/// One launch as the mapping head reads it.
#[derive(Clone)]
pub struct MappingInput {
    pub features: Vec<f32>,
    /// As shares of `scale` seconds, which keeps them within an `f32`.
    pub terms: [f32; TERMS],
    pub scale: f64,
    /// False where the launch was worked out from the size of the data.
    pub is_known: bool,
    /// With no learned factors.
    pub estimated_speedup: f64,
}

impl HeadLayout {
    /// Appends one row of the ensemble's input.
    pub fn push_row(&self, rows: &mut Vec<f32>, vector: &[f32], features: &[f32], platform: usize) {
        rows.extend(self.scaler.apply(vector.iter().chain(features)));
        rows.extend((0..self.platforms.len()).map(|index| f32::from(index == platform)));
    }

    /// For rows whose launch is known or not.
    pub fn reaches(&self, known: impl ExactSizeIterator<Item = bool>) -> Tensor<3> {
        let shape = [1, known.len(), self.reach.len()];
        tensor(known.flat_map(|known| if known { &self.known_reach } else { &self.reach }).copied().collect(), shape)
    }
}

/// Gives the outputs for each member and row, and the part of them that is the kernel's own.
pub fn outputs(ensemble: &Ensemble, rows: Tensor<2>, reaches: Tensor<3>) -> (Tensor<3>, Tensor<3>) {
    let (offsets, own) = ensemble.forward(rows);
    (offsets + tanh(own.clone() / 2.0) * reaches, own)
}

impl Head {
    /// Each member's outputs for one row.
    fn run(&self, vector: &[f32], features: &[f32], platform: usize, is_known: bool) -> Tensor<3> {
        let mut row = Vec::with_capacity(self.layout.ensemble.inputs);
        self.layout.push_row(&mut row, vector, features, platform);
        outputs(
            &self.ensemble,
            tensor(row, [1, self.layout.ensemble.inputs]),
            self.layout.reaches([is_known].into_iter()),
        )
        .0
    }
}

impl MappingInput {
    pub fn evidence(&self, log_speedup: f64, distance: f64) -> Evidence {
        Evidence { log_speedup, is_known: self.is_known, distance, estimated: self.estimated_speedup.ln() }
    }

    pub fn new(situation: &Situation, is_known: bool) -> Self {
        let estimate = situation.estimate;
        let of_device = |time: &DeviceTime, copies| {
            [
                time.launch,
                time.compute,
                (time.memory - time.scattered).max(0.0),
                time.scattered,
                (time.latency - time.compute).max(0.0),
                copies,
            ]
        };
        let terms = [of_device(&estimate.cpu, estimate.cpu_transfer), of_device(estimate.target(), estimate.transfer)];
        let scale = terms.as_flattened().iter().sum();
        MappingInput {
            features: situation.features(MAPPING),
            terms: std::array::from_fn(|term| (terms.as_flattened()[term] / scale) as f32),
            scale,
            is_known,
            estimated_speedup: estimate.gpu_speedup(),
        }
    }
}

/// The logarithm of the CPU's and the GPU's time for each member and row, in the units of `terms`.
pub fn log_times(factors: Tensor<3>, terms: Tensor<3>) -> Tensor<3> {
    let devices = (0..TERMS).flat_map(|term| [f32::from(term < TERMS / 2), f32::from(term >= TERMS / 2)]);
    (factors.exp() * terms).matmul(tensor(devices.collect(), [1, TERMS, 2])).log()
}

impl MappingHead {
    pub fn judge(&self, vector: &[f32], input: &MappingInput, platform: usize) -> Evidence {
        let distance = distance(vector, self.seen.chunks_exact(vector.len()));
        self.calibration.temper(input.evidence(self.log_speedup(vector, input, platform), distance))
    }

    /// The natural logarithm of the CPU's time over the GPU's.
    fn log_speedup(&self, vector: &[f32], input: &MappingInput, platform: usize) -> f64 {
        let factors = self.head.run(vector, &input.features, platform, input.is_known);
        let times = to_vec(log_times(factors, tensor(input.terms.to_vec(), [1, 1, TERMS])));
        times.chunks(2).map(|times| f64::from(times[0] - times[1])).sum::<f64>() / (times.len() / 2) as f64
    }
}

impl CoarseningHead {
    /// The speed-up over factor 1 for each of [`FACTORS`].
    pub fn speedups(&self, vector: &[f32], situation: &Situation, platform: usize) -> [f64; FACTORS.len()] {
        let logs = to_vec(self.head.run(vector, &situation.features(COARSENING), platform, false).mean_dim(0));
        std::array::from_fn(|index| index.checked_sub(1).map_or(1.0, |index| f64::from(logs[index]).exp()))
    }
}
