//! Reads `compile_commands.json`, in which a build system lists the command for each file.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::Deserialize;

use super::files::{FileError, decode, read_data_file, read_text_file};

/// A response file may name further ones. With more than this in one command, they name each other.
const MAX_RESPONSE_FILES: usize = 64;

/// The databases that have been read, by path. Each is kept until its file changes.
static DATABASES: Mutex<BTreeMap<PathBuf, Arc<Database>>> = Mutex::new(BTreeMap::new());

/// How one file is compiled.
pub struct CompileCommand {
    /// The paths in the command are relative to this folder.
    pub folder: PathBuf,
    /// The compiler and its arguments, with what each response file holds in the place of its name.
    pub words: Vec<String>,
}

struct Database {
    version: FileVersion,
    /// The entries by the last part of their file's path, so that only a few paths have to be resolved for a look-up.
    entries: HashMap<OsString, Vec<Entry>>,
}

#[derive(PartialEq)]
struct FileVersion {
    modified: Option<SystemTime>,
    bytes: u64,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    #[serde(default)]
    command: String,
}

/// The first command that a database has for a file, whose path has its links resolved.
pub fn command_for(file: &Path, database_path: &Path) -> Result<Option<CompileCommand>, FileError> {
    let database = Database::open(database_path)?;
    for entry in file.file_name().and_then(|name| database.entries.get(name)).into_iter().flatten() {
        let folder = database_path.with_file_name("").join(&entry.directory);
        if fs::canonicalize(folder.join(&entry.file)).is_ok_and(|listed| listed == file) {
            let words = match &entry.arguments {
                Some(arguments) => arguments.clone(),
                None => split(&entry.command, database_path)?,
            };
            let words = with_response_files(words, &folder)?;
            return Ok(Some(CompileCommand { folder, words }));
        }
    }
    Ok(None)
}

impl Database {
    fn open(path: &Path) -> Result<Arc<Database>, FileError> {
        let metadata = path.metadata().map_err(|error| FileError::new(path, error))?;
        let version = FileVersion { modified: metadata.modified().ok(), bytes: metadata.len() };
        // The lock is held while parsing, so that the files of a folder wait for one reading.
        let mut databases = DATABASES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = databases.get(path).filter(|known| known.version == version) {
            return Ok(known.clone());
        }
        let listed: Vec<Entry> =
            serde_json::from_str(&decode(&read_data_file(path)?)).map_err(|error| FileError::new(path, error))?;
        let mut entries: HashMap<OsString, Vec<Entry>> = HashMap::new();
        for entry in listed {
            entries.entry(entry.file.file_name().unwrap_or_default().into()).or_default().push(entry);
        }
        let database = Arc::new(Database { version, entries });
        databases.insert(path.into(), database.clone());
        Ok(database)
    }
}

/// Replaces clang's `@FILE` and nvcc's `--options-file FILE,…` with the words in those files.
fn with_response_files(mut words: Vec<String>, folder: &Path) -> Result<Vec<String>, FileError> {
    // The words are taken from the back, so that a file's own words can be put there in turn.
    words.reverse();
    let mut expanded = Vec::new();
    let mut files_read = 0;
    while let Some(word) = words.pop() {
        let names = if let Some(name) = word.strip_prefix('@') {
            vec![name.to_owned()]
        } else if let Some(list) = word.strip_prefix("--options-file=").or(word.strip_prefix("-optf=")) {
            list.split(',').map(String::from).collect()
        } else if word == "--options-file" || word == "-optf" {
            words.pop().unwrap_or_default().split(',').map(String::from).collect()
        } else {
            expanded.push(word);
            continue;
        };
        for path in names.iter().rev().map(|name| folder.join(name)) {
            files_read += 1;
            if files_read > MAX_RESPONSE_FILES {
                return Err(FileError::new(path, "the response files of compile_commands.json name each other"));
            }
            let text = read_text_file(&path).map_err(|error| {
                FileError::new(&path, format!("{}; compile_commands.json takes options from it", error.problem))
            })?;
            words.extend(split(&text, &path)?.into_iter().rev());
        }
    }
    Ok(expanded)
}

fn split(command: &str, origin: &Path) -> Result<Vec<String>, FileError> {
    shlex::split(&command.replace("\r\n", "\n")).ok_or_else(|| FileError::new(origin, "a quote is never closed"))
}
