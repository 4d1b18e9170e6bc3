//! From a kernel's analysis, a launch and a platform to the decisions, and the reasons for them.

mod assessment;
mod coarsening;
mod explanation;
mod findings;
mod mapping;
mod per_device;
mod ruled_out;
mod scaling;
mod time;
mod warnings;

pub use self::assessment::Assessment;
pub use self::coarsening::{Candidate, Coarsening};
pub use self::explanation::{DeviceExplanation, Explanation, Roofline};
pub use self::findings::{Finding, Review, WorkGroup};
pub use self::mapping::Mapping;
pub use self::per_device::CountedVariant;
pub use self::ruled_out::RuledOut;
pub use self::scaling::{BreakEven, Ceiling, ScaledLaunch, Scaling};
pub use self::time::{PredictedTime, Times};
use crate::analysis::KernelAnalysis;
use crate::hardware::{DeviceKind, Platform};
use crate::launch::Launch;
use crate::model::Model;
use crate::system::deadline::{Deadline, Stopped};

/// The answer for one kernel and one launch.
#[derive(Clone, Debug)]
pub struct Advice {
    pub time: Times,
    pub mapping: Mapping,
    pub coarsening: Coarsening,
    /// The launch as it was asked for.
    pub asked: Launch,
    pub workload: Assessment,
    /// What was left out and matters, and what stood in for it.
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

/// A kernel on a platform, as one model sees it.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub model: &'a Model,
    pub kernel: &'a KernelAnalysis,
    pub platform: &'a Platform,
}

impl Advice {
    /// `launch` has been checked against the kernel.
    pub(crate) fn new(setting: Setting, launch: Launch, deadline: &Deadline) -> Result<Advice, Stopped> {
        let Setting { kernel, platform, .. } = setting;
        let workload =
            Assessment::new(&kernel.summary, &launch, platform, deadline)?.on_each_device(setting, deadline)?;
        let (time, mapping) = setting.compare(&workload);
        let mut advice = Advice {
            coarsening: setting.coarsening(&workload, mapping.device),
            assumptions: workload.assumptions(&kernel.summary, &launch),
            warnings: warnings::find(&kernel.summary, &workload, &mapping, platform),
            asked: launch,
            time,
            mapping,
            workload,
        };
        advice.note_builds(setting);
        Ok(advice)
    }

    /// The launch that this is for, with every size and argument spelled out.
    pub fn launch(&self, kernel: &KernelAnalysis) -> Launch {
        let spelled_out = self.workload.launch.to_launch(&kernel.summary);
        let Launch { data_bytes, resident, shared_bytes, .. } = self.asked;
        Launch { data_bytes, resident, shared_bytes, ..spelled_out }
    }

    /// Takes the user's choice of device, whatever the prediction, if the device can run the launch.
    pub(crate) fn pin(&mut self, device: DeviceKind, setting: Setting) {
        let platform = setting.platform;
        if !self.mapping.can_run_on(device) {
            let name = <&str>::from(device).to_uppercase();
            self.warnings.push(format!("kerncast.toml pins this kernel to the {name}, which cannot run this launch"));
        } else if platform.gpu.is_some() {
            self.mapping.pin(device);
            self.coarsening = setting.coarsening(&self.workload, device);
        } else if device == DeviceKind::Gpu {
            self.warnings.push(format!("kerncast.toml pins this kernel to the GPU, and {} has none", platform.name));
        }
    }
}
