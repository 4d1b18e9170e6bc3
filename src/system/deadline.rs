//! When work must stop: after its time limit, or as soon as nobody waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Long work looks at its deadline now and then. Clones share one cancellation.
#[derive(Clone, Debug, Default)]
pub struct Deadline(Option<Arc<Countdown>>);

#[derive(Debug)]
struct Countdown {
    start: Instant,
    limit: Duration,
    is_cancelled: AtomicBool,
}

/// Why work ended without a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    #[error("the answer took longer than the limit of {} s; --request-seconds raises it", .0.as_secs())]
    OutOfTime(Duration),
    #[error("the request was cancelled")]
    Cancelled,
}

impl Deadline {
    /// This deadline never passes, and cannot be cancelled.
    pub const NONE: Deadline = Deadline(None);

    pub fn after(limit: Duration) -> Deadline {
        let countdown = Countdown { start: Instant::now(), limit, is_cancelled: AtomicBool::new(false) };
        Deadline(Some(Arc::new(countdown)))
    }

    pub fn cancel(&self) {
        if let Some(countdown) = &self.0 {
            countdown.is_cancelled.store(true, Ordering::Relaxed);
        }
    }

    /// Once this has failed, it fails for good.
    pub fn check(&self) -> Result<(), Stopped> {
        let Some(countdown) = &self.0 else { return Ok(()) };
        if countdown.is_cancelled.load(Ordering::Relaxed) {
            return Err(Stopped::Cancelled);
        }
        if countdown.start.elapsed() >= countdown.limit {
            return Err(Stopped::OutOfTime(countdown.limit));
        }
        Ok(())
    }

    pub fn has_passed(&self) -> bool {
        self.check().is_err()
    }
}

/// Runs work that takes a deadline to its end.
pub fn without_deadline<T>(work: impl FnOnce(&Deadline) -> Result<T, Stopped>) -> T {
    work(&Deadline::NONE).expect("only a deadline stops work")
}
