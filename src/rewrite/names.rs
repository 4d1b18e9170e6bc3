//! Names for what a rewrite adds, none of which the program has.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::{TokenKind, Tokens};

pub struct Names<'a> {
    of_program: FxHashSet<&'a str>,
    added: RefCell<FxHashSet<String>>,
    /// How often each name has been wished for.
    wishes: RefCell<FxHashMap<String, usize>>,
}

impl<'a> Names<'a> {
    pub fn new(tokens: &'a Tokens) -> Self {
        let identifiers = (0..tokens.count()).filter(|&token| tokens.kind(token) == TokenKind::Identifier);
        let of_program = identifiers.map(|token| tokens.text(token)).collect();
        Names { of_program, added: RefCell::default(), wishes: RefCell::default() }
    }

    /// A name like `wish` that nothing else has.
    pub fn fresh(&self, wish: &str) -> String {
        self.free(self.numbered(wish))
    }

    /// A fresh name for each of several work-items, as `wish_0`, `wish_1` and so on.
    pub fn fresh_for_each(&self, wish: &str, items: usize) -> Vec<String> {
        let stem = self.numbered(wish);
        (0..items).map(|item| self.free(format!("{stem}_{item}"))).collect()
    }

    /// A start for names that no name of the program has.
    pub fn prefix(&self, wish: &str) -> String {
        let rests = self.of_program.iter().filter_map(|name| name.strip_prefix(wish));
        let most_underscores = rests.map(|rest| rest.len() - rest.trim_start_matches('_').len()).max();
        format!("{wish}{}", "_".repeat(most_underscores.unwrap_or(0) + 1))
    }

    fn numbered(&self, wish: &str) -> String {
        let mut wishes = self.wishes.borrow_mut();
        let count = wishes.entry(wish.into()).or_default();
        *count += 1;
        if *count == 1 { wish.into() } else { format!("{wish}{count}") }
    }

    fn free(&self, mut name: String) -> String {
        while self.of_program.contains(name.as_str()) || !self.added.borrow_mut().insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
