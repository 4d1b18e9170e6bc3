//! List scheduling: each task in turn takes the first gap on its device after its inputs arrive.

use itertools::Itertools;

use super::copies::Copies;
use super::problem::{DataId, DeviceId, HOST, MemoryId, Network, Problem, TaskId};
use super::timeline::Timeline;

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    /// When all is done, which includes the last copy to where data must end.
    pub makespan: f64,
    /// The slot of each task.
    pub slots: Vec<Slot>,
    pub transfers: Vec<Transfer>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slot {
    pub device: DeviceId,
    pub start: f64,
    pub finish: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub data: DataId,
    pub from: MemoryId,
    pub to: MemoryId,
    pub start: f64,
    pub finish: f64,
}

/// It keeps its memory from one run to the next.
pub struct Simulator<'a> {
    problem: &'a Problem,
    pub slots: Vec<Slot>,
    /// Steps taken so far, which stand in for time so that a search gives the same result on any machine.
    pub work: u64,
    devices: Vec<Timeline>,
    shortest: Vec<f64>,
    /// For each task, the least time from its finish to the end.
    tails: Vec<f64>,
    /// Only a star has any.
    copies: Copies<'a>,
}

impl<'a> Simulator<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let shortest = |device| problem.tasks.iter().map(|task| task.seconds[device]).fold(f64::INFINITY, f64::min);
        Simulator {
            problem,
            slots: vec![Slot::default(); problem.tasks.len()],
            work: 0,
            devices: vec![Timeline::default(); problem.devices.len()],
            shortest: (0..problem.devices.len()).map(shortest).collect(),
            tails: problem
                .least_ranks()
                .iter()
                .zip(&problem.tasks)
                .map(|(rank, task)| rank - task.least_seconds())
                .collect(),
            copies: Copies::new(problem),
        }
    }

    /// A task with no device in `placement`, or one that it may not run on, goes where it finishes
    /// first. There is no makespan once it is sure to exceed `most`.
    pub fn run(&mut self, order: &[TaskId], placement: impl Fn(TaskId) -> Option<DeviceId>, most: f64) -> Option<f64> {
        let makespan = self.place_all(order, placement, most);
        self.work += std::mem::take(&mut self.copies.work);
        makespan
    }

    fn place_all(
        &mut self,
        order: &[TaskId],
        placement: impl Fn(TaskId) -> Option<DeviceId>,
        most: f64,
    ) -> Option<f64> {
        let problem = self.problem;
        self.devices.iter_mut().for_each(Timeline::clear);
        self.copies.clear();
        self.work += problem.devices.len() as u64;
        let mut makespan: f64 = 0.0;
        for &task in order {
            let seconds = &problem.tasks[task].seconds;
            let device = placement(task)
                .filter(|&device| seconds[device].is_finite())
                .unwrap_or_else(|| self.earliest_device(task));
            let slot = self.slot(task, device, true);
            if slot.finish + self.tails[task] > most {
                return None;
            }
            self.devices[device].reserve(slot.start, slot.finish, self.shortest[device]);
            self.slots[task] = slot;
            makespan = makespan.max(slot.finish).max(self.copies.complete(task, slot));
        }
        for &data in &problem.errands {
            makespan = makespan.max(self.copies.deliver(data));
        }
        (makespan <= most).then_some(makespan)
    }

    pub fn schedule(&mut self, order: &[TaskId], placement: impl Fn(TaskId) -> Option<DeviceId>) -> Schedule {
        let makespan = self.run(order, placement, f64::INFINITY).unwrap_or(f64::INFINITY);
        let problem = self.problem;
        let mut transfers = self.copies.transfers.clone();
        if let Network::Mesh(_) = problem.network {
            let needs = problem
                .tasks
                .iter()
                .zip(&self.slots)
                .flat_map(|(task, slot)| task.needs.iter().map(move |need| (need, slot)));
            let moves = needs.filter_map(|(need, slot)| {
                let data = need.data?;
                let earlier = self.slots[need.task?];
                let [from, to] = [earlier.device, slot.device].map(|device| problem.devices[device].memory);
                let start = earlier.finish + need.delay;
                let finish = earlier.finish + problem.lag(need, earlier.device, slot.device);
                (from != to).then_some(Transfer { data, from, to, start, finish })
            });
            transfers.extend(moves.unique_by(|transfer| (transfer.data, transfer.to)));
        }
        transfers.sort_by(|a, b| a.start.total_cmp(&b.start));
        Schedule { makespan, slots: self.slots.clone(), transfers }
    }

    fn earliest_device(&mut self, task: TaskId) -> DeviceId {
        let problem = self.problem;
        let mut best = (f64::INFINITY, self.problem.tasks[task].best_device());
        for device in (0..problem.devices.len()).filter(|&device| problem.tasks[task].seconds[device].is_finite()) {
            let deliveries = problem.deliveries[task].iter().map(|&data| &problem.data[data]);
            let delivering = deliveries.map(|data| {
                problem.network.seconds(data.bytes, problem.devices[device].memory, data.destination.unwrap_or(HOST))
            });
            let done = self.slot(task, device, false).finish + delivering.sum::<f64>();
            if done < best.0 {
                best = (done, device);
            }
        }
        best.1
    }

    /// Its data takes room in the memory, and its copies their places on the links, only if it `commits`.
    fn slot(&mut self, task: TaskId, device: DeviceId, commits: bool) -> Slot {
        let problem = self.problem;
        let needs = &problem.tasks[task].needs;
        let seconds = problem.tasks[task].seconds[device];
        let memory = problem.devices[device].memory;
        let mut ready = if commits { self.copies.make_room(task, memory) } else { 0.0 };
        let mut last_copy = 0.0;
        self.work += 4 + needs.len() as u64;
        for need in needs {
            let earlier = need.task.map(|earlier| self.slots[earlier]);
            ready = ready.max(match (&problem.network, need.data) {
                (Network::Star(_), Some(data)) => {
                    let is_missing = self.copies.is_missing(data, memory);
                    let arrival = self.copies.fetch(data, memory, last_copy, commits);
                    if is_missing && !commits {
                        last_copy = arrival;
                    }
                    arrival
                }
                _ => earlier.map_or(0.0, |earlier| earlier.finish + problem.lag(need, earlier.device, device)),
            });
        }
        let start = self.devices[device].earliest(ready, seconds, &mut self.work);
        Slot { device, start, finish: start + seconds }
    }
}

impl Problem {
    /// Heterogeneous earliest finish time (Topcuoglu, Hariri and Wu, 2002), with insertion.
    pub fn heft(&self) -> Schedule {
        Simulator::new(self).schedule(&self.by_falling(&self.mean_ranks()), |_| None)
    }

    /// With each task on its given device where it may run there, and the longest remaining path first.
    pub fn placed(&self, placement: &[DeviceId]) -> Schedule {
        let device = |task: TaskId| {
            Some(placement[task])
                .filter(|&device| self.tasks[task].seconds[device].is_finite())
                .unwrap_or(self.tasks[task].best_device())
        };
        let ranks = self.ranks(
            |task| self.tasks[task].seconds[device(task)],
            |from, to, need| self.lag(need, device(from), device(to)),
        );
        let mut simulator = Simulator::new(self);
        let by_rank = simulator.schedule(&self.by_falling(&ranks), |task| Some(device(task)));
        if !self.storage.is_tight() {
            return by_rank;
        }
        // The ranks start every repeat at once, where the program's own order keeps less data alive.
        let in_order = simulator.schedule(&self.order, |task| Some(device(task)));
        if in_order.makespan < by_rank.makespan { in_order } else { by_rank }
    }

    pub(super) fn mean_ranks(&self) -> Vec<f64> {
        let moves = self.mean_moves();
        let mean_seconds = |task: TaskId| {
            let possible = self.tasks[task].seconds.iter().filter(|seconds| seconds.is_finite());
            possible.clone().sum::<f64>() / possible.count() as f64
        };
        self.ranks(mean_seconds, |_, _, need| need.delay + need.data.map_or(0.0, |data| moves[data]))
    }

    /// No task has a lower key than one that needs it.
    pub(super) fn by_falling(&self, keys: &[f64]) -> Vec<TaskId> {
        self.order.iter().copied().sorted_by(|&a, &b| keys[b].total_cmp(&keys[a])).collect()
    }
}
