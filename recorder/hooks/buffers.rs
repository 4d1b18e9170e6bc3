//! Buffers, images and shared virtual memory.
//!
//! Each gets the lowest number that is free. A loop that makes and frees its buffers then repeats the same commands.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::copies::Transfer;
use super::maps::Mapping;
use crate::api::{self, Handle, In, Out, Status, driver};
use crate::digest::{Table, digest_of};
use crate::json::Object;
use crate::with_recorder;

const MEMORY_TYPE: u32 = 0x1100;
const MEMORY_FLAGS: u32 = 0x1101;
const MEMORY_SIZE: u32 = 0x1102;
const MEMORY_PARENT: u32 = 0x1107;
const MEMORY_OFFSET: u32 = 0x1108;
const IMAGE_PIXEL_SIZE: u32 = 0x1111;
/// The width, the height and the depth.
const IMAGE_SIDES: [u32; 3] = [0x1114, 0x1115, 0x1116];
const TYPE_BUFFER: u32 = 0x10f0;

const KERNEL_WRITE_ONLY: u64 = 1 << 1;
const USE_HOST_MEMORY: u64 = 1 << 3;
const COPY_HOST_MEMORY: u64 = 1 << 5;
const HOST_WRITE_ONLY: u64 = 1 << 7;
const HOST_NO_ACCESS: u64 = 1 << 9;

#[derive(Default)]
pub struct Buffers {
    objects: Table<Handle, MemoryObject>,
    /// Shared virtual memory, by its first address.
    shared: BTreeMap<usize, Memory>,
    numbers_used: u32,
    free_numbers: BinaryHeap<Reverse<u32>>,
    /// By a buffer's number, the digest of what last went between it and the host.
    pub last_crossed: Table<u32, u64>,
    /// The digest of the data that the host read last, from any buffer. A launch ends its use.
    pub last_read: Option<u64>,
    /// The program has started a read that it did not wait for, so its memory may be about to change.
    pub reads_in_background: bool,
    /// By the object and the address. One place may be mapped several times.
    pub mappings: Table<(Handle, usize), Vec<Mapping>>,
}

/// A buffer, or a stretch of one.
#[derive(Clone, Copy, Default, Hash)]
pub struct Memory {
    pub buffer: u32,
    pub offset: usize,
    pub bytes: usize,
    pub image: Option<Image>,
    /// It is a rectangle, of which only the size is known.
    pub is_region: bool,
    pub can_be_summarised: bool,
}

#[derive(Clone, Copy, Hash)]
pub struct Image {
    sides: [usize; 3],
    pub pixel_bytes: usize,
}

struct MemoryObject {
    memory: Memory,
    references: u32,
    /// A sub-buffer, and an image over a buffer, keep that buffer alive.
    parent: Option<Handle>,
}

impl Buffers {
    pub fn object(&self, handle: Handle) -> Option<Memory> {
        Some(self.objects.get(&handle)?.memory)
    }

    /// From this address to the end of its allocation.
    pub fn shared(&self, pointer: In) -> Option<Memory> {
        let (start, whole) = self.shared.range(..=pointer as usize).next_back()?;
        let offset = pointer as usize - start;
        (offset < whole.bytes).then(|| whole.part(offset, whole.bytes - offset))
    }

    fn take_number(&mut self) -> u32 {
        if let Some(Reverse(number)) = self.free_numbers.pop() {
            return number;
        }
        self.numbers_used += 1;
        self.numbers_used - 1
    }

    fn release(&mut self, handle: Handle) -> Option<()> {
        let object = self.objects.get_mut(&handle)?;
        object.references -= 1;
        if object.references == 0 {
            let object = self.objects.remove(&handle)?;
            match object.parent {
                Some(parent) => return self.release(parent),
                None => self.free_numbers.push(Reverse(object.memory.buffer)),
            }
        }
        Some(())
    }

    fn free_shared(&mut self, pointer: Out) -> Option<()> {
        let memory = self.shared.remove(&(pointer as usize))?;
        self.free_numbers.push(Reverse(memory.buffer));
        Some(())
    }
}

impl Memory {
    pub fn part(self, offset: usize, bytes: usize) -> Memory {
        Memory { buffer: self.buffer, offset: self.offset + offset, bytes, ..Memory::default() }
    }

    pub fn describe(&self) -> Object {
        Object::new()
            .with("buffer", self.buffer)
            .with_any("offset", Some(self.offset).filter(|&offset| offset > 0))
            .with("bytes", self.bytes)
            .with_any("image", self.image.as_ref().map(|image| &image.sides[..]))
    }
}

pub unsafe extern "C" fn create(context: Handle, flags: u64, bytes: usize, host: Out, status: *mut Status) -> Handle {
    noted(driver::clCreateBuffer(context, flags, bytes, host, status), host)
}

pub unsafe extern "C" fn create_with_properties(
    context: Handle,
    properties: In,
    flags: u64,
    bytes: usize,
    host: Out,
    status: *mut Status,
) -> Handle {
    noted(driver::clCreateBufferWithProperties(context, properties, flags, bytes, host, status), host)
}

pub unsafe extern "C" fn create_part(buffer: Handle, flags: u64, kind: u32, region: In, status: *mut Status) -> Handle {
    noted(driver::clCreateSubBuffer(buffer, flags, kind, region, status), std::ptr::null_mut())
}

pub unsafe extern "C" fn create_image(
    context: Handle,
    flags: u64,
    format: In,
    shape: In,
    host: Out,
    status: *mut Status,
) -> Handle {
    noted(driver::clCreateImage(context, flags, format, shape, host, status), host)
}

pub unsafe extern "C" fn create_image_with_properties(
    context: Handle,
    properties: In,
    flags: u64,
    format: In,
    shape: In,
    host: Out,
    status: *mut Status,
) -> Handle {
    noted(driver::clCreateImageWithProperties(context, properties, flags, format, shape, host, status), host)
}

pub unsafe extern "C" fn create_image_2d(
    context: Handle,
    flags: u64,
    format: In,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: Out,
    status: *mut Status,
) -> Handle {
    noted(driver::clCreateImage2D(context, flags, format, width, height, row_pitch, host, status), host)
}

pub unsafe extern "C" fn create_image_3d(
    context: Handle,
    flags: u64,
    format: In,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: Out,
    status: *mut Status,
) -> Handle {
    noted(
        driver::clCreateImage3D(context, flags, format, width, height, depth, row_pitch, slice_pitch, host, status),
        host,
    )
}

pub unsafe extern "C" fn retain(memory: Handle) -> Status {
    with_recorder(|recorder| recorder.buffers.objects.get_mut(&memory).map(|object| object.references += 1));
    driver::clRetainMemObject(memory)
}

/// It is forgotten first, since another thread may get the same handle as soon as the driver has freed it.
pub unsafe extern "C" fn release(memory: Handle) -> Status {
    with_recorder(|recorder| recorder.buffers.release(memory));
    driver::clReleaseMemObject(memory)
}

pub unsafe extern "C" fn allocate_shared(context: Handle, flags: u64, bytes: usize, alignment: u32) -> Out {
    let pointer = driver::clSVMAlloc(context, flags, bytes, alignment);
    if !pointer.is_null() {
        with_recorder(|recorder| {
            let memory = Memory { buffer: recorder.buffers.take_number(), bytes, ..Memory::default() };
            recorder.buffers.shared.insert(pointer as usize, memory);
            recorder.count_transfer(None, Transfer::to_device("allocate_shared", memory))
        });
    }
    pointer
}

pub unsafe extern "C" fn free_shared(context: Handle, pointer: Out) {
    with_recorder(|recorder| recorder.buffers.free_shared(pointer));
    driver::clSVMFree(context, pointer);
}

pub unsafe extern "C" fn free_shared_later(
    queue: Handle,
    count: u32,
    pointers: *const Out,
    notify: In,
    user: Out,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    for &pointer in api::list(pointers, count as usize) {
        with_recorder(|recorder| recorder.buffers.free_shared(pointer));
    }
    driver::clEnqueueSVMFree(queue, count, pointers, notify, user, waits, wait_list, event)
}

unsafe fn noted(handle: Handle, host: Out) -> Handle {
    if handle == Handle::NULL {
        return handle;
    }
    let size = |name| api::value::<usize>(driver::clGetMemObjectInfo, handle, name).unwrap_or(0);
    let flags: u64 = api::value(driver::clGetMemObjectInfo, handle, MEMORY_FLAGS).unwrap_or(0);
    let is_buffer = api::value(driver::clGetMemObjectInfo, handle, MEMORY_TYPE) == Some(TYPE_BUFFER);
    let mut memory = Memory {
        buffer: 0,
        offset: size(MEMORY_OFFSET),
        bytes: size(MEMORY_SIZE),
        image: (!is_buffer).then(|| describe_image(handle)),
        is_region: false,
        can_be_summarised: is_buffer && flags & (KERNEL_WRITE_ONLY | HOST_WRITE_ONLY | HOST_NO_ACCESS) == 0,
    };
    let parent = Handle(size(MEMORY_PARENT));
    let is_copied = flags & COPY_HOST_MEMORY != 0 && !host.is_null();
    let contents = (is_copied && is_buffer).then(|| digest_of(api::list(host.cast::<u8>(), memory.bytes)));
    let how = match flags & USE_HOST_MEMORY {
        _ if is_copied => "create_copy",
        0 => "create",
        _ => "create_in_place",
    };
    with_recorder(|recorder| {
        let buffers = &mut recorder.buffers;
        if let Some(whole) = buffers.objects.get_mut(&parent) {
            whole.references += 1;
            memory.buffer = whole.memory.buffer;
            memory.offset += whole.memory.offset;
            buffers.objects.insert(handle, MemoryObject { memory, references: 1, parent: Some(parent) });
            return None;
        }
        memory.buffer = buffers.take_number();
        buffers.objects.insert(handle, MemoryObject { memory, references: 1, parent: None });
        recorder.count_transfer(None, Transfer { contents, ..Transfer::to_device(how, memory) })
    });
    handle
}

unsafe fn describe_image(image: Handle) -> Image {
    let size = |name| api::value::<usize>(driver::clGetImageInfo, image, name).unwrap_or(0).max(1);
    Image { sides: IMAGE_SIDES.map(size), pixel_bytes: size(IMAGE_PIXEL_SIZE) }
}
