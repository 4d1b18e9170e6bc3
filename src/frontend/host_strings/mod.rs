//! OpenCL C as host programs store it: in the strings of C, C++, Rust and Python, and in stringifying macros.
//!
//! A file's lexemes give pieces, pieces are joined into strings, and strings are linked into programs. The compiler
//! gets their text, and every position that it gives is turned back into one of the host file.

mod language;
mod lexer;
mod macros;
mod mapped;
mod names;
mod pieces;
mod programs;
mod statements;
mod strings;
mod unwrapped;
mod values;

use std::collections::BTreeSet;

use itertools::Itertools;

pub use self::language::HostLanguage;
use self::language::{FileRole, host_language};
use self::pieces::HostFile;
pub use self::pieces::{Quoting, StoredText};
use self::programs::{Linker, Problem, StringId};
use self::strings::{HostString, opencl_strings, whole_file};
use self::unwrapped::Assembler;
pub use self::unwrapped::Unwrapped;
use super::LineStarts;
use super::options::BuildOptions;
use super::source::Source;

/// A file with more programs than this is generated, and one of them must be chosen.
pub const MAX_PROGRAMS: usize = 256;
/// OpenCL C has none of these words, and nearly every host program has one.
const HOST_WORDS: [&str; 4] = ["main", "std", "cl_context", "clCreateProgramWithSource"];

/// A string of a host file that defines kernels, and whose text is known.
pub struct StoredProgram {
    /// What [`Source::line`] must be to choose it.
    pub line: u32,
    pub pieces: Vec<StoredText>,
}

/// A host file with its strings of OpenCL C.
struct Host<'a> {
    file: HostFile<'a>,
    lines: LineStarts,
    strings: Vec<HostString<'a>>,
    /// The file is one string and nothing else.
    is_whole: bool,
}

/// The programs in a text whose lines end in `\n`. A text that is OpenCL C itself has none.
pub fn stored_programs(text: &str, named: HostLanguage) -> Vec<StoredProgram> {
    let Some(host) = Host::read(text, named, FileRole::Main) else { return Vec::new() };
    let known = host.strings.iter().filter(|string| string.has_kernel() && string.first_blank.is_none());
    let stored = |string: &HostString| {
        let kernel = string.text.host_offset(string.names.first_kernel.unwrap_or(0));
        StoredProgram { line: host.lines.line_at(kernel), pieces: string.stored.clone() }
    };
    known.map(stored).collect()
}

/// The OpenCL C of a source, unless its text is that already. `text` is the source's, with lines that end in `\n`.
pub fn unwrap_source(source: &Source, text: &str) -> Option<Unwrapped> {
    let named = HostLanguage::of_file_name(&source.name);
    let host = Host::read(text, named, FileRole::Main)?;
    let mut assembler = Assembler::new(&host.file, &host.lines);
    if host.is_whole && host.strings[0].first_blank.is_none() {
        assembler.add(&host.strings[0], 0, &BTreeSet::new());
    } else if host.strings.iter().any(HostString::has_kernel) {
        if let Err(problem) = host.assemble(source, &mut assembler) {
            assembler.report("error", &problem);
        }
    } else if !host.is_surely_host(named) {
        return None;
    }
    Some(assembler.finish(host.guessed_macro()))
}

/// All the OpenCL C in the strings of a header or a prelude, unless its text is that already.
pub fn unwrap_included(name: &str, text: &str) -> Option<Unwrapped> {
    let host = Host::read(text, HostLanguage::of_file_name(name), FileRole::Included)?;
    let is_outside_directives = |string: &HostString| !host.file.lexemes[string.lexemes.start].is_in_directive;
    if !host.is_whole && !host.strings.iter().any(is_outside_directives) {
        return None;
    }
    let mut assembler = Assembler::new(&host.file, &host.lines);
    for (index, string) in host.strings.iter().enumerate().filter(|(_, string)| !string.is_host_macro) {
        match Problem::of_blank(string) {
            Some(problem) => assembler.report("error", &problem),
            None => assembler.add(string, host.previous_end(StringId(index)), &BTreeSet::new()),
        }
    }
    Some(assembler.finish(host.guessed_macro()))
}

impl<'a> Host<'a> {
    fn read(text: &'a str, named: HostLanguage, role: FileRole) -> Option<Host<'a>> {
        let file = HostFile::new(text, host_language(text, named, role)?);
        let pieces = file.pieces();
        let is_whole = file.is_only(&pieces);
        let has_raw_piece = pieces.iter().any(|piece| piece.is_raw);
        let strings = if is_whole { vec![whole_file(&file, pieces)] } else { opencl_strings(&file, pieces) };
        // A kernel may include the text of a format, or of inline assembly.
        if is_whole && role == FileRole::Included && !has_raw_piece && !strings[0].names.is_opencl() {
            return None;
        }
        Some(Host { lines: LineStarts::new(text), file, strings, is_whole })
    }

    fn assemble(&self, source: &Source, assembler: &mut Assembler) -> Result<(), Problem> {
        let mut warnings = Vec::new();
        let roots = self.without_templates(self.chosen_strings(source)?, &mut warnings)?;
        let linker = Linker::new(&self.file, &self.strings, &self.lines, settled_macros(source));
        let programs: Vec<_> = roots.into_iter().map(|root| linker.program(root)).try_collect()?;
        linker.check_independent(&programs)?;

        let shared = linker.shared_strings(&programs);
        let no_macros = BTreeSet::new();
        for &id in programs.iter().flatten().unique_by(|id| id.0) {
            let string = &self.strings[id.0];
            let keeps_macros_to_itself = programs.len() > 1 && !shared.contains(&id);
            let own_macros = if keeps_macros_to_itself { &string.names.macros } else { &no_macros };
            assembler.add(string, self.previous_end(id), own_macros);
            if string.is_edited {
                let message = "the host program calls `replace` on this string, which is read as it stands".into();
                warnings.push(Problem { host_offset: string.start(), message });
            }
        }
        for warning in &warnings {
            assembler.report("warning", warning);
        }
        Ok(())
    }

    /// The strings with the kernels that the source asks for. Those that repeat an earlier one are left out.
    fn chosen_strings(&self, source: &Source) -> Result<Vec<StringId>, Problem> {
        let mut chosen = self.strings.iter().enumerate().filter(|(_, string)| string.has_kernel()).collect_vec();
        let first_start = chosen[0].1.start();
        if let Some(line) = source.line {
            let lines_of = |string: &HostString| self.lines.line_at(string.start())..=self.lines.line_at(string.end());
            let first_lines = chosen.iter().map(|(_, string)| *lines_of(string).start()).take(MAX_PROGRAMS).join(", ");
            chosen.retain(|(_, string)| lines_of(string).contains(&line));
            if chosen.is_empty() {
                let message = format!("no string with a kernel is at line {line}; they start at {first_lines}");
                return Err(Problem { host_offset: first_start, message });
            }
        }
        let has_kernel = |string: &HostString| source.kernel.iter().any(|name| string.names.kernels.contains(name));
        if chosen.iter().any(|(_, string)| has_kernel(string)) {
            chosen.retain(|(_, string)| has_kernel(string));
        }
        let distinct = chosen.into_iter().unique_by(|(_, string)| string.text.as_str().trim());
        let ids = distinct.map(|(index, _)| StringId(index)).collect_vec();
        if ids.len() > MAX_PROGRAMS {
            let message = format!("this file has more than {MAX_PROGRAMS} programs; choose one with --kernel NAME");
            return Err(Problem { host_offset: first_start, message });
        }
        Ok(ids)
    }

    /// A string that the host completes is left out with a warning, or is an error if there is no other.
    fn without_templates(&self, chosen: Vec<StringId>, warnings: &mut Vec<Problem>) -> Result<Vec<StringId>, Problem> {
        let mut known = Vec::new();
        for id in chosen {
            match Problem::of_blank(&self.strings[id.0]) {
                Some(problem) => warnings.push(problem.with("; have the host write the finished text to a file")),
                None => known.push(id),
            }
        }
        if known.is_empty() { Err(warnings.remove(0)) } else { Ok(known) }
    }

    fn previous_end(&self, id: StringId) -> usize {
        id.0.checked_sub(1).map_or(0, |previous| self.strings[previous].end())
    }

    /// Only a file without a variable of the host's can be OpenCL C that calls a macro from elsewhere.
    fn guessed_macro(&self) -> Option<&'a str> {
        self.file.macros.guessed.filter(|_| self.strings.iter().all(|string| string.assignment.is_none()))
    }

    /// Any other file may be OpenCL C whose kernels come from macros or from headers.
    fn is_surely_host(&self, named: HostLanguage) -> bool {
        match named {
            HostLanguage::Rust | HostLanguage::Python => true,
            HostLanguage::Cpp if self.file.lexemes.iter().any(|lexeme| HOST_WORDS.contains(&lexeme.text)) => true,
            HostLanguage::Cpp | HostLanguage::OpenCl => false,
        }
    }
}

/// The macros that the user has defined or undefined, and that no string need supply.
fn settled_macros(source: &Source) -> BTreeSet<String> {
    let options = BuildOptions::parse(&source.options).unwrap_or_default();
    options.macros.iter().filter_map(|(_, text)| text.split(['=', '(']).next()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PART: &str = "[\"'/#*\\\\\n()é\u{a0}%{},;+=n ]|R\"|r#\"|f'''|'''|STR\\(|#define |s|kernel void k\\(\\) \\{";

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(4000))]

        #[test]
        fn every_place_in_the_code_of_any_text_is_in_the_host(parts in proptest::collection::vec(PART, 0..32)) {
            let text = parts.concat();
            for name in ["a.cl", "a.cpp", "a.rs", "a.py"] {
                let source = Source { name: name.into(), ..Source::new("") };
                for unwrapped in unwrap_source(&source, &text).into_iter().chain(unwrap_included(name, &text)) {
                    for (line, number) in unwrapped.code().lines().zip(1..) {
                        let (host_line, host_column) = unwrapped.locate(number, line.len() as u32 + 1);
                        let host_line = text.split('\n').nth(host_line as usize - 1);
                        proptest::prop_assert!(host_line.is_some_and(|line| host_column as usize <= line.len() + 1));
                    }
                }
            }
        }
    }
}
