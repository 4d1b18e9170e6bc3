//! `uncoalesced`: neighbouring lanes use global memory far apart.

use itertools::Itertools;

use super::words::{counted, listed};
use super::{Case, Finding, Site, is_worthwhile};
use crate::analysis::FindingCode::Uncoalesced;
use crate::hardware::Warp;
use crate::system::deadline::Stopped;
use crate::workload::{Counts, Direction, Effort, Memory, Request, Summary};

/// Fewer lanes than this have little to coalesce.
const LEAST_LANES: f64 = 8.0;
/// A site that wastes less than this share of what the worst does is left as it is.
const LEAST_SHARE: f64 = 0.05;
/// The most requests that one with several fields is split into.
const MOST_FIELDS: f64 = 16.0;
/// What a buffer starts at a multiple of.
const ALIGNMENT: f64 = 256.0;

struct Suspect<'a> {
    site: Site<'a>,
    /// The bytes between neighbouring lanes.
    pitch: f64,
    /// The sectors that a warp touches, and those that its bytes would fill.
    sectors: f64,
    least_sectors: f64,
    shape: Shape,
}

/// What comes next in memory after a lane's element, which decides the fix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    /// That of its neighbour along this dimension.
    Across(usize),
    /// Its own in the next iteration.
    Rows,
    /// Something that this site never touches.
    Fields,
}

pub fn find(case: &Case) -> Result<Vec<Finding>, Stopped> {
    // A group with one work-item along the first dimension is a fault of the launch, if the launch can mend it.
    if case.lane_dimension() > 0 && case.launch.global[0] > 1 && !case.summary.depends_on_group {
        return Ok(Vec::new());
    }
    let mut suspects = case.sites().filter_map(|site| Suspect::new(case, site)).collect_vec();
    suspects.sort_by(|a, b| b.waste().total_cmp(&a.waste()));
    let worst = suspects.first().map_or(0.0, Suspect::waste);
    suspects.retain(|suspect| suspect.waste() >= LEAST_SHARE * worst);

    let mut findings = Vec::new();
    for shape in suspects.iter().map(|suspect| suspect.shape).unique() {
        let alike = suspects.iter().filter(|suspect| suspect.shape == shape).collect_vec();
        let (fix, speedup) = best_fix(case, shape, &alike)?;
        let position = case.position_among(Uncoalesced, alike.iter().map(|suspect| suspect.site.request.position));
        findings.push(Finding::new(Uncoalesced, position, alike[0].describe(case), fix, speedup));
    }
    Ok(findings)
}

impl<'a> Suspect<'a> {
    fn new(case: &Case, site: Site<'a>) -> Option<Self> {
        let is_plain = matches!(site.request.direction, Direction::Load | Direction::Store);
        let is_known = matches!(site.address.memory, Memory::Global(Some(_))) && !site.address.is_indirect;
        let along = case.lane_dimension();
        let pitch = site.spread.items[along];
        let span = site.request.span_bytes();
        if !is_plain || !is_known || pitch < 2.0 * span || site.warp().active_lanes() < LEAST_LANES {
            return None;
        }

        let sector = case.device.memory.line_bytes;
        let warp = Warp { width: span as u64, ..site.warp() };
        let sectors = warp.blocks(sector);
        let least_sectors = (warp.places().len() as f64 * span / sector as f64).ceil();
        let is_next = |stride: f64| stride > 0.0 && stride <= span.max(pitch / LEAST_LANES).min(sector as f64);
        let across = (0..3).find(|&other| other != along && is_next(case.counts.item_stride(site.spread, other)));
        let shape = match across {
            Some(dimension) => Shape::Across(dimension),
            None if site.spread.loops.iter().any(|&stride| stride > 0.0 && stride < pitch) => Shape::Rows,
            // A step that is an argument may well be 1.
            None if !case.proviso(&site).is_empty() => return None,
            None => Shape::Fields,
        };
        (sectors >= 2.0 * least_sectors).then_some(Suspect { site, pitch, sectors, least_sectors, shape })
    }

    fn waste(&self) -> f64 {
        self.site.count * (self.sectors - self.least_sectors)
    }

    fn describe(&self, case: &Case) -> String {
        format!(
            "neighbouring {}s {} {} {} apart{}, so a warp touches {} where {} would do",
            case.terms.item,
            self.site.verb(),
            case.name_of(self.site.address.memory),
            counted(self.pitch, "byte"),
            case.proviso(&self.site),
            counted(self.sectors, "sector"),
            self.least_sectors,
        )
    }
}

/// `alike` all have this shape, and the worst comes first.
fn best_fix(case: &Case, shape: Shape, alike: &[&Suspect]) -> Result<(String, f64), Stopped> {
    let item = case.terms.item;
    let buffers = listed(alike.iter().map(|suspect| case.name_of(suspect.site.address.memory)));
    let (summary, counts) = transposed(case, alike);
    let speedup = case.speedup_as(&summary, &counts);
    let fix = match shape {
        Shape::Across(dimension) => {
            // The swap is the smaller change, so it is the fix unless it leaves much of the gain.
            if let Some(swapped) = speedup_with_swapped_ids(case, dimension, speedup)?
                && is_worthwhile(swapped)
                && swapped >= speedup.sqrt()
            {
                return Ok((describe_swap(case, dimension), swapped));
            }
            let local_memory = case.terms.local_memory;
            format!(
                "store {buffers} transposed, or go through a tile in {local_memory} and {} it by rows",
                alike[0].site.verb()
            )
        }
        Shape::Rows => format!(
            "give neighbouring {item}s neighbouring elements of {buffers}: index `[k * count + id]` and not \
             `[id * length + k]`, or let a warp share each row"
        ),
        Shape::Fields => {
            format!("keep the elements of {buffers} that are used here in an array of their own, side by side")
        }
    };
    Ok((fix, speedup))
}

fn describe_swap(case: &Case, dimension: usize) -> String {
    match case.summary.language.is_cpp() {
        true => format!("swap the two ids, `x` and `{}`, and the launch's sizes with them", ['x', 'y', 'z'][dimension]),
        false => format!("swap the two ids, of dimensions 0 and {dimension}, and the global sizes with them"),
    }
}

/// This counts again, so it is tried only where coalescing is worth `at_most`.
fn speedup_with_swapped_ids(case: &Case, dimension: usize, at_most: f64) -> Result<Option<f64>, Stopped> {
    if !is_worthwhile(at_most) || case.lane_dimension() > 0 {
        return Ok(None);
    }
    let mut launch = case.launch.clone();
    launch.global.swap(0, dimension);
    let still_divides = launch.global.iter().zip(launch.local).all(|(global, local)| global.is_multiple_of(local));
    if case.summary.depends_on_group || !still_divides {
        launch.local.swap(0, dimension);
    }
    let summary = case.summary.with_swapped_ids(dimension);
    let counts = summary.count_with_effort(&launch, Effort::Brief, case.deadline)?;
    Ok(Some(case.speedup_as(&summary, &counts)))
}

/// The launch with each suspect's data laid out so that its lanes lie side by side.
fn transposed(case: &Case, suspects: &[&Suspect]) -> (Summary, Counts) {
    let mut summary = case.summary.clone();
    let mut counts = case.counts.clone();
    for Suspect { site, pitch, .. } in suspects {
        let Site { request, address, .. } = *site;
        let buffer_bytes = address.memory.buffer().map_or(0.0, |buffer| counts.buffers[buffer].bytes);
        let width = request.width as f64;
        let plane = ((buffer_bytes / pitch + 1.0) * width / ALIGNMENT).ceil() * ALIGNMENT;
        let moved = |bytes: f64| bytes.div_euclid(*pitch) * width + (bytes.rem_euclid(*pitch) / width).floor() * plane;

        let mut spread = site.spread.clone();
        spread.lanes.iter_mut().flatten().for_each(|lane| *lane = moved(*lane as f64) as i64);
        let warps = spread.warps.iter_mut().map(|stride| &mut stride.bytes);
        let strides = spread.items.iter_mut().chain(&mut spread.groups).chain(&mut spread.loops).chain(warps);
        strides.chain([&mut spread.origin]).for_each(|bytes| *bytes = moved(*bytes));

        // Fields that lay side by side are now a plane apart, and other requests keep the old address.
        let fields = request.instructions.round().clamp(1.0, MOST_FIELDS);
        for field in 0..fields as u32 {
            let start = moved(request.span.start as f64 + f64::from(field) * width) as i64;
            summary.code.requests.push(Request {
                address: counts.spreads.len(),
                span: start..start.saturating_add_unsigned(request.width),
                instructions: request.instructions / fields,
                ..request.clone()
            });
        }
        summary.code.requests[site.index].instructions = 0.0;
        summary.code.addresses.push(address.clone());
        counts.spreads.push(spread);
        if let Some(access) = request.access {
            let touched = counts.regions[address.region].executions * width;
            counts.accesses[access].extent = counts.accesses[access].extent.min(touched);
        }
    }
    (summary, counts)
}
