//! Changes to a program's tokens that keep its meaning, and give a rewrite a form that it can take apart.

use std::ops::Range;

use super::spelling::Spelling;
use crate::frontend::{TokenKind, Tokens};

const FUNCTION_NAMES: [&str; 3] = ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];

/// The tokens that stand in the place of one.
pub type Words = Vec<(TokenKind, String)>;

/// New tokens, each with the position of an old one.
pub struct Respelling<'a> {
    old: &'a Tokens,
    new: Tokens,
}

impl<'a> Respelling<'a> {
    pub fn new(old: &'a Tokens) -> Self {
        Respelling { old, new: Tokens::default() }
    }

    /// Copies tokens and the pragmas in front of each. Where `respell` gives words for a token, those stand for it.
    pub fn copy(&mut self, range: Range<usize>, respell: &dyn Fn(usize) -> Option<Words>) {
        for token in range {
            self.copy_pragmas(token, true);
            self.copy_token(token, respell);
        }
    }

    /// Copies one token, without the pragmas in front of it.
    pub fn copy_token(&mut self, token: usize, respell: &dyn Fn(usize) -> Option<Words>) {
        match respell(token) {
            Some(words) => {
                for (kind, text) in words {
                    self.add(kind, &text, token);
                }
            }
            None => self.add(self.old.kind(token), self.old.text(token), token),
        }
    }

    pub fn copy_pragmas(&mut self, before: usize, with_hints: bool) {
        for pragma in self.old.pragmas_before(before).iter().filter(|pragma| with_hints || pragma.sets_state()) {
            self.new.push_pragma(&pragma.text);
        }
    }

    pub fn add(&mut self, kind: TokenKind, text: &str, at: usize) {
        self.new.push(kind, text, self.old.position(at));
    }

    /// Copies all from the token `next` on.
    pub fn finish(mut self, next: usize, respell: &dyn Fn(usize) -> Option<Words>) -> Tokens {
        self.copy(next..self.old.count(), respell);
        self.copy_pragmas(self.old.count(), true);
        self.new
    }
}

pub fn names_its_functions(tokens: &Tokens) -> bool {
    (0..tokens.count()).any(|token| FUNCTION_NAMES.contains(&tokens.text(token)))
}

/// Puts a string in the place of each `__func__`, since a copy of its function has another name.
pub fn with_function_names(spelling: Spelling) -> Tokens {
    let Spelling { tokens, tree } = spelling;
    let defined = tree.functions().filter(|&function| tree[function].definition.is_some());
    let bodies: Vec<_> = defined.map(|function| (&tree[tree.body(function)].tokens, &tree[function].name)).collect();
    let respell = |token: usize| {
        if !FUNCTION_NAMES.contains(&tokens.text(token)) {
            return None;
        }
        // The tree has no node for one inside a type, as in `char name[sizeof __func__]`.
        let around = || bodies.iter().find(|(body, _)| body.contains(&token)).map(|(_, name)| name.as_str());
        let name = tree.function_name_at(token).or_else(around)?;
        Some(vec![(TokenKind::Literal, format!("{name:?}"))])
    };
    Respelling::new(tokens).finish(0, &respell)
}
