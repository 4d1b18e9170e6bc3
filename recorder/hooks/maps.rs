//! Maps. On a device with its own memory, a map brings the data to the host, and the unmap takes back what may have changed.

use std::ptr::null_mut;

use super::Buffers;
use super::buffers::Memory;
use super::copies::{Transfer, submit};
use crate::api::{Handle, INVALID_VALUE, Out, SUCCESS, Sizes, Status, driver};

const WRITE: u64 = 2;
/// The host will replace the contents, and does not get the old ones.
const INVALIDATE: u64 = 4;

#[derive(Clone, Copy)]
pub struct Mapping {
    memory: Memory,
    flags: u64,
}

impl Buffers {
    fn map(&mut self, object: Handle, pointer: Out, mapping: Mapping) -> Transfer {
        self.mappings.entry((object, pointer as usize)).or_default().push(mapping);
        let from = Some(mapping.memory).filter(|_| mapping.flags & INVALIDATE == 0);
        Transfer { how: "map", from, ..Transfer::default() }
    }

    fn unmap(&mut self, object: Handle, pointer: Out) -> Option<Transfer> {
        let key = (object, pointer as usize);
        let open = self.mappings.get_mut(&key)?;
        let mapping = open.pop()?;
        if open.is_empty() {
            self.mappings.remove(&key);
        }
        let to = Some(mapping.memory).filter(|_| mapping.flags & (WRITE | INVALIDATE) != 0);
        Some(Transfer { how: "unmap", to, ..Transfer::default() })
    }
}

pub unsafe extern "C" fn map(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    flags: u64,
    offset: usize,
    bytes: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
    status: *mut Status,
) -> Out {
    let enqueue = |event| {
        driver::clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, bytes, waits, wait_list, event, status)
    };
    submit_map(queue, buffer, blocks, flags, event, enqueue, |buffers| {
        Some(buffers.object(buffer)?.part(offset, bytes))
    })
}

pub unsafe extern "C" fn map_image(
    queue: Handle,
    image: Handle,
    blocks: u32,
    flags: u64,
    origin: Sizes,
    region: Sizes,
    row_pitch: *mut usize,
    slice_pitch: *mut usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
    status: *mut Status,
) -> Out {
    let enqueue = |event| {
        driver::clEnqueueMapImage(
            queue,
            image,
            blocks,
            flags,
            origin,
            region,
            row_pitch,
            slice_pitch,
            waits,
            wait_list,
            event,
            status,
        )
    };
    submit_map(queue, image, blocks, flags, event, enqueue, |buffers| buffers.region(image, region))
}

pub unsafe extern "C" fn unmap(
    queue: Handle,
    memory: Handle,
    pointer: Out,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| driver::clEnqueueUnmapMemObject(queue, memory, pointer, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| buffers.unmap(memory, pointer))
}

pub unsafe extern "C" fn map_shared(
    queue: Handle,
    blocks: u32,
    flags: u64,
    pointer: Out,
    bytes: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| driver::clEnqueueSVMMap(queue, blocks, flags, pointer, bytes, waits, wait_list, event);
    submit(queue, blocks, event, enqueue, |buffers| {
        let memory = buffers.shared(pointer)?.part(0, bytes);
        Some(buffers.map(Handle::NULL, pointer, Mapping { memory, flags }))
    })
}

pub unsafe extern "C" fn unmap_shared(
    queue: Handle,
    pointer: Out,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| driver::clEnqueueSVMUnmap(queue, pointer, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| buffers.unmap(Handle::NULL, pointer))
}

/// A map tells of its failure by a null pointer.
unsafe fn submit_map(
    queue: Handle,
    object: Handle,
    blocks: u32,
    flags: u64,
    event: *mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> Out,
    find_memory: impl FnOnce(&Buffers) -> Option<Memory>,
) -> Out {
    let pointer = std::cell::Cell::new(null_mut());
    let enqueue = |event| {
        pointer.set(enqueue(event));
        if pointer.get().is_null() { INVALID_VALUE } else { SUCCESS }
    };
    submit(queue, blocks, event, enqueue, |buffers| {
        let memory = find_memory(buffers)?;
        Some(buffers.map(object, pointer.get(), Mapping { memory, flags }))
    });
    pointer.get()
}
