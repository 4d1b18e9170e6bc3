//! Which loops a driver unrolls, and how far.
//!
//! The limits are those that LLVM's GPU back ends and NVIDIA's compiler show in their output, in instructions.

use super::variation::Variation;
use crate::builtins::{Cost, USUAL_LENGTH};
use crate::frontend::ir::{BinaryOp, Kind, Op, Space, Unroll};
use crate::workload::slice::{Inputs, LoopId, Node};
use crate::workload::summary::{Advance, Summary};
use crate::workload::trace::{Memory, Step, Trace};

/// The longest code that a loop may become with a hint, without one, and where it frees a private array.
const HINTED_LENGTH: f64 = 16_000.0;
const PLAIN_LENGTH: f64 = 400.0;
const ARRAY_LENGTH: f64 = 2000.0;
/// The copies that are made of a body up to this length, where the loop remains.
const PARTIAL_COPIES: [(f64, u64); 3] = [(6.0, 16), (50.0, 4), (100.0, 2)];

pub struct Unrolling(Vec<Decision>);

#[derive(Clone, Copy)]
struct Decision {
    copies: u64,
    is_whole: bool,
}

/// What is known of a loop once those inside it are decided.
#[derive(Clone, Copy, Default)]
struct Body {
    length: f64,
    has_loops: bool,
    has_barrier: bool,
    indexes_private_array: bool,
    /// Whether the compiler can work out the trips before the loop starts.
    is_countable: bool,
}

impl Unrolling {
    pub fn decide(summary: &Summary, trace: &Trace, variation: &Variation) -> Unrolling {
        let mut bodies = bodies(summary, trace, variation);
        let trips = summary.constant_trips();
        let mut decisions = vec![Decision { copies: 1, is_whole: false }; summary.loops.len()];
        // Inner loops have higher numbers, so they come first.
        for (id, each_loop) in summary.loops.iter().enumerate().rev() {
            let body = bodies[id];
            let decision = Decision::new(trace.loops[id].hint, trips[id], body);
            decisions[id] = decision;
            if let Some(parent) = each_loop.parent {
                let outer = &mut bodies[parent as usize];
                outer.length += body.length * decision.copies as f64;
                outer.has_loops |= body.has_loops || !decision.is_whole;
                outer.has_barrier |= body.has_barrier;
            }
        }
        // A loop whose bound is an outer loop's counter has a constant one only where that loop is gone too.
        for (id, each_loop) in summary.loops.iter().enumerate() {
            let decides_bound = |outer: LoopId| variation.changes_in(each_loop.continues, outer);
            let mut outer_loops = summary.loops_around(each_loop.entry);
            if outer_loops.any(|outer| !decisions[outer as usize].is_whole && decides_bound(outer)) {
                decisions[id] = Decision::new(trace.loops[id].hint, None, bodies[id]);
            }
        }
        Unrolling(decisions)
    }

    /// Whether the loop is gone.
    pub fn is_whole(&self, id: LoopId) -> bool {
        self.0[id as usize].is_whole
    }

    /// The iterations that lie one after another in the compiled code.
    pub fn copies(&self, id: LoopId) -> u64 {
        self.0[id as usize].copies
    }
}

impl Decision {
    fn new(hint: Unroll, trips: Option<u64>, body: Body) -> Decision {
        let longest = match hint {
            Unroll::Never => 0.0,
            Unroll::Whole => HINTED_LENGTH,
            Unroll::By(copies) if trips.is_some_and(|trips| trips <= copies) => HINTED_LENGTH,
            Unroll::By(_) => 0.0,
            Unroll::Unstated if body.indexes_private_array => ARRAY_LENGTH,
            Unroll::Unstated => PLAIN_LENGTH,
        };
        if let Some(trips) = trips.filter(|&trips| trips as f64 * body.length <= longest) {
            return Decision { copies: trips.max(1), is_whole: true };
        }
        let copies = match hint {
            Unroll::By(copies) => copies,
            Unroll::Never => 1,
            _ if body.has_loops || body.has_barrier => 1,
            _ if trips.is_none() && !body.is_countable => 1,
            _ => PARTIAL_COPIES.iter().find(|(length, _)| body.length <= *length).map_or(1, |&(_, copies)| copies),
        };
        Decision { copies: copies.clamp(1, trips.unwrap_or(u64::MAX).max(1)), is_whole: false }
    }
}

/// Each loop's own instructions, without those of the loops inside it.
fn bodies(summary: &Summary, trace: &Trace, variation: &Variation) -> Vec<Body> {
    let mut bodies = vec![Body::default(); summary.loops.len()];
    for step in &trace.steps {
        let Some(within) = summary.regions[step.region].within else { continue };
        let body = &mut bodies[within as usize];
        body.has_barrier |= step.instruction.builtin().is_some_and(|builtin| builtin.cost == Cost::Barrier);
        body.length += length(step);
        body.is_countable |= is_plain_counter(summary, trace, step);
    }
    for (body, id) in bodies.iter_mut().zip(0..) {
        body.is_countable &= !summary.is_search(id);
        body.length = body.length.max(1.0);
    }
    for touch in trace.touches.iter().filter(|touch| matches!(touch.memory, Memory::Private(_))) {
        if summary.slice.inputs(touch.offset) == Inputs::default() {
            for id in summary.loops_around(touch.region) {
                bodies[id as usize].indexes_private_array |= variation.changes_in(touch.offset, id);
            }
        }
    }
    bodies
}

/// What is left of a step in the unrolled code, where counters are constants and private arrays are registers.
fn length(step: &Step) -> f64 {
    let instruction = step.instruction;
    let cost = instruction.builtin().map(|builtin| builtin.cost);
    let is_private = |operand: usize| instruction.operands[operand].ty.space() == Some(Space::Private);
    match instruction.op {
        Op::Phi(_) | Op::Cast(_) | Op::Extract | Op::Insert | Op::Shuffle(_) | Op::Branch | Op::Address { .. } => 0.0,
        Op::Binary(BinaryOp::Add | BinaryOp::Mul | BinaryOp::Shl) => 0.0,
        Op::Compare(_) if instruction.operands[0].ty.kind == Kind::Integer => 0.0,
        Op::Load if is_private(0) => 0.0,
        Op::Store if is_private(1) => 0.0,
        _ if cost == Some(Cost::Math) => USUAL_LENGTH.into(),
        _ if cost == Some(Cost::Fused) => 2.0 * f64::from(instruction.ty.lanes),
        _ => f64::from(instruction.ty.lanes),
    }
}

/// Whether a step is a counter that cannot wrap round its bound. One that adds an unsigned stride can.
fn is_plain_counter(summary: &Summary, trace: &Trace, step: &Step) -> bool {
    let Node::Carried(id, index) = summary.slice.node(step.node) else { return false };
    let Advance::By(stride) = summary.carried(id, index).advance else { return false };
    let mut next_values = trace.sources_of(step).iter().flatten().map(|&source| &trace.steps[source as usize]);
    matches!(step.instruction.op, Op::Phi(_))
        && (matches!(summary.slice.node(stride), Node::Integer(_))
            || next_values.any(|next| next.instruction.cannot_wrap && summary.is_inside(next.region, id as usize)))
}
