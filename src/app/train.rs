//! `train` and `evaluate`.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use strum::VariantArray;

use super::Error;
use crate::model::Model;
use crate::system::destination::direct_path;
use crate::system::files::visible_entries;
use crate::train::dataset::Folds;
use crate::train::{CoarseningAnswer, MappingAnswer, Recipe, Split, Trainer};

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
    /// Where there is none, all are evaluated.
    pub splits: Vec<Split>,
    /// A table to use instead of the standard folds.
    pub folds: Option<PathBuf>,
    /// Where there is none, the recipe's is used.
    pub seeds: Vec<u64>,
}

/// The out-of-fold answers of one split, for every seed.
pub enum Evaluation {
    Mapping(Split, Vec<MappingAnswer>),
    Coarsening(Split, Vec<CoarseningAnswer>),
}

/// Writes the bundle to `out`, and gives the model as it loads from there.
pub fn train(data: &TrainingData, out: &Path) -> Result<Model, Error> {
    Model::check_destination(out)?;
    Trainer::new(data.recipe()?, &data.folder)?.train()?.save(out)?;
    Ok(Model::load(&direct_path(out))?)
}

/// Cross-validates each split as it is taken.
pub fn evaluate(order: &EvaluationOrder) -> Result<impl Iterator<Item = Result<Evaluation, Error>>, Error> {
    let folds = Folds::read(&order.data.folder, order.folds.as_deref())?;
    let trainer = Trainer::new(order.data.recipe()?, &order.data.folder)?;
    let seeds = if order.seeds.is_empty() { vec![trainer.seed()] } else { order.seeds.clone() };
    let splits = if order.splits.is_empty() { Split::VARIANTS } else { &order.splits };
    Ok(splits.iter().unique().map(move |&split| {
        if split.is_mapping() {
            let answers = seeds.iter().map(|&seed| trainer.evaluate_mapping(split, &folds, seed));
            Ok(Evaluation::Mapping(split, answers.flatten_ok().try_collect()?))
        } else {
            let answers = seeds.iter().map(|&seed| trainer.evaluate_coarsening(split, seed));
            Ok(Evaluation::Coarsening(split, answers.flatten_ok().try_collect()?))
        }
    }))
}

impl TrainingData {
    fn recipe(&self) -> Result<Recipe, Error> {
        let mut recipe = Recipe::read(self.recipe.as_deref())?;
        recipe.data.measurements.extend_from_slice(&self.measurements);
        Ok(recipe)
    }
}

impl EvaluationOrder {
    /// The files that the evaluation may read. No result may be written over one.
    pub fn inputs(&self) -> Result<Vec<PathBuf>, Error> {
        let mut inputs = self.data.recipe()?.data.measurements;
        inputs.extend(self.data.recipe.iter().chain(&self.folds).cloned());
        for data_set in ["devmap", "coarsening", "clgen"] {
            inputs.extend(visible_entries(&self.data.folder.join(data_set)).flatten().map(|entry| entry.into_path()));
        }
        Ok(inputs)
    }
}
