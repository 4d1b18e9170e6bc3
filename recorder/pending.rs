//! Commands that the device has yet to finish. Their events are polled after the program has waited, and never waited for.

use std::collections::VecDeque;
use std::ptr::null_mut;

use crate::api::{self, COMPLETE, Handle, SUCCESS, Status, driver};
use crate::commands::CommandId;
use crate::digest::Table;
use crate::summary::Snapshot;
use crate::{with_recorder, write_numbers};

/// Beyond this many events, commands go untimed until some have finished.
const MOST_EVENTS: usize = 16_384;
/// In a program that seldom waits, the events are polled each time that this many have been added.
const POLL_EVERY: usize = 64;

#[derive(Default)]
pub struct Pending {
    by_queue: Table<Handle, VecDeque<Watched>>,
    events: usize,
    added: usize,
}

/// It holds a reference to its event.
struct Watched {
    event: Handle,
    purpose: Purpose,
}

pub enum Purpose {
    Time(CommandId),
    Summary(Snapshot),
}

/// The event of one command: the program's, or one that is asked for in its place.
pub struct Event {
    of_program: *mut Handle,
    own: Handle,
    is_wanted: bool,
}

impl Pending {
    pub fn has_room(&self) -> bool {
        self.events < MOST_EVENTS
    }
}

impl Event {
    pub fn new(of_program: *mut Handle, is_wanted: bool) -> Event {
        Event { of_program, own: Handle::NULL, is_wanted }
    }

    /// What to give the driver.
    pub fn place(&mut self) -> *mut Handle {
        if self.is_wanted && self.of_program.is_null() { &mut self.own } else { self.of_program }
    }

    /// For a command that the driver has accepted.
    pub unsafe fn watch(self, queue: Handle, purpose: Option<Purpose>) {
        if !self.is_wanted {
            return;
        }
        let event = self.of_program.as_ref().copied().unwrap_or(self.own);
        if event == Handle::NULL || !self.of_program.is_null() && driver::clRetainEvent(event) != SUCCESS {
            return;
        }
        let added = with_recorder(|recorder| {
            let pending = &mut recorder.pending;
            let purpose = purpose.filter(|purpose| pending.has_room() || matches!(purpose, Purpose::Summary(_)))?;
            pending.by_queue.entry(queue).or_default().push_back(Watched { event, purpose });
            pending.events += 1;
            pending.added += 1;
            Some(pending.added)
        });
        match added {
            Some(added) if added % POLL_EVERY == 0 => poll(),
            Some(_) => {}
            None => _ = driver::clReleaseEvent(event),
        }
    }
}

/// For when the program has waited: notes what has finished, and brings the file up to date.
pub unsafe fn collect() {
    poll();
    write_numbers();
}

/// Notes what has finished. Each queue is followed up to its first unfinished command.
unsafe fn poll() {
    let taken = with_recorder(|recorder| {
        let by_queue = &mut recorder.pending.by_queue;
        (!by_queue.is_empty()).then(|| std::mem::take(by_queue))
    });
    for (queue, mut watched) in taken.into_iter().flatten() {
        let mut finished = 0;
        while let Some(status) =
            watched.front().map(|first| status_of(first.event)).filter(|&status| status <= COMPLETE)
        {
            let Some(Watched { event, purpose }) = watched.pop_front() else { break };
            match purpose {
                Purpose::Time(command) if status == COMPLETE => note_time(command, event),
                Purpose::Time(_) => {}
                Purpose::Summary(snapshot) => snapshot.finish(status == COMPLETE),
            }
            driver::clReleaseEvent(event);
            finished += 1;
        }
        with_recorder(|recorder| {
            recorder.pending.events -= finished;
            if !watched.is_empty() {
                let newer = recorder.pending.by_queue.entry(queue).or_default();
                watched.append(newer);
                *newer = watched;
            }
            Some(())
        });
    }
}

/// A command that failed has a negative status.
unsafe fn status_of(event: Handle) -> Status {
    api::value(driver::clGetEventInfo, event, api::EVENT_STATUS).unwrap_or(-1)
}

unsafe fn note_time(command: CommandId, event: Handle) {
    let moment = |name| {
        let mut moment = 0_u64;
        let status = driver::clGetEventProfilingInfo(event, name, 8, (&raw mut moment).cast(), null_mut());
        (status == SUCCESS).then_some(moment)
    };
    let Some((start, end)) = moment(api::PROFILING_START).zip(moment(api::PROFILING_END)) else { return };
    with_recorder(|recorder| {
        recorder.commands.add_time(&mut recorder.journal, command, end.checked_sub(start)?);
        Some(())
    });
}
