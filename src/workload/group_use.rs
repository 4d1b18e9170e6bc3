//! Whether a kernel's results may change with the size of its groups.

use super::summary::Summary;
use crate::builtins::Query;
use crate::frontend::ir::{BinaryOp, Function, Instruction, Module, Op, Operand, Value};

/// Where that cannot be ruled out, they may.
pub fn depends_on_group(module: &Module, kernel: usize, summary: &Summary) -> bool {
    let mut functions = module.reached_from(kernel).into_iter().map(|index| &module.functions[index]);
    summary.required_group.is_some()
        || !summary.local_arrays.is_empty()
        || functions.any(|function| function.instructions.iter().any(|user| sees_group(function, user)))
}

fn sees_group(function: &Function, instruction: &Instruction) -> bool {
    let queries = || instruction.operands.iter().filter_map(|operand| group_query(function, operand));
    match &instruction.op {
        Op::Builtin { callee, .. } => {
            let cooperates = callee.builtin.is_none_or(|builtin| builtin.is_group_barrier() || builtin.crosses_lanes());
            cooperates || queries().next().is_some()
        }
        // What takes the converted value is judged in its place.
        Op::Cast(_) => false,
        Op::Binary(BinaryOp::Mul) if is_global_size(&queries().collect::<Vec<_>>()) => false,
        _ => queries().next().is_some(),
    }
}

/// CUDA spells the global size as `gridDim.x * blockDim.x`.
fn is_global_size(factors: &[(Query, Option<i64>)]) -> bool {
    match *factors {
        [(Query::GroupCount, Some(first)), (Query::LocalSize, Some(second))]
        | [(Query::LocalSize, Some(first)), (Query::GroupCount, Some(second))] => first == second,
        _ => false,
    }
}

/// The query and its dimension, if an operand is the answer to one about groups.
fn group_query(function: &Function, operand: &Operand) -> Option<(Query, Option<i64>)> {
    use Query::*;
    let Value::Instruction(index) = operand.value else { return None };
    let instruction = &function.instructions[index];
    if let Op::Cast(_) = instruction.op {
        return group_query(function, instruction.operands.first()?);
    }
    let query = instruction.builtin()?.query()?;
    let is_of_groups = matches!(query, LocalId | LocalSize | EnqueuedLocalSize | GroupId | GroupCount | LocalLinearId);
    is_of_groups.then(|| (query, instruction.operands.first().and_then(Operand::integer)))
}
