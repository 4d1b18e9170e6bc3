//! Training and cross-validation.
//!
//! What needs no label is done once: the graphs, word2vec, and the encoder's pre-training. What needs
//! labels is fitted from the rows that it is given, so a fold and the shipped model take the same path.

pub mod accuracy;
mod adapt;
mod coarsening;
pub mod dataset;
mod evaluate;
mod examples;
mod fit;
mod mapping;
mod pretrain;
mod recipe;
mod tuning;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use self::adapt::{Adaptation, CoarseningScores, MappingScores, adapt};
use self::dataset::{DataError, Dataset};
pub use self::evaluate::{CoarseningAnswer, MappingAnswer, Split, Truth};
use self::examples::Examples;
use self::pretrain::Pretrained;
pub use self::recipe::Recipe;
use crate::advice::Candidate;
use crate::model::weights::values;
use crate::model::{Model, Provenance};
use crate::system::progress::progress_bar;

/// The data with everything done to it that needs no label.
#[derive(Clone)]
pub struct Trainer {
    recipe: Recipe,
    examples: Arc<Examples>,
    pretrained: Pretrained,
    hashes: BTreeMap<String, String>,
}

impl Trainer {
    pub fn new(recipe: Recipe, data: &Path) -> Result<Trainer, DataError> {
        let dataset = Dataset::read(data, &recipe.data)?;
        if dataset.coarsening.is_empty() {
            return Err(DataError::bad("the data", "it has no times at several coarsening factors"));
        }
        let examples = Examples::new(&dataset, &recipe)?;
        let pretrained = Pretrained::new(&examples, &recipe);
        Ok(Trainer { recipe, examples: Arc::new(examples), pretrained, hashes: dataset.hashes })
    }

    pub fn seed(&self) -> u64 {
        self.recipe.seed
    }

    fn candidate(&self, kernel: usize) -> Candidate<'_> {
        let found = &self.examples.kernels[kernel];
        Candidate { vector: &self.pretrained.vectors[kernel], summary: &found.summary, coarsenable: found.coarsenable }
    }

    /// Fits both heads to all the rows.
    pub fn train(&self) -> Result<Model, DataError> {
        let (seed, progress) = (
            self.recipe.seed,
            progress_bar("heads", 2 * self.recipe.mapping.head.steps + self.recipe.coarsening.steps),
        );
        let (mapping, coarsening): (Vec<_>, Vec<_>) =
            (self.examples.mapping.iter().collect(), self.examples.coarsening.iter().collect());
        let tuned = self.tuned(&mapping, &coarsening, seed);
        // Measurements from a machine with only a CPU teach coarsening alone.
        let (mapping, validation) =
            (!mapping.is_empty()).then(|| mapping::fit(&tuned, &mapping, None, seed, &progress)).unzip();
        let (coarsening, coarsening_loss) = coarsening::fit(&tuned, &coarsening, None, seed, &progress);
        progress.finish_and_clear();
        let mut metrics = vec![
            ("pretraining.loss", self.pretrained.loss),
            ("pretraining.validation_loss", self.pretrained.validation_loss),
            ("coarsening.loss", coarsening_loss),
        ];
        metrics.extend(
            validation
                .iter()
                .flat_map(|found| [("mapping.loss", found.loss), ("mapping.validation_accuracy", found.accuracy)]),
        );
        if !mapping
            .iter()
            .map(|mapping| &mapping.head)
            .chain([&coarsening.head])
            .all(|head| values(&head.ensemble).iter().all(|value| value.is_finite()))
        {
            return Err(DataError::bad(&self.recipe.name, "training diverged; lower the recipe's learning rates"));
        }
        let (mapping, coarsening) = (Vec::from_iter(mapping), vec![coarsening]);
        metrics.iter().for_each(|(name, value)| tracing::info!("{name} = {value:.4}"));
        let provenance = Provenance {
            name: self.recipe.name.clone(),
            recipe: self.recipe.text.clone(),
            data: self.hashes.clone(),
            metrics: metrics
                .into_iter()
                .filter(|(_, value)| value.is_finite())
                .map(|(name, value)| (name.into(), value))
                .collect(),
        };
        let Pretrained { vocabulary, encoder, .. } = &tuned.pretrained;
        Ok(Model {
            vocabulary: vocabulary.clone(),
            encoder: encoder.clone(),
            mapping,
            coarsening,
            provenance,
            version: String::new(),
        })
    }
}
