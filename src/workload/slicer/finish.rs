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
        (fact.varies, fact.on_data) = (inputs.ids != 0, inputs.data);
    }
    // A loop whose trips differ is run by each work-item alone, and nothing in it is shared.
    let mut apart: Vec<u8> = Vec::new();
    for found in &summary.loops {
        apart.push(slice.inputs(found.continues).ids | found.parent.map_or(0, |parent| apart[parent as usize]));
    }
    for &(region, nodes) in costly {
        let region = &mut summary.regions[region];
        let ids =
            slice.inputs(nodes[0]).ids | slice.inputs(nodes[1]).ids | region.within.map_or(0, |id| apart[id as usize]);
        (0..2).for_each(|dimension| region.shared[dimension] += f64::from(ids & 1 << dimension == 0));
    }
    for (found, apart) in summary.loops.iter().zip(apart) {
        for dimension in (0..2).filter(|dimension| apart & 1 << dimension == 0) {
            let own =
                found.carried.iter().filter(|carried| slice.inputs(carried.advance.node()).ids & 1 << dimension != 0);
            summary.live_values[dimension] = summary.live_values[dimension].max(own.count());
        }
    }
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

/// A group that repeats a barrier until data ends that, with no counter, works through a list together.
fn mark_work_lists(summary: &mut Summary, slice: &Slice) {
    let mut has_barrier = vec![false; summary.loops.len()];
    for region in summary.regions.iter().filter(|region| region.work[Operation::Barrier] > 0.0) {
        region.within.into_iter().for_each(|id| has_barrier[id as usize] = true);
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
    while std::mem::take(&mut changed) {
        for (index, &node) in slice.nodes.iter().enumerate() {
            let mut own = Inputs::default();
            match node {
                Node::Data(..) | Node::TableEntry(_) => own.data = true,
                Node::GlobalId(dimension) => own.ids = 1 << dimension,
                Node::GlobalSize(_) | Node::LocalSize(_) => own.sizes = true,
                Node::Argument(argument) => own.arguments = Inputs::argument_bit(argument as usize),
                _ => {}
            }
            let mut inputs =
                sources(node, loops).fold(own, |inputs, source| inputs.union(slice.inputs[source as usize]));
            if inputs.data && matches!(node, Node::Less(..) | Node::Equal(..) | Node::Data(..) | Node::TableEntry(_)) {
                // Its value is a guess, whatever the arguments are.
                (inputs.arguments, inputs.sizes) = (0, false);
            }
            changed |= std::mem::replace(&mut slice.inputs[index], inputs) != inputs;
        }
    }
}

fn prune(summary: &mut Summary, slice: &Slice) {
    let mut pending: Vec<NodeId> = (0..=ZERO).chain(roots(summary).map(|root| *root)).collect();
    let mut needed = vec![false; slice.nodes.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut needed[id as usize], true) {
            pending.extend(sources(slice.node(id), &summary.loops));
        }
    }
    let mut new_ids = vec![ZERO; needed.len()];
    for id in (0..needed.len()).filter(|&id| needed[id]) {
        new_ids[id] = summary.slice.nodes.len() as NodeId;
        let mut node = slice.nodes[id];
        node.operands_mut().into_iter().flatten().for_each(|operand| *operand = new_ids[*operand as usize]);
        summary.slice.nodes.push(node);
        summary.slice.scopes.push(slice.scopes[id]);
        summary.slice.inputs.push(slice.inputs[id]);
        summary.slice.int_multiples.push(slice.int_multiples[id]);
    }
    roots(summary).for_each(|root| *root = new_ids[*root as usize]);
    for carried in summary.loops.iter_mut().flat_map(|found| &mut found.carried) {
        let (Advance::By(advance) | Advance::To(advance)) = &mut carried.advance;
        (carried.start, *advance) = (new_ids[carried.start as usize], new_ids[*advance as usize]);
    }
}

fn roots(summary: &mut Summary) -> impl Iterator<Item = &mut NodeId> {
    let regions = summary.regions.iter_mut().map(|region| &mut region.condition);
    let loops = summary.loops.iter_mut().map(|found| &mut found.continues);
    let accesses = summary.accesses.iter_mut().map(|access| &mut access.offset);
    let branches = summary.branches.iter_mut().map(|branch| &mut branch.condition);
    let addresses = summary.code.addresses.iter_mut().map(|address| &mut address.offset);
    regions.chain(loops).chain(accesses).chain(branches).chain(addresses)
}
