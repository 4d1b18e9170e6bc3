//! The library that `kerncast record` puts between a program and its OpenCL driver.
//!
//! The build script compiles it with rustc alone, so it uses only the standard library. The binary embeds it.
//! `docs/recording-format.md` describes what it writes.
//!
//! Three rules keep it from changing the program:
//!
//! - Every call reaches the driver, and the program gets the driver's answer.
//! - The driver is never called while the [`Recorder`] is locked, since a driver's callback may be waiting for that lock.
//! - A failure in here, even a panic, ends the recording and nothing else.
//!
//! Each hook trusts its caller as far as the driver does, and follows a pointer only once it is known not to be null.

#![allow(unsafe_op_in_unsafe_fn, clippy::too_many_arguments, clippy::missing_safety_doc)]

mod api;
mod commands;
mod digest;
mod entry;
mod headers;
mod hooks;
mod journal;
mod json;
mod pending;
mod summary;

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, Once};

use crate::commands::Commands;
use crate::hooks::{Buffers, Kernels, Programs, Queues};
use crate::journal::Journal;
use crate::pending::Pending;

/// The absolute path of the file to add to. Without it, nothing is recorded.
const FILE_VARIABLE: &str = "KERNCAST_RECORD_FILE";
/// Asks for summaries of the buffers.
const DATA_VARIABLE: &str = "KERNCAST_RECORD_DATA";

/// All that is known of this process.
struct Recorder {
    journal: Journal,
    wants_data: bool,
    queues: Queues,
    programs: Programs,
    kernels: Kernels,
    buffers: Buffers,
    commands: Commands,
    pending: Pending,
}

/// It is made at the first call, and never freed. A process that is not being recorded has none inside.
static RECORDER: AtomicPtr<Mutex<Option<Recorder>>> = AtomicPtr::new(null_mut());

/// Gives nothing once the recording has ended.
fn with_recorder<T>(work: impl FnOnce(&mut Recorder) -> Option<T>) -> Option<T> {
    let locked_work = || {
        let mut recorder = recorder().lock().ok()?;
        work(recorder.as_mut()?)
    };
    catch_unwind(AssertUnwindSafe(locked_work)).ok()?
}

fn write_numbers() {
    with_recorder(|recorder| {
        recorder.commands.write_numbers(&mut recorder.journal);
        Some(())
    });
}

fn recorder() -> &'static Mutex<Option<Recorder>> {
    if let Some(recorder) = unsafe { RECORDER.load(Ordering::Acquire).as_ref() } {
        return recorder;
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        start_anew_after_forks();
        write_numbers_at_exit();
    });
    let new = Box::into_raw(Box::new(Mutex::new(Recorder::new())));
    match RECORDER.compare_exchange(null_mut(), new, Ordering::AcqRel, Ordering::Acquire) {
        Ok(_) => unsafe { &*new },
        Err(of_faster_thread) => unsafe {
            drop(Box::from_raw(new));
            &*of_faster_thread
        },
    }
}

/// A child must not count in its parent's lines, nor wait for a lock that one of the parent's threads held.
fn start_anew_after_forks() {
    type Handler = Option<extern "C" fn()>;
    unsafe extern "C" {
        fn pthread_atfork(before: Handler, in_parent: Handler, in_child: Handler) -> c_int;
    }
    extern "C" fn forget_recorder() {
        RECORDER.store(null_mut(), Ordering::Release);
    }
    unsafe { pthread_atfork(None, None, Some(forget_recorder)) };
}

fn write_numbers_at_exit() {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> c_int;
    }
    extern "C" fn write_unless_busy() {
        // The program may exit from a signal's handler, in the very thread that holds the lock.
        let Some(recorder) = (unsafe { RECORDER.load(Ordering::Acquire).as_ref() }) else { return };
        if let Ok(Some(recorder)) = recorder.try_lock().as_deref_mut() {
            let _ = catch_unwind(AssertUnwindSafe(|| recorder.commands.write_numbers(&mut recorder.journal)));
        }
    }
    unsafe { atexit(write_unless_busy) };
}

impl Recorder {
    fn new() -> Option<Recorder> {
        Some(Recorder {
            journal: Journal::new(std::env::var_os(FILE_VARIABLE)?.into()),
            wants_data: std::env::var_os(DATA_VARIABLE).is_some(),
            queues: Queues::default(),
            programs: Programs::default(),
            kernels: Kernels::default(),
            buffers: Buffers::default(),
            commands: Commands::default(),
            pending: Pending::default(),
        })
    }
}
