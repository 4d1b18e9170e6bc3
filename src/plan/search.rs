//! Shortens a schedule against its simulated finish time.
//!
//! First, whole orders are shaken and then packed backwards and forwards (Li and Willis, 1992), which
//! is what helps a large graph. Then annealing changes a few tasks at a time.

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::problem::{DeviceId, Network, Problem, TaskId};
use super::schedule::{Schedule, Simulator, Slot};
use crate::system::deadline::Deadline;

/// The effort in simulated steps: for each task and dependency, but no more than is worth waiting for.
const WORK_PER_ITEM: u64 = 200_000;
const USUAL_WORK: u64 = 100_000_000;
const WORK_PER_TASK: u64 = 100_000;
const MAX_WORK: u64 = 1_000_000_000;
/// The clock is read once in this much work.
const WORK_PER_CHECK: u64 = 100_000;
/// These two are shares of a typical task's time.
const FIRST_TEMPERATURE: f64 = 0.1;
const SHAKE: f64 = 3.0;
/// The weight of the mean finish time in the cost. It leads across the many changes that leave the makespan as it is.
const FINISH_WEIGHT: f64 = 0.2;

#[derive(Clone)]
struct State {
    makespan: f64,
    cost: f64,
    /// The tasks, in the order of their starts.
    order: Vec<TaskId>,
    slots: Vec<Slot>,
}

struct Search<'a> {
    problem: &'a Problem,
    simulator: Simulator<'a>,
    random: Xoshiro256PlusPlus,
    best: State,
    /// The order and the devices that gave the best.
    recipe: Option<(Vec<TaskId>, Vec<DeviceId>)>,
    task_seconds: f64,
    bound: f64,
    deadline: &'a Deadline,
    /// The work after which the deadline is next looked at.
    next_check: u64,
}

impl Problem {
    /// Never longer than `start`. The same seed gives the same result.
    pub(super) fn improve(&self, start: &Schedule, seed: u64, deadline: &Deadline) -> Schedule {
        let tasks = self.tasks.len() as u64;
        let simulator = Simulator::new(self);
        let budget = (self.size() as u64 * WORK_PER_ITEM).min(USUAL_WORK.max(tasks * WORK_PER_TASK)).min(MAX_WORK);
        let task_seconds = start.slots.iter().map(|slot| slot.finish - slot.start).sum::<f64>() / tasks as f64;
        let best = State::new(start.makespan, &self.order, &start.slots);
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut search = Search {
            problem: self,
            simulator,
            random,
            best,
            recipe: None,
            task_seconds,
            bound: self.lower_bound(),
            deadline,
            next_check: 0,
        };
        // The larger the graph, the less a change of a few tasks is worth.
        let shaking = (budget as f64 * (tasks as f64 / 1000.0).clamp(0.25, 0.9)) as u64;
        search.shake(shaking);
        search.anneal(budget);
        match search.recipe {
            Some((order, devices)) => search.simulator.schedule(&order, |task| Some(devices[task])),
            None => start.clone(),
        }
    }
}

impl State {
    fn new(makespan: f64, order: &[TaskId], slots: &[Slot]) -> State {
        let order = order.iter().copied().sorted_by(|&a, &b| slots[a].start.total_cmp(&slots[b].start)).collect();
        State { makespan, cost: cost(makespan, slots), order, slots: slots.into() }
    }
}

fn cost(makespan: f64, slots: &[Slot]) -> f64 {
    makespan + FINISH_WEIGHT * slots.iter().map(|slot| slot.finish).sum::<f64>() / slots.len() as f64
}

impl Search<'_> {
    fn goes_on(&mut self, until: u64) -> bool {
        if self.simulator.work >= self.next_check {
            if self.deadline.has_passed() {
                return false;
            }
            self.next_check = self.simulator.work + WORK_PER_CHECK;
        }
        self.simulator.work < until && self.best.makespan > self.bound * (1.0 + 1e-9)
    }

    /// The schedule that these choices give, unless it is longer than `most`.
    fn attempt(&mut self, order: &[TaskId], devices: &[Option<DeviceId>], most: f64) -> Option<f64> {
        self.simulator.work += order.len() as u64 + 16;
        let makespan = self.simulator.run(order, |task| devices[task], most)?;
        if makespan < self.best.makespan * (1.0 - 1e-12) {
            self.best = self.state(makespan, order);
            self.recipe = Some((order.into(), self.best.slots.iter().map(|slot| slot.device).collect()));
        }
        Some(makespan)
    }

    fn state(&mut self, makespan: f64, order: &[TaskId]) -> State {
        self.simulator.work += 4 * order.len() as u64;
        State::new(makespan, order, &self.simulator.slots)
    }

    fn shake(&mut self, until: u64) {
        let problem = self.problem;
        let mut current = self.best.clone();
        let reversed = matches!(problem.network, Network::Mesh(_)).then(|| problem.reversed());
        let mut backwards = reversed.as_ref().map(Simulator::new);
        let ranks = problem.mean_ranks();
        while self.goes_on(until) {
            let noise = SHAKE * self.task_seconds * self.random.random::<f64>().powi(2);
            let is_afresh = self.random.random_bool(0.2);
            let mut keys = vec![0.0; ranks.len()];
            for &task in &problem.order {
                let key = if is_afresh { ranks[task] } else { -current.slots[task].start }
                    + noise * self.random.random::<f64>();
                keys[task] = problem.tasks[task]
                    .needs
                    .iter()
                    .filter_map(|need| need.task)
                    .map(|earlier| keys[earlier])
                    .fold(key, f64::min);
            }
            let kept = if is_afresh { 0.0 } else { [0.0, 0.9, 1.0][self.random.random_range(0..3)] };
            let mut devices =
                current.slots.iter().map(|slot| self.random.random_bool(kept).then_some(slot.device)).collect_vec();
            let mut order = problem.by_falling(&keys);
            let mut last = f64::INFINITY;
            while let Some(makespan) = self.attempt(&order, &devices, last * (1.0 - 1e-9)) {
                if makespan <= current.makespan {
                    current = self.state(makespan, &order);
                }
                let (Some(reversed), Some(backwards), true) = (&reversed, &mut backwards, self.goes_on(until)) else {
                    break;
                };
                let finishes = |simulator: &Simulator| simulator.slots.iter().map(|slot| slot.finish).collect_vec();
                let keeps = self.random.random_bool(kept);
                backwards.run(
                    &reversed.by_falling(&finishes(&self.simulator)),
                    |task| keeps.then(|| self.simulator.slots[task].device),
                    f64::INFINITY,
                );
                self.simulator.work += std::mem::take(&mut backwards.work) + 24 * order.len() as u64;
                let keeps = keeps || self.random.random_bool(0.5);
                devices = backwards.slots.iter().map(|slot| keeps.then_some(slot.device)).collect();
                order = problem.by_falling(&finishes(backwards));
                last = makespan;
            }
            self.simulator.work += 2 * problem.size() as u64 + 12 * order.len() as u64;
        }
    }

    fn anneal(&mut self, until: u64) {
        let mut current = self.best.clone();
        let from = self.simulator.work;
        let mut order = Vec::new();
        let mut devices = Vec::new();
        // A small graph can afford to lose its way, and a large one cannot.
        let heat = FIRST_TEMPERATURE * self.task_seconds * (24.0 / current.order.len() as f64).min(2.0);
        while self.goes_on(until) {
            let left = (until - self.simulator.work) as f64 / (until - from) as f64;
            let allowance = -heat * left * self.random.random::<f64>().max(1e-9).ln();
            order.clone_from(&current.order);
            devices.splice(.., current.slots.iter().map(|slot| Some(slot.device)));
            self.change(&current, &mut order, &mut devices);
            while self.random.random_bool(0.3) {
                self.change(&current, &mut order, &mut devices);
            }
            let attempted =
                self.attempt(&order, &devices, current.makespan + allowance + heat * left + 1e-12 * current.makespan);
            if let Some(makespan) =
                attempted.filter(|&makespan| cost(makespan, &self.simulator.slots) <= current.cost + allowance)
            {
                current = self.state(makespan, &order);
            }
        }
    }

    fn change(&mut self, current: &State, order: &mut [TaskId], devices: &mut [Option<DeviceId>]) {
        let problem = self.problem;
        let random = &mut self.random;
        let count = order.len();
        let place = random.random_range(0..count);
        let other_device = random.random_range(0..problem.devices.len());
        let task = order[place];
        let reach = 2 * problem.devices.len() + 2;
        let neighbours = |task: TaskId| {
            problem.tasks[task]
                .needs
                .iter()
                .filter_map(|need| need.task)
                .chain(problem.followers[task].iter().map(|(later, _)| *later))
        };
        match random.random_range(0..10) {
            0 | 1 => devices[task] = Some(other_device),
            2 | 3 => {
                devices.swap(task, order[random.random_range(place.saturating_sub(reach)..count.min(place + reach))])
            }
            // A task takes along some of those that it shares a device and data with.
            4 => {
                let mut group = vec![task];
                let own = devices[task];
                let share = random.random::<f64>();
                while let Some(member) = group.pop().filter(|_| own != Some(other_device)) {
                    devices[member] = Some(other_device);
                    group.extend(neighbours(member).filter(|&next| devices[next] == own && random.random_bool(share)));
                }
            }
            // Two devices trade what is left of their work.
            5 => {
                let pair = [current.slots[task].device, other_device].map(Some);
                for &later in &order[place..] {
                    devices[later] = pair
                        .iter()
                        .position(|&one| one == devices[later])
                        .map_or(devices[later], |index| pair[1 - index]);
                }
            }
            // A task takes another turn, and perhaps those after it find their devices anew.
            kind => {
                let is_bound = |other: &TaskId| neighbours(task).contains(other);
                let earlier = order[..place].iter().rev().take(4 * reach).take_while(|other| !is_bound(other)).count();
                let later = order[place + 1..].iter().take(4 * reach).take_while(|other| !is_bound(other)).count();
                self.simulator.work += ((earlier + later) * neighbours(task).size_hint().1.unwrap_or(0) / 4) as u64;
                let turn = random.random_range(place - earlier..=place + later);
                if turn < place {
                    order[turn..=place].rotate_right(1)
                } else {
                    order[place..=turn].rotate_left(1)
                }
                let freed = [0, 1, reach, count][kind - 6];
                for &task in order[turn.min(place)..].iter().take(freed) {
                    devices[task] = None;
                }
                devices[task] = if freed > 1 && random.random_bool(0.5) {
                    Some(other_device)
                } else {
                    devices[task].filter(|_| freed == 0)
                };
            }
        }
    }
}
