//! Finds the functions and the type names of a program without parsing it, so that
//! only the functions that a kernel reaches are ever parsed.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tokens::{TokenKind, Tokens};

const SCALARS: [&str; 11] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
const OTHER_TYPES: [&str; 19] = [
    "void",
    "bool",
    "_Bool",
    "signed",
    "unsigned",
    "size_t",
    "ptrdiff_t",
    "intptr_t",
    "uintptr_t",
    "sampler_t",
    "event_t",
    "queue_t",
    "clk_event_t",
    "ndrange_t",
    "reserve_id_t",
    "cl_mem_fence_flags",
    "memory_order",
    "memory_scope",
    "atomic_flag",
];

#[derive(Default)]
pub struct Outline<'a> {
    /// The tokens of each definition. Overloads share a name.
    pub functions: FxHashMap<&'a str, Vec<Range<usize>>>,
    /// Functions that are declared here, whether they are defined or not.
    pub declared: FxHashSet<&'a str>,
    pub types: TypeNames<'a>,
}

/// What each `typedef` name stands for: a builtin type, or `struct`.
#[derive(Default)]
pub struct TypeNames<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Outline<'a> {
    pub fn new(tokens: &'a Tokens) -> Self {
        let mut outline = Outline::default();
        let mut start = 0;
        let mut index = 0;
        // The name before the last parameter list, unless an initialiser has begun.
        let mut function = None;
        let mut initialiser = false;
        while index < tokens.count() {
            match tokens.text(index) {
                "typedef" => outline.types.define(tokens, index),
                "=" => initialiser = true,
                word if is_attribute(word) => index = tokens.closing(index + 1),
                "(" | "[" => {
                    let named = index > 0 && tokens.kind(index - 1) == TokenKind::Identifier;
                    if named && tokens.text(index) == "(" && !initialiser {
                        function = Some(tokens.text(index - 1));
                        outline.declared.extend(function);
                    }
                    index = tokens.closing(index);
                }
                "{" => {
                    index = tokens.closing(index);
                    if let Some(name) = function.take().filter(|_| !initialiser) {
                        outline.functions.entry(name).or_default().push(start..index + 1);
                        start = index + 1;
                    }
                }
                ";" => (start, function, initialiser) = (index + 1, None, false),
                _ => {}
            }
            index += 1;
        }
        outline
    }
}

impl<'a> TypeNames<'a> {
    pub fn get(&self, name: &'a str) -> Option<&'a str> {
        self.0.get(name).copied()
    }

    /// Reads the `typedef` at `index`. Its names are the identifiers that follow the base type.
    pub fn define(&mut self, tokens: &'a Tokens, index: usize) {
        self.define_within(&TypeNames::default(), tokens, index);
    }

    /// The same inside a function, where the program's own names are in `outer`.
    pub fn define_within(&mut self, outer: &TypeNames<'a>, tokens: &'a Tokens, mut index: usize) {
        let mut base = None;
        while index < tokens.count() && tokens.text(index) != ";" {
            let word = tokens.text(index);
            let is_identifier = tokens.kind(index) == TokenKind::Identifier;
            match (word, base) {
                ("{" | "[", _) => index = tokens.closing(index),
                _ if is_attribute(word) => index = tokens.closing(index + 1),
                ("struct" | "union" | "enum", _) => {
                    base = Some(if word == "enum" { "int" } else { "struct" });
                    index += usize::from(tokens.kind(index + 1) == TokenKind::Identifier);
                }
                (_, Some(base)) if is_identifier && !is_builtin_type(word) => drop(self.0.insert(word, base)),
                (_, None | Some("unsigned" | "signed")) if is_builtin_type(word) => base = Some(word),
                (_, None) if is_identifier => base = self.get(word).or(outer.get(word)).or(Some("struct")),
                _ => {}
            }
            index += 1;
        }
    }
}

pub fn is_builtin_type(word: &str) -> bool {
    let element = word.trim_end_matches(|c: char| c.is_ascii_digit());
    SCALARS.contains(&element) && ["", "2", "3", "4", "8", "16"].contains(&&word[element.len()..])
        || OTHER_TYPES.contains(&word)
        || word.strip_prefix("atomic_").is_some_and(|element| SCALARS.contains(&element))
        || ["image1d_", "image2d_", "image3d_"].iter().any(|image| word.starts_with(image)) && word.ends_with("_t")
}

/// Keywords whose parenthesised operand is neither a declarator nor an expression to keep.
pub fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute" | "_Alignas" | "_Static_assert")
}
