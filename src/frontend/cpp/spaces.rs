//! Gives each pointer the address space that it would have in OpenCL. In C++, all pointers are of one kind.

use crate::frontend::ir::{Function, Global, Kind, Module, Op, Operand, Space, Value};

struct Inference<'a> {
    function: &'a mut Function,
    globals: &'a [Global],
    /// For each instruction: where its value points, even if that is an address held as an integer.
    spaces: Vec<Option<Space>>,
    /// Whether the function has put a pointer to shared memory into a private variable, such as a pair of buffers.
    keeps_shared_pointers: bool,
    /// For each instruction, the variable of the module that it is an address in.
    variables: Vec<Option<usize>>,
}

pub fn infer_spaces(module: &mut Module) {
    for function in &mut module.functions {
        let count = function.instructions.len();
        let mut inference = Inference {
            function,
            globals: &module.globals,
            spaces: vec![None; count],
            keeps_shared_pointers: false,
            variables: vec![None; count],
        };
        // A loop's pointer may come from a later instruction, and the second round sees that.
        for index in (0..count).chain(0..count) {
            inference.infer(index);
        }
    }
}

impl Inference<'_> {
    fn infer(&mut self, index: usize) {
        let instruction = &self.function.instructions[index];
        let of_operands: Vec<Option<Space>> =
            instruction.operands.iter().map(|operand| self.space_of(operand)).collect();
        let variable = instruction.operands.first().and_then(|operand| self.variable_of(operand));
        let is_pointer = instruction.ty.space().is_some();
        self.spaces[index] = match (&instruction.op, &of_operands[..]) {
            (Op::Alloca, _) => Some(Space::Private),
            (Op::Load, _) if !is_pointer => None,
            (Op::Load, [Some(Space::Private)]) if self.keeps_shared_pointers => Some(Space::Local),
            (Op::Load, _)
                if variable.is_some_and(|variable| self.globals[variable].holds_shared_pointers(self.globals)) =>
            {
                Some(Space::Local)
            }
            // Any other pointer that is kept in memory nearly always points to global memory.
            (Op::Load, _) => Some(Space::Global),
            (Op::Store, [Some(Space::Local), Some(Space::Private)]) => {
                self.keeps_shared_pointers = true;
                None
            }
            (Op::Address { .. }, [base, ..]) => *base,
            (Op::Cast(_) | Op::Phi(_) | Op::Select | Op::Binary(_), _) => of_operands.iter().find_map(|&space| space),
            _ => None,
        };
        if matches!(instruction.op, Op::Address { .. } | Op::Cast(_)) {
            self.variables[index] = variable;
        }

        let instruction = &mut self.function.instructions[index];
        let operand_types = instruction.operands.iter_mut().map(|operand| &mut operand.ty).zip(of_operands);
        for (ty, space) in operand_types.chain([(&mut instruction.ty, self.spaces[index])]) {
            if let (Kind::Pointer(_), Some(space)) = (ty.kind, space) {
                ty.kind = Kind::Pointer(space);
            }
        }
    }

    fn space_of(&self, operand: &Operand) -> Option<Space> {
        let space = match operand.value {
            Value::Instruction(index) => self.spaces[index],
            Value::Parameter(index) => self.function.parameters[index].ty.space(),
            Value::Global(index) => Some(self.globals[index].space),
            _ => None,
        };
        space.filter(|&space| space != Space::Generic)
    }

    fn variable_of(&self, operand: &Operand) -> Option<usize> {
        match operand.value {
            Value::Instruction(index) => self.variables[index],
            Value::Global(index) => Some(index),
            _ => None,
        }
    }
}
