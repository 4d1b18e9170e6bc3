//! The syntax of C++ functions, with the kinds of node that OpenCL's have.
//!
//! The tokens are first respelled, as `plain_c` does for OpenCL: names lose their namespaces and template arguments, and
//! CUDA's ids and builtins take OpenCL's names. What is left of C++ is mapped by [`plain_kind`].

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{DeclarationId, Declarations};
use super::head::Shape;
use super::kernels::Kernel;
use super::preprocess::Preprocessed;
use crate::frontend::ir::Space;
use crate::frontend::mangling::BUILTIN_PREFIX;
use crate::frontend::outline::{Outline, is_builtin_type};
use crate::frontend::plain_c::{NAME_OF_A_VALUE, PlainC};
use crate::frontend::{TokenKind, Tokens};

const IDS: [(&str, &str); 4] = [
    ("threadIdx", "get_local_id"),
    ("blockIdx", "get_group_id"),
    ("blockDim", "get_local_size"),
    ("gridDim", "get_num_groups"),
];

#[rustfmt::skip]
const DROPPED_KEYWORDS: [&str; 17] = [
    "const", "volatile", "__restrict__", "__restrict", "inline", "__inline__", "__inline", "static", "extern", "register",
    "constexpr", "typename", "struct", "mutable", "explicit", "friend", "noexcept",
];

/// What the syntax needs to know of a program's declarations. Names are given by their tokens.
#[derive(Default)]
pub struct CppOutline {
    /// The name and the definition of each function of the user's that was compiled.
    functions: Vec<(usize, Range<usize>)>,
    /// Each compiled kernel's full name, the token of its name, and its definition.
    kernels: Vec<(String, usize, Range<usize>)>,
    /// The definition of every kernel, compiled or not.
    pub all_kernels: Vec<Range<usize>>,
    types: Vec<usize>,
    typedefs: Vec<usize>,
    templates: Vec<usize>,
    /// The name of each of our wrappers, and that of the builtin that it calls.
    builtins: Vec<(usize, usize)>,
}

/// The same, by name.
pub struct CppNames<'a> {
    types: FxHashSet<&'a str>,
    templates: FxHashSet<&'a str>,
    builtins: FxHashMap<&'a str, &'a str>,
}

impl CppOutline {
    pub(super) fn new(
        program: &Declarations,
        kept: &[DeclarationId],
        kernels: &[Kernel],
        preprocessed: &Preprocessed,
    ) -> Self {
        let tokens = program.tokens;
        let mut outline = CppOutline::default();
        for declaration in kept.iter().map(|&id| program.get(id)) {
            let head = &declaration.head;
            let Some(&name) = head.names.first() else { continue };
            if head.is_template {
                outline.templates.push(name);
            }
            if tokens.text(declaration.tokens.start) == "typedef" {
                outline.typedefs.push(declaration.tokens.start);
            }
            match (head.shape, &head.body) {
                (Shape::Class, _) => outline.types.push(name),
                (Shape::Alias, _) if tokens.text(declaration.tokens.start) == "typedef" => {
                    outline.types.extend(&head.names)
                }
                (Shape::Alias, _) if tokens.text(name + 1) == "=" && tokens.text(name - 1) == "using" => {
                    outline.types.push(name)
                }
                (Shape::Function, Some(body)) if preprocessed.is_ours(tokens.position(name)) => {
                    let builtin = body.clone().find(|&token| tokens.text(token).starts_with(BUILTIN_PREFIX));
                    outline.builtins.extend(builtin.map(|builtin| (name, builtin)));
                }
                (Shape::Function, Some(_)) if !head.is_kernel => {
                    outline.functions.push((name, declaration.tokens.clone()))
                }
                _ => {}
            }
        }
        for kernel in kernels {
            let Some(id) = program.at((kernel.line as usize).saturating_sub(1)) else { continue };
            let declaration = program.get(id);
            let name = declaration.head.names.first().copied().unwrap_or(declaration.tokens.start);
            outline.kernels.push((kernel.name.clone(), name, declaration.tokens.clone()));
        }
        let all_kernels =
            program.all.iter().filter(|declaration| declaration.head.is_kernel && declaration.head.body.is_some());
        outline.all_kernels = all_kernels.map(|declaration| declaration.tokens.clone()).collect();
        outline
    }

    pub fn name_of_kernel(&self, kernel: &str) -> Option<usize> {
        self.kernels.iter().find(|(name, ..)| name == kernel).map(|&(_, token, _)| token)
    }

    pub fn resolve<'a>(&'a self, tokens: &'a Tokens) -> (Outline<'a>, CppNames<'a>) {
        let mut outline = Outline::default();
        for (name, definition) in &self.functions {
            outline.functions.entry(tokens.text(*name)).or_default().push(definition.clone());
            outline.declared.insert(tokens.text(*name));
        }
        for (name, _, definition) in &self.kernels {
            outline.functions.insert(name, vec![definition.clone()]);
        }
        for &typedef in &self.typedefs {
            outline.types.define(tokens, typedef);
        }
        let texts = |names: &[usize]| names.iter().map(|&token| tokens.text(token)).collect();
        let builtins = self
            .builtins
            .iter()
            .map(|&(wrapper, builtin)| (tokens.text(wrapper), &tokens.text(builtin)[BUILTIN_PREFIX.len()..]));
        (
            outline,
            CppNames { types: texts(&self.types), templates: texts(&self.templates), builtins: builtins.collect() },
        )
    }
}

/// Turns one function's tokens into the words that the grammar gets.
struct Respeller<'r, 'a> {
    tokens: &'a Tokens,
    outline: &'r Outline<'a>,
    names: &'r CppNames<'a>,
    plain: PlainC<'a>,
    at: usize,
    /// The types that the function declares itself, template parameters among them.
    own_types: FxHashSet<&'a str>,
    /// Its variables that have the name of a type or of a template.
    variables: FxHashSet<&'a str>,
    /// `__shared__` has been seen, and its type has not.
    space: Option<Space>,
    after_type: bool,
    /// The last words were a type and its `*` or `&`.
    after_pointer: bool,
}

pub fn respell<'a>(
    tokens: &'a Tokens,
    function: Range<usize>,
    outline: &Outline<'a>,
    names: &CppNames<'a>,
) -> PlainC<'a> {
    let mut own_types = FxHashSet::default();
    for token in function.clone() {
        match (tokens.text(token), tokens.text(token + 2)) {
            ("typename" | "class" | "using", "," | ">" | "=") => own_types.insert(tokens.text(token + 1)),
            ("typedef", _) => own_types.insert(
                tokens.text((token..function.end).find(|&end| tokens.text(end) == ";").unwrap_or(token + 1) - 1),
            ),
            _ => false,
        };
    }
    let plain = PlainC::default();
    let mut respeller = Respeller {
        tokens,
        outline,
        names,
        plain,
        at: function.start,
        own_types,
        variables: FxHashSet::default(),
        space: None,
        after_type: false,
        after_pointer: false,
    };
    while respeller.at < function.end {
        respeller.step();
    }
    respeller.plain
}

impl<'a> Respeller<'_, 'a> {
    fn step(&mut self) {
        let token = self.at;
        let word = self.tokens.text(token);
        self.at += 1;
        match self.tokens.kind(token) {
            TokenKind::Identifier => self.name(token),
            TokenKind::Keyword => self.keyword(token),
            TokenKind::Literal => self.push(token, if word.ends_with('"') { "\"\"" } else { "0" }, word),
            TokenKind::Punctuator if word == "::" => {}
            TokenKind::Punctuator => self.push(token, word, word),
        }
    }

    fn push(&mut self, token: usize, spelling: &str, text: &'a str) {
        self.plain.push(token, spelling, text, None);
        self.after_pointer = (self.after_type || self.after_pointer) && matches!(spelling, "*" | "&" | "&&");
        self.after_type = false;
    }

    /// The second word of `unsigned char` joins the first.
    fn push_type(&mut self, token: usize, name: &'a str) {
        if !self.after_type {
            self.plain.push(token, "int", if name == "unsigned" { "uint" } else { name }, self.space.take());
        }
        self.after_type = true;
    }

    fn keyword(&mut self, token: usize) {
        match self.tokens.text(token) {
            "__attribute__" | "alignas" | "static_assert" => {
                self.at = self.tokens.closing(self.at) + 1;
                if (token..self.at).any(|inner| self.tokens.text(inner) == "shared") {
                    self.space = Some(Space::Local);
                }
            }
            "template" => self.skip_arguments(),
            "static_cast" | "reinterpret_cast" | "const_cast" => {
                self.skip_arguments();
                let first = self.tokens.text(token + 2);
                self.push(token, "(", "(");
                self.push_type(token, if is_builtin_type(first) { first } else { "struct" });
                self.push(token, ")", ")");
            }
            "decltype" => {
                self.at = self.tokens.closing(self.at) + 1;
                self.push_type(token, "struct");
            }
            "auto" => self.push_type(token, "struct"),
            "true" | "false" | "nullptr" => self.push(token, "0", "0"),
            "this" => self.push(token, "x", "this"),
            word if is_builtin_type(word) => self.push_type(token, word),
            word if DROPPED_KEYWORDS.contains(&word) => {}
            word => self.push(token, word, word),
        }
    }

    fn name(&mut self, token: usize) {
        let word = self.tokens.text(token);
        let previous = self.tokens.text(token.max(1) - 1);
        let is_member = matches!(previous, "." | "->");
        let is_declared =
            self.after_type || self.after_pointer || self.tokens.kind(token.max(1) - 1) == TokenKind::Identifier;
        if is_declared && !matches!(self.tokens.text(self.at), "::" | "<") {
            self.variables.insert(word);
        }
        let is_variable = self.variables.contains(word) && previous != "::" && !is_member;
        if self.names.templates.contains(word) && !is_variable {
            self.skip_arguments();
        }
        let next = self.tokens.text(self.at);
        if next == "::" {
            return;
        }
        if let Some((_, query)) = IDS.iter().find(|(id, _)| *id == word && next == ".") {
            let dimension = match self.tokens.text(self.at + 1) {
                "x" => "0",
                "y" => "1",
                _ => "2",
            };
            self.at += 2;
            for (spelling, text) in [("x", *query), ("(", "("), ("0", dimension), (")", ")")] {
                self.push(token, spelling, text);
            }
            return;
        }
        let is_type = self.names.types.contains(word) || self.own_types.contains(word);
        if is_type && !is_member && !is_variable && next != "(" && next != "=" {
            let is_ours = is_builtin_type(word);
            return self
                .push_type(token, if is_ours { word } else { self.outline.types.get(word).unwrap_or("struct") });
        }
        let is_builtin = next == "(" && !self.outline.declared.contains(word);
        // Anything else that is called may be a lambda or a type, whose name the user chose.
        let text = match self.names.builtins.get(word) {
            Some(builtin) if is_builtin => builtin,
            None if is_builtin => "external",
            _ => word,
        };
        // `(x) + y` could be a cast, were `x` a type.
        let may_be_cast = previous == "(" && matches!(next, ")" | "[" | "*");
        self.push(token, if may_be_cast || next == "<" { NAME_OF_A_VALUE } else { "x" }, text);
    }

    fn skip_arguments(&mut self) {
        let mut depth = 0_usize;
        let mut token = self.at;
        while depth > 0 || token == self.at {
            match self.tokens.text(token) {
                "<" => depth += 1,
                closing @ (">" | ">>" | ">>>") if depth > 0 => depth = depth.saturating_sub(closing.len()),
                "(" | "[" if depth > 0 => token = self.tokens.closing(token),
                "" | ";" | "{" | ")" => return,
                _ if depth == 0 => return,
                _ => {}
            }
            token += 1;
        }
        self.at = token;
    }
}

/// tree-sitter-c's name for a kind of tree-sitter-cpp's. There is none for a node that only holds others.
pub fn plain_kind(kind: &'static str) -> Option<&'static str> {
    Some(match kind {
        "condition_clause" | "subscript_argument_list" | "init_statement" | "field_initializer_list" => return None,
        "for_range_loop" => "for_statement",
        "reference_declarator" => "pointer_declarator",
        "optional_parameter_declaration" => "parameter_declaration",
        "alias_declaration" => "type_definition",
        other => other,
    })
}
