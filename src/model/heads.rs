//! The decision heads, which sit on top of the learned times.
//!
//! A mapping head is for platforms with measurements of both devices. It learns what is particular to such a machine,
//! such as a slow link, as a factor for each part of the two times. It serves no other machine.

use serde::{Deserialize, Serialize};

use super::comparison::{Calibration, Comparison, Evidence, distance};
use super::ensemble::{Ensemble, EnsembleShape};
use super::features::{COARSENING, Scaler, Situation};
use super::interval::{Doubts, Spread};
use super::parts::Parts;
use super::time_head::Forecast;
use super::{LearnedPlatform, Speedups};
use crate::hardware::Copies;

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
    pub blend: Blend,
}

/// The weights of the two logarithms that make up a speed-up.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Blend {
    /// Of a gain by the estimate. Its losses, such as those of a launch that gets too small, always count in full.
    pub estimate: f64,
    pub head: f64,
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
        mean_of_members(&self.ensemble.answer(&row, &self.layout.reach), shape.outputs)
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

    /// What it multiplies the copies by, for the CPU and for the GPU.
    pub fn copy_factors(&self, vector: &[f32], features: &[f32], platform: usize) -> [Copies; 2] {
        let log_factors = self.head.run(vector, features, platform);
        [0, Parts::COUNT].map(|first| {
            let of_copies = &log_factors[first..][Parts::COPIES];
            Copies { starting: of_copies[0].exp(), moving: of_copies[1].exp() }
        })
    }
}

impl CoarseningHead {
    /// Corrects the `estimated` speed-ups.
    pub fn speedups(&self, vector: &[f32], situation: &Situation, platform: usize, estimated: Speedups) -> Speedups {
        let corrections = self.head.run(vector, &situation.features(COARSENING), platform);
        let mut speedups = estimated.map(|speedup| speedup.min(speedup.powf(self.blend.estimate)));
        for (speedup, correction) in speedups[1..].iter_mut().zip(corrections) {
            *speedup *= (self.blend.head * correction).exp();
        }
        speedups
    }
}
