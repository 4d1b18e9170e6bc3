//! Decides a comparison that is not linear by its bounds, on the whole box or on a run of one variable.
//!
//! For `x * x + y * y < r * r`, this cuts away the columns that miss the circle. In each column that
//! is then sampled, it cuts where the circle starts and ends. So a small circle is not overlooked.

use std::ops::Range;

use super::affine::{Split, SplitKind};
use super::arithmetic::Value;
use super::bounds::Bounds;
use super::evaluate::Evaluator;
use super::number::{Number, is_operator};
use crate::workload::slice::{Node, NodeId};

/// A cut is worth making if it decides one of this many pieces of the variable's range.
const PIECES: u64 = 8;
/// Any further operator of a comparison is taken to have any value.
const MAX_OPERATORS: usize = 48;
/// Bounding one step costs about this fraction of a node evaluation.
const STEPS_PER_EVALUATION: usize = 3;

/// A comparison, as steps that give its bounds on any run of one variable.
struct Plan {
    variable: usize,
    /// Each step follows its operands.
    steps: Vec<(NodeId, Step)>,
    operators: usize,
    bounds: Vec<Bounds>,
    runs_tried: usize,
}

enum Step {
    /// A value that is linear on the box: its bounds where the variable is 0, and what each unit of that adds.
    Linear {
        low: i128,
        high: i128,
        slope: i128,
    },
    Fixed(Bounds),
    /// Its operands are the numbers of steps.
    Operator(Node),
}

impl Evaluator<'_> {
    /// The outcome of a comparison whose operands asked for `split`, or the split that it really needs.
    pub fn trim(&mut self, comparison: NodeId, split: Split) -> Result<bool, Split> {
        if !matches!(split.kind, SplitKind::Pin) || self.is_trimming {
            return Err(split);
        }
        let variable = split.variable;
        let mut plan = Plan { variable, steps: Vec::new(), operators: 0, bounds: Vec::new(), runs_tried: 0 };
        self.is_trimming = true;
        let root = self.operator_step(comparison, &mut plan);
        self.is_trimming = false;
        plan.steps.push((comparison, root));

        let extent = self.domain.variables.extents[variable];
        let outcome = match plan.decide(0..extent) {
            Some(holds) => Ok(holds),
            None => match plan.decided_run(extent) {
                Some(run) => Err(Split { variable, kind: SplitKind::Cut(run.start, run.end) }),
                None => Err(split),
            },
        };
        self.spend((plan.runs_tried * plan.steps.len() / STEPS_PER_EVALUATION) as i64);
        outcome
    }

    fn operator_step(&mut self, id: NodeId, plan: &mut Plan) -> Step {
        let mut node = self.summary.slice.node(id);
        if !is_operator(node) || plan.operators == MAX_OPERATORS {
            return Step::Fixed(Bounds::ANY);
        }
        plan.operators += 1;
        for operand in node.operands_mut().into_iter().flatten() {
            *operand = self.add_step(*operand, plan) as NodeId;
        }
        Step::Operator(node)
    }

    /// Gives the number of the step for this node.
    fn add_step(&mut self, id: NodeId, plan: &mut Plan) -> usize {
        if let Some(known) = plan.steps.iter().position(|(node, _)| *node == id) {
            return known;
        }
        let step = match self.value(id) {
            Ok(Value::Integer(mut linear)) => {
                let slope = linear.coefficient(plan.variable).into();
                linear.set_coefficient(plan.variable, 0);
                let (low, high) = linear.range(&self.domain.variables.extents);
                Step::Linear { low, high, slope }
            }
            Ok(Value::Float(float)) => Step::Fixed(Bounds::of(Number::Float(float))),
            Err(_) => self.operator_step(id, plan),
        };
        plan.steps.push((id, step));
        plan.steps.len() - 1
    }
}

impl Plan {
    /// Whether the comparison holds, if its bounds show that to be the same all along `run`.
    fn decide(&mut self, run: Range<u64>) -> Option<bool> {
        self.runs_tried += 1;
        self.bounds.clear();
        for (_, step) in &self.steps {
            let bounds = match *step {
                Step::Linear { low, high, slope } => {
                    let first = slope * i128::from(run.start);
                    let last = slope * i128::from(run.end - 1);
                    Bounds::Integer(low + first.min(last), high + first.max(last))
                }
                Step::Fixed(bounds) => bounds,
                Step::Operator(node) => Bounds::compute(node, |operand| self.bounds[operand as usize]),
            };
            self.bounds.push(bounds);
        }
        self.bounds.last()?.decision()
    }

    /// The first piece of `0..extent` that is decided, made as long as it stays so.
    fn decided_run(&mut self, extent: u64) -> Option<Range<u64>> {
        if extent < 2 * PIECES {
            return None;
        }
        let edge = |piece: u64| (u128::from(extent) * u128::from(piece) / u128::from(PIECES)) as u64;
        let piece = (0..PIECES).find(|&piece| self.decide(edge(piece)..edge(piece + 1)).is_some())?;
        let mut run = edge(piece)..edge(piece + 1);
        run.end += longest(extent - run.end, |more| self.decide(run.start..run.end + more).is_some());
        // The piece before it is not decided, so the run starts within that one.
        let room = run.start - edge(piece.saturating_sub(1));
        run.start -= longest(room, |more| self.decide(run.start - more..run.end).is_some());
        Some(run)
    }
}

/// The greatest length up to `most` that passes, by bisection. A length of 0 is known to pass.
fn longest(most: u64, mut passes: impl FnMut(u64) -> bool) -> u64 {
    if most == 0 || passes(most) {
        return most;
    }
    let mut passing = 0;
    let mut failing = most;
    while failing - passing > 1 {
        let middle = passing.midpoint(failing);
        if passes(middle) {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    passing
}
