//! `balance`: the best schedule for an irregular loop, and the kernel rewritten for it.

use std::path::PathBuf;
use std::sync::Arc;

use super::launch::resolve;
use super::opencl_only::check_rewritable;
use super::workers::Compiler;
use super::{Call, Error, Question};
use crate::advice::{Assessment, RuledOut};
use crate::analysis::KernelAnalysis;
use crate::balance::{Choice, EdgeCost, Evidence, Preferences};
use crate::frontend::{Language, Position, Source};
use crate::hardware::{Device, Excess, Obstacle, Platform};
use crate::launch::Launch;
use crate::rewrite::balance::{Request, Schedule};
use crate::rewrite::{BalancedKernel, RewriteKind};
use crate::system::deadline::Stopped;
use crate::workload::FullLaunch;

/// The most lanes in a warp, and the most work-items in a group.
const MAX_WIDTH: u32 = 1024;

pub struct BalanceQuestion {
    /// Without a kernel, the schedules are compared and nothing is rewritten.
    pub kernel: Option<Question>,
    pub platform: Arc<Platform>,
    pub evidence: Evidence,
    pub preferences: Preferences,
}

pub struct Balancing {
    pub platform: Arc<Platform>,
    pub evidence: Evidence,
    pub choice: Choice,
    /// There is none where no kernel was given, or it is best kept. A refusal leaves the choice standing.
    pub rewritten: Result<Option<RewrittenKernel>, Error>,
    /// Every header that was read.
    pub headers: Vec<PathBuf>,
}

pub struct RewrittenKernel {
    pub kernel: BalancedKernel,
    /// The old global size.
    pub rows: u64,
}

/// A kernel's first loop whose length each work-item reads from memory.
pub struct IrregularLoop {
    pub position: Position,
    pub cost: EdgeCost,
}

/// The kernel that is to be rewritten.
struct IrregularKernel {
    source: Source,
    irregular_loop: IrregularLoop,
    launch: Launch,
    rows: u64,
    headers: Vec<PathBuf>,
    language: Language,
    /// In whatever groups it runs.
    ruled_out: RuledOut,
}

pub fn balance(call: &Call, question: BalanceQuestion) -> Result<Balancing, Error> {
    question.check()?;
    call.join_queue()?;
    let BalanceQuestion { kernel, platform, evidence, preferences } = question;
    let kernel = kernel.map(|kernel| IrregularKernel::new(call, &kernel)).transpose()?;
    let edge = kernel.as_ref().map(|kernel| kernel.irregular_loop.cost);
    let (device, notes) = match &kernel {
        Some(kernel) => kernel.device_of(&platform)?,
        None => (platform.target(), Vec::new()),
    };
    check_group(preferences, device)?;
    let mut choice = Choice::new(&evidence, edge, device, preferences, &call.deadline)?;
    choice.assumptions.extend(notes);
    let rewritten = match &kernel {
        Some(kernel) if choice.chosen.schedule != Schedule::ItemPerRow => kernel.rewrite(call, choice.chosen).map(Some),
        _ => Ok(None),
    };
    let headers = kernel.map(|kernel| kernel.headers).unwrap_or_default();
    Ok(Balancing { platform, evidence, choice, rewritten, headers })
}

fn check_group(Preferences { warp, group_size, .. }: Preferences, device: &Device) -> Result<(), Error> {
    let Some(asked) = group_size.max(warp) else { return Ok(()) };
    let items = asked.next_multiple_of(warp.unwrap_or(device.warp_width));
    match Excess::of(items.into(), device.limits.plain_group_items()) {
        Some(excess) => {
            Err(Error::BadQuestion(Obstacle::GroupSize(excess).describe(&device.name, Language::default())))
        }
        None => Ok(()),
    }
}

impl BalanceQuestion {
    fn check(&self) -> Result<(), Error> {
        let Preferences { warp, group_size, schedule } = self.preferences;
        for (name, width) in [("warp", warp), ("group size", group_size)] {
            if width.is_some_and(|width| !(1..=MAX_WIDTH).contains(&width)) {
                return Err(Error::BadQuestion(format!("the {name} must be from 1 to {MAX_WIDTH}")));
            }
        }
        if self.kernel.is_none() && matches!(self.evidence, Evidence::Nothing) {
            return Err(Error::BadQuestion("give a kernel, a matrix or a matrix's sizes".into()));
        }
        if self.kernel.is_none() && schedule.is_some() {
            return Err(Error::BadQuestion("a schedule is given, but no kernel to rewrite for it".into()));
        }
        let is_for_rewrite = schedule.is_some() || matches!(self.evidence, Evidence::Nothing);
        if let Some(kernel) = self.kernel.as_ref().filter(|_| is_for_rewrite) {
            check_rewritable(&kernel.source, RewriteKind::Balance)?;
        }
        Ok(())
    }
}

impl IrregularKernel {
    fn new(call: &Call, question: &Question) -> Result<IrregularKernel, Error> {
        let analysis = call.analyze(&question.source, &question.platform)?;
        let kernel = analysis.irregular_kernel()?;
        question.launch.check_is_used(&[&kernel.summary])?;
        call.check_settings(&question.project, &analysis)?;
        let launch = resolve(kernel, &question.launch, None, &question.project)?;
        let rows = FullLaunch::within(&kernel.summary, &launch, &call.deadline)?.global[0];
        let source = kernel.source_in(&question.source);
        let irregular_loop = call.compile(|compiler| IrregularLoop::new(compiler, &source, kernel, &launch))?;
        let mut workload = Assessment::new(&kernel.summary, &launch, &question.platform, &call.deadline)?;
        // Each schedule brings its own group size.
        workload.launch.given.local = false;
        let workload = workload.on_each_device(call.setting(kernel, &question.platform), &call.deadline)?;
        Ok(IrregularKernel {
            language: kernel.summary.language,
            ruled_out: workload.ruled_out,
            source,
            irregular_loop,
            rows,
            launch,
            headers: analysis.headers.iter().map(PathBuf::from).collect(),
        })
    }

    /// The GPU if it can run the kernel, or else the CPU with a note on why.
    fn device_of<'a>(&self, platform: &'a Platform) -> Result<(&'a Device, Vec<String>), Error> {
        let mut reasons = Vec::new();
        for device in platform.gpu.iter().chain([&platform.cpu]) {
            let Some(obstacle) = self.ruled_out.on(device.kind) else {
                let notes = reasons.iter().map(|reason| format!("the kernel runs on the CPU, since {reason}"));
                return Ok((device, notes.collect()));
            };
            reasons.push(obstacle.describe(&device.name, self.language));
        }
        Err(Error::BadQuestion(reasons.join(", and ")))
    }

    fn rewrite(&self, call: &Call, request: Request) -> Result<RewrittenKernel, Error> {
        let kernel = call.compile(|compiler| {
            compiler.balance(&self.source, self.irregular_loop.position, request, self.launch.clone())
        })?;
        Ok(RewrittenKernel { kernel, rows: self.rows })
    }
}

impl IrregularLoop {
    /// `kernel` has an irregular loop, and is the one that `source` names.
    pub(super) fn new(
        compiler: Compiler,
        source: &Source,
        kernel: &KernelAnalysis,
        launch: &Launch,
    ) -> Result<Self, Stopped> {
        let summary = &kernel.summary;
        // A trip's cost is wanted even where the matrix has no entries.
        let without_matrix = FullLaunch::within(summary, &Launch { rows: None, ..launch.clone() }, compiler.deadline)?;
        let counts = summary.count_within(&without_matrix, compiler.deadline)?;
        let index = summary.irregular_loop().expect("the kernel has an irregular loop");
        let position = counts.loops[index].position;
        // Only the rewrite can tell whether the trips make a sum.
        let trial =
            compiler.balance(source, position, Request::new(Schedule::WarpPerRow, 1, 1, None), Launch::default());
        compiler.deadline.check()?;
        let reduces = trial.map_or(true, |trial| trial.program.reduces);
        Ok(IrregularLoop { position, cost: EdgeCost::of_loop(summary, &counts, index, reduces) })
    }
}
