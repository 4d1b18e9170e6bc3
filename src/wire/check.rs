//! The answer of `check`.

use serde::Serialize;

use super::failure::Failure;
use super::findings::Finding;
use super::rounded;
use crate::app::{self, Check};
use crate::baseline::{Cause, Change, Entry, Status};
use crate::hardware::DeviceKind;

#[derive(Serialize)]
pub struct CheckResponse {
    pub passed: bool,
    pub platform: String,
    pub model: String,
    /// How the model, the estimate or the platform differs from the baseline's. Null where they do not.
    pub other_predictor: Option<String>,
    pub kernels: Vec<CheckedKernel>,
    /// The files that have no answer.
    pub failures: Vec<FileFailure>,
}

#[derive(Serialize)]
pub struct CheckedKernel {
    pub name: String,
    /// Null unless it is compared with a kernel of another name.
    pub renamed_from: Option<String>,
    pub file: String,
    /// Null for a kernel that was removed.
    pub line: Option<u32>,
    pub passed: bool,
    pub status: Status,
    pub cause: Cause,
    pub device: DeviceKind,
    pub seconds_before: Option<f64>,
    pub seconds: Option<f64>,
    pub launch_changed: bool,
    /// Why the device cannot run the launch.
    pub obstacle: Option<String>,
    pub findings: Vec<CheckedFinding>,
}

#[derive(Serialize)]
pub struct CheckedFinding {
    /// It always names its file.
    #[serde(flatten)]
    pub finding: Finding,
    pub new: bool,
}

#[derive(Serialize)]
pub struct FileFailure {
    pub file: String,
    #[serde(flatten)]
    pub failure: Failure,
}

impl From<&Check> for CheckResponse {
    fn from(Check { predictor, kernels, comparison, failures, .. }: &Check) -> Self {
        let present = kernels.iter().zip(&comparison.changes);
        let mut kernels: Vec<_> = present.map(|(kernel, change)| CheckedKernel::new(kernel, change)).collect();
        kernels.extend(comparison.removed.iter().map(CheckedKernel::removed));
        let failures: Vec<_> = failures
            .iter()
            .map(|(path, error)| FileFailure { file: path.to_string_lossy().into(), failure: error.into() })
            .collect();
        CheckResponse {
            passed: failures.is_empty() && kernels.iter().all(|kernel| kernel.passed),
            platform: predictor.platform.clone(),
            model: predictor.model.clone(),
            other_predictor: comparison.other_predictor.clone(),
            kernels,
            failures,
        }
    }
}

impl CheckedKernel {
    fn new(kernel: &app::CheckedKernel, change: &Change) -> Self {
        let now = &kernel.entry;
        let files = &kernel.prediction.analysis.files;
        let position = kernel.analysis().position;
        let checked = |(index, found)| {
            let mut finding = Finding::new(files, found);
            finding.place.file.get_or_insert_with(|| files[0].clone());
            CheckedFinding { finding, new: change.new_findings.contains(&index) }
        };
        let before = change.before.as_ref();
        CheckedKernel {
            name: now.name.clone(),
            renamed_from: before.map(|before| before.name.clone()).filter(|name| *name != now.name),
            file: files[position.file as usize].clone(),
            line: Some(position.line),
            passed: !change.fails(),
            status: change.status,
            cause: change.cause,
            device: now.device,
            seconds_before: before.and_then(|before| before.seconds),
            seconds: now.seconds.map(rounded),
            launch_changed: before.is_some_and(|before| before.full_launch != now.full_launch),
            obstacle: kernel.obstacle(),
            findings: kernel.findings().iter().enumerate().map(checked).collect(),
        }
    }

    fn removed(before: &Entry) -> Self {
        CheckedKernel {
            name: before.name.clone(),
            renamed_from: None,
            file: before.file.clone(),
            line: None,
            passed: true,
            status: Status::Removed,
            cause: Cause::Kernel,
            device: before.device,
            seconds_before: before.seconds,
            seconds: None,
            launch_changed: false,
            obstacle: None,
            findings: Vec::new(),
        }
    }

    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|checked| checked.new).map(|checked| &checked.finding)
    }
}
