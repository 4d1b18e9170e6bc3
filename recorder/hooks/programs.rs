//! Programs. Each different one is written when it is built, with its headers as they are at that moment.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};

use crate::api::{self, Handle, In, Out, SUCCESS, Sizes, Status, driver};
use crate::digest::{Table, digest_of};
use crate::json::Object;
use crate::{Recorder, headers, with_recorder};

const SOURCE: u32 = 0x1164;
const BINARY_SIZES: u32 = 0x1165;
const BINARIES: u32 = 0x1166;

#[derive(Default)]
pub struct Programs {
    ids: Table<Handle, usize>,
    /// The id of each line, by its digest.
    written: Table<u64, usize>,
    /// The programs that came from a binary.
    loaded: Table<Handle, usize>,
}

impl Programs {
    pub fn id_of(&self, program: Handle) -> Option<usize> {
        self.ids.get(&program).copied()
    }
}

impl Recorder {
    /// Writes a line unless an equal one has been written, and gives its id.
    fn write_once(&mut self, record: &str, line: Object) -> Option<usize> {
        let digest = digest_of((record, line.members()));
        if let Some(&id) = self.programs.written.get(&digest) {
            return Some(id);
        }
        let id = self.programs.written.len();
        self.journal.append(record, line.with("id", id).members())?;
        self.programs.written.insert(digest, id);
        Some(id)
    }

    fn note_program(&mut self, program: Handle, line: Object) -> Option<usize> {
        let id = self.write_once("program", line)?;
        self.programs.ids.insert(program, id);
        Some(id)
    }
}

pub unsafe extern "C" fn create_with_binary(
    context: Handle,
    count: u32,
    devices: *const Handle,
    lengths: Sizes,
    binaries: *const *const u8,
    statuses: *mut Status,
    status: *mut Status,
) -> Handle {
    let program = driver::clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status);
    if program != Handle::NULL {
        let line = Object::new().with("binary", name_of_binary(api::list(*binaries, *lengths)));
        with_recorder(|recorder| {
            let id = recorder.note_program(program, line)?;
            recorder.programs.loaded.insert(program, id)
        });
    }
    program
}

/// The program is noted first, since the driver may call back into code that launches its kernels.
pub unsafe extern "C" fn build(
    program: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    notify: In,
    user: Out,
) -> Status {
    note_source(program, options, &[]);
    driver::clBuildProgram(program, count, devices, options, notify, user)
}

pub unsafe extern "C" fn compile(
    program: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    header_count: u32,
    headers: *const Handle,
    names: *const *const c_char,
    notify: In,
    user: Out,
) -> Status {
    let embedded = api::list(headers, header_count as usize).iter().zip(api::list(names, header_count as usize));
    let embedded: Vec<_> = embedded.map(|(&header, &name)| (owned(name), source_of(header))).collect();
    note_source(program, options, &embedded);
    driver::clCompileProgram(program, count, devices, options, header_count, headers, names, notify, user)
}

pub unsafe extern "C" fn link(
    context: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    part_count: u32,
    parts: *const Handle,
    notify: In,
    user: Out,
    status: *mut Status,
) -> Handle {
    let program = driver::clLinkProgram(context, count, devices, options, part_count, parts, notify, user, status);
    if program != Handle::NULL {
        with_recorder(|recorder| {
            let parts = api::list(parts, part_count as usize).iter();
            let ids: Vec<usize> = parts.filter_map(|&part| recorder.programs.id_of(part)).collect();
            recorder.note_program(program, Object::new().with("parts", &ids[..]))
        });
    }
    program
}

/// A program that fetches a binary is likely to load it again, and the binary's name then leads back to the source.
pub unsafe extern "C" fn info(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status {
    let status = driver::clGetProgramInfo(object, name, room, value, size);
    if status == SUCCESS && name == BINARIES {
        let lengths: Vec<usize> = api::values(driver::clGetProgramInfo, object, BINARY_SIZES);
        let binaries = api::list(value.cast::<*const u8>(), room / size_of::<usize>());
        for binary in binaries.iter().zip(lengths).map(|(&start, length)| api::list(start, length)) {
            let line = Object::new().with("name", name_of_binary(binary));
            with_recorder(|recorder| {
                let program = recorder.programs.id_of(object).filter(|_| !binary.is_empty())?;
                recorder.write_once("binary", line.with("program", program))
            });
        }
    }
    status
}

unsafe fn note_source(program: Handle, options: *const c_char, embedded: &[(String, String)]) {
    let source = source_of(program);
    if source.is_empty() {
        // It came from a binary, which was noted then, or from SPIR-V.
        with_recorder(|recorder| match recorder.programs.loaded.remove(&program) {
            Some(id) => Some(id),
            None => recorder.programs.ids.remove(&program),
        });
        return;
    }
    let options = owned(options);
    let folder = std::env::current_dir().unwrap_or_else(|_| "/".into());
    let mut included: BTreeMap<String, String> =
        embedded.iter().map(|(name, text)| (headers::key(&folder.join(name)), text.clone())).collect();
    headers::gather(&source, &options, &folder, &mut included);
    let mut line = Object::new().with("source", source).with("options", options);
    if !included.is_empty() {
        line = line.with("folder", &*folder.to_string_lossy()).with("headers", included);
    }
    with_recorder(|recorder| {
        recorder.programs.loaded.remove(&program);
        recorder.note_program(program, line)
    });
}

unsafe fn source_of(program: Handle) -> String {
    api::text(driver::clGetProgramInfo, program, SOURCE)
}

fn name_of_binary(binary: &[u8]) -> String {
    format!("{:016x}", digest_of(binary))
}

unsafe fn owned(text: *const c_char) -> String {
    if text.is_null() { String::new() } else { CStr::from_ptr(text).to_string_lossy().into_owned() }
}
