//! A host file's lexemes, and the pieces of strings among them: literals, and calls of stringifying macros.

use std::ops::Range;

use super::language::HostLanguage;
use super::lexer::{Lexeme, LexemeKind, Lexer, text_at};
use super::macros::HostMacros;
use super::mapped::MappedText;
use super::values::{format_braces, literal_value, stringified_value};

pub struct HostFile<'a> {
    pub text: &'a str,
    pub language: HostLanguage,
    /// Comments are not among them.
    pub lexemes: Vec<Lexeme<'a>>,
    pub comments: Vec<Lexeme<'a>>,
    pub macros: HostMacros<'a>,
}

pub struct Piece {
    pub lexemes: Range<usize>,
    pub stored: StoredText,
    pub value: MappedText,
    /// Where an f-string takes its first value.
    pub first_blank: Option<usize>,
    pub is_raw: bool,
    /// The host's preprocessor may expand its own macros in this piece.
    pub takes_host_macros: bool,
}

/// A stretch of the host file that holds OpenCL C.
#[derive(Clone, Debug)]
pub struct StoredText {
    pub bytes: Range<usize>,
    pub quoting: Quoting,
}

/// How more lines of OpenCL C would have to be written to stand in a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// As they are, if they hold no quote and no backslash.
    Plain,
    DoubledBraces,
    /// The piece cannot simply be given more lines.
    Other,
}

impl<'a> HostFile<'a> {
    pub fn new(text: &'a str, language: HostLanguage) -> Self {
        let (comments, lexemes): (Vec<_>, Vec<_>) =
            Lexer::new(text, language).partition(|lexeme| lexeme.kind == LexemeKind::Comment);
        let macros = if language == HostLanguage::Cpp { HostMacros::new(&lexemes) } else { HostMacros::default() };
        HostFile { text, language, lexemes, comments, macros }
    }

    pub fn word(&self, index: usize) -> &'a str {
        text_at(&self.lexemes, index)
    }

    /// The text of the lexeme that stands `distance` before the one at `index`.
    pub fn word_before(&self, index: usize, distance: usize) -> &'a str {
        self.word(index.wrapping_sub(distance))
    }

    pub fn pieces(&self) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut index = 0;
        while index < self.lexemes.len() {
            let piece = self.literal_at(index).or_else(|| self.call_at(index));
            index = piece.as_ref().map_or(index + 1, |piece| piece.lexemes.end);
            pieces.extend(piece);
        }
        pieces
    }

    /// Whether nothing but directives and punctuation stands around the pieces, as in a file made to be included.
    pub fn is_only(&self, pieces: &[Piece]) -> bool {
        let is_filler =
            |lexeme: &Lexeme| lexeme.is_in_directive || [";", ",", "(", ")", "+", "\n"].contains(&lexeme.text);
        let mut start = 0;
        for piece in pieces.iter().filter(|piece| !self.is_in_directive(piece)) {
            if !self.lexemes[start..piece.lexemes.start].iter().all(is_filler) {
                return false;
            }
            start = piece.lexemes.end;
        }
        start > 0 && self.lexemes[start..].iter().all(is_filler)
    }

    pub fn is_in_directive(&self, piece: &Piece) -> bool {
        self.lexemes[piece.lexemes.start].is_in_directive
    }

    pub fn bytes_of(&self, lexemes: &Range<usize>) -> Range<usize> {
        self.lexemes[lexemes.start].start..self.lexemes[lexemes.end - 1].end()
    }

    fn literal_at(&self, index: usize) -> Option<Piece> {
        let LexemeKind::Literal(literal) = &self.lexemes[index].kind else { return None };
        if !literal.is_closed && !literal.may_span_lines {
            return None;
        }
        let quoting = if literal.may_span_lines { Quoting::Plain } else { Quoting::Other };
        let mut piece = Piece {
            lexemes: index..index + 1,
            stored: StoredText { bytes: literal.contents.clone(), quoting },
            value: literal_value(self.text, literal, self.language),
            first_blank: None,
            is_raw: literal.is_raw,
            takes_host_macros: false,
        };
        if literal.is_f_string {
            let formatted = format_braces(&piece.value);
            piece.value = formatted.text;
            piece.first_blank = formatted.first_blank;
            piece.stored.quoting = if literal.may_span_lines { Quoting::DoubledBraces } else { Quoting::Other };
        }
        Some(piece)
    }

    fn call_at(&self, name: usize) -> Option<Piece> {
        let closing = *self.macros.calls.get(&name)?;
        let bytes = self.lexemes[name + 1].end()..self.lexemes[closing].start;
        Some(Piece {
            lexemes: name..closing + 1,
            stored: StoredText { bytes, quoting: Quoting::Other },
            value: stringified_value(self.text, &self.lexemes[name + 1..=closing]),
            first_blank: None,
            is_raw: false,
            takes_host_macros: !self.macros.direct.contains(self.word(name)),
        })
    }
}
