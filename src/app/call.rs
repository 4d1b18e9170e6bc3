//! One request's use of the advisor: its deadline, and its place among the other requests.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::cache::{AnalysisCache, Key};
use super::workers::Compiler;
use super::{Advisor, Error};
use crate::advice::Setting;
use crate::analysis::{Analysis, KernelAnalysis};
use crate::frontend::Source;
use crate::hardware::Platform;
use crate::system::deadline::Deadline;

pub struct Call {
    pub advisor: Advisor,
    pub deadline: Deadline,
    cache: Option<Arc<AnalysisCache>>,
    queue: Option<Arc<Queue>>,
    place: OnceLock<Place>,
}

/// Bounds the requests that are compiling, waiting to, or doing other long work, so that quick ones still get through.
pub struct Queue {
    places: usize,
    taken: AtomicUsize,
}

/// A place in the queue, which is given up when this is dropped.
struct Place(Arc<Queue>);

impl Call {
    pub fn new(advisor: &Advisor, deadline: Deadline) -> Call {
        Call { advisor: advisor.clone(), deadline, cache: None, queue: None, place: OnceLock::new() }
    }

    /// A call among those of other clients, with which it shares a cache and a queue.
    pub fn sharing(self, cache: Arc<AnalysisCache>, queue: Arc<Queue>) -> Call {
        Call { cache: Some(cache), queue: Some(queue), ..self }
    }

    /// Takes a place for the rest of the call. Any work that may be long does this first.
    pub(super) fn join_queue(&self) -> Result<(), Error> {
        self.deadline.check()?;
        if let Some(queue) = &self.queue
            && self.place.get().is_none()
        {
            let place = queue.take_place().ok_or(Error::Busy)?;
            self.place.get_or_init(|| place);
        }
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

    fn take_place(self: &Arc<Self>) -> Option<Place> {
        let one_more = |taken| (taken < self.places).then_some(taken + 1);
        self.taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).ok()?;
        Some(Place(self.clone()))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.taken.fetch_sub(1, Ordering::Relaxed);
    }
}
