//! The same kernel over a range of problem sizes, and the size at which the advice changes.

use rustc_hash::FxHashMap;

use super::{Advice, Assessment, Mapping, Setting};
use crate::hardware::Estimate;
use crate::launch::Launch;
use crate::system::deadline::{Deadline, Stopped};
use crate::workload::Effort;

/// Sizes are tried from one work-group up to this much data, this many work-items or this long a launch.
const MAX_BYTES: f64 = (16_u64 << 30) as f64;
const MAX_ITEMS: f64 = (1_u64 << 36) as f64;
const MAX_SECONDS: f64 = 100.0;
const MAX_DOUBLINGS: f64 = 36.0;
/// The gap between a size at which the GPU loses and one at which it wins is halved this often.
const BISECTIONS: usize = 6;

pub struct Scaling {
    pub break_even: BreakEven,
    /// The smallest launch comes first.
    pub points: Vec<ScaledLaunch>,
}

pub struct ScaledLaunch {
    pub global: Vec<u64>,
    pub data_bytes: f64,
    /// The time on the CPU and on the GPU, copies included.
    pub seconds: [f64; 2],
    /// Each problem size is that of the asked launch times two to this power.
    doublings: f64,
    /// An id or an index is too large for its type, so the kernel cannot run at this size.
    overflows: bool,
}

/// Where the advice turns to the GPU as the problem grows.
#[derive(Clone, Debug)]
pub enum BreakEven {
    Always,
    Never,
    /// The GPU wins from this launch on.
    Above {
        global: Vec<u64>,
        data_bytes: f64,
    },
}

/// Predicts one launch at other sizes.
pub(super) struct Scaler<'a> {
    setting: Setting<'a>,
    advice: &'a Advice,
    deadline: &'a Deadline,
    /// Copied and resident data go through the same sizes, and counting them is most of the work.
    assessed_by_doublings: FxHashMap<u64, Assessment>,
}

impl<'a> Scaler<'a> {
    pub fn new(setting: Setting<'a>, advice: &'a Advice, deadline: &'a Deadline) -> Self {
        Scaler { setting, advice, deadline, assessed_by_doublings: FxHashMap::default() }
    }

    pub fn scaling(&mut self, resident: bool) -> Result<Scaling, Stopped> {
        let mut points = self.smaller_launches(resident)?;
        self.add_larger_launches(&mut points, resident)?;
        let break_even = match points.iter().rposition(|point| !point.gpu_wins()) {
            None => BreakEven::Always,
            Some(last_loss) if last_loss + 1 == points.len() => BreakEven::Never,
            Some(last_loss) => {
                let first_win = self.first_win(&points[last_loss], &points[last_loss + 1], resident)?;
                let break_even =
                    BreakEven::Above { global: first_win.global.clone(), data_bytes: first_win.data_bytes };
                points.insert(last_loss + 1, first_win);
                break_even
            }
        };
        points.dedup_by(|later, earlier| later.global == earlier.global);
        Ok(Scaling { break_even, points })
    }

    /// Each step makes about four times as many work-items.
    fn step(&self) -> f64 {
        2.0 / self.advice.workload.launch.dimensions as f64
    }

    /// The launches from a single work-group up to the asked one.
    fn smaller_launches(&mut self, resident: bool) -> Result<Vec<ScaledLaunch>, Stopped> {
        let longest_side = self.advice.workload.launch.global.into_iter().max().unwrap_or(1);
        let fewest_doublings = -(longest_side as f64).log2().ceil();
        let mut doublings = 0.0;
        let mut points = vec![self.at(doublings, resident)?];
        while doublings > fewest_doublings {
            doublings -= self.step();
            points.push(self.at(doublings, resident)?);
        }
        points.dedup_by(|later, earlier| later.global == earlier.global);
        points.reverse();
        Ok(points)
    }

    fn add_larger_launches(&mut self, points: &mut Vec<ScaledLaunch>, resident: bool) -> Result<(), Stopped> {
        let step = self.step();
        for doublings in (1..).map(|steps| f64::from(steps) * step).take_while(|&doublings| doublings <= MAX_DOUBLINGS)
        {
            let point = self.at(doublings, resident)?;
            // Less data from a larger problem means that the kernel's bounds have overflowed.
            let has_shrunk = points.last().is_some_and(|last| point.data_bytes < last.data_bytes);
            if point.overflows || has_shrunk || point.is_too_large() {
                break;
            }
            points.push(point);
        }
        Ok(())
    }

    fn first_win(&mut self, loss: &ScaledLaunch, win: &ScaledLaunch, resident: bool) -> Result<ScaledLaunch, Stopped> {
        let mut losing = loss.doublings;
        let mut winning = win.doublings;
        for _ in 0..BISECTIONS {
            let middle = losing.midpoint(winning);
            if self.at(middle, resident)?.gpu_wins() {
                winning = middle;
            } else {
                losing = middle;
            }
        }
        self.at(winning, resident)
    }

    fn at(&mut self, doublings: f64, resident: bool) -> Result<ScaledLaunch, Stopped> {
        let summary = &self.setting.kernel.summary;
        let asked = &self.advice.workload;
        let mut workload = self.assess(doublings)?;
        let growth = workload.counts.footprint().max(1.0) / asked.counts.footprint().max(1.0);
        let data_bytes = self.advice.asked.data_bytes.map(|bytes| (bytes as f64 * growth) as u64);
        let copies = Launch { data_bytes, resident: Some(resident), ..Launch::default() };
        let estimate = Estimate::new(self.setting.platform, summary, &workload.counts, &copies);
        // The CPU copies nothing, and its time may come from its own form of the kernel.
        workload.estimate = Estimate { cpu: workload.estimate.cpu, ..estimate };
        Ok(ScaledLaunch {
            global: workload.launch.global[..workload.launch.dimensions].to_vec(),
            data_bytes: workload.estimate.data_bytes,
            seconds: Mapping::new(self.setting, &workload).seconds(&workload.estimate),
            doublings,
            overflows: workload.counts.overflow.is_some(),
        })
    }

    fn assess(&mut self, doublings: f64) -> Result<Assessment, Stopped> {
        if let Some(known) = self.assessed_by_doublings.get(&doublings.to_bits()) {
            return Ok(known.clone());
        }
        let summary = &self.setting.kernel.summary;
        let launch = self.advice.workload.launch.scaled(summary, doublings.exp2());
        // The curve goes through the answer itself.
        let effort = if doublings == 0.0 { Effort::Full } else { Effort::Brief };
        let counts = summary.count_with_effort(&launch, effort, self.deadline)?;
        let estimate = Estimate::new(self.setting.platform, summary, &counts, &Launch::default());
        let workload = Assessment { launch, counts, estimate }.with_cpu_variant(self.setting, self.deadline)?;
        self.assessed_by_doublings.insert(doublings.to_bits(), workload.clone());
        Ok(workload)
    }
}

impl ScaledLaunch {
    fn gpu_wins(&self) -> bool {
        let [cpu, gpu] = self.seconds;
        gpu < cpu
    }

    fn is_too_large(&self) -> bool {
        let [cpu, gpu] = self.seconds;
        let items: f64 = self.global.iter().map(|&size| size as f64).product();
        self.data_bytes > MAX_BYTES || items > MAX_ITEMS || cpu.min(gpu) > MAX_SECONDS
    }
}
