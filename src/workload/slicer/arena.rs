//! Builds slice nodes: shares equal ones, folds the trivial ones, and bounds their depth.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::ir::BinaryOp;
use crate::workload::slice::{LoopId, Node, NodeId, Scope, Slice};
use crate::workload::summary::Carried;

/// The counter evaluates recursively. A deeper expression is treated as data.
const MAX_DEPTH: u16 = 256;

pub const FALSE: NodeId = 0;
pub const TRUE: NodeId = 1;
pub const ZERO: NodeId = 2;

pub struct Arena {
    pub slice: Slice,
    depths: Vec<u16>,
    known: FxHashMap<Node, NodeId>,
    /// The scope around each loop.
    pub outer_scopes: Vec<Scope>,
    /// Whether a path has been too deep to take one more condition.
    pub has_dropped_condition: bool,
}

impl Arena {
    pub fn new() -> Self {
        let mut arena = Arena {
            slice: Slice::default(),
            depths: Vec::new(),
            known: FxHashMap::default(),
            outer_scopes: Vec::new(),
            has_dropped_condition: false,
        };
        for constant in [Node::float(0.0), Node::float(1.0), Node::Integer(0)] {
            arena.add(constant);
        }
        arena
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.slice.node(id)
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        if let Some(&id) = self.known.get(&node) {
            return id;
        }
        let scope = match node {
            Node::GlobalId(_) => Scope::ITEM,
            Node::Iteration(id) | Node::Carried(id, _) => Scope::of_loop(id),
            Node::AtExit(id, _) | Node::Leaves(id, _) => self.outer_scopes[id as usize],
            _ => node.operands().map(|operand| self.slice.scope(operand)).max().unwrap_or(Scope::LAUNCH),
        };
        let depth = node.operands().map(|operand| self.depths[operand as usize] + 1).max().unwrap_or(0);
        match node {
            _ if depth <= MAX_DEPTH => {}
            Node::Path(path, _) | Node::Either(path, _) => {
                self.has_dropped_condition |= matches!(node, Node::Path(..));
                return path;
            }
            _ => return self.data_in(scope),
        }
        let id = self.slice.nodes.len() as NodeId;
        self.slice.nodes.push(node);
        self.slice.scopes.push(scope);
        self.slice.int_multiples.push(None);
        self.depths.push(depth);
        self.known.insert(node, id);
        id
    }

    pub fn integer(&mut self, value: i64) -> NodeId {
        self.add(Node::Integer(value))
    }

    /// Notes that the source computes so many times this sum or product as an `int`.
    pub fn mark_as_int(&mut self, value: NodeId, multiple: Option<u32>) {
        use BinaryOp::*;
        if multiple.is_some() && matches!(self.node(value), Node::Binary(Add | Sub | Mul | Shl, ..)) {
            let known = &mut self.slice.int_multiples[value as usize];
            *known = multiple.max(*known);
        }
    }

    /// A value that is not followed, computed from `a` and `b`.
    pub fn data(&mut self, a: NodeId, b: NodeId) -> NodeId {
        for (data, other) in [(a, b), (b, a)] {
            if matches!(self.node(data), Node::Data(..)) && (data == other || self.slice.scope(other) == Scope::LAUNCH)
            {
                return data;
            }
        }
        self.add(Node::Data(a, b))
    }

    /// A value that is not followed, and may change with anything in `scope`.
    pub fn data_in(&mut self, scope: Scope) -> NodeId {
        let item = if scope == Scope::LAUNCH { ZERO } else { self.add(Node::GlobalId(0)) };
        let iteration = scope.as_loop().map_or(ZERO, |id| self.add(Node::Iteration(id)));
        self.add(Node::Data(item, iteration))
    }

    pub fn binary(&mut self, op: BinaryOp, a: NodeId, b: NodeId) -> NodeId {
        use {BinaryOp::*, Node::Integer};
        if op == Add
            && !matches!(self.node(b), Integer(_))
            && let Some(sum) = self.sum_with_global_id(a, b)
        {
            return sum;
        }
        match (op, self.node(a), self.node(b)) {
            (Add, Integer(a), Integer(b)) => self.integer(a.wrapping_add(b)),
            (Mul, Integer(a), Integer(b)) => self.integer(a.wrapping_mul(b)),
            (Add | Sub, _, Integer(0)) | (Mul, _, Integer(1)) => a,
            (Add, Integer(0), _) => b,
            // Constants move outward, so that neighbouring addresses share their variable part.
            (Add, Node::Binary(Add, inner, constant), _) if matches!(self.node(constant), Integer(_)) => {
                let (variable, constant) = if let Integer(_) = self.node(b) {
                    (inner, self.binary(Add, constant, b))
                } else {
                    (self.binary(Add, inner, b), constant)
                };
                self.add(Node::Binary(Add, variable, constant))
            }
            (FAdd | FSub | FMul | FDiv, Node::Data(..), _) | (FAdd | FSub | FMul | FDiv, _, Node::Data(..)) => {
                self.data(a, b)
            }
            _ => self.add(Node::Binary(op, a, b)),
        }
    }

    /// An integer of `bits` bits, read as signed or as unsigned.
    pub fn read(&mut self, value: NodeId, bits: u32, unsigned: bool) -> NodeId {
        let bits = bits.clamp(1, 64) as u8;
        match self.node(value) {
            Node::Integer(constant) if !unsigned || constant >= 0 => {
                let spare = 64 - bits;
                self.integer(if unsigned {
                    ((constant << spare) as u64 >> spare) as i64
                } else {
                    constant << spare >> spare
                })
            }
            Node::Data(..) => value,
            Node::Unsigned(_, narrow) if narrow < bits || narrow == bits && unsigned => value,
            Node::Signed(_, narrow) if narrow <= bits && !unsigned => value,
            Node::GlobalId(_) | Node::GlobalSize(_) | Node::LocalSize(_) if bits == 64 => value,
            _ if unsigned => self.add(Node::Unsigned(value, bits)),
            _ => self.add(Node::Signed(value, bits)),
        }
    }

    /// LLVM writes `(long)(int)x` as two shifts, and `(ulong)(uint)x` as a mask. This gives the casts back,
    /// so that an overflow shows in one form.
    pub fn widening(&mut self, op: BinaryOp, value: NodeId, constant: NodeId) -> Option<NodeId> {
        match (op, self.node(constant)) {
            (BinaryOp::AShr, Node::Integer(shift @ 1..=32)) => {
                let high_half = self.high_half(value)?;
                let narrow = self.read(high_half, 32, false);
                let scale = self.integer(1 << (32 - shift));
                Some(self.binary(BinaryOp::Mul, narrow, scale))
            }
            (BinaryOp::And, Node::Integer(0xffff_ffff)) => Some(self.read(value, 32, true)),
            _ => None,
        }
    }

    /// A value over 2^32, if its form shows that it is a multiple of that.
    fn high_half(&mut self, value: NodeId) -> Option<NodeId> {
        let Node::Binary(op, left, right) = self.node(value) else { return None };
        let Node::Integer(constant) = self.node(right) else { return None };
        let (op, left, constant) = match op {
            BinaryOp::Shl if (32..63).contains(&constant) => (BinaryOp::Mul, left, 1 << (constant - 32)),
            BinaryOp::Mul if constant.trailing_zeros() >= 32 => (op, left, constant >> 32),
            BinaryOp::Add if constant.trailing_zeros() >= 32 => (op, self.high_half(left)?, constant >> 32),
            _ => return None,
        };
        let constant = self.integer(constant);
        Some(self.binary(op, left, constant))
    }

    /// The float that `value` gives, rounded to `bits` bits.
    pub fn rounded(&mut self, value: NodeId, bits: u32) -> NodeId {
        if let Node::Data(..) = self.node(value) { value } else { self.add(Node::ToFloat(value, bits as u8)) }
    }

    pub fn not(&mut self, condition: NodeId) -> NodeId {
        match (condition, self.node(condition)) {
            (TRUE, _) => FALSE,
            (FALSE, _) => TRUE,
            (_, Node::Not(inner)) => inner,
            _ => self.add(Node::Not(condition)),
        }
    }

    pub fn both(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, only) | (only, TRUE) => only,
            _ => self.add(Node::Both(a, b)),
        }
    }

    /// A choice between two conditions.
    pub fn select_condition(&mut self, chooser: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        let negated = self.not(chooser);
        match (self.both(chooser, then), self.both(negated, otherwise)) {
            _ if then == otherwise => then,
            (FALSE, only) | (only, FALSE) => only,
            (then, otherwise) => self.add(Node::Either(then, otherwise)),
        }
    }

    pub fn select(&mut self, chooser: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        match chooser {
            _ if then == otherwise => then,
            TRUE => then,
            FALSE => otherwise,
            _ => self.add(Node::Select(chooser, then, otherwise)),
        }
    }

    /// The smaller or the larger of two comparable values.
    pub fn extreme(&mut self, a: NodeId, b: NodeId, larger: bool) -> NodeId {
        let less = self.add(Node::Less(a, b));
        if larger { self.select(less, b, a) } else { self.select(less, a, b) }
    }

    pub fn path(&mut self, path: NodeId, condition: NodeId) -> NodeId {
        match (path, condition) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (_, TRUE) => path,
            _ => self.add(Node::Path(path, condition)),
        }
    }

    /// The condition of a block that these paths lead to. Paths that parted at a branch join up
    /// again, so code after an `if` does not depend on it.
    pub fn join(&mut self, paths: impl IntoIterator<Item = NodeId>) -> NodeId {
        let mut pending: Vec<NodeId> = paths.into_iter().collect();
        let mut open = indexmap::IndexSet::<NodeId, rustc_hash::FxBuildHasher>::default();
        while let Some(path) = pending.pop() {
            match self.node(path) {
                Node::Either(a, b) => pending.extend([a, b]),
                Node::Path(before, condition) => {
                    let opposite = Node::Path(before, self.not(condition));
                    if self.known.get(&opposite).is_some_and(|opposite| open.swap_remove(opposite)) {
                        pending.push(before);
                    } else {
                        open.insert(path);
                    }
                }
                _ if path == FALSE => {}
                _ => {
                    open.insert(path);
                }
            }
        }
        open.into_iter().reduce(|a, b| self.add(Node::Either(a, b))).unwrap_or(FALSE)
    }

    /// `path` as seen from where `start` is known to hold.
    pub fn beyond(&mut self, path: NodeId, start: NodeId) -> NodeId {
        match self.node(path) {
            _ if path == start => TRUE,
            _ if path < start => path,
            Node::Path(before, condition) => {
                let before = self.beyond(before, start);
                self.both(before, condition)
            }
            _ => path,
        }
    }

    /// What each iteration adds to `carried`, if `next` is that plus something that the loop leaves alone.
    pub fn step(&mut self, next: NodeId, carried: NodeId, within: LoopId) -> Option<NodeId> {
        let is_fixed = |arena: &Arena, node| arena.slice.scope(node) < Scope::of_loop(within);
        match self.node(next) {
            _ if next == carried => Some(ZERO),
            Node::Signed(inner, 32..) | Node::Unsigned(inner, 32..) => self.step(inner, carried, within),
            Node::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) if is_fixed(self, b) => {
                self.step(a, carried, within).map(|step| self.binary(op, step, b))
            }
            Node::Binary(BinaryOp::Add, a, b) if is_fixed(self, a) => {
                self.step(b, carried, within).map(|step| self.binary(BinaryOp::Add, step, a))
            }
            _ => None,
        }
    }

    /// Whether a float only has something fixed added to it or multiplied into it.
    pub fn advances_steadily(&self, next: NodeId, carried: NodeId, within: LoopId) -> bool {
        let is_fixed = |node| self.slice.scope(node) < Scope::of_loop(within);
        match self.node(next) {
            Node::ToFloat(inner, _) => self.advances_steadily(inner, carried, within),
            Node::Binary(_, a, b) => a == carried && is_fixed(b) || b == carried && is_fixed(a),
            _ => false,
        }
    }

    /// Whether a node of this loop depends on the work-item or on an outer loop.
    pub fn depends_on_entry(&self, node: NodeId, within: LoopId, carried: &[Carried]) -> bool {
        let mut pending = vec![node];
        let mut seen = FxHashSet::default();
        while let Some(node) = pending.pop() {
            match (self.slice.scope(node), self.node(node)) {
                (scope, _) if scope == Scope::LAUNCH || !seen.insert(node) => {}
                (scope, _) if scope != Scope::of_loop(within) => return true,
                (_, Node::Carried(_, index)) => {
                    pending.extend([carried[index as usize].start, carried[index as usize].advance.node()])
                }
                (_, node) => pending.extend(node.operands()),
            }
        }
        false
    }
}
