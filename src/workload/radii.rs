//! Finds the arguments that are the radius of a window: a loop starts that far before a place, and ends that far after it.

use super::slice::{LoopId, Node, NodeId, Scope};
use super::summary::Summary;
use crate::frontend::ir::BinaryOp;

/// A start or a bound is seldom a deeper expression than this.
const MAX_DEPTH: u32 = 6;

/// A bit for each such argument.
pub(super) fn find(summary: &Summary) -> u64 {
    let mut radii = 0;
    for (each_loop, id) in summary.loops.iter().zip(0..) {
        let starts = each_loop.carried.iter().map(|carried| subtracted(summary, carried.start, MAX_DEPTH));
        radii |=
            starts.fold(0, |all, arguments| all | arguments) & in_bounds(summary, each_loop.continues, id, MAX_DEPTH);
    }
    radii
}

/// The arguments that a value has taken off it, each on its own.
fn subtracted(summary: &Summary, node: NodeId, depth: u32) -> u64 {
    let slice = &summary.slice;
    let Some(depth) = depth.checked_sub(1) else { return 0 };
    let arguments = match slice.node(node) {
        Node::Binary(BinaryOp::Sub, _, taken) if slice.scope(taken) == Scope::LAUNCH => slice.inputs(taken).arguments,
        _ => 0,
    };
    let inner = slice.node(node).operands().map(|operand| subtracted(summary, operand, depth));
    inner.fold(if arguments.is_power_of_two() { arguments } else { 0 }, |all, arguments| all | arguments)
}

/// The arguments in what a loop's test compares its counter with.
fn in_bounds(summary: &Summary, node: NodeId, id: LoopId, depth: u32) -> u64 {
    let slice = &summary.slice;
    if slice.scope(node) < Scope::of_loop(id) {
        return slice.inputs(node).arguments & !subtracted(summary, node, MAX_DEPTH);
    }
    let Some(depth) = depth.checked_sub(1) else { return 0 };
    slice.node(node).operands().fold(0, |all, operand| all | in_bounds(summary, operand, id, depth))
}
