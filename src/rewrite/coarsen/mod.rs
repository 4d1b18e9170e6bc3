//! Thread coarsening: one work-item does the work of several (Magni, Dubach and O'Boyle, 2013).
//!
//! A statement that is the same for all the merged work-items is kept once, and any other is
//! repeated for each. Magni repeats a divergent region whole, which loses all sharing behind a
//! bounds guard. Here such a branch gets a merged path too, for when all the work-items take it.
//!
//! `statements`, `cancelling`, `variance` and `shared_loads` read the typed tree, and `plan` decides from them. `job`, `emit`,
//! `text` and `assemble` print the plan.

pub(super) mod assemble;
mod cancelling;
mod emit;
mod geometry;
mod job;
mod plan;
mod shared_loads;
mod statements;
mod text;
pub(super) mod trips;
mod variance;

use serde::{Deserialize, Serialize};

pub use self::geometry::{Request, Sizes};
use super::facts::Facts;
use crate::frontend::Program;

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
    /// The line that it is to follow, which may be past the end of the file.
    pub after_line: u32,
}

/// What a kernel that can be coarsened along one dimension asks of its launch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coarsenable {
    /// It knows its work-group, so each group must keep its work and shrinks instead.
    pub keeps_groups: bool,
}

/// Says which kernels of a program can be coarsened, by the rewrite's own rules and without compiling again.
pub(crate) struct Checker<'a>(Facts<'a>);

impl<'a> Checker<'a> {
    pub fn new(program: &'a Program) -> Self {
        Checker(Facts::new(&program.tree, &program.unoptimised))
    }

    pub fn check(&self, kernel: &str, dimension: usize) -> Option<Coarsenable> {
        plan::check(&self.0, self.0.kernel(kernel).ok()?, dimension).ok()
    }
}
