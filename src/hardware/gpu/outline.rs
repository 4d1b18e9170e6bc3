//! The waves of a launch of which only an outline is known.

use super::latency::GroupLatency;
use super::pipes::{Pipes, Rates};
use super::waves::Waves;
use crate::hardware::Device;
use crate::hardware::time::{Conditions, Outline};
use crate::workload::{Mix, Unit};

/// The instructions of code that mostly finds and moves data.
const USUAL_MIX: [(Unit, f32); 4] =
    [(Unit::Integer, 0.5), (Unit::Multiply, 0.1), (Unit::Single, 0.25), (Unit::Branch, 0.15)];

pub fn seconds(device: &Device, outline: &Outline) -> f64 {
    let architecture = &device.architecture;
    let fitted = &architecture.fitted;
    let rates = Rates::new(device, Conditions::default());
    let mut pipes = Pipes::default();
    pipes.add_mix(&rates, &Mix::of(&USUAL_MIX), outline.instructions / f64::from(device.warp_width));

    let load_seconds = device.memory.latency_seconds * fitted.loading;
    let waits = GroupLatency {
        mean: fitted.start_cycles / rates.clock_hz + load_seconds * outline.waits / outline.groups,
        longest: load_seconds * outline.longest_wait,
        hiding: fitted.hiding,
    };
    let fitting = (f64::from(device.resident_items) / outline.group_items).floor();
    let waves = Waves {
        device,
        rates: &rates,
        groups: outline.groups,
        resident_groups: fitting.clamp(1.0, architecture.unit.resident_groups.into()),
        pipes,
        shared_seconds: outline.bytes / (device.memory.bandwidth * fitted.memory_speed),
        waits,
    };
    waves.seconds()
}
