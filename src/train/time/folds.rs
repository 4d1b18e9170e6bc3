//! Fits the time network to all the data, and to parts of it for answers on what it did not see.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Network;
use super::batches::Pool;
use super::calibration::{HeadCalibration, TimeAnswer};
use super::descent::{Descent, Learner};
use super::examples::{TimeExample, weights};
use crate::hardware::{Architecture, Constants, DeviceKind};
use crate::model::encoder::{Embedding, Encodable, Encoder};
use crate::model::ensemble::Ensemble;
use crate::model::time_head::{TimeHead, TimeHeads, TimeLayout};
use crate::model::weights::{Weights, values};
use crate::system::progress::progress_bar;
use crate::train::Trainer;
use crate::train::cache::{cached, key_of};
use crate::train::dataset::timed::{Family, HELD_OUT_FOLD};

const KINDS: [DeviceKind; 2] = [DeviceKind::Cpu, DeviceKind::Gpu];

/// What one fit does not see, and answers for.
#[derive(Clone, Debug, PartialEq)]
pub enum LeftOut {
    Programs {
        fold: u8,
    },
    /// Those programs on every device, and every program on one architecture of GPUs.
    Architecture {
        fold: u8,
        id: String,
    },
}

pub struct TimeTrainer<'a> {
    trainer: &'a Trainer,
    pub examples: Vec<TimeExample<'a>>,
    graphs: Vec<Encodable<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    encoder: Vec<f32>,
    heads: Vec<(TimeLayout, Vec<f32>)>,
}

impl LeftOut {
    pub fn fold(&self) -> u8 {
        let (LeftOut::Programs { fold } | LeftOut::Architecture { fold, .. }) = self;
        *fold
    }

    fn hides(&self, example: &TimeExample) -> bool {
        let is_its_device = matches!(self, LeftOut::Architecture { id, .. } if *id == example.device.architecture.id);
        example.timed.fold == self.fold() || is_its_device
    }

    /// A GPU that is left out has the constants of one that was never measured.
    fn question<'a>(&self, example: &TimeExample<'a>) -> Option<TimeExample<'a>> {
        let TimeExample { set, timed, device, .. } = example;
        match self {
            _ if timed.fold != self.fold() => None,
            LeftOut::Programs { .. } => Some(example.clone()),
            LeftOut::Architecture { id, .. } if *id == device.architecture.id && set.family == Family::Programs => {
                let shared = Architecture::shipped(Architecture::BASE_GPU)?.fitted;
                TimeExample::new(set, timed, Arc::new(shared.applied_to(device)))
            }
            LeftOut::Architecture { .. } => None,
        }
    }
}

impl<'a> TimeTrainer<'a> {
    pub fn new(trainer: &'a Trainer) -> Self {
        let encoder = &trainer.pretrained.network.encoder;
        let graphs = trainer.examples.kernels.all.par_iter().map(|kernel| encoder.prepare(kernel.graphs())).collect();
        TimeTrainer { trainer, examples: TimeExample::of_sets(&trainer.examples.timed), graphs }
    }

    /// Each fold of programs that has launches to fit on.
    pub fn program_folds(&self) -> Vec<LeftOut> {
        let folds = self.fitted().map(|example| example.timed.fold).unique().sorted();
        folds.map(|fold| LeftOut::Programs { fold }).collect()
    }

    /// Each architecture that ran whole programs, with a fold of those. There are none unless there are several.
    pub fn architecture_folds(&self, folds: impl Iterator<Item = u8> + Clone) -> Vec<LeftOut> {
        let on_gpus = self.fitted().filter(|example| example.device.kind == DeviceKind::Gpu);
        let of_programs = on_gpus.filter(|example| example.set.family == Family::Programs);
        let ids = of_programs.map(|example| example.device.architecture.id.clone()).unique().collect_vec();
        let several = if ids.len() > 1 { ids } else { Vec::new() };
        several.into_iter().zip(folds.cycle()).map(|(id, fold)| LeftOut::Architecture { fold, id }).collect()
    }

    /// The network that is fitted to all the data, calibrated by the errors of the others.
    pub fn network(&self, seed: u64) -> Network {
        let mut folds = self.program_folds();
        folds.extend(self.architecture_folds(0..HELD_OUT_FOLD));
        folds.retain(|_| self.trainer.recipe.time.calibrates);
        let (answers, (encoder, heads)) = rayon::join(|| self.answers(&folds, seed), || self.fit(None, seed));
        let Trainer { pretrained, examples, .. } = self.trainer;
        let mut network = Network::new(pretrained.network.vocabulary.clone(), encoder, heads, &examples.kernels);
        for head in &mut network.heads.0 {
            let kind = head.layout.kind;
            let calibration = HeadCalibration::fit(answers.iter().flatten(), kind, &self.trainer.recipe.time.weights);
            tracing::info!(
                "the {} head keeps {:.0}% of its corrections",
                <&str>::from(kind),
                100.0 * calibration.trust
            );
            *head = calibration.of_head(head);
        }
        network
    }

    /// For each fold, the answers of a network that was fitted without it. They are not yet calibrated.
    pub fn answers(&self, folds: &[LeftOut], seed: u64) -> Vec<Vec<TimeAnswer<'a>>> {
        let progress = progress_bar("time folds", folds.len());
        let answer = |left_out: &LeftOut| {
            let (encoder, heads) = self.fit(Some(left_out), seed);
            let asked = self.examples.iter().filter_map(|example| left_out.question(example)).collect_vec();
            let kernels = asked.iter().map(|example| example.kernel).unique().collect_vec();
            let embeddings: HashMap<usize, Embedding> =
                kernels.into_par_iter().map(|kernel| (kernel, self.embed(&encoder, kernel))).collect();
            let answers = asked.into_iter().map(|example| TimeAnswer {
                forecast: heads.forecast(&example.device, &embeddings[&example.kernel], &example.input),
                example,
            });
            progress.inc(1);
            answers.collect()
        };
        let answers = folds.par_iter().with_max_len(1).map(answer).collect();
        progress.finish_and_clear();
        answers
    }

    fn fitted(&self) -> impl Iterator<Item = &TimeExample<'a>> {
        self.examples.iter().filter(|example| example.set.is_fitted())
    }

    fn embed(&self, encoder: &Encoder, kernel: usize) -> Embedding {
        let Trainer { pretrained, examples, .. } = self.trainer;
        encoder.embed(&pretrained.network.vocabulary, examples.kernels.all[kernel].graphs())
    }

    fn fit(&self, left_out: Option<&LeftOut>, seed: u64) -> (Encoder, TimeHeads) {
        let Trainer { recipe, pretrained, .. } = self.trainer;
        let training = self.fitted().filter(|example| !left_out.is_some_and(|fold| fold.hides(example))).collect_vec();
        let rows = training.iter().map(|row| (&row.timed.name, &row.input.features, row.correction(), row.variants()));
        let key = key_of(&(&pretrained.key, &recipe.time, &recipe.tuning, seed, rows.collect_vec()));
        let stored = cached(&key, || self.descend(&training, seed));

        let vocabulary = &pretrained.network.vocabulary;
        let encoder = Encoder::new(&recipe.encoder, vocabulary, &mut Weights::Stored(Some(&stored.encoder)));
        let heads = stored.heads.into_iter().map(|(layout, weights)| TimeHead {
            ensemble: Ensemble::new(layout.ensemble, &mut Weights::Stored(Some(&weights))),
            layout,
        });
        (encoder, TimeHeads(heads.collect()))
    }

    fn descend(&self, training: &[&TimeExample], seed: u64) -> Stored {
        let Trainer { recipe, pretrained, .. } = self.trainer;
        let network = &pretrained.network;
        let mut descent = Descent::new(&recipe.time, seed);
        let mut learners = Vec::new();
        for kind in KINDS {
            let examples = training.iter().copied().filter(|example| example.device.kind == kind).collect_vec();
            let weights = weights(&examples, &recipe.time.weights);
            let Some(pool) = Pool::new(examples, &weights).filter(|_| recipe.time.steps > 0) else { continue };
            let mut learner = Learner::fresh(pool, network, &recipe.time, seed);
            descent.of_head(&mut learner, network, recipe.time.steps);
            learners.push(learner);
        }
        let encoder = descent.of_all(&mut learners, network, &self.graphs, &recipe.tuning);
        let heads = learners.into_iter().map(Learner::into_head).map(|head| (head.layout, values(&head.ensemble)));
        Stored { encoder: values(&encoder), heads: heads.collect() }
    }
}
