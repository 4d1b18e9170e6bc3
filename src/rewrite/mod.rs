//! Source-to-source rewrites. They work on the preprocessed tokens, so the result needs no options.

pub mod balance;
pub mod coarsen;
mod error;
mod function;
mod print;
pub(crate) mod source;

use serde::{Deserialize, Serialize};

pub use self::error::{RewriteError, RewriteKind};
use self::print::program_text;
pub use self::source::{BalancedKernel, CoarsenedKernel, Flattened};
use crate::frontend::Position;

/// Why a rewrite could not keep the kernel's meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub position: Position,
    pub reason: String,
}
