//! Kernels without labels, from Debian packages that carry OpenCL C as people write it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::Reader;
use crate::frontend::Source;
use crate::system::files::{cache_folder, read_text, sha256};

/// The packages that the shipped recipe reads.
pub const PACKAGES: [&str; 2] = ["darktable", "ufo-filters-data"];

/// Downloads and unpacks a package into the cache, unless it is there. The folder holds the
/// package's file, whose name has its version, and its contents.
pub fn unpack_package(package: &str) -> io::Result<PathBuf> {
    if !package.starts_with(char::is_alphanumeric) || package.contains('/') {
        return Err(io::Error::other("that is not the name of a package"));
    }
    let folder = cache_folder().join("packages").join(package);
    if !folder.exists() {
        fs::create_dir_all(cache_folder().join("packages"))?;
        let draft = tempfile::tempdir_in(cache_folder().join("packages"))?;
        run(Command::new("apt-get").args(["download", package]).current_dir(draft.path()))?;
        run(Command::new("dpkg-deb").arg("-x").arg(archive(draft.path())?).arg(draft.path()))?;
        fs::rename(draft.path(), &folder)?;
    }
    Ok(folder)
}

/// These kernels only widen the vocabulary, so training goes on without a package that cannot be had.
pub fn read(reader: &mut Reader, package: &str) {
    if let Err(error) = unpack_package(package).and_then(|folder| read_folder(reader, &folder)) {
        tracing::warn!("training without the kernels of the package {package}: {error}");
    }
}

fn read_folder(reader: &mut Reader, folder: &Path) -> io::Result<()> {
    let archive = archive(folder)?;
    let name = archive.file_name().unwrap_or_default().to_string_lossy().into_owned();
    reader.dataset.hashes.insert(name, sha256(&[&fs::read(archive)?]));
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        if entry.path().extension().is_some_and(|extension| extension == "cl") {
            let name = entry.path().to_string_lossy().into_owned();
            reader.add(Source { name, read_disk: true, ..Source::new(read_text(fs::File::open(entry.path())?)?) });
        }
    }
    Ok(())
}

fn archive(folder: &Path) -> io::Result<PathBuf> {
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    paths
        .find(|path| path.extension().is_some_and(|extension| extension == "deb"))
        .ok_or(io::ErrorKind::NotFound.into())
}

fn run(command: &mut Command) -> io::Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| io::Error::other(format!("{program}: {error}")))?;
    let problem = || io::Error::other(format!("{program}: {}", String::from_utf8_lossy(&output.stderr).trim()));
    output.status.success().then_some(()).ok_or_else(problem)
}
