//! Where the pieces of a statement or a function stand among the tokens, for the emitters.

use std::ops::Range;

use itertools::Itertools;

use super::facts::Objection;
use super::print::{NO_EDITS, inline};
use crate::frontend::Tokens;
use crate::frontend::typed::{Declaration, FunctionId, NodeId, NodeKind, TypedTree, VariableId};

/// The attributes of a helper that hold for a copy of it too, whatever parameters and result that has.
const KEPT_ATTRIBUTES: [&str; 7] = ["always_inline", "noinline", "flatten", "optnone", "convergent", "hot", "cold"];

#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub tokens: &'a Tokens,
    pub tree: &'a TypedTree,
}

/// A declaration such as `const int a = 1, *b;`, in its pieces.
pub struct Declarators {
    pub specifiers: Range<usize>,
    /// Each with its initial value, and the variable that it declares.
    pub each: Vec<(Range<usize>, Option<VariableId>)>,
}

impl Spelling<'_> {
    pub fn text(self, range: Range<usize>) -> String {
        inline(self.tokens, range, NO_EDITS)
    }

    /// The tokens of a statement, with its semicolon.
    pub fn statement(self, node: NodeId) -> Range<usize> {
        use NodeKind::*;
        let mut last = node;
        while matches!(self.tree.kind(last), If | For | While | Switch | Case | Label | Attributed) {
            last = self.tree.last_child(last).expect("the statement ends in another");
        }
        let has_own_end = matches!(self.tree.kind(last), Block | Declarations | Empty);
        self.tree[node].tokens.start..self.tree[last].tokens.end + usize::from(!has_own_end)
    }

    /// The declaration must have a variable.
    pub fn declarators(self, declarations: NodeId) -> Declarators {
        let whole = self.tree[declarations].tokens.clone();
        let mut variables = self.tree.declared_by(declarations).peekable();
        let first_name = variables.peek().map_or(whole.start, |&first| self.tree[first].name_token);
        let mut start = whole.start;
        while start < first_name && !matches!(self.tokens.text(start), "*" | "(") {
            if takes_parentheses(self.tokens.text(start)) && self.tokens.text(start + 1) == "(" {
                start = self.tokens.closing(start + 1);
            } else if self.tokens.text(start) == "{" {
                start = self.tokens.closing(start);
            }
            start += 1;
        }
        let mut each = Vec::new();
        for range in self.split_at_commas(start..whole.end - 1) {
            let variable = variables.next_if(|&variable| range.contains(&self.tree[variable].name_token));
            each.push((range, variable));
        }
        Declarators { specifiers: whole.start..start, each }
    }

    /// The pieces of a range between the commas that no bracket holds.
    pub fn split_at_commas(self, range: Range<usize>) -> Vec<Range<usize>> {
        let mut pieces = Vec::new();
        let mut start = range.start;
        let mut token = range.start;
        while token < range.end {
            match self.tokens.text(token) {
                "(" | "[" | "{" => token = self.tokens.closing(token),
                "," => {
                    pieces.push(start..token);
                    start = token + 1;
                }
                _ => {}
            }
            token += 1;
        }
        if start < range.end {
            pieces.push(start..range.end);
        }
        pieces
    }

    /// All of a function's definition.
    pub fn definition(self, function: FunctionId) -> Range<usize> {
        let definition = self.tree.definition(function);
        self.header(definition).start..self.tree[self.tree.body(function)].tokens.end
    }

    /// A definition or a prototype up to its body or its semicolon, with the attributes that clang leaves out.
    pub fn header(self, declaration: Declaration) -> Range<usize> {
        let mut start = self.tree[declaration.node].tokens.start;
        while start > 0 && !matches!(self.tokens.text(start - 1), ";" | "}") {
            start -= 1;
        }
        let mut end = self.parameter_list(declaration).end;
        while end < self.tokens.count() && !matches!(self.tokens.text(end), ";" | "{") {
            end += 1;
        }
        start..end
    }

    /// The declaration of each parameter, as it is written.
    pub fn parameters(self, function: FunctionId) -> Vec<String> {
        self.parameter_ranges(function).into_iter().map(|range| self.text(range)).collect()
    }

    pub fn parameter_ranges(self, function: FunctionId) -> Vec<Range<usize>> {
        let mut ranges = self.split_at_commas(self.parameter_list(self.tree.definition(function)));
        // `(void)` has none.
        ranges.truncate(self.tree.parameters(function).len());
        ranges
    }

    /// What stands in front of the result's type in a copy of a helper. It ends in a space, or is empty.
    pub fn specifiers_of_copy(self, function: FunctionId) -> String {
        let header = self.header(self.tree.definition(function));
        let mut specifiers = String::new();
        if (header.start..self.tree.definition(function).name_token).any(|token| self.tokens.text(token) == "static") {
            specifiers += "static ";
        }
        let attributes = self.attributes(header).into_iter().map(|attribute| self.tokens.text(attribute.start));
        for name in attributes.filter(|name| KEPT_ATTRIBUTES.contains(&name.trim_matches('_'))).unique() {
            specifiers += &format!("__attribute__(({name})) ");
        }
        specifiers
    }

    /// Each attribute among these tokens, from its name to the end of its arguments.
    pub fn attributes(self, range: Range<usize>) -> Vec<Range<usize>> {
        let keywords = range.filter(|&token| matches!(self.tokens.text(token), "__attribute__" | "__attribute"));
        keywords.flat_map(|keyword| self.split_at_commas(keyword + 3..self.tokens.closing(keyword + 2))).collect()
    }

    /// A function's statements are repeated and left out, so a layout pragma among them must end where it begins.
    pub fn check_layout_pragmas(self, function: FunctionId) -> Result<(), Objection> {
        let pragmas = self.tokens.pragmas_in(self.tree[self.tree.body(function)].tokens.clone());
        let mut pragmas = pragmas.iter().filter(|pragma| pragma.sets_layout());
        while let Some(first) = pragmas.next() {
            let is_closed = first.text.contains("push")
                && pragmas.next().is_some_and(|second| {
                    second.text.contains("pop") && self.has_only_declarations(first.before..second.before)
                });
            if !is_closed {
                let reason = "a layout pragma inside a function must be a `push` and a `pop` around declarations";
                return Err(Objection { token: first.before, reason: reason.into() });
            }
        }
        Ok(())
    }

    fn has_only_declarations(self, range: Range<usize>) -> bool {
        let mut depth = 0;
        for token in range {
            match self.tokens.text(token) {
                "{" => depth += 1,
                "}" if depth == 0 => return false,
                "}" => depth -= 1,
                "if" | "for" | "while" | "do" | "switch" | "return" => return false,
                _ => {}
            }
        }
        depth == 0
    }

    /// What stands between the parentheses.
    fn parameter_list(self, declaration: Declaration) -> Range<usize> {
        let mut open = declaration.name_token + 1;
        while self.tokens.text(open) == ")" {
            open += 1;
        }
        open + 1..self.tokens.closing(open)
    }
}

/// Whether parentheses after this word belong to it, and open no declarator.
fn takes_parentheses(word: &str) -> bool {
    matches!(word.trim_matches('_'), "attribute" | "typeof" | "typeof_unqual" | "Atomic" | "Alignas" | "BitInt")
}
