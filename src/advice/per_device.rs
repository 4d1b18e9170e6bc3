//! What changes in the advice where a kernel is another program on one of the devices.

use std::sync::Arc;

use super::{Advice, Assessment, RuledOut, Setting};
use crate::analysis::{Build, KernelAnalysis, Variant};
use crate::hardware::{Copies, Device, DeviceTime};
use crate::model::time_features::OnDevice;
use crate::model::time_head::TimeInput;
use crate::system::deadline::{Deadline, Stopped};
use crate::workload::{Counts, FullLaunch, Operation, Summary};

/// A kernel on a device that compiles it differently, or whose sub-groups change its work, counted for the same launch.
pub struct CountedVariant<'a> {
    /// There is none where only the sub-groups differ.
    pub variant: Option<&'a Variant>,
    pub summary: &'a Summary,
    pub launch: FullLaunch,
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
                (Some(variant.as_ref()), workload.launch.for_variant(&kernel.summary, &variant.summary, deadline)?)
            }
            _ if width != workload.launch.sub_group_width && kernel.summary.depends_on_sub_group_width() => {
                (None, workload.launch.clone())
            }
            _ => return Ok(None),
        };
        let summary = variant.map_or(&kernel.summary, |variant| &variant.summary);
        let launch = launch.with_sub_group_width(width);
        let counts = summary.count_within(&launch, deadline)?;
        Ok(Some(CountedVariant { variant, summary, launch, counts }))
    }

    pub fn time_on(&self, device: &Device) -> DeviceTime {
        DeviceTime::new(device, self.summary, &self.counts)
    }

    /// With resident data.
    pub(super) fn time_input(&self, device: &Device, time: &DeviceTime) -> TimeInput {
        let on_device = OnDevice { summary: self.summary, counts: &self.counts, device, time };
        TimeInput::new(on_device, &self.launch, Copies::default())
    }
}

impl Assessment {
    /// Takes the CPU's time from the CPU's own form of the kernel, and finds the devices that cannot run the launch.
    pub(crate) fn on_each_device(mut self, setting: Setting, deadline: &Deadline) -> Result<Self, Stopped> {
        let Setting { kernel, platform, .. } = setting;
        let on_cpu = CountedVariant::new(kernel, &self, &platform.cpu, deadline)?;
        if let Some(counted) = &on_cpu {
            self.estimate.cpu = counted.time_on(&platform.cpu);
            self.cpu_form = Some(Arc::new(counted.time_input(&platform.cpu, &self.estimate.cpu)));
        }
        self.ruled_out = RuledOut {
            cpu: self.obstacle_on(&platform.cpu, kernel, on_cpu.as_ref()),
            gpu: platform.gpu.as_ref().and_then(|gpu| self.obstacle_on(gpu, kernel, None)),
        };
        Ok(self)
    }
}

impl Advice {
    /// Says where a device does not compile the kernel as it was counted.
    pub(super) fn note_builds(&mut self, Setting { kernel, platform, .. }: Setting) {
        for device in platform.devices() {
            let name = &device.name;
            let has_double_literals = self.workload.counts.total[Operation::Double] > 0.0
                && !device.has_doubles()
                && self.mapping.can_run_on(device.kind);
            let warning = match kernel.build_on(device) {
                Build::Same if has_double_literals => {
                    format!("{name} has no double precision, so its compiler reads a literal such as `1.0` as `1.0f`")
                }
                Build::Same | Build::Different(_) | Build::Excluded => continue,
                Build::Failed(error) => {
                    format!("another device's branch stands in on {name}, with whose macros {error}")
                }
                Build::Unknown => format!("another device's branch stands in on {name}"),
            };
            self.warnings.push(warning);
        }
    }
}
