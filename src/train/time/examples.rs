//! A timed launch as the time network takes it, and its weight.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use crate::hardware::{Copies, Device};
use crate::model::interval::Miss;
use crate::model::time_features::OnDevice;
use crate::model::time_head::{Forecast, TimeInput};
use crate::train::dataset::timed::{Family, TimedLaunch, TimedSet};
use crate::train::recipe::FamilyWeights;

#[derive(Clone)]
pub struct TimeExample<'a> {
    pub set: &'a TimedSet,
    pub timed: &'a TimedLaunch,
    pub device: Arc<Device>,
    pub kernel: usize,
    pub input: TimeInput,
}

impl<'a> TimeExample<'a> {
    /// Every launch that has a time and whose source compiles.
    pub fn of_sets(sets: &'a [TimedSet]) -> Vec<TimeExample<'a>> {
        let sets = sets.iter().filter(|set| set.is_fitted() || set.is_scored());
        let launches = sets.flat_map(|set| set.launches.iter().map(move |timed| (set, timed))).collect_vec();
        launches.into_par_iter().filter_map(|(set, timed)| TimeExample::new(set, timed, timed.device.clone())).collect()
    }

    /// `device` may be the launch's own with other constants.
    pub fn new(set: &'a TimedSet, timed: &'a TimedLaunch, device: Arc<Device>) -> Option<TimeExample<'a>> {
        let work = timed.work.as_ref()?;
        let time = timed.estimate_on(&device)?;
        let on_device = OnDevice { summary: &work.kernel.summary, counts: &work.counts, device: &device, time: &time };
        let input = TimeInput::new(on_device, &work.launch, Copies::default());
        Some(TimeExample { set, timed, device, kernel: work.index, input })
    }

    /// What the network should add to the logarithm of the estimate.
    pub fn correction(&self) -> f64 {
        (self.timed.seconds / self.input.parts.kernel()).ln()
    }

    pub fn miss(&self, forecast: &Forecast, weight: f64) -> Miss {
        let launch = forecast.parts.launch();
        let error = ((launch + forecast.parts.kernel()) / (launch + self.timed.seconds)).ln();
        Miss { doubts: forecast.doubts, error, weight }
    }

    /// Launches with the same key do the same work in different ways, and a user wants them in the right order.
    pub fn variants(&self) -> (&str, &str, &[u64]) {
        let size = if self.set.is_tuning_space() { &[][..] } else { &self.timed.launch.global };
        let kernel = if self.set.is_tuning_space() { &self.timed.program } else { &self.timed.name };
        (kernel, &self.device.name, size)
    }

    /// The data set and the device, which together have quirks of their own.
    pub fn machine(&self) -> (bool, &str) {
        (self.set.is_tuning_space(), &self.device.name)
    }
}

/// Each family has its weight in all. Within one, a program with many launches says more than one with few, but not in proportion.
pub fn weights(examples: &[&TimeExample], of_families: &FamilyWeights) -> Vec<f64> {
    let family = |example: &TimeExample| std::mem::discriminant(&example.set.family);
    let sizes = examples.iter().map(|example| &example.timed.program).counts();
    let own = |example: &TimeExample| 1.0 / (sizes[&example.timed.program] as f64).sqrt();
    let mut totals = HashMap::<_, f64>::new();
    for example in examples {
        *totals.entry(family(example)).or_default() += own(example);
    }
    let weight = |example: &&TimeExample| {
        let of_family = match example.set.family {
            Family::Programs => of_families.programs,
            Family::TuningSpace { .. } => of_families.tuning_spaces,
            Family::Generated => of_families.generated,
            Family::Users => of_families.measurements,
        };
        of_family * own(example) / totals[&family(example)]
    };
    examples.iter().map(weight).collect()
}
