//! From source text to a [`Program`]. Only this module knows clang, LLVM and tree-sitter.

mod ahead;
mod branches;
mod clang;
mod comments;
mod conditionals;
mod cpp;
mod device;
mod diagnostic;
mod files;
mod foreign;
pub mod host_strings;
pub mod ir;
mod language;
mod line_directives;
mod lines;
mod loose_settings;
mod lower;
mod mangling;
mod optimise;
mod options;
mod outline;
mod own_text;
mod plain_c;
mod portable;
mod signed;
mod source;
pub mod syntax;
mod tokens;
pub mod typed;
mod words;

use inkwell::context::Context;
use inkwell::module::Module;
use serde::{Deserialize, Serialize};

pub use self::ahead::compile_ahead;
use self::clang::{Dialect, Purpose};
pub use self::comments::{COMMENT_MARK, Comment, disarm as disarm_comments};
pub use self::conditionals::{Reliance, Test, TestedMacro, as_operand};
pub use self::device::{DeviceMacros, MacroValues, NamedMacros, device_macros_in, is_device_macro, other_values};
pub use self::diagnostic::{Diagnostic, INSTANCE_ADVICE, Severity};
pub use self::foreign::read_source;
pub use self::language::{Language, UNNAMED_SOURCE};
pub use self::line_directives::without_line_directives;
pub use self::lines::LineStarts;
pub use self::mangling::ROUGH_PREFIX;
use self::options::BuildOptions;
pub use self::options::{map_include_folders, quote_option, rebase_options, standard_option};
pub use self::outline::{Outline, is_builtin_type};
pub use self::own_text::OwnText;
pub use self::portable::{Numbered, Portable};
pub use self::source::{Position, Source, split_line};
pub use self::tokens::{Pragma, TokenKind, Tokens};
pub use self::words::code_words;
use crate::system::files::MAX_FILE_BYTES;

/// Drivers build as 1.2 unless told otherwise. What fails there may have been written for a later version.
const DEFAULT_STANDARDS: [&str; 3] = ["1.2", "3.0", "2.0"];

/// A program that compiled.
pub struct Program {
    pub tokens: Tokens,
    pub tree: typed::TypedTree,
    /// The IR before any helper is inlined or any code is removed.
    pub unoptimised: ir::Module,
    pub module: ir::Module,
    /// The names that each [`Position::file`] refers to.
    pub files: Vec<String>,
    /// The main file, as it was written.
    pub text: String,
    /// Warnings and their notes.
    pub diagnostics: Vec<Diagnostic>,
    pub comments: Vec<Comment>,
    /// Every header that was read.
    pub headers: Vec<String>,
    /// The device macros that its files name, with the values that they had.
    pub device_macros: NamedMacros,
    dialect: Dialect,
    cpp_outline: Option<cpp::syntax::CppOutline>,
}

/// Why a source has no analysis.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum CompileError {
    #[error("bad build options: {0}")]
    Options(String),
    #[error("the source does not compile{}", first_error(.0))]
    Source(Vec<Diagnostic>),
    #[error("the source is not text: it holds NUL bytes. Save it as UTF-8, or as UTF-16 with a byte order mark")]
    NotText,
    /// It is a compiled kernel, or an archive.
    #[error("{0}")]
    NotSource(String),
    #[error("the source defines no kernel")]
    NoKernel,
    #[error("there is no kernel `{name}`; the kernels are {}", .known.join(", "))]
    UnknownKernel { name: String, known: Vec<String> },
    #[error("`{0}` is recursive, which OpenCL C does not allow")]
    Recursion(String),
    #[error("{0}")]
    Limit(String),
    /// No fault of the source's.
    #[error("{0}")]
    Unavailable(String),
}

impl CompileError {
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            CompileError::Source(diagnostics) => diagnostics,
            _ => &[],
        }
    }
}

pub fn compile(source: &Source) -> Result<Program, CompileError> {
    if source.language().is_cpp() {
        check_text(source)?;
        return cpp::compile(source);
    }
    with_module(source, |module, compilation, dialect| Program::new(source, module, compilation, dialect))
}

/// Whether clang takes a source, which is quicker to find out than its [`Program`].
pub fn check(source: &Source) -> Result<(), CompileError> {
    with_module(source, |module, _, _| check_kernels(module, source.kernel.as_deref()))
}

impl Program {
    pub fn syntax(&self) -> syntax::Syntax<'_> {
        match &self.cpp_outline {
            Some(outline) => syntax::Syntax::of_cpp(&self.tokens, outline),
            None => syntax::Syntax::new(&self.tokens),
        }
    }

    /// Leaves `module` optimised.
    fn new(
        source: &Source,
        module: &Module,
        compilation: clang::Compilation,
        dialect: Dialect,
    ) -> Result<Program, CompileError> {
        let clang::Compilation { mut files, tokens, tree, diagnostics, .. } = compilation;
        check_kernels(module, source.kernel.as_deref())?;
        optimise::prepare(module, source.kernel.as_deref());
        let unoptimised = lower::lower(module, &mut files);
        optimise::optimise(module)?;
        let mut module = lower::lower(module, &mut files);
        signed::recall_ints(&unoptimised, &mut module);
        module.has_global_offset = source.has_global_offset;
        let text = files.main_text();
        let comments = files.comments();
        let headers = files.headers();
        let device_macros = files.device_macros.clone();
        let files = files.into_names();
        Ok(Program {
            tokens,
            tree,
            unoptimised,
            module,
            files,
            text,
            diagnostics,
            comments,
            headers,
            device_macros,
            dialect,
            cpp_outline: None,
        })
    }
}

/// The optimised module of an OpenCL source that the graphs and the counts are read from, as LLVM prints it.
pub fn llvm_text(source: &Source) -> Result<String, CompileError> {
    with_module(source, |module, compilation, dialect| {
        Program::new(source, module, compilation, dialect)?;
        Ok(module.print_to_string().to_string())
    })
}

fn check_text(source: &Source) -> Result<(), CompileError> {
    if source.text.len() > MAX_FILE_BYTES {
        return Err(CompileError::Limit(format!(
            "the source is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    if source.text.trim_end_matches('\0').contains('\0') {
        return Err(CompileError::NotText);
    }
    if let Some(problem) = foreign::assembly_problem(&source.text) {
        return Err(CompileError::NotSource(problem));
    }
    Ok(())
}

fn with_module<T>(
    source: &Source,
    read: impl FnOnce(&Module, clang::Compilation, Dialect) -> Result<T, CompileError>,
) -> Result<T, CompileError> {
    check_text(source)?;
    let options = BuildOptions::parse(&source.options)?;
    let mut standards = options.standard.as_ref().map_or(&DEFAULT_STANDARDS[..], std::slice::from_ref);
    let (mut failures, mut vendor_extensions) = (Vec::new(), false);
    while let Some((&standard, later)) = standards.split_first() {
        let context = Context::create();
        let dialect = Dialect { standard, vendor_extensions, purpose: Purpose::Analysis };
        let (module, compilation) = clang::compile(&context, source, &options, dialect, None);
        if let Some(module) = module {
            return read(&module, compilation, dialect);
        }
        if !vendor_extensions && compilation.diagnostics.iter().any(Diagnostic::names_vendor_extension) {
            vendor_extensions = true;
            continue;
        }
        failures.push(compilation.diagnostics);
        standards = later;
    }
    let errors = |diagnostics: &Vec<Diagnostic>| diagnostics.iter().filter(|d| d.severity == Severity::Error).count();
    Err(CompileError::Source(failures.into_iter().min_by_key(errors).unwrap_or_default()))
}

fn check_kernels(module: &Module, wanted: Option<&str>) -> Result<(), CompileError> {
    let known: Vec<String> = module.get_functions().filter(|&f| optimise::is_kernel(f)).map(optimise::name).collect();
    match wanted {
        _ if known.is_empty() => Err(CompileError::NoKernel),
        Some(name) if !known.iter().any(|known| known == name) => {
            Err(CompileError::UnknownKernel { name: name.into(), known })
        }
        _ => Ok(()),
    }
}

fn first_error(diagnostics: &[Diagnostic]) -> String {
    let first = diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
    first.map(|d| format!(": {}:{}:{}: {}", d.file, d.line, d.column, d.message)).unwrap_or_default()
}
