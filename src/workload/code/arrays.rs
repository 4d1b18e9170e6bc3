//! Which private arrays become registers.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Kernel;
use crate::frontend::ir::Ordering;
use crate::workload::trace::{Memory, Touch};

/// No compiler keeps a larger array in registers, however it is indexed.
const MOST_REGISTER_BYTES: u64 = 4096;

pub struct PrivateArrays {
    arrays: BTreeMap<u32, Array>,
    /// For each step, whether all that it touches has become registers.
    is_register_move: Vec<bool>,
    /// An array that each region writes, if it writes one.
    written_in: BTreeMap<usize, u32>,
}

pub struct Array {
    pub bytes: u64,
    pub is_in_registers: bool,
    /// The steps from its first use to its last.
    pub steps: Range<usize>,
    pub is_read_under_condition: bool,
}

impl PrivateArrays {
    pub fn new(kernel: &Kernel) -> PrivateArrays {
        let trace = kernel.trace;
        let mut arrays = BTreeMap::new();
        let mut written_in = BTreeMap::new();
        for touch in &trace.touches {
            let Memory::Private(number) = touch.memory else { continue };
            let step = touch.step as usize;
            let bytes = trace.variable_bytes.get(&number).copied();
            let array = arrays.entry(number).or_insert_with(|| Array {
                bytes: bytes.unwrap_or(0),
                is_in_registers: bytes.is_some_and(|bytes| bytes <= MOST_REGISTER_BYTES),
                steps: step..step,
                is_read_under_condition: false,
            });
            if touch.writes {
                written_in.insert(touch.region, number);
            }
            array.steps.end = step + 1;
            let is_scalar = array.bytes <= touch.bytes;
            let is_pinned = trace.steps[step].instruction.ordering != Ordering::Plain && !is_scalar;
            array.is_in_registers &= kernel.variation.is_folded(touch.offset) && !is_pinned;
            array.is_read_under_condition |= !touch.writes && !kernel.is_unconditional(touch.region);
        }
        let mut private = PrivateArrays { arrays, written_in, is_register_move: vec![false; trace.steps.len()] };
        for touches in trace.touches.chunk_by(|a, b| a.step == b.step) {
            let is_move = touches.iter().all(|touch| private.holds_in_registers(touch));
            private.is_register_move[touches[0].step as usize] = is_move;
        }
        private
    }

    pub fn holds_in_registers(&self, touch: &Touch) -> bool {
        matches!(touch.memory, Memory::Private(number) if self.arrays[&number].is_in_registers)
    }

    /// Whether a load or a store is none at all in the compiled code.
    pub fn is_register_move(&self, step: usize) -> bool {
        self.is_register_move[step]
    }

    /// The share of a region's results that are next used under a condition, after another one has been.
    ///
    /// LLVM moves such arithmetic into the conditional code, and cannot move the loads past the stores before it.
    pub fn deferred_share(&self, kernel: &Kernel, region: usize) -> f64 {
        let is_straight = kernel.loops_around(region).all(|id| kernel.unrolling.is_whole(id));
        let sums = self.written_in.get(&region).map(|number| &self.arrays[number]);
        match sums.filter(|sums| is_straight && sums.is_in_registers && sums.is_read_under_condition) {
            Some(sums) => 1.0 - 4.0 / sums.bytes.max(4) as f64,
            None => 0.0,
        }
    }

    pub fn in_registers(&self) -> impl Iterator<Item = &Array> {
        self.arrays.values().filter(|array| array.is_in_registers)
    }

    pub fn stack_bytes(&self) -> u64 {
        let in_memory = self.arrays.values().filter(|array| !array.is_in_registers);
        in_memory.map(|array| array.bytes).fold(0, u64::saturating_add)
    }
}
