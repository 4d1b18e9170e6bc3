//! The slice: expressions for every value that decides a branch or an address.
//!
//! Integers are kept modulo 2^64, and read as signed or unsigned only where that matters.
//! Conditions are shares from 0 to 1, so one that depends on data can be a half.

use serde::{Deserialize, Serialize};

use crate::builtins::{MathFunction, PairFunction};
use crate::frontend::ir::BinaryOp;

pub type NodeId = u32;
pub type LoopId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Node {
    Integer(i64),
    /// The bits of an `f64`. Constant conditions are these too.
    Float(u64),
    Argument(u32),
    GlobalId(u8),
    GlobalSize(u8),
    LocalSize(u8),
    Dimensions,
    /// The width of a sub-group on the device.
    SubGroupWidth,
    /// The number of the current iteration, from 0.
    Iteration(LoopId),
    /// One of the values that a loop carries from each iteration to the next.
    Carried(LoopId, u32),
    /// A value in the last iteration of a loop.
    AtExit(LoopId, NodeId),
    /// Whether a loop is left by the exit with this condition.
    Leaves(LoopId, NodeId),
    /// Read from memory, or computed in a way that is not followed, from these two values.
    Data(NodeId, NodeId),
    /// Data from a table that the kernel itself sets, at an offset that all work-items share.
    TableEntry(NodeId),
    Binary(BinaryOp, NodeId, NodeId),
    Signed(NodeId, u8),
    Unsigned(NodeId, u8),
    /// A number rounded to a float of this many bits.
    ToFloat(NodeId, u8),
    ToInteger(NodeId),
    Function(Function, NodeId),
    Pair(PairFunction, NodeId, NodeId),
    /// Whether a condition holds for any work-item of this one's team, which has as many as the second node says.
    InTeam(NodeId, NodeId),
    Less(NodeId, NodeId),
    Equal(NodeId, NodeId),
    Not(NodeId),
    /// The second is evaluated only where the first holds.
    Both(NodeId, NodeId),
    /// The same, along a path through the blocks: the path so far, then a branch's condition.
    Path(NodeId, NodeId),
    /// Either of two conditions that exclude each other.
    Either(NodeId, NodeId),
    /// True unless the condition is certainly false.
    Possible(NodeId),
    /// The condition of one of the summary's branches, whose share the user may give.
    Branch(u32, NodeId),
    Select(NodeId, NodeId, NodeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Function {
    Math(MathFunction),
    Fabs,
    /// Of an integer.
    Popcount,
    BitLength,
}

/// What a node's value can change with: the launch, the work-item, or the iteration of a loop.
/// Loops are numbered in pre-order, so the larger of two nested scopes is the inner one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Scope(pub u32);

/// What a node depends on, directly or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pub data: bool,
    /// A bit for each dimension whose id it uses.
    pub ids: u8,
    pub sizes: bool,
    /// A bit for each argument. The last bit stands for all the later ones too.
    pub arguments: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slice {
    pub nodes: Vec<Node>,
    pub scopes: Vec<Scope>,
    pub inputs: Vec<Inputs>,
    /// For each node, as [`Instruction::int_multiple`](crate::frontend::ir::Instruction::int_multiple).
    pub int_multiples: Vec<Option<u32>>,
}

impl Scope {
    pub const LAUNCH: Scope = Scope(0);
    pub const ITEM: Scope = Scope(1);

    pub fn of_loop(id: LoopId) -> Scope {
        Scope(id + 2)
    }

    /// The scope of code inside this loop, or outside any.
    pub fn inside(id: Option<LoopId>) -> Scope {
        id.map_or(Scope::ITEM, Scope::of_loop)
    }

    pub fn as_loop(self) -> Option<LoopId> {
        self.0.checked_sub(2)
    }
}

impl Inputs {
    pub fn argument_bit(index: usize) -> u64 {
        1 << index.min(63)
    }

    pub fn has_id(self, dimension: usize) -> bool {
        self.ids & 1 << dimension != 0
    }

    pub fn union(self, other: Inputs) -> Inputs {
        Inputs {
            data: self.data | other.data,
            ids: self.ids | other.ids,
            sizes: self.sizes | other.sizes,
            arguments: self.arguments | other.arguments,
        }
    }
}

impl Node {
    pub fn float(value: f64) -> Node {
        Node::Float(value.to_bits())
    }

    pub fn operands(mut self) -> impl Iterator<Item = NodeId> {
        self.operands_mut().map(|operand| operand.copied()).into_iter().flatten()
    }

    pub fn operands_mut(&mut self) -> [Option<&mut NodeId>; 3] {
        use Node::*;
        match self {
            Integer(_) | Float(_) | Argument(_) | GlobalId(_) | GlobalSize(_) | LocalSize(_) | Dimensions
            | SubGroupWidth | Iteration(_) | Carried(..) => [None, None, None],
            AtExit(_, a)
            | Leaves(_, a)
            | TableEntry(a)
            | Signed(a, _)
            | Unsigned(a, _)
            | ToFloat(a, _)
            | ToInteger(a)
            | Function(_, a)
            | Not(a)
            | Possible(a)
            | Branch(_, a) => [Some(a), None, None],
            Data(a, b) | Binary(_, a, b) | Less(a, b) | Equal(a, b) | Both(a, b) | Path(a, b) | Either(a, b) => {
                [Some(a), Some(b), None]
            }
            Pair(_, a, b) | InTeam(a, b) => [Some(a), Some(b), None],
            Select(a, b, c) => [Some(a), Some(b), Some(c)],
        }
    }
}

impl Slice {
    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id as usize]
    }

    pub fn scope(&self, id: NodeId) -> Scope {
        self.scopes[id as usize]
    }

    pub fn inputs(&self, id: NodeId) -> Inputs {
        self.inputs[id as usize]
    }
}
