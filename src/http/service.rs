//! What the routes share: the advisor, the cache, and the bounds on work in progress.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio::sync::Semaphore;

use super::Settings;
use super::metrics::{Metrics, Readings};
use crate::app::{Advisor, AnalysisCache, Call, Error, Queue, installed};
use crate::system::deadline::Deadline;

/// Requests in progress beyond those that have a place in the queue.
const MAX_QUICK_REQUESTS: usize = 256;

pub struct Service {
    pub settings: Settings,
    pub metrics: Metrics,
    advisor: ArcSwap<Advisor>,
    cache: Arc<AnalysisCache>,
    queue: Arc<Queue>,
    in_progress: Arc<Semaphore>,
}

/// hyper drops a request's future when its client goes away, and this then stops the work.
struct CancelOnDrop(Deadline);

impl Settings {
    /// Each request in progress has a thread of its own, since it may block.
    pub(super) fn most_in_progress(&self) -> usize {
        self.admitted + MAX_QUICK_REQUESTS
    }
}

impl Service {
    pub fn new(settings: Settings) -> Self {
        Service {
            metrics: Metrics::default(),
            advisor: ArcSwap::from_pointee(Advisor::new(settings.model.clone()).with_workers(settings.workers.clone())),
            cache: Arc::new(AnalysisCache::new(settings.cache_bytes)),
            queue: Arc::new(Queue::new(settings.admitted)),
            in_progress: Arc::new(Semaphore::new(settings.most_in_progress())),
            settings,
        }
    }

    /// A request keeps the advisor that it started with, whatever is loaded meanwhile.
    pub fn advisor(&self) -> Arc<Advisor> {
        self.advisor.load_full()
    }

    pub fn reload_model(&self) {
        let Some(folder) = &self.settings.model_folder else {
            return tracing::warn!("there is no --model to load again");
        };
        match installed::load_model(Some(folder)) {
            Ok(model) => {
                self.advisor.store(Arc::new(Advisor::new(model.clone()).with_workers(self.settings.workers.clone())));
                tracing::info!(model = model.version(), "loaded the model");
            }
            Err(error) => tracing::error!(%error, "kept the old model"),
        }
    }

    /// Runs `work` off the async threads, until it ends, its time is up or its client has gone.
    pub async fn compute<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Settings, &Call) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let permit = self.in_progress.clone().try_acquire_owned().map_err(|_| Error::Busy)?;
        let deadline = Deadline::after(self.settings.request_time);
        let _cancel = CancelOnDrop(deadline.clone());
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let call = Call::new(&self.advisor(), deadline).sharing(self.cache.clone(), self.queue.clone());
            work(&self.settings, &call)
        });
        task.await.unwrap_or_else(|_| Err(Error::Unavailable("the request failed inside kerncast".into())))
    }

    pub fn metrics_text(&self) -> String {
        self.metrics.text(Readings {
            cache_hits: self.cache.hits(),
            cache_misses: self.cache.misses(),
            queued: self.queue.taken(),
            in_progress: self.settings.most_in_progress() - self.in_progress.available_permits(),
            worker_losses: self.settings.workers.losses(),
        })
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
