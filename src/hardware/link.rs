//! How data gets from the host's memory to a device and back.

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use super::driver::Driver;

/// Bytes a second in one lane of each generation of PCI Express, after its line code.
const PCIE_LANE_BANDWIDTHS: [(u32, f64); 6] =
    [(1, 0.25e9), (2, 0.5e9), (3, 0.985e9), (4, 1.969e9), (5, 3.938e9), (6, 7.563e9)];
const PCIE_WIDTHS: [u32; 5] = [16, 8, 4, 2, 1];

/// The time of a copy is piecewise linear in its size, as in LogGP (Alexandrov et al., 1995).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub kind: LinkKind,
    pub to_device: Vec<Segment>,
    pub from_device: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LinkKind {
    /// The device has a memory of its own.
    Bus,
    /// The GPU works in the host's memory. A buffer is mapped, which costs a call and moves nothing.
    Shared,
    /// A CPU's driver copies between the program's memory and its own buffers.
    Copy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    FromDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Segment {
    pub from_bytes: u64,
    /// The cost of each call.
    pub latency_seconds: f64,
    pub bandwidth: f64,
}

/// The seconds of some copies: those of the calls themselves, and those of their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Copies {
    pub starting: f64,
    pub moving: f64,
}

impl Copies {
    pub fn seconds(&self) -> f64 {
        self.starting + self.moving
    }
}

impl std::iter::Sum for Copies {
    fn sum<Each: Iterator<Item = Copies>>(each: Each) -> Copies {
        let add = |a: Copies, b: Copies| Copies { starting: a.starting + b.starting, moving: a.moving + b.moving };
        each.fold(Copies::default(), add)
    }
}

impl Link {
    /// The name for having no link, as a CPU has whose driver works in the program's own memory.
    pub const NONE: &str = "none";

    /// `shared`, `copy`, or a generation and a width such as `pcie4x16`, under this driver. It may be written as on a data
    /// sheet, as `PCIe 4.0 x16`. `memory_bandwidth` is the device's.
    pub fn named(name: &str, driver: &Driver, memory_bandwidth: f64) -> Option<Link> {
        let (kind, bandwidth) = match name.to_lowercase().replace(".0", "").replace(' ', "").as_str() {
            "shared" => (LinkKind::Shared, driver.copy_bandwidth),
            // Each byte is read from the same memory that it is written to.
            "copy" => (LinkKind::Copy, driver.copy_bandwidth.min(memory_bandwidth / 2.0)),
            // A driver first copies ordinary memory into pages that the device can reach.
            bus => (LinkKind::Bus, 1.0 / (1.0 / pcie_bandwidth(bus)? + 1.0 / driver.copy_bandwidth)),
        };
        let segments = vec![Segment { from_bytes: 0, latency_seconds: driver.copy_seconds, bandwidth }];
        Some(Link { kind, to_device: segments.clone(), from_device: segments })
    }

    /// The name that gives exactly this link, if one does.
    pub(super) fn name(&self, driver: &Driver, memory_bandwidth: f64) -> Option<String> {
        let buses = iproduct!(PCIE_LANE_BANDWIDTHS, PCIE_WIDTHS)
            .map(|((generation, _), width)| format!("pcie{generation}x{width}"));
        let mut names = ["shared", "copy"].map(String::from).into_iter().chain(buses);
        names.find(|name| Link::named(name, driver, memory_bandwidth).as_ref() == Some(self))
    }

    /// A CPU's link as a program uses it that also runs on GPUs with these links. A program that maps its buffers for
    /// every GPU maps them for the CPU too.
    pub fn beside<'a>(&self, of_gpus: impl IntoIterator<Item = &'a Link>) -> Link {
        let kinds = of_gpus.into_iter().map(|link| link.kind);
        let is_mapped = kinds.dedup().eq([LinkKind::Shared]);
        Link { kind: if is_mapped { LinkKind::Shared } else { self.kind }, ..self.clone() }
    }

    /// The link whose copies take so many times as long to start, and so many times as long to move their bytes.
    pub fn slowed(mut self, factors: Copies) -> Link {
        for segment in self.to_device.iter_mut().chain(&mut self.from_device) {
            segment.latency_seconds *= factors.starting;
            segment.bandwidth /= factors.moving;
        }
        self
    }

    /// `calls` calls of equal size, which move `bytes` in all.
    pub fn copies(&self, direction: Direction, calls: f64, bytes: f64) -> Copies {
        if calls <= 0.0 {
            return Copies::default();
        }
        let segments = match direction {
            Direction::ToDevice => &self.to_device,
            Direction::FromDevice => &self.from_device,
        };
        let moved = if self.kind == LinkKind::Shared { 0.0 } else { bytes };
        let segment = segments.iter().rfind(|segment| segment.from_bytes as f64 <= moved / calls);
        let time =
            |segment: &Segment| Copies { starting: calls * segment.latency_seconds, moving: moved / segment.bandwidth };
        segment.map(time).unwrap_or_default()
    }

    /// The time of such calls.
    pub fn seconds(&self, direction: Direction, calls: f64, bytes: f64) -> f64 {
        self.copies(direction, calls, bytes).seconds()
    }

    /// One call, or none where there are no bytes.
    pub fn seconds_to_device(&self, bytes: f64) -> f64 {
        self.seconds(Direction::ToDevice, f64::from(bytes > 0.0), bytes)
    }

    /// One call, or none where there are no bytes.
    pub fn seconds_from_device(&self, bytes: f64) -> f64 {
        self.seconds(Direction::FromDevice, f64::from(bytes > 0.0), bytes)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_sound = |segment: &Segment| {
            (0.0..1e30).contains(&segment.latency_seconds) && (1e-30..1e30).contains(&segment.bandwidth)
        };
        for (name, segments) in [("to_device", &self.to_device), ("from_device", &self.from_device)] {
            let starts_at_zero = segments.first().is_some_and(|first| first.from_bytes == 0);
            if !starts_at_zero || !segments.is_sorted_by_key(|segment| segment.from_bytes) {
                return Err(format!("the segments of `link.{name}` must start from 0 bytes and rise"));
            }
            if !segments.iter().all(is_sound) {
                return Err(format!("`link.{name}` needs a positive bandwidth and no negative latency"));
            }
        }
        Ok(())
    }
}

fn pcie_bandwidth(name: &str) -> Option<f64> {
    let (generation, width) = name.strip_prefix("pcie")?.split_once('x')?;
    let (_, of_lane) = PCIE_LANE_BANDWIDTHS.into_iter().find(|&(known, _)| generation.parse() == Ok(known))?;
    let width = width.parse().ok().filter(|width| PCIE_WIDTHS.contains(width))?;
    Some(of_lane * f64::from(width))
}
