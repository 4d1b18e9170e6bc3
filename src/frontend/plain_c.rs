//! Rewrites a function's tokens as plain C that tree-sitter-c reads without ambiguity.
//!
//! Every type becomes `int`, every name `x` and every number `0`, so `(float4)(a, b)` is a cast and
//! no name of the user's can collide with one of the grammar's keywords. OpenCL's qualifiers are
//! dropped. Each word of the result remembers its token, which still says what was written.

use std::ops::Range;

use super::ir::Space;
use super::outline::{TypeNames, is_attribute, is_builtin_type};
use super::tokens::{TokenKind, Tokens};

/// Stands for a name where the grammar must not take it for a type's. It is its node's kind too.
pub const NAME_OF_A_VALUE: &str = "true";

#[derive(Default)]
pub struct PlainC<'a> {
    pub text: String,
    words: Vec<Word<'a>>,
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    offset: usize,
    pub token: usize,
    /// The token's spelling, or for a type name the builtin type behind it.
    pub text: &'a str,
    /// The address space qualifier beside this type.
    pub space: Option<Space>,
}

impl<'a> PlainC<'a> {
    pub fn new(tokens: &'a Tokens, range: Range<usize>, program_types: &TypeNames<'a>) -> Self {
        let mut plain = PlainC::default();
        let mut local_types = TypeNames::default();
        // Type names that a variable hides, with the end of the block in which it does.
        let mut hidden: Vec<(&str, usize)> = Vec::new();
        let mut depth = 0;
        let mut space = None;
        let mut previous = "";
        let mut after_type = false;
        let mut index = range.start;
        while index < range.end {
            let token = index;
            let word = tokens.text(index);
            index += 1;
            if is_attribute(word) {
                index = tokens.closing(index) + 1;
                continue;
            }
            let is_pipe = word == "pipe" && tokens.kind(index) != TokenKind::Punctuator;
            if is_pipe || tokens.kind(token) == TokenKind::Keyword && is_dropped(word) {
                match (address_space(word), plain.words.last_mut()) {
                    (Some(named), Some(last)) if after_type => last.space = Some(named),
                    (Some(named), _) if previous != "*" => space = Some(named),
                    _ => {}
                }
                continue;
            }
            match word {
                "typedef" => local_types.define_within(program_types, tokens, token),
                ";" => space = None,
                "{" => depth += 1,
                "}" => {
                    depth -= 1;
                    hidden.retain(|&(_, hidden_at)| hidden_at <= depth);
                }
                _ => {}
            }
            let names_member = matches!(previous, "." | "->" | "struct" | "union" | "enum" | "goto");
            let mut ty = match tokens.kind(token) {
                TokenKind::Identifier if names_member || hidden.iter().any(|&(name, _)| name == word) => None,
                TokenKind::Identifier | TokenKind::Keyword if is_builtin_type(word) => Some(word),
                TokenKind::Identifier => local_types.get(word).or(program_types.get(word)),
                _ => None,
            };
            if ty.is_some() && after_type && tokens.kind(token) == TokenKind::Identifier {
                if local_types.get(word).is_none() {
                    hidden.push((word, depth.max(1)));
                }
                ty = None;
            }
            if matches!(word, "typeof" | "__typeof" | "__typeof__") && tokens.kind(token) == TokenKind::Keyword {
                index = tokens.closing(index) + 1;
                ty = Some("struct");
            }
            let spelling = match (ty, tokens.kind(token)) {
                // The second word of `unsigned char` or `long int` joins the first.
                (Some(_), _) if after_type => {
                    let last = plain.words.last_mut().expect("a type came before");
                    last.text = if matches!(last.text, "unsigned" | "signed") { word } else { last.text };
                    continue;
                }
                // As in `__builtin_astype(value, float)`, which `as_float` expands to.
                (Some(_), _) if depth > 0 && previous == "," && tokens.text(index) == ")" => "x",
                (Some(_), _) => "int",
                // `(x) + y` and `(x[i]) - y` could be casts, were `x` a type.
                (_, TokenKind::Identifier)
                    if previous == "(" && matches!(tokens.text(index), ")" | "[" | "(" | "*") =>
                {
                    NAME_OF_A_VALUE
                }
                (_, TokenKind::Identifier) => "x",
                (_, TokenKind::Literal) if word.ends_with('"') => "\"\"",
                (_, TokenKind::Literal) => "0",
                (_, TokenKind::Keyword) => keyword(word),
                (_, TokenKind::Punctuator) => word,
            };
            let opens_type = ty.is_some() || matches!(word, "struct" | "union");
            let space = if opens_type { space.take() } else { None };
            plain.push(token, spelling, ty.unwrap_or(word), space);
            previous = word;
            after_type = ty.is_some();
        }
        plain
    }

    /// `spelling` is what the grammar sees, and `text` what the tree says of it.
    pub fn push(&mut self, token: usize, spelling: &str, text: &'a str, space: Option<Space>) {
        self.words.push(Word { offset: self.text.len(), token, text, space });
        self.text.push_str(spelling);
        self.text.push(' ');
    }

    /// The word that starts at or before this byte of the text.
    pub fn word_at(&self, offset: usize) -> Word<'a> {
        self.words[self.words.partition_point(|word| word.offset <= offset).saturating_sub(1)]
    }
}

fn address_space(word: &str) -> Option<Space> {
    match word.trim_start_matches('_') {
        "global" => Some(Space::Global),
        "local" => Some(Space::Local),
        "constant" => Some(Space::Constant),
        "private" => Some(Space::Private),
        "generic" => Some(Space::Generic),
        _ => None,
    }
}

fn is_dropped(word: &str) -> bool {
    let qualifiers = [
        "kernel",
        "const",
        "volatile",
        "restrict",
        "inline",
        "static",
        "extern",
        "register",
        "extension",
        "read_only",
        "write_only",
        "read_write",
    ];
    address_space(word).is_some() || qualifiers.contains(&word.trim_matches('_'))
}

fn keyword(word: &str) -> &str {
    match word {
        "true" | "false" => "0",
        "vec_step" | "_Alignof" | "__alignof" | "__alignof__" => "sizeof",
        "__asm" | "__asm__" => "asm",
        _ if word.starts_with("__") || word == "addrspace_cast" => "x",
        _ => word,
    }
}
