//! The loop's blocks: which of them every trip runs, which a branch decides on, and who uses each value.

use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

use crate::builtins::Class;
use crate::frontend::Numbered;
use crate::frontend::ir::{Cast, Comparison, Function, Instruction, Op, Operand, Ordering, Relation, Value};
use crate::workload::Flow;

pub struct LoopGraph<'a> {
    pub function: &'a Function,
    pub flow: Flow,
    pub header: usize,
    /// The loop goes on while this is true.
    pub exit_condition: Value,
    pub block_of: Vec<usize>,
    /// For each instruction, those of the whole function that take its value.
    pub users: Vec<Vec<usize>>,
    is_inside: Vec<bool>,
    /// Both take the loop to make one trip, which ends at a node after the last block.
    dominators: Dominators<NodeIndex>,
    post_dominators: Dominators<NodeIndex>,
}

/// The blocks whose running a branch decides.
pub struct Controlled {
    pub blocks: FxHashSet<usize>,
    /// Where its ways meet again. That is the header if they meet only in the next trip.
    pub join: usize,
}

impl<'a> LoopGraph<'a> {
    /// `token` is the first of the loop.
    pub fn new(function: &'a Function, token: usize) -> Result<Self, &'static str> {
        let flow = Flow::new(function);
        let closes = |&block: &usize| function.blocks[block].loop_start.map(Numbered::token_at) == Some(token);
        let latches = flow.order.iter().copied().filter(closes);
        let mut targets = latches.flat_map(|latch| &function.blocks[latch].successors);
        let header = *targets
            .find(|&&next| flow.latch[next].is_some())
            .ok_or("the loop never makes a second trip, or is in a helper too large to follow")?;
        if flow.irreducible {
            return Err("a goto leads into the middle of a loop");
        }
        let count = function.blocks.len();
        let is_inside: Vec<bool> = (0..count).map(|block| flow.contains(header, block)).collect();

        let mut edges = Vec::new();
        let mut outer_edges = Vec::new();
        let mut exits = Vec::new();
        for &block in &flow.order {
            for &next in &function.blocks[block].successors {
                if !is_inside[block] {
                    outer_edges.push((block as u32, next as u32));
                } else if is_inside[next] {
                    edges.push((block as u32, if next == header { count } else { next } as u32));
                } else {
                    exits.push(block);
                }
            }
        }
        let leaves_early = "something in the loop lets one edge decide whether the later ones run";
        let [exit] = exits[..] else { return Err(leaves_early) };
        let test = function.terminator(exit);
        if !matches!(test.op, Op::Branch) || !is_inside[function.blocks[exit].successors[0]] {
            return Err(leaves_early);
        }

        let mut trip = DiGraph::<(), ()>::from_edges(&edges);
        let whole = DiGraph::<(), ()>::from_edges(edges.iter().chain(&outer_edges));
        let dominators = dominators::simple_fast(&whole, NodeIndex::new(0));
        trip.reverse();
        Ok(LoopGraph {
            post_dominators: dominators::simple_fast(&trip, NodeIndex::new(count)),
            exit_condition: test.operands[0].value,
            block_of: function.block_of_each(),
            users: users(function),
            function,
            flow,
            header,
            is_inside,
            dominators,
        })
    }

    /// The instructions of the loop, each after those that it takes unless it is a phi.
    pub fn instructions(&self) -> impl Iterator<Item = usize> {
        let blocks = self.flow.order.iter().filter(|&&block| self.is_inside[block]);
        blocks.flat_map(|&block| self.function.blocks[block].instructions.clone())
    }

    pub fn contains(&self, instruction: usize) -> bool {
        self.is_inside[self.block_of[instruction]]
    }

    pub fn contains_block(&self, block: usize) -> bool {
        self.is_inside[block]
    }

    pub fn phis(&self, block: usize) -> impl Iterator<Item = usize> {
        let instructions = self.function.blocks[block].instructions.clone();
        instructions.take_while(|&index| matches!(self.function.instructions[index].op, Op::Phi(_)))
    }

    /// Each value of a phi, with the block that it comes from.
    pub fn incoming(&self, phi: usize) -> impl Iterator<Item = (usize, Operand)> + use<'a> {
        let instruction = &self.function.instructions[phi];
        let blocks: &[usize] = if let Op::Phi(blocks) = &instruction.op { blocks } else { &[] };
        blocks.iter().copied().zip(instruction.operands.iter().copied())
    }

    pub fn defining(&self, value: Value) -> Option<&'a Instruction> {
        match value {
            Value::Instruction(index) => Some(&self.function.instructions[index]),
            _ => None,
        }
    }

    /// The value without the casts that keep its bits.
    pub fn same_bits(&self, mut value: Value) -> Value {
        while let Some(Instruction { op: Op::Cast(Cast::Reinterpret), operands, .. }) = self.defining(value) {
            value = operands[0].value;
        }
        value
    }

    /// Whether a trip that reaches `block` has come along the edge from `from` to `to`.
    pub fn edge_dominates(&self, from: usize, to: usize, block: usize) -> bool {
        self.flow.predecessors[to] == [from] && self.dominates(to, block)
    }

    pub fn runs_in_every_trip(&self, instruction: usize) -> bool {
        self.dominates(self.block_of[instruction], self.function.blocks.len())
    }

    /// The comparison that a block branches on, and its two sides.
    pub fn tested_by(&self, block: usize) -> Option<(Comparison, [Operand; 2])> {
        let branch = self.function.terminator(block);
        let condition = branch.operands.first().filter(|_| matches!(branch.op, Op::Branch))?;
        let test = self.defining(condition.value)?;
        let Op::Compare(comparison) = test.op else { return None };
        Some((comparison, [test.operands[0], test.operands[1]]))
    }

    /// The pairs of values that a branch has found equal whenever an instruction runs.
    pub fn equalities(&self, instruction: usize) -> impl Iterator<Item = [Operand; 2]> {
        let blocks = self.dominators.dominators(NodeIndex::new(self.block_of[instruction])).into_iter().flatten();
        blocks.filter_map(|block| {
            let [from] = self.flow.predecessors[block.index()][..] else { return None };
            let (comparison, compared) = self.tested_by(from)?;
            let is_true_side = self.function.blocks[from].successors[0] == block.index();
            let wanted = if is_true_side { Relation::Equal } else { Relation::NotEqual };
            (comparison.relation == wanted).then_some(compared)
        })
    }

    pub fn controlled_by(&self, branch: usize) -> Controlled {
        let start = self.block_of[branch];
        let join = self.post_dominators.immediate_dominator(NodeIndex::new(start)).map(NodeIndex::index);
        let join = join.filter(|&join| join < self.function.blocks.len()).unwrap_or(self.header);
        let mut blocks = FxHashSet::default();
        let mut pending = self.function.blocks[start].successors.clone();
        while let Some(block) = pending.pop() {
            if block != join && block != self.header && self.is_inside[block] && blocks.insert(block) {
                pending.extend(&self.function.blocks[block].successors);
            }
        }
        Controlled { blocks, join }
    }

    /// The instructions of the loop that are computed from these within one trip, and the header's phis that take them.
    pub fn derived_from(&self, sources: &[usize]) -> FxHashSet<usize> {
        self.reached_from(sources, false)
    }

    /// What is derived from these instructions, and all that they decide on through a branch.
    pub fn influenced_by(&self, sources: &[usize]) -> FxHashSet<usize> {
        self.reached_from(sources, true)
    }

    /// Whether an instruction does anything beside giving a value.
    pub fn has_effect(&self, index: usize) -> bool {
        let instruction = &self.function.instructions[index];
        match instruction.builtin() {
            Some(builtin) => builtin.class == Class::Atomic || builtin.pointers.iter().any(|pointer| pointer.writes),
            None => matches!(instruction.op, Op::Store) || instruction.ordering == Ordering::Atomic,
        }
    }

    fn reached_from(&self, sources: &[usize], follows_branches: bool) -> FxHashSet<usize> {
        let mut reached = FxHashSet::default();
        let mut pending = sources.to_vec();
        while let Some(index) = pending.pop() {
            let instruction = &self.function.instructions[index];
            let ends_trip = self.block_of[index] == self.header && matches!(instruction.op, Op::Phi(_));
            if !self.contains(index) || !reached.insert(index) || ends_trip && !sources.contains(&index) {
                continue;
            }
            pending.extend(&self.users[index]);
            if follows_branches && matches!(instruction.op, Op::Branch | Op::Switch) {
                let Controlled { blocks, join } = self.controlled_by(index);
                let inside = blocks.iter().flat_map(|&block| self.function.blocks[block].instructions.clone());
                let is_phi = |inner: usize| matches!(self.function.instructions[inner].op, Op::Phi(_));
                pending.extend(inside.filter(|&inner| self.has_effect(inner) || is_phi(inner)));
                pending.extend(self.phis(join).filter(|&phi| self.is_decided(phi, index, &blocks)));
            }
        }
        reached
    }

    /// Whether a phi gets different values along the ways that a branch chooses between.
    pub fn is_decided(&self, phi: usize, branch: usize, controlled: &FxHashSet<usize>) -> bool {
        let ways = self.incoming(phi).filter(|(from, _)| *from == self.block_of[branch] || controlled.contains(from));
        let values: Vec<Value> = ways.map(|(_, operand)| operand.value).collect();
        // The plain IR does not keep enough of other constants to compare them.
        let is_exact = matches!(values.first(), Some(Value::Instruction(_) | Value::Parameter(_)))
            || matches!(values.first(), Some(Value::Integer(_))) && self.function.instructions[phi].ty.lanes == 1;
        values.len() > 1 && (!is_exact || values.iter().any(|&value| value != values[0]))
    }

    pub fn dominates(&self, first: usize, second: usize) -> bool {
        let before = self.dominators.dominators(NodeIndex::new(second));
        before.is_some_and(|mut before| before.any(|block| block.index() == first))
    }
}

fn users(function: &Function) -> Vec<Vec<usize>> {
    let mut users = vec![Vec::new(); function.instructions.len()];
    for (index, instruction) in function.instructions.iter().enumerate() {
        for operand in &instruction.operands {
            if let Value::Instruction(used) = operand.value {
                users[used].push(index);
            }
        }
    }
    users
}
