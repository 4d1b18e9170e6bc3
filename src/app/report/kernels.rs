//! What all the launches of one kernel take on a device.

use indexmap::IndexMap;
use rayon::prelude::*;

use crate::advice::{Advice, Assessment, Finding, PredictedTime, Review, Setting};
use crate::app::recorded::{AnalysedRecording, recorded_launch};
use crate::app::{Call, Error};
use crate::hardware::Platform;
use crate::launch::Launch;

#[derive(Default)]
pub struct KernelCost {
    /// Its place among the recording's kernels.
    pub kernel: usize,
    /// Of the launches that have a time, from enqueueing each to its end.
    pub seconds: f64,
    /// The part of that which starting takes.
    pub launch_seconds: f64,
    /// The launches that take longer to start than to run, and what starting them takes.
    pub small_launches: u64,
    pub small_launch_seconds: f64,
    /// The launches that have no time, and why the first of them has none.
    pub left_out: u64,
    pub problem: Option<String>,
    /// The command that takes most of the time, with its repeats.
    pub costliest: Option<usize>,
    /// These are of the costliest command.
    pub assumptions: Vec<String>,
    pub findings: Vec<Finding>,
    /// For each of its commands that has a time, that of one launch.
    pub(super) each: Vec<(usize, f64)>,
}

/// The commands whose launches differ in nothing that a count depends on.
struct Alike {
    launch: Launch,
    commands: Vec<usize>,
    count: u64,
}

impl KernelCost {
    pub(super) fn new(
        call: &Call,
        recorded: &AnalysedRecording,
        place: usize,
        platform: &Platform,
    ) -> Result<Self, Error> {
        let recording = &recorded.recording;
        let kernel = &recorded.kernels[place];
        let mut cost = KernelCost { kernel: place, ..KernelCost::default() };
        let code = match &kernel.code {
            Ok(code) => code,
            Err(problem) => {
                cost.leave_out(kernel.launches(recording), problem.clone());
                return Ok(cost);
            }
        };

        let mut groups = IndexMap::<String, Alike>::new();
        for &command in &kernel.commands {
            let count = recording.commands[command].count;
            match kernel.launch(recording, command) {
                Ok(launch) => {
                    let key = format!("{:?}", code.summary().without_unused_arguments(launch.clone()));
                    let alike = groups.entry(key).or_insert(Alike { launch, commands: Vec::new(), count: 0 });
                    alike.commands.push(command);
                    alike.count = alike.count.saturating_add(count);
                }
                Err(problem) => cost.leave_out(count, problem),
            }
        }
        let groups: Vec<Alike> = groups.into_values().collect();

        let analysis = call.advisor.kernel_on(code.kernel(), platform);
        let setting = call.setting(&analysis, platform);
        let times: Vec<_> = groups.par_iter().map(|alike| time_of(call, setting, &alike.launch)).collect();
        let mut costliest: Option<(f64, &Alike)> = None;
        for (alike, time) in groups.iter().zip(times) {
            match time? {
                Ok(time) => {
                    let seconds = cost.add(alike, time);
                    costliest = costliest.filter(|&(most, _)| most >= seconds).or(Some((seconds, alike)));
                }
                Err(obstacle) => cost.leave_out(alike.count, obstacle),
            }
        }

        if let Some((_, alike)) = costliest {
            let advice = Advice::new(setting, alike.launch.clone(), &call.deadline)?;
            cost.costliest = Some(alike.commands[0]);
            cost.findings = Review::new(setting, &advice, &call.deadline)?.findings;
            cost.assumptions = advice.assumptions;
            if !recorded_launch(recording, alike.commands[0]).offset.is_empty() {
                cost.assumptions.push("the global offset is 0".into());
            }
        }
        Ok(cost)
    }

    /// What a fix would save, if it gained as much in every launch as in the costliest.
    pub fn saved_by(&self, finding: &Finding) -> f64 {
        self.seconds * (1.0 - 1.0 / finding.speedup)
    }

    /// Gives the time that was added.
    fn add(&mut self, alike: &Alike, time: PredictedTime) -> f64 {
        let count = alike.count as f64;
        self.seconds += count * time.seconds;
        self.launch_seconds += count * time.launch;
        if time.launch > time.seconds - time.launch {
            self.small_launches = self.small_launches.saturating_add(alike.count);
            self.small_launch_seconds += count * time.launch;
        }
        self.each.extend(alike.commands.iter().map(|&command| (command, time.seconds)));
        count * time.seconds
    }

    fn leave_out(&mut self, launches: u64, problem: String) {
        self.left_out = self.left_out.saturating_add(launches);
        self.problem.get_or_insert(problem);
    }
}

/// On the platform's target. The inner error says why that cannot run the launch.
fn time_of(call: &Call, setting: Setting, launch: &Launch) -> Result<Result<PredictedTime, String>, Error> {
    call.deadline.check()?;
    let summary = &setting.kernel.summary;
    let device = setting.platform.target();
    let workload = Assessment::new(summary, launch, setting.platform, &call.deadline)?;
    let workload = workload.on_each_device(setting, &call.deadline)?;
    let obstacle =
        || workload.ruled_out.on(device.kind).map(|obstacle| obstacle.describe(&device.name, summary.language));
    Ok(setting.times(&workload).on(device.kind).ok_or_else(|| obstacle().unwrap_or_default()))
}
