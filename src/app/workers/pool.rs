//! Worker processes to compile in. One that crashes or hangs is replaced, and only its own source fails.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::child::{Reply, WORKER_COMMAND, run_worker};
use super::job::{Job, Product};
use crate::frontend::{CompileError, Source};
use crate::system::deadline::Deadline;
use crate::system::process::{Death, Helper, OWN_PROGRAM, exit_now};

/// A worker that is killed from outside has done nothing wrong, so its source gets this many tries.
const TRIES: usize = 3;
/// A job that waits for a worker looks at its deadline this often.
const DEADLINE_POLL: Duration = Duration::from_millis(50);

/// The limits on the compilation and analysis of one source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub seconds: u32,
    pub memory_bytes: u64,
}

pub struct WorkerPool {
    program: PathBuf,
    limits: Limits,
    /// A slot for each worker that is not in use. A worker starts when its slot is first taken.
    free: Mutex<Vec<Slot>>,
    freed: Condvar,
    losses: AtomicU64,
}

type Slot = Option<Helper>;

impl Default for Limits {
    fn default() -> Self {
        Limits { seconds: 20, memory_bytes: 2 << 30 }
    }
}

impl WorkerPool {
    /// `program` is the `kerncast` binary, or any that calls [`run_worker`] when its argument is [`WORKER_COMMAND`].
    pub fn new(program: impl Into<PathBuf>, workers: usize, limits: Limits) -> Self {
        let free = Mutex::new((0..workers.max(1)).map(|_| None).collect());
        WorkerPool { program: program.into(), limits, free, freed: Condvar::new(), losses: AtomicU64::new(0) }
    }

    /// A pool of this very program. While it has one thread, the workers start at once as copies of it,
    /// which spares each the loading of LLVM.
    pub(crate) fn of_own_program(workers: usize, limits: Limits) -> Result<WorkerPool, CompileError> {
        let pool = WorkerPool::new(OWN_PROGRAM, workers, limits);
        let has_one_thread = std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1);
        if !has_one_thread {
            return Ok(pool);
        }
        for slot in pool.free().iter_mut() {
            let mut command = pool.command();
            // SAFETY: with one thread, the copy has no lock held and may do anything.
            unsafe { command.pre_exec(become_worker) };
            *slot = Some(pool.spawn(command)?);
        }
        Ok(pool)
    }

    /// How many workers have crashed, hung or been killed.
    pub fn losses(&self) -> u64 {
        self.losses.load(Ordering::Relaxed)
    }

    pub(super) fn run(&self, job: &Job, source: &Source, deadline: &Deadline) -> Result<Product, CompileError> {
        let mut slot = self.wait_for_slot(deadline)?;
        let product = self.run_in(&mut slot, job, source, deadline);
        self.free().push(slot);
        self.freed.notify_one();
        product
    }

    fn wait_for_slot(&self, deadline: &Deadline) -> Result<Slot, CompileError> {
        let mut free = self.free();
        loop {
            check(deadline)?;
            if let Some(slot) = free.pop() {
                return Ok(slot);
            }
            (free, _) = self.freed.wait_timeout(free, DEADLINE_POLL).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn run_in(
        &self,
        slot: &mut Slot,
        job: &Job,
        source: &Source,
        deadline: &Deadline,
    ) -> Result<Product, CompileError> {
        for _ in 0..TRIES {
            let mut worker = match slot.take() {
                Some(worker) => worker,
                None => self.spawn(self.command())?,
            };
            match worker.ask(&(job, source), deadline) {
                Ok(Reply { product, retires }) => {
                    if !retires {
                        *slot = Some(worker);
                    }
                    return Ok(product);
                }
                Err(error) => {
                    check(deadline)?;
                    self.losses.fetch_add(1, Ordering::Relaxed);
                    if let Some(harm) = harm_by_source(worker.post_mortem(&error), self.limits) {
                        return Err(CompileError::Limit(harm));
                    }
                }
            }
        }
        Err(CompileError::Unavailable(format!("the worker was killed {TRIES} times; the machine may be out of memory")))
    }

    fn command(&self) -> Command {
        // In a group of its own, a worker finishes its source when Ctrl-C stops the server.
        let mut command = Helper::command(&self.program, WORKER_COMMAND);
        command.stderr(Stdio::piped()).process_group(0);
        command
    }

    fn spawn(&self, mut command: Command) -> Result<Helper, CompileError> {
        let mut worker = Helper::spawn(&mut command, self.limits.seconds)
            .map_err(|error| CompileError::Unavailable(format!("cannot start a worker: {error}")))?;
        // If the worker is gone already, its first job finds that out.
        let _ = worker.channel.send(&self.limits);
        Ok(worker)
    }

    fn free(&self) -> MutexGuard<'_, Vec<Slot>> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs in a forked copy in place of `exec`, which follows only on a system that cannot close a range of descriptors.
fn become_worker() -> io::Result<()> {
    // SAFETY: the copy uses none of these descriptors. Closing them is what `exec` would do, and tells the
    // parent that the child has started.
    let are_closed = unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) } == 0;
    if are_closed {
        exit_now(run_worker().is_err());
    }
    Ok(())
}

fn check(deadline: &Deadline) -> Result<(), CompileError> {
    deadline.check().map_err(|stopped| CompileError::Unavailable(stopped.to_string()))
}

/// What the source did to the worker. There is nothing to say when something else killed it.
fn harm_by_source(death: Death, limits: Limits) -> Option<String> {
    let Death::Ended { status, last_words } = death else {
        return Some(format!("compiling took longer than the limit of {} s", limits.seconds));
    };
    // The only exception that the compiler throws is that of a failed allocation.
    if ["memory", "alloc", "exception"].iter().any(|word| last_words.contains(word)) {
        return Some(format!("compiling needed more than the limit of {} MiB of memory", limits.memory_bytes >> 20));
    }
    if last_words.contains("overflowed its stack") {
        return Some("the source nests too deeply for the compiler".into());
    }
    let was_told_to_end = matches!(status.signal(), Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP));
    if was_told_to_end && last_words.is_empty() {
        return None;
    }
    Some("the compiler crashed on this source".into())
}
