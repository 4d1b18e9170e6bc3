//! The answer for a folder: a line for each kernel with the slowest first, and then their verdicts in that order.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::prediction::{platform_line, short_verdict};
use super::terminal::{DIM, plain};
use super::{findings, units};
use crate::wire::{KernelPrediction, PlatformName, PredictResponse};
use crate::workload::Guess;

/// A line names no more flags than this.
const MOST_FLAGS: usize = 3;
/// A longer name or place does not widen its column for all the others.
const WIDEST_COLUMN: usize = 56;
const HEADINGS: [&str; 6] = ["time", "on", "kernel", "place", "largest gain", "guessed; settle it with"];

struct Entry<'a> {
    path: &'a Path,
    platform: &'a PlatformName,
    kernel: &'a KernelPrediction,
}

/// Each response comes with the path of its source.
pub fn overview(files: &[(PathBuf, PredictResponse)]) -> String {
    let mut entries = Vec::new();
    for (path, PredictResponse { platform, kernels, .. }) in files {
        entries.extend(kernels.iter().map(|kernel| Entry { path, platform, kernel }));
    }
    // A kernel that no device can run needs attention most.
    entries.sort_by(|a, b| b.seconds().unwrap_or(f64::MAX).total_cmp(&a.seconds().unwrap_or(f64::MAX)));
    let Some(first) = entries.first() else { return String::new() };

    let mut text = platform_line(first.platform) + "\n" + &ranking(&entries);
    let mut last_platform = &first.platform.name;
    for Entry { path, platform, kernel } in &entries {
        if platform.name != *last_platform {
            last_platform = &platform.name;
            text += &format!("\n{}", platform_line(platform));
        }
        text += &short_verdict(path, kernel);
    }
    text
}

fn ranking(entries: &[Entry]) -> String {
    let rows = entries.iter().map(Entry::cells).collect_vec();
    // A column that is empty in every line is left out.
    let columns = (0..HEADINGS.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect_vec();
    let width = |&column: &usize| {
        let lengths = rows.iter().map(|row| row[column].chars().count()).filter(|&length| length <= WIDEST_COLUMN);
        lengths.fold(HEADINGS[column].len(), usize::max)
    };
    let widths = columns.iter().map(width).collect_vec();
    let line = |cells: &[String; 6]| {
        let padded = |(&column, &width): (&usize, &usize)| match column {
            0 => format!("{:>width$}", cells[column]),
            _ => format!("{:width$}", cells[column]),
        };
        columns.iter().zip(&widths).map(padded).join("  ").trim_end().to_owned()
    };
    let headings = format!("  {DIM}{}{DIM:#}\n", line(&HEADINGS.map(String::from)));
    rows.iter().fold(headings, |text, row| text + "  " + &line(row) + "\n")
}

impl Entry<'_> {
    /// The time on the advised device, without the copies.
    fn seconds(&self) -> Option<f64> {
        let KernelPrediction { time, mapping, .. } = self.kernel;
        let on_device = if mapping.device == "gpu" { time.gpu } else { time.cpu };
        on_device.map(|time| time.seconds)
    }

    /// Its cells, in the order of the headings.
    fn cells(&self) -> [String; 6] {
        let kernel = self.kernel;
        let file = kernel.place.file.clone().unwrap_or_else(|| self.path.display().to_string());
        let device = findings::other_device(kernel);
        let finding = kernel.findings.first();
        let mut flags = kernel.guesses.iter().take(MOST_FLAGS).map(|guess| flag(kernel, guess)).join(" ");
        if kernel.guesses.len() > MOST_FLAGS {
            flags += " …";
        }
        let cells = [
            self.seconds().map_or("-".into(), units::seconds),
            kernel.mapping.device.to_uppercase(),
            kernel.name.clone(),
            format!("{file}:{}", kernel.place.line),
            finding
                .map(|finding| format!("{} {}{device}", findings::gain(finding.speedup), finding.code))
                .unwrap_or_default(),
            flags,
        ];
        cells.map(|cell| plain(&cell).replace('\n', " "))
    }
}

fn flag(kernel: &KernelPrediction, guess: &Guess) -> String {
    let has_grid = kernel.launch.grid.is_some();
    match guess {
        Guess::Size => if has_grid { "--grid" } else { "--global" }.into(),
        Guess::Group => if has_grid { "--block" } else { "--local" }.into(),
        Guess::Argument(name) => format!("--arg {name}=N"),
        Guess::Trips(line) => format!("--trips {line}=N"),
        Guess::Share(line) => format!("--share {line}=P"),
    }
}
