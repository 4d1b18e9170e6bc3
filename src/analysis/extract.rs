//! Everything about a source that needs the compiler and no model.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::clues::{ClueReader, Clues};
use super::launch_comments::LaunchComments;
use super::precisions::{needs_doubles, needs_half};
use crate::frontend::ir::Module;
use crate::frontend::syntax::Syntax;
use crate::frontend::{self, CompileError, Diagnostic, NamedMacros, Position, Program, Source};
use crate::graph::{Graph, View, ast_graph, ir_graph};
use crate::launch::Launch;
use crate::rewrite::coarsen::{Checker, Coarsenable};
use crate::workload::{self, Counts, FullLaunch, HotBlock, InstructionFacts, Operation, Summary};

/// clang and the tree walks recurse as deep as the source nests. Only the pages in use cost memory.
pub const STACK_BYTES: usize = 256 << 20;

/// The graphs and the work summary of each kernel of a source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extraction {
    /// The names that each [`Position::file`] refers to.
    pub files: Vec<String>,
    /// Every header that was read.
    pub headers: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub device_macros: NamedMacros,
    /// The kernels are in the order of the source.
    pub kernels: Vec<ExtractedKernel>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExtractedKernel {
    pub name: String,
    pub position: Position,
    /// The positions of its first token and its last.
    pub span: [Position; 2],
    /// What its launch comments say.
    pub noted: Option<Launch>,
    pub ast: Graph,
    pub ir: Graph,
    pub summary: Summary,
    /// Whether it can be coarsened along the first dimension, and along the second.
    pub coarsenable: [Option<Coarsenable>; 2],
    pub clues: Clues,
}

/// What the workload analysis finds for one kernel, with the counts of its default launch.
struct Summarised {
    summary: Summary,
    facts: InstructionFacts,
    counts: Counts,
}

/// Summaries that several threads make together, each taking the next kernel that has none.
struct SummaryQueue<'a> {
    module: &'a Module,
    kernels: &'a [usize],
    next: AtomicUsize,
    finished: Vec<OnceLock<Summarised>>,
}

/// Compiles in this process.
pub fn extract(source: &Source) -> Result<Extraction, CompileError> {
    on_deep_stack(|| Extraction::new(frontend::compile(source)?))?
}

/// Runs work that compiles on a thread with a stack of [`STACK_BYTES`].
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, CompileError> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work)
            .map_err(|error| CompileError::Unavailable(format!("cannot start a thread to compile on: {error}")))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// The block in which this launch of the source's kernel spends most instructions. This needs a deep stack.
pub fn hot_block(source: &Source, launch: &Launch) -> Result<HotBlock, CompileError> {
    let module = frontend::compile(source)?.module;
    let kernel = module.functions.iter().position(|function| function.is_kernel).ok_or(CompileError::NoKernel)?;
    let (summary, facts) = workload::summarise(&module, kernel);
    let counts = summary.count(&FullLaunch::new(&summary, launch));
    Ok(HotBlock::new(&module, kernel, &summary, &facts, &counts))
}

impl Extraction {
    /// This needs a deep stack.
    pub(crate) fn new(program: Program) -> Result<Extraction, CompileError> {
        let module = &program.module;
        let syntax = program.syntax();
        let functions = module.functions.iter().positions(|function| function.is_kernel).collect_vec();
        let queue = SummaryQueue::new(module, &functions);
        let trees = std::thread::scope(|scope| {
            // The syntax belongs to this thread, so a second one starts on the summaries. Without it, this one makes them all.
            if functions.len() > 1 {
                let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || queue.work());
            }
            let trees = functions.iter().map(|&index| ast_graph(&syntax, &module.functions[index].name)).collect_vec();
            queue.work();
            trees
        });

        let checker = Checker::new(&program);
        let mut comments = LaunchComments::new(&program);
        let clue_reader = ClueReader::new(&program, &syntax);
        let mut kernels = Vec::new();
        for (&function, (ast, position), summarised) in izip!(&functions, trees, queue.into_results()) {
            let Summarised { mut summary, facts, counts } = summarised;
            summary.needs_doubles = needs_doubles(module, function, &syntax);
            summary.needs_half = needs_half(module, function);
            let name = module.functions[function].name.clone();
            let ir = ir_graph(module, function, position, &facts, &counts);
            let coarsenable = [0, 1].map(|dimension| {
                let is_read = dimension < summary.dimensions;
                if module.language.is_cpp() {
                    return is_read.then(|| coarsenable_by_hand(&counts));
                }
                if is_read { checker.check(&name, dimension) } else { None }
            });
            let span = span_of(&syntax, &name).unwrap_or([position; 2]);
            let noted = comments.launch(span, &name, &summary)?;
            let clues = clue_reader.read(function, &summary, span[0], position);
            kernels.push(ExtractedKernel { name, position, span, noted, ast, ir, summary, coarsenable, clues });
        }
        kernels.sort_by_key(|kernel| kernel.position);
        let mut diagnostics = program.diagnostics.clone();
        diagnostics.extend(comments.strays(&syntax));
        diagnostics.extend(clue_reader.into_warnings());
        let Program { files, headers, device_macros, .. } = program;
        Ok(Extraction { files, headers, diagnostics, device_macros, kernels })
    }
}

impl ExtractedKernel {
    pub fn graph(&self, view: View) -> &Graph {
        self.graphs()[view as usize]
    }

    /// The graphs are in the order of [`View::ALL`].
    pub fn graphs(&self) -> [&Graph; 2] {
        [&self.ast, &self.ir]
    }
}

impl<'a> SummaryQueue<'a> {
    fn new(module: &'a Module, kernels: &'a [usize]) -> Self {
        let finished = kernels.iter().map(|_| OnceLock::new()).collect();
        SummaryQueue { module, kernels, next: AtomicUsize::new(0), finished }
    }

    fn work(&self) {
        loop {
            let turn = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(&kernel) = self.kernels.get(turn) else { return };
            let (summary, facts) = workload::summarise(self.module, kernel);
            let counts = summary.count_at_a_glance(&FullLaunch::new(&summary, &Launch::default()));
            self.finished[turn].get_or_init(|| Summarised { summary, facts, counts });
        }
    }

    fn into_results(self) -> impl Iterator<Item = Summarised> {
        self.finished.into_iter().filter_map(OnceLock::into_inner)
    }
}

/// No rewrite vouches for a kernel in C++, so its user must keep together the threads that work together.
fn coarsenable_by_hand(counts: &Counts) -> Coarsenable {
    Coarsenable { keeps_groups: counts.total.sum(&[Operation::Barrier, Operation::LocalWriteBytes]) > 0.0 }
}

fn span_of(syntax: &Syntax, function: &str) -> Option<[Position; 2]> {
    let tokens = syntax.outline.functions.get(function)?.first()?;
    Some([syntax.tokens.position(tokens.start), syntax.tokens.position(tokens.end - 1)])
}
