//! Replays the test of a loop for one work-item, iteration by iteration, on plain numbers.
//!
//! A loop such as trial division or Euclid's algorithm can end in any iteration, so nothing else finds its end.

use std::collections::BTreeSet;

use super::number::{Number, is_operator};
use crate::frontend::ir::BinaryOp;
use crate::workload::slice::{LoopId, Node, NodeId, Scope};
use crate::workload::summary::{Advance, Summary};

/// What decides whether a loop goes on, as operators on numbered registers.
pub struct Stepper {
    /// The nodes from outside the loop, which fill the first registers.
    pub inputs: Vec<NodeId>,
    pub counters: Vec<Counter>,
    /// Each fills the next register after the inputs and the counters. Its operands are registers.
    operators: Vec<Node>,
    continues: usize,
}

/// A value that the loop carries.
pub struct Counter {
    /// Among the loop's carried values.
    pub index: usize,
    /// In terms of registers.
    start: usize,
    pub advance: Advance,
}

/// One entry of a loop, part of the way through.
pub struct Replay<'a> {
    stepper: &'a Stepper,
    registers: Vec<Number>,
    next_values: Vec<Number>,
    pub iteration: u64,
    /// The counters in the last iteration whose number is a power of two, to find a cycle by Brent's method.
    landmark: Vec<Number>,
}

impl Stepper {
    /// There is none for a test that depends on data or on an inner loop.
    pub fn new(summary: &Summary, id: LoopId) -> Option<Stepper> {
        let slice = &summary.slice;
        let found = &summary.loops[id as usize];
        if slice.inputs(found.continues).data {
            return None;
        }
        let mut inputs = BTreeSet::new();
        let mut counters = BTreeSet::new();
        let mut operators = BTreeSet::new();
        let mut pending = vec![found.continues];
        while let Some(next) = pending.pop() {
            match slice.node(next) {
                _ if slice.scope(next) != Scope::of_loop(id) => {
                    inputs.insert(next);
                }
                Node::Carried(_, index) => {
                    if counters.insert((next, index as usize)) {
                        let carried = found.carried[index as usize];
                        pending.extend([carried.start, carried.advance.node()]);
                    }
                }
                node if is_operator(node) => {
                    if operators.insert(next) {
                        pending.extend(node.operands());
                    }
                }
                _ => return None,
            }
        }

        let nodes = inputs.iter().chain(counters.iter().map(|(node, _)| node)).chain(&operators);
        let registers: rustc_hash::FxHashMap<NodeId, NodeId> = nodes.copied().zip(0..).collect();
        let counter = |&(_, index): &(NodeId, usize)| {
            let carried = found.carried[index];
            let advance = match carried.advance {
                Advance::By(step) => Advance::By(registers[&step]),
                Advance::To(next) => Advance::To(registers[&next]),
            };
            Counter { index, start: registers[&carried.start] as usize, advance }
        };
        let operator = |&id: &NodeId| {
            let mut node = slice.node(id);
            for operand in node.operands_mut().into_iter().flatten() {
                *operand = registers[operand];
            }
            node
        };
        Some(Stepper {
            counters: counters.iter().map(counter).collect(),
            // A node's operands come before it in the slice, so this order is one to compute them in.
            operators: operators.iter().map(operator).collect(),
            continues: registers[&found.continues] as usize,
            inputs: inputs.into_iter().collect(),
        })
    }

    /// The work of one iteration.
    pub fn length(&self) -> usize {
        self.counters.len() + self.operators.len()
    }

    /// The first iteration, given the value of each input.
    pub fn start(&self, inputs: Vec<Number>) -> Replay<'_> {
        let mut registers = inputs;
        registers.resize(self.inputs.len() + self.length(), Number::Integer(0));
        for (slot, counter) in self.counters.iter().enumerate() {
            registers[self.inputs.len() + slot] = registers[counter.start];
        }
        Replay { stepper: self, registers, next_values: Vec::new(), iteration: 0, landmark: Vec::new() }
    }
}

impl Replay<'_> {
    /// In the current iteration.
    pub fn counters(&self) -> &[Number] {
        &self.registers[self.stepper.inputs.len()..][..self.stepper.counters.len()]
    }

    /// Goes on to the next iteration, if there is one.
    pub fn step(&mut self) -> bool {
        let stepper = self.stepper;
        let first_counter = stepper.inputs.len();
        let first_operator = first_counter + stepper.counters.len();
        for (slot, &node) in stepper.operators.iter().enumerate() {
            self.registers[first_operator + slot] = Number::compute(node, |operand| self.registers[operand as usize]);
        }
        if !self.registers[stepper.continues].holds() {
            return false;
        }
        if self.iteration.is_power_of_two() {
            self.landmark.clear();
            self.landmark.extend_from_slice(&self.registers[first_counter..first_operator]);
        }
        self.next_values.clear();
        for (counter, &current) in stepper.counters.iter().zip(&self.registers[first_counter..]) {
            self.next_values.push(match counter.advance {
                Advance::By(step) => Number::binary(BinaryOp::Add, current, self.registers[step as usize]),
                Advance::To(next) => self.registers[next as usize],
            });
        }
        self.registers[first_counter..first_operator].copy_from_slice(&self.next_values);
        self.iteration += 1;
        true
    }

    /// Whether the counters are as they were in an earlier iteration, so that the loop never ends.
    pub fn repeats(&self) -> bool {
        self.iteration > 1 && self.counters() == self.landmark
    }
}
