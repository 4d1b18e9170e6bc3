//! What can be done to a source, in a form that can cross to a worker and back.

use serde::{Deserialize, Serialize};

use crate::analysis::{self, Extraction};
use crate::frontend::{self, CompileError, Position, Source};
use crate::launch::Launch;
use crate::rewrite::coarsen::Addition;
use crate::rewrite::{self, BalancedKernel, CoarsenedKernel, Flattened, RewriteError, balance, coarsen};
use crate::workload::HotBlock;

#[derive(Serialize, Deserialize)]
pub enum Job {
    Extract,
    HotBlock(Launch),
    Flatten,
    Coarsen { request: coarsen::Request, launch: Launch },
    CoarsenBeside { request: coarsen::Request, comment: String },
    Balance { position: Position, request: balance::Request, launch: Launch },
}

#[derive(Serialize, Deserialize, strum::EnumTryAs)]
pub enum Product {
    Extraction(Result<Extraction, CompileError>),
    HotBlock(Result<HotBlock, CompileError>),
    Flattened(Result<Flattened, CompileError>),
    Coarsened(Result<CoarsenedKernel, RewriteError>),
    Addition(Result<Addition, RewriteError>),
    Balanced(Result<BalancedKernel, RewriteError>),
}

impl Job {
    /// Compiles in this process, and needs a deep stack.
    pub fn run(&self, source: &Source) -> Product {
        match self {
            Job::Extract => Product::Extraction(frontend::compile(source).and_then(Extraction::new)),
            Job::HotBlock(launch) => Product::HotBlock(analysis::hot_block(source, launch)),
            Job::Flatten => Product::Flattened(rewrite::source::flatten(source)),
            Job::Coarsen { request, launch } => Product::Coarsened(rewrite::source::coarsen(source, request, launch)),
            Job::CoarsenBeside { request, comment } => {
                Product::Addition(rewrite::source::coarsen_beside(source, request, comment))
            }
            Job::Balance { position, request, launch } => {
                Product::Balanced(rewrite::source::balance(source, *position, *request, launch))
            }
        }
    }
}
