//! Work-items and iterations at which a region is known to run. Addresses and divergence are read there.

use super::domain::{Axis, Domain};
use crate::workload::slice::LoopId;
use crate::workload::summary::Summary;

pub struct Witnesses {
    /// The three ids, and then the loops around the region from the outside in.
    pub axes: Vec<Axis>,
    /// For each part of the box, the least, the middle and the greatest value of each axis.
    values: Vec<[u64; 3]>,
    /// The executions that each part stands for.
    pub weights: Vec<f64>,
}

#[derive(Clone, Copy)]
pub enum Spot {
    First,
    Middle,
    Last,
}

impl Witnesses {
    pub fn new(summary: &Summary, within: Option<LoopId>) -> Self {
        let loops = std::iter::successors(within, |&id| summary.loops[id as usize].parent);
        let mut axes: Vec<Axis> = loops.map(Axis::iteration).chain([2, 1, 0].map(Axis::id)).collect();
        axes.reverse();
        Witnesses { axes, values: Vec::new(), weights: Vec::new() }
    }

    pub fn record(&mut self, domain: &Domain, executions: f64) {
        let extents = &domain.variables.extents;
        self.weights.push(executions);
        self.values.extend(self.axes.iter().map(|&axis| {
            let form = domain.form(axis);
            let (first, last) = form.range(extents);
            let middle: u64 = form.variables().map(|v| form.coefficient(v) as u64 * ((extents[v] - 1) / 2)).sum();
            [first as u64, first as u64 + middle, last as u64]
        }));
    }

    /// The part that runs most often.
    pub fn heaviest(&self) -> Option<usize> {
        (0..self.weights.len()).max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b]))
    }

    pub fn value(&self, part: usize, axis: usize, spot: Spot) -> u64 {
        self.values[part * self.axes.len() + axis][spot as usize]
    }

    /// Moves every axis so many steps from one end of a part towards its middle.
    pub fn visit_inside(&self, domain: &mut Domain, part: usize, end: Spot, steps: u64) {
        for (index, &axis) in self.axes.iter().enumerate() {
            let [from, middle] = [end, Spot::Middle].map(|spot| self.value(part, index, spot));
            domain.place(axis, middle.clamp(from.saturating_sub(steps), from.saturating_add(steps)));
        }
    }

    /// Moves every axis to one point of a part.
    pub fn visit(&self, domain: &mut Domain, part: usize, spot: Spot) {
        for (index, &axis) in self.axes.iter().enumerate() {
            domain.place(axis, self.value(part, index, spot));
        }
    }
}
