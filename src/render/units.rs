//! Numbers as people read them.

pub fn seconds(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", digits(seconds * 1e6)),
        ..1.0 => format!("{} ms", digits(seconds * 1e3)),
        _ => format!("{} s", digits(seconds)),
    }
}

pub fn bytes(bytes: f64) -> String {
    prefixed(bytes, "B")
}

/// With a decimal prefix, as in `2.1 Mflop`.
pub fn prefixed(amount: f64, unit: &str) -> String {
    let power = (amount.max(1.0).log10() / 3.0).floor().min(6.0);
    format!("{} {}{unit}", digits(amount / 1e3_f64.powf(power)), ["", "k", "M", "G", "T", "P", "E"][power as usize])
}

/// Two or three significant digits, and no trailing zeros.
pub fn digits(value: f64) -> String {
    let decimals = match value {
        1e6.. => return format!("{value:.1e}"),
        100.0.. => return format!("{value:.0}"),
        1.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
}

/// Four significant digits, for a figure with no unit.
pub fn significant(value: f64) -> String {
    let decimals = if value.is_normal() { (3.0 - value.abs().log10().floor()).max(0.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}
