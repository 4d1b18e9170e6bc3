//! A first profile for a device of which little is known yet.

use crate::hardware::{Architecture, Device, DeviceKind, Memory};
use crate::machine::probe::DeviceInfo;

/// A recent shipped device of this kind, scaled to these units and this clock. A clock of zero is unknown.
pub fn typical_device(name: &str, kind: DeviceKind, compute_units: u32, clock_hz: f64) -> Device {
    let id = if kind == DeviceKind::Cpu { "ryzen-7-3700x" } else { "gtx-1080" };
    let mut device = Device::shipped(id).expect("both are shipped");
    let compute_units = compute_units.max(1);
    let clock_hz = if clock_hz > 0.0 { clock_hz } else { device.clock_hz };
    let scale = f64::from(compute_units) * clock_hz / (f64::from(device.compute_units) * device.clock_hz);
    let rates = &mut device.rates;
    for rate in [&mut rates.single, &mut rates.double, &mut rates.half, &mut rates.integer, &mut rates.special] {
        *rate *= scale;
    }
    device.memory.cache_bandwidth *= scale;
    device.memory.local_bandwidth *= scale;
    let architecture = Architecture::base(kind);
    let Device { rates, memory, launch_seconds, link, .. } = device;
    let base = Device::new(architecture, compute_units, clock_hz, memory.bandwidth);
    let memory = Memory { bytes: None, peak_bandwidth: None, ..memory };
    Device { name: name.into(), rates, memory, launch_seconds, link, ..base }
}

/// A profile from what the driver says, with nothing measured.
pub fn reported_profile(info: &DeviceInfo) -> Device {
    let mut device = typical_device(&info.name, info.kind, info.compute_units, info.clock_hz);
    device.opencl = Some(info.opencl.clone().into());
    device.warp_width = info.width.max(1);
    if info.kind == DeviceKind::Cpu {
        device.resident_items = device.warp_width;
        device.memory.line_bytes = info.line_bytes.max(32);
    }
    if info.cache_bytes > 0 {
        device.memory.cache_bytes = info.cache_bytes;
    }
    device
}
