//! The names that a piece of OpenCL C defines and needs, as far as they show before it is compiled.

use std::collections::BTreeSet;

use super::lexer::{Lexeme, LexemeKind, code_lexemes, text_at};
use crate::builtins;
use crate::frontend::outline::{is_attribute, is_builtin_type};

/// A word after one of these is not being declared.
const WORDS_BEFORE_USES: [&str; 7] = ["return", "else", "case", "do", "struct", "union", "enum"];
/// These show a shader or CUDA, which hosts keep in strings too.
const FOREIGN_WORDS: [&str; 5] = ["__global__", "__device__", "gl_Position", "gl_FragColor", "gl_GlobalInvocationID"];

#[derive(Default)]
pub struct Names {
    /// The offset of the first kernel's first word.
    pub first_kernel: Option<usize>,
    pub kernels: BTreeSet<String>,
    /// Kernels are among them.
    pub functions: BTreeSet<String>,
    pub types_and_constants: BTreeSet<String>,
    pub macros: BTreeSet<String>,
    /// What it uses and does not declare. Keywords are among them.
    pub needed: BTreeSet<String>,
    /// What it compiles without, though a definition would change it: the macros that it tests, and builtins.
    pub optional: BTreeSet<String>,
    pub is_foreign: bool,
}

/// Whether three lexemes in a row start the definition of a kernel.
pub fn starts_kernel(words: [&str; 3]) -> bool {
    let is_macro = |word: &str| word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase);
    match words {
        ["kernel" | "__kernel" | "KERNEL", "void", _] => true,
        ["kernel" | "__kernel", second, "(" | "void"] => is_attribute(second) || is_macro(second) || second == "inline",
        ["void", "kernel" | "__kernel", name] => name.starts_with(|first: char| first.is_alphabetic() || first == '_'),
        _ => false,
    }
}

pub fn starts_kernel_at(lexemes: &[Lexeme], index: usize) -> bool {
    starts_kernel([0, 1, 2].map(|ahead| text_at(lexemes, index + ahead)))
}

impl Names {
    pub fn new(text: &str) -> Names {
        let mut names = Names::default();
        let (directives, code): (Vec<_>, Vec<_>) = code_lexemes(text).partition(|lexeme| lexeme.is_in_directive);
        let first_kernel_in = |lexemes: &[Lexeme]| {
            (0..lexemes.len()).find(|&index| starts_kernel_at(lexemes, index)).map(|index| lexemes[index].start)
        };
        names.first_kernel = first_kernel_in(&code).or(first_kernel_in(&directives));
        for directive in directives.split(|lexeme| lexeme.kind == LexemeKind::LineEnd) {
            names.read_directive(directive);
        }
        names.read_definitions(&code);
        let mut declared = names.read_uses(&code);
        declared.extend(names.defined().map(String::from));
        for name in std::mem::take(&mut names.needed).difference(&declared) {
            let is_builtin = is_builtin_type(name) || builtins::find(name).is_some();
            let set = if is_builtin { &mut names.optional } else { &mut names.needed };
            set.insert(name.clone());
        }
        names
    }

    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().chain(&self.types_and_constants).chain(&self.macros).map(String::as_str)
    }

    pub fn is_opencl(&self) -> bool {
        self.first_kernel.is_some() || !self.is_foreign && self.defined().next().is_some()
    }

    fn read_directive(&mut self, directive: &[Lexeme]) {
        let words = |lexemes: &[Lexeme]| -> BTreeSet<String> {
            lexemes.iter().filter(|lexeme| lexeme.is_word()).map(|lexeme| lexeme.text.to_owned()).collect()
        };
        match text_at(directive, 1) {
            "if" | "ifdef" | "ifndef" | "elif" => self.optional.extend(words(&directive[2..])),
            "version" => self.is_foreign = true,
            "define" if directive.len() > 2 => {
                self.macros.insert(directive[2].text.into());
                let rest = &directive[3..];
                let has_parameters = text_at(rest, 0) == "(" && rest[0].start == directive[2].end();
                let closing = rest.iter().position(|lexeme| lexeme.text == ")").filter(|_| has_parameters);
                let (parameters, body) = rest.split_at(closing.unwrap_or(0));
                self.needed.extend(words(body).difference(&words(parameters)).cloned());
            }
            _ => {}
        }
    }

    /// Finds what is defined outside every function.
    fn read_definitions(&mut self, code: &[Lexeme]) {
        let mut depth = 0_usize;
        // The lexemes of the present declaration that no bracket encloses, with the opening brackets.
        let mut declaration: Vec<&Lexeme> = Vec::new();
        for (index, lexeme) in code.iter().enumerate() {
            // The branches of a conditional can leave brackets open, and no kernel stands within any.
            if starts_kernel_at(code, index) {
                depth = 0;
            }
            let previous = text_at(code, index.wrapping_sub(1));
            let is_enumeration = declaration.iter().rev().take(3).any(|lexeme| lexeme.text == "enum");
            if depth == 1 && is_enumeration && lexeme.is_word() && matches!(previous, "{" | ",") {
                self.types_and_constants.insert(lexeme.text.into());
            }
            if depth == 0 {
                declaration.push(lexeme);
                if lexeme.text == ";" || lexeme.text == "{" && previous == ")" && !has_tag(&declaration) {
                    self.read_declaration(&std::mem::take(&mut declaration));
                }
            }
            match lexeme.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    /// A declaration ends in a semicolon, or in the brace that opens a function's body.
    fn read_declaration(&mut self, declaration: &[&Lexeme]) {
        let has = |words: &[&str]| declaration.iter().any(|lexeme| words.contains(&lexeme.text));
        let is_function = declaration[declaration.len() - 1].text == "{";
        let declares_names = has(&["typedef", "constant", "__constant", "sampler_t", "global", "__global"]);
        let mut function = None;
        for triple in declaration.windows(3) {
            let before = triple[0];
            let name = triple[1];
            let after = triple[2].text;
            if !name.is_word() || is_attribute(name.text) || before.text == "=" {
                continue;
            }
            let is_tag = matches!(before.text, "struct" | "union" | "enum") && after == "{";
            if is_function && after == "(" && (before.is_word() || matches!(before.text, "*" | "(")) {
                function = Some(name.text);
            } else if !is_function && (is_tag || declares_names && matches!(after, ";" | "," | "=" | "[")) {
                self.types_and_constants.insert(name.text.into());
            }
        }
        self.functions.extend(function.map(String::from));
        if has(&["kernel", "__kernel", "KERNEL"]) {
            self.kernels.extend(function.map(String::from));
        }
    }

    /// Takes every word as needed, and gives those that are declared as variables or parameters.
    fn read_uses(&mut self, code: &[Lexeme]) -> BTreeSet<String> {
        let mut declared = BTreeSet::new();
        let mut used = BTreeSet::new();
        for (index, lexeme) in code.iter().enumerate().filter(|(_, lexeme)| lexeme.is_word()) {
            let before = |distance: usize| text_at(code, index.wrapping_sub(distance));
            if matches!(before(1), "." | "->") {
                continue;
            }
            let follows_word = index > 0 && code[index - 1].is_word() && !WORDS_BEFORE_USES.contains(&before(1));
            let follows_type = follows_word || before(1) == "*" && is_builtin_type(before(2));
            if follows_type && matches!(text_at(code, index + 1), "=" | "," | ";" | ")" | "[") {
                declared.insert(lexeme.text);
            }
            used.insert(lexeme.text);
        }
        self.is_foreign |= FOREIGN_WORDS.iter().any(|word| used.contains(word));
        self.needed.extend(used.into_iter().map(String::from));
        declared.into_iter().map(String::from).collect()
    }
}

/// Whether the declaration ends as in `struct __attribute__((packed)) {`, which opens no function.
fn has_tag(declaration: &[&Lexeme]) -> bool {
    matches!(declaration, [.., keyword, attribute, _, _] if keyword.text == "struct" && is_attribute(attribute.text))
}
