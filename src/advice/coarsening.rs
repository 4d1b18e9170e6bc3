//! The coarsening decision: the head's speed-ups, held to what the rewrite can do for this launch.

use itertools::Itertools;

use super::Assessment;
use crate::hardware::{Excess, Platform};
use crate::model::FACTORS;
use crate::model::heads::CoarseningHead;
use crate::rewrite::coarsen::{Coarsenable, Request};
use crate::workload::Summary;

/// A smaller predicted gain is within the model's error, and not worth a rewritten kernel.
const LEAST_GAIN: f64 = 1.02;

#[derive(Clone, Debug)]
pub struct Coarsening {
    pub factor: u32,
    pub dimension: usize,
    pub learned_on: Option<String>,
    /// For each of [`FACTORS`], on the GPU, or on the CPU when there is no GPU.
    pub speedups: [f64; FACTORS.len()],
    /// The factors above 1 that can be applied to this launch, the most promising first.
    pub possible: Vec<u32>,
}

/// What the decision needs of a kernel.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub vector: &'a [f32],
    pub summary: &'a Summary,
    pub coarsenable: [Option<Coarsenable>; 2],
}

impl Coarsening {
    /// `learned` is the index of the head's platform to use.
    pub(crate) fn new(
        (head, learned): (&CoarseningHead, usize),
        kernel: Candidate,
        workload: &Assessment,
        platform: &Platform,
    ) -> Self {
        let (situation, target) = (workload.situation(kernel.summary), platform.target());
        let (dimension, mut speedups) =
            (situation.coarsening_dimension(), head.speedups(kernel.vector, &situation, learned));
        // The measured launches were large. A small one also loses the work-items that hide its latency.
        let enough = f64::from(target.compute_units) * f64::from(target.resident_items) / 4.0;
        let busy = |factor: u32| (workload.counts.items / f64::from(factor) / enough).min(1.0);
        speedups.iter_mut().zip(FACTORS).for_each(|(speedup, factor)| *speedup *= busy(factor) / busy(1));
        let applies = |factor| {
            let request = workload.coarsening_request(factor, dimension);
            // The group never grows, and keeps its local memory. But each merged work-item brings its private arrays.
            let private_bytes = kernel.summary.private_bytes.saturating_mul(factor.into());
            Excess::of(private_bytes, target.limits.private_bytes).is_none()
                && kernel.coarsenable[dimension].is_some_and(|kernel| kernel.sizes(&request).is_ok())
        };
        let ranked = FACTORS
            .into_iter()
            .zip(speedups)
            .skip(1)
            .filter(|&(factor, _)| applies(factor))
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .collect_vec();
        let learned = &head.head.layout.platforms[learned];
        // What a GPU gains says little about a CPU.
        let is_sure = |speedup| speedup >= LEAST_GAIN && (platform.gpu.is_some() || learned.target == target.name);
        let can_run = workload.ruled_out.on(target.kind).is_none();
        Coarsening {
            factor: ranked.first().filter(|(_, speedup)| can_run && is_sure(*speedup)).map_or(1, |(factor, _)| *factor),
            dimension,
            learned_on: Some(learned.name.clone()),
            speedups,
            possible: ranked.into_iter().map(|(factor, _)| factor).collect(),
        }
    }

    /// `factor` is one of [`FACTORS`].
    pub fn speedup(&self, factor: u32) -> f64 {
        self.speedups[factor.ilog2() as usize]
    }

    /// The factors most worth timing. The first is 1, which the others' output is checked against.
    pub fn shortlist(&self, trials: usize) -> Vec<u32> {
        [1].into_iter().chain(self.possible.iter().copied()).take(trials).collect()
    }
}

impl Assessment {
    pub(crate) fn coarsening_request(&self, factor: u32, dimension: usize) -> Request {
        let [global, local] =
            [self.launch.global, self.launch.local].map(|sizes| sizes[..self.launch.dimensions].to_vec());
        Request { factor: factor.into(), dimension, stride: None, global, local }
    }
}
