//! Joins the pieces of a host file into the strings that its program would hold, and keeps those with OpenCL C.

use std::collections::BTreeSet;
use std::ops::Range;

use super::language::HostLanguage;
use super::lexer::{LexemeKind, code_lexemes};
use super::mapped::MappedText;
use super::names::Names;
use super::pieces::{HostFile, Piece, Quoting, StoredText};
use super::statements::{Assignment, Change, assignment_before, change_of, changes_by_variable, is_docstring};
use super::values::{format_braces, format_percents, has_doubled_percent};

#[derive(Default)]
pub struct HostString<'a> {
    pub text: MappedText,
    pub names: Names,
    pub lexemes: Range<usize>,
    pub stored: Vec<StoredText>,
    pub assignment: Option<Assignment<'a>>,
    /// Where the host puts in something that is known only when it runs.
    pub first_blank: Option<usize>,
    /// The host calls `replace` on it.
    pub is_edited: bool,
    pub takes_host_macros: bool,
    /// It is no string, but a `#define` of the host's own.
    pub is_host_macro: bool,
    ending: Ending,
}

/// How the text of a string ends so far.
#[derive(Default)]
struct Ending {
    open_brackets: isize,
    is_in_declaration: bool,
    is_in_directive: bool,
}

/// The strings that hold OpenCL C, in the order of the file, and then the host's macros if any string takes them.
pub fn opencl_strings<'a>(file: &HostFile<'a>, pieces: Vec<Piece>) -> Vec<HostString<'a>> {
    let mut strings: Vec<HostString> = Vec::new();
    for piece in pieces {
        let assignment = assignment_before(file, piece.lexemes.start);
        match strings.last_mut().filter(|last| last.goes_on_with(file, &piece, assignment)) {
            Some(last) => last.add(file, piece),
            None => {
                let mut string = HostString { lexemes: piece.lexemes.clone(), assignment, ..HostString::default() };
                string.add(file, piece);
                strings.push(string);
            }
        }
    }
    strings.retain(|string| !is_docstring(file, &string.lexemes));

    let changes = changes_by_variable(file);
    for string in &mut strings {
        let variable = string.assignment.and_then(|assignment| changes.get(assignment.variable));
        let mut own_changes = variable.cloned().unwrap_or_default();
        own_changes.extend(change_of(file, &string.lexemes));
        string.finish(&own_changes);
    }
    strings.retain(HostString::is_opencl);
    if strings.iter().any(|string| string.takes_host_macros) {
        strings.extend(host_macros(file));
    }
    strings
}

/// The one string of a file that holds nothing else. The directives around its pieces stay, as OpenCL C.
pub fn whole_file<'a>(file: &HostFile<'a>, pieces: Vec<Piece>) -> HostString<'a> {
    let mut string = HostString::default();
    let mut directives = file.macros.directives.iter().peekable();
    for piece in pieces.into_iter().filter(|piece| !file.is_in_directive(piece)) {
        while let Some(directive) = directives.next_if(|directive| directive.start < piece.lexemes.end) {
            if directive.start < piece.lexemes.start {
                string.add_directive(file, directive);
            }
        }
        string.add(file, piece);
    }
    for directive in directives {
        string.add_directive(file, directive);
    }
    string.finish(&BTreeSet::new());
    string
}

fn host_macros<'a>(file: &HostFile<'a>) -> Vec<HostString<'a>> {
    let mut strings = Vec::new();
    for directive in file.macros.directives.iter().filter(|directive| file.word(directive.start + 1) == "define") {
        let mut string = HostString { lexemes: directive.clone(), ..HostString::default() };
        string.add_directive(file, directive);
        string.finish(&BTreeSet::new());
        strings.push(HostString { is_host_macro: true, takes_host_macros: true, ..string });
    }
    strings
}

impl HostString<'_> {
    pub fn has_kernel(&self) -> bool {
        !self.is_host_macro && self.names.first_kernel.is_some()
    }

    /// Where its text starts in the host file.
    pub fn start(&self) -> usize {
        self.stored.first().map_or(self.text.host_offset(0), |stored| stored.bytes.start)
    }

    pub fn end(&self) -> usize {
        self.stored.last().map_or(self.start(), |stored| stored.bytes.end)
    }

    /// A message may speak of a `kernel void` too, but gives it no body.
    fn is_opencl(&self) -> bool {
        let has_body = self.text.as_str().contains('{') || self.first_blank.is_some();
        self.names.is_opencl() && (has_body || !self.has_kernel())
    }

    fn goes_on_with(&self, file: &HostFile, piece: &Piece, assignment: Option<Assignment>) -> bool {
        let gap = &file.lexemes[self.lexemes.end..piece.lexemes.start];
        let words: Vec<&str> = gap.iter().map(|lexeme| lexeme.text).collect();
        let text = piece.value.as_str();
        match words[..] {
            [] | ["+" | "<<"] | ["<<", "endl", "<<"] | ["<<", "std", "::", "endl", "<<"] => true,
            // A list holds the lines of one program, or whole programs, or other things beside a program.
            [","] => {
                let looks_like_code = |text: &str| text.contains(['\n', ';', '{', '}', '#', '(']);
                let is_next_program = || self.stored.len() == 1 && self.ending.is_complete() && has_whole_kernel(text);
                let is_listed = self.stored.len() > 1
                    || matches!(file.word_before(self.lexemes.start, 1), "{" | "[")
                    || file.word_before(self.lexemes.start, 3) == "concat";
                is_listed
                    && (self.ending.open_brackets > 0
                        || looks_like_code(self.text.as_str())
                            && (looks_like_code(text) || text.trim().is_empty() || text.contains("kernel"))
                            && !is_next_program())
            }
            _ => {
                let Some(next) = assignment.filter(|next| next.is_appended) else { return false };
                let mut between = &words[..next.variable_index.saturating_sub(self.lexemes.end).min(words.len())];
                while let [")" | ";" | "\n" | "<<" | "std" | "::" | "endl", rest @ ..] = between {
                    between = rest;
                }
                let is_same_variable = self.assignment.is_some_and(|own| own.variable == next.variable);
                is_same_variable && between.is_empty() && !self.ending.is_complete()
            }
        }
    }

    fn add(&mut self, file: &HostFile, piece: Piece) {
        let gap = file.lexemes.get(self.lexemes.end..piece.lexemes.start).unwrap_or_default();
        // Python's lists of lines are joined with line breaks.
        let is_new_line = |text| text == "endl" || text == "," && file.language == HostLanguage::Python;
        if gap.iter().any(|lexeme| is_new_line(lexeme.text)) {
            self.text.end_line();
            self.ending.is_in_directive = false;
        }
        self.ending.read(piece.value.as_str());
        self.text.append(&piece.value);
        self.lexemes.end = piece.lexemes.end;
        self.stored.push(piece.stored);
        self.first_blank = self.first_blank.or(piece.first_blank);
        self.takes_host_macros |= piece.takes_host_macros;
    }

    /// The host's system headers and its stringifying macros mean nothing to a kernel.
    fn add_directive(&mut self, file: &HostFile, directive: &Range<usize>) {
        let operand = file.word(directive.start + 2);
        let is_for_host = match file.word(directive.start + 1) {
            "include" => operand == "<",
            "define" => file.macros.stringifying.contains(operand),
            _ => false,
        };
        if !is_for_host {
            self.text.end_line();
            self.text.copy(file.text, file.bytes_of(directive));
            self.text.end_line();
        }
    }

    fn finish(&mut self, changes: &BTreeSet<Change>) {
        if changes.contains(&Change::PercentFormat) || has_doubled_percent(self.text.as_str()) {
            let formatted = format_percents(&self.text);
            self.text = formatted.text;
            self.first_blank = self.first_blank.or(formatted.first_blank);
            for stored in &mut self.stored {
                stored.quoting = Quoting::Other;
            }
        }
        if changes.contains(&Change::BraceFormat) {
            let formatted = format_braces(&self.text);
            self.text = formatted.text;
            self.first_blank = self.first_blank.or(formatted.first_blank);
            for stored in self.stored.iter_mut().filter(|stored| stored.quoting == Quoting::Plain) {
                stored.quoting = Quoting::DoubledBraces;
            }
        }
        if changes.contains(&Change::Template) {
            self.first_blank.get_or_insert(self.start());
        }
        if changes.contains(&Change::Extension) && !self.ending.is_complete() {
            self.first_blank.get_or_insert(self.end());
        }
        self.is_edited = changes.contains(&Change::Replacement);
        self.names = Names::new(self.text.as_str());
    }
}

impl Ending {
    fn is_complete(&self) -> bool {
        self.open_brackets <= 0 && !self.is_in_declaration && !self.is_in_directive
    }

    fn read(&mut self, text: &str) {
        let mut rest = text;
        if self.is_in_directive {
            let Some((_, after_directive)) = text.split_once('\n') else { return };
            rest = after_directive;
            self.is_in_directive = false;
        }
        for lexeme in code_lexemes(rest) {
            self.is_in_directive = lexeme.is_in_directive && lexeme.kind != LexemeKind::LineEnd;
            if lexeme.is_in_directive {
                continue;
            }
            self.is_in_declaration = !matches!(lexeme.text, ";" | "}");
            match lexeme.text {
                "(" | "{" => self.open_brackets += 1,
                ")" | "}" => self.open_brackets -= 1,
                _ => {}
            }
        }
    }
}

fn has_whole_kernel(text: &str) -> bool {
    text.trim_end().ends_with('}') && !Names::new(text).kernels.is_empty()
}
