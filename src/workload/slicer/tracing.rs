//! Writes the [`Trace`](crate::workload::trace::Trace) while the slicer walks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arena::ZERO;
use super::flow::Flow;
use super::memory::Move;
use super::{Base, Frame, Slicer, Symbol};
use crate::frontend::ir::{Function, Kind, Op, Ordering, Space, Type, Value};
use crate::workload::slice::NodeId;
use crate::workload::trace::{Memory, Step, StepId, Touch};

impl<'a> Slicer<'a> {
    pub(super) fn start_step(
        &mut self,
        function: &'a Function,
        block: usize,
        index: usize,
        region: usize,
        flow: &Flow,
    ) -> StepId {
        let instruction = &function.instructions[index];
        let is_latch = flow.loop_of[block].is_some_and(|header| flow.latch[header] == Some(block));
        let closes_loop = is_latch && index + 1 == function.blocks[block].instructions.end;
        let first_source = self.trace.sources.len() as u32;
        self.trace.sources.extend(instruction.operands.iter().map(|_| None));
        self.trace.steps.push(Step { instruction, region, node: ZERO, first_source, closes_loop });
        self.trace.steps.len() as StepId - 1
    }

    /// The instruction has its value by now. One that gives none is known by its first operand.
    pub(super) fn finish_step(&mut self, frame: &Frame, index: usize, first_operand: NodeId) {
        let instruction = &frame.function.instructions[index];
        let Some(step) = frame.steps[index] else { return };
        let value = frame.values[index];
        let node = if instruction.ty.kind == Kind::Void { first_operand } else { value.node() };
        self.trace.steps[step as usize].node = node;

        match (&instruction.op, value.base) {
            (Op::Alloca, Some(Base::Scratch(_, number))) => {
                if let Some(&bytes) = frame.function.variable_bytes.get(&index) {
                    self.trace.variable_bytes.insert(number, bytes);
                }
            }
            (Op::Store, _) if instruction.ordering == Ordering::Volatile => self.note_store(frame, index),
            _ => {}
        }
    }

    /// Tells each step of a call where its operands come from. A phi's may come after it.
    pub(super) fn link_steps(&mut self, frame: &Frame) {
        for (instruction, step) in frame.function.instructions.iter().zip(&frame.steps) {
            let Some(step) = step else { continue };
            let first = self.trace.steps[*step as usize].first_source as usize;
            for (source, operand) in self.trace.sources[first..].iter_mut().zip(&instruction.operands) {
                if let Value::Instruction(index) = operand.value {
                    *source = frame.steps[index];
                }
            }
        }
    }

    pub(super) fn mark_used_steps(&mut self) {
        self.trace.is_used = vec![false; self.trace.steps.len()];
        for &source in self.trace.sources.iter().flatten() {
            self.trace.is_used[source as usize] = true;
        }
    }

    /// The move belongs to the last step.
    pub(super) fn trace_move(&mut self, moved: Move, region: usize, access: Option<usize>) {
        let Move { base, offset, bytes, writes, is_image } = moved;
        let memory = match base {
            Base::Buffer(buffer, _) if is_image => Memory::Image(buffer),
            Base::Buffer(buffer, Space::Constant) => Memory::Constant(Some(buffer)),
            Base::Buffer(buffer, _) => Memory::Global(Some(buffer)),
            Base::Scratch(Space::Local, number) => Memory::Local(number),
            Base::Scratch(Space::Private, number) => Memory::Private(number),
            // A kernel's arguments lie in constant memory.
            Base::Scratch(Space::Constant, _) | Base::Structure(_) => Memory::Constant(None),
            Base::Scratch(..) => Memory::Global(None),
        };
        let step = self.trace.steps.len() as StepId - 1;
        self.trace.touches.push(Touch { step, region, memory, offset, bytes, writes, access });
    }

    /// The value of a `volatile` variable that is set once. LLVM leaves such a one in memory.
    pub(super) fn stored_scalar(&self, ty: Type, pointer: Symbol) -> Option<Symbol> {
        let Some(Base::Scratch(Space::Private, number)) = pointer.base else { return None };
        let &(stored_type, value) = self.stored_scalars.get(&number)?;
        (stored_type == ty && pointer.node() == ZERO).then_some(value)
    }

    fn note_store(&mut self, frame: &Frame, index: usize) {
        let function = frame.function;
        let [value, pointer] = function.instructions[index].operands[..] else { return };
        let Value::Instruction(variable) = pointer.value else { return };
        let Some(Base::Scratch(Space::Private, number)) = frame.values[variable].base else { return };
        if self.within.is_some() || !frame.set_once.get_or_init(|| variables_set_once(function)).contains(&variable) {
            return;
        }
        let symbol = self.symbol(frame, &value);
        self.stored_scalars.insert(number, (value.ty, symbol));
    }
}

/// The private variables that one store sets, and that are otherwise only loaded.
fn variables_set_once(function: &Function) -> FxHashSet<usize> {
    let mut other_uses = FxHashMap::<usize, u32>::default();
    for instruction in function.instructions.iter().filter(|instruction| !matches!(instruction.op, Op::Load)) {
        let is_marker = instruction.builtin().is_some_and(|builtin| builtin.is_pure());
        for operand in instruction.operands.iter().filter(|_| !is_marker) {
            if let Value::Instruction(index) = operand.value
                && matches!(function.instructions[index].op, Op::Alloca)
            {
                *other_uses.entry(index).or_default() += 1;
            }
        }
    }
    other_uses.into_iter().filter(|&(_, uses)| uses == 1).map(|(variable, _)| variable).collect()
}
