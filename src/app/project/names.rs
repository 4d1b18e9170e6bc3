//! Finds the names in `kerncast.toml` that no kernel or argument of the project has.
//!
//! Compiling every file of the project would take too long, so the others are searched as text. A name
//! that a macro pastes together is not found that way. So a name that is missing is an error only where
//! it is nearly that of something in the source at hand, whose answer would be wrong, and a warning elsewhere.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Project;
use crate::analysis::Analysis;
use crate::frontend::{Diagnostic, Severity};
use crate::system::files::{FileError, has_extension, read_text_file, visible_entries};

/// Kernels, their headers, and the hosts that may hold them in strings.
const SEARCHED_EXTENSIONS: [&str; 12] = ["cl", "ocl", "opencl", "clh", "h", "hpp", "inc", "c", "cc", "cpp", "rs", "py"];
/// In a larger tree than this, every name gets the benefit of the doubt.
const MAX_SEARCHED_ENTRIES: usize = 20_000;
const MAX_SEARCHED_BYTES: usize = 64 << 20;
/// A name that was missing is not searched for again this soon, as it would be for each file of a folder.
const MISSING_FOR: Duration = Duration::from_secs(1);

/// By folder and name: when the name was last found missing. A name that is present has no time.
static SEARCHED: Mutex<BTreeMap<(PathBuf, String), Option<Instant>>> = Mutex::new(BTreeMap::new());

impl Project {
    /// Gives a warning for each kernel table and each shared argument that matches nothing.
    pub(in crate::app) fn check_names(&self, analysis: &Analysis) -> Result<Vec<Diagnostic>, FileError> {
        let mut warnings = Vec::new();
        let kernels = || analysis.kernels.iter().map(|kernel| kernel.name.as_str());
        for name in self.kernels.keys().filter(|name| kernels().all(|kernel| kernel != *name)) {
            let without_table = kernels().filter(|kernel| !self.kernels.contains_key(*kernel));
            warnings.extend(self.check_name("kernel", name, without_table)?);
        }
        let arguments = || analysis.kernels.iter().flat_map(|kernel| kernel.summary.argument_names());
        for name in self.launch.args.names().filter(|name| arguments().all(|argument| argument != *name)) {
            let without_value = arguments().filter(|argument| self.launch.args.get(argument).is_none());
            warnings.extend(self.check_name("scalar argument", name, without_value)?);
        }
        Ok(warnings)
    }

    /// `candidates` are the names in the source at hand that `name` might be a slip for.
    fn check_name<'a>(
        &self,
        kind: &str,
        name: &str,
        mut candidates: impl Iterator<Item = &'a str>,
    ) -> Result<Option<Diagnostic>, FileError> {
        // Of a lane or a field, such as `size.x`, only the parameter's name stands in the source.
        let word = name.split(['.', '@']).next().unwrap_or(name);
        if is_in_folder(&self.folder, word) {
            return Ok(None);
        }
        let problem = format!("no file of the project has a {kind} `{name}`");
        if let Some(meant) = candidates.find(|candidate| is_slip(name, candidate)) {
            return Err(FileError::new(self.file(), format!("{problem}; did you mean `{meant}`?")));
        }
        let place = self.text.lines().zip(1..).find_map(|(text, line)| Some((text, line, find_word(text, word)?)));
        let (text, line, offset) = place.unwrap_or(("", 1, 0));
        Ok(Some(Diagnostic {
            file: self.file().to_string_lossy().into_owned(),
            line,
            column: text[..offset].chars().count() as u32 + 1,
            severity: Severity::Warning,
            message: format!("{problem}, so this setting is not used"),
            excerpt: Some(text.into()),
        }))
    }
}

fn is_slip(typed: &str, meant: &str) -> bool {
    let most_edits = if meant.len() > 4 { 2 } else { 1 };
    strsim::damerau_levenshtein(&typed.to_lowercase(), &meant.to_lowercase()) <= most_edits
}

fn is_in_folder(folder: &Path, word: &str) -> bool {
    let mut searched = SEARCHED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (folder.to_owned(), word.to_owned());
    match searched.get(&key) {
        Some(None) => true,
        Some(Some(missing_at)) if missing_at.elapsed() < MISSING_FOR => false,
        _ => {
            let is_present = search(folder, word);
            searched.insert(key, (!is_present).then(Instant::now));
            is_present
        }
    }
}

fn search(folder: &Path, word: &str) -> bool {
    let mut bytes = 0;
    for (number, entry) in visible_entries(folder).flatten().enumerate() {
        if number > MAX_SEARCHED_ENTRIES || bytes > MAX_SEARCHED_BYTES {
            return true;
        }
        if has_extension(entry.path(), &SEARCHED_EXTENSIONS) && entry.path().is_file() {
            let text = read_text_file(entry.path()).unwrap_or_default();
            if text.contains(word) && text.lines().any(|line| find_word(without_comment(line), word).is_some()) {
                return true;
            }
            bytes += text.len();
        }
    }
    false
}

fn without_comment(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _)| code)
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_whole =
        |&start: &usize| !text[..start].ends_with(is_letter) && !text[start + word.len()..].starts_with(is_letter);
    text.match_indices(word).map(|(start, _)| start).find(is_whole)
}
