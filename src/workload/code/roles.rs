//! What becomes of each instruction: whether it stays, merges with another or disappears.

use super::Kernel;
use super::arrays::PrivateArrays;
use crate::frontend::ir::{BinaryOp, Cast, Instruction, Kind, Op};
use crate::workload::trace::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It runs as often as its region.
    Work,
    /// It is a constant in the unrolled code, or moves a value that is in registers anyway.
    Folded,
    /// It is a sum or a product that only leads to addresses, or to the test of its loop.
    Addressing,
    /// It is the test or the branch that starts a loop's next iteration.
    LoopControl,
    /// Its only user does both in one instruction, as a multiply-add does.
    Fused,
}

pub fn assign(kernel: &Kernel, arrays: &PrivateArrays) -> Vec<Role> {
    let trace = kernel.trace;
    let mut users = vec![0_u32; trace.steps.len()];
    for source in trace.sources.iter().flatten() {
        users[*source as usize] += 1;
    }

    let mut roles = vec![Role::Work; trace.steps.len()];
    let mut is_needed = vec![false; trace.steps.len()];
    // Users come after their operands, but for the values that a loop carries round.
    for (index, step) in trace.steps.iter().enumerate().rev() {
        let instruction = step.instruction;
        let is_folded = is_computed(instruction) && kernel.variation.is_folded(step.node);
        roles[index] = match roles[index] {
            _ if is_folded || arrays.is_register_move(index) => Role::Folded,
            _ if step.closes_loop => Role::LoopControl,
            Role::Work if is_linear(instruction) && !is_needed[index] => Role::Addressing,
            role => role,
        };
        for (operand, source) in instruction.operands.iter().zip(trace.sources_of(step)) {
            let Some(source) = source.map(|source| source as usize) else { continue };
            let is_address = matches!(operand.ty.kind, Kind::Pointer(_));
            match roles[index] {
                Role::LoopControl if step.closes_loop && users[source] == 1 && is_test(&trace.steps[source]) => {
                    roles[source] = Role::LoopControl;
                }
                Role::LoopControl | Role::Addressing => {}
                _ => is_needed[source] |= !is_address,
            }
        }
    }
    fuse(kernel, &users, &mut roles);
    roles
}

/// Merges each instruction that can be the first half of its only user.
fn fuse(kernel: &Kernel, users: &[u32], roles: &mut [Role]) {
    let trace = kernel.trace;
    let mut has_absorbed = vec![false; roles.len()];
    for (index, step) in trace.steps.iter().enumerate() {
        if !matches!(roles[index], Role::Work | Role::Addressing) {
            continue;
        }
        let sources = trace.sources_of(step).iter().flatten().map(|&source| source as usize);
        let mut candidates = sources.filter(|&source| {
            let first = &trace.steps[source];
            let is_alone = users[source] == 1 && first.region == step.region && !has_absorbed[source];
            is_alone && roles[source] == roles[index] && fuses(first.instruction, step.instruction)
        });
        if let Some(source) = candidates.next() {
            roles[source] = Role::Fused;
            has_absorbed[index] = true;
        }
    }
}

/// GPUs have multiply-adds, shifts with an addition, and sums and logic of three operands.
fn fuses(first: &Instruction, second: &Instruction) -> bool {
    use BinaryOp::*;
    match (&first.op, &second.op) {
        (Op::Binary(FMul), Op::Binary(FAdd | FSub)) => true,
        (Op::Binary(Mul | Shl | Add | Sub), Op::Binary(Add | Sub)) => true,
        (Op::Binary(And | Or | Xor), Op::Binary(And | Or | Xor)) => true,
        (Op::Compare(_), Op::Binary(And | Or) | Op::Select) => second.ty.bits == 1,
        _ => false,
    }
}

/// Whether the step's node says all that it does.
fn is_computed(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Load | Op::Store | Op::Call(_) | Op::Return | Op::Other => false,
        // The slice follows only the first lanes of a vector.
        _ if instruction.ty.lanes > 4 => false,
        Op::Builtin { .. } => {
            instruction.ty.kind != Kind::Void && instruction.builtin().is_some_and(|builtin| builtin.is_pure())
        }
        _ => instruction.ty.lanes == 1,
    }
}

fn is_linear(instruction: &Instruction) -> bool {
    use BinaryOp::*;
    match instruction.op {
        Op::Address { .. } => true,
        _ if !matches!(instruction.ty.kind, Kind::Integer | Kind::Pointer(_)) || instruction.ty.lanes > 1 => false,
        Op::Binary(Add | Sub | Mul) => true,
        Op::Binary(Shl) => instruction.operands[1].integer().is_some(),
        // LLVM writes the widening of an `int` as two shifts, or as a mask.
        Op::Binary(AShr) => instruction.ty.bits == 64 && instruction.operands[1].integer().is_some(),
        Op::Binary(And) => instruction.operands[1].integer() == Some(0xffff_ffff),
        Op::Cast(cast) => matches!(cast, Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend | Cast::Reinterpret),
        _ => false,
    }
}

fn is_test(step: &Step) -> bool {
    matches!(step.instruction.op, Op::Compare(_))
}
