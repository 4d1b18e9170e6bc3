//! `report`: what a recorded program would take on each platform, and where that time would go.

mod copies;
mod doubts;
mod extract;
mod kernels;
mod needless;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

pub(super) use self::copies::copy_seconds;
pub use self::copies::{CopyCost, CopyCosts};
pub use self::extract::extract;
pub use self::kernels::KernelCost;
pub use self::needless::Needless;
use super::recorded::AnalysedRecording;
use super::{Call, Error, Project};
use crate::hardware::{DeviceKind, Platform, Product};
use crate::machine::recording::Action;

pub struct Report {
    pub recorded: AnalysedRecording,
    /// There is at least one.
    pub forecasts: Vec<Forecast>,
    /// They hold for every platform.
    pub warnings: Vec<String>,
}

/// The program on one device, with its commands one after another.
pub struct Forecast {
    /// Its target runs everything.
    pub platform: Platform,
    /// The costliest comes first.
    pub kernels: Vec<KernelCost>,
    pub copies: CopyCosts,
    /// The costliest comes first.
    pub needless: Vec<Needless>,
    /// For each of the recording's commands, the time of one.
    command_seconds: Vec<f64>,
}

/// One command of the timeline.
pub struct Span {
    pub command: usize,
    pub start: f64,
    pub end: f64,
}

/// With no name, the platform is that of the current folder. `kind` chooses the device of each.
pub fn report(call: &Call, path: &Path, names: &[String], kind: Option<DeviceKind>) -> Result<Report, Error> {
    let project = Project::find(Path::new("."))?;
    let names = if names.is_empty() { vec![None] } else { names.iter().map(|name| Some(name.as_str())).collect() };
    let platforms: Vec<Platform> =
        names.into_iter().map(|name| aimed_at(project.platform(name)?, kind)).try_collect()?;
    let targets = platforms.iter().map(Platform::target);
    let devices = targets.chain(platforms.iter().map(|platform| &platform.cpu)).collect_vec();
    let recorded = AnalysedRecording::read(call, path, &devices)?;

    let wasted = needless::find(&recorded);
    let forecast = |platform| Forecast::new(call, &recorded, platform, &wasted);
    let forecasts = platforms.into_iter().map(forecast).try_collect()?;
    Ok(Report { warnings: warnings(&recorded), recorded, forecasts })
}

/// The files that these platforms may be read from. No result may be written over one.
pub fn report_settings_files(names: &[String]) -> Vec<PathBuf> {
    let here = Path::new(".");
    let project = Project::find(here).unwrap_or_default();
    let names = names.iter().map(|name| Some(name.as_str())).chain([None]);
    names.flat_map(|name| project.settings_files(here, name)).collect()
}

/// A platform whose target is the wanted device. That is its GPU, unless the platform was named after its CPU alone.
fn aimed_at(mut platform: Platform, kind: Option<DeviceKind>) -> Result<Platform, Error> {
    let names_product = Product::with_id(&platform.name).is_some_and(|product| product.kind() == DeviceKind::Cpu);
    let is_named_after_cpu = names_product || platform.name == platform.cpu.name;
    match kind {
        Some(DeviceKind::Gpu) if platform.gpu.is_none() => {
            return Err(Error::BadQuestion(format!("the platform {} has no GPU", platform.name)));
        }
        Some(DeviceKind::Cpu) => platform.gpu = None,
        None if is_named_after_cpu => platform.gpu = None,
        _ => {}
    }
    Ok(platform)
}

fn warnings(recorded: &AnalysedRecording) -> Vec<String> {
    let mut warnings = Vec::from_iter(recorded.damage());
    let recording = &recorded.recording;
    for kernel in &recorded.kernels {
        if kernel.commands.iter().any(|&command| recording.commands[command].is_sampled) {
            let name = &kernel.name;
            warnings.push(format!("`{name}` has so many different launches that a sample stands for the later ones"));
        }
    }
    warnings
}

impl Forecast {
    fn new(
        call: &Call,
        recorded: &AnalysedRecording,
        platform: Platform,
        wasted: &needless::Wasted,
    ) -> Result<Self, Error> {
        let cost = |kernel| KernelCost::new(call, recorded, kernel, &platform);
        let mut kernels: Vec<KernelCost> =
            (0..recorded.kernels.len()).into_par_iter().map(cost).collect::<Result<_, _>>()?;
        kernels.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));

        // As in a plan, the kernel with the most data decides the correction of the link.
        let mut target = platform.target().clone();
        let largest = kernels.iter().max_by(|a, b| a.data_bytes.total_cmp(&b.data_bytes));
        if let Some(factors) = largest.and_then(|kernel| kernel.copy_factors) {
            target.link = target.link.map(|link| link.slowed(factors));
        }

        let recording = &recorded.recording;
        let of_copy = |action: &Action| match action {
            Action::Copy(copy) => copy_seconds(copy, &target),
            Action::Launch(_) => 0.0,
        };
        let mut command_seconds = recording.commands.iter().map(|command| of_copy(&command.action)).collect_vec();
        for &(command, seconds) in kernels.iter().flat_map(|kernel| &kernel.each) {
            command_seconds[command] = seconds;
        }
        let copies = CopyCosts::new(recording, &command_seconds);
        let needless = needless::priced(wasted, recording, &command_seconds);
        Ok(Forecast { platform, kernels, copies, needless, command_seconds })
    }

    pub fn kernel_seconds(&self) -> f64 {
        self.kernels.iter().map(|kernel| kernel.seconds).sum()
    }

    pub fn seconds(&self) -> f64 {
        self.kernel_seconds() + self.copies.seconds()
    }

    /// How many times as fast the whole program would be without this much of its time.
    pub fn speedup_without(&self, saved_seconds: f64) -> f64 {
        let left = self.seconds() - saved_seconds;
        if left > 0.0 { self.seconds() / left } else { 1.0 }
    }

    /// One for each reason that launches have no time, one for those that were changed to get a time, and one for each
    /// time that is in doubt.
    pub fn warnings(&self, recorded: &AnalysedRecording) -> Vec<String> {
        let name = |cost: &KernelCost| format!("`{}`", recorded.kernels[cost.kernel].name);
        let mut names_by_problem = IndexMap::<&str, Vec<String>>::new();
        for cost in &self.kernels {
            if let Some(problem) = &cost.problem {
                names_by_problem.entry(problem).or_default().push(name(cost));
            }
        }
        let mut warnings = Vec::new();
        for (problem, names) in names_by_problem {
            warnings.push(format!("launches of {} are left out: {problem}", names.join(", ")));
        }
        let regrouped = self.kernels.iter().filter(|cost| cost.has_other_group).map(name).join(", ");
        if !regrouped.is_empty() {
            let device = &self.platform.target().name;
            warnings
                .push(format!("the recorded groups of {regrouped} are too large for {device}, so usual ones stand in"));
        }
        warnings.extend(doubts::find(recorded, self));
        warnings
    }

    /// The place of the process whose ordered commands take longest.
    pub fn longest_process(&self, recorded: &AnalysedRecording) -> usize {
        let processes = &recorded.recording.processes;
        let length =
            |process: usize| processes[process].order.iter().map(|&command| self.command_seconds[command]).sum();
        (0..processes.len()).map(length).position_max_by(f64::total_cmp).unwrap_or(0)
    }

    /// The ordered commands of that process.
    pub fn timeline(&self, recorded: &AnalysedRecording) -> Vec<Span> {
        let process = &recorded.recording.processes[self.longest_process(recorded)];
        let mut end = 0.0;
        let mut spans = Vec::new();
        for &command in process.order.iter().filter(|&&command| self.command_seconds[command] > 0.0) {
            let start = end;
            end += self.command_seconds[command];
            spans.push(Span { command, start, end });
        }
        spans
    }
}
