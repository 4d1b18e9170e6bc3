//! Why a rewrite gives no program.

use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::frontend::{CompileError, Position};

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum RewriteError {
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("name the kernel; there are {}", .0.join(", "))]
    SeveralKernels(Vec<String>),
    /// The rewrite could not keep the kernel's meaning.
    #[error("{file}:{line}: cannot {kind}: {reason}")]
    Refused { kind: RewriteKind, file: String, line: u32, column: u32, reason: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum RewriteKind {
    Coarsen,
    Balance,
}

impl RewriteError {
    /// `files` holds the name that the refusal's position refers to.
    pub(crate) fn refused(kind: RewriteKind, files: &[String], refusal: Refusal) -> RewriteError {
        let Position { file, line, column } = refusal.position;
        let file = files.get(file as usize).cloned().unwrap_or_default();
        RewriteError::Refused { kind, file, line: line.max(1), column: column.max(1), reason: refusal.reason }
    }
}
