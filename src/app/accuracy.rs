//! `accuracy`: the time model against measured times.

use std::path::{Path, PathBuf};

use super::Error;
use crate::train::Recipe;
use crate::train::accuracy::{self, FittedTable, Foresight, Scores};
use crate::train::dataset::DataSettings;
use crate::train::dataset::timed::Sampling;

pub struct AccuracyOrder {
    pub has_held_out: bool,
    /// How many configurations of each tuning space are scored. Half as many others are fitted on.
    pub sample: usize,
    pub is_for_fitting: bool,
    /// Files that `measure` wrote.
    pub measurements: Vec<PathBuf>,
    /// Whether to read HeCBench and the tuning spaces, and the project's own times on a CPU.
    pub has_gpu_times: bool,
    pub has_cpu_times: bool,
}

pub struct Accuracy {
    pub scores: Vec<Scores>,
    pub foresight: Vec<Foresight>,
    /// There are none unless the constants were fitted anew. The scores are then those with the new constants.
    pub fitted: Vec<FittedTable>,
}

/// `data` is the folder of the public data.
pub fn accuracy(data: &Path, order: &AccuracyOrder) -> Result<Accuracy, Error> {
    let settings = DataSettings {
        gpu_times: order.has_gpu_times,
        cpu_times: order.has_cpu_times,
        measurements: order.measurements.clone(),
        ..Recipe::read(None)?.data
    };
    let fitted = if order.is_for_fitting { order.sample / 2 } else { 0 };
    let sampling = Sampling { has_held_out: order.has_held_out, scored: order.sample, fitted };
    let mut sets = accuracy::read(data, &settings, sampling)?;
    let fitted = if order.is_for_fitting { accuracy::fit(&mut sets) } else { Vec::new() };
    let scores = sets.iter().filter(|set| set.is_scored()).map(Scores::new).collect();
    Ok(Accuracy { scores, foresight: Foresight::by_outcome(&sets), fitted })
}
