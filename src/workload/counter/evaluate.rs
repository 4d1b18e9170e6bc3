//! The value of a slice node on the current box, or the split that it needs first.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::affine::Split;
use super::arithmetic::Value;
use super::domain::{Axis, Domain, Saved};
use super::number::Number;
use super::sampling::RunningSum;
use super::trips::LoopState;
use crate::system::deadline::Deadline;
use crate::workload::fill::FullLaunch;
use crate::workload::slice::{Node, NodeId};
use crate::workload::summary::Summary;

const STACK_RESERVE_BYTES: usize = 128 << 10;
const STACK_GROWTH_BYTES: usize = 4 << 20;

/// The share of a condition on data.
pub const EVEN: f64 = 0.5;
/// The clock is read once in so many node evaluations.
const EVALUATIONS_PER_CHECK: i64 = 1 << 12;

pub struct Evaluator<'a> {
    pub summary: &'a Summary,
    pub launch: &'a FullLaunch,
    pub manner: Manner,
    pub domain: Domain,
    /// Each node's last value, with the stamp of its scope at that time.
    known: Vec<(u64, Value)>,
    pub loops: Vec<LoopState>,
    /// Node evaluations left.
    pub fuel: i64,
    pub random: SmallRng,
    pub running: RunningSum,
    pub has_sampled: bool,
    /// Whether a recurrence was too long to follow.
    pub has_extrapolated: bool,
    /// Whether a value did not fit the 32 bits that it was computed in or read as.
    pub has_wrapped: bool,
    /// A selection that takes the side which its condition does not choose.
    pub reversed: Option<NodeId>,
    /// While one comparison is being trimmed, those inside it are not.
    pub is_trimming: bool,
    deadline: &'a Deadline,
    evaluations_until_check: i64,
    /// Once this is set every value is zero, which ends every loop and enters no region.
    pub is_stopped: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// The first sum. Without fuel, every split becomes a single sample.
    Quick,
    /// A sum that is made again for a lower error. It guesses no loop's end, and stops without fuel.
    Careful,
    /// The same, with a sample in place of more than a few exact splits.
    SamplingEarly,
}

impl<'a> Evaluator<'a> {
    /// Equal seeds draw equal samples, so a launch always gets the same counts.
    pub fn new(
        summary: &'a Summary,
        launch: &'a FullLaunch,
        deadline: &'a Deadline,
        manner: Manner,
        seed: u64,
    ) -> Self {
        Evaluator {
            summary,
            launch,
            manner,
            domain: Domain::new(&summary.loops),
            known: vec![(0, Value::Float(0.0)); summary.slice.nodes.len()],
            loops: summary.loops.iter().map(LoopState::new).collect(),
            fuel: 0,
            random: SmallRng::seed_from_u64(seed),
            running: RunningSum::default(),
            has_sampled: false,
            has_extrapolated: false,
            has_wrapped: false,
            reversed: None,
            is_trimming: false,
            deadline,
            evaluations_until_check: EVALUATIONS_PER_CHECK,
            is_stopped: false,
        }
    }

    /// Another for the same launch, whose work and samples do not enter this one's sum.
    pub fn fresh(&self, seed: u64) -> Self {
        Evaluator::new(self.summary, self.launch, self.deadline, self.manner, seed)
    }

    /// Makes the box that of all work-items.
    pub fn bind_ids(&mut self) -> [Saved; 3] {
        [0, 1, 2].map(|dimension| self.domain.bind(Axis::id(dimension), 0, self.launch.global[dimension]))
    }

    /// Pays for work that is worth so many node evaluations, and sees whether it is time to stop.
    pub fn spend(&mut self, evaluations: i64) {
        self.fuel -= evaluations;
        self.evaluations_until_check -= evaluations;
        if self.evaluations_until_check <= 0 {
            self.evaluations_until_check = EVALUATIONS_PER_CHECK;
            self.is_stopped |= self.deadline.has_passed() || self.fuel <= 0 && self.manner != Manner::Quick;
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
            self.spend(1);
            if self.is_stopped {
                return Ok(Value::Float(0.0));
            }
            let value = self.with_stack(|evaluator| evaluator.compute(id))?;
            self.known[id as usize] = (stamp, value);
        }
        Ok(self.known[id as usize].1)
    }

    /// A value may come from one loop after another, and any thread may be counting.
    pub fn with_stack<T>(&mut self, compute: impl FnOnce(&mut Self) -> T) -> T {
        stacker::maybe_grow(STACK_RESERVE_BYTES, STACK_GROWTH_BYTES, || compute(self))
    }

    /// The value of an integer where the domain is a single point, so that nothing needs a split.
    pub fn value_here(&mut self, id: NodeId) -> i128 {
        self.value(id).map_or(0, |value| (value.affine().constant as i64).into())
    }

    /// The value of a node, on a box where that is one number.
    pub fn number(&mut self, id: NodeId) -> Result<Number, Split> {
        Ok(match self.value(id)? {
            Value::Integer(affine) => Number::Integer(self.domain.variables.constant(&affine)?),
            Value::Float(float) => Number::Float(float),
        })
    }

    fn compute(&mut self, id: NodeId) -> Result<Value, Split> {
        let summary = self.summary;
        let launch = self.launch;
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
            Node::Leaves(..) | Node::Less(..) | Node::Equal(..) | Node::InTeam(..) if on_data => Value::Float(EVEN),
            Node::InTeam(condition, items) => Value::truth(self.holds_in_team(condition, items)?),
            Node::Leaves(id, condition) => self.at_exit(id, condition)?,
            Node::Data(a, b) => stand_in(self.value(a)?, self.value(b)?),
            Node::TableEntry(offset) => table_entry(self.value(offset)?),
            Node::Binary(op, a, b) => {
                let a = self.value(a)?;
                let b = self.value(b)?;
                let result = self.domain.variables.binary(op, a, b)?;
                if let Some(multiple) = summary.slice.int_multiples[id as usize] {
                    self.has_wrapped |= i32::try_from(result.affine().constant * i128::from(multiple)).is_err();
                }
                result
            }
            node @ (Node::Signed(value, bits) | Node::Unsigned(value, bits)) => {
                let value = self.value(value)?.affine();
                let read = self.domain.variables.read(&value, bits, matches!(node, Node::Signed(..)))?;
                self.has_wrapped |= bits == 32 && read.constant != value.constant;
                Value::Integer(read)
            }
            node @ (Node::ToFloat(value, _) | Node::Function(_, value)) => {
                let number = self.number(value)?;
                Number::compute(node, |_| number).into()
            }
            node @ Node::Pair(_, a, b) => {
                let first = self.number(a)?;
                let second = self.number(b)?;
                Number::compute(node, |operand| if operand == a { first } else { second }).into()
            }
            Node::ToInteger(value) => Value::Integer(self.value(value)?.affine()),
            node @ (Node::Less(a, b) | Node::Equal(a, b)) => {
                let operands = self.value(a).and_then(|a| Ok((a, self.value(b)?)));
                Value::truth(match operands {
                    Ok((a, b)) => self.domain.variables.compare(a, b, matches!(node, Node::Equal(..)))?,
                    Err(split) => self.trim(id, split)?,
                })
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
                let share = self.share(condition)?;
                let branch = &summary.branches[index as usize];
                let is_guess = share > 0.0 && share < 1.0;
                let better = launch.shares.get(&branch.position.line).copied().or(branch.usual_share);
                Value::Float(better.filter(|_| is_guess).unwrap_or(share))
            }
            Node::Select(chooser, then, otherwise) => {
                let takes_first = (self.share(chooser)? >= EVEN) != (self.reversed == Some(id));
                self.value(if takes_first { then } else { otherwise })?
            }
        })
    }
}

/// The made-up values for data have this many bits.
pub const STAND_IN_BITS: u32 = 20;

/// A made-up value for data, scattered but equal for equal inputs. It tells a uniform address from
/// an indirect one, and never decides a count.
pub fn stand_in(a: Value, b: Value) -> Value {
    let bits = |value| match value {
        Value::Integer(affine) => affine.constant as u64,
        Value::Float(float) => f64::to_bits(float),
    };
    Value::integer(scatter(bits(a), bits(b)))
}

/// Such a table mostly holds the distances to a place's neighbours, so its stand-ins are small.
fn table_entry(offset: Value) -> Value {
    Value::integer(scatter(offset.affine().constant as u64, 0) % 3)
}

pub fn scatter(a: u64, b: u64) -> u64 {
    let mut mixed = a.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ b.rotate_left(29);
    mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed >> (u64::BITS - STAND_IN_BITS)
}
