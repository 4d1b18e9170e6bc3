//! Fine-tunes a model's heads to one machine, and says whether that helps on kernels that it did not see.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use itertools::Itertools;

use super::evaluate::in_parallel;
use super::examples::{CoarseningExample, Examples, MappingExample};
use super::pretrain::Pretrained;
use super::{Recipe, Trainer, coarsening, mapping};
use crate::advice::Coarsening;
use crate::hardware::{DeviceKind, Platform};
use crate::machine::measurements::Measurements;
use crate::model::heads::{CoarseningHead, Head, MappingHead};
use crate::model::{FACTORS, Model};
use crate::train::dataset::{DataError, Dataset};

const FOLDS: usize = 10;
const LEAST_KERNELS: usize = 3;

pub struct Adaptation {
    pub model: Model,
    pub coarsening: CoarseningScores,
    /// There are none where the platform has no GPU.
    pub mapping: Option<MappingScores>,
}

/// The geometric mean speed-up on held-out launches, for each way to choose a factor.
pub struct CoarseningScores {
    pub launches: usize,
    pub before: f64,
    pub after: f64,
    pub best_constant_factor: u32,
    pub best_constant: f64,
    pub two_trials: f64,
    pub one_and_two: f64,
    pub perfect: f64,
}

/// How well the device is chosen on held-out launches: before adapting, and after.
pub struct MappingScores {
    pub launches: usize,
    pub accuracies: [f64; 2],
    pub slowdowns: [f64; 2],
}

impl Adaptation {
    /// The time of the choices over that of perfect ones, in geometric mean: before, and after.
    pub fn slowdowns(&self) -> [f64; 2] {
        let CoarseningScores { before, after, perfect, .. } = self.coarsening;
        let [device_before, device_after] = self.mapping.as_ref().map_or([1.0; 2], |mapping| mapping.slowdowns);
        [perfect / before * device_before, perfect / after * device_after]
    }
}

/// The head to start from, and which of its platforms.
pub(super) type Start<'a> = Option<(&'a Head, usize)>;

pub fn adapt(base: &Model, measurements: &Measurements, platform: &Platform) -> Result<Adaptation, DataError> {
    let (mut dataset, recipe) = (Dataset::default(), Recipe::read(None)?);
    dataset.add_measurements(measurements, platform)?;
    if dataset.coarsening.iter().map(|row| &row.name).unique().count() < LEAST_KERNELS {
        return Err(DataError::bad(
            "the measurements",
            format!("adapting needs at least {LEAST_KERNELS} kernels with times at several factors"),
        ));
    }
    let examples = Examples::new(&dataset, &recipe)?;
    let trainer = Trainer {
        pretrained: Pretrained::of_model(base, &examples),
        recipe,
        examples: examples.into(),
        hashes: BTreeMap::new(),
    };
    let mut model = base.clone();
    let (seed, hidden) = (trainer.recipe.seed, ProgressBar::hidden());

    let (head, index) = base.coarsening_for(platform);
    let fit = |examples: &[&CoarseningExample]| {
        coarsening::fit(&trainer, examples, Some((&head.head, index)), seed, &hidden).0
    };
    let coarsening_scores = judge_coarsening(&trainer, (head, index), &fit, platform);
    model.coarsening.push(fit(&trainer.examples.coarsening.iter().collect_vec()));

    let mut mapping_scores = None;
    if trainer.examples.mapping.iter().map(MappingExample::program).unique().count() >= LEAST_KERNELS {
        let start = base
            .mapping_for(platform)
            .or(base.mapping.first().map(|head| (head, 0)))
            .map(|(head, index)| (&head.head, index));
        let fit = |examples: &[&MappingExample]| mapping::fit(&trainer, examples, start, seed, &hidden).0;
        mapping_scores = Some(judge_mapping(&trainer, base.mapping_for(platform), &fit));
        model.mapping.push(fit(&trainer.examples.mapping.iter().collect_vec()));
    }
    model.provenance.name = format!("{} adapted to {}", base.name(), platform.name);
    let mut adaptation = Adaptation { model, coarsening: coarsening_scores, mapping: mapping_scores };
    let [before, after] = adaptation.slowdowns();
    let metrics = &mut adaptation.model.provenance.metrics;
    metrics.insert("adaptation.slowdown_before".into(), before);
    metrics.insert("adaptation.slowdown_after".into(), after);
    Ok(adaptation)
}

/// Pairs of training and held-out examples, with each kernel held out once.
fn folds<Example>(examples: &[Example], kernel: impl Fn(&Example) -> String) -> Vec<(Vec<&Example>, Vec<&Example>)> {
    let fold_of: BTreeMap<String, usize> = examples.iter().map(&kernel).unique().zip((0..FOLDS).cycle()).collect();
    (0..FOLDS.min(fold_of.len()))
        .map(|fold| examples.iter().partition(|example| fold_of[&kernel(example)] != fold))
        .collect()
}

fn judge_coarsening(
    trainer: &Trainer,
    before: (&CoarseningHead, usize),
    fit: &(impl Fn(&[&CoarseningExample]) -> CoarseningHead + Sync),
    platform: &Platform,
) -> CoarseningScores {
    let answers =
        in_parallel(&folds(&trainer.examples.coarsening, |example| example.row.name.clone()), |training, held_out| {
            let after = fit(training);
            let advise = |example: &CoarseningExample, head| {
                Coarsening::new(head, trainer.candidate(example.kernel), &example.workload, platform)
            };
            held_out
                .iter()
                .map(|example| (example.row.speedups, advise(example, before), advise(example, (&after, 0))))
                .collect()
        });
    type Answer = ([f64; FACTORS.len()], Coarsening, Coarsening);
    // The geometric mean of the best speed-up among the factors that are tried.
    let score = |tried: &dyn Fn(&Answer) -> Vec<u32>| {
        let best = |answer: &Answer| {
            let tried = tried(answer);
            FACTORS
                .iter()
                .zip(answer.0)
                .filter(|(factor, _)| tried.contains(factor))
                .fold(0.0, |best, (_, speedup)| speedup.max(best))
        };
        (answers.iter().map(|answer| best(answer).ln()).sum::<f64>() / answers.len() as f64).exp()
    };
    let constant =
        FACTORS.into_iter().max_by(|&a, &b| score(&|_| vec![a]).total_cmp(&score(&|_| vec![b]))).unwrap_or(1);
    CoarseningScores {
        launches: answers.len(),
        before: score(&|answer| vec![answer.1.factor]),
        after: score(&|answer| vec![answer.2.factor]),
        best_constant_factor: constant,
        best_constant: score(&|_| vec![constant]),
        two_trials: score(&|answer| answer.2.shortlist(2)),
        one_and_two: score(&|_| vec![1, 2]),
        perfect: score(&|_| FACTORS.into()),
    }
}

fn judge_mapping(
    trainer: &Trainer,
    before: Option<(&MappingHead, usize)>,
    fit: &(impl Fn(&[&MappingExample]) -> MappingHead + Sync),
) -> MappingScores {
    let losses = in_parallel(
        &folds(&trainer.examples.mapping, |example| example.program().unwrap_or_default().into()),
        |training, held_out| {
            let after = fit(training);
            let loss = |example: &MappingExample, head: Option<(&MappingHead, usize)>| {
                let (vector, input) = (&trainer.pretrained.vectors[example.launched.kernel], &example.launched.input);
                let log_speedup = head
                    .map_or(input.estimated_speedup.ln(), |(head, index)| head.judge(vector, input, index).log_speedup);
                (example.log_speedup() * if DeviceKind::faster(log_speedup) == DeviceKind::Gpu { -1.0 } else { 1.0 })
                    .max(0.0)
            };
            held_out.iter().map(|example| [loss(example, before), loss(example, Some((&after, 0)))]).collect()
        },
    );
    let mean = |of: &dyn Fn(&[f64; 2]) -> f64| losses.iter().map(of).sum::<f64>() / losses.len() as f64;
    MappingScores {
        launches: losses.len(),
        accuracies: [0, 1].map(|when| mean(&|loss| f64::from(loss[when] == 0.0))),
        slowdowns: [0, 1].map(|when| mean(&|loss| loss[when]).exp()),
    }
}
