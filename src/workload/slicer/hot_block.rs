//! The block that a launch spends most instructions in, as operations and what each needs.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::InstructionFacts;
use super::chains::latency;
use super::work::is_free;
use crate::builtins::Class;
use crate::frontend::Position;
use crate::frontend::ir::{Block, Function, Instruction, Module, Op, Space, Value};
use crate::workload::{Counts, Summary};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HotBlock {
    pub executions: f64,
    pub operations: Vec<BlockOperation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockOperation {
    pub name: String,
    pub position: Position,
    /// Its latency, in cycles of a typical CPU.
    pub latency: u32,
    /// The earlier operations whose results it takes.
    pub operands: Vec<usize>,
    /// The earlier operations that it must follow, because they touch the same memory.
    pub follows: Vec<usize>,
}

impl HotBlock {
    pub fn new(
        module: &Module,
        kernel: usize,
        summary: &Summary,
        facts: &InstructionFacts,
        counts: &Counts,
    ) -> HotBlock {
        let mut hottest: Option<(usize, &Block, f64)> = None;
        let mut most_operations = 0.0;
        for index in module.reached_from(kernel) {
            let function = &module.functions[index];
            for block in &function.blocks {
                let region = facts.get(index, block.instructions.start).region;
                let executions = counts.regions.get(region).map_or(0.0, |region| region.executions);
                let length = block.instructions.clone().filter(|&number| is_operation(function, number)).count();
                let operations = executions * length as f64;
                if hottest.is_none() || operations.total_cmp(&most_operations).is_ge() {
                    hottest = Some((index, block, executions));
                    most_operations = operations;
                }
            }
        }
        let Some((index, block, executions)) = hottest else { return HotBlock::default() };

        let function = &module.functions[index];
        let mut operations = Vec::<BlockOperation>::new();
        // For each instruction, the operations that its value comes from.
        let mut sources = FxHashMap::<usize, Vec<usize>>::default();
        let mut order = MemoryOrder::default();
        for number in block.instructions.clone() {
            let instruction = &function.instructions[number];
            let operation = operations.len();
            let inputs = instruction.operands.iter().filter_map(|operand| match operand.value {
                Value::Instruction(earlier) => sources.get(&earlier),
                _ => None,
            });
            let operands = inputs.flatten().copied().unique().collect_vec();
            if !is_operation(function, number) {
                sources.insert(number, operands);
                continue;
            }
            let name: &str = match &instruction.op {
                Op::Binary(op) => op.into(),
                Op::Cast(cast) => cast.into(),
                Op::Builtin { name, .. } => name,
                op => op.into(),
            };
            let follows = if orders_all_memory(instruction) {
                order.add_fence(operation)
            } else if let Some(space) = touched_space(instruction) {
                let buffer = facts.get(index, number).access.map(|access| summary.accesses[access].buffer);
                order.add_access(operation, (space, buffer), only_reads(instruction))
            } else {
                Vec::new()
            };
            sources.insert(number, vec![operation]);
            operations.push(BlockOperation {
                name: name.into(),
                position: instruction.position,
                latency: latency(instruction).max(1),
                operands,
                follows,
            });
        }
        HotBlock { executions, operations }
    }
}

/// An address space, and the buffer in it if that is known.
type Memory = (Space, Option<usize>);

/// The operations so far that a later load or store cannot pass.
#[derive(Default)]
struct MemoryOrder {
    uses: FxHashMap<Memory, MemoryUse>,
    last_fence: Option<usize>,
}

#[derive(Default)]
struct MemoryUse {
    last_write: Option<usize>,
    reads_since: Vec<usize>,
}

impl MemoryOrder {
    /// Gives the operations that the fence must follow.
    fn add_fence(&mut self, operation: usize) -> Vec<usize> {
        let mut follows = Vec::from_iter(self.last_fence);
        for (_, used) in self.uses.drain() {
            follows.extend(used.reads_since);
            follows.extend(used.last_write);
        }
        follows.sort_unstable();
        self.last_fence = Some(operation);
        follows
    }

    /// Gives the operations that the access must follow.
    fn add_access(&mut self, operation: usize, memory: Memory, only_reads: bool) -> Vec<usize> {
        let used = self.uses.entry(memory).or_default();
        let mut follows = Vec::from_iter(used.last_write.or(self.last_fence));
        if only_reads {
            used.reads_since.push(operation);
        } else {
            follows.append(&mut used.reads_since);
            used.last_write = Some(operation);
        }
        follows
    }
}

fn touched_space(instruction: &Instruction) -> Option<Space> {
    // These take a pointer without going to its memory.
    if matches!(instruction.op, Op::Address { .. } | Op::Compare(_) | Op::Select) {
        return None;
    }
    instruction.operands.iter().rev().find_map(|operand| operand.ty.space())
}

/// Whether no load or store may move across it.
fn orders_all_memory(instruction: &Instruction) -> bool {
    match instruction.builtin() {
        Some(builtin) => matches!(builtin.class, Class::Barrier(_) | Class::Fence),
        None => matches!(instruction.op, Op::Call(_) | Op::Builtin { .. }),
    }
}

fn only_reads(instruction: &Instruction) -> bool {
    match instruction.builtin() {
        Some(builtin) => builtin.pointers.iter().all(|pointer| !pointer.writes),
        None => matches!(instruction.op, Op::Load),
    }
}

fn is_operation(function: &Function, number: usize) -> bool {
    let instruction = &function.instructions[number];
    !is_free(instruction) && !matches!(instruction.op, Op::Return | Op::Branch | Op::Switch)
}
