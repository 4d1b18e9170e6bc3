//! `train` and `evaluate`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use strum::VariantArray;

use super::Error;
use crate::model::Model;
use crate::system::destination::direct_path;
use crate::system::files::visible_entries;
use crate::train::dataset::Folds;
use crate::train::dataset::timed::Sampling;
use crate::train::{CoarseningAnswer, MappingAnswer, Network, Recipe, Split, Subject, TimeEvaluation, Trainer};

/// This many configurations of each tuning space are scored.
const SCORED_CONFIGURATIONS: usize = 300;

pub struct TrainingData {
    /// Without a recipe, that of the shipped model is used.
    pub recipe: Option<PathBuf>,
    /// The folder of the public data.
    pub folder: PathBuf,
    /// Files of `measure` to learn from too.
    pub measurements: Vec<PathBuf>,
}

pub struct EvaluationOrder {
    pub data: TrainingData,
    /// Where there is none, all that the data allows are evaluated.
    pub splits: Vec<Split>,
    /// A table to use instead of the standard folds.
    pub folds: Option<PathBuf>,
    /// Where there is none, the recipe's is used.
    pub seeds: Vec<u64>,
    /// Whether the time splits score the fold that nothing is fitted on.
    pub has_held_out: bool,
}

/// The out-of-fold answers of one split, for every seed.
pub enum Evaluation {
    Mapping(Vec<MappingAnswer>),
    Coarsening(Vec<CoarseningAnswer>),
    Time(TimeEvaluation),
}

pub struct Evaluator {
    pub splits: Vec<Split>,
    pub trainer: Trainer,
    folds: Folds,
    seeds: Vec<u64>,
    /// What the decision heads of every fold sit on.
    network: OnceCell<Network>,
}

/// Writes the bundle to `out`, and gives the model as it loads from there.
pub fn train(data: &TrainingData, out: &Path) -> Result<Model, Error> {
    Model::check_destination(out)?;
    Trainer::new(data.recipe()?, &data.folder, Sampling::default())?.train()?.save(out)?;
    Ok(Model::load(&direct_path(out))?)
}

impl Evaluator {
    pub fn new(order: &EvaluationOrder) -> Result<Evaluator, Error> {
        let folds = Folds::read(&order.data.folder, order.folds.as_deref())?;
        let scores_times = order.splits.is_empty() || order.splits.iter().any(|split| split.subject() == Subject::Time);
        let scoring = Sampling {
            has_held_out: order.has_held_out,
            scored: if scores_times { SCORED_CONFIGURATIONS } else { 0 },
            fitted: 0,
        };
        let trainer = Trainer::new(order.data.recipe()?, &order.data.folder, scoring)?;
        let seeds = if order.seeds.is_empty() { vec![trainer.seed()] } else { order.seeds.clone() };
        let splits = if order.splits.is_empty() {
            Split::VARIANTS.iter().copied().filter(|split| trainer.has_rows_for(split.subject())).collect()
        } else {
            order.splits.iter().copied().unique().collect()
        };
        Ok(Evaluator { splits, trainer, folds, seeds, network: OnceCell::new() })
    }

    pub fn evaluate(&self, split: Split) -> Result<Evaluation, Error> {
        let Evaluator { trainer, folds, seeds, .. } = self;
        let network = || self.network.get_or_init(|| trainer.network());
        Ok(match split.subject() {
            Subject::Mapping => {
                let answers = seeds.iter().map(|&seed| trainer.evaluate_mapping(network(), split, folds, seed));
                Evaluation::Mapping(answers.flatten_ok().try_collect()?)
            }
            Subject::Coarsening => {
                let answers = seeds.iter().map(|&seed| trainer.evaluate_coarsening(network(), split, seed));
                Evaluation::Coarsening(answers.flatten_ok().try_collect()?)
            }
            Subject::Time => Evaluation::Time(trainer.evaluate_time(split, seeds)?),
        })
    }
}

impl TrainingData {
    /// A user who brings times and no recipe need not have the public data.
    fn recipe(&self) -> Result<Recipe, Error> {
        let mut recipe = match &self.recipe {
            None if !self.measurements.is_empty() => Recipe::without_missing_data(&self.folder),
            path => Recipe::read(path.as_deref())?,
        };
        recipe.data.measurements.extend_from_slice(&self.measurements);
        Ok(recipe)
    }
}

impl EvaluationOrder {
    /// The files that the evaluation may read. No result may be written over one.
    pub fn inputs(&self) -> Result<Vec<PathBuf>, Error> {
        let mut inputs = Recipe::read(self.data.recipe.as_deref())?.data.measurements;
        inputs.extend(self.data.measurements.iter().chain(&self.data.recipe).chain(&self.folds).cloned());
        for data_set in ["devmap", "coarsening", "clgen", "hecbench", "tuning-spaces"] {
            inputs.extend(visible_entries(&self.data.folder.join(data_set)).flatten().map(|entry| entry.into_path()));
        }
        Ok(inputs)
    }
}
