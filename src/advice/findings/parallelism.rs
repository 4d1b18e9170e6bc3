//! `too_few_items`: a few work-items loop for long, and leave most of the GPU idle.

use super::words::sides;
use super::{Case, Finding};
use crate::analysis::FindingCode::TooFewItems;
use crate::system::deadline::Stopped;
use crate::words::{amount, counted};
use crate::workload::{Counts, Effort, Operation};

/// A launch that is within this factor of filling the device has enough work-items.
const LEAST_FACTOR: f64 = 4.0;
/// The fix is a new shape for the kernel, so it must gain more than a change of one line.
const LEAST_SPEEDUP: f64 = 1.5;
/// So must the kernel last this many times as long as its launch.
const LEAST_LAUNCHES: f64 = 3.0;
/// A kernel whose work grows by less than this with a much larger launch strides over its data.
const MOST_ADDED_WORK: f64 = 1.25;

/// A loop whose trips more work-items could share.
struct Suspect {
    /// The region with the most work, which lies in the loop.
    region: usize,
    /// An index into the counts' loops.
    loop_index: usize,
    /// How many times as many work-items there would be.
    factor: f64,
}

pub fn find(case: &Case) -> Result<Option<Finding>, Stopped> {
    let Some(suspect) = Suspect::new(case) else { return Ok(None) };
    let Case { launch, terms, counts, summary, .. } = case;
    let factor = suspect.factor;
    let shared_loop = &counts.loops[suspect.loop_index];

    let mut larger = (*launch).clone();
    larger.global[0] = larger.global[0].saturating_mul(factor as u64);
    let larger_counts = summary.count_with_effort(&larger, Effort::Brief, case.deadline)?;
    let added_work = larger_counts.regions[suspect.region].executions / counts.regions[suspect.region].executions;
    let is_shortened = larger_counts.loops[suspect.loop_index].trips < shared_loop.trips / 2.0;
    let line = shared_loop.position.line;

    let (fix, speedup) = if is_shortened && (1.0 / MOST_ADDED_WORK..MOST_ADDED_WORK).contains(&added_work) {
        let size = if summary.language.is_cpp() {
            format!("grid of {}", sides(&larger_counts.grid.map(|side| side as u64)[..launch.dimensions]))
        } else {
            format!("global size of {}", sides(&larger.global[..launch.dimensions]))
        };
        let fix = format!("launch with a {size}: the loop at line {line} already shares out its trips");
        (fix, case.speedup_as(summary, &larger_counts))
    } else {
        let fix = format!(
            "launch {factor} times as many: share out the {} trips of the loop at line {line} if they are independent, \
             or else solve several problems at once",
            amount(shared_loop.trips),
        );
        (fix, case.speedup_as(summary, &suspect.shared_out(case)))
    };
    let message = format!(
        "the launch has {}, where the GPU holds {} at once",
        counted(counts.items, terms.item),
        amount(capacity(case))
    );
    Ok((speedup >= LEAST_SPEEDUP).then(|| Finding::new(TooFewItems, case.position, message, fix, speedup)))
}

impl Suspect {
    fn new(case: &Case) -> Option<Suspect> {
        let room = capacity(case) / case.counts.items;
        if !case.launch.given.global || room < LEAST_FACTOR || case.time.kernel() < LEAST_LAUNCHES * case.time.launch {
            return None;
        }
        let work = |&region: &usize| {
            case.counts.regions[region].executions * case.summary.region_work(region)[Operation::Instruction]
        };
        let region = (0..case.counts.regions.len()).max_by(|a, b| work(a).total_cmp(&work(b)))?;
        let known = case.loops_around(region).filter(|(_, counted)| !counted.depends_on_data && !counted.is_endless);
        let (loop_index, longest) = known.max_by(|(_, a), (_, b)| a.trips.total_cmp(&b.trips))?;
        // Where a loop on data is taken to be longer, the work is mostly a guess.
        if case.loops_around(region).any(|(_, counted)| counted.depends_on_data && counted.trips > longest.trips) {
            return None;
        }
        let factor = room.min(longest.trips).log2().floor().exp2();
        (factor >= LEAST_FACTOR).then_some(Suspect { region, loop_index, factor })
    }

    /// The counts of a kernel in which each new group takes a stretch of the loop's trips.
    fn shared_out(&self, case: &Case) -> Counts {
        let mut counts = case.counts.clone();
        counts.items *= self.factor;
        // Each new work-item also runs the code outside the loops.
        for region in &mut counts.regions {
            let shared = region.repeats.clamp(1.0, self.factor);
            region.repeats /= shared;
            region.executions *= self.factor / shared;
        }
        let shared_loop = &mut counts.loops[self.loop_index];
        shared_loop.trips /= self.factor;
        shared_loop.entries *= self.factor;
        let stretch = shared_loop.trips;

        // The new groups lie along a dimension of their own. Without their strides, they would all find their data in the cache.
        let dimension = counts.grid.iter().rposition(|&side| side == 1.0).unwrap_or(2);
        counts.grid[dimension] *= self.factor;
        for site in case.sites() {
            let mut strides = case.loops_around(site.address.region).zip(&site.spread.loops);
            if let Some((_, stride)) = strides.find(|((index, _), _)| *index == self.loop_index) {
                counts.spreads[site.request.address].groups[dimension] =
                    site.spread.groups[dimension] + stride * stretch;
            }
        }
        counts
    }
}

/// The work-items that the device holds at once.
fn capacity(case: &Case) -> f64 {
    f64::from(case.device.compute_units) * f64::from(case.device.resident_items)
}
