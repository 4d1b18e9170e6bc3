//! Finds the loads from tables, such as the offsets of a stencil. All work-items read the same small numbers there.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::ir::{Kind, Op};
use crate::workload::slice::{Node, NodeId, Scope, Slice};
use crate::workload::summary::Summary;
use crate::workload::trace::{Memory, Touch, Trace};

/// Turns those loads into [`Node::TableEntry`]. Tells whether there were any.
pub fn mark(slice: &mut Slice, summary: &Summary, trace: &Trace) -> bool {
    let others = arrays_that_differ(slice, trace);
    let is_table = |memory: Memory| match memory {
        // The host fills the buffers that have a name.
        Memory::Constant(Some(buffer)) => summary.buffers[buffer].is_none(),
        Memory::Private(number) => number != 0 && !others.contains(&memory),
        _ => false,
    };
    // Loads from two private arrays can share a node.
    let mut is_entry = FxHashMap::<NodeId, bool>::default();
    for touch in trace.touches.iter().filter(|touch| !touch.writes) {
        let step = &trace.steps[touch.step as usize];
        let loads_integer = matches!(step.instruction.op, Op::Load) && step.instruction.ty.kind == Kind::Integer;
        let is_one_place = slice.inputs(touch.offset).ids == 0;
        *is_entry.entry(step.node).or_insert(true) &= loads_integer && is_one_place && is_table(touch.memory);
    }

    let mut has_entries = false;
    for (id, _) in is_entry.into_iter().filter(|&(_, is_entry)| is_entry) {
        if let Node::Data(offset, _) = slice.node(id) {
            slice.nodes[id as usize] = Node::TableEntry(offset);
            has_entries = true;
        }
    }
    has_entries
}

/// The memory that is written with anything but values of the launch at fixed places.
fn arrays_that_differ(slice: &Slice, trace: &Trace) -> FxHashSet<Memory> {
    let is_fixed = |node: NodeId| slice.scope(node) == Scope::LAUNCH && !slice.inputs(node).data;
    let fills_table = |touch: &Touch| {
        let step = &trace.steps[touch.step as usize];
        matches!(step.instruction.op, Op::Store) && is_fixed(step.node) && is_fixed(touch.offset)
    };
    let writes = trace.touches.iter().filter(|touch| touch.writes);
    writes.filter(|touch| !fills_table(touch)).map(|touch| touch.memory).collect()
}
