//! A launch as people type it: in flags, in a query string, or in a comment beside the kernel.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Launch, Scalar};

/// An OpenCL kernel's comment may use these keys for its scalar arguments, as it could before they were settings.
const CUDA_KEYS: [&str; 3] = ["grid", "block", "shared_bytes"];

impl Launch {
    /// Adds one setting, such as `global` with `1024,768`. Says whether `key` names a setting.
    pub(crate) fn read_setting(&mut self, key: &str, value: &str) -> Result<bool, String> {
        match key {
            "global" => set_sizes(key, &mut self.global, parse_sizes(value)?)?,
            "local" => set_sizes(key, &mut self.local, parse_sizes(value)?)?,
            "grid" => set_sizes(key, &mut self.grid, parse_sizes(value)?)?,
            "block" => set_sizes(key, &mut self.block, parse_sizes(value)?)?,
            "shared_bytes" => set_once(key, &mut self.shared_bytes, parse_count(value)?)?,
            "data_bytes" => set_once(key, &mut self.data_bytes, parse_count(value)?)?,
            "resident" => set_once(key, &mut self.resident, parse_switch(value)?)?,
            "arg" | "args" => {
                for assignment in value.split(',') {
                    self.add_argument(parse_argument(assignment)?)?;
                }
            }
            "trips" => {
                for assignment in value.split(',') {
                    self.add_trips(parse_line_value(assignment)?)?;
                }
            }
            "share" | "shares" => {
                for assignment in value.split(',') {
                    self.add_share(parse_line_value(assignment)?)?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(crate) fn add_argument(&mut self, (name, value): (String, Scalar)) -> Result<(), String> {
        let what = format!("the argument `{name}`");
        refuse_change(&what, self.args.insert(name, value), value)
    }

    pub(crate) fn add_trips(&mut self, line_value: (u32, f64)) -> Result<(), String> {
        add_for_line("the trip count", &mut self.trips, line_value)
    }

    pub(crate) fn add_share(&mut self, line_value: (u32, f64)) -> Result<(), String> {
        add_for_line("the share", &mut self.shares, line_value)
    }

    /// Adds what a comment such as `global=1024,1024 local=16,16 n=1024` says.
    pub(crate) fn read_comment(
        &mut self,
        comment: &str,
        is_opencl_argument: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        for word in comment_words(comment) {
            let (key, value) = word.split_once('=').unwrap_or((&word, ""));
            // A kernel may have an argument that is called `trips`, and then its value is no assignment.
            let takes_assignments = matches!(key, "arg" | "args" | "trips" | "share" | "shares");
            let is_argument =
                takes_assignments && !value.contains('=') || CUDA_KEYS.contains(&key) && is_opencl_argument(key);
            if is_argument || !self.read_setting(key, value)? {
                self.add_argument(parse_argument(&word)?)?;
            }
        }
        Ok(())
    }

    /// The sizes, the arguments and the data, as [`Launch::read_comment`] reads them.
    pub(crate) fn to_comment(&self) -> String {
        let mut words = Vec::new();
        for (key, sizes) in
            [("global", &self.global), ("local", &self.local), ("grid", &self.grid), ("block", &self.block)]
        {
            if !sizes.is_empty() {
                words.push(format!("{key}={}", sizes.iter().join(",")));
            }
        }
        if let Some(bytes) = self.shared_bytes {
            words.push(format!("shared_bytes={bytes}"));
        }
        for (name, value) in self.args.iter() {
            let is_setting = matches!(name, "global" | "local" | "data_bytes" | "resident")
                || CUDA_KEYS.contains(&name) && !self.grid.is_empty();
            let prefix = if is_setting { "arg=" } else { "" };
            words.push(format!("{prefix}{name}={value}"));
        }
        if let Some(bytes) = self.data_bytes {
            words.push(format!("data_bytes={bytes}"));
        }
        match self.resident {
            Some(true) => words.push("resident".into()),
            Some(false) => words.push("resident=false".into()),
            None => {}
        }
        words.join(" ")
    }
}

/// People put spaces around `=` and after a comma, and commas between the words.
fn comment_words(comment: &str) -> Vec<String> {
    let tightened = comment.split('=').map(str::trim).join("=");
    let mut spaced = String::new();
    for piece in tightened.split(',').map(str::trim) {
        let continues_list = !spaced.is_empty() && piece.starts_with(|first: char| first.is_ascii_digit());
        spaced.push(if continues_list { ',' } else { ' ' });
        spaced.push_str(piece);
    }
    spaced.split_whitespace().map(String::from).collect()
}

fn set_sizes(key: &str, sizes: &mut Vec<u64>, new: Vec<u64>) -> Result<(), String> {
    let earlier = std::mem::replace(sizes, new);
    refuse_change(&format!("`{key}`"), Some(&earlier).filter(|earlier| !earlier.is_empty()), sizes)
}

fn set_once<T: PartialEq + Copy>(key: &str, slot: &mut Option<T>, value: T) -> Result<(), String> {
    refuse_change(&format!("`{key}`"), slot.replace(value), value)
}

fn add_for_line(what: &str, by_line: &mut BTreeMap<u32, f64>, (line, value): (u32, f64)) -> Result<(), String> {
    refuse_change(&format!("{what} for line {line}"), by_line.insert(line, value), value)
}

/// Of two different values, one would be silently dropped.
fn refuse_change<T: PartialEq>(what: &str, earlier: Option<T>, new: T) -> Result<(), String> {
    match earlier {
        Some(earlier) if earlier != new => Err(format!("{what} is given twice, with different values")),
        _ => Ok(()),
    }
}

/// A switch that is merely named is on.
pub fn parse_switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "" | "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err(format!("give true or false, not `{text}`")),
    }
}

/// Reads `1024,768`, or `1024x768`.
pub fn parse_sizes(text: &str) -> Result<Vec<u64>, String> {
    let is_hexadecimal = text.split(',').any(|size| size.trim().to_ascii_lowercase().starts_with("0x"));
    let separators: &[char] = if is_hexadecimal { &[','] } else { &[',', 'x', 'X', '×'] };
    let sizes = text.split(separators).map(str::trim).collect_vec();
    let is_padded = |size: &&str| size.len() == 3 && size.starts_with('0') && size.bytes().all(|b| b.is_ascii_digit());
    if sizes[1..].iter().any(is_padded) {
        return Err(format!(
            "`{text}` has commas between its thousands, but a comma starts the next number; write {}",
            sizes.concat()
        ));
    }
    sizes.into_iter().map(parse_count).collect()
}

/// Reads a whole number from zero up, also as `1e6` or `1_000_000`.
pub fn parse_count(text: &str) -> Result<u64, String> {
    if text.trim().ends_with(".000") {
        return Err(format!("`{text}` may have a point between its thousands; write it with digits alone"));
    }
    let whole = text.parse::<Scalar>().ok().and_then(Scalar::to_integer);
    whole.and_then(|whole| u64::try_from(whole).ok()).ok_or_else(|| format!("`{text}` is not a whole number"))
}

/// Reads `NAME=NUMBER`.
pub fn parse_argument(text: &str) -> Result<(String, Scalar), String> {
    let (name, value) = text.split_once('=').ok_or_else(|| format!("`{text}` has no `=` and value"))?;
    let value = value.parse().map_err(|_| format!("the value of `{name}` is not a number: `{value}`"))?;
    Ok((name.trim().into(), value))
}

/// Reads `LINE=NUMBER`.
pub fn parse_line_value(text: &str) -> Result<(u32, f64), String> {
    let (line, value) = parse_argument(text)?;
    let line = line.parse().map_err(|_| format!("`{line}` is not a line number"))?;
    Ok((line, value.to_float()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_comment(comment: &str, expected: Result<&str, &str>) {
        let mut launch = Launch::default();
        let read = launch.read_comment(comment, |_| false).map(|()| launch.to_comment());
        assert_eq!(read.as_deref().map_err(String::as_str), expected);
    }

    #[test]
    fn sizes_are_read_as_people_type_them() {
        assert_eq!(parse_sizes("1e6, 0x10,1_000"), Ok(vec![1_000_000, 16, 1000]));
        assert_eq!(parse_sizes("1920x1080"), Ok(vec![1920, 1080]));
        for bad in ["", "1.5", "-4", "4,", "nan", "1e30", "1.000", "1,024", "18446744073709551616"] {
            assert!(parse_sizes(bad).is_err(), "{bad}");
        }
        assert!(parse_sizes("1,048,576").unwrap_err().ends_with("write 1048576"));
    }

    #[test]
    fn a_comment_is_read_as_people_type_it_and_written_back() {
        check_comment(
            "global = 1024, 512\tlocal=16,16, n=1e3 resident",
            Ok("global=1024,512 local=16,16 n=1000 resident"),
        );
        check_comment(
            "a=2.5f trips=7 arg=resident=3 resident=false",
            Ok("a=2.5 arg=resident=3 trips=7 resident=false"),
        );
        check_comment(
            "block=16,16 grid=4 arg=block=2 shared_bytes=1e3",
            Ok("grid=4 block=16,16 shared_bytes=1000 arg=block=2"),
        );
        check_comment("n", Err("`n` has no `=` and value"));
        check_comment("n=1 n=2", Err("the argument `n` is given twice, with different values"));
        check_comment("global=1 global=2", Err("`global` is given twice, with different values"));
    }

    #[test]
    fn a_comment_gives_trips_and_shares_by_line() {
        let mut launch = Launch::default();
        launch.read_comment("trips=7=32, 9=4 share=8=0.1", |_| false).unwrap();
        assert_eq!(launch.trips, [(7, 32.0), (9, 4.0)].into());
        assert_eq!(launch.shares, [(8, 0.1)].into());
    }
}
