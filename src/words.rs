//! Counts as messages say them.

use num_traits::AsPrimitive;

/// A whole number, in words where it is long.
pub fn amount(count: f64) -> String {
    match count {
        1e9.. => format!("{:.1} billion", count / 1e9),
        1e6.. => format!("{:.1} million", count / 1e6),
        _ => format!("{count:.0}"),
    }
}

/// As in "1 block" and "2 blocks".
pub fn counted(count: impl AsPrimitive<f64>, noun: &str) -> String {
    let count = count.as_();
    let noun = match noun {
        _ if count.round() == 1.0 => noun.into(),
        "copy" => "copies".into(),
        "launch" => "launches".into(),
        _ => format!("{noun}s"),
    };
    format!("{} {noun}", amount(count))
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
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
