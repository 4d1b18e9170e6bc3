//! How each address differs between the lanes of a warp, the warps of a group, the groups and the iterations.

use super::evaluate::Evaluator;
use super::lanes::Lanes;
use super::witnesses::{Spot, Witnesses};
use crate::workload::counts::{Counts, Spread, Stride};
use crate::workload::fill::FullLaunch;
use crate::workload::trace::Memory;

/// No device has wider warps, though a profile may say so.
const MAX_LANES: u64 = 1024;
/// The most warps of one group that are sampled.
const MAX_WARPS: u64 = 16;

/// A warp that runs a region, and the work-items beside it that show how addresses go on.
struct Sample {
    /// The warp's lanes come first. Then follow one of them again, and its neighbours.
    items: Vec<[u64; 3]>,
    lanes: usize,
    /// For each dimension, the neighbour in the next warp, and how many warps lie along it.
    warps: [(Option<Neighbour>, f64); 3],
    /// For each dimension, the work-items on either side in its group.
    beside: [[Option<Neighbour>; 2]; 3],
    /// For each dimension, the neighbours in the groups on either side.
    groups: [[Option<Neighbour>; 2]; 3],
    /// The ids of its group.
    group: [u64; 3],
}

/// Where a warp lies in the launch.
#[derive(Clone, Copy)]
struct WarpPlace {
    /// The ids of its group.
    group: [u64; 3],
    /// How many warps of that group come before it.
    number: u64,
}

#[derive(Clone, Copy)]
struct Neighbour {
    /// An index into the sample's items.
    item: usize,
    /// 1 for a neighbour ahead, and -1 for one behind.
    sign: f64,
}

pub fn measure(evaluator: &mut Evaluator, witnesses: &[Witnesses], counts: &mut Counts) {
    let addresses = &evaluator.summary.code.addresses;
    counts.spreads = vec![Spread::default(); addresses.len()];
    let mut by_region = vec![Vec::new(); witnesses.len()];
    for (index, address) in addresses.iter().enumerate() {
        by_region[address.region].push(index);
    }
    for (region, indices) in by_region.iter().enumerate().filter(|(_, indices)| !indices.is_empty()) {
        if let Some(part) = witnesses[region].heaviest() {
            across_iterations(evaluator, &witnesses[region], part, indices, &mut counts.spreads);
            across_items(evaluator, &witnesses[region], part, region, indices, &mut counts.spreads);
        }
    }
}

fn across_iterations(
    evaluator: &mut Evaluator,
    witnesses: &Witnesses,
    part: usize,
    indices: &[usize],
    spreads: &mut [Spread],
) {
    let addresses = &evaluator.summary.code.addresses;
    let offsets = |evaluator: &mut Evaluator| -> Vec<f64> {
        indices.iter().map(|&index| evaluator.value_here(addresses[index].offset) as f64).collect()
    };
    witnesses.visit(&mut evaluator.domain, part, Spot::Middle);
    if witnesses.axes.len() == 3 {
        return;
    }
    let here = offsets(evaluator);
    for axis in (3..witnesses.axes.len()).rev() {
        let iteration = witnesses.value(part, axis, Spot::Middle);
        // The shorter of the steps to either side, since one of them may cross the end of a row.
        let mut strides = vec![f64::MAX; indices.len()];
        for (other, sign) in [(Some(iteration + 1), 1.0), (iteration.checked_sub(1), -1.0)] {
            let Some(other) = other else { continue };
            evaluator.domain.place(witnesses.axes[axis], other);
            for ((stride, there), here) in strides.iter_mut().zip(offsets(evaluator)).zip(&here) {
                *stride = shorter(*stride, sign * (there - here));
            }
        }
        evaluator.domain.place(witnesses.axes[axis], iteration);
        for (&index, stride) in indices.iter().zip(strides) {
            spreads[index].loops.push(stride.abs());
            spreads[index].origin -= stride * iteration as f64;
        }
    }
}

fn across_items(
    evaluator: &mut Evaluator,
    witnesses: &Witnesses,
    part: usize,
    region: usize,
    indices: &[usize],
    spreads: &mut [Spread],
) {
    let summary = evaluator.summary;
    let item = [0, 1, 2].map(|dimension| witnesses.value(part, dimension, Spot::Middle));
    let warp = WarpPlace::of(item, evaluator.launch);
    let sample = Sample::around(item, warp, evaluator.launch);
    let mut lanes = Lanes::new(&sample.items);
    let is_active = running_lanes(evaluator, &mut lanes, region, sample.lanes);

    for &index in indices {
        let values = lanes.compute(evaluator, summary.code.addresses[index].offset);
        let offset = |item: usize| lanes.get(values, item).integer() as i64;
        let stride =
            |neighbour: Neighbour| neighbour.sign * (offset(neighbour.item) as f64 - offset(sample.lanes) as f64);
        let spread = &mut spreads[index];
        let runs = |lane: usize| is_active[lane] || sample.items[lane] == item;
        spread.lanes = (0..sample.lanes).map(|lane| runs(lane).then(|| offset(lane))).collect();
        spread.origin += offset(0) as f64;
        for dimension in 0..3 {
            let shortest =
                |sides: [Option<Neighbour>; 2]| sides.into_iter().flatten().map(stride).reduce(shorter).unwrap_or(0.0);
            spread.items[dimension] = shortest(sample.beside[dimension]).abs();
            let (next_warp, count) = sample.warps[dimension];
            let warp_stride = next_warp.map_or(0.0, stride);
            spread.warps[dimension] = Stride { bytes: warp_stride.abs(), count };
            let group_stride = shortest(sample.groups[dimension]);
            spread.groups[dimension] = group_stride.abs();
            let warps_before = sample.warps_before(dimension, evaluator.launch);
            spread.origin -= group_stride * sample.group[dimension] as f64 + warp_stride * warps_before;
        }
    }
    across_warps(evaluator, warp, region, indices, spreads);
}

/// Lanes on both sides of a row's end may meet in a bank of local memory, and only some warps have such lanes.
fn across_warps(
    evaluator: &mut Evaluator,
    sampled: WarpPlace,
    region: usize,
    indices: &[usize],
    spreads: &mut [Spread],
) {
    let addresses = &evaluator.summary.code.addresses;
    let local = indices.iter().filter(|&&index| matches!(addresses[index].memory, Memory::Local(_)));
    if local.clone().next().is_none() {
        return;
    }
    for warp in sampled.others(evaluator.launch) {
        let items = warp.items(evaluator.launch);
        let mut lanes = Lanes::new(&items);
        let is_active = running_lanes(evaluator, &mut lanes, region, items.len());
        if !is_active.contains(&true) {
            continue;
        }
        for &index in local.clone() {
            let values = lanes.compute(evaluator, addresses[index].offset);
            let offset = |lane: usize| is_active[lane].then(|| lanes.get(values, lane).integer() as i64);
            spreads[index].other_warps.push((0..items.len()).map(offset).collect());
        }
    }
}

/// For each of the first `count` lanes, whether it runs the region.
fn running_lanes(evaluator: &mut Evaluator, lanes: &mut Lanes, region: usize, count: usize) -> Vec<bool> {
    let summary = evaluator.summary;
    let entries = summary.loops_around(region).map(|id| summary.loops[id as usize].entry);
    let mut is_active = vec![true; count];
    for region in [region].into_iter().chain(entries) {
        let holds = lanes.compute(evaluator, summary.regions[region].condition);
        for (lane, is_active) in is_active.iter_mut().enumerate() {
            *is_active &= lanes.get(holds, lane).holds();
        }
    }
    is_active
}

impl WarpPlace {
    fn of(item: [u64; 3], launch: &FullLaunch) -> WarpPlace {
        let local = launch.local;
        let inside = [0, 1, 2].map(|dimension| item[dimension] % local[dimension]);
        let plane = local[0].saturating_mul(local[1]);
        let number = (inside[0] + inside[1] * local[0]).saturating_add(inside[2].saturating_mul(plane));
        let group = [0, 1, 2].map(|dimension| item[dimension] / local[dimension]);
        WarpPlace { group, number: number / warp_width(launch) }
    }

    /// The global ids of its lanes.
    fn items(&self, launch: &FullLaunch) -> Vec<[u64; 3]> {
        let local = launch.local;
        let plane = local[0].saturating_mul(local[1]);
        let first = self.number * warp_width(launch);
        let last = first.saturating_add(warp_width(launch)).min(plane.saturating_mul(local[2]));
        let global_ids = |number: u64| {
            let inside = [number % local[0], number % plane / local[0], number / plane];
            [0, 1, 2].map(|dimension| self.group[dimension] * local[dimension] + inside[dimension])
        };
        (first..last).map(global_ids).collect()
    }

    /// With this one, they are all the ways in which the group's warps lie across its rows.
    /// There are none where each warp has whole rows, or each row whole warps.
    fn others(self, launch: &FullLaunch) -> Vec<WarpPlace> {
        let [row, height, depth] = launch.local;
        let width = warp_width(launch);
        let rows = height.saturating_mul(depth);
        if rows == 1 || row.is_multiple_of(width) {
            return Vec::new();
        }
        let warps = row.saturating_mul(rows).div_ceil(width);
        let starts_a_row = |count: &u64| (count * width).is_multiple_of(row);
        let period = (1..MAX_WARPS).find(starts_a_row).unwrap_or(MAX_WARPS).min(warps);
        let first = (self.number - self.number % period).min(warps - period);
        let numbers = (first..first + period).filter(|&number| number != self.number);
        numbers.map(|number| WarpPlace { number, ..self }).collect()
    }
}

impl Sample {
    /// `warp` is that of `item`.
    fn around(item: [u64; 3], warp: WarpPlace, launch: &FullLaunch) -> Sample {
        let local = launch.local;
        let group = warp.group;
        let inside = [0, 1, 2].map(|dimension| item[dimension] % local[dimension]);
        let mut items = warp.items(launch);
        items.push(item);
        let mut sample = Sample {
            lanes: items.len() - 1,
            items,
            warps: [(None, 1.0); 3],
            beside: [[None; 2]; 3],
            groups: [[None; 2]; 3],
            group,
        };

        for dimension in 0..3 {
            let covered = warp_side(launch, dimension);
            if covered < local[dimension] {
                let is_ahead = inside[dimension] + covered < local[dimension] || inside[dimension] < covered;
                let neighbour = sample.add_neighbour(item, dimension, covered, is_ahead);
                sample.warps[dimension] = (Some(neighbour), local[dimension] as f64 / covered as f64);
            }
            if inside[dimension] + 1 < local[dimension] {
                sample.beside[dimension][0] = Some(sample.add_neighbour(item, dimension, 1, true));
            }
            if inside[dimension] > 0 {
                sample.beside[dimension][1] = Some(sample.add_neighbour(item, dimension, 1, false));
            }
            if item[dimension] + local[dimension] < launch.global[dimension] {
                sample.groups[dimension][0] = Some(sample.add_neighbour(item, dimension, local[dimension], true));
            }
            if group[dimension] > 0 {
                sample.groups[dimension][1] = Some(sample.add_neighbour(item, dimension, local[dimension], false));
            }
        }
        sample
    }

    fn add_neighbour(&mut self, mut item: [u64; 3], dimension: usize, distance: u64, is_ahead: bool) -> Neighbour {
        item[dimension] = if is_ahead { item[dimension] + distance } else { item[dimension] - distance };
        self.items.push(item);
        Neighbour { item: self.items.len() - 1, sign: if is_ahead { 1.0 } else { -1.0 } }
    }

    /// How many warps of its group lie before it along a dimension.
    fn warps_before(&self, dimension: usize, launch: &FullLaunch) -> f64 {
        (self.items[0][dimension] % launch.local[dimension]) as f64 / warp_side(launch, dimension) as f64
    }
}

fn warp_width(launch: &FullLaunch) -> u64 {
    launch.sub_group_width.clamp(1, MAX_LANES)
}

/// How many work-items a warp covers along a dimension.
fn warp_side(launch: &FullLaunch, dimension: usize) -> u64 {
    let lower: u64 = launch.local[..dimension].iter().fold(1, |items, &side| items.saturating_mul(side));
    (launch.sub_group_width / lower).max(1)
}

fn shorter(a: f64, b: f64) -> f64 {
    if a.abs() <= b.abs() { a } else { b }
}
