//! The two ways in: as a layer of the loader, or preloaded in front of a loader that has no layers.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::api::{self, INVALID_VALUE, SUCCESS, Status, TABLE_LENGTH};

const LAYER_API_VERSION: u32 = 0x4240;
const LAYER_NAME: u32 = 0x4241;
const FIRST_VERSION: u32 = 100;

const RTLD_NEXT: *mut c_void = -1_isize as *mut c_void;
const RTLD_LAZY: c_int = 1;
const RTLD_NOLOAD: c_int = 4;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// The functions of whatever lies below this layer. Once there are any, the preloaded functions only pass calls on.
static BELOW_LAYER: OnceLock<Vec<usize>> = OnceLock::new();
static OF_LOADER: [AtomicUsize; TABLE_LENGTH] = [const { AtomicUsize::new(0) }; TABLE_LENGTH];

#[unsafe(export_name = "clGetLayerInfo")]
unsafe extern "C" fn layer_info(name: u32, room: usize, value: *mut c_void, size: *mut usize) -> Status {
    match name {
        LAYER_API_VERSION => api::answer(&FIRST_VERSION.to_ne_bytes(), room, value, size),
        LAYER_NAME => api::answer(b"kerncast record\0", room, value, size),
        _ => INVALID_VALUE,
    }
}

/// A process may hold several loaders. Each gets a table of its own, and any of them can reach every driver's objects.
#[unsafe(export_name = "clInitLayer")]
unsafe extern "C" fn start_layer(
    length: u32,
    below: *const usize,
    own_length: *mut u32,
    own_table: *mut *const usize,
) -> Status {
    if below.is_null() || own_length.is_null() || own_table.is_null() {
        return INVALID_VALUE;
    }
    let mut table = std::slice::from_raw_parts(below, length as usize).to_vec();
    BELOW_LAYER.get_or_init(|| table.clone());
    for (index, hook) in api::hooks() {
        if let Some(entry) = table.get_mut(index) {
            *entry = hook;
        }
    }
    *own_length = length;
    *own_table = table.leak().as_ptr();
    SUCCESS
}

/// Newer loaders pass over a layer that lacks this function.
#[unsafe(export_name = "clInitLayerWithProperties")]
unsafe extern "C" fn start_layer_with_properties(
    length: u32,
    below: *const usize,
    own_length: *mut u32,
    own_table: *mut *const usize,
    _properties: *const u64,
) -> Status {
    start_layer(length, below, own_length, own_table)
}

/// Everything is in the file already.
#[unsafe(export_name = "clDeinitLayer")]
extern "C" fn end_layer() -> Status {
    SUCCESS
}

pub fn is_layer() -> bool {
    BELOW_LAYER.get().is_some()
}

/// The address of the function that leads on to the driver, or 0.
pub fn next_function(index: usize, name: &str) -> usize {
    match BELOW_LAYER.get() {
        Some(table) => table.get(index).copied().unwrap_or(0),
        None => loader_function(index, name),
    }
}

/// The address of the function that the program would have called without preloading, or 0.
pub fn loader_function(index: usize, name: &str) -> usize {
    let mut address = OF_LOADER[index].load(Ordering::Relaxed);
    if address == 0 {
        address = CString::new(name).map_or(0, |name| unsafe { find_in_loader(&name) } as usize);
        OF_LOADER[index].store(address, Ordering::Relaxed);
    }
    address
}

unsafe fn find_in_loader(name: &CStr) -> *mut c_void {
    let next = dlsym(RTLD_NEXT, name.as_ptr());
    if !next.is_null() {
        return next;
    }
    // A plug-in, such as a module of Python's, keeps its libraries to itself, and may bring a loader of its own.
    let loader = match mapped_loader() {
        Some(path) => dlopen(path.as_ptr(), RTLD_LAZY | RTLD_NOLOAD),
        None => dlopen(c"libOpenCL.so.1".as_ptr(), RTLD_LAZY),
    };
    if loader.is_null() { null_mut() } else { dlsym(loader, name.as_ptr()) }
}

fn mapped_loader() -> Option<CString> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let mut paths = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    CString::new(paths.find(|path| path.contains("/libOpenCL"))?).ok()
}
