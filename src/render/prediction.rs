//! The answer of `predict`, for a terminal.

use std::path::Path;

use super::terminal::{BOLD, DIM, fields, plain};
use super::{findings, phrases};
use crate::wire::{KernelPrediction, PlatformName, PredictResponse};

/// More assumptions than this are left to `explain` and `--json`.
const SHOWN_ASSUMPTIONS: usize = 6;
const SHOWN_FINDINGS: usize = 3;

pub fn platform_line(platform: &PlatformName) -> String {
    format!("{DIM}{}{DIM:#}\n", plain(&phrases::platform(platform)))
}

/// `path` is that of the source.
pub fn verdicts(path: &Path, response: &PredictResponse) -> String {
    response.kernels.iter().map(|kernel| short_verdict(path, kernel)).collect()
}

pub(super) fn short_verdict(path: &Path, kernel: &KernelPrediction) -> String {
    verdict(path, kernel, SHOWN_ASSUMPTIONS, SHOWN_FINDINGS)
}

pub(super) fn verdict(path: &Path, kernel: &KernelPrediction, most_assumptions: usize, most_findings: usize) -> String {
    let title = title(path, kernel);
    let changes = fields(findings::changes(kernel, most_findings));
    format!("\n{title}\n{}{changes}", fields(phrases::verdict(kernel, most_assumptions)))
}

pub(super) fn title(path: &Path, kernel: &KernelPrediction) -> String {
    let file = kernel.place.file.clone().unwrap_or_else(|| path.display().to_string());
    format!("{BOLD}{}{BOLD:#}  {DIM}{}:{}{DIM:#}", plain(&kernel.name), plain(&file), kernel.place.line)
}
