//! Starts a compilation before its source has come. Setting clang up and reading OpenCL's own header is
//! a third of a small kernel's time, and a worker can do that while it is idle.

use inkwell::context::Context;

use super::clang::{self, Dialect, Purpose};
use super::files::BASE_HEADER;
use super::options::BuildOptions;
use super::{CompileError, DEFAULT_STANDARDS, MAX_FILE_BYTES, Program, Source};

/// Gets ready for a source with the name and the flags of `like`, calls `wait`, and gives what
/// [`compile`](super::compile) would. Where it gives nothing, that must be called, and `wait` may not have been.
pub fn compile_ahead<'a>(
    like: &'a Source,
    wait: impl FnOnce() -> Option<&'a Source> + 'a,
) -> Option<Result<Program, CompileError>> {
    let without_macros = |source: &Source| {
        let mut options = BuildOptions::parse(&source.options).ok()?;
        Some((std::mem::take(&mut options.macros), options))
    };
    let context = Context::create();
    let (_, options) = without_macros(like)?;
    let arrival = move || {
        let source = wait().filter(|source| {
            source.name == like.name
                && !source.language().is_cpp()
                && source.preludes.is_empty()
                && source.text.len() <= MAX_FILE_BYTES
        })?;
        let (macros, options) = without_macros(source)?;
        let fits = options == without_macros(like)?.1 && !must_be_main_file(&source.text);
        Some((source, macros.iter().map(directive).collect::<Option<_>>().filter(|_| fits)?))
    };
    let dialect = Dialect {
        standard: options.standard.unwrap_or(DEFAULT_STANDARDS[0]),
        vendor_extensions: false,
        purpose: Purpose::Analysis,
    };
    let (module, compilation) = clang::compile(&context, like, &options, dialect, Some(Box::new(arrival)));
    let is_about_source = |found: &super::Diagnostic| !found.file.starts_with(super::files::BUILTIN_FOLDER);
    let (module, source) =
        module.zip(compilation.files.arrived()).filter(|_| compilation.diagnostics.iter().all(is_about_source))?;
    Some(Program::new(source, &module, compilation, dialect))
}

/// There is none for a macro that OpenCL's header, which has been read already, could have used.
fn directive((defines, text): &(bool, String)) -> Option<String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let word = name.split(|c| !is_letter(c)).next()?;
    let is_whole = |(at, _): (usize, _)| {
        !BASE_HEADER[..at].ends_with(is_letter) && !BASE_HEADER[at + word.len()..].starts_with(is_letter)
    };
    let is_plain = *defines && !text.contains(['\\', '\0']) && !BASE_HEADER.match_indices(word).any(is_whole);
    is_plain.then(|| format!("#define {name} {value}\n"))
}

/// The source is included, and these would tell the difference.
fn must_be_main_file(text: &str) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    has(&["\0", "__INCLUDE_LEVEL__", "__BASE_FILE__"]) || has(&["pragma", "_Pragma"]) && has(&["once", "system_header"])
}
