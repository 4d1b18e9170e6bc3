//! The devices that cannot run a launch. They have no time, and are never advised.

use super::{Assessment, CountedVariant, Mapping};
use crate::analysis::{Build, KernelAnalysis};
use crate::hardware::{Device, DeviceKind, Obstacle, Platform};
use crate::workload::Summary;

/// Why each of a platform's devices cannot run a launch, where it cannot.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RuledOut {
    pub cpu: Option<Obstacle>,
    pub gpu: Option<Obstacle>,
}

impl RuledOut {
    pub fn on(&self, kind: DeviceKind) -> Option<Obstacle> {
        match kind {
            DeviceKind::Cpu => self.cpu,
            DeviceKind::Gpu => self.gpu,
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == RuledOut::default()
    }

    /// One for each device that is ruled out, and one more if that leaves none.
    pub(super) fn warnings(&self, platform: &Platform, summary: &Summary) -> Vec<String> {
        let describe = |device: &Device| Some(self.on(device.kind)?.describe(&device.name, summary.language));
        let mut warnings: Vec<String> = platform.devices().filter_map(describe).collect();
        if warnings.len() == platform.devices().count() {
            warnings.insert(0, format!("no device of {} can run this launch", platform.name));
        }
        warnings
    }
}

impl Assessment {
    /// `variant` is the device's own form of the kernel, where it has one.
    pub(crate) fn obstacle_on(
        &self,
        device: &Device,
        kernel: &KernelAnalysis,
        variant: Option<&CountedVariant>,
    ) -> Option<Obstacle> {
        match (kernel.build_on(device), variant) {
            (Build::Excluded, _) => Some(Obstacle::Excluded),
            // Another device's branch stands in, and what that needs says nothing of this one.
            (Build::Failed(_) | Build::Unknown, _) => None,
            (_, Some(variant)) => Obstacle::find(device, variant.summary, &variant.counts, &variant.launch),
            (_, None) => Obstacle::find(device, &kernel.summary, &self.counts, &self.launch),
        }
    }
}

impl Mapping {
    /// The choice where a device is missing or ruled out, whatever the times or the model say.
    pub(super) fn forced(ruled_out: RuledOut, platform: &Platform) -> Mapping {
        let gpu_runs = platform.gpu.is_some() && ruled_out.gpu.is_none();
        Mapping {
            device: if gpu_runs { DeviceKind::Gpu } else { DeviceKind::Cpu },
            confidence: if gpu_runs || ruled_out.cpu.is_none() { 1.0 } else { 0.0 },
            gpu_speedup: if gpu_runs { f64::INFINITY } else { 0.0 },
            learned_on: None,
            doubts: Vec::new(),
            pinned: false,
            ruled_out,
            corrections: [1.0; 2],
        }
    }

    /// The device to run on. There is none where no device can run the launch.
    pub fn advised(&self) -> Option<DeviceKind> {
        self.can_run_on(self.device).then_some(self.device)
    }

    pub fn can_run_on(&self, kind: DeviceKind) -> bool {
        self.ruled_out.on(kind).is_none()
    }
}
