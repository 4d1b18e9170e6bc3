//! Where a CPU spends its time. A core runs one work-item after another.
//!
//! The cycles that a profile does not give were set on every other kernel of the corpus, under PoCL.

use super::device::Device;
use super::time::{DeviceTime, LineSeconds, smooth_maximum};
use crate::workload::{Access, AccessCount, Counts, Operation::*, Pattern, RegionCount, Summary, Tally};

/// Real code overlaps less than the benchmark that measures an instruction's cost.
const STALLS: f64 = 1.4;
/// The share of the vector lanes that a driver gains across work-items, and along a loop.
const LANES_ACROSS_ITEMS: f64 = 0.1;
const LANES_ALONG_LOOP: f64 = 0.25;
const LEAST_VECTOR_TRIPS: f64 = 32.0;
/// Instructions in flight. A chain shorter than this overlaps with the next work-item's.
const WINDOW: f64 = 300.0;
const GROUP_CYCLES: f64 = 80.0;
const MISPREDICTION_CYCLES: f64 = 16.0;
/// Misses that a core has in flight where it cannot prefetch, which is across pages.
const PARALLEL_MISSES: f64 = 16.0;
const PAGE_BYTES: f64 = 4096.0;
/// How many times larger the second-level cache is than the first.
const SECOND_LEVEL: f64 = 16.0;

pub struct Cpu<'a> {
    device: &'a Device,
    summary: &'a Summary,
    counts: &'a Counts,
    /// What vectorising divides the cycles by: outside the loops, and then in each.
    gains: Vec<f64>,
}

impl<'a> Cpu<'a> {
    pub fn new(device: &'a Device, summary: &'a Summary, counts: &'a Counts) -> Self {
        let gain = |is_possible: bool, lanes: f64| {
            if is_possible { (lanes * f64::from(device.warp_width)).max(1.0) } else { 1.0 }
        };
        let loops = counts.loops.iter().map(|found| {
            let can_reorder = !found.chain.has_floats && found.chain.cycles <= 2 && !found.depends_on_data;
            gain(found.is_innermost && can_reorder && found.trips >= LEAST_VECTOR_TRIPS, LANES_ALONG_LOOP)
        });
        let mut gains: Vec<f64> =
            [gain(counts.loops.is_empty(), LANES_ACROSS_ITEMS)].into_iter().chain(loops).collect();
        for (index, region) in counts.regions.iter().enumerate().filter(|(_, region)| region.executions > 0.0) {
            let calls = summary.region_work(index).sum(&[Math, DoubleMath, IntegerDivision, Atomic, ImageAccess]);
            if region.is_guessed || calls > 0.0 || region.depth > 0 && summary.region_work(index)[Barrier] > 0.0 {
                gains[slot(region)] = 1.0;
            }
        }
        for (access, count) in summary.accesses.iter().zip(&counts.accesses) {
            let region = &counts.regions[access.region];
            if step(region, count) > access.width() {
                gains[slot(region)] = 1.0;
            }
        }
        Cpu { device, summary, counts, gains }
    }

    fn seconds(&self, cycles: f64) -> f64 {
        cycles / (self.device.clock_hz * f64::from(self.device.compute_units))
    }

    pub fn time(&self) -> DeviceTime {
        let Cpu { device, summary, counts, .. } = self;
        let (groups, units) = ((counts.items / counts.group_items).ceil(), f64::from(device.compute_units));
        let fill = groups / ((groups / units).ceil() * units);
        let issuing: f64 = counts
            .regions
            .iter()
            .enumerate()
            .map(|(index, region)| self.issue(region, summary.region_work(index)))
            .sum();
        let traffic = self.access_seconds();
        let scattered = traffic.iter().zip(&counts.accesses).filter(|(_, access)| access.pattern >= Pattern::Strided);
        let (moving, scattered): (f64, f64) = (traffic.iter().sum(), scattered.map(|(seconds, _)| seconds).sum());
        let (latency, is_crowded) = self.latency(fill);
        let (memory, scattered) = (moving / fill.sqrt(), scattered / fill.sqrt());
        let compute = (issuing + self.overhead()) / fill;
        let kernel = smooth_maximum([compute.max(latency), memory], 4.0);
        DeviceTime {
            launch: device.launch_seconds,
            kernel,
            compute,
            memory,
            scattered,
            latency,
            fill,
            is_crowded,
            resources: None,
        }
    }

    pub fn lines(&self) -> Vec<LineSeconds> {
        let issuing = self.summary.lines.iter().map(|line| LineSeconds {
            file: line.file,
            line: line.line,
            seconds: self.issue(&self.counts.regions[line.region], &line.work),
        });
        let moving = self.summary.accesses.iter().zip(self.access_seconds());
        issuing
            .chain(moving.map(|(access, seconds)| LineSeconds {
                file: access.position.file,
                line: access.position.line,
                seconds,
            }))
            .collect()
    }

    fn access_seconds(&self) -> Vec<f64> {
        let Cpu { device, summary, counts, .. } = self;
        let traffic: Vec<(f64, f64)> =
            summary.accesses.iter().zip(&counts.accesses).map(|(access, count)| self.traffic(access, count)).collect();
        let mut first_bytes = vec![0.0; counts.buffers.len()];
        summary.accesses.iter().zip(&traffic).for_each(|(access, traffic)| first_bytes[access.buffer] += traffic.0);
        let missed = (1.0 - device.memory.cache_bytes as f64 / counts.footprint().max(1.0)).max(0.0).sqrt();
        let per_byte = missed / device.memory.bandwidth + (1.0 - missed) / device.memory.cache_bandwidth;
        let seconds = summary.accesses.iter().zip(traffic).map(|(access, traffic)| {
            let buffer = &counts.buffers[access.buffer];
            let passes = if buffer.written { 2.5 } else { 1.0 };
            traffic.0 * (buffer.bytes / first_bytes[access.buffer].max(1.0)).min(1.0) * passes * per_byte + traffic.1
        });
        seconds.collect()
    }

    fn issue(&self, region: &RegionCount, work: &Tally) -> f64 {
        let costs = self.device.costs.unwrap_or_default();
        let plain = work[Instruction] * costs.instruction * STALLS
            + work[SimpleMath]
            + 2.5 * work.sum(&[Division, DoubleDivision])
            + 4.0 * work[NativeMath];
        let calls = costs.math * (1.2 * work[Math] + 1.6 * work[DoubleMath])
            + costs.atomic * work[Atomic]
            + 5.0 * work[IntegerDivision]
            + 12.0 * work[ImageAccess];
        region.executions * self.seconds(plain / self.gains[slot(region)] + calls + 2.5 * work[Barrier])
    }

    fn overhead(&self) -> f64 {
        let counts = self.counts;
        let guessed = counts
            .regions
            .iter()
            .enumerate()
            .filter(|&(index, region)| region.is_guessed && self.summary.region_work(index)[Instruction] > 0.0);
        let mispredictions = guessed.map(|(_, region)| region.executions).sum::<f64>() * MISPREDICTION_CYCLES;
        let exits: f64 =
            counts.loops.iter().map(|found| found.entries * if found.depends_on_data { 6.0 } else { 1.0 }).sum();
        self.seconds(
            counts.items / counts.group_items * GROUP_CYCLES
                + 0.8 * counts.items / self.gains[0]
                + mispredictions
                + exits,
        )
    }

    /// A loop goes no faster than its chain of results.
    fn latency(&self, fill: f64) -> (f64, bool) {
        // For the code outside the loops and in each: its seconds, instructions and barriers.
        let mut parts = vec![[0.0; 3]; self.gains.len()];
        for (index, region) in self.counts.regions.iter().enumerate() {
            let (work, part) = (self.summary.region_work(index), &mut parts[slot(region)]);
            *part = [
                part[0] + self.issue(region, work),
                part[1] + region.executions * work[Instruction],
                part[2] + work[Barrier],
            ];
        }
        let waits = self.counts.loops.iter().zip(&parts[1..]).zip(&self.gains[1..]).map(
            |((found, &[issuing, instructions, barriers]), &gain)| {
                let alone = if found.depends_on_data && !found.chain.has_floats {
                    1.0
                } else {
                    instructions / (instructions + WINDOW * found.entries).max(1.0)
                };
                let chained = self.seconds(found.entries * found.trips * f64::from(found.chain.cycles) * alone);
                if gain > 1.0 || barriers > 0.0 { 0.0 } else { (chained - issuing).max(0.0) }
            },
        );
        let (waiting, issuing): (f64, f64) = (waits.sum(), parts.iter().map(|part| part[0]).sum());
        (if waiting > 0.0 { (issuing + self.overhead() + waiting) / fill } else { 0.0 }, true)
    }

    fn traffic(&self, access: &Access, count: &AccessCount) -> (f64, f64) {
        let (memory, region) = (&self.device.memory, &self.counts.regions[access.region]);
        let (line, width, step) = (memory.line_bytes as f64, access.width(), step(region, count));
        let per_execution = step.min((width / line).ceil() * line);
        let moved = (region.executions * per_execution).max(count.extent.min(region.executions * width));
        // How much is touched before the same line is wanted again.
        let next_item_reuses = region.depth > 0 && count.item_stride < line;
        let distance = if next_item_reuses { count.extent.min(region.repeats * per_execution) } else { count.extent };
        // Addresses a whole number of pages apart compete for one set of each cache.
        let collides = step > 0.0 && step % PAGE_BYTES == 0.0 && distance > 16.0 * line;
        let missed = (1.0 - memory.cache_bytes as f64 / distance.max(1.0)).max(if collides { 0.5 } else { 0.0 });
        let unprefetched = memory.latency_seconds / (PARALLEL_MISSES * f64::from(self.device.compute_units) * line);
        let is_near = !collides && distance <= SECOND_LEVEL * memory.first_level_bytes as f64;
        let miss = if step >= PAGE_BYTES { unprefetched.max(1.0 / memory.bandwidth) } else { 1.0 / memory.bandwidth };
        let per_byte = if is_near { 0.0 } else { 0.8 / memory.cache_bandwidth + missed * miss };
        let directions = f64::from(access.read_bytes > 0) + f64::from(access.write_bytes > 0);
        (moved.min(count.extent), (moved - moved.min(count.extent)) * directions * per_byte)
    }
}

fn slot(region: &RegionCount) -> usize {
    region.within.map_or(0, |index| index + 1)
}

/// The bytes between one execution's address and the next's.
fn step(region: &RegionCount, count: &AccessCount) -> f64 {
    if region.depth > 0 { count.loop_stride } else { count.item_stride }
}
