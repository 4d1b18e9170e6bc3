//! The value of a literal or of a stringifying macro, as the host program would have it.

use std::ops::Range;

use super::language::HostLanguage;
use super::lexer::{Lexeme, LexemeKind, Literal, code_lexemes};
use super::mapped::MappedText;

/// A text whose format has been applied as far as that takes no arguments.
pub struct Formatted {
    pub text: MappedText,
    /// Where in the host file the first argument goes.
    pub first_blank: Option<usize>,
}

pub fn literal_value(host: &str, literal: &Literal, language: HostLanguage) -> MappedText {
    let mut value = MappedText::default();
    let Range { mut start, end } = literal.contents;
    while let Some(length) = host[start..end].find('\\').filter(|_| !literal.is_raw) {
        let backslash = start + length;
        value.copy(host, start..backslash);
        let (character, escape_length) = read_escape(&host[backslash + 1..end], language);
        value.write(&String::from_iter(character), backslash);
        start = backslash + 1 + escape_length;
    }
    value.copy(host, start..end);
    value
}

/// What an escape stands for, and how many bytes after the backslash belong to it.
fn read_escape(rest: &str, language: HostLanguage) -> (Option<char>, usize) {
    let numeric = |skipped: usize, radix: u32, most_digits: usize| {
        let count = rest[skipped..].chars().take(most_digits).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&rest[skipped..skipped + count], radix).ok().and_then(char::from_u32);
        (Some(code.filter(|&code| code != '\0' && code != '\r').unwrap_or(' ')), skipped + count)
    };
    match rest.chars().next() {
        Some('\n') if language == HostLanguage::Rust => (None, rest.len() - rest.trim_start().len()),
        Some('\n' | 'r') => (None, 1),
        Some('n') => (Some('\n'), 1),
        Some('t' | 'f' | 'v') => (Some('\t'), 1),
        Some(same @ ('\\' | '"' | '\'')) => (Some(same), 1),
        Some('x') => numeric(1, 16, 2),
        Some('0'..='7') => numeric(0, 8, if language == HostLanguage::Rust { 1 } else { 3 }),
        // Python keeps the backslash of an escape that it does not know, and C compilers drop it.
        _ if language == HostLanguage::Python => (Some('\\'), 0),
        _ => (None, 0),
    }
}

/// The value of a stringifying macro whose parentheses are the first and the last of `call`.
///
/// The preprocessor makes the argument one line, so authors write a bare `\n` on both sides of a directive. Other
/// line breaks and the comments are kept, since they change nothing and launch comments are among them.
pub fn stringified_value(host: &str, call: &[Lexeme]) -> MappedText {
    let mut value = MappedText::default();
    let mut start = call[0].end();
    let mut is_in_escaped_directive = false;
    for pair in call.windows(2) {
        let lexeme = &pair[0];
        let next = &pair[1];
        if lexeme.text == "\\" && host[lexeme.end()..].starts_with(['n', 't']) {
            value.copy(host, start..lexeme.start);
            start = lexeme.end() + 1;
            let is_line_break = host[lexeme.end()..].starts_with('n');
            value.write(if is_line_break { "\n" } else { "\t" }, lexeme.start);
            if is_line_break {
                is_in_escaped_directive = host[start..].trim_start_matches([' ', '\t']).starts_with('#');
            }
        } else if is_in_escaped_directive && host[lexeme.end()..next.start].contains('\n') {
            value.copy(host, start..lexeme.end());
            value.write(" ", lexeme.end());
            start = next.start;
        }
    }
    value.copy(host, start..call[call.len() - 1].start);
    value.end_line();
    value
}

/// OpenCL C has no operator `%%`, so a text with one is a format.
pub fn has_doubled_percent(text: &str) -> bool {
    text.contains("%%") && code_lexemes(text).any(|lexeme| lexeme.kind == LexemeKind::Other && lexeme.text == "%%")
}

/// Applies a format of `printf`, or of Python's `%`.
pub fn format_percents(text: &MappedText) -> Formatted {
    apply_format(text, &['%'], |after| !after.starts_with(char::is_whitespace))
}

/// Applies a format of Python's f-strings and `format`, or of Rust's `format!`.
pub fn format_braces(text: &MappedText) -> Formatted {
    apply_format(text, &['{', '}'], |_| true)
}

/// A doubled mark stands for itself. `is_blank` is asked about what follows a single one.
fn apply_format(format: &MappedText, marks: &[char], is_blank: impl Fn(&str) -> bool) -> Formatted {
    let mut formatted = Formatted { text: MappedText::default(), first_blank: None };
    let whole = format.as_str();
    let mut start = 0;
    while let Some(length) = whole[start..].find(marks) {
        let mark = start + length;
        formatted.text.append_part(format, start..mark + 1);
        start = mark + 1;
        if whole[start..].starts_with(&whole[mark..start]) {
            start += 1;
        } else if is_blank(&whole[start..]) {
            formatted.first_blank.get_or_insert(format.host_offset(mark));
        }
    }
    formatted.text.append_part(format, start..whole.len());
    formatted
}
