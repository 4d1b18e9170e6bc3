//! OpenCL's types and constants, and the way from a table of functions to the hooks and the driver.

use std::ffi::c_void;
use std::ptr::null_mut;

/// For each function: `driver::NAME` calls on towards the driver. One with a hook is also exported for preloading, and
/// is listed by `hooks` for the layer.
macro_rules! functions {
    ($($index:literal $name:ident($($parameter:ident: $type:ty),*) -> $result:ty $(=> $hook:path)?;)*) => {
        #[allow(non_snake_case, clippy::unused_unit)]
        pub mod driver {
            use super::*;
            $(pub unsafe fn $name($($parameter: $type),*) -> $result {
                call!(crate::entry::next_function($index, stringify!($name)), ($($parameter: $type),*) -> $result)
            })*
        }

        $(export!($index $name($($parameter: $type),*) -> $result $(=> $hook)?);)*

        pub fn hooks() -> Vec<(usize, usize)> {
            vec![$($(($index, $hook as *const () as usize),)?)*]
        }
    };
}

macro_rules! export {
    ($index:literal $name:ident($($parameter:ident: $type:ty),*) -> $result:ty) => {};
    ($index:literal $name:ident($($parameter:ident: $type:ty),*) -> $result:ty => $hook:path) => {
        #[unsafe(no_mangle)]
        #[allow(clippy::unused_unit)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            if !crate::entry::is_layer() {
                return $hook($($parameter),*);
            }
            call!(crate::entry::loader_function($index, stringify!($name)), ($($parameter: $type),*) -> $result)
        }
    };
}

macro_rules! call {
    ($address:expr, ($($parameter:ident: $type:ty),*) -> $result:ty) => {
        match std::mem::transmute::<usize, Option<unsafe extern "C" fn($($type),*) -> $result>>($address) {
            Some(function) => function($($parameter),*),
            None => <$result as crate::api::Answer>::UNSUPPORTED,
        }
    };
}

mod functions;

pub use self::functions::{driver, hooks};

/// The functions of OpenCL 3.0.
pub const TABLE_LENGTH: usize = 149;

pub const SUCCESS: Status = 0;
pub const PROFILING_INFO_NOT_AVAILABLE: Status = -7;
pub const INVALID_VALUE: Status = -30;
const INVALID_OPERATION: Status = -59;

pub const EVENT_QUEUE: u32 = 0x11d0;
pub const EVENT_STATUS: u32 = 0x11d3;
pub const COMPLETE: Status = 0;
pub const PROFILING_START: u32 = 0x1282;
pub const PROFILING_END: u32 = 0x1283;

pub type Status = i32;
pub type In = *const c_void;
pub type Out = *mut c_void;
pub type Sizes = *const usize;
pub type WaitList = (u32, *const Handle);
/// Any of the `clGet…Info` functions.
type Query = unsafe fn(Handle, u32, usize, Out, *mut usize) -> Status;

/// One of the driver's objects. The recorder never looks inside.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Handle = Handle(0);
}

trait Answer {
    /// What a function gives that the loader lacks.
    const UNSUPPORTED: Self;
}

impl Answer for Status {
    const UNSUPPORTED: Status = INVALID_OPERATION;
}

impl Answer for Handle {
    const UNSUPPORTED: Handle = Handle::NULL;
}

impl Answer for Out {
    const UNSUPPORTED: Out = null_mut();
}

impl Answer for () {
    const UNSUPPORTED: () = ();
}

/// Asks for a number or a handle.
pub unsafe fn value<T: Default>(query: Query, object: Handle, name: u32) -> Option<T> {
    let mut value = T::default();
    (query(object, name, size_of::<T>(), (&raw mut value).cast(), null_mut()) == SUCCESS).then_some(value)
}

/// Asks for an array.
pub unsafe fn values<T: Default + Clone>(query: Query, object: Handle, name: u32) -> Vec<T> {
    let mut bytes = 0;
    if query(object, name, 0, null_mut(), &mut bytes) != SUCCESS || bytes == 0 {
        return Vec::new();
    }
    let mut values = vec![T::default(); bytes.div_ceil(size_of::<T>())];
    if query(object, name, bytes, values.as_mut_ptr().cast(), null_mut()) == SUCCESS { values } else { Vec::new() }
}

/// Asks for a string, which is empty if there is none.
pub unsafe fn text(query: Query, object: Handle, name: u32) -> String {
    String::from_utf8_lossy(&values(query, object, name)).replace('\0', "")
}

/// Answers a query as a driver does.
pub unsafe fn answer(bytes: &[u8], room: usize, value: Out, size: *mut usize) -> Status {
    if !value.is_null() {
        if room < bytes.len() {
            return INVALID_VALUE;
        }
        value.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
    }
    if let Some(size) = size.as_mut() {
        *size = bytes.len();
    }
    SUCCESS
}

/// An array of the program's, which is empty if the pointer is null.
pub unsafe fn list<'a, T>(start: *const T, length: usize) -> &'a [T] {
    if start.is_null() { &[] } else { std::slice::from_raw_parts(start, length) }
}
