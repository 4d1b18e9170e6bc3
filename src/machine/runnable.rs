//! A kernel and a launch, made ready to run.

use std::sync::Arc;

use super::measurements::{Case, Program};
use super::probe::{Setup, Variant};
use crate::advice::Assessment;
use crate::analysis::KernelAnalysis;
use crate::frontend::{OwnText, Source};
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::system::deadline::without_deadline;
use crate::workload::Summary;

/// A driver may choose any of these for a kernel that requires none.
const SUB_GROUP_WIDTHS: [u64; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

/// A source in the forms that measuring needs.
pub struct Build {
    /// The user's source, with the macros of the devices below.
    pub source: Source,
    /// What the devices' own compilers get for the kernel as it is.
    pub own_text: OwnText,
    /// What a measurement file keeps.
    pub program: Program,
    /// Indices into the machine's devices.
    pub devices: Vec<usize>,
}

#[derive(Clone)]
pub struct Runnable {
    pub build: Arc<Build>,
    pub kernel: KernelAnalysis,
    /// The launch as it was asked for.
    pub asked: Launch,
    pub case: Case,
    pub workload: Assessment,
    /// Whether `measure` times it at every factor.
    pub at_every_factor: bool,
}

impl Runnable {
    /// `asked` has been checked against the kernel.
    pub fn new(build: &Arc<Build>, kernel: &KernelAnalysis, asked: Launch, setup: Setup) -> Runnable {
        // Only the counts are used, so any platform will do.
        let mut workload =
            without_deadline(|deadline| Assessment::new(&kernel.summary, &asked, &Platform::default(), deadline));
        if kernel.summary.depends_on_sub_group_width() {
            fit_buffers_to_any_sub_group(&kernel.summary, &mut workload);
        }
        let Launch { global, local, args, .. } = workload.launch.to_launch(&kernel.summary);
        let case = Case {
            source: build.program.id.clone(),
            kernel: kernel.name.clone(),
            global,
            local,
            args,
            setup,
            recorded: None,
        };
        Runnable { build: build.clone(), kernel: kernel.clone(), asked, case, workload, at_every_factor: true }
    }

    /// The kernel as it is, for a driver.
    pub(super) fn unchanged(&self) -> Variant {
        Variant {
            source: self.build.own_text.text.clone(),
            options: self.build.own_text.options.clone(),
            kernel: self.case.kernel.clone(),
            global: self.case.global.clone(),
            local: self.case.local.clone(),
        }
    }

    /// The dimension that the advice is for.
    pub fn dimension(&self) -> usize {
        self.workload.situation(&self.kernel.summary).coarsening_dimension()
    }
}

/// The buffers are made before the driver has chosen a width.
fn fit_buffers_to_any_sub_group(summary: &Summary, workload: &mut Assessment) {
    for width in SUB_GROUP_WIDTHS {
        let counts = summary.count_at_a_glance(&workload.launch.with_sub_group_width(width));
        for (buffer, needed) in workload.counts.buffers.iter_mut().zip(counts.buffers) {
            buffer.bytes = buffer.bytes.max(needed.bytes).max(needed.end);
        }
    }
}
