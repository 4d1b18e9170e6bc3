//! A device's profile from micro-benchmarks.

use indicatif::ProgressBar;

use super::first_profile::{FirstProfile, set_single_rate};
use super::fit::fit_link;
use super::micro::{Micro, Runner};
use crate::hardware::{Costs, Device, DeviceKind, Link, LinkKind, Segment};
use crate::machine::probe::{Collective, DeviceInfo, Element, Probe, ProbeError};

/// How many steps the progress bar makes for one device.
pub const STEPS: u64 = 12;
/// A round of the kernel `chain` has this many steps, and a multiply-add is two operations.
const CHAIN_STEPS: f64 = 32.0;
const CHAIN_OPERATIONS: f64 = 2.0 * CHAIN_STEPS;
/// A round of the kernel `on_chip` reads 16 floats in each lane.
const ON_CHIP_BYTES: f64 = 64.0;
const MIXED_INSTRUCTIONS: f64 = 39.0;
const MATH_CALLS: f64 = 2.0;
const LEAST_CACHE_BYTES: u64 = 256 << 10;
/// Data counts as cached if it is read this many times as fast as from memory.
const CACHED_SPEEDUP: f64 = 1.5;

pub struct Benchmarks<'a> {
    runner: Runner<'a>,
    progress: &'a ProgressBar,
    device: Device,
    is_listed: bool,
}

impl<'a> Benchmarks<'a> {
    /// With `quick`, there are fewer and shorter runs, for a rough profile in a few seconds.
    pub fn new(probe: &'a mut Probe, info: &'a DeviceInfo, quick: bool, progress: &'a ProgressBar) -> Self {
        let FirstProfile { device, is_listed } = FirstProfile::reported(info);
        Benchmarks { runner: Runner { probe, info, quick }, progress, device, is_listed }
    }

    pub fn run(mut self) -> Result<Device, ProbeError> {
        if self.device.kind == DeviceKind::Cpu {
            self.measure_costs()?;
        }
        self.measure_rates()?;
        self.measure_memory()?;
        self.device.launch_seconds = self.runner.launch_seconds()?;
        self.measure_link()?;
        Ok(self.device)
    }

    fn measure_costs(&mut self) -> Result<(), ProbeError> {
        self.announce("clock");
        let alone = Micro { items: 1, ..Micro::INTEGERS };
        // A driver reports the nominal clock, or none. Each of these two operations takes one cycle.
        let clock_hz = CHAIN_OPERATIONS * self.runner.rounds_a_second(Micro { step: "(b^7)+a", ..alone })?;
        let mut cycles = |micro| self.runner.rounds_a_second(micro).map(|rounds| clock_hz / rounds);
        self.device.costs = Some(Costs {
            instruction: cycles(Micro { kernel: "mixed", ..alone })? / MIXED_INSTRUCTIONS,
            math: cycles(Micro { kernel: "calls", items: 1, ..Micro::FLOATS })? / MATH_CALLS,
            atomic: cycles(Micro { kernel: "counters", ..alone })?,
        });
        self.device.clock_hz = clock_hz;
        self.device.base_clock_hz = if self.is_listed { self.device.base_clock_hz.min(clock_hz) } else { clock_hz };
        Ok(())
    }

    fn measure_rates(&mut self) -> Result<(), ProbeError> {
        let info = self.runner.info;
        let single = CHAIN_OPERATIONS * self.best_width("single precision", Micro::FLOATS)?;
        set_single_rate(&mut self.device, single);
        self.device.rates.integer = CHAIN_OPERATIONS * self.best_width("integers", Micro::INTEGERS)?;
        if info.has("cl_khr_fp64") {
            let doubles = Micro { element: Element::Double, ty: "double", ..Micro::FLOATS };
            self.device.rates.double = CHAIN_OPERATIONS * self.best_width("double precision", doubles)?;
        }
        if info.has("cl_khr_fp16") {
            let halves = Micro { element: Element::Half, ty: "half", step: "b*a+b", ..Micro::FLOATS };
            self.device.rates.half = CHAIN_OPERATIONS * self.best_width("half precision", halves)?;
        }
        let step = if info.kind == DeviceKind::Cpu { "b/a" } else { "native_rsqrt(b)" };
        self.device.rates.special = CHAIN_STEPS * self.best_width("division", Micro { step, ..Micro::FLOATS })?;
        let on_chip = Micro { kernel: "on_chip", ..Micro::FLOATS };
        self.device.memory.local_bandwidth = ON_CHIP_BYTES * self.best_width("local memory", on_chip)?;
        Ok(())
    }

    fn measure_memory(&mut self) -> Result<(), ProbeError> {
        let input_bytes = self.uncached_bytes();
        let stream = Micro { kernel: "stream", input_bytes: Some(input_bytes), ..Micro::FLOATS };
        self.announce("memory");
        let (bandwidth, lanes) = self.best_stream(stream, input_bytes)?;
        self.device.memory.bandwidth = bandwidth;

        self.announce("cache");
        if self.device.kind == DeviceKind::Gpu
            && !self.is_listed
            && let Some(cache_bytes) = self.find_cache_bytes(Micro { lanes, ..stream }, input_bytes / 2)?
        {
            self.device.memory.cache_bytes = cache_bytes;
        }
        let cached_bytes = (self.device.memory.cache_bytes / 4).max(LEAST_CACHE_BYTES).min(input_bytes);
        let (cache_bandwidth, _) = self.best_stream(stream, cached_bytes)?;
        self.device.memory.cache_bandwidth = cache_bandwidth.max(bandwidth);

        self.announce("latency");
        let chase = Micro { kernel: "chase", items: 1, ..stream };
        self.device.memory.latency_seconds = 1.0 / self.runner.rounds_a_second(chase)?;
        Ok(())
    }

    /// A power of two that is far more than the cache holds, if the device has room for that.
    fn uncached_bytes(&self) -> u64 {
        let Runner { info, quick, .. } = self.runner;
        let (caches, least) = if quick { (4, 32 << 20) } else { (8, 512 << 20) };
        let wanted = (caches * self.device.memory.cache_bytes).clamp(least, 2 << 30).next_power_of_two();
        let room = (info.most_buffer_bytes / 2).min(info.memory_bytes / 4).max(LEAST_CACHE_BYTES);
        wanted.min(1 << room.ilog2())
    }

    /// The most data that is still read as from a cache. Caches come in powers of two, and halfway between them.
    fn find_cache_bytes(&mut self, stream: Micro, most_bytes: u64) -> Result<Option<u64>, ProbeError> {
        let powers = (LEAST_CACHE_BYTES.ilog2()..=most_bytes.ilog2()).rev();
        for bytes in powers.flat_map(|power| [1 << power, 3 << (power - 2)]) {
            if self.runner.bandwidth(stream, bytes)? >= CACHED_SPEEDUP * self.device.memory.bandwidth {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    fn measure_link(&mut self) -> Result<(), ProbeError> {
        self.announce("copies");
        let kind = self.device.link.as_ref().map_or(LinkKind::Copy, |link| link.kind);
        let to_device = self.segments(Collective::Broadcast)?;
        let from_device = self.segments(Collective::Gather)?;
        self.device.link = Some(Link { kind, to_device, from_device });
        Ok(())
    }

    fn segments(&mut self, direction: Collective) -> Result<Vec<Segment>, ProbeError> {
        let (highest_power, step) = if self.runner.quick { (24, 3) } else { (27, 1) };
        let mut points = Vec::new();
        for power in (6..=self.uncached_bytes().ilog2().min(highest_power)).step_by(step) {
            let bytes = 1 << power;
            points.push((bytes, self.runner.probe.copy(&[self.runner.info.index], direction, bytes)?));
        }
        Ok(fit_link(&points))
    }

    /// The highest rate of rounds in all lanes of the whole device, over the vector widths.
    fn best_width(&mut self, stage: &str, micro: Micro) -> Result<f64, ProbeError> {
        self.announce(stage);
        let (widths, items_per_unit): (&[u64], u64) = match (self.device.kind, self.runner.quick) {
            (DeviceKind::Cpu, true) => (&[16], 2048),
            (DeviceKind::Cpu, false) => (&[8, 16], 2048),
            (DeviceKind::Gpu, true) => (&[4], 8192),
            (DeviceKind::Gpu, false) => (&[1, 2, 4], 8192),
        };
        let items = items_per_unit * u64::from(self.device.compute_units);
        let mut best: f64 = 0.0;
        for &lanes in widths {
            best = best.max(lanes as f64 * self.runner.rounds_a_second(Micro { lanes, items, ..micro })?);
        }
        Ok(best)
    }

    /// The highest bandwidth over the vector widths of reading the first `bytes` of the input, and that width.
    fn best_stream(&mut self, stream: Micro, bytes: u64) -> Result<(f64, u64), ProbeError> {
        let widths: &[u64] = if self.runner.quick { &[4] } else { &[1, 4, 8, 16] };
        let mut best = (0.0, 1);
        for &lanes in widths {
            let bandwidth = self.runner.bandwidth(Micro { lanes, ..stream }, bytes)?;
            if bandwidth > best.0 {
                best = (bandwidth, lanes);
            }
        }
        Ok(best)
    }

    fn announce(&self, stage: &str) {
        self.progress.set_message(format!("{}: {stage}", self.device.name));
        self.progress.inc(1);
    }
}
