//! The pipes of one compute unit, and how long instructions keep each of them busy.

use super::memory::Traffic;
use crate::hardware::Device;
use crate::hardware::time::{Conditions, smooth_maximum};
use crate::workload::{Mix, Unit};

/// One unit's speeds under the conditions of a run. The costs are cycles for one instruction of a whole warp.
pub struct Rates {
    pub clock_hz: f64,
    pub issue_cycles: f64,
    overhead: f64,
    single_cycles: f64,
    double_cycles: f64,
    half_cycles: f64,
    integer_cycles: f64,
    integer_share: f64,
    multiply_cycles: f64,
    special_cycles: f64,
    conversion_cycles: f64,
    shuffle_cycles: f64,
    pub request_cycles: f64,
    has_scalar_unit: bool,
    pub has_doubles: bool,
    /// Bytes in a cycle.
    pub local_bytes: f64,
    pub first_level_bytes: f64,
    /// Bytes in a second, for the whole device.
    pub cache_bandwidth: f64,
    /// Bytes in a cycle that one unit can draw from that cache, while the others leave it alone.
    pub cache_bytes: f64,
}

/// Cycles that each pipe is busy.
#[derive(Clone, Copy, Default)]
pub struct Pipes {
    issue: f64,
    single: f64,
    double: f64,
    integer: f64,
    special: f64,
    scalar: f64,
    load_store: f64,
    cache_port: f64,
}

impl Rates {
    /// A profile's own rates count, and what it has no figure for keeps its ratio to them in the architecture.
    pub fn new(device: &Device, conditions: Conditions) -> Rates {
        let architecture = &device.architecture;
        let fitted = &architecture.fitted;
        let clock_hz = if conditions.has_base_clock { device.base_clock_hz } else { device.clock_hz };
        let unit_cycles = f64::from(device.compute_units) * device.clock_hz;
        let cycles = |lanes: f64| f64::from(device.warp_width) / lanes;
        let of_multiply_adds = |rate: f64| cycles(rate / 2.0 / unit_cycles);
        let scale = device.rates.single / 2.0 / unit_cycles / architecture.issue.single;
        let issued_lanes = architecture.unit.schedulers * f64::from(architecture.unit.warp_width);
        let local_bytes = device.memory.local_bandwidth / unit_cycles;
        let cache_bandwidth = device.memory.cache_bandwidth * fitted.cache_speed;
        Rates {
            clock_hz,
            issue_cycles: cycles(issued_lanes.max(architecture.issue.single) * scale),
            overhead: fitted.instruction_overhead,
            single_cycles: of_multiply_adds(device.rates.single),
            double_cycles: of_multiply_adds(device.rates.double),
            half_cycles: of_multiply_adds(device.rates.half),
            integer_cycles: cycles(architecture.issue.integer * scale),
            integer_share: fitted.integer_share,
            multiply_cycles: of_multiply_adds(device.rates.integer),
            special_cycles: cycles(device.rates.special / unit_cycles),
            conversion_cycles: cycles(architecture.issue.conversion * scale),
            shuffle_cycles: cycles(architecture.issue.shuffle),
            request_cycles: cycles(architecture.issue.load_store),
            has_doubles: device.has_doubles(),
            has_scalar_unit: architecture.unit.has_scalar_unit,
            local_bytes: local_bytes * fitted.local_speed,
            first_level_bytes: architecture.memory.first_level_bytes_per_cycle * fitted.first_level_speed,
            cache_bandwidth: (cache_bandwidth * clock_hz / device.clock_hz).max(device.memory.bandwidth),
            cache_bytes: (cache_bandwidth / unit_cycles).max(fitted.port_bytes),
        }
    }
}

impl Pipes {
    /// Adds `warps` executions of these instructions.
    pub fn add_mix(&mut self, rates: &Rates, mix: &Mix, warps: f64) {
        let amount = |unit: Unit| f64::from(mix[unit]) * warps;
        let scalar = amount(Unit::Uniform) + amount(Unit::Branch);
        let apart = if rates.has_scalar_unit { scalar } else { 0.0 };
        let widenings = if rates.has_doubles { amount(Unit::Widening) } else { 0.0 };
        let all = f64::from(mix.total() - mix[Unit::Widening]) * warps + widenings;
        // Moves and other bookkeeping come with the integer work and the branches, and not with a run of multiply-adds.
        let bookkeeping = (amount(Unit::Integer) + amount(Unit::Multiply) + scalar - apart) * rates.overhead;
        self.issue += (all - apart + bookkeeping) * rates.issue_cycles;
        self.scalar += apart * rates.issue_cycles;
        self.single += amount(Unit::Single) * rates.single_cycles + amount(Unit::Half) * rates.half_cycles;
        // Integers are multiplied where floats are.
        self.single += amount(Unit::Multiply) * rates.multiply_cycles;
        self.double += (amount(Unit::Double) + widenings) * rates.double_cycles;
        let uniform = if rates.has_scalar_unit { 0.0 } else { amount(Unit::Uniform) };
        self.integer += (amount(Unit::Integer) + uniform) * rates.integer_cycles * rates.integer_share;
        self.special += amount(Unit::Special) * rates.special_cycles
            + (amount(Unit::Conversion) + widenings) * rates.conversion_cycles;
        self.load_store += amount(Unit::Shuffle) * rates.shuffle_cycles;
    }

    pub fn add_traffic(&mut self, rates: &Rates, traffic: &Traffic) {
        self.issue += traffic.instructions * rates.issue_cycles;
        self.load_store += traffic.cycles;
        self.cache_port += traffic.cache_bytes / rates.cache_bytes;
    }

    /// Every instruction is issued, so that does not compete with the pipe that runs it. Different pipes hinder each other.
    pub fn busiest(&self, overlap: f64) -> f64 {
        let arithmetic = [self.issue, self.single, self.double, self.integer, self.special, self.scalar];
        let arithmetic = arithmetic.into_iter().fold(0.0, f64::max);
        smooth_maximum([arithmetic, self.load_store.max(self.cache_port)], overlap)
    }
}
