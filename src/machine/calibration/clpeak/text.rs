//! The text that clpeak prints.

use super::run::{LoggedRun, OPENCL};

pub fn read_text(log: &str) -> Vec<LoggedRun> {
    let mut runs: Vec<LoggedRun> = Vec::new();
    let mut backend = OPENCL;
    let mut platform = "";
    // The test that the lines are of, and its unit. A device's properties come before its first test.
    let mut test = None;
    for line in log.lines().map(str::trim) {
        let labelled = line.split_once(':');
        match labelled.map(|(label, value)| (without_number(label), value)) {
            Some(("Backend", name)) => {
                backend = name;
                platform = "";
            }
            Some(("Platform", name)) => platform = name,
            Some(("Device", name)) => {
                runs.push(LoggedRun::new(backend, platform, name));
                test = None;
            }
            _ => {
                let Some(run) = runs.last_mut() else { continue };
                match as_heading(line) {
                    Some(heading) => test = Some(heading),
                    None => read_line(run, test, line),
                }
            }
        }
    }
    runs
}

fn read_line(run: &mut LoggedRun, test: Option<(&str, &str)>, line: &str) {
    if line.starts_with("No ") && line.contains("support") {
        return run.add_unsupported(line);
    }
    match (test, line.split_once(':')) {
        (Some((test, _)), _) if line.contains("[unsupported]") => run.add_unsupported(test),
        // Before version 2, this test had no heading.
        (_, Some((label, value))) if label.trim() == "Kernel launch latency" => {
            run.add_reading(label, "dispatch", value, "us");
        }
        (Some((test, unit)), Some((metric, value))) => run.add_reading(test, metric, value, unit),
        (None, Some((name, value))) => run.add_property(name, value),
        (_, None) => {}
    }
}

/// `Device 0` is `Device`.
fn without_number(label: &str) -> &str {
    label.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == ' ')
}

/// A test's name and its unit, from a line such as `Global memory bandwidth (GBPS)`.
fn as_heading(line: &str) -> Option<(&str, &str)> {
    let (name, unit) = line.strip_suffix(')')?.rsplit_once(" (")?;
    let is_unit = unit.chars().all(|letter| letter.is_ascii_uppercase());
    (is_unit && !name.contains(" : ")).then_some((name, unit))
}
