//! Profiles from the log that clpeak prints.

use std::collections::BTreeMap;

use super::typical::typical_device;
use crate::hardware::{Device, DeviceKind, PlatformError, Segment};

/// The log does not say what kind a device is, so its name must.
const CPU_WORDS: [&str; 9] = ["cpu", "pthread", "processor", "xeon", "ryzen", "epyc", "core(tm)", "basic-", "llvmpipe"];

/// Each device of the log that has figures, less repeats. What clpeak does not measure is typical of its kind.
pub fn import_clpeak(log: &str) -> Result<Vec<Device>, PlatformError> {
    let mut devices: Vec<Device> = Vec::new();
    for (name, figures) in log.split("Device:").skip(1).filter_map(|part| part.split_once('\n')) {
        let (name, best) = (name.trim(), best_figures(figures));
        let figure = |start: &str, unit: f64| {
            best.iter().find(|(label, _)| label.starts_with(start)).map(|(_, value)| value * unit)
        };
        let (Some(bandwidth), Some(single)) =
            (figure("Global memory bandwidth", 1e9), figure("Single-precision compute", 1e9))
        else {
            continue;
        };
        let is_cpu = CPU_WORDS.iter().any(|word| name.to_lowercase().contains(word));
        let (kind, units) =
            (if is_cpu { DeviceKind::Cpu } else { DeviceKind::Gpu }, figure("Compute units", 1.0).unwrap_or(1.0));
        let mut device = typical_device(name, kind, units as u32, figure("Clock frequency", 1e6).unwrap_or(0.0));
        let (rates, memory) = (&mut device.rates, &mut device.memory);
        let scale = single / rates.single;
        [&mut rates.special, &mut memory.cache_bandwidth, &mut memory.local_bandwidth]
            .into_iter()
            .for_each(|rate| *rate *= scale);
        (rates.single, memory.bandwidth, memory.cache_bandwidth) =
            (single, bandwidth, memory.cache_bandwidth.max(bandwidth));
        rates.double = figure("Double-precision compute", 1e9).unwrap_or(single / 64.0);
        rates.half = figure("Half-precision compute", 1e9).unwrap_or(single);
        rates.integer = figure("Integer compute (", 1e9).unwrap_or(single / 3.0);
        device.launch_seconds = figure("Kernel launch latency", 1e-6).unwrap_or(device.launch_seconds);
        if let Some(link) = &mut device.link {
            for (segments, label) in
                [(&mut link.to_device, "enqueueWriteBuffer"), (&mut link.from_device, "enqueueReadBuffer")]
            {
                *segments =
                    vec![Segment { bandwidth: figure(label, 1e9).unwrap_or(segments[0].bandwidth), ..segments[0] }];
            }
        }
        if devices.iter().all(|known| known.name != name) {
            devices.push(device);
        }
    }
    if devices.is_empty() {
        return Err(PlatformError::Invalid(
            "the clpeak log has no device with a bandwidth and a single-precision rate".into(),
        ));
    }
    Ok(devices)
}

/// Each `label : figure` above zero, and for each heading the highest figure under it.
fn best_figures(text: &str) -> BTreeMap<&str, f64> {
    let (mut best, mut heading) = (BTreeMap::<&str, f64>::new(), "");
    for line in text.lines().map(str::trim) {
        let Some((label, value)) = line.split_once(':') else {
            heading = line;
            continue;
        };
        let value = value.split_whitespace().next().and_then(|value| value.replace(',', ".").parse::<f64>().ok());
        let Some(value) = value.filter(|value| value.is_normal() && *value > 0.0) else { continue };
        for label in [label.trim(), heading] {
            best.entry(label).and_modify(|best| *best = best.max(value)).or_insert(value);
        }
    }
    best
}
