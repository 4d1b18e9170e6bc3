//! The lines of a file, whichever way they end, and messages that point at one.

use super::cells::{CellKind, starts_with_spreadsheet_error};

const COMMENT_MARKS: [char; 2] = ['#', '%'];
/// A message quotes at most this many characters of the file.
const QUOTED_CHARACTERS: usize = 60;

/// A line that is not blank.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    file: &'a str,
    /// The byte of the file at which the line starts.
    pub start: usize,
    /// The byte of the file at which the line's ending is.
    pub end: usize,
    /// The line without the blanks around it.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    /// The first line from this byte on that is not blank.
    pub fn at(file: &'a str, mut start: usize) -> Option<Line<'a>> {
        while start < file.len() {
            let rest = &file.as_bytes()[start..];
            if matches!(rest[0], b'\n' | b'\r') {
                start += 1;
                continue;
            }
            let end = start + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let text = trim(&file[start..end]);
            if !text.is_empty() {
                return Some(Line { file, start, end, text });
            }
            start = end + 1;
        }
        None
    }

    /// The line's number from 1. It is counted on demand, because only messages need it.
    pub fn number(&self) -> usize {
        let before = &self.file[..self.start];
        let endings = memchr::memchr2_iter(b'\n', b'\r', before.as_bytes()).count();
        endings - before.matches("\r\n").count() + 1
    }

    pub fn is_indented(&self) -> bool {
        self.file[self.start..].starts_with(' ')
    }

    pub fn is_comment(&self) -> bool {
        self.text.starts_with(COMMENT_MARKS) && !starts_with_spreadsheet_error(self.text)
    }

    /// What a comment says, without its marks.
    pub fn comment(&self) -> &'a str {
        self.text.trim_start_matches(COMMENT_MARKS).trim_start_matches(' ')
    }

    /// The pieces between spaces, tabs and commas.
    pub fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        words(self.text, |byte| matches!(byte, b' ' | b'\t' | b','))
    }

    pub fn has_only_numbers(&self) -> bool {
        self.words().all(|word| CellKind::of(word).is_number())
    }

    pub fn fault(&self, expected: &str) -> String {
        format!("line {}: expected {expected}, and found {:?}", self.number(), shortened(self.text))
    }
}

pub fn lines_from(file: &str, start: usize) -> impl Iterator<Item = Line<'_>> {
    let mut position = start;
    std::iter::from_fn(move || {
        let line = Line::at(file, position)?;
        position = line.end;
        Some(line)
    })
}

pub fn data_lines_from(file: &str, start: usize) -> impl Iterator<Item = Line<'_>> {
    lines_from(file, start).filter(|line| !line.is_comment())
}

/// Whether a leading comment says, as SNAP's and KONECT's do, that each edge stands for both directions.
pub fn calls_itself_undirected(file: &str) -> bool {
    lines_from(file, 0).take_while(Line::is_comment).any(|line| {
        let comment = line.comment().trim_start();
        comment.starts_with("Undirected graph") || comment.starts_with("sym ")
    })
}

/// The pieces between runs of ASCII separators. Comparing bytes is faster than `str::split`, which decodes characters.
pub fn words(text: &str, is_separator: impl Fn(u8) -> bool) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let start = rest.bytes().position(|byte| !is_separator(byte))?;
        let from_word = &rest[start..];
        let length = from_word.bytes().position(&is_separator).unwrap_or(from_word.len());
        rest = &from_word[length..];
        Some(&from_word[..length])
    })
}

/// Does what `str::trim` does, and is quick where there is nothing to remove.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [only] if only.is_ascii_graphic() => text,
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}

/// The start of some text from the file, for a message.
pub fn shortened(text: &str) -> String {
    text.chars().take(QUOTED_CHARACTERS).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}
