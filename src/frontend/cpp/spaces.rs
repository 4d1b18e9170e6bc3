//! Gives each pointer the address space that it would have in OpenCL. In C++, all pointers are of one kind.

use crate::frontend::ir::{Function, Global, Kind, Module, Op, Operand, Space, Value};

pub fn infer_spaces(module: &mut Module) {
    for function in &mut module.functions {
        // A loop's pointer may come from a later instruction, and the second round sees that.
        for _ in 0..2 {
            for index in 0..function.instructions.len() {
                infer_instruction(function, &module.globals, index);
            }
        }
    }
}

fn infer_instruction(function: &mut Function, globals: &[Global], index: usize) {
    for slot in 0..function.instructions[index].operands.len() {
        let operand = function.instructions[index].operands[slot];
        if let Some(space) = space_of(function, globals, &operand) {
            function.instructions[index].operands[slot].ty.kind = Kind::Pointer(space);
        }
    }
    let instruction = &mut function.instructions[index];
    if instruction.ty.space().is_none() {
        return;
    }
    let mut of_operands = instruction.operands.iter().filter_map(|operand| operand.ty.space());
    let space = match instruction.op {
        Op::Alloca => Space::Private,
        // A pointer that is kept in memory nearly always points to global memory.
        Op::Load => Space::Global,
        Op::Address { .. } | Op::Cast(_) | Op::Phi(_) | Op::Select => {
            of_operands.find(|&space| space != Space::Generic).unwrap_or(Space::Generic)
        }
        _ => Space::Generic,
    };
    instruction.ty.kind = Kind::Pointer(space);
}

fn space_of(function: &Function, globals: &[Global], operand: &Operand) -> Option<Space> {
    operand.ty.space()?;
    match operand.value {
        Value::Instruction(index) => function.instructions[index].ty.space(),
        Value::Parameter(index) => function.parameters[index].ty.space(),
        Value::Global(index) => Some(globals[index].space),
        _ => None,
    }
}
