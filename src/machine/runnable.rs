//! A kernel and a launch, made ready to run.

use std::sync::Arc;

use super::measurements::{Case, Program};
use super::probe::Setup;
use crate::advice::Assessment;
use crate::analysis::KernelAnalysis;
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::system::deadline::without_deadline;

#[derive(Clone)]
pub struct Runnable {
    pub program: Arc<Program>,
    pub kernel: KernelAnalysis,
    /// The launch as it was asked for.
    pub asked: Launch,
    pub case: Case,
    pub workload: Assessment,
    /// Whether `measure` times it at every factor.
    pub at_every_factor: bool,
}

impl Runnable {
    /// `asked` has been checked against the kernel.
    pub fn new(program: &Arc<Program>, kernel: &KernelAnalysis, asked: Launch, setup: Setup) -> Runnable {
        // Only the counts are used, and those are the same on any platform.
        let workload =
            without_deadline(|deadline| Assessment::new(&kernel.summary, &asked, &Platform::default(), deadline));
        let Launch { global, local, args, .. } = workload.launch.to_launch(&kernel.summary);
        let case = Case { source: program.id.clone(), kernel: kernel.name.clone(), global, local, args, setup };
        Runnable { program: program.clone(), kernel: kernel.clone(), asked, case, workload, at_every_factor: true }
    }

    /// The dimension that the advice is for.
    pub fn dimension(&self) -> usize {
        self.workload.situation(&self.kernel.summary).coarsening_dimension()
    }
}
