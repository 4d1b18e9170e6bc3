//! What changes in the advice where a kernel is another program on one of the devices.

use super::{Advice, Assessment, Setting};
use crate::analysis::{Build, KernelAnalysis, Variant};
use crate::hardware::{Device, DeviceKind, DeviceTime};
use crate::system::deadline::{Deadline, Stopped};
use crate::workload::{Counts, FullLaunch, Operation, Summary};

/// A kernel on a device that compiles it differently, or whose sub-groups change its work, counted for the same launch.
pub struct CountedVariant<'a> {
    /// There is none where only the sub-groups differ.
    pub variant: Option<&'a Variant>,
    pub summary: &'a Summary,
    pub counts: Counts,
}

impl<'a> CountedVariant<'a> {
    /// There is none where the kernel does on the device what `workload` has counted.
    pub(crate) fn new(
        kernel: &'a KernelAnalysis,
        workload: &Assessment,
        device: &Device,
        deadline: &Deadline,
    ) -> Result<Option<Self>, Stopped> {
        let width = device.warp_width.into();
        let (variant, launch) = match kernel.build_on(device) {
            Build::Different(variant) => {
                let asked = workload.launch.to_launch(&kernel.summary).narrowed_to(&variant.summary);
                (Some(variant.as_ref()), FullLaunch::within(&variant.summary, &asked, deadline)?)
            }
            _ if width != workload.launch.sub_group_width && kernel.summary.depends_on_sub_group_width() => {
                (None, workload.launch.clone())
            }
            _ => return Ok(None),
        };
        let summary = variant.map_or(&kernel.summary, |variant| &variant.summary);
        let counts = summary.count_within(&launch.with_sub_group_width(width), deadline)?;
        Ok(Some(CountedVariant { variant, summary, counts }))
    }

    pub fn time_on(&self, device: &Device) -> DeviceTime {
        DeviceTime::new(device, self.summary, &self.counts)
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
        let on_cpu = kernel.build_on(&platform.cpu);
        let on_gpu = platform.gpu.as_ref().map(|gpu| kernel.build_on(gpu));
        let is_excluded = |build: &Build| matches!(build, Build::Excluded);
        for (device, build) in platform.devices().zip([on_cpu].into_iter().chain(on_gpu)) {
            let name = &device.name;
            let warning = match build {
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
        if let Some(on_gpu) = on_gpu
            && is_excluded(on_gpu) != is_excluded(on_cpu)
        {
            self.mapping.device = if is_excluded(on_gpu) { DeviceKind::Cpu } else { DeviceKind::Gpu };
            self.mapping.confidence = 1.0;
        }
        let target = platform.target();
        let on_target = on_gpu.unwrap_or(on_cpu);
        if self.workload.counts.total[Operation::Double] > 0.0 && !target.has_doubles() && !is_excluded(on_target) {
            self.warnings.push(format!("{} has no double precision, so this kernel may not build there", target.name));
        }
    }
}
