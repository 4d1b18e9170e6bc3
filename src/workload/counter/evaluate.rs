//! The value of a slice node on the current box, or the split that it needs first.

use super::affine::{Split, SplitKind};
use super::arithmetic::{Value, apply};
use super::domain::{Axis, Domain};
use super::trips::LoopState;
use crate::system::deadline::Deadline;
use crate::workload::fill::FullLaunch;
use crate::workload::slice::{Node, NodeId};
use crate::workload::summary::Summary;

/// The share of a condition on data.
pub const EVEN: f64 = 0.5;
/// The clock is read once in so many node evaluations.
const EVALUATIONS_PER_CHECK: u64 = 1 << 12;

pub struct Evaluator<'a> {
    pub summary: &'a Summary,
    pub launch: &'a FullLaunch,
    pub domain: Domain,
    /// Each node's last value, with the stamp of its scope at that time.
    known: Vec<(u64, Value)>,
    pub loops: Vec<LoopState>,
    /// Node evaluations left before every split becomes a single sample.
    pub fuel: i64,
    /// Whether a recurrence was too long to follow.
    pub has_extrapolated: bool,
    jitter: f64,
    deadline: &'a Deadline,
    evaluations: u64,
    /// Past the deadline every value is zero, which ends every loop and enters no region.
    is_stopped: bool,
}

/// The current box's place in the sum over a launch.
#[derive(Clone, Copy)]
pub struct Weight {
    /// How many boxes it stands for.
    pub factor: f64,
    /// How many samples it may be divided into.
    pub samples: u64,
    /// Whether it is one of a sample.
    pub sampled: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(summary: &'a Summary, launch: &'a FullLaunch, deadline: &'a Deadline) -> Self {
        Evaluator {
            summary,
            launch,
            domain: Domain::new(&summary.loops),
            known: vec![(0, Value::Float(0.0)); summary.slice.nodes.len()],
            loops: summary.loops.iter().map(LoopState::new).collect(),
            fuel: 0,
            has_extrapolated: false,
            jitter: 0.0,
            deadline,
            evaluations: 0,
            is_stopped: false,
        }
    }

    /// Divides the box until `question` has one answer on each part, and visits the parts.
    pub fn for_each_part<T>(
        &mut self,
        weight: Weight,
        question: &impl Fn(&mut Self) -> Result<T, Split>,
        visit: &mut dyn FnMut(&mut Self, T, Weight),
    ) {
        let mut split = match question(self) {
            Ok(answer) => return visit(self, answer, weight),
            Err(split) => split,
        };
        // A split takes more than its even share, since it is often the last one.
        let mut samples = (weight.samples as f64).powf(0.6).ceil() as u64;
        if self.domain.variables.extents[split.variable] <= weight.samples.min(2 * samples) {
            samples *= 2;
        }
        if self.fuel <= 0 {
            (split.kind, samples) = (SplitKind::Pin, 1);
        }
        let parts = self.domain.parts(split, samples, &mut self.jitter);
        let shared_by = if matches!(split.kind, SplitKind::Pin) { parts.len() as u64 } else { 1 };
        for part in parts {
            let saved = self.domain.narrow(split.variable, part);
            let weight = Weight {
                factor: weight.factor * part.weight,
                samples: (weight.samples / shared_by).max(1),
                sampled: weight.sampled || part.weight != 1.0,
            };
            self.fuel -= 4;
            self.for_each_part(weight, question, visit);
            self.domain.restore(saved);
        }
    }

    pub fn share(&mut self, condition: NodeId) -> Result<f64, Split> {
        Ok(match self.value(condition)? {
            Value::Float(share) => share.clamp(0.0, 1.0),
            Value::Integer(_) => EVEN,
        })
    }

    pub fn value(&mut self, id: NodeId) -> Result<Value, Split> {
        let stamp = self.domain.stamp(self.summary.slice.scope(id));
        if self.known[id as usize].0 != stamp {
            if self.must_stop() {
                return Ok(Value::Float(0.0));
            }
            self.fuel -= 1;
            self.known[id as usize] = (stamp, self.compute(id)?);
        }
        Ok(self.known[id as usize].1)
    }

    fn must_stop(&mut self) -> bool {
        self.evaluations += 1;
        if self.evaluations.is_multiple_of(EVALUATIONS_PER_CHECK) {
            self.is_stopped = self.deadline.has_passed();
        }
        self.is_stopped
    }

    fn compute(&mut self, id: NodeId) -> Result<Value, Split> {
        let (summary, launch) = (self.summary, self.launch);
        let on_data = summary.slice.inputs(id).data;
        Ok(match summary.slice.node(id) {
            Node::Integer(constant) => Value::integer(constant),
            Node::Float(bits) => Value::Float(f64::from_bits(bits)),
            Node::Argument(index) if summary.arguments[index as usize].is_float => {
                Value::Float(launch.arguments[index as usize].to_float())
            }
            Node::Argument(index) => Value::integer(launch.arguments[index as usize].truncated()),
            Node::GlobalId(dimension) => Value::Integer(*self.domain.form(Axis::id(dimension.into()))),
            Node::GlobalSize(dimension) => Value::integer(launch.global[usize::from(dimension)]),
            Node::LocalSize(dimension) => Value::integer(launch.local[usize::from(dimension)]),
            Node::Dimensions => Value::integer(launch.dimensions as u64),
            Node::SubGroupWidth => Value::integer(launch.sub_group_width),
            Node::Iteration(id) => Value::Integer(*self.domain.form(Axis::iteration(id))),
            Node::Carried(id, index) => self.carried(id, index as usize, on_data)?,
            Node::AtExit(id, value) => self.at_exit(id, value)?,
            Node::Leaves(..) | Node::Less(..) | Node::Equal(..) if on_data => Value::Float(EVEN),
            Node::Leaves(id, condition) => self.at_exit(id, condition)?,
            Node::Data(a, b) => stand_in(self.value(a)?, self.value(b)?),
            Node::Binary(op, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.domain.variables.binary(op, a, b)?
            }
            node @ (Node::Signed(value, bits) | Node::Unsigned(value, bits)) => {
                let value = self.value(value)?.affine();
                Value::Integer(self.domain.variables.read(&value, bits, matches!(node, Node::Signed(..)))?)
            }
            Node::ToFloat(value, 64) => Value::Float(self.float(value)?),
            Node::ToFloat(value, _) => Value::Float(f64::from(self.float(value)? as f32)),
            Node::ToInteger(value) => Value::Integer(self.value(value)?.affine()),
            Node::Function(function, value) => Value::Float(apply(function, self.float(value)?)),
            node @ (Node::Less(a, b) | Node::Equal(a, b)) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                Value::truth(self.domain.variables.compare(a, b, matches!(node, Node::Equal(..)))?)
            }
            Node::Not(condition) => Value::Float(1.0 - self.share(condition)?),
            Node::Both(a, b) | Node::Path(a, b) => {
                let first = self.share(a)?;
                Value::Float(if first == 0.0 { 0.0 } else { first * self.share(b)? })
            }
            Node::Either(a, b) => {
                let first = self.share(a)?;
                Value::Float(if first == 1.0 { 1.0 } else { first + self.share(b)? })
            }
            Node::Possible(condition) => Value::truth(self.share(condition)? > 0.0),
            Node::Branch(index, condition) => {
                let (share, line) = (self.share(condition)?, summary.branches[index as usize].position.line);
                let is_guess = share > 0.0 && share < 1.0;
                Value::Float(launch.shares.get(&line).copied().filter(|_| is_guess).unwrap_or(share))
            }
            Node::Select(chooser, then, otherwise) => {
                let chosen = if self.share(chooser)? >= EVEN { then } else { otherwise };
                self.value(chosen)?
            }
        })
    }

    fn float(&mut self, id: NodeId) -> Result<f64, Split> {
        let value = self.value(id)?;
        self.domain.variables.float(value)
    }
}

/// A made-up value for data, scattered but equal for equal inputs. It tells a uniform address from
/// an indirect one, and never decides a count.
pub fn stand_in(a: Value, b: Value) -> Value {
    let bits = |value| match value {
        Value::Integer(affine) => affine.constant as u64,
        Value::Float(float) => f64::to_bits(float),
    };
    let mut mixed = bits(a).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ bits(b).rotate_left(29);
    mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    Value::integer(mixed >> 44)
}
