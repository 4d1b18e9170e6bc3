//! An open document: its text, the last good answers for it, and whether they are still true.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use gen_lsp_types::Uri;
use lsp_server::Request;

use super::kind::DocumentKind;
use super::report::{Advised, Report};
use super::saved::{Saved, SavedTimes, modified};
use super::text::{Shift, Text};
use crate::advice::Advice;
use crate::analysis::KernelAnalysis;
use crate::system::deadline::Deadline;

pub struct Document {
    pub view: View,
    pub kind: DocumentKind,
    /// As the editor names it, and with links resolved.
    pub paths: [PathBuf; 2],
    /// When to analyse it again. There is no time while the answers are fresh.
    pub due: Option<Instant>,
    pub running: Option<Running>,
    /// Requests that wait for fresh answers.
    pub waiting: Vec<Request>,
    /// By the file that they are in.
    pub diagnostics: BTreeMap<Uri, Vec<serde_json::Value>>,
    /// Something outside the text changed, so the editor will not ask for hints by itself.
    pub needs_refresh: bool,
    /// There is none for a document that has no file.
    pub saved: Option<Saved>,
    has_failed: bool,
    inputs: BTreeMap<PathBuf, Option<SystemTime>>,
}

pub struct Running {
    pub number: u64,
    pub since: Instant,
    pub deadline: Deadline,
}

/// What an answer is made from.
#[derive(Clone)]
pub struct View {
    pub uri: Uri,
    pub version: i32,
    pub text: Arc<Text>,
    pub programs: Vec<Shown>,
    pub saved_times: Arc<SavedTimes>,
    /// By line: the compiler's errors that were not published, which a hover shows.
    pub withheld_errors: BTreeMap<u32, Vec<String>>,
}

#[derive(Clone)]
pub struct Shown {
    pub advised: Arc<Advised>,
    /// It is from before the program stopped compiling.
    pub is_stale: bool,
    shifts: Vec<Shift>,
}

/// One kernel that is defined in the document itself.
#[derive(Clone, Copy)]
pub struct ShownKernel<'a> {
    pub program: &'a Shown,
    /// The kernel's index in the program's prediction.
    pub index: usize,
    pub kernel: &'a KernelAnalysis,
    pub advice: &'a Advice,
}

impl Document {
    pub fn new(uri: Uri, version: i32, text: &str, kind: DocumentKind, path: PathBuf) -> Document {
        let text = Arc::new(Text::new(text));
        let has_file = uri.scheme() == "file";
        let saved = has_file.then(|| Saved::read(&path).unwrap_or_else(|| Saved::new(&path, text.clone())));
        Document {
            view: View {
                uri,
                version,
                text,
                programs: Vec::new(),
                saved_times: Arc::default(),
                withheld_errors: BTreeMap::new(),
            },
            kind,
            paths: [path.clone(), std::fs::canonicalize(&path).unwrap_or(path)],
            due: Some(Instant::now()),
            running: None,
            waiting: Vec::new(),
            diagnostics: BTreeMap::new(),
            needs_refresh: false,
            saved,
            has_failed: false,
            inputs: BTreeMap::new(),
        }
    }

    pub fn edit(&mut self, version: i32, text: &str) {
        let text = Text::new(text);
        let shift = Some(self.view.text.shift_to(&text)).filter(Shift::moves_lines);
        for program in &mut self.view.programs {
            program.shifts.extend(shift);
        }
        self.view.version = version;
        self.view.text = Arc::new(text);
        if let Some(saved) = &mut self.saved {
            saved.follow_disk(&self.paths[0]);
        }
    }

    /// Fresh answers stay, with the explanations that hovers have waited for.
    pub fn note_save(&mut self) {
        let mut saved = Saved::new(&self.paths[0], self.view.text.clone());
        if self.is_fresh() {
            let current = self.view.programs.iter().filter(|program| !program.is_stale);
            self.view.saved_times = Arc::new(SavedTimes::new(current.map(|program| &program.advised.prediction)));
            saved.times = Some(self.view.saved_times.clone());
        } else {
            // An analysis that is running compares with the text that was saved before.
            self.outdate(Instant::now());
        }
        self.saved = Some(saved);
    }

    /// Something outside the text has changed, which the saved text's times depend on as well.
    pub fn outdate(&mut self, due: Instant) {
        self.due = Some(due);
        self.needs_refresh = true;
        if let Some(saved) = &mut self.saved {
            saved.times = None;
        }
    }

    pub fn is_fresh(&self) -> bool {
        self.due.is_none() && self.running.is_none()
    }

    /// What a compilation read is not known until one has finished well.
    pub fn may_read(&self, paths: &[PathBuf]) -> bool {
        self.has_failed || self.running.is_some() || paths.iter().any(|path| self.inputs.contains_key(path))
    }

    pub fn has_changed_on_disk(&self) -> bool {
        self.is_fresh() && self.inputs.iter().any(|(path, seen)| modified(path) != *seen)
    }

    pub fn may_have_changed_on_disk(&self) -> bool {
        self.has_changed_on_disk() || self.may_read(&[])
    }

    /// `report` is of the present text, and was begun at `started`.
    pub fn accept(&mut self, report: Report, started: SystemTime) {
        let earlier = std::mem::take(&mut self.view.programs);
        if let Some(saved) = &mut self.saved {
            saved.times = report.saved_times.or(saved.times.take());
            self.view.saved_times = saved.times.clone().unwrap_or_default();
        }
        self.has_failed = false;
        for (lines, outcome) in report.programs {
            match outcome {
                Ok(advised) => self.view.programs.push(Shown { advised, is_stale: false, shifts: Vec::new() }),
                Err(error) if error.is_source_without_kernel() => {}
                Err(_) => {
                    let kept = earlier.iter().filter(|shown| shown.has_kernel_in(&lines));
                    self.view.programs.extend(kept.map(|shown| Shown { is_stale: true, ..shown.clone() }));
                    self.has_failed = true;
                }
            }
        }
        let kept = std::mem::take(&mut self.inputs).into_keys().filter(|_| self.has_failed);
        // A file that changed while the compiler ran may have been read before that.
        let seen = |path: PathBuf| {
            let time = modified(&path).filter(|time| !(started..SystemTime::now()).contains(time));
            (path, time)
        };
        self.inputs = report.inputs.into_iter().chain(kept).map(seen).collect();
    }
}

impl View {
    pub fn kernels(&self) -> impl Iterator<Item = ShownKernel<'_>> {
        self.programs.iter().flat_map(Shown::kernels)
    }

    pub fn kernel_at(&self, line: u32) -> Option<ShownKernel<'_>> {
        self.kernels().find(|shown| {
            let [first, last] = shown.kernel.span.map(|position| shown.program.line(position.line));
            first.is_some_and(|first| (first..=last.unwrap_or(first)).contains(&line))
        })
    }
}

impl Shown {
    /// Where a line of the analysed text is now.
    pub fn line(&self, line: u32) -> Option<u32> {
        self.shifts.iter().try_fold(line, |line, shift| shift.apply(line))
    }

    fn kernels(&self) -> impl Iterator<Item = ShownKernel<'_>> {
        let all = self.advised.prediction.kernels().enumerate();
        let shown = all.map(|(index, (kernel, advice))| ShownKernel { program: self, index, kernel, advice });
        shown.filter(|shown| shown.kernel.position.file == 0)
    }

    fn has_kernel_in(&self, lines: &RangeInclusive<u32>) -> bool {
        self.kernels().any(|shown| self.line(shown.kernel.position.line).is_some_and(|line| lines.contains(&line)))
    }
}
