//! `bank_conflict`: the lanes of a warp want different words of one bank of local memory.

use itertools::Itertools;

use super::words::counted;
use super::{Case, Finding, Site};
use crate::analysis::FindingCode::BankConflict;
use crate::hardware::Warp;
use crate::workload::{Direction, LocalArray, Memory};

/// The elements that may be added to each row. An even number keeps wide accesses aligned.
const PADDINGS: [u64; 4] = [1, 2, 4, 8];
/// Only the arrays with the costliest conflicts are priced.
const MOST_ARRAYS: usize = 3;

struct Suspect<'a> {
    site: Site<'a>,
    /// The passes that a warp takes, and those that it would take without conflicts.
    passes: f64,
    least_passes: f64,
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
        let passes = Some(site.warp().bank_passes(banks)).filter(|&passes| passes > 1.0)?;
        let least_passes = Warp { lanes: &side_by_side(&site), shift: 0, ..site.warp() }.bank_passes(banks);
        (passes >= 2.0 * least_passes).then_some(Suspect { site, passes, least_passes })
    }

    fn waste(&self) -> f64 {
        self.site.count * (self.passes - self.least_passes)
    }
}

/// `suspects` are all in this array, and the worst comes first.
fn examine(case: &Case, memory: Memory, suspects: &[&Suspect]) -> Finding {
    let worst = suspects[0];
    let name = case.name_of(memory);
    let message = format!(
        "{} meet in one bank when they {} {name}{}, and are served one after another",
        counted(worst.passes / worst.least_passes, "lane"),
        worst.site.verb(),
        case.proviso(&worst.site),
    );
    let position = case.position_among(BankConflict, suspects.iter().map(|suspect| suspect.site.request.position));

    let mut counts = case.counts.clone();
    for Suspect { site, .. } in suspects {
        counts.spreads[site.request.address].lanes = side_by_side(site);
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

/// The addresses that a site's lanes would have with no gaps between them.
fn side_by_side(site: &Site) -> Vec<Option<i64>> {
    let places = Warp { shift: 0, ..site.warp() }.places();
    let packed = |lane: i64| places.partition_point(|&place| place < lane) as i64 * site.request.width as i64;
    site.spread.lanes.iter().map(|lane| lane.map(packed)).collect()
}

/// The elements to add to each row, the length that this gives it, and the gain.
fn best_padding(case: &Case, array: &LocalArray) -> Option<(u64, u64, f64)> {
    let [.., _, columns] = array.sides[..] else { return None };
    let elements = array.sides.iter().copied().fold(1, u64::saturating_mul);
    let element_bytes = array.bytes.checked_div(elements).filter(|&bytes| bytes > 0)?;
    let mut best: Option<(u64, u64, f64)> = None;
    // Less than a word would leave the rows in their banks.
    for padding in PADDINGS.map(|padding| padding * (4 / element_bytes).max(1)) {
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
        let lanes = site.spread.lanes.iter().map(|lane| lane.map(padded));
        counts.spreads[site.request.address].lanes = lanes.collect();
        // Rows that lose their alignment are no longer read in wide pieces.
        let request = &mut summary.code.requests[site.index];
        let width = request.width.min(1 << added_bytes.trailing_zeros());
        request.instructions *= (request.width / width) as f64;
        request.width = width;
    }
    Some(case.speedup_as(&summary, &counts))
}
