//! Where sources are compiled: in this process, or in worker processes that a source may crash or hang.

mod child;
mod job;
mod pool;

use std::sync::Arc;

pub use self::child::{WORKER_COMMAND, run_worker};
use self::job::{Job, Product};
pub use self::pool::{Limits, WorkerPool};
use super::opencl_only::{check_flattenable, check_rewritable};
use crate::analysis::{Extraction, on_deep_stack};
use crate::frontend::{CompileError, Position, Source};
use crate::launch::Launch;
use crate::rewrite::coarsen::Addition;
use crate::rewrite::{BalancedKernel, CoarsenedKernel, Flattened, RewriteError, RewriteKind, balance, coarsen};
use crate::system::deadline::Deadline;
use crate::workload::HotBlock;

const MATCHING_PRODUCT: &str = "each job gives its own kind of product";

/// Does whatever needs clang. Only work in a worker can be stopped by the deadline.
#[derive(Clone, Copy)]
pub struct Compiler<'a> {
    pub workers: Option<&'a Arc<WorkerPool>>,
    pub deadline: &'a Deadline,
}

impl Compiler<'_> {
    pub fn extract(self, source: &Source) -> Result<Extraction, CompileError> {
        self.run(Job::Extract, source)?.try_as_extraction().expect(MATCHING_PRODUCT)
    }

    pub fn hot_block(self, source: &Source, launch: Launch) -> Result<HotBlock, CompileError> {
        self.run(Job::HotBlock(launch), source)?.try_as_hot_block().expect(MATCHING_PRODUCT)
    }

    pub fn flatten(self, source: &Source) -> Result<Flattened, CompileError> {
        check_flattenable(source)?;
        self.run(Job::Flatten, source)?.try_as_flattened().expect(MATCHING_PRODUCT)
    }

    pub fn coarsen(
        self,
        source: &Source,
        request: &coarsen::Request,
        launch: Launch,
    ) -> Result<CoarsenedKernel, RewriteError> {
        check_rewritable(source, RewriteKind::Coarsen)?;
        self.run(Job::Coarsen { request: request.clone(), launch }, source)?.try_as_coarsened().expect(MATCHING_PRODUCT)
    }

    pub fn coarsen_beside(
        self,
        source: &Source,
        request: coarsen::Request,
        comment: String,
    ) -> Result<Addition, RewriteError> {
        check_rewritable(source, RewriteKind::Coarsen)?;
        self.run(Job::CoarsenBeside { request, comment }, source)?.try_as_addition().expect(MATCHING_PRODUCT)
    }

    pub fn balance(
        self,
        source: &Source,
        position: Position,
        request: balance::Request,
        launch: Launch,
    ) -> Result<BalancedKernel, RewriteError> {
        check_rewritable(source, RewriteKind::Balance)?;
        self.run(Job::Balance { position, request, launch }, source)?.try_as_balanced().expect(MATCHING_PRODUCT)
    }

    /// An error here says that the job was not finished. What the job itself found wrong is in its product.
    fn run(self, job: Job, source: &Source) -> Result<Product, CompileError> {
        match self.workers {
            Some(workers) => workers.run(&job, source, self.deadline),
            None => on_deep_stack(|| job.run(source)),
        }
    }
}
