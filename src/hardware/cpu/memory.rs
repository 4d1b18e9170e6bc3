//! What each request costs a core: in gathers, in its own caches, in the shared one and in main memory.

use itertools::izip;

use super::Launched;
use crate::hardware::first_touches::{self, FirstTouches};
use crate::hardware::reuse::{self, LEVELS, Lattice, Misses, Stream};
use crate::workload::{Direction, Memory, Request, Spread, Stride};

const PAGE_BYTES: f64 = 4096.0;
/// A prefetcher follows steps up to this long.
const PREFETCHED_BYTES: f64 = 512.0;

/// One request over the whole launch.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// The cycles of an atomic, or of putting a vector together from single values.
    pub issue_cycles: f64,
    /// The wait for lines that nothing fetched ahead.
    pub stall_cycles: f64,
    /// The time of the bytes that cross the shared cache and main memory.
    pub stream_seconds: f64,
}

/// A request to memory behind the caches, in the order that one core runs it.
struct Walk<'a> {
    index: usize,
    request: &'a Request,
    stream: Stream<'a>,
    /// The bytes from one access to the next that differs from it.
    step: f64,
    is_gathered: bool,
}

/// The traffic of each of the code's requests.
pub fn traffic(launched: &Launched) -> Vec<Traffic> {
    let Launched { device, summary, counts, fitted, .. } = launched;
    let requests = &summary.code.requests;
    let mut traffic = vec![Traffic::default(); requests.len()];
    let mut walks = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let address = &summary.code.addresses[request.address];
        let spread = &counts.spreads[request.address];
        let executions = counts.regions[address.region].executions;
        if executions == 0.0 || spread.lanes.is_empty() {
            continue;
        }
        traffic[index].issue_cycles = executions * request.instructions * issue_cycles(launched, request, spread);
        if address.memory.buffer().is_some() || address.memory.is_global() {
            walks.push(Walk::new(launched, index, spread));
        }
    }

    let line = device.memory.line_bytes as f64;
    let cores = f64::from(device.compute_units);
    let second_level = device.architecture.unit.second_level_bytes.max(device.memory.first_level_bytes);
    let shared = device.memory.cache_bytes as f64 * fitted.cache_share;
    let [first, second, last] =
        [device.memory.first_level_bytes as f64, second_level as f64, shared / cores].map(|bytes| {
            let streams = walks.iter().map(|walk| walk.stream.clone()).collect();
            reuse::misses(streams, counts, bytes)
        });
    let touches = FirstTouches::new(summary, counts, line, walks.iter().map(|walk| walk.request).zip(&last));
    let pushed_out = reuse::miss_rate(touches.bytes(), device.memory.cache_bytes as f64 * fitted.resident_share);
    let leaves_core = reuse::miss_rate(touches.bytes(), second_level as f64 * cores);

    let latency = &device.architecture.latency;
    let memory_cycles = device.memory.latency_seconds * device.clock_hz;
    for (walk, first, second, last) in izip!(&walks, first, second, last) {
        let is_new = touches.new_share(summary, walk.request);
        let beyond = |misses: Misses, cold: f64| misses.again + misses.first * is_new * cold;
        let from_second = first.again + first.first;
        let from_shared = beyond(second, leaves_core);
        let from_memory = beyond(last, pushed_out).min(from_shared);

        // A line that is written is fetched first, unless the kernel reads it anyway.
        let is_read_too = walk.stream.key.is_some_and(|(buffer, _)| counts.buffers[buffer].read);
        let passes = if walk.request.direction == Direction::Load || is_read_too { 1.0 } else { fitted.write_cost };
        let of_walk = &mut traffic[walk.index];
        of_walk.stream_seconds = passes
            * (from_memory * fitted.memory_cost / device.memory.bandwidth
                + (from_shared - from_memory) * fitted.cache_cost / device.memory.cache_bandwidth);

        let is_indirect = summary.code.addresses[walk.request.address].is_indirect;
        let unforeseen = if walk.step > PREFETCHED_BYTES || walk.is_gathered { 1.0 } else { 0.0 };
        let waits = (from_shared - from_memory) * latency.cache + from_memory * memory_cycles;
        let in_flight = match (is_indirect, walk.is_gathered) {
            (true, _) => fitted.gathers_in_flight,
            (false, true) => fitted.gathered_in_flight,
            (false, false) => fitted.misses_in_flight,
        };
        let translating = if walk.step >= PAGE_BYTES { fitted.page_cycles } else { 0.0 };
        of_walk.stall_cycles =
            (from_second * (fitted.line_cycles + translating) + unforeseen * waits / in_flight) / line;
    }
    traffic
}

/// What one instruction of a request costs each work-item, beyond what any instruction does.
fn issue_cycles(launched: &Launched, request: &Request, spread: &Spread) -> f64 {
    let Launched { summary, fitted, costs, lanes, .. } = launched;
    let address = &summary.code.addresses[request.address];
    match (request.direction, address.memory) {
        (Direction::Atomic { .. }, Memory::Local(_)) => costs.atomic * fitted.atomic,
        (Direction::Atomic { .. }, _) => costs.atomic * fitted.global_atomic,
        (_, Memory::Private(_)) if address.is_indirect => fitted.private_access,
        _ if lanes.gathers(request, spread) => fitted.gather_cycles,
        _ => 0.0,
    }
}

impl<'a> Walk<'a> {
    fn new(launched: &Launched<'a>, index: usize, spread: &'a Spread) -> Walk<'a> {
        let Launched { device, summary, counts, ref lanes, .. } = *launched;
        let request = &summary.code.requests[index];
        let address = &summary.code.addresses[request.address];
        let region = &counts.regions[address.region];
        let line = device.memory.line_bytes as f64;

        // Between two barriers the whole group runs, and in vector code a vector of work-items does.
        let is_in_step = region.within.is_some_and(|id| lanes.has_barrier(id));
        let mut at_once = if is_in_step { counts.group } else { [1.0; 3] };
        if lanes.in_vectors() {
            let along = lanes.dimension();
            at_once[along] = at_once[along].max(f64::from(device.warp_width).min(counts.group[along]));
        }
        let mut lattice = Lattice::run(request.span_bytes(), line);
        let mut later = [Stride::NONE; LEVELS];
        for dimension in 0..3 {
            let bytes = spread.items[dimension];
            lattice.add(Stride { bytes, count: at_once[dimension] });
            later[dimension] =
                Stride { bytes: bytes * at_once[dimension], count: counts.group[dimension] / at_once[dimension] };
            later[3 + dimension] = Stride { bytes: spread.groups[dimension], count: counts.grid[dimension] };
        }

        let loops = spread.loops.iter().copied();
        let outer = later.iter().filter(|stride| stride.count > 1.0).map(|stride| stride.bytes);
        let step = loops.chain(outer).find(|&step| step > 0.0).unwrap_or(0.0);
        // Addresses a multiple of a power of two apart compete for a few of a cache's sets.
        let crowding = (1_u64 << (step as u64).trailing_zeros().min(PAGE_BYTES.log2() as u32)) as f64;
        let stream = Stream {
            key: first_touches::key(summary, request),
            origin: spread.origin + request.span.start as f64,
            lattice,
            within: region.within,
            loop_strides: &spread.loops,
            later,
            repeats: region.executions / at_once.iter().product::<f64>(),
            requested: region.executions * (request.span_bytes() / line).ceil() * line,
            extent: first_touches::extent(summary, counts, request, line),
            fills_extent: !address.is_indirect,
            least_room: if step > 0.0 && !address.is_indirect { crowding * launched.fitted.conflicts } else { 0.0 },
        };
        Walk { index, request, stream, step, is_gathered: lanes.gathers(request, spread) }
    }
}
