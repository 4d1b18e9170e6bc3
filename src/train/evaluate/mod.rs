//! Out-of-fold answers: each comes from a head that was fitted without its row.

mod coarsening;
mod mapping;
mod time;

use rayon::prelude::*;
use serde::Serialize;

pub use self::coarsening::CoarseningAnswer;
pub use self::mapping::MappingAnswer;
pub use self::time::{TimeEvaluation, TimePrediction};
use crate::system::progress::progress_bar;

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
    /// Times: a fold of programs is left out, or that and an architecture of GPUs.
    Time,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    Mapping,
    Coarsening,
    Time,
}

impl Split {
    pub fn subject(self) -> Subject {
        match self {
            Split::Rows | Split::Program | Split::Suite => Subject::Mapping,
            Split::Kernel | Split::Pair => Subject::Coarsening,
            Split::Time | Split::Device => Subject::Time,
        }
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
