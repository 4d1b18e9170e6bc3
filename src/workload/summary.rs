//! A kernel's work as a function of its launch: plain data with no LLVM in it.

use serde::{Deserialize, Serialize};

use super::code::Code;
use super::counts::{Chain, Counts, Pattern};
use super::operations::{Operation, Tally};
use super::slice::{LoopId, Node, NodeId, Scope, Slice};
use super::trace::Memory;
use crate::frontend::ir::{Kind, Parameter, Space};
use crate::frontend::{Language, Position};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub language: Language,
    pub(super) slice: Slice,
    pub(super) loops: Vec<Loop>,
    pub(super) regions: Vec<Region>,
    pub(super) branches: Vec<Branch>,
    pub(super) arguments: Vec<Argument>,
    pub accesses: Vec<Access>,
    /// The work of one execution of a region, split by source line.
    pub lines: Vec<Line>,
    /// The name of each buffer and image. Arrays outside the kernel's parameters have none.
    pub buffers: Vec<Option<String>>,
    pub parameters: Vec<Parameter>,
    /// How many dimensions of ids the kernel asks for.
    pub dimensions: usize,
    /// It asks for an id that is made of all dimensions, however many the launch has.
    pub has_linear_ids: bool,
    pub required_group: Option<[u64; 3]>,
    /// From `__launch_bounds__`.
    pub most_group_items: Option<u64>,
    /// The local memory that the source declares for each group. A launch may add to it.
    pub local_bytes: u64,
    pub local_arrays: Vec<LocalArray>,
    /// Whether its results may change with the size of its groups.
    pub depends_on_group: bool,
    /// The private variables of one work-item that stay in memory, such as arrays that a variable indexes.
    pub private_bytes: u64,
    /// Whether it builds only where the driver has these precisions. This takes the source, so `analysis` fills it in.
    pub needs_doubles: bool,
    pub needs_half: bool,
    /// The longest array that a variable indexes in global memory, where types or [planes](super::planes) say so.
    pub(super) longest_array: Option<u64>,
    /// The problem size that stands in when the launch gives none.
    pub(super) default_scale: u64,
    pub(super) uses_sub_groups: bool,
    /// For each of the first two dimensions: the most values that a loop would carry once for each merged work-item.
    pub live_values: [usize; 2],
    /// A `goto` enters a loop from the side, so that loop is counted as one pass.
    pub irregular_flow: bool,
    pub uncounted_calls: Vec<UncountedCall>,
    pub code: Code,
}

/// An array in local memory that the source declares, or takes as a parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalArray {
    pub memory: Memory,
    pub name: String,
    /// Its lengths, from the outside in, where its type has any.
    pub sides: Vec<u64>,
    /// Zero where the launch gives its size.
    pub bytes: u64,
}

/// A call whose work the counts leave out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UncountedCall {
    pub omission: Omission,
    pub position: Position,
    pub region: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Omission {
    /// The source does not define the function with this name, and it is no known builtin.
    UnknownFunction(String),
    Assembly,
    /// Through a function pointer, or of a virtual function.
    IndirectCall,
    /// Our own header only approximates this feature of CUDA.
    Rough(String),
    /// `enqueue_kernel` starts it.
    ChildKernel,
    /// No call, but a branch that lies too deep among others for its condition to be kept.
    DeepBranch,
}

/// Code that runs equally often: the blocks of one loop that share a condition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Region {
    pub within: Option<LoopId>,
    /// Holds where the region runs, given that an iteration of `within` does.
    pub condition: NodeId,
    pub work: Tally,
    /// For each of the first two dimensions: its instructions that do not depend on that id.
    pub shared: [f64; 2],
    pub loops: Vec<LoopId>,
    pub accesses: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Loop {
    pub position: Position,
    pub parent: Option<LoopId>,
    /// The region that enters it.
    pub entry: usize,
    /// The region that runs once for each trip, as the source counts them.
    pub body: usize,
    /// Holds where an iteration is followed by another.
    pub continues: NodeId,
    /// Whether the trip count can differ from one entry to the next.
    pub trips_vary: bool,
    /// Each work-item reads its trip count from memory.
    pub is_irregular: bool,
    /// It stands for a builtin that copies, and is no loop in the source.
    pub is_copy: bool,
    /// It repeats a compare-and-swap until that succeeds, which it mostly does at once.
    pub is_retry: bool,
    /// The whole group repeats a loop around it until data ends that, and shares the work of each round.
    pub is_in_work_list: bool,
    pub reading: DataReading,
    pub carried: Vec<Carried>,
    pub chain: Chain,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Carried {
    pub start: NodeId,
    pub advance: Advance,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Advance {
    /// Each iteration adds this value, which the loop does not change.
    By(NodeId),
    /// The next value, in terms of the current ones.
    To(NodeId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Branch {
    pub position: Position,
    /// The first line of the side that the condition selects.
    pub enters_line: u32,
    pub condition: NodeId,
    pub region: usize,
    /// The share for which the condition holds if data decides it, where the branch has a well-known shape.
    pub usual_share: Option<f64>,
    pub reading: DataReading,
}

/// How a test reads the data in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum DataReading {
    /// As floats, or as integers with a sign.
    #[default]
    Plain,
    Unsigned,
    /// Through a computation that the slice does not show.
    Altered,
}

/// A scalar that the host passes: a parameter, a lane or field of one, or the size of an image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Argument {
    pub name: String,
    pub is_float: bool,
    pub bits: u32,
    pub unsigned: bool,
    pub role: Role,
}

/// How an argument is used, which decides its value when the launch gives none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// No count depends on it.
    Unused,
    /// A problem size, which bounds the ids of this dimension if there is one.
    Size(Option<u8>),
    /// Only bounds a loop.
    Count,
    /// How far a window reaches to either side.
    Radius,
    /// An offset, a step, a shift, a mode or a float.
    One,
}

/// Neighbouring loads and stores of global or constant memory in one region.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    pub position: Position,
    pub buffer: usize,
    pub region: usize,
    /// In bytes from the start of the buffer, before `span` is added.
    pub(super) offset: NodeId,
    pub(super) span: std::ops::Range<i64>,
    /// The loads and stores in one execution, and their bytes.
    pub instructions: u32,
    pub read_bytes: u64,
    pub write_bytes: u64,
    pub is_image: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub file: u32,
    pub line: u32,
    pub region: usize,
    pub work: Tally,
}

impl Advance {
    pub fn node(self) -> NodeId {
        let (Advance::By(node) | Advance::To(node)) = self;
        node
    }
}

impl Access {
    /// The bytes that one execution spans.
    pub fn width(&self) -> f64 {
        self.span.end as f64 - self.span.start as f64
    }
}

impl Summary {
    /// One of the [rare features](Summary::rare_features), by the name that bundles store.
    pub(crate) const SUB_GROUPS: &str = "sub-groups";

    /// Whether work-items that differ only in this dimension use the same address.
    pub fn is_shared_along(&self, access: &Access, dimension: usize) -> bool {
        self.slice.inputs(access.offset).ids & 1 << dimension == 0
    }

    /// The uncounted calls that this launch reaches.
    pub fn uncounted_calls_in<'a>(&'a self, counts: &'a Counts) -> impl Iterator<Item = &'a UncountedCall> {
        self.uncounted_calls.iter().filter(|call| counts.regions[call.region].executions > 0.0)
    }

    /// Whether devices whose sub-groups differ in width have different counts.
    pub fn depends_on_sub_group_width(&self) -> bool {
        self.uses_sub_groups && self.slice.nodes.contains(&Node::SubGroupWidth)
    }

    /// What it uses that few kernels with measurements do.
    pub fn rare_features(&self) -> impl Iterator<Item = &'static str> + use<> {
        let uses_half = self.regions.iter().any(|region| region.work[Operation::Half] > 0.0);
        let features = [
            ("half precision", uses_half),
            ("images", self.accesses.iter().any(|access| access.is_image)),
            (Summary::SUB_GROUPS, self.uses_sub_groups),
        ];
        features.into_iter().filter_map(|(name, used)| used.then_some(name))
    }

    /// Whether the kernel takes a number by this name.
    pub fn has_argument(&self, name: &str) -> bool {
        self.arguments.iter().any(|known| known.name == name)
    }

    pub fn has_buffer(&self, name: &str) -> bool {
        self.parameters.iter().any(|known| known.name == name && !matches!(known.ty.kind, Kind::Integer | Kind::Float))
    }

    /// Whether a launch can add local memory. In CUDA and HIP, a block gets what is asked for even if it uses none.
    pub fn takes_shared_bytes(&self) -> bool {
        self.language.is_cpp() || self.parameters.iter().any(|parameter| parameter.ty.space() == Some(Space::Local))
    }

    pub fn argument_names(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|argument| argument.name.as_str())
    }

    /// The share of the instructions that coarsening along one of the first two dimensions runs only once.
    pub fn shared_work(&self, counts: &Counts, dimension: usize) -> f64 {
        let shared =
            self.regions.iter().zip(&counts.regions).map(|(region, count)| count.executions * region.shared[dimension]);
        shared.sum::<f64>() / counts.total[Operation::Instruction].max(1.0)
    }

    /// The share of a launch's bytes of global memory that these accesses move. `is_counted` takes an index.
    pub fn share_of_bytes(&self, counts: &Counts, is_counted: impl Fn(usize) -> bool) -> f64 {
        let mut counted = 0.0;
        let mut all = f64::MIN_POSITIVE;
        for (index, access) in self.accesses.iter().enumerate() {
            let each = access.read_bytes as f64 + access.write_bytes as f64;
            let bytes = counts.regions[access.region].executions * each;
            all += bytes;
            if is_counted(index) {
                counted += bytes;
            }
        }
        counted / all
    }

    pub fn pattern_share(&self, counts: &Counts, patterns: &[Pattern]) -> f64 {
        self.share_of_bytes(counts, |index| patterns.contains(&counts.accesses[index].pattern))
    }

    /// The work of one execution of a region.
    pub fn region_work(&self, region: usize) -> &Tally {
        &self.regions[region].work
    }

    /// Whether a loop whose trips depend on data starts on this line.
    pub fn has_loop_at(&self, line: u32) -> bool {
        self.loops
            .iter()
            .any(|each_loop| each_loop.position.line == line && self.slice.inputs(each_loop.continues).data)
    }

    pub fn has_irregular_loop_at(&self, line: u32) -> bool {
        self.loops.iter().any(|each_loop| each_loop.is_irregular && each_loop.position.line == line)
    }

    /// The first one, as an index into the counts' loops.
    pub fn irregular_loop(&self) -> Option<usize> {
        self.loops.iter().position(|each_loop| each_loop.is_irregular)
    }

    /// Whether a region lies in this loop, directly or not.
    pub fn is_inside(&self, region: usize, index: usize) -> bool {
        self.loops_around(region).any(|id| id as usize == index)
    }

    /// The loops around a region, from the inside out.
    pub(super) fn loops_around(&self, region: usize) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.regions[region].within, |&id| self.loops[id as usize].parent)
    }

    /// Whether data that the loop itself reads or computes decides its end.
    pub(super) fn is_search(&self, id: LoopId) -> bool {
        let mut pending = vec![self.loops[id as usize].continues];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(next) = pending.pop() {
            if !self.slice.inputs(next).data || self.slice.scope(next) < Scope::of_loop(id) || !seen.insert(next) {
                continue;
            }
            match self.slice.node(next) {
                Node::Carried(..) if self.is_counter(next) => {}
                Node::Data(..) | Node::TableEntry(_) | Node::Carried(..) => return true,
                node => pending.extend(node.operands()),
            }
        }
        false
    }

    pub(super) fn carried(&self, id: LoopId, index: u32) -> Carried {
        self.loops[id as usize].carried[index as usize]
    }

    /// Whether a node is a carried value that only has something fixed added to it.
    pub(super) fn is_counter(&self, node: NodeId) -> bool {
        matches!(self.slice.node(node), Node::Carried(id, index) if matches!(self.carried(id, index).advance, Advance::By(_)))
    }

    /// For each region, the one that branches to it or enters its loop. That one always comes earlier.
    pub fn parent_regions(&self) -> Vec<Option<usize>> {
        let mut known = rustc_hash::FxHashMap::default();
        let mut tops = rustc_hash::FxHashMap::default();
        let mut parents = Vec::with_capacity(self.regions.len());
        for (index, region) in self.regions.iter().enumerate() {
            let shorter = |&path: &NodeId| match self.slice.node(path) {
                Node::Path(before, _) | Node::Either(before, _) => Some(before),
                _ => None,
            };
            let mut paths = std::iter::successors(shorter(&region.condition), shorter);
            let branching = paths.find_map(|path| known.get(&(region.within, path)).copied());
            let top = *tops.entry(region.within).or_insert(index);
            let entry = region.within.map(|id| self.loops[id as usize].entry);
            parents.push(if top == index { entry } else { branching.or(Some(top)) });
            known.insert((region.within, region.condition), index);
        }
        parents
    }

    /// Where the last `if` before a region stands, if one leads to it.
    pub fn branch_to(&self, region: usize) -> Option<Position> {
        let mut node = self.regions[region].condition;
        loop {
            match self.slice.node(node) {
                Node::Path(_, last) | Node::Either(_, last) | Node::Not(last) => node = last,
                Node::Branch(index, _) => return Some(self.branches[index as usize].position),
                _ => return None,
            }
        }
    }

    /// Whether a branch on data stands on this line.
    pub fn has_branch_at(&self, line: u32) -> bool {
        self.branches.iter().any(|branch| branch.position.line == line && self.slice.inputs(branch.condition).data)
    }
}
