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
