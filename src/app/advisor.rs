//! The library's way in: [`Advisor::analyze`] once for a source, and [`Advisor::advise`] for each launch.

use std::borrow::Cow;
use std::sync::Arc;

use indicatif::ProgressBar;

use super::balance::IrregularLoop;
use super::launch::resolve;
use super::workers::{Compiler, WorkerPool};
use super::{Call, Error, Project, Question, RankOrder, Ranking, rank};
use crate::advice::{Advice, Explanation, Review, Setting};
use crate::analysis::{Analysis, KernelAnalysis};
use crate::frontend::{CompileError, Position, Source};
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::model::Model;
use crate::rewrite::{BalancedKernel, CoarsenedKernel, Flattened, RewriteError, balance, coarsen};
use crate::system::deadline::{Deadline, without_deadline};
use crate::workload::LaunchError;

/// Answers for kernels with one model. It is cheap to clone, and can be shared between threads.
#[derive(Clone)]
pub struct Advisor {
    pub(super) model: Arc<Model>,
    workers: Option<Arc<WorkerPool>>,
}

impl Default for Advisor {
    /// This advisor has the shipped model, and compiles in this process.
    fn default() -> Self {
        Advisor::new(Model::shipped())
    }
}

impl Advisor {
    pub fn new(model: Arc<Model>) -> Self {
        Advisor { model, workers: None }
    }

    /// Compiles in worker processes instead, so that no source can crash or hang this one.
    pub fn with_workers(self, workers: Arc<WorkerPool>) -> Self {
        Advisor { workers: Some(workers), ..self }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Compiles a source and runs the network over each kernel. This takes milliseconds.
    pub fn analyze(&self, source: &Source) -> Result<Analysis, CompileError> {
        let extraction = self.compiler(&Deadline::NONE).extract(source)?;
        Ok(Analysis::new(extraction, &self.model).keeping(source))
    }

    /// The same, for one platform. Where a source tests device macros, this spares each call for advice a compilation.
    pub fn analyze_for(&self, source: &Source, platform: &Platform) -> Result<Analysis, Error> {
        let analysis = Call::new(self, Deadline::NONE).analyze(source, platform)?;
        Ok(Arc::unwrap_or_clone(analysis).keeping(source))
    }

    /// The advice for each kernel, which takes the arguments that it has. This takes microseconds.
    pub fn advise(
        &self,
        analysis: &Analysis,
        launch: &Launch,
        platform: &Platform,
    ) -> Result<Vec<Advice>, LaunchError> {
        launch.check_is_used(&analysis.summaries())?;
        analysis.kernels.iter().map(|kernel| self.advise_unchecked(kernel, launch, platform)).collect()
    }

    /// The advice for one kernel.
    pub fn advise_kernel(
        &self,
        kernel: &KernelAnalysis,
        launch: &Launch,
        platform: &Platform,
    ) -> Result<Advice, LaunchError> {
        launch.check_is_used(&[&kernel.summary])?;
        self.advise_unchecked(kernel, launch, platform)
    }

    /// What to change: the findings and the group size. `advice` is this advisor's, for the same kernel and platform.
    pub fn review(&self, kernel: &KernelAnalysis, advice: &Advice, platform: &Platform) -> Review {
        let kernel = &self.kernel_on(kernel, platform);
        let setting = Setting { model: &self.model, kernel, platform };
        without_deadline(|deadline| Review::new(setting, advice, deadline))
    }

    /// Where the time goes, and at what size the advice changes. `advice` is this advisor's, for the same kernel and platform.
    pub fn explain(&self, kernel: &KernelAnalysis, advice: &Advice, platform: &Platform) -> Explanation {
        let kernel = &self.kernel_on(kernel, platform);
        let setting = Setting { model: &self.model, kernel, platform };
        without_deadline(|deadline| Explanation::new(setting, advice, deadline))
    }

    /// Orders the configurations of the source's one kernel, or of the one that it names, by their predicted times.
    /// `launch` is what all of them share. This uses every core.
    ///
    /// ```
    /// use kerncast::rank::{LaunchFormulas, Parameter, Space};
    /// use kerncast::{Advisor, Launch, Platform, Source};
    ///
    /// let source = Source::new("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }");
    /// let space = Space {
    ///     parameters: vec![Parameter::new("X", [1, 256, 4096])],
    ///     launch: LaunchFormulas { local: vec!["X".into()], ..LaunchFormulas::default() },
    ///     ..Space::default()
    /// };
    /// let launch = Launch { global: vec![1 << 24], ..Launch::default() };
    /// let ranking = Advisor::default().rank(&source, &launch, &Platform::named("rtx-3080")?, &space.into())?;
    /// assert_eq!(ranking.candidates[0].values.to_string(), "X=256");
    /// assert_eq!(ranking.dropped[0].cause, "group_size");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn rank(
        &self,
        source: &Source,
        launch: &Launch,
        platform: &Platform,
        order: &RankOrder,
    ) -> Result<Ranking, Error> {
        let question = Question {
            source: source.clone(),
            launch: launch.clone(),
            matrix_notes: Vec::new(),
            platform: Arc::new(platform.clone()),
            project: Project::default(),
        };
        rank(&Call::new(self, Deadline::NONE), &question, order, &ProgressBar::hidden())
    }

    /// The source's one kernel, or the one that it names, with several work-items merged into each.
    pub fn coarsen(&self, source: &Source, request: &coarsen::Request) -> Result<CoarsenedKernel, RewriteError> {
        self.compiler(&Deadline::NONE).coarsen(source, request, Launch::default())
    }

    /// The program as one text that needs no header and no macro.
    pub fn flatten(&self, source: &Source) -> Result<Flattened, CompileError> {
        self.compiler(&Deadline::NONE).flatten(source)
    }

    /// `kernel` comes from [`Analysis::irregular_kernel`], and is the one that `source` names.
    pub fn irregular_loop(&self, source: &Source, kernel: &KernelAnalysis, launch: &Launch) -> IrregularLoop {
        without_deadline(|deadline| IrregularLoop::new(self.compiler(deadline), source, kernel, launch))
    }

    /// The source's one kernel, or the one that it names, with the trips of the loop at `position` shared out.
    pub fn balance(
        &self,
        source: &Source,
        position: Position,
        request: balance::Request,
    ) -> Result<BalancedKernel, RewriteError> {
        self.compiler(&Deadline::NONE).balance(source, position, request, Launch::default())
    }

    pub(super) fn compiler<'a>(&'a self, deadline: &'a Deadline) -> Compiler<'a> {
        Compiler { workers: self.workers.as_ref(), deadline }
    }

    /// Analyses a kernel again if its source tests macros that the platform's devices give other values.
    pub(super) fn kernel_on<'a>(&self, kernel: &'a KernelAnalysis, platform: &Platform) -> Cow<'a, KernelAnalysis> {
        if let Some(source) = &kernel.per_device.source
            && !kernel.serves(platform)
            && let Ok(mut analysis) = self.analyze_for(&source.for_kernel(&kernel.name), platform)
        {
            return Cow::Owned(analysis.kernels.remove(0));
        }
        Cow::Borrowed(kernel)
    }

    /// `launch` may hold arguments that are meant for other kernels.
    fn advise_unchecked(
        &self,
        kernel: &KernelAnalysis,
        launch: &Launch,
        platform: &Platform,
    ) -> Result<Advice, LaunchError> {
        let kernel = &self.kernel_on(kernel, platform);
        let launch = resolve(kernel, launch, None, &Project::default())?;
        let setting = Setting { model: &self.model, kernel, platform };
        Ok(without_deadline(|deadline| Advice::new(setting, launch, deadline)))
    }
}
