//! Everything that decides a trained model, apart from the data. `training/default.toml` explains each key.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::encoder::EncoderShape;
use crate::model::features::{COARSENING, MAPPING};
use crate::model::heads::Launches;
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
    pub time: TimeSettings,
    /// The schedule on which the encoder and the time heads are trained together.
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

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimeSettings {
    pub members: usize,
    pub hidden: usize,
    pub reach: f32,
    pub steps: usize,
    pub batch: usize,
    pub learning_rate: f64,
    pub weight_decay: f32,
    pub quirk_decay: f32,
    pub ranking_weight: f32,
    pub input_noise: f32,
    pub vector_noise: f32,
    pub vector_weight: f32,
    pub region_weight: f32,
    pub weights: FamilyWeights,
    /// These do not change a network that is trained on all the data, so they are not part of its key in the cache.
    #[serde(skip_serializing)]
    pub calibrates: bool,
    #[serde(skip_serializing)]
    pub adapting_steps: usize,
    #[serde(skip_serializing)]
    pub adapting_rate: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FamilyWeights {
    pub programs: f64,
    pub tuning_spaces: f64,
    pub generated: f64,
    pub measurements: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MappingSettings {
    /// For guessed launches, for true ones and for single ones.
    pub head: HeadSettings,
    pub true_head: HeadSettings,
    pub single_head: HeadSettings,
    pub generated_rows: usize,
    pub anchor_weight: f32,
    /// For guessed launches, and for the others.
    pub time_weight: f32,
    pub known_time_weight: f32,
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
    pub steps: usize,
    pub learning_rate: f64,
    pub weight_decay: f32,
    pub decay_growth: f32,
    pub offset_decay: f32,
    pub input_noise: f32,
    pub vector_weight: f32,
    /// The only features that it reads. Empty for all of them.
    pub features: Vec<String>,
}

impl MappingSettings {
    pub fn head_for(&self, launches: Launches) -> &HeadSettings {
        match launches {
            Launches::Guessed => &self.head,
            Launches::True => &self.true_head,
            Launches::Single => &self.single_head,
        }
    }
}

impl Recipe {
    /// A recipe gives only what differs from the default one.
    pub fn read(path: Option<&Path>) -> Result<Recipe, DataError> {
        let Some(path) = path else { return Ok(Recipe::parse("").expect("a test reads the default recipe")) };
        let text = std::fs::File::open(path).and_then(read_text).map_err(|error| DataError::bad(path, error))?;
        let mut recipe = Recipe::parse(&text).map_err(|problem| DataError::bad(path, problem.trim_end()))?;
        for file in &mut recipe.data.measurements {
            *file = path.with_file_name(&file);
        }
        Ok(recipe)
    }

    /// The default recipe, less each public data set that is not in the folder.
    pub fn without_missing_data(folder: &Path) -> Recipe {
        let sets = [("public", "devmap"), ("generated", "clgen")];
        let mut changes = String::new();
        for (key, name) in sets.into_iter().filter(|(_, name)| !folder.join(name).exists()) {
            tracing::info!("training without {name}, which `kerncast datasets fetch` downloads");
            changes += &format!("data.{key} = false\n");
        }
        Recipe::parse(&changes).expect("the default recipe has these keys")
    }

    pub fn parse(text: &str) -> Result<Recipe, String> {
        let table = |text| toml::from_str::<toml::Table>(text).map_err(|error| error.to_string());
        let mut merged = table(DEFAULT)?;
        overlay(&mut merged, table(text)?);
        let text = merged.to_string();
        let recipe = Recipe { text, ..merged.try_into().map_err(|error: toml::de::Error| error.to_string())? };
        recipe.encoder.check()?;
        let heads = [
            ("mapping.head", &recipe.mapping.head, MAPPING),
            ("mapping.true_head", &recipe.mapping.true_head, MAPPING),
            ("mapping.single_head", &recipe.mapping.single_head, MAPPING),
            ("coarsening", &recipe.coarsening, COARSENING),
        ];
        for (name, head, known) in heads {
            if head.members == 0 || head.hidden == 0 || head.reach.is_empty() {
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
            ("time.batch", recipe.time.batch),
            ("time.members", recipe.time.members),
            ("time.hidden", recipe.time.hidden),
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
