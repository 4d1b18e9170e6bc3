//! Region-based hierarchical operation partitioning (Chu, Fan and Mahlke, PLDI 2003).
//!
//! Tasks are merged in pairs along the heaviest edges, level by level. The coarsest groups are placed,
//! and each level is refined on the way back by Kernighan–Lin passes over an estimate of the length.
//! Unlike the paper's clusters, devices may differ, and the estimate takes a norm of their loads in each
//! step and not the largest, so that relieving one of two equally busy devices counts.

use std::collections::BinaryHeap;

use itertools::Itertools;
use ordered_float::OrderedFloat;

use super::problem::{DeviceId, Problem};
use super::weights::{Graph, STEPS, merge_parallel, weigh};
use crate::system::deadline::Deadline;

const MAX_PASSES: usize = 4;
/// A pass goes on through this many moves that bring no new best, and then takes them back.
const MAX_UPHILL_MOVES: usize = 32;

impl Problem {
    /// A device for each task.
    pub fn partition(&self, deadline: &Deadline) -> Vec<DeviceId> {
        partition(&weigh(self), self.devices.len(), deadline)
    }
}

fn partition(graph: &Graph, devices: usize, deadline: &Deadline) -> Vec<DeviceId> {
    let mut estimate = Estimate::new(graph, devices);
    match coarsen(graph).filter(|(coarse, _)| coarse.nodes.len() >= devices) {
        Some((coarse, groups)) => {
            let placement = partition(&coarse, devices, deadline);
            for (node, &group) in groups.iter().enumerate() {
                estimate.place(node, placement[group]);
            }
        }
        None => {
            for node in
                (0..graph.nodes.len()).sorted_by(|&a, &b| graph.nodes[b].size().total_cmp(&graph.nodes[a].size()))
            {
                let device = estimate.best_move(node).map_or(0, |(_, device)| device);
                estimate.place(node, device);
            }
        }
    }
    for _ in 0..MAX_PASSES {
        if deadline.has_passed() || !estimate.refine() {
            break;
        }
    }
    estimate.placement.into_iter().flatten().collect()
}

/// The next level, and each node's group in it. There is none once little can be merged.
fn coarsen(graph: &Graph) -> Option<(Graph, Vec<usize>)> {
    let mut groups = vec![None; graph.nodes.len()];
    let mut nodes = Vec::new();
    for &(a, b, _) in graph.edges.iter().sorted_by(|x, y| y.2.total_cmp(&x.2)) {
        if groups[a].or(groups[b]).is_none() && graph.nodes[a].can_join(&graph.nodes[b]) {
            groups[a] = Some(nodes.len());
            groups[b] = Some(nodes.len());
            nodes.push(graph.nodes[a].join(&graph.nodes[b]));
        }
    }
    if nodes.len() * 10 <= graph.nodes.len() {
        return None;
    }
    let mut group_of_node = Vec::new();
    for (group, node) in groups.into_iter().zip(&graph.nodes) {
        group_of_node.push(group.unwrap_or(nodes.len()));
        if group.is_none() {
            nodes.push(node.clone());
        }
    }
    let groups = group_of_node;
    let edges = merge_parallel(graph.edges.iter().map(|&(a, b, weight)| (groups[a], groups[b], weight)).collect());
    Some((Graph { nodes, edges, step_seconds: graph.step_seconds }, groups))
}

/// The estimated length of a placement: the steps, each as long as its load, and the cut edges.
struct Estimate<'a> {
    graph: &'a Graph,
    neighbours: Vec<Vec<(usize, f64)>>,
    placement: Vec<Option<DeviceId>>,
    /// In steps' lengths: each device's load in each step, and the sum of their fourth powers with the step's own.
    loads: Vec<[f64; STEPS]>,
    powers: [f64; STEPS],
}

impl<'a> Estimate<'a> {
    fn new(graph: &'a Graph, devices: usize) -> Self {
        let mut neighbours = vec![Vec::new(); graph.nodes.len()];
        for &(a, b, weight) in &graph.edges {
            neighbours[a].push((b, weight));
            neighbours[b].push((a, weight));
        }
        Estimate {
            graph,
            neighbours,
            placement: vec![None; graph.nodes.len()],
            loads: vec![[0.0; STEPS]; devices],
            powers: [1.0; STEPS],
        }
    }

    /// One pass. Says whether it shortened the estimate.
    fn refine(&mut self) -> bool {
        let gain = |estimate: &Self, node| Some((OrderedFloat(estimate.best_move(node)?.0), node, false));
        let mut queue: BinaryHeap<_> = (0..self.placement.len()).filter_map(|node| gain(self, node)).collect();
        let mut moved = Vec::new();
        let mut gained = 0.0;
        let mut best = (1e-9 * self.graph.step_seconds, 0);
        while let Some((_, node, is_retried)) = queue.pop().filter(|_| moved.len() < best.1 + MAX_UPHILL_MOVES) {
            let Some((gain, device)) = self.best_move(node) else { continue };
            // Earlier moves have changed its gain, so it may have to wait its turn.
            if !is_retried && queue.peek().is_some_and(|next| next.0.0 > gain) {
                queue.push((OrderedFloat(gain), node, true));
                continue;
            }
            moved.push((node, self.placement[node].unwrap_or(device)));
            self.place(node, device);
            gained += gain;
            if gained > best.0 {
                best = (gained, moved.len());
            }
        }
        for (node, device) in moved.drain(best.1..).rev() {
            self.place(node, device);
        }
        best.1 > 0
    }

    /// The most that the estimate falls by, and on which other device.
    fn best_move(&self, node: usize) -> Option<(f64, DeviceId)> {
        let own = &self.graph.nodes[node];
        let from = self.placement[node];
        let mut pulls: Vec<f64> = own.copies.iter().map(|copies| -copies).collect();
        for &(other, weight) in &self.neighbours[node] {
            if let Some(device) = self.placement[other] {
                pulls[device] += weight;
            }
        }
        let steps = (0..STEPS).filter(|&step| own.spread[step] > 0.0);
        let left = steps
            .map(|step| (step, self.powers[step] + from.map_or(0.0, |from| self.change(node, from, step, -1.0))))
            .collect_vec();
        let root = |power: f64| power.max(1.0).sqrt().sqrt();
        let before: f64 = left.iter().map(|&(step, _)| root(self.powers[step])).sum();
        let gains = (0..self.loads.len()).filter(|&to| Some(to) != from && own.seconds[to].is_finite()).map(|to| {
            let after: f64 = left.iter().map(|&(step, power)| root(power + self.change(node, to, step, 1.0))).sum();
            ((before - after) * self.graph.step_seconds + pulls[to] - from.map_or(0.0, |from| pulls[from]), to)
        });
        gains.rev().max_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn place(&mut self, node: usize, to: DeviceId) {
        for (device, sign) in self.placement[node].replace(to).map(|from| (from, -1.0)).into_iter().chain([(to, 1.0)]) {
            for step in 0..STEPS {
                self.powers[step] += self.change(node, device, step, sign);
                self.loads[device][step] += sign * self.load(node, device, step);
            }
        }
    }

    fn load(&self, node: usize, device: DeviceId, step: usize) -> f64 {
        self.graph.nodes[node].seconds[device] * self.graph.nodes[node].spread[step] / self.graph.step_seconds
    }

    /// The change in a step's sum of powers when the node joins or leaves the device.
    fn change(&self, node: usize, device: DeviceId, step: usize, sign: f64) -> f64 {
        let load = self.loads[device][step];
        (load + sign * self.load(node, device, step)).powi(4) - load.powi(4)
    }
}
