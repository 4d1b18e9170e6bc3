//! Everything that decides a trained model, apart from the data. `training/default.toml` explains each key.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::encoder::EncoderShape;
use crate::model::features::{COARSENING, MAPPING};
use crate::model::word2vec::Word2VecSettings;
use crate::system::files::read_text;
use crate::train::dataset::{DataError, DataSettings};

const DEFAULT: &str = include_str!("../../training/default.toml");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub name: String,
    pub seed: u64,
    pub data: DataSettings,
    pub word2vec: Word2VecSettings,
    pub encoder: EncoderShape,
    pub pretraining: Schedule,
    /// Of the encoder, on the labels of both tasks.
    pub tuning: Schedule,
    pub mapping: MappingSettings,
    pub coarsening: HeadSettings,
    /// With every default spelled out.
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub epochs: usize,
    pub batch: usize,
    pub learning_rate: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MappingSettings {
    pub head: HeadSettings,
    pub generated_rows: usize,
    pub generated_weight: f32,
    pub anchor_weight: f32,
    pub time_weight: f32,
    pub program_balance: f32,
    pub calibration_folds: usize,
    pub rewrites: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeadSettings {
    pub members: usize,
    pub hidden: usize,
    pub reach: Vec<f32>,
    pub known_reach: Vec<f32>,
    pub steps: usize,
    pub learning_rate: f64,
    pub weight_decay: f32,
    pub decay_growth: f32,
    pub input_noise: f32,
    pub vector_weight: f32,
    /// The only features that it reads. Empty for all of them.
    pub features: Vec<String>,
}

impl Recipe {
    /// A recipe gives only what differs from the default one.
    pub fn read(path: Option<&Path>) -> Result<Recipe, DataError> {
        let Some(path) = path else { return Ok(Recipe::parse("").expect("a test reads the default recipe")) };
        let text = std::fs::File::open(path).and_then(read_text).map_err(|error| DataError::bad(path, error))?;
        let mut recipe = Recipe::parse(&text).map_err(|problem| DataError::bad(path, problem.trim_end()))?;
        recipe.data.measurements.iter_mut().for_each(|file| *file = path.with_file_name(&file));
        Ok(recipe)
    }

    pub fn parse(text: &str) -> Result<Recipe, String> {
        let table = |text| toml::from_str::<toml::Table>(text).map_err(|error| error.to_string());
        let mut merged = table(DEFAULT)?;
        overlay(&mut merged, table(text)?);
        let text = merged.to_string();
        let recipe = Recipe { text, ..merged.try_into().map_err(|error: toml::de::Error| error.to_string())? };
        recipe.encoder.check()?;
        for (name, head, known) in
            [("mapping.head", &recipe.mapping.head, MAPPING), ("coarsening", &recipe.coarsening, COARSENING)]
        {
            if head.members == 0 || head.hidden == 0 || head.reach.is_empty() || head.known_reach.is_empty() {
                return Err(format!("[{name}] needs a `reach`, and `members` and `hidden` above zero"));
            } else if let Some(unknown) =
                head.features.iter().find(|feature| !known.iter().any(|(name, _)| name == feature))
            {
                return Err(format!("[{name}] has no feature `{unknown}`"));
            }
        }
        let counts = [
            ("word2vec.width", recipe.word2vec.width),
            ("pretraining.batch", recipe.pretraining.batch),
            ("tuning.batch", recipe.tuning.batch),
            ("mapping.calibration_folds", recipe.mapping.calibration_folds),
        ];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return Err(format!("`{name}` must be above zero"));
        }
        Ok(recipe)
    }
}

fn overlay(base: &mut toml::Table, changes: toml::Table) {
    for (key, value) in changes {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(base)), toml::Value::Table(changes)) => overlay(base, changes),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
