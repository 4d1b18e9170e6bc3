//! Source-to-source rewrites. They work on the preprocessed tokens, so the result needs no header and no macro.
//!
//! Each makes a plan from the `facts`, which are what clang's typed tree and the IR show, and refuses whatever those
//! do not show to be safe. Only then is anything printed.

mod asking;
pub mod balance;
pub mod coarsen;
mod devices;
mod error;
mod facts;
mod names;
mod print;
mod program;
mod respelling;
pub(crate) mod source;
mod spelling;

use serde::{Deserialize, Serialize};

pub use self::error::{RewriteError, RewriteKind};
pub use self::source::{BalancedKernel, CoarsenedKernel, Flattened};
use crate::frontend::Position;

/// Why a rewrite could not keep the kernel's meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub position: Position,
    pub reason: String,
}
