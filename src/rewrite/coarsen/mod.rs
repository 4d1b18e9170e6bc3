//! Thread coarsening: one work-item does the work of several (Magni, Dubach and O'Boyle, 2013).
//!
//! A statement that is the same for all the merged work-items is kept once, and any other is
//! repeated for each. Magni repeats a divergent region whole, which loses all sharing behind a
//! bounds guard. Here such a branch gets a merged path too, for when all the work-items take it.

mod alone;
mod assemble;
mod emit;
mod geometry;
mod hoist;
mod program;
mod statements;
mod text;
mod variance;

use serde::{Deserialize, Serialize};

pub use self::geometry::{Request, Sizes};
pub(crate) use self::program::Rewriter;
use super::Refusal;

/// A whole program, with the kernel coarsened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coarsened {
    pub source: String,
    pub kernel: String,
    pub sizes: Sizes,
}

/// A coarsened kernel under a new name, with the helpers that it needs, to add to the main file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Addition {
    pub text: String,
    pub kernel: String,
    /// It may be past the end.
    pub after_line: u32,
}

/// What a kernel that can be coarsened along one dimension asks of its launch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coarsenable {
    /// It knows its work-group, so each group must keep its work and shrinks instead.
    pub keeps_groups: bool,
}
