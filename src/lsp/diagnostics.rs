//! The compiler's messages, and performance notes, as the protocol's diagnostics.

use std::collections::BTreeMap;
use std::path::Path;

use gen_lsp_types::{Range, Uri};
use itertools::Itertools;
use serde_json::{Value, json};

use super::document::View;
use super::findings;
use super::report::Report;
use super::text::word_at;
use crate::app::{FILE_NAME, Prediction};
use crate::wire::{Diagnostic, Failure};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const HINT: u8 = 4;

pub struct Collector<'a> {
    pub view: &'a View,
    pub path: &'a Path,
    /// The editor's own name for a file.
    pub uri_of: &'a dyn Fn(&Path) -> Option<Uri>,
}

impl Collector<'_> {
    /// By the file that they are in. The document itself is always among them.
    pub fn collect(&self, report: &Report) -> BTreeMap<Uri, Vec<Value>> {
        let mut found = Vec::new();
        for (lines, outcome) in &report.programs {
            match outcome {
                Ok(advised) => {
                    let warnings = advised.prediction.diagnostics().map(Diagnostic::from).collect_vec();
                    found.extend(self.of_compiler(&warnings, *lines.start()));
                    let findings = findings::diagnostics(self.view, &advised.prediction);
                    found.extend(findings.into_iter().map(|finding| (self.view.uri.clone(), finding)));
                    found.extend(
                        performance_notes(&advised.prediction)
                            .into_iter()
                            .map(|(line, note)| self.on_line(line, HINT, &note)),
                    );
                }
                Err(error) if error.is_source_without_kernel() => {}
                Err(error) => match Failure::from(error) {
                    Failure { error, diagnostics } if diagnostics.is_empty() => {
                        found.push(self.on_line(*lines.start(), ERROR, &error.message));
                    }
                    Failure { diagnostics, .. } => found.extend(self.of_compiler(&diagnostics, *lines.start())),
                },
            }
        }
        let mut by_file = BTreeMap::from([(self.view.uri.clone(), Vec::new())]);
        found.into_iter().for_each(|(uri, diagnostic)| by_file.entry(uri).or_default().push(diagnostic));
        by_file
    }

    fn of_compiler(&self, all: &[Diagnostic], first_line: u32) -> Vec<(Uri, Value)> {
        let mut found = Vec::new();
        for group in all.chunk_by(|_, next| next.severity == "note") {
            let (main, severity) = (&group[0], if group[0].severity == "error" { ERROR } else { WARNING });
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
                let includes = |&line: &u32| {
                    self.view.text.line(line).contains("include") && self.view.text.line(line).contains(&*name)
                };
                let line = (first_line..=self.view.text.lines()).find(includes).unwrap_or(first_line);
                let (uri, mut echo) =
                    self.on_line(line, severity, &format!("in {name}:{}: {}", main.line, main.message));
                echo["relatedInformation"] = related(group);
                found.push((uri, echo));
            }
            if let Some((uri, range)) = place {
                let mut own = diagnostic(range, severity, &main.message);
                own["relatedInformation"] = related(&group[1..]);
                found.push((uri, own));
            }
        }
        found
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

fn diagnostic(range: Range, severity: u8, message: &str) -> Value {
    json!({ "range": range, "severity": severity, "source": "kerncast", "message": message })
}

fn performance_notes(prediction: &Prediction) -> Vec<(u32, String)> {
    let mut notes = Vec::new();
    for (kernel, advice) in prediction.kernels().filter(|(kernel, _)| kernel.position.file == 0) {
        notes.extend(advice.warnings.iter().map(|warning| (kernel.position.line, warning.clone())));
    }
    notes.into_iter().unique().collect()
}
