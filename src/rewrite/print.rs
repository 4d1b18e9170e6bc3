//! Tokens as readable text.

use std::ops::Range;

use crate::frontend::{TokenKind, Tokens};

const INDENT: &str = "    ";

/// Text that is indented by its braces.
#[derive(Default)]
pub struct Writer {
    pub text: String,
    depth: usize,
}

/// A whole preprocessed program.
pub fn program_text(tokens: &Tokens) -> String {
    let mut writer = Writer::default();
    writer.tokens(tokens, 0..tokens.count());
    writer.text
}

/// A range of tokens on one line. Where `replace` gives text for a token, that stands for all the
/// tokens up to the end that it gives.
pub fn inline(
    tokens: &Tokens,
    range: Range<usize>,
    mut replace: impl FnMut(usize) -> Option<(String, usize)>,
) -> String {
    let (mut text, mut index) = (String::new(), range.start);
    while index < range.end {
        if index > range.start && is_spaced(tokens, index) {
            text.push(' ');
        }
        let (word, end) = replace(index).unwrap_or_else(|| (tokens.text(index).into(), index + 1));
        text += &word;
        index = end;
    }
    text
}

impl Writer {
    pub fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}') && self.depth > 0);
        let indent = if line.is_empty() || line.starts_with('#') { 0 } else { self.depth };
        self.text += &format!("{}{line}\n", INDENT.repeat(indent.min(32)));
        self.depth += usize::from(line.ends_with('{'));
    }

    pub fn lines(&mut self, text: &str) {
        text.split('\n').for_each(|line| self.line(line));
    }

    /// The user's text cannot end the comment, or join the next line to it.
    pub fn comment(&mut self, text: &str) {
        if !text.is_empty() {
            let text = text.replace(['\n', '\r', '\\'], " ").replace("??", "? ?");
            self.text += &format!("{}// {text}\n", INDENT.repeat(self.depth));
        }
    }

    pub fn pragmas(&mut self, tokens: &Tokens, before: usize) {
        tokens.pragmas_before(before).iter().for_each(|pragma| self.line(&format!("#pragma {}", pragma.text)));
    }

    /// Whole declarations or statements, one to a line.
    pub fn tokens(&mut self, tokens: &Tokens, range: Range<usize>) {
        self.tokens_with(tokens, range, &|_| None);
    }

    /// The same, with replacements as in [`inline`].
    pub fn tokens_with(
        &mut self,
        tokens: &Tokens,
        range: Range<usize>,
        replace: &dyn Fn(usize) -> Option<(String, usize)>,
    ) {
        let (mut start, mut index) = (range.start, range.start);
        // The depth inside each open structure, whose closing brace a name may follow.
        let mut types = Vec::new();
        while index < range.end {
            if index == start {
                self.pragmas(tokens, index);
            }
            let word = tokens.text(index);
            let opens_values = word == "{" && matches!(tokens.text(index.wrapping_sub(1)), "=" | "enum");
            index = if word == "(" || opens_values { tokens.closing(index) + 1 } else { index + 1 }.min(range.end);
            let is_continued =
                word == "}" && (types.pop_if(|depth| *depth == self.depth).is_some() || tokens.text(index) == "else");
            if word == "{"
                && !opens_values
                && (2..=3).any(|back| matches!(tokens.text(index.wrapping_sub(back)), "struct" | "union" | "enum"))
            {
                types.push(self.depth + 1);
            }
            let ends_line = matches!(word, ";" | "{" | "}") && !opens_values && !is_continued;
            if ends_line || index == range.end || !tokens.pragmas_before(index).is_empty() {
                self.line(&inline(tokens, start..index, replace));
                if self.depth == 0 && tokens.text(start) == "}" {
                    self.line("");
                }
                start = index;
            }
        }
    }
}

/// Whether a space goes before this token. The source's own choice holds, where it made one.
fn is_spaced(tokens: &Tokens, index: usize) -> bool {
    let (before, word) = (tokens.text(index - 1), tokens.text(index));
    let (from, to) = (tokens.position(index - 1), tokens.position(index));
    let is_word = |index| tokens.kind(index) != TokenKind::Punctuator;
    let is_bracket = |text: &str| matches!(text, "(" | ")" | "[" | "]");
    // Two words, or two operators, could run together into another token.
    let could_merge = is_word(index - 1) == is_word(index) && !is_bracket(before) && !is_bracket(word)
        || tokens.kind(index - 1) == TokenKind::Literal && matches!(word, "+" | "-" | "." | "...");
    match (before, word) {
        ("(" | "[", _) | (_, ")" | "]" | "," | ";" | "[") => false,
        (_, "{") | (",", _) => true,
        _ if could_merge => true,
        ("." | "->" | "!" | "~", _) | (_, "." | "->") => false,
        (_, "(") if tokens.kind(index - 1) == TokenKind::Identifier || matches!(before, "sizeof" | "__attribute__") => {
            false
        }
        _ => (from.file, from.line, from.column + before.len() as u32) != (to.file, to.line, to.column),
    }
}
