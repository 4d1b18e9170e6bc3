//! The analytical part of the advice.

use std::sync::Arc;

use super::RuledOut;
use crate::hardware::{Device, DeviceKind, Estimate, Limits, Platform};
use crate::launch::Launch;
use crate::model::features::Situation;
use crate::model::parts::Parts;
use crate::model::time_features::OnDevice;
use crate::model::time_head::TimeInput;
use crate::system::deadline::{Deadline, Stopped};
use crate::workload::{Counts, FullLaunch, Summary};

/// The launch with nothing left out, what it does, and how long that takes.
#[derive(Clone, Debug)]
pub struct Assessment {
    pub launch: FullLaunch,
    pub counts: Counts,
    /// It has a time even for a device that is ruled out, and that time means nothing.
    pub estimate: Estimate,
    pub ruled_out: RuledOut,
    /// What the time head reads of the CPU's own form of the kernel, if it has one.
    pub(super) cpu_form: Option<Arc<TimeInput>>,
}

impl Assessment {
    pub(crate) fn new(
        summary: &Summary,
        asked: &Launch,
        platform: &Platform,
        deadline: &Deadline,
    ) -> Result<Self, Stopped> {
        let mut launch = FullLaunch::within(summary, asked, deadline)?;
        launch.sub_group_width = platform.target().warp_width.into();
        for device in platform.devices() {
            let Limits { group_items, undeclared_group_items, group_sizes, .. } = device.limits;
            launch.fit_guessed_group(group_items.min(undeclared_group_items), group_sizes);
        }
        let counts = summary.count_within(&launch, deadline)?;
        let estimate = Estimate::new(platform, summary, &counts, asked);
        Ok(Assessment { launch, counts, estimate, ruled_out: RuledOut::default(), cpu_form: None })
    }

    /// `device` is one of the platform's.
    pub(crate) fn time_input(&self, summary: &Summary, device: &Device) -> TimeInput {
        let copies = self.estimate.copies[usize::from(device.kind == DeviceKind::Gpu)];
        let time = self.estimate.on(device.kind);
        match &self.cpu_form {
            Some(input) if device.kind == DeviceKind::Cpu => {
                TimeInput { parts: Parts::new(time, copies), ..TimeInput::clone(input) }
            }
            _ => TimeInput::new(OnDevice { summary, counts: &self.counts, device, time }, &self.launch, copies),
        }
    }

    pub(crate) fn situation<'a>(&'a self, summary: &'a Summary) -> Situation<'a> {
        Situation { summary, counts: &self.counts, estimate: &self.estimate }
    }

    pub(crate) fn assumptions(&self, summary: &Summary, asked: &Launch) -> Vec<String> {
        let mut assumptions = self.launch.assumptions(summary, asked, &self.counts);
        let copies_are_derived = asked.data_bytes.is_none() && !asked.is_resident();
        for (name, footprint) in summary.buffers.iter().zip(&self.counts.buffers) {
            if let Some(name) = name
                && footprint.assumed
                && copies_are_derived
            {
                assumptions.push(format!("buffer {name} is indexed by data: {} bytes", footprint.bytes.round()));
            }
        }
        assumptions
    }
}
