//! Comments that are addressed to kerncast.

use super::diagnostic::{Diagnostic, Severity};
use super::loose_settings::loose_settings;

/// What a launch comment starts with, after `//` or `/*`.
pub const COMMENT_MARK: &str = "kerncast:";
const OWN_NAME: &str = "kerncast";

/// One line of such a comment.
#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub file: String,
    pub line: u32,
    /// What follows the mark.
    pub text: String,
    /// The line of code that it is about: its own, or else the next that is not blank, a comment or a directive.
    pub code_line: u32,
    /// It lacks the mark or has another notation, so it may be prose after all.
    pub is_doubtful: bool,
}

impl Comment {
    pub fn diagnostic(&self, severity: Severity, message: String) -> Diagnostic {
        Diagnostic {
            file: self.file.clone(),
            line: self.line,
            column: 1,
            severity,
            message,
            excerpt: None,
            is_from_clang: false,
        }
    }
}

pub fn find(file: &str, text: &str) -> Vec<Comment> {
    if find_own_name(text).is_none() {
        return Vec::new();
    }
    let mut comments = Vec::new();
    let mut placed = 0;
    let mut scanner = Scanner::default();
    for (line, number) in text.lines().zip(1..) {
        let scanned = scanner.scan(line.trim());
        for (text, is_doubtful) in scanned.addressed {
            comments.push(Comment { file: file.into(), line: number, text, code_line: 0, is_doubtful });
        }
        if scanned.has_code {
            for comment in &mut comments[placed..] {
                comment.code_line = number;
            }
            placed = comments.len();
        }
    }
    comments
}

/// The text with the comments that `is_unwanted` turned into prose. Every line keeps its number.
pub fn disarm(text: &str, is_unwanted: impl Fn(&Comment) -> bool) -> String {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    for comment in find("", text).into_iter().filter(is_unwanted) {
        let line = &mut lines[comment.line as usize - 1];
        let opening = ["//", "/*"].into_iter().filter_map(|opening| line.find(opening)).min().unwrap_or(0);
        // A line without the name only continues an earlier one, and lapses with it.
        if let Some(start) = find_own_name(&line[opening..]).map(|start| opening + start) {
            line.replace_range(start..start + OWN_NAME.len(), "formerly");
        }
    }
    lines.concat()
}

/// The numbers of the lines that start with `#` outside a comment, in order.
pub(super) fn directive_lines(text: &str) -> Vec<u32> {
    let mut scanner = Scanner::default();
    let mut numbers = Vec::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if !scanner.is_in_block && line.starts_with('#') {
            numbers.push(number);
        }
        scanner.scan(line);
    }
    numbers
}

/// Tells comments from code, one line after another.
#[derive(Default)]
struct Scanner {
    is_in_block: bool,
    /// The open block comment began with the mark, so all of its lines are for kerncast.
    is_block_addressed: bool,
    /// The last line was a directive that ended in a backslash.
    is_in_directive: bool,
    /// The last line had a comment for kerncast, which this one may continue.
    may_continue: bool,
}

#[derive(Default)]
struct ScannedLine {
    /// Each text, and whether it is doubtful.
    addressed: Vec<(String, bool)>,
    has_code: bool,
}

impl Scanner {
    fn scan(&mut self, line: &str) -> ScannedLine {
        let is_directive = self.is_in_directive || !self.is_in_block && line.starts_with('#');
        self.is_in_directive = is_directive && line.ends_with('\\');
        let mut scanned = ScannedLine::default();
        let mut rest = line;
        if self.is_in_block {
            rest = self.scan_block(rest, false, &mut scanned);
        }
        while let Some(first) = rest.chars().next() {
            if let Some(comment) = rest.strip_prefix("//") {
                self.read_comment(undecorated(comment), &mut scanned);
                break;
            }
            if let Some(comment) = rest.strip_prefix("/*") {
                rest = self.scan_block(comment, true, &mut scanned);
                continue;
            }
            scanned.has_code |= !is_directive && !first.is_whitespace();
            rest = &rest[first.len_utf8()..];
            if matches!(first, '"' | '\'') {
                rest = after_literal(rest, first);
            }
        }
        self.may_continue = !scanned.addressed.is_empty();
        scanned
    }

    fn read_comment(&self, comment: &str, scanned: &mut ScannedLine) {
        if let Some(text) = after_mark(comment) {
            scanned.addressed.push((text.into(), false));
            return;
        }
        let continuation = (self.may_continue && !scanned.has_code).then_some(comment);
        let settings = after_leading_name(comment).or(continuation).and_then(loose_settings);
        scanned.addressed.extend(settings.map(|text| (text, true)));
    }

    /// Reads this line's part of a block comment, and gives what follows the comment.
    fn scan_block<'a>(&mut self, text: &'a str, is_first_line: bool, scanned: &mut ScannedLine) -> &'a str {
        let closed = text.split_once("*/");
        let (comment, rest) = closed.unwrap_or((text, ""));
        let comment = undecorated(comment);
        let addressed = after_mark(comment);
        if is_first_line {
            self.is_block_addressed = addressed.is_some();
        }
        if self.is_block_addressed {
            scanned.addressed.push((addressed.unwrap_or(comment).into(), false));
        } else {
            self.read_comment(comment, scanned);
        }
        self.is_in_block = closed.is_none();
        rest
    }
}

/// Drops the stars and slashes in front of a comment's text, and a remark after another `//`.
fn undecorated(comment: &str) -> &str {
    let text = comment.trim_start_matches(['/', '*', '!']);
    text.split_once("//").map_or(text, |(own, _)| own)
}

/// The mark counts at the start with its colon, and in any other form where a setting follows it.
fn after_mark(comment: &str) -> Option<&str> {
    let start = find_own_name(comment)?;
    let after_name = &comment[start + OWN_NAME.len()..];
    let after_colon = after_name.trim_start().strip_prefix(':');
    if after_colon.is_some() && comment[..start].trim().is_empty() {
        return after_colon;
    }
    let text = after_colon.or(after_name.strip_prefix([' ', '\t', ';', ',']))?;
    starts_with_setting(text).then_some(text)
}

/// What follows the name in a comment such as `kerncast - n=4` or `kerncast(n=4)`.
fn after_leading_name(comment: &str) -> Option<&str> {
    let comment = comment.trim().trim_start_matches(['@', '[']);
    let after_name = comment.get(OWN_NAME.len()..).filter(|_| find_own_name(comment) == Some(0))?;
    let text = after_name.trim_start_matches([' ', '\t', '-', '–', '—', '=', '>', '(', '[', ']', '{']);
    (text.len() < after_name.len()).then(|| text.trim_end_matches([')', ']', '}', ';']))
}

fn starts_with_setting(text: &str) -> bool {
    let text = text.trim();
    let after_word = text.trim_start_matches(|letter: char| letter.is_alphanumeric() || "_.@".contains(letter));
    let has_word = after_word.len() < text.len();
    has_word && after_word.trim_start().starts_with('=') || text.split_whitespace().next() == Some("resident")
}

fn find_own_name(text: &str) -> Option<usize> {
    let is_name_at = |&start: &usize| {
        text.get(start..start + OWN_NAME.len()).is_some_and(|word| word.eq_ignore_ascii_case(OWN_NAME))
    };
    memchr::memchr2_iter(b'k', b'K', text.as_bytes()).find(is_name_at)
}

/// Skips a string or a character whose opening quote has been read. A quote that never closes opens nothing.
fn after_literal(text: &str, quote: char) -> &str {
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        if letter == quote {
            return letters.as_str();
        }
        if letter == '\\' {
            letters.next();
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each comment that is expected is its text, its line, and the line of its code.
    #[track_caller]
    fn check(source: &str, expected: &[(&str, u32, u32)]) {
        let comments = find("", source);
        let found: Vec<_> =
            comments.iter().map(|comment| (comment.text.trim(), comment.line, comment.code_line)).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn a_comment_belongs_to_the_code_beside_it_or_below_it() {
        check("// kerncast: a=1 // why\n\n/* prose\n * kerncast: b=2\n */\nkernel", &[("a=1", 1, 6), ("b=2", 4, 6)]);
        check("x; // kerncast: c=3\n/* kerncast: d=4 */ kernel", &[("c=3", 1, 1), ("d=4", 2, 2)]);
        check("/*! Kerncast : e=5\n f=6 */\n#define x \\\n y\nkernel", &[("e=5", 1, 5), ("f=6", 2, 5)]);
        check("x; /* starts here\n kerncast: g=7 */\nkernel", &[("g=7", 2, 3)]);
    }

    #[test]
    fn a_disarmed_comment_is_prose_on_the_same_line() {
        let source = "/* kerncast: a=1\n b=2 */\r\nkerncast_f(); // Kerncast c=3\n// kerncast: allow spill\nkernel";
        let disarmed = disarm(source, |comment| !comment.text.contains("allow"));
        check(&disarmed, &[("allow spill", 4, 5)]);
        assert!(disarmed.contains("kerncast_f(); // formerly c=3"));
    }

    #[test]
    fn a_setting_after_the_name_needs_no_colon() {
        check("// kerncast global=1024\nkernel", &[("global=1024", 1, 2)]);
        check("// Adds. For kerncast: n = 4\nkernel", &[("n = 4", 1, 2)]);
    }

    #[test]
    fn prose_strings_and_disabled_comments_are_not_addressed() {
        check("// kerncast says this is slow\n// Run: kerncast predict --arg n=3\nkernel", &[]);
        check("printf(\"\\\" // kerncast: n=1\");\n// // kerncast: n=2\nkernel", &[]);
    }
}
