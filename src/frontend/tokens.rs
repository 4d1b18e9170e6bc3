//! The preprocessed program: the tokens that clang's parser read, each with its source position.

use rustc_hash::FxHashMap;

use super::source::Position;

#[derive(Default)]
pub struct Tokens {
    spellings: String,
    tokens: Vec<Token>,
    /// Only a portable program has them.
    pragmas: Vec<Pragma>,
    /// The comments that a rewrite prints after some of the tokens.
    notes: FxHashMap<usize, String>,
}

/// A `#pragma` or a `_Pragma`, with its macros expanded.
#[derive(PartialEq)]
pub struct Pragma {
    /// The token that it stands before.
    pub before: usize,
    /// What follows `#pragma`.
    pub text: String,
}

impl Pragma {
    pub(super) fn push(&mut self, word: &str, is_spaced: bool) {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let could_merge = self.text.ends_with(is_letter) && word.starts_with(is_letter);
        if !self.text.is_empty() && (is_spaced || could_merge) {
            self.text.push(' ');
        }
        self.text += word;
    }

    /// The standards' own pragmas are read as they stand, and an extension's name is a macro too.
    pub(super) fn expands_macros(&self) -> bool {
        !self.starts_with("OPENCL") && !self.starts_with("STDC")
    }

    /// Whether it holds for the code that follows it, where any other is a hint for the next statement.
    pub fn sets_state(&self) -> bool {
        let others = ["OPENCL", "STDC", "clang fp", "float_control", "fp_contract", "fenv_access", "clang attribute"];
        self.sets_layout() || others.iter().any(|words| self.starts_with(words))
    }

    /// Whether it changes how the structures after it are laid out, even beyond the end of its block.
    pub fn sets_layout(&self) -> bool {
        ["pack", "align", "options", "ms_struct"].iter().any(|word| self.starts_with(word))
    }

    pub fn is_extension(&self) -> bool {
        self.starts_with("OPENCL EXTENSION")
    }

    fn starts_with(&self, words: &str) -> bool {
        self.text.strip_prefix(words).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '(']))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Literal,
    Punctuator,
    Keyword,
}

struct Token {
    kind: TokenKind,
    spelling: std::ops::Range<u32>,
    position: Position,
}

impl Tokens {
    pub fn push(&mut self, kind: TokenKind, spelling: &str, position: Position) {
        // Before OpenCL 2.0, clang's parser takes this keyword for a name.
        let kind = if spelling == "pipe" { TokenKind::Identifier } else { kind };
        let start = self.spellings.len() as u32;
        self.spellings.push_str(spelling);
        self.tokens.push(Token { kind, spelling: start..self.spellings.len() as u32, position });
    }

    /// Adds a pragma before the next token.
    pub fn push_pragma(&mut self, text: &str) {
        self.start_pragma().text = text.into();
    }

    pub fn set_note(&mut self, token: usize, note: String) {
        self.notes.insert(token, note);
    }

    /// A token's text, followed by its note as a comment.
    pub fn noted_text(&self, token: usize) -> std::borrow::Cow<'_, str> {
        match self.notes.get(&token) {
            Some(note) => format!("{} /* {note} */", self.text(token)).into(),
            None => self.text(token).into(),
        }
    }

    pub(super) fn start_pragma(&mut self) -> &mut Pragma {
        self.pragmas.push(Pragma { before: self.tokens.len(), text: String::new() });
        self.last_pragma()
    }

    pub(super) fn last_pragma(&mut self) -> &mut Pragma {
        self.pragmas.last_mut().expect("a pragma has been started")
    }

    pub fn pragmas_before(&self, token: usize) -> &[Pragma] {
        self.pragmas_in(token..token + 1)
    }

    /// Those that stand before any of these tokens.
    pub fn pragmas_in(&self, tokens: std::ops::Range<usize>) -> &[Pragma] {
        let first_from = |token| self.pragmas.partition_point(|pragma| pragma.before < token);
        &self.pragmas[first_from(tokens.start)..first_from(tokens.end.max(tokens.start))]
    }

    pub fn count(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past the end, so that looking ahead needs no check.
    pub fn text(&self, index: usize) -> &str {
        self.tokens
            .get(index)
            .map_or("", |token| &self.spellings[token.spelling.start as usize..token.spelling.end as usize])
    }

    pub fn kind(&self, index: usize) -> TokenKind {
        self.tokens.get(index).map_or(TokenKind::Punctuator, |token| token.kind)
    }

    pub fn position(&self, index: usize) -> Position {
        self.tokens[index].position
    }

    /// The bracket that closes the one at `open`.
    pub fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |&index: &usize| {
            match self.text(index) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            depth <= 0
        };
        (open..self.count()).find(closes).unwrap_or(self.count())
    }
}
