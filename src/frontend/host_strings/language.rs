//! Decides what language a file is in. Its name is only a first guess.

use std::path::Path;

use super::lexer::{Lexeme, LexemeKind, Lexer};
use super::names::starts_kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostLanguage {
    OpenCl,
    /// C too. Such a file may also be OpenCL C, such as a header that a kernel includes.
    Cpp,
    Rust,
    Python,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    Main,
    /// A header or a prelude.
    Included,
}

impl HostLanguage {
    pub fn of_extension(extension: &str) -> Option<HostLanguage> {
        match &*extension.to_ascii_lowercase() {
            "cl" | "ocl" | "opencl" => Some(HostLanguage::OpenCl),
            "c" | "cc" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" | "clh" | "inc" => Some(HostLanguage::Cpp),
            "rs" => Some(HostLanguage::Rust),
            "py" => Some(HostLanguage::Python),
            _ => None,
        }
    }

    /// A name that does not tell is taken for OpenCL C.
    pub(super) fn of_file_name(name: &str) -> HostLanguage {
        let extension = Path::new(name).extension().unwrap_or_default();
        HostLanguage::of_extension(&extension.to_string_lossy()).unwrap_or(HostLanguage::OpenCl)
    }
}

/// The language to search a file's strings in. There is none for OpenCL C, which is read only as far as the first
/// kernel, or in an included file the first definition.
pub fn host_language(text: &str, named: HostLanguage, role: FileRole) -> Option<HostLanguage> {
    let mut recent_words = [""; 3];
    let mut open_parentheses = 0_usize;
    let mut previous = "";
    let mut may_have_strings = false;
    let is_c_like = matches!(named, HostLanguage::OpenCl | HostLanguage::Cpp);
    for lexeme in Lexer::new(text, named) {
        if lexeme.is_in_directive || lexeme.kind == LexemeKind::Comment {
            continue;
        }
        if named == HostLanguage::OpenCl
            && let Some(other) = betrayed_language(text, &lexeme)
        {
            return Some(other);
        }
        match lexeme.text {
            "(" => open_parentheses += 1,
            ")" => open_parentheses = open_parentheses.saturating_sub(1),
            _ => {}
        }
        let is_code_in_argument = open_parentheses > 0 && matches!(lexeme.text, ";" | "{" | "#");
        may_have_strings |= is_code_in_argument || matches!(lexeme.kind, LexemeKind::Literal(_));
        recent_words = [recent_words[1], recent_words[2], lexeme.text];
        let starts_definition =
            matches!((previous, lexeme.text), (")", "{") | (_, "typedef" | "constant" | "__constant"));
        let is_opencl = starts_kernel(recent_words) || role == FileRole::Included && is_c_like && starts_definition;
        if is_opencl && open_parentheses == 0 {
            return None;
        }
        previous = lexeme.text;
    }
    if role == FileRole::Included && !may_have_strings {
        return None;
    }
    Some(if is_c_like { HostLanguage::Cpp } else { named })
}

/// The language of a string that C cannot have.
fn betrayed_language(text: &str, lexeme: &Lexeme) -> Option<HostLanguage> {
    let rest = &text[lexeme.start..];
    if rest.starts_with("\"\"\"") || rest.starts_with("'''") {
        return Some(HostLanguage::Python);
    }
    let is_rust = matches!(lexeme.text, "r" | "br") && rest[lexeme.text.len()..].starts_with("#\"")
        || lexeme.text == "r" && rest.starts_with("r\"") && !rest.starts_with("r\"\"\"")
        || rest.starts_with("&str =")
        || rest.starts_with("&'static str")
        || rest.starts_with("fn main(");
    is_rust.then_some(HostLanguage::Rust)
}
