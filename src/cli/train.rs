//! `kerncast train` and `kerncast evaluate`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::datasets::DataFlag;
use super::output::{self, Stop};
use crate::app::{self, Error, Evaluation, EvaluationOrder, TrainingData};
use crate::render::evaluation::{as_csv, coarsening_report, mapping_report};
use crate::system::destination::{Destination, is_standard_output};
use crate::train::Split;

#[derive(Args)]
struct RecipeFlags {
    /// A TOML recipe [default: that of the shipped model]
    recipe: Option<PathBuf>,
    #[command(flatten)]
    data: DataFlag,
    /// Learn from this file of `kerncast measure` too
    #[arg(long, value_name = "FILE")]
    measurements: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    recipe: RecipeFlags,
    /// The folder to write the bundle to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    recipe: RecipeFlags,
    /// rows, program and suite are for mapping; kernel and pair are for coarsening [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Split::VARIANTS).try_map(|name| name.parse::<Split>()))]
    split: Vec<Split>,
    /// A table of folds to use instead of the standard one
    #[arg(long, value_name = "FILE")]
    folds: Option<PathBuf>,
    /// The seed of the heads. With several, the figures are their mean [default: the recipe's]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    seed: Vec<u64>,
    /// Write the out-of-fold answers as CSV. If both kinds of split run, coarsening's go to FILE's name with -coarsening added
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Add accuracy by suite, a calibration plot and the costliest mistakes
    #[arg(long)]
    details: bool,
}

/// Where the out-of-fold answers of each kind go.
struct AnswerFiles {
    mapping: Destination,
    coarsening: Destination,
}

impl RecipeFlags {
    fn training_data(&self) -> TrainingData {
        TrainingData {
            recipe: self.recipe.clone(),
            folder: self.data.folder(),
            measurements: self.measurements.clone(),
        }
    }
}

impl Train {
    pub fn run(&self) -> Result<(), Stop> {
        super::logs::start();
        let model = app::train(&self.recipe.training_data(), &self.out)?;
        output::print(&format!("wrote the model {} {} to {}\n", model.name(), model.version(), self.out.display()))
    }
}

impl Evaluate {
    pub fn run(&self) -> Result<(), Stop> {
        super::logs::start();
        let order = EvaluationOrder {
            data: self.recipe.training_data(),
            splits: self.split.clone(),
            folds: self.folds.clone(),
            seeds: self.seed.clone(),
        };
        let files = self.answer_files(&order)?;
        let mut mapping = Vec::new();
        let mut coarsening = Vec::new();
        for evaluation in app::evaluate(&order)? {
            match evaluation? {
                Evaluation::Mapping(split, answers) => {
                    output::print(&format!(
                        "Mapping, `{split}` split\n\n{}\n",
                        mapping_report(&answers, self.details)
                    ))?;
                    mapping.extend(answers);
                }
                Evaluation::Coarsening(split, answers) => {
                    output::print(&format!("Coarsening, `{split}` split\n\n{}\n", coarsening_report(&answers)))?;
                    coarsening.extend(answers);
                }
            }
        }
        let Some(files) = files else { return Ok(()) };
        if !mapping.is_empty() {
            files.mapping.write(as_csv(&mapping))?;
        }
        if !coarsening.is_empty() {
            files.coarsening.write(as_csv(&coarsening))?;
        }
        Ok(())
    }

    fn answer_files(&self, order: &EvaluationOrder) -> Result<Option<AnswerFiles>, Stop> {
        let Some(path) = &self.predictions else { return Ok(None) };
        let mappings = self.split.iter().filter(|split| split.is_mapping()).count();
        let has_both_kinds = self.split.is_empty() || (1..self.split.len()).contains(&mappings);
        if has_both_kinds && is_standard_output(path) {
            let problem = "mapping and coarsening give a table each, so choose a --split for standard output";
            return Err(Error::BadQuestion(problem.into()).into());
        }
        output::make_way_for(Some(path), false)?;
        let beside = path.with_file_name(format!("{}-coarsening.csv", path.file_stem().unwrap_or_default().display()));
        let inputs = order.inputs()?;
        Ok(Some(AnswerFiles {
            mapping: Destination::new(path, &inputs)?,
            coarsening: Destination::new(if has_both_kinds { &beside } else { path }, &inputs)?,
        }))
    }
}
