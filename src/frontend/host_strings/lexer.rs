//! Splits the text of a host language, or of OpenCL C, into as many tokens as finding strings and names takes.

use std::ops::Range;

use super::language::HostLanguage;

const TWO_CHARACTER_OPERATORS: [&str; 7] = ["+=", "<<", "::", "->", "==", "##", "%%"];
/// C++ allows no longer tag between the quote and the parenthesis of a raw string.
const MAX_RAW_TAG_BYTES: usize = 16;

#[derive(Clone, Debug)]
pub struct Lexeme<'a> {
    pub kind: LexemeKind,
    pub text: &'a str,
    pub start: usize,
    pub is_in_directive: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LexemeKind {
    Word,
    Literal(Literal),
    Comment,
    DirectiveStart,
    /// The line break that ends a directive, or a statement of Python.
    LineEnd,
    /// A number, a character or an operator.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    /// What stands between the quotes.
    pub contents: Range<usize>,
    pub is_raw: bool,
    pub may_span_lines: bool,
    pub is_f_string: bool,
    pub is_closed: bool,
}

pub struct Lexer<'a> {
    text: &'a str,
    language: HostLanguage,
    offset: usize,
    is_line_blank_so_far: bool,
    is_in_directive: bool,
    /// A line of Python goes on while a bracket is open.
    open_brackets: usize,
}

impl Lexeme<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.kind == LexemeKind::Word
    }
}

/// The text of a lexeme, which is empty past either end, so that looking around needs no check.
pub fn text_at<'a>(lexemes: &[Lexeme<'a>], index: usize) -> &'a str {
    lexemes.get(index).map_or("", |lexeme| lexeme.text)
}

/// The lexemes of OpenCL C, without its comments.
pub fn code_lexemes(text: &str) -> impl Iterator<Item = Lexeme<'_>> {
    Lexer::new(text, HostLanguage::OpenCl).filter(|lexeme| lexeme.kind != LexemeKind::Comment)
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Lexeme<'a>;

    fn next(&mut self) -> Option<Lexeme<'a>> {
        self.skip_space();
        let start = self.offset;
        let (kind, end) = self.read(*self.text.as_bytes().get(start)?);
        self.offset = end;
        self.is_in_directive |= kind == LexemeKind::DirectiveStart;
        let lexeme = Lexeme { kind, text: &self.text[start..end], start, is_in_directive: self.is_in_directive };
        match lexeme.kind {
            LexemeKind::Comment => {}
            LexemeKind::LineEnd => {
                self.is_in_directive = false;
                self.is_line_blank_so_far = true;
            }
            _ => self.is_line_blank_so_far = false,
        }
        match lexeme.text {
            "(" | "[" | "{" => self.open_brackets += 1,
            ")" | "]" | "}" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        Some(lexeme)
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, language: HostLanguage) -> Self {
        Lexer { text, language, offset: 0, is_line_blank_so_far: true, is_in_directive: false, open_brackets: 0 }
    }

    fn skip_space(&mut self) {
        let ends_at_line_break =
            self.is_in_directive || self.language == HostLanguage::Python && self.open_brackets == 0;
        loop {
            match self.text.as_bytes()[self.offset..] {
                [b'\\', b'\n', ..] => self.offset += 1,
                [b'\n', ..] if ends_at_line_break => return,
                [b'\n', ..] => self.is_line_blank_so_far = true,
                [byte, ..] if byte <= b' ' => {}
                // Text that was pasted from a page has no-break spaces, which clang takes for spaces too.
                [0xc2, 0xa0, ..] => self.offset += 1,
                _ => return,
            }
            self.offset += 1;
        }
    }

    /// The kind of the lexeme that starts with `first`, and where it ends.
    fn read(&self, first: u8) -> (LexemeKind, usize) {
        let start = self.offset;
        let rest = &self.text[start..];
        let is_python = self.language == HostLanguage::Python;
        match first {
            b'\n' => (LexemeKind::LineEnd, start + 1),
            b'#' if is_python => (LexemeKind::Comment, self.line_end(start)),
            b'#' if self.language != HostLanguage::Rust && self.is_line_blank_so_far => {
                (LexemeKind::DirectiveStart, start + 1)
            }
            b'/' if !is_python && rest.starts_with("//") => (LexemeKind::Comment, self.line_end(start)),
            b'/' if !is_python && rest.starts_with("/*") => (LexemeKind::Comment, self.block_comment_end()),
            b'"' => self.quoted(start, ""),
            b'\'' if is_python => self.quoted(start, ""),
            b'\'' => (LexemeKind::Other, self.character_end()),
            b'0'..=b'9' => (LexemeKind::Other, start + self.number_length(rest)),
            _ if is_word_byte(first) => self.word_or_prefixed_literal(rest),
            _ if TWO_CHARACTER_OPERATORS.iter().any(|operator| rest.starts_with(operator)) => {
                (LexemeKind::Other, start + 2)
            }
            _ => (LexemeKind::Other, start + 1),
        }
    }

    fn line_end(&self, from: usize) -> usize {
        self.text[from..].find('\n').map_or(self.text.len(), |length| from + length)
    }

    /// Only Rust's comments nest.
    fn block_comment_end(&self) -> usize {
        let mut depth = 1;
        let mut offset = self.offset + 2;
        while depth > 0 && offset < self.text.len() {
            match self.text.as_bytes()[offset..] {
                [b'*', b'/', ..] => depth -= 1,
                [b'/', b'*', ..] if self.language == HostLanguage::Rust => depth += 1,
                _ => {
                    offset += 1;
                    continue;
                }
            }
            offset += 2;
        }
        offset
    }

    /// C++ sets digits apart with apostrophes.
    fn number_length(&self, rest: &str) -> usize {
        let is_part = |byte: &u8| is_word_byte(*byte) || *byte == b'\'' && self.language == HostLanguage::Cpp;
        rest.bytes().take_while(is_part).count()
    }

    fn character_end(&self) -> usize {
        let after_quote = self.offset + 1;
        let mut characters = self.text[after_quote..].chars();
        let is_lifetime =
            self.language == HostLanguage::Rust && characters.next() != Some('\\') && characters.next() != Some('\'');
        if is_lifetime {
            return after_quote;
        }
        let (end, is_closed) = self.find_unescaped(after_quote, "'", false);
        end + usize::from(is_closed)
    }

    fn word_or_prefixed_literal(&self, rest: &str) -> (LexemeKind, usize) {
        let (word, after) = rest.split_at(word_length(rest));
        let end = self.offset + word.len();
        let literal = match self.language {
            _ if !after.starts_with(['"', '\'', '#']) => None,
            HostLanguage::Python => {
                let is_prefix = word.len() <= 2 && word.chars().all(|letter| "rbfuRBFU".contains(letter));
                (is_prefix && !after.starts_with('#')).then(|| self.quoted(end, &word.to_ascii_lowercase()))
            }
            HostLanguage::Rust if matches!(word, "r" | "br" | "cr") => {
                let hashes = &after[..after.bytes().take_while(|&byte| byte == b'#').count()];
                after[hashes.len()..].starts_with('"').then(|| self.raw(end + hashes.len() + 1, &format!("\"{hashes}")))
            }
            _ if !after.starts_with('"') => None,
            _ if matches!(word, "R" | "u8R" | "LR" | "uR" | "UR") => {
                let opening = after.bytes().take(MAX_RAW_TAG_BYTES + 2).position(|byte| byte == b'(');
                opening.map(|opening| self.raw(end + opening + 1, &format!("){}\"", &after[1..opening])))
            }
            _ => matches!(word, "u8" | "L" | "b" | "c").then(|| self.quoted(end, "")),
        };
        literal.unwrap_or((LexemeKind::Word, end))
    }

    fn raw(&self, start: usize, closing: &str) -> (LexemeKind, usize) {
        let length = self.text[start..].find(closing);
        let contents = start..length.map_or(self.text.len(), |length| start + length);
        let end = self.text.len().min(contents.end + closing.len());
        let is_closed = length.is_some();
        (
            LexemeKind::Literal(Literal {
                contents,
                is_raw: true,
                may_span_lines: true,
                is_f_string: false,
                is_closed,
            }),
            end,
        )
    }

    fn quoted(&self, quote_offset: usize, python_prefix: &str) -> (LexemeKind, usize) {
        let rest = &self.text[quote_offset..];
        let is_triple =
            self.language == HostLanguage::Python && (rest.starts_with("\"\"\"") || rest.starts_with("'''"));
        let quotes = &rest[..if is_triple { 3 } else { 1 }];
        let may_span_lines = is_triple || self.language == HostLanguage::Rust;
        let start = quote_offset + quotes.len();
        let (end, is_closed) = self.find_unescaped(start, quotes, may_span_lines);
        let literal = Literal {
            contents: start..end,
            is_raw: python_prefix.contains('r'),
            may_span_lines,
            is_f_string: python_prefix.contains('f'),
            is_closed,
        };
        (LexemeKind::Literal(literal), if is_closed { end + quotes.len() } else { end })
    }

    /// Where a literal's contents end, and whether its closing quotes stand there.
    fn find_unescaped(&self, mut offset: usize, quotes: &str, may_span_lines: bool) -> (usize, bool) {
        let bytes = self.text.as_bytes();
        while offset < bytes.len() {
            match bytes[offset] {
                b'\\' => offset += 2,
                b'\n' if !may_span_lines => return (offset, false),
                _ if bytes[offset..].starts_with(quotes.as_bytes()) => return (offset, true),
                _ => offset += 1,
            }
        }
        (bytes.len(), false)
    }
}

fn word_length(text: &str) -> usize {
    let is_outside = |letter: char| letter == '\u{a0}' || letter.is_ascii() && !is_word_byte(letter as u8);
    text.find(is_outside).unwrap_or(text.len())
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
