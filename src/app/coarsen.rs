//! `coarsen`: a kernel with several work-items merged into each, and its new launch.

use super::launch::resolve;
use super::opencl_only::check_rewritable;
use super::{Call, Error, Question};
use crate::advice::{Advice, Assessment};
use crate::analysis::KernelAnalysis;
use crate::frontend::Source;
use crate::hardware::{Excess, Obstacle};
use crate::launch::Launch;
use crate::rewrite::coarsen::{Addition, Request};
use crate::rewrite::{CoarsenedKernel, RewriteKind};
use crate::workload::FullLaunch;

#[derive(Clone, Copy)]
pub struct CoarseningOrder {
    pub factor: u64,
    pub dimension: usize,
    /// The distance between the merged work-items. Without it, one is chosen that keeps accesses coalesced.
    pub stride: Option<u64>,
}

/// The source must have one kernel, or name one.
pub fn coarsen(call: &Call, question: &Question, order: CoarseningOrder) -> Result<CoarsenedKernel, Error> {
    check_rewritable(&question.source, RewriteKind::Coarsen)?;
    let analysis = call.analyze(&question.source, &question.platform)?;
    question.launch.check_is_used(&analysis.summaries())?;
    call.check_settings(&question.project, &analysis)?;
    let kernel = analysis.only_kernel()?;
    let mut launch = resolve(kernel, &question.launch, None, &question.project)?;
    if launch.local.is_empty() && kernel.summary.required_group.is_some() {
        launch.local = FullLaunch::within(&kernel.summary, &launch, &call.deadline)?.to_launch(&kernel.summary).local;
    }
    let CoarseningOrder { factor, dimension, stride } = order;
    let request = Request { factor, dimension, stride, global: launch.global.clone(), local: launch.local.clone() };
    let mut workload = Assessment::new(&kernel.summary, &launch, &question.platform, &call.deadline)?;
    let coarsened = call.compile(|compiler| compiler.coarsen(&kernel.source_in(&question.source), &request, launch))?;

    // The new kernel has the old one's data and local memory, and the private arrays of all that it merges.
    for (side, &new_side) in workload.launch.local.iter_mut().zip(&coarsened.program.sizes.local) {
        *side = new_side;
    }
    let target = question.platform.target();
    let private_bytes = kernel.summary.private_bytes.saturating_mul(factor);
    let in_private_memory = Excess::of(private_bytes, target.limits.private_bytes).map(Obstacle::PrivateMemory);
    if let Some(obstacle) = workload.obstacle_on(target, kernel, None).or(in_private_memory) {
        let reason = obstacle.reason(kernel.summary.language);
        call.warn_at(&analysis, kernel, format!("{} cannot run the new kernel: {reason}", target.name));
    }
    Ok(coarsened)
}

/// The coarsened kernel under a new name and with its launch comment, to stand in the source beside the old one.
pub fn coarsen_beside(
    call: &Call,
    source: &Source,
    kernel: &KernelAnalysis,
    advice: &Advice,
    factor: u32,
) -> Result<Addition, Error> {
    let mut request = advice.workload.coarsening_request(factor, advice.coarsening.dimension);
    let sizes = kernel.coarsenable[request.dimension].and_then(|coarsenable| coarsenable.sizes(&request).ok());
    let new_launch = sizes.map(|sizes| Launch { global: sizes.global, local: sizes.local, ..advice.launch(kernel) });
    let comment = new_launch.unwrap_or_default().to_comment();
    // An assumed launch must not narrow the launches that the new kernel suits.
    if advice.asked.global.is_empty() {
        request.global.clear();
        request.local.clear();
    }
    call.compile(|compiler| compiler.coarsen_beside(&kernel.source_in(source), request, comment))
}
