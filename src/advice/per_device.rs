//! What changes in the advice where a kernel is another program on one of the devices.

use super::{Advice, Assessment, Setting};
use crate::analysis::{Build, KernelAnalysis, Variant};
use crate::hardware::{Device, DeviceKind, DeviceTime};
use crate::system::deadline::{Deadline, Stopped};
use crate::workload::{Counts, FullLaunch, Operation};

/// A kernel's other form, counted for the same launch.
pub struct CountedVariant<'a> {
    pub variant: &'a Variant,
    pub counts: Counts,
}

impl<'a> CountedVariant<'a> {
    /// There is none where the device compiles the kernel as `workload` has counted it.
    pub(crate) fn new(
        kernel: &'a KernelAnalysis,
        workload: &Assessment,
        device: &Device,
        deadline: &Deadline,
    ) -> Result<Option<Self>, Stopped> {
        let Build::Different(variant) = kernel.build_on(device) else { return Ok(None) };
        let asked = workload.launch.to_launch(&kernel.summary).narrowed_to(&variant.summary);
        let launch = FullLaunch::within(&variant.summary, &asked, deadline)?;
        Ok(Some(CountedVariant { variant, counts: variant.summary.count_within(&launch, deadline)? }))
    }

    pub fn time_on(&self, device: &Device) -> DeviceTime {
        DeviceTime::new(device, &self.variant.summary, &self.counts)
    }
}

impl Assessment {
    /// Takes the CPU's time from the CPU's own form of the kernel.
    pub(super) fn with_cpu_variant(mut self, setting: Setting, deadline: &Deadline) -> Result<Self, Stopped> {
        let cpu = &setting.platform.cpu;
        if let Some(counted) = CountedVariant::new(setting.kernel, &self, cpu, deadline)? {
            self.estimate.cpu = counted.time_on(cpu);
        }
        Ok(self)
    }
}

impl Advice {
    /// Never advises a device that the source rules out, and says where another device's branch stands in.
    pub(super) fn heed_builds(&mut self, Setting { kernel, platform, .. }: Setting) {
        let is_excluded = |device: &Device| matches!(kernel.build_on(device), Build::Excluded);
        for device in platform.devices() {
            let name = &device.name;
            let warning = match kernel.build_on(device) {
                Build::Same | Build::Different(_) => continue,
                Build::Excluded => {
                    format!("the source rules this kernel out on {name}, so its time there means nothing")
                }
                Build::Failed(error) => {
                    format!("another device's branch stands in on {name}, with whose macros {error}")
                }
                Build::Unknown => format!("another device's branch stands in on {name}"),
            };
            self.warnings.push(warning);
        }
        if let Some(gpu) = &platform.gpu
            && is_excluded(gpu) != is_excluded(&platform.cpu)
        {
            self.mapping.device = if is_excluded(gpu) { DeviceKind::Cpu } else { DeviceKind::Gpu };
            self.mapping.confidence = 1.0;
        }
        let target = platform.target();
        if self.workload.counts.total[Operation::Double] > 0.0 && target.lacks_doubles() && !is_excluded(target) {
            self.warnings.push(format!("{} has no double precision, so this kernel may not build there", target.name));
        }
    }
}
