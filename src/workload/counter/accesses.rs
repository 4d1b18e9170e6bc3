//! Strides and footprints, from the addresses at a few points where each region runs.

use itertools::Itertools;

use super::evaluate::Evaluator;
use super::overflow;
use super::witnesses::{Spot, Witnesses};
use crate::workload::counts::{AccessCount, Counts, Footprint, Overflow, Pattern};

/// The stand-in values for data lie far apart, so a larger step than this came from them.
const LONGEST_REAL_STEP: f64 = 256.0;
/// How far from the ends of a launch the ends of a wrapped index are looked for.
const STEPS_INSIDE: [u64; 8] = [1, 2, 3, 8, 64, 1 << 10, 1 << 16, u64::MAX];

pub fn measure(evaluator: &mut Evaluator, witnesses: &[Witnesses], counts: &mut Counts) {
    let summary = evaluator.summary;
    counts.accesses = vec![AccessCount::default(); summary.accesses.len()];
    counts.buffers = vec![Footprint::default(); summary.buffers.len()];
    evaluator.has_wrapped = false;
    let mut bounds = vec![(f64::MAX, f64::MIN); summary.buffers.len()];
    for (region, witnesses) in summary.regions.iter().zip(witnesses).filter(|(region, _)| !region.accesses.is_empty()) {
        let Some(heaviest) = witnesses.heaviest() else { continue };
        let strides = strides(evaluator, &region.accesses, witnesses, heaviest);
        let ranges = ranges(evaluator, &region.accesses, witnesses, heaviest, &mut counts.overflow);
        for (slot, &index) in region.accesses.iter().enumerate() {
            let access = &summary.accesses[index];
            let [item_stride, row_stride, loop_stride] = strides.each_ref().map(|strides| strides[slot]);
            let on_data = summary.slice.inputs(access.offset).data;
            let start = (ranges[slot].0 + access.span.start as f64).max(0.0);
            let end = ranges[slot].1 + access.span.end as f64;
            let footprint = &mut counts.buffers[access.buffer];
            let extent = if on_data {
                // A run from a loaded start is read once. Anything else is taken to hit one element for each work-item.
                let executions = counts.regions[access.region].executions;
                let is_run = loop_stride > 0.0 && loop_stride <= LONGEST_REAL_STEP;
                let extent = access.width() * if is_run { executions } else { executions.min(counts.items) };
                footprint.bytes = footprint.bytes.max(extent);
                footprint.assumed = true;
                extent
            } else {
                let (first, last) = &mut bounds[access.buffer];
                *first = first.min(start);
                *last = last.max(end);
                footprint.bytes = footprint.bytes.max(*last - *first);
                footprint.end = *last;
                (end - start).max(access.width())
            };
            footprint.read |= access.read_bytes > 0;
            footprint.written |= access.write_bytes > 0;
            let pattern = match item_stride {
                0.0 => Pattern::Uniform,
                _ if item_stride <= access.width() => Pattern::Coalesced,
                _ if on_data && item_stride > LONGEST_REAL_STEP => Pattern::Indirect,
                _ => Pattern::Strided,
            };
            counts.accesses[index] = AccessCount { pattern, item_stride, row_stride, loop_stride, extent };
        }
    }
}

/// For each access, the step to the next work-item, to the next row and to the next iteration.
fn strides(evaluator: &mut Evaluator, accesses: &[usize], witnesses: &Witnesses, part: usize) -> [Vec<f64>; 3] {
    witnesses.visit(&mut evaluator.domain, part, Spot::Middle);
    let here = offsets(evaluator, accesses);
    let innermost = witnesses.axes.len() - 1;
    [(0, true), (1, evaluator.launch.global[1] > 1), (innermost, innermost > 2)].map(|(axis, exists)| {
        if !exists {
            return vec![0.0; accesses.len()];
        }
        // The shorter of the steps to either side, since one of them may cross the end of a row or a group.
        let value = witnesses.value(part, axis, Spot::Middle);
        let mut steps = vec![f64::MAX; accesses.len()];
        for neighbour in [Some(value + 1), value.checked_sub(1)].into_iter().flatten() {
            evaluator.domain.place(witnesses.axes[axis], neighbour);
            for ((step, there), here) in steps.iter_mut().zip(offsets(evaluator, accesses)).zip(&here) {
                *step = step.min((there - here).abs());
            }
        }
        evaluator.domain.place(witnesses.axes[axis], value);
        steps
    })
}

/// For each access, the least and the greatest offset at the corners of the first, the heaviest and the last part.
/// An index that overflows is noted, and taken at its full width.
fn ranges(
    evaluator: &mut Evaluator,
    accesses: &[usize],
    witnesses: &Witnesses,
    heaviest: usize,
    worst_overflow: &mut Option<Overflow>,
) -> Vec<(f64, f64)> {
    let mut ranges = vec![(f64::MAX, f64::MIN); accesses.len()];
    let parts = [0, heaviest, witnesses.weights.len() - 1].into_iter().dedup();
    for (part, spot) in parts.cartesian_product([Spot::First, Spot::Last]) {
        witnesses.visit(&mut evaluator.domain, part, spot);
        for (slot, mut offset) in offsets(evaluator, accesses).into_iter().enumerate() {
            if evaluator.has_wrapped
                && let Some((wide_offset, overflow)) = overflow::in_address(evaluator, accesses[slot])
            {
                offset = wide_offset;
                if worst_overflow.is_none_or(|worst| overflow.is_worse_than(&worst)) {
                    *worst_overflow = Some(overflow);
                }
            }
            let (first, last) = &mut ranges[slot];
            *first = first.min(offset);
            *last = last.max(offset);
        }
    }
    add_wrapped_ends(evaluator, accesses, witnesses, heaviest, &mut ranges);
    ranges
}

/// An index that wraps round, as in `(i + 1) % n`, has its ends inside the launch. Its middle then lies outside its corners.
fn add_wrapped_ends(
    evaluator: &mut Evaluator,
    accesses: &[usize],
    witnesses: &Witnesses,
    part: usize,
    ranges: &mut [(f64, f64)],
) {
    witnesses.visit(&mut evaluator.domain, part, Spot::Middle);
    let middles = offsets(evaluator, accesses);
    let summary = evaluator.summary;
    let wraps = |&slot: &usize| {
        let (first, last) = ranges[slot];
        !(first..=last).contains(&middles[slot]) && !summary.slice.inputs(summary.accesses[accesses[slot]].offset).data
    };
    let wrapped = (0..accesses.len()).filter(wraps).collect_vec();
    if wrapped.is_empty() || evaluator.has_wrapped {
        return;
    }
    for (end, steps) in [Spot::First, Spot::Last].into_iter().cartesian_product(STEPS_INSIDE) {
        witnesses.visit_inside(&mut evaluator.domain, part, end, steps);
        let found = offsets(evaluator, accesses);
        for &slot in &wrapped {
            let (first, last) = &mut ranges[slot];
            *first = first.min(found[slot]);
            *last = last.max(found[slot]);
        }
    }
}

fn offsets(evaluator: &mut Evaluator, accesses: &[usize]) -> Vec<f64> {
    let summary = evaluator.summary;
    accesses.iter().map(|&index| evaluator.value_here(summary.accesses[index].offset) as f64).collect()
}
