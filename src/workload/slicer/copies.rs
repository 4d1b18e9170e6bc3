//! Copies whose length is an argument. Each is counted as the loop that a device makes of it.

use super::arena::{TRUE, ZERO};
use super::memory::Move;
use super::{Slicer, Symbol};
use crate::builtins::{Builtin, Extent};
use crate::frontend::Position;
use crate::frontend::ir::{BinaryOp, Instruction, Op};
use crate::workload::operations::Operation;
use crate::workload::slice::{LoopId, Node, NodeId, Scope};
use crate::workload::summary::Loop;
use crate::workload::trace::TracedLoop;

/// A work-item copies the elements `first`, `first + step` and so on, below `count`.
pub struct CopyLoop {
    first: NodeId,
    step: NodeId,
    count: NodeId,
    element_bytes: u64,
    /// The elements between neighbours in global memory.
    stride: Option<NodeId>,
}

impl Slicer<'_> {
    /// The loop that a call stands for, if it stands for one.
    pub(super) fn copy_loop(&mut self, call: &Instruction, symbols: &[Symbol]) -> Option<CopyLoop> {
        let Op::Builtin { callee, .. } = &call.op else { return None };
        match callee.builtin?.pointers.first()?.extent {
            // The group shares the elements out among its work-items.
            Extent::Elements { count, stride } => Some(CopyLoop {
                count: symbols.get(count)?.node(),
                element_bytes: callee.pointee_bytes?,
                stride: stride.and_then(|stride| symbols.get(stride)).map(|stride| stride.node()),
                first: self.local_linear_id(),
                step: self.group_items(),
            }),
            Extent::Bytes(count) if call.operands.get(count)?.integer().is_none() => Some(CopyLoop {
                count: symbols[count].node(),
                element_bytes: 1,
                stride: None,
                first: ZERO,
                step: self.arena.integer(1),
            }),
            _ => None,
        }
    }

    /// Adds the loop where `region` runs. Gives the access that the call belongs to, if it has one.
    pub(super) fn record_copy(
        &mut self,
        copy: &CopyLoop,
        builtin: &Builtin,
        call: &Instruction,
        symbols: &[Symbol],
        region: usize,
    ) -> Option<usize> {
        let (body, element) = self.add_copy_loop(copy, call.position, region);
        let work = self.work_at(body, call.position);
        work[Operation::Instruction] += builtin.pointers.len() as f64;
        work[Operation::Integer] += 1.0;
        let mut access = None;
        for pointer in builtin.pointers {
            let start = Move::at(symbols[pointer.argument], call.operands[pointer.argument].ty, pointer.writes);
            let index = match copy.stride {
                Some(stride) if !start.is_local() => self.arena.binary(BinaryOp::Mul, element, stride),
                _ => element,
            };
            let offset = self.offset_by(start.offset, index, copy.element_bytes as i64);
            let moved = Move { offset, bytes: copy.element_bytes, ..start };
            access = self.record_move(moved, body, call.position).or(access);
        }
        access
    }

    /// Gives the region of the loop's body, and the element that an iteration copies.
    fn add_copy_loop(&mut self, copy: &CopyLoop, position: Position, region: usize) -> (usize, NodeId) {
        let count = self.arena.read(copy.count, 64, true);
        let has_first = self.may_be_below(copy.first, count);
        let path = self.arena.path(self.summary.regions[region].condition, has_first);
        let entry = self.region(path);

        let id = self.summary.loops.len() as LoopId;
        let parent = self.within;
        self.arena.outer_scopes.push(Scope::inside(parent));
        let iteration = self.arena.add(Node::Iteration(id));
        let passed = self.arena.binary(BinaryOp::Mul, iteration, copy.step);
        let element = self.arena.binary(BinaryOp::Add, copy.first, passed);
        let next = self.arena.binary(BinaryOp::Add, element, copy.step);
        let continues = self.may_be_below(next, count);

        self.within = Some(id);
        let body = self.region(TRUE);
        self.within = parent;
        let trips_vary = self.arena.depends_on_entry(continues, id, &[]);
        self.summary.loops.push(Loop {
            position,
            parent,
            entry,
            body,
            continues,
            trips_vary,
            is_copy: true,
            ..Loop::default()
        });
        self.summary.regions[entry].loops.push(id);
        self.trace.loops.push(TracedLoop::default());
        (body, element)
    }

    /// A count that is data is taken to allow more, since the loop's assumed trips stand for it.
    fn may_be_below(&mut self, element: NodeId, count: NodeId) -> NodeId {
        let is_below = self.arena.add(Node::Less(element, count));
        self.arena.add(Node::Possible(is_below))
    }
}
