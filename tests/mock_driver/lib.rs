//! An OpenCL driver for tests, which the system's loader opens as it opens a vendor's.
//!
//! The library's file name says what it plays: `emulator+iris-xe.so` has those two platforms of `cards`, in that
//! order. It answers queries as their drivers do, and keeps what is copied to it. It runs no kernel, and gives
//! each the time that `clock` works out.
//!
//! A handle is a pointer to an `Object`. Every function trusts its caller to pass live handles, and memory of the
//! sizes that it states.

mod api;
mod cards;
mod clock;
mod queries;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null;
use std::sync::LazyLock;

use crate::cards::Card;

const SUCCESS: c_int = 0;
const INVALID_VALUE: c_int = -30;

/// The loader finds a driver's functions through the first word of each handle.
#[repr(C)]
struct Object<T> {
    functions: &'static [usize; api::TABLE_LENGTH],
    value: T,
}

/// Each platform has one device, and one handle serves as both.
static PLATFORMS: LazyLock<Vec<Object<Card>>> =
    LazyLock::new(|| own_name().split('+').map(|id| Object::new(Card::named(id))).collect());

impl<T> Object<T> {
    fn new(value: T) -> Object<T> {
        static FUNCTIONS: LazyLock<[usize; api::TABLE_LENGTH]> = LazyLock::new(api::function_table);
        Object { functions: &FUNCTIONS, value }
    }

    fn handle(value: T) -> *mut Object<T> {
        Box::into_raw(Box::new(Object::new(value)))
    }
}

fn own_name() -> String {
    unsafe extern "C" {
        /// The first of the four words that it fills is the path of the file that holds the address.
        fn dladdr(address: *const c_void, about: *mut [*const c_char; 4]) -> c_int;
    }
    let mut about = [null(); 4];
    assert_ne!(unsafe { dladdr(own_name as *const c_void, &mut about) }, 0);
    let path = unsafe { CStr::from_ptr(about[0]) }.to_string_lossy().into_owned();
    Path::new(&path).file_stem().unwrap().to_string_lossy().into_owned()
}

/// Writes a result, unless the caller passed no place for it.
unsafe fn store<T>(place: *mut T, value: T) {
    if !place.is_null() {
        unsafe { place.write(value) };
    }
}

unsafe extern "C" fn platform_ids(room: u32, ids: *mut *const Object<Card>, count: *mut u32) -> c_int {
    for (index, platform) in PLATFORMS.iter().enumerate().take(room as usize) {
        unsafe { ids.add(index).write(platform) };
    }
    unsafe { store(count, PLATFORMS.len() as u32) };
    SUCCESS
}

/// The one function that the loader looks up by name.
#[unsafe(export_name = "clGetExtensionFunctionAddress")]
unsafe extern "C" fn extension_function(name: *const c_char) -> *const c_void {
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => platform_ids as *const c_void,
        b"clGetPlatformInfo" => api::platform_info as *const c_void,
        _ => null(),
    }
}
