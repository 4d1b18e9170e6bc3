//! What one C++ declaration declares, for which side, and where it ends.

use std::ops::Range;

use super::declarations::Declarations;
use crate::frontend::TokenKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// A namespace, or an `extern "C"` block.
    Scope,
    /// The definition of a class, a structure or a union.
    Class,
    /// Any other type, or a name for something else: an enumeration, a `typedef` or a `using`.
    Alias,
    UsingNamespace,
    Function,
    #[default]
    Variable,
    /// `public:` and its like.
    Label,
    /// A static assertion, or a macro whose header is missing.
    Other,
}

#[derive(Debug, Default)]
pub struct Head {
    pub shape: Shape,
    /// The tokens of the names that it declares. An operator has none, unless it is defined outside its class.
    pub names: Vec<usize>,
    /// Between the brackets of a function's first list.
    pub parameters: Range<usize>,
    /// Between the braces.
    pub body: Option<Range<usize>>,
    pub is_kernel: bool,
    /// Device code may use it: it is marked for the device, or is a constant, or the compiler writes it.
    pub is_for_device: bool,
    /// It has template parameters.
    pub is_template: bool,
    /// It starts with `template` and no list.
    pub is_instantiation: bool,
    pub is_static: bool,
    /// It is for the device, or a kernel, only because an earlier declaration says so.
    pub inherits_side: bool,
    /// The first token after any template parameters.
    pub specifiers: usize,
    /// It can be called without being named: an operator, a destructor or a virtual function.
    pub is_implicit: bool,
}

/// One pass over a declaration's tokens.
struct Reader<'r, 'a> {
    program: &'r Declarations<'a>,
    head: Head,
    start: usize,
    at: usize,
    end: usize,
    /// The last name that was read, unless something other than its template arguments or an attribute came after it.
    name: Option<usize>,
    /// The name before the last `::`.
    owner: Option<usize>,
    /// The last of `class`, `struct`, `union` and `enum`, until its braces.
    key: Option<&'a str>,
    is_const: bool,
    is_alias: bool,
}

impl Head {
    /// Reads the declaration at the start of `range`. Also gives its end.
    pub fn read(program: &Declarations, range: Range<usize>, is_in_class: bool) -> (Head, usize) {
        let Range { start, end } = range;
        let head = Head { specifiers: start, ..Head::default() };
        let mut reader = Reader {
            program,
            head,
            start,
            at: start,
            end,
            name: None,
            owner: None,
            key: None,
            is_const: false,
            is_alias: false,
        };
        if !reader.read_by_keyword(is_in_class) {
            reader.read_declarators(is_in_class);
        }
        (reader.head, reader.at.clamp(start + 1, end))
    }
}

impl<'a> Reader<'_, 'a> {
    fn word(&self, ahead: usize) -> &'a str {
        if self.at + ahead < self.end { self.program.tokens.text(self.at + ahead) } else { "" }
    }

    fn is_name(&self, token: usize) -> bool {
        self.program.tokens.kind(token) == TokenKind::Identifier
    }

    /// Moves past a token, or past a whole bracket. Gives what is between the brackets.
    fn skip(&mut self) -> Range<usize> {
        let last = if matches!(self.word(0), "(" | "[" | "{") { self.program.closing(self.at) } else { self.at };
        let inside = self.at + 1..last.min(self.end).max(self.at + 1);
        self.at = last + 1;
        inside
    }

    fn skip_to(&mut self, stops: &[&str]) {
        while !self.word(0).is_empty() && !stops.contains(&self.word(0)) {
            self.skip();
        }
    }

    /// The same, with template arguments skipped whole too.
    fn skip_with_arguments_to(&mut self, stops: &[&str]) {
        while !self.word(0).is_empty() && !stops.contains(&self.word(0)) {
            if self.word(0) == "<" {
                self.at = self.program.closing_angle(self.at).unwrap_or(self.at);
            }
            self.skip();
        }
    }

    /// Reads the declarations that their first words tell. Says whether this is one.
    fn read_by_keyword(&mut self, is_in_class: bool) -> bool {
        self.head.shape = match (self.word(0), self.word(1)) {
            ("namespace", _) | ("inline", "namespace") => return self.read_scope(),
            ("extern", _) if self.word(1).starts_with('"') && self.word(2) == "{" => return self.read_scope(),
            ("public" | "private" | "protected", ":") => {
                self.at += 2;
                self.head.shape = Shape::Label;
                return true;
            }
            // It follows a function whose whole body is a `try`.
            ("catch", _) => {
                self.skip_to(&["{"]);
                self.skip();
                self.head.shape = Shape::Other;
                return true;
            }
            ("using", "namespace") => Shape::UsingNamespace,
            ("static_assert" | "_Static_assert" | ";" | "}", _) | ("extern", "template") => Shape::Other,
            _ if !is_in_class && self.skip_unknown_macro() => {
                self.head.shape = Shape::Other;
                return true;
            }
            _ => return false,
        };
        self.skip_to(&[";", "}"]);
        self.head.names.push(self.at.max(1) - 1);
        self.at += 1;
        true
    }

    fn read_scope(&mut self) -> bool {
        self.skip_to(&["{", ";", "="]);
        let start = self.start;
        let is_block = self.word(0) == "{";
        self.head.names = (start..self.at).filter(|&token| self.is_name(token)).collect();
        if is_block {
            self.head.shape = Shape::Scope;
            self.head.body = Some(self.skip());
        } else {
            self.head.shape = Shape::Alias;
            self.head.is_for_device = true;
            self.skip_to(&[";"]);
            self.at += 1;
        }
        true
    }

    /// A macro from a missing header may stand with no semicolon before the next declaration.
    fn skip_unknown_macro(&mut self) -> bool {
        if !self.is_name(self.at) {
            return false;
        }
        let is_call = self.word(1) == "(";
        let next = if is_call { self.program.closing(self.at + 1) + 1 } else { self.at + 1 };
        let starts_anew = match self.program.tokens.text(next) {
            "namespace" | "template" | "using" | "typedef" | "}" | "" => true,
            "__attribute__" | "extern" | "static" | "struct" | "class" | "void" | "const" | "constexpr" => is_call,
            _ => false,
        };
        if starts_anew {
            self.at = next;
        }
        starts_anew
    }

    fn read_declarators(&mut self, is_in_class: bool) {
        loop {
            match self.word(0) {
                "" | ";" => break,
                "template" => self.read_template(),
                "__attribute__" | "__attribute" | "__declspec" | "alignas" | "decltype" | "__typeof__" | "typeof"
                | "asm" | "__asm__" => self.read_attribute(),
                "[" if self.word(1) == "[" => drop(self.skip()),
                "<" => self.at = self.program.closing_angle(self.at).unwrap_or(self.at) + 1,
                "operator" => return self.read_operator(),
                "(" if self.is_parameter_list(is_in_class) => return self.read_function(),
                // A name in brackets keeps a macro of that name from applying.
                "(" if !self.is_alias && self.is_name(self.at + 1) && self.word(2) == ")" && self.word(3) == "(" => {
                    self.name = Some(self.skip().start);
                    return self.read_function();
                }
                "(" => self.read_inner_declarator(),
                ":" | "{" if self.key.is_some() => self.read_definition(),
                "=" | ":" => self.read_initialiser(),
                "," | "[" | "{" => {
                    self.head.names.extend(self.name.take());
                    self.skip();
                }
                _ => self.read_word(),
            }
        }
        self.head.names.extend(self.name);
        self.at += 1;
        let is_forward =
            self.key.is_some() && self.name.is_some_and(|name| Some(self.program.tokens.text(name - 1)) == self.key);
        if self.head.shape == Shape::Variable && (self.is_alias || is_forward) {
            self.head.shape = Shape::Alias;
        }
        self.head.is_for_device |= self.is_const || self.head.shape != Shape::Variable;
    }

    fn read_word(&mut self) {
        match self.word(0) {
            key @ ("class" | "struct" | "union" | "enum") => {
                self.key = self.key.filter(|&key| key == "enum").or(Some(key))
            }
            "typedef" | "using" | "concept" => self.is_alias = true,
            "constexpr" | "consteval" => self.head.is_for_device = true,
            "const" => self.is_const = true,
            "static" => self.head.is_static = true,
            "virtual" | "~" => self.head.is_implicit = true,
            "::" => self.owner = self.name.take(),
            // These are for the device without saying so.
            "texture" | "surface" if self.word(1) == "<" => self.head.is_for_device = true,
            "final" if self.key.is_some() => {}
            _ if self.is_name(self.at) => {
                // In `struct Point origin{}`, the braces are no definition.
                if self.name.replace(self.at).is_some() {
                    self.key = None;
                }
            }
            _ => self.name = None,
        }
        self.at += 1;
    }

    fn read_template(&mut self) {
        self.at += 1;
        if self.word(0) != "<" {
            self.head.is_instantiation |= self.at == self.start + 1;
            return;
        }
        self.head.is_template |= self.word(1) != ">";
        self.at = self.program.closing_angle(self.at).unwrap_or(self.at) + 1;
        self.head.specifiers = self.at;
    }

    fn read_attribute(&mut self) {
        let is_attribute = self.word(0).starts_with("__attribute");
        self.at += 1;
        if self.word(0) != "(" {
            return;
        }
        for token in self.skip().filter(|_| is_attribute) {
            match self.program.tokens.text(token) {
                "global" => self.head.is_kernel = true,
                "device" | "constant" | "shared" => self.head.is_for_device = true,
                _ => {}
            }
        }
        self.head.is_for_device |= self.head.is_kernel;
    }

    /// The other meanings of a bracket are `(*pointer)` and `constant(4)`.
    fn is_parameter_list(&self, is_in_class: bool) -> bool {
        // A host function's prototype may pass for such a constant, which does no harm.
        let ends_there = matches!(self.program.tokens.text(self.program.closing(self.at) + 1), ";" | ",");
        if self.is_const && ends_there && !self.head.is_for_device && !self.head.is_template && !is_in_class {
            return false;
        }
        let holds_value = self.program.tokens.kind(self.at + 1) == TokenKind::Literal;
        self.name.is_some() && !self.is_alias && !holds_value && !matches!(self.word(1), "*" | "&" | "-")
    }

    fn read_inner_declarator(&mut self) {
        let is_pointer = matches!(self.word(1), "*" | "&");
        let inside = self.skip();
        if is_pointer {
            self.name = inside.clone().find(|&token| self.is_name(token));
        }
        self.head.names.extend(self.name.take());
    }

    fn read_initialiser(&mut self) {
        self.head.names.extend(self.name.take());
        self.skip_with_arguments_to(&[";", ","]);
    }

    /// Reads the bases and the body of a class, or the enumerators.
    fn read_definition(&mut self) {
        self.head.names.extend(self.name.take());
        self.skip_with_arguments_to(&[";", "{"]);
        let is_enumeration = self.key.take() == Some("enum");
        self.head.shape = if is_enumeration { Shape::Alias } else { Shape::Class };
        if self.word(0) != "{" {
            return;
        }
        let body = self.skip();
        if is_enumeration {
            let tokens = self.program.tokens;
            let enumerators = body.filter(|&token| matches!(tokens.text(token - 1), "{" | ","));
            self.head.names.extend(enumerators);
        } else {
            self.head.body = Some(body);
        }
    }

    fn read_operator(&mut self) {
        self.head.is_implicit = true;
        self.name = self.owner.filter(|_| self.program.tokens.text(self.at.max(1) - 1) == "::");
        self.at += if self.word(1) == "(" { 3 } else { 1 };
        self.skip_to(&["(", ";"]);
        self.read_function();
    }

    fn read_function(&mut self) {
        self.head.shape = Shape::Function;
        self.head.names = self.name.into_iter().collect();
        if self.word(0) == "(" {
            self.head.parameters = self.skip();
        }
        let mut has_initialisers = false;
        loop {
            let follows_name = self.is_name(self.at - 1) || self.program.tokens.text(self.at - 1).starts_with('>');
            match self.word(0) {
                "" | ";" => return self.at += 1,
                "{" if !(has_initialisers && follows_name) => return self.head.body = Some(self.skip()),
                "__attribute__" => {
                    self.read_attribute();
                    continue;
                }
                ":" => has_initialisers = true,
                "default" | "delete" => self.head.is_for_device = true,
                "override" | "final" => self.head.is_implicit = true,
                _ => {}
            }
            self.skip();
        }
    }
}
