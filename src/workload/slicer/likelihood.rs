//! How likely each side of a branch is, where data decides it and the user gives no share.
//!
//! Most such branches are taken at half. A few shapes are known to guard rare work (Ball and Larus, 1993).

use super::flow::Flow;
use crate::builtins::{Class, Effect};
use crate::frontend::ir::{Function, Instruction, Op, Operand, Relation, Value};

/// The share of a report of an error, and of the one work-item that draws a given ticket.
const ALMOST_NEVER: f64 = 1.0 / 1024.0;
/// The share of a match in a search, and of a new best value.
const SELDOM: f64 = 1.0 / 16.0;

/// The share that goes to the first successor of a block, if its branch has one of those shapes.
pub fn first_side_share(function: &Function, flow: &Flow, block: usize) -> Option<f64> {
    let fork = Fork { function, flow, block };
    let (side, share) = fork.rare_side()?;
    Some(if side == 0 { share } else { 1.0 - share })
}

struct Fork<'a> {
    function: &'a Function,
    flow: &'a Flow,
    block: usize,
}

impl Fork<'_> {
    fn rare_side(&self) -> Option<(usize, f64)> {
        if let Some(side) = self.only_side_with(complains) {
            return Some((side, ALMOST_NEVER));
        }
        let branch = self.function.terminator(self.block);
        let test = self.source(branch.operands.first()?)?;
        let Op::Compare(comparison) = test.op else { return None };
        let equal_side = match comparison.relation {
            Relation::Equal => 0,
            Relation::NotEqual => 1,
            Relation::Other => return None,
            _ => return self.only_side_with(|_| true).filter(|_| self.is_with_best(test)).map(|side| (side, SELDOM)),
        };
        // A comparison with a literal tests a flag or a kind, and those go either way.
        if test.operands.iter().any(|operand| matches!(operand.value, Value::Integer(_) | Value::Float(_))) {
            return None;
        }
        if test.operands.iter().filter_map(|operand| self.source(operand)).any(Instruction::calls_atomic) {
            return Some((equal_side, ALMOST_NEVER));
        }
        // Whether it counts matches or mismatches, a kernel that counts them at one address expects few.
        let counting =
            self.only_side_with(|instruction| instruction.calls_atomic() && self.has_fixed_address(instruction));
        Some(counting.map_or((equal_side, SELDOM), |side| (side, ALMOST_NEVER)))
    }

    /// The side whose own first block has such an instruction, unless both have.
    fn only_side_with(&self, is_wanted: impl Fn(&Instruction) -> bool) -> Option<usize> {
        let has = [0, 1].map(|side| {
            let next = self.function.blocks[self.block].successors[side];
            let instructions = self.function.instructions_of(next);
            self.flow.predecessors[next].len() == 1 && instructions.iter().any(&is_wanted)
        });
        (has[0] != has[1]).then_some(usize::from(has[1]))
    }

    /// Whether a test compares a value with a variable of its loop, and that variable may take the value.
    fn is_with_best(&self, test: &Instruction) -> bool {
        let Some(header) = self.flow.loop_of[self.block] else { return false };
        let carried = &self.function.blocks[header].instructions;
        [(0, 1), (1, 0)].into_iter().any(|(best, candidate)| {
            let is_carried = matches!(test.operands[best].value, Value::Instruction(index) if carried.contains(&index));
            let best = self.source(&test.operands[best]).filter(|best| is_carried && matches!(best.op, Op::Phi(_)));
            let next_values = best.into_iter().flat_map(|best| &best.operands).filter_map(|next| self.source(next));
            let mut choices = next_values.filter(|next| matches!(next.op, Op::Phi(_))).flat_map(|next| &next.operands);
            choices.any(|choice| choice.value == test.operands[candidate].value)
        })
    }

    fn has_fixed_address(&self, atomic: &Instruction) -> bool {
        atomic.operands.first().is_some_and(|pointer| self.source(pointer).is_none())
    }

    fn source(&self, operand: &Operand) -> Option<&Instruction> {
        let Value::Instruction(index) = operand.value else { return None };
        Some(&self.function.instructions[index])
    }
}

fn complains(instruction: &Instruction) -> bool {
    instruction.builtin().is_some_and(|builtin| matches!(builtin.class, Class::Effect(Effect::Print | Effect::Trap)))
}
