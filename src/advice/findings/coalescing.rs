//! `uncoalesced`: neighbouring lanes use global memory far apart.

use itertools::Itertools;

use super::words::listed;
use super::{Case, Finding, Site, is_worthwhile};
use crate::analysis::FindingCode::Uncoalesced;
use crate::hardware::Warp;
use crate::system::deadline::Stopped;
use crate::words::counted;
use crate::workload::{Direction, Effort, Memory, Request, Terms};

/// Fewer lanes than this have little to coalesce.
const LEAST_LANES: f64 = 8.0;
/// A site that wastes less than this share of what the worst does is left as it is.
const LEAST_SHARE: f64 = 0.05;
/// The most requests that one with several fields is split into.
const MOST_FIELDS: f64 = 16.0;
/// Lanes that lie more bytes apart than this go through rows, and not through structures.
const LARGEST_STRUCTURE: f64 = 256.0;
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
    /// That of its neighbour along another dimension.
    Across,
    /// Its own in the next iteration.
    Rows,
    /// Another field of a structure, or another component of a short vector.
    Fields,
}

pub fn find(case: &Case) -> Result<Vec<Finding>, Stopped> {
    // A group with one work-item along the first dimension is a fault of the launch, if the launch can mend it.
    if case.lane_dimension() > 0 && case.launch.global[0] > 1 && !case.summary.depends_on_group {
        return Ok(Vec::new());
    }
    let mut suspects = case.sites().filter_map(|site| Suspect::new(case, site)).collect_vec();
    suspects.sort_by(|a, b| b.waste().total_cmp(&a.waste()));
    let Some(worst) = suspects.first().map(Suspect::waste) else { return Ok(Vec::new()) };
    let all = suspects.iter().filter(|suspect| suspect.waste() >= LEAST_SHARE * worst).collect_vec();
    let at_best = speedup_when_transposed(case, &all);
    if !is_worthwhile(at_best) {
        return Ok(Vec::new());
    }

    let finding = |suspects: &[&Suspect], fix: String, speedup: f64| {
        let position = case.position_among(Uncoalesced, suspects.iter().map(|suspect| suspect.site.request.position));
        Finding::new(Uncoalesced, position, suspects[0].describe(case), fix, speedup)
    };
    // A swap is the smallest change, so it is the fix unless it leaves much of the gain.
    if let Some(dimension) = dimension_to_swap(case, all[0]) {
        let speedup = speedup_with_swapped_ids(case, dimension)?;
        if is_worthwhile(speedup) && speedup >= at_best.sqrt() {
            return Ok(vec![finding(&all, describe_swap(case, dimension), speedup)]);
        }
    }
    // In an image, a work-item's own stretch of an assumed length is more often a small window than a whole row.
    let is_guessed = |suspect: &Suspect| {
        suspect.shape == Shape::Rows && case.launch.global[1] > 1 && !case.proviso(&suspect.site).is_empty()
    };
    let of_shape = |shape: Shape| {
        let alike = all.iter().copied().filter(|suspect| suspect.shape == shape).collect_vec();
        let speedup = if alike.len() == all.len() { at_best } else { speedup_when_transposed(case, &alike) };
        finding(&alike, describe_relayout(case, &alike), speedup)
    };
    let shapes = all.iter().filter(|suspect| !is_guessed(suspect)).map(|suspect| suspect.shape);
    Ok(shapes.unique().map(of_shape).collect())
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
        // The fields between those that it takes are not needed either.
        let used = span.min(site.request.instructions.ceil() * site.request.width as f64);
        let least_sectors = (warp.places().len() as f64 * used / sector as f64).ceil();
        let is_next = |stride: f64| stride > 0.0 && stride <= span.max(pitch / LEAST_LANES).min(sector as f64);
        let is_across = (0..3).any(|other| other != along && is_next(case.counts.item_stride(site.spread, other)));
        let shape = match () {
            () if is_across => Shape::Across,
            () if pitch > sector as f64 && site.spread.loops.iter().any(|&stride| stride > 0.0 && stride < pitch) => {
                Shape::Rows
            }
            // A step that is an argument may well be 1.
            () if !case.proviso(&site).is_empty() => return None,
            () => Shape::Fields,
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

/// `alike` all have one shape, and the worst comes first.
fn describe_relayout(case: &Case, alike: &[&Suspect]) -> String {
    let Terms { item, local_memory, .. } = case.terms;
    let buffers = listed(alike.iter().map(|suspect| case.name_of(suspect.site.address.memory)));
    match alike[0].shape {
        Shape::Across => {
            format!("go through a tile in {local_memory} and {} {buffers} by rows", alike[0].site.verb())
        }
        Shape::Rows => format!(
            "give neighbouring {item}s neighbouring elements of {buffers}: index `[k * count + id]` and not \
             `[id * length + k]`, or let a warp share each row"
        ),
        Shape::Fields if alike[0].pitch > LARGEST_STRUCTURE => {
            format!("give neighbouring {item}s neighbouring elements of {buffers}, by its layout or by who takes which")
        }
        Shape::Fields => format!("lay {buffers} out with an array for each field or component"),
    }
}

/// One along which the worst site's lanes would lie much closer, unless the swap would give gaps to a site that matters as much.
fn dimension_to_swap(case: &Case, worst: &Suspect) -> Option<usize> {
    let has_gaps = |site: &Site, dimension| case.counts.item_stride(site.spread, dimension) > site.request.span_bytes();
    let is_safe = |&dimension: &usize| {
        let mut weighty = case.sites().filter(|site| 2.0 * site.count >= worst.site.count);
        !weighty.any(|site| site.address.memory.is_global() && has_gaps(&site, dimension) && !has_gaps(&site, 0))
    };
    let is_closer = |&dimension: &usize| {
        !has_gaps(&worst.site, dimension)
            || LEAST_LANES * case.counts.item_stride(worst.site.spread, dimension) < worst.pitch
    };
    // Lanes side by side come before lanes at one address.
    let distance = |&dimension: &usize| {
        let stride = case.counts.item_stride(worst.site.spread, dimension);
        (has_gaps(&worst.site, dimension), stride == 0.0, stride as u64)
    };
    let others = (1..3).filter(|&dimension| case.launch.global[dimension] as f64 >= LEAST_LANES);
    others.filter(is_closer).filter(is_safe).min_by_key(distance).filter(|_| case.lane_dimension() == 0)
}

fn describe_swap(case: &Case, dimension: usize) -> String {
    match case.summary.language.is_cpp() {
        true => format!("swap the two ids, `x` and `{}`, and the launch's sizes with them", ['x', 'y', 'z'][dimension]),
        false => format!("swap the two ids, of dimensions 0 and {dimension}, and the global sizes with them"),
    }
}

fn speedup_with_swapped_ids(case: &Case, dimension: usize) -> Result<f64, Stopped> {
    let mut launch = case.launch.clone();
    launch.global.swap(0, dimension);
    let still_divides = launch.global.iter().zip(launch.local).all(|(global, local)| global.is_multiple_of(local));
    if case.summary.depends_on_group || !still_divides {
        launch.local.swap(0, dimension);
    }
    let summary = case.summary.with_swapped_ids(dimension);
    let counts = summary.count_with_effort(&launch, Effort::Brief, case.deadline)?;
    Ok(case.speedup_as(&summary, &counts))
}

/// Lays each suspect's data out so that its lanes lie side by side.
fn speedup_when_transposed(case: &Case, suspects: &[&Suspect]) -> f64 {
    let mut summary = case.summary.clone();
    let mut counts = case.counts.clone();
    for Suspect { site, pitch, .. } in suspects {
        let Site { request, address, .. } = *site;
        let buffer_bytes = address.memory.buffer().map_or(0.0, |buffer| counts.buffers[buffer].bytes);
        let width = request.width as f64;
        let plane = ((buffer_bytes / pitch + 1.0) * width / ALIGNMENT).ceil() * ALIGNMENT;
        let moved = |bytes: f64| bytes.div_euclid(*pitch) * width + (bytes.rem_euclid(*pitch) / width).floor() * plane;

        let mut spread = site.spread.clone();
        for lane in spread.lanes.iter_mut().flatten() {
            *lane = moved(*lane as f64) as i64;
        }
        let warps = spread.warps.iter_mut().map(|stride| &mut stride.bytes);
        let strides = spread.items.iter_mut().chain(&mut spread.groups).chain(&mut spread.loops).chain(warps);
        for bytes in strides.chain([&mut spread.origin]) {
            *bytes = moved(*bytes);
        }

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
    case.speedup_as(&summary, &counts)
}
