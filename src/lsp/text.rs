//! A document's text, and positions in it. kerncast counts lines from 1 and columns in characters;
//! the protocol counts both from 0, and columns in UTF-16.

use gen_lsp_types::{Position, Range};

use crate::frontend::LineStarts;
use crate::render::terminal;

pub struct Text {
    /// Every line ends in `\n`.
    pub whole: String,
    starts: LineStarts,
}

/// How one edit moved the lines: from `first` on, `removed` of them became `added`.
#[derive(Clone, Copy)]
pub struct Shift {
    first: u32,
    removed: u32,
    added: u32,
}

impl Text {
    pub fn new(text: &str) -> Text {
        let whole = text.replace("\r\n", "\n").replace('\r', "\n");
        Text { starts: LineStarts::new(&whole), whole }
    }

    pub fn lines(&self) -> u32 {
        self.starts.count()
    }

    /// Empty where there is no such line.
    pub fn line(&self, line: u32) -> &str {
        self.whole[self.start_of(line)..].split('\n').next().unwrap_or_default()
    }

    /// The offset at which a line starts, which is the text's end where there is no such line.
    pub fn start_of(&self, line: u32) -> usize {
        self.starts.start_of(line).unwrap_or(self.whole.len())
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.starts.line_at(offset)
    }

    pub fn position_at(&self, offset: usize) -> Position {
        let line = self.line_at(offset);
        position(line, &self.whole[self.start_of(line)..offset])
    }

    pub fn end_of(&self, line: u32) -> Position {
        position(line, self.line(line).trim_end())
    }

    /// The line without its indentation.
    pub fn range_of(&self, line: u32) -> Range {
        let text = self.line(line).trim_end();
        Range { start: position(line, &text[..text.len() - text.trim_start().len()]), end: self.end_of(line) }
    }

    /// The range of `expected`, if that is what stands at this column.
    pub fn range_holding(&self, line: u32, column: u32, expected: &str) -> Option<Range> {
        let text = self.line(line);
        let (start, _) = text.char_indices().nth(column.checked_sub(1)? as usize)?;
        let end = text[start..].starts_with(expected).then_some(start + expected.len())?;
        Some(Range { start: position(line, &text[..start]), end: position(line, &text[..end]) })
    }

    pub fn shift_to(&self, new: &Text) -> Shift {
        let shorter = self.lines().min(new.lines());
        let before = (1..=shorter).take_while(|&line| self.line(line) == new.line(line)).count() as u32;
        let is_same = |&back: &u32| self.line(self.lines() - back) == new.line(new.lines() - back);
        let after = (0..shorter - before).take_while(is_same).count() as u32;
        Shift { first: before + 1, removed: self.lines() - before - after, added: new.lines() - before - after }
    }
}

impl Shift {
    pub fn moves_lines(&self) -> bool {
        self.removed != self.added
    }

    /// Where a line is now, unless it was deleted.
    pub fn apply(&self, line: u32) -> Option<u32> {
        match line.checked_sub(self.first) {
            Some(offset) if offset >= self.removed => Some(line - self.removed + self.added),
            Some(offset) if offset >= self.added => None,
            _ => Some(line),
        }
    }
}

/// The word or the one character at a column of a line whose text this is.
pub fn word_at(text: &str, line: u32, column: u32) -> Range {
    let word = terminal::word_at(text, column);
    let end = word.end.max(text.ceil_char_boundary(word.start + 1));
    Range { start: position(line, &text[..word.start]), end: position(line, &text[..end]) }
}

fn position(line: u32, before: &str) -> Position {
    Position { line: line.saturating_sub(1), character: before.encode_utf16().count() as u32 }
}
