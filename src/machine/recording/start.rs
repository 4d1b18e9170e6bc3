//! Starts a program with the recorder in it.

use std::convert::Infallible;
use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};

use super::{FORMAT_NAME, FORMAT_VERSION};
use crate::system::destination::Destination;
use crate::system::files::{FileError, cache_folder, sha256};

const RECORDER: &[u8] = include_bytes!(env!("RECORDER_LIBRARY"));
const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
/// A program that comes from a cache has no source, so the caches of pyopencl and OpenCV are turned off.
const CACHE_SWITCHES: [(&str, &str); 2] = [("PYOPENCL_NO_CACHE", "1"), ("OPENCV_OPENCL_CACHE_ENABLE", "0")];

#[derive(Clone, Copy)]
pub struct RecorderSettings {
    pub summarises_data: bool,
    /// Whether to preload the recorder even if the system's loader has layers.
    pub preloads: bool,
}

/// The program takes the place of this process, so its signals and its exit status are its own.
pub fn run_recorded(
    out: &Path,
    program: &OsStr,
    arguments: &[OsString],
    settings: RecorderSettings,
) -> Result<Infallible, FileError> {
    let mut inputs = vec![find_program(program)?];
    inputs.extend(arguments.iter().map(PathBuf::from));
    let destination = Destination::new(out, &inputs)?;
    if destination.is_standard_output() || destination.path().exists() && !destination.path().is_file() {
        return Err(FileError::new(out, "a recording needs a regular file, since its counts are changed in place"));
    }
    let recorder = unpack_recorder()?;
    destination.write(format!("{{\"format\":\"{FORMAT_NAME}\",\"version\":{FORMAT_VERSION}}}\n"))?;

    let mut command = Command::new(program);
    command.args(arguments);
    command
        .env("KERNCAST_RECORD_FILE", fs::canonicalize(destination.path()).map_err(|error| FileError::new(out, error))?);
    if settings.summarises_data {
        command.env("KERNCAST_RECORD_DATA", "1");
    }
    add_to_list(&mut command, LAYERS_VARIABLE, &recorder);
    if settings.preloads || loader_lacks_layers() {
        add_to_list(&mut command, "LD_PRELOAD", &recorder);
    }
    command.envs(CACHE_SWITCHES.into_iter().filter(|(name, _)| env::var_os(name).is_none()));
    restore_huge_pages();
    Err(FileError::new(program, command.exec()))
}

/// Our allocator turns huge pages off for the process. The program would inherit that, and run slower than it does alone.
fn restore_huge_pages() {
    let status_of_parent = fs::read_to_string(format!("/proc/{}/status", parent_id())).unwrap_or_default();
    if !status_of_parent.contains("THP_enabled:\t0") {
        // SAFETY: this call takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 0_u64, 0_u64, 0_u64, 0_u64) };
    }
}

/// A misspelt name is found out before an earlier recording is replaced.
fn find_program(program: &OsStr) -> Result<PathBuf, FileError> {
    let is_runnable = |path: &PathBuf| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    if program.as_bytes().contains(&b'/') {
        let problem = if Path::new(program).exists() { "it is not a program" } else { "there is no such program" };
        return Some(PathBuf::from(program)).filter(is_runnable).ok_or_else(|| FileError::new(program, problem));
    }
    let folders = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let found = env::split_paths(&folders).map(|folder| folder.join(program)).find(is_runnable);
    found.ok_or_else(|| FileError::new(program, "there is no such program on the PATH"))
}

/// The file stays, since the program and its children may load it at any time.
fn unpack_recorder() -> Result<PathBuf, FileError> {
    let cached = cache_folder().join(format!("recorder-{}.so", &sha256(&[RECORDER])[..16]));
    let is_there = fs::read(&cached).is_ok_and(|bytes| bytes == RECORDER);
    let write = || Destination::new(&cached, &[]).and_then(|destination| destination.write(RECORDER));
    if (is_there || write().is_ok()) && can_be_loaded(&cached) {
        return Ok(cached);
    }
    let unusable = |problem: &dyn std::fmt::Display| {
        let advice = "give XDG_CACHE_HOME a folder that may hold programs, with no space or colon in its path";
        FileError::new(
            env::temp_dir(),
            format!("the recorder cannot be kept here or in the cache: {problem}; {advice}"),
        )
    };
    let file = tempfile::Builder::new().prefix("kerncast-recorder-").suffix(".so").tempfile();
    let file = file.map_err(|error| unusable(&error))?;
    fs::write(&file, RECORDER).map_err(|error| unusable(&error))?;
    if !can_be_loaded(file.path()) {
        return Err(unusable(&"it could not be loaded"));
    }
    file.into_temp_path().keep().map_err(|error| unusable(&error))
}

/// The lists that name it are split at colons and spaces.
fn can_be_loaded(library: &Path) -> bool {
    let has_separator = library.as_os_str().as_bytes().iter().any(|byte| b": ".contains(byte));
    let forbids_programs = statvfs(library).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOEXEC));
    library.is_absolute() && !has_separator && !forbids_programs
}

/// What the user has in the list keeps its place.
fn add_to_list(command: &mut Command, variable: &str, library: &Path) {
    let mut list = env::var_os(variable).unwrap_or_default();
    if !list.is_empty() {
        list.push(":");
    }
    list.push(library);
    command.env(variable, list);
}

/// A loader has no way to tell. But one that has layers holds the name of their variable.
fn loader_lacks_layers() -> bool {
    let loader = system_loader().and_then(|path| fs::read(path).ok());
    loader.is_some_and(|bytes| memchr::memmem::find(&bytes, LAYERS_VARIABLE.as_bytes()).is_none())
}

/// Opening the loader opens no driver.
fn system_loader() -> Option<PathBuf> {
    // SAFETY: the names end in NULs, and `dladdr` fills the structure with pointers that last while the loader is open.
    unsafe {
        let loader = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_LAZY).as_mut()?;
        let function = libc::dlsym(loader, c"clGetPlatformIDs".as_ptr());
        let mut about: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(function, &mut about) != 0 && !about.dli_fname.is_null();
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(about.dli_fname).to_bytes()).into())
    }
}
