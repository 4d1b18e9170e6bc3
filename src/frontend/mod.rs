//! From source text to a [`Program`]. Only this module knows clang, LLVM and tree-sitter.

mod ahead;
mod clang;
mod comments;
mod device;
mod diagnostic;
mod files;
pub mod ir;
mod lower;
mod mangling;
mod optimise;
mod options;
mod outline;
mod plain_c;
mod source;
pub mod syntax;
mod tokens;

use inkwell::context::Context;
use inkwell::module::Module;
use serde::{Deserialize, Serialize};

pub use self::ahead::compile_ahead;
use self::clang::Dialect;
pub use self::comments::{COMMENT_MARK, Comment};
pub use self::device::{DeviceMacros, MacroValues, NamedMacros, device_macros_in};
pub use self::diagnostic::{Diagnostic, Severity};
use self::options::BuildOptions;
pub use self::options::{quote_option, rebase_options};
pub use self::outline::{Outline, TypeNames, is_builtin_type};
pub use self::source::{Position, Source};
pub use self::tokens::{TokenKind, Tokens};
use crate::system::files::MAX_FILE_BYTES;

/// Drivers build as 1.2 unless told otherwise. What fails there may have been written for a later version.
const DEFAULT_STANDARDS: [&str; 3] = ["1.2", "3.0", "2.0"];

/// A program that compiled.
pub struct Program {
    pub tokens: Tokens,
    pub module: ir::Module,
    /// The names that each [`Position::file`] refers to.
    pub files: Vec<String>,
    /// Warnings and their notes.
    pub diagnostics: Vec<Diagnostic>,
    pub comments: Vec<Comment>,
    /// Every header that was read.
    pub headers: Vec<String>,
    /// The device macros that its files name, with the values that they had.
    pub device_macros: NamedMacros,
    dialect: Dialect,
}

/// A program's tokens as any driver takes them, and the options that still matter to it.
pub struct Portable {
    pub tokens: Tokens,
    pub files: Vec<String>,
    pub options: String,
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
    with_module(source, Program::new)
}

impl Program {
    fn new(module: &Module, mut compilation: clang::Compilation, dialect: Dialect) -> Program {
        let module = lower::lower(module, &mut compilation.files);
        let clang::Compilation { files, tokens, diagnostics } = compilation;
        let (comments, headers) = (files.comments(), files.headers());
        let device_macros = files.device_macros.clone();
        Program { tokens, module, files: files.into_names(), diagnostics, comments, headers, device_macros, dialect }
    }

    /// `source` is the one that this was compiled from.
    pub fn portable(&self, source: &Source) -> Result<Portable, CompileError> {
        let (context, mut options) = (Context::create(), BuildOptions::parse(&source.options)?);
        let (_, compilation) =
            clang::compile(&context, source, &options, Dialect { portable: true, ..self.dialect }, None);
        options.standard =
            options.standard.or(Some(self.dialect.standard).filter(|&standard| standard != DEFAULT_STANDARDS[0]));
        Ok(Portable {
            tokens: compilation.tokens,
            files: compilation.files.into_names(),
            options: options.after_preprocessing(),
        })
    }
}

/// The optimised module that the graphs and the counts are read from, as LLVM prints it.
pub fn llvm_text(source: &Source) -> Result<String, CompileError> {
    with_module(source, |module, _, _| module.print_to_string().to_string())
}

fn with_module<T>(
    source: &Source,
    read: impl FnOnce(&Module, clang::Compilation, Dialect) -> T,
) -> Result<T, CompileError> {
    if source.text.len() > MAX_FILE_BYTES {
        return Err(CompileError::Limit(format!(
            "the source is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    if source.text.trim_end_matches('\0').contains('\0') {
        return Err(CompileError::NotText);
    }
    let options = BuildOptions::parse(&source.options)?;
    let mut standards = options.standard.as_ref().map_or(&DEFAULT_STANDARDS[..], std::slice::from_ref);
    let (mut failures, mut vendor_extensions) = (Vec::new(), false);
    while let Some((&standard, later)) = standards.split_first() {
        let context = Context::create();
        let dialect = Dialect { standard, vendor_extensions, portable: false };
        let (module, compilation) = clang::compile(&context, source, &options, dialect, None);
        if let Some(module) = module {
            check_kernels(&module, source.kernel.as_deref())?;
            optimise::optimise(&module, source.kernel.as_deref())?;
            return Ok(read(&module, compilation, dialect));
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
