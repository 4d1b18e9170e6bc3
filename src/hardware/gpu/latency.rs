//! How long one group would take with a compute unit to itself.

use super::Launched;
use super::memory::Traffic;
use super::pipes::Pipes;
use crate::workload::{Direction, Unit};

/// Arithmetic takes the same time every time, so warps that wait for it fall into step and fill each other's gaps.
const STEADY_HIDING: f64 = 12.0;

/// The seconds that a group takes.
pub struct GroupLatency {
    pub mean: f64,
    /// The time of a group that runs every region that any does.
    pub longest: f64,
    /// How well other groups' work fills these waits, as the sharpness of a smooth maximum.
    pub hiding: f64,
}

/// The cycles of one warp.
struct Cycles {
    on_chip: f64,
    /// The waits for memory, barriers and branches.
    waiting: f64,
}

/// What the requests of one region add up to, over the launch.
#[derive(Clone, Copy, Default)]
struct Requests {
    instructions: f64,
    cycles: f64,
    /// The loads that miss the first-level cache, and those that miss the last too.
    first_level_misses: f64,
    cache_misses: f64,
}

pub fn of_groups(launched: &Launched, traffic: &[Traffic], spills: &[Traffic]) -> GroupLatency {
    let code = &launched.summary.code;
    let mut requests = vec![Requests::default(); code.regions.len()];
    for (request, traffic) in code.requests.iter().zip(traffic) {
        requests[code.addresses[request.address].region].add(traffic, request.direction != Direction::Store);
    }
    for (requests, spills) in requests.iter_mut().zip(spills) {
        requests.add(spills, true);
    }

    let mut mean = launched.fitted.start_cycles;
    let mut longest = mean;
    let mut steady = 0.0;
    for (index, region) in launched.counts.regions.iter().enumerate().filter(|(_, region)| region.executions > 0.0) {
        let Cycles { on_chip, waiting } = region_cycles(launched, index, &requests[index]);
        // A group lasts as long as its busiest warp, which is in every iteration that any warp is in.
        let repeats = region.repeats.min(launched.warp_executions(index) / launched.groups);
        mean += (on_chip + waiting) * repeats;
        longest += (on_chip + waiting) * region.repeats;
        steady += on_chip * repeats;
    }
    let steady_share = (steady / mean).powi(2);
    let hiding = 1.0 / (steady_share / STEADY_HIDING + (1.0 - steady_share) / launched.fitted.hiding);
    GroupLatency { mean: mean / launched.rates.clock_hz, longest: longest / launched.rates.clock_hz, hiding }
}

/// The seconds that the first warps wait for their instructions, where no cache holds those yet.
pub fn of_first_fetch(launched: &Launched) -> f64 {
    if !launched.conditions.has_cold_caches {
        return 0.0;
    }
    let regions = launched.summary.code.regions.iter().zip(&launched.counts.regions);
    let length: f64 = regions.map(|(code, count)| f64::from(code.mix.total()) * code.copies.min(count.repeats)).sum();
    length * launched.fitted.fetch_cycles / launched.rates.clock_hz
}

/// One execution by one warp.
fn region_cycles(launched: &Launched, region: usize, requests: &Requests) -> Cycles {
    let Launched { device, fitted, rates, .. } = launched;
    let latency = &device.architecture.latency;
    let code = &launched.summary.code.regions[region];
    let waits = code.waits.times(launched.merging.turns(launched.summary, launched.counts, region) as f32);
    let warps = launched.warp_executions(region);

    let doubles = f64::from(waits.doubles);
    let in_doubles = if rates.has_doubles {
        doubles * latency.double + f64::from(waits.widenings) * latency.special.max(latency.double)
    } else {
        doubles * latency.arithmetic
    };
    let chain = f64::from(waits.arithmetic) * latency.arithmetic
        + in_doubles
        + f64::from(waits.specials) * latency.special
        + f64::from(waits.local_loads) * latency.local;
    // A warp has only one scheduler, and that scheduler's part of each pipe.
    let mut pipes = Pipes::default();
    pipes.add_mix(rates, &launched.mix(region), 1.0);
    let issuing = pipes.busiest(fitted.pipe_overlap) + requests.instructions / warps * rates.issue_cycles;
    let alone = issuing * device.architecture.unit.schedulers.max(1.0) * fitted.lone_issue;
    let on_chip = (chain * fitted.chain).max(alone) + requests.cycles / warps;

    // Loads that are in flight together wait for the slowest of them.
    let rounds = f64::from(waits.global_loads);
    let memory_cycles = device.memory.latency_seconds * rates.clock_hz;
    let loading = rounds * latency.first_level
        + rounds.min(requests.first_level_misses / warps) * (latency.cache - latency.first_level).max(0.0)
        + rounds.min(requests.cache_misses / warps) * (memory_cycles - latency.cache).max(0.0);
    let barriers = f64::from(code.mix[Unit::Barrier]) * (latency.barrier + launched.warps_in_group());
    let branches = f64::from(waits.branches) * fitted.branch_cycles;
    Cycles { on_chip, waiting: loading * fitted.loading + barriers * fitted.barrier + branches }
}

impl Requests {
    fn add(&mut self, traffic: &Traffic, is_awaited: bool) {
        self.instructions += traffic.instructions;
        self.cycles += traffic.cycles;
        if is_awaited && traffic.requested_bytes > 0.0 {
            self.first_level_misses += traffic.instructions * traffic.cache_bytes / traffic.requested_bytes;
            self.cache_misses += traffic.instructions * traffic.memory_bytes / traffic.requested_bytes;
        }
    }
}
