//! Counts a launch from its [`Summary`].
//!
//! The work-items and the iterations of the loops around a region form a box. On a box, most values
//! are linear in its variables, so most conditions hold on all of it or on none. Where one does not,
//! the box is cut at the boundary, or a variable is split into a quotient and a remainder. That is
//! exact, and takes a few parts whatever the sizes. What stays non-linear, such as a triangle, is sampled.
//! A sample tells its own error, and where that is large, the sum is made again with more samples.

mod accesses;
mod affine;
mod arithmetic;
mod bounds;
mod divergence;
mod domain;
mod evaluate;
mod lanes;
mod number;
mod overflow;
mod parts;
mod rare_choices;
mod refine;
mod sampling;
mod search;
mod spreads;
mod stepper;
mod sum;
mod teams;
mod trimming;
mod trips;
mod witnesses;

pub use self::evaluate::STAND_IN_BITS;
use self::evaluate::{Evaluator, Manner};
pub(super) use self::number::{Number, is_operator};
use self::parts::Weight;
use self::refine::Refinement;
use self::sum::Sum;
use super::counts::{Basis, Counts};
use super::fill::FullLaunch;
use super::slice::Inputs;
use super::summary::{Loop, Summary};
use crate::launch::Launch;
use crate::system::deadline::{Deadline, Stopped, without_deadline};

const SAMPLES: u64 = 1024;
const ROUGH_SAMPLES: u64 = 12;
/// Node evaluations allowed for each sample.
const FUEL_PER_SAMPLE: i64 = 160;

/// How much work may go into lowering the error of a sampled count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// The first sample stands, whatever its error, and there is not enough for a time.
    Glance,
    /// For one of many points on a curve.
    Brief,
    /// For an answer.
    Full,
}

impl Effort {
    /// In node evaluations. A limit on time would give different counts on different machines.
    fn fuel(self) -> i64 {
        match self {
            Effort::Glance => 0,
            Effort::Brief => 300_000,
            Effort::Full => 3_000_000,
        }
    }
}

impl Summary {
    pub fn count(&self, launch: &FullLaunch) -> Counts {
        without_deadline(|deadline| self.count_within(launch, deadline))
    }

    /// From the first sample alone, which is enough for the graphs.
    pub fn count_at_a_glance(&self, launch: &FullLaunch) -> Counts {
        without_deadline(|deadline| self.count_with_effort(launch, Effort::Glance, deadline))
    }

    pub fn count_within(&self, launch: &FullLaunch, deadline: &Deadline) -> Result<Counts, Stopped> {
        self.count_with_effort(launch, Effort::Full, deadline)
    }

    pub fn count_with_effort(
        &self,
        launch: &FullLaunch,
        effort: Effort,
        deadline: &Deadline,
    ) -> Result<Counts, Stopped> {
        let (mut counts, mut evaluator, sum) = self.sum(launch, SAMPLES, effort, deadline);
        if effort != Effort::Glance {
            spreads::measure(&mut evaluator, &sum.witnesses, &mut counts);
        }
        divergence::measure(&mut evaluator, &sum.witnesses, &mut counts);
        deadline.check()?;
        Ok(counts)
    }

    /// The baseline that this counter is measured against: five trips for each loop and half for each
    /// branch, unless constants alone decide it.
    pub fn count_naively(&self, launch: &FullLaunch) -> Counts {
        let mut blind = self.clone();
        for inputs in &mut blind.slice.inputs {
            inputs.data = *inputs != Inputs::default();
        }
        let mut launch = launch.clone();
        launch.trips = self.loops.iter().map(|found| (found.position.line, 5.0)).collect();
        blind.count(&launch)
    }

    /// The trips of each loop that constants alone decide, in the first iteration of the loops around it.
    pub(super) fn constant_trips(&self) -> Vec<Option<u64>> {
        let is_constant = |found: &Loop| self.slice.inputs(found.continues) == Inputs::default();
        if !self.loops.iter().any(is_constant) {
            return vec![None; self.loops.len()];
        }
        let launch = FullLaunch::at_scale(self, &Launch::default(), 1);
        let mut evaluator = Evaluator::new(self, &launch, &Deadline::NONE, Manner::Quick, 0);
        let trips = self.loops.iter().zip(0..).map(|(found, id)| {
            evaluator.fuel = ROUGH_SAMPLES as i64 * FUEL_PER_SAMPLE;
            let trips = is_constant(found).then(|| evaluator.trips(id).ok()).flatten()?;
            (trips.basis == Basis::Exact).then_some(trips.count)
        });
        trips.collect()
    }

    /// Good enough to choose between launches, and without divergence. Past the deadline, the counts mean nothing.
    pub(super) fn count_roughly(&self, launch: &FullLaunch, deadline: &Deadline) -> Counts {
        self.sum(launch, ROUGH_SAMPLES, Effort::Glance, deadline).0
    }

    fn sum<'a>(
        &'a self,
        launch: &'a FullLaunch,
        samples: u64,
        effort: Effort,
        deadline: &'a Deadline,
    ) -> (Counts, Evaluator<'a>, Sum) {
        let mut evaluator = Evaluator::new(self, launch, deadline, Manner::Quick, samples);
        let mut sum = Sum::new(self);
        let unbound = evaluator.bind_ids();
        let tank = (samples as i64 + 16) * FUEL_PER_SAMPLE;
        // Each root has a tank of its own, so an awkward one does not starve the rest.
        let share = tank / (sum.roots().len() as i64 / 4).clamp(1, 256);
        let mut roots = Vec::with_capacity(sum.roots().len());
        for slot in 0..sum.roots().len() {
            evaluator.fuel = share + 8 * self.slice.nodes.len() as i64;
            roots.push(sum.add_root(&mut evaluator, sum.roots()[slot], Weight::whole(samples)));
        }
        for saved in unbound.into_iter().rev() {
            evaluator.domain.restore(saved);
        }

        let mut refinement = Refinement { summary: self, launch, deadline, sum: &mut sum, roots: &mut roots };
        if effort != Effort::Glance {
            refinement.run(effort.fuel());
        }
        let uncertainty = refinement.uncertainty();
        let is_extrapolated = roots.iter().any(|root| root.has_extrapolated);
        let mut counts = Counts { uncertainty, is_extrapolated, ..sum.counts(self, launch) };
        evaluator.fuel = 0;
        accesses::measure(&mut evaluator, &sum.witnesses, &mut counts);
        counts.overflow = counts.overflow.or_else(|| overflow::in_ids(&mut evaluator));
        (counts, evaluator, sum)
    }
}
