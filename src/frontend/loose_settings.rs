//! Tells a launch in another notation, such as `--global 1024`, from prose.

use itertools::Itertools;

/// The settings that take a value, as a launch comment spells them.
const KEYS: [&str; 11] =
    ["global", "local", "grid", "block", "data_bytes", "shared_bytes", "arg", "args", "trips", "share", "shares"];

/// The text as a launch comment would have it, if it holds only settings or starts with a size or the like.
pub fn loose_settings(text: &str) -> Option<String> {
    let tightened = text.split('=').map(str::trim).join("=").split(',').map(str::trim).join(",");
    let mut words = tightened.split_whitespace().map(without_dashes);
    let mut settings = Vec::new();
    while let Some(word) = words.next() {
        let value = if KEYS.contains(&word.as_str()) { words.next() } else { None };
        settings.push(match value {
            Some(value) => format!("{word}={value}"),
            None => word,
        });
    }
    let first = settings.first()?;
    let is_key = |key: &str| KEYS.contains(&key) && text.contains(['=', '-']);
    let starts_with_key = is_setting(first) && first.split_once('=').is_some_and(|(key, _)| is_key(key));
    (starts_with_key || settings.iter().all(|word| is_setting(word))).then(|| settings.join(" "))
}

fn without_dashes(word: &str) -> String {
    match word.trim_start_matches("--") {
        "no-resident" => "resident=false".into(),
        name => name.replacen("-bytes", "_bytes", 1),
    }
}

fn is_setting(word: &str) -> bool {
    let Some((_, value)) = word.rsplit_once('=') else { return word == "resident" };
    let is_number = value.trim_start_matches(['-', '.']).starts_with(|first: char| first.is_ascii_digit());
    let is_plain = word.chars().all(|letter| letter.is_alphanumeric() || "_.,=@+-×".contains(letter));
    is_plain && (is_number || matches!(value, "true" | "false"))
}
