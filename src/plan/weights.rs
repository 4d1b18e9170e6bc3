//! RHOP's weights (Chu, Fan and Mahlke, 2003).
//!
//! A node's weight is its use of a device, spread over the time in which it could run without
//! lengthening the critical path. An edge's weight comes from its slack. The paper's machine has one
//! move latency; here an edge's weight is its share of its own move's time.

use super::problem::{HOST, Origin, Problem};

/// The paper's 10, 8 and 1.
const CRITICAL: f64 = 1.0;
const TIGHT: f64 = 0.8;
const ABSORBED: f64 = 0.1;
/// The critical path is cut into this many steps, as the paper's is into cycles.
pub const STEPS: usize = 24;

/// Tasks, or groups of them.
#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Each pair once, with the seconds that parting them is expected to cost.
    pub edges: Vec<(usize, usize, f64)>,
    pub step_seconds: f64,
}

#[derive(Clone)]
pub struct Node {
    /// For each device: the node's seconds there, and those of its copies from and to fixed places.
    pub seconds: Vec<f64>,
    pub copies: Vec<f64>,
    /// The share of its seconds that falls in each step.
    pub spread: [f64; STEPS],
}

pub fn weigh(problem: &Problem) -> Graph {
    let ranks = problem.least_ranks();
    let moves = problem.mean_moves();
    let length = ranks.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let seconds: Vec<f64> = problem.tasks.iter().map(|task| task.least_seconds()).collect();
    // Moves on parallel paths overlap, so each adds only a share of itself to the length.
    let overlap = (seconds.iter().sum::<f64>() / length).clamp(1.0, problem.devices.len() as f64);

    // An edge that can absorb a move claims that slack, which leaves less for the edges after it.
    let mut earliest = vec![0.0_f64; seconds.len()];
    let mut claimed = vec![0.0_f64; seconds.len()];
    let mut edges = Vec::new();
    for &task in &problem.order {
        let latest = length - ranks[task];
        for (earlier, need) in problem.tasks[task].needs.iter().filter_map(|need| Some((need.task?, need))) {
            let lead = seconds[earlier] + need.delay;
            let moving = need.data.map_or(0.0, |data| moves[data]);
            let (weight, claim) = if latest - (earliest[earlier] + lead) <= 1e-9 * length {
                (CRITICAL, 0.0)
            } else if latest - (claimed[earlier] + lead) < moving {
                (TIGHT, 0.0)
            } else {
                (ABSORBED, moving)
            };
            earliest[task] = earliest[task].max(earliest[earlier] + lead);
            claimed[task] = claimed[task].max(claimed[earlier] + lead + claim);
            edges.push((earlier, task, weight * moving / overlap));
        }
    }

    let mut readers = vec![0.0; problem.data.len()];
    for data in problem.tasks.iter().flat_map(|task| &task.needs).filter_map(|need| need.data) {
        readers[data] += 1.0;
    }
    let node = |task: usize| {
        let step = |time: f64| ((time / length * STEPS as f64) as usize).min(STEPS - 1);
        let window = step(earliest[task])..=step((length - ranks[task] + 0.999 * seconds[task]).max(earliest[task]));
        let copies = problem.devices.iter().map(|device| {
            let inputs = problem.tasks[task].needs.iter().filter_map(|need| need.data).map(|data| {
                match problem.data[data].origin {
                    Origin::Memory(home) => {
                        problem.network.seconds(problem.data[data].bytes, home, device.memory) / readers[data]
                    }
                    Origin::Task(_) => 0.0,
                }
            });
            let outputs = problem.deliveries[task].iter().map(|&data| &problem.data[data]);
            let outputs = outputs
                .map(|data| problem.network.seconds(data.bytes, device.memory, data.destination.unwrap_or(HOST)));
            inputs.chain(outputs).sum::<f64>() / overlap
        });
        let spread = std::array::from_fn(|step| f64::from(window.contains(&step)) / window.clone().count() as f64);
        Node { seconds: problem.tasks[task].seconds.clone(), copies: copies.collect(), spread }
    };
    Graph {
        nodes: (0..seconds.len()).map(node).collect(),
        edges: merge_parallel(edges),
        step_seconds: length / STEPS as f64,
    }
}

pub fn merge_parallel(edges: Vec<(usize, usize, f64)>) -> Vec<(usize, usize, f64)> {
    let mut edges: Vec<_> =
        edges.into_iter().filter(|(a, b, _)| a != b).map(|(a, b, weight)| (a.min(b), a.max(b), weight)).collect();
    edges.sort_by_key(|&(a, b, _)| (a, b));
    let sum = |same: &[(usize, usize, f64)]| (same[0].0, same[0].1, same.iter().map(|edge| edge.2).sum());
    edges.chunk_by(|x, y| (x.0, x.1) == (y.0, y.1)).map(sum).collect()
}

impl Node {
    pub fn can_join(&self, other: &Node) -> bool {
        self.seconds.iter().zip(&other.seconds).any(|(own, other)| (own + other).is_finite())
    }

    pub fn size(&self) -> f64 {
        self.seconds.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub fn join(&self, other: &Node) -> Node {
        let sum = |own: &[f64], other: &[f64]| own.iter().zip(other).map(|(own, other)| own + other).collect();
        let share = self.size() / (self.size() + other.size()).max(f64::MIN_POSITIVE);
        Node {
            seconds: sum(&self.seconds, &other.seconds),
            copies: sum(&self.copies, &other.copies),
            spread: std::array::from_fn(|step| share * self.spread[step] + (1.0 - share) * other.spread[step]),
        }
    }
}
