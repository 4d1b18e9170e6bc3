//! Out-of-fold answers: each comes from a head that was fitted without its row.

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::examples::{CoarseningExample, MappingExample};
use super::{Trainer, coarsening, mapping, progress_bar};
use crate::advice::{Coarsening, Mapping};
use crate::hardware::{DeviceKind, MEASURED_PLATFORMS};
use crate::model::FACTORS;
use crate::train::dataset::{DataError, Folds, MAPPING_PLATFORMS, Origin};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    strum::EnumString,
    strum::Display,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Split {
    /// Mapping: ten stratified folds for each platform.
    Rows,
    /// Mapping: whole programs, or whole suites, are left out.
    Program,
    Suite,
    /// Coarsening: one kernel is left out on every GPU, or on one.
    Kernel,
    Pair,
}

/// Serialises as a row of `models/evaluation/mapping.csv`.
#[derive(Clone, Debug, Serialize)]
pub struct MappingAnswer {
    pub split: Split,
    pub seed: u64,
    pub platform: String,
    pub row: usize,
    pub device: DeviceKind,
    pub confidence: f64,
    #[serde(skip)]
    pub truth: Truth,
}

/// What an answer is judged by.
#[derive(Clone, Debug)]
pub struct Truth {
    pub name: String,
    pub program: String,
    pub suite: String,
    pub cpu_seconds: f64,
    pub gpu_seconds: f64,
    /// What the analytical estimate alone would choose.
    pub estimated: DeviceKind,
}

/// Serialises as a row of `models/evaluation/coarsening.csv`.
#[derive(Clone, Debug, Serialize)]
pub struct CoarseningAnswer {
    pub split: Split,
    pub seed: u64,
    pub platform: String,
    pub kernel: String,
    pub factor: u32,
    #[serde(skip)]
    pub speedups: [f64; FACTORS.len()],
}

impl Truth {
    pub fn best(&self) -> DeviceKind {
        if self.gpu_seconds < self.cpu_seconds { DeviceKind::Gpu } else { DeviceKind::Cpu }
    }

    pub fn seconds(&self, device: DeviceKind) -> f64 {
        if device == DeviceKind::Gpu { self.gpu_seconds } else { self.cpu_seconds }
    }
}

impl Split {
    pub fn is_mapping(self) -> bool {
        matches!(self, Split::Rows | Split::Program | Split::Suite)
    }
}

impl Trainer {
    pub fn evaluate_mapping(&self, split: Split, folds: &Folds, seed: u64) -> Result<Vec<MappingAnswer>, DataError> {
        // A column of folds, and the one platform that is tested by it if there is one.
        let columns = match split {
            Split::Rows => MAPPING_PLATFORMS.map(|(platform, word)| (format!("rows_{word}"), Some(platform))).to_vec(),
            _ => vec![(split.to_string(), None)],
        };
        let mut fits = Vec::new();
        for (column, platform) in columns {
            let fold_of = |example: &MappingExample| match example.row.origin {
                Origin::Benchmark { row, .. } => folds.of(&column, row).map(Some),
                Origin::Generated | Origin::Measured { .. } => Ok(None),
            };
            let fold_of: Vec<Option<usize>> = self.examples.mapping.iter().map(fold_of).try_collect()?;
            for fold in fold_of.iter().flatten().unique() {
                // The platforms share their CPU times, so a fold's rows leave the training data of both.
                let all = self.examples.mapping.iter().zip(&fold_of);
                let (mut held_out, training): (Vec<_>, Vec<_>) =
                    all.partition_map(|(example, own)| match own == &Some(*fold) {
                        true => itertools::Either::Left(example),
                        false => itertools::Either::Right(example),
                    });
                if training.iter().all(|example| example.program().is_none()) {
                    return Err(DataError::bad("the folds", format!("`{column}` needs at least two folds")));
                }
                held_out.retain(|example| platform.is_none_or(|platform| example.row.platform == platform));
                fits.push((training, held_out));
            }
        }
        if fits.is_empty() {
            return Err(DataError::bad("the data", "the mapping splits need the public benchmark"));
        }
        let mut answers = in_parallel(&fits, |training, held_out| {
            let tuned = self.tuned(training, &self.examples.coarsening.iter().collect_vec(), seed);
            let (head, _) = mapping::fit(&tuned, training, None, seed, &ProgressBar::hidden());
            let answer = |MappingExample { launched, row: measured, .. }: &MappingExample| {
                let Origin::Benchmark { row, name, program, suite } = measured.origin.clone() else { return None };
                let kernel = tuned.candidate(launched.kernel);
                let Mapping { device, confidence, .. } =
                    Mapping::learned((&head, launched.platform), kernel.vector, &launched.input, kernel.summary);
                let (cpu_seconds, gpu_seconds) = (measured.cpu_seconds, measured.gpu_seconds);
                let truth = Truth {
                    name,
                    program,
                    suite,
                    cpu_seconds,
                    gpu_seconds,
                    estimated: DeviceKind::faster(launched.input.estimated_speedup.ln()),
                };
                Some(MappingAnswer {
                    split,
                    seed,
                    platform: measured.platform.clone(),
                    row,
                    device,
                    confidence: (confidence * 1e4).round() / 1e4,
                    truth,
                })
            };
            held_out.iter().copied().filter_map(answer).collect()
        });
        answers.sort_by_key(|answer| (std::cmp::Reverse(answer.platform.clone()), answer.row));
        Ok(answers)
    }

    pub fn evaluate_coarsening(&self, split: Split, seed: u64) -> Result<Vec<CoarseningAnswer>, DataError> {
        let all = &self.examples.coarsening;
        let fold_of = |example: &CoarseningExample| {
            (example.row.name.clone(), (split == Split::Pair).then_some(example.platform))
        };
        // Beside the public times, a machine's own only teach, so that the figures stay comparable.
        let is_public =
            |example: &&CoarseningExample| MEASURED_PLATFORMS.iter().any(|(name, _)| *name == example.row.platform);
        let folds = all.iter().filter(|example| is_public(example) || !self.recipe.data.public).map(fold_of).unique();
        let fits: Vec<(Vec<_>, Vec<_>)> =
            folds.map(|fold| all.iter().partition(|example| fold_of(example) != fold)).collect();
        if fits.len() < 2 {
            return Err(DataError::bad("the data", "cross-validation needs at least two coarsening kernels"));
        }
        Ok(in_parallel(&fits, |training, held_out| {
            let tuned = self.tuned(&self.examples.mapping.iter().collect_vec(), training, seed);
            let (head, _) = coarsening::fit(&tuned, training, None, seed, &ProgressBar::hidden());
            let answer = |CoarseningExample { kernel, platform, workload, row }: &CoarseningExample| {
                let hardware = &self.examples.coarsening_platforms[*platform];
                let Coarsening { factor, .. } =
                    Coarsening::new((&head, *platform), tuned.candidate(*kernel), workload, hardware);
                CoarseningAnswer {
                    split,
                    seed,
                    platform: row.platform.clone(),
                    kernel: row.name.clone(),
                    factor,
                    speedups: row.speedups,
                }
            };
            held_out.iter().copied().map(answer).collect()
        }))
    }
}

/// Runs each pair of training and held-out rows. Folds side by side use the cores better than one network can.
pub(super) fn in_parallel<Example: Sync, Answer: Send>(
    fits: &[(Vec<Example>, Vec<Example>)],
    run: impl Fn(&[Example], &[Example]) -> Vec<Answer> + Sync,
) -> Vec<Answer> {
    let progress = progress_bar("folds", fits.len());
    let answers: Vec<_> = fits
        .par_iter()
        .with_max_len(1)
        .map(|(training, held_out)| run(training, held_out))
        .inspect(|_| progress.inc(1))
        .collect();
    progress.finish_and_clear();
    answers.into_iter().flatten().collect()
}
