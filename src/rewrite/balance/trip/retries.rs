//! Recognises a loop that retries a compare-and-exchange until it has made one update, as an atomic float sum does.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Trip;
use super::graph::LoopGraph;
use crate::builtins::{AtomicUpdate, Formula};
use crate::frontend::ir::{BinaryOp, Instruction, Kind, Op, Operand, Relation, Value};

/// Phis of phis are followed this far.
const MAX_DEPTH: usize = 4;

/// Two updates of one kind give the same element in either order, but for the rounding of a float sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Update {
    Integer(AtomicUpdate),
    FloatSum,
    FloatMinimum,
    FloatMaximum,
}

pub struct Retry {
    pub update: Update,
    /// The reads that only guess the element's value for the exchange.
    pub reads: Vec<usize>,
}

/// There is none unless the values that the loop sees go nowhere else.
pub fn recognise(trip: &Trip, exchange: usize) -> Option<Retry> {
    let graph = trip.graph;
    let instructions = &graph.function.instructions;
    let [pointer, expected, desired] = instructions[exchange].operands[..] else { return None };
    let header = graph.flow.loop_of[graph.block_of[exchange]].filter(|&header| header != graph.header)?;

    let mut reads = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![expected.value];
    while let Some(value) = pending.pop() {
        let Value::Instruction(index) = graph.same_bits(value) else { continue };
        let source = &instructions[index];
        match source.op {
            _ if !seen.insert(index) => {}
            Op::Phi(_) if graph.block_of[index] != graph.header => {
                pending.extend(source.operands.iter().map(|operand| operand.value))
            }
            _ if only_reads(source) && trip.terms.are_equal(source.operands[0], pointer) => reads.push(index),
            _ => {}
        }
    }
    let guessed = graph.derived_from(&[&reads[..], &[exchange]].concat());
    let is_guessed = |value| matches!(value, Value::Instruction(index) if guessed.contains(&index));
    let exit = exit_on_success(graph, header, exchange)?;
    let stays_inside = guessed.iter().all(|&index| {
        let is_carried = matches!(instructions[index].op, Op::Phi(_)) && graph.block_of[index] == graph.header;
        let decides = matches!(instructions[index].op, Op::Branch | Op::Switch);
        index == exchange
            || index == exit
            || reads.contains(&index)
            || !is_carried && !decides && !graph.has_effect(index)
    });
    // The number of attempts follows the order too, so nothing may count them.
    let mut attempt = graph.instructions().filter(|&index| graph.flow.contains(header, graph.block_of[index]));
    let only_retries = attempt.all(|index| index == exchange || reads.contains(&index) || !graph.has_effect(index))
        && graph.phis(header).all(|phi| guessed.contains(&phi));
    if !stays_inside || !only_retries || is_guessed(pointer.value) {
        return None;
    }
    Some(Retry { update: update(graph, desired.value, expected.value, &is_guessed, MAX_DEPTH)?, reads })
}

/// A load, or an atomic that adds nothing.
fn only_reads(instruction: &Instruction) -> bool {
    let update = instruction.builtin().and_then(|builtin| builtin.update);
    let adds_zero = instruction.operands.get(1).and_then(Operand::integer) == Some(0);
    matches!(instruction.op, Op::Load) || adds_zero && matches!(update, Some(AtomicUpdate::Add | AtomicUpdate::Or))
}

/// The loop's one exit, which it takes when the exchange has found what it expected.
fn exit_on_success(graph: &LoopGraph, header: usize, exchange: usize) -> Option<usize> {
    let function = graph.function;
    let is_inside = |block: usize| graph.flow.contains(header, block);
    let has_exit = |block: usize| function.blocks[block].successors.iter().any(|&next| !is_inside(next));
    let exiting = graph.flow.order.iter().copied().filter(|&block| is_inside(block) && has_exit(block));
    let block = exiting.exactly_one().ok()?;
    let exit = function.blocks[block].instructions.end - 1;
    let (comparison, sides) = graph.tested_by(block)?;
    let stays_if_true = is_inside(function.blocks[block].successors[0]);
    let leaves_on = if stays_if_true { Relation::NotEqual } else { Relation::Equal };
    let exchanged = Value::Instruction(exchange);
    let expected = graph.same_bits(function.instructions[exchange].operands[1].value);
    let compared = sides.map(|side| graph.same_bits(side.value));
    (comparison.relation == leaves_on && (compared == [exchanged, expected] || compared == [expected, exchanged]))
        .then_some(exit)
}

/// How `new` is made from `old` and from values that do not depend on the element.
fn update(
    graph: &LoopGraph,
    new: Value,
    old: Value,
    is_guessed: &dyn Fn(Value) -> bool,
    depth: usize,
) -> Option<Update> {
    let Value::Instruction(new) = graph.same_bits(new) else { return None };
    let old = graph.same_bits(old);
    let instruction = &graph.function.instructions[new];
    if let (Op::Phi(_), Value::Instruction(old)) = (&instruction.op, old) {
        let is_beside = graph.phis(graph.block_of[new]).any(|phi| phi == old);
        let depth = depth.checked_sub(1).filter(|_| is_beside)?;
        let mut updates = graph.incoming(new).map(|(from, new)| {
            let (_, old) = graph.incoming(old).find(|&(other, _)| other == from)?;
            update(graph, new.value, old.value, is_guessed, depth)
        });
        let first = updates.next()??;
        return updates.all(|update| update == Some(first)).then_some(first);
    }
    let place = instruction.operands.iter().position(|operand| graph.same_bits(operand.value) == old)?;
    let mut others = instruction.operands.iter().enumerate().filter(|&(index, _)| index != place);
    if instruction.ty.lanes > 1 || others.any(|(_, other)| is_guessed(other.value)) {
        return None;
    }
    let formula =
        instruction.builtin().and_then(|builtin| builtin.formula).filter(|_| instruction.ty.kind == Kind::Float);
    match (&instruction.op, formula, place) {
        (Op::Binary(BinaryOp::FAdd), ..) | (Op::Binary(BinaryOp::FSub), _, 0) => Some(Update::FloatSum),
        (Op::Binary(BinaryOp::Add), ..) | (Op::Binary(BinaryOp::Sub), _, 0) => Some(Update::Integer(AtomicUpdate::Add)),
        (_, Some(Formula::MultiplyAdd), 2) => Some(Update::FloatSum),
        (_, Some(Formula::Min), _) => Some(Update::FloatMinimum),
        (_, Some(Formula::Max), _) => Some(Update::FloatMaximum),
        _ => None,
    }
}
