//! The time of a launch on each device of a platform, with the copies.

use super::device::DeviceKind;
use super::link::Link;
use super::platform::Platform;
use super::time::DeviceTime;
use crate::launch::Launch;
use crate::workload::{Counts, Summary};

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub cpu: DeviceTime,
    pub gpu: Option<DeviceTime>,
    /// The copies to the GPU and back. Zero when the data is resident.
    pub transfer: f64,
    /// The same for the CPU, whose driver copies into buffers of its own.
    pub cpu_transfer: f64,
    /// The size of the data, as given or as derived.
    pub data_bytes: f64,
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
        let over = |link: Option<&Link>| link.filter(|_| !launch.is_resident()).map_or(0.0, transfer);
        let gpu_link = platform.gpu.as_ref().and_then(|gpu| gpu.link.as_ref());
        let cpu_link = platform.cpu.link.as_ref().map(|link| link.beside(gpu_link));
        Estimate {
            cpu: DeviceTime::new(&platform.cpu, summary, counts),
            gpu: platform.gpu.as_ref().map(|gpu| DeviceTime::new(gpu, summary, counts)),
            transfer: over(gpu_link),
            cpu_transfer: over(cpu_link.as_ref()),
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

    pub fn copies_on(&self, kind: DeviceKind) -> f64 {
        match kind {
            DeviceKind::Cpu => self.cpu_transfer,
            DeviceKind::Gpu => self.transfer,
        }
    }

    /// The CPU's time over the GPU's, copies included. Zero when there is no GPU.
    pub fn gpu_speedup(&self) -> f64 {
        self.gpu.map_or(0.0, |gpu| (self.cpu.total() + self.cpu_transfer) / (gpu.total() + self.transfer))
    }

    pub fn bottleneck(&self, kind: DeviceKind) -> Bottleneck {
        let time = self.on(kind);
        let transfer = self.copies_on(kind);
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
