//! Numbers as people read them.

pub use crate::words::{bytes, digits, prefixed};

pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", digits(seconds * 1e6)),
        ..1.0 => format!("{} ms", digits(seconds * 1e3)),
        _ => format!("{} s", digits(seconds)),
    }
}

/// Four significant digits, for a figure with no unit.
pub fn significant(value: f64) -> String {
    let decimals = if value.is_normal() { (3.0 - value.abs().log10().floor()).max(0.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}
