//! The choice of device: two times with their copies, and the chance that the shorter is really the shorter.

use serde::{Deserialize, Serialize};

use super::lanes::total;
use super::time_head::Forecast;
use crate::hardware::DeviceKind;

/// The log-odds at the end of an interval that holds four of five errors, if those are logistic.
const LOG_ODDS_AT_EDGE: f64 = 2.197;
/// The half-width of the interval of the copies, which no network corrects.
const COPIES_HALF_WIDTH: f64 = 0.6;
/// A guessed launch can be wrong by any factor, so its speed-up counts only up to about this logarithm.
const MAX_GUESSED_MARGIN: f64 = 1.0;
/// Holds the fitted weights near zero where few programs speak for them.
const PRIOR_WEIGHT: f64 = 0.002;

#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The CPU's, and then the GPU's.
    pub forecasts: [Forecast; 2],
    /// The errors of the two times go together where they have one cause, and then cancel. This is the gain in log-odds.
    pub sharpness: f64,
}

/// How a platform's own measurements change the confidence.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Calibration {
    /// Of the sharpness's logarithm: a constant, the weight of the distance, and that of a disagreement.
    pub weights: [f64; 3],
    /// For a kernel that is far from all others, the share of the platform's correction that is taken back.
    pub caution: f64,
    /// Few programs lay further than this from the others.
    pub far: f64,
}

/// What a platform's head makes of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// The times without the head, and with it.
    pub before: Comparison,
    pub after: Comparison,
    /// The distance from the kernel's vector to the nearest with measurements.
    pub distance: f64,
    /// The share of the times that the head corrects. The rest keeps its sharpness.
    pub own_share: f64,
}

impl Comparison {
    pub fn new(forecasts: [Forecast; 2]) -> Comparison {
        Comparison { forecasts, sharpness: 1.0 }
    }

    /// The natural logarithm of the CPU's time over the GPU's, copies included.
    pub fn log_speedup(&self) -> f64 {
        let [cpu, gpu] = self.forecasts;
        (cpu.parts.total() / gpu.parts.total()).ln()
    }

    pub fn faster(&self) -> DeviceKind {
        DeviceKind::faster(self.log_speedup())
    }

    /// The log odds that the device which is predicted to be faster is so in a real run.
    pub fn log_odds(&self) -> f64 {
        let mut squares = 0.0;
        for Forecast { parts, half_width, .. } in self.forecasts {
            let copied = parts.copies() / parts.total();
            squares += ((1.0 - copied) * half_width).powi(2) + (copied * COPIES_HALF_WIDTH).powi(2);
        }
        let mut margin = self.log_speedup().abs();
        if self.forecasts[0].doubts.guessed_size > 0.0 {
            margin = MAX_GUESSED_MARGIN * (margin / MAX_GUESSED_MARGIN).tanh();
        }
        self.sharpness * LOG_ODDS_AT_EDGE * margin / squares.sqrt()
    }
}

impl Evidence {
    fn disagrees(&self) -> bool {
        self.after.faster() != self.before.faster()
    }
}

impl Calibration {
    /// Each answer is for a program that its head did not see, and comes with the faster device and its weight.
    pub fn fit(answers: &[(Evidence, DeviceKind, f64)]) -> Calibration {
        let steps = |low: i32, high: i32| (low..=high).map(|step| f64::from(step) / 4.0);
        let mut candidates = Vec::new();
        for caution in steps(0, 3) {
            let plain = Calibration { caution, ..Calibration::default() };
            let signed_odds = |&(evidence, faster, _): &(Evidence, DeviceKind, f64)| {
                let comparison = Comparison { sharpness: 1.0, ..plain.apply(evidence) };
                let odds = if comparison.faster() == faster { comparison.log_odds() } else { -comparison.log_odds() };
                (odds, comparison.faster() != evidence.before.faster())
            };
            let judged: Vec<(f64, bool)> = answers.iter().map(signed_odds).collect();
            // Neither distance nor disagreement may raise the confidence.
            for (constant, of_distance, of_disagreement) in
                itertools::iproduct!(steps(-6, 8), steps(-4, 0), steps(-5, 0))
            {
                let tried = Calibration { weights: [constant, of_distance, of_disagreement], ..plain };
                let mut surprise = PRIOR_WEIGHT * tried.weights.iter().map(|weight| weight * weight).sum::<f64>();
                for (&(odds, disagrees), (evidence, _, weight)) in judged.iter().zip(answers) {
                    let log_odds = odds * tried.log_sharpness(evidence, disagrees).exp();
                    surprise += weight * (-log_odds).min(30.0).exp().ln_1p();
                }
                candidates.push((surprise, tried));
            }
        }
        let (_, best) = candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let mut distances: Vec<f64> = answers.iter().map(|(evidence, ..)| evidence.distance).collect();
        distances.sort_by(f64::total_cmp);
        Calibration { far: distances.get(distances.len() * 98 / 100).copied().unwrap_or(f32::MAX.into()), ..best }
    }

    pub fn apply(&self, evidence: Evidence) -> Comparison {
        let Evidence { before, mut after, distance, .. } = evidence;
        let taken_back = self.caution * distance.min(1.0);
        for (forecast, uncorrected) in after.forecasts.iter_mut().zip(before.forecasts) {
            forecast.parts = forecast.parts.toward(uncorrected.parts, taken_back);
        }
        let evidence = Evidence { after, ..evidence };
        Comparison { sharpness: self.log_sharpness(&evidence, evidence.disagrees()).exp(), ..after }
    }

    fn log_sharpness(&self, evidence: &Evidence, disagrees: bool) -> f64 {
        let [constant, of_distance, of_disagreement] = self.weights;
        let own = constant + of_distance * evidence.distance + of_disagreement * f64::from(disagrees);
        evidence.own_share * own + (1.0 - evidence.own_share) * evidence.before.sharpness.ln()
    }
}

/// From `vector` to the nearest of `others`. With no others, it is as far as vectors lie apart.
pub fn distance<'a>(vector: &[f32], others: impl Iterator<Item = &'a [f32]>) -> f64 {
    let squared = |other: &[f32]| total(vector, other, |a, b| (a - b) * (a - b));
    f64::from(others.map(squared).fold(vector.len() as f32, f32::min)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::parts::Parts;

    fn comparison(log_speedup: f64, half_width: f64) -> Comparison {
        let forecast = |seconds: f64| Forecast {
            parts: Parts([0.0, seconds, 0.0, 0.0, 0.0, 0.0, 0.0]),
            doubts: Default::default(),
            half_width,
        };
        Comparison::new([forecast(log_speedup.exp()), forecast(1.0)])
    }

    fn chance(comparison: Comparison) -> f64 {
        1.0 / (1.0 + (-comparison.log_odds()).exp())
    }

    #[test]
    fn a_speed_up_at_the_edge_of_its_interval_is_right_nine_times_in_ten() {
        assert!((chance(comparison(0.5 * 2_f64.sqrt(), 0.5)) - 0.9).abs() < 1e-3);
    }

    #[test]
    fn confidence_falls_where_answers_were_wrong() {
        let evidence = |distance, disagrees| Evidence {
            before: comparison(if disagrees { -0.1 } else { 1.0 }, 1.0),
            after: comparison(1.0, 1.0),
            distance,
            own_share: 1.0,
        };
        let answer = |evidence, gpu_wins| (evidence, DeviceKind::faster(f64::from(gpu_wins)), 1.0 / 300.0);
        let answers = (0..300).map(|index| match index % 3 {
            0 => answer(evidence(0.0, false), index % 60 != 0),
            1 => answer(evidence(2.0, false), index % 2 == 0),
            _ => answer(evidence(0.0, true), index % 9 != 2),
        });
        let calibration = Calibration::fit(&answers.collect::<Vec<_>>());
        for (evidence, right) in
            [(evidence(0.0, false), 0.95), (evidence(2.0, false), 0.5), (evidence(0.0, true), 0.67)]
        {
            let chance = chance(calibration.apply(evidence));
            assert!((chance - right).abs() < 0.1, "{evidence:?}: {chance}");
        }
    }
}
