//! `too_few_items`: a few work-items loop for long, and leave most of the GPU idle.

use super::words::{amount, counted};
use super::{Case, Finding};
use crate::analysis::FindingCode::TooFewItems;
use crate::workload::Operation;

/// A launch that is within this factor of filling the device has enough work-items.
const LEAST_FACTOR: f64 = 4.0;

pub fn find(case: &Case) -> Option<Finding> {
    let capacity = f64::from(case.device.compute_units) * f64::from(case.device.resident_items);
    let room = capacity / case.counts.items;
    if !case.launch.given.global || room < LEAST_FACTOR {
        return None;
    }
    let work = |&region: &usize| {
        case.counts.regions[region].executions * case.summary.region_work(region)[Operation::Instruction]
    };
    let regions = 0..case.counts.regions.len();
    let busiest = case.counts.regions[regions.max_by(|a, b| work(a).total_cmp(&work(b)))?];
    let around = std::iter::successors(busiest.within, |&id| case.counts.loops[id].parent);
    let longest = around.map(|id| &case.counts.loops[id]).max_by(|a, b| a.trips.total_cmp(&b.trips))?;
    let factor = room.min(longest.trips).log2().floor().exp2();
    if factor < LEAST_FACTOR || longest.is_endless {
        return None;
    }

    let mut counts = case.counts.clone();
    counts.items *= factor;
    counts.grid[0] *= factor;
    // Loops are shared out, and each new work-item also runs the code outside them.
    for region in &mut counts.regions {
        let shared = region.repeats.clamp(1.0, factor);
        region.repeats /= shared;
        region.executions *= factor / shared;
    }

    let item = case.terms.item;
    let message = format!(
        "the launch has {}, where the GPU holds {} at once",
        counted(case.counts.items, item),
        amount(capacity)
    );
    let fix = format!(
        "share the {} trips of the loop at line {} among {factor} times as many {item}s, \
         or solve that many problems in one launch",
        amount(longest.trips),
        longest.position.line,
    );
    Some(Finding::new(TooFewItems, case.position, message, fix, case.speedup_as(case.summary, &counts)))
}
