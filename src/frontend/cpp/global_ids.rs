//! Turns `blockIdx.x * blockDim.x + threadIdx.x` into the one query that it is in OpenCL, so that both cost the same.

use crate::builtins::Query;
use crate::frontend::ir::{BinaryOp, Function, Op, Operand, Value};
use crate::frontend::mangling::equivalent_call;

pub fn join_global_ids(function: &mut Function) {
    let mut parts = Vec::new();
    for index in 0..function.instructions.len() {
        let Some([a, b]) = operands_of(function, Value::Instruction(index), BinaryOp::Add) else { continue };
        let Some(dimension) = global_dimension(function, a, b).or_else(|| global_dimension(function, b, a)) else {
            continue;
        };
        let instruction = &mut function.instructions[index];
        instruction.op = equivalent_call("get_global_id");
        instruction.operands = vec![dimension];
        parts.extend([a.value, b.value]);
    }

    // The product costs nothing unless something else uses it.
    for part in parts {
        let is_used =
            || function.instructions.iter().flat_map(|user| &user.operands).any(|operand| operand.value == part);
        if let Value::Instruction(product) = part
            && operands_of(function, part, BinaryOp::Mul).is_some()
            && !is_used()
        {
            function.instructions[product].op = Op::Other;
            function.instructions[product].operands.clear();
        }
    }
}

/// The dimension, if these are the start of the group and the local id in it.
fn global_dimension(function: &Function, start: Operand, local: Operand) -> Option<Operand> {
    let dimension = asked_dimension(function, local, Query::LocalId)?;
    let [a, b] = operands_of(function, start.value, BinaryOp::Mul)?;
    let asks =
        |factor, query| asked_dimension(function, factor, query).is_some_and(|asked| asked.value == dimension.value);
    let is_product = |group, size| asks(group, Query::GroupId) && asks(size, Query::LocalSize);
    (is_product(a, b) || is_product(b, a)).then_some(dimension)
}

fn operands_of(function: &Function, value: Value, op: BinaryOp) -> Option<[Operand; 2]> {
    let Value::Instruction(index) = value else { return None };
    let instruction = &function.instructions[index];
    matches!(instruction.op, Op::Binary(own) if own == op).then(|| [instruction.operands[0], instruction.operands[1]])
}

/// An id may have been widened first, as in `(size_t)blockIdx.x`.
fn asked_dimension(function: &Function, operand: Operand, query: Query) -> Option<Operand> {
    let Value::Instruction(index) = operand.value else { return None };
    let instruction = &function.instructions[index];
    match instruction.op {
        Op::Cast(_) if instruction.ty.bits == 64 => asked_dimension(function, instruction.operands[0], query),
        _ => (instruction.builtin()?.query() == Some(query)).then(|| instruction.operands[0]),
    }
}
