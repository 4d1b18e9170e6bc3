//! Divides the box until a question has one answer on each part.

use super::affine::{Split, SplitKind};
use super::evaluate::{Evaluator, Manner};
use super::sampling::Contribution;

/// How many exact splits may lie within each other. Cuts can peel off one value at a time, and each takes stack.
const MAX_EXACT_SPLITS: u32 = 128;
/// The same where the manner is to sample early.
const EARLY_EXACT_SPLITS: u32 = 4;
/// The fuel that moving to a part costs.
const PART_FUEL: i64 = 4;

/// The current box's place in the sum over a launch.
#[derive(Clone, Copy)]
pub struct Weight {
    /// How many boxes it stands for.
    pub factor: f64,
    /// How many samples it may be divided into.
    pub samples: u64,
    /// Whether it is one of a sample.
    pub sampled: bool,
    /// The exact splits that led to it. A split into single values forgives half of them.
    pub exact_splits: u32,
}

impl Weight {
    /// That of a box that stands for itself.
    pub fn whole(samples: u64) -> Weight {
        Weight { factor: 1.0, samples, sampled: false, exact_splits: 0 }
    }
}

impl Evaluator<'_> {
    /// Divides the box until `question` has one answer on each part, and visits the parts.
    pub fn for_each_part<T>(
        &mut self,
        weight: Weight,
        question: &impl Fn(&mut Self) -> Result<T, Split>,
        visit: &mut dyn FnMut(&mut Self, T, Weight),
    ) {
        let mut split = match question(self) {
            Ok(answer) => return visit(self, answer, weight),
            Err(split) => split,
        };
        let mut samples = self.samples_for(split, weight);
        if self.fuel <= 0 {
            split.kind = SplitKind::Pin;
            samples = 1;
            self.is_stopped |= self.manner != Manner::Quick;
        }
        let most_splits = if self.manner == Manner::SamplingEarly { EARLY_EXACT_SPLITS } else { MAX_EXACT_SPLITS };
        let has_split_enough = weight.exact_splits >= most_splits;
        if has_split_enough || matches!(split.kind, SplitKind::Factor(_)) && !self.domain.has_room() {
            split.kind = SplitKind::Pin;
        }
        let parts = self.domain.parts(split, samples, &mut self.random);
        let is_pinned = matches!(split.kind, SplitKind::Pin);
        let inner = match is_pinned {
            true => Weight {
                samples: (weight.samples / parts.len() as u64).max(1),
                exact_splits: weight.exact_splits / 2,
                ..weight
            },
            false => Weight { exact_splits: weight.exact_splits + 1, ..weight },
        };

        // A sample within a sample shows in the error of the outer one.
        let follows_error = is_pinned && !weight.sampled;
        let before = self.running;
        let mut contributions = Vec::new();
        if follows_error {
            self.running.is_loose = false;
        }
        for part in parts {
            self.spend(PART_FUEL);
            if self.is_stopped {
                return;
            }
            let is_sample = part.weight != 1.0;
            self.has_sampled |= is_sample;
            let total_before = self.running.total;
            let saved = self.domain.narrow(split.variable, part);
            let weight = Weight { factor: inner.factor * part.weight, sampled: inner.sampled || is_sample, ..inner };
            self.for_each_part(weight, question, visit);
            self.domain.restore(saved);
            if follows_error {
                contributions.push(Contribution { weight: part.weight, amount: self.running.total - total_before });
            }
        }
        if follows_error {
            self.running.add_split(&before, &contributions);
        }
    }

    /// How many of the box's samples one variable gets. The rest are for the variables that are split after it.
    fn samples_for(&self, split: Split, weight: Weight) -> u64 {
        let extent = self.domain.variables.extents[split.variable];
        match self.manner {
            Manner::Quick => {
                // A split takes more than its even share, since it is often the last one.
                let samples = (weight.samples as f64).powf(0.6).ceil() as u64;
                if extent <= weight.samples.min(2 * samples) { extent } else { samples }
            }
            // The error is least if the first variable gets them all. A few more may make the sum exact.
            _ if weight.samples > 1 && extent <= weight.samples + weight.samples / 4 => extent,
            _ => weight.samples,
        }
    }
}
