//! What each request costs in the load-store unit, in the caches and in main memory.

use super::Launched;
use super::warp::{self, Warp};
use crate::hardware::first_touches::{self, FirstTouches};
use crate::hardware::reuse::{self, Lattice, Stream};
use crate::workload::{Direction, Memory, Merging, Request, Spread, Stride};

/// Far enough that no lattice goes on by it.
const ELSEWHERE: f64 = 1e15;
/// The lanes of a warp lie side by side in private memory, a word at a time.
const WORD_BYTES: f64 = 4.0;

/// One request over the whole launch.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// Instructions of a whole warp.
    pub instructions: f64,
    /// The cycles of one unit's load-store path.
    pub cycles: f64,
    /// What it asks of the first-level cache, of the last-level cache and of main memory.
    pub requested_bytes: f64,
    pub cache_bytes: f64,
    pub memory_bytes: f64,
    /// For a store: the bytes of its sectors that it leaves as they are.
    pub unwritten_bytes: f64,
    /// From 0 where main memory is asked for long runs of bytes, to 1 where it is asked for single sectors.
    pub scatter: f64,
    /// For an atomic in global memory: its operations, and those of them that meet at its busiest address.
    pub atomics: f64,
    pub atomics_in_line: f64,
    /// Whether its lanes need more sectors than their bytes fill.
    pub is_scattered: bool,
}

impl Traffic {
    /// Of a load that is made once for so many of the work-items that coarsening merges.
    pub fn shared_by(self, sharers: f64, merging: Merging) -> Traffic {
        let requested_bytes = self.requested_bytes / sharers;
        // Within a group, the first-level cache had already spared most of the repeats.
        let cache_bytes = (self.cache_bytes / sharers.min(merging.groups_in_one())).min(requested_bytes);
        Traffic {
            instructions: self.instructions / sharers,
            cycles: self.cycles / sharers,
            requested_bytes,
            cache_bytes,
            memory_bytes: self.memory_bytes.min(cache_bytes),
            ..self
        }
    }
}

/// The traffic of each of the code's requests.
pub fn traffic(launched: &Launched) -> Vec<Traffic> {
    let code = &launched.summary.code;
    let mut traffic = Vec::with_capacity(code.requests.len());
    // The requests that go through the caches, and what one group touches at a time.
    let mut cached = Vec::new();
    for (index, request) in code.requests.iter().enumerate() {
        let address = &code.addresses[request.address];
        let spread = &launched.counts.spreads[request.address];
        let instructions = launched.warp_executions(address.region) * request.instructions * launched.sampled_parts;
        let warp = Warp::of(request, spread);
        let pricer = Pricer { launched, request, spread, warp, instructions };
        traffic.push(match address.memory {
            _ if instructions == 0.0 || spread.lanes.is_empty() => Traffic::default(),
            Memory::Local(_) => pricer.local(),
            Memory::Constant(_) => pricer.constant(),
            Memory::Private(_) => pricer.private(),
            Memory::Global(_) | Memory::Image(_) => {
                let (of_request, lattice) = pricer.global();
                cached.push((index, lattice));
                of_request
            }
        });
    }
    for of_request in &mut traffic {
        of_request.instructions /= launched.sampled_parts;
    }
    through_first_level(launched, &cached, &mut traffic);
    through_last_level(launched, &cached, &mut traffic);
    traffic
}

/// The loads and stores of private memory that is not in registers, whose `bytes` were asked for.
pub fn stack_traffic(launched: &Launched, instructions: f64, cycles: f64, bytes: f64) -> Traffic {
    let on_unit = launched.resources.spilled_bytes as f64 * launched.group_items * launched.groups_on_unit;
    let cache_bytes = bytes * reuse::miss_rate(on_unit, launched.first_level_bytes());
    let memory_bytes = cache_bytes * reuse::miss_rate(on_unit * launched.busy_units, launched.cache_bytes());
    Traffic { instructions, cycles, requested_bytes: bytes, cache_bytes, memory_bytes, ..Traffic::default() }
}

struct Pricer<'a> {
    launched: &'a Launched<'a>,
    request: &'a Request,
    spread: &'a Spread,
    warp: Warp<'a>,
    instructions: f64,
}

impl Pricer<'_> {
    fn local(&self) -> Traffic {
        let launched = self.launched;
        let architecture = &launched.device.architecture;
        let banks = architecture.unit.local_banks;
        let pass_cycles = f64::from(banks) * WORD_BYTES / launched.rates.local_bytes;
        let mut atomic_cycles = 0.0;
        if let Direction::Atomic { is_float } = self.request.direction {
            // Floats are added by a loop of comparing and swapping.
            let each = if is_float { architecture.latency.local } else { architecture.latency.local_atomic };
            let is_joined = !is_float && self.warp.places().len() == 1;
            let meeting = self.warp.most_at_one_place().min(self.usual_lanes());
            atomic_cycles = each * if is_joined { 1.0 } else { meeting };
        }
        let cycles_of = |warp: Warp| {
            let passing = self.tempered(1.0, warp.bank_passes(banks)) * pass_cycles;
            (passing + atomic_cycles).max(launched.rates.request_cycles)
        };
        let of_sampled: f64 = Warp::all_of(self.request, self.spread).map(cycles_of).sum();
        let cycles = of_sampled / self.spread.sampled_warps().count() as f64 * self.instructions;
        Traffic { instructions: self.instructions, cycles, ..Traffic::default() }
    }

    /// The constant cache gives one word in a cycle, to all the lanes that want it.
    fn constant(&self) -> Traffic {
        let places = self.tempered(1.0, self.warp.places().len() as f64);
        let cycles = (places - 1.0) * self.launched.rates.request_cycles * self.instructions;
        Traffic { instructions: self.instructions, cycles, ..Traffic::default() }
    }

    fn private(&self) -> Traffic {
        let launched = self.launched;
        let sector = launched.sector_bytes();
        let words = (self.request.width as f64 / WORD_BYTES).ceil();
        // Lanes with different indices are in different lines, and no index lies past the arrays.
        let different = (self.warp.places().len() as f64).min(launched.resources.spilled_bytes as f64 / WORD_BYTES);
        let bytes = words * (self.warp.active_lanes() * WORD_BYTES).max(different * sector);
        let cycles = (words * different * launched.fitted.line_cycles).max(bytes / launched.rates.first_level_bytes);
        let cycles = cycles.max(launched.rates.request_cycles);
        stack_traffic(launched, self.instructions, cycles * self.instructions, bytes * self.instructions)
    }

    /// The traffic, and what a group touches in one execution.
    fn global(&self) -> (Traffic, Lattice) {
        let Pricer { launched, request, warp, instructions, .. } = *self;
        let sector = launched.sector_bytes();
        let line = launched.device.architecture.memory.line_bytes;
        let places = warp.places();
        let filled = places.len() as f64 * request.width as f64;
        let sectors = self.tempered((filled / sector).ceil(), warp::blocks(&places, request.width, sector as u64));
        let lines = self.tempered((filled / line as f64).ceil(), warp::blocks(&places, request.width, line));

        let returning = warp.return_passes(line as f64) * line as f64 / launched.rates.first_level_bytes;
        let cycles = (lines * launched.fitted.line_cycles).max(sectors * sector / launched.rates.first_level_bytes);
        let mut traffic = Traffic {
            instructions,
            cycles: cycles.max(returning).max(launched.rates.request_cycles) * instructions,
            requested_bytes: sectors * sector * instructions,
            is_scattered: sectors * sector > 2.0 * filled.max(sector),
            ..Traffic::default()
        };

        let mut lattice = warp::lattice(&places, request.span_bytes(), sector);
        lattice.extend(self.spread.warps);
        match request.direction {
            Direction::Load => {}
            Direction::Store => traffic.unwritten_bytes = (sectors * sector - filled).max(0.0) * instructions,
            Direction::Atomic { is_float } => self.add_atomics(&mut traffic, places.len() as f64, is_float),
        }
        (traffic, lattice)
    }

    fn add_atomics(&self, traffic: &mut Traffic, places: f64, is_float: bool) {
        let Pricer { launched, request, spread, warp, instructions } = *self;
        let is_joined = places == 1.0 && !is_float && launched.device.architecture.compiler.joins_atomics;
        let lanes = if is_joined { 1.0 } else { self.usual_lanes().min(warp.active_lanes()) };
        traffic.atomics = instructions * lanes;

        // The addresses that the groups of one wave update at about the same time.
        let mut targets = warp::lattice(&warp.places(), request.width as f64, request.width as f64);
        let (in_wave, _) = launched.wave(spread);
        targets.extend(spread.warps);
        targets.extend(in_wave);
        let mut bytes = targets.bytes().min(extent(launched, request));
        let reach_of_data = first_touches::reach_of_data(launched.summary, launched.counts, request);
        if let Some(reach) = reach_of_data {
            bytes = bytes.min(reach);
        } else if spread.groups == [0.0; 3] && !launched.summary.code.addresses[request.address].is_indirect {
            // Neighbouring groups may share an address, as with `i / 1024`, and some wave still reaches each one.
            bytes = bytes.max((extent(launched, request) - launched.sector_bytes()) / launched.waves());
        }
        let moving = spread.loops.iter().any(|&stride| stride > 0.0) && reach_of_data.is_none();
        let all_bytes = if moving { bytes.max(extent(launched, request).min(bytes * launched.waves())) } else { bytes };
        let at_one_address = traffic.atomics / (all_bytes / request.width as f64).max(1.0);
        // One part of the cache holds a whole line, and updates a sector of it at a time.
        let sectors = warp::blocks(&warp.places(), request.width, launched.sector_bytes() as u64).min(lanes);
        let lines = all_bytes / launched.device.architecture.memory.line_bytes as f64;
        traffic.atomics_in_line = at_one_address.max(instructions * sectors / lines.max(1.0));
    }

    /// The lanes of a warp like the sampled one that make the request, on average.
    fn usual_lanes(&self) -> f64 {
        let region = self.launched.summary.code.addresses[self.request.address].region;
        self.launched.active_lanes(region) / self.launched.sampled_parts
    }

    /// The figure of the sampled warp, brought toward the `least` where real warps have fewer lanes or real data more order.
    fn tempered(&self, least: f64, sampled: f64) -> f64 {
        let launched = self.launched;
        let is_indirect = launched.summary.code.addresses[self.request.address].is_indirect;
        let disorder = if is_indirect { launched.fitted.gather_share } else { 1.0 };
        let active = (self.usual_lanes() / self.warp.active_lanes()).min(1.0);
        let least = least.min(sampled);
        least + (sampled - least) * disorder * active
    }
}

/// A unit's groups share its cache. They lie far apart, so they have in common only what all groups have.
fn through_first_level(launched: &Launched, cached: &[(usize, Lattice)], traffic: &mut [Traffic]) {
    let requests = &launched.summary.code.requests;
    let loads: Vec<_> = cached.iter().filter(|(index, _)| requests[*index].direction == Direction::Load).collect();
    let streams = loads.iter().map(|&&(index, lattice)| {
        let spread = &launched.counts.spreads[requests[index].address];
        let bytes = if spread.groups == [0.0; 3] { 0.0 } else { ELSEWHERE };
        let together = Stride { bytes, count: launched.groups_on_unit };
        let later = Stride { bytes: bytes * 1e3, count: launched.waves() };
        stream(launched, index, lattice, &[together], &[later], traffic[index].requested_bytes)
    });
    let misses = reuse::misses(streams.collect(), launched.counts, launched.first_level_bytes());
    // Stores and atomics go on to the next level as they are.
    for &(index, _) in cached {
        traffic[index].cache_bytes = traffic[index].requested_bytes;
    }
    for (&&(index, _), misses) in loads.iter().zip(misses) {
        traffic[index].cache_bytes = misses.first + misses.again;
    }
}

fn through_last_level(launched: &Launched, cached: &[(usize, Lattice)], traffic: &mut [Traffic]) {
    let Launched { summary, counts, .. } = launched;
    let streams = cached.iter().map(|&(index, lattice)| {
        let (together, later) = launched.wave(&counts.spreads[summary.code.requests[index].address]);
        stream(launched, index, lattice, &together, &later, traffic[index].cache_bytes)
    });
    let streams: Vec<Stream> = streams.collect();
    for (&(index, _), stream) in cached.iter().zip(&streams) {
        traffic[index].scatter = (launched.sector_bytes() / stream.lattice.run_bytes()).min(1.0);
    }
    let misses = reuse::misses(streams, counts, launched.cache_bytes());

    let requests = || cached.iter().map(|&(index, _)| &summary.code.requests[index]);
    let touches = FirstTouches::new(summary, counts, launched.sector_bytes(), requests().zip(&misses));
    let pushed_out = reuse::miss_rate(touches.bytes(), launched.cache_bytes());
    let is_cold = launched.conditions.has_cold_caches;
    let fetched = if is_cold { 1.0 } else { pushed_out };
    // What was written last is still in the cache when the kernel ends.
    let written = if is_cold { (1.0 - launched.cache_bytes() / touches.bytes()).max(0.0) } else { pushed_out };

    for ((&(index, _), request), misses) in cached.iter().zip(requests()).zip(&misses) {
        let is_new = touches.new_share(summary, request);
        let (first_share, passes) = match request.direction {
            Direction::Load => (fetched, 1.0),
            Direction::Store => (written, 1.0),
            Direction::Atomic { .. } => (fetched + written, 2.0),
        };
        let again = misses.again + misses.first * (1.0 - is_new) * pushed_out;
        traffic[index].memory_bytes = misses.first * is_new * first_share + again * passes;
    }
}

/// `together` repeats one group's lattice for the groups that share the cache at one time.
fn stream<'a>(
    launched: &Launched<'a>,
    index: usize,
    mut lattice: Lattice,
    together: &[Stride],
    later: &[Stride],
    requested: f64,
) -> Stream<'a> {
    let request = &launched.summary.code.requests[index];
    let address = &launched.summary.code.addresses[request.address];
    let spread = &launched.counts.spreads[request.address];
    let region = &launched.counts.regions[address.region];
    lattice.extend(together.iter().copied());
    let warps: f64 = spread.warps.iter().chain(together).map(|stride| stride.count).product();
    let lanes = spread.lanes.iter().flatten().count() as f64;
    let is_apart = together.iter().any(|stride| stride.bytes >= ELSEWHERE);
    Stream {
        key: first_touches::key(launched.summary, request),
        origin: spread.origin + request.span.start as f64,
        lattice,
        within: region.within,
        loop_strides: &spread.loops,
        later: std::array::from_fn(|level| later.get(level).copied().unwrap_or(Stride::NONE)),
        repeats: region.executions / (lanes * warps),
        requested,
        extent: extent(launched, request) * if is_apart { launched.waves().max(1.0) } else { 1.0 },
        fills_extent: !is_apart && !address.is_indirect,
        least_room: launched.device.architecture.memory.line_bytes as f64 * launched.fitted.line_room,
    }
}

fn extent(launched: &Launched, request: &Request) -> f64 {
    first_touches::extent(launched.summary, launched.counts, request, launched.sector_bytes())
}
