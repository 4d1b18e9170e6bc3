//! The share of a warp's lanes that are active in each region, from a few warps that run it.

use super::domain::Axis;
use super::evaluate::Evaluator;
use super::parts::Weight;
use super::witnesses::{Spot, Witnesses};
use crate::workload::WARP_ITEMS;
use crate::workload::counts::Counts;
use crate::workload::operations::Operation;
use crate::workload::slice::LoopId;

const WARPS_PER_REGION: usize = 8;
/// When each lane's trip count is its own data, the mean is taken as half the longest.
const IRREGULAR_LOOP: f64 = 0.5;

pub fn measure(evaluator: &mut Evaluator, witnesses: &[Witnesses], counts: &mut Counts) {
    let summary = evaluator.summary;
    let mut in_loops: Vec<Option<f64>> = vec![None; summary.loops.len()];
    let mut useful = 0.0;
    let mut issued = 0.0;
    // A region comes after the one that enters its loop.
    for (index, region) in summary.regions.iter().enumerate() {
        let around = region.within.map_or(1.0, |id| {
            let entry = summary.loops[id as usize].entry;
            *in_loops[id as usize]
                .get_or_insert_with(|| counts.regions[entry].efficiency * of_loop(evaluator, id, &witnesses[entry]))
        });
        let own = if summary.slice.inputs(region.condition).ids & 1 == 0 {
            1.0
        } else {
            over_warps(evaluator, &witnesses[index], &|evaluator| evaluator.share(region.condition), Some(1.0))
        };
        let count = &mut counts.regions[index];
        count.efficiency = (around * own).clamp(1.0 / WARP_ITEMS as f64, 1.0);
        let instructions = count.executions * region.work[Operation::Instruction];
        useful += instructions;
        issued += instructions / count.efficiency;
    }
    counts.divergence = if issued > 0.0 { 1.0 - useful / issued } else { 0.0 };
}

fn of_loop(evaluator: &mut Evaluator, id: LoopId, entry: &Witnesses) -> f64 {
    match evaluator.summary.slice.inputs(evaluator.summary.loops[id as usize].continues) {
        inputs if inputs.ids & 1 == 0 => 1.0,
        inputs if inputs.data => {
            let shape = evaluator.launch.rows.filter(|_| evaluator.summary.loops[id as usize].is_irregular);
            shape.map_or(IRREGULAR_LOOP, |shape| shape.utilisation)
        }
        _ => over_warps(evaluator, entry, &|evaluator| Ok(evaluator.trips(id)?.count as f64), None),
    }
}

/// The lanes' mean amount over the warp's, which is `full` or else its busiest lane's.
fn over_warps<'a>(
    evaluator: &mut Evaluator<'a>,
    witnesses: &Witnesses,
    amount: &impl Fn(&mut Evaluator<'a>) -> Result<f64, super::affine::Split>,
    full: Option<f64>,
) -> f64 {
    let items = evaluator.launch.global[0];
    let group = evaluator.launch.local[0];
    let mut useful = 0.0;
    let mut issued = 0.0;
    let stride = witnesses.weights.len().div_ceil(WARPS_PER_REGION).max(1);
    for (chunk, weights) in witnesses.weights.chunks(stride).enumerate() {
        let part = chunk * stride + weights.len() / 2;
        witnesses.visit(&mut evaluator.domain, part, Spot::Middle);
        let item = witnesses.value(part, 0, Spot::Middle);
        let first = item - item % group % WARP_ITEMS;
        let lanes = WARP_ITEMS.min(group - first % group).min(items - first);
        let saved = evaluator.domain.bind(Axis::id(0), first, lanes);
        let mut sum = 0.0;
        let mut most = 0.0_f64;
        evaluator.fuel = 2000;
        evaluator.for_each_part(Weight::whole(12), amount, &mut |evaluator, amount, weight| {
            sum += amount * weight.factor * evaluator.domain.volume();
            most = most.max(amount);
        });
        evaluator.domain.restore(saved);
        let efficiency = (sum / lanes as f64 / full.unwrap_or(most)).max(1.0 / lanes as f64);
        let weight: f64 = weights.iter().sum();
        useful += weight;
        issued += weight / efficiency;
    }
    if issued > 0.0 && issued.is_finite() { useful / issued } else { 1.0 }
}
