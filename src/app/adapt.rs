//! `adapt`: calibrates, measures and fine-tunes for this machine, and installs the result if it helps.

use std::path::PathBuf;

use super::calibrate::run_benchmarks;
use super::{Call, Error, MeasureOrder, Milestone, Project, installed, measure};
use crate::model::Model;
use crate::train;

pub struct AdaptOrder {
    /// Its platform, if it names one, takes the place of a calibration.
    pub measuring: MeasureOrder,
    /// Whether to calibrate roughly.
    pub quick: bool,
    /// The folder to write the model to, instead of installing it.
    pub out: Option<PathBuf>,
}

/// What became of the adapted model.
pub enum AdaptedModel {
    SavedIn(PathBuf),
    Installed,
    /// It lost no less time than the model before it.
    Discarded,
}

/// The call's model is the one to start from. It must not have seen the kernels, or it could not be judged on them.
pub fn adapt(call: &Call, order: &AdaptOrder, tell: &mut dyn FnMut(Milestone)) -> Result<AdaptedModel, Error> {
    order.measuring.destination()?;
    match &order.out {
        Some(folder) => Model::check_destination(folder)?,
        None => installed::check_writable(true)?,
    }
    let run = &order.measuring.run;
    let platform = match &run.reading.platform {
        Some(name) => Project::default().platform(Some(name))?,
        None => run_benchmarks(installed::NAME, &run.devices, order.quick)?,
    };
    tell(Milestone::Calibrated(&platform));
    let measurements = measure(call, &order.measuring, &platform, tell)?;
    let adaptation = train::adapt(call.advisor.model(), &measurements, &platform)?;
    tell(Milestone::Adapted(&adaptation));

    if let Some(folder) = &order.out {
        adaptation.model.save(folder)?;
        return Ok(AdaptedModel::SavedIn(folder.clone()));
    }
    let [before, after] = adaptation.slowdowns();
    if after >= before {
        return Ok(AdaptedModel::Discarded);
    }
    installed::install(&platform, Some(&adaptation.model))?;
    Ok(AdaptedModel::Installed)
}
