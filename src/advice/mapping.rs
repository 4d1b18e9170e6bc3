//! The choice between the CPU and the GPU, and how sure it is.

use super::RuledOut;
use crate::hardware::{DeviceKind, Estimate, Platform};
use crate::model::comparison::Comparison;
use crate::model::heads::{MappingHead, MappingInput};
use crate::workload::{Summary, Terms};

const MAX_CONFIDENCE: f64 = 0.99;
/// How much wider the intervals are for a kernel with a feature that none of a platform's measured kernels has.
const UNLIKE_WIDENING: f64 = 1.5;

#[derive(Clone, Debug)]
pub struct Mapping {
    /// Where no device can run the launch, this means nothing, and [`Mapping::advised`] gives none.
    pub device: DeviceKind,
    /// The chance that this is the faster device.
    pub confidence: f64,
    /// The CPU's time over the GPU's, copies included. It is infinite where only the GPU can run the launch.
    pub gpu_speedup: f64,
    /// The platform whose measurements of both devices back this. Without one, it rests on times from other devices.
    pub learned_on: Option<String>,
    /// Why the confidence is lower than the speed-up alone would make it.
    pub doubts: Vec<String>,
    /// The user chose the device, whatever the prediction.
    pub pinned: bool,
    pub ruled_out: RuledOut,
    /// For the CPU and the GPU: the predicted time over the estimate, copies included.
    pub(super) corrections: [f64; 2],
}

impl Mapping {
    pub(super) fn new(comparison: &Comparison, learned_on: Option<String>) -> Mapping {
        Mapping {
            device: comparison.faster(),
            confidence: (1.0 / (1.0 + (-comparison.log_odds()).exp())).min(MAX_CONFIDENCE),
            gpu_speedup: comparison.log_speedup().exp(),
            learned_on,
            doubts: Vec::new(),
            pinned: false,
            ruled_out: RuledOut::default(),
            corrections: [1.0; 2],
        }
    }

    /// Each head comes with the index of its platform to use. `single` corrects the launch and the copies.
    /// Also gives the times that the choice follows from.
    pub(crate) fn learned(
        (head, platform): (&MappingHead, usize),
        single: Option<(&MappingHead, usize)>,
        vector: &[f32],
        input: &MappingInput,
        summary: &Summary,
    ) -> (Mapping, Comparison) {
        let layout = &head.head.layout;
        let (mut comparison, is_far) = head.compare(vector, input, platform);
        if let Some((single, platform)) = single {
            (comparison, _) = single.compare(vector, &input.with_kernels_of(comparison), platform);
        }
        let mut doubts = Vec::new();
        for feature in summary.rare_features() {
            if !layout.rare_features.iter().any(|seen| seen == feature) {
                let name =
                    if feature == Summary::SUB_GROUPS { Terms::of(summary.language).sub_groups } else { feature };
                doubts.push(format!("no measured kernel uses {name}"));
            }
        }
        if !doubts.is_empty() {
            for forecast in &mut comparison.forecasts {
                forecast.half_width *= UNLIKE_WIDENING;
            }
        }
        if is_far {
            doubts.push("this kernel is unlike any that was measured".into());
        }
        let learned_on = Some(layout.platforms[platform].name.clone());
        (Mapping { doubts, ..Mapping::new(&comparison, learned_on) }, comparison)
    }

    /// The predicted time on the CPU and on the GPU, copies included, from the estimate of the same launch.
    /// It is infinite on a device that is missing, or that cannot run the launch.
    pub fn seconds(&self, estimate: &Estimate) -> [f64; 2] {
        let [cpu, gpu] = estimate.with_copies();
        [cpu * self.corrections[0], gpu * self.corrections[1]]
    }

    /// The device that the user has in mind, whichever is advised.
    pub(crate) fn wanted_device(&self, platform: &Platform) -> DeviceKind {
        if self.pinned { self.device } else { platform.named_device().kind }
    }

    /// Overrides the device. The confidence stays the chance that the device is the faster one.
    pub fn pin(&mut self, device: DeviceKind) {
        if device != self.device {
            self.device = device;
            self.confidence = 1.0 - self.confidence;
        }
        self.pinned = true;
    }
}
