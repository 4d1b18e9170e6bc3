//! What is to be scheduled: tasks, the data between them, devices, and the links between their memories.

use itertools::Itertools;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::room::Storage;
use crate::hardware::{Collectives, Link};

pub type TaskId = usize;
pub type DataId = usize;
pub type DeviceId = usize;
pub type MemoryId = usize;

/// In a [`Network::Star`].
pub const HOST: MemoryId = 0;
pub const MAX_TASKS: usize = 100_000;
pub const MAX_DEVICES: usize = 256;
/// Tasks and dependencies together, times devices.
const MAX_SIZE: usize = 50_000_000;
const MAX_SECONDS: f64 = 1e30;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(pub String);

#[derive(Clone, Debug)]
pub struct Problem {
    pub devices: Vec<Device>,
    pub network: Network,
    pub tasks: Vec<Task>,
    pub data: Vec<Data>,
    /// These two are for a star. The second tells how its links slow each other down.
    pub(super) storage: Storage,
    pub(super) collectives: Option<Collectives>,
    /// For each task, the data that the host makes from its results. Whatever needs such data also follows the task.
    pub(super) replies: Vec<Vec<DataId>>,
    /// Every task comes after those that it needs.
    pub(super) order: Vec<TaskId>,
    /// For each task: those that need it, and the data that it must deliver to a memory.
    pub(super) followers: Vec<Vec<(TaskId, Need)>>,
    pub(super) deliveries: Vec<Vec<DataId>>,
    /// Data that no task makes, and that must be delivered all the same.
    pub(super) errands: Vec<DataId>,
}

#[derive(Clone, Debug)]
pub struct Device {
    pub name: String,
    /// Devices that share one move nothing between them.
    pub memory: MemoryId,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub name: String,
    /// On each device. It is infinite where the task may not run.
    pub seconds: Vec<f64>,
    pub needs: Vec<Need>,
}

/// A task that must have finished, data that must have arrived, or both.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    pub task: Option<TaskId>,
    pub data: Option<DataId>,
    /// After the task's finish, wherever the two run.
    pub delay: f64,
}

/// One version of a buffer.
#[derive(Clone, Debug)]
pub struct Data {
    pub name: String,
    pub bytes: f64,
    pub origin: Origin,
    /// Where it must be at the end.
    pub destination: Option<MemoryId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Task(TaskId),
    Memory(MemoryId),
}

#[derive(Clone, Debug)]
pub enum Network {
    /// The seconds for each byte between any two memories. Copies do not hinder each other.
    Mesh(Vec<Vec<f64>>),
    /// Each memory after the host's has a link to it, which carries one copy at a time in each direction.
    Star(Vec<Link>),
}

impl Problem {
    pub fn new(
        devices: Vec<Device>,
        network: Network,
        tasks: Vec<Task>,
        data: Vec<Data>,
    ) -> Result<Problem, PlanError> {
        let mut followers = vec![Vec::new(); tasks.len()];
        let mut deliveries = vec![Vec::new(); tasks.len()];
        for (id, task) in tasks.iter().enumerate() {
            for need in &task.needs {
                if let Some(earlier) = need.task {
                    followers[earlier].push((id, *need));
                }
            }
            if !task.seconds.iter().any(|&seconds| seconds <= MAX_SECONDS) {
                return Err(PlanError(format!("`{}` cannot finish on any device", task.name)));
            }
        }
        for (id, data) in data.iter().enumerate() {
            if let (Origin::Task(task), Some(_)) = (data.origin, data.destination) {
                deliveries[task].push(id);
            }
        }
        let errands = data
            .iter()
            .positions(|data| matches!(data.origin, Origin::Memory(_)) && data.destination.is_some())
            .collect();
        Ok(Problem {
            order: sort(&tasks)?,
            replies: vec![Vec::new(); tasks.len()],
            devices,
            network,
            tasks,
            data,
            storage: Storage::default(),
            collectives: None,
            followers,
            deliveries,
            errands,
        })
    }

    /// To be asked before anything of that size is built.
    pub fn check_size(tasks: usize, dependencies: usize, devices: usize) -> Result<(), PlanError> {
        let limits = [
            ("tasks", tasks, MAX_TASKS),
            ("devices", devices, MAX_DEVICES),
            (
                "tasks and dependencies, times devices",
                tasks.saturating_add(dependencies).saturating_mul(devices),
                MAX_SIZE,
            ),
        ];
        match limits.iter().find(|(_, count, most)| count > most) {
            _ if devices == 0 => Err(PlanError("there is no device".into())),
            Some((name, count, most)) => Err(PlanError(format!("there are {count} {name}, and the limit is {most}"))),
            None => Ok(()),
        }
    }

    pub fn memory_name(&self, memory: MemoryId) -> &str {
        if memory == HOST && matches!(self.network, Network::Star(_)) {
            return "host";
        }
        let owner = self.devices.iter().filter(|device| device.memory == memory).exactly_one();
        // Only the parts of a CPU share a memory.
        owner.map_or("cpu", |device| &device.name)
    }

    /// From a task's finish on one device to when it is of use on another, with the links idle.
    pub(super) fn lag(&self, need: &Need, from: DeviceId, to: DeviceId) -> f64 {
        let [from, to] = [from, to].map(|device| self.devices[device].memory);
        need.delay + need.data.map_or(0.0, |data| self.network.seconds(self.data[data].bytes, from, to))
    }

    /// For each piece of data, its mean time between two different devices.
    pub(super) fn mean_moves(&self) -> Vec<f64> {
        let memories = self.devices.iter().map(|device| device.memory).collect_vec();
        let count = memories.len() as f64;
        let others = memories.len().max(2) as f64 - 1.0;
        let per_byte =
            memories.iter().cartesian_product(&memories).map(|(&from, &to)| self.network.seconds(1.0, from, to));
        let per_byte = per_byte.sum::<f64>() / (count * others);
        let mean = |data: &Data| match self.network {
            Network::Mesh(_) => data.bytes * per_byte,
            Network::Star(_) => {
                let there_and_back =
                    |&own| self.network.seconds(data.bytes, own, HOST) + self.network.seconds(data.bytes, HOST, own);
                memories.iter().map(there_and_back).sum::<f64>() / count
            }
        };
        self.data.iter().map(mean).collect()
    }

    /// For each task, the longest path from its start to the end.
    pub(super) fn ranks(
        &self,
        seconds: impl Fn(TaskId) -> f64,
        lag: impl Fn(TaskId, TaskId, &Need) -> f64,
    ) -> Vec<f64> {
        let mut ranks = vec![0.0; self.tasks.len()];
        for &task in self.order.iter().rev() {
            let onward = self.followers[task].iter().map(|(later, need)| lag(task, *later, need) + ranks[*later]);
            ranks[task] = seconds(task) + onward.fold(0.0, f64::max);
        }
        ranks
    }

    /// The ranks if every task had its fastest device, and nothing were moved.
    pub(super) fn least_ranks(&self) -> Vec<f64> {
        self.ranks(|task| self.tasks[task].least_seconds(), |_, _, need| need.delay)
    }

    /// No schedule is shorter.
    pub fn lower_bound(&self) -> f64 {
        let work: f64 = self.tasks.iter().map(Task::least_seconds).sum();
        self.least_ranks().into_iter().fold(work / self.devices.len() as f64, f64::max)
    }

    pub(super) fn size(&self) -> usize {
        self.tasks.iter().map(|task| 1 + task.needs.len()).sum()
    }

    /// The same with time running backwards, and without what starts or ends in a memory.
    pub(super) fn reversed(&self) -> Problem {
        let mut data = self.data.clone();
        for data in data.iter_mut() {
            data.destination = None;
        }
        let flip = |(task, followers): (&Task, &Vec<(TaskId, Need)>)| Task {
            needs: followers.iter().map(|&(later, need)| Need { task: Some(later), ..need }).collect(),
            ..task.clone()
        };
        let tasks = self.tasks.iter().zip(&self.followers).map(flip).collect();
        Problem::new(self.devices.clone(), self.network.clone(), tasks, data).expect("it has no cycle either")
    }
}

impl Task {
    pub fn inputs(&self) -> impl Iterator<Item = DataId> {
        self.needs.iter().filter_map(|need| need.data)
    }

    pub fn best_device(&self) -> DeviceId {
        self.seconds.iter().position_min_by(|a, b| a.total_cmp(b)).unwrap_or(0)
    }

    pub(super) fn least_seconds(&self) -> f64 {
        self.seconds[self.best_device()]
    }
}

impl Network {
    pub fn seconds(&self, bytes: f64, from: MemoryId, to: MemoryId) -> f64 {
        match self {
            _ if from == to => 0.0,
            Network::Mesh(per_byte) => bytes * per_byte[from][to],
            Network::Star(links) => {
                let link = |memory: MemoryId| memory.checked_sub(1).map(|index| &links[index]);
                link(from).map_or(0.0, |link| link.seconds_from_device(bytes))
                    + link(to).map_or(0.0, |link| link.seconds_to_device(bytes))
            }
        }
    }
}

fn sort(tasks: &[Task]) -> Result<Vec<TaskId>, PlanError> {
    // Ties are then broken in the order that the user gave.
    if tasks
        .iter()
        .enumerate()
        .all(|(id, task)| task.needs.iter().all(|need| need.task.is_none_or(|earlier| earlier < id)))
    {
        return Ok((0..tasks.len()).collect());
    }
    let mut graph = DiGraph::<(), ()>::new();
    for _ in tasks.iter() {
        graph.add_node(());
    }
    for (id, task) in tasks.iter().enumerate() {
        graph.extend_with_edges(
            task.needs.iter().filter_map(|need| Some((NodeIndex::new(need.task?), NodeIndex::new(id)))),
        );
    }
    let order = toposort(&graph, None).map_err(|_| {
        let is_cycle = |nodes: &Vec<NodeIndex>| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
        let cycle = kosaraju_scc(&graph).into_iter().find(is_cycle).unwrap_or_default();
        let names = cycle.iter().sorted().take(12).map(|node| format!("`{}`", tasks[node.index()].name)).join(", ");
        PlanError(format!("there is a cycle of dependencies through {names}"))
    })?;
    Ok(order.into_iter().map(NodeIndex::index).collect())
}
