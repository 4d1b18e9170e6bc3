//! The work that each iteration of a loop must wait for from the one before.

use std::ops::Range;

use super::control::phis;
use crate::builtins::{Cost, Formula};
use crate::frontend::ir::{BinaryOp, Function, Instruction, Kind, Op, Operand, Value};
use crate::workload::counts::Chain;

/// The longest path from a value that the loop carries to its next value, in a loop whose blocks follow each other.
pub fn longest_chain(function: &Function, header: usize, latch: usize) -> Chain {
    let range = function.blocks[header].instructions.start..function.blocks[latch].instructions.end;
    // The cycles from the start of an iteration to each instruction's value. A counter, and whatever is made from
    // counters alone, is known ahead and has none.
    let mut lengths: Vec<Option<u32>> = Vec::new();
    for (index, phi) in phis(function, header) {
        lengths.push(if is_counter(function, &range, index, phi) { None } else { Some(0) });
    }
    let carried = lengths.len();
    let length_of = |lengths: &[Option<u32>], value: Value| match value {
        Value::Instruction(index) => *lengths.get(index.checked_sub(range.start)?)?,
        _ => None,
    };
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

/// Whether the loop's next value of a phi is that phi plus something from outside the loop.
fn is_counter(function: &Function, in_loop: &Range<usize>, phi_index: usize, phi: &Instruction) -> bool {
    let index_in_loop = |operand: &Operand| match operand.value {
        Value::Instruction(index) if in_loop.contains(&index) => Some(index),
        _ => None,
    };
    phi.operands.iter().filter_map(index_in_loop).any(|index| {
        let next = &function.instructions[index];
        let is_sum = matches!(next.op, Op::Binary(BinaryOp::Add) | Op::Address { .. });
        is_sum && next.operands.iter().filter_map(index_in_loop).eq([phi_index])
    })
}

/// The latency of an instruction, in cycles of a typical CPU.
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
