//! A unit takes its groups a wave at a time.
//!
//! A wave lasts as long as the busiest pipe or memory needs for it, or as long as one of its groups waits for its
//! own results. Neither hides the other fully.

use super::latency::GroupLatency;
use super::pipes::{Pipes, Rates};
use crate::hardware::Device;
use crate::hardware::time::smooth_maximum;

/// What a launch asks of a GPU.
pub struct Waves<'a> {
    pub device: &'a Device,
    pub rates: &'a Rates,
    pub groups: f64,
    /// The groups that fit on one unit.
    pub resident_groups: f64,
    /// The cycles of one unit, if it ran all the groups.
    pub pipes: Pipes,
    /// The time that all the groups take in what the units share.
    pub shared_seconds: f64,
    pub waits: GroupLatency,
}

impl Waves<'_> {
    pub fn count(&self) -> f64 {
        (self.groups / self.groups_in_full_wave()).ceil()
    }

    /// The time from the kernel's start to its end.
    pub fn seconds(&self) -> f64 {
        let in_full_wave = self.groups_in_full_wave();
        let full_waves = (self.groups / in_full_wave).floor();
        let left = self.groups - full_waves * in_full_wave;
        let last_wave = if left > 0.0 { self.seconds_of_wave(left) } else { 0.0 };
        let running = full_waves * self.seconds_of_wave(in_full_wave) + last_wave;
        self.device.architecture.fitted.start_seconds + running.max(self.waits.longest)
    }

    fn groups_in_full_wave(&self) -> f64 {
        self.resident_groups * f64::from(self.device.compute_units)
    }

    fn seconds_of_wave(&self, groups: f64) -> f64 {
        let fitted = &self.device.architecture.fitted;
        let working = self.pipes.busiest(fitted.pipe_overlap) / self.groups;
        let each = smooth_maximum([working, fitted.group_cycles], fitted.pipe_overlap) / self.rates.clock_hz;
        let on_busiest_unit = each * (groups / f64::from(self.device.compute_units)).ceil();
        let shared = self.shared_seconds * groups / self.groups;
        let busy = smooth_maximum([on_busiest_unit, shared], fitted.memory_overlap);
        smooth_maximum([busy, self.waits.mean], self.waits.hiding)
    }
}
