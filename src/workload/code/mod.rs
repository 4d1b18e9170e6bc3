//! The code as a driver's compiler leaves it: its instructions, its memory requests, its registers and its waits.
//!
//! No loop is really unrolled. An instruction that unrolling would remove, or would share between iterations,
//! counts as the fraction of its region's executions in which it remains.

mod arrays;
mod instructions;
mod linear;
mod mix;
mod registers;
mod requests;
mod roles;
mod sharing;
mod unrolling;
mod variation;
mod waits;

use serde::{Deserialize, Serialize};

use self::arrays::PrivateArrays;
use self::instructions::Precision;
pub use self::mix::{Mix, Unit};
pub(super) use self::registers::FIXED_WORDS;
pub use self::registers::Registers;
pub use self::requests::{Address, Direction, HeldLoads, Request};
use self::unrolling::Unrolling;
use self::variation::Variation;
use self::waits::Segment;
pub use self::waits::Waits;
use super::slice::LoopId;
use super::summary::Summary;
use super::trace::{Step, Trace};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Code {
    /// In the order of the summary's regions.
    pub regions: Vec<RegionCode>,
    /// The regions' instructions, split by source line.
    pub lines: Vec<LineCode>,
    pub addresses: Vec<Address>,
    pub requests: Vec<Request>,
    pub registers: Registers,
    pub held: Vec<HeldLoads>,
    /// For each of the summary's loops, whether it is gone.
    pub is_unrolled: Vec<bool>,
    /// The bytes of a work-item's arrays that cannot become registers.
    pub stack_bytes: u64,
    /// Where it computes with doubles: what it would be with floats in their place.
    pub in_single_precision: Option<(Vec<RegionCode>, Registers)>,
}

/// One execution of a region by one work-item.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RegionCode {
    /// Everything but loads and stores, which are [requests](Request).
    pub mix: Mix,
    pub waits: Waits,
    /// How many times the region stands in the unrolled code.
    pub copies: f64,
    /// For each of the first two dimensions: the part of `mix` that each work-item needs of its own, where coarsening
    /// merges them along it.
    pub unshared: [Mix; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LineCode {
    pub file: u32,
    pub line: u32,
    pub region: usize,
    pub mix: Mix,
}

/// What the passes of this module know of a kernel.
struct Kernel<'a> {
    summary: &'a Summary,
    trace: &'a Trace<'a>,
    unrolling: Unrolling,
    variation: Variation,
}

/// The summary still has every node that the trace names.
pub(super) fn compile(summary: &Summary, trace: &Trace, has_exact_division: bool) -> Code {
    let mut variation = Variation::new(summary);
    let unrolling = Unrolling::decide(summary, trace, &variation);
    variation.fold(summary, &unrolling);
    let kernel = Kernel { summary, trace, unrolling, variation };

    let arrays = PrivateArrays::new(&kernel);
    let roles = roles::assign(&kernel, &arrays);
    let memory = requests::group(&kernel, &arrays);
    let lower = |precision| {
        let priced = instructions::price(&kernel, &roles, has_exact_division, precision);
        let lines = instructions::by_line(&kernel, &priced, &memory);
        let segments = waits::segments(&kernel, &priced, &arrays);
        let mut regions = kernel.join_regions(&lines, &segments);
        sharing::mark(&kernel, &roles, &priced, &mut regions);
        (regions, registers::estimate(&kernel, &roles, &priced, &arrays, &segments), lines)
    };
    let (regions, registers, lines) = lower(Precision::AsWritten);
    let has_doubles = regions.iter().any(|region| region.mix[Unit::Double] + region.mix[Unit::Widening] > 0.0);
    let in_single_precision = has_doubles.then(|| lower(Precision::Single));
    Code {
        registers,
        stack_bytes: arrays.stack_bytes(),
        in_single_precision: in_single_precision.map(|(regions, registers, _)| (regions, registers)),
        regions,
        lines,
        is_unrolled: (0..summary.loops.len() as LoopId).map(|id| kernel.unrolling.is_whole(id)).collect(),
        held: memory.held,
        addresses: memory.addresses,
        requests: memory.requests,
    }
}

impl Kernel<'_> {
    fn join_regions(&self, lines: &[LineCode], segments: &[Segment]) -> Vec<RegionCode> {
        let mut regions = vec![RegionCode::default(); self.summary.regions.len()];
        for (index, region) in regions.iter_mut().enumerate() {
            region.copies = self.copies_of(index);
        }
        for line in lines {
            regions[line.region].mix.add_scaled(&line.mix, 1.0);
        }
        for segment in segments {
            regions[segment.region].waits.add(&segment.waits);
        }
        regions
    }

    /// The loops around a region, from the inside out.
    fn loops_around(&self, region: usize) -> impl Iterator<Item = LoopId> {
        self.summary.loops_around(region)
    }

    /// How many times a region stands in the unrolled code.
    fn copies_of(&self, region: usize) -> f64 {
        self.loops_around(region).map(|id| self.unrolling.copies(id) as f64).product()
    }

    /// Whether all lanes of a warp have the same value.
    fn is_uniform(&self, step: &Step) -> bool {
        self.summary.slice.inputs(step.node).ids == 0
    }

    /// Whether a region runs whenever its loop does, once the unrolled loops' counters are known.
    fn is_unconditional(&self, region: usize) -> bool {
        self.variation.is_folded(self.summary.regions[region].condition)
    }
}
