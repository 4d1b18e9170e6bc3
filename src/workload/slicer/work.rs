//! What each instruction costs, by kind of operation.

use super::{Slicer, Symbol};
use crate::builtins::{Builtin, Class, Cost, Effect, USUAL_LENGTH};
use crate::frontend::ROUGH_PREFIX;
use crate::frontend::ir::{BinaryOp, Callee, Cast, Instruction, Kind, Op, Type};
use crate::workload::operations::{Operation, Tally};
use crate::workload::summary::{Omission, UncountedCall};

impl Slicer<'_> {
    /// Adds one instruction to its region. Gives the access that it belongs to, if it has one.
    pub(super) fn record_work(
        &mut self,
        instruction: &Instruction,
        operands: &[Symbol],
        region: usize,
    ) -> Option<usize> {
        if is_free(instruction) {
            return None;
        }
        let position = instruction.position;
        add_instruction(instruction, self.work_at(region, position));
        let copy = self.copy_loop(instruction, operands);
        if let Op::Builtin { callee, .. } = &instruction.op
            && let Some(omission) = omission(callee, copy.is_some())
        {
            self.summary.uncounted_calls.push(UncountedCall { omission, position, region });
        }
        if let Some(copy) = copy {
            return self.record_copy(&copy, instruction.builtin()?, instruction, operands, region);
        }
        let mut access = None;
        for moved in self.moves(instruction, operands) {
            access = self.record_move(moved, region, position).or(access);
        }
        access
    }
}

/// Whether register allocation, addressing modes or the launch itself provide the result.
pub(super) fn is_free(instruction: &Instruction) -> bool {
    match &instruction.op {
        Op::Cast(cast) => matches!(cast, Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend | Cast::Reinterpret),
        Op::Builtin { callee, .. } => callee.builtin.is_some_and(|builtin| builtin.cost == Cost::Free),
        Op::Address { steps, .. } => steps.is_empty(),
        Op::Branch => instruction.operands.is_empty(),
        Op::Phi(_) | Op::Alloca | Op::Extract | Op::Insert | Op::Shuffle(_) | Op::Negate | Op::Other => true,
        _ => false,
    }
}

/// Why the counts lack what a call does, if they do.
fn omission(callee: &Callee, is_counted_copy: bool) -> Option<Omission> {
    if let Some(feature) = callee.spelling.strip_prefix(ROUGH_PREFIX) {
        return Some(Omission::Rough(feature.replace('_', " ")));
    }
    match callee.builtin.map(|builtin| builtin.class) {
        None if callee.assembly.is_some() => Some(Omission::Assembly),
        None if callee.spelling.is_empty() => Some(Omission::IndirectCall),
        None => Some(Omission::UnknownFunction(callee.spelling.clone())),
        Some(Class::GroupCopy) if !is_counted_copy => Some(Omission::UnknownFunction(callee.spelling.clone())),
        Some(Class::Effect(Effect::Enqueue)) => Some(Omission::ChildKernel),
        Some(_) => None,
    }
}

fn add_instruction(instruction: &Instruction, work: &mut Tally) {
    use BinaryOp::*;
    let ty = instruction.ty;
    let lanes = f64::from(ty.lanes);
    work[Operation::Instruction] += 1.0;
    work[Operation::VectorInstruction] += f64::from(ty.lanes > 1);
    match &instruction.op {
        Op::Binary(FAdd | FSub | FMul) => work[precision(ty)] += lanes,
        Op::Binary(FDiv) => {
            work[precision(ty)] += lanes;
            work[if ty.bits == 64 { Operation::DoubleDivision } else { Operation::Division }] += lanes;
        }
        // A driver turns division by a constant into a multiplication and a shift.
        Op::Binary(SDiv | UDiv | SRem | URem) if instruction.operands[1].integer().is_some() => {
            work[Operation::Integer] += 3.0 * lanes;
        }
        Op::Binary(SDiv | UDiv | SRem | URem) => work[Operation::IntegerDivision] += lanes,
        Op::Address { steps, .. } => work[Operation::Integer] += steps.len() as f64,
        Op::Branch | Op::Switch | Op::Call(_) => work[Operation::Branch] += 1.0,
        // One math call stands in for an unknown function.
        Op::Builtin { callee, .. } => {
            add_builtin(callee.builtin.map_or(Cost::Math, |builtin| builtin.cost), instruction, work);
        }
        Op::Load | Op::Store | Op::Return => {}
        _ => work[Operation::Integer] += lanes,
    }
}

fn add_builtin(cost: Cost, call: &Instruction, work: &mut Tally) {
    let types = || call.operands.iter().map(|operand| operand.ty).chain([call.ty]);
    let lanes = f64::from(types().map(|ty| ty.lanes).max().unwrap_or(1));
    let float = types().find(|ty| ty.kind == Kind::Float);
    let is = |test: fn(&Builtin) -> bool| f64::from(call.builtin().is_some_and(test));
    if let Some(ty) = float.filter(|_| matches!(cost, Cost::Math | Cost::NativeMath)) {
        let length = call.builtin().map_or(USUAL_LENGTH, Builtin::library_length);
        let steps = f64::from(length) * if ty.bits == 64 { 2.0 } else { 1.0 };
        work[Operation::LibraryInstructions] += lanes * steps;
        work[Operation::LibrarySteps] += steps;
        work[Operation::InlinedInstructions] += lanes * steps * is(Builtin::is_inlined);
        work[Operation::PowerInstructions] += lanes * steps * is(Builtin::is_power);
    }
    if float.is_some() {
        work[Operation::Rounding] += lanes * is(Builtin::rounds);
    }
    match (cost, float) {
        (Cost::Free | Cost::Move, _) => {}
        (Cost::Atomic, _) => work[Operation::Atomic] += 1.0,
        (Cost::Barrier, _) => work[Operation::Barrier] += 1.0,
        (Cost::Image, _) => work[Operation::ImageAccess] += 1.0,
        (Cost::Integer, _) | (_, None) => work[Operation::Integer] += lanes,
        (Cost::Fused, Some(ty)) => {
            work[precision(ty)] += 2.0 * lanes;
            work[Operation::Fused] += lanes;
        }
        (Cost::SimpleMath, _) => work[Operation::SimpleMath] += lanes,
        (_, Some(ty)) if ty.bits == 64 => work[Operation::DoubleMath] += lanes,
        (Cost::NativeMath, _) => work[Operation::NativeMath] += lanes,
        (Cost::Math, _) => work[Operation::Math] += lanes,
    }
}

fn precision(ty: Type) -> Operation {
    match ty.bits {
        16 => Operation::Half,
        64 => Operation::Double,
        _ => Operation::Single,
    }
}
