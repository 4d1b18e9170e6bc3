//! Whether what one trip writes can matter to another trip of the same row.
//!
//! Every write is compared with every access that may meet it, and each such pair needs a reason to be harmless.

use rustc_hash::FxHashSet;

use super::Trip;
use super::accesses::{Access, Action, Base};
use super::places::Place;
use super::retries::{self, Update};
use crate::builtins::AtomicUpdate;
use crate::frontend::Numbered;
use crate::frontend::ir::{Op, Operand};
use crate::rewrite::facts::Objection;

/// The accesses are compared in pairs, which this keeps from taking long.
const MAX_COMPARED_ACCESSES: usize = 2000;

struct Placed<'a> {
    access: &'a Access,
    place: Place,
    /// What an atomic does to its element, if nothing looks at its result.
    update: Option<Update>,
}

/// `forgiving` are the header's phis that come out the same if a trip is made twice.
pub fn check(trip: &Trip, accesses: &[Access], forgiving: &[usize]) -> Result<(), Objection> {
    let mut retried_reads = FxHashSet::default();
    let mut placed = Vec::new();
    for access in accesses.iter().filter(|access| trip.terms.may_meet_store(access.instruction)) {
        let update = if access.action == Action::AtomicWrite { update(trip, access, &mut retried_reads) } else { None };
        placed.push(Placed { access, place: Place::new(trip, access), update });
    }
    placed.retain(|placed| !retried_reads.contains(&placed.access.instruction));
    if let Some(extra) = placed.get(MAX_COMPARED_ACCESSES) {
        return Err(objection(trip, extra.access, "has too many accesses in the loop to compare them all"));
    }

    let mut racing_reads = Vec::new();
    for write in placed.iter().filter(|placed| placed.access.writes()) {
        for other in placed.iter().filter(|other| write.access.may_share_buffer(other.access)) {
            let is_in_one_buffer = write.access.bases == other.access.bases;
            if is_in_one_buffer
                && write.place.is_apart_from(&other.place)
                && write.access.instruction != other.access.instruction
            {
                continue;
            }
            match judge(trip, write, other, is_in_one_buffer) {
                Ok(Verdict::Harmless) => {}
                Ok(Verdict::RacingRead) => racing_reads.push(other.access.instruction),
                Err(reason) => return Err(objection(trip, write.access, reason)),
            }
        }
    }
    check_racing_reads(trip, &placed, &racing_reads, forgiving)
}

enum Verdict {
    Harmless,
    /// The read may see a store of another edge or miss it, as it may that of another row.
    RacingRead,
}

fn judge(trip: &Trip, write: &Placed, other: &Placed, is_in_one_buffer: bool) -> Result<Verdict, &'static str> {
    let dependence = write.place.dependence;
    // The row does not decide such a place, so other rows reach it too, and the kernel takes them in any order.
    let is_shared = !dependence.on_row;
    match (write.access.action, other.access.action) {
        (Action::Element(_), _) if !dependence.is_fixed() => Err("is updated at a place that may change in the loop"),
        (Action::Element(written), Action::Element(other_element)) if written == other_element => Ok(Verdict::Harmless),
        (Action::Element(_), Action::Read) => Err("is read elsewhere in the loop, while it still changes"),
        (Action::Element(_), _) | (_, Action::Element(_)) => {
            Err("is updated by every edge, and written elsewhere in the loop")
        }
        _ if is_in_one_buffer && write.place.shares_slot_with(&other.place, trip) => Ok(Verdict::Harmless),

        (Action::AtomicWrite, _) if commute(write, other) => Ok(Verdict::Harmless),
        (Action::AtomicWrite, Action::Write) | (Action::Write, Action::AtomicWrite) => {
            Err("is written both by an atomic and by a plain store")
        }
        (Action::AtomicWrite, _) if is_shared => Ok(Verdict::Harmless),
        (Action::AtomicWrite, Action::Read) => {
            Err("is read in the loop, while an atomic changes the row's own element")
        }
        (Action::AtomicWrite, _) => {
            Err("has an atomic on the row's own element, whose result follows the order of the edges")
        }

        (_, Action::Write) if store_one_value(trip, write, other) => Ok(Verdict::Harmless),
        (_, Action::Write) if write.place.is_scattered(trip) && other.place.is_scattered(trip) => Ok(Verdict::Harmless),
        (_, Action::Read) if is_shared && marks(trip, write) => Ok(Verdict::RacingRead),
        _ if !dependence.on_trip => {
            Err("is written at one place by every edge, and that is not a plain sum, minimum or maximum")
        }
        _ if is_shared => Err("is updated at a place that two edges may share; use an atomic"),
        _ => Err("is written at a place that another edge may read or write"),
    }
}

fn update(trip: &Trip, access: &Access, retried_reads: &mut FxHashSet<usize>) -> Option<Update> {
    match trip.graph.function.instructions[access.instruction].builtin()?.update? {
        AtomicUpdate::CompareExchange => {
            let retry = retries::recognise(trip, access.instruction)?;
            retried_reads.extend(retry.reads);
            Some(retry.update)
        }
        update => trip.graph.users[access.instruction].is_empty().then_some(Update::Integer(update)),
    }
}

fn commute(first: &Placed, second: &Placed) -> bool {
    // The IR does not say whether an atomic compares with or without a sign.
    let has_order = matches!(first.update, Some(Update::Integer(AtomicUpdate::Min | AtomicUpdate::Max)));
    let is_one_call = first.access.instruction == second.access.instruction;
    first.update.is_some()
        && first.update == second.update
        && (is_one_call || !has_order && first.place.is_in_line_with(&second.place))
}

fn stored_value(trip: &Trip, access: &Access) -> Option<Operand> {
    let instruction = &trip.graph.function.instructions[access.instruction];
    matches!(instruction.op, Op::Store).then(|| instruction.operands[0])
}

/// Whether both store the same value in every trip.
fn store_one_value(trip: &Trip, first: &Placed, second: &Placed) -> bool {
    let Some((value, other)) = stored_value(trip, first.access).zip(stored_value(trip, second.access)) else {
        return false;
    };
    let is_one_store = first.access.instruction == second.access.instruction;
    trip.terms.of(value.value).is_fixed()
        && (is_one_store || trip.terms.are_equal(value, other))
        && first.place.is_in_line_with(&second.place)
}

/// Whether a store only marks its place, as in `level[column[e]] = level[row] + 1`.
fn marks(trip: &Trip, store: &Placed) -> bool {
    stored_value(trip, store.access).is_some_and(|value| {
        let dependence = trip.terms.of(value.value);
        dependence.is_fixed() || !dependence.on_trip && store.place.is_scattered(trip)
    })
}

/// Two edges may both see a place unmarked, so what they then do must come out the same if it is done twice.
fn check_racing_reads(trip: &Trip, placed: &[Placed], reads: &[usize], forgiving: &[usize]) -> Result<(), Objection> {
    let graph = trip.graph;
    let marking: FxHashSet<usize> =
        placed.iter().filter(|store| marks(trip, store)).map(|store| store.access.instruction).collect();
    let mut carried = graph.phis(graph.header).filter(|phi| !forgiving.contains(phi));
    let influenced = graph.influenced_by(reads);
    let is_harmless = !carried.any(|phi| influenced.contains(&phi))
        && influenced.iter().all(|&index| !graph.has_effect(index) || marking.contains(&index));
    match placed.iter().find(|placed| reads.first() == Some(&placed.access.instruction)) {
        Some(read) if !is_harmless => {
            Err(objection(trip, read.access, "is tested and set at a place that two edges may share; use an atomic"))
        }
        _ => Ok(()),
    }
}

fn objection(trip: &Trip, access: &Access, reason: &str) -> Objection {
    let function = trip.graph.function;
    let subject = match access.bases[..] {
        [Base::Parameter(index)] => format!("`{}`", trip.tree[trip.labelled.parameter(index)].name),
        _ => "this memory".into(),
    };
    let token = Numbered::token_at(function.instructions[access.instruction].position);
    Objection { token, reason: format!("{subject} {reason}") }
}
