//! What a CPU's driver gains by vectors: across neighbouring work-items, or along a loop.

use crate::hardware::{CpuFitted, Device, Vectorised};
use crate::workload::Operation::*;
use crate::workload::{Counts, Merging, Request, Spread, Summary, Tally};

/// A shorter loop spends its time outside the vector code.
const LEAST_VECTOR_TRIPS: f64 = 32.0;
/// A kernel is written with vectors if this share of its instructions give one.
const LEAST_VECTOR_SHARE: f64 = 0.15;
const WIDEST_LANE_BYTES: f64 = 8.0;
/// A sum or a counter can be split between lanes, and a longer chain cannot.
const LONGEST_SPLIT_CHAIN: u32 = 2;

/// How many times faster each region runs than it would one work-item and one iteration at a time.
pub struct Lanes {
    regions: Vec<f64>,
    outside_loops: f64,
    loops: Vec<LoopLanes>,
    /// The work-items that share a vector: as many as are expected to, and as many as could.
    in_step: f64,
    most_in_step: f64,
    /// The dimension along which they do, and whether they fill it.
    dimension: usize,
    fills_vectors: bool,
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
    pub fn new(device: &Device, summary: &Summary, counts: &Counts, merging: Merging) -> Lanes {
        let fitted = &device.driver.fitted;
        let (whole, in_loops) = hindrances(summary, counts, fitted);
        let width = f64::from(device.warp_width);
        let dimension = match device.driver.vectorises {
            Vectorised::WholeKernels => cheapest_dimension(summary, counts),
            Vectorised::Nothing | Vectorised::StraightCode => 0,
        };
        let mut side = counts.group[dimension];
        if merging.keeps_groups && merging.dimension == dimension {
            side /= merging.factor;
        }
        let items = width.min(side);
        let stays =
            |id: usize| counts.loops[id].entries > 0.0 && !summary.code.is_unrolled[id] && !in_loops[id].has_barrier;
        let has_loops = (0..counts.loops.len()).any(stays);

        // Code that is written with vectors already fills some of the lanes.
        let instructions = counts.total[Instruction].max(1.0);
        let has_own_vectors = counts.total[VectorInstruction] > LEAST_VECTOR_SHARE * instructions;
        let is_straight = !has_loops && !whole.has_calls && !has_own_vectors && counts.total[Barrier] == 0.0;
        let chance = match device.driver.vectorises {
            Vectorised::StraightCode if is_straight && summary.private_bytes == 0 => {
                1.0 / (1.0 + (instructions / counts.items * merging.factor / fitted.straight_length).powi(2))
            }
            Vectorised::WholeKernels if !(has_own_vectors && has_loops) => 1.0,
            _ => 0.0,
        };
        let share = if has_own_vectors || counts.total[ImageAccess] > 0.0 {
            fitted.packed_lanes
        } else if whole.has_branches_on_data {
            fitted.masked_lanes
        } else {
            fitted.item_lanes
        };
        let across_items = (share * items).max(1.0).powf(chance);
        let in_step = if across_items > 1.0 { items.powf(chance) } else { 1.0 };

        let loops = counts.loops.iter().zip(&in_loops).map(|(counted, hindrances)| {
            let Hindrances { has_calls, has_branches_on_data, has_barrier, has_gaps } = *hindrances;
            let can_split = !counted.chain.has_floats && counted.chain.cycles <= LONGEST_SPLIT_CHAIN;
            let is_plain = !(has_calls || has_branches_on_data || has_barrier || has_gaps);
            let is_long = counted.is_innermost && !counted.depends_on_data && counted.trips >= LEAST_VECTOR_TRIPS;
            let along =
                if can_split && is_plain && is_long && across_items == 1.0 { fitted.loop_lanes * width } else { 1.0 };
            LoopLanes { across_items: in_step, along: along.max(1.0), has_barrier }
        });
        let loops: Vec<LoopLanes> = loops.collect();
        let regions = counts.regions.iter().map(|region| {
            // Lanes that take another way idle, and the counts know that for warps wider than a vector.
            let busy = (across_items * region.efficiency.sqrt()).max(1.0);
            busy * region.within.map_or(1.0, |id| loops[id].along)
        });
        let fills_vectors = items == width && in_step * in_step > items;
        Lanes {
            regions: regions.collect(),
            outside_loops: across_items,
            loops,
            in_step,
            most_in_step: items,
            dimension,
            fills_vectors,
        }
    }

    pub fn of(&self, region: usize) -> f64 {
        self.regions[region]
    }

    pub fn outside_loops(&self) -> f64 {
        self.outside_loops
    }

    /// Whether work-items are more likely than not to run in vector code.
    pub fn in_vectors(&self) -> bool {
        self.in_step * self.in_step > self.most_in_step
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub fn fills_vectors(&self) -> bool {
        self.fills_vectors
    }

    /// Whether a vector is put together from values that do not lie side by side.
    pub fn gathers(&self, request: &Request, spread: &Spread) -> bool {
        self.in_vectors() && has_gaps(request, spread, self.dimension)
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

/// The share of the branches to such work that stay branches.
pub fn branch_share(work: &Tally, fitted: &CpuFitted) -> f64 {
    let has_effects = work.global_bytes() + work.local_bytes() + work[LibrarySteps] > 0.0;
    let size = (work[Instruction] / fitted.selected_instructions).powi(2);
    if has_effects { 1.0 } else { size / (1.0 + size) }
}

/// A vector of work-items holds one lane of each value, so the lanes of a value of their own lie apart too.
fn has_gaps(request: &Request, spread: &Spread, dimension: usize) -> bool {
    spread.items[dimension] > (request.width as f64).min(WIDEST_LANE_BYTES)
}

/// The dimension along which the fewest values must be gathered. The first wins a tie.
fn cheapest_dimension(summary: &Summary, counts: &Counts) -> usize {
    let gathered = |dimension: usize| {
        let mut count = 0.0;
        for request in &summary.code.requests {
            let region = summary.code.addresses[request.address].region;
            if has_gaps(request, &counts.spreads[request.address], dimension) {
                count += counts.regions[region].executions * request.instructions;
            }
        }
        count
    };
    let dimensions = (0..summary.dimensions).filter(|&dimension| counts.group[dimension] > 1.0);
    dimensions.min_by(|&a, &b| gathered(a).total_cmp(&gathered(b))).unwrap_or(0)
}

fn hindrances(summary: &Summary, counts: &Counts, fitted: &CpuFitted) -> (Hindrances, Vec<Hindrances>) {
    let mut whole = Hindrances::default();
    let mut in_loops = vec![Hindrances::default(); counts.loops.len()];
    for (index, region) in counts.regions.iter().enumerate().filter(|(_, region)| region.executions > 0.0) {
        let work = summary.region_work(index);
        for hindrances in [&mut whole].into_iter().chain(region.within.map(|id| &mut in_loops[id])) {
            hindrances.has_calls |=
                work.sum(&[LibraryInstructions, IntegerDivision, Atomic, ImageAccess]) > work[InlinedInstructions];
            hindrances.has_branches_on_data |= region.is_guessed && branch_share(work, fitted) > 0.5;
        }
        if work[Barrier] > 0.0 {
            for id in std::iter::successors(region.within, |&id| counts.loops[id].parent) {
                in_loops[id].has_barrier = true;
            }
        }
    }
    for (access, count) in summary.accesses.iter().zip(&counts.accesses) {
        if let Some(id) = counts.regions[access.region].within {
            in_loops[id].has_gaps |= count.loop_stride > access.width();
        }
    }
    (whole, in_loops)
}
