//! Where a CPU spends its time. A core runs one work-item after another, or one vector of them.

mod memory;
mod vectors;

use self::memory::Traffic;
use self::vectors::{Lanes, branch_share};
use super::device::Device;
use super::driver::Costs;
use super::fitted::CpuFitted;
use super::time::{DeviceTime, LineSeconds, Outline, filled_share, smooth_maximum};
use crate::builtins::USUAL_LENGTH;
use crate::workload::Operation::*;
use crate::workload::{Counts, Merging, Summary, Tally};

pub struct Cpu<'a> {
    launched: Launched<'a>,
    /// In the order of the code's requests.
    traffic: Vec<Traffic>,
}

/// One launch on one CPU. Cycles are those of one core, for the whole launch.
struct Launched<'a> {
    device: &'a Device,
    summary: &'a Summary,
    counts: &'a Counts,
    merging: Merging,
    fitted: &'a CpuFitted,
    costs: Costs,
    lanes: Lanes,
    /// For each region, the share of its instructions that remains after unrolling.
    remaining: Vec<f64>,
}

impl<'a> Cpu<'a> {
    pub fn new(device: &'a Device, summary: &'a Summary, counts: &'a Counts) -> Self {
        let launched = Launched::new(device, summary, counts, Merging::NONE);
        Cpu { traffic: memory::traffic(&launched), launched }
    }

    /// The same launch, coarsened. It touches the same memory, so the caches are not modelled again.
    pub fn merged(&self, merging: Merging) -> Self {
        let Launched { device, summary, counts, .. } = self.launched;
        let traffic = summary.code.requests.iter().zip(&self.traffic).map(|(request, traffic)| {
            let sharers = merging.sharers(summary, counts, request);
            Traffic {
                issue_cycles: traffic.issue_cycles / sharers,
                stall_cycles: traffic.stall_cycles / sharers,
                stream_seconds: traffic.stream_seconds,
            }
        });
        Cpu { traffic: traffic.collect(), launched: Launched::new(device, summary, counts, merging) }
    }

    pub fn time(&self) -> DeviceTime {
        let launched = &self.launched;
        let Launched { device, summary, counts, fitted, .. } = launched;
        let cores = f64::from(device.compute_units);
        let fill = filled_share(launched.working_groups().min(launched.merging.groups(counts)), cores);
        let per_cycle = 1.0 / (device.clock_hz * cores * fill);

        let mut issuing: Vec<f64> =
            (0..counts.regions.len()).map(|region| launched.cycles(region, summary.region_work(region))).collect();
        for (request, traffic) in summary.code.requests.iter().zip(&self.traffic) {
            issuing[summary.code.addresses[request.address].region] += traffic.issue_cycles;
        }
        let compute = (issuing.iter().sum::<f64>() + launched.overhead()) * per_cycle;
        let waiting = launched.chain_waits(&issuing) * per_cycle;
        let stalled = self.traffic.iter().map(|traffic| traffic.stall_cycles).sum::<f64>() * per_cycle;
        // A few cores can draw more than their share of the bandwidth.
        let streaming = self.traffic.iter().map(|traffic| traffic.stream_seconds).sum::<f64>() / fill.sqrt();
        let memory = smooth_maximum([stalled, streaming], fitted.overlap);
        DeviceTime {
            launch: device.launch_seconds,
            kernel: smooth_maximum([compute + waiting, memory], fitted.overlap),
            compute,
            memory,
            scattered: memory * stalled / (stalled + streaming).max(f64::MIN_POSITIVE),
            latency: if waiting > 0.0 { compute + waiting } else { 0.0 },
            fill,
            is_crowded: true,
            resources: None,
        }
    }

    /// The time that each line keeps the device busy.
    pub fn lines(&self) -> impl Iterator<Item = LineSeconds> {
        let Launched { device, summary, .. } = self.launched;
        let per_cycle = 1.0 / (device.clock_hz * f64::from(device.compute_units));
        let computing = summary.lines.iter().map(move |line| LineSeconds {
            file: line.file,
            line: line.line,
            seconds: self.launched.cycles(line.region, &line.work) * per_cycle,
        });
        let moving = summary.code.requests.iter().zip(&self.traffic).map(move |(request, traffic)| LineSeconds {
            file: request.position.file,
            line: request.position.line,
            seconds: (traffic.issue_cycles + traffic.stall_cycles) * per_cycle + traffic.stream_seconds,
        });
        computing.chain(moving)
    }
}

impl<'a> Launched<'a> {
    fn new(device: &'a Device, summary: &'a Summary, counts: &'a Counts, merging: Merging) -> Self {
        let fitted = &device.driver.fitted;
        let mut remaining = remaining_shares(summary, fitted);
        for (region, share) in remaining.iter_mut().enumerate() {
            *share *= merging.remaining_share(summary, counts, region);
        }
        let costs = device.costs.unwrap_or_default();
        let lanes = Lanes::new(device, summary, counts, merging);
        Launched { device, summary, counts, merging, fitted, costs, lanes, remaining }
    }

    /// Groups that skip the heaviest region, as under `if (id == 0)`, do not share its work. At most each warp that
    /// runs it is in a group of its own.
    fn working_groups(&self) -> f64 {
        let Launched { summary, counts, .. } = self;
        let work = |index: usize| counts.regions[index].executions * summary.region_work(index)[Instruction];
        let heaviest = (0..counts.regions.len()).max_by(|&a, &b| work(a).total_cmp(&work(b)));
        let Some(region) = heaviest.map(|index| counts.regions[index]).filter(|region| !region.is_guessed) else {
            return counts.groups();
        };
        let items = region.executions / region.repeats.max(1.0);
        let in_warp = (region.efficiency * counts.sampled_lanes.min(counts.group_items)).max(1.0);
        (items / in_warp).ceil().clamp(1.0, counts.groups().max(1.0))
    }

    /// All of a region's executions of `work`.
    fn cycles(&self, region: usize, work: &Tally) -> f64 {
        let Launched { device, fitted, costs, .. } = self;
        // No mix of instructions beats the device's own rates.
        let unit_cycles = device.clock_hz * f64::from(device.compute_units);
        let at_peak = work.flops() / device.peak_flops(work) * unit_cycles;
        // Values that live across a barrier are kept in an array, with an element for each work-item.
        let between_barriers = if self.counts.total[Barrier] > 0.0 { fitted.barrier_code } else { 1.0 };
        let instruction = costs.instruction * fitted.instruction * between_barriers;
        let plain = work[Instruction] * self.remaining[region] * instruction
            + work[SimpleMath] * fitted.simple_math
            + work[Barrier] * fitted.barrier / self.merging.factor;
        let dividing = work.sum(&[Division, DoubleDivision, NativeMath]) * fitted.division
            + work[IntegerDivision] * fitted.integer_division
            + work[Rounding] * fitted.rounding;
        // The measured cost of a call already has what the driver gains by vectors of work-items.
        let steps = work[LibrarySteps] + (work[LibraryInstructions] - work[LibrarySteps]) * fitted.vector_math;
        let slowed = if self.lanes.fills_vectors() { 1.0 } else { fitted.scalar_math };
        let calls = costs.math * fitted.math * slowed * self.math_weight(work) * steps / f64::from(USUAL_LENGTH);
        let one_by_one = fitted.image * work[ImageAccess];
        let each = at_peak.max((plain + dividing) / self.lanes.of(region)) + calls + one_by_one;
        self.counts.regions[region].executions * each
    }

    /// How slow the driver's code for this mix of math functions is, beside that for an average one.
    fn math_weight(&self, work: &Tally) -> f64 {
        let of_inlined = work[InlinedInstructions] * (self.fitted.inlined_math - 1.0);
        let of_powers = work[PowerInstructions] * (self.fitted.power - 1.0);
        1.0 + (of_inlined + of_powers) / work[LibraryInstructions].max(1.0)
    }

    /// What belongs to no line: starting groups, work-items and loops, and the branches that are mispredicted.
    fn overhead(&self) -> f64 {
        let Launched { summary, counts, merging, fitted, lanes, .. } = self;
        let mut cycles = counts.items / counts.group_items / merging.groups_in_one() * fitted.group_cycles;
        cycles += counts.items / merging.factor * fitted.item_cycles / lanes.outside_loops();
        for (index, region) in counts.regions.iter().enumerate() {
            if region.is_guessed && lanes.of(index) == 1.0 {
                cycles += region.executions * fitted.misprediction * branch_share(summary.region_work(index), fitted);
            }
        }
        for (id, counted) in counts.loops.iter().enumerate().filter(|&(id, _)| !summary.code.is_unrolled[id]) {
            let exit = if counted.depends_on_data { fitted.misprediction } else { 0.0 };
            cycles += counted.entries * (fitted.loop_cycles + exit) / lanes.across_items_in(id);
        }
        cycles
    }

    /// A loop goes no faster than its chain of results, unless the next work-item's is near enough to overlap with it.
    fn chain_waits(&self, issuing: &[f64]) -> f64 {
        let Launched { summary, counts, fitted, lanes, .. } = self;
        let mut cycles = vec![0.0; counts.loops.len()];
        let mut instructions = vec![0.0; counts.loops.len()];
        // The chains of merged work-items overlap, as those in a vector do.
        let mut side_by_side = vec![1.0; counts.loops.len()];
        for (index, region) in counts.regions.iter().enumerate() {
            let Some(id) = region.within else { continue };
            cycles[id] += issuing[index];
            side_by_side[id] = self.merging.factor / self.merging.turns(summary, self.counts, index);
            instructions[id] += region.executions * summary.region_work(index)[Instruction];
        }
        let mut waits = 0.0;
        for (id, counted) in counts.loops.iter().enumerate().filter(|&(id, _)| lanes.keeps_order(id)) {
            let alone = instructions[id] / (instructions[id] + fitted.window * counted.entries).max(1.0);
            let chained = counted.entries * counted.trips * f64::from(counted.chain.cycles) * fitted.chain * alone;
            waits += (chained / lanes.across_items_in(id) / side_by_side[id] - cycles[id]).max(0.0);
        }
        waits
    }
}

/// The kernel's own time, where it runs one work-item at a time.
pub fn outline_seconds(device: &Device, outline: &Outline) -> f64 {
    let fitted = &device.driver.fitted;
    let instruction = device.costs.unwrap_or_default().instruction * fitted.instruction;
    let cycles = outline.instructions * instruction + outline.groups * fitted.group_cycles;
    let on_busiest_core = (cycles / f64::from(device.compute_units)).max(outline.longest_instructions * instruction);
    let streaming = outline.bytes * fitted.memory_cost / device.memory.bandwidth;
    smooth_maximum([on_busiest_core / device.clock_hz, streaming], fitted.overlap)
}

/// The count of instructions is that of the loops as they are written, and a driver unrolls some of them.
fn remaining_shares(summary: &Summary, fitted: &CpuFitted) -> Vec<f64> {
    let mut compiled: Vec<f64> = summary.code.regions.iter().map(|region| region.mix.total().into()).collect();
    for request in &summary.code.requests {
        compiled[summary.code.addresses[request.address].region] += request.instructions;
    }
    let share = |(region, compiled): (usize, f64)| {
        let unrolled = (compiled / summary.region_work(region)[Instruction].max(1.0)).min(1.0);
        1.0 - fitted.unrolling * (1.0 - unrolled)
    };
    compiled.into_iter().enumerate().map(share).collect()
}
