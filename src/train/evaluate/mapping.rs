//! The choice of device on rows that the mapping heads did not see. The time network has seen none of them.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::Serialize;

use super::{Split, in_parallel};
use crate::advice::Mapping;
use crate::hardware::DeviceKind;
use crate::model::heads::{Launches, MappingHead};
use crate::train::dataset::{DataError, Folds, MAPPING_PLATFORMS, Origin};
use crate::train::mapping::{self, MappingRow};
use crate::train::time::Network;
use crate::train::{Basis, Trainer};

const GENERATED_FOLDS: usize = 3;

/// Serialises as a row of `models/evaluation/mapping.csv`.
#[derive(Clone, Debug, Serialize)]
pub struct MappingAnswer {
    pub split: Split,
    pub seed: u64,
    pub platform: String,
    /// There is none for a generated kernel.
    pub row: Option<usize>,
    pub device: DeviceKind,
    pub confidence: f64,
    pub launches: Launches,
    #[serde(skip)]
    pub truth: Truth,
}

/// What an answer is judged by.
#[derive(Clone, Debug)]
pub struct Truth {
    pub name: String,
    pub program: String,
    pub suite: String,
    /// On the CPU, and on the GPU.
    pub seconds: [f64; 2],
    /// Whether each of those lies in its interval.
    pub is_in_interval: [bool; 2],
    /// What the analytical estimate alone would choose.
    pub estimated: DeviceKind,
}

type Fit<'a> = (Vec<&'a MappingRow<'a>>, Vec<&'a MappingRow<'a>>);

impl Truth {
    pub fn best(&self) -> DeviceKind {
        DeviceKind::faster((self.seconds[0] / self.seconds[1]).ln())
    }

    pub fn seconds(&self, device: DeviceKind) -> f64 {
        self.seconds[usize::from(device == DeviceKind::Gpu)]
    }
}

impl Trainer {
    pub fn evaluate_mapping(
        &self,
        network: &Network,
        split: Split,
        folds: &Folds,
        seed: u64,
    ) -> Result<Vec<MappingAnswer>, DataError> {
        let basis = self.basis(network);
        let [guessed, recorded] = [Launches::Guessed, Launches::True].map(|launches| mapping::rows(basis, launches));
        let mut fits = fits_of(&guessed, split, folds)?;
        fits.extend(fits_of(&recorded, split, folds)?);
        if fits.is_empty() {
            return Err(DataError::bad("the data", "the mapping splits need the public benchmark"));
        }
        let mut answers = in_parallel(&fits, |training, held_out| {
            let Some((head, _)) = mapping::fit(basis, training, seed) else { return Vec::new() };
            held_out.iter().map(|row| answer(basis, (&head, None), row, (split, seed))).collect()
        });
        if split == Split::Program {
            answers.extend(generated_answers(basis, &recorded, seed));
        }
        add_unrecorded_rows(&mut answers);
        answers.sort_by_key(|answer| {
            (answer.launches == Launches::True, std::cmp::Reverse(answer.platform.clone()), answer.row)
        });
        Ok(answers)
    }
}

/// The generated kernels are dealt to a few folds. The head of the true launches has seen none of them.
fn generated_answers(basis: Basis, recorded: &[MappingRow], seed: u64) -> Vec<MappingAnswer> {
    let asked = mapping::rows(basis, Launches::Single);
    let of_true = (!asked.is_empty()).then(|| mapping::fit(basis, &recorded.iter().collect_vec(), seed)).flatten();
    let Some((of_true, _)) = of_true else { return Vec::new() };
    let rows = mapping::single_rows(basis, &of_true);
    let programs = rows.iter().map(|row| row.example.program()).unique();
    let fold_of: HashMap<&str, usize> = programs.zip((0..GENERATED_FOLDS).cycle()).collect();
    let is_in = |row: &MappingRow, fold: usize| fold_of[row.example.program()] == fold;
    let fit_of = |fold| {
        let training = rows.iter().filter(|row| !is_in(row, fold)).collect();
        (training, asked.iter().filter(|row| is_in(row, fold)).collect())
    };
    in_parallel(&(0..GENERATED_FOLDS).map(fit_of).collect::<Vec<Fit>>(), |training, held_out| {
        let single = mapping::fit(basis, training, seed).map(|(head, _)| head);
        held_out.iter().map(|row| answer(basis, (&of_true, single.as_ref()), row, (Split::Program, seed))).collect()
    })
}

/// The training rows and the held-out rows of each fold.
fn fits_of<'a>(rows: &'a [MappingRow<'a>], split: Split, folds: &Folds) -> Result<Vec<Fit<'a>>, DataError> {
    // A column of folds, and the one platform that is tested by it if there is one.
    let columns = match split {
        Split::Rows => MAPPING_PLATFORMS.map(|(platform, word)| (format!("rows_{word}"), Some(platform))).to_vec(),
        _ => vec![(split.to_string(), None)],
    };
    let mut fits = Vec::new();
    for (column, platform) in columns {
        let listed = |row: &MappingRow| match row.example.row.origin {
            Origin::Benchmark { row, .. } => folds.of(&column, row).map(Some),
            Origin::Generated { .. } => Ok(None),
        };
        let fold_of: Vec<Option<usize>> = rows.iter().map(listed).try_collect()?;
        for fold in fold_of.iter().flatten().unique() {
            // The platforms share their CPU times, so a fold's rows leave the training data of both.
            let (mut training, mut held_out) = Fit::default();
            for (row, own) in rows.iter().zip(&fold_of) {
                if own.as_ref() != Some(fold) {
                    training.push(row);
                } else if platform.is_none_or(|platform| row.example.row.platform == platform) {
                    held_out.push(row);
                }
            }
            if training.is_empty() {
                return Err(DataError::bad("the folds", format!("`{column}` needs at least two folds")));
            }
            fits.push((training, held_out));
        }
    }
    Ok(fits)
}

fn answer(
    basis: Basis,
    (head, single): (&MappingHead, Option<&MappingHead>),
    MappingRow { example, input }: &MappingRow,
    (split, seed): (Split, u64),
) -> MappingAnswer {
    let kernel = basis.candidate(example.launched.kernel);
    let platform = example.launched.platform;
    let single = single.map(|single| (single, platform));
    let (Mapping { device, confidence, .. }, comparison) =
        Mapping::learned((head, platform), single, kernel.vector, input, kernel.summary);
    let (row, name, suite) = match example.row.origin.clone() {
        Origin::Benchmark { row, name, suite, .. } => (Some(row), name, suite),
        Origin::Generated { program } => (None, program, "generated".into()),
    };
    let seconds = example.row.seconds;
    let is_in_interval = [0, 1].map(|device| {
        let forecast = comparison.forecasts[device];
        (forecast.parts.total() / seconds[device]).ln().abs() <= forecast.half_width
    });
    let program = example.program().into();
    MappingAnswer {
        split,
        seed,
        platform: example.row.platform.clone(),
        row,
        device,
        confidence: (confidence * 1e4).round() / 1e4,
        launches: example.row.launches,
        truth: Truth { name, program, suite, seconds, is_in_interval, estimated: example.launched.estimated() },
    }
}

/// A row whose launches were not recorded keeps its guessed one.
fn add_unrecorded_rows(answers: &mut Vec<MappingAnswer>) {
    let key = |answer: &MappingAnswer| Some((answer.platform.clone(), answer.row?));
    let of_true = answers.iter().filter(|answer| answer.launches == Launches::True);
    let recorded: BTreeSet<_> = of_true.filter_map(key).collect();
    if recorded.is_empty() {
        return;
    }
    let unrecorded = answers.iter().filter(|answer| key(answer).is_some_and(|key| !recorded.contains(&key)));
    let stand_ins = unrecorded.map(|answer| MappingAnswer { launches: Launches::True, ..answer.clone() }).collect_vec();
    answers.extend(stand_ins);
}
