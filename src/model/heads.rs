//! The decision heads, which sit on top of the learned times.
//!
//! A mapping head is for platforms with measurements of both devices. It learns what is particular to such a machine,
//! such as a slow link, as a factor for each part of the two times. It serves no other machine.

use burn::tensor::Tensor;
use burn::tensor::activation::tanh;
use serde::{Deserialize, Serialize};

use super::comparison::{Calibration, Comparison, Evidence, distance};
use super::ensemble::{Ensemble, EnsembleShape};
use super::features::{COARSENING, Scaler, Situation};
use super::interval::{Doubts, Spread};
use super::parts::Parts;
use super::time_head::Forecast;
use super::weights::{tensor, to_vec};
use super::{FACTORS, LearnedPlatform};

/// The parts of the CPU's time, and then those of the GPU's.
pub const TERMS: usize = 2 * Parts::COUNT;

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
}

#[derive(Clone)]
pub struct Head {
    pub layout: HeadLayout,
    pub ensemble: Ensemble,
}

/// What a mapping head learned from, and so what it answers for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Launches {
    /// They were worked out from the size of the data. Much is then unknown, and a head has more to correct.
    Guessed,
    /// They were recorded from whole programs, whose harness timed their launches and copies in its own way.
    True,
    /// Each was timed alone, with its own copies. Such a head corrects only the launch and the copies, and leaves
    /// the kernel's time as the head of the true launches gives it.
    Single,
}

#[derive(Clone)]
pub struct MappingHead {
    pub head: Head,
    pub launches: Launches,
    pub spread: Spread,
    pub calibration: Calibration,
    /// The vectors of the kernels that it has measurements of, one after another.
    pub seen: Vec<f32>,
}

#[derive(Clone)]
pub struct CoarseningHead {
    pub head: Head,
}

/// One launch as a mapping head reads it.
#[derive(Clone)]
pub struct MappingInput {
    pub features: Vec<f32>,
    /// The times that any machine with these devices would get.
    pub shared: Comparison,
}

impl HeadLayout {
    /// Appends one row of the ensemble's input.
    pub fn push_row(&self, rows: &mut Vec<f32>, vector: &[f32], features: &[f32], platform: usize) {
        rows.extend(self.scaler.apply(vector.iter().chain(features)));
        rows.extend((0..self.platforms.len()).map(|index| f32::from(index == platform)));
    }

    pub fn reaches(&self) -> Tensor<3> {
        tensor(self.reach.clone(), [1, 1, self.reach.len()])
    }
}

/// Gives the outputs for each member and row, and the part of them that is the kernel's own.
pub fn outputs(ensemble: &Ensemble, rows: Tensor<2>, reaches: Tensor<3>) -> (Tensor<3>, Tensor<3>) {
    let (offsets, own) = ensemble.forward(rows);
    (offsets + tanh(own.clone() / 2.0) * reaches, own)
}

/// `outputs` are those of one row, with `width` for each member.
pub fn mean_of_members(outputs: &[f32], width: usize) -> Vec<f64> {
    let members = (outputs.len() / width) as f64;
    let sum_of = |output: usize| outputs.iter().skip(output).step_by(width).sum::<f32>();
    (0..width).map(|output| f64::from(sum_of(output)) / members).collect()
}

impl Head {
    fn run(&self, vector: &[f32], features: &[f32], platform: usize) -> Vec<f64> {
        let shape = self.layout.ensemble;
        let mut row = Vec::with_capacity(shape.inputs);
        self.layout.push_row(&mut row, vector, features, platform);
        let (outputs, _) = outputs(&self.ensemble, tensor(row, [1, shape.inputs]), self.layout.reaches());
        mean_of_members(&to_vec(outputs), shape.outputs)
    }
}

impl Launches {
    /// Whether such a head has a factor for this of a device's [`Parts`].
    pub fn corrects(self, part: usize) -> bool {
        self != Launches::Single || !Parts::KERNEL.contains(&part)
    }
}

impl MappingInput {
    /// With a factor for each of the [`TERMS`], as a natural logarithm.
    pub fn evidence(&self, log_factors: &[f64], distance: f64, launches: Launches, spread: &Spread) -> Evidence {
        let mut after = self.shared;
        let mut own_share: f64 = 1.0;
        for (forecast, log_factors) in after.forecasts.iter_mut().zip(log_factors.chunks(Parts::COUNT)) {
            let parts = forecast.parts.corrected(0, log_factors);
            let doubts = Doubts { unmeasured: 0.0, ..forecast.doubts };
            // The part of the time that a head leaves alone stays as unsure as it was.
            let kept = if launches == Launches::Single { parts.kernel() / parts.total() } else { 0.0 };
            let half_width = kept * forecast.half_width + (1.0 - kept) * spread.half_width(&doubts);
            *forecast = Forecast { parts, doubts, half_width };
            own_share = own_share.min(1.0 - kept);
        }
        Evidence { before: self.shared, after, distance, own_share }
    }

    /// The same with only the kernels' times of `corrected`, for a head of single launches.
    pub fn with_kernels_of(&self, mut corrected: Comparison) -> MappingInput {
        for (forecast, shared) in corrected.forecasts.iter_mut().zip(self.shared.forecasts) {
            let mut parts = shared.parts;
            parts.0[Parts::KERNEL].copy_from_slice(&forecast.parts.0[Parts::KERNEL]);
            forecast.parts = parts;
        }
        MappingInput { features: self.features.clone(), shared: corrected }
    }
}

impl MappingHead {
    /// Also says whether the kernel is unlike any that was measured.
    pub fn compare(&self, vector: &[f32], input: &MappingInput, platform: usize) -> (Comparison, bool) {
        // What a launch and a copy cost does not depend on how unusual the kernel is.
        let is_of_kernels = self.launches != Launches::Single;
        let distance = if is_of_kernels { distance(vector, self.seen.chunks_exact(vector.len())) } else { 0.0 };
        let log_factors = self.head.run(vector, &input.features, platform);
        let evidence = input.evidence(&log_factors, distance, self.launches, &self.spread);
        (self.calibration.apply(evidence), distance > self.calibration.far)
    }
}

impl CoarseningHead {
    /// The speed-up over factor 1 for each of [`FACTORS`].
    pub fn speedups(&self, vector: &[f32], situation: &Situation, platform: usize) -> [f64; FACTORS.len()] {
        let logs = self.head.run(vector, &situation.features(COARSENING), platform);
        std::array::from_fn(|index| index.checked_sub(1).map_or(1.0, |index| logs[index].exp()))
    }
}
