//! Splits a preprocessed C++ program into its declarations, without parsing it.
//!
//! Host code may lack its headers, so no name has a known meaning here. Only brackets, keywords and the attributes that
//! `__device__` and its like expand to are relied on.

use std::ops::Range;

use super::head::{Head, Shape};
use crate::frontend::{TokenKind, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DeclarationId(pub usize);

pub struct Declaration {
    pub tokens: Range<usize>,
    pub head: Head,
    /// The class or the namespace that it stands in.
    pub parent: Option<DeclarationId>,
    /// The members of a class or a namespace.
    pub members: Vec<DeclarationId>,
}

/// Every declaration, each before its members.
pub struct Declarations<'a> {
    pub tokens: &'a Tokens,
    pub all: Vec<Declaration>,
    pub top: Vec<DeclarationId>,
    /// For each token that opens a bracket, the one that closes it.
    closings: Vec<u32>,
}

/// Classes and namespaces that nest deeper than this are kept whole, for clang to refuse.
const MAX_DEPTH: usize = 256;

impl<'a> Declarations<'a> {
    pub fn new(tokens: &'a Tokens) -> Self {
        let mut declarations = Declarations { tokens, all: Vec::new(), top: Vec::new(), closings: closings(tokens) };
        declarations.top = declarations.split(0..tokens.count(), None, 0);
        declarations.inherit_sides();
        declarations
    }

    pub fn get(&self, id: DeclarationId) -> &Declaration {
        &self.all[id.0]
    }

    pub fn iter(&self) -> impl Iterator<Item = (DeclarationId, &Declaration)> {
        self.all.iter().enumerate().map(|(index, declaration)| (DeclarationId(index), declaration))
    }

    /// The class that a declaration is a member of.
    pub fn class_of(&self, id: DeclarationId) -> Option<DeclarationId> {
        self.get(id).parent.filter(|&parent| self.get(parent).head.shape != Shape::Scope)
    }

    /// The innermost declaration that has this token.
    pub fn at(&self, token: usize) -> Option<DeclarationId> {
        let last_started = self.all.partition_point(|declaration| declaration.tokens.start <= token).checked_sub(1)?;
        let mut enclosing = std::iter::successors(Some(DeclarationId(last_started)), |&id| self.get(id).parent);
        enclosing.find(|&id| self.get(id).tokens.contains(&token))
    }

    /// The bracket that closes the one at `open`, or else the end of the program.
    pub fn closing(&self, open: usize) -> usize {
        self.closings.get(open).map_or(open, |&closing| closing as usize)
    }

    /// The `>` that closes the template arguments at `open`, if those are any.
    pub fn closing_angle(&self, open: usize) -> Option<usize> {
        let mut depth = 1_usize;
        let mut token = open;
        while depth > 0 {
            token += 1;
            match self.tokens.text(token) {
                "(" | "[" => token = self.closing(token),
                "{" if self.tokens.text(token + 1) == "}" => token += 1,
                "<" if self.may_take_arguments(token - 1) => depth += 1,
                closing @ (">" | ">>" | ">>>") => depth = depth.saturating_sub(closing.len()),
                "" | ";" | "{" | "}" | ")" | "]" => return None,
                _ => {}
            }
        }
        Some(token)
    }

    /// A name in capitals before `<` is a constant, as in `enable_if_t<N < 4>`.
    fn may_take_arguments(&self, token: usize) -> bool {
        let word = self.tokens.text(token);
        match self.tokens.kind(token) {
            TokenKind::Identifier => {
                word.contains(char::is_lowercase)
                    || self.tokens.kind(token + 2) != TokenKind::Literal
                    || matches!(self.tokens.text(token + 3), "," | ">>")
            }
            TokenKind::Keyword => word == "template" || word.ends_with("_cast"),
            _ => false,
        }
    }

    fn split(&mut self, range: Range<usize>, parent: Option<DeclarationId>, depth: usize) -> Vec<DeclarationId> {
        let is_in_class = parent.is_some_and(|parent| self.get(parent).head.shape != Shape::Scope);
        let mut found = Vec::new();
        let mut start = range.start;
        while start < range.end {
            let (head, end) = Head::read(self, start..range.end, is_in_class);
            let id = DeclarationId(self.all.len());
            let has_members = matches!(head.shape, Shape::Scope | Shape::Class) && depth < MAX_DEPTH;
            let body = head.body.clone().filter(|_| has_members);
            self.all.push(Declaration { tokens: start..end, head, parent, members: Vec::new() });
            if let Some(body) = body {
                self.all[id.0].members = self.split(body, Some(id), depth + 1);
            }
            found.push(id);
            start = end;
        }
        found
    }
}

/// A brace also closes the round and square brackets inside it, so a slip in one host function stays there.
fn closings(tokens: &Tokens) -> Vec<u32> {
    let count = tokens.count();
    let mut closings = vec![count as u32; count];
    let mut open: Vec<usize> = Vec::new();
    for token in (0..count).filter(|&token| tokens.kind(token) == TokenKind::Punctuator) {
        match tokens.text(token) {
            "(" | "[" | "{" => open.push(token),
            ")" | "]" => {
                if let Some(opening) = open.pop_if(|opening| tokens.text(*opening) != "{") {
                    closings[opening] = token as u32;
                }
            }
            "}" => {
                while let Some(opening) = open.pop() {
                    closings[opening] = token as u32;
                    if tokens.text(opening) == "{" {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    closings
}
