//! The measured launches, analysed and counted as they are for a user.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::analysis::extract;
use crate::frontend::Source;
use crate::hardware::{Conditions, Device, DeviceKind, DeviceTime, Obstacle};
use crate::launch::Launch;
use crate::machine::measurements::Measurements;
use crate::model::Random;
use crate::system::progress::progress_bar;
use crate::train::dataset::tuning_spaces::{SPACES, SpaceFiles, TuningFailure};
use crate::train::dataset::{DataError, hecbench};
use crate::workload::{Counts, FullLaunch, Summary, WARP_ITEMS};

/// No constant is fitted on this fold of HeCBench, and it is only read when that is asked for.
const HELD_OUT_FOLD: u8 = 4;
/// A shorter kernel's time says more of the timer than of the kernel.
const SHORTEST_GPU_SECONDS: f64 = 20e-6;
const SHORTEST_CPU_SECONDS: f64 = 1e-3;
const SAMPLE_SEED: u64 = 1;

pub struct Selection {
    pub has_held_out: bool,
    /// How many configurations of each tuning space are scored. Half as many others are fitted on.
    pub sample: usize,
    pub is_for_fitting: bool,
    /// Files that `measure` wrote.
    pub measurements: Vec<PathBuf>,
    /// Whether to read HeCBench and the tuning spaces.
    pub has_public_data: bool,
}

/// Launches that are scored together.
pub struct TimedSet {
    pub name: String,
    pub usage: Use,
    /// Its launches are forms of one kernel on one device, among which a user wants the fastest.
    pub is_tuning_space: bool,
    pub launches: Vec<TimedLaunch>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Scored,
    Fitted,
    Both,
    /// Its launches failed, and have no times.
    Failed(TuningFailure),
}

#[derive(Clone)]
pub struct TimedLaunch {
    pub name: String,
    /// Launches of one program weigh as much together as those of another.
    pub program: String,
    pub device: Arc<Device>,
    pub conditions: Conditions,
    /// There is none for a source that does not compile.
    pub work: Option<Arc<Work>>,
    pub seconds: f64,
}

pub struct Work {
    pub summary: Summary,
    pub counts: Counts,
    launch: FullLaunch,
}

/// What decides a launch's work. Devices that agree on it share one analysis.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    source: Source,
    launch: String,
    warp_width: u32,
}

#[derive(Default)]
struct Reading {
    sets: Vec<TimedSet>,
    /// For each question: its launch, and the sets and places of the launches that wait for its answer.
    questions: HashMap<Question, (Launch, Vec<(usize, usize)>)>,
}

impl TimedLaunch {
    pub fn estimate_on(&self, device: &Device) -> Option<DeviceTime> {
        let work = self.work.as_ref()?;
        Some(DeviceTime::under(self.conditions, device, &work.summary, &work.counts))
    }

    /// Whether a user would be told that it cannot run.
    pub fn is_ruled_out(&self) -> bool {
        let is_past_limit =
            |work: &Arc<Work>| Obstacle::find(&self.device, &work.summary, &work.counts, &work.launch).is_some();
        self.work.as_ref().is_none_or(is_past_limit)
    }
}

/// `data` is the data folder.
pub fn read(data: &Path, selection: &Selection) -> Result<Vec<TimedSet>, DataError> {
    let mut reading = Reading::default();
    if selection.has_public_data {
        reading.add_hecbench(data, selection)?;
        for space in SPACES {
            reading.add_space(data, space, selection)?;
        }
    }
    for file in &selection.measurements {
        reading.add_measurements(file)?;
    }
    Ok(reading.analyse())
}

impl Reading {
    fn add_hecbench(&mut self, data: &Path, selection: &Selection) -> Result<(), DataError> {
        let rows = hecbench::read(data)?;
        let (held_out, others): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.fold == HELD_OUT_FOLD);
        let mut parts = vec![("HeCBench, folds 0 to 3", Use::Both, others)];
        if selection.has_held_out {
            parts.push(("HeCBench, fold 4", Use::Scored, held_out));
        }
        for (name, usage, rows) in parts {
            self.sets.push(TimedSet { name: name.into(), usage, is_tuning_space: false, launches: Vec::new() });
            for row in rows {
                for profile in row.profiles.iter().filter(|profile| profile.seconds > SHORTEST_GPU_SECONDS) {
                    let timed = TimedLaunch {
                        name: format!("{} of {}", row.kernel, row.program),
                        program: row.program.clone(),
                        device: shipped(profile.device),
                        conditions: Conditions::PROFILED,
                        work: None,
                        seconds: profile.seconds,
                    };
                    self.add(timed, row.source.clone(), &row.launch);
                }
            }
        }
        Ok(())
    }

    fn add_space(&mut self, data: &Path, files: SpaceFiles, selection: &Selection) -> Result<(), DataError> {
        let space = files.read(data)?;
        let device = shipped(space.device);
        // Devices that ran the same space get nearly the same sample, and so share its analyses.
        let mut rows = space.rows.iter().sorted_by_key(|row| &row.configuration).collect_vec();
        rows.shuffle(&mut Random::seed_from_u64(SAMPLE_SEED));
        let mut ran = rows.iter().filter(|row| row.seconds.is_ok());
        let fitted = if selection.is_for_fitting && files.has_steady_times { selection.sample / 2 } else { 0 };
        let mut parts = vec![(Use::Scored, ran.by_ref().take(selection.sample).collect_vec())];
        parts.push((Use::Fitted, ran.take(fitted).collect()));
        for failure in [TuningFailure::Build, TuningFailure::Run] {
            let failed = rows.iter().filter(|row| row.seconds == Err(failure));
            parts.push((Use::Failed(failure), failed.take(selection.sample / 3).collect()));
        }

        for (usage, rows) in parts {
            let name = format!("{}, {}", files.kernel.name(), space.device);
            self.sets.push(TimedSet { name, usage, is_tuning_space: true, launches: Vec::new() });
            for row in rows {
                let source = space.source_of(row);
                let timed = TimedLaunch {
                    name: source.options.clone(),
                    program: files.kernel.name().into(),
                    device: device.clone(),
                    conditions: Conditions::default(),
                    work: None,
                    seconds: row.seconds.unwrap_or(f64::NAN),
                };
                self.add(timed, source, &row.launch);
            }
        }
        Ok(())
    }

    /// Every other kernel of a file is fitted on, and the rest are only scored.
    fn add_measurements(&mut self, path: &Path) -> Result<(), DataError> {
        let measurements = Measurements::read(&[path.to_owned()])?;
        let kernels = measurements.rows.iter().map(|row| &row.case.kernel).unique();
        let fitted: HashSet<&String> = kernels.step_by(2).collect();
        let file = path.file_stem().unwrap_or_default().display();
        for (device, is_fitted) in measurements.devices.values().cartesian_product([true, false]) {
            let (kernels, usage) = if is_fitted { ("fitted", Use::Both) } else { ("held-out", Use::Scored) };
            let name = format!("{file}, {}, {kernels} kernels", device.driver.id);
            self.sets.push(TimedSet { name, usage, is_tuning_space: false, launches: Vec::new() });
            let shortest = if device.kind == DeviceKind::Cpu { SHORTEST_CPU_SECONDS } else { SHORTEST_GPU_SECONDS };
            let device = Arc::new(device.clone());
            for row in measurements.rows.iter().filter(|row| row.factor == 1 && row.device == device.name) {
                let kernel = &row.case.kernel;
                let Some(program) = measurements.programs.get(&row.case.source) else { continue };
                let Some(timing) = row.timing().filter(|timing| timing.kernel > shortest) else { continue };
                if fitted.contains(kernel) != is_fitted {
                    continue;
                }
                let timed = TimedLaunch {
                    name: kernel.clone(),
                    program: kernel.clone(),
                    device: device.clone(),
                    conditions: Conditions::default(),
                    work: None,
                    seconds: timing.kernel,
                };
                self.add(timed, Source { kernel: Some(kernel.clone()), ..program.source() }, &row.case.launch());
            }
        }
        Ok(())
    }

    /// Adds a launch to the last set.
    fn add(&mut self, timed: TimedLaunch, source: Source, launch: &Launch) {
        let set = self.sets.len() - 1;
        // A CPU is counted with the warps of the GPU beside it.
        let warp_width = if timed.device.kind == DeviceKind::Gpu { timed.device.warp_width } else { WARP_ITEMS as u32 };
        let question = Question { source, launch: format!("{launch:?}"), warp_width };
        let (_, waiting) = self.questions.entry(question).or_insert_with(|| (launch.clone(), Vec::new()));
        waiting.push((set, self.sets[set].launches.len()));
        self.sets[set].launches.push(timed);
    }

    fn analyse(self) -> Vec<TimedSet> {
        let Reading { mut sets, questions } = self;
        let progress = progress_bar("analysing", questions.len());
        let answer = |(question, (launch, waiting)): (Question, (Launch, Vec<_>))| {
            progress.inc(1);
            let (set, place): (usize, usize) = waiting[0];
            (Work::new(question, &launch, &sets[set].launches[place].device).map(Arc::new), waiting)
        };
        let answers: Vec<_> = questions.into_par_iter().map(answer).collect();
        progress.finish_and_clear();
        for (work, waiting) in answers {
            for (set, place) in waiting {
                sets[set].launches[place].work = work.clone();
            }
        }
        sets.retain(|set| !set.launches.is_empty());
        sets
    }
}

impl Work {
    fn new(question: Question, launch: &Launch, device: &Device) -> Option<Work> {
        let source = Source { device: device.macros(), ..question.source };
        let summary = extract(&source).ok()?.kernels.pop()?.summary;
        let full = FullLaunch::new(&summary, launch).with_sub_group_width(question.warp_width.into());
        Some(Work { counts: summary.count(&full), summary, launch: full })
    }
}

fn shipped(id: &str) -> Arc<Device> {
    Arc::new(Device::shipped(id).expect("the data sets name shipped devices"))
}
