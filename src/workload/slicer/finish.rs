//! Finds what each node depends on, and drops those that no count needs.

use super::arena::ZERO;
use super::{InstructionFacts, data_tests, tables};
use crate::workload::code;
use crate::workload::operations::Operation;
use crate::workload::slice::{Inputs, Node, NodeId, Slice};
use crate::workload::summary::{Advance, Loop, Summary};
use crate::workload::trace::Trace;

pub fn finish(
    mut summary: Summary,
    mut slice: Slice,
    mut facts: InstructionFacts,
    costly: &[(usize, [NodeId; 2])],
    trace: &Trace,
    has_exact_division: bool,
) -> (Summary, InstructionFacts) {
    find_inputs(&mut slice, &summary.loops);
    data_tests::mark(&mut summary, &slice, trace);
    for fact in facts.0.values_mut().flatten() {
        let inputs = slice.inputs(fact.node);
        fact.varies = inputs.ids != 0;
        fact.on_data = inputs.data;
    }
    count_shared_work(&mut summary, &slice, costly);
    for line in &summary.lines {
        summary.regions[line.region].work.add_scaled(&line.work, 1.0);
    }
    mark_work_lists(&mut summary, &slice);
    // This is a guess that serves the time, so it comes after the facts that a rewrite relies on.
    if tables::mark(&mut slice, &summary, trace) {
        find_inputs(&mut slice, &summary.loops);
    }
    summary.slice = slice;
    summary.code = code::compile(&summary, trace, has_exact_division);
    let slice = std::mem::take(&mut summary.slice);
    prune(&mut summary, &slice);
    (summary, facts)
}

/// Counts the instructions that neighbours along a dimension could share, and the values that each of them must keep.
fn count_shared_work(summary: &mut Summary, slice: &Slice, costly: &[(usize, [NodeId; 2])]) {
    let ids_of = |node: NodeId| slice.inputs(node).ids;
    let varies_along = |ids: u8, dimension: usize| ids & (1 << dimension) != 0;
    // The ids that each loop's trips depend on. Along those, each work-item runs the loop alone and shares nothing.
    let mut trip_ids: Vec<u8> = Vec::new();
    for each_loop in &summary.loops {
        let outer_ids = each_loop.parent.map_or(0, |parent| trip_ids[parent as usize]);
        trip_ids.push(ids_of(each_loop.continues) | outer_ids);
    }
    for dimension in 0..2 {
        for &(region, [first, second]) in costly {
            let region = &mut summary.regions[region];
            let ids = ids_of(first) | ids_of(second) | region.within.map_or(0, |id| trip_ids[id as usize]);
            if !varies_along(ids, dimension) {
                region.shared[dimension] += 1.0;
            }
        }
        for (each_loop, &ids) in summary.loops.iter().zip(&trip_ids) {
            if !varies_along(ids, dimension) {
                let advances = each_loop.carried.iter().map(|carried| carried.advance.node());
                let live = advances.filter(|&node| varies_along(ids_of(node), dimension)).count();
                summary.live_values[dimension] = summary.live_values[dimension].max(live);
            }
        }
    }
}

/// A group that repeats a barrier until data ends that, with no counter, works through a list together.
fn mark_work_lists(summary: &mut Summary, slice: &Slice) {
    let mut has_barrier = vec![false; summary.loops.len()];
    for region in summary.regions.iter().filter(|region| region.work[Operation::Barrier] > 0.0) {
        if let Some(id) = region.within {
            has_barrier[id as usize] = true;
        }
    }
    // An outer loop comes before those in it.
    for id in 0..summary.loops.len() {
        let Some(parent) = summary.loops[id].parent.map(|parent| parent as usize) else { continue };
        let outer = &summary.loops[parent];
        let has_counter = outer.carried.iter().any(|carried| matches!(carried.advance, Advance::By(_)));
        let is_list = has_barrier[parent] && slice.inputs(outer.continues).data && !has_counter;
        summary.loops[id].is_in_work_list = is_list || outer.is_in_work_list;
    }
}

/// The nodes that a node's value is computed from, through loops too.
fn sources(node: Node, loops: &[Loop]) -> impl Iterator<Item = NodeId> {
    let through_loop = match node {
        Node::Carried(id, index) => {
            let carried = loops[id as usize].carried[index as usize];
            [Some(carried.start), Some(carried.advance.node())]
        }
        Node::AtExit(id, _) | Node::Leaves(id, _) => [Some(loops[id as usize].continues), None],
        _ => [None, None],
    };
    node.operands().chain(through_loop.into_iter().flatten())
}

/// A carried value refers to later nodes, so this repeats until nothing changes.
fn find_inputs(slice: &mut Slice, loops: &[Loop]) {
    slice.inputs = vec![Inputs::default(); slice.nodes.len()];
    let mut changed = true;
    while changed {
        changed = false;
        for (index, &node) in slice.nodes.iter().enumerate() {
            let mut inputs = direct_inputs(node);
            for source in sources(node, loops) {
                inputs = inputs.union(slice.inputs[source as usize]);
            }
            if inputs.data && matches!(node, Node::Less(..) | Node::Equal(..) | Node::Data(..) | Node::TableEntry(_)) {
                // Its value is a guess, whatever the arguments are.
                inputs.arguments = 0;
                inputs.sizes = false;
            }
            changed |= slice.inputs[index] != inputs;
            slice.inputs[index] = inputs;
        }
    }
}

/// What a node depends on by itself, apart from its operands.
fn direct_inputs(node: Node) -> Inputs {
    let mut inputs = Inputs::default();
    match node {
        Node::Data(..) | Node::TableEntry(_) => inputs.data = true,
        Node::GlobalId(dimension) => inputs.ids = 1 << dimension,
        Node::GlobalSize(_) | Node::LocalSize(_) => inputs.sizes = true,
        Node::Argument(argument) => inputs.arguments = Inputs::argument_bit(argument as usize),
        _ => {}
    }
    inputs
}

fn prune(summary: &mut Summary, slice: &Slice) {
    let mut pending: Vec<NodeId> = (0..=ZERO).chain(roots(summary).map(|root| *root)).collect();
    let mut needed = vec![false; slice.nodes.len()];
    while let Some(id) = pending.pop() {
        if !needed[id as usize] {
            needed[id as usize] = true;
            pending.extend(sources(slice.node(id), &summary.loops));
        }
    }
    let mut new_ids = vec![ZERO; needed.len()];
    for id in (0..needed.len()).filter(|&id| needed[id]) {
        new_ids[id] = summary.slice.nodes.len() as NodeId;
        let mut node = slice.nodes[id];
        for operand in node.operands_mut().into_iter().flatten() {
            *operand = new_ids[*operand as usize];
        }
        summary.slice.nodes.push(node);
        summary.slice.scopes.push(slice.scopes[id]);
        summary.slice.inputs.push(slice.inputs[id]);
        summary.slice.int_multiples.push(slice.int_multiples[id]);
    }
    for root in roots(summary) {
        *root = new_ids[*root as usize];
    }
    for carried in summary.loops.iter_mut().flat_map(|each_loop| &mut each_loop.carried) {
        let (Advance::By(advance) | Advance::To(advance)) = &mut carried.advance;
        *advance = new_ids[*advance as usize];
        carried.start = new_ids[carried.start as usize];
    }
}

fn roots(summary: &mut Summary) -> impl Iterator<Item = &mut NodeId> {
    let regions = summary.regions.iter_mut().map(|region| &mut region.condition);
    let loops = summary.loops.iter_mut().map(|each_loop| &mut each_loop.continues);
    let accesses = summary.accesses.iter_mut().map(|access| &mut access.offset);
    let branches = summary.branches.iter_mut().map(|branch| &mut branch.condition);
    let addresses = summary.code.addresses.iter_mut().map(|address| &mut address.offset);
    regions.chain(loops).chain(accesses).chain(branches).chain(addresses)
}
