//! Sums the roots whose error is large again, with more samples, and tells what error is left.

use super::evaluate::{Evaluator, Manner};
use super::parts::Weight;
use super::sampling::Figures;
use super::sum::{RootSum, Sum};
use crate::system::deadline::Deadline;
use crate::workload::counts::Uncertainty;
use crate::workload::fill::FullLaunch;
use crate::workload::summary::Summary;

/// A launch whose first error is below this needs no more samples.
const ACCEPTED_ERROR: f64 = 0.03;
/// The error that more samples aim for.
const WANTED_ERROR: f64 = 0.02;
/// A first error below this is no sign of a rare condition or a heavy tail, and gets a quarter of the fuel.
const MILD_ERROR: f64 = 0.1;
/// A sample that is exact, as on a triangle, still differs by this much in floats.
const ROUNDING_ERROR: f64 = 1e-9;
/// The fuel is shared among at most this many roots.
const MAX_ROOTS: usize = 8;
/// A first pass of this many samples shows what one costs.
const PILOT_SAMPLES: u64 = 128;
/// The first pass for a mild error, which is often the last.
const MILD_SAMPLES: u64 = 512;
/// About as good as the first sum, which spreads its samples over several variables.
const FIRST_SAMPLES: u64 = 256;
/// A sample that is little larger than the last one could overlook what that one found, and seem right.
const LEAST_GROWTH: f64 = 8.0;
/// The share of the remaining fuel that a pass is planned to use. A pass that runs out is lost.
const PLANNED_SHARE: f64 = 0.75;

pub struct Refinement<'a> {
    pub summary: &'a Summary,
    pub launch: &'a FullLaunch,
    pub deadline: &'a Deadline,
    pub sum: &'a mut Sum,
    pub roots: &'a mut [RootSum],
}

/// One root, summed again.
struct Pass {
    sum: Sum,
    root_sum: RootSum,
    samples: u64,
    fuel_used: i64,
}

impl Refinement<'_> {
    /// Uses at most `fuel` node evaluations.
    pub fn run(&mut self, mut fuel: i64) {
        let total = total(self.roots);
        let (_, error) = largest(relative_errors(self.roots, total));
        if error <= ACCEPTED_ERROR {
            return;
        }
        let is_mild = error <= MILD_ERROR;
        if is_mild {
            fuel /= 4;
        }
        let first_samples = if is_mild { MILD_SAMPLES } else { PILOT_SAMPLES };
        let error_of = |slot: &usize| error_of(&self.roots[*slot], total);
        let mut worst: Vec<usize> = (0..self.roots.len()).filter(|slot| error_of(slot) > WANTED_ERROR / 3.0).collect();
        worst.sort_by(|a, b| error_of(b).total_cmp(&error_of(a)));
        worst.truncate(MAX_ROOTS);

        // Errors of different roots are independent, so their squares add up.
        let wanted = WANTED_ERROR / (worst.len() as f64).sqrt();
        for (done, &slot) in worst.iter().enumerate() {
            let share = fuel / (worst.len() - done) as i64;
            fuel -= share - self.refine(slot, first_samples, wanted, share);
        }
    }

    /// Gives the fuel that is left.
    fn refine(&mut self, slot: usize, first_samples: u64, wanted: f64, mut fuel: i64) -> i64 {
        // Exact splits can multiply without end, as for a test of many remainders. Then only a few are made.
        let mut manner = Manner::Careful;
        let mut pilot = self.pass(slot, first_samples, manner, fuel / 4);
        if pilot.is_none() {
            fuel -= fuel / 4;
            manner = Manner::SamplingEarly;
            pilot = self.pass(slot, first_samples, manner, fuel);
        }
        let Some(pilot) = pilot else { return 0 };
        fuel -= pilot.fuel_used;
        let mut fuel_per_sample = pilot.fuel_used as f64 / first_samples as f64;
        let mut samples = FIRST_SAMPLES;
        if first_samples > samples || !pilot.root_sum.is_sampled || self.roots[slot].guessed != Figures::default() {
            samples = self.adopt(slot, pilot);
        }

        while self.roots[slot].is_sampled {
            let error = error_of(&self.roots[slot], total(self.roots));
            // A small sample can miss a heavy tail altogether, and so its error is not believed.
            if error <= wanted && samples > PILOT_SAMPLES {
                break;
            }
            let affordable = PLANNED_SHARE * fuel as f64 / fuel_per_sample;
            let Some(planned) = next_samples(samples as f64, error / wanted, affordable) else { break };
            let Some(pass) = self.pass(slot, planned as u64, manner, fuel) else { return 0 };
            fuel -= pass.fuel_used;
            fuel_per_sample = pass.fuel_used as f64 / planned;
            samples = self.adopt(slot, pass);
        }
        fuel
    }

    /// There is none if the fuel or the time runs out.
    fn pass(&self, slot: usize, samples: u64, manner: Manner, fuel: i64) -> Option<Pass> {
        let mut evaluator = Evaluator::new(self.summary, self.launch, self.deadline, manner, samples);
        evaluator.bind_ids();
        evaluator.fuel = fuel;
        let mut sum = Sum::new(self.summary);
        let root_sum = sum.add_root(&mut evaluator, self.roots[slot].root, Weight::whole(samples));
        let fuel_used = (fuel - evaluator.fuel).max(1);
        (!evaluator.is_stopped).then_some(Pass { sum, root_sum, samples, fuel_used })
    }

    /// Gives the samples that the root now rests on.
    fn adopt(&mut self, slot: usize, pass: Pass) -> u64 {
        self.sum.adopt(self.summary, pass.sum, pass.root_sum.root);
        self.roots[slot] = pass.root_sum;
        pass.samples
    }

    /// The total with the largest error, and the line that adds most to that error.
    pub fn uncertainty(&self) -> Option<Uncertainty> {
        let total = total(self.roots);
        let (figure, error) = largest(relative_errors(self.roots, total));
        if error < ROUNDING_ERROR {
            return None;
        }
        let own_error = |root: &RootSum| relative_errors(std::slice::from_ref(root), Figures([1.0; 4])).0[figure];
        let worst = self.roots.iter().max_by(|a, b| own_error(a).total_cmp(&own_error(b)))?;
        let regions = self.sum.regions_under(self.summary, worst.root);
        let lines = self.summary.lines.iter().filter(|line| line.line > 0 && Figures::of(&line.work).0[figure] > 0.0);
        // Where the root has loops, they hold most of its work.
        let innermost =
            lines.filter(|line| regions.contains(&line.region)).min_by_key(|line| line.region == worst.root);
        Some(Uncertainty { error, figure: Figures::NAMES[figure], line: innermost.map(|line| line.line) })
    }
}

/// The size of the pass after one whose error is `excess` times the wanted one, if another is worth making.
fn next_samples(samples: f64, excess: f64, affordable: f64) -> Option<f64> {
    let needed = samples * (1.5 * excess * excess).max(LEAST_GROWTH);
    if needed <= affordable / 2.0 {
        return Some(needed);
    }
    // A small step comes before the last one. It may be enough, and it tells the cost of a sample better.
    let step = (samples * LEAST_GROWTH).min(affordable / LEAST_GROWTH);
    [step, affordable].into_iter().find(|&planned| planned >= 2.0 * samples)
}

fn total(roots: &[RootSum]) -> Figures {
    roots.iter().fold(Figures::default(), |total, root| total + root.total)
}

/// Two standard errors, plus all that is guessed, as shares of `total`.
fn relative_errors(roots: &[RootSum], total: Figures) -> Figures {
    let mut variance = Figures::default();
    let mut guessed = Figures::default();
    for root in roots {
        variance = variance + root.variance;
        guessed = guessed + root.guessed;
    }
    let error = variance.with(guessed, |variance, guessed| 2.0 * variance.sqrt() + guessed);
    error.with(total, |error, total| error / total.max(1.0))
}

fn error_of(root: &RootSum, total: Figures) -> f64 {
    largest(relative_errors(std::slice::from_ref(root), total)).1
}

/// Which figure is the largest, and its value.
fn largest(figures: Figures) -> (usize, f64) {
    figures.0.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are figures")
}
