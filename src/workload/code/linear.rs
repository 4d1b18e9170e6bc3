//! An address as a constant plus multiples of other values, so that neighbouring addresses can be told.

use crate::frontend::ir::BinaryOp;
use crate::workload::slice::{LoopId, Node, NodeId};
use crate::workload::summary::{Advance, Summary};

/// What is left of a larger expression stays whole.
const MAX_PARTS: u32 = 96;

#[derive(Clone, Default)]
pub struct Linear {
    pub constant: i64,
    /// Sorted, with each atom once.
    pub terms: Vec<(Atom, i64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    Value(NodeId),
    Iteration(LoopId),
    /// The iteration times a step that is no constant.
    Steps(LoopId, NodeId),
}

impl Linear {
    /// Like a compiler, this takes it that no index overflows.
    pub fn of(summary: &Summary, node: NodeId) -> Linear {
        let mut linear = Linear::default();
        let mut parts_left = MAX_PARTS;
        linear.add(summary, node, 1, &mut parts_left);
        linear.terms.sort_unstable();
        linear.terms.dedup_by(|(later_atom, later_factor), (atom, factor)| {
            let is_same = later_atom == atom;
            if is_same {
                *factor = factor.wrapping_add(*later_factor);
            }
            is_same
        });
        linear.terms.retain(|&(_, factor)| factor != 0);
        linear
    }

    fn add(&mut self, summary: &Summary, node: NodeId, factor: i64, parts_left: &mut u32) {
        let slice = &summary.slice;
        let integer = |node| match slice.node(node) {
            Node::Integer(value) => Some(value),
            _ => None,
        };
        *parts_left = parts_left.saturating_sub(1);
        match slice.node(node) {
            Node::Integer(value) => self.constant = self.constant.wrapping_add(value.wrapping_mul(factor)),
            _ if *parts_left == 0 => self.terms.push((Atom::Value(node), factor)),
            Node::Signed(value, 32..) | Node::Unsigned(value, 32..) => self.add(summary, value, factor, parts_left),
            Node::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                self.add(summary, a, factor, parts_left);
                self.add(summary, b, if op == BinaryOp::Add { factor } else { factor.wrapping_neg() }, parts_left);
            }
            Node::Binary(BinaryOp::Mul, a, b) if let Some(scale) = integer(b) => {
                self.add(summary, a, factor.wrapping_mul(scale), parts_left);
            }
            Node::Binary(BinaryOp::Mul, a, b) if let Some(scale) = integer(a) => {
                self.add(summary, b, factor.wrapping_mul(scale), parts_left);
            }
            Node::Binary(BinaryOp::Shl, value, amount) if let Some(amount @ 0..63) = integer(amount) => {
                self.add(summary, value, factor.wrapping_mul(1 << amount), parts_left);
            }
            Node::Iteration(id) => self.terms.push((Atom::Iteration(id), factor)),
            Node::Carried(id, index) if let Advance::By(step) = summary.carried(id, index).advance => {
                self.add(summary, summary.carried(id, index).start, factor, parts_left);
                self.terms.push(match integer(step) {
                    Some(step) => (Atom::Iteration(id), factor.wrapping_mul(step)),
                    None => (Atom::Steps(id, step), factor),
                });
            }
            _ => self.terms.push((Atom::Value(node), factor)),
        }
    }
}
