//! The kernel that a user names, and the text that makes clang instantiate a template.

use std::fmt::Write;
use std::ops::Range;

use super::declarations::{DeclarationId, Declarations};
use super::head::Shape;
use crate::frontend::words::code_words;
use crate::frontend::{TokenKind, clang};

/// A kernel as it is named: `scale`, `math::adam<float, float>`, `void scale(float *, int)`, or by its symbol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelName {
    /// With its namespaces and its template arguments, as far as they were given.
    pub text: String,
    /// The list with its brackets.
    pub parameters: Option<String>,
}

impl KernelName {
    /// There is none for text that cannot be a name, so nothing else ever gets into the program.
    pub fn parse(given: &str) -> Option<KernelName> {
        let demangled = clang::demangle(given.trim());
        let text = demangled.as_deref().unwrap_or(given).replace("(anonymous namespace)::", "");
        let text = text.trim().strip_prefix("void ").unwrap_or(&text).trim();
        let is_allowed = |letter: char| letter.is_alphanumeric() || "_:<>,*&()[]-+. $".contains(letter);
        if !text.chars().all(is_allowed) || text.contains("/*") {
            return None;
        }
        let (text, parameters) = text.split_at(start_of_parameters(text).unwrap_or(text.len()));
        Some(KernelName {
            text: text.trim().into(),
            parameters: Some(parameters.into()).filter(|_| !parameters.is_empty()),
        })
    }

    /// Without its template arguments.
    pub fn path(&self) -> &str {
        self.text.split('<').next().unwrap_or_default().trim()
    }

    pub fn is_instance(&self) -> bool {
        self.text.contains('<')
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        code_words(&self.text).chain(self.parameters.iter().flat_map(|parameters| code_words(parameters)))
    }

    /// One line that uses this instance of the template `kernel`, from within that template's namespaces.
    pub fn use_in(&self, program: &Declarations, kernel: DeclarationId, number: usize) -> String {
        let mut line = String::new();
        let scopes = scopes_of(program, kernel);
        for scope in &scopes {
            for token in scope.clone() {
                _ = write!(line, "{} ", program.tokens.text(token));
            }
        }
        let address = match &self.parameters {
            Some(parameters) => format!("static_cast<void (*){parameters}>(&{})", self.text),
            None => format!("&{}", self.text),
        };
        _ = write!(
            line,
            "inline void __kerncast_use_{number}() {{ auto __kernel = {address}; }} {}",
            "}".repeat(scopes.len())
        );
        line
    }
}

impl std::fmt::Display for KernelName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.text, self.parameters.as_deref().unwrap_or_default())
    }
}

/// Where the bracket opens that the text ends with.
fn start_of_parameters(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, letter) in text.strip_suffix(')')?.char_indices().rev() {
        match letter {
            '(' if depth == 0 => return Some(at),
            '(' => depth -= 1,
            ')' => depth += 1,
            _ => {}
        }
    }
    None
}

/// The tokens that open each namespace around a declaration, from the outermost in.
fn scopes_of(program: &Declarations, id: DeclarationId) -> Vec<Range<usize>> {
    let parents = std::iter::successors(program.get(id).parent, |&parent| program.get(parent).parent);
    let scopes = parents.map(|parent| program.get(parent)).filter(|parent| parent.head.shape == Shape::Scope);
    let mut openings: Vec<_> =
        scopes.filter_map(|scope| Some(scope.tokens.start..scope.head.body.as_ref()?.start)).collect();
    openings.reverse();
    openings
}

/// A declaration's name with its namespaces.
pub fn path_of(program: &Declarations, id: DeclarationId) -> String {
    let tokens = program.tokens;
    let namespaces =
        scopes_of(program, id).into_iter().flatten().filter(|&token| tokens.kind(token) == TokenKind::Identifier);
    let names = namespaces.chain(program.get(id).head.names.first().copied());
    names.map(|token| tokens.text(token)).collect::<Vec<_>>().join("::")
}

/// Each place where host code names a template with its arguments, as in `scale<float><<<`. Some may not be constants.
pub fn spelled_instances(program: &Declarations, template: &str) -> Vec<KernelName> {
    let tokens = program.tokens;
    let mut instances = Vec::new();
    for token in (0..tokens.count()).filter(|&token| tokens.text(token + 1) == "<" && tokens.text(token) == template) {
        let Some(closing) = program.closing_angle(token + 1) else { continue };
        // nvcc takes `template void scale<float>(float *);` without `__global__`, and clang does not.
        let is_instantiation = || program.at(token).is_some_and(|id| program.get(id).head.is_instantiation);
        if tokens.text(closing + 1) != "(" || is_instantiation() {
            let words: Vec<&str> = (token..=closing).map(|token| tokens.text(token)).collect();
            instances.extend(KernelName::parse(&words.join(" ")));
        }
    }
    instances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(given: &str, text: &str, path: &str, parameters: Option<&str>) {
        let name = KernelName::parse(given).unwrap();
        assert_eq!((name.text.as_str(), name.path(), name.parameters.as_deref()), (text, path, parameters));
    }

    #[test]
    fn a_kernel_is_named_in_any_of_the_ways_that_tools_print_it() {
        check(" scale ", "scale", "scale", None);
        check("a::scale<b::c, (mode)2>", "a::scale<b::c, (mode)2>", "a::scale", None);
        check("void (anonymous namespace)::k<int>(int*, void (*)())", "k<int>", "k", Some("(int*, void (*)())"));
        check("_Z5scaleIfEvPT_i", "scale<float>", "scale", Some("(float*, int)"));
    }

    #[test]
    fn code_is_no_name() {
        for given in ["k; int x", "k<1>\n#include \"x\"", "k<[]{}>"] {
            assert_eq!(KernelName::parse(given), None);
        }
    }
}
