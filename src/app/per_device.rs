//! Analyses a source once, or once for each device where it tests their macros.

use std::sync::Arc;

use super::{Call, Error};
use crate::analysis::{Analysis, DeviceAnalysis};
use crate::frontend::{CompileError, DeviceMacros, Source};
use crate::hardware::{Device, Platform};

impl Call {
    pub(super) fn analyze(&self, source: &Source, platform: &Platform) -> Result<Arc<Analysis>, Error> {
        self.analyze_on(source, &[platform.target(), &platform.cpu])
    }

    /// The kernels are those of the first device for which the source compiles.
    pub(super) fn analyze_on(&self, source: &Source, devices: &[&Device]) -> Result<Arc<Analysis>, Error> {
        // This analysis belongs to no device, so the cache serves it for every platform.
        let common = self.try_to_analyze(source)?;
        let holds_everywhere = match &common {
            Ok(analysis) if analysis.device_macros.values.is_empty() => true,
            Ok(analysis) => devices.iter().all(|device| device.macros().agrees_with(&analysis.device_macros)),
            Err(_) => !source.may_name_device_macros(),
        };
        if holds_everywhere {
            return Ok(common?);
        }

        let mut analyses = vec![DeviceAnalysis { device: source.device.clone(), outcome: common }];
        for device in devices.iter().map(|device| device.macros()) {
            if analyses[1..].iter().all(|known| known.device != device) {
                let outcome = self.analyze_unless_known(source, &device, &analyses)?;
                analyses.push(DeviceAnalysis { device, outcome });
            }
        }
        // The common analysis stands in only where the source compiles for none of the devices.
        let common = analyses.remove(0);
        if common.outcome.is_ok() && analyses.iter().all(|analysis| analysis.outcome.is_err()) {
            analyses.push(common);
        }
        Ok(Arc::new(Analysis::join(&analyses)?))
    }

    fn analyze_unless_known(
        &self,
        source: &Source,
        device: &DeviceMacros,
        known: &[DeviceAnalysis],
    ) -> Result<Result<Arc<Analysis>, CompileError>, Error> {
        let mut compiled = known.iter().filter_map(|known| known.outcome.as_ref().ok());
        match compiled.find(|analysis| device.agrees_with(&analysis.device_macros)) {
            Some(analysis) => Ok(Ok(analysis.clone())),
            None => self.try_to_analyze(&Source { device: device.clone(), ..source.clone() }),
        }
    }

    /// The inner error is one that another device's macros could take away.
    fn try_to_analyze(&self, source: &Source) -> Result<Result<Arc<Analysis>, CompileError>, Error> {
        match self.analyze_once(source) {
            Err(Error::Compile(
                error @ (CompileError::Source(_) | CompileError::NoKernel | CompileError::UnknownKernel { .. }),
            )) => Ok(Err(error)),
            outcome => outcome.map(Ok),
        }
    }
}
