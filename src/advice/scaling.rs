//! The same kernel over a range of problem sizes, and the size at which the advice changes.

use rustc_hash::FxHashMap;

use super::{Advice, Assessment, RuledOut, Setting};
use crate::hardware::{Estimate, Obstacle};
use crate::launch::Launch;
use crate::system::deadline::{Deadline, Stopped};
use crate::workload::Effort;

/// Sizes are tried from one work-group up to the device's memory, this many work-items or this long a launch.
const MAX_ITEMS: f64 = (1_u64 << 36) as f64;
const MAX_SECONDS: f64 = 100.0;
/// This much data stands in for a memory whose size is not known.
const MAX_BYTES: f64 = (16_u64 << 30) as f64;
const MAX_DOUBLINGS: f64 = 36.0;
/// The gap between a size at which the GPU loses and one at which it wins is halved this often.
const BISECTIONS: usize = 6;
/// The same for the gap between a size that can run and one that cannot.
const CEILING_BISECTIONS: usize = 4;

pub struct Scaling {
    pub break_even: BreakEven,
    /// The smallest launch comes first.
    pub points: Vec<ScaledLaunch>,
    /// The largest launch that was found to run, and what stops a larger one. The break-even holds up to there.
    pub largest: Option<(ScaledLaunch, Ceiling)>,
}

/// What keeps a problem from growing.
#[derive(Clone, Debug, PartialEq)]
pub enum Ceiling {
    /// That of the GPU, or of the CPU where there is none.
    Memory,
    /// The argument with this name cannot hold the size.
    Argument(String),
    /// An id or an index is too large for its type.
    Index,
    /// The grid has too many blocks along one side.
    Grid,
}

#[derive(Clone)]
pub struct ScaledLaunch {
    pub global: Vec<u64>,
    pub data_bytes: f64,
    /// The time on the CPU and on the GPU, copies included. It is infinite on one that cannot run the launch.
    pub seconds: [f64; 2],
    /// Each problem size is that of the asked launch times two to this power.
    doublings: f64,
    /// What this size is beyond.
    ceiling: Option<Ceiling>,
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
        let largest = self.add_largest_launch(&mut points, resident)?;
        let runnable = points.iter().take_while(|point| point.ceiling.is_none()).count();
        let break_even = match points[..runnable].iter().rposition(|point| !point.gpu_wins()) {
            None if runnable == 0 => BreakEven::Never,
            None => BreakEven::Always,
            Some(last_loss) if last_loss + 1 == runnable => BreakEven::Never,
            Some(last_loss) => {
                let gap = [&points[last_loss], &points[last_loss + 1]];
                let [_, first_win] = self.narrow(gap, BISECTIONS, resident, ScaledLaunch::gpu_wins)?;
                let break_even =
                    BreakEven::Above { global: first_win.global.clone(), data_bytes: first_win.data_bytes };
                points.insert(last_loss + 1, first_win);
                break_even
            }
        };
        // The asked launch stays on the curve even if it is too large, since the other device may run it.
        points.retain(|point| point.ceiling.is_none() || point.doublings <= 0.0);
        points.dedup_by(|later, earlier| later.global == earlier.global);
        Ok(Scaling { break_even, points, largest })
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

    /// The last of them may be beyond a ceiling.
    fn add_larger_launches(&mut self, points: &mut Vec<ScaledLaunch>, resident: bool) -> Result<(), Stopped> {
        let step = self.step();
        let most_bytes = if self.setting.platform.target().memory.bytes.is_some() { f64::INFINITY } else { MAX_BYTES };
        for doublings in (1..).map(|steps| f64::from(steps) * step).take_while(|&doublings| doublings <= MAX_DOUBLINGS)
        {
            let Some(last) = points.last().filter(|last| last.ceiling.is_none()) else { break };
            let point = self.at(doublings, resident)?;
            // Less data from a larger problem means that the kernel's bounds have overflowed.
            let has_shrunk = point.data_bytes < last.data_bytes;
            if point.ceiling.is_none() && (has_shrunk || point.data_bytes > most_bytes || point.is_too_long()) {
                break;
            }
            points.push(point);
        }
        Ok(())
    }

    /// Adds the launch just below the ceiling, if one was reached.
    fn add_largest_launch(
        &mut self,
        points: &mut Vec<ScaledLaunch>,
        resident: bool,
    ) -> Result<Option<(ScaledLaunch, Ceiling)>, Stopped> {
        let Some(first_beyond @ 1..) = points.iter().position(|point| point.ceiling.is_some()) else { return Ok(None) };
        let gap = [&points[first_beyond - 1], &points[first_beyond]];
        let [largest, beyond] = self.narrow(gap, CEILING_BISECTIONS, resident, |point| point.ceiling.is_some())?;
        points.insert(first_beyond, largest.clone());
        Ok(beyond.ceiling.map(|ceiling| (largest, ceiling)))
    }

    /// Halves the gap between a launch for which `holds` is false and a larger one for which it is true.
    fn narrow(
        &mut self,
        gap: [&ScaledLaunch; 2],
        bisections: usize,
        resident: bool,
        holds: fn(&ScaledLaunch) -> bool,
    ) -> Result<[ScaledLaunch; 2], Stopped> {
        let [mut below, mut above] = gap.map(Clone::clone);
        for _ in 0..bisections {
            let middle = self.at(below.doublings.midpoint(above.doublings), resident)?;
            if holds(&middle) {
                above = middle;
            } else {
                below = middle;
            }
        }
        Ok([below, above])
    }

    fn at(&mut self, doublings: f64, resident: bool) -> Result<ScaledLaunch, Stopped> {
        let summary = &self.setting.kernel.summary;
        let mut workload = self.assess(doublings)?;
        let data_bytes = workload.launch.given.data_bytes;
        let copies = Launch { data_bytes, resident: Some(resident), ..Launch::default() };
        let estimate = Estimate::new(self.setting.platform, summary, &workload.counts, &copies);
        // The CPU's time may come from its own form of the kernel.
        workload.estimate = Estimate { cpu: workload.estimate.cpu, ..estimate };
        Ok(ScaledLaunch {
            global: workload.launch.global[..workload.launch.dimensions].to_vec(),
            data_bytes: workload.estimate.data_bytes,
            seconds: self.setting.compare(&workload).1.seconds(&workload.estimate),
            doublings,
            ceiling: self.ceiling(&workload, doublings),
        })
    }

    /// Up to the asked launch, only what rules the device out counts. The larger ones are all made up, guesses and all.
    fn ceiling(&self, workload: &Assessment, doublings: f64) -> Option<Ceiling> {
        let summary = &self.setting.kernel.summary;
        let target = self.setting.platform.target();
        match workload.ruled_out.on(target.kind) {
            Some(Obstacle::GridSide(..)) => return Some(Ceiling::Grid),
            Some(obstacle) if obstacle.is_of_size() => return Some(Ceiling::Memory),
            _ => {}
        }
        if doublings <= 0.0 {
            return None;
        }
        if target.memory.bytes.is_some_and(|bytes| workload.counts.footprint() > bytes as f64) {
            return Some(Ceiling::Memory);
        }
        if let Some(name) = self.advice.workload.launch.overflowing_argument(summary, doublings.exp2()) {
            return Some(Ceiling::Argument(name.into()));
        }
        workload.counts.overflow.map(|_| Ceiling::Index)
    }

    fn assess(&mut self, doublings: f64) -> Result<Assessment, Stopped> {
        let asked = &self.advice.workload;
        // The curve goes through the answer itself.
        if doublings == 0.0 {
            return Ok(asked.clone());
        }
        if let Some(known) = self.assessed_by_doublings.get(&doublings.to_bits()) {
            return Ok(known.clone());
        }
        let summary = &self.setting.kernel.summary;
        let mut launch = asked.launch.scaled(summary, doublings.exp2());
        let counts = summary.count_with_effort(&launch, Effort::Brief, self.deadline)?;
        let growth = counts.footprint().max(1.0) / asked.counts.footprint().max(1.0);
        launch.given.data_bytes = asked.launch.given.data_bytes.map(|bytes| (bytes as f64 * growth) as u64);
        let estimate = Estimate::new(self.setting.platform, summary, &counts, &Launch::default());
        let workload = Assessment { launch, counts, estimate, ruled_out: RuledOut::default(), cpu_form: None };
        let workload = workload.on_each_device(self.setting, self.deadline)?;
        self.assessed_by_doublings.insert(doublings.to_bits(), workload.clone());
        Ok(workload)
    }
}

impl ScaledLaunch {
    fn gpu_wins(&self) -> bool {
        let [cpu, gpu] = self.seconds;
        gpu < cpu
    }

    fn is_too_long(&self) -> bool {
        let [cpu, gpu] = self.seconds;
        let items: f64 = self.global.iter().map(|&size| size as f64).product();
        items > MAX_ITEMS || cpu.min(gpu) > MAX_SECONDS
    }
}
