//! A pipeline that repeats, with each stage kept on one device and the stages balanced for throughput.

use itertools::{Itertools, iproduct};

use super::dataflow::Dataflow;
use super::problem::{DeviceId, PlanError, Problem, TaskId};
use super::schedule::{Schedule, Simulator};
use crate::system::deadline::Deadline;

/// Simulated steps. Every placement is tried where that fits within them.
const MAX_WORK: u64 = 60_000_000;

pub struct Stream {
    /// The device of each stage.
    pub devices: Vec<DeviceId>,
    /// The seconds from one repeat to the next, once the pipeline is full.
    pub period: f64,
}

/// Simulates a few repeats and twice as many. The difference leaves out filling and draining, and takes in
/// the links and whatever one repeat needs of the one before.
struct Meter<'a> {
    runs: [(Simulator<'a>, Vec<TaskId>); 2],
    repeats: usize,
}

impl Dataflow {
    /// The best placement that is found, and each of `others` with its period.
    pub fn streams(&self, others: &[Vec<DeviceId>], deadline: &Deadline) -> Result<(Stream, Vec<Stream>), PlanError> {
        let stages = self.steps.len();
        let devices = self.devices.len();
        let repeats = (2 * stages.min(devices)).min(super::problem::MAX_TASKS / (2 * stages).max(1)).max(1);
        let problems = [self.unroll(repeats)?.problem, self.unroll(2 * repeats)?.problem];
        let mut meter = Meter {
            runs: problems.each_ref().map(|problem| (Simulator::new(problem), problem.by_repeat(stages))),
            repeats,
        };
        let others = others.iter().map(|devices| meter.stream(self.allowed(devices))).collect_vec();

        let mut best = meter.stream(self.balanced(|stage, device| self.steps[stage].seconds[device]));
        let each_try = meter.work() / (others.len() as u64 + 1);
        let is_exhaustive =
            (devices as u64).checked_pow(stages as u32).is_some_and(|tries| tries.saturating_mul(each_try) <= MAX_WORK);
        let mut offer = |best: &mut Stream, devices: Vec<DeviceId>| {
            if meter.work() >= 2 * MAX_WORK || deadline.has_passed() || self.allowed(&devices) != devices {
                return false;
            }
            let other = meter.stream(devices);
            let is_better = other.period < best.period * (1.0 - 1e-6);
            if is_better {
                *best = other;
            }
            is_better
        };
        for other in others.iter() {
            offer(&mut best, other.devices.clone());
        }
        if is_exhaustive {
            for devices in (0..stages).map(|_| 0..devices).multi_cartesian_product() {
                offer(&mut best, devices);
            }
            return Ok((best, others));
        }
        // A run of stages moves to a device, or two stages trade theirs.
        let tries = (MAX_WORK / each_try.max(1)) as usize;
        let mut is_better = true;
        while is_better {
            is_better = false;
            for (length, first, choice) in iproduct!(0..stages, 0..stages, 0..=devices)
                .filter(|(length, first, _)| first + length < stages)
                .take(tries)
            {
                let mut changed = best.devices.clone();
                if choice < devices {
                    changed[first..=first + length].fill(choice)
                } else {
                    changed.swap(first, first + length)
                }
                is_better |= changed != best.devices && offer(&mut best, changed);
            }
        }
        Ok((best, others))
    }

    /// The heaviest stage first, each to the device that is then least loaded.
    pub fn balanced(&self, weight: impl Fn(usize, DeviceId) -> f64) -> Vec<DeviceId> {
        let possible =
            |stage: usize| (0..self.devices.len()).filter(move |&device| self.steps[stage].seconds[device].is_finite());
        let least = |stage: usize| possible(stage).map(|device| weight(stage, device)).fold(f64::MAX, f64::min);
        let mut loads = vec![0.0; self.devices.len()];
        let mut placement = vec![0; self.steps.len()];
        for stage in (0..self.steps.len()).sorted_by(|&a, &b| least(b).total_cmp(&least(a))) {
            let loaded = possible(stage).map(|device| (device, loads[device] + weight(stage, device)));
            let (device, load) = loaded.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            placement[stage] = device;
            loads[device] = load;
        }
        placement
    }

    /// A stage that may not run on its device goes to its fastest.
    fn allowed(&self, devices: &[DeviceId]) -> Vec<DeviceId> {
        let fastest = |seconds: &[f64]| seconds.iter().position_min_by(|a, b| a.total_cmp(b)).unwrap_or(0);
        self.steps
            .iter()
            .zip(devices)
            .map(|(step, &device)| if step.seconds[device].is_finite() { device } else { fastest(&step.seconds) })
            .collect()
    }
}

impl Stream {
    /// `problem` is the dataflow, unrolled any number of times.
    pub fn schedule(&self, problem: &Problem) -> Schedule {
        let stages = self.devices.len();
        Simulator::new(problem).schedule(&problem.by_repeat(stages), |task| Some(self.devices[task % stages]))
    }
}

impl Problem {
    fn by_repeat(&self, stages: usize) -> Vec<TaskId> {
        self.order.iter().copied().sorted_by_key(|task| task / stages).collect()
    }
}

impl Meter<'_> {
    fn stream(&mut self, devices: Vec<DeviceId>) -> Stream {
        let [few, many] = self.runs.each_mut().map(|(simulator, order)| {
            let makespan =
                simulator.run(order, |task| Some(devices[task % devices.len()]), f64::INFINITY).unwrap_or(f64::MAX);
            let mut loads = rustc_hash::FxHashMap::<DeviceId, f64>::default();
            for slot in &simulator.slots[..devices.len()] {
                *loads.entry(slot.device).or_default() += slot.finish - slot.start;
            }
            (makespan, loads.into_values().fold(0.0, f64::max))
        });
        // A long first copy can hide repeats, but no device does its stages faster than one after another.
        Stream { period: ((many.0 - few.0) / self.repeats as f64).max(many.1), devices }
    }

    fn work(&self) -> u64 {
        self.runs.iter().map(|(simulator, _)| simulator.work).sum()
    }
}
