//! Finds what a trip skips because of a value that earlier trips gave, as `done = done || text[e] == 0` skips its read.
//!
//! A balanced trip does not see what the others have found, so it does those things for edges that the kernel spared.
//! A read could then lie outside its buffer, and an inner loop might never end.

use rustc_hash::FxHashSet;

use super::graph::LoopGraph;
use super::terms::{Terms, reads_memory};
use crate::frontend::ir::Op;

/// Whether the header's `phi` decides on something that may not be safe for every edge.
pub fn guards_unsafe_work(graph: &LoopGraph, terms: &Terms, phi: usize) -> bool {
    let instructions = &graph.function.instructions;
    let influenced = graph.influenced_by(&[phi]);
    let branches = influenced.iter().filter(|&&index| matches!(instructions[index].op, Op::Branch | Op::Switch));
    let guarded: FxHashSet<usize> = branches.flat_map(|&branch| graph.controlled_by(branch).blocks).collect();
    let is_decided = |index: usize| influenced.contains(&index) || guarded.contains(&graph.block_of[index]);
    let is_load = |index: usize| matches!(instructions[index].op, Op::Load);
    let other_loads: Vec<usize> = graph.instructions().filter(|&index| is_load(index) && !is_decided(index)).collect();

    let is_read_anyway = |load: usize| {
        other_loads.iter().any(|&other| {
            instructions[other].ty == instructions[load].ty
                && terms.are_equal(instructions[other].operands[0], instructions[load].operands[0])
                && (graph.runs_in_every_trip(other) || graph.dominates(graph.block_of[other], graph.block_of[load]))
        })
    };
    graph.instructions().filter(|&index| is_decided(index)).any(|index| {
        let block = graph.block_of[index];
        let starts_inner_loop = guarded.contains(&block) && graph.flow.latch[block].is_some();
        starts_inner_loop || reads_memory(&instructions[index]) && !(is_load(index) && is_read_anyway(index))
    })
}
