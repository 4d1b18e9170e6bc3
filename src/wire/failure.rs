//! What a caller gets instead of an answer.

use serde::Serialize;
use utoipa::ToSchema;

use crate::app;
use crate::frontend::{self, CompileError};
use crate::rewrite::{RewriteError, RewriteKind};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Failure {
    pub error: Cause,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = Error)]
pub struct Cause {
    pub code: Code,
    pub message: String,
    /// The part of the launch that is at fault, by its query parameter. It is absent for any other failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    BadOptions,
    BadPlatform,
    BadFile,
    Unauthorized,
    NotFound,
    MethodNotAllowed,
    Timeout,
    TooLarge,
    CompileError,
    CompileLimit,
    TimeLimit,
    NoKernel,
    UnknownKernel,
    BadLaunch,
    CannotCoarsen,
    CannotBalance,
    CannotPlan,
    Busy,
    Unavailable,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, ToSchema)]
pub struct Diagnostic {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// `error`, `warning` or `note`.
    pub severity: &'static str,
    pub message: String,
    #[serde(skip)]
    pub excerpt: Option<String>,
    #[serde(skip)]
    pub is_from_clang: bool,
}

impl Failure {
    /// For what only an interface can get wrong, such as a route or a token.
    pub fn new(code: Code, message: impl ToString) -> Self {
        Failure { error: Cause { code, message: message.to_string(), field: None }, diagnostics: Vec::new() }
    }
}

impl From<&app::Error> for Failure {
    fn from(error: &app::Error) -> Self {
        let cause = Cause { code: error.into(), message: error.to_string(), field: field(error) };
        Failure { error: cause, diagnostics: diagnostics(error) }
    }
}

impl From<app::Error> for Failure {
    fn from(error: app::Error) -> Self {
        Failure::from(&error)
    }
}

impl From<&app::Error> for Code {
    fn from(error: &app::Error) -> Code {
        use app::Error;
        match error {
            Error::BadQuestion(_) => Code::BadRequest,
            Error::TooLarge(_) => Code::TooLarge,
            Error::NoKernel(_) => Code::NoKernel,
            Error::File(_) | Error::Bundle(_) | Error::Data(_) => Code::BadFile,
            Error::Compile(error) | Error::Rewrite(RewriteError::Compile(error)) => error.into(),
            Error::Launch(_) => Code::BadLaunch,
            Error::Platform(_) => Code::BadPlatform,
            Error::Rewrite(RewriteError::SeveralKernels(_)) => Code::UnknownKernel,
            Error::Rewrite(RewriteError::Refused { kind: RewriteKind::Coarsen, .. }) => Code::CannotCoarsen,
            Error::Rewrite(RewriteError::Refused { kind: RewriteKind::Balance, .. }) => Code::CannotBalance,
            Error::Plan(_) => Code::CannotPlan,
            Error::Stopped(_) => Code::TimeLimit,
            Error::Busy => Code::Busy,
            Error::Probe(_) | Error::Unavailable(_) => Code::Unavailable,
            Error::Within { cause, .. } => cause.as_ref().into(),
        }
    }
}

impl From<&CompileError> for Code {
    fn from(error: &CompileError) -> Code {
        match error {
            CompileError::Options(_) => Code::BadOptions,
            CompileError::Source(_) | CompileError::NotText | CompileError::Recursion(_) => Code::CompileError,
            CompileError::NotSource(_) => Code::CompileError,
            CompileError::NoKernel => Code::NoKernel,
            CompileError::UnknownKernel { .. } => Code::UnknownKernel,
            CompileError::Limit(_) => Code::CompileLimit,
            CompileError::Unavailable(_) => Code::Unavailable,
        }
    }
}

impl From<&frontend::Diagnostic> for Diagnostic {
    fn from(diagnostic: &frontend::Diagnostic) -> Self {
        let frontend::Diagnostic { file, line, column, severity, message, excerpt, is_from_clang } = diagnostic.clone();
        Diagnostic { file, line, column, severity: severity.into(), message, excerpt, is_from_clang }
    }
}

fn field(error: &app::Error) -> Option<String> {
    match error {
        app::Error::Launch(error) => Some(error.setting.clone()),
        app::Error::Within { cause, .. } => field(cause),
        _ => None,
    }
}

fn diagnostics(error: &app::Error) -> Vec<Diagnostic> {
    match error {
        app::Error::Compile(error) => error.diagnostics().iter().map(Diagnostic::from).collect(),
        app::Error::Rewrite(RewriteError::Refused { kind, file, line, column, reason }) => vec![Diagnostic {
            file: file.clone(),
            line: *line,
            column: *column,
            severity: "error",
            message: format!("cannot {kind}: {reason}"),
            excerpt: None,
            is_from_clang: false,
        }],
        app::Error::Within { cause, .. } => diagnostics(cause),
        _ => Vec::new(),
    }
}
