//! Finds the settings in `kerncast.toml` that no kernel of the project has a use for.
//!
//! The other files are only searched as text, which can miss what macros make. So a name that is missing is an error only
//! where it stands nowhere and is nearly that of something in the source at hand, and a warning elsewhere.

use std::fs;

use super::Project;
use super::kernel_tables::{covers, plain_word};
use super::search::{Presence, Wanted, find_in_folder};
use crate::analysis::Analysis;
use crate::frontend::{Diagnostic, Severity};
use crate::launch::Launch;
use crate::system::files::FileError;

impl Project {
    /// Gives a warning for each kernel table and each shared argument, trip count or share that matches nothing.
    pub(in crate::app) fn check_names(&self, analysis: &Analysis) -> Result<Vec<Diagnostic>, FileError> {
        let mut warnings = Vec::new();
        let kernels = || analysis.kernels.iter().map(|kernel| kernel.name.as_str());
        for (name, settings) in &self.kernels {
            let covered: Vec<_> = analysis.kernels.iter().filter(|kernel| covers(name, &kernel.name)).collect();
            if covered.is_empty() {
                let without_table = kernels().filter(|kernel| self.tables_of(kernel).is_empty());
                warnings.extend(self.check_name("kernel", Wanted::Kernel, name, without_table.map(plain_word))?);
            } else if covered.iter().any(|kernel| kernel.name != *name) {
                // The resolver gives each instance only what it has a use for, so it would not notice a slip.
                let summaries: Vec<_> = covered.iter().map(|kernel| &kernel.summary).collect();
                let in_table = |error| FileError::new(self.file(), format!("[kernels.{name:?}]: {error}"));
                settings.launch.check_is_used(&summaries).map_err(in_table)?;
            }
        }
        let arguments = || analysis.kernels.iter().flat_map(|kernel| kernel.summary.argument_names());
        for name in self.launch.args.names().filter(|name| arguments().all(|argument| argument != *name)) {
            let without_value = arguments().filter(|argument| self.launch.args.get(argument).is_none());
            warnings.extend(self.check_name("scalar argument", Wanted::Scalar, name, without_value)?);
        }
        warnings.extend(self.check_lines(analysis));
        self.check_shared_sizes(analysis)?;
        Ok(warnings)
    }

    /// `candidates` are the names in the source at hand that `name` might be a slip for.
    fn check_name<'a>(
        &self,
        kind: &str,
        wanted: fn(String) -> Wanted,
        name: &str,
        mut candidates: impl Iterator<Item = &'a str>,
    ) -> Result<Option<Diagnostic>, FileError> {
        let word = plain_word(name);
        let presence = find_in_folder(&self.folder, wanted(word.into()));
        if presence == Presence::Found {
            return Ok(None);
        }
        let problem = format!("no file of the project has a {kind} `{name}`");
        if presence == Presence::Absent
            && let Some(meant) = candidates.find(|candidate| is_slip(name, candidate))
        {
            return Err(FileError::new(self.file(), format!("{problem}; did you mean `{meant}`?")));
        }
        Ok(Some(self.unused(word, &problem)))
    }

    fn check_lines(&self, analysis: &Analysis) -> Vec<Diagnostic> {
        // Within the kernels at hand, the analysis knows better than a search of the text.
        let known_file = |line: u32| {
            let mut spans = analysis.kernels.iter().map(|kernel| kernel.span);
            let [first, _] = spans.find(|[first, last]| (first.line..=last.line).contains(&line))?;
            fs::canonicalize(&analysis.files[first.file as usize]).ok()
        };
        let mut warnings = Vec::new();
        for &line in self.launch.trips.keys() {
            let is_used = analysis.kernels.iter().any(|kernel| kernel.summary.has_loop_at(line));
            if !is_used && !self.has(Wanted::Loop { line, except: known_file(line) }) {
                let problem = format!("no file of the project has a loop that depends on data at line {line}");
                warnings.push(self.unused("trips", &problem));
            }
        }
        for &line in self.launch.shares.keys() {
            let is_used = analysis.kernels.iter().any(|kernel| kernel.summary.has_branch_at(line));
            if !is_used && !self.has(Wanted::Branch { line, except: known_file(line) }) {
                let problem = format!("no file of the project has a branch on data at line {line}");
                warnings.push(self.unused("shares", &problem));
            }
        }
        warnings
    }

    /// Refuses a size such as `[16,777,216]`, unless some kernel of the project has that many dimensions.
    fn check_shared_sizes(&self, analysis: &Analysis) -> Result<(), FileError> {
        let dimensions = self.launch.global.len().max(self.launch.grid.len());
        if dimensions < 2 {
            return Ok(());
        }
        let sizes = Launch { args: Default::default(), trips: [].into(), shares: [].into(), ..self.launch.clone() };
        match sizes.check_is_used(&analysis.summaries()) {
            Err(error) if !self.has(Wanted::Dimension(dimensions - 1)) => Err(FileError::new(self.file(), error)),
            _ => Ok(()),
        }
    }

    fn has(&self, wanted: Wanted) -> bool {
        find_in_folder(&self.folder, wanted) == Presence::Found
    }

    /// A warning at the first place where the file has this word.
    fn unused(&self, word: &str, problem: &str) -> Diagnostic {
        let place = self.text.lines().zip(1..).find_map(|(text, line)| Some((text, line, find_word(text, word)?)));
        let (text, line, offset) = place.unwrap_or(("", 1, 0));
        Diagnostic {
            file: self.file().to_string_lossy().into_owned(),
            line,
            column: text[..offset].chars().count() as u32 + 1,
            severity: Severity::Warning,
            message: format!("{problem}, so this setting is not used"),
            excerpt: Some(text.into()),
            is_from_clang: false,
        }
    }
}

fn is_slip(typed: &str, meant: &str) -> bool {
    let most_edits = if meant.len() > 4 { 2 } else { 1 };
    strsim::damerau_levenshtein(&typed.to_lowercase(), &meant.to_lowercase()) <= most_edits
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_whole =
        |&start: &usize| !text[..start].ends_with(is_letter) && !text[start + word.len()..].starts_with(is_letter);
    text.match_indices(word).map(|(start, _)| start).find(is_whole)
}
