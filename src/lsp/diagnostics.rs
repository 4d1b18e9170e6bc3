//! The compiler's messages, the warnings and the findings, as the protocol's diagnostics.

use std::collections::BTreeMap;
use std::path::Path;

use gen_lsp_types::{Range, Uri};
use itertools::Itertools;
use serde_json::{Value, json};

use super::document::View;
use super::findings;
use super::report::Report;
use super::text::word_at;
use crate::app::{Error, FILE_NAME, Prediction};
use crate::frontend::INSTANCE_ADVICE;
use crate::wire::{Diagnostic, Failure};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
pub const INFORMATION: u8 = 3;
const HINT: u8 = 4;
const NO_PREDICTION: &str = "There is no prediction until this compiles. Hover over this line for the reason.";

pub struct Collector<'a> {
    pub view: &'a View,
    pub path: &'a Path,
    /// If not, another server is taken to show them.
    pub shows_clang_diagnostics: bool,
    /// The editor's own name for a file.
    pub uri_of: &'a dyn Fn(&Path) -> Option<Uri>,
}

#[derive(Default)]
pub struct Collected {
    /// The document itself is always among the files.
    pub by_file: BTreeMap<Uri, Vec<Value>>,
    /// By the document's line that has the note about them.
    pub withheld_errors: BTreeMap<u32, Vec<String>>,
}

impl Collector<'_> {
    pub fn collect(&self, report: &Report) -> Collected {
        let mut collected = Collected::default();
        collected.by_file.insert(self.view.uri.clone(), Vec::new());
        for (lines, outcome) in &report.programs {
            let located = match outcome {
                Ok(advised) => self.of_prediction(&advised.prediction, *lines.start()),
                Err(error) if error.is_source_without_kernel() => Vec::new(),
                Err(error) => self.of_failure(error, *lines.start(), &mut collected.withheld_errors),
            };
            for (uri, diagnostic) in located {
                collected.by_file.entry(uri).or_default().push(diagnostic);
            }
        }
        collected
    }

    fn of_prediction(&self, prediction: &Prediction, first_line: u32) -> Vec<(Uri, Value)> {
        let compiler_warnings = prediction.diagnostics().map(Diagnostic::from).collect_vec();
        let mut located = self.of_compiler(&compiler_warnings, first_line);
        let findings = findings::diagnostics(self.view, prediction);
        located.extend(findings.into_iter().map(|finding| (self.view.uri.clone(), finding)));
        for (kernel, advice) in prediction.kernels().filter(|(kernel, _)| kernel.position.file == 0) {
            located.extend(advice.warnings.iter().map(|warning| self.on_line(kernel.position.line, HINT, warning)));
        }
        located
    }

    /// One note stands for the errors that are withheld, since the other server may have other options and see none.
    fn of_failure(
        &self,
        error: &Error,
        first_line: u32,
        withheld: &mut BTreeMap<u32, Vec<String>>,
    ) -> Vec<(Uri, Value)> {
        let Failure { error, diagnostics } = Failure::from(error);
        if diagnostics.is_empty() {
            return vec![self.on_line(first_line, ERROR, &error.message)];
        }
        let mut located = self.of_compiler(&diagnostics, first_line);
        let errors = diagnostics.iter().filter(|said| said.severity == "error" && self.withholds(said)).collect_vec();
        if let Some(first) = errors.first() {
            let line = if Path::new(&first.file) == self.path {
                first.line.min(self.view.text.lines())
            } else {
                self.line_that_includes(&first.file, first_line)
            };
            located.push(self.on_line(line, INFORMATION, NO_PREDICTION));
            withheld.entry(line).or_default().extend(errors.into_iter().map(with_place));
        }
        located
    }

    fn withholds(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.is_from_clang && !self.shows_clang_diagnostics
    }

    fn of_compiler(&self, all: &[Diagnostic], first_line: u32) -> Vec<(Uri, Value)> {
        let mut found = Vec::new();
        for group in all.chunk_by(|_, next| next.severity == "note") {
            if self.withholds(&group[0]) {
                continue;
            }
            let main = &group[0];
            let (severity, message) = severity_and_message(main);
            let related = |said: &[Diagnostic]| -> Value {
                let located = said.iter().filter_map(|note| Some((self.locate(note)?, &note.message)));
                located.map(|((uri, range), message)| json!({ "location": { "uri": uri, "range": range }, "message": message })).collect()
            };
            let place = self.locate(main);
            // An error in a header shows in the document too, or its hints would go stale for no visible reason.
            // So does an unused setting, since an editor may show nothing for a file that is not open.
            let matters_here = severity == ERROR || Path::new(&main.file).ends_with(FILE_NAME);
            if place.as_ref().is_none_or(|(uri, _)| *uri != self.view.uri && matters_here) {
                let name = Path::new(&main.file).file_name().unwrap_or_default().to_string_lossy();
                let line = self.line_that_includes(&main.file, first_line);
                let (uri, mut echo) = self.on_line(line, severity, &format!("in {name}:{}: {message}", main.line));
                echo["relatedInformation"] = related(group);
                found.push((uri, echo));
            }
            if let Some((uri, range)) = place {
                let mut own = diagnostic(range, severity, &message);
                own["relatedInformation"] = related(&group[1..]);
                found.push((uri, own));
            }
        }
        found
    }

    fn line_that_includes(&self, file: &str, first_line: u32) -> u32 {
        let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        let text = &self.view.text;
        let includes = |&line: &u32| text.line(line).contains("include") && text.line(line).contains(&*name);
        (first_line..=text.lines()).find(includes).unwrap_or(first_line)
    }

    fn locate(&self, Diagnostic { file, line, column, excerpt, .. }: &Diagnostic) -> Option<(Uri, Range)> {
        if Path::new(file) == self.path {
            let line = (*line).min(self.view.text.lines());
            return Some((self.view.uri.clone(), word_at(self.view.text.line(line), line, *column)));
        }
        Some(((self.uri_of)(Path::new(file))?, word_at(excerpt.as_deref().unwrap_or_default(), *line, *column)))
    }

    fn on_line(&self, line: u32, severity: u8, message: &str) -> (Uri, Value) {
        (self.view.uri.clone(), diagnostic(self.view.text.range_of(line), severity, message))
    }
}

/// A template that only other files launch is no fault.
fn severity_and_message(Diagnostic { severity, message, .. }: &Diagnostic) -> (u8, String) {
    match message.split_once(INSTANCE_ADVICE) {
        Some((cause, _)) => (INFORMATION, format!("{cause}for a prediction, launch or instantiate it here")),
        None if *severity == "error" => (ERROR, message.clone()),
        None => (WARNING, message.clone()),
    }
}

fn diagnostic(range: Range, severity: u8, message: &str) -> Value {
    json!({ "range": range, "severity": severity, "source": "kerncast", "message": message })
}

fn with_place(Diagnostic { file, line, message, .. }: &Diagnostic) -> String {
    format!("{}:{line}: {message}", Path::new(file).file_name().unwrap_or_default().display())
}
