//! Tokens as readable text.

use std::ops::Range;

use crate::frontend::{Pragma, TokenKind, Tokens};

const INDENT: &str = "    ";
/// Deeper code is generated, and its indentation would be most of the text.
const MAX_INDENTS: usize = 32;

/// A text that stands for the tokens from one up to `end`.
#[derive(Clone)]
pub struct Edit {
    pub text: String,
    pub end: usize,
}

/// Gives the edit that starts at a token, if there is one.
pub type Editor<'a> = &'a dyn Fn(usize) -> Option<Edit>;

pub const NO_EDITS: Editor = &|_| None;

impl Edit {
    pub fn of_token(token: usize, text: impl Into<String>) -> Edit {
        Edit { text: text.into(), end: token + 1 }
    }
}

/// Text that is indented by its braces.
#[derive(Default)]
pub struct Writer {
    pub text: String,
    depth: usize,
}

/// A whole preprocessed program.
pub fn program_text(tokens: &Tokens) -> String {
    let mut writer = Writer::default();
    writer.declarations(tokens, 0..tokens.count());
    writer.state_pragmas(tokens, tokens.count());
    writer.text
}

/// Some tokens on one line, unless there are pragmas between them.
pub fn inline(tokens: &Tokens, range: Range<usize>, editor: Editor) -> String {
    let mut text = String::new();
    let mut token = range.start;
    while token < range.end {
        if token > range.start {
            for pragma in tokens.pragmas_before(token) {
                text += &format!("\n#pragma {}\n", pragma.text);
            }
        }
        token = append(&mut text, tokens, token, editor);
    }
    text
}

impl Writer {
    pub fn line(&mut self, text: &str) {
        for line in text.split('\n') {
            if line.starts_with('}') {
                self.depth = self.depth.saturating_sub(1);
            }
            if !line.is_empty() && !line.starts_with('#') {
                self.text += &INDENT.repeat(self.depth.min(MAX_INDENTS));
            }
            self.text += line;
            self.text.push('\n');
            if line.ends_with('{') {
                self.depth += 1;
            }
        }
    }

    /// The user's text cannot end the comment, or join the next line to it.
    pub fn comment(&mut self, text: &str) {
        if !text.is_empty() {
            let text = text.replace(['\n', '\r', '\\'], " ").replace("??", "? ?");
            self.text += &format!("{}// {text}\n", INDENT.repeat(self.depth));
        }
    }

    /// The pragmas before a token that hold for the code after it. They are written once, however often that code is.
    pub fn state_pragmas(&mut self, tokens: &Tokens, before: usize) {
        self.pragmas(tokens.pragmas_before(before).iter().filter(|pragma| pragma.sets_state()));
    }

    /// The pragmas that belong to the statement at a token, such as `#pragma unroll`.
    pub fn hints(&mut self, tokens: &Tokens, before: usize) {
        self.pragmas(tokens.pragmas_before(before).iter().filter(|pragma| !pragma.sets_state()));
    }

    /// A part of the program outside its functions, with all of its pragmas.
    pub fn declarations(&mut self, tokens: &Tokens, range: Range<usize>) {
        if !range.is_empty() {
            self.state_pragmas(tokens, range.start);
            self.statements(tokens, range, NO_EDITS);
        }
    }

    /// Whole statements, one to a line, without the [`Writer::state_pragmas`] of the first.
    pub fn statements(&mut self, tokens: &Tokens, range: Range<usize>, editor: Editor) {
        let mut layout = Layout::default();
        let mut line = String::new();
        let mut token = range.start;
        while token < range.end {
            if token == range.start {
                self.hints(tokens, token);
            } else if !tokens.pragmas_before(token).is_empty() {
                self.end_line(&mut line);
                self.pragmas(tokens.pragmas_before(token).iter());
            }
            let next = append(&mut line, tokens, token, editor);
            let mut ends_line = false;
            for passed in token..next {
                ends_line = layout.ends_line(tokens, passed);
            }
            if ends_line {
                self.end_line(&mut line);
            }
            token = next;
        }
        self.end_line(&mut line);
    }

    fn pragmas<'a>(&mut self, pragmas: impl Iterator<Item = &'a Pragma>) {
        for pragma in pragmas {
            self.text += &format!("#pragma {}\n", pragma.text);
        }
    }

    fn end_line(&mut self, line: &mut String) {
        if !line.is_empty() {
            self.line(line);
            if self.depth == 0 && line.starts_with('}') {
                self.line("");
            }
            line.clear();
        }
    }
}

/// Follows the brackets, to know where a line ends.
#[derive(Default)]
struct Layout {
    open: Vec<Bracket>,
}

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Statements,
    /// A name may follow the closing brace.
    Members,
    /// All of it stays on one line.
    Values,
}

impl Layout {
    fn ends_line(&mut self, tokens: &Tokens, token: usize) -> bool {
        let is_in_values = self.open.last() == Some(&Bracket::Values);
        let follows = |words: &[&str], most: usize| {
            (1..=most).any(|back| token.checked_sub(back).is_some_and(|before| words.contains(&tokens.text(before))))
        };
        match tokens.text(token) {
            "(" => self.open.push(Bracket::Values),
            "{" if is_in_values || follows(&["="], 1) || follows(&["enum"], 2) => self.open.push(Bracket::Values),
            "{" => {
                self.open.push(if follows(&["struct", "union"], 2) { Bracket::Members } else { Bracket::Statements });
                return true;
            }
            ")" | "}" => return self.open.pop() == Some(Bracket::Statements) && tokens.text(token + 1) != "else",
            ";" => return !is_in_values,
            _ => {}
        }
        false
    }
}

/// Adds a token or its edit, and gives the next token.
fn append(text: &mut String, tokens: &Tokens, token: usize, editor: Editor) -> usize {
    let edit = editor(token);
    let written = tokens.noted_text(token);
    let piece = edit.as_ref().map_or(&*written, |edit| &edit.text);
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let could_merge = text.ends_with(is_letter) && piece.starts_with(is_letter);
    let starts_line = text.is_empty() || text.ends_with('\n');
    if !starts_line && !piece.is_empty() && (could_merge || is_spaced(tokens, token)) {
        text.push(' ');
    }
    *text += piece;
    edit.map_or(token + 1, |edit| edit.end)
}

/// Whether a space goes before this token. The source's own choice holds, where it made one.
fn is_spaced(tokens: &Tokens, token: usize) -> bool {
    let before = tokens.text(token - 1);
    let word = tokens.text(token);
    let is_word = |token| tokens.kind(token) != TokenKind::Punctuator;
    let is_bracket = |text: &str| matches!(text, "(" | ")" | "[" | "]");
    // Two words, or two operators, could run together into another token. So could a number and a sign.
    let are_alike = is_word(token - 1) == is_word(token) && !is_bracket(before) && !is_bracket(word);
    let extends_number = tokens.kind(token - 1) == TokenKind::Literal && matches!(word, "+" | "-" | "." | "...");
    let is_called = tokens.kind(token - 1) == TokenKind::Identifier || matches!(before, "sizeof" | "__attribute__");
    match (before, word) {
        ("(" | "[", _) | (_, ")" | "]" | "," | ";" | "[") => false,
        (_, "{") | (",", _) => true,
        _ if are_alike || extends_number => true,
        ("." | "->" | "!" | "~", _) | (_, "." | "->") => false,
        (_, "(") if is_called => false,
        _ => {
            let mut end_of_before = tokens.position(token - 1);
            end_of_before.column += before.len() as u32;
            end_of_before != tokens.position(token)
        }
    }
}
