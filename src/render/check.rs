//! The answer of `check`, for a terminal and for a pull request.

use std::path::Path;

use itertools::Itertools;

use super::table::Table;
use super::terminal::{BOLD, fields, plain};
use super::units;
use crate::baseline::{Cause, Status};
use crate::wire::{CheckResponse, CheckedKernel};
use crate::words::counted;

/// A pull request's table has at most this many kernels, and as many files that failed.
const MAX_ROWS: usize = 20;

pub fn for_terminal(response: &CheckResponse) -> String {
    let rows = noteworthy(response);
    let mut text = table(&rows, plain);
    for kernel in rows.iter().filter(|kernel| !kernel.passed) {
        for finding in kernel.new_findings() {
            text += &format!("{BOLD}{}{BOLD:#}  {}\n", plain(&kernel.name), plain(&finding.place.to_string()));
            let gain = format!("about {}× as fast without it", units::digits(finding.speedup));
            let cause = format!("{}: {}", finding.code, finding.message);
            text += &fields([("new", cause), ("fix", finding.fix.clone()), ("gain", gain)]);
            text += "\n";
        }
    }
    text + &format!("{BOLD}{}{BOLD:#}\n", plain(&headline(response))) + &plain(&advice(response, str::to_owned))
}

pub fn as_markdown(response: &CheckResponse) -> String {
    let rows = noteworthy(response);
    let shown = &rows[..rows.len().min(MAX_ROWS)];
    let mut text = format!("### kerncast\n\n{}\n\n{}", escaped(&headline(response)), table(shown, escaped));
    if rows.len() > shown.len() {
        text += &format!("The table leaves out {}.\n\n", counted(rows.len() - shown.len(), "kernel"));
    }
    for failed in response.failures.iter().take(MAX_ROWS) {
        text += &format!("{}: {}\n\n", escaped(&failed.file), escaped(&failed.failure.error.message));
    }
    text + &advice(response, escaped)
}

pub fn recorded(baseline: &Path, response: &CheckResponse) -> String {
    let kernels = counted(checked_count(response), "kernel");
    plain(&format!("Recorded {kernels} on {} in {}.\n", response.platform, baseline.display()))
}

/// What became of the kernel's time, in a few words. There is nothing to say where it stayed the same.
pub(super) fn time_change(kernel: &CheckedKernel) -> Option<String> {
    let change = match (kernel.status, slowdown(kernel)) {
        (Status::Unchanged, _) => return None,
        (Status::Slower, Some(ratio @ ..2.0)) => format!("{}% slower", units::digits(100.0 * (ratio - 1.0))),
        (Status::Slower | Status::Faster, Some(ratio @ 1.0..)) => format!("{}× as slow", units::digits(ratio)),
        (Status::Slower | Status::Faster, Some(ratio)) => format!("{:.2}× as fast", 1.0 / ratio),
        (Status::Slower | Status::Faster, None) => "can run now".into(),
        (Status::CannotRun, _) => format!("cannot run: {}", kernel.obstacle.as_deref().unwrap_or_default()),
        (Status::Added, _) => "added".into(),
        (Status::Removed, _) => "removed".into(),
    };
    Some(if kernel.launch_changed { format!("{change}, with another launch") } else { change })
}

/// The kernels that fail come first, and among equals those that slowed down most.
fn noteworthy(response: &CheckResponse) -> Vec<&CheckedKernel> {
    let has_changed = |kernel: &&CheckedKernel| {
        kernel.status != Status::Unchanged || kernel.renamed_from.is_some() || kernel.new_findings().count() > 0
    };
    let ratio = |kernel: &CheckedKernel| slowdown(kernel).unwrap_or(1.0);
    let changed = response.kernels.iter().filter(|kernel| !kernel.passed || has_changed(kernel));
    changed.sorted_by(|a, b| a.passed.cmp(&b.passed).then(ratio(b).total_cmp(&ratio(a)))).collect()
}

/// The kernel's time over its time in the baseline.
fn slowdown(kernel: &CheckedKernel) -> Option<f64> {
    Some(kernel.seconds? / kernel.seconds_before?)
}

/// `quote` makes the user's text safe to show.
fn table(kernels: &[&CheckedKernel], quote: impl Fn(&str) -> String) -> String {
    if kernels.is_empty() {
        return String::new();
    }
    let mut table = Table::new(["Kernel", "File", "Before", "Now", "Change", "Result"]);
    for kernel in kernels {
        let renaming = kernel.renamed_from.iter().map(|name| format!("renamed from {name}"));
        let findings =
            kernel.new_findings().map(|finding| format!("new {} at line {}", finding.code, finding.place.line));
        let result = match (kernel.passed, kernel.cause) {
            (true, Cause::Predictor) => "passes: the kernel is as it was",
            (true, _) => "passes",
            (false, Cause::Unknown) => "cannot be compared",
            (false, _) => "fails",
        };
        table.row([
            quote(&kernel.name),
            quote(&kernel.file),
            kernel.seconds_before.map(units::seconds).unwrap_or_default(),
            kernel.seconds.map(units::seconds).unwrap_or_default(),
            quote(&renaming.chain(time_change(kernel)).chain(findings).join("; ")),
            result.into(),
        ]);
    }
    format!("{table}\n")
}

fn headline(response: &CheckResponse) -> String {
    let checked = checked_count(response);
    let passed = checked - response.kernels.iter().filter(|kernel| !kernel.passed).count();
    let verb = if passed == 1 || checked == 1 { "passes" } else { "pass" };
    let kernels = format!("{passed} of {} {verb} on {}.", counted(checked, "kernel"), response.platform);
    match response.failures.len() {
        0 => kernels,
        files => format!("{kernels} There is no answer for {}.", counted(files, "file")),
    }
}

fn advice(response: &CheckResponse, quote: impl Fn(&str) -> String) -> String {
    let is_unclear = |kernel: &CheckedKernel| kernel.cause == Cause::Unknown;
    let remedy = if response.kernels.iter().any(is_unclear) {
        "So the effect of an edit is unknown. Run `--update` on the code as it was before the edit, and check again."
    } else if response.kernels.iter().any(|kernel| !kernel.passed) {
        "If that is as meant, run the check with `--update`, and commit the baseline."
    } else if response.other_predictor.is_some() || !noteworthy(response).is_empty() {
        "Run the check with `--update` and commit the baseline, so that later changes are compared with today."
    } else {
        return String::new();
    };
    match &response.other_predictor {
        Some(difference) => format!("The predictions themselves may differ: {}. {remedy}\n", quote(difference)),
        None => format!("{remedy}\n"),
    }
}

fn checked_count(response: &CheckResponse) -> usize {
    response.kernels.iter().filter(|kernel| kernel.status != Status::Removed).count()
}

/// The text on one line, with nothing in it that Markdown would act on.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for letter in plain(text).replace('\n', " ").chars() {
        if "\\`*_[]<>|~&#!$@".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
