//! Training and cross-validation.
//!
//! What needs no label is done once: the graphs, word2vec, and the encoder's pre-training. The time network is then
//! trained end to end, and the decision heads on top of it. Each is fitted from the rows that it is given, so a fold
//! and the shipped model take the same path.

pub mod accuracy;
mod adapt;
mod cache;
mod coarsening;
pub mod dataset;
mod evaluate;
mod examples;
mod fit;
mod kernels;
mod launched;
mod mapping;
mod pretrain;
mod recipe;
mod time;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

pub use self::adapt::{Adaptation, CoarseningScores, MappingScores, TimeScores, adapt};
use self::dataset::timed::{Family, Sampling};
use self::dataset::{DataError, Dataset};
pub use self::evaluate::{CoarseningAnswer, MappingAnswer, Split, Subject, TimeEvaluation, TimePrediction};
use self::examples::Examples;
use self::pretrain::Pretrained;
pub use self::recipe::Recipe;
pub use self::time::Network;
use self::time::{TimeTrainer, tune_head};
use crate::advice::Candidate;
use crate::hardware::DeviceKind;
use crate::model::heads::{CoarseningHead, Launches, MappingHead};
use crate::model::weights::values;
use crate::model::{Model, Provenance};

/// The data with everything done to it that needs no label.
pub struct Trainer {
    recipe: Recipe,
    examples: Examples,
    pretrained: Pretrained,
    hashes: BTreeMap<String, String>,
}

/// What the decision heads are fitted on top of.
#[derive(Clone, Copy)]
struct Basis<'a> {
    recipe: &'a Recipe,
    examples: &'a Examples,
    network: &'a Network,
}

impl Trainer {
    /// `scoring` says what is read only to be scored.
    pub fn new(recipe: Recipe, data: &Path, scoring: Sampling) -> Result<Trainer, DataError> {
        let sampling = Sampling { fitted: recipe.data.configurations, ..scoring };
        let dataset = Dataset::read(data, &recipe.data, sampling)?;
        if dataset.timed.is_empty() && dataset.mapping.is_empty() && dataset.coarsening.is_empty() {
            return Err(DataError::bad("the data", "it has no times to learn from"));
        }
        let examples = Examples::new(&dataset, &recipe)?;
        let pretrained = Pretrained::new(&examples, &recipe);
        Ok(Trainer { recipe, examples, pretrained, hashes: dataset.hashes })
    }

    pub fn seed(&self) -> u64 {
        self.recipe.seed
    }

    pub fn has_rows_for(&self, subject: Subject) -> bool {
        match subject {
            Subject::Mapping => !self.examples.mapping.is_empty(),
            Subject::Coarsening => !self.examples.coarsening.is_empty(),
            Subject::Time => !self.examples.timed.is_empty(),
        }
    }

    /// Fits every head to all its rows.
    pub fn train(&self) -> Result<Model, DataError> {
        let mut network = self.network();
        let mut metrics = BTreeMap::from([
            ("pretraining.loss".to_owned(), self.pretrained.loss),
            ("pretraining.validation_loss".to_owned(), self.pretrained.validation_loss),
        ]);
        let mapping = self.mapping_heads(&network, &mut metrics);
        let coarsening = self.coarsening_heads(&network, &mut metrics);
        // Only the mapping benchmark has launches that were guessed, so it says how much doubt a guess adds.
        let spread_of = |launches| mapping.iter().find(|head| head.launches == launches).map(|head| head.spread);
        if let (Some(guessed), Some(known)) = (spread_of(Launches::Guessed), spread_of(Launches::True)) {
            for head in &mut network.heads.0 {
                head.layout.spread.take_guess_from(&guessed, &known);
            }
        }

        let of_time = network.heads.0.iter().map(|head| &head.ensemble);
        let of_decisions = mapping.iter().map(|head| &head.head).chain(coarsening.iter().map(|head| &head.head));
        let mut ensembles = of_time.chain(of_decisions.map(|head| &head.ensemble));
        if !ensembles.all(|ensemble| values(ensemble).iter().all(|value| value.is_finite())) {
            return Err(DataError::bad(&self.recipe.name, "training diverged; lower the recipe's learning rates"));
        }
        metrics.retain(|_, value| value.is_finite());
        for (name, value) in metrics.iter() {
            tracing::info!("{name} = {value:.4}");
        }
        let Recipe { name, text, .. } = self.recipe.clone();
        let provenance = Provenance { name, recipe: text, data: self.hashes.clone(), metrics };
        let Network { vocabulary, encoder, heads, .. } = network;
        Ok(Model { vocabulary, encoder, time: heads, mapping, coarsening, provenance, version: String::new() })
    }

    /// The time network, with a head of its own for each device that the user measured.
    pub fn network(&self) -> Network {
        let trainer = TimeTrainer::new(self);
        let mut network = trainer.network(self.seed());
        let own = trainer.examples.iter().filter(|example| example.set.family == Family::Users).collect_vec();
        for of_device in own.chunk_by(|a, b| a.device.name == b.device.name) {
            let tuned = tune_head(&network, of_device, &self.recipe.time, self.seed());
            network.heads.0.extend(tuned.map(|tuned| tuned.head));
        }
        network
    }

    fn basis<'a>(&'a self, network: &'a Network) -> Basis<'a> {
        Basis { recipe: &self.recipe, examples: &self.examples, network }
    }

    fn mapping_heads(&self, network: &Network, metrics: &mut BTreeMap<String, f64>) -> Vec<MappingHead> {
        let basis = self.basis(network);
        let mut heads: Vec<MappingHead> = Vec::new();
        for launches in [Launches::Guessed, Launches::True, Launches::Single] {
            let rows = match (launches, heads.iter().find(|head| head.launches == Launches::True)) {
                (Launches::Single, Some(of_true)) => mapping::single_rows(basis, of_true),
                (Launches::Single, None) => continue,
                _ => mapping::rows(basis, launches),
            };
            let Some((head, validation)) = mapping::fit(basis, &rows.iter().collect_vec(), self.seed()) else {
                continue;
            };
            metrics.insert(format!("mapping.{launches}.loss"), validation.loss);
            metrics.insert(format!("mapping.{launches}.validation_accuracy"), validation.accuracy);
            heads.push(head);
        }
        heads
    }

    /// What a GPU gains says little about a CPU, so each kind has its own.
    fn coarsening_heads(&self, network: &Network, metrics: &mut BTreeMap<String, f64>) -> Vec<CoarseningHead> {
        let mut heads = Vec::new();
        for kind in [DeviceKind::Gpu, DeviceKind::Cpu] {
            let examples = self.examples.coarsening.iter().filter(|example| example.kind() == kind).collect_vec();
            let Some((head, loss)) = coarsening::fit(self.basis(network), &examples, None, self.seed()) else {
                continue;
            };
            metrics.insert(format!("coarsening.{}.loss", <&str>::from(kind)), loss);
            heads.push(head);
        }
        heads
    }
}

impl<'a> Basis<'a> {
    fn candidate(&self, kernel: usize) -> Candidate<'a> {
        let found = &self.examples.kernels.all[kernel];
        Candidate { vector: self.network.vector(kernel), summary: &found.summary, coarsenable: found.coarsenable }
    }
}
