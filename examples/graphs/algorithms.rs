//! Five algorithms, each on the device and in plain Rust. Searches start at vertex 0.

use std::time::Instant;

use super::host::Argument::{Integer, Memory};
use super::host::Launcher;
use super::inputs::Graph;

const PAGERANK_STEPS: usize = 3;
const FAR: i32 = 1 << 30;

pub struct Algorithm {
    pub name: &'static str,
    pub source: &'static str,
    pub on_device: fn(&Launcher, &Graph) -> Outcome,
    pub in_rust: fn(&Graph) -> Outcome,
}

#[derive(Default)]
pub struct Outcome {
    pub values: Vec<f64>,
    /// The seconds of each iteration, and its frontier if it has one.
    pub iterations: Vec<(f64, Option<Vec<i32>>)>,
}

pub const ALGORITHMS: [Algorithm; 5] = [
    Algorithm {
        name: "Breadth-first search",
        source: include_str!("bfs.cl"),
        on_device: |launcher, graph| search(launcher, graph, false),
        in_rust: |graph| plain_search(graph, false),
    },
    Algorithm {
        name: "Shortest paths",
        source: include_str!("shortest_paths.cl"),
        on_device: |launcher, graph| search(launcher, graph, true),
        in_rust: |graph| plain_search(graph, true),
    },
    Algorithm { name: "PageRank", source: include_str!("pagerank.cl"), on_device: pagerank, in_rust: plain_pagerank },
    Algorithm {
        name: "Connected components",
        source: include_str!("components.cl"),
        on_device: components,
        in_rust: plain_components,
    },
    Algorithm {
        name: "Matrix times vector",
        source: include_str!("../kernels/spmv.cl"),
        on_device: product,
        in_rust: plain_product,
    },
];

impl Outcome {
    /// Float sums differ by their order.
    pub fn matches(&self, other: &Outcome) -> bool {
        let is_close = |(a, b): (&f64, &f64)| a == b || a.fract() != 0.0 && (a - b).abs() <= 1e-3 * a.abs();
        self.values.len() == other.values.len() && self.values.iter().zip(&other.values).all(is_close)
    }

    fn timed<T>(&mut self, iteration: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = iteration();
        self.iterations.push((start.elapsed().as_secs_f64(), None));
        result
    }

    fn with(self, values: impl IntoIterator<Item = impl Into<f64>>) -> Outcome {
        Outcome { values: values.into_iter().map(Into::into).collect(), ..self }
    }
}

fn weight(edge: usize) -> i32 {
    (edge * 31 % 9 + 1) as i32
}

fn starts(graph: &Graph, is_weighted: bool) -> (Vec<i32>, Vec<i32>) {
    let unreached = if is_weighted { FAR } else { -1 };
    (
        (0..graph.vertices()).map(|vertex| if vertex == 0 { 0 } else { unreached }).collect(),
        vec![0; graph.vertices().min(1)],
    )
}

fn bits(values: impl Iterator<Item = f32>) -> Vec<i32> {
    values.map(|value| value.to_bits() as i32).collect()
}

fn floats(bits: Vec<i32>) -> impl Iterator<Item = f32> {
    bits.into_iter().map(|bits| f32::from_bits(bits as u32))
}

fn search(launcher: &Launcher, graph: &Graph, is_weighted: bool) -> Outcome {
    let host = launcher.host;
    let n = graph.vertices();
    let (distances, mut frontier) = starts(graph, is_weighted);
    let mut outcome = Outcome::default();
    let (weights, zeros): (Vec<i32>, _) = ((0..graph.column.len()).map(weight).collect(), vec![0; n]);
    let [row, column, distance, weights, queued, mut current, mut next] =
        [&graph.row, &graph.column, &distances, &weights, &zeros, &zeros, &zeros].map(|values| host.upload(values));
    for round in 1.. {
        let found = host.upload(&[0]);
        let own = if is_weighted { vec![Memory(&weights), Memory(&queued)] } else { Vec::new() };
        let arguments = [&row, &column, &current, &next, &found, &distance].map(Memory).into_iter().chain(own);
        let seconds =
            launcher.run(&arguments.chain([round, frontier.len()].map(Integer)).collect::<Vec<_>>(), frontier.len());
        let reached = host.download(&next, host.download(&found, 1)[0] as usize);
        outcome.iterations.push((seconds, Some(std::mem::replace(&mut frontier, reached))));
        (current, next) = (next, current);
        if frontier.is_empty() {
            break;
        }
    }
    outcome.with(host.download(&distance, n))
}

fn plain_search(graph: &Graph, is_weighted: bool) -> Outcome {
    let (mut distances, mut frontier) = starts(graph, is_weighted);
    let mut outcome = Outcome::default();
    while !frontier.is_empty() {
        frontier = outcome.timed(|| {
            let mut next = Vec::new();
            for (from, edge) in
                frontier.iter().flat_map(|&from| graph.edges(from as usize).map(move |edge| (from as usize, edge)))
            {
                let to = graph.column[edge];
                let through = distances[from] + if is_weighted { weight(edge) } else { 1 };
                if distances[to as usize] < 0 || through < distances[to as usize] {
                    distances[to as usize] = through;
                    next.push(to);
                }
            }
            next.sort_unstable();
            next.dedup();
            next
        });
    }
    outcome.with(distances)
}

fn pagerank(launcher: &Launcher, graph: &Graph) -> Outcome {
    let host = launcher.host;
    let n = graph.vertices();
    let mut outcome = Outcome::default();
    let (links, even): (Vec<i32>, _) =
        ((0..n).map(|vertex| graph.edges(vertex).len() as i32).collect(), bits((0..n).map(|_| 1.0 / n as f32)));
    let [row, column, links, mut rank, mut next] =
        [&graph.row, &graph.column, &links, &even, &even].map(|values| host.upload(values));
    for _ in 0..PAGERANK_STEPS {
        outcome.timed(|| {
            launcher.run(&[Memory(&row), Memory(&column), Memory(&links), Memory(&rank), Memory(&next), Integer(n)], n)
        });
        (rank, next) = (next, rank);
    }
    outcome.with(floats(host.download(&rank, n)))
}

fn plain_pagerank(graph: &Graph) -> Outcome {
    let n = graph.vertices();
    let mut outcome = Outcome::default();
    let step = |rank: &[f64], vertex: usize| {
        let shares = graph.column[graph.edges(vertex)]
            .iter()
            .map(|&from| rank[from as usize] / graph.edges(from as usize).len() as f64);
        0.15 / n as f64 + 0.85 * shares.sum::<f64>()
    };
    let rank = (0..PAGERANK_STEPS)
        .fold(vec![1.0 / n as f64; n], |rank, _| outcome.timed(|| (0..n).map(|vertex| step(&rank, vertex)).collect()));
    outcome.with(rank)
}

fn components(launcher: &Launcher, graph: &Graph) -> Outcome {
    let host = launcher.host;
    let n = graph.vertices();
    let mut outcome = Outcome::default();
    let own: Vec<i32> = (0..n as i32).collect();
    let [row, column, mut label, mut next, mut changed] =
        [&graph.row, &graph.column, &own, &own, &vec![1]].map(|values| host.upload(values));
    while host.download(&changed, 1) != [0] {
        host.write(&mut changed, &[0]);
        outcome.timed(|| {
            launcher
                .run(&[Memory(&row), Memory(&column), Memory(&label), Memory(&next), Memory(&changed), Integer(n)], n)
        });
        (label, next) = (next, label);
    }
    outcome.with(host.download(&label, n))
}

fn plain_components(graph: &Graph) -> Outcome {
    let (mut labels, mut outcome): (Vec<i32>, _) = ((0..graph.vertices() as i32).collect(), Outcome::default());
    loop {
        let least = |vertex: usize| {
            graph.column[graph.edges(vertex)].iter().map(|&other| labels[other as usize]).fold(labels[vertex], i32::min)
        };
        let next: Vec<i32> = outcome.timed(|| (0..labels.len()).map(least).collect());
        if std::mem::replace(&mut labels, next) == labels {
            return outcome.with(labels);
        }
    }
}

fn product(launcher: &Launcher, graph: &Graph) -> Outcome {
    let host = launcher.host;
    let n = graph.vertices();
    let mut outcome = Outcome::default();
    let [values, x] = [graph.column.len(), n].map(|length| bits((0..length).map(|index| weight(index) as f32)));
    let [row, column, values, x, y] = [&graph.row, &graph.column, &values, &x, &x].map(|values| host.upload(values));
    outcome.timed(|| {
        launcher.run(&[Memory(&row), Memory(&column), Memory(&values), Memory(&x), Memory(&y), Integer(n)], n)
    });
    outcome.with(floats(host.download(&y, n)))
}

fn plain_product(graph: &Graph) -> Outcome {
    let mut outcome = Outcome::default();
    let term = |edge: usize| weight(edge) * weight(graph.column[edge] as usize);
    let y: Vec<i32> =
        outcome.timed(|| (0..graph.vertices()).map(|vertex| graph.edges(vertex).map(term).sum()).collect());
    outcome.with(y)
}
