//! One device, with every figure worked out. `docs/hardware.md` describes each.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::PlatformError;
use super::architecture::{Architecture, Limits};
use super::driver::{Costs, Driver, OpenCl};
use super::link::Link;
use super::units;
use crate::frontend::DeviceMacros;
use crate::workload::{Operation, Tally};

/// A driver's cost of an instruction is for a core that issues this many in a cycle.
const USUAL_CORE_WIDTH: f64 = 4.0;

/// Its figures start as what its architecture and driver give. A profile or a measurement may replace any of them,
/// so they count before the architecture's. It is stored as a profile.
#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub name: String,
    pub kind: DeviceKind,
    pub architecture: Arc<Architecture>,
    pub driver: Arc<Driver>,
    pub compute_units: u32,
    pub warp_width: u32,
    pub resident_items: u32,
    /// What it holds with every unit busy. The rates are for this clock.
    pub clock_hz: f64,
    pub base_clock_hz: f64,
    pub launch_seconds: f64,
    pub rates: Rates,
    pub memory: Memory,
    pub limits: Limits,
    /// Only a CPU has these.
    pub costs: Option<Costs>,
    /// Only a CPU may have none.
    pub link: Option<Link>,
    /// A device that has none of this is taken to have the common extensions and no vendor's.
    pub opencl: Option<Arc<OpenCl>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DeviceKind {
    Cpu,
    Gpu,
}

impl DeviceKind {
    /// From the logarithm of the CPU's time over the GPU's. The CPU wins a tie.
    pub(crate) fn faster(log_speedup: f64) -> Self {
        if log_speedup > 0.0 { DeviceKind::Gpu } else { DeviceKind::Cpu }
    }
}

/// Peak operations a second, with a fused multiply-add as two.
///
/// A precision that the device lacks has the rate of single precision, which a literal such as `1.0` is compiled
/// to there. That stand-in is never shown or stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    pub single: f64,
    pub double: f64,
    pub half: f64,
    /// The rate of integer multiply-adds.
    pub integer: f64,
    pub special: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    /// Its size, which is unknown for most devices that use the host's memory.
    pub bytes: Option<u64>,
    /// The bandwidth that the data sheet gives.
    pub peak_bandwidth: Option<f64>,
    /// What a plain read or copy reaches.
    pub bandwidth: f64,
    pub latency_seconds: f64,
    pub cache_bytes: u64,
    pub cache_bandwidth: f64,
    pub first_level_bytes: u64,
    pub local_bandwidth: f64,
    /// The least that is fetched from main memory.
    pub line_bytes: u64,
}

impl Device {
    /// What an architecture gives for these units, this clock and the data sheet's bandwidth, under its usual driver.
    pub fn new(architecture: Arc<Architecture>, compute_units: u32, clock_hz: f64, peak_bandwidth: f64) -> Device {
        let driver = Driver::shipped(&architecture.driver).expect("an architecture names a shipped driver");
        Device::under(driver, architecture, compute_units, clock_hz, peak_bandwidth)
    }

    /// What an architecture gives for these figures under this driver.
    pub fn under(
        driver: Arc<Driver>,
        architecture: Arc<Architecture>,
        compute_units: u32,
        clock_hz: f64,
        peak_bandwidth: f64,
    ) -> Device {
        let Architecture { unit, issue, memory, latency, .. } = &*architecture;
        let unit_cycles = f64::from(compute_units) * clock_hz;
        let single = 2.0 * unit_cycles * issue.single;
        let bandwidth = peak_bandwidth * memory.efficiency;
        let narrowness = USUAL_CORE_WIDTH / unit.schedulers;
        Device {
            name: format!("{} with {compute_units} units", architecture.name),
            kind: architecture.kind,
            compute_units,
            warp_width: unit.warp_width,
            resident_items: unit.resident_items,
            clock_hz,
            base_clock_hz: clock_hz,
            launch_seconds: driver.launch_seconds,
            rates: Rates {
                single,
                double: match issue.double {
                    0.0 => single,
                    lanes => 2.0 * unit_cycles * lanes,
                },
                half: match issue.half {
                    0.0 => single,
                    lanes => 2.0 * unit_cycles * lanes,
                },
                integer: 2.0 * unit_cycles * issue.integer_multiply,
                special: unit_cycles * issue.special,
            },
            memory: Memory {
                bytes: None,
                peak_bandwidth: Some(peak_bandwidth),
                bandwidth,
                latency_seconds: latency.memory / clock_hz,
                cache_bytes: unit.cache_bytes.saturating_mul(compute_units.into()).min(Limits::NONE),
                cache_bandwidth: (unit_cycles * memory.cache_bytes_per_cycle).max(bandwidth),
                first_level_bytes: unit.first_level_bytes,
                local_bandwidth: unit_cycles * memory.local_bytes_per_cycle,
                line_bytes: memory.sector_bytes,
            },
            limits: architecture.limits.within(driver.limits),
            costs: driver.costs.map(|costs| Costs { instruction: costs.instruction * narrowness, ..costs }),
            link: Link::named(&architecture.link, &driver, bandwidth),
            opencl: driver.opencl_on(&architecture).map(Arc::new),
            architecture,
            driver,
        }
    }

    /// Some of its compute units, with their share of everything else, as when the others are busy too.
    pub fn part(&self, compute_units: u32) -> Device {
        let mut part = self.clone();
        let share = f64::from(compute_units) / f64::from(self.compute_units);
        let Rates { single, double, half, integer, special } = &mut part.rates;
        let Memory { peak_bandwidth, bandwidth, cache_bandwidth, local_bandwidth, cache_bytes, .. } = &mut part.memory;
        let rates = [single, double, half, integer, special, bandwidth, cache_bandwidth, local_bandwidth];
        for rate in rates.into_iter().chain(peak_bandwidth) {
            *rate *= share;
        }
        *cache_bytes = (*cache_bytes as f64 * share).ceil() as u64;
        Device { name: format!("{compute_units} of {}", self.name), compute_units, ..part }
    }

    /// The link with this name, as this device would have it.
    pub fn link_named(&self, name: &str) -> Result<Option<Link>, String> {
        if name == Link::NONE && self.kind == DeviceKind::Gpu {
            return Err("a GPU needs a `link`".into());
        }
        match Link::named(name, &self.driver, self.memory.bandwidth) {
            None if name != Link::NONE => {
                Err(format!("unknown link `{name}`; give shared, copy, {}, or a bus such as pcie4x16", Link::NONE))
            }
            link => Ok(link),
        }
    }

    pub fn macros(&self) -> DeviceMacros {
        let listed = self
            .opencl
            .as_ref()
            .map(|opencl| DeviceMacros::new(&opencl.version, opencl.extensions.iter().chain(&opencl.macros)));
        let cuda_arch = Some(self.architecture.compiler.cuda_arch).filter(|&arch| arch > 0);
        let macros = listed.unwrap_or_default().with_cuda_arch(cuda_arch);
        if self.kind == DeviceKind::Gpu { macros.with_wavefront(self.warp_width) } else { macros }
    }

    /// Its driver's word counts where that is known, since a driver may emulate doubles or hide them.
    pub fn has_doubles(&self) -> bool {
        self.opencl.as_deref().map_or(self.architecture.issue.double > 0.0, OpenCl::has_doubles)
    }

    /// Whether it computes in half precision in any language. NVIDIA's cards do in CUDA, but list no `cl_khr_fp16`.
    pub fn has_half(&self) -> bool {
        self.architecture.issue.half > 0.0 || self.opencl.as_ref().is_some_and(|opencl| opencl.has("cl_khr_fp16"))
    }

    /// Gives each precision that it lacks the stand-in for its present rate of single precision.
    pub fn reset_missing_rates(&mut self) {
        if !self.has_doubles() {
            self.rates.double = self.rates.single;
        }
        if !self.has_half() {
            self.rates.half = self.rates.single;
        }
    }

    /// The peak rate for this mix of precisions.
    pub fn peak_flops(&self, work: &Tally) -> f64 {
        let rates = [
            (Operation::Single, self.rates.single),
            (Operation::Double, self.rates.double),
            (Operation::Half, self.rates.half),
        ];
        let seconds: f64 = rates.iter().map(|&(precision, rate)| work[precision] / rate).sum();
        if seconds > 0.0 { work.sum(&rates.map(|(precision, _)| precision)) / seconds } else { self.rates.single }
    }

    pub fn check(&self) -> Result<(), PlatformError> {
        self.find_problem().map_err(|problem| PlatformError::Invalid(format!("{}: {problem}", self.name)))
    }

    fn find_problem(&self) -> Result<(), String> {
        let Device { rates, memory, limits, .. } = self;
        // A figure comes before those that follow from it, so that the one that was written is named.
        let mut figures = vec![("compute_units", self.compute_units.into()), ("clock_hz", self.clock_hz)];
        figures.extend(memory.peak_bandwidth.map(|bandwidth| ("memory.peak_bandwidth", bandwidth)));
        figures.extend(memory.bytes.map(|bytes| ("memory.bytes", bytes as f64)));
        figures.extend([
            ("base_clock_hz", self.base_clock_hz),
            ("warp_width", self.warp_width.into()),
            ("resident_items", self.resident_items.into()),
            ("launch_seconds", self.launch_seconds),
            ("rates.single", rates.single),
            ("rates.double", rates.double),
            ("rates.half", rates.half),
            ("rates.integer", rates.integer),
            ("rates.special", rates.special),
            ("memory.bandwidth", memory.bandwidth),
            ("memory.latency_seconds", memory.latency_seconds),
            ("memory.cache_bytes", memory.cache_bytes as f64),
            ("memory.cache_bandwidth", memory.cache_bandwidth),
            ("memory.local_bandwidth", memory.local_bandwidth),
            ("memory.line_bytes", memory.line_bytes as f64),
            ("limits.group_items", limits.group_items as f64),
            ("limits.registers", limits.registers as f64),
        ]);
        figures.extend(limits.group_sizes.map(|size| ("limits.group_sizes", size as f64)));
        if let Some(Costs { instruction, math, atomic }) = self.costs {
            figures.extend([("costs.instruction", instruction), ("costs.math", math), ("costs.atomic", atomic)]);
        }
        if let Some((name, value)) = figures.iter().find(|(_, value)| !(1e-30..1e30).contains(value)) {
            return Err(format!("`{name}` must be a positive number, not {value}"));
        }
        units::check(self, &figures)?;
        if let Some(opencl) = &self.opencl {
            opencl.check()?;
        }
        match &self.link {
            Some(link) => link.check(),
            None if self.kind == DeviceKind::Gpu => Err("a GPU needs a `link`".into()),
            None => Ok(()),
        }
    }
}
