//! How long a kernel takes. The model knows the work of kerncast's micro-benchmarks, by their names.

use std::collections::BTreeMap;

/// What a device can really do. Operations are a second, with a multiply-add as two.
#[derive(Clone, Copy)]
pub struct Speeds {
    pub single: f64,
    pub double: f64,
    /// Of pairs. Lone values are no faster than single precision.
    pub half: f64,
    pub integer: f64,
    pub special: f64,
    pub bandwidth: f64,
    pub latency_seconds: f64,
    /// Of the last level.
    pub cache_bytes: u64,
    pub cache_bandwidth: f64,
    pub local_bandwidth: f64,
    /// With fewer work-items than this, a part of the device is idle.
    pub saturating_items: f64,
}

pub struct Launch<'a> {
    pub kernel: &'a str,
    pub source: &'a str,
    pub items: f64,
    pub group_items: f64,
    /// The arguments of four bytes, by their place.
    pub integers: &'a BTreeMap<u32, i32>,
}

/// Even an empty kernel takes this long by the device's clock.
const START_SECONDS: f64 = 4e-6;

pub fn seconds(speeds: &Speeds, launch: &Launch) -> f64 {
    let ty = launch.macro_named("T");
    let scalar = ty.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let lanes: f64 = ty[scalar.len()..].parse().unwrap_or(1.0);
    let value_bytes = 4.0 * lanes;
    let rounds = launch.integer(1);
    let items = launch.items.max(speeds.saturating_items);
    let work = match launch.kernel {
        "chain" => {
            let steps_a_second = match scalar {
                _ if launch.macro_named("STEP(a, b)").contains("rsqrt") => speeds.special,
                "double" => speeds.double / 2.0,
                "half" if lanes > 1.0 => speeds.half / 2.0,
                "uint" => speeds.integer / 2.0,
                _ => speeds.single / 2.0,
            };
            items * rounds * 32.0 * lanes / steps_a_second
        }
        "on_chip" => items * rounds * 16.0 * value_bytes / speeds.local_bandwidth,
        "stream" => {
            let blocks = launch.integer(1).min(launch.items / launch.group_items);
            let is_cached = blocks * launch.group_items * 16.0 * value_bytes <= speeds.cache_bytes as f64;
            items * 16.0 * value_bytes / if is_cached { speeds.cache_bandwidth } else { speeds.bandwidth }
        }
        "chase" => {
            let is_cached = 4.0 * (launch.integer(2) + 1.0) <= speeds.cache_bytes as f64;
            rounds * speeds.latency_seconds / if is_cached { 3.0 } else { 1.0 }
        }
        // Any other kernel moves a few floats for each work-item.
        _ => items * 12.0 / speeds.bandwidth,
    };
    START_SECONDS + work
}

impl Launch<'_> {
    fn macro_named(&self, name: &str) -> &str {
        let start = format!("#define {name} ");
        self.source.lines().find_map(|line| line.strip_prefix(&start)).unwrap_or_default()
    }

    fn integer(&self, place: u32) -> f64 {
        self.integers.get(&place).copied().unwrap_or_default().into()
    }
}
