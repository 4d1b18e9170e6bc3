//! What is done for OpenCL alone: rewriting a kernel, and running it.

use super::Error;
use crate::frontend::{CompileError, Diagnostic, Language, Severity, Source};
use crate::rewrite::{RewriteError, RewriteKind};

pub fn check_rewritable(source: &Source, kind: RewriteKind) -> Result<(), RewriteError> {
    let language = source.language();
    if !language.is_cpp() {
        return Ok(());
    }
    let instead = match kind {
        RewriteKind::Coarsen => "apply the factor that `predict` advises by hand",
        RewriteKind::Balance => "with a matrix, the schedules are still compared",
    };
    let reason = format!("this is {language}, and only OpenCL C is rewritten; {instead}");
    Err(RewriteError::Refused { kind, file: source.name.clone(), line: 1, column: 1, reason })
}

pub fn check_flattenable(source: &Source) -> Result<(), CompileError> {
    let language = source.language();
    if !language.is_cpp() {
        return Ok(());
    }
    Err(CompileError::Source(vec![Diagnostic {
        file: source.name.clone(),
        line: 1,
        column: 1,
        severity: Severity::Error,
        message: format!("this is {language}, and only OpenCL C is flattened"),
        excerpt: None,
        is_from_clang: false,
    }]))
}

pub fn check_runnable(name: &str, language: Language) -> Result<(), Error> {
    if language.is_cpp() {
        return Err(Error::BadQuestion(format!("{name} is {language}, and only OpenCL kernels can be run and timed")));
    }
    Ok(())
}
