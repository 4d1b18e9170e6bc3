//! Platforms and devices, for a terminal.

use itertools::Itertools;

use super::table::Table;
use super::terminal::plain;
use super::units;
use crate::hardware::Platform;
use crate::wire::PlatformsResponse;

pub fn known_hardware(response: PlatformsResponse) -> String {
    let mut platforms = Table::new(["Platform", "CPU", "GPU", "Measured for"]);
    for platform in response.platforms {
        let names = platform.names;
        let name = if names.name == response.default { format!("{} (default)", names.name) } else { names.name };
        platforms.row([name, names.cpu, names.gpu.unwrap_or_default(), platform.measured.join(", ")]);
    }
    let mut devices = Table::new(["Device", "Name", "Kind", "Units", "Single precision", "Bandwidth"]);
    for device in response.devices.into_iter().sorted_by_key(|device| device.kind) {
        devices.row([
            device.id.into(),
            device.name,
            device.kind.to_uppercase(),
            device.compute_units.to_string(),
            units::prefixed(device.flops_per_second, "flop/s"),
            units::prefixed(device.bytes_per_second, "B/s"),
        ]);
    }
    format!("{platforms}\n{devices}\nPair any CPU with any GPU, as in --platform ryzen-7-3700x+rtx-2080-ti.\n")
}

/// The main figures of a platform that has just been calibrated.
pub fn calibration(platform: &Platform) -> String {
    let mut table = Table::new(["Device", "Single precision", "Bandwidth", "Launch"]);
    for device in platform.devices() {
        table.row([
            plain(&device.name),
            units::prefixed(device.rates.single, "flop/s"),
            units::prefixed(device.memory.bandwidth, "B/s"),
            units::seconds(device.launch_seconds),
        ]);
    }
    table.to_string()
}
