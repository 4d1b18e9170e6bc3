//! `kerncast predict`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::flags::KernelFlags;
use super::output::{self, Stop};
use super::several_platforms::Platforms;
use crate::app::{self, FileAnswer};
use crate::render::comparison::side_by_side;
use crate::render::overview::overview;
use crate::render::prediction::{platform_line, verdicts};
use crate::system::cores;
use crate::wire::{Diagnostic, FilePrediction, PredictResponse};

#[derive(Args)]
#[command(mut_arg("platform", Platforms::repeatable))]
pub struct Predict {
    /// Files, folders to search for .cl, .cu and .hip files, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    platforms: Platforms,
    #[command(flatten)]
    flags: KernelFlags,
}

impl Predict {
    pub fn run(&self) -> Result<(), Stop> {
        let outcome = match &self.paths[..] {
            _ if self.platforms.0.len() > 1 => self.several_platforms(),
            [path] if !path.is_dir() => self.one_file(path),
            _ => self.several_files(),
        };
        output::or_json_failure(self.flags.json, outcome)
    }

    fn one_file(&self, path: &Path) -> Result<(), Stop> {
        let advisor = self.flags.advisor.advisor(1)?;
        let question = self.flags.reading()?.open(path)?;
        let response = PredictResponse::from(&app::predict(&self.flags.advisor.call(&advisor), &question)?);
        if self.flags.json {
            return output::print_json(&response);
        }
        output::report_diagnostics(&response.diagnostics);
        output::print(&(platform_line(&response.platform) + &verdicts(path, &response)))
    }

    fn several_files(&self) -> Result<(), Stop> {
        let advisor = self.flags.advisor.advisor(self.workers())?;
        let reading = self.flags.reading()?;
        let answers = app::predict_files(&advisor, &reading, &self.paths, self.flags.advisor.time_limit())?;
        if self.flags.json { print_as_json(answers) } else { print_in_words(answers, self.has_folder()) }
    }

    fn several_platforms(&self) -> Result<(), Stop> {
        let advisor = self.flags.advisor.advisor(self.workers())?;
        let reading = self.flags.reading()?;
        let time_limit = self.flags.advisor.time_limit();
        let answers = app::compare_platforms(&advisor, &reading, &self.paths, &self.platforms.0, time_limit)?;
        if self.flags.json { print_as_json(answers.into_iter()) } else { print_side_by_side(answers) }
    }

    fn has_folder(&self) -> bool {
        self.paths.iter().any(|path| path.is_dir())
    }

    fn workers(&self) -> usize {
        if self.has_folder() { cores() } else { cores().min(self.paths.len()) }
    }
}

fn print_as_json(answers: impl Iterator<Item = FileAnswer>) -> Result<(), Stop> {
    let mut files = Vec::new();
    for FileAnswer { path, outcome } in answers {
        if let Err(error) = &outcome {
            output::report_for(&path, error);
        }
        files.push(FilePrediction {
            file: path.to_string_lossy().into_owned(),
            response: outcome.as_ref().ok().map(Into::into),
            failure: outcome.as_ref().err().map(Into::into),
        });
    }
    output::print_json(&files)?;
    output::fail_if(files.iter().any(|file| file.failure.is_some()))
}

/// The answers for one file follow each other.
fn print_side_by_side(answers: Vec<FileAnswer>) -> Result<(), Stop> {
    let mut warnings_shown = HashSet::new();
    for of_file in answers.chunk_by(|one, next| one.path == next.path) {
        let path = &of_file[0].path;
        let errors = of_file.iter().filter_map(|answer| answer.outcome.as_ref().err());
        for error in errors.unique_by(|error| error.to_string()) {
            output::report_for(path, error);
        }
        let predictions = of_file.iter().filter_map(|answer| answer.outcome.as_ref().ok()).collect_vec();
        let warnings = predictions.iter().flat_map(|prediction| prediction.diagnostics()).map(Diagnostic::from);
        output::report_diagnostics(&warnings.filter(|warning| warnings_shown.insert(warning.clone())).collect_vec());
        output::print(&side_by_side(path, &predictions))?;
    }
    output::fail_if(answers.iter().any(|answer| answer.outcome.is_err()))
}

/// Files are printed as they are answered, unless their kernels are to be ranked first.
fn print_in_words(answers: impl Iterator<Item = FileAnswer>, is_ranked: bool) -> Result<(), Stop> {
    let mut to_rank = Vec::new();
    let mut has_failed = false;
    let mut last_platform = None;
    // A warning about a header or about kerncast.toml comes with every file that reads it.
    let mut warnings_shown = HashSet::new();
    for FileAnswer { path, outcome } in answers {
        let response = match outcome {
            Ok(prediction) => PredictResponse::from(&prediction),
            Err(error) => {
                output::report_for(&path, &error);
                has_failed = true;
                continue;
            }
        };
        output::report_diagnostics(
            response.diagnostics.iter().filter(|&warning| warnings_shown.insert(warning.clone())),
        );
        if is_ranked {
            to_rank.push((path, response));
            continue;
        }
        if last_platform.as_ref() != Some(&response.platform.name) {
            output::print(&platform_line(&response.platform))?;
        }
        output::print(&verdicts(&path, &response))?;
        last_platform = Some(response.platform.name);
    }
    output::print(&overview(&to_rank))?;
    output::fail_if(has_failed)
}
