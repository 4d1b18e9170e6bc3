//! The loads, stores and atomics that remain: one address is loaded once, and neighbours are joined into wide ones.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Kernel;
use super::arrays::PrivateArrays;
use super::linear::{Atom, Linear};
use crate::builtins::{Class, Cost};
use crate::frontend::Position;
use crate::frontend::ir::{Kind, Ordering};
use crate::workload::slice::{LoopId, NodeId};
use crate::workload::trace::{Memory, Touch};

/// The bytes that one instruction can move for each lane.
const WIDEST: u64 = 16;
/// Bytes that lie closer than this share their sectors.
const NEAR_BYTES: i64 = 32;
/// Copies of an access beyond this many are not compared with each other.
const MAX_COPIES: usize = 1 << 15;

/// The part of some requests' addresses that is not constant. A launch evaluates it for the lanes of a warp.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    pub memory: Memory,
    pub region: usize,
    pub(in crate::workload) offset: NodeId,
    /// Whether data has a part in it.
    pub is_indirect: bool,
    /// Whether it is a constant once the loops are unrolled.
    pub is_folded: bool,
}

impl Address {
    /// The same offsets in another array.
    pub fn moved_to(&self, memory: Memory) -> Address {
        Address { memory, ..self.clone() }
    }
}

/// Loads, stores or atomics of one region at neighbouring places.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub position: Position,
    /// An index into the code's addresses.
    pub address: usize,
    pub direction: Direction,
    /// The bytes that one execution touches, counted from the address.
    pub span: Range<i64>,
    /// How many instructions it takes, for each execution of the region.
    pub instructions: f64,
    /// The bytes that each of them moves for one lane.
    pub width: u64,
    /// The summary's access that knows how far it reaches.
    pub access: Option<usize>,
}

impl Request {
    pub fn span_bytes(&self) -> f64 {
        self.span.end as f64 - self.span.start as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Direction {
    Load,
    Store,
    /// A compiler joins the lanes' integer updates of one address, and cannot join those of floats.
    Atomic {
        is_float: bool,
    },
}

#[derive(Default)]
pub struct Grouped {
    pub addresses: Vec<Address>,
    /// Those of one address stand together.
    pub requests: Vec<Request>,
    pub held: Vec<HeldLoads>,
}

/// Loads in unrolled code whose values stay in registers for long.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldLoads {
    pub region: usize,
    /// The words that are loaded, for each execution of the region.
    pub words_each: f64,
    /// The executions that lie in one stretch of code.
    pub copies: f64,
    /// The most words that wait for a later iteration, in the order of the source.
    pub reused_words: f64,
    /// The words that wait where a compiler moves arithmetic down to the condition under which its result is used.
    pub deferred_words: f64,
}

/// A touch, with the constant part of its address.
#[derive(Clone, Copy)]
struct Member<'a> {
    start: i64,
    touch: &'a Touch,
}

type Groups<'a> = IndexMap<Key, IndexMap<Direction, Vec<Member<'a>>, FxBuildHasher>, FxBuildHasher>;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    region: usize,
    memory: Memory,
    terms: Vec<(Atom, i64)>,
}

/// An unrolled loop whose copies of an access differ by a constant.
#[derive(Clone, Copy)]
struct Repeat {
    id: LoopId,
    stride: i64,
    copies: usize,
}

pub fn group(kernel: &Kernel, arrays: &PrivateArrays) -> Grouped {
    let mut groups = Groups::default();
    for touch in kernel.trace.touches.iter().filter(|touch| touch.bytes > 0 && !arrays.holds_in_registers(touch)) {
        let Some(direction) = direction(kernel, touch) else { continue };
        // A constant at a known place is an operand of the instruction that uses it.
        if matches!(touch.memory, Memory::Constant(_)) && kernel.variation.is_folded(touch.offset) {
            continue;
        }
        let Linear { constant, terms } = Linear::of(kernel.summary, touch.offset);
        let key = Key { region: touch.region, memory: touch.memory, terms };
        groups.entry(key).or_default().entry(direction).or_default().push(Member { start: constant, touch });
    }

    let hazards = Hazards::new(kernel);
    let mut grouped = Grouped::default();
    for (key, directions) in &groups {
        let Member { start: origin, touch: first } = directions[0][0];
        let is_indirect = kernel.summary.slice.inputs(first.offset).data;
        let is_folded = kernel.variation.is_folded(first.offset);
        grouped.addresses.push(Address {
            memory: key.memory,
            region: key.region,
            offset: first.offset,
            is_indirect,
            is_folded,
        });
        for (&direction, members) in directions {
            let (instructions, width) = match direction {
                Direction::Load | Direction::Store if members.iter().all(|member| is_plain(kernel, member.touch)) => {
                    let repeats = repeats(kernel, &hazards, key, direction, members.len());
                    grouped.join(kernel, arrays, key, members, &repeats)
                }
                _ => (members.len() as f64, members[0].touch.bytes.min(WIDEST)),
            };
            grouped.add_requests(kernel, members, origin, direction, instructions, width);
        }
    }
    grouped
}

impl Grouped {
    /// The instructions that the members take for each execution, and the usual width of one.
    fn join(
        &mut self,
        kernel: &Kernel,
        arrays: &PrivateArrays,
        key: &Key,
        members: &[Member],
        repeats: &[Repeat],
    ) -> (f64, u64) {
        // In the order that the unrolled code reaches them.
        let mut copies: Vec<(i64, u64)> = members.iter().map(Member::place).collect();
        for repeat in repeats {
            let shifts = (0..repeat.copies as i64).map(|copy| copy.wrapping_mul(repeat.stride));
            let shifted = |shift: i64| copies.iter().map(move |&(start, bytes)| (start.wrapping_add(shift), bytes));
            copies = shifts.flat_map(shifted).collect();
        }
        let executions = (copies.len() / members.len()) as f64;
        let mut places = copies.clone();
        places.sort_unstable();
        places.dedup();
        let is_shared_by_lanes = kernel.summary.slice.inputs(members[0].touch.offset).ids == 0;
        if !repeats.is_empty() && !members[0].touch.writes && !is_shared_by_lanes {
            let words = places.iter().map(|&(_, bytes)| bytes as f64 / 4.0).sum::<f64>();
            let is_reused = places.len() < copies.len();
            self.held.push(HeldLoads {
                region: key.region,
                words_each: words / executions,
                copies: executions,
                reused_words: if is_reused { most_kept_bytes(&copies, &places) as f64 / 4.0 } else { 0.0 },
                deferred_words: words * arrays.deferred_share(kernel, key.region),
            });
        }

        let (anchor, alignment) = alignment(kernel, key, members, repeats);
        let narrowest = members.iter().map(|member| own_width(kernel, member.touch)).min().unwrap_or(1);
        let mut instructions = 0;
        let mut bytes = 0;
        for run in runs(places.into_iter(), 0) {
            let run = run.start.wrapping_sub(anchor)..run.end.wrapping_sub(anchor);
            bytes += run.start.abs_diff(run.end);
            instructions += instructions_for(run, narrowest, alignment.clamp(narrowest, WIDEST));
        }
        let width = (bytes as f64 / instructions.max(1) as f64).log2().round().exp2() as u64;
        (instructions as f64 / executions, width.clamp(1, WIDEST))
    }

    /// Adds a request for each run of members that lie near each other.
    fn add_requests(
        &mut self,
        kernel: &Kernel,
        members: &[Member],
        origin: i64,
        direction: Direction,
        instructions: f64,
        width: u64,
    ) {
        let mut members = members.to_vec();
        members.sort_by_key(|member| member.start);
        let gap = if members[0].touch.memory.is_global() { NEAR_BYTES } else { i64::MAX };
        for run in runs(members.iter().map(Member::place), gap) {
            let first = members.partition_point(|member| member.start < run.start);
            let count = members[first..].partition_point(|member| member.start < run.end).max(1);
            let touch = members[first].touch;
            self.requests.push(Request {
                position: kernel.trace.steps[touch.step as usize].instruction.position,
                address: self.addresses.len() - 1,
                direction,
                span: run.start.wrapping_sub(origin)..run.end.wrapping_sub(origin),
                instructions: instructions * count as f64 / members.len() as f64,
                width,
                access: touch.access,
            });
        }
    }
}

impl Member<'_> {
    /// Its start and its bytes.
    fn place(&self) -> (i64, u64) {
        (self.start, self.touch.bytes)
    }
}

/// What keeps a compiler from using one iteration's load in the next.
struct Hazards {
    has_barrier: Vec<bool>,
    writes: FxHashSet<(LoopId, Memory)>,
    writes_global: Vec<bool>,
}

impl Hazards {
    fn new(kernel: &Kernel) -> Hazards {
        let none = vec![false; kernel.summary.loops.len()];
        let mut hazards = Hazards { has_barrier: none.clone(), writes: FxHashSet::default(), writes_global: none };
        for step in &kernel.trace.steps {
            if step.instruction.builtin().is_some_and(|builtin| builtin.cost == Cost::Barrier) {
                for id in kernel.loops_around(step.region) {
                    hazards.has_barrier[id as usize] = true;
                }
            }
        }
        for touch in kernel.trace.touches.iter().filter(|touch| touch.writes) {
            for id in kernel.loops_around(touch.region) {
                hazards.writes.insert((id, touch.memory));
                hazards.writes_global[id as usize] |= touch.memory.is_global();
            }
        }
        hazards
    }

    fn may_change(&self, kernel: &Kernel, id: LoopId, memory: Memory) -> bool {
        let may_alias = self.writes_global[id as usize] && kernel.trace.may_alias(memory);
        may_alias || self.writes.contains(&(id, memory))
    }
}

/// The loops over whose copies the members can be compared, from the inside out.
fn repeats(kernel: &Kernel, hazards: &Hazards, key: &Key, direction: Direction, members: usize) -> Vec<Repeat> {
    let mut repeats = Vec::new();
    let mut total = members;
    let mut region = key.region;
    for id in kernel.loops_around(key.region) {
        let is_stale = direction == Direction::Load && hazards.may_change(kernel, id, key.memory);
        if is_stale || hazards.has_barrier[id as usize] || !kernel.is_unconditional(region) {
            break;
        }
        let moves_unevenly = key.terms.iter().any(|&(atom, _)| match atom {
            Atom::Value(node) => kernel.variation.changes_in(node, id),
            Atom::Steps(stepping, step) => stepping == id || kernel.variation.changes_in(step, id),
            Atom::Iteration(_) => false,
        });
        let copies = usize::try_from(kernel.unrolling.copies(id)).unwrap_or(usize::MAX);
        if !moves_unevenly && total.saturating_mul(copies) <= MAX_COPIES {
            let term = key.terms.iter().find(|&&(atom, _)| atom == Atom::Iteration(id));
            repeats.push(Repeat { id, stride: term.map_or(0, |&(_, stride)| stride), copies });
            total *= copies;
        }
        if !kernel.unrolling.is_whole(id) {
            break;
        }
        region = kernel.summary.loops[id as usize].entry;
    }
    repeats
}

/// A constant part at which the address is known to be a multiple of a power of two, and that power.
fn alignment(kernel: &Kernel, key: &Key, members: &[Member], repeats: &[Repeat]) -> (i64, u64) {
    if !matches!(key.memory, Memory::Local(_) | Memory::Private(_)) {
        // Where a buffer starts is the host's choice, so only a type can promise anything.
        let promised = members.iter().map(|member| (member.start, promised_alignment(kernel, member.touch)));
        return promised.max_by_key(|&(_, alignment)| alignment).unwrap_or((0, 1));
    }
    let steps = key.terms.iter().map(|&(atom, factor)| {
        match repeats.iter().find(|repeat| atom == Atom::Iteration(repeat.id)) {
            Some(repeat) if kernel.unrolling.is_whole(repeat.id) => 0,
            Some(repeat) => factor.wrapping_mul(repeat.copies as i64),
            None => factor,
        }
    });
    (0, 1 << steps.fold(WIDEST as i64, |bits, step| bits | step).trailing_zeros())
}

fn promised_alignment(kernel: &Kernel, touch: &Touch) -> u64 {
    match kernel.trace.steps[touch.step as usize].instruction.alignment {
        _ if matches!(touch.memory, Memory::Image(_)) => WIDEST,
        0 => touch.bytes.min(4),
        alignment => alignment.into(),
    }
}

/// The width that a touch has without any joining.
fn own_width(kernel: &Kernel, touch: &Touch) -> u64 {
    1 << touch.bytes.min(promised_alignment(kernel, touch)).clamp(1, WIDEST).ilog2()
}

/// The instructions that cover a run of bytes, each aligned to its own width.
fn instructions_for(run: Range<i64>, narrowest: u64, widest: u64) -> u64 {
    let mut start = run.start;
    let mut left = run.start.abs_diff(run.end);
    let mut count = 0;
    while left > 0 {
        let aligned = 1 << (start | widest as i64).trailing_zeros();
        let width = u64::min(aligned, 1 << left.ilog2()).max(narrowest);
        let taken = if width == widest { (left / width).max(1) } else { 1 };
        count += taken;
        start = start.wrapping_add((taken * width) as i64);
        left = left.saturating_sub(taken * width);
    }
    count
}

/// Joins sorted places that have at most `gap` bytes between them.
fn runs(places: impl Iterator<Item = (i64, u64)>, gap: i64) -> Vec<Range<i64>> {
    let mut runs: Vec<Range<i64>> = Vec::new();
    for (start, bytes) in places {
        let end = start.saturating_add_unsigned(bytes);
        match runs.last_mut() {
            Some(last) if start.saturating_sub(last.end) <= gap => last.end = last.end.max(end),
            _ => runs.push(start..end),
        }
    }
    runs
}

/// The most bytes that have been loaded and are wanted again, at any point of the unrolled code.
fn most_kept_bytes(copies: &[(i64, u64)], places: &[(i64, u64)]) -> u64 {
    let numbers: Vec<usize> = copies.iter().map(|copy| places.partition_point(|place| place < copy)).collect();
    let mut uses_left = vec![0_u32; places.len()];
    for &number in &numbers {
        uses_left[number] += 1;
    }
    let mut is_loaded = vec![false; places.len()];
    let mut kept: u64 = 0;
    let mut most = 0;
    for number in numbers {
        let bytes = places[number].1;
        if !is_loaded[number] {
            is_loaded[number] = true;
            kept = kept.saturating_add(bytes);
            most = most.max(kept);
        }
        uses_left[number] -= 1;
        if uses_left[number] == 0 {
            kept = kept.saturating_sub(bytes);
        }
    }
    most
}

/// An atomic both reads and writes, and only its write is a request.
fn direction(kernel: &Kernel, touch: &Touch) -> Option<Direction> {
    let instruction = kernel.trace.steps[touch.step as usize].instruction;
    let updates = |pointer: &crate::builtins::PointerUse| pointer.reads && pointer.writes;
    let is_update = instruction
        .builtin()
        .is_some_and(|builtin| builtin.class == Class::Atomic && builtin.pointers.iter().any(updates));
    match (is_update, touch.writes) {
        (true, true) => Some(Direction::Atomic { is_float: instruction.ty.kind == Kind::Float }),
        (true, false) => None,
        (false, true) => Some(Direction::Store),
        (false, false) => Some(Direction::Load),
    }
}

fn is_plain(kernel: &Kernel, touch: &Touch) -> bool {
    kernel.trace.steps[touch.step as usize].instruction.ordering == Ordering::Plain
}
