//! Platforms and devices, for a terminal.

use itertools::Itertools;

use super::table::Table;
use super::terminal::plain;
use super::units;
use crate::hardware::Platform;
use crate::wire::PlatformsResponse;

const GIB: f64 = (1 << 30) as f64;

pub fn known_hardware(response: PlatformsResponse) -> String {
    if response.devices.is_empty() {
        return "No device has all of these words. docs/hardware.md tells how to describe one in five lines.\n".into();
    }
    let mut devices =
        Table::new(["Device", "Name", "Kind", "Architecture", "Units", "Single precision", "Bandwidth", "Memory"]);
    for device in response.devices.into_iter().sorted_by_key(|device| device.kind) {
        devices.row([
            device.id.into(),
            device.name,
            device.kind.to_uppercase(),
            device.architecture.into(),
            device.compute_units.to_string(),
            units::prefixed(device.flops_per_second, "flop/s"),
            units::prefixed(device.bytes_per_second, "B/s"),
            device.memory_bytes.map(|bytes| format!("{} GiB", units::digits(bytes as f64 / GIB))).unwrap_or_default(),
        ]);
    }
    if response.platforms.is_empty() {
        return devices.to_string();
    }

    // The list of devices is long, so the platforms come last, where a terminal still shows them.
    let mut platforms = Table::new(["Platform", "CPU", "GPU", "Measured for"]);
    for platform in response.platforms {
        let names = platform.names;
        let name = if names.name == response.default { format!("{} (default)", names.name) } else { names.name };
        platforms.row([name, names.cpu, names.gpu.unwrap_or_default(), platform.measured.join(", ")]);
    }
    let hints = "Pair any CPU with any GPU, as in --platform 7950x+4070. Search the devices with --filter.";
    format!("{devices}\n{platforms}\n{hints}\n")
}

/// The main figures of a platform that has just been calibrated.
pub fn calibration(platform: &Platform) -> String {
    let mut table =
        Table::new(["Device", "Architecture", "Driver", "Units", "Single precision", "Bandwidth", "Launch"]);
    for device in platform.devices() {
        table.row([
            plain(&device.name),
            device.architecture.id.clone(),
            device.driver.id.clone(),
            device.compute_units.to_string(),
            units::prefixed(device.rates.single, "flop/s"),
            units::prefixed(device.memory.bandwidth, "B/s"),
            units::seconds(device.launch_seconds),
        ]);
    }
    table.to_string()
}
