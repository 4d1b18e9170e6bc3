//! What to change in a kernel or in its launch.
//!
//! Each file here looks for one kind of fault. Where it suspects one, it takes that fault out of a copy of the
//! counts and prices them again, so a gain is the time model's own. A kernel without suspects is not priced at all.

mod atomics;
mod banks;
mod coalescing;
mod divergence;
mod doubles;
mod group_search;
mod group_size;
mod parallelism;
mod resources;
mod transfers;
mod words;

use super::{Advice, Setting};
use crate::analysis::{Clues, Edit, FindingCode};
use crate::frontend::Position;
use crate::hardware::{Device, DeviceKind, DeviceTime, Warp};
use crate::system::deadline::{Deadline, Stopped};
use crate::workload::{Address, Counts, FullLaunch, LoopCount, Request, Spread, Summary, Terms};

/// A smaller gain is not worth a finding.
const LEAST_SPEEDUP: f64 = 1.1;

/// What to change, for one kernel and one launch.
#[derive(Clone, Debug)]
pub struct Review {
    /// The GPU, unless there is none that can run the launch, the kernel is pinned to the CPU, or only a CPU was named.
    pub device: DeviceKind,
    pub work_group: WorkGroup,
    /// The largest gain comes first.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub code: FindingCode,
    /// The line where it costs most. A fault of the launch stands at the kernel's name.
    pub position: Position,
    /// The cause, in figures.
    pub message: String,
    pub fix: String,
    /// The estimated time as it is, over that without the fault.
    pub speedup: f64,
    /// Together they make the fix. There are none unless it is mechanical and safe.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorkGroup {
    /// The launch's own, unless another is clearly faster, or it was only assumed and the device is a CPU.
    pub size: Vec<u64>,
    pub speedup: f64,
    /// The kernel's results may depend on its group, so no other size is advised.
    pub is_fixed: bool,
}

/// One launch on the device that it is reviewed for.
struct Case<'a> {
    device: &'a Device,
    advice: &'a Advice,
    summary: &'a Summary,
    clues: &'a Clues,
    /// That of the kernel's name.
    position: Position,
    launch: &'a FullLaunch,
    counts: &'a Counts,
    time: DeviceTime,
    terms: &'static Terms,
    deadline: &'a Deadline,
}

/// A load, a store or an atomic that the launch reaches.
#[derive(Clone, Copy)]
struct Site<'a> {
    /// Among the code's requests.
    index: usize,
    request: &'a Request,
    address: &'a Address,
    spread: &'a Spread,
    /// How often any work-item makes it.
    count: f64,
}

impl Review {
    /// `advice` was made in the same setting.
    pub(crate) fn new(setting: Setting, advice: &Advice, deadline: &Deadline) -> Result<Review, Stopped> {
        let case = Case::new(setting, advice, deadline);
        let device = case.device.kind;
        if !advice.mapping.can_run_on(device) {
            return Ok(Review { device, work_group: group_size::unchanged(&case), findings: Vec::new() });
        }

        let work_group = group_size::advise(&case)?;
        let mut findings = Vec::new();
        if device == DeviceKind::Gpu {
            findings.extend(coalescing::find(&case)?);
            findings.extend(banks::find(&case));
            findings.extend(atomics::find(&case));
            findings.extend(doubles::find(&case));
            findings.extend(resources::find(&case));
            findings.extend(divergence::find(&case));
            findings.extend(parallelism::find(&case)?);
            findings.extend(transfers::find(&case));
        }
        findings.extend(group_size::find(&case, &work_group, &findings)?);
        findings.retain(|finding| is_worthwhile(finding.speedup) && case.is_noticeable(finding.speedup));
        findings.retain(|finding| !case.clues.allows(finding.code, finding.position));
        findings.sort_by(|a, b| b.speedup.total_cmp(&a.speedup));
        Ok(Review { device, work_group, findings })
    }
}

impl Finding {
    fn new(code: FindingCode, position: Position, message: String, fix: String, speedup: f64) -> Finding {
        Finding { code, position, message, fix, speedup, edits: Vec::new() }
    }
}

impl<'a> Case<'a> {
    fn new(Setting { kernel, platform, .. }: Setting<'a>, advice: &'a Advice, deadline: &'a Deadline) -> Self {
        let workload = &advice.workload;
        let mapping = &advice.mapping;
        let wanted = mapping.wanted_device(platform);
        let is_for_cpu = platform.gpu.is_some() && (wanted == DeviceKind::Cpu || !mapping.can_run_on(DeviceKind::Gpu));
        // Beside a GPU, the CPU's own estimate may be of another form of the kernel, which the gains are not.
        let (device, time) = match is_for_cpu {
            true => (&platform.cpu, DeviceTime::new(&platform.cpu, &kernel.summary, &workload.counts)),
            false => (platform.target(), *workload.estimate.target()),
        };
        Case {
            device,
            advice,
            summary: &kernel.summary,
            clues: &kernel.clues,
            position: kernel.position,
            launch: &workload.launch,
            counts: &workload.counts,
            time,
            terms: Terms::of(kernel.summary.language),
            deadline,
        }
    }

    /// How many times as fast the launch would be as this code with these counts.
    fn speedup_as(&self, summary: &Summary, counts: &Counts) -> f64 {
        self.time.total() / DeviceTime::new(self.device, summary, counts).total()
    }

    /// A saving of less than half a launch is lost in how much launches vary.
    fn is_noticeable(&self, speedup: f64) -> bool {
        self.time.total() * (1.0 - 1.0 / speedup) >= self.time.launch / 2.0
    }

    /// The loops around a region, from the inside out, each with its index.
    fn loops_around(&self, region: usize) -> impl Iterator<Item = (usize, &'a LoopCount)> + use<'a> {
        let loops = &self.counts.loops;
        std::iter::successors(self.counts.regions[region].within, |&id| loops[id].parent).map(|id| (id, &loops[id]))
    }

    fn sites(&self) -> impl Iterator<Item = Site<'a>> + use<'a> {
        let Case { summary, counts, .. } = *self;
        let all = summary.code.requests.iter().enumerate().map(|(index, request)| {
            let address = &summary.code.addresses[request.address];
            let count = counts.regions[address.region].executions * request.instructions;
            Site { index, request, address, spread: &counts.spreads[request.address], count }
        });
        all.filter(|site| site.count > 0.0 && !site.spread.lanes.is_empty())
    }

    /// Where a finding that is about all of `sites` stands. It is the first, unless a comment silences another.
    fn position_among(&self, code: FindingCode, sites: impl Iterator<Item = Position>) -> Position {
        let known: Vec<Position> = sites.filter(|position| position.line > 0).collect();
        let silenced = known.iter().find(|&&position| self.clues.allows(code, position));
        silenced.or(known.first()).copied().unwrap_or(self.position)
    }

    fn warp_width(&self) -> f64 {
        self.device.warp_width.into()
    }

    fn warps_in_group(&self) -> f64 {
        (self.counts.group_items / self.warp_width()).ceil()
    }

    /// The first dimension along which a warp's lanes differ.
    fn lane_dimension(&self) -> usize {
        self.counts.group.iter().position(|&side| side > 1.0).unwrap_or(0)
    }
}

impl<'a> Site<'a> {
    fn warp(&self) -> Warp<'a> {
        Warp::of(self.request, self.spread)
    }
}

fn is_worthwhile(speedup: f64) -> bool {
    speedup.is_finite() && speedup >= LEAST_SPEEDUP
}
