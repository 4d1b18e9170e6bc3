//! The functions of OpenCL that kerncast calls.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{copy_nonoverlapping, null_mut};
use std::slice;

use crate::cards::{Card, Fault};
use crate::clock::{self, Launch};
use crate::{INVALID_VALUE, Object, SUCCESS, queries, store};

pub const TABLE_LENGTH: usize = 160;

const DEVICE_NOT_FOUND: c_int = -1;
const DEVICE_NOT_AVAILABLE: c_int = -2;
const OUT_OF_HOST_MEMORY: c_int = -6;
const BUILD_PROGRAM_FAILURE: c_int = -11;
const INVALID_WORK_GROUP_SIZE: c_int = -54;
const INVALID_BUFFER_SIZE: c_int = -61;

const PROGRAM_BUILD_LOG: u32 = 0x1183;
const KERNEL_WORK_GROUP_SIZE: u32 = 0x11B0;
const PROFILING_COMMAND_START: u32 = 0x1282;
const PROFILING_COMMAND_END: u32 = 0x1283;

type Device = *const Object<Card>;
/// A context or a queue.
type Session = *mut Object<&'static Card>;
type Buffer = *mut Object<Vec<u8>>;
/// It holds the command's nanoseconds.
type Event = *mut Object<u64>;
type Unused = *const c_void;

#[derive(Clone)]
struct Program {
    card: &'static Card,
    source: String,
}

struct Kernel {
    program: Program,
    name: String,
    /// The arguments of four bytes, by their place.
    integers: BTreeMap<u32, i32>,
}

/// Each function has the place that `cl_icd.h` gives it.
pub fn function_table() -> [usize; TABLE_LENGTH] {
    let functions: [(usize, *const ()); 26] = [
        (1, platform_info as _),
        (2, device_ids as _),
        (3, device_info as _),
        (4, create_context as _),
        (7, release::<&Card> as _),
        (9, create_queue as _),
        (11, release::<&Card> as _),
        (14, create_buffer as _),
        (18, release::<Vec<u8>> as _),
        (26, create_program as _),
        (29, release::<Program> as _),
        (30, build_program as _),
        (32, program_info as _),
        (33, build_info as _),
        (34, create_kernel as _),
        (37, release::<Kernel> as _),
        (38, set_argument as _),
        (40, kernel_group_info as _),
        (41, succeed as _),
        (44, release::<u64> as _),
        (45, profiling_info as _),
        (46, succeed as _),
        (47, succeed as _),
        (48, read_buffer as _),
        (49, write_buffer as _),
        (59, enqueue_kernel as _),
    ];
    let mut table = [0; TABLE_LENGTH];
    for (place, function) in functions {
        table[place] = function as usize;
    }
    table
}

/// Answers a query in the way that all of OpenCL's do.
unsafe fn answer(bytes: Option<Vec<u8>>, room: usize, value: *mut u8, size: *mut usize) -> c_int {
    let Some(bytes) = bytes.filter(|bytes| value.is_null() || bytes.len() <= room) else { return INVALID_VALUE };
    if !value.is_null() {
        unsafe { copy_nonoverlapping(bytes.as_ptr(), value, bytes.len()) };
    }
    unsafe { store(size, bytes.len()) };
    SUCCESS
}

unsafe fn created<T>(outcome: Result<T, c_int>, status: *mut c_int) -> *mut Object<T> {
    unsafe { store(status, outcome.as_ref().err().copied().unwrap_or(SUCCESS)) };
    outcome.map_or(null_mut(), Object::handle)
}

unsafe fn completed(nanoseconds: u64, event: *mut Event) -> c_int {
    if !event.is_null() {
        unsafe { event.write(Object::handle(nanoseconds)) };
    }
    SUCCESS
}

/// Nothing is ever retained, so the first release is the last.
unsafe extern "C" fn release<T>(handle: *mut Object<T>) -> c_int {
    drop(unsafe { Box::from_raw(handle) });
    SUCCESS
}

/// Every command is complete when it has been enqueued, so there is nothing to flush or wait for.
extern "C" fn succeed() -> c_int {
    SUCCESS
}

pub unsafe extern "C" fn platform_info(id: Device, query: u32, room: usize, value: *mut u8, size: *mut usize) -> c_int {
    unsafe { answer(queries::of_platform(&(*id).value, query), room, value, size) }
}

unsafe extern "C" fn device_ids(platform: Device, types: u64, room: u32, ids: *mut Device, count: *mut u32) -> c_int {
    let card = unsafe { &(*platform).value };
    match card.fault {
        Some(Fault::ListsNothing) => return OUT_OF_HOST_MEMORY,
        Some(Fault::Crashes) => std::process::abort(),
        _ if card.device_type & types == 0 => return DEVICE_NOT_FOUND,
        _ => {}
    }
    if room > 0 {
        unsafe { ids.write(platform) };
    }
    unsafe { store(count, 1) };
    SUCCESS
}

unsafe extern "C" fn device_info(id: Device, query: u32, room: usize, value: *mut u8, size: *mut usize) -> c_int {
    unsafe { answer(queries::of_device(&(*id).value, query), room, value, size) }
}

unsafe extern "C" fn create_context(
    _properties: Unused,
    _count: u32,
    devices: *const Device,
    _callback: Unused,
    _data: Unused,
    status: *mut c_int,
) -> Session {
    let card = unsafe { &(**devices).value };
    let outcome = if card.fault == Some(Fault::OpensNothing) { Err(DEVICE_NOT_AVAILABLE) } else { Ok(card) };
    unsafe { created(outcome, status) }
}

unsafe extern "C" fn create_queue(context: Session, _device: Device, _properties: u64, status: *mut c_int) -> Session {
    unsafe { created(Ok((*context).value), status) }
}

unsafe extern "C" fn create_buffer(
    context: Session,
    _flags: u64,
    bytes: usize,
    _host: Unused,
    status: *mut c_int,
) -> Buffer {
    let fits = bytes as u64 <= unsafe { (*context).value }.most_buffer_bytes;
    unsafe { created(if fits { Ok(vec![0; bytes]) } else { Err(INVALID_BUFFER_SIZE) }, status) }
}

unsafe extern "C" fn create_program(
    context: Session,
    count: u32,
    parts: *const *const u8,
    lengths: *const usize,
    status: *mut c_int,
) -> *mut Object<Program> {
    let mut source = String::new();
    for index in 0..count as usize {
        source += &String::from_utf8_lossy(unsafe { slice::from_raw_parts(*parts.add(index), *lengths.add(index)) });
    }
    unsafe { created(Ok(Program { card: (*context).value, source }), status) }
}

impl Program {
    fn build_error(&self) -> Option<String> {
        let needs = [("double", "cl_khr_fp64"), ("half", "cl_khr_fp16")];
        let is_missing = |(ty, extension): &(&str, &str)| self.source.contains(ty) && !self.card.has(extension);
        needs.into_iter().find(is_missing).map(|(ty, extension)| format!("the type {ty} needs {extension}"))
    }

    /// Wide vectors stand in for whatever makes a real kernel need many registers.
    fn most_group_items(&self) -> usize {
        let is_heavy = ["float4", "float8", "float16", "double4"].iter().any(|ty| self.source.contains(ty));
        if is_heavy { 128 } else { 256 }
    }
}

unsafe extern "C" fn build_program(program: *mut Object<Program>) -> c_int {
    unsafe { &(*program).value }.build_error().map_or(SUCCESS, |_| BUILD_PROGRAM_FAILURE)
}

/// Whatever is asked, the answer is an empty list of kernels' names.
unsafe extern "C" fn program_info(
    _program: Unused,
    _query: u32,
    room: usize,
    value: *mut u8,
    size: *mut usize,
) -> c_int {
    unsafe { answer(Some(queries::text("")), room, value, size) }
}

unsafe extern "C" fn build_info(
    program: *mut Object<Program>,
    _device: Device,
    query: u32,
    room: usize,
    value: *mut u8,
    size: *mut usize,
) -> c_int {
    let log = unsafe { &(*program).value }.build_error().unwrap_or_default();
    unsafe { answer((query == PROGRAM_BUILD_LOG).then(|| queries::text(&log)), room, value, size) }
}

unsafe extern "C" fn create_kernel(
    program: *mut Object<Program>,
    name: *const c_char,
    status: *mut c_int,
) -> *mut Object<Kernel> {
    let program = unsafe { &(*program).value }.clone();
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
    unsafe { created(Ok(Kernel { program, name, integers: BTreeMap::new() }), status) }
}

unsafe extern "C" fn set_argument(kernel: *mut Object<Kernel>, place: u32, size: usize, value: *const i32) -> c_int {
    if size == size_of::<i32>() && !value.is_null() {
        unsafe { (*kernel).value.integers.insert(place, value.read_unaligned()) };
    }
    SUCCESS
}

unsafe extern "C" fn kernel_group_info(
    kernel: *mut Object<Kernel>,
    _device: Device,
    query: u32,
    room: usize,
    value: *mut u8,
    size: *mut usize,
) -> c_int {
    let items = unsafe { &(*kernel).value }.program.most_group_items();
    unsafe { answer((query == KERNEL_WORK_GROUP_SIZE).then(|| items.to_ne_bytes().into()), room, value, size) }
}

unsafe extern "C" fn profiling_info(event: Event, query: u32, room: usize, value: *mut u8, size: *mut usize) -> c_int {
    const START: u64 = 1_000_000_000;
    let nanoseconds = match query {
        PROFILING_COMMAND_START => Some(START),
        PROFILING_COMMAND_END => Some(START + unsafe { (*event).value }),
        _ => None,
    };
    unsafe { answer(nanoseconds.map(|time| time.to_ne_bytes().into()), room, value, size) }
}

unsafe extern "C" fn read_buffer(
    _queue: Session,
    buffer: Buffer,
    _blocking: u32,
    offset: usize,
    bytes: usize,
    host: *mut u8,
    _wait_count: u32,
    _wait_list: Unused,
    event: *mut Event,
) -> c_int {
    let contents = unsafe { &(*buffer).value };
    let Some(part) = contents.get(offset..offset + bytes) else { return INVALID_VALUE };
    unsafe { slice::from_raw_parts_mut(host, bytes) }.copy_from_slice(part);
    unsafe { completed(0, event) }
}

unsafe extern "C" fn write_buffer(
    _queue: Session,
    buffer: Buffer,
    _blocking: u32,
    offset: usize,
    bytes: usize,
    host: *const u8,
    _wait_count: u32,
    _wait_list: Unused,
    event: *mut Event,
) -> c_int {
    let contents = unsafe { &mut (*buffer).value };
    let Some(part) = contents.get_mut(offset..offset + bytes) else { return INVALID_VALUE };
    part.copy_from_slice(unsafe { slice::from_raw_parts(host, bytes) });
    unsafe { completed(0, event) }
}

unsafe extern "C" fn enqueue_kernel(
    _queue: Session,
    kernel: *mut Object<Kernel>,
    dimensions: u32,
    _offset: Unused,
    global: *const usize,
    local: *const usize,
    _wait_count: u32,
    _wait_list: Unused,
    event: *mut Event,
) -> c_int {
    let Kernel { program, name, integers } = unsafe { &(*kernel).value };
    let global = unsafe { slice::from_raw_parts(global, dimensions as usize) };
    let local = if local.is_null() { &[] } else { unsafe { slice::from_raw_parts(local, dimensions as usize) } };
    let group_items: usize = local.iter().product();
    let divides = global.iter().zip(local).all(|(global, local)| global.is_multiple_of(*local));
    if !divides || group_items > program.most_group_items() {
        return INVALID_WORK_GROUP_SIZE;
    }
    let launch = Launch {
        kernel: name,
        source: &program.source,
        items: global.iter().product::<usize>() as f64,
        group_items: group_items as f64,
        integers,
    };
    unsafe { completed((clock::seconds(&program.card.speeds, &launch) * 1e9) as u64, event) }
}
