//! Catches a figure that was copied from a data sheet in the data sheet's unit. It would give times that look real.

use std::ops::Range;

use super::device::{Device, DeviceKind};

/// The largest GPUs have a fifth as many lanes.
const MOST_LANES: f64 = 150_000.0;

/// The keys, the values that a device might have, and the unit with an example.
const UNITS: [(&[&str], Range<f64>, &str); 6] = [
    (&["clock_hz", "base_clock_hz"], 1e6..1e12, "hertz, so 2475 MHz is 2.475e9"),
    (
        &["memory.peak_bandwidth", "memory.bandwidth", "memory.cache_bandwidth", "memory.local_bandwidth"],
        1e6..f64::MAX,
        "bytes a second, so 504 GB/s is 504e9",
    ),
    (
        &["rates.single", "rates.double", "rates.half", "rates.integer", "rates.special"],
        1e5..f64::MAX,
        "operations a second, so 29.1 TFLOPS is 29.1e12",
    ),
    (&["memory.bytes"], 1e6..f64::MAX, "bytes, so 12 GB is 12e9"),
    (&["memory.cache_bytes"], 1e3..f64::MAX, "bytes, so 36 MB is 36e6"),
    (&["launch_seconds", "memory.latency_seconds"], 0.0..2.0, "seconds, so 5 µs is 5e-6"),
];

/// `figures` are the device's, by their keys in a profile.
pub fn check(device: &Device, figures: &[(&str, f64)]) -> Result<(), String> {
    for (key, value) in figures {
        let unit = UNITS.iter().find(|(keys, ..)| keys.contains(key));
        if let Some((_, _, unit)) = unit.filter(|(_, possible, _)| !possible.contains(value)) {
            return Err(format!("`{key}` cannot be {value}: it is in {unit}"));
        }
    }
    let units = device.compute_units;
    let lanes = device.architecture.issue.single;
    if device.kind == DeviceKind::Gpu && f64::from(units) * lanes > MOST_LANES {
        return Err(format!(
            "`compute_units` cannot be {units}: it counts multiprocessors, and not their cores or shaders"
        ));
    }
    Ok(())
}
