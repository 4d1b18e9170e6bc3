//! What is learned without labels: the token vectors, and an encoder that can tell from a kernel's
//! graphs what its launch does and how long that takes on several devices.

use std::collections::HashSet;
use std::sync::Arc;

use burn::module::{Module, Param};
use burn::optim::{AdamWConfig, GradientsParams};
use burn::tensor::Tensor;
use indexmap::IndexMap;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::{cached, key_of};
use super::examples::{Examples, assess};
use super::fit::huber;
use super::recipe::Recipe;
use super::time::Network;
use crate::analysis::ExtractedKernel;
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::model::Random;
use crate::model::encoder::{Encodable, Encoder};
use crate::model::features::{COARSENING, MAPPING, Scaler};
use crate::model::learning_rate::schedule;
use crate::model::time_head::TimeHeads;
use crate::model::weights::{Weights, tensor, to_vec, values};
use crate::model::word2vec::Vocabulary;
use crate::system::progress::progress_bar;

/// The times that the encoder learns to tell are estimated for these.
const SIMULATED_PLATFORMS: [&str; 3] = ["gtx970", "tahiti", "ryzen-7-3700x+a100"];
const SIMULATED_BYTES: [u64; 2] = [256 << 10, 256 << 20];
const VALIDATION_EVERY: usize = 16;

/// By the index of a kernel.
type Targets = IndexMap<usize, Vec<f32>>;

pub struct Pretrained {
    /// It has no heads yet.
    pub network: Network,
    /// Differs whenever the network does.
    pub key: String,
    pub loss: f64,
    pub validation_loss: f64,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    tokens: Vec<String>,
    token_vectors: Vec<f32>,
    encoder: Vec<f32>,
    losses: [f64; 2],
}

/// An encoder with a linear read-out.
#[derive(Module, Debug)]
struct Student {
    encoder: Encoder,
    answers: Param<Tensor<2>>,
    biases: Param<Tensor<2>>,
}

impl Student {
    fn new(encoder: Encoder, outputs: usize, weights: &mut Weights) -> Student {
        let answers = weights.matrix([encoder.shape().output, outputs], 1.0);
        let biases = weights.take([1, outputs], 0.0, 0.0);
        Student { encoder, answers, biases }.train()
    }

    fn answer(&self, vocabulary: &Vocabulary, kernels: &[&Encodable]) -> Tensor<2> {
        self.encoder.forward(vocabulary, kernels).matmul(self.answers.val()) + self.biases.val()
    }
}

impl Pretrained {
    /// Takes the result from the cache when the graphs, the targets and the settings are the same.
    pub fn new(examples: &Examples, recipe: &Recipe) -> Pretrained {
        let builds = teaching_builds(examples);
        let kernels = builds.iter().flatten().map(|&kernel| (kernel, &*examples.kernels.all[kernel])).collect_vec();
        let graphs = kernels.iter().map(|(_, kernel)| kernel.graphs()).collect_vec();
        let targets = targets(&kernels);
        let settings = (recipe.seed, &recipe.word2vec, &recipe.encoder, &recipe.pretraining);
        let key = key_of(&(settings, &graphs, targets.values().collect_vec()));
        let stored = cached(&key, || pretrain(examples, &builds, &targets, recipe));

        let vocabulary = Arc::new(Vocabulary::new(stored.tokens, stored.token_vectors));
        let encoder = Encoder::new(&recipe.encoder, &vocabulary, &mut Weights::Stored(Some(&stored.encoder)));
        let network = Network::new(vocabulary, encoder, TimeHeads::default(), &examples.kernels);
        Pretrained { network, key, loss: stored.losses[0], validation_loss: stored.losses[1] }
    }
}

/// A kernel that was read only to be scored teaches nothing, so scoring does not change the model.
fn teaching_builds(examples: &Examples) -> Vec<Vec<usize>> {
    let kernels_of = |is_fitted: bool| -> HashSet<usize> {
        let sets = examples.timed.iter().filter(|set| set.is_fitted() == is_fitted);
        sets.flat_map(|set| &set.launches).filter_map(|timed| Some(timed.work.as_ref()?.index)).collect()
    };
    let only_scored = &kernels_of(false) - &kernels_of(true);
    let mut builds = examples.kernels.builds.clone();
    for build in &mut builds {
        build.retain(|kernel| !only_scored.contains(kernel));
    }
    builds.retain(|build| !build.is_empty());
    builds
}

/// For each kernel, standardised: the features of its default launch, and its simulated speed-ups.
fn targets(kernels: &[(usize, &ExtractedKernel)]) -> Targets {
    let platforms = SIMULATED_PLATFORMS.map(|name| Platform::named(name).expect("these are shipped"));
    let of_kernel = |&(_, kernel): &(usize, &ExtractedKernel)| {
        let summary = &kernel.summary;
        let default = assess(kernel, &Launch::default(), &platforms[0]);
        let mut targets = [MAPPING, COARSENING].map(|features| default.situation(summary).features(features)).concat();
        for (platform, bytes) in itertools::iproduct!(&platforms, SIMULATED_BYTES) {
            let estimate = assess(kernel, &Launch { data_bytes: Some(bytes), ..Launch::default() }, platform).estimate;
            targets.extend(
                [estimate.gpu_speedup(), estimate.cpu.total() / estimate.target().total()]
                    .map(|speedup| speedup.ln() as f32),
            );
        }
        targets
    };
    let targets: Vec<Vec<f32>> = kernels.par_iter().map(of_kernel).collect();
    let scaler = Scaler::fit(targets.iter().map(Vec::as_slice));
    kernels.iter().zip(&targets).map(|((index, _), row)| (*index, scaler.apply(row).collect())).collect()
}

fn pretrain(examples: &Examples, builds: &[Vec<usize>], targets: &Targets, recipe: &Recipe) -> Stored {
    let one_build_each = builds.iter().flat_map(|builds| examples.kernels.all[builds[0]].graphs());
    let vocabulary = Vocabulary::train(&one_build_each.collect::<Vec<_>>(), &recipe.word2vec, recipe.seed);
    tracing::info!("word2vec: {} tokens", vocabulary.tokens.len());

    let settings = &recipe.pretraining;
    let outputs = targets[0].len();
    let mut weights = Weights::fresh(recipe.seed);
    let encoder = Encoder::new(&recipe.encoder, &vocabulary, &mut weights);
    let kernels: Vec<Encodable> =
        examples.kernels.all.par_iter().map(|kernel| encoder.prepare(kernel.graphs())).collect();
    let mut student = Student::new(encoder, outputs, &mut weights);
    let loss_of = |student: &Student, batch: &[usize]| {
        let answers = student.answer(&vocabulary, &batch.iter().map(|&kernel| &kernels[kernel]).collect::<Vec<_>>());
        let wanted =
            tensor(batch.iter().flat_map(|&kernel| &targets[&kernel]).copied().collect(), [batch.len(), outputs]);
        huber(answers - wanted).mean()
    };

    let (validation, training): (Vec<_>, Vec<_>) =
        builds.iter().enumerate().partition(|(index, _)| index % VALIDATION_EVERY == 0);
    let validation: Vec<usize> = validation.iter().map(|(_, builds)| builds[0]).collect();
    let steps = settings.epochs * training.len().div_ceil(settings.batch);
    let progress = progress_bar("pre-training", steps);
    let mut random = Random::seed_from_u64(recipe.seed);
    let mut optimiser = AdamWConfig::new().with_weight_decay(0.01).init();
    let mut step = 0;
    let mut losses = [f64::NAN; 2];
    for epoch in 1..=settings.epochs {
        let mut order: Vec<usize> =
            training.iter().filter_map(|(_, builds)| builds.choose(&mut random).copied()).collect();
        order.shuffle(&mut random);
        let mut sum = 0.0;
        for batch in order.chunks(settings.batch) {
            let loss = loss_of(&student, batch);
            let gradients = GradientsParams::from_grads(loss.backward(), &student);
            sum += f64::from(to_vec(loss)[0]) * batch.len() as f64;
            student = optimiser.step(settings.learning_rate * schedule(step, steps), student, gradients);
            step += 1;
            progress.inc(1);
        }
        losses = [sum / order.len() as f64, to_vec(loss_of(&student.valid(), &validation))[0].into()];
        let line = format!("loss {:.4}, validation loss {:.4}", losses[0], losses[1]);
        if progress.is_hidden() {
            tracing::info!("pre-training epoch {epoch} of {}: {line}", settings.epochs);
        }
        progress.set_message(line);
    }
    progress.finish_and_clear();
    Stored {
        encoder: values(&student.encoder),
        tokens: vocabulary.tokens.clone(),
        token_vectors: vocabulary.vectors.clone(),
        losses,
    }
}
