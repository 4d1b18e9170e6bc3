//! Fits a coarsening head to what the estimate misses of the measured speed-up at each factor.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Basis;
use super::examples::{CoarseningExample, learned};
use super::fit::{Row, Start, Task, huber, stretched};
use crate::model::FACTORS;
use crate::model::features::COARSENING;
use crate::model::heads::{Blend, CoarseningHead};
use crate::model::weights::tensor;

/// The estimate counts for as much as the measurements of this many kernels.
const PRIOR_KERNELS: f64 = 50.0;

/// Gives the head and its last loss. There is none without examples.
pub fn fit(basis: Basis, examples: &[&CoarseningExample], start: Start, seed: u64) -> Option<(CoarseningHead, f64)> {
    examples.first()?;
    let features_of = |example: &&CoarseningExample| {
        example.workload.situation(&basis.examples.kernels.all[example.kernel].summary).features(COARSENING)
    };
    let features = examples.iter().map(features_of).collect_vec();
    let platforms: IndexMap<_, _> =
        examples.iter().map(|example| (&example.platform.name, &example.platform)).collect();
    let rows = examples.iter().zip(&features).map(|(example, features)| Row {
        vector: basis.network.vector(example.kernel),
        other_vector: basis.network.vector(example.kernel),
        features,
        platform: platforms.get_index_of(&example.platform.name).unwrap_or(0),
    });
    // The decay is a prior, so it counts for less with each kernel that is measured.
    let mut settings = basis.recipe.coarsening.clone();
    let kernels = examples.iter().map(|example| &example.row.name).unique().count();
    settings.weight_decay /= kernels as f32;
    let outputs = FACTORS.len() - 1;
    let task = Task {
        settings: &settings,
        features: COARSENING,
        platforms: platforms.values().copied().map(learned).collect(),
        reach: stretched(&settings.reach, outputs),
        rows: rows.collect(),
        start,
    };
    let mut corrections = Vec::new();
    for example in examples {
        let estimated =
            basis.candidate(example.kernel).estimated_speedups(&example.workload, example.platform.target());
        for (measured, estimated) in example.row.speedups.iter().zip(estimated).skip(1) {
            corrections.push((measured / estimated).ln() as f32);
        }
    }
    let corrections = tensor(corrections, [1, examples.len(), outputs]);
    let fitted = task.fit(seed, |outputs, _| huber(outputs - corrections.clone()).mean());
    let blend = Blend { estimate: 1.0, head: kernels as f64 / (kernels as f64 + PRIOR_KERNELS) };
    Some((CoarseningHead { head: fitted.head, blend }, fitted.loss))
}
