//! Fits a coarsening head to the measured speed-up at each factor.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Basis;
use super::examples::{CoarseningExample, learned};
use super::fit::{Row, Start, Task, huber, stretched};
use crate::model::FACTORS;
use crate::model::features::COARSENING;
use crate::model::heads::CoarseningHead;
use crate::model::weights::tensor;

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
    settings.weight_decay /= examples.iter().map(|example| &example.row.name).unique().count() as f32;
    let outputs = FACTORS.len() - 1;
    let task = Task {
        settings: &settings,
        features: COARSENING,
        platforms: platforms.values().copied().map(learned).collect(),
        reach: stretched(&settings.reach, outputs),
        rows: rows.collect(),
        start,
    };
    let measured = examples.iter().flat_map(|example| &example.row.speedups[1..]).map(|speedup| speedup.ln() as f32);
    let measured = tensor(measured.collect(), [1, examples.len(), outputs]);
    let fitted = task.fit(seed, |outputs, _| huber(outputs - measured.clone()).mean());
    Some((CoarseningHead { head: fitted.head }, fitted.loss))
}
