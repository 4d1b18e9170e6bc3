//! The one way to write a file.
//!
//! A destination is checked before the work that fills it, and is never one of that work's inputs. What
//! stands at the path stays what it is: a link, a pipe, a device, or a file with its mode and its owner.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use tempfile::NamedTempFile;

use super::files::{FileError, folder_of, is_standard_input};

/// The names of files that are still being written start with this.
pub const DRAFT_PREFIX: &str = ".kerncast-";
/// Linux follows no more links than this either.
const MAX_LINKS: usize = 40;
/// The umask narrows this mode, as it does for any new file.
const NEW_FILE_MODE: u32 = 0o666;
const STANDARD_OUTPUT: &str = "/dev/stdout";

/// A path that may be written to.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
}

impl Destination {
    /// Refuses a path that cannot be written, or that is one of `inputs` under any name. `-` is standard output.
    pub fn new(path: impl Into<PathBuf>, inputs: &[PathBuf]) -> Result<Destination, FileError> {
        let path = path.into();
        let typed = path.as_os_str().as_encoded_bytes();
        if typed.ends_with(b"/") || typed.ends_with(b"/.") {
            return Err(FileError::new(&path, io::Error::from(ErrorKind::IsADirectory)));
        }
        let direct = if is_standard_output(&path) { STANDARD_OUTPUT.into() } else { direct_path(&path) };
        let destination = Destination { path: direct };
        destination.refuse_inputs(inputs)?;
        if !destination.is_standard_output() {
            check_writable(&destination.path).map_err(|error| FileError::new(&path, error))?;
        }
        Ok(destination)
    }

    pub fn is_standard_output(&self) -> bool {
        self.path == Path::new(STANDARD_OUTPUT)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses to overwrite any of these. A caller asks again for inputs that came to light during the work, such as headers.
    pub fn refuse_inputs(&self, inputs: &[PathBuf]) -> Result<(), FileError> {
        match inputs.iter().find(|input| is_same_file(&self.path, input)) {
            Some(input) => {
                let input = if is_standard_input(input) { Path::new("standard input") } else { input };
                let problem = format!("writing here would destroy the input {}; give another file", input.display());
                Err(FileError::new(&self.path, problem))
            }
            None => Ok(()),
        }
    }

    /// Refuses a second result that would replace the first.
    pub fn refuse_sharing(&self, other: &Destination) -> Result<(), FileError> {
        let are_new_and_clash = !self.path.exists() && !other.path.exists() && overlap(&self.path, &other.path);
        let are_both_printed = self.is_standard_output() && other.is_standard_output();
        if are_new_and_clash || are_both_printed || is_same_file(&self.path, &other.path) {
            return Err(FileError::new(&self.path, "two results would be written here; give each a file of its own"));
        }
        Ok(())
    }

    /// Wherever a file can be replaced, a reader sees the old contents or the new, and never a part.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<(), FileError> {
        write(&self.path, bytes.as_ref()).map_err(|error| FileError::new(&self.path, error))
    }
}

pub fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether two paths, which need not exist, lead to one place or one lies inside the other.
pub fn overlap(one: &Path, other: &Path) -> bool {
    let one = real_path(one);
    let other = real_path(other);
    one.starts_with(&other) || other.starts_with(&one)
}

/// The place that a path will lead to once its folders are made. Until then, `new/../old` would hide that `old` exists.
pub fn direct_path(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    let mut pending: Vec<OsString> = path.iter().rev().map(OsString::from).collect();
    let mut links = 0;
    while let Some(part) = pending.pop() {
        if part == ".." && direct.file_name().is_some() && !direct.exists() {
            direct.pop();
            continue;
        }
        direct.push(part);
        // A link to nothing may hold such a detour too.
        if links < MAX_LINKS
            && !direct.exists()
            && let Ok(target) = fs::read_link(&direct)
        {
            links += 1;
            direct.pop();
            pending.extend(target.iter().rev().map(OsString::from));
        }
    }
    if direct.as_os_str().is_empty() { ".".into() } else { direct }
}

/// Checks that files can be made in a folder, which need not exist yet.
pub fn check_folder_writable(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(follow_links(folder))?;
    let existing = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&folder);
    // Permissions alone do not tell, since root passes them in a folder such as /proc.
    match draft_in(existing) {
        Ok(_) => Ok(()),
        Err(error) => Err(io::Error::new(error.kind(), format!("no file can be made in {}", existing.display()))),
    }
}

fn check_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(_) => Ok(access(path, Access::WRITE_OK)?),
        Err(error) if error.kind() == ErrorKind::NotFound => check_folder_writable(folder_of(&follow_links(path))),
        Err(error) => Err(error),
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A file that is opened anew has a position of its own, and what is printed later would overwrite the result.
    if path == Path::new(STANDARD_OUTPUT) || is_same_file(path, Path::new(STANDARD_OUTPUT)) {
        let mut stdout = io::stdout().lock();
        return stdout.write_all(bytes).and_then(|()| stdout.flush());
    }
    let target = follow_links(path);
    let Ok(existing) = fs::metadata(path) else {
        fs::create_dir_all(folder_of(&target))?;
        return replace(&target, bytes, None);
    };
    // A path such as /dev/fd/3 may lead to a file that the shell holds open, and that must not be replaced.
    if !existing.is_file() || is_open_descriptor(&target) {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    // A replacement would part the file from its other names.
    if existing.nlink() > 1 {
        return fs::write(path, bytes);
    }
    match replace(&target, bytes, Some(&existing)) {
        // The file is a mount point, or its folder or its owner is not ours to change.
        Err(error) if cannot_replace(&error) => fs::write(path, bytes),
        outcome => outcome,
    }
}

fn replace(target: &Path, bytes: &[u8], existing: Option<&Metadata>) -> io::Result<()> {
    let mut draft = draft_in(folder_of(target))?;
    if let Some(existing) = existing {
        fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid()))?;
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}

fn cannot_replace(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ResourceBusy | ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .permissions(PermissionsExt::from_mode(NEW_FILE_MODE))
        .tempfile_in(folder)
}

/// Where a chain of symbolic links ends, even if nothing stands there yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&target) {
            Ok(next) if !is_open_descriptor(&target) => target = folder_of(&target).join(next),
            _ => break,
        }
    }
    target
}

/// The absolute path without links, even if its end does not exist yet.
fn real_path(path: &Path) -> PathBuf {
    let direct = Path::new(".").join(direct_path(path));
    for ancestor in direct.ancestors() {
        if let (Ok(real), Ok(rest)) = (fs::canonicalize(ancestor), direct.strip_prefix(ancestor)) {
            return real.join(rest);
        }
    }
    direct
}

fn is_open_descriptor(path: &Path) -> bool {
    fs::canonicalize(folder_of(path)).is_ok_and(|folder| folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// Only a regular file loses anything by being written to.
fn is_same_file(written: &Path, read: &Path) -> bool {
    let read = if is_standard_input(read) { Path::new("/dev/stdin") } else { read };
    match (fs::metadata(written), fs::metadata(read)) {
        (Ok(written), Ok(read)) => written.is_file() && written.dev() == read.dev() && written.ino() == read.ino(),
        _ => false,
    }
}
