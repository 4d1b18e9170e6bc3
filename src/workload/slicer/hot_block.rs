//! The block that a launch spends most instructions in, as operations and what each needs.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::InstructionFacts;
use super::chains::latency;
use super::work::is_free;
use crate::builtins::Class;
use crate::frontend::Position;
use crate::frontend::ir::{Function, Instruction, Module, Op, Value};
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
    /// In cycles of a typical CPU.
    pub latency: u32,
    /// Earlier operations: those whose results it takes, and those that touch the same memory.
    pub operands: Vec<usize>,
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
        let blocks = module
            .reached_from(kernel)
            .into_iter()
            .flat_map(|index| module.functions[index].blocks.iter().map(move |block| (index, block)));
        let weighed = blocks.map(|(index, block)| {
            let costly = block.instructions.clone().filter(|&number| is_operation(&module.functions[index], number));
            let executions = counts
                .regions
                .get(facts.get(index, block.instructions.start).region)
                .map_or(0.0, |region| region.executions);
            (executions * costly.count() as f64, executions, index, block)
        });
        let Some((_, executions, index, block)) = weighed.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return HotBlock::default();
        };

        let function = &module.functions[index];
        let mut operations = Vec::<BlockOperation>::new();
        // For each instruction, the operations that its value comes from. For each memory, its last write and the reads since.
        let (mut sources, mut memories) =
            (FxHashMap::<usize, Vec<usize>>::default(), FxHashMap::<_, (Option<usize>, Vec<usize>)>::default());
        let mut fence = None;
        for number in block.instructions.clone() {
            let instruction = &function.instructions[number];
            let own = operations.len();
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
            let mut follows = Vec::new();
            if orders_all_memory(instruction) {
                follows.extend(
                    memories
                        .drain()
                        .flat_map(|(_, (write, reads))| reads.into_iter().chain(write))
                        .chain(fence.replace(own))
                        .sorted(),
                );
            } else if let Some(space) = instruction
                .operands
                .iter()
                .rev()
                .find_map(|operand| operand.ty.space())
                .filter(|_| name != "address" && name != "compare" && name != "select")
            {
                let (write, reads) = memories
                    .entry((space, facts.get(index, number).access.map(|access| summary.accesses[access].buffer)))
                    .or_default();
                follows.extend(write.or(fence));
                if only_reads(instruction) {
                    reads.push(own);
                } else {
                    follows.append(reads);
                    *write = Some(own);
                }
            }
            sources.insert(number, vec![own]);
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
