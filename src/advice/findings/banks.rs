//! `bank_conflict`: the lanes of a warp want different words of one bank of local memory.

use itertools::Itertools;

use super::{Case, Finding, Site};
use crate::analysis::FindingCode::BankConflict;
use crate::hardware::Warp;
use crate::words::counted;
use crate::workload::{Direction, LocalArray, Memory};

/// The elements that may be added to each row. An even number keeps wide accesses aligned.
const PADDINGS: [u64; 4] = [1, 2, 4, 8];
/// Only the arrays with the costliest conflicts are priced.
const MOST_ARRAYS: usize = 3;

struct Suspect<'a> {
    site: Site<'a>,
    /// For each sampled warp, the passes that it takes, and those that it would take without conflicts.
    passes: Vec<(f64, f64)>,
}

pub fn find(case: &Case) -> Vec<Finding> {
    let mut suspects = case.sites().filter_map(|site| Suspect::new(case, site)).collect_vec();
    suspects.sort_by(|a, b| b.waste().total_cmp(&a.waste()));
    let arrays = suspects.iter().map(|suspect| suspect.site.address.memory).unique().take(MOST_ARRAYS);
    let in_array = |memory| suspects.iter().filter(|suspect| suspect.site.address.memory == memory).collect_vec();
    arrays.map(|memory| examine(case, memory, &in_array(memory))).collect()
}

impl<'a> Suspect<'a> {
    fn new(case: &Case, site: Site<'a>) -> Option<Self> {
        let is_plain = matches!(site.request.direction, Direction::Load | Direction::Store);
        if !matches!(site.address.memory, Memory::Local(_)) || site.address.is_indirect || !is_plain {
            return None;
        }
        let banks = case.device.architecture.unit.local_banks;
        let passes_of = |warp: Warp| {
            let passes = warp.bank_passes(banks);
            if passes == 1.0 {
                return (1.0, 1.0);
            }
            (passes, Warp { lanes: &side_by_side(warp.lanes, warp.width), shift: 0, ..warp }.bank_passes(banks))
        };
        let suspect = Suspect { site, passes: Warp::all_of(site.request, site.spread).map(passes_of).collect() };
        (suspect.most_lanes() >= 2.0).then_some(suspect)
    }

    /// How many lanes meet in one bank, in the warp where most do.
    fn most_lanes(&self) -> f64 {
        self.passes.iter().map(|(passes, least)| passes / least).fold(1.0, f64::max)
    }

    fn waste(&self) -> f64 {
        let wasted: f64 = self.passes.iter().map(|(passes, least)| passes - least).sum();
        self.site.count * wasted / self.passes.len() as f64
    }

    /// As in "in 1 of 3 warps, ", where some warps have no conflict.
    fn which_warps(&self) -> String {
        let slowed = self.passes.iter().filter(|(passes, least)| passes > least).count();
        let all = self.passes.len();
        if slowed < all { format!("in {slowed} of {all} warps, ") } else { String::new() }
    }
}

/// `suspects` are all in this array, and the worst comes first.
fn examine(case: &Case, memory: Memory, suspects: &[&Suspect]) -> Finding {
    let worst = suspects[0];
    let name = case.name_of(memory);
    let message = format!(
        "{}{} meet in one bank when they {} {name}{}, and are served one after another",
        worst.which_warps(),
        counted(worst.most_lanes(), "lane"),
        worst.site.verb(),
        case.proviso(&worst.site),
    );
    let position = case.position_among(BankConflict, suspects.iter().map(|suspect| suspect.site.request.position));

    let mut counts = case.counts.clone();
    for Suspect { site, .. } in suspects {
        for lanes in counts.spreads[site.request.address].sampled_warps_mut() {
            *lanes = side_by_side(lanes, site.request.width);
        }
    }
    let at_best = case.speedup_as(case.summary, &counts);
    let mut finding = Finding::new(BankConflict, position, message, describe_relayout(case, worst, &name), at_best);

    // Padding is the smaller change, so it is the fix unless it leaves much of the gain.
    if let Some(array) = case.summary.local_arrays.iter().find(|array| array.memory == memory)
        && super::is_worthwhile(at_best)
        && let Some((elements, columns, speedup)) = best_padding(case, array)
        && speedup >= at_best.sqrt()
    {
        finding.fix = format!("pad {name} to {columns} columns");
        finding.speedup = speedup;
        finding.edits.extend(case.clues.padding(&array.name, elements));
    }
    finding
}

fn describe_relayout(case: &Case, worst: &Suspect, name: &str) -> String {
    let fix = format!("lay {name} out so that neighbouring {}s use neighbouring elements", case.terms.item);
    let pitch = worst.site.spread.items[case.lane_dimension()];
    let row_bytes = 4.0 * f64::from(case.device.architecture.unit.local_banks);
    if pitch >= row_bytes / 2.0 && pitch % 8.0 == 0.0 {
        let padded = pitch + worst.site.request.width.clamp(4, 8) as f64;
        return format!("{fix}, or pad its rows from {pitch} to {padded} bytes");
    }
    fix
}

/// The addresses that these lanes would have with no gaps between them. Each moves `width` bytes.
fn side_by_side(lanes: &[Option<i64>], width: u64) -> Vec<Option<i64>> {
    let places = Warp { lanes, shift: 0, width }.places();
    let packed = |lane: i64| places.partition_point(|&place| place < lane) as i64 * width as i64;
    lanes.iter().map(|lane| lane.map(packed)).collect()
}

/// The elements to add to each row, the length that this gives it, and the gain.
fn best_padding(case: &Case, array: &LocalArray) -> Option<(u64, u64, f64)> {
    let [.., _, columns] = array.sides[..] else { return None };
    let elements = array.sides.iter().copied().fold(1, u64::saturating_mul);
    let element_bytes = array.bytes.checked_div(elements).filter(|&bytes| bytes > 0)?;
    let mut best: Option<(u64, u64, f64)> = None;
    // Less than a word would leave the rows in their banks.
    let small = PADDINGS.map(|padding| padding * (4 / element_bytes).max(1));
    // Where a warp has lanes in several rows, those of one row should go on in the bank after the row above.
    let elements_in_banks = (4 * u64::from(case.device.architecture.unit.local_banks) / element_bytes).max(1);
    let continuing = (case.launch.local[0] + elements_in_banks - columns % elements_in_banks) % elements_in_banks;
    for padding in small.into_iter().chain([continuing]).filter(|&padding| padding > 0).sorted().dedup() {
        let Some(speedup) = speedup_with_padding(case, array, columns * element_bytes, padding * element_bytes) else {
            break;
        };
        if best.is_none_or(|(_, _, known)| speedup > 1.02 * known) {
            best = Some((padding, columns + padding, speedup));
        }
    }
    best
}

/// There is none where the padded array would not fit.
fn speedup_with_padding(case: &Case, array: &LocalArray, row_bytes: u64, added_bytes: u64) -> Option<f64> {
    let growth = array.bytes / row_bytes * added_bytes;
    if case.counts.local_bytes.saturating_add(growth) > case.device.limits.local_bytes {
        return None;
    }
    let mut summary = case.summary.clone();
    let mut counts = case.counts.clone();
    counts.local_bytes += growth;
    let padded = |lane: i64| lane.wrapping_add(lane.div_euclid(row_bytes as i64).wrapping_mul(added_bytes as i64));
    for site in case.sites().filter(|site| site.address.memory == array.memory) {
        let mut spread = site.spread.clone();
        for lane in spread.sampled_warps_mut().flatten().flatten() {
            *lane = padded(*lane);
        }
        counts.spreads[site.request.address] = spread;
        // Rows that lose their alignment are no longer read in wide pieces.
        let request = &mut summary.code.requests[site.index];
        let width = request.width.min(1 << added_bytes.trailing_zeros());
        request.instructions *= (request.width / width) as f64;
        request.width = width;
    }
    Some(case.speedup_as(&summary, &counts))
}
