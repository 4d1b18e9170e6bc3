//! `divergence`: the work-items that take a branch are scattered over many warps, where a few would hold them.
//!
//! Where data decides a branch, nothing is known of which lanes take it, so that is no finding.

use super::{Case, Finding};
use crate::analysis::FindingCode::Divergence;
use crate::frontend::Position;
use crate::words::percent;
use crate::workload::{Line, Operation};

/// A region whose lanes could be packed less than this much tighter than its parent's is no cause.
const LEAST_PACKING: f64 = 1.25;

/// What packing its work-items into whole warps would do for one region.
#[derive(Clone, Copy)]
struct Packing {
    /// How many times fewer warps would run it.
    factor: f64,
    /// The outermost region around it, or itself, where lanes part.
    cause: Option<usize>,
    depends_on_data: bool,
}

pub fn find(case: &Case) -> Option<Finding> {
    // Which lanes share a warp is a guess where such a kernel's group is.
    if case.counts.divergence == 0.0 || case.summary.depends_on_group && !case.launch.given.local {
        return None;
    }
    let packings = packings(case);
    let wasted = |region: usize| {
        let count = &case.counts.regions[region];
        let length = f64::from(case.summary.code.regions[region].mix.total());
        length * count.executions / count.efficiency * (1.0 - 1.0 / packings[region].factor)
    };
    let divergent = (0..packings.len()).filter(|&region| packings[region].cause.is_some());
    let cause = packings[divergent.max_by(|&a, &b| wasted(a).total_cmp(&wasted(b)))?].cause?;

    let mut summary = case.summary.clone();
    let mut counts = case.counts.clone();
    for (count, packing) in counts.regions.iter_mut().zip(&packings) {
        count.efficiency = (count.efficiency * packing.factor).min(1.0);
    }
    // Fewer warps still move the same bytes.
    for site in case.sites().filter(|site| site.address.memory.is_global()) {
        summary.code.requests[site.index].instructions *= packings[site.address.region].factor;
    }

    let item = case.terms.item;
    let busy = percent(case.counts.regions[cause].efficiency);
    let (position, place, fix) = match (case.summary.branch_to(cause), first_loop_of(case, cause)) {
        (None, Some(position)) => {
            (position, "in this loop", format!("give neighbouring {item}s the same number of trips"))
        }
        (branch, _) => {
            let fix = format!("let neighbouring {item}s take the same way: test `id < n / 2` and not `id % 2`");
            (branch.unwrap_or_else(|| switch_before(case, cause)), "in this branch", fix)
        }
    };
    let message = format!("only {busy} of a warp's lanes work {place}, and the others wait for them");
    Some(Finding::new(Divergence, position, message, fix, case.speedup_as(&summary, &counts)))
}

/// In the order of the regions.
fn packings(case: &Case) -> Vec<Packing> {
    let counts = case.counts;
    let lanes = counts.group_items / case.warps_in_group();
    let is_packed = packed_regions(case);
    let whole = Packing { factor: 1.0, cause: None, depends_on_data: false };
    let mut packings: Vec<Packing> = Vec::with_capacity(counts.regions.len());
    for (index, (count, parent)) in counts.regions.iter().zip(case.summary.parent_regions()).enumerate() {
        let mut packing = parent.and_then(|parent| packings.get(parent)).copied().unwrap_or(whole);
        packing.depends_on_data |= count.is_guessed || count.within.is_some_and(|id| counts.loops[id].depends_on_data);
        if !packing.depends_on_data && count.executions > 0.0 {
            let filled_warps = count.executions / (counts.groups() * count.repeats * lanes);
            let factor_with = |warps: f64| (filled_warps / warps / count.efficiency).max(1.0);
            let factor = factor_with((filled_warps - 1e-6).ceil().max(1.0));
            // In a loop that is only the mean, and each iteration may leave a warp partly filled.
            let sure_factor = if count.within.is_some() { factor_with(filled_warps + 1.0) } else { factor };
            packing.cause = packing.cause.or((sure_factor >= LEAST_PACKING && !is_packed[index]).then_some(index));
            packing.factor = if packing.cause.is_some() { factor } else { 1.0 };
        }
        packings.push(packing);
    }
    packings
}

/// For each region, whether an access in it shows a warp whose busy lanes all come first, as after `id < n`.
/// That counts for more than the share of busy lanes, which is from a sample.
fn packed_regions(case: &Case) -> Vec<bool> {
    let mut is_packed = vec![false; case.counts.regions.len()];
    for site in case.sites().filter(|site| case.summary.branch_to(site.address.region).is_some()) {
        is_packed[site.address.region] = site.spread.lanes.iter().is_sorted_by_key(Option::is_none);
    }
    is_packed
}

/// The position of the loop that a region is the first of.
fn first_loop_of(case: &Case, region: usize) -> Option<Position> {
    let regions = &case.counts.regions;
    let id = regions[region].within?;
    regions[..region].iter().all(|earlier| earlier.within != Some(id)).then(|| case.counts.loops[id].position)
}

/// Where no `if` leads to a region, a `switch` does: the last line before it on which its parent branches.
fn switch_before(case: &Case, region: usize) -> Position {
    let parents = case.summary.parent_regions();
    let lines = &case.summary.lines;
    let start = lines.iter().position(|line| line.region >= region).unwrap_or(lines.len());
    let branches = |line: &&Line| Some(line.region) == parents[region] && line.work[Operation::Branch] > 0.0;
    let line = lines[..start].iter().rfind(branches);
    line.map_or(case.position, |line| Position { file: line.file, line: line.line, column: 0 })
}
