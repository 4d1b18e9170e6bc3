//! Gradient descent on measured times: first of the heads alone, and then of the encoder with them.

use burn::module::{Module, Param};
use burn::optim::{AdamWConfig, GradientsParams};
use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, sigmoid};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use super::Network;
use super::batches::{Batch, Pool};
use super::examples::TimeExample;
use crate::model::Random;
use crate::model::encoder::{Encodable, Encoded, Encoder};
use crate::model::ensemble::{Ensemble, EnsembleShape};
use crate::model::features::{MAX_DEVIATIONS, Scaler};
use crate::model::interval::Spread;
use crate::model::learning_rate::schedule;
use crate::model::time_features::{DEVICE_FIGURES, TIME};
use crate::model::time_head::{KERNEL_PARTS, TimeHead, TimeLayout, architecture_of};
use crate::model::weights::{Weights, indices, tensor};
use crate::train::recipe::{Schedule, TimeSettings};

/// An error of the logarithm counts by its square up to about this, and by its size beyond.
const SMALL_ERROR: f32 = 0.05;
/// Log-odds that one variant is the slower, for each unit of the logarithm of their ratio.
const RANKING_SHARPNESS: f32 = 8.0;
/// With fewer devices, their figures would only tell them apart, and would mislead on another.
const LEAST_DEVICES_FOR_FIGURES: usize = 4;

/// A head in training.
pub struct Learner<'a> {
    pub layout: TimeLayout,
    pool: Pool<'a>,
    /// How many the pool has.
    programs: usize,
    weights: HeadWeights,
}

#[derive(Module, Debug)]
struct HeadWeights {
    ensemble: Ensemble,
    /// What each machine adds to the logarithm of its times. These take up its quirks, and are dropped after training.
    quirks: Param<Tensor<2>>,
}

pub struct Descent<'a> {
    settings: &'a TimeSettings,
    random: Random,
}

impl<'a> Learner<'a> {
    pub fn from_head(head: TimeHead, pool: Pool<'a>) -> Learner<'a> {
        let quirks = Weights::fresh(0).take([pool.machine_count(), 1], 0.0, 0.0);
        let programs = pool.examples.iter().map(|example| &example.timed.program).unique().count();
        Learner {
            layout: head.layout,
            pool,
            programs,
            weights: HeadWeights { ensemble: head.ensemble, quirks }.train(),
        }
    }

    /// The network's embeddings set the scale of the vectors.
    pub fn fresh(pool: Pool<'a>, network: &Network, settings: &TimeSettings, seed: u64) -> Learner<'a> {
        let columns = |example: &&TimeExample| {
            let embedding = &network.embeddings[example.kernel];
            let of_regions = embedding.of_regions(&example.input.region_shares);
            [&embedding.vector[..], &of_regions, &example.input.features].concat()
        };
        let rows = pool.examples.iter().map(columns).collect_vec();
        let mut scaler = Scaler::fit(rows.iter().map(Vec::as_slice));
        let (of_graphs, of_features) = scaler.scales.split_at_mut(rows[0].len() - TIME.len());
        let (of_vector, of_regions) = of_graphs.split_at_mut(network.encoder.shape().output);
        for scale in of_vector.iter_mut() {
            *scale *= settings.vector_weight;
        }
        for scale in of_regions.iter_mut() {
            *scale *= settings.region_weight;
        }
        let devices = pool.examples.iter().map(|example| &example.device.name).unique().count();
        for (column, (scale, (name, _))) in of_features.iter_mut().zip(TIME).enumerate() {
            let is_constant = pool.examples.iter().map(|example| example.input.features[column]).all_equal();
            if is_constant || devices < LEAST_DEVICES_FOR_FIGURES && DEVICE_FIGURES.contains(name) {
                *scale = 0.0;
            }
        }

        let TimeSettings { members, hidden, reach, .. } = *settings;
        let shape = EnsembleShape { members, inputs: rows[0].len() + 1, platforms: 1, hidden, outputs: KERNEL_PARTS };
        let layout = TimeLayout {
            kind: pool.examples[0].device.kind,
            device: None,
            architectures: pool.examples.iter().map(|example| architecture_of(&example.device)).unique().collect(),
            scaler,
            ensemble: shape,
            reach,
            spread: Spread::default(),
        };
        Learner::from_head(TimeHead { layout, ensemble: Ensemble::new(shape, &mut Weights::fresh(seed)) }, pool)
    }

    pub fn into_head(self) -> TimeHead {
        TimeHead { layout: self.layout, ensemble: self.weights.ensemble.valid() }
    }
}

impl<'a> Descent<'a> {
    pub fn new(settings: &'a TimeSettings, seed: u64) -> Self {
        Descent { settings, random: Random::seed_from_u64(!seed) }
    }

    /// Trains one head on the network's embeddings, which stay as they are.
    pub fn of_head(&mut self, learner: &mut Learner, network: &Network, steps: usize) {
        let mut optimiser = AdamWConfig::new().with_weight_decay(0.0).init();
        for step in 0..steps {
            let batch = learner.pool.batch(self.settings.batch, &mut self.random);
            let embeddings = batch.kernels.iter().map(|&kernel| &network.embeddings[kernel]).collect_vec();
            let gradients = self.loss(learner, &batch, Encoded::join(&embeddings)).backward();
            let gradients = GradientsParams::from_grads(gradients, &learner.weights);
            let rate = self.settings.learning_rate * schedule(step, steps);
            learner.weights = optimiser.step(rate, learner.weights.clone(), gradients);
        }
    }

    /// Trains the encoder and all the heads together. `graphs` has an entry for each kernel.
    pub fn of_all(
        &mut self,
        learners: &mut [Learner],
        network: &Network,
        graphs: &[Encodable],
        tuning: &Schedule,
    ) -> Encoder {
        let most_kernels = learners.iter().map(|learner| learner.pool.kernels()).max().unwrap_or(0);
        let steps = tuning.epochs * most_kernels.div_ceil(tuning.batch);
        let mut encoder = network.encoder.clone().train();
        let mut of_encoder = AdamWConfig::new().with_weight_decay(0.01).init();
        let mut of_heads = learners.iter().map(|_| AdamWConfig::new().with_weight_decay(0.0).init()).collect_vec();
        for step in 0..steps {
            let mut losses = Vec::new();
            for learner in learners.iter() {
                let batch = learner.pool.batch(tuning.batch, &mut self.random);
                let kernels = batch.kernels.iter().map(|&kernel| &graphs[kernel]).collect_vec();
                losses.push(self.loss(learner, &batch, encoder.encode(&network.vocabulary, &kernels)));
            }
            let mut gradients = Tensor::cat(losses, 0).sum().backward();
            let rate = tuning.learning_rate * schedule(step, steps);
            for (learner, optimiser) in learners.iter_mut().zip(&mut of_heads) {
                let own = GradientsParams::from_module(&mut gradients, &learner.weights);
                learner.weights = optimiser.step(rate, learner.weights.clone(), own);
            }
            let own = GradientsParams::from_module(&mut gradients, &encoder);
            encoder = of_encoder.step(rate, encoder, own);
        }
        encoder.valid()
    }

    fn loss(&mut self, learner: &Learner, batch: &Batch, encoded: Encoded) -> Tensor<1> {
        let Learner { layout, pool, weights, .. } = learner;
        let examples = batch.rows.iter().map(|row| pool.examples[row.example]).collect_vec();
        let column = |values: Vec<f32>| tensor(values, [1, examples.len(), 1]);

        let (factors, _) = weights.ensemble.forward(self.rows(layout, batch, &examples, encoded), &[layout.reach]);
        let shares = examples.iter().flat_map(|example| example.input.kernel_shares()).collect();
        let corrections = (factors.exp() * tensor(shares, [1, examples.len(), KERNEL_PARTS])).sum_dim(2).log();
        let machines = indices(batch.rows.iter().map(|row| pool.machines[row.example]).collect());
        // What all the machines have in common is for the head to learn.
        let quirks = weights.quirks.val().select(0, machines).unsqueeze::<3>() * f32::from(pool.machine_count() > 1);
        let wanted = column(examples.iter().map(|example| example.correction() as f32).collect());
        let errors = corrections + quirks.clone() - wanted;

        let of_rows = (errors.clone().square() + SMALL_ERROR * SMALL_ERROR).sqrt();
        let of_rows = of_rows + quirks.square() * self.settings.quirk_decay;
        let row_weights = column(batch.rows.iter().map(|row| row.weight).collect());
        let mut loss = (of_rows * row_weights).sum_dim(1).mean();
        if !batch.pairs.is_empty() {
            loss = loss + ranking_loss(errors, batch, &examples) * self.settings.ranking_weight;
        }
        // The decay is a prior, so it counts for less with each program that is measured.
        loss + weights.ensemble.squared_weights().mean() * (self.settings.weight_decay / learner.programs as f32)
    }

    /// The input of the ensemble. Noise keeps it from knowing a program by its exact figures.
    fn rows(&mut self, layout: &TimeLayout, batch: &Batch, examples: &[&TimeExample], encoded: Encoded) -> Tensor<2> {
        let count = examples.len();
        let shares =
            batch.rows.iter().zip(examples).map(|(row, example)| (row.kernel, &example.input.region_shares[..]));
        let features = examples.iter().flat_map(|example| &example.input.features).copied().collect();
        let columns = Tensor::cat(vec![encoded.of_launches(shares), tensor(features, [count, TIME.len()])], 1);

        let Scaler { means, scales } = &layout.scaler;
        let width = means.len();
        let scaled = (columns - tensor(means.clone(), [1, width])) * tensor(scales.clone(), [1, width]);
        let mut noise = Vec::with_capacity(count * width);
        for _ in 0..count {
            for (column, &scale) in scales.iter().enumerate() {
                let is_feature = column >= width - TIME.len();
                let deviation = if is_feature { self.settings.input_noise } else { self.settings.vector_noise };
                noise.push(f32::from(scale > 0.0) * deviation * 12_f32.sqrt() * (self.random.random::<f32>() - 0.5));
            }
        }
        let noisy = scaled.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS) + tensor(noise, [count, width]);
        Tensor::cat(vec![noisy, tensor(vec![1.0; count], [count, 1])], 1)
    }
}

/// The cross-entropy of which variant is the slower, as in RankNet (Burges et al., 2005). A near tie has a soft label.
fn ranking_loss(errors: Tensor<3>, batch: &Batch, examples: &[&TimeExample]) -> Tensor<1> {
    let column = |values: Vec<f32>| tensor(values, [1, batch.pairs.len(), 1]);
    let side = |side: usize| errors.clone().select(1, indices(batch.pairs.iter().map(|pair| pair[side]).collect()));
    let log_ratio = |&[a, b]: &[usize; 2]| (examples[a].timed.seconds / examples[b].timed.seconds).ln() as f32;
    let measured = column(batch.pairs.iter().map(log_ratio).collect());
    let log_odds = (measured.clone() + side(0) - side(1)) * RANKING_SHARPNESS;
    let chance = sigmoid(measured * RANKING_SHARPNESS);
    let entropy = (-chance + 1.0) * log_odds.clone() - log_sigmoid(log_odds);
    let weights = column(batch.pairs.iter().map(|&[first, _]| batch.rows[first].weight).collect());
    (entropy * weights).sum_dim(1).mean() / RANKING_SHARPNESS
}
