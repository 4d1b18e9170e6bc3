//! Launches with a measured time on one device. The time model is fitted to them, and the network learns from them.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::tuning_spaces::{SPACES, SpaceFiles, TuningFailure};
use super::{DataError, Dataset, Reader, hecbench};
use crate::frontend::{DeviceMacros, Source};
use crate::hardware::{Conditions, Device, DeviceKind, DeviceTime, Obstacle};
use crate::launch::Launch;
use crate::model::Random;
use crate::train::kernels::Work;

/// All the launches of a program are in one fold.
pub const FOLDS: u8 = 5;
/// Nothing is fitted on this fold of the project's data sets, and it is only read when that is asked for.
pub const HELD_OUT_FOLD: u8 = FOLDS - 1;
/// A shorter kernel's time says more of the timer than of the kernel, so it is not scored.
const SHORTEST_GPU_SECONDS: f64 = 20e-6;
const SHORTEST_CPU_SECONDS: f64 = 1e-3;
const SAMPLE_SEED: u64 = 1;

/// What is read beside the launches to fit on.
#[derive(Clone, Copy, Default)]
pub struct Sampling {
    pub has_held_out: bool,
    /// How many configurations of each tuning space are scored, and how many others are fitted on.
    pub scored: usize,
    pub fitted: usize,
}

/// Launches that are scored together.
#[derive(Clone)]
pub struct TimedSet {
    pub name: String,
    pub family: Family,
    pub usage: Use,
    pub launches: Vec<TimedLaunch>,
}

/// Where a set comes from. This weighs its launches, and is never an input of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Kernels as people write them.
    Programs,
    /// Forms of one kernel on one device, among which a user wants the fastest. Constants are fitted only to steady times.
    TuningSpace {
        is_steady: bool,
    },
    Generated,
    /// The user's own times. Their devices get heads of their own.
    Users,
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
    pub program: String,
    pub fold: u8,
    /// An index into the data set's sources.
    pub source: usize,
    /// There is none where the source names its one kernel.
    pub kernel: Option<String>,
    pub launch: Launch,
    pub device: Arc<Device>,
    pub conditions: Conditions,
    /// The kernel's own time.
    pub seconds: f64,
    /// There is none before the sources are analysed, or for one that does not compile.
    pub work: Option<Arc<Work>>,
}

/// Adds sources with the macros of the device that they ran on. Devices with one warp width share an analysis.
#[derive(Default)]
pub(super) struct SourcesByWidth(HashMap<(Source, u32), usize>);

impl TimedSet {
    pub fn is_tuning_space(&self) -> bool {
        matches!(self.family, Family::TuningSpace { .. })
    }

    pub fn has_fold(&self, fold: u8) -> bool {
        self.launches.iter().any(|timed| timed.fold == fold)
    }

    pub fn is_fitted(&self) -> bool {
        matches!(self.usage, Use::Fitted | Use::Both)
    }

    pub fn is_scored(&self) -> bool {
        matches!(self.usage, Use::Scored | Use::Both)
    }
}

impl TimedLaunch {
    pub fn is_long_enough(&self) -> bool {
        match self.device.kind {
            DeviceKind::Cpu => self.seconds > SHORTEST_CPU_SECONDS,
            DeviceKind::Gpu => self.seconds > SHORTEST_GPU_SECONDS,
        }
    }

    pub fn estimate_on(&self, device: &Device) -> Option<DeviceTime> {
        let work = self.work.as_ref()?;
        Some(DeviceTime::under(self.conditions, device, &work.kernel.summary, &work.counts))
    }

    /// Whether a user would be told that it cannot run.
    pub fn is_ruled_out(&self) -> bool {
        let obstacle = |work: &Work| Obstacle::find(&self.device, &work.kernel.summary, &work.counts, &work.launch);
        self.work.as_ref().is_none_or(|work| obstacle(work).is_some())
    }
}

impl SourcesByWidth {
    pub fn add(&mut self, dataset: &mut Dataset, source: Source, device: &Device) -> usize {
        let entry = self.0.entry((source, device.warp_width));
        *entry.or_insert_with_key(|(source, _)| {
            dataset.add_source(Source { device: macros_of_data(device), ..source.clone() })
        })
    }
}

/// The data sets' CUDA is compiled for one compute capability, whichever GPU ran it.
pub(super) fn macros_of_data(device: &Device) -> DeviceMacros {
    device.macros().with_cuda_arch(None)
}

impl Dataset {
    /// Adds the launches as one set to fit on, and those of the held-out fold as another if that is asked for.
    pub(super) fn add_folds(&mut self, name: &str, family: Family, launches: Vec<TimedLaunch>) {
        let (held_out, fitted) = launches.into_iter().partition(|timed| timed.fold == HELD_OUT_FOLD);
        self.add_set(TimedSet { name: name.into(), family, usage: Use::Both, launches: fitted });
        self.add_set(TimedSet { name: format!("{name}, held out"), family, usage: Use::Scored, launches: held_out });
    }

    pub(super) fn add_set(&mut self, set: TimedSet) {
        if !set.launches.is_empty() {
            self.timed.push(set);
        }
    }
}

/// HeCBench and the tuning spaces.
pub(super) fn read_gpu_times(reader: &mut Reader, sampling: Sampling) -> Result<(), DataError> {
    let mut sources = SourcesByWidth::default();
    add_hecbench(reader, &mut sources, sampling)?;
    SPACES.into_iter().try_for_each(|space| add_space(reader, &mut sources, space, sampling))
}

fn add_hecbench(reader: &mut Reader, sources: &mut SourcesByWidth, sampling: Sampling) -> Result<(), DataError> {
    let mut devices = HashMap::new();
    let mut launches = Vec::new();
    for row in hecbench::read(reader.folder)? {
        for profile in row.profiles.iter().filter(|_| row.fold != HELD_OUT_FOLD || sampling.has_held_out) {
            let device = devices.entry(profile.device).or_insert_with(|| shipped(profile.device)).clone();
            launches.push(TimedLaunch {
                name: format!("{} of {}", row.kernel, row.program),
                program: row.program.clone(),
                fold: row.fold,
                source: sources.add(&mut reader.dataset, row.source.clone(), &device),
                kernel: None,
                launch: row.launch.clone(),
                device,
                conditions: Conditions::PROFILED,
                seconds: profile.seconds,
                work: None,
            });
        }
    }
    reader.bytes(hecbench::TABLE)?;
    reader.dataset.add_folds("HeCBench", Family::Programs, launches);
    Ok(())
}

fn add_space(
    reader: &mut Reader,
    sources: &mut SourcesByWidth,
    files: SpaceFiles,
    sampling: Sampling,
) -> Result<(), DataError> {
    let space = files.read(reader.folder)?;
    reader.bytes(&files.times_file())?;
    let device = shipped(space.device);
    // Devices that ran the same space get nearly the same sample, and so share its analyses.
    let mut rows = space.rows.iter().sorted_by_key(|row| &row.configuration).collect_vec();
    rows.shuffle(&mut Random::seed_from_u64(SAMPLE_SEED));
    // The two samples come from opposite ends, so that neither depends on the other's size.
    let mut ran = rows.iter().filter(|row| row.seconds.is_ok());
    let mut parts = vec![(Use::Scored, ran.by_ref().take(sampling.scored).collect_vec())];
    parts.push((Use::Fitted, ran.rev().take(sampling.fitted).collect()));
    for failure in [TuningFailure::Build, TuningFailure::Run] {
        let failed = rows.iter().filter(|row| row.seconds == Err(failure));
        parts.push((Use::Failed(failure), failed.take(sampling.scored / 3).collect()));
    }

    for (usage, rows) in parts {
        let mut launches = Vec::new();
        for row in rows {
            let source = space.source_of(row);
            launches.push(TimedLaunch {
                name: source.options.clone(),
                program: files.kernel.name().into(),
                fold: files.kernel as u8,
                source: sources.add(&mut reader.dataset, source, &device),
                kernel: None,
                launch: row.launch.clone(),
                device: device.clone(),
                conditions: Conditions::default(),
                seconds: row.seconds.unwrap_or(f64::NAN),
                work: None,
            });
        }
        let name = format!("{}, {}", files.kernel.name(), space.device);
        let family = Family::TuningSpace { is_steady: files.has_steady_times };
        reader.dataset.add_set(TimedSet { name, family, usage, launches });
    }
    Ok(())
}

fn shipped(id: &str) -> Arc<Device> {
    Arc::new(Device::shipped(id).expect("the data sets name shipped devices"))
}
