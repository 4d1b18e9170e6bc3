//! Finds loops such as `for (e = row[i]; e < row[i + 1]; e++)`, whose length each work-item reads from memory.

use super::slice::{LoopId, Node, NodeId, Scope};
use super::summary::{Advance, Summary};
use crate::frontend::ir::BinaryOp;

/// A loop's condition that joins more tests than this is not of so plain a form.
const MAX_TESTS: usize = 64;

pub(super) fn mark(summary: &mut Summary) {
    for id in 0..summary.loops.len() {
        summary.loops[id].is_irregular = is_irregular(summary, id as LoopId);
    }
}

/// Whether it tests a counter against a bound that it leaves alone, and the two differ by a work-item's own data.
fn is_irregular(summary: &Summary, id: LoopId) -> bool {
    let slice = &summary.slice;
    let mut pending = vec![summary.loops[id as usize].continues];
    for _ in 0..MAX_TESTS {
        let Some(test) = pending.pop() else { break };
        let (Node::Less(a, b) | Node::Equal(a, b)) = slice.node(test) else {
            pending.extend(slice.node(test).operands().filter(|&inner| slice.scope(inner) == Scope::of_loop(id)));
            continue;
        };
        let is_own_data = |node: NodeId| slice.inputs(node).data && slice.inputs(node).ids != 0;
        let counts = |counter, bound| {
            is_fixed(summary, id, bound, &mut Vec::new())
                && start(summary, id, counter).is_some_and(|start| is_own_data(start) || is_own_data(bound))
        };
        if counts(a, b) || counts(b, a) {
            return true;
        }
    }
    false
}

/// The first value of a counter that goes up or down by one element.
fn start(summary: &Summary, id: LoopId, node: NodeId) -> Option<NodeId> {
    let slice = &summary.slice;
    match slice.node(node) {
        Node::Carried(carrier, index) if carrier == id => {
            let carried = summary.loops[id as usize].carried[index as usize];
            matches!(carried.advance, Advance::By(step) if matches!(slice.node(step), Node::Integer(-8..=8)))
                .then_some(carried.start)
        }
        Node::Signed(inner, _) | Node::Unsigned(inner, _) => start(summary, id, inner),
        Node::Binary(BinaryOp::Add | BinaryOp::Sub, inner, added) | Node::Binary(BinaryOp::Add, added, inner)
            if slice.scope(added) < Scope::of_loop(id) =>
        {
            start(summary, id, inner)
        }
        _ => None,
    }
}

/// A bound that a store might have changed is loaded again after it, and so passes from trip to trip.
fn is_fixed(summary: &Summary, id: LoopId, node: NodeId, seen: &mut Vec<NodeId>) -> bool {
    if summary.slice.scope(node) < Scope::of_loop(id) || seen.contains(&node) {
        return true;
    }
    seen.push(node);
    let sources = match summary.slice.node(node) {
        Node::Carried(carrier, index) if carrier == id => {
            match summary.loops[id as usize].carried[index as usize].advance {
                Advance::To(next) => [next; 2],
                Advance::By(step) => return summary.slice.node(step) == Node::Integer(0),
            }
        }
        Node::Signed(inner, _) | Node::Unsigned(inner, _) => [inner; 2],
        Node::Select(_, a, b) => [a, b],
        // As in `k < row[i + 1] - row[i]`. A bound that takes something from itself is not fixed.
        Node::Binary(BinaryOp::Sub, a, b) if summary.slice.scope(b) == Scope::of_loop(id) => [a, b],
        _ => return false,
    };
    seen.len() <= MAX_TESTS && sources.into_iter().all(|source| is_fixed(summary, id, source, seen))
}
