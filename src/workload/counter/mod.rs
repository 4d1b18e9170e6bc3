//! Counts a launch from its [`Summary`].
//!
//! The work-items and the iterations of the loops around a region form a box. On a box, most values
//! are linear in its variables, so most conditions hold on all of it or on none. Where one does not,
//! the box is cut at the boundary, or a variable is split into a quotient and a remainder. That is
//! exact, and takes a few parts whatever the sizes. What stays non-linear, such as a triangle, is sampled.

mod accesses;
mod affine;
mod arithmetic;
mod divergence;
mod domain;
mod evaluate;
mod trips;
mod witnesses;

use self::domain::Axis;
use self::evaluate::{Evaluator, Weight};
use self::witnesses::Witnesses;
use super::counts::{Basis, Counts, LoopCount, RegionCount};
use super::fill::FullLaunch;
use super::slice::{Inputs, LoopId};
use super::summary::Summary;
use crate::system::deadline::{Deadline, Stopped, without_deadline};

const SAMPLES: u64 = 1024;
const ROUGH_SAMPLES: u64 = 12;
/// Node evaluations allowed for each sample.
const FUEL_PER_SAMPLE: i64 = 160;
/// Keeps every figure finite, however many long loops are nested.
const MAX_COUNT: f64 = 1e60;

impl Summary {
    pub fn count(&self, launch: &FullLaunch) -> Counts {
        without_deadline(|deadline| self.count_within(launch, deadline))
    }

    pub fn count_within(&self, launch: &FullLaunch, deadline: &Deadline) -> Result<Counts, Stopped> {
        let (mut counts, mut evaluator, sum) = self.sum(launch, SAMPLES, deadline);
        divergence::measure(&mut evaluator, &sum.witnesses, &mut counts);
        deadline.check()?;
        Ok(counts)
    }

    /// The baseline that this counter is measured against: five trips for each loop and half for each
    /// branch, unless constants alone decide it.
    pub fn count_naively(&self, launch: &FullLaunch) -> Counts {
        let mut blind = self.clone();
        blind.slice.inputs.iter_mut().for_each(|inputs| inputs.data = *inputs != Inputs::default());
        let mut launch = launch.clone();
        launch.trips = self.loops.iter().map(|found| (found.position.line, 5.0)).collect();
        blind.count(&launch)
    }

    /// Good enough to choose between launches, and without divergence. Past the deadline, the counts mean nothing.
    pub(super) fn count_roughly(&self, launch: &FullLaunch, deadline: &Deadline) -> Counts {
        self.sum(launch, ROUGH_SAMPLES, deadline).0
    }

    fn sum<'a>(&'a self, launch: &'a FullLaunch, samples: u64, deadline: &'a Deadline) -> (Counts, Evaluator<'a>, Sum) {
        let mut evaluator = Evaluator::new(self, launch, deadline);
        let mut sum = Sum::new(self);
        let bound = [0, 1, 2].map(|dimension| evaluator.domain.bind(Axis::id(dimension), 0, launch.global[dimension]));
        let tank = (samples as i64 + 16) * FUEL_PER_SAMPLE;
        // Each region outside the loops has a tank of its own, so an awkward one does not starve the rest.
        let share = tank / (sum.members[0].len() as i64 / 4).clamp(1, 256);
        for index in 0..sum.members[0].len() {
            evaluator.fuel = share + 8 * self.slice.nodes.len() as i64;
            sum.add_region(&mut evaluator, sum.members[0][index], Weight { factor: 1.0, samples, sampled: false });
        }
        bound.into_iter().rev().for_each(|saved| evaluator.domain.restore(saved));
        let mut counts = Counts { is_extrapolated: evaluator.has_extrapolated, ..sum.counts(self, launch) };
        evaluator.fuel = 0;
        accesses::measure(&mut evaluator, &sum.witnesses, &mut counts);
        (counts, evaluator, sum)
    }
}

struct Sum {
    /// The regions outside any loop, and then those directly in each loop.
    members: Vec<Vec<usize>>,
    executions: Vec<f64>,
    bases: Vec<Basis>,
    witnesses: Vec<Witnesses>,
}

impl Sum {
    fn new(summary: &Summary) -> Self {
        let mut members = vec![Vec::new(); summary.loops.len() + 1];
        for (index, region) in summary.regions.iter().enumerate() {
            members[region.within.map_or(0, |id| id as usize + 1)].push(index);
        }
        Sum {
            members,
            executions: vec![0.0; summary.regions.len()],
            bases: vec![Basis::Exact; summary.loops.len()],
            witnesses: summary.regions.iter().map(|region| Witnesses::new(summary, region.within)).collect(),
        }
    }

    fn add_region(&mut self, evaluator: &mut Evaluator, index: usize, weight: Weight) {
        let region = &evaluator.summary.regions[index];
        evaluator.for_each_part(
            weight,
            &|evaluator| evaluator.share(region.condition),
            &mut |evaluator, share, weight| {
                if share > 0.0 {
                    let weight = Weight { factor: weight.factor * share, ..weight };
                    let executions = weight.factor * evaluator.domain.volume();
                    self.executions[index] += executions;
                    self.witnesses[index].record(&evaluator.domain, executions);
                    region.loops.iter().for_each(|&id| self.add_loop(evaluator, id, weight));
                }
            },
        );
    }

    fn add_loop(&mut self, evaluator: &mut Evaluator, id: LoopId, weight: Weight) {
        evaluator.for_each_part(weight, &|evaluator| evaluator.trips(id), &mut |evaluator, trips, mut weight| {
            let basis = &mut self.bases[id as usize];
            let varies = evaluator.summary.loops[id as usize].trips_vary;
            *basis =
                trips.basis.max(*basis).max(if weight.sampled && varies { Basis::Estimated } else { Basis::Exact });
            weight.factor *= trips.scale;
            let saved = if evaluator.domain.has_room() {
                evaluator.domain.bind(Axis::iteration(id), 0, trips.count)
            } else {
                (weight.factor, weight.sampled) = (weight.factor * trips.count as f64, true);
                evaluator.domain.bind(Axis::iteration(id), trips.count / 2, 1)
            };
            for index in 0..self.members[id as usize + 1].len() {
                self.add_region(evaluator, self.members[id as usize + 1][index], weight);
            }
            evaluator.domain.restore(saved);
        });
    }

    fn counts(&self, summary: &Summary, launch: &FullLaunch) -> Counts {
        let product = |sizes: [u64; 3]| sizes.iter().map(|&size| size as f64).product();
        let mut counts = Counts {
            items: product(launch.global),
            group_items: product(launch.local),
            rows: launch.global[1] as f64,
            ..Counts::default()
        };
        // The repeats and the depth inside each loop.
        let mut nests: Vec<(f64, u32)> = Vec::with_capacity(summary.loops.len());
        for (found, &basis) in summary.loops.iter().zip(&self.bases) {
            let (entries, inputs) = (self.executions[found.entry], summary.slice.inputs(found.continues));
            let trips = if entries > 0.0 { (self.executions[found.body] / entries).min(MAX_COUNT) } else { 0.0 };
            let filled_in = inputs.arguments & launch.assumed.arguments != 0
                || (inputs.sizes || inputs.ids != 0) && launch.assumed.sizes;
            counts.loops.push(LoopCount {
                position: found.position,
                trips,
                entries: entries.min(MAX_COUNT),
                basis: if filled_in { Basis::Assumed } else { basis },
                depends_on_data: inputs.data,
                is_endless: !inputs.data && basis == Basis::Assumed,
                is_irregular: found.is_irregular,
                is_copy: found.is_copy,
                chain: found.chain,
                is_innermost: true,
            });
            found.parent.into_iter().for_each(|parent| counts.loops[parent as usize].is_innermost = false);
            let (repeats, depth) = found.parent.map_or((1.0, 0), |parent| nests[parent as usize]);
            let longest = launch.rows.filter(|_| found.is_irregular).map_or(trips, |shape| shape.longest);
            nests.push((repeats * longest.max(1.0), depth + 1));
        }
        for (region, &executions) in summary.regions.iter().zip(&self.executions) {
            let (repeats, depth) = region.within.map_or((1.0, 0), |id| nests[id as usize]);
            let executions = executions.min(MAX_COUNT);
            counts.total.add_scaled(&region.work, executions);
            counts.regions.push(RegionCount {
                executions,
                efficiency: 1.0,
                is_guessed: summary.slice.inputs(region.condition).data,
                repeats: repeats.min(executions),
                within: region.within.map(|id| id as usize),
                depth,
            });
        }
        let guessed = summary.branches.iter().filter(|branch| {
            summary.slice.inputs(branch.condition).data
                && self.executions[branch.region] > 0.0
                && !launch.shares.contains_key(&branch.position.line)
        });
        counts.assumed_branches = guessed.map(|branch| (branch.position, branch.enters_line)).collect();
        counts
    }
}
