//! `spill` and `low_occupancy`: a kernel wants more of a compute unit than is good for it.

use itertools::Itertools;

use super::words::listed;
use super::{Case, Finding, Site};
use crate::analysis::FindingCode::{LowOccupancy, Spill};
use crate::hardware::{OccupancyLimit, Resources};
use crate::words::{counted, percent};
use crate::workload::{Memory, Unit};

/// A compiler may keep an array this small in registers whatever its indices, and choose among them.
const TINY_ARRAY_BYTES: u64 = 32;
/// An array up to this size can live in registers beside a kernel's other values.
const SMALL_ARRAY_BYTES: u64 = 512;
/// With more than this, a unit has warps enough to hide its waits.
const LOW_OCCUPANCY: f64 = 0.5;

pub fn find(case: &Case) -> impl Iterator<Item = Finding> {
    let findings = case.time.resources.map(|resources| {
        [arrays_in_memory(case), too_few_registers(case, &resources), low_occupancy(case, &resources)]
    });
    findings.into_iter().flatten().flatten()
}

fn arrays_in_memory(case: &Case) -> Option<Finding> {
    let bytes = Some(array_bytes(case)).filter(|&bytes| bytes > TINY_ARRAY_BYTES)?;
    let private = case.sites().filter(|site| matches!(site.address.memory, Memory::Private(_)));
    let sites = private.sorted_by(|a, b| weight(b).total_cmp(&weight(a))).collect_vec();
    // One index that is no constant puts all the other accesses in memory too.
    let worst = sites.iter().find(|site| !site.address.is_folded)?;

    let mut summary = case.summary.clone();
    let code = &mut summary.code;
    code.stack_bytes = 0;
    code.registers.needed += (bytes.min(SMALL_ARRAY_BYTES) / 4) as f64 / 2.0;
    for site in &sites {
        code.requests[site.index].instructions = 0.0;
        let region = &mut code.regions[site.address.region];
        region.waits.local_loads = 0.0;
        if site.address.is_indirect {
            // A selection takes the place of the access.
            region.mix[Unit::Integer] += site.request.instructions as f32;
        } else if !site.address.is_folded {
            // The loop is unrolled, and its counter and its branch are gone.
            region.mix[Unit::Uniform] = 0.0;
            region.waits.branches = 0.0;
        }
    }

    let subject = name_array(case, worst);
    let index = if worst.address.is_indirect { "data" } else { "a variable" };
    let message = format!(
        "{index} indexes {subject}, so each {} keeps {bytes} bytes in memory and not in registers",
        case.terms.item
    );
    let fix = match (bytes <= SMALL_ARRAY_BYTES, worst.address.is_indirect) {
        (true, false) => format!("give the loops over {subject} constant bounds and `#pragma unroll`"),
        (true, true) => format!("index {subject} only by constants, and choose among the elements by comparing"),
        (false, _) => format!(
            "compute the elements of {subject} when they are needed, work on a few at a time at constant indices, \
             or share one copy if it is the same for all"
        ),
    };
    let position = case.position_among(Spill, [worst].into_iter().chain(&sites).map(|site| site.request.position));
    Some(Finding::new(Spill, position, message, fix, case.speedup_as(&summary, case.counts)))
}

/// Names the array by those on the site's line, or else by the only one that the kernel has.
fn name_array(case: &Case, site: &Site) -> String {
    let uses = &case.clues.private_uses;
    let place = site.request.position;
    let on_line = uses.iter().filter(|(used, _)| (used.file, used.line) == (place.file, place.line));
    let mut names = on_line.map(|(_, name)| name).collect_vec();
    if names.is_empty() {
        names.extend(uses.iter().map(|(_, name)| name).all_equal_value().ok());
    }
    if names.is_empty() { "a private array".into() } else { listed(names.iter().map(|name| format!("`{name}`"))) }
}

fn array_bytes(case: &Case) -> u64 {
    case.summary.code.stack_bytes.min(case.summary.private_bytes)
}

/// Lanes with different indices are in different lines.
fn weight(site: &Site) -> f64 {
    site.count * site.warp().places().len() as f64
}

fn too_few_registers(case: &Case, resources: &Resources) -> Option<Finding> {
    let spilled = Some(resources.spilled_bytes.saturating_sub(array_bytes(case))).filter(|&bytes| bytes > 0)?;
    let registers = resources.registers;
    let mut summary = case.summary.clone();
    summary.code.held.clear();
    summary.code.registers.needed = summary.code.registers.needed.min(registers.into());
    summary.code.registers.wanted = registers.into();

    let needed = u64::from(registers) + spilled / 4;
    let message = format!(
        "a {} needs about {needed} registers and gets {registers}, so {spilled} bytes go to memory",
        case.terms.item
    );
    let mut fix = "keep fewer values live, with a smaller tile or less unrolling".to_owned();
    if u64::from(registers) < case.device.limits.registers.min(needed) {
        let bounds = if case.summary.language.is_cpp() { "__launch_bounds__" } else { "reqd_work_group_size" };
        fix += &format!(", or state a smaller {} in `{bounds}`", case.terms.group);
    }
    Some(Finding::new(Spill, case.position, message, fix, case.speedup_as(&summary, case.counts)))
}

/// The gain is that of twice as many groups on each unit.
fn low_occupancy(case: &Case, resources: &Resources) -> Option<Finding> {
    if resources.occupancy > LOW_OCCUPANCY {
        return None;
    }
    let terms = case.terms;
    let unit = &case.device.architecture.unit;
    let groups = 2 * resources.resident_groups;
    let (cause, most, speedup) = match resources.limit {
        OccupancyLimit::LocalMemory if case.launch.given.local => {
            let mut counts = case.counts.clone();
            counts.local_bytes = unit.local_bytes / u64::from(groups);
            let cause = format!("{} bytes of {} for each {}", resources.local_bytes, terms.local_memory, terms.group);
            let most = format!("{} bytes of {}", counts.local_bytes, terms.local_memory);
            (cause, most, case.speedup_as(case.summary, &counts))
        }
        // Where registers spill already, that is the finding.
        OccupancyLimit::Registers if resources.spilled_bytes <= array_bytes(case) => {
            let lanes = case.warps_in_group() * case.warp_width() * f64::from(groups);
            let granule = f64::from(unit.register_granule);
            let registers = (f64::from(unit.registers) / lanes / granule).floor() * granule;
            let mut summary = case.summary.clone();
            summary.code.held.clear();
            summary.code.registers.needed = summary.code.registers.needed.min(registers);
            summary.code.registers.wanted = registers;
            let cause = format!("about {} registers for each {}", resources.registers, terms.item);
            let most = format!("{registers} registers, with a smaller tile or less unrolling");
            (cause, most, case.speedup_as(&summary, case.counts))
        }
        _ => return None,
    };
    let message = format!(
        "{cause} leave room for {} on a compute unit, an occupancy of {}",
        counted(resources.resident_groups, terms.group),
        percent(resources.occupancy),
    );
    let fix = format!("make room for {groups}: use at most {most}");
    Some(Finding::new(LowOccupancy, case.position, message, fix, speedup))
}
