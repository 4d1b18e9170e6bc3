//! The one function from a launch's work to seconds on a device.

use std::collections::BTreeMap;

use super::cpu::{self, Cpu};
use super::device::{Device, DeviceKind};
use super::gpu::{self, Gpu, Resources};
use crate::workload::{Counts, Merging, Summary};

/// The state of the device during a run. The default is what a program meets: boost clocks and warm caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    pub has_base_clock: bool,
    pub has_cold_caches: bool,
}

/// A launch's seconds on one device. Compute, memory and latency overlap, and say what the kernel's time is made of.
#[derive(Clone, Copy, Debug)]
pub struct DeviceTime {
    pub launch: f64,
    pub(super) kernel: f64,
    pub compute: f64,
    pub memory: f64,
    /// The part of `memory` that is spent on strided and indirect accesses.
    pub scattered: f64,
    /// Waiting on earlier results, with no other work-item to run meanwhile.
    pub latency: f64,
    /// The share of the compute units that get a work-group.
    pub fill: f64,
    /// More work-items wait than the device can hold, so adding some would not hide the latency.
    pub(super) is_crowded: bool,
    /// Only a GPU has them.
    pub resources: Option<Resources>,
}

/// One source line's share of a device's kernel time.
#[derive(Clone, Copy, Debug)]
pub struct LineCost {
    pub file: u32,
    pub line: u32,
    pub share: f64,
}

/// A part of the time that one line keeps a device busy.
pub(super) struct LineSeconds {
    pub file: u32,
    pub line: u32,
    pub seconds: f64,
}

/// A launch that is known by its totals alone, such as one of a rewrite that has not been made.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    /// There is at least one group.
    pub groups: f64,
    pub group_items: f64,
    /// The instructions of all lanes, idle ones too.
    pub instructions: f64,
    /// The bytes to and from main memory.
    pub bytes: f64,
    /// The waits of all groups together, in loads from main memory.
    pub waits: f64,
    /// The wait of the slowest group, in the same unit.
    pub longest_wait: f64,
    /// The instructions of the slowest group.
    pub longest_instructions: f64,
}

impl Outline {
    /// The kernel's time, with that of its launch.
    pub fn seconds_on(&self, device: &Device) -> f64 {
        let kernel = match device.kind {
            DeviceKind::Cpu => cpu::outline_seconds(device, self),
            DeviceKind::Gpu => gpu::outline::seconds(device, self),
        };
        device.launch_seconds + kernel
    }
}

impl Conditions {
    /// Those under which Nsight Compute times a kernel.
    pub const PROFILED: Conditions = Conditions { has_base_clock: true, has_cold_caches: true };
}

impl DeviceTime {
    pub fn new(device: &Device, summary: &Summary, counts: &Counts) -> Self {
        DeviceTime::under(Conditions::default(), device, summary, counts)
    }

    pub fn under(conditions: Conditions, device: &Device, summary: &Summary, counts: &Counts) -> Self {
        match device.kind {
            DeviceKind::Cpu => Cpu::new(device, summary, counts).time(),
            DeviceKind::Gpu => Gpu::new(device, summary, counts, conditions).time(),
        }
    }

    /// The time of the launch, with its start, after each of these ways to coarsen it.
    pub fn coarsened(device: &Device, summary: &Summary, counts: &Counts, mergings: &[Merging]) -> Vec<f64> {
        match device.kind {
            DeviceKind::Cpu => {
                let original = Cpu::new(device, summary, counts);
                mergings.iter().map(|&merging| original.merged(merging).time().total()).collect()
            }
            DeviceKind::Gpu => {
                let original = Gpu::new(device, summary, counts, Conditions::default());
                mergings.iter().map(|&merging| original.merged(merging).time().total()).collect()
            }
        }
    }

    /// The kernel's own time.
    pub fn kernel(&self) -> f64 {
        self.kernel
    }

    pub fn total(&self) -> f64 {
        self.launch + self.kernel
    }
}

/// The share of the units that is busy on average. Groups go out in rounds, and the last may not reach every unit.
pub(super) fn filled_share(groups: f64, units: f64) -> f64 {
    groups / ((groups / units).ceil() * units)
}

/// Each line's share of the time that the device is busy computing or moving data, in source order.
pub fn line_costs(device: &Device, summary: &Summary, counts: &Counts) -> Vec<LineCost> {
    let parts: Vec<LineSeconds> = match device.kind {
        DeviceKind::Cpu => Cpu::new(device, summary, counts).lines().collect(),
        DeviceKind::Gpu => Gpu::new(device, summary, counts, Conditions::default()).lines().collect(),
    };
    let mut seconds = BTreeMap::<(u32, u32), f64>::new();
    for part in parts.into_iter().filter(|part| part.line > 0 && part.seconds > 0.0) {
        *seconds.entry((part.file, part.line)).or_default() += part.seconds;
    }
    let total: f64 = seconds.values().sum();
    seconds.into_iter().map(|((file, line), spent)| LineCost { file, line, share: spent / total }).collect()
}

/// The time of things that overlap well but not perfectly. With a `sharpness` of 1 they do not overlap at all.
pub(super) fn smooth_maximum<const N: usize>(times: [f64; N], sharpness: f64) -> f64 {
    let longest = times.into_iter().fold(0.0, f64::max);
    if longest == 0.0 {
        return 0.0;
    }
    longest * times.into_iter().map(|time| (time / longest).powf(sharpness)).sum::<f64>().powf(1.0 / sharpness)
}
