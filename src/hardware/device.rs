//! A device profile. `docs/hardware.md` describes each figure.

use std::sync::{Arc, LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::PlatformError;
use crate::frontend::DeviceMacros;
use crate::system::files::embedded_texts;
use crate::workload::{Operation, Tally};

pub const FORMAT_VERSION: u32 = 1;

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/hardware/devices");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Device {
    pub version: u32,
    pub name: String,
    pub kind: DeviceKind,
    pub compute_units: u32,
    pub warp_width: u32,
    pub resident_items: u32,
    pub clock_hz: f64,
    pub launch_seconds: f64,
    pub rates: Rates,
    pub memory: Memory,
    /// For a CPU. Without them, typical ones stand in.
    pub costs: Option<Costs>,
    pub link: Option<Link>,
    /// Without it, the device has the common extensions and no vendor's.
    pub opencl: Option<Arc<OpenCl>>,
}

/// What the device's driver tells a kernel through macros.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpenCl {
    /// The version of OpenCL, such as `"3.0"`.
    pub version: String,
    /// The extensions, and the features of OpenCL C 3.0.
    pub extensions: Vec<String>,
}

const OPENCL_VERSIONS: [&str; 8] = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"];

/// Cycles of one core, as the device's driver compiles them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Costs {
    /// An ordinary scalar instruction among independent ones.
    pub instruction: f64,
    /// A call such as `exp` or `sin`.
    pub math: f64,
    /// An atomic on an address that no other core wants.
    pub atomic: f64,
}

impl Default for Costs {
    fn default() -> Self {
        Costs { instruction: 0.25, math: 40.0, atomic: 20.0 }
    }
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rates {
    pub single: f64,
    pub double: f64,
    pub half: f64,
    pub integer: f64,
    pub special: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub bandwidth: f64,
    pub latency_seconds: f64,
    pub cache_bytes: u64,
    pub cache_bandwidth: f64,
    pub first_level_bytes: u64,
    pub local_bandwidth: f64,
    pub line_bytes: u64,
}

/// The time of a copy is piecewise linear in its size, as in LogGP (Alexandrov et al., 1995).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub to_device: Vec<Segment>,
    pub from_device: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Segment {
    pub from_bytes: u64,
    pub latency_seconds: f64,
    pub bandwidth: f64,
}

impl Device {
    pub fn shipped_ids() -> impl Iterator<Item = &'static str> {
        embedded_texts(&SHIPPED).map(|(file, _)| file.trim_end_matches(".toml"))
    }

    /// The file of a shipped profile, with the source of each figure.
    pub fn shipped_text(id: &str) -> Option<&'static str> {
        embedded_texts(&SHIPPED).find(|(file, _)| file.strip_suffix(".toml") == Some(id)).map(|(_, text)| text)
    }

    pub fn shipped(id: &str) -> Option<Device> {
        static PARSED: LazyLock<Vec<OnceLock<Device>>> =
            LazyLock::new(|| vec![OnceLock::new(); SHIPPED.entries().len()]);
        let index = Device::shipped_ids().position(|shipped| shipped == id)?;
        let parse = || {
            let text = Device::shipped_text(id).unwrap_or_default();
            toml::from_str(text).expect("a test reads every shipped profile")
        };
        Some(PARSED[index].get_or_init(parse).clone())
    }

    /// Some of its compute units, with their share of everything else, as when the others are busy too.
    pub fn part(&self, compute_units: u32) -> Device {
        let (mut part, share) = (self.clone(), f64::from(compute_units) / f64::from(self.compute_units));
        let (Rates { single, double, half, integer, special }, memory) = (&mut part.rates, &mut part.memory);
        let bandwidths = [&mut memory.bandwidth, &mut memory.cache_bandwidth, &mut memory.local_bandwidth];
        [single, double, half, integer, special].into_iter().chain(bandwidths).for_each(|rate| *rate *= share);
        memory.cache_bytes = (memory.cache_bytes as f64 * share).ceil() as u64;
        Device { name: format!("{compute_units} of {}", self.name), compute_units, ..part }
    }

    pub fn macros(&self) -> DeviceMacros {
        let listed = self.opencl.as_ref().map(|opencl| DeviceMacros::new(&opencl.version, &opencl.extensions));
        let macros = listed.unwrap_or_default();
        if self.kind == DeviceKind::Gpu { macros.with_wavefront(self.warp_width) } else { macros }
    }

    /// Whether its driver is known to have no double precision.
    pub fn lacks_doubles(&self) -> bool {
        self.opencl.as_ref().is_some_and(|opencl| !opencl.extensions.iter().any(|name| name.ends_with("_fp64")))
    }

    /// For this mix of precisions.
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
        let refuse = |problem: String| Err(PlatformError::Invalid(format!("{}: {problem}", self.name)));
        let (rates, memory, costs) = (&self.rates, &self.memory, self.costs.unwrap_or_default());
        let figures = [
            ("compute_units", self.compute_units.into()),
            ("warp_width", self.warp_width.into()),
            ("resident_items", self.resident_items.into()),
            ("clock_hz", self.clock_hz),
            ("launch_seconds", self.launch_seconds),
            ("rates.single", rates.single),
            ("rates.double", rates.double),
            ("rates.half", rates.half),
            ("rates.integer", rates.integer),
            ("rates.special", rates.special),
            ("costs.instruction", costs.instruction),
            ("costs.math", costs.math),
            ("costs.atomic", costs.atomic),
            ("memory.bandwidth", memory.bandwidth),
            ("memory.latency_seconds", memory.latency_seconds),
            ("memory.cache_bytes", memory.cache_bytes as f64),
            ("memory.cache_bandwidth", memory.cache_bandwidth),
            ("memory.local_bandwidth", memory.local_bandwidth),
            ("memory.line_bytes", memory.line_bytes as f64),
        ];
        if self.version != FORMAT_VERSION {
            return refuse(format!(
                "the profile has version {}, and this kerncast reads {FORMAT_VERSION}",
                self.version
            ));
        } else if let Some((name, value)) = figures.iter().find(|(_, value)| !(1e-30..1e30).contains(value)) {
            return refuse(format!("`{name}` must be a positive number, not {value}"));
        } else if self.kind == DeviceKind::Gpu && self.link.is_none() {
            return refuse("a GPU needs a [link]".into());
        }
        if let Some(OpenCl { version, extensions }) = self.opencl.as_deref() {
            if !OPENCL_VERSIONS.contains(&version.as_str()) {
                return refuse(format!("`opencl.version` must be one of {}", OPENCL_VERSIONS.join(", ")));
            }
            let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            if let Some(bad) = extensions.iter().find(|name| !name.chars().all(is_letter)) {
                return refuse(format!("`opencl.extensions` takes one name in each string, not `{bad}`"));
            }
        }
        for (name, segments) in
            self.link.iter().flat_map(|link| [("to_device", &link.to_device), ("from_device", &link.from_device)])
        {
            let is_sound = |segment: &Segment| {
                (0.0..1e30).contains(&segment.latency_seconds) && (1e-30..1e30).contains(&segment.bandwidth)
            };
            if segments.first().is_none_or(|first| first.from_bytes > 0)
                || !segments.is_sorted_by_key(|segment| segment.from_bytes)
            {
                return refuse(format!("the segments of `link.{name}` must start from 0 bytes and rise"));
            } else if !segments.iter().all(is_sound) {
                return refuse(format!("`link.{name}` needs a positive bandwidth and no negative latency"));
            }
        }
        Ok(())
    }
}

impl Link {
    pub fn seconds_to_device(&self, bytes: f64) -> f64 {
        copy_seconds(&self.to_device, bytes)
    }

    pub fn seconds_from_device(&self, bytes: f64) -> f64 {
        copy_seconds(&self.from_device, bytes)
    }
}

fn copy_seconds(segments: &[Segment], bytes: f64) -> f64 {
    let segment = segments.iter().rfind(|segment| segment.from_bytes as f64 <= bytes).filter(|_| bytes > 0.0);
    segment.map_or(0.0, |segment| segment.latency_seconds + bytes / segment.bandwidth)
}
