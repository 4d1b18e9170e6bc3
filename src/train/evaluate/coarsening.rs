//! The coarsening factor on kernels whose factors the head did not see.

use itertools::Itertools;
use serde::Serialize;

use super::{Split, in_parallel};
use crate::advice::Coarsening;
use crate::hardware::DeviceKind;
use crate::model::FACTORS;
use crate::train::dataset::DataError;
use crate::train::dataset::timed::FOLDS;
use crate::train::examples::CoarseningExample;
use crate::train::time::Network;
use crate::train::{Trainer, coarsening};

/// With more kernels than this, they are left out in folds and not one by one.
const MOST_FOLDS: usize = 4 * FOLDS as usize;

/// Serialises as a row of `models/evaluation/coarsening.csv`.
#[derive(Clone, Debug, Serialize)]
pub struct CoarseningAnswer {
    pub split: Split,
    pub seed: u64,
    pub platform: String,
    pub kernel: String,
    pub factor: u32,
    #[serde(skip)]
    pub kind: DeviceKind,
    #[serde(skip)]
    pub speedups: [f64; FACTORS.len()],
}

impl Trainer {
    pub fn evaluate_coarsening(
        &self,
        network: &Network,
        split: Split,
        seed: u64,
    ) -> Result<Vec<CoarseningAnswer>, DataError> {
        let basis = self.basis(network);
        let mut fits: Vec<(Vec<&CoarseningExample>, Vec<_>)> = Vec::new();
        for kind in [DeviceKind::Gpu, DeviceKind::Cpu] {
            let all = self.examples.coarsening.iter().filter(|example| example.kind() == kind).collect_vec();
            let has_public = all.iter().any(|example| !example.row.only_teaches);
            let tested = all.iter().filter(|example| !example.row.only_teaches || !has_public).collect_vec();
            let kernels = tested.iter().map(|example| &example.row.name).unique().collect_vec();
            let platforms = match split {
                Split::Pair => tested.iter().map(|example| Some(&example.platform.name)).unique().collect(),
                _ => vec![None],
            };
            let folds = if kernels.len() > MOST_FOLDS { FOLDS.into() } else { kernels.len() };
            for (fold, platform) in (0..folds).cartesian_product(platforms) {
                let left_out = kernels.iter().skip(fold).step_by(folds).collect_vec();
                let is_training = |example: &&CoarseningExample| {
                    !left_out.contains(&&&example.row.name)
                        || platform.is_some_and(|name| *name != example.platform.name)
                };
                fits.push(all.iter().copied().partition(is_training));
            }
        }
        if fits.len() < 2 {
            return Err(DataError::bad("the data", "cross-validation needs at least two coarsening kernels"));
        }
        Ok(in_parallel(&fits, |training, held_out| {
            let head = coarsening::fit(basis, training, None, seed).map(|(head, _)| head);
            let answer = |CoarseningExample { kernel, platform, workload, row }: &CoarseningExample| {
                let learned = head.as_ref().and_then(|head| {
                    Some((head, head.head.layout.platforms.iter().position(|known| known.name == platform.name)?))
                });
                let advice = Coarsening::new(learned, basis.candidate(*kernel), workload, platform.target());
                CoarseningAnswer {
                    split,
                    seed,
                    platform: row.platform.clone(),
                    kernel: row.name.clone(),
                    factor: advice.factor,
                    kind: platform.target().kind,
                    speedups: row.speedups,
                }
            };
            held_out.iter().copied().map(answer).collect()
        }))
    }
}
