//! The choice between the CPU and the GPU, and how sure it is.

use super::{Assessment, RuledOut, Setting};
use crate::hardware::{DeviceKind, Estimate};
use crate::model::heads::{MappingHead, MappingInput};
use crate::workload::Terms;
use crate::workload::{Summary, Uncertainty};

/// Turns the logarithm of an estimated speed-up into log-odds: twice as fast is about 63% sure.
const ESTIMATE_SHARPNESS: f64 = 0.8;
const MAX_CONFIDENCE: f64 = 0.99;
/// The share of the log-odds that is left for a kernel with a feature that no measured one has.
const UNLIKE_DISCOUNT: f64 = 0.5;
/// The share that is left where the counts are known to be rough, or to leave out work.
const ROUGH_COUNTS_DISCOUNT: f64 = 0.5;
/// Two speed-ups whose logarithms differ by less than this are a near tie, and worth no warning.
const CLEAR_DISAGREEMENT: f64 = 0.7;

#[derive(Clone, Debug)]
pub struct Mapping {
    /// Where no device can run the launch, this means nothing, and [`Mapping::advised`] gives none.
    pub device: DeviceKind,
    /// The chance that this is the faster device.
    pub confidence: f64,
    /// The CPU's time over the GPU's, copies included. It is infinite where only the GPU can run the launch.
    pub gpu_speedup: f64,
    /// The platform whose measurements back this. There is none where only the estimate does.
    pub learned_on: Option<String>,
    /// Why the confidence is lower than the speed-up alone would make it.
    pub doubts: Vec<String>,
    /// The user chose the device, whatever the prediction.
    pub pinned: bool,
    pub ruled_out: RuledOut,
}

impl Mapping {
    pub(super) fn new(setting: Setting, workload: &Assessment) -> Mapping {
        if let Some(forced) = Mapping::forced(workload.ruled_out, setting.platform) {
            return forced;
        }
        let mut mapping = Mapping::from_counts(setting, workload);
        let uncertainty = workload.counts.uncertainty.filter(Uncertainty::is_large);
        mapping.doubts.extend(uncertainty.as_ref().map(describe_uncertainty));
        let omits_work = setting.kernel.summary.uncounted_calls_in(&workload.counts).next().is_some();
        if (uncertainty.is_some() || omits_work) && setting.platform.gpu.is_some() {
            let log_odds = (mapping.confidence / (1.0 - mapping.confidence)).ln();
            mapping.confidence = confidence(log_odds * ROUGH_COUNTS_DISCOUNT);
        }
        mapping
    }

    /// The choice if the counts are right.
    fn from_counts(setting: Setting, workload: &Assessment) -> Mapping {
        let Setting { model, kernel, platform } = setting;
        if let Some(head) = model.mapping_for(platform) {
            let input = workload.mapping_input(&kernel.summary);
            return Mapping::learned(head, &kernel.vector, &input, &kernel.summary);
        }
        let log_speedup = workload.estimate.gpu_speedup().ln();
        let mut mapping = Mapping::from_odds(log_speedup, ESTIMATE_SHARPNESS * log_speedup.abs());
        if platform.gpu.is_none() {
            mapping.confidence = 1.0;
        }
        mapping
    }

    /// `platform` is the index of the head's platform to use.
    pub(crate) fn learned(
        (head, platform): (&MappingHead, usize),
        vector: &[f32],
        input: &MappingInput,
        summary: &Summary,
    ) -> Mapping {
        let layout = &head.head.layout;
        let evidence = head.judge(vector, input, platform);
        let mut log_odds = head.calibration.log_odds(evidence);
        let mut doubts = Vec::new();
        for feature in summary.rare_features() {
            if !layout.rare_features.iter().any(|seen| seen == feature) {
                let name =
                    if feature == Summary::SUB_GROUPS { Terms::of(summary.language).sub_groups } else { feature };
                doubts.push(format!("no measured kernel uses {name}"));
            }
        }
        if !doubts.is_empty() {
            log_odds *= UNLIKE_DISCOUNT;
        }
        if evidence.distance > head.calibration.far {
            doubts.push("this kernel is unlike any that was measured".into());
        }
        if evidence.disagrees() && (evidence.log_speedup - evidence.estimated).abs() > CLEAR_DISAGREEMENT {
            doubts.push("the analytical estimate prefers the other device".into());
        }
        let learned_on = Some(layout.platforms[platform].name.clone());
        Mapping { learned_on, doubts, ..Mapping::from_odds(evidence.log_speedup, log_odds) }
    }

    fn from_odds(log_speedup: f64, log_odds: f64) -> Mapping {
        Mapping {
            device: DeviceKind::faster(log_speedup),
            confidence: confidence(log_odds),
            gpu_speedup: log_speedup.exp(),
            learned_on: None,
            doubts: Vec::new(),
            pinned: false,
            ruled_out: RuledOut::default(),
        }
    }

    /// The time on the CPU and on the GPU, copies included: the estimate's, moved apart or together to
    /// have this speed-up. It is infinite on a device that is missing, or that cannot run the launch.
    pub fn seconds(&self, estimate: &Estimate) -> [f64; 2] {
        let cpu = Some(estimate.cpu.total() + estimate.cpu_transfer).filter(|_| self.can_run_on(DeviceKind::Cpu));
        let gpu = estimate.gpu.filter(|_| self.can_run_on(DeviceKind::Gpu)).map(|gpu| gpu.total() + estimate.transfer);
        let (Some(cpu), Some(gpu)) = (cpu, gpu) else { return [cpu, gpu].map(|time| time.unwrap_or(f64::INFINITY)) };
        let correction = (self.gpu_speedup / estimate.gpu_speedup()).sqrt();
        [cpu * correction, gpu / correction]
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

fn confidence(log_odds: f64) -> f64 {
    (1.0 / (1.0 + (-log_odds).exp())).min(MAX_CONFIDENCE)
}

fn describe_uncertainty(&Uncertainty { error, figure, line }: &Uncertainty) -> String {
    let place = line.map(|line| format!(" around line {line}")).unwrap_or_default();
    let amount = if error < 0.5 { format!("off by {:.0}%", 100.0 * error) } else { "far off".into() };
    format!("the {figure}{place} are estimated from a sample, and may be {amount}")
}
