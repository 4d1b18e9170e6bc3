//! A kernel's instructions in the order that the slicer walks them, with every call followed in place.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::slice::{LoopId, NodeId};
use crate::frontend::ir::{Instruction, Unroll};

#[derive(Default)]
pub struct Trace<'a> {
    pub steps: Vec<Step<'a>>,
    /// For each operand of each step, the step that gives its value. A constant or a parameter has none.
    pub sources: Vec<Option<StepId>>,
    pub touches: Vec<Touch>,
    /// In the order of the summary's loops.
    pub loops: Vec<TracedLoop>,
    /// The buffers whose pointer is `restrict`.
    pub restricted: Vec<usize>,
    /// The size of each private array, by its number.
    pub variable_bytes: FxHashMap<u32, u64>,
    /// For each step, whether another takes its value.
    pub is_used: Vec<bool>,
}

pub type StepId = u32;

pub struct Step<'a> {
    pub instruction: &'a Instruction,
    pub region: usize,
    /// Its value, or the condition of a branch.
    pub node: NodeId,
    /// Where its operands start among the trace's sources.
    pub first_source: u32,
    /// It is the branch that starts its loop's next iteration.
    pub closes_loop: bool,
}

/// Bytes that one step reads or writes.
#[derive(Clone, Copy)]
pub struct Touch {
    pub step: StepId,
    /// For a builtin that copies, this is the region of its loop and not that of the step.
    pub region: usize,
    pub memory: Memory,
    pub offset: NodeId,
    pub bytes: u64,
    pub writes: bool,
    /// The summary's access that it belongs to.
    pub access: Option<usize>,
}

/// One array or buffer. Those behind pointers that were themselves loaded share a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Memory {
    /// With its index among the summary's buffers, if that is known.
    Global(Option<usize>),
    Image(usize),
    Constant(Option<usize>),
    Local(u32),
    Private(u32),
}

#[derive(Clone, Default)]
pub struct TracedLoop {
    pub steps: Range<usize>,
    pub hint: Unroll,
}

impl Trace<'_> {
    pub fn sources_of(&self, step: &Step) -> &[Option<StepId>] {
        &self.sources[step.first_source as usize..][..step.instruction.operands.len()]
    }

    /// Whether a store to another buffer may change this memory, as far as a compiler knows.
    pub fn may_alias(&self, memory: Memory) -> bool {
        matches!(memory, Memory::Global(buffer) if buffer.is_none_or(|buffer| !self.restricted.contains(&buffer)))
    }

    pub fn loop_holds(&self, id: LoopId, step: usize) -> bool {
        self.loops[id as usize].steps.contains(&step)
    }
}

impl Memory {
    /// Whether it lies in the device's main memory, behind the ordinary caches.
    pub fn is_global(self) -> bool {
        matches!(self, Memory::Global(_) | Memory::Image(_))
    }

    pub fn buffer(self) -> Option<usize> {
        match self {
            Memory::Global(buffer) | Memory::Constant(buffer) => buffer,
            Memory::Image(buffer) => Some(buffer),
            Memory::Local(_) | Memory::Private(_) => None,
        }
    }
}
