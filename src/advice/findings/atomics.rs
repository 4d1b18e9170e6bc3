//! `atomic_contention`: many work-items update few addresses, and wait for each other.

use itertools::Itertools;

use super::words::listed;
use super::{Case, Finding, Site};
use crate::analysis::FindingCode::AtomicContention;
use crate::words::amount;
use crate::workload::{Counts, Direction, Memory, Mix, Request, Spread, Stride, Summary, Unit, Waits};

/// More addresses than this do not fit in local memory beside other groups' copies.
const MOST_PLACES: f64 = 4096.0;
/// With fewer updates for each address, a group has nothing to join.
const LEAST_UPDATES: f64 = 4.0;
/// Where groups are to take on more work, each address of a group is to get this many.
const WANTED_UPDATES: f64 = 16.0;
/// That must still leave this many groups for each compute unit.
const LEAST_GROUPS_ON_UNIT: f64 = 8.0;

struct Suspect<'a> {
    site: Site<'a>,
    /// The addresses that one warp updates at a time, and those that one group ever does.
    in_warp: f64,
    in_group: f64,
    /// How many times as much work a group must take, so that it has updates to join.
    batch: f64,
}

pub fn find(case: &Case) -> Option<Finding> {
    let mut suspects = case.sites().filter_map(|site| Suspect::new(case, site)).collect_vec();
    suspects.sort_by(|a, b| b.updates_each().total_cmp(&a.updates_each()));
    let worst = suspects.first()?;
    let is_sum = worst.in_group == 1.0;
    let names = listed(suspects.iter().map(|suspect| case.name_of(suspect.site.address.memory)));
    let terms = case.terms;

    let is_shared_by_groups = worst.site.address.memory.is_global() && worst.site.spread.groups == [0.0; 3];
    let (updates, whose) = match is_shared_by_groups || !is_sum {
        true => (worst.site.count, String::new()),
        false => (worst.site.count / case.counts.groups(), format!(" in each {}", terms.group)),
    };
    let places = if is_sum { "one address".into() } else { format!("about {} addresses", amount(worst.in_group)) };
    let is_guessed = is_behind_a_guess(case, worst.site.address.region);
    let guess = if is_guessed { ", if the branch around them is taken as often as assumed" } else { "" };
    let message = format!(
        "{} atomic updates{whose} meet at {places} of {}{}, and wait for each other{guess}",
        amount(updates),
        case.name_of(worst.site.address.memory),
        case.proviso(&worst.site),
    );
    let fix = match is_sum {
        false if worst.batch > 1.0 => format!(
            "give each {group} {} times as much work, update a copy of {names} in {}, and merge it once for each {group}",
            worst.batch,
            terms.local_memory,
            group = terms.group,
        ),
        true => {
            format!("reduce the values within each {} first, and let one {} update {names}", terms.group, terms.item)
        }
        false => {
            format!("update a copy of {names} in {}, and merge it once for each {}", terms.local_memory, terms.group)
        }
    };
    let positions = suspects.iter().map(|suspect| suspect.site.request.position);
    let position = case.position_among(AtomicContention, positions);
    Some(Finding::new(AtomicContention, position, message, fix, speedup_when_joined(case, &suspects)))
}

impl<'a> Suspect<'a> {
    fn new(case: &Case, site: Site<'a>) -> Option<Self> {
        let Direction::Atomic { is_float } = site.request.direction else { return None };
        if is_tried_only_if_needed(case, site.address.region) {
            return None;
        }
        let places = site.warp().places();
        let in_warp = places.len() as f64;
        let in_group = if site.address.is_indirect && places.len() > 1 {
            // The stand-ins for data show how far an index can reach.
            let reach = *places.last()? as f64 - places[0] as f64;
            reach / site.request.width as f64 + 1.0
        } else {
            let over_warps = site.spread.warps.iter().filter(|stride| stride.bytes > 0.0).map(|stride| stride.count);
            let at_a_time = in_warp * over_warps.product::<f64>();
            if at_a_time >= case.counts.group_items {
                return None;
            }
            at_a_time * places_over_loops(case, &site)
        };
        // In local memory, only floats at one address are slow enough to be worth a tree.
        // Behind a branch on data, that is often the work of one last group.
        let is_slow_in_local = is_float && in_group == 1.0 && !is_behind_a_guess(case, site.address.region);
        let can_be_joined = site.address.memory.is_global() || is_slow_in_local;
        let updates_each = site.count / case.counts.groups() / in_group;
        // The sampled warp lies in the middle of the launch, so a table of its own group would lie further on.
        let is_one_table =
            site.address.is_indirect && *places.last()? as f64 <= MOST_PLACES * site.request.width as f64;
        let batch = if is_one_table && in_group > 1.0 { batch_for(case, updates_each) } else { 1.0 };
        let is_crowded = batch * updates_each >= LEAST_UPDATES;
        (can_be_joined && is_crowded && in_group <= MOST_PLACES).then_some(Suspect { site, in_warp, in_group, batch })
    }

    fn updates_each(&self) -> f64 {
        self.site.count / self.in_group
    }
}

/// A histogram with one element for each work-item has about as many bins as a group has updates.
fn batch_for(case: &Case, updates_each: f64) -> f64 {
    if updates_each >= LEAST_UPDATES {
        return 1.0;
    }
    let room = case.counts.groups() / (LEAST_GROUPS_ON_UNIT * f64::from(case.device.compute_units));
    let wanted = (WANTED_UPDATES / updates_each).log2().round();
    wanted.min(room.log2().floor()).exp2().max(1.0)
}

/// A loop of comparing and swapping that data may skip, as that of a minimum mostly does.
fn is_tried_only_if_needed(case: &Case, region: usize) -> bool {
    case.loops_around(region).next().is_some_and(|(_, counted)| counted.depends_on_data)
        && is_behind_a_guess(case, region)
}

/// Whether data decides that a region is reached at all.
fn is_behind_a_guess(case: &Case, region: usize) -> bool {
    let parents = case.summary.parent_regions();
    std::iter::successors(Some(region), |&region| parents[region]).any(|region| case.counts.regions[region].is_guessed)
}

/// How many times an address moves on in the loops around it.
fn places_over_loops(case: &Case, site: &Site) -> f64 {
    let moving = case.loops_around(site.address.region).zip(&site.spread.loops).filter(|(_, stride)| **stride > 0.0);
    moving.map(|((_, counted), _)| counted.trips.max(1.0)).product()
}

/// Each group updates each of its addresses once, and pays for joining its values.
fn speedup_when_joined(case: &Case, suspects: &[Suspect]) -> f64 {
    let mut summary = case.summary.clone();
    let mut counts = case.counts.clone();
    for suspect in suspects {
        let Suspect { site, in_warp, in_group, batch } = suspect;
        let lanes = counts.regions[site.address.region].efficiency * counts.group_items / case.warps_in_group();
        let made_by_group = batch * site.count / lanes.max(1.0) / counts.groups();
        let request = &mut summary.code.requests[site.index];
        request.instructions *= (in_group / in_warp / made_by_group).min(1.0);
        if *in_group == 1.0 {
            // One lane makes the update, which costs what the joined update of an integer does.
            request.direction = Direction::Atomic { is_float: false };
            continue;
        }
        if site.address.is_indirect {
            merge_in_order(suspect, &mut summary, &mut counts);
        }
        summary.code.requests.push(Request { address: counts.spreads.len(), ..site.request.clone() });
        summary.code.addresses.push(site.address.moved_to(Memory::Local(0)));
        counts.spreads.push(site.spread.clone());
        counts.local_bytes = counts.local_bytes.saturating_add(*in_group as u64 * site.request.width);
    }
    let has_sum = suspects.iter().any(|suspect| suspect.in_group == 1.0);
    let steps = if has_sum { counts.group_items.log2().ceil() + 1.0 } else { 2.0 };
    let batch = suspects.iter().map(|suspect| suspect.batch).fold(1.0, f64::max);
    add_steps(&mut summary, (steps / batch) as f32);
    // Fewer groups start, and each runs the code more often.
    counts.items /= batch;
    counts.grid[0] /= batch;
    for region in &mut counts.regions {
        region.repeats *= batch;
    }
    case.speedup_as(&summary, &counts)
}

/// A group merges its copy of a table from one end to the other, wherever the data sent the updates.
fn merge_in_order(Suspect { site, in_warp, in_group, .. }: &Suspect, summary: &mut Summary, counts: &mut Counts) {
    let width = site.request.width;
    let mut spread = Spread { loops: vec![0.0; site.spread.loops.len()], ..Spread::default() };
    spread.lanes = (0..*in_warp as u64).map(|lane| Some((lane * width) as i64)).collect();
    spread.warps = [Stride { bytes: in_warp * width as f64, count: in_group / in_warp }, Stride::NONE, Stride::NONE];
    let mut address = site.address.clone();
    address.is_indirect = false;

    if let Some(access) = site.request.access {
        counts.accesses[access].extent = in_group * width as f64;
    }
    summary.code.requests[site.index].address = counts.spreads.len();
    summary.code.addresses.push(address);
    counts.spreads.push(spread);
}

/// Adds the steps of a tree in local memory, each with its barrier, to the code that every work-item runs.
fn add_steps(summary: &mut Summary, steps: f32) {
    let Some(outermost) = summary.code.regions.first_mut() else { return };
    let step = Mix::of(&[(Unit::Barrier, 1.0), (Unit::Integer, 2.0), (Unit::Branch, 2.0)]);
    outermost.mix.add_scaled(&step, steps);
    outermost.waits.add(&Waits { local_loads: steps, arithmetic: 2.0 * steps, branches: steps, ..Waits::default() });
}
