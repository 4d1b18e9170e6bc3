//! The file. Lines are added at its end, and the counts in them are then changed where they stand.
//!
//! The changes go through a shared mapping. They cost no system call, and are in the file even if the process is killed.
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
    fn getrlimit(resource: c_int, soft_and_hard: *mut [c_ulong; 2]) -> c_int;
}

pub struct Journal {
    path: PathBuf,
    /// The file that the first line went to. A later recording may put another at the path.
    inode: Option<u64>,
    has_failed: bool,
    /// The address of each window, by its number. A file system may have no shared mappings.
    windows: Table<u64, Option<usize>>,
}

impl Journal {
    pub fn new(path: PathBuf) -> Journal {
        Journal { path, inode: None, has_failed: false, windows: Table::default() }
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
        match self.write_at_end(&lines) {
            Ok(end) => Some(end - "}\n".len() as u64),
            Err(error) => {
                self.has_failed = true;
                let _ = writeln!(io::stderr(), "kerncast: the recording stops here: {}: {error}", self.path.display());
                None
            }
        }
    }

    /// Replaces a few bytes of a line that this process added.
    pub fn overwrite(&mut self, place: u64, bytes: &[u8]) {
        let Some(window) = self.window(place / WINDOW_BYTES) else {
            let _ = self.open(false).and_then(|file| file.write_all_at(bytes, place));
            return;
        };
        let start = (window + (place % WINDOW_BYTES) as usize) as *mut u8;
        // From left to right, a number that grows never starts with a zero, which JSON forbids.
        for (index, &byte) in bytes.iter().enumerate() {
            unsafe { start.add(index).write_volatile(byte) };
        }
    }

    /// One write in append mode keeps the lines of several processes apart.
    fn write_at_end(&mut self, lines: &str) -> io::Result<u64> {
        let mut file = self.open(true)?;
        // A write beyond the limit would end the program with a signal.
        if file.metadata()?.len() + lines.len() as u64 > most_file_bytes() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if file.write(lines.as_bytes())? < lines.len() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        file.stream_position()
    }

    fn open(&mut self, appends: bool) -> io::Result<File> {
        let file = File::options().read(true).write(true).append(appends).open(&self.path)?;
        let inode = file.metadata()?.ino();
        if *self.inode.get_or_insert(inode) != inode {
            return Err(io::Error::other("another file has taken its place"));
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

fn most_file_bytes() -> u64 {
    let mut limits = [c_ulong::MAX; 2];
    unsafe { getrlimit(FILE_SIZE_LIMIT, &mut limits) };
    limits[0]
}

fn line(record: &str, members: &str) -> String {
    format!("{{\"record\":\"{record}\",\"process\":{},{members}}}\n", std::process::id())
}
