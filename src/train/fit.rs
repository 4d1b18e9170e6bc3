//! The training loop that the decision heads share.

use burn::module::Module;
use burn::optim::{AdamWConfig, GradientsParams};
use burn::tensor::Tensor;
use rand::{RngExt, SeedableRng};

use super::recipe::HeadSettings;
use crate::model::ensemble::{Ensemble, EnsembleShape};
use crate::model::features::{Feature, Scaler};
use crate::model::heads::{Head, HeadLayout};
use crate::model::learning_rate::schedule;
use crate::model::weights::{Weights, tensor, to_vec};
use crate::model::{LearnedPlatform, Random};

/// The head to start from, and which of its platforms.
pub type Start<'a> = Option<(&'a Head, usize)>;

/// What one row gives a head.
pub struct Row<'a> {
    pub vector: &'a [f32],
    /// Stands in for `vector` on every other step.
    pub other_vector: &'a [f32],
    pub features: &'a [f32],
    pub platform: usize,
}

pub struct Task<'a> {
    pub settings: &'a HeadSettings,
    pub features: &'a [Feature],
    pub platforms: Vec<LearnedPlatform>,
    /// For each output.
    pub reach: Vec<f32>,
    pub rows: Vec<Row<'a>>,
    pub start: Start<'a>,
}

pub struct Fitted {
    pub head: Head,
    pub loss: f64,
    /// For each member and row, without noise.
    pub outputs: Tensor<3>,
}

impl Task<'_> {
    /// `loss` takes the outputs for each member and row, and the part of them that is the kernel's own.
    pub fn fit(self, seed: u64, loss: impl Fn(Tensor<3>, Tensor<3>) -> Tensor<1>) -> Fitted {
        let settings = self.settings;
        let Head { layout, ensemble } = self.first_head(seed);
        let mut clean = Vec::new();
        let mut other = Vec::new();
        for row in &self.rows {
            layout.push_row(&mut clean, row.vector, row.features, row.platform);
            layout.push_row(&mut other, row.other_vector, row.features, row.platform);
        }
        let shape = [self.rows.len(), layout.ensemble.inputs];
        // Noise keeps a head from knowing a program by its exact sizes.
        let spread = |column: usize| layout.scaler.scales.get(column).map_or(0.0, |&scale| f32::from(scale > 0.0));
        let spreads: Vec<f32> =
            (0..shape[1]).map(|column| spread(column) * settings.input_noise * 12_f32.sqrt()).collect();

        let members = layout.ensemble.members;
        let decays = (0..members).map(|member| settings.weight_decay * settings.decay_growth.powi(member as i32));
        let decays = tensor(decays.collect(), [members, 1, 1]);
        let mut ensemble = ensemble.train();
        let mut optimiser = AdamWConfig::new().with_weight_decay(0.0).init();
        let mut random = Random::seed_from_u64(!seed);
        let mut last = f64::NAN;
        for step in 0..settings.steps {
            let noisy = [&clean, &other][step % 2]
                .iter()
                .zip(spreads.iter().cycle())
                .map(|(value, spread)| value + spread * (random.random::<f32>() - 0.5));
            let (all, own) = ensemble.forward(tensor(noisy.collect(), shape), &layout.reach);
            let loss = loss(all, own);
            let prior =
                ensemble.squared_weights() * decays.clone() + ensemble.squared_offsets() * settings.offset_decay;
            let gradients = (loss.clone() + prior.mean()).backward();
            let gradients = GradientsParams::from_grads(gradients, &ensemble);
            ensemble = optimiser.step(settings.learning_rate * schedule(step, settings.steps), ensemble, gradients);
            last = to_vec(loss)[0].into();
        }
        let ensemble = ensemble.valid();
        Fitted {
            outputs: ensemble.forward(tensor(clean, shape), &layout.reach).0,
            head: Head { layout, ensemble },
            loss: last,
        }
    }

    fn first_head(&self, seed: u64) -> Head {
        if let Some((Head { layout, ensemble }, platform)) = self.start {
            let ensemble = ensemble.for_platform(platform);
            return Head {
                layout: HeadLayout { platforms: self.platforms.clone(), ensemble: ensemble.shape, ..layout.clone() },
                ensemble,
            };
        }
        let rows: Vec<Vec<f32>> = self.rows.iter().map(|row| [row.vector, row.features].concat()).collect();
        let settings = self.settings;
        let mut scaler = Scaler::fit(rows.iter().map(Vec::as_slice));
        let (of_vector, of_features) = scaler.scales.split_at_mut(self.rows[0].vector.len());
        for scale in of_vector.iter_mut() {
            *scale *= settings.vector_weight;
        }
        for (scale, (name, _)) in of_features.iter_mut().zip(self.features) {
            *scale *= f32::from(settings.features.is_empty() || settings.features.iter().any(|wanted| wanted == name));
        }
        let platforms = self.platforms.len();
        let outputs = self.reach.len();
        let inputs = scaler.means.len() + platforms;
        let ensemble = EnsembleShape { members: settings.members, inputs, platforms, hidden: settings.hidden, outputs };
        let layout = HeadLayout {
            platforms: self.platforms.clone(),
            scaler,
            ensemble,
            rare_features: Vec::new(),
            reach: self.reach.clone(),
        };
        Head { ensemble: Ensemble::new(ensemble, &mut Weights::fresh(seed)), layout }
    }
}

/// A recipe's last value stands for those that it leaves out.
pub fn stretched(values: &[f32], length: usize) -> Vec<f32> {
    (0..length).map(|index| values[index.min(values.len() - 1)]).collect()
}

/// Quadratic for small errors and linear for large ones, so that an odd measurement does not dominate.
pub fn huber<const D: usize>(errors: Tensor<D>) -> Tensor<D> {
    (errors.square() + 0.25).sqrt() - 0.5
}
