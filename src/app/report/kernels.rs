//! What all the launches of one kernel take on a device.

use indexmap::IndexMap;
use rayon::prelude::*;

use crate::advice::{Advice, Assessment, Finding, PredictedTime, Review, Setting};
use crate::app::recorded::{AnalysedRecording, with_usual_group};
use crate::app::{Call, Error};
use crate::hardware::{Copies, Obstacle, Platform};
use crate::launch::Launch;
use crate::workload::Basis;

/// A launch is too small if starting takes more than this share of its time.
const SMALL_LAUNCH_SHARE: f64 = 1.0 / 3.0;

#[derive(Default)]
pub struct KernelCost {
    /// Its place among the recording's kernels.
    pub kernel: usize,
    /// Of the launches that have a time, from enqueueing each to its end.
    pub seconds: f64,
    /// The part of that which starting takes.
    pub launch_seconds: f64,
    /// The launches that are too small, and what starting them takes.
    pub small_launches: u64,
    pub small_launch_seconds: f64,
    /// The launches that have no time, and why the first of them has none.
    pub left_out: u64,
    pub problem: Option<String>,
    /// Some launch has a group that is too large for the device, and a usual one stands in.
    pub has_other_group: bool,
    /// The launch that takes most of the time, with its repeats.
    pub costliest: Option<Launch>,
    /// These are of the costliest launch.
    pub assumptions: Vec<String>,
    pub assumes_trips: bool,
    pub findings: Vec<Finding>,
    pub(super) data_bytes: f64,
    /// How the platform's own measurements correct its copies to the target.
    pub(super) copy_factors: Option<Copies>,
    /// For each of its commands that has a time, that of one launch.
    pub(super) each: Vec<(usize, f64)>,
}

/// The commands whose launches differ in nothing that a count depends on.
struct Alike {
    launch: Launch,
    commands: Vec<usize>,
    count: u64,
    /// The recorded group is too large for the device, and the launch now leaves it to the driver.
    has_other_group: bool,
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
                    let alike = groups.entry(key).or_insert(Alike {
                        launch,
                        commands: Vec::new(),
                        count: 0,
                        has_other_group: false,
                    });
                    alike.commands.push(command);
                    alike.count = alike.count.saturating_add(count);
                }
                Err(problem) => cost.leave_out(count, problem),
            }
        }
        let mut groups: Vec<Alike> = groups.into_values().collect();

        let analysis = call.advisor.kernel_on(code.kernel(), platform);
        let setting = call.setting(&analysis, platform);
        let times: Vec<_> = groups.par_iter_mut().map(|alike| alike.time(call, setting)).collect();
        let mut costliest: Option<(f64, &Alike)> = None;
        for (alike, time) in groups.iter().zip(times) {
            match time? {
                Ok(time) => {
                    let seconds = cost.add(alike, time);
                    costliest = costliest.filter(|&(most, _)| most >= seconds).or(Some((seconds, alike)));
                }
                Err(obstacle) => {
                    cost.leave_out(alike.count, obstacle.describe(&platform.target().name, code.summary().language));
                }
            }
        }

        if let Some((_, alike)) = costliest {
            let advice = Advice::new(setting, alike.launch.clone(), &call.deadline)?;
            cost.costliest = Some(alike.launch.clone());
            cost.findings = Review::new(setting, &advice, &call.deadline)?.findings;
            cost.assumes_trips = advice.workload.counts.loops.iter().any(|found| found.basis == Basis::Assumed);
            cost.data_bytes = advice.workload.estimate.data_bytes;
            cost.copy_factors = setting.copy_factors(&advice.workload).map(|[_, of_gpu]| of_gpu);
            cost.assumptions = advice.assumptions;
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
        if time.launch > SMALL_LAUNCH_SHARE * time.seconds {
            self.small_launches = self.small_launches.saturating_add(alike.count);
            self.small_launch_seconds += count * time.launch;
        }
        self.has_other_group |= alike.has_other_group;
        self.each.extend(alike.commands.iter().map(|&command| (command, time.seconds)));
        count * time.seconds
    }

    fn leave_out(&mut self, launches: u64, problem: String) {
        self.left_out = self.left_out.saturating_add(launches);
        self.problem.get_or_insert(problem);
    }
}

impl Alike {
    fn time(&mut self, call: &Call, setting: Setting) -> Result<Result<PredictedTime, Obstacle>, Error> {
        let time = time_of(call, setting, &self.launch)?;
        let Err(obstacle) = time else { return Ok(time) };
        let Some(usual) = with_usual_group(&self.launch, obstacle, &setting.kernel.summary) else { return Ok(time) };
        self.launch = usual;
        self.has_other_group = true;
        time_of(call, setting, &self.launch)
    }
}

/// On the platform's target.
fn time_of(call: &Call, setting: Setting, launch: &Launch) -> Result<Result<PredictedTime, Obstacle>, Error> {
    call.deadline.check()?;
    let kind = setting.platform.target().kind;
    let workload = Assessment::new(&setting.kernel.summary, launch, setting.platform, &call.deadline)?;
    let workload = workload.on_each_device(setting, &call.deadline)?;
    Ok(setting.times(&workload).on(kind).ok_or_else(|| workload.ruled_out.on(kind).expect("only that leaves no time")))
}
