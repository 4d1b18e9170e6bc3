//! Task graphs of the public kinds, and what judges a schedule of one. Nothing here uses the planner.

use std::collections::HashMap;

use itertools::{Itertools, iproduct};
use kerncast::internals::plan::task_graph::{Connection, Cost, Dependency, Machines, Speed, TaskGraph, Tasks};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const KINDS: [&str; 8] = ["cholesky", "fft", "gauss", "lu", "mapreduce", "random", "stencil", "transformer"];

/// With about `tasks` tasks. The seed decides the costs, the devices, and how much the moves weigh.
pub fn generate(kind: &str, tasks: usize, seed: u64) -> TaskGraph {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    // For each task, the cell that it writes and those that it reads.
    let mut steps: Vec<([usize; 2], Vec<[usize; 2]>)> = Vec::new();
    let side = |share: f64, power: f64| ((tasks as f64 * share).powf(1.0 / power) as usize).max(2);
    match kind {
        "cholesky" | "lu" => {
            let n = if kind == "lu" { side(3.0, 3.0) } else { side(6.0, 3.0) - 1 };
            let cells = iproduct!(0..n, 0..n, 0..n).filter(|&(k, i, j)| i >= k && j >= k && (kind == "lu" || j <= i));
            steps.extend(cells.map(|(k, i, j)| {
                (
                    [i, j],
                    vec![
                        [i, j],
                        if j == k { [k, k] } else { [i, k] },
                        if i == k {
                            [k, k]
                        } else if kind == "lu" {
                            [k, j]
                        } else {
                            [j, k]
                        },
                    ],
                )
            }));
        }
        "fft" => {
            let levels = (1..).take_while(|levels| (levels + 1) << levels <= tasks).last().unwrap_or(1);
            let earlier = |level: usize, i: usize| {
                level.checked_sub(1).map_or(vec![], |level| vec![[level, i], [level, i ^ 1 << level]])
            };
            steps.extend(iproduct!(0..=levels, 0..1 << levels).map(|(level, i)| ([level, i], earlier(level, i))));
        }
        "gauss" => {
            steps.extend((0..side(2.0, 2.0)).array_combinations().map(|[k, j]| ([0, j], vec![[0, j], [0, k + 1]])))
        }
        "stencil" => {
            let n = side(1.0, 2.0);
            steps.extend(iproduct!(1..=n, 1..=n).map(|(i, j)| ([i, j], vec![[i - 1, j], [i, j - 1]])));
        }
        "mapreduce" | "transformer" => {
            let width = if kind == "mapreduce" { tasks / 2 - 1 } else { 12.min(tasks / 2 - 1) };
            for _ in 0..tasks / (width + 1) {
                steps.extend((0..width).map(|part| ([1, part], vec![[0, 0]])));
                steps.push(([0, 0], (0..width).map(|part| [1, part]).collect()));
            }
        }
        _ => {
            let window = side(4.0, 2.0);
            let mut earlier = |task: usize| {
                (0..random.random_range(0..7.min(task + 1)))
                    .map(|_| [0, task - random.random_range(1..=window.min(task))])
                    .collect()
            };
            steps.extend((0..tasks).map(|task| ([0, task], earlier(task))));
        }
    }
    let mut graph = Tasks::default();
    let mut writers = HashMap::<[usize; 2], String>::new();
    for (index, (written, read)) in steps.into_iter().enumerate() {
        let name = format!("t{index}");
        for source in read.iter().unique().filter_map(|cell| writers.get(cell)) {
            graph.dependencies.push(Dependency {
                source: source.clone(),
                target: name.clone(),
                size: random.random_range(1.0..10.0),
            });
        }
        graph.tasks.push(Cost { name: name.clone(), cost: random.random_range(1.0..10.0) });
        writers.insert(written, name);
    }
    let devices = if tasks <= 12 { random.random_range(2..=3) } else { [3, 4, 4, 8][random.random_range(0..4)] };
    let spread = [1.0, 3.0][seed as usize % 2];
    let link = [100.0, 10.0, 1.5][seed as usize % 3];
    let nodes = (0..devices)
        .map(|node| Speed { name: format!("d{node}"), speed: random.random_range(1.0..=spread) })
        .collect_vec();
    let connect = |[a, b]: [&Speed; 2]| Connection {
        source: a.name.clone(),
        target: b.name.clone(),
        speed: link * random.random_range(1.0..=spread),
    };
    TaskGraph {
        task_graph: graph,
        network: Machines { edges: nodes.iter().array_combinations().map(connect).collect(), nodes },
    }
}

/// A graph by indices.
pub struct Judge {
    pub tasks: Vec<String>,
    pub devices: Vec<String>,
    seconds: Vec<Vec<f64>>,
    inputs: Vec<Vec<(usize, f64)>>,
    per_byte: Vec<Vec<f64>>,
}

/// A device, a start and a finish.
pub type Placed = (usize, f64, f64);

impl Judge {
    pub fn new(TaskGraph { task_graph, network }: &TaskGraph) -> Judge {
        let tasks = task_graph.tasks.iter().map(|task| task.name.clone()).collect_vec();
        let devices = network.nodes.iter().map(|node| node.name.clone()).collect_vec();
        let [task, device]: [HashMap<&String, usize>; 2] =
            [&tasks, &devices].map(|names| names.iter().zip(0..).collect());
        let mut inputs = vec![Vec::new(); tasks.len()];
        let mut per_byte = vec![vec![0.0; devices.len()]; devices.len()];
        task_graph
            .dependencies
            .iter()
            .for_each(|edge| inputs[task[&edge.target]].push((task[&edge.source], edge.size)));
        for link in network.edges.iter().filter(|link| link.source != link.target) {
            let a = device[&link.source];
            let b = device[&link.target];
            (per_byte[a][b], per_byte[b][a]) = (1.0 / link.speed, 1.0 / link.speed);
        }
        let seconds = task_graph
            .tasks
            .iter()
            .map(|task| network.nodes.iter().map(|node| task.cost / node.speed).collect())
            .collect();
        Judge { tasks, devices, seconds, inputs, per_byte }
    }

    pub fn check(&self, schedule: &[Placed], makespan: f64) -> Result<(), String> {
        let slack = 1e-9 * makespan;
        let holds = |condition: bool, task: usize, fault: &str| {
            condition.then_some(()).ok_or_else(|| format!("{} {fault}", self.tasks[task]))
        };
        assert_eq!(schedule.len(), self.tasks.len());
        for (task, &(device, start, finish)) in schedule.iter().enumerate() {
            holds(
                start >= 0.0 && (finish - start - self.seconds[task][device]).abs() <= slack,
                task,
                "has the wrong length",
            )?;
            holds(start + slack >= self.ready(task, device, schedule), task, "starts before its inputs arrive")?;
        }
        for ((_, earlier), (task, later)) in
            schedule.iter().enumerate().sorted_by(|a, b| a.1.partial_cmp(b.1).unwrap()).tuple_windows()
        {
            holds(earlier.0 != later.0 || earlier.2 <= later.1 + slack, task, "overlaps another task")?;
        }
        let last = schedule.iter().map(|placed| placed.2).fold(0.0, f64::max);
        ((last - makespan).abs() <= slack).then_some(()).ok_or_else(|| format!("it ends at {last}, not {makespan}"))
    }

    fn ready(&self, task: usize, device: usize, schedule: &[Placed]) -> f64 {
        let arrival =
            |&(earlier, size): &(usize, f64)| schedule[earlier].2 + size * self.per_byte[schedule[earlier].0][device];
        self.inputs[task].iter().map(arrival).fold(0.0, f64::max)
    }

    fn ranks(&self, seconds: impl Fn(&[f64]) -> f64, per_byte: f64) -> Vec<f64> {
        let mut ranks = self.seconds.iter().map(|own| seconds(own)).collect_vec();
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for (task, &(earlier, size)) in self
                .inputs
                .iter()
                .enumerate()
                .rev()
                .flat_map(|(task, inputs)| inputs.iter().map(move |input| (task, input)))
            {
                let rank = seconds(&self.seconds[earlier]) + size * per_byte + ranks[task];
                if rank > ranks[earlier] {
                    (ranks[earlier], is_settled) = (rank, false);
                }
            }
        }
        ranks
    }

    /// The makespan of HEFT with insertion, as its paper gives it.
    pub fn heft(&self) -> f64 {
        let count = self.devices.len() as f64;
        let ranks = self.ranks(
            |seconds| seconds.iter().sum::<f64>() / count,
            self.per_byte.iter().flatten().sum::<f64>() / (count * (count - 1.0)),
        );
        let mut schedule = vec![(0, 0.0, 0.0); self.tasks.len()];
        let mut busy = vec![Vec::<(f64, f64)>::new(); self.devices.len()];
        for task in (0..self.tasks.len()).sorted_by(|&a, &b| ranks[b].total_cmp(&ranks[a])) {
            let on = |device: usize| {
                let seconds = self.seconds[task][device];
                let ready = self.ready(task, device, &schedule);
                let start = busy[device]
                    .iter()
                    .fold(ready, |start, &(from, to)| if start + seconds <= from { start } else { start.max(to) });
                (device, start, start + seconds)
            };
            let (device, start, finish) = (0..self.devices.len()).map(on).min_by(|a, b| a.2.total_cmp(&b.2)).unwrap();
            let place = busy[device].partition_point(|earlier| earlier.0 < start);
            busy[device].insert(place, (start, finish));
            schedule[task] = (device, start, finish);
        }
        schedule.iter().map(|placed| placed.2).fold(0.0, f64::max)
    }

    /// The shortest makespan, by trying every order and every device. `known` is that of some schedule.
    pub fn optimum(&self, known: f64) -> f64 {
        let ranks = self.ranks(|seconds| seconds.iter().copied().fold(f64::MAX, f64::min), 0.0);
        let mut best = known;
        self.extend(
            &mut vec![(0, -1.0, 0.0); self.tasks.len()],
            &mut vec![0.0; self.devices.len()],
            (0.0, 0),
            &ranks,
            &mut best,
        );
        best
    }

    /// Tasks are added in the order of their starts, so each schedule is met once.
    fn extend(&self, schedule: &mut [Placed], free: &mut [f64], last: (f64, usize), ranks: &[f64], best: &mut f64) {
        let open = (0..self.tasks.len()).filter(|&task| schedule[task].1 < 0.0).collect_vec();
        let room: f64 = free
            .iter()
            .enumerate()
            .map(|(device, free)| (*best - free.max(last.0)).max(0.0) / self.seconds[0][device])
            .sum();
        if open.is_empty() {
            *best = best.min(free.iter().copied().fold(0.0, f64::max));
        } else if open.iter().any(|&task| last.0 + ranks[task] >= *best)
            || open.iter().map(|&task| self.seconds[task][0] / self.seconds[0][0]).sum::<f64>() >= room
        {
            return;
        }
        for (task, device) in iproduct!(open, 0..free.len()) {
            let start = free[device].max(self.ready(task, device, schedule));
            let finish = start + self.seconds[task][device];
            if self.inputs[task].iter().all(|&(earlier, _)| schedule[earlier].1 >= 0.0)
                && (start, task) >= last
                && finish.max(start + ranks[task]) < *best
            {
                let before = std::mem::replace(&mut free[device], finish);
                schedule[task] = (device, start, finish);
                self.extend(schedule, free, (start, task), ranks, best);
                (schedule[task].1, free[device]) = (-1.0, before);
            }
        }
    }
}
