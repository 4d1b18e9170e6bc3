//! Finds loops that wait for another work-item, as a spin lock does.
//!
//! Such a loop ends on a poll: an atomic or a volatile load that asks the same question on every trip. A loop that
//! retries a compare-and-exchange asks a new question each time, and waits for nobody.

use rustc_hash::FxHashSet;

use crate::builtins::AtomicUpdate;
use crate::frontend::Position;
use crate::frontend::ir::{Function, Instruction, Op, Operand, Ordering, Space, Value};
use crate::workload::Flow;

/// A condition with more instructions than this behind it is no wait that anyone wrote.
const MAX_FOLLOWED: usize = 200;

#[derive(Default)]
pub struct Waiting {
    /// Whether there is a poll outside any loop.
    pub polls: bool,
    pub waits_at: Option<Position>,
}

struct Search<'a> {
    function: &'a Function,
    flow: Flow,
    block_of: Vec<usize>,
    callee_polls: &'a dyn Fn(usize) -> bool,
}

pub fn find(function: &Function, callee_polls: &dyn Fn(usize) -> bool) -> Waiting {
    let search = Search { function, flow: Flow::new(function), block_of: function.block_of_each(), callee_polls };
    let mut waiting = Waiting::default();
    for &index in &search.flow.order {
        let block = &function.blocks[index];
        let Some(header) = search.flow.loop_of[index] else {
            waiting.polls |= block.instructions.clone().any(|instruction| search.is_poll(instruction, None));
            continue;
        };
        let branch = function.terminator(index);
        let leaves = block.successors.iter().any(|&next| !search.flow.contains(header, next));
        if leaves && waiting.waits_at.is_none() && search.ends_on_poll(branch, header) {
            waiting.waits_at = Some(branch.position);
        }
    }
    waiting
}

impl Search<'_> {
    fn ends_on_poll(&self, branch: &Instruction, header: usize) -> bool {
        let mut has_poll = false;
        for source in self.sources(&branch.operands, Some(header)) {
            if self.is_poll(source, Some(header)) {
                has_poll = true;
            } else if self.function.instructions[source].calls_atomic() {
                return false;
            }
        }
        has_poll
    }

    fn is_poll(&self, index: usize, header: Option<usize>) -> bool {
        let instruction = &self.function.instructions[index];
        let looks = match &instruction.op {
            Op::Load if instruction.ordering == Ordering::Volatile => {
                matches!(instruction.operands[0].ty.space(), Some(Space::Global | Space::Generic))
            }
            Op::Load => instruction.ordering == Ordering::Atomic,
            Op::Call(callee) => (self.callee_polls)(*callee),
            Op::Builtin { callee, .. } if instruction.calls_atomic() => {
                let counts = callee.builtin.is_some_and(|builtin| builtin.update == Some(AtomicUpdate::Add));
                !counts || instruction.operands.get(1).and_then(Operand::integer) == Some(0)
            }
            _ => false,
        };
        let (address, values) = instruction.operands.split_at(instruction.operands.len().min(1));
        let has = |operands, test: fn(&Instruction) -> bool| {
            self.sources(operands, header).into_iter().any(|source| test(&self.function.instructions[source]))
        };
        looks
            && !has(address, |source| matches!(source.op, Op::Phi(_)) || source.calls_atomic())
            && !has(values, |source| matches!(source.op, Op::Phi(_) | Op::Load) || source.calls_atomic())
    }

    /// The instructions of a loop, or of the whole function, that these operands are computed from.
    fn sources(&self, operands: &[Operand], header: Option<usize>) -> FxHashSet<usize> {
        let mut sources = FxHashSet::default();
        let mut pending = operands.to_vec();
        while let Some(operand) = pending.pop() {
            let Value::Instruction(index) = operand.value else { continue };
            let is_inside = header.is_none_or(|header| self.flow.contains(header, self.block_of[index]));
            if is_inside && sources.len() < MAX_FOLLOWED && sources.insert(index) {
                pending.extend(&self.function.instructions[index].operands);
            }
        }
        sources
    }
}
