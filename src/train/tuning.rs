//! Fine-tunes the encoder on the labels of both tasks and all platforms at once.
//!
//! One linear read-out for each platform asks the kernel vector for what the estimate gets wrong, and
//! for the speed-up at each factor. The read-outs are then dropped, and the heads take their place.

use std::borrow::Cow;
use std::collections::BTreeMap;

use burn::module::Module;
use burn::optim::{AdamWConfig, GradientsParams};
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::Trainer;
use super::examples::{CoarseningExample, MappingExample};
use super::fit::huber;
use super::pretrain::Student;
use crate::model::learning_rate::schedule;
use crate::model::weights::{Weights, tensor};
use crate::model::{FACTORS, Random};

impl Trainer {
    /// This trainer, with an encoder that has learned from these rows and no others.
    pub(super) fn tuned(
        &self,
        mapping: &[&MappingExample],
        coarsening: &[&CoarseningExample],
        seed: u64,
    ) -> Cow<'_, Trainer> {
        let (settings, vocabulary) = (&self.recipe.tuning, &self.pretrained.vocabulary);
        if settings.epochs == 0 {
            return Cow::Borrowed(self);
        }
        let (first_factor, factors) = (self.examples.mapping_platforms.len(), FACTORS.len() - 1);
        let outputs = first_factor + factors * self.examples.coarsening_platforms.len();
        let of_mapping = mapping.iter().map(|example| {
            let launched = &example.launched;
            (launched.kernel, launched.platform, example.log_speedup() - launched.input.estimated_speedup.ln())
        });
        let of_coarsening = coarsening.iter().flat_map(|example| {
            let first = first_factor + factors * example.platform;
            example.row.speedups[1..]
                .iter()
                .zip(first..)
                .map(|(speedup, output)| (example.kernel, output, speedup.ln()))
        });
        // For each kernel and output: the sum of its labels, and their number.
        let mut labels = BTreeMap::<usize, Vec<(f32, f32)>>::new();
        for (kernel, output, label) in of_mapping.chain(of_coarsening) {
            let (sum, count) = &mut labels.entry(kernel).or_insert_with(|| vec![(0.0, 0.0); outputs])[output];
            (*sum, *count) = (*sum + label as f32, *count + 1.0);
        }
        let encoder = &self.pretrained.encoder;
        let prepared = labels
            .into_iter()
            .map(|(kernel, labels)| (encoder.prepare(self.examples.kernels[kernel].graphs()), labels));
        let mut kernels = prepared.collect_vec();

        let mut student = Student::new(encoder.clone(), outputs, &mut Weights::fresh(seed));
        let (mut optimiser, mut random) =
            (AdamWConfig::new().with_weight_decay(0.01).init(), Random::seed_from_u64(seed));
        let batches = kernels.len().div_ceil(settings.batch);
        for epoch in 0..settings.epochs {
            kernels.shuffle(&mut random);
            for (batch, step) in kernels.chunks(settings.batch).zip(epoch * batches..) {
                let each = |of: fn(&(f32, f32)) -> f32| {
                    tensor(batch.iter().flat_map(|(_, labels)| labels).map(of).collect(), [batch.len(), outputs])
                };
                let answers = student.answer(vocabulary, &batch.iter().map(|(kernel, _)| kernel).collect_vec());
                let errors =
                    huber(answers - each(|(sum, count)| sum / count.max(1.0))) * each(|(_, count)| count.min(1.0));
                let gradients = GradientsParams::from_grads(errors.mean().backward(), &student);
                let rate = settings.learning_rate * schedule(step, settings.epochs * batches);
                student = optimiser.step(rate, student, gradients);
            }
        }
        let mut tuned = self.clone();
        tuned.pretrained.encoder = student.encoder.valid();
        let embed =
            |kernel: &crate::analysis::ExtractedKernel| tuned.pretrained.encoder.embed(vocabulary, kernel.graphs());
        tuned.pretrained.vectors = self.examples.kernels.iter().map(embed).collect();
        Cow::Owned(tuned)
    }
}
