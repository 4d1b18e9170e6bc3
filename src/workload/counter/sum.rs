//! Sums the executions of each region over the parts of a launch.

use super::domain::Axis;
use super::evaluate::Evaluator;
use super::parts::Weight;
use super::rare_choices;
use super::sampling::{Figures, RunningSum};
use super::witnesses::Witnesses;
use crate::workload::counts::{AssumedBranch, Basis, Counts, LoopCount, RegionCount};
use crate::workload::fill::{ASSUMED_TRIPS, FullLaunch};
use crate::workload::slice::LoopId;
use crate::workload::summary::{Branch, Summary};

/// Keeps every figure finite, however many long loops are nested.
const MAX_COUNT: f64 = 1e60;
/// What no sample has met may yet be there for three samples' worth, which is two standard errors of this.
const UNSEEN_SAMPLES: f64 = 1.5;

pub struct Sum {
    /// The regions outside any loop, and then those directly in each loop.
    members: Vec<Vec<usize>>,
    executions: Vec<f64>,
    bases: Vec<Basis>,
    pub witnesses: Vec<Witnesses>,
    sightings: Vec<Sightings>,
    /// The work in loops whose end is only a guess.
    guessed: Figures,
}

/// How a region fared where its own condition was sampled.
#[derive(Clone, Copy, Default)]
struct Sightings {
    was_met: bool,
    misses: f64,
    /// The executions that the misses would have stood for.
    missed_executions: f64,
}

/// The sum for a root, which is a region outside any loop together with all that lies in its loops.
#[derive(Clone, Copy)]
pub struct RootSum {
    pub root: usize,
    pub total: Figures,
    pub variance: Figures,
    /// The part of the total that rests on a guess, and so has no variance to tell its error.
    pub guessed: Figures,
    pub is_sampled: bool,
    pub has_extrapolated: bool,
}

impl Sum {
    pub fn new(summary: &Summary) -> Self {
        let mut members = vec![Vec::new(); summary.loops.len() + 1];
        for (index, region) in summary.regions.iter().enumerate() {
            members[region.within.map_or(0, |id| id as usize + 1)].push(index);
        }
        Sum {
            members,
            executions: vec![0.0; summary.regions.len()],
            bases: vec![Basis::Exact; summary.loops.len()],
            witnesses: summary.regions.iter().map(|region| Witnesses::new(summary, region.within)).collect(),
            sightings: vec![Sightings::default(); summary.regions.len()],
            guessed: Figures::default(),
        }
    }

    pub fn roots(&self) -> &[usize] {
        &self.members[0]
    }

    /// Sums one root over the whole launch.
    pub fn add_root(&mut self, evaluator: &mut Evaluator, root: usize, weight: Weight) -> RootSum {
        evaluator.running = RunningSum::default();
        evaluator.has_sampled = false;
        evaluator.has_extrapolated = false;
        self.guessed = Figures::default();
        self.add_region(evaluator, root, weight);

        let RunningSum { total, mut variance, .. } = evaluator.running;
        if evaluator.has_sampled {
            for region in self.regions_under(evaluator.summary, root) {
                variance = variance + self.unseen_work(evaluator, region).squared();
                variance = variance + self.unseen_trips(evaluator, region, weight.samples).squared();
            }
        }
        RootSum {
            root,
            total,
            variance,
            // Without fuel, a recurrence is followed for very few iterations.
            guessed: if evaluator.has_extrapolated && evaluator.fuel <= 0 { total } else { self.guessed },
            is_sampled: evaluator.has_sampled,
            has_extrapolated: evaluator.has_extrapolated,
        }
    }

    /// Takes over another sum's figures for one root.
    pub fn adopt(&mut self, summary: &Summary, mut other: Sum, root: usize) {
        for region in self.regions_under(summary, root) {
            self.executions[region] = other.executions[region];
            std::mem::swap(&mut self.witnesses[region], &mut other.witnesses[region]);
            for &id in &summary.regions[region].loops {
                self.bases[id as usize] = other.bases[id as usize];
            }
        }
    }

    /// The root first, and then every region in its loops.
    pub fn regions_under(&self, summary: &Summary, root: usize) -> Vec<usize> {
        let mut regions = vec![root];
        let mut next = 0;
        while let Some(&region) = regions.get(next) {
            for &id in &summary.regions[region].loops {
                regions.extend(&self.members[id as usize + 1]);
            }
            next += 1;
        }
        regions
    }

    fn add_region(&mut self, evaluator: &mut Evaluator, index: usize, outer: Weight) {
        let region = &evaluator.summary.regions[index];
        let figures = Figures::of(&region.work);
        let question = |evaluator: &mut Evaluator| evaluator.share(region.condition);
        evaluator.for_each_part(outer, &question, &mut |evaluator, share, weight| {
            if weight.factor != outer.factor {
                self.sightings[index].note(share > 0.0, weight.factor * evaluator.domain.volume());
            }
            if share > 0.0 {
                let weight = Weight { factor: weight.factor * share, ..weight };
                let executions = weight.factor * evaluator.domain.volume();
                self.executions[index] += executions;
                evaluator.running.total = evaluator.running.total + figures * executions.min(MAX_COUNT);
                self.witnesses[index].record(&evaluator.domain, executions);
                for &id in &region.loops {
                    self.add_loop(evaluator, id, weight);
                }
            }
        });
    }

    fn add_loop(&mut self, evaluator: &mut Evaluator, id: LoopId, weight: Weight) {
        evaluator.for_each_part(weight, &|evaluator| evaluator.trips(id), &mut |evaluator, trips, mut weight| {
            let basis = &mut self.bases[id as usize];
            *basis = trips.basis.max(*basis);
            if weight.sampled && evaluator.summary.loops[id as usize].trips_vary {
                *basis = Basis::Estimated.max(*basis);
            }
            weight.factor *= trips.scale;
            let saved = if evaluator.domain.has_room() {
                evaluator.domain.bind(Axis::iteration(id), 0, trips.count)
            } else {
                weight.factor *= trips.count as f64;
                weight.sampled = true;
                evaluator.domain.bind(Axis::iteration(id), trips.count / 2, 1)
            };
            let total_before = evaluator.running.total;
            for index in 0..self.members[id as usize + 1].len() {
                self.add_region(evaluator, self.members[id as usize + 1][index], weight);
            }
            if trips.is_guess {
                self.guessed = self.guessed + (evaluator.running.total - total_before);
            }
            evaluator.domain.restore(saved);
        });
    }

    /// The standard error of a region that every sample has missed.
    fn unseen_work(&self, evaluator: &mut Evaluator, region: usize) -> Figures {
        let Sightings { was_met, misses, missed_executions } = self.sightings[region];
        if was_met || misses == 0.0 {
            return Figures::default();
        }
        self.likely_work(evaluator, region) * (UNSEEN_SAMPLES * missed_executions / misses).min(MAX_COUNT)
    }

    /// The same for the trips of a region's loops that a rare choice may add.
    fn unseen_trips(&self, evaluator: &mut Evaluator, region: usize, samples: u64) -> Figures {
        let items: f64 = evaluator.launch.global.iter().map(|&size| size as f64).product();
        let mut work = Figures::default();
        for &id in &evaluator.summary.regions[region].loops {
            let trips = rare_choices::unseen_trips(evaluator, id, &self.witnesses[region], samples);
            let trips = (UNSEEN_SAMPLES * trips * self.executions[region] / items).min(MAX_COUNT);
            for &member in self.members[id as usize + 1].iter().filter(|_| trips > 0.0) {
                work = work + self.likely_work(evaluator, member) * trips;
            }
        }
        work
    }

    /// The work of one execution of a region and its loops, without knowing which work-item runs it.
    fn likely_work(&self, evaluator: &mut Evaluator, region: usize) -> Figures {
        let summary = evaluator.summary;
        let mut work = Figures::of(&summary.regions[region].work);
        for &id in &summary.regions[region].loops {
            let known = if summary.loops[id as usize].trips_vary { None } else { evaluator.trips(id).ok() };
            let trips = known.map_or(ASSUMED_TRIPS, |trips| trips.count) as f64;
            for &member in &self.members[id as usize + 1] {
                work = work + self.likely_work(evaluator, member) * trips;
            }
        }
        Figures(work.0.map(|figure| figure.min(MAX_COUNT)))
    }

    pub fn counts(&self, summary: &Summary, launch: &FullLaunch) -> Counts {
        let product = |sizes: [u64; 3]| sizes.iter().map(|&size| size as f64).product();
        let mut counts = Counts {
            items: product(launch.global),
            group_items: product(launch.local),
            local_bytes: summary.local_bytes.saturating_add(launch.shared_bytes.unwrap_or(0)),
            grid: launch.grid().map(|side| side as f64),
            group: launch.local.map(|side| side as f64),
            sampled_lanes: launch.sub_group_width as f64,
            rows: launch.global[1] as f64,
            ..Counts::default()
        };
        // The repeats and the depth inside each loop.
        let mut nests: Vec<(f64, u32)> = Vec::with_capacity(summary.loops.len());
        for (found, &basis) in summary.loops.iter().zip(&self.bases) {
            let entries = self.executions[found.entry];
            let inputs = summary.slice.inputs(found.continues);
            let trips = if entries > 0.0 { (self.executions[found.body] / entries).min(MAX_COUNT) } else { 0.0 };
            let filled_in = inputs.arguments & launch.assumed.arguments != 0
                || (inputs.sizes || inputs.ids != 0) && launch.assumed.sizes;
            counts.loops.push(LoopCount {
                position: found.position,
                parent: found.parent.map(|parent| parent as usize),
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
            if let Some(parent) = found.parent {
                counts.loops[parent as usize].is_innermost = false;
            }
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
        let assumed = |branch: &Branch| AssumedBranch {
            position: branch.position,
            enters_line: branch.enters_line,
            share: branch.usual_share,
        };
        counts.assumed_branches = guessed.map(assumed).collect();
        counts
    }
}

impl Sightings {
    fn note(&mut self, is_met: bool, executions: f64) {
        if is_met {
            self.was_met = true;
        } else {
            self.misses += 1.0;
            self.missed_executions += executions;
        }
    }
}
