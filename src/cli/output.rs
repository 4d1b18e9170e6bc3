//! Results go to standard output, and problems to standard error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::app::{Call, Error};
use crate::render::terminal;
use crate::system::destination::is_standard_output;
use crate::system::files::FileError;
use crate::wire::{Code, Diagnostic, Failure};

/// Standard output holds a file, such as a chart, so the report in words goes to standard error.
static IS_OUTPUT_TAKEN: AtomicBool = AtomicBool::new(false);

/// Why a command did not succeed.
pub enum Stop {
    Failed(Error),
    /// The problems have been shown already.
    Reported,
    /// Whoever read the output has had enough of it.
    Closed,
}

impl<Problem: Into<Error>> From<Problem> for Stop {
    fn from(problem: Problem) -> Stop {
        Stop::Failed(problem.into())
    }
}

pub fn finish(outcome: Result<(), Stop>) -> ExitCode {
    match outcome {
        Ok(()) | Err(Stop::Closed) => return ExitCode::SUCCESS,
        Err(Stop::Failed(error)) => report(&error),
        Err(Stop::Reported) => {}
    }
    ExitCode::FAILURE
}

/// With `--json`, a failure is the result too.
pub fn or_json_failure(as_json: bool, outcome: Result<(), Stop>) -> Result<(), Stop> {
    if as_json && let Err(Stop::Failed(error)) = &outcome {
        print_json(&Failure::from(error))?;
    }
    outcome
}

/// Ends a command that went on after it had reported problems.
pub fn fail_if(has_failed: bool) -> Result<(), Stop> {
    if has_failed { Err(Stop::Reported) } else { Ok(()) }
}

/// Leaves standard output to a result whose file is `-`.
pub fn make_way_for(file: Option<&PathBuf>, as_json: bool) -> Result<(), Stop> {
    if !file.is_some_and(|file| is_standard_output(file)) {
        return Ok(());
    }
    if as_json {
        return Err(Error::BadQuestion("--json and the file `-` would both go to standard output".into()).into());
    }
    IS_OUTPUT_TAKEN.store(true, Ordering::Relaxed);
    Ok(())
}

/// The styles are dropped unless the output is a terminal.
pub fn print(text: &str) -> Result<(), Stop> {
    if IS_OUTPUT_TAKEN.load(Ordering::Relaxed) {
        print_problem(text);
        return Ok(());
    }
    anstream::stdout().write_all(text.as_bytes()).map_err(write_failure)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Stop> {
    print_raw(&(serde_json::to_string_pretty(value).expect("an answer is plain data") + "\n"))
}

/// For text that must arrive unchanged.
pub fn print_raw(text: &str) -> Result<(), Stop> {
    io::stdout().write_all(text.as_bytes()).map_err(write_failure)
}

pub fn report(error: &Error) {
    let failure = Failure::from(error);
    print_problem(&terminal::failure(&failure));
    // Diagnostics take the place of the message, which alone says what was being compiled.
    if let Error::Within { place, .. } = error
        && !failure.diagnostics.is_empty()
    {
        print_problem(&terminal::note(place));
    }
}

/// Reports the failure of one of several files, which the message must then name.
pub fn report_for(path: &Path, error: &Error) {
    let failure = Failure::from(error);
    let names_a_file = failure.error.code == Code::BadFile || !failure.diagnostics.is_empty();
    if names_a_file { report(error) } else { report(&error.clone().within(path.display())) }
}

pub fn report_diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        print_problem(&terminal::diagnostic(diagnostic));
    }
}

/// Runs a use case, and reports its warnings whether or not it succeeds.
pub fn with_warnings<T>(call: Call, work: impl FnOnce(&Call) -> Result<T, Error>) -> Result<T, Error> {
    let outcome = work(&call);
    for warning in &call.warnings() {
        print_problem(&terminal::diagnostic(&warning.into()));
    }
    outcome
}

pub fn warn(message: &str) {
    print_problem(&terminal::warning(message));
}

fn print_problem(text: &str) {
    // Nowhere is left to say that standard error is gone.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn write_failure(error: io::Error) -> Stop {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::Closed,
        _ => FileError::new("standard output", format!("cannot write the result: {error}")).into(),
    }
}
