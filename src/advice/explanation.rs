//! Why the advice is what it is.

use super::scaling::{Scaler, Scaling};
use super::{Advice, CountedVariant, Setting};
use crate::analysis::KernelAnalysis;
use crate::hardware::{Bottleneck, Device, DeviceTime, LineCost, line_costs};
use crate::system::deadline::{Deadline, Stopped};

pub struct Explanation {
    /// A device that cannot run the launch has none.
    pub cpu: Option<DeviceExplanation>,
    pub gpu: Option<DeviceExplanation>,
    /// Flops for each byte of global memory. There is none for a kernel that moves no such byte.
    pub arithmetic_intensity: Option<f64>,
    /// The times by size with the data copied both ways.
    pub copied: Scaling,
    /// The times by size with the data resident.
    pub resident: Scaling,
}

/// Where the time goes on one device.
pub struct DeviceExplanation {
    pub time: DeviceTime,
    pub bottleneck: Bottleneck,
    pub roofline: Roofline,
    pub lines: Vec<LineCost>,
}

/// The figures are in flops and bytes a second.
#[derive(Clone, Copy)]
pub struct Roofline {
    /// The peak for the kernel's mix of precisions.
    pub peak_flops: f64,
    pub bandwidth: f64,
    /// What this launch reaches, in its predicted time.
    pub flops: f64,
}

impl Explanation {
    /// `advice` was made in the same setting.
    pub(crate) fn new(setting: Setting, advice: &Advice, deadline: &Deadline) -> Result<Explanation, Stopped> {
        let explain = |device: Option<&Device>| {
            let running = device.filter(|device| advice.mapping.can_run_on(device.kind));
            running.map(|device| DeviceExplanation::new(device, setting.kernel, advice, deadline)).transpose()
        };
        let total = &advice.workload.counts.total;
        let mut scaler = Scaler::new(setting, advice, deadline);
        Ok(Explanation {
            cpu: explain(Some(&setting.platform.cpu))?,
            gpu: explain(setting.platform.gpu.as_ref())?,
            arithmetic_intensity: (total.global_bytes() > 0.0).then(|| total.flops() / total.global_bytes()),
            copied: scaler.scaling(false)?,
            resident: scaler.scaling(true)?,
        })
    }
}

impl DeviceExplanation {
    fn new(device: &Device, kernel: &KernelAnalysis, advice: &Advice, deadline: &Deadline) -> Result<Self, Stopped> {
        let other_form = CountedVariant::new(kernel, &advice.workload, device, deadline)?;
        let (summary, counts) = match &other_form {
            Some(counted) => (counted.summary, &counted.counts),
            None => (&kernel.summary, &advice.workload.counts),
        };
        let estimate = &advice.workload.estimate;
        let time = *estimate.on(device.kind);
        let predicted = advice.time.on(device.kind).map_or(time.kernel(), |learned| learned.seconds - learned.launch);
        let roofline = Roofline {
            peak_flops: device.peak_flops(&counts.total),
            bandwidth: device.memory.bandwidth,
            flops: counts.total.flops() / predicted,
        };
        let mut lines = line_costs(device, summary, counts);
        if let Some(variant) = other_form.and_then(|counted| counted.variant) {
            for line in &mut lines {
                line.file = variant.files[line.file as usize];
            }
        }
        Ok(DeviceExplanation { time, bottleneck: estimate.bottleneck(device.kind), roofline, lines })
    }
}
