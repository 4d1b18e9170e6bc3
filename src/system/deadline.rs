//! When work must stop: after its time limit, or as soon as nobody waits for it.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

/// Work is not watched until it has lasted this long, and is long once it has then kept a core busy as long again.
const QUICK_WORK: Duration = Duration::from_millis(4);

/// Long work looks at its deadline now and then. Clones share one cancellation.
#[derive(Clone, Debug, Default)]
pub struct Deadline(Option<Arc<Countdown>>);

#[derive(Debug)]
struct Countdown {
    start: Instant,
    limit: Duration,
    is_cancelled: AtomicBool,
    gate: OnceLock<Gate>,
}

/// Lets work that turns out to be long go on only with permission.
struct Gate {
    ask: Box<dyn Fn() -> bool + Send + Sync>,
    answer: OnceLock<bool>,
    /// Each thread's processor time when it was first watched. Quick work that only waits for a core is not long.
    first_seen: Mutex<HashMap<ThreadId, Duration>>,
}

/// Why work ended without a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    #[error("the answer took longer than the limit of {} s; --request-seconds raises it", .0.as_secs())]
    OutOfTime(Duration),
    #[error("the request was cancelled")]
    Cancelled,
    #[error("the work is long, and there is no room for it")]
    NoRoom,
}

impl Deadline {
    /// This deadline never passes, and cannot be cancelled.
    pub const NONE: Deadline = Deadline(None);

    pub fn after(limit: Duration) -> Deadline {
        Deadline::resumed(limit, Duration::ZERO)
    }

    /// The deadline of work that has `spent` a part of its time already.
    pub fn resumed(limit: Duration, spent: Duration) -> Deadline {
        let start = Instant::now() - spent;
        let countdown = Countdown { start, limit, is_cancelled: AtomicBool::new(false), gate: OnceLock::new() };
        Deadline(Some(Arc::new(countdown)))
    }

    /// `ask` is called once if the work turns out to be long, and says whether it may go on.
    pub fn ask_before_long_work(&self, ask: impl Fn() -> bool + Send + Sync + 'static) {
        if let Some(countdown) = &self.0 {
            let gate = Gate { ask: Box::new(ask), answer: OnceLock::new(), first_seen: Mutex::default() };
            countdown.gate.get_or_init(|| gate);
        }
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
        let elapsed = countdown.start.elapsed();
        if elapsed >= countdown.limit {
            return Err(Stopped::OutOfTime(countdown.limit));
        }
        if elapsed >= QUICK_WORK && countdown.gate.get().is_some_and(|gate| !gate.is_open()) {
            return Err(Stopped::NoRoom);
        }
        Ok(())
    }

    pub fn has_passed(&self) -> bool {
        self.check().is_err()
    }
}

impl Gate {
    fn is_open(&self) -> bool {
        if let Some(&answer) = self.answer.get() {
            return answer;
        }
        let now = processor_time_of_thread();
        let mut first_seen = self.first_seen.lock().unwrap_or_else(PoisonError::into_inner);
        let since = *first_seen.entry(std::thread::current().id()).or_insert(now);
        now.saturating_sub(since) < QUICK_WORK || *self.answer.get_or_init(&self.ask)
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Gate").field("answer", &self.answer).finish_non_exhaustive()
    }
}

fn processor_time_of_thread() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a live value of the type that the call fills in.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Runs work that takes a deadline to its end.
pub fn without_deadline<T>(work: impl FnOnce(&Deadline) -> Result<T, Stopped>) -> T {
    work(&Deadline::NONE).expect("only a deadline stops work")
}
