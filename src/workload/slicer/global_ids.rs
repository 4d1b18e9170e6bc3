//! Finds the global id where a kernel adds it up from its parts, as all CUDA does: group times size, plus local id.

use super::arena::Arena;
use crate::frontend::ir::BinaryOp::{self, Add, Mul, UDiv, URem};
use crate::workload::slice::{Node, NodeId};

/// Longer sums are not searched.
const MAX_TERMS: usize = 6;

impl Arena {
    /// The sum of `a` and `b` with the global id in place of its two parts, if they are among the terms.
    pub(super) fn sum_with_global_id(&mut self, a: NodeId, b: NodeId) -> Option<NodeId> {
        let mut terms = vec![a, b];
        while terms.len() < MAX_TERMS
            && let Some(index) = terms.iter().position(|&term| matches!(self.node(term), Node::Binary(Add, ..)))
            && let Node::Binary(_, left, right) = self.node(terms.remove(index))
        {
            terms.extend([left, right]);
        }
        let (start, id) =
            terms.iter().enumerate().find_map(|(index, &term)| Some((index, self.start_of_group(term)?)))?;
        terms.remove(start);
        let local = terms.iter().position(|&term| self.part_of_id(term, URem) == Some(id))?;
        terms.remove(local);
        // A constant comes last, where `binary` looks for it.
        terms.sort_by_key(|&term| matches!(self.node(term), Node::Integer(_)));
        Some(terms.into_iter().fold(id, |sum, term| self.binary(Add, sum, term)))
    }

    /// The global id, if `product` is its group's number times the size of a group.
    fn start_of_group(&self, product: NodeId) -> Option<NodeId> {
        let Node::Binary(Mul, a, b) = self.node(product) else { return None };
        let with = |group, size| {
            let id = self.part_of_id(group, UDiv)?;
            self.is_group_size_of(self.without_cast(size), id).then_some(id)
        };
        with(a, b).or_else(|| with(b, a))
    }

    /// The global id, if `part` is its quotient or its remainder by the size of a group.
    fn part_of_id(&self, part: NodeId, division: BinaryOp) -> Option<NodeId> {
        match self.node(self.without_cast(part)) {
            Node::Binary(op, id, size) if op == division && self.is_group_size_of(size, id) => Some(id),
            _ => None,
        }
    }

    fn is_group_size_of(&self, size: NodeId, id: NodeId) -> bool {
        matches!((self.node(size), self.node(id)), (Node::LocalSize(of_size), Node::GlobalId(of_id)) if of_size == of_id)
    }

    /// Each part of an id fits in 32 bits.
    fn without_cast(&self, part: NodeId) -> NodeId {
        match self.node(part) {
            Node::Signed(inner, 32..) | Node::Unsigned(inner, 32..) => inner,
            _ => part,
        }
    }
}
