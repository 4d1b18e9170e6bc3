//! Notes how each loop and branch reads the data that it tests, which the slice leaves out.
//!
//! There, a loaded number has no sign, and what is computed from it in a way that is not followed keeps its node.
//! So `sqrt(x[i]) > 2` reads as `x[i] > 2`.

use crate::frontend::ir::{Cast, Op};
use crate::workload::slice::{Node, Slice};
use crate::workload::summary::{DataReading, Summary};
use crate::workload::trace::{Step, Trace};

pub fn mark(summary: &mut Summary, slice: &Slice, trace: &Trace) {
    let mut of_steps = vec![DataReading::Plain; trace.steps.len()];
    let mut of_nodes = vec![DataReading::Plain; slice.nodes.len()];
    for (index, step) in trace.steps.iter().enumerate().filter(|(_, step)| !matches!(step.instruction.op, Op::Load)) {
        let sources = trace.sources_of(step).iter().flatten().map(|&source| of_steps[source as usize]);
        of_steps[index] = sources.fold(own_reading(step, slice, trace), DataReading::max);
        let test = if let Node::Not(test) = slice.node(step.node) { test } else { step.node };
        // A switch makes its tests straight from its value.
        if !matches!(slice.node(test), Node::Data(..)) || matches!(step.instruction.op, Op::Switch) {
            of_nodes[test as usize] = of_nodes[test as usize].max(of_steps[index]);
        }
    }
    for (index, &node) in slice.nodes.iter().enumerate().filter(|(_, node)| !matches!(node, Node::Data(..))) {
        of_nodes[index] = node.operands().map(|operand| of_nodes[operand as usize]).fold(of_nodes[index], Ord::max);
    }
    for branch in &mut summary.branches {
        branch.reading = of_nodes[branch.condition as usize];
    }
    for each_loop in &mut summary.loops {
        each_loop.reading = of_nodes[each_loop.continues as usize];
    }
}

fn own_reading(step: &Step, slice: &Slice, trace: &Trace) -> DataReading {
    let is_data = |step: &Step| matches!(slice.node(step.node), Node::Data(..));
    let takes_data = || trace.sources_of(step).iter().flatten().any(|&source| is_data(&trace.steps[source as usize]));
    match step.instruction.op {
        Op::Builtin { unsigned: true, .. } if takes_data() && !is_data(step) => DataReading::Unsigned,
        Op::Cast(Cast::ZeroExtend) if takes_data() => DataReading::Unsigned,
        Op::Compare(comparison) if comparison.unsigned && takes_data() => DataReading::Unsigned,
        Op::Cast(Cast::SignExtend | Cast::FloatToFloat) | Op::Switch => DataReading::Plain,
        _ if is_data(step) => DataReading::Altered,
        _ => DataReading::Plain,
    }
}
