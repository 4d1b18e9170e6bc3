//! Copies and fills of one stretch of memory, and the counting that all copies share.

use std::cell::Cell;

use super::Buffers;
use super::buffers::Memory;
use crate::api::{self, Handle, In, Out, SUCCESS, Status, driver};
use crate::commands::{CommandId, Family};
use crate::digest::digest_of;
use crate::json::Object;
use crate::pending::{self, Event, Purpose};
use crate::{Recorder, with_recorder};

/// A side that is missing is the host's.
#[derive(Clone, Copy, Default)]
pub struct Transfer {
    pub how: &'static str,
    pub from: Option<Memory>,
    pub to: Option<Memory>,
    /// The digest of the data, where that is at hand. It is never written.
    pub contents: Option<u64>,
}

impl Transfer {
    pub fn to_device(how: &'static str, memory: Memory) -> Transfer {
        Transfer { how, to: Some(memory), ..Transfer::default() }
    }

    pub fn from_device(how: &'static str, memory: Memory) -> Transfer {
        Transfer { how, from: Some(memory), ..Transfer::default() }
    }

    pub fn within_device(from: Memory, to: Memory) -> Transfer {
        Transfer { how: "copy", from: Some(from), to: Some(to), contents: None }
    }
}

impl Recorder {
    pub fn count_transfer(&mut self, queue: Option<Handle>, transfer: Transfer) -> Option<CommandId> {
        let Transfer { how, from, to, .. } = transfer;
        let is_same_data = self.buffers.note_crossing(transfer);
        let is_returned = self.buffers.note_round_trip(transfer);
        let device = queue.and_then(|queue| self.queues.device_of(queue));
        let describe = || {
            Object::new()
                .with("how", how)
                .with_any("device", device)
                .with_any("from", from.as_ref().map(Memory::describe))
                .with_any("to", to.as_ref().map(Memory::describe))
                .with_flag("region", to.or(from).is_some_and(|memory| memory.is_region))
                .with_flag("same_data", is_same_data)
                .with_flag("returned", is_returned)
        };
        let digest = digest_of((how, device, from, to, is_same_data, is_returned));
        self.commands.count(&mut self.journal, Family::Copies(how), digest, describe)
    }
}

impl Buffers {
    /// Says whether the host is sending the data that it has just read, with no launch in between.
    fn note_round_trip(&mut self, transfer: Transfer) -> bool {
        if transfer.how == "read" {
            self.last_read = transfer.contents;
            return false;
        }
        transfer.contents.is_some() && transfer.contents == self.last_read
    }

    /// Says whether the same data went between the host and the same place the last time.
    fn note_crossing(&mut self, transfer: Transfer) -> bool {
        let Some(memory) = transfer.to.xor(transfer.from).filter(|_| transfer.how != "create") else { return false };
        let Some(contents) = transfer.contents else {
            self.last_crossed.remove(&memory.buffer);
            return false;
        };
        let digest = digest_of((memory.offset, memory.bytes, contents));
        self.last_crossed.insert(memory.buffer, digest) == Some(digest)
    }
}

/// Enqueues a copy, and counts it if the driver takes it. A blocking one leaves earlier commands finished.
pub unsafe fn submit(
    queue: Handle,
    blocks: u32,
    event: *mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> Status,
    describe: impl FnOnce(&mut Buffers) -> Option<Transfer>,
) -> Status {
    let mut event = Event::new(event, true);
    let status = enqueue(event.place());
    if status != SUCCESS {
        return status;
    }
    let command = with_recorder(|recorder| {
        let transfer = describe(&mut recorder.buffers)?;
        recorder.buffers.reads_in_background |= blocks == 0 && transfer.from.is_some() && transfer.to.is_none();
        recorder.count_transfer(Some(queue), transfer)
    });
    event.watch(queue, command.map(Purpose::Time));
    if blocks != 0 {
        pending::collect();
    }
    status
}

pub unsafe extern "C" fn read(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    offset: usize,
    bytes: usize,
    host: Out,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let contents = Cell::new(None);
    let enqueue = |event| {
        let status = driver::clEnqueueReadBuffer(queue, buffer, blocks, offset, bytes, host, waits, wait_list, event);
        contents.set((status == SUCCESS && blocks != 0).then(|| digest_at(host, bytes)));
        status
    };
    submit(queue, blocks, event, enqueue, |buffers| {
        let memory = buffers.object(buffer)?.part(offset, bytes);
        Some(Transfer { contents: contents.get(), ..Transfer::from_device("read", memory) })
    })
}

pub unsafe extern "C" fn write(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    offset: usize,
    bytes: usize,
    host: In,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    // Once a write that does not block is enqueued, its data may be freed. So that data is read beforehand.
    let is_ready = blocks == 0 && waits == 0 && is_safe_to_read(buffer, offset, bytes);
    let contents = Cell::new(is_ready.then(|| digest_at(host, bytes)));
    let enqueue = |event| {
        let status = driver::clEnqueueWriteBuffer(queue, buffer, blocks, offset, bytes, host, waits, wait_list, event);
        if status == SUCCESS && blocks != 0 {
            contents.set(Some(digest_at(host, bytes)));
        }
        status
    };
    submit(queue, blocks, event, enqueue, |buffers| {
        let memory = buffers.object(buffer)?.part(offset, bytes);
        Some(Transfer { contents: contents.get(), ..Transfer::to_device("write", memory) })
    })
}

pub unsafe extern "C" fn copy(
    queue: Handle,
    from: Handle,
    to: Handle,
    from_offset: usize,
    to_offset: usize,
    bytes: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue =
        |event| driver::clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, bytes, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| {
        let from = buffers.object(from)?.part(from_offset, bytes);
        Some(Transfer::within_device(from, buffers.object(to)?.part(to_offset, bytes)))
    })
}

pub unsafe extern "C" fn fill(
    queue: Handle,
    buffer: Handle,
    pattern: In,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| {
        driver::clEnqueueFillBuffer(queue, buffer, pattern, pattern_bytes, offset, bytes, waits, wait_list, event)
    };
    submit(queue, 0, event, enqueue, |buffers| {
        Some(Transfer::to_device("fill", buffers.object(buffer)?.part(offset, bytes)))
    })
}

pub unsafe extern "C" fn copy_shared(
    queue: Handle,
    blocks: u32,
    to: Out,
    from: In,
    bytes: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| driver::clEnqueueSVMMemcpy(queue, blocks, to, from, bytes, waits, wait_list, event);
    submit(queue, blocks, event, enqueue, |buffers| {
        match [from, to.cast_const()].map(|pointer| Some(buffers.shared(pointer)?.part(0, bytes))) {
            [Some(from), Some(to)] => Some(Transfer::within_device(from, to)),
            [Some(from), None] => Some(Transfer::from_device("read", from)),
            [None, to] => Some(Transfer::to_device("write", to?)),
        }
    })
}

pub unsafe extern "C" fn fill_shared(
    queue: Handle,
    to: Out,
    pattern: In,
    pattern_bytes: usize,
    bytes: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue =
        |event| driver::clEnqueueSVMMemFill(queue, to, pattern, pattern_bytes, bytes, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| Some(Transfer::to_device("fill", buffers.shared(to)?.part(0, bytes))))
}

/// Whether a write fits its buffer, so that the driver will read all its data, and no earlier read is about to change that.
fn is_safe_to_read(buffer: Handle, offset: usize, bytes: usize) -> bool {
    let check = |recorder: &mut Recorder| {
        let fits = offset.checked_add(bytes)? <= recorder.buffers.object(buffer)?.bytes;
        Some(fits && !recorder.buffers.reads_in_background)
    };
    with_recorder(check) == Some(true)
}

unsafe fn digest_at(host: In, bytes: usize) -> u64 {
    digest_of(api::list(host.cast::<u8>(), bytes))
}
