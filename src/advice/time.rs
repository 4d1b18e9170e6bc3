//! The predicted time of a launch on each device. Every decision compares these.

use super::{Assessment, Setting};
use crate::hardware::DeviceKind;

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PredictedTime {
    /// From enqueueing to finishing, with the data in place.
    pub seconds: f64,
    /// The part of `seconds` that starting takes.
    pub launch: f64,
    /// Moving the data there and back, which comes on top.
    pub copies: f64,
}

/// A device that is missing, or that cannot run the launch, has no time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Times {
    pub cpu: Option<PredictedTime>,
    pub gpu: Option<PredictedTime>,
}

impl PredictedTime {
    pub fn with_copies(&self) -> f64 {
        self.seconds + self.copies
    }
}

impl Times {
    pub fn on(&self, kind: DeviceKind) -> Option<PredictedTime> {
        match kind {
            DeviceKind::Cpu => self.cpu,
            DeviceKind::Gpu => self.gpu,
        }
    }
}

impl Setting<'_> {
    /// `workload` has been through [`Assessment::on_each_device`].
    pub(crate) fn times(&self, workload: &Assessment) -> Times {
        let on = |kind| {
            let time = workload.estimate.on(kind);
            let copies = workload.estimate.copies_on(kind);
            let can_run = workload.ruled_out.on(kind).is_none();
            can_run.then_some(PredictedTime { seconds: time.total(), launch: time.launch, copies })
        };
        Times { cpu: on(DeviceKind::Cpu), gpu: self.platform.gpu.as_ref().and_then(|_| on(DeviceKind::Gpu)) }
    }
}
