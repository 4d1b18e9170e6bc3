//! Where a GPU spends its time.

mod latency;
mod memory;
mod occupancy;
pub mod outline;
mod pipes;
mod warp;
mod waves;

use self::memory::Traffic;
pub use self::occupancy::{OccupancyLimit, Resources};
use self::pipes::{Pipes, Rates};
pub use self::warp::Warp;
use self::waves::Waves;
use super::device::Device;
use super::fitted::Fitted;
use super::time::{Conditions, DeviceTime, LineSeconds, filled_share, smooth_maximum};
use crate::workload::{Counts, Memory, Merging, Mix, Spread, Stride, Summary, Unit};

/// One launch on one GPU.
struct Launched<'a> {
    device: &'a Device,
    summary: &'a Summary,
    counts: &'a Counts,
    conditions: Conditions,
    merging: Merging,
    fitted: &'a Fitted,
    rates: Rates,
    resources: Resources,
    /// How many of the warps that the counts sampled make one of this device's.
    sampled_parts: f64,
    groups: f64,
    group_items: f64,
    /// The units that get a group, and the groups that each holds at once.
    busy_units: f64,
    groups_on_unit: f64,
}

pub struct Gpu<'a> {
    launched: Launched<'a>,
    /// The traffic of each of the code's requests.
    traffic: Vec<Traffic>,
    /// For each region, the accesses to values that have no register.
    spills: Vec<Traffic>,
}

impl<'a> Gpu<'a> {
    pub fn new(device: &'a Device, summary: &'a Summary, counts: &'a Counts, conditions: Conditions) -> Self {
        let launched = Launched::new(device, summary, counts, conditions, Merging::NONE);
        Gpu { traffic: memory::traffic(&launched), spills: launched.all_spills(), launched }
    }

    /// The same launch, coarsened. It touches the same buffers, so the caches are not modelled again.
    pub fn merged(&self, merging: Merging) -> Self {
        let Launched { device, summary, counts, conditions, .. } = self.launched;
        let launched = Launched::new(device, summary, counts, conditions, merging);
        let traffic = summary.code.requests.iter().zip(&self.traffic).map(|(request, traffic)| {
            let address = &summary.code.addresses[request.address];
            let region = address.region;
            // A group with less than a warp of work-items still takes a whole one.
            let idling = self.launched.active_lanes(region) / launched.active_lanes(region);
            let unshared = Traffic { instructions: traffic.instructions * idling, ..*traffic };
            if matches!(address.memory, Memory::Private(_)) {
                // Each merged work-item has its own arrays, which together may outgrow the caches.
                return memory::stack_traffic(
                    &launched,
                    unshared.instructions,
                    traffic.cycles,
                    traffic.requested_bytes,
                );
            }
            unshared.shared_by(merging.sharers(summary, counts, request), merging)
        });
        Gpu { traffic: traffic.collect(), spills: launched.all_spills(), launched }
    }

    pub fn time(&self) -> DeviceTime {
        let launched = &self.launched;
        let Launched { device, fitted, rates, groups, .. } = launched;
        let moved = self.traffic.iter().chain(&self.spills);

        // Cycles of one unit, for all the groups.
        let mut pipes = Pipes::default();
        for region in 0..launched.counts.regions.len() {
            pipes.add_mix(rates, &launched.mix(region), launched.warp_executions(region));
        }
        let without_memory = pipes.busiest(fitted.pipe_overlap);
        for traffic in moved.clone() {
            pipes.add_traffic(rates, traffic);
        }
        let waves = Waves {
            device,
            rates,
            groups: *groups,
            resident_groups: launched.resources.resident_groups.into(),
            pipes,
            shared_seconds: smooth_maximum(self.shared_seconds(moved), fitted.memory_overlap),
            waits: latency::of_groups(launched, &self.traffic, &self.spills),
        };

        let units = f64::from(device.compute_units);
        let fill = filled_share(*groups, units);
        let per_cycle = 1.0 / (rates.clock_hz * units * fill);
        let (local_cycles, global_cycles) = self.load_store_cycles();
        let memory = waves.shared_seconds.max(global_cycles * per_cycle);
        DeviceTime {
            launch: device.launch_seconds,
            kernel: latency::of_first_fetch(launched) + waves.seconds(),
            compute: without_memory.max(local_cycles).max(groups * fitted.group_cycles) * per_cycle,
            memory,
            scattered: memory * self.scattered_share(),
            latency: (waves.count() * waves.waits.mean).max(waves.waits.longest),
            fill,
            is_crowded: waves.count() > 2.0,
            resources: Some(launched.resources),
        }
    }

    /// The time that each line keeps the device busy.
    pub fn lines(&self) -> impl Iterator<Item = LineSeconds> {
        let Launched { summary, rates, fitted, busy_units, .. } = &self.launched;
        let computing = summary.code.lines.iter().map(move |line| {
            let mut pipes = Pipes::default();
            pipes.add_mix(rates, &line.mix, self.launched.warp_executions(line.region));
            let seconds = pipes.busiest(fitted.pipe_overlap) / (rates.clock_hz * busy_units);
            LineSeconds { file: line.file, line: line.line, seconds }
        });
        let moving = summary.code.requests.iter().zip(&self.traffic).map(|(request, traffic)| LineSeconds {
            file: request.position.file,
            line: request.position.line,
            seconds: self.seconds_of(traffic),
        });
        computing.chain(moving)
    }

    /// The times of what all units share: the last-level cache, main memory and the atomics at one address.
    fn shared_seconds<'t>(&self, moved: impl Iterator<Item = &'t Traffic>) -> [f64; 3] {
        let Launched { device, rates, fitted, .. } = &self.launched;
        let mut in_cache = 0.0;
        let mut in_memory = 0.0;
        let mut in_atomics = 0.0;
        for traffic in moved {
            let extra_bytes = traffic.atomics * fitted.atomic_bytes + traffic.unwritten_bytes * fitted.partial_store;
            in_cache += (traffic.cache_bytes + extra_bytes) / rates.cache_bandwidth;
            in_memory += traffic.memory_bytes * (1.0 + traffic.scatter * fitted.scatter_cost)
                / (device.memory.bandwidth * fitted.memory_speed);
            in_atomics += traffic.atomics_in_line * device.architecture.latency.atomic / rates.clock_hz;
        }
        [in_cache, in_memory, in_atomics]
    }

    /// One request's time, if it had the device to itself.
    fn seconds_of(&self, traffic: &Traffic) -> f64 {
        let on_units = traffic.cycles / (self.launched.rates.clock_hz * self.launched.busy_units);
        self.shared_seconds([traffic].into_iter()).into_iter().fold(on_units, f64::max)
    }

    fn scattered_share(&self) -> f64 {
        let scattered = self.traffic.iter().filter(|traffic| traffic.is_scattered);
        let scattered_seconds: f64 = scattered.map(|traffic| self.seconds_of(traffic)).sum();
        let all_seconds: f64 = self.traffic.iter().map(|traffic| self.seconds_of(traffic)).sum();
        scattered_seconds / all_seconds.max(f64::MIN_POSITIVE)
    }

    /// The load-store cycles for memory on the chip, and those for the rest.
    fn load_store_cycles(&self) -> (f64, f64) {
        let code = &self.launched.summary.code;
        let mut local = 0.0;
        let mut global: f64 = self.spills.iter().map(|spills| spills.cycles).sum();
        for (request, traffic) in code.requests.iter().zip(&self.traffic) {
            match code.addresses[request.address].memory {
                Memory::Local(_) | Memory::Constant(_) => local += traffic.cycles,
                _ => global += traffic.cycles,
            }
        }
        (local, global)
    }
}

impl<'a> Launched<'a> {
    fn new(
        device: &'a Device,
        summary: &'a Summary,
        counts: &'a Counts,
        conditions: Conditions,
        merging: Merging,
    ) -> Self {
        let resources = Resources::new(device, summary, counts, merging);
        let groups = merging.groups(counts);
        let busy_units = groups.min(device.compute_units.into());
        let warps_of = |width: f64| (counts.group_items / width).ceil();
        Launched {
            device,
            summary,
            counts,
            conditions,
            merging,
            fitted: &device.architecture.fitted,
            rates: Rates::new(device, conditions),
            resources,
            sampled_parts: warps_of(counts.sampled_lanes) / warps_of(device.warp_width.into()),
            groups,
            group_items: merging.group_items(counts),
            busy_units,
            groups_on_unit: (groups / busy_units).min(resources.resident_groups.into()),
        }
    }

    /// The instructions of one execution of a region.
    fn mix(&self, region: usize) -> Mix {
        self.merging.mix(self.summary, self.counts, region)
    }

    fn warps_in_group(&self) -> f64 {
        (self.group_items / f64::from(self.device.warp_width)).ceil()
    }

    /// The lanes of a warp that take part in a region, on average.
    fn active_lanes(&self, region: usize) -> f64 {
        (self.counts.regions[region].efficiency * self.group_items / self.warps_in_group()).max(1.0)
    }

    fn warp_executions(&self, region: usize) -> f64 {
        self.counts.regions[region].executions / self.merging.factor / self.active_lanes(region)
    }

    fn waves(&self) -> f64 {
        self.groups / (self.groups_on_unit * self.busy_units)
    }

    /// How an address goes on through the groups of one wave, and from that wave to the later ones.
    fn wave(&self, spread: &Spread) -> ([Stride; 3], [Stride; 3]) {
        let mut left = self.groups_on_unit * self.busy_units;
        let mut together = [Stride::NONE; 3];
        let mut later = [Stride::NONE; 3];
        for dimension in 0..3 {
            let side = self.counts.grid[dimension];
            let count = left.floor().clamp(1.0, side);
            let bytes = spread.groups[dimension];
            together[dimension] = Stride { bytes, count };
            later[dimension] = Stride { bytes: bytes * count, count: side / count };
            left /= side;
        }
        (together, later)
    }

    fn all_spills(&self) -> Vec<Traffic> {
        (0..self.counts.regions.len()).map(|region| self.spills(region)).collect()
    }

    fn spills(&self, region: usize) -> Traffic {
        let mix = self.mix(region);
        let operations = f64::from(mix.total() - mix[Unit::Branch] - mix[Unit::Uniform]);
        let mut each = operations * self.resources.spilled_share * self.fitted.spill_accesses;
        for held in self.summary.code.held.iter().filter(|held| held.region == region) {
            let waiting = occupancy::held_words(self.device, self.summary, held);
            // Each value that finds no register is stored once and loaded once.
            each += 2.0 * held.words_each * (1.0 - self.resources.spare_registers / waiting.max(1.0)).max(0.0);
        }
        let instructions = self.warp_executions(region) * each;
        let bytes = instructions * 4.0 * f64::from(self.device.warp_width);
        memory::stack_traffic(self, instructions, bytes / self.rates.first_level_bytes, bytes)
    }

    fn sector_bytes(&self) -> f64 {
        self.device.memory.line_bytes as f64
    }

    /// What of a unit's first-level cache holds data for long enough to be used again.
    fn first_level_bytes(&self) -> f64 {
        let whole = self.device.memory.first_level_bytes as f64;
        let is_shared = self.device.architecture.unit.local_shares_first_level;
        let taken = if is_shared { self.counts.local_bytes as f64 * self.groups_on_unit } else { 0.0 };
        (whole - taken).max(whole / 8.0) * self.fitted.first_level_share
    }

    fn cache_bytes(&self) -> f64 {
        self.device.memory.cache_bytes as f64 * self.fitted.cache_share
    }
}
