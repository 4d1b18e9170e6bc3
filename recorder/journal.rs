//! The file. Lines are added at its end, and the counts in them are then changed where they stand.
//!
//! The changes go through a shared mapping, so they are in the file even if the process is killed.
//! No descriptor is kept, since the program could close it and give its number to a file of its own.

use std::ffi::{c_int, c_ulong, c_void};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::ptr::null_mut;

use crate::digest::Table;
use crate::json::Object;

/// The file is mapped from each multiple of this, for twice this length, so no change crosses the end of a mapping.
const WINDOW_BYTES: u64 = 1 << 20;
const READ_AND_WRITE: c_int = 3;
const SHARED: c_int = 1;
const FILE_SIZE_LIMIT: c_int = 1;

unsafe extern "C" {
    fn mmap(address: *mut c_void, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: isize)
    -> *mut c_void;
    fn process_vm_writev(
        process: c_int,
        from: *const Stretch,
        from_count: c_ulong,
        to: *const Stretch,
        to_count: c_ulong,
        flags: c_ulong,
    ) -> isize;
    fn getrlimit(resource: c_int, soft_and_hard: *mut [c_ulong; 2]) -> c_int;
}

/// C's `iovec`.
#[repr(C)]
struct Stretch {
    address: usize,
    bytes: usize,
}

pub struct Journal {
    path: PathBuf,
    /// The file that the first line went to. A later recording may put another at the path.
    inode: Option<u64>,
    /// Where this process's last line ends. A file that is shorter has been cut.
    end: u64,
    has_failed: bool,
    /// The address of each window, by its number. A file system may have no shared mappings.
    windows: Table<u64, Option<usize>>,
}

impl Journal {
    pub fn new(path: PathBuf) -> Journal {
        Journal { path, inode: None, end: 0, has_failed: false, windows: Table::default() }
    }

    /// Gives the place in the file where the members end. After one failure, nothing more is added.
    pub fn append(&mut self, record: &str, members: &str) -> Option<u64> {
        if self.has_failed {
            return None;
        }
        let mut lines = String::new();
        if self.inode.is_none() {
            let program = std::env::current_exe().unwrap_or_default();
            lines = line("process", Object::new().with("program", &*program.to_string_lossy()).members());
        }
        lines += &line(record, members);
        self.end = self.write_at_end(&lines).map_err(|error| self.stop(&error)).ok()?;
        Some(self.end - "}\n".len() as u64)
    }

    /// Replaces a few bytes of a line that this process added.
    pub fn overwrite(&mut self, place: u64, bytes: &[u8]) {
        let address = self.window(place / WINDOW_BYTES).map(|window| window + (place % WINDOW_BYTES) as usize);
        if address.is_some_and(|address| store_or_fail(address, bytes)) {
            return;
        }
        let written = self.open(false).and_then(|file| {
            check_size_limit(place + bytes.len() as u64)?;
            file.write_all_at(bytes, place)
        });
        if let Err(error) = written {
            self.stop(&error);
        }
    }

    fn stop(&mut self, error: &io::Error) {
        if !std::mem::replace(&mut self.has_failed, true) {
            let _ = writeln!(io::stderr(), "kerncast: the recording stops here: {}: {error}", self.path.display());
        }
    }

    /// One write in append mode keeps the lines of several processes apart.
    fn write_at_end(&mut self, lines: &str) -> io::Result<u64> {
        let mut file = self.open(true)?;
        check_size_limit(file.metadata()?.len() + lines.len() as u64)?;
        if file.write(lines.as_bytes())? < lines.len() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        file.stream_position()
    }

    fn open(&mut self, appends: bool) -> io::Result<File> {
        let file = File::options().read(true).write(true).append(appends).open(&self.path)?;
        let metadata = file.metadata()?;
        if *self.inode.get_or_insert(metadata.ino()) != metadata.ino() {
            return Err(io::Error::other("another file has taken its place"));
        }
        if metadata.len() < self.end {
            return Err(io::Error::other("it has been cut short"));
        }
        Ok(file)
    }

    fn window(&mut self, number: u64) -> Option<usize> {
        if let Some(&known) = self.windows.get(&number) {
            return known;
        }
        let address = self.open(false).ok().and_then(|file| {
            let bytes = 2 * WINDOW_BYTES as usize;
            let offset = (number * WINDOW_BYTES) as isize;
            let address = unsafe { mmap(null_mut(), bytes, READ_AND_WRITE, SHARED, file.as_raw_fd(), offset) };
            Some(address as usize).filter(|&address| address != usize::MAX)
        });
        self.windows.insert(number, address);
        address
    }
}

/// A plain store into a mapping would end the program with `SIGBUS` if the file had been cut short, or the disk were full.
/// So the kernel makes the store, and this tells whether it could.
fn store_or_fail(address: usize, bytes: &[u8]) -> bool {
    let from = Stretch { address: bytes.as_ptr() as usize, bytes: bytes.len() };
    let to = Stretch { address, bytes: bytes.len() };
    let stored = unsafe { process_vm_writev(std::process::id() as c_int, &from, 1, &to, 1, 0) };
    stored == bytes.len() as isize
}

/// A write that ends beyond the limit would end the program with a signal.
fn check_size_limit(end: u64) -> io::Result<()> {
    let mut limits = [c_ulong::MAX; 2];
    unsafe { getrlimit(FILE_SIZE_LIMIT, &mut limits) };
    if end > limits[0] { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

fn line(record: &str, members: &str) -> String {
    format!("{{\"record\":\"{record}\",\"process\":{},{members}}}\n", std::process::id())
}
