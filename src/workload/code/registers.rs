//! The registers that a work-item needs, from the values that are live at once.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::arrays::PrivateArrays;
use super::instructions::Priced;
use super::roles::Role;
use super::waits::Segment;
use super::{Kernel, Unit};
use crate::frontend::ir::{BinaryOp, Kind, Op, Space};
use crate::workload::trace::Step;

/// What every kernel takes, for its ids, its stack and scratch. These figures follow NVIDIA's compiler.
pub(in crate::workload) const FIXED_WORDS: f64 = 8.0;
/// A compiler orders code so that fewer values are live than in the source, or computes some again.
const LIVE_SHARE: f64 = 0.8;
/// The temporaries of a division or a math function.
const DOUBLE_FUNCTION_WORDS: f64 = 13.0;
const SINGLE_FUNCTION_WORDS: f64 = 11.0;
/// Of the words that a stretch loads, up to a limit, this share is loaded before it is needed.
const EARLY_SHARE: f64 = 0.17;
const MOST_EARLY_WORDS: f64 = 48.0;
/// What each doubling of a loop's body adds, up to a limit.
const WORDS_FOR_DOUBLING: f64 = 1.75;
const MOST_COPIES: f64 = 16.0;

/// A work-item's registers, of 32 bits each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Registers {
    /// With fewer than this, values go to memory.
    pub needed: f64,
    /// What a compiler takes where it may, to start loads early and to overlap iterations.
    pub wanted: f64,
}

pub fn estimate(
    kernel: &Kernel,
    roles: &[Role],
    priced: &[Priced],
    arrays: &PrivateArrays,
    segments: &[Segment],
) -> Registers {
    let trace = kernel.trace;
    let mut pressure = Pressure::new(trace.steps.len());
    for (index, end) in last_uses(kernel, roles).into_iter().enumerate() {
        let step = &trace.steps[index];
        if roles[index] != Role::Folded && !is_absorbed(step, roles[index]) {
            pressure.hold(index..end, LIVE_SHARE * words(step, roles[index]));
        }
    }
    for array in arrays.in_registers() {
        let end = through_loops(kernel, array.steps.start, array.steps.end - 1);
        pressure.hold(array.steps.start..end, array.bytes.div_ceil(4) as f64);
    }
    let live = pressure.at_each_step();

    let mut registers = Registers { needed: FIXED_WORDS, wanted: FIXED_WORDS };
    for segment in segments {
        let needed = FIXED_WORDS + live[segment.steps.clone()].iter().copied().fold(0.0, f64::max);
        let functions = priced[segment.steps.clone()].iter().map(function_words).fold(0.0, f64::max);
        let early = EARLY_SHARE * f64::from(segment.loaded_words).min(MOST_EARLY_WORDS);
        let overlapping = WORDS_FOR_DOUBLING * kernel.copies_of(segment.region).min(MOST_COPIES).log2();
        registers.needed = registers.needed.max(needed);
        registers.wanted = registers.wanted.max(needed + functions + early + overlapping);
    }
    registers
}

fn function_words(priced: &Priced) -> f64 {
    if priced.mix[Unit::Double] > 2.0 {
        DOUBLE_FUNCTION_WORDS
    } else if priced.mix[Unit::Single] > 2.0 {
        SINGLE_FUNCTION_WORDS
    } else {
        0.0
    }
}

/// Whether its users take its operands in its place, as a load takes an address and a constant.
fn is_absorbed(step: &Step, role: Role) -> bool {
    let instruction = step.instruction;
    match &instruction.op {
        _ if role == Role::Fused => true,
        Op::Address { steps, .. } => steps.is_empty(),
        Op::Binary(BinaryOp::Add) => role == Role::Addressing && instruction.operands[1].integer().is_some(),
        Op::Cast(_) => role == Role::Addressing,
        _ => false,
    }
}

/// The words that come into use at each step, less those that go out of it.
struct Pressure(Vec<f64>);

impl Pressure {
    fn new(steps: usize) -> Pressure {
        Pressure(vec![0.0; steps + 1])
    }

    fn hold(&mut self, steps: Range<usize>, words: f64) {
        if !steps.is_empty() {
            self.0[steps.start] += words;
            self.0[steps.end] -= words;
        }
    }

    fn at_each_step(mut self) -> Vec<f64> {
        for step in 1..self.0.len() {
            self.0[step] += self.0[step - 1];
        }
        self.0
    }
}

/// For each step, the last one that needs its value.
fn last_uses(kernel: &Kernel, roles: &[Role]) -> Vec<usize> {
    let trace = kernel.trace;
    let mut ends = vec![0; trace.steps.len()];
    for (index, step) in trace.steps.iter().enumerate().rev() {
        let user = if is_absorbed(step, roles[index]) { ends[index].max(index) } else { index };
        for source in trace.sources_of(step).iter().flatten().map(|&source| source as usize) {
            let end = match kernel.summary.regions[step.region].within {
                // A carried value's next one lives to the end of the loop.
                Some(id) if source >= index => trace.loops[id as usize].steps.end,
                // Its first one is needed only on the way in.
                _ if matches!(step.instruction.op, Op::Phi(_)) => index,
                _ => through_loops(kernel, source, user),
            };
            ends[source] = ends[source].max(end);
        }
    }
    ends
}

/// A value from outside a loop is needed until that loop ends.
fn through_loops(kernel: &Kernel, source: usize, user: usize) -> usize {
    let trace = kernel.trace;
    let user = user.min(trace.steps.len() - 1);
    let loops = kernel.loops_around(trace.steps[user].region).take_while(|&id| !trace.loop_holds(id, source));
    loops.last().map_or(user, |id| trace.loops[id as usize].steps.end)
}

fn words(step: &Step, role: Role) -> f64 {
    let ty = step.instruction.ty;
    match ty.kind {
        Kind::Pointer(Space::Local | Space::Private) => 1.0,
        Kind::Pointer(_) => 2.0,
        // A condition has a register of its own kind.
        Kind::Integer if ty.bits == 1 => 0.0,
        Kind::Integer if role == Role::Addressing => 1.0,
        Kind::Integer | Kind::Float => ty.bytes().div_ceil(4) as f64,
        _ => 0.0,
    }
}
