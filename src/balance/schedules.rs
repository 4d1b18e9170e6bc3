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
/// Instructions: of one probe, of the arithmetic of an interpolation, of one step of a group's scan, and around a row.
const PROBE: f64 = 12.0;
const GUESS: f64 = 14.0;
const SCAN_STEP: f64 = 10.0;
const ROW: f64 = 16.0;
/// The offsets and the result of a row, and what a balanced kernel saves for it and reads back.
const ROW_BYTES: f64 = 8.0;
const SAVED_BYTES: f64 = 48.0;
/// A warp's rows that are up to this long still share their cache lines.
const COALESCED_ROW: f64 = 6.0;
/// Of a load from main memory: the wait of a probe, which mostly hits a cache, and that of a trip, whose loads overlap the next's.
const PROBE_WAIT: f64 = 0.25;
const TRIP_WAIT: f64 = 0.5;

/// What one trip of the loop does.
#[derive(Clone, Copy, Debug)]
pub struct EdgeCost {
    pub instructions: f64,
    /// From consecutive places, and from places that data decides.
    pub streamed_bytes: f64,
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
    /// Of all lanes, idle ones too.
    instructions: f64,
    bytes: f64,
    /// In loads from main memory: the waits of all groups together, and of the slowest.
    waits: f64,
    longest_wait: f64,
}

/// This size, or the most whole warps that the device allows in a group.
pub(super) fn group_within(size: u32, warp: u32, device: &Device) -> u32 {
    let most = u32::try_from(device.limits.plain_group_items()).unwrap_or(u32::MAX);
    size.min(most - most % warp).max(warp)
}

impl Default for EdgeCost {
    /// That of a sparse matrix times a vector.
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
        let all: Vec<_> = iproduct!(Schedule::VARIANTS, &sizes).collect();
        let request = |(&schedule, size): (&Schedule, &u32)| {
            Request::new(schedule, self.warp, size.next_multiple_of(self.warp), Some(self.matrix.edges()))
        };
        let cost = |choice| deadline.check().map(|()| self.cost(request(choice)));
        let costed: Vec<Costed> = all.into_par_iter().map(cost).collect::<Result<_, _>>()?;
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
        let matrix = self.matrix;
        let EdgeCost { instructions, streamed_bytes, gathered_bytes, reduces } = self.edge;
        let rows = matrix.rows() as f64;
        let edges = matrix.edges() as f64;
        let group = request.group_size as usize;
        let warp = f64::from(self.warp);
        let used = utilisation(matrix, request.schedule, self.warp);
        let is_gpu = self.device.kind == DeviceKind::Gpu;
        // A CPU runs a group's work-items one after another, so none of them waits idle.
        let trips = instructions * if is_gpu { edges / used } else { edges };
        let edge_bytes = edges * (streamed_bytes + gathered_bytes);
        let joining = |reach: f64| if reduces { SCAN_STEP * reach.log2().ceil() } else { 0.0 };
        let over_rows = |scan: f64| Load {
            groups: rows / group as f64,
            instructions: rows * (ROW + scan),
            bytes: rows * (ROW_BYTES + SAVED_BYTES) / 2.0,
            waits: rows / group as f64,
            longest_wait: 1.0,
        };
        let slowest = |rows: usize, lanes: u32| {
            let trips =
                matrix.runs(rows).map(|(all, longest)| f64::from(if is_gpu { longest.div_ceil(lanes) } else { all }));
            trips.fold((0.0, 0.0), |(sum, most), trips| {
                (sum + 1.0 + TRIP_WAIT * trips, f64::max(most, TRIP_WAIT * trips))
            })
        };
        let mut searched = Reads::default();
        let mut loads = Vec::new();
        match request.schedule {
            Schedule::ItemPerRow => {
                // Neighbouring work-items read a row apart, so each fetches cache lines of its own.
                let spread = |(all, _): (u32, u32)| {
                    f64::from(all)
                        * (f64::from(all) / warp / COALESCED_ROW)
                            .clamp(1.0, (self.device.memory.line_bytes as f64 / 4.0).max(1.0))
                };
                let streamed = if is_gpu { matrix.runs(self.warp as usize).map(spread).sum() } else { edges };
                let (waits, longest_wait) = slowest(group, 1);
                loads.push(Load {
                    groups: rows / group as f64,
                    instructions: trips + rows * ROW,
                    bytes: streamed * streamed_bytes + edges * gathered_bytes + rows * ROW_BYTES,
                    waits,
                    longest_wait,
                });
            }
            Schedule::WarpPerRow => {
                let (waits, longest_wait) = slowest(group / self.warp as usize, self.warp);
                loads.extend([
                    over_rows(0.0),
                    Load {
                        groups: rows * warp / group as f64,
                        instructions: trips + rows * warp * (ROW + joining(warp)),
                        bytes: edge_bytes,
                        waits,
                        longest_wait,
                    },
                ]);
            }
            Schedule::TwoStageBinary | Schedule::TwoStageInterpolation => {
                searched = reads(matrix, request);
                let probes = searched.first_stage + searched.second_stage;
                let share = request.share(matrix.edges()) as f64;
                let probe = PROBE + if request.schedule == Schedule::TwoStageInterpolation { GUESS } else { 0.0 };
                // A lane's search and its trip follow each other, and nothing overlaps across a round.
                let waits = (PROBE_WAIT * probes + 2.0 * TRIP_WAIT * edges) / group as f64;
                let scan =
                    Load { longest_wait: 2.0 * PROBE_WAIT * rows / (group * group) as f64 + 1.0, ..Load::default() };
                let instructions = trips + probes * probe + edges * (ROW + joining(group as f64));
                let of_edges = Load {
                    groups: edges / share.max(1.0),
                    instructions,
                    bytes: edge_bytes,
                    waits,
                    longest_wait: waits * (share / edges.max(1.0)).min(1.0),
                };
                loads.extend([over_rows(SCAN_STEP * (group as f64).log2()), scan, of_edges]);
            }
        }
        if request.schedule != Schedule::ItemPerRow && reduces {
            let carried = f64::from(matrix.longest()) / request.share(matrix.edges()).max(1) as f64;
            loads.push(Load {
                longest_wait: 1.0 + if request.schedule == Schedule::WarpPerRow { 0.0 } else { PROBE_WAIT * carried },
                ..over_rows(0.0)
            });
        }
        let seconds = loads.iter().map(|load| self.seconds(load, request.group_size)).sum();
        Costed { request, utilisation: used, search_reads: searched.first_stage + searched.second_stage, seconds }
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
