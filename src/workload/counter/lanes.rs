//! The value of a node for many work-items at once, in the current iteration of each loop.
//!
//! Most of an address is the same for all of them, and the rest is a few operators on plain numbers.

use rustc_hash::FxHashMap;

use super::arithmetic::Value;
use super::domain::Axis;
use super::evaluate::{EVEN, Evaluator, scatter};
use super::number::{Number, is_operator};
use crate::frontend::ir::BinaryOp;
use crate::workload::slice::{Node, NodeId};
use crate::workload::summary::Advance;

pub struct Lanes<'a> {
    /// The global ids of each work-item.
    items: &'a [[u64; 3]],
    /// Where the values of each node that has been computed start.
    known: FxHashMap<NodeId, Values>,
    numbers: Vec<Number>,
}

#[derive(Clone, Copy)]
pub struct Values {
    start: usize,
    /// It is 0 where all work-items have the same value.
    step: usize,
}

impl<'a> Lanes<'a> {
    pub fn new(items: &'a [[u64; 3]]) -> Self {
        Lanes { items, known: FxHashMap::default(), numbers: Vec::with_capacity(16 * items.len()) }
    }

    pub fn get(&self, values: Values, lane: usize) -> Number {
        self.numbers[values.start + values.step * lane]
    }

    /// The evaluator stands at one point. It is left at another work-item where a node needed that.
    pub fn compute(&mut self, evaluator: &mut Evaluator, id: NodeId) -> Values {
        if let Some(&values) = self.known.get(&id) {
            return values;
        }
        let values = evaluator.with_stack(|evaluator| self.compute_anew(evaluator, id));
        self.known.insert(id, values);
        values
    }

    fn compute_anew(&mut self, evaluator: &mut Evaluator, id: NodeId) -> Values {
        let summary = evaluator.summary;
        let inputs = summary.slice.inputs(id);
        let node = summary.slice.node(id);
        match node {
            _ if inputs.ids == 0 => {
                self.numbers.push(number_here(evaluator, id));
                Values { start: self.numbers.len() - 1, step: 0 }
            }
            Node::GlobalId(dimension) => {
                self.fill(|lanes, lane| Number::Integer(lanes.items[lane][usize::from(dimension)].into()))
            }
            Node::Data(a, b) => {
                let [a, b] = [a, b].map(|operand| self.compute(evaluator, operand));
                self.fill(|lanes, lane| scattered(lanes.get(a, lane), lanes.get(b, lane)))
            }
            Node::Carried(within, index) if let Advance::By(step) = summary.carried(within, index).advance => {
                let start = self.compute(evaluator, summary.carried(within, index).start);
                let step = self.compute(evaluator, step);
                let iteration = Number::Integer(evaluator.domain.form(Axis::iteration(within)).constant);
                self.fill(|lanes, lane| {
                    let moved = Number::binary(BinaryOp::Mul, lanes.get(step, lane), iteration);
                    Number::binary(BinaryOp::Add, lanes.get(start, lane), moved)
                })
            }
            Node::Select(chooser, then, otherwise) => {
                let [chooser, then, otherwise] = [chooser, then, otherwise].map(|id| self.compute(evaluator, id));
                self.fill(|lanes, lane| {
                    lanes.get(if lanes.get(chooser, lane).float() >= EVEN { then } else { otherwise }, lane)
                })
            }
            // A condition on data is a share, and the lanes for which it can hold are those that count.
            Node::Less(..) | Node::Equal(..) | Node::Leaves(..) if inputs.data => self.fill(|_, _| Number::Float(EVEN)),
            Node::Not(condition) => {
                let condition = self.compute(evaluator, condition);
                self.fill(|lanes, lane| Number::Float(1.0 - lanes.get(condition, lane).float()))
            }
            _ if is_operator(node) => {
                let mut operands = [Values { start: 0, step: 0 }; 3];
                let mut numbered = node;
                for (slot, operand) in numbered.operands_mut().into_iter().flatten().enumerate() {
                    operands[slot] = self.compute(evaluator, *operand);
                    *operand = slot as NodeId;
                }
                self.fill(|lanes, lane| Number::compute(numbered, |slot| lanes.get(operands[slot as usize], lane)))
            }
            // What a loop has made of a value takes the evaluator, one work-item at a time.
            _ => self.fill(|lanes, lane| {
                for (dimension, &value) in lanes.items[lane].iter().enumerate() {
                    evaluator.domain.place(Axis::id(dimension), value);
                }
                number_here(evaluator, id)
            }),
        }
    }

    fn fill(&mut self, mut value: impl FnMut(&Self, usize) -> Number) -> Values {
        let start = self.numbers.len();
        for lane in 0..self.items.len() {
            self.numbers.push(value(self, lane));
        }
        Values { start, step: 1 }
    }
}

fn number_here(evaluator: &mut Evaluator, id: NodeId) -> Number {
    match evaluator.value(id) {
        Ok(Value::Integer(affine)) => Number::Integer(affine.constant),
        Ok(Value::Float(float)) => Number::Float(float),
        Err(_) => Number::Integer(0),
    }
}

fn scattered(a: Number, b: Number) -> Number {
    let bits = |number| match number {
        Number::Integer(integer) => integer as u64,
        Number::Float(float) => f64::to_bits(float),
    };
    Number::Integer(scatter(bits(a), bits(b)).into())
}
