//! `adapt`: calibrates, measures and fine-tunes for this machine, and installs the result if it helps.

use std::path::PathBuf;

use super::calibrate::run_benchmarks;
use super::{Call, Error, MeasureOrder, Milestone, Project, add_recorded_times, installed, measure};
use crate::hardware::Platform;
use crate::machine::measurements::Measurements;
use crate::model::Model;
use crate::system::destination::overlap;
use crate::system::files::FileError;
use crate::train;

pub struct AdaptOrder {
    /// Its platform, if it names one, takes the place of a calibration.
    pub measuring: MeasureOrder,
    /// Files that `record` wrote, whose times are learned too.
    pub recordings: Vec<PathBuf>,
    /// Whether to calibrate roughly.
    pub quick: bool,
    /// The folder to write the model to, instead of installing it.
    pub out: Option<PathBuf>,
    /// The folder that the call's model came from, unless it is the shipped one.
    pub base: Option<PathBuf>,
}

/// What became of the adapted model.
pub enum AdaptedModel {
    SavedIn(PathBuf),
    Installed,
    /// It is no better than the model before it.
    Discarded,
}

/// The call's model is the one to start from. It must not have seen the kernels, or it could not be judged on them.
pub fn adapt(call: &Call, order: &AdaptOrder, tell: &mut dyn FnMut(Milestone)) -> Result<AdaptedModel, Error> {
    order.check_destinations()?;
    let run = &order.measuring.run;
    let platform = match &run.reading.platform {
        Some(name) => Project::default().platform(Some(name))?,
        None => run_benchmarks(installed::NAME, &run.devices, order.quick)?,
    };
    tell(Milestone::Calibrated(&platform));
    let measurements = order.measurements(call, &platform, tell)?;
    let adaptation = train::adapt(call.advisor.model(), &measurements, &platform)?;
    tell(Milestone::Adapted(&adaptation));

    if let Some(folder) = &order.out {
        adaptation.model.save(folder)?;
        return Ok(AdaptedModel::SavedIn(folder.clone()));
    }
    if !adaptation.is_better() {
        return Ok(AdaptedModel::Discarded);
    }
    installed::install(&platform, Some(&adaptation.model))?;
    Ok(AdaptedModel::Installed)
}

impl AdaptOrder {
    /// The recordings are read first, so that a wrong one is refused before the long measurement.
    fn measurements(
        &self,
        call: &Call,
        platform: &Platform,
        tell: &mut dyn FnMut(Milestone),
    ) -> Result<Measurements, Error> {
        let mut recorded = Measurements::default();
        for recording in &self.recordings {
            add_recorded_times(call, recording, platform, &mut recorded)?;
        }
        if self.measuring.paths.is_empty() && !self.measuring.with_corpus {
            let earlier = std::slice::from_ref(&self.measuring.out);
            return Ok(if self.recordings.is_empty() { Measurements::read(earlier)? } else { recorded });
        }
        let mut measurements = measure(call, &self.measuring, platform, tell)?;
        measurements.programs.extend(recorded.programs);
        measurements.rows.extend(recorded.rows);
        Ok(measurements)
    }

    /// Refuses now what would lose a model after a long measurement.
    fn check_destinations(&self) -> Result<(), Error> {
        let measurements = self.measuring.destination()?;
        let results = match &self.out {
            Some(folder) => {
                Model::check_destination(folder)?;
                vec![folder.clone()]
            }
            None => {
                installed::check_writable(true)?;
                vec![installed::model_path(), installed::platform_path()]
            }
        };
        if let Some(result) = results.iter().find(|result| overlap(result, measurements.path())) {
            let problem = format!("the measurements would be in the way of {}; keep them elsewhere", result.display());
            return Err(FileError::new(measurements.path(), problem).into());
        }
        if let (Some(out), Some(base)) = (&self.out, &self.base)
            && overlap(out, base)
        {
            let problem = format!("writing here would destroy the input {}; give another folder", base.display());
            return Err(FileError::new(out, problem).into());
        }
        Ok(())
    }
}
