//! Tells which arithmetic of the optimised IR the source does in `int`.
//!
//! clang marks that arithmetic, and LLVM drops the mark as it simplifies. What it puts in an instruction's place has
//! that instruction's position.

use rustc_hash::FxHashMap;

use super::Position;
use super::ir::{BinaryOp, Function, Instruction, Module, Op, Value};

pub fn recall_ints(unoptimised: &Module, optimised: &mut Module) {
    let mut multiples: FxHashMap<Position, Option<u32>> = FxHashMap::default();
    for function in &unoptimised.functions {
        for instruction in function.instructions.iter().filter(|instruction| instruction.position.line > 0) {
            let multiple = match divisor_of_product(function, instruction) {
                None if is_arithmetic(instruction) => instruction.int_multiple,
                None => continue,
                divisor => divisor,
            };
            // All the code from one macro has one position, and then only what holds for all of it is known.
            let known = multiples.entry(instruction.position).or_insert(multiple);
            *known = multiple.min(*known);
        }
    }
    let instructions = optimised.functions.iter_mut().flat_map(|function| &mut function.instructions);
    for instruction in instructions.filter(|instruction| is_arithmetic(instruction)) {
        let is_product = matches!(instruction.op, Op::Binary(BinaryOp::Mul | BinaryOp::Shl));
        let recalled = multiples.get(&instruction.position).copied().flatten();
        instruction.int_multiple =
            recalled.filter(|&multiple| multiple == 1 || is_product).or(instruction.int_multiple);
    }
}

fn is_arithmetic(instruction: &Instruction) -> bool {
    use BinaryOp::*;
    instruction.ty.bits == 32 && matches!(instruction.op, Op::Binary(Add | Sub | Mul | Shl))
}

/// The 8 in `i * 40000 / 8`, of which LLVM makes `i * 5000`.
fn divisor_of_product(function: &Function, division: &Instruction) -> Option<u32> {
    let (Op::Binary(BinaryOp::SDiv), [dividend, divisor]) = (&division.op, &division.operands[..]) else { return None };
    let Value::Instruction(dividend) = dividend.value else { return None };
    let product = &function.instructions[dividend];
    let is_int_product = matches!(product.op, Op::Binary(BinaryOp::Mul)) && product.int_multiple.is_some();
    u32::try_from(divisor.integer()?).ok().filter(|&divisor| is_int_product && divisor > 0)
}
