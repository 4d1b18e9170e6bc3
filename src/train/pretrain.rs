//! What is learned without labels: the token vectors, and an encoder that can tell from a kernel's
//! graphs what its launch does and how long that takes on several devices.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::optim::{AdamWConfig, GradientsParams};
use burn::tensor::Tensor;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::examples::{Examples, assess};
use super::fit::huber;
use super::progress_bar;
use super::recipe::Recipe;
use crate::analysis::ExtractedKernel;
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::model::encoder::{Encodable, Encoder};
use crate::model::features::{COARSENING, MAPPING, Scaler};
use crate::model::learning_rate::schedule;
use crate::model::weights::{Weights, tensor, to_vec, values};
use crate::model::word2vec::Vocabulary;
use crate::model::{Model, Random};
use crate::system::destination::Destination;
use crate::system::files::{cache_folder, sha256};

/// The times that the encoder learns to tell are estimated for these.
const SIMULATED_PLATFORMS: [&str; 3] = ["gtx970", "tahiti", "ryzen-7-3700x+a100"];
const SIMULATED_BYTES: [u64; 2] = [256 << 10, 256 << 20];
const VALIDATION_EVERY: usize = 16;

#[derive(Clone)]
pub struct Pretrained {
    pub vocabulary: Arc<Vocabulary>,
    pub encoder: Encoder,
    /// The vector of each kernel.
    pub vectors: Vec<Vec<f32>>,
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
pub struct Student {
    pub encoder: Encoder,
    answers: Param<Tensor<2>>,
    biases: Param<Tensor<2>>,
}

impl Student {
    pub fn new(encoder: Encoder, outputs: usize, weights: &mut Weights) -> Student {
        let (answers, biases) =
            (weights.matrix([encoder.shape().output, outputs], 1.0), weights.take([1, outputs], 0.0, 0.0));
        Student { encoder, answers, biases }.train()
    }

    pub fn answer(&self, vocabulary: &Vocabulary, kernels: &[&Encodable]) -> Tensor<2> {
        self.encoder.forward(vocabulary, kernels).matmul(self.answers.val()) + self.biases.val()
    }
}

impl Pretrained {
    pub fn of_model(model: &Model, examples: &Examples) -> Pretrained {
        let vectors = examples.kernels.par_iter().map(|kernel| model.embed(kernel.graphs())).collect();
        Pretrained {
            vocabulary: model.vocabulary.clone(),
            encoder: model.encoder.clone(),
            vectors,
            loss: f64::NAN,
            validation_loss: f64::NAN,
        }
    }

    /// Takes the result from the cache when the graphs, the targets and the settings are the same.
    pub fn new(examples: &Examples, recipe: &Recipe) -> Pretrained {
        // The rewritten kernels come after these, and are left out.
        let originals = examples.builds.iter().map(Vec::len).sum();
        let targets = targets(&examples.kernels[..originals]);
        let graphs: Vec<_> = examples.kernels.iter().map(ExtractedKernel::graphs).collect();
        let settings = (env!("CARGO_PKG_VERSION"), recipe.seed, &recipe.word2vec, &recipe.encoder, &recipe.pretraining);
        let key = postcard::to_stdvec(&(settings, &graphs[..originals], &targets, &examples.builds))
            .expect("these are plain data");
        let path = cache_folder().join("pretrained").join(sha256(&[&key]));
        let cached = std::fs::read(&path).ok().and_then(|bytes| postcard::from_bytes::<Stored>(&bytes).ok());
        let stored = cached
            .inspect(|_| tracing::info!("the pre-trained encoder comes from {}", path.display()))
            .unwrap_or_else(|| {
                let stored = pretrain(examples, &targets, recipe);
                let bytes = postcard::to_stdvec(&stored).expect("this is plain data");
                if let Err(error) = Destination::new(&path, &[]).and_then(|cached| cached.write(bytes)) {
                    tracing::warn!("cannot keep the pre-trained encoder in {}: {error}", path.display());
                }
                stored
            });
        let vocabulary = Arc::new(Vocabulary::new(stored.tokens, stored.token_vectors));
        let encoder = Encoder::new(&recipe.encoder, &vocabulary, &mut Weights::Stored(Some(&stored.encoder)));
        let vectors = graphs.par_iter().map(|&graphs| encoder.embed(&vocabulary, graphs)).collect();
        Pretrained { vocabulary, encoder, vectors, loss: stored.losses[0], validation_loss: stored.losses[1] }
    }
}

/// For each kernel, standardised: the features of its default launch, and its simulated speed-ups.
fn targets(kernels: &[ExtractedKernel]) -> Vec<Vec<f32>> {
    let platforms = SIMULATED_PLATFORMS.map(|name| Platform::named(name).expect("these are shipped"));
    let of_kernel = |kernel: &ExtractedKernel| {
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
    targets.iter().map(|row| scaler.apply(row).collect()).collect()
}

fn pretrain(examples: &Examples, targets: &[Vec<f32>], recipe: &Recipe) -> Stored {
    let one_build_each = examples.builds.iter().flat_map(|builds| examples.kernels[builds[0]].graphs());
    let vocabulary = Vocabulary::train(&one_build_each.collect::<Vec<_>>(), &recipe.word2vec, recipe.seed);
    tracing::info!("word2vec: {} tokens", vocabulary.tokens.len());

    let (settings, outputs, mut weights) = (&recipe.pretraining, targets[0].len(), Weights::fresh(recipe.seed));
    let encoder = Encoder::new(&recipe.encoder, &vocabulary, &mut weights);
    let kernels: Vec<Encodable> = examples.kernels.par_iter().map(|kernel| encoder.prepare(kernel.graphs())).collect();
    let mut student = Student::new(encoder, outputs, &mut weights);
    let loss_of = |student: &Student, batch: &[usize]| {
        let answers = student.answer(&vocabulary, &batch.iter().map(|&kernel| &kernels[kernel]).collect::<Vec<_>>());
        let wanted =
            tensor(batch.iter().flat_map(|&kernel| &targets[kernel]).copied().collect(), [batch.len(), outputs]);
        huber(answers - wanted).mean()
    };

    let (validation, training): (Vec<_>, Vec<_>) =
        examples.builds.iter().enumerate().partition(|(index, _)| index % VALIDATION_EVERY == 0);
    let validation: Vec<usize> = validation.iter().map(|(_, builds)| builds[0]).collect();
    let steps = settings.epochs * training.len().div_ceil(settings.batch);
    let (progress, mut random) = (progress_bar("pre-training", steps), Random::seed_from_u64(recipe.seed));
    let (mut optimiser, mut step, mut losses) = (AdamWConfig::new().with_weight_decay(0.01).init(), 0, [f64::NAN; 2]);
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
