//! One request's use of the advisor: its deadline, its place among the other requests, and its warnings.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indexmap::IndexSet;

use super::cache::{AnalysisCache, Key};
use super::workers::Compiler;
use super::{Advisor, Error, Project};
use crate::advice::Setting;
use crate::analysis::{Analysis, KernelAnalysis};
use crate::frontend::{Diagnostic, Severity, Source};
use crate::hardware::Platform;
use crate::system::deadline::Deadline;

pub struct Call {
    pub advisor: Advisor,
    pub deadline: Deadline,
    cache: Option<Arc<AnalysisCache>>,
    ticket: Option<Arc<Ticket>>,
    warnings: Mutex<IndexSet<Diagnostic>>,
}

/// Bounds the requests that are compiling, waiting to, or doing other long work, so that quick ones still get through.
pub struct Queue {
    places: usize,
    taken: AtomicUsize,
}

/// A call's claim on the queue. Any place that it takes is given up when this is dropped.
struct Ticket {
    queue: Arc<Queue>,
    has_place: OnceLock<bool>,
}

impl Call {
    pub fn new(advisor: &Advisor, deadline: Deadline) -> Call {
        Call { advisor: advisor.clone(), deadline, cache: None, ticket: None, warnings: Mutex::default() }
    }

    /// A call among those of other clients, with which it shares a cache and a queue.
    pub fn sharing(self, cache: Arc<AnalysisCache>, queue: Arc<Queue>) -> Call {
        let ticket = Arc::new(Ticket { queue, has_place: OnceLock::new() });
        // Nothing tells beforehand that a count will be long. The deadline may outlive the call, and the place must not.
        let weak_ticket = Arc::downgrade(&ticket);
        self.deadline.ask_before_long_work(move || weak_ticket.upgrade().is_some_and(|ticket| ticket.take_place()));
        Call { cache: Some(cache), ticket: Some(ticket), ..self }
    }

    /// Takes a place for the rest of the call. Any work that is likely to be long does this first.
    pub fn join_queue(&self) -> Result<(), Error> {
        self.deadline.check()?;
        if self.ticket.as_ref().is_some_and(|ticket| !ticket.take_place()) {
            return Err(Error::Busy);
        }
        Ok(())
    }

    /// Quick work must not wait for the shared threads while long work may be holding them.
    pub(super) fn may_use_shared_threads(&self) -> bool {
        self.ticket.as_ref().is_none_or(|ticket| ticket.has_place.get() == Some(&true) || ticket.queue.taken() == 0)
    }

    /// What the compiler said of the sources, and the settings that are not used. A prediction holds its own.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    pub(super) fn warn(&self, warnings: &[Diagnostic]) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).extend(warnings.iter().cloned());
    }

    /// Keeps a warning about a kernel as a whole.
    pub(super) fn warn_at(&self, analysis: &Analysis, kernel: &KernelAnalysis, message: String) {
        let file = analysis.files[kernel.position.file as usize].clone();
        let line = kernel.position.line;
        self.warn(&[Diagnostic {
            file,
            line,
            column: 1,
            severity: Severity::Warning,
            message,
            excerpt: None,
            is_from_clang: false,
        }]);
    }

    /// Checks a project against one of its sources, and keeps the warnings about both.
    pub(super) fn check_settings(&self, project: &Project, analysis: &Analysis) -> Result<(), Error> {
        self.warn(&analysis.diagnostics);
        self.warn(&project.check_names(analysis)?);
        Ok(())
    }

    /// Hands work to the compiler, and tells a stopped compilation from a failed one.
    pub(super) fn compile<T, Failure: Into<Error>>(
        &self,
        work: impl FnOnce(Compiler) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        self.join_queue()?;
        let outcome = work(self.advisor.compiler(&self.deadline));
        if outcome.is_err() {
            self.deadline.check()?;
        }
        outcome.map_err(Into::into)
    }

    /// Analyses for the device that the source names. A source in the cache needs no place in the queue.
    pub(super) fn analyze_once(&self, source: &Source) -> Result<Arc<Analysis>, Error> {
        let analyze = || {
            let extraction = self.compile(|compiler| compiler.extract(source))?;
            Ok(Arc::new(Analysis::new(extraction, self.advisor.model())))
        };
        let Some(cache) = &self.cache else { return analyze() };
        let Some(key) = Key::new(self.advisor.model(), source) else { return analyze() };
        if let Some(analysis) = cache.get(key) {
            return Ok(analysis);
        }
        loop {
            self.join_queue()?;
            match cache.fill(key, analyze) {
                // The compilation may have been that of another call, which was stopped while this one goes on.
                Err(Error::Stopped(_)) => {}
                outcome => return outcome,
            }
        }
    }

    pub(super) fn setting<'a>(&'a self, kernel: &'a KernelAnalysis, platform: &'a Platform) -> Setting<'a> {
        Setting { model: self.advisor.model(), kernel, platform }
    }
}

impl Queue {
    pub fn new(places: usize) -> Queue {
        Queue { places, taken: AtomicUsize::new(0) }
    }

    pub fn taken(&self) -> usize {
        self.taken.load(Ordering::Relaxed)
    }
}

impl Ticket {
    /// Only the first try counts.
    fn take_place(&self) -> bool {
        let one_more = |taken| (taken < self.queue.places).then_some(taken + 1);
        let take = || self.queue.taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok();
        *self.has_place.get_or_init(take)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.has_place.get() == Some(&true) {
            self.queue.taken.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
