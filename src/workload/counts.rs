//! What one launch does.

use super::operations::Tally;
use crate::frontend::Position;

#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub items: f64,
    pub group_items: f64,
    /// The local memory of one group: what the source declares, and what the launch adds.
    pub local_bytes: u64,
    /// The groups along each dimension, and the work-items of a group.
    pub grid: [f64; 3],
    pub group: [f64; 3],
    /// The global size in the second dimension.
    pub rows: f64,
    /// Totals for the launch.
    pub total: Tally,
    /// The share of a warp's lanes that idle because their neighbours took another way.
    pub divergence: f64,
    /// In the order of the summary's regions, accesses and buffers.
    pub regions: Vec<RegionCount>,
    pub accesses: Vec<AccessCount>,
    pub buffers: Vec<Footprint>,
    pub loops: Vec<LoopCount>,
    /// In the order of the code's addresses.
    pub spreads: Vec<Spread>,
    /// The width of the warps that they were sampled with.
    pub sampled_lanes: f64,
    /// A value that a loop updates was followed only part of the way.
    pub is_extrapolated: bool,
    /// The branches on data that were reached with no share given.
    pub assumed_branches: Vec<AssumedBranch>,
    /// There is none if sampling has left no error.
    pub uncertainty: Option<Uncertainty>,
    pub overflow: Option<Overflow>,
}

#[derive(Clone, Copy, Debug)]
pub struct AssumedBranch {
    pub position: Position,
    pub enters_line: u32,
    /// The share of the work-items that go to that line. Without one, it is half.
    pub share: Option<f64>,
}

/// How far the totals may be from the true ones, because they were sampled.
#[derive(Clone, Copy, Debug)]
pub struct Uncertainty {
    /// Two standard errors, as a share of the total that is least sure.
    pub error: f64,
    /// That total in words, such as `bytes written`.
    pub figure: &'static str,
    /// A line of the code that adds most to the error.
    pub line: Option<u32>,
}

impl Uncertainty {
    /// Whether an answer should tell of it.
    pub fn is_large(&self) -> bool {
        self.error > 0.1
    }
}

/// An id or an index that does not fit its 32 bits.
#[derive(Clone, Copy, Debug)]
pub struct Overflow {
    pub value: i128,
    /// Whether it is an `int`, and not a `uint`.
    pub is_signed: bool,
    /// The summary's access that it is the index of.
    pub access: Option<usize>,
    /// It comes from a value that stands in for a missing argument, so the real launch may be sound.
    pub is_assumed: bool,
}

impl Overflow {
    pub(super) fn is_worse_than(&self, other: &Overflow) -> bool {
        (!self.is_assumed, self.value.unsigned_abs()) > (!other.is_assumed, other.value.unsigned_abs())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RegionCount {
    pub executions: f64,
    /// The share of a warp's lanes that are active when it runs.
    pub efficiency: f64,
    /// Whether data decides that it runs, and not only how many trips its loop makes.
    pub is_guessed: bool,
    /// How often a work-item that reaches it runs it. With a matrix, that is the one with the longest row.
    pub repeats: f64,
    /// The innermost loop around it, as an index into the counts' loops, and how many there are.
    pub within: Option<usize>,
    pub depth: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct LoopCount {
    pub position: Position,
    /// The loop around it, as an index into the counts' loops.
    pub parent: Option<usize>,
    /// The mean, over the times that it is entered.
    pub trips: f64,
    pub entries: f64,
    pub basis: Basis,
    pub depends_on_data: bool,
    /// No end was found, although it does not depend on data.
    pub is_endless: bool,
    /// Each work-item reads its trip count from memory.
    pub is_irregular: bool,
    /// It stands for a builtin that copies, and is no loop in the source.
    pub is_copy: bool,
    pub chain: Chain,
    pub is_innermost: bool,
}

/// What each iteration must wait for from the one before.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Chain {
    /// Its length, in cycles of a typical CPU.
    pub cycles: u32,
    /// A compiler may not reorder float operations, so it cannot vectorise such a loop.
    pub has_floats: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Basis {
    #[default]
    Exact,
    /// From a sample of the work-items or iterations, or from the caller.
    Estimated,
    /// It depends on data, or on something that the launch left out.
    Assumed,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct AccessCount {
    pub pattern: Pattern,
    /// Bytes between neighbouring work-items in the first dimension, and in the second.
    pub item_stride: f64,
    pub row_stride: f64,
    /// Bytes between iterations of the innermost loop around it.
    pub loop_stride: f64,
    /// The bytes from its first to its last, over the launch.
    pub extent: f64,
}

/// How one address differs over a launch, around a warp that uses it. Everything is in bytes.
#[derive(Clone, Debug, Default)]
pub struct Spread {
    /// The address in each lane of that warp. A lane that does not run the region has none.
    pub lanes: Vec<Option<i64>>,
    /// The same for other warps of its group that meet the end of a row at another lane. Only local memory has any.
    pub other_warps: Vec<Vec<Option<i64>>>,
    /// To the next work-item, to the next warp of the group and to the next group, along each dimension.
    pub items: [f64; 3],
    pub warps: [Stride; 3],
    pub groups: [f64; 3],
    /// To the next iteration of each loop around it, from the inside out.
    pub loops: Vec<f64>,
    /// Where these strides lead back to, for the first work-item and iteration.
    pub origin: f64,
}

/// So many places, so many bytes apart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stride {
    pub bytes: f64,
    pub count: f64,
}

impl Spread {
    /// The lanes of each warp that was sampled.
    pub fn sampled_warps(&self) -> impl Iterator<Item = &Vec<Option<i64>>> {
        [&self.lanes].into_iter().chain(&self.other_warps)
    }

    pub fn sampled_warps_mut(&mut self) -> impl Iterator<Item = &mut Vec<Option<i64>>> {
        [&mut self.lanes].into_iter().chain(&mut self.other_warps)
    }
}

impl Stride {
    pub const NONE: Stride = Stride { bytes: 0.0, count: 1.0 };
}

/// How neighbouring work-items use memory in one access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Pattern {
    #[default]
    Uniform,
    Coalesced,
    Strided,
    Indirect,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// The bytes from the first that is touched to the last.
    pub bytes: f64,
    /// Past the last byte that is touched at an address that does not depend on data.
    pub end: f64,
    pub read: bool,
    pub written: bool,
    /// It is indexed by data, so its size is a guess.
    pub assumed: bool,
}

impl Counts {
    /// One for each loop of the source, in the order that they run. The copies that come from
    /// inlining a helper are joined.
    pub fn source_loops(&self) -> Vec<LoopCount> {
        let mut joined = indexmap::IndexMap::<Position, LoopCount>::new();
        // A builtin's loop is of interest only where its trips are a guess that the user can replace.
        for copy in self.loops.iter().filter(|counted| !counted.is_copy || counted.depends_on_data) {
            let join = |first: &mut LoopCount| {
                first.entries += copy.entries;
                first.trips += (copy.trips - first.trips) * copy.entries / first.entries.max(f64::MIN_POSITIVE);
                first.basis = first.basis.max(copy.basis);
            };
            joined.entry(copy.position).and_modify(join).or_insert(*copy);
        }
        joined.into_values().collect()
    }

    pub fn groups(&self) -> f64 {
        (self.items / self.group_items).ceil()
    }

    pub fn footprint(&self) -> f64 {
        self.buffers.iter().map(|buffer| buffer.bytes).sum()
    }
}
