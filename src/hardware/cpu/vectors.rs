//! What a CPU's driver gains by vectors: across neighbouring work-items, or along a loop.

use crate::hardware::Device;
use crate::workload::Operation::*;
use crate::workload::{Counts, Summary};

/// A shorter loop spends its time outside the vector code.
const LEAST_VECTOR_TRIPS: f64 = 32.0;
/// A sum or a counter can be split between lanes, and a longer chain cannot.
const LONGEST_SPLIT_CHAIN: u32 = 2;

/// How many times faster each region runs than it would one work-item and one iteration at a time.
pub struct Lanes {
    regions: Vec<f64>,
    outside_loops: f64,
    loops: Vec<LoopLanes>,
}

#[derive(Clone, Copy)]
struct LoopLanes {
    /// The work-items that take each step of it together.
    across_items: f64,
    along: f64,
    has_barrier: bool,
}

/// What stands in the way of vectors in the kernel, or in one loop's own regions.
#[derive(Clone, Copy, Default)]
struct Hindrances {
    has_calls: bool,
    has_branches_on_data: bool,
    has_barrier: bool,
    has_gaps: bool,
}

impl Lanes {
    pub fn new(device: &Device, summary: &Summary, counts: &Counts) -> Lanes {
        let fitted = &device.driver.fitted;
        let (whole, in_loops) = hindrances(summary, counts);
        let width = f64::from(device.warp_width);
        let items = width.min(counts.group[0]);
        let stays =
            |id: usize| counts.loops[id].entries > 0.0 && !summary.code.is_unrolled[id] && !in_loops[id].has_barrier;

        // Code that is written with vectors already fills some of the lanes.
        let written_lanes = (counts.total.flops() - counts.total[Fused]) / counts.total[Instruction].max(1.0);
        let is_straight = !(0..counts.loops.len()).any(stays)
            && !whole.has_calls
            && counts.total[Barrier] == 0.0
            && written_lanes <= 1.0;
        let has_own_vectors = written_lanes > 1.0 || counts.total[ImageAccess] > 0.0;
        let share = if !device.driver.vectorises_loops_across_items && !is_straight {
            0.0
        } else if has_own_vectors {
            fitted.packed_lanes
        } else if whole.has_branches_on_data {
            fitted.masked_lanes
        } else {
            fitted.item_lanes
        };
        let across_items = (share * items).max(1.0);
        let in_step = if across_items > 1.0 { items } else { 1.0 };

        let loops = counts.loops.iter().zip(&in_loops).map(|(found, own)| {
            let can_split = !found.chain.has_floats && found.chain.cycles <= LONGEST_SPLIT_CHAIN;
            let is_plain = !(own.has_calls || own.has_branches_on_data || own.has_barrier || own.has_gaps);
            let is_long = found.is_innermost && !found.depends_on_data && found.trips >= LEAST_VECTOR_TRIPS;
            let along =
                if can_split && is_plain && is_long && across_items == 1.0 { fitted.loop_lanes * width } else { 1.0 };
            LoopLanes { across_items: in_step, along: along.max(1.0), has_barrier: own.has_barrier }
        });
        let loops: Vec<LoopLanes> = loops.collect();
        let regions = counts.regions.iter().map(|region| {
            // Lanes that take another way idle, and the counts know that for warps wider than a vector.
            let busy = (across_items * region.efficiency.sqrt()).max(1.0);
            busy * region.within.map_or(1.0, |id| loops[id].along)
        });
        Lanes { regions: regions.collect(), outside_loops: across_items, loops }
    }

    pub fn of(&self, region: usize) -> f64 {
        self.regions[region]
    }

    pub fn outside_loops(&self) -> f64 {
        self.outside_loops
    }

    pub fn across_items_in(&self, id: usize) -> f64 {
        self.loops[id].across_items
    }

    /// Whether a work-item runs a loop's iterations one after another, with no other work-item's between them.
    pub fn keeps_order(&self, id: usize) -> bool {
        self.loops[id].along == 1.0 && !self.loops[id].has_barrier
    }

    pub fn has_barrier(&self, id: usize) -> bool {
        self.loops[id].has_barrier
    }
}

fn hindrances(summary: &Summary, counts: &Counts) -> (Hindrances, Vec<Hindrances>) {
    let mut whole = Hindrances::default();
    let mut in_loops = vec![Hindrances::default(); counts.loops.len()];
    for (index, region) in counts.regions.iter().enumerate().filter(|(_, region)| region.executions > 0.0) {
        let work = summary.region_work(index);
        for found in [&mut whole].into_iter().chain(region.within.map(|id| &mut in_loops[id])) {
            found.has_calls |= work.sum(&[LibraryInstructions, IntegerDivision, Atomic, ImageAccess]) > 0.0;
            found.has_branches_on_data |= region.is_guessed;
        }
        if work[Barrier] > 0.0 {
            let around = std::iter::successors(region.within, |&id| counts.loops[id].parent);
            around.for_each(|id| in_loops[id].has_barrier = true);
        }
    }
    for (access, count) in summary.accesses.iter().zip(&counts.accesses) {
        if let Some(id) = counts.regions[access.region].within {
            in_loops[id].has_gaps |= count.loop_stride > access.width();
        }
    }
    (whole, in_loops)
}
