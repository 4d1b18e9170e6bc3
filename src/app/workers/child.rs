//! A worker process: it compiles one source after another, and may die of any of them.

use std::cell::OnceCell;
use std::io;
use std::time::Duration;

use rustix::process::Resource;
use serde::{Deserialize, Serialize};

use super::job::{Job, Product};
use super::pool::Limits;
use crate::analysis::{Extraction, STACK_BYTES};
use crate::frontend::{Source, compile_ahead};
use crate::system::process::{Alarm, Channel, exit_now, peak_memory_bytes, set_limit};

/// The one argument with which a program is started as a worker.
pub const WORKER_COMMAND: &str = "worker";

/// A worker that has grown past this gives its memory back by ending.
const RETIRE_BYTES: u64 = 160 << 20;
/// Address space that is reserved and never filled: two stacks, the allocator's arena and the program.
const RESERVED_BYTES: u64 = 2 * STACK_BYTES as u64 + (1400 << 20);
/// Linux often wakes the reader of a reply on the writer's core. Getting ready for the next source at once would hold it up.
const PAUSE_AFTER_REPLY: Duration = Duration::from_millis(2);

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub product: Product,
    pub retires: bool,
}

/// A job that has arrived. Its time runs until this is dropped.
struct Assignment {
    job: Job,
    source: Source,
    _alarm: Alarm,
}

/// Serves the socket on standard input. When the pool closes that, the process ends, even in the middle of a job.
pub fn run_worker() -> io::Result<()> {
    let mut pool = Channel::to_parent()?;
    let limits: Limits = pool.receive()?;
    set_limit(Resource::As, limits.memory_bytes.saturating_add(RESERVED_BYTES));
    set_limit(Resource::Core, 0);
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let outcome = std::panic::catch_unwind(move || serve(&mut pool, limits));
        exit_now(!matches!(outcome, Ok(Ok(()))))
    })?;
    Channel::to_parent()?.wait_for_hangup();
    exit_now(false)
}

fn serve(pool: &mut Channel, limits: Limits) -> io::Result<()> {
    // The next source is likely to have the name and the options of the last.
    let mut expected = Source::new("");
    loop {
        let arrived = OnceCell::new();
        let mut wait = || arrived.get_or_init(|| receive(pool, limits)).as_ref();
        let compiled_ahead = compile_ahead(&expected, || match wait() {
            Some(Assignment { job: Job::Extract, source, .. }) => Some(source),
            _ => None,
        });
        let Some(Assignment { job, source, .. }) = wait() else { return Ok(()) };
        let product = match compiled_ahead {
            Some(program) => Product::Extraction(program.and_then(Extraction::new)),
            None => job.run(source),
        };
        pool.send(&Reply { product, retires: peak_memory_bytes() > RETIRE_BYTES })?;
        expected = Source { name: source.name.clone(), options: source.options.clone(), ..Source::default() };
        pool.wait_for_message(PAUSE_AFTER_REPLY)?;
    }
}

fn receive(pool: &mut Channel, limits: Limits) -> Option<Assignment> {
    let (job, source) = pool.receive().ok()?;
    Some(Assignment { job, source, _alarm: Alarm::after(limits.seconds) })
}
