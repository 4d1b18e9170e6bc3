//! What each schedule does on a matrix. Utilisation and reads are counted, and the time model turns the
//! instructions, the bytes and the waits of each launch into seconds.

use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use strum::VariantArray;

use super::matrix::Matrix;
use super::search::{Reads, reads};
use crate::hardware::{Device, DeviceKind, Outline};
use crate::rewrite::balance::{Request, Schedule};
use crate::system::deadline::{Deadline, Stopped, without_deadline};
use crate::workload::{Counts, Operation, Summary};

const GROUP_SIZES: [u32; 3] = [64, 128, 256];
/// A smaller gain is within the estimate's error, and not worth a rewritten kernel.
const LEAST_GAIN: f64 = 1.25;
const PROBE_INSTRUCTIONS: f64 = 12.0;
/// The arithmetic of an interpolation.
const GUESS_INSTRUCTIONS: f64 = 14.0;
const SCAN_STEP_INSTRUCTIONS: f64 = 10.0;
/// What is done before and after a row's loop.
const ROW_INSTRUCTIONS: f64 = 16.0;
/// The offsets and the result of a row.
const ROW_BYTES: f64 = 8.0;
/// What a balanced kernel saves for a row and reads back.
const SAVED_BYTES: f64 = 48.0;
/// A warp's rows that are up to this long still share their cache lines.
const COALESCED_ROW: f64 = 6.0;
/// A probe mostly hits a cache, so it waits this share of a load from main memory.
const PROBE_WAIT: f64 = 0.25;
/// A trip's loads overlap the next one's, so it waits this share.
const TRIP_WAIT: f64 = 0.5;

/// What one trip of the loop does.
#[derive(Clone, Copy, Debug)]
pub struct EdgeCost {
    pub instructions: f64,
    /// The bytes at consecutive places.
    pub streamed_bytes: f64,
    /// The bytes at places that data decides.
    pub gathered_bytes: f64,
    pub reduces: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Costed {
    pub request: Request,
    pub utilisation: f64,
    pub search_reads: f64,
    pub seconds: f64,
}

pub struct Model<'a> {
    pub matrix: &'a Matrix,
    pub device: &'a Device,
    pub warp: u32,
    pub edge: EdgeCost,
}

/// One launch.
#[derive(Default)]
struct Load {
    groups: f64,
    /// The instructions of all lanes, idle ones too.
    instructions: f64,
    bytes: f64,
    /// The waits of all groups together, in loads from main memory.
    waits: f64,
    /// The wait of the slowest group, in the same unit.
    longest_wait: f64,
}

/// This size, or the most whole warps that the device allows in a group.
pub(super) fn group_within(size: u32, warp: u32, device: &Device) -> u32 {
    let most = u32::try_from(device.limits.plain_group_items()).unwrap_or(u32::MAX);
    size.min(most - most % warp).max(warp)
}

impl Default for EdgeCost {
    /// The cost of an edge in a sparse matrix times a vector.
    fn default() -> Self {
        EdgeCost { instructions: 10.0, streamed_bytes: 8.0, gathered_bytes: 4.0, reduces: true }
    }
}

impl EdgeCost {
    /// `index` is that of the loop among the counts'. Only the rewrite can tell whether it `reduces`.
    pub fn of_loop(summary: &Summary, counts: &Counts, index: usize, reduces: bool) -> EdgeCost {
        let trips = (counts.loops[index].trips * counts.loops[index].entries).max(f64::MIN_POSITIVE);
        let per_trip = |region: usize| {
            if summary.is_inside(region, index) { counts.regions[region].executions / trips } else { 0.0 }
        };
        let instructions = (0..counts.regions.len())
            .map(|region| per_trip(region) * summary.region_work(region)[Operation::Instruction])
            .sum();
        let bytes = |is_streamed: bool| {
            let accesses = summary
                .accesses
                .iter()
                .zip(&counts.accesses)
                .filter(|(access, count)| (count.loop_stride <= 4.0 * access.width()) == is_streamed);
            accesses.map(|(access, _)| per_trip(access.region) * (access.read_bytes + access.write_bytes) as f64).sum()
        };
        EdgeCost { instructions, streamed_bytes: bytes(true), gathered_bytes: bytes(false), reduces }
    }
}

/// Of the lanes of the warps that run a trip, the share that have an edge.
pub fn utilisation(matrix: &Matrix, schedule: Schedule, warp: u32) -> f64 {
    let rounds: u64 = match schedule {
        Schedule::ItemPerRow => matrix.runs(warp as usize).map(|(_, longest)| u64::from(longest)).sum(),
        Schedule::WarpPerRow => matrix.runs(1).map(|(length, _)| u64::from(length.div_ceil(warp))).sum(),
        Schedule::TwoStageBinary | Schedule::TwoStageInterpolation => matrix.edges().div_ceil(warp.into()),
    };
    if rounds == 0 { 1.0 } else { matrix.edges() as f64 / (rounds as f64 * f64::from(warp)) }
}

impl Model<'_> {
    /// Each schedule at its best group size, or else at the one that is given.
    pub fn compare(&self, group_size: Option<u32>) -> Vec<Costed> {
        without_deadline(|deadline| self.compare_within(group_size, deadline))
    }

    pub(super) fn compare_within(&self, group_size: Option<u32>, deadline: &Deadline) -> Result<Vec<Costed>, Stopped> {
        let usual = || GROUP_SIZES.into_iter().map(|size| group_within(size, self.warp, self.device)).dedup().collect();
        let sizes = group_size.map_or_else(usual, |size| vec![size]);
        let mut requests = Vec::new();
        for (&schedule, size) in iproduct!(Schedule::VARIANTS, &sizes) {
            requests.push(Request::new(
                schedule,
                self.warp,
                size.next_multiple_of(self.warp),
                Some(self.matrix.edges()),
            ));
        }
        let cost = |request| deadline.check().map(|()| self.cost(request));
        let costed: Vec<Costed> = requests.into_par_iter().map(cost).collect::<Result<_, _>>()?;
        let fastest = |same: &[Costed]| same.iter().rev().copied().min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Ok(costed.chunks(sizes.len()).filter_map(fastest).collect())
    }

    /// `compared` comes from [`Model::compare`].
    pub fn recommend(compared: &[Costed]) -> Costed {
        let handicapped =
            |one: &Costed| one.seconds * if one.request.schedule == Schedule::ItemPerRow { 1.0 } else { LEAST_GAIN };
        compared.iter().copied().min_by(|a, b| handicapped(a).total_cmp(&handicapped(b))).expect("there are schedules")
    }

    pub fn cost(&self, request: Request) -> Costed {
        let group = request.group_size as usize;
        let utilisation = utilisation(self.matrix, request.schedule, self.warp);
        // A CPU runs a group's work-items one after another, so none of them waits idle.
        let issued_trips = if self.is_gpu() { self.edges() / utilisation } else { self.edges() };
        let trip_instructions = self.edge.instructions * issued_trips;
        let mut search_reads = 0.0;
        let mut loads = match request.schedule {
            Schedule::ItemPerRow => vec![self.item_per_row(group, trip_instructions)],
            Schedule::WarpPerRow => vec![self.over_rows(group, 0.0), self.warp_per_row(group, trip_instructions)],
            Schedule::TwoStageBinary | Schedule::TwoStageInterpolation => {
                let Reads { first_stage, second_stage } = reads(self.matrix, request);
                search_reads = first_stage + second_stage;
                vec![
                    self.over_rows(group, SCAN_STEP_INSTRUCTIONS * (group as f64).log2()),
                    self.scan_of_groups(group),
                    self.over_edges(request, trip_instructions, search_reads),
                ]
            }
        };
        if request.schedule != Schedule::ItemPerRow && self.edge.reduces {
            loads.push(self.finishing(request));
        }
        let seconds = loads.iter().map(|load| self.seconds(load, request.group_size)).sum();
        Costed { request, utilisation, search_reads, seconds }
    }

    fn is_gpu(&self) -> bool {
        self.device.kind == DeviceKind::Gpu
    }

    fn rows(&self) -> f64 {
        self.matrix.rows() as f64
    }

    fn edges(&self) -> f64 {
        self.matrix.edges() as f64
    }

    fn edge_bytes(&self) -> f64 {
        self.edges() * (self.edge.streamed_bytes + self.edge.gathered_bytes)
    }

    /// The instructions that join the partial results of this many lanes.
    fn joining(&self, lanes: f64) -> f64 {
        if self.edge.reduces { SCAN_STEP_INSTRUCTIONS * lanes.log2().ceil() } else { 0.0 }
    }

    /// A load that has only its waits, where each group takes `group_rows` rows and each row has `lanes` lanes.
    fn waits_for_rows(&self, group_rows: usize, lanes: u32) -> Load {
        let mut load = Load::default();
        for (edges, longest_row) in self.matrix.runs(group_rows) {
            let trips = if self.is_gpu() { longest_row.div_ceil(lanes) } else { edges };
            let wait = TRIP_WAIT * f64::from(trips);
            load.waits = load.waits + 1.0 + wait;
            load.longest_wait = load.longest_wait.max(wait);
        }
        load
    }

    fn item_per_row(&self, group: usize, trip_instructions: f64) -> Load {
        // Neighbouring work-items read a row apart, so each fetches cache lines of its own.
        let line_words = (self.device.memory.line_bytes as f64 / 4.0).max(1.0);
        let fetched_by_warp = |(edges, _): (u32, u32)| {
            let mean_row = f64::from(edges) / f64::from(self.warp);
            f64::from(edges) * (mean_row / COALESCED_ROW).clamp(1.0, line_words)
        };
        let fetched_edges =
            if self.is_gpu() { self.matrix.runs(self.warp as usize).map(fetched_by_warp).sum() } else { self.edges() };
        let EdgeCost { streamed_bytes, gathered_bytes, .. } = self.edge;
        Load {
            groups: self.rows() / group as f64,
            instructions: trip_instructions + self.rows() * ROW_INSTRUCTIONS,
            bytes: fetched_edges * streamed_bytes + self.edges() * gathered_bytes + self.rows() * ROW_BYTES,
            ..self.waits_for_rows(group, 1)
        }
    }

    fn warp_per_row(&self, group: usize, trip_instructions: f64) -> Load {
        let warp = f64::from(self.warp);
        Load {
            groups: self.rows() * warp / group as f64,
            instructions: trip_instructions + self.rows() * warp * (ROW_INSTRUCTIONS + self.joining(warp)),
            bytes: self.edge_bytes(),
            ..self.waits_for_rows(group / self.warp as usize, self.warp)
        }
    }

    /// A launch with a work-item for each row, which saves or reads back the row's state.
    fn over_rows(&self, group: usize, scan_instructions: f64) -> Load {
        let groups = self.rows() / group as f64;
        Load {
            groups,
            instructions: self.rows() * (ROW_INSTRUCTIONS + scan_instructions),
            bytes: self.rows() * (ROW_BYTES + SAVED_BYTES) / 2.0,
            waits: groups,
            longest_wait: 1.0,
        }
    }

    /// One group scans the sums of all groups.
    fn scan_of_groups(&self, group: usize) -> Load {
        Load { longest_wait: 2.0 * PROBE_WAIT * self.rows() / (group * group) as f64 + 1.0, ..Load::default() }
    }

    /// The launch in which each group takes an equal share of the edges, and searches for their rows.
    fn over_edges(&self, request: Request, trip_instructions: f64, probes: f64) -> Load {
        let edges = self.edges();
        let group = f64::from(request.group_size);
        let share = request.share(self.matrix.edges()) as f64;
        let guess = if request.schedule == Schedule::TwoStageInterpolation { GUESS_INSTRUCTIONS } else { 0.0 };
        let search_instructions = probes * (PROBE_INSTRUCTIONS + guess);
        // A lane's search and its trip follow each other, and nothing overlaps across a round.
        let waits = (PROBE_WAIT * probes + 2.0 * TRIP_WAIT * edges) / group;
        Load {
            groups: edges / share.max(1.0),
            instructions: trip_instructions + search_instructions + edges * (ROW_INSTRUCTIONS + self.joining(group)),
            bytes: self.edge_bytes(),
            waits,
            longest_wait: waits * (share / edges.max(1.0)).min(1.0),
        }
    }

    /// The last launch, in which each row gathers what the groups have found for it.
    fn finishing(&self, request: Request) -> Load {
        let most_shares = f64::from(self.matrix.longest()) / request.share(self.matrix.edges()).max(1) as f64;
        let gathering_wait = if request.schedule == Schedule::WarpPerRow { 0.0 } else { PROBE_WAIT * most_shares };
        Load { longest_wait: 1.0 + gathering_wait, ..self.over_rows(request.group_size as usize, 0.0) }
    }

    fn seconds(&self, load: &Load, group_size: u32) -> f64 {
        let &Load { groups, instructions, bytes, waits, longest_wait } = load;
        let outline = Outline {
            groups: groups.ceil().max(1.0),
            group_items: group_size.into(),
            instructions,
            bytes,
            waits,
            longest_wait,
            longest_instructions: longest_wait / TRIP_WAIT * self.edge.instructions,
        };
        outline.seconds_on(self.device)
    }
}
