//! `predict`: the advice for each kernel of one source, of many files, or for many launches.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;

use super::launch::resolve;
use super::question::{KernelFile, kernel_files};
use super::{Advisor, Call, Error, Project, Question, Reading};
use crate::advice::{Advice, Review};
use crate::analysis::{Analysis, KernelAnalysis};
use crate::frontend::Diagnostic;
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::model::Model;
use crate::system::deadline::Deadline;
use crate::system::threads::map_on_own_threads;

const MAX_BATCH: usize = 256;
/// The most kernels times launches in one sweep.
const MAX_SWEEP: usize = 10_000;
/// Fewer kernels than this are not worth handing to other threads.
const LEAST_PARALLEL_KERNELS: usize = 8;

pub struct Prediction {
    pub model: Arc<Model>,
    pub platform: Arc<Platform>,
    pub analysis: Arc<Analysis>,
    /// There is advice for each kernel of the analysis.
    pub advice: Vec<Advice>,
    /// What to change, for each kernel too.
    pub reviews: Vec<Review>,
    /// Warnings about `kerncast.toml`.
    pub project_warnings: Vec<Diagnostic>,
}

/// The answer for one of several files.
pub struct FileAnswer {
    pub path: PathBuf,
    pub outcome: Result<Prediction, Error>,
}

pub fn predict(call: &Call, question: &Question) -> Result<Prediction, Error> {
    let analysis = call.analyze(&question.source, &question.platform)?;
    question.launch.check_is_used(&analysis.summaries())?;
    Prediction::new(call, question, analysis, &question.launch)
}

/// Answers each question as it is taken. One that could not be read, or that fails, does so alone.
pub fn batch(
    call: &Call,
    questions: impl ExactSizeIterator<Item = Result<Question, Error>>,
) -> Result<impl Iterator<Item = Result<Prediction, Error>>, Error> {
    if questions.len() > MAX_BATCH {
        return Err(Error::TooLarge(format!("a batch may have at most {MAX_BATCH} requests")));
    }
    call.join_queue()?;
    Ok(questions.map(|question| predict(call, &question?)))
}

/// Compiles once, and answers for each launch as it is taken. What one leaves out comes from the question's launch.
pub fn sweep(
    call: &Call,
    question: &Question,
    launches: Vec<Launch>,
) -> Result<impl Iterator<Item = Result<Prediction, Error>>, Error> {
    call.join_queue()?;
    let analysis = call.analyze(&question.source, &question.platform)?;
    if launches.len() * analysis.kernels.len() > MAX_SWEEP {
        return Err(Error::TooLarge(format!("a sweep may have at most {MAX_SWEEP} kernels times launches")));
    }
    Ok(launches.into_iter().map(move |launch| {
        let launch = launch.or(&question.launch);
        launch.check_is_used(&analysis.summaries())?;
        Prediction::new(call, question, analysis.clone(), &launch)
    }))
}

/// Answers for files and folders, each file as it is taken. A bad file fails alone, and each has `time_limit` of its own.
pub fn predict_files(
    advisor: &Advisor,
    reading: &Reading,
    paths: &[PathBuf],
    time_limit: Duration,
) -> Result<impl Iterator<Item = FileAnswer>, Error> {
    let files = kernel_files(paths);
    let questions = map_on_own_threads(&files, |file| reading.open(&file.path));
    answer_files(advisor, reading, paths, files.into_iter().zip(questions).collect(), time_limit)
}

/// Answers for each file on each of the named platforms. The answers for one file follow each other.
pub fn compare_platforms(
    advisor: &Advisor,
    reading: &Reading,
    paths: &[PathBuf],
    platforms: &[String],
    time_limit: Duration,
) -> Result<Vec<FileAnswer>, Error> {
    let mut questions = Vec::new();
    for file in kernel_files(paths) {
        // A pipe can be read only once.
        let opened = reading.open(&file.path);
        for name in platforms {
            let on_platform = opened.clone().and_then(|question| {
                let platform = Arc::new(question.project.platform(Some(name))?);
                Ok(Question { platform, ..question })
            });
            questions.push((file.clone(), on_platform));
        }
    }
    Ok(answer_files(advisor, reading, paths, questions, time_limit)?.collect())
}

/// `questions` are about the files of `paths`.
fn answer_files(
    advisor: &Advisor,
    reading: &Reading,
    paths: &[PathBuf],
    questions: Vec<(KernelFile, Result<Question, Error>)>,
    time_limit: Duration,
) -> Result<impl Iterator<Item = FileAnswer>, Error> {
    let analyze = |question: Question| -> Result<_, Error> {
        let start = Instant::now();
        let analysis = Call::new(advisor, Deadline::after(time_limit)).analyze(&question.source, &question.platform)?;
        Ok((analysis, (question, start.elapsed())))
    };
    let analyses = map_on_own_threads(&questions, |(_, question)| question.clone().and_then(analyze));
    let mut analysed = questions.into_iter().map(|(file, _)| file).zip(analyses).collect_vec();
    let compiled = analysed.iter().filter_map(|(_, outcome)| outcome.as_ref().ok());
    let headers = compiled.flat_map(|(analysis, _)| &analysis.headers).unique();
    let included: HashSet<PathBuf> = headers.filter_map(|header| fs::canonicalize(header).ok()).collect();
    analysed.retain(|(file, _)| !file.is_answered_through(&included));
    analysed.retain(|(file, outcome)| !outcome.as_ref().is_err_and(|error| file.may_be_skipped_for(error)));
    if analysed.is_empty() {
        let wanted = reading.kernel.as_ref().map_or(String::new(), |name| format!(" `{name}`"));
        let places = paths.iter().map(|path| path.display()).join(", ");
        return Err(Error::NoKernel(format!("there is no kernel{wanted} in {places}")));
    }

    let compiled = analysed.iter().filter_map(|(_, outcome)| outcome.as_ref().ok());
    let all_kernels = compiled.flat_map(|(analysis, _)| analysis.summaries()).collect_vec();
    if !all_kernels.is_empty() {
        reading.launch.check_is_used(&all_kernels)?;
    }
    Ok(analysed.into_iter().map(move |(file, outcome)| {
        let outcome = outcome.and_then(|(analysis, (question, spent))| {
            let call = Call::new(advisor, Deadline::resumed(time_limit, spent));
            Prediction::new(&call, &question, analysis, &question.launch)
        });
        FileAnswer { path: file.path, outcome }
    }))
}

impl Prediction {
    fn new(call: &Call, question: &Question, analysis: Arc<Analysis>, launch: &Launch) -> Result<Prediction, Error> {
        let project_warnings = question.project.check_names(&analysis)?;
        let answers = advise_all(call, &analysis, launch, &question.platform, &question.project)?;
        let (mut advice, reviews): (Vec<Advice>, Vec<Review>) = answers.into_iter().unzip();
        for over_matrix in advice.iter_mut().filter(|advice| advice.asked.rows.is_some()) {
            over_matrix.assumptions.extend_from_slice(&question.matrix_notes);
        }
        let model = call.advisor.model.clone();
        Ok(Prediction { model, platform: question.platform.clone(), analysis, advice, reviews, project_warnings })
    }

    pub fn kernels(&self) -> impl Iterator<Item = (&KernelAnalysis, &Advice)> {
        self.analysis.kernels.iter().zip(&self.advice)
    }

    /// The compiler's warnings, and then the project's.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.analysis.diagnostics.iter().chain(&self.project_warnings)
    }
}

fn advise_all(
    call: &Call,
    analysis: &Analysis,
    asked: &Launch,
    platform: &Platform,
    project: &Project,
) -> Result<Vec<(Advice, Review)>, Error> {
    let advise_one = |kernel| {
        let advice = advise(call, kernel, resolve(kernel, asked, None, project)?, platform, project)?;
        let review = Review::new(call.setting(kernel, platform), &advice, &call.deadline)?;
        Ok((advice, review))
    };
    if analysis.kernels.len() < LEAST_PARALLEL_KERNELS || !call.may_use_shared_threads() {
        return analysis.kernels.iter().map(advise_one).collect();
    }
    // All outcomes are kept, so that the error is the first kernel's whichever thread is faster.
    let outcomes: Vec<_> = analysis.kernels.par_iter().map(advise_one).collect();
    outcomes.into_iter().collect()
}

/// The advice for a resolved launch, with the project's pin.
pub(super) fn advise(
    call: &Call,
    kernel: &KernelAnalysis,
    launch: Launch,
    platform: &Platform,
    project: &Project,
) -> Result<Advice, Error> {
    call.deadline.check()?;
    let setting = call.setting(kernel, platform);
    let mut advice = Advice::new(setting, launch, &call.deadline)?;
    if let Some(device) = project.pinned_device(&kernel.name) {
        advice.pin(device, setting);
    }
    Ok(advice)
}
