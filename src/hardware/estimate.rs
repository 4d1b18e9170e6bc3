//! The time of a launch on each device of a platform, with the copies.

use super::device::DeviceKind;
use super::link::{Copies, Direction, Link};
use super::platform::Platform;
use super::time::DeviceTime;
use crate::launch::Launch;
use crate::workload::{Counts, Footprint, Summary};

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub cpu: DeviceTime,
    pub gpu: Option<DeviceTime>,
    /// The copies to the GPU and back. Zero when the data is resident.
    pub transfer: f64,
    /// The same for the CPU, whose OpenCL driver copies into buffers of its own.
    pub cpu_transfer: f64,
    /// What those two are made of, for the CPU and then for the GPU.
    pub(crate) copies: [Copies; 2],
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

/// The host copies the buffers that have a name.
fn copied_buffers(summary: &Summary, counts: &Counts) -> Vec<Footprint> {
    summary.buffers.iter().zip(&counts.buffers).filter(|(name, _)| name.is_some()).map(|(_, buffer)| *buffer).collect()
}

/// A buffer that is both read and written counts twice.
fn copied_bytes(buffers: &[Footprint]) -> f64 {
    buffers.iter().map(|buffer| buffer.bytes * (f64::from(buffer.read) + f64::from(buffer.written))).sum()
}

/// The direction and the bytes of each copy. The buffers are scaled so that `data_bytes` move in all.
fn copy_calls(buffers: &[Footprint], data_bytes: f64) -> Vec<(Direction, f64)> {
    let derived_bytes = copied_bytes(buffers);
    let mut calls = Vec::new();
    if derived_bytes == 0.0 {
        calls.push((Direction::ToDevice, data_bytes));
    } else {
        for buffer in buffers {
            let bytes = buffer.bytes * data_bytes / derived_bytes;
            if buffer.read {
                calls.push((Direction::ToDevice, bytes));
            }
            if buffer.written {
                calls.push((Direction::FromDevice, bytes));
            }
        }
    }
    calls.retain(|&(_, bytes)| bytes > 0.0);
    calls
}

impl Estimate {
    pub fn new(platform: &Platform, summary: &Summary, counts: &Counts, launch: &Launch) -> Self {
        let copied = copied_buffers(summary, counts);
        let derived_bytes = copied_bytes(&copied);
        let data_bytes = launch.data_bytes.map_or(derived_bytes, |bytes| bytes as f64);
        let calls = if launch.is_resident() { Vec::new() } else { copy_calls(&copied, data_bytes) };
        let over = |link: Option<&Link>| -> Copies {
            calls.iter().filter_map(|&(direction, bytes)| Some(link?.copies(direction, 1.0, bytes))).sum()
        };
        let gpu_link = platform.gpu.as_ref().and_then(|gpu| gpu.link.as_ref());
        // CUDA and HIP have no driver for a CPU. There the same work is plain code, on the host's own memory.
        let cpu_link = platform.cpu.link.as_ref().filter(|_| !summary.language.is_cpp());
        let cpu_link = cpu_link.map(|link| link.beside(gpu_link));
        let cpu_copies = over(cpu_link.as_ref());
        let gpu_copies = over(gpu_link);
        Estimate {
            cpu: DeviceTime::new(&platform.cpu, summary, counts),
            gpu: platform.gpu.as_ref().map(|gpu| DeviceTime::new(gpu, summary, counts)),
            transfer: gpu_copies.seconds(),
            cpu_transfer: cpu_copies.seconds(),
            copies: [cpu_copies, gpu_copies],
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

    /// The time on the CPU and on the GPU. It is infinite where there is no GPU.
    pub fn with_copies(&self) -> [f64; 2] {
        [self.cpu.total() + self.cpu_transfer, self.gpu.map_or(f64::INFINITY, |gpu| gpu.total() + self.transfer)]
    }

    /// The CPU's time over the GPU's, copies included. Zero when there is no GPU.
    pub fn gpu_speedup(&self) -> f64 {
        let [cpu, gpu] = self.with_copies();
        cpu / gpu
    }

    pub fn bottleneck(&self, kind: DeviceKind) -> Bottleneck {
        let time = self.on(kind);
        let transfer = self.copies_on(kind);
        let is_starved = time.fill < 0.5
            || kind == DeviceKind::Gpu && time.latency > time.compute.max(time.memory) && !time.is_crowded;
        let working = time.compute.max(if kind == DeviceKind::Cpu { time.latency } else { 0.0 });
        if transfer > time.kernel().max(time.launch) {
            Bottleneck::Transfer
        } else if time.launch > time.kernel() {
            Bottleneck::Launch
        } else if is_starved {
            Bottleneck::Parallelism
        } else if time.memory > working {
            Bottleneck::Memory
        } else {
            Bottleneck::Compute
        }
    }
}
