//! The time of a launch on each device: a roofline with a third roof for latency, plus launch and copies.

use std::collections::BTreeMap;

use super::cpu::Cpu;
use super::device::{Device, DeviceKind};
use super::gpu::Gpu;
use super::link::Link;
use super::platform::Platform;
use crate::launch::Launch;
use crate::workload::{Access, AccessCount, Counts, Pattern, RegionCount, Summary, Tally};

/// One kind of device under one launch. Times are in seconds, with the whole device busy.
pub(super) trait Roofs {
    /// Of a byte that is written to main memory, beside 1 for one that is read.
    const WRITE_COST: f64;

    /// All of a region's executions of `work`.
    fn issue(&self, region: &RegionCount, work: &Tally) -> f64;
    /// What belongs to no line, such as starting the groups.
    fn overhead(&self) -> f64;
    /// The time that waiting on results allows, and whether more work-items would fail to hide it.
    fn latency(&self, fill: f64) -> (f64, bool);
    fn traffic(&self, access: &Access, count: &AccessCount) -> Traffic;
}

pub(super) struct Traffic {
    /// Bytes that the access touches for the first time.
    pub first_bytes: f64,
    /// The time of everything that it touches again.
    pub repeat_seconds: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub cpu: DeviceTime,
    pub gpu: Option<DeviceTime>,
    /// The copies to the GPU and back. Zero when the data is resident.
    pub transfer: f64,
    /// The size of the data, as given or as derived.
    pub data_bytes: f64,
}

/// In seconds. Compute, memory and latency overlap.
#[derive(Clone, Copy, Debug)]
pub struct DeviceTime {
    pub launch: f64,
    pub compute: f64,
    pub memory: f64,
    /// The part of `memory` that is spent on strided and indirect accesses.
    pub scattered: f64,
    /// Waiting on earlier results, with no other work-item to run meanwhile.
    pub latency: f64,
    /// The share of the compute units that get a work-group.
    pub fill: f64,
    /// More work-items wait than the device can hold, so adding some would not hide the latency.
    is_crowded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Bottleneck {
    Compute,
    Memory,
    Transfer,
    Launch,
    Parallelism,
}

/// One source line's share of a device's kernel time.
#[derive(Clone, Copy, Debug)]
pub struct LineCost {
    pub file: u32,
    pub line: u32,
    pub share: f64,
}

impl Estimate {
    pub fn new(platform: &Platform, summary: &Summary, counts: &Counts, launch: &Launch) -> Self {
        let copied =
            || summary.buffers.iter().zip(&counts.buffers).filter(|(name, _)| name.is_some()).map(|(_, buffer)| buffer);
        let derived: f64 =
            copied().map(|buffer| buffer.bytes * (f64::from(buffer.read) + f64::from(buffer.written))).sum();
        let data_bytes = launch.data_bytes.map_or(derived, |bytes| bytes as f64);
        let transfer = |link: &Link| {
            let each = copied().map(|buffer| {
                let bytes = buffer.bytes * data_bytes / derived;
                f64::from(buffer.read) * link.seconds_to_device(bytes)
                    + f64::from(buffer.written) * link.seconds_from_device(bytes)
            });
            if derived > 0.0 { each.sum() } else { link.seconds_to_device(data_bytes) }
        };
        Estimate {
            cpu: DeviceTime::new(&platform.cpu, summary, counts),
            gpu: platform.gpu.as_ref().map(|gpu| DeviceTime::new(gpu, summary, counts)),
            transfer: platform
                .gpu
                .as_ref()
                .and_then(|gpu| gpu.link.as_ref())
                .filter(|_| !launch.is_resident())
                .map_or(0.0, transfer),
            data_bytes,
        }
    }

    /// The GPU's time, or else the CPU's.
    pub fn target(&self) -> &DeviceTime {
        self.gpu.as_ref().unwrap_or(&self.cpu)
    }

    pub fn on(&self, kind: DeviceKind) -> &DeviceTime {
        match kind {
            DeviceKind::Cpu => &self.cpu,
            DeviceKind::Gpu => self.target(),
        }
    }

    /// The CPU's time over the GPU's, copies included. Zero when there is no GPU.
    pub fn gpu_speedup(&self) -> f64 {
        self.gpu.map_or(0.0, |gpu| self.cpu.total() / (gpu.total() + self.transfer))
    }

    pub fn bottleneck(&self, kind: DeviceKind) -> Bottleneck {
        let (time, transfer) = (self.on(kind), if kind == DeviceKind::Gpu { self.transfer } else { 0.0 });
        let is_starved = time.fill < 0.5
            || kind == DeviceKind::Gpu && time.latency > time.compute.max(time.memory) && !time.is_crowded;
        match () {
            () if transfer > time.kernel().max(time.launch) => Bottleneck::Transfer,
            () if time.launch > time.kernel() => Bottleneck::Launch,
            () if is_starved => Bottleneck::Parallelism,
            () if time.memory > time.compute.max(if kind == DeviceKind::Cpu { time.latency } else { 0.0 }) => {
                Bottleneck::Memory
            }
            () => Bottleneck::Compute,
        }
    }
}

impl DeviceTime {
    pub fn new(device: &Device, summary: &Summary, counts: &Counts) -> Self {
        match device.kind {
            DeviceKind::Cpu => DeviceTime::under(&Cpu::new(device, summary, counts), device, summary, counts),
            DeviceKind::Gpu => DeviceTime::under(&Gpu { device, summary, counts }, device, summary, counts),
        }
    }

    /// The kernel's own time. Computing and moving data overlap well but not perfectly, hence a norm and not a maximum.
    pub fn kernel(&self) -> f64 {
        (self.compute.max(self.latency).powi(4) + self.memory.powi(4)).sqrt().sqrt()
    }

    pub fn total(&self) -> f64 {
        self.launch + self.kernel()
    }

    fn under(roofs: &impl Roofs, device: &Device, summary: &Summary, counts: &Counts) -> Self {
        let (groups, units) = ((counts.items / counts.group_items).ceil(), f64::from(device.compute_units));
        // Groups go out in rounds, and the last round may not reach every unit.
        let fill = groups / ((groups / units).ceil() * units);
        let issuing: f64 = counts
            .regions
            .iter()
            .enumerate()
            .map(|(index, region)| roofs.issue(region, summary.region_work(index)))
            .sum();
        let traffic = access_seconds(roofs, device, summary, counts);
        let scattered = traffic.iter().zip(&counts.accesses).filter(|(_, access)| access.pattern >= Pattern::Strided);
        let (moving, scattered): (f64, f64) = (traffic.iter().sum(), scattered.map(|(seconds, _)| seconds).sum());
        let (latency, is_crowded) = roofs.latency(fill);
        // A few units can draw more than their share of the bandwidth.
        let (memory, scattered) = (moving / fill.sqrt(), scattered / fill.sqrt());
        DeviceTime {
            launch: device.launch_seconds,
            compute: (issuing + roofs.overhead()) / fill,
            memory,
            scattered,
            latency,
            fill,
            is_crowded,
        }
    }
}

impl Traffic {
    /// `moved` bytes over the access's extent. The repeated ones cost `per_byte` each.
    pub fn new(access: &Access, count: &AccessCount, moved: f64, per_byte: f64) -> Traffic {
        let (first_bytes, directions) =
            (moved.min(count.extent), f64::from(access.read_bytes > 0) + f64::from(access.write_bytes > 0));
        Traffic { first_bytes, repeat_seconds: (moved - first_bytes) * directions * per_byte }
    }
}

/// Each line's share of the time that the device is busy computing or moving data, in source order.
pub fn line_costs(device: &Device, summary: &Summary, counts: &Counts) -> Vec<LineCost> {
    match device.kind {
        DeviceKind::Cpu => lines_under(&Cpu::new(device, summary, counts), device, summary, counts),
        DeviceKind::Gpu => lines_under(&Gpu { device, summary, counts }, device, summary, counts),
    }
}

fn lines_under(roofs: &impl Roofs, device: &Device, summary: &Summary, counts: &Counts) -> Vec<LineCost> {
    let issuing = summary
        .lines
        .iter()
        .map(|line| ((line.file, line.line), roofs.issue(&counts.regions[line.region], &line.work)));
    let positions = summary.accesses.iter().map(|access| (access.position.file, access.position.line));
    let mut seconds = BTreeMap::<(u32, u32), f64>::new();
    for (place, spent) in issuing.chain(positions.zip(access_seconds(roofs, device, summary, counts))) {
        *seconds.entry(place).or_default() += spent;
    }
    seconds.retain(|&(_, line), spent| line > 0 && *spent > 0.0);
    let total: f64 = seconds.values().sum();
    seconds.into_iter().map(|((file, line), spent)| LineCost { file, line, share: spent / total }).collect()
}

/// A buffer's bytes arrive once, however many accesses share them.
fn access_seconds<R: Roofs>(roofs: &R, device: &Device, summary: &Summary, counts: &Counts) -> Vec<f64> {
    let traffic: Vec<Traffic> =
        summary.accesses.iter().zip(&counts.accesses).map(|(access, count)| roofs.traffic(access, count)).collect();
    let mut first_bytes = vec![0.0; counts.buffers.len()];
    summary
        .accesses
        .iter()
        .zip(&traffic)
        .for_each(|(access, traffic)| first_bytes[access.buffer] += traffic.first_bytes);
    let missed = (1.0 - device.memory.cache_bytes as f64 / counts.footprint().max(1.0)).max(0.0).sqrt();
    let per_byte = missed / device.memory.bandwidth + (1.0 - missed) / device.memory.cache_bandwidth;
    let seconds = summary.accesses.iter().zip(traffic).map(|(access, traffic)| {
        let buffer = &counts.buffers[access.buffer];
        let passes = if buffer.written { R::WRITE_COST.max(f64::from(buffer.read) + 1.0) } else { 1.0 };
        traffic.first_bytes * (buffer.bytes / first_bytes[access.buffer].max(1.0)).min(1.0) * passes * per_byte
            + traffic.repeat_seconds
    });
    seconds.collect()
}
