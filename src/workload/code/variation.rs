//! Which loops change each value, and which values unrolling turns into constants.

use super::unrolling::Unrolling;
use crate::frontend::ir::BinaryOp;
use crate::workload::slice::{Inputs, LoopId, Node, NodeId};
use crate::workload::summary::{Advance, Summary};

/// A bit for each loop around a place, by its depth. The last bit stands for all deeper loops too.
pub type Loops = u32;

pub struct Variation {
    /// The bit of each loop.
    bits: Vec<Loops>,
    /// For each node, the loops whose iteration changes it.
    loops: Vec<Loops>,
    /// Those among them that change it by more than a constant which the compiler knows.
    uneven: Vec<Loops>,
    folded: Vec<bool>,
}

impl Variation {
    pub fn new(summary: &Summary) -> Variation {
        let mut bits: Vec<Loops> = Vec::with_capacity(summary.loops.len());
        for each_loop in &summary.loops {
            let outer = each_loop.parent.map(|parent| bits[parent as usize]);
            bits.push(outer.map_or(1, |outer| outer.max(outer << 1)));
        }
        let mut loops = vec![0; summary.slice.nodes.len()];
        // A carried value refers to later nodes, which the second pass has seen.
        for _ in 0..2 {
            for (index, &node) in summary.slice.nodes.iter().enumerate() {
                let of = |node: NodeId| loops[node as usize];
                loops[index] = match node {
                    Node::Iteration(id) => bits[id as usize],
                    Node::Carried(id, index) => {
                        let carried = summary.loops[id as usize].carried[index as usize];
                        bits[id as usize] | of(carried.start) | of(carried.advance.node())
                    }
                    Node::AtExit(id, value) | Node::Leaves(id, value) => {
                        let outer_loops = bits[id as usize] - 1;
                        (of(value) | of(summary.loops[id as usize].continues)) & outer_loops
                    }
                    _ => node.operands().fold(0, |loops, operand| loops | of(operand)),
                };
            }
        }
        Variation { bits, loops, uneven: Vec::new(), folded: Vec::new() }
    }

    /// Finds what is left of each value once the loops are unrolled.
    pub fn fold(&mut self, summary: &Summary, unrolling: &Unrolling) {
        let mut vanished: Vec<Loops> = Vec::with_capacity(summary.loops.len());
        for (id, each_loop) in summary.loops.iter().enumerate() {
            let bit = if unrolling.is_whole(id as LoopId) { self.bits[id] } else { 0 };
            vanished.push(bit | each_loop.parent.map_or(0, |parent| vanished[parent as usize]));
        }
        let slice = &summary.slice;
        for id in 0..slice.nodes.len() as NodeId {
            let vanished = slice.scope(id).as_loop().map_or(0, |within| vanished[within as usize]);
            let is_folded = slice.inputs(id) == Inputs::default() && self.loops[id as usize] & !vanished == 0;
            self.uneven.push(if is_folded { 0 } else { self.uneven_loops(summary, id) });
            self.folded.push(is_folded);
        }
    }

    pub fn changes_in(&self, node: NodeId, id: LoopId) -> bool {
        self.loops[node as usize] & self.bits[id as usize] != 0
    }

    /// Whether a loop changes this value only by constants, which fold into the addresses that it feeds.
    pub fn is_even_in(&self, node: NodeId, id: LoopId) -> bool {
        self.uneven[node as usize] & self.bits[id as usize] == 0
    }

    /// Whether each copy of this value in the unrolled code is a constant.
    pub fn is_folded(&self, node: NodeId) -> bool {
        self.folded[node as usize]
    }

    fn uneven_loops(&self, summary: &Summary, id: NodeId) -> Loops {
        let slice = &summary.slice;
        let uneven = |node: NodeId| self.uneven[node as usize];
        let is_integer = |node: NodeId| matches!(slice.node(node), Node::Integer(_));
        match slice.node(id) {
            Node::Iteration(_) => 0,
            Node::Signed(value, 32..) | Node::Unsigned(value, 32..) => uneven(value),
            Node::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => uneven(a) | uneven(b),
            Node::Binary(BinaryOp::Mul | BinaryOp::Shl, value, factor) if is_integer(factor) => uneven(value),
            Node::Binary(BinaryOp::Mul, factor, value) if is_integer(factor) => uneven(value),
            Node::Carried(within, index) => {
                let carried = summary.loops[within as usize].carried[index as usize];
                match carried.advance {
                    Advance::By(step) if is_integer(step) => uneven(carried.start),
                    Advance::By(step) => uneven(carried.start) | self.bits[within as usize] | self.loops[step as usize],
                    Advance::To(_) => self.loops[id as usize],
                }
            }
            _ => self.loops[id as usize],
        }
    }
}
