//! `too_few_items`: a few work-items loop for long, and leave most of the GPU idle.

use super::{Case, Finding};
use crate::analysis::FindingCode::TooFewItems;
use crate::words::{amount, counted};
use crate::workload::Operation;

/// A launch that is within this factor of filling the device has enough work-items.
const LEAST_FACTOR: f64 = 4.0;
/// The fix is a new shape for the kernel, so it must gain more than a change of one line.
const LEAST_SPEEDUP: f64 = 1.5;
/// So must the kernel last this many times as long as its launch.
const LEAST_LAUNCHES: f64 = 3.0;

pub fn find(case: &Case) -> Option<Finding> {
    let capacity = f64::from(case.device.compute_units) * f64::from(case.device.resident_items);
    let room = capacity / case.counts.items;
    if !case.launch.given.global || room < LEAST_FACTOR || case.time.kernel() < LEAST_LAUNCHES * case.time.launch {
        return None;
    }
    let work = |&region: &usize| {
        case.counts.regions[region].executions * case.summary.region_work(region)[Operation::Instruction]
    };
    let regions = 0..case.counts.regions.len();
    let around = case.loops_around(regions.max_by(|a, b| work(a).total_cmp(&work(b)))?);
    let known = around.map(|(_, found)| found).filter(|found| !found.depends_on_data && !found.is_endless);
    let longest = known.max_by(|a, b| a.trips.total_cmp(&b.trips))?;
    let factor = room.min(longest.trips).log2().floor().exp2();
    if factor < LEAST_FACTOR {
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
        "launch {factor} times as many: share out the {} trips of the loop at line {} if they are independent, \
         or else solve several problems at once",
        amount(longest.trips),
        longest.position.line,
    );
    let speedup = case.speedup_as(case.summary, &counts);
    (speedup >= LEAST_SPEEDUP).then(|| Finding::new(TooFewItems, case.position, message, fix, speedup))
}
