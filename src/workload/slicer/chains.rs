//! The work that each iteration of a loop must wait for from the one before.

use super::control::phis;
use crate::builtins::{Cost, Formula};
use crate::frontend::ir::{BinaryOp, Function, Instruction, Kind, Op, Value};
use crate::workload::counts::Chain;

/// The longest path from a value that the loop carries to its next value, in a loop whose blocks follow each other.
pub fn longest_chain(function: &Function, header: usize, latch: usize) -> Chain {
    let range = function.blocks[header].instructions.start..function.blocks[latch].instructions.end;
    let carried = phis(function, header).count();
    let mut lengths: Vec<Option<u32>> = vec![Some(0); carried];
    let length_of = |lengths: &[Option<u32>], value: Value| match value {
        Value::Instruction(index) => *lengths.get(index.checked_sub(range.start)?)?,
        _ => None,
    };
    // Whatever is made from the counter alone is known ahead, so only what updates a value counts toward it.
    let counts_up = |place: usize, phi: &Instruction| {
        phi.operands.iter().any(|input| {
            let Value::Instruction(index) = input.value else { return false };
            let next = &function.instructions[index];
            let is_own = |value| matches!(value, Value::Instruction(index) if range.contains(&index));
            range.contains(&index)
                && matches!(next.op, Op::Binary(BinaryOp::Add) | Op::Address { .. })
                && next.operands.iter().filter(|operand| is_own(operand.value)).count() == 1
                && next
                    .operands
                    .iter()
                    .any(|operand| matches!(operand.value, Value::Instruction(from) if from == place))
        })
    };
    phis(function, header)
        .zip(&mut lengths)
        .filter(|((place, phi), _)| counts_up(*place, phi))
        .for_each(|(_, length)| *length = None);
    for instruction in function.instructions.get(range.start + carried..range.end).unwrap_or_default() {
        let longest = instruction.operands.iter().filter_map(|operand| length_of(&lengths, operand.value)).max();
        lengths.push(longest.map(|length| length + latency(instruction)));
    }
    let inputs = phis(function, header).flat_map(|(_, phi)| &phi.operands);
    Chain {
        cycles: inputs.filter_map(|operand| length_of(&lengths, operand.value)).max().unwrap_or(0),
        has_floats: phis(function, header).any(|(_, phi)| phi.ty.kind == Kind::Float),
    }
}

/// In cycles of a typical CPU.
pub fn latency(instruction: &Instruction) -> u32 {
    use BinaryOp::*;
    let is_float = instruction.ty.kind == Kind::Float;
    let formula = instruction.builtin().and_then(|builtin| builtin.formula);
    let cost = instruction.builtin().map(|builtin| builtin.cost);
    match &instruction.op {
        Op::Binary(FAdd | FSub) => 2,
        Op::Binary(FMul | Mul) => 3,
        Op::Binary(SDiv | UDiv | SRem | URem) if instruction.operands[1].integer().is_some() => 3,
        Op::Binary(FDiv | SDiv | UDiv | SRem | URem) => 12,
        Op::Builtin { .. } if is_float && formula == Some(Formula::MultiplyAdd) => 4,
        Op::Builtin { .. } if is_float && cost == Some(Cost::NativeMath) => 12,
        Op::Builtin { .. } if is_float && !matches!(formula, Some(Formula::Min | Formula::Max | Formula::Abs)) => 20,
        Op::Load => 5,
        Op::Binary(_) | Op::Builtin { .. } | Op::Select | Op::Compare(_) => 1,
        _ => 0,
    }
}
