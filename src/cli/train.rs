//! `kerncast train` and `kerncast evaluate`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::datasets::DataFlag;
use super::output::{self, Stop};
use crate::app::{self, Error, Evaluation, EvaluationOrder, Evaluator, TrainingData};
use crate::hardware::DeviceKind;
use crate::render::accuracy::{accuracy_chart, time_report};
use crate::render::evaluation::{as_csv, coarsening_report, mapping_report};
use crate::system::destination::{Destination, is_standard_output};
use crate::train::accuracy::Scores;
use crate::train::{CoarseningAnswer, MappingAnswer, Split, Subject, TimePrediction};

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
    /// rows, program and suite are for mapping; kernel and pair are for coarsening; time and device are for times [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Split::VARIANTS).try_map(|name| name.parse::<Split>()))]
    split: Vec<Split>,
    /// A table of folds to use instead of the standard one
    #[arg(long, value_name = "FILE")]
    folds: Option<PathBuf>,
    /// The seed of the heads. With several, the figures are their mean [default: the recipe's]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    seed: Vec<u64>,
    /// Write the out-of-fold answers as CSV. If several kinds of split run, the later ones go to FILE's name with -coarsening or -time added
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Add accuracy by suite, a calibration plot and the costliest mistakes
    #[arg(long)]
    details: bool,
    /// Score the last fold of the timed launches too, on which nothing is fitted
    #[arg(long)]
    held_out: bool,
    /// Write the time splits' predicted against measured times as an SVG chart
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Draw only this set of the report, such as "HeCBench, held out"
    #[arg(long, value_name = "NAME", requires = "plot")]
    plot_set: Option<String>,
    /// Write the features and the measured time of each timed launch as CSV, for other learners
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
}

/// The out-of-fold answers of all the splits.
#[derive(Default)]
struct Answers {
    mapping: Vec<MappingAnswer>,
    coarsening: Vec<CoarseningAnswer>,
    time: Vec<TimePrediction>,
    time_scores: Vec<Scores>,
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
        let model = app::train(&self.recipe.training_data(), &self.out)?;
        output::print(&format!("wrote the model {} {} to {}\n", model.name(), model.version(), self.out.display()))
    }
}

impl Evaluate {
    pub fn run(&self) -> Result<(), Stop> {
        let order = EvaluationOrder {
            data: self.recipe.training_data(),
            splits: self.split.clone(),
            folds: self.folds.clone(),
            seeds: self.seed.clone(),
            has_held_out: self.held_out,
        };
        let files = self.answer_files(&order)?;
        let inputs = order.inputs()?;
        let open = |path: &Option<PathBuf>| path.as_ref().map(|path| Destination::new(path, &inputs)).transpose();
        let plot = open(&self.plot)?;
        let features = open(&self.features)?;
        let evaluator = Evaluator::new(&order)?;
        if let Some(features) = features {
            features.write(as_csv(&evaluator.trainer.time_features()))?;
        }

        let mut answers = Answers::default();
        for &split in &evaluator.splits {
            let report = answers.add(evaluator.evaluate(split)?, self.details);
            output::print(&format!("{}, `{split}` split\n\n{report}\n", title(split.subject())))?;
        }
        if let Some(plot) = plot {
            let mut sets = std::mem::take(&mut answers.time_scores);
            if let Some(name) = &self.plot_set {
                let only = sets.into_iter().find(|set| set.name == *name);
                sets = vec![
                    only.ok_or_else(|| Error::BadQuestion(format!("--plot-set: the report has no set `{name}`")))?,
                ];
            }
            plot.write(accuracy_chart(&sets))?;
        }
        for (subject, file) in files {
            let table = answers.as_csv(subject);
            if !table.is_empty() {
                file.write(table)?;
            }
        }
        Ok(())
    }

    /// The first subject's answers go to the file itself, and each other's beside it.
    fn answer_files(&self, order: &EvaluationOrder) -> Result<Vec<(Subject, Destination)>, Stop> {
        let Some(path) = &self.predictions else { return Ok(Vec::new()) };
        let is_asked =
            |subject: &Subject| self.split.is_empty() || self.split.iter().any(|split| split.subject() == *subject);
        let subjects: Vec<_> =
            [Subject::Mapping, Subject::Coarsening, Subject::Time].into_iter().filter(is_asked).collect();
        if subjects.len() > 1 && is_standard_output(path) {
            let problem = "mapping, coarsening and time give a table each, so choose a --split for standard output";
            return Err(Error::BadQuestion(problem.into()).into());
        }
        output::make_way_for(Some(path), false)?;
        let inputs = order.inputs()?;
        let mut files = vec![(subjects[0], Destination::new(path, &inputs)?)];
        for &subject in &subjects[1..] {
            let name = format!("{}-{subject}.csv", path.file_stem().unwrap_or_default().display());
            files.push((subject, Destination::new(path.with_file_name(name), &inputs)?));
        }
        Ok(files)
    }
}

impl Answers {
    /// Gives the split's report.
    fn add(&mut self, evaluation: Evaluation, details: bool) -> String {
        match evaluation {
            Evaluation::Mapping(answers) => {
                let report = mapping_report(&answers, details);
                self.mapping.extend(answers.into_iter().filter(|answer| answer.row.is_some()));
                report
            }
            Evaluation::Coarsening(answers) => {
                let report = coarsening_report(&answers);
                // Beside the public benchmark's, the CPU's answers would spoil the figures that others take from the table.
                let has_gpus = answers.iter().any(|answer| answer.kind == DeviceKind::Gpu);
                self.coarsening
                    .extend(answers.into_iter().filter(|answer| answer.kind == DeviceKind::Gpu || !has_gpus));
                report
            }
            Evaluation::Time(evaluation) => {
                let report = time_report(&evaluation, details);
                self.time.extend(evaluation.predictions);
                self.time_scores.extend(evaluation.sets.into_iter().filter_map(|(_, seeds)| seeds.into_iter().next()));
                report
            }
        }
    }

    fn as_csv(&self, subject: Subject) -> Vec<u8> {
        match subject {
            Subject::Mapping => as_csv(&self.mapping),
            Subject::Coarsening => as_csv(&self.coarsening),
            Subject::Time => as_csv(&self.time),
        }
    }
}

fn title(subject: Subject) -> &'static str {
    match subject {
        Subject::Mapping => "Mapping",
        Subject::Coarsening => "Coarsening",
        Subject::Time => "Time",
    }
}
