//! How far a real time may lie from the predicted one.
//!
//! Four of five real times are within a factor of the prediction. That factor grows with each reason for doubt,
//! by weights that are fitted to the errors on programs that the network did not see.

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use crate::workload::{Basis, Counts, FullLaunch, Operation, Pattern, Summary, Uncertainty};

/// The share of the real times that an interval holds.
pub const COVERAGE: f64 = 0.8;
/// How many launches the starting weights count for, against the measured errors.
const PRIOR_LAUNCHES: f64 = 3.0;
/// How many kernels a device's earlier width counts for, and by what logarithm its own times can narrow that.
const PRIOR_KERNELS: f64 = 20.0;
const MOST_NARROWING: f64 = 1.0;
/// Doubts that come together overlap, so no interval reaches further than a factor of about 20.
const WIDEST: f64 = 3.0;
const FIT_STEPS: [f64; 7] = [0.5, 0.25, 0.25, 0.1, 0.1, 0.03, 0.01];
/// No time repeats more closely than this share.
const LEAST_ERROR: f64 = 0.01;

/// A figure for each reason to doubt a time. Those of a launch are from 0 to about 1, and a [`Spread`] has their weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Doubts {
    /// The share of the work that is behind a branch on data, or in a loop whose trips are assumed.
    pub assumed_work: f64,
    /// The share of the bytes whose addresses come from data.
    pub indirect: f64,
    pub guessed_size: f64,
    pub guessed_arguments: f64,
    /// The counts are from a sample that may be far off, or leave out a call.
    pub rough_counts: f64,
    /// How unlike the measured kernels it is.
    pub unusual: f64,
    /// No time was measured on the device's architecture.
    pub unmeasured: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// The logarithm of the half-width where nothing is in doubt.
    pub base: f64,
    pub weights: Doubts,
}

/// A prediction for a launch that the network did not learn from.
#[derive(Clone, Copy)]
pub struct Miss {
    pub doubts: Doubts,
    /// The natural logarithm of the predicted time over the measured one.
    pub error: f64,
    pub weight: f64,
}

impl Doubts {
    const COUNT: usize = 7;

    /// The doubts that need no model.
    pub fn of_launch(summary: &Summary, launch: &FullLaunch, counts: &Counts) -> Doubts {
        let is_sampled_badly = counts.uncertainty.as_ref().is_some_and(Uncertainty::is_large);
        let omits_work = summary.uncounted_calls_in(counts).next().is_some();
        Doubts {
            assumed_work: assumed_share(summary, counts),
            indirect: summary.pattern_share(counts, &[Pattern::Indirect]),
            guessed_size: f64::from(!launch.given.global),
            guessed_arguments: f64::from(launch.has_guessed_size_argument(summary)),
            rough_counts: f64::from(is_sampled_badly || omits_work),
            ..Doubts::default()
        }
    }

    fn each(&mut self) -> [&mut f64; Doubts::COUNT] {
        let Doubts { assumed_work, indirect, guessed_size, guessed_arguments, rough_counts, unusual, unmeasured } =
            self;
        [assumed_work, indirect, guessed_size, guessed_arguments, rough_counts, unusual, unmeasured]
    }

    fn values(mut self) -> [f64; Doubts::COUNT] {
        self.each().map(|value| *value)
    }
}

impl Default for Spread {
    /// For a device without measurements. A fit starts here, so a doubt that no measured launch has keeps this weight.
    fn default() -> Self {
        let weights = Doubts {
            assumed_work: 0.5,
            indirect: 0.3,
            guessed_size: 0.7,
            guessed_arguments: 0.3,
            rough_counts: 0.4,
            unusual: 0.3,
            unmeasured: 0.3,
        };
        Spread { base: -0.7, weights }
    }
}

impl Spread {
    /// Every doubt widens an interval by at least this much.
    const LEAST_WEIGHT: f64 = 0.05;

    /// The interval reaches from the time divided by e to this power, to the time multiplied by it.
    pub fn half_width(&self, doubts: &Doubts) -> f64 {
        self.log_half_width(doubts).exp().min(WIDEST)
    }

    /// A quantile regression of the logarithm of the errors' sizes, by a search along one weight at a time.
    pub fn fit(start: Spread, misses: &[Miss]) -> Spread {
        let mut best = start;
        let mut least = best.loss(&start, misses);
        for (step, index, sign) in iproduct!(FIT_STEPS, 0..=Doubts::COUNT, [1.0, -1.0]) {
            loop {
                let tried = best.moved(index, sign * step, misses);
                let loss = tried.loss(&start, misses);
                if loss >= least || loss.is_nan() {
                    break;
                }
                best = tried;
                least = loss;
            }
        }
        best
    }

    /// A few kernels that were easy say little of the next, so they narrow an interval only part of the way from `start`.
    pub fn held_near(self, start: &Spread, kernels: f64) -> Spread {
        let narrowing = (start.base - self.base).clamp(0.0, MOST_NARROWING);
        let base = start.base - narrowing * kernels / (kernels + PRIOR_KERNELS);
        Spread { base: base.max(self.base), ..self }
    }

    /// Takes the weight of a guessed size from the spreads of the same rows with guessed launches and with true ones.
    pub fn take_guess_from(&mut self, guessed: &Spread, known: &Spread) {
        let doubts = Doubts { guessed_size: 1.0, guessed_arguments: 1.0, ..Doubts::default() };
        let widening = guessed.log_half_width(&doubts) - known.log_half_width(&Doubts::default());
        self.weights.guessed_size = widening.max(Spread::LEAST_WEIGHT);
    }

    /// The last index stands for the base. A weight takes the base along, so that the mean width stays.
    fn moved(mut self, index: usize, step: f64, misses: &[Miss]) -> Spread {
        let Some(weight) = self.weights.each().into_iter().nth(index) else {
            return Spread { base: self.base + step, ..self };
        };
        let step = step.max(Spread::LEAST_WEIGHT - *weight);
        *weight += step;
        let doubt: f64 = misses.iter().map(|miss| miss.weight * miss.doubts.values()[index]).sum();
        self.base -= step * doubt / total_weight(misses);
        self
    }

    fn log_half_width(&self, doubts: &Doubts) -> f64 {
        let weighted = self.weights.values().into_iter().zip(doubts.values()).map(|(weight, doubt)| weight * doubt);
        self.base + weighted.sum::<f64>()
    }

    fn loss(&self, start: &Spread, misses: &[Miss]) -> f64 {
        let pinball = |miss: &Miss| {
            let excess = miss.error.abs().max(LEAST_ERROR).ln() - self.log_half_width(&miss.doubts);
            miss.weight * (COVERAGE * excess).max((COVERAGE - 1.0) * excess)
        };
        let misfit = misses.iter().map(pinball).sum::<f64>() / total_weight(misses) * misses.len() as f64;
        let moves = self.weights.values().into_iter().zip(start.weights.values()).map(|(now, before)| now - before);
        let moved: f64 = moves.map(|distance| distance * distance).sum();
        misfit + PRIOR_LAUNCHES * (moved + (self.base - start.base).powi(2) / 10.0)
    }
}

fn total_weight(misses: &[Miss]) -> f64 {
    misses.iter().map(|miss| miss.weight).sum::<f64>().max(f64::MIN_POSITIVE)
}

fn assumed_share(summary: &Summary, counts: &Counts) -> f64 {
    let mut assumed = 0.0;
    for (index, region) in counts.regions.iter().enumerate() {
        let mut around = std::iter::successors(region.within, |&id| counts.loops[id].parent);
        let rests_on_data = |id: usize| counts.loops[id].depends_on_data && counts.loops[id].basis == Basis::Assumed;
        if region.is_guessed || around.any(rests_on_data) {
            assumed += region.executions * summary.region_work(index)[Operation::Instruction];
        }
    }
    (assumed / counts.total[Operation::Instruction].max(1.0)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_holds_four_of_five_errors_and_widens_where_they_are_larger() {
        let plain = Doubts::default();
        let on_data = Doubts { assumed_work: 1.0, ..plain };
        let mut misses = Vec::new();
        for step in 1..=1000 {
            let error = f64::from(step) / 1000.0;
            misses.push(Miss { doubts: plain, error: error / 4.0, weight: 1.0 });
            misses.push(Miss { doubts: on_data, error: -error, weight: 1.0 });
        }
        let spread = Spread::fit(Spread::default(), &misses);
        assert!((spread.half_width(&plain) - 0.2).abs() < 0.01, "{spread:?}");
        assert!((spread.half_width(&on_data) - 0.8).abs() < 0.03, "{spread:?}");
        assert_eq!(spread.weights.guessed_size, Spread::default().weights.guessed_size);
    }

    #[test]
    fn a_few_easy_kernels_hardly_narrow_an_interval() {
        let start = Spread::default();
        let plain = Doubts::default();
        let exact = Spread::fit(start, &[Miss { doubts: plain, error: 0.0, weight: 1.0 }; 60]);
        let share_left = |kernels| exact.held_near(&start, kernels).half_width(&plain) / start.half_width(&plain);
        assert!(share_left(6.0) > 0.75 && share_left(200.0) < 0.5);
    }
}
