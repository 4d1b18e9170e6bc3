//! The advised group size, and `group_size`: the finding where the launch's own is much slower.

use super::group_search::{Search, USUAL_ITEMS, most_items, tie};
use super::words::sides;
use super::{Case, Finding, WorkGroup, is_worthwhile};
use crate::analysis::FindingCode::{GroupSize, Uncoalesced};
use crate::hardware::{DeviceKind, OccupancyLimit, Resources};
use crate::system::deadline::Stopped;
use crate::words::{counted, percent};
use crate::workload::{Effort, FullLaunch};

/// For a smaller gain, the launch keeps its own group.
const LEAST_GAIN: f64 = 1.05;
/// A CPU's vectors take neighbours along the first dimension, and have at least this many floats.
const SHORT_ROW: u64 = 8;

pub fn unchanged(case: &Case) -> WorkGroup {
    let size = case.launch.local[..case.launch.dimensions].to_vec();
    WorkGroup { size, speedup: 1.0, is_fixed: case.summary.depends_on_group }
}

pub fn advise(case: &Case) -> Result<WorkGroup, Stopped> {
    // An assumed group is made for a GPU, and nobody has to change anything to leave it.
    let is_open = case.device.kind == DeviceKind::Cpu && !case.launch.given.local;
    let least_gain = if is_open { 1.0 / tie(case) } else { LEAST_GAIN };
    if !case.summary.depends_on_group
        && !is_plainly_good(case)
        && let Some((local, promise)) = Search::run(case)
        && promise >= least_gain
        && local != case.launch.local
    {
        let mut launch = case.launch.clone();
        launch.local = local;
        let speedup = speedup_with(case, &launch)?;
        if speedup >= least_gain {
            let size = local[..launch.dimensions].to_vec();
            return Ok(WorkGroup { size, speedup: speedup.max(1.0), is_fixed: false });
        }
    }
    Ok(unchanged(case))
}

/// A group that was only assumed is no fault of the user's.
/// Nor is one that is slow only through a fault among the `others`.
pub fn find(case: &Case, advised: &WorkGroup, others: &[Finding]) -> Result<Option<Finding>, Stopped> {
    let explains = |other: &Finding| other.code == Uncoalesced && other.speedup >= 0.9 * advised.speedup;
    let is_narrower = advised.size[0] < case.launch.local[0] && advised.size.len() > 1;
    if !case.launch.given.local || is_narrower && others.iter().any(explains) {
        return Ok(None);
    }
    let Case { terms, launch, summary, .. } = case;
    let finding =
        |fix, speedup| Some(Finding::new(GroupSize, case.position, describe_cause(case, advised)?, fix, speedup));
    let has_tiny_group = is_tiny(case, case.counts.group_items);
    if has_tiny_group && summary.depends_on_group {
        // A kernel for a CPU may well loop in groups of one.
        if case.device.kind == DeviceKind::Cpu {
            return Ok(None);
        }
        return Ok(Search::run(case).and_then(|(local, speedup)| {
            let size = sides(&local[..launch.dimensions]);
            finding(format!("make the kernel work with a larger {}, such as {size}", terms.group_size), speedup)
        }));
    }

    // No good size divides a global size such as a prime.
    let advised_items: u64 = advised.size.iter().product();
    if has_tiny_group && is_tiny(case, advised_items as f64) {
        let rounded = rounded_up(case);
        let speedup = speedup_with(case, &rounded)?;
        if speedup > 1.5 * advised.speedup {
            let fix = format!(
                "round the global size up to {}, return early past the end, and launch with a {} of {}",
                sides(&rounded.global[..launch.dimensions]),
                terms.group_size,
                sides(&rounded.local[..launch.dimensions]),
            );
            return Ok(finding(fix, speedup));
        }
    }
    if !is_worthwhile(advised.speedup) {
        return Ok(None);
    }
    let mut fix = format!("launch with a {} of {}", terms.group_size, sides(&advised.size));
    if summary.language.is_cpp() {
        let grid: Vec<u64> = launch.global.iter().zip(&advised.size).map(|(global, side)| global / side).collect();
        fix += &format!(" and a grid of {}", sides(&grid));
    }
    Ok(finding(fix, advised.speedup))
}

/// Whether so few work-items leave most lanes of a warp or of a vector idle.
fn is_tiny(case: &Case, items: f64) -> bool {
    match case.device.kind {
        DeviceKind::Gpu => 2.0 * items <= case.warp_width(),
        DeviceKind::Cpu => items < SHORT_ROW as f64,
    }
}

/// Whether no other group can gain much, so that none needs to be priced.
fn is_plainly_good(case: &Case) -> bool {
    let Case { time, counts, .. } = case;
    let is_flat = case.launch.global[1..] == [1, 1];
    let is_usual = (128.0..=512.0).contains(&counts.group_items) && counts.group_items % case.warp_width() == 0.0;
    let is_full = time.resources.is_some_and(|resources| resources.occupancy > 0.9) && LEAST_GAIN * time.fill > 1.0;
    time.total() < LEAST_GAIN * time.launch || is_flat && is_usual && is_full
}

fn speedup_with(case: &Case, launch: &FullLaunch) -> Result<f64, Stopped> {
    let counts = case.summary.count_with_effort(launch, Effort::Brief, case.deadline)?;
    Ok(case.speedup_as(case.summary, &counts))
}

/// The launch in groups of a usual size along the first dimension, with more work-items where they do not divide it.
fn rounded_up(case: &Case) -> FullLaunch {
    let mut launch = case.launch.clone();
    let side = USUAL_ITEMS.min(most_items(case)).min(launch.global[0].next_power_of_two());
    launch.local = [side, 1, 1];
    launch.global[0] = launch.global[0].next_multiple_of(side);
    launch
}

/// There is none where a smaller group only eases the crowding of a cache, which the model sees roughly.
fn describe_cause(case: &Case, advised: &WorkGroup) -> Option<String> {
    let Case { counts, terms, time, device, .. } = case;
    let group = format!("a {} of {}", terms.group, counted(counts.group_items, terms.item));
    let units = if device.kind == DeviceKind::Cpu { "cores" } else { "compute units" };
    let lanes = case.warps_in_group() * case.warp_width();
    let is_thin = |resources: &Resources| {
        resources.occupancy < 0.75 && (resources.limit != OccupancyLimit::Registers || resources.resident_groups < 3)
    };
    let is_flat = case.launch.global[1..] == [1, 1];
    let shape = format!("with a {} of {}", terms.group_size, sides(&case.launch.local[..case.launch.dimensions]));
    let cause = if device.kind == DeviceKind::Gpu && counts.group_items < 0.9 * lanes {
        format!("{group} uses {} of the {lanes} lanes of its warps", counts.group_items)
    } else if time.fill < 0.8 {
        let groups = counted(counts.groups(), terms.group);
        format!(
            "the {} {units} share {groups}, and are busy for {} of the time",
            device.compute_units,
            percent(time.fill)
        )
    } else if device.kind == DeviceKind::Cpu && case.launch.local[0] < SHORT_ROW.min(advised.size[0]) {
        format!("{shape}, too few {}s lie side by side to fill the CPU's vectors", terms.item)
    } else if !is_flat && 2.0 * time.scattered > time.kernel() {
        format!("{shape}, the {}s that run together use memory far apart", terms.item)
    } else if let Some(resources) = time.resources.filter(is_thin) {
        let groups = counted(resources.resident_groups, terms.group);
        let items = counted(counts.group_items, terms.item);
        format!("a compute unit holds only {groups} of {items}, an occupancy of {}", percent(resources.occupancy))
    } else if counts.group_items < 128.0 {
        format!("{group} is so small that the launch starts {}", counted(counts.groups(), terms.group))
    } else if is_flat {
        return None;
    } else {
        format!("{shape}, the {}s that run together share few cache lines", terms.item)
    };
    Some(cause)
}
