//! Reading files, and naming the one that is at fault. [`Destination`](super::destination::Destination) writes them.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use sha2::{Digest, Sha256};

/// The most that a source file, a header or a file of settings may hold.
pub const MAX_FILE_BYTES: usize = 8 << 20;
/// The most that a file of data, such as a matrix, may hold when it is unpacked.
const MAX_DATA_BYTES: u64 = 4 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A file that cannot be read, understood or written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub problem: String,
}

impl FileError {
    pub fn new(path: impl AsRef<Path>, problem: impl Display) -> FileError {
        FileError { path: path.as_ref().into(), problem: problem.to_string().trim_end().into() }
    }
}

/// The folder for what can be made or downloaded again.
pub fn cache_folder() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("kerncast")
}

/// The folder that holds a file, which is `.` for a bare name.
pub fn folder_of(file: &Path) -> &Path {
    match file.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// The hash of the joined parts, in hexadecimal.
pub fn sha256(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// Decodes UTF-8, or UTF-16 with its byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads and decodes up to [`MAX_FILE_BYTES`].
pub fn read_text(reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(decode(&bytes).into_owned())
}

pub fn read_text_file(path: &Path) -> Result<String, FileError> {
    File::open(path).and_then(read_text).map_err(|error| FileError::new(path, error))
}

/// Reads a large file, gzipped or not, or standard input for `-`.
pub fn read_data_file(path: &Path) -> Result<Vec<u8>, FileError> {
    let bytes = read_unpacked(path).map_err(|error| FileError::new(path, error))?;
    if bytes.len() as u64 > MAX_DATA_BYTES {
        return Err(FileError::new(path, format!("it is larger than the limit of {} GiB", MAX_DATA_BYTES >> 30)));
    }
    Ok(bytes)
}

fn read_unpacked(path: &Path) -> io::Result<Vec<u8>> {
    let raw: Box<dyn Read> = if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    unpack(raw)
}

/// All the bytes, through gzip where they are compressed.
pub fn unpack(raw: impl Read) -> io::Result<Vec<u8>> {
    unpack_start(raw, MAX_DATA_BYTES + 1)
}

/// Like [`unpack`], but only the first bytes.
pub fn unpack_start(raw: impl Read, most_bytes: u64) -> io::Result<Vec<u8>> {
    let mut buffered = BufReader::new(raw);
    let is_gzipped = buffered.fill_buf()?.starts_with(&GZIP_MAGIC);
    let unpacked: Box<dyn Read> = if is_gzipped { Box::new(MultiGzDecoder::new(buffered)) } else { Box::new(buffered) };
    let mut bytes = Vec::new();
    unpacked.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Everything in and below a folder in the order of the names, less what is hidden.
pub fn visible_entries(folder: &Path) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> + use<> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The name and the text of each file of a folder that the binary embeds, in the order of the names.
pub fn embedded_texts(folder: &'static include_dir::Dir) -> impl Iterator<Item = (&'static str, &'static str)> {
    folder.files().filter_map(|file| Some((file.path().to_str()?, file.contents_utf8()?)))
}
