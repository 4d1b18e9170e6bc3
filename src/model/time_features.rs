//! What the time network reads beside the graphs. Nearly all are ratios, so that they mean the same on any device.

use crate::hardware::{Device, DeviceKind, DeviceTime, Resources, Vectorised};
use crate::workload::Operation::{self, *};
use crate::workload::{Counts, Pattern, Summary};

/// One kernel and launch on one device.
#[derive(Clone, Copy)]
pub struct OnDevice<'a> {
    pub summary: &'a Summary,
    pub counts: &'a Counts,
    pub device: &'a Device,
    /// The analytical estimate.
    pub time: &'a DeviceTime,
}

pub type TimeFeature = (&'static str, fn(&OnDevice) -> f64);

/// The features that are the same for every launch on a device.
pub const DEVICE_FIGURES: [&str; 2] = ["flops_for_byte", "double_rate"];

pub const TIME: &[TimeFeature] = &[
    // What the estimate is made of.
    ("length", |on| (on.time.kernel() * 1e6).clamp(1.0, 1e4).ln()),
    ("compute_share", |on| on.share_of_time(on.time.compute)),
    ("memory_share", |on| on.share_of_time(on.time.memory)),
    ("scattered_share", |on| on.share_of_time(on.time.scattered)),
    ("latency_share", |on| on.share_of_time(on.time.latency)),
    ("instruction_cycles", |on| on.instruction_cycles(on.time.kernel())),
    ("compute_cycles", |on| on.instruction_cycles(on.time.compute)),
    ("bandwidth_used", |on| on.share_of_time(on.counts.footprint() / on.device.memory.bandwidth)),
    // How the launch fills the device.
    ("fill", |on| on.time.fill),
    ("groups_on_unit", |on| (on.counts.groups() / f64::from(on.device.compute_units)).min(1e3).ln_1p()),
    ("group_items", |on| on.counts.group_items.ln()),
    ("warp_in_row", |on| (on.counts.group[0] / f64::from(on.device.warp_width)).min(1.0)),
    ("dimensions", |on| on.summary.dimensions as f64),
    ("occupancy", |on| on.resource(|taken| taken.occupancy)),
    ("registers", |on| on.resource(|taken| f64::from(taken.registers).ln_1p())),
    ("spilled", |on| on.resource(|taken| (taken.spilled_bytes as f64 / 16.0).ln_1p())),
    // Its data beside the caches.
    ("cache_use", |on| (on.counts.footprint() / on.device.memory.cache_bytes.max(1) as f64).clamp(0.01, 10.0).ln()),
    ("reuse", |on| (on.counts.total.global_bytes() / on.counts.footprint().max(1.0)).clamp(0.1, 1e3).ln()),
    ("buffers", |on| (on.counts.buffers.len() as f64).ln_1p()),
    ("uniform_bytes", |on| on.summary.pattern_share(on.counts, &[Pattern::Uniform])),
    ("strided_bytes", |on| on.summary.pattern_share(on.counts, &[Pattern::Strided])),
    ("indirect_bytes", |on| on.summary.pattern_share(on.counts, &[Pattern::Indirect])),
    // Its mix of work.
    ("instructions", |on| (on.counts.total[Instruction] / on.counts.items).min(1e5).ln_1p()),
    ("integers", |on| on.density(&[Integer])),
    ("singles", |on| on.density(&[Single])),
    ("halves", |on| on.density(&[Half])),
    ("doubles", |on| on.density(&[Double])),
    ("divisions", |on| on.density(&[Division, DoubleDivision])),
    ("integer_divisions", |on| on.density(&[IntegerDivision])),
    ("simple_math", |on| on.density(&[SimpleMath])),
    ("native_math", |on| on.density(&[NativeMath])),
    ("math", |on| on.density(&[Math])),
    ("double_math", |on| on.density(&[DoubleMath])),
    ("library", |on| on.density(&[LibrarySteps])),
    ("vectors", |on| on.density(&[VectorInstruction])),
    ("branches", |on| on.density(&[Branch])),
    ("barriers", |on| on.density(&[Barrier])),
    ("atomics", |on| on.density(&[Atomic])),
    ("images", |on| on.density(&[ImageAccess])),
    ("reads", |on| on.density(&[GlobalReadBytes, ConstantReadBytes])),
    ("writes", |on| on.density(&[GlobalWriteBytes])),
    ("local_bytes", |on| on.density(&[LocalReadBytes, LocalWriteBytes])),
    ("private_bytes", |on| on.density(&[PrivateBytes])),
    // Its control flow.
    ("divergence", |on| on.counts.divergence),
    ("loop_depth", |on| on.counts.regions.iter().map(|region| region.depth.min(4)).max().unwrap_or(0).into()),
    ("loops_on_data", |on| f64::from(on.counts.loops.iter().any(|found| found.depends_on_data))),
    ("branches_on_data", |on| f64::from(!on.counts.assumed_branches.is_empty())),
    // The device.
    ("flops_for_byte", |on| (on.device.rates.single / on.device.memory.bandwidth).ln()),
    ("double_rate", |on| (on.device.rates.double / on.device.rates.single).ln()),
    ("vectorises_kernels", |on| f64::from(on.device.driver.vectorises == Vectorised::WholeKernels)),
];

impl OnDevice<'_> {
    pub fn features(&self) -> Vec<f32> {
        TIME.iter().map(|(_, feature)| feature(self) as f32).collect()
    }

    /// Each region's share of the launch's work. A word of memory counts as an instruction.
    pub fn region_shares(&self) -> Vec<f32> {
        let work_of = |region: usize| {
            let work = self.summary.region_work(region);
            let each = work.sum(&[Instruction, LibraryInstructions]) + work.global_bytes() / 4.0;
            self.counts.regions[region].executions * each
        };
        let regions = 0..self.counts.regions.len();
        let whole = regions.clone().map(work_of).sum::<f64>().max(f64::MIN_POSITIVE);
        regions.map(|region| (work_of(region) / whole) as f32).collect()
    }

    fn share_of_time(&self, seconds: f64) -> f64 {
        (seconds / self.time.kernel().max(f64::MIN_POSITIVE)).min(1.5)
    }

    /// The logarithm of the cycles that a unit has for each instruction of a warp, or of a CPU's work-item.
    fn instruction_cycles(&self, seconds: f64) -> f64 {
        let cycles = seconds * self.device.clock_hz * f64::from(self.device.compute_units);
        let lanes = if self.device.kind == DeviceKind::Gpu { self.device.warp_width } else { 1 };
        (cycles * f64::from(lanes) / self.counts.total[Instruction].max(1.0)).clamp(0.01, 1e3).ln()
    }

    /// Of these operations among all instructions. The logarithm sets a few apart from none.
    fn density(&self, operations: &[Operation]) -> f64 {
        (100.0 * self.counts.total.sum(operations) / self.counts.total[Instruction].max(1.0)).ln_1p()
    }

    fn resource(&self, figure: fn(&Resources) -> f64) -> f64 {
        self.time.resources.as_ref().map_or(0.0, figure)
    }
}
