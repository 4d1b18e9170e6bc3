//! How long a work-item waits for its own results, where nothing else that it has to do can fill the time.
//!
//! A compiler moves instructions freely within a stretch of straight code, and hardly across a branch or a barrier.
//! So each stretch waits for its longest chain, and the stretches add up.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Kernel;
use super::Unit::*;
use super::arrays::PrivateArrays;
use super::instructions::Priced;
use crate::frontend::ir::Op;
use crate::workload::slice::LoopId;
use crate::workload::trace::{Memory, Step, Touch};

/// Within one expanded operation, this share of the instructions waits for the one before.
const SERIAL_SHARE: f32 = 0.7;
/// The registers that a compiler spends on starting later iterations' loads early.
const WORDS_IN_FLIGHT: f32 = 24.0;
/// Conditional code up to this length runs under a predicate, and so needs no branch.
const PREDICATED_LENGTH: f32 = 6.0;

/// The length of a chain, in results of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waits {
    pub arithmetic: f32,
    pub doubles: f32,
    pub widenings: f32,
    pub specials: f32,
    /// Loads from memory on the chip, and shuffles.
    pub local_loads: f32,
    /// Loads from global memory, where those that are in flight together count as one.
    pub global_loads: f32,
    pub branches: f32,
}

/// A stretch of straight code.
pub struct Segment {
    pub region: usize,
    pub steps: Range<usize>,
    /// Its waits in one execution of the region.
    pub waits: Waits,
    /// The registers that its loads fill, with those of the copies that overlap with it.
    pub loaded_words: f32,
}

impl Waits {
    pub fn add(&mut self, other: &Waits) {
        self.add_scaled(other, 1.0);
    }

    pub fn times(&self, turns: f32) -> Waits {
        let mut all = Waits::default();
        all.add_scaled(self, turns);
        all
    }

    fn add_scaled(&mut self, other: &Waits, times: f32) {
        self.arithmetic += other.arithmetic * times;
        self.doubles += other.doubles * times;
        self.widenings += other.widenings * times;
        self.specials += other.specials * times;
        self.local_loads += other.local_loads * times;
        self.global_loads += other.global_loads * times;
        self.branches += other.branches * times;
    }

    /// The chain that takes longer on a typical GPU. Global loads are a chain of their own.
    fn longer(self, other: Waits) -> Waits {
        let cycles = |waits: &Waits| {
            waits.arithmetic + 2.0 * (waits.doubles + waits.widenings) + 4.0 * waits.specials + 6.0 * waits.local_loads
        };
        let longer = if cycles(&self) >= cycles(&other) { self } else { other };
        Waits { global_loads: self.global_loads.max(other.global_loads), ..longer }
    }
}

pub fn segments(kernel: &Kernel, priced: &[Priced], arrays: &PrivateArrays) -> Vec<Segment> {
    let trace = kernel.trace;
    let mut touches: Vec<&[Touch]> = vec![&[]; trace.steps.len()];
    for of_step in trace.touches.chunk_by(|a, b| a.step == b.step) {
        if !arrays.is_register_move(of_step[0].step as usize) {
            touches[of_step[0].step as usize] = of_step;
        }
    }
    let chains = Chains { kernel, priced, touches, has_branches: loops_with_branches(kernel, priced) };

    let mut segments = Vec::new();
    let mut start = 0;
    for (index, step) in trace.steps.iter().enumerate() {
        let is_last = trace.steps.get(index + 1).is_none_or(|next| next.region != step.region);
        if is_last || ends_stretch(step, &priced[index]) {
            segments.push(chains.segment(start..index + 1));
            start = index + 1;
        }
    }
    segments
}

/// A barrier ends a stretch, and so does an operation with a slow path for rare operands, such as an exact division.
fn ends_stretch(step: &Step, priced: &Priced) -> bool {
    priced.mix[Barrier] > 0.0 || priced.mix[Branch] > 0.0 && !matches!(step.instruction.op, Op::Branch)
}

/// For each loop, whether branches remain between the copies of its body.
fn loops_with_branches(kernel: &Kernel, priced: &[Priced]) -> Vec<bool> {
    let mut conditional_lengths = vec![0.0; kernel.summary.regions.len()];
    let mut has_branches = vec![false; kernel.summary.loops.len()];
    for (step, priced) in kernel.trace.steps.iter().zip(priced) {
        if !kernel.is_unconditional(step.region) {
            conditional_lengths[step.region] += priced.share * priced.mix.total().max(1.0);
        }
        if ends_stretch(step, priced) || conditional_lengths[step.region] > PREDICATED_LENGTH {
            for id in kernel.loops_around(step.region) {
                has_branches[id as usize] = true;
            }
        }
    }
    has_branches
}

struct Chains<'a> {
    kernel: &'a Kernel<'a>,
    priced: &'a [Priced],
    touches: Vec<&'a [Touch]>,
    has_branches: Vec<bool>,
}

impl Chains<'_> {
    fn segment(&self, steps: Range<usize>) -> Segment {
        let kernel = self.kernel;
        let region = kernel.trace.steps[steps.start].region;
        let loads = steps.clone().flat_map(|step| self.touches[step]).filter(|touch| !touch.writes);
        let words: f32 = loads.map(|touch| touch.bytes.div_ceil(4) as f32).sum();
        let copies = self.overlapping_copies(region).min((WORDS_IN_FLIGHT / words.max(1.0)).max(1.0));

        let whole = self.longest_chain(steps.clone());
        // What an iteration needs from the one before cannot overlap with it.
        let mut carried = kernel.summary.regions[region].within.map_or(whole, |id| self.recurrence(steps.clone(), id));
        if self.has_aliasing_store(steps.clone()) {
            carried.global_loads = whole.global_loads;
        }
        let mut waits = Waits::default();
        waits.add_scaled(&whole, 1.0 / copies);
        waits.add_scaled(&carried, 1.0 - 1.0 / copies);
        for step in steps.clone() {
            let Priced { mix, share, .. } = self.priced[step];
            let is_branch = matches!(kernel.trace.steps[step].instruction.op, Op::Branch);
            let branches = if is_branch { mix.total() } else { mix[Branch] };
            waits.branches += share * branches.min(1.0);
        }
        Segment { region, steps, waits, loaded_words: words * self.overlapping_copies(region) }
    }

    /// How many executions of a region lie in one stretch of the unrolled code.
    fn overlapping_copies(&self, region: usize) -> f32 {
        let unrolling = &self.kernel.unrolling;
        let mut copies = 1.0;
        for id in self.kernel.loops_around(region).take_while(|&id| !self.has_branches[id as usize]) {
            copies *= unrolling.copies(id) as f32;
            if !unrolling.is_whole(id) {
                break;
            }
        }
        copies
    }

    fn longest_chain(&self, steps: Range<usize>) -> Waits {
        let mut ready: Vec<Waits> = Vec::with_capacity(steps.len());
        let mut after_stores = Waits::default();
        for step in steps.clone() {
            let sources = self.sources_in(step, steps.start);
            let mut chain = sources.fold(Waits::default(), |chain, source| chain.longer(ready[source]));
            // A load cannot pass a store that may have the same address.
            if self.touches[step].iter().any(|touch| !touch.writes && self.kernel.trace.may_alias(touch.memory)) {
                chain = chain.longer(after_stores);
            }
            chain.add(&self.delay(step));
            if self.touches[step].iter().any(|touch| touch.writes && self.kernel.trace.may_alias(touch.memory)) {
                after_stores = after_stores.longer(chain);
            }
            ready.push(chain);
        }
        ready.into_iter().fold(Waits::default(), Waits::longer)
    }

    /// The longest chain from a value that the loop carries to the next value of any.
    fn recurrence(&self, steps: Range<usize>, id: LoopId) -> Waits {
        let trace = self.kernel.trace;
        let header = trace.loops[id as usize].steps.start;
        let is_phi = |step: &usize| matches!(trace.steps[*step].instruction.op, Op::Phi(_));
        let phis = header..header + (header..trace.steps.len()).take_while(is_phi).count();
        // A counter's values are known ahead.
        let is_carried = |step: usize| phis.contains(&step) && !self.kernel.summary.is_counter(trace.steps[step].node);

        let mut ready: Vec<Option<Waits>> = Vec::with_capacity(steps.len());
        for step in steps.clone() {
            let mut sources = trace.sources_of(&trace.steps[step]).iter().flatten();
            let starts = sources.any(|&source| is_carried(source as usize)).then(Waits::default);
            let earlier = self.sources_in(step, steps.start).filter_map(|source| ready[source]);
            let mut chain = earlier.chain(starts).reduce(Waits::longer);
            if let Some(chain) = &mut chain {
                chain.add(&self.delay(step));
            }
            ready.push(chain);
        }
        let next_values = phis.clone().flat_map(|phi| trace.sources_of(&trace.steps[phi])).flatten();
        let chains = next_values.filter_map(|&source| *ready.get((source as usize).checked_sub(steps.start)?)?);
        chains.fold(Waits::default(), Waits::longer)
    }

    /// The earlier steps from `start` on whose results a step takes, counted from `start`.
    fn sources_in(&self, step: usize, start: usize) -> impl Iterator<Item = usize> {
        let trace = self.kernel.trace;
        let sources = trace.sources_of(&trace.steps[step]).iter().flatten().map(|&source| source as usize);
        sources.filter(move |source| (start..step).contains(source)).map(move |source| source - start)
    }

    fn has_aliasing_store(&self, steps: Range<usize>) -> bool {
        let (stores, loads): (Vec<&Touch>, Vec<_>) =
            steps.flat_map(|step| self.touches[step]).partition(|touch| touch.writes);
        let loaded: FxHashSet<Memory> = loads.iter().map(|load| load.memory).collect();
        stores.iter().any(|store| {
            // A `restrict` buffer's own loads wait too, unless the compiler sees that the iterations lie apart.
            let within = self.kernel.summary.regions[store.region].within;
            let is_even = within.is_some_and(|id| self.kernel.variation.is_even_in(store.offset, id));
            self.kernel.trace.may_alias(store.memory)
                || store.memory.is_global() && loaded.contains(&store.memory) && !is_even
        })
    }

    /// The wait from a step's operands to its result.
    fn delay(&self, step: usize) -> Waits {
        let Priced { mix, share, .. } = self.priced[step];
        let serial = if mix.total() > 2.0 { SERIAL_SHARE } else { 1.0 } * share;
        let mut delay = Waits {
            arithmetic: serial * (mix[Single] + mix[Half] + mix[Integer] + mix[Multiply] + mix[Uniform]),
            doubles: serial * mix[Double],
            widenings: share * mix[Widening],
            specials: share * (mix[Special] + mix[Conversion]),
            local_loads: share * mix[Shuffle],
            ..Waits::default()
        };
        let touches = self.touches[step];
        // An atomic whose result is not used is sent off like a store.
        let is_awaited = touches.len() == 1 || self.kernel.trace.is_used[step];
        for touch in touches.iter().filter(|touch| !touch.writes && is_awaited) {
            match touch.memory {
                Memory::Constant(_) if self.kernel.variation.is_folded(touch.offset) => {}
                Memory::Global(_) | Memory::Image(_) => delay.global_loads = 1.0,
                _ => delay.local_loads = 1.0,
            }
        }
        delay
    }
}
