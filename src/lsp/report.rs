//! The application's answers for one version of a document.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::embedded::Program;
use super::kind::DocumentKind;
use super::saved::SavedTimes;
use super::text::Text;
use crate::app::{self, Call, Error, Prediction, Project, Reading};
use crate::frontend::{Language, Source, without_line_directives};
use crate::system::deadline::Deadline;
use crate::wire::{Failure, KernelExplanation};

/// The saved text may hang the compiler, and the present one must not wait long for it.
const SAVED_TIME_LIMIT: Duration = Duration::from_secs(5);

pub type Outcome = Result<Arc<Advised>, Error>;

/// Everything that analysing a document on another thread needs.
pub struct Reanalysis {
    pub call: Call,
    pub path: PathBuf,
    pub kind: DocumentKind,
    pub text: Arc<Text>,
    /// The text as it was last saved, if its times are not known yet.
    pub saved_text: Option<Arc<Text>>,
    /// The other open files, by path.
    pub headers: BTreeMap<String, String>,
    pub platform: Option<String>,
}

pub struct Report {
    /// For each program, its lines and its outcome.
    pub programs: Vec<(RangeInclusive<u32>, Outcome)>,
    /// The files that a change in would outdate this, whether they exist or not.
    pub inputs: BTreeSet<PathBuf>,
    pub language: Language,
    /// None unless they were asked for, and there is a present time to compare them with.
    pub saved_times: Option<Arc<SavedTimes>>,
}

/// A program that compiled.
pub struct Advised {
    pub source: Source,
    /// Where it stands in the document.
    pub program: Program,
    pub prediction: Prediction,
    /// Each kernel is explained when the first hover asks for that.
    explanations: Vec<Mutex<Option<Arc<KernelExplanation>>>>,
}

impl Reanalysis {
    pub fn run(&self) -> Report {
        let mut report = self.report_on(&self.text, &self.call);
        if let Some(saved_text) = &self.saved_text
            && report.predictions().next().is_some()
            && !self.call.deadline.has_passed()
        {
            report.saved_times = Some(Arc::new(self.times_of(saved_text, &report)));
        }
        report
    }

    fn times_of(&self, saved_text: &Text, present: &Report) -> SavedTimes {
        if saved_text.whole == self.text.whole {
            return SavedTimes::new(present.predictions());
        }
        let call = Call::new(&self.call.advisor, Deadline::after(SAVED_TIME_LIMIT));
        SavedTimes::new(self.report_on(saved_text, &call).predictions())
    }

    fn report_on(&self, text: &Text, call: &Call) -> Report {
        // A file that was never saved still belongs to the project around it.
        let place = self.path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
        let project = Project::find(place);
        let mut inputs =
            project.as_ref().unwrap_or(&Project::default()).settings_files(place, self.platform.as_deref());
        let mut programs = Vec::new();
        let document = Source {
            name: self.path.to_string_lossy().into_owned(),
            language: self.kind.named_language(),
            headers: self.headers.clone(),
            read_disk: true,
            // Everything is shown in this document, whichever lines a directive names.
            ..Source::new(without_line_directives(&text.whole))
        };
        for program in self.kind.programs(&document) {
            let lines = text.line_at(program.bytes().start)..=text.line_at(program.bytes().end);
            let outcome = catch_unwind(AssertUnwindSafe(|| self.advise(call, project.clone()?, &document, program)))
                .unwrap_or_else(|_| Err(Error::Unavailable("the analysis failed inside kerncast".into())));
            inputs.extend(self.files_behind(&outcome));
            programs.push((lines, outcome));
        }
        Report { programs, inputs, language: self.kind.language(&document), saved_times: None }
    }

    fn advise(&self, call: &Call, project: Project, document: &Source, program: Program) -> Outcome {
        let source = Source { line: program.line, ..document.clone() };
        let question = Reading { platform: self.platform.clone(), ..Reading::default() }.ask_about(source, project)?;
        let prediction = app::predict(call, &question)?;
        let explanations = prediction.advice.iter().map(|_| Mutex::default()).collect();
        Ok(Arc::new(Advised { source: question.source, program, prediction, explanations }))
    }

    fn files_behind(&self, outcome: &Outcome) -> Vec<PathBuf> {
        let error = match outcome {
            Ok(advised) => return advised.prediction.analysis.headers.iter().map(PathBuf::from).collect(),
            Err(error) => error,
        };
        let named = Failure::from(error).diagnostics.into_iter().map(|diagnostic| PathBuf::from(diagnostic.file));
        // A missing header may turn up in the folder.
        named.filter(|path| *path != self.path).chain(self.path.parent().map(PathBuf::from)).collect()
    }
}

impl Report {
    fn predictions(&self) -> impl Iterator<Item = &Prediction> {
        self.programs.iter().filter_map(|(_, outcome)| Some(&outcome.as_ref().ok()?.prediction))
    }
}

impl Advised {
    /// Hovers that come together wait for one explanation. If its own hover is cancelled, the next takes over.
    pub fn explanation(&self, call: &Call, kernel: usize) -> Result<Arc<KernelExplanation>, Error> {
        let mut kept = self.explanations[kernel].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(explanation) = &*kept {
            return Ok(explanation.clone());
        }
        let explanation = app::explain_kernel(call, &self.prediction, kernel)?;
        let explanation = KernelExplanation::new(&self.prediction, kernel, &explanation);
        Ok(kept.insert(Arc::new(explanation)).clone())
    }
}
