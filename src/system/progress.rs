//! The progress bar of every long job.

use indicatif::{ProgressBar, ProgressStyle};

/// Drawn on standard error, and only when that is a terminal.
pub fn progress_bar(stage: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:>12} {bar:30} {pos}/{len} {eta:>4} {wide_msg}")
        .expect("the template is valid");
    ProgressBar::new(steps as u64).with_style(style).with_prefix(stage)
}
