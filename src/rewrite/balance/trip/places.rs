//! Where an access lies, and whether the accesses of two trips can meet there.

use super::Trip;
use super::accesses::{Access, Action};
use super::offsets::Sum;
use super::terms::{Dependence, Term};
use crate::frontend::ir::{Op, Value};

/// The bytes of an access, in the parts that differ in how they change.
pub struct Place {
    pub dependence: Dependence,
    /// There is no span if nothing is known of where in its buffer the access lies.
    span: Option<Span>,
}

struct Span {
    bytes: i64,
    /// The part of the first byte that is the same in every trip, and the part that is not.
    fixed: Sum,
    moving: Sum,
    slot: Option<Slot>,
}

/// An access that lies from `low` to before `high` in the first trip, and `stride` further in each later one.
struct Slot {
    stride: Sum,
    low: Sum,
    high: Sum,
    /// The counters that it follows, which have first values of their own.
    counters: Sum,
    /// Whether the access runs only if the stride is above zero.
    is_stride_positive: bool,
}

impl Place {
    pub fn new(trip: &Trip, access: &Access) -> Place {
        let mut place = Place::of_address(trip, access);
        // If only one row gets here, then every place is that row's own.
        place.dependence.on_row |= trip.offsets.is_in_one_row(access.instruction);
        // So it may be if the row picks the edges that get here.
        place.dependence.on_row |= place.dependence.on_trip && trip.offsets.is_chosen_by_row(access.instruction);
        place
    }

    fn of_address(trip: &Trip, access: &Access) -> Place {
        let bytes = match access.action {
            Action::Element(index) => Some(trip.tree.type_of(trip.elements[index].mentions[0]).bytes as i64),
            _ => access.bytes,
        };
        let Some((offset, bytes)) = trip.offsets.of_access(access).zip(bytes).filter(|_| access.bases.len() == 1)
        else {
            // An index into a variable of the program is not known exactly, but what it depends on is.
            let is_known = bytes.is_some() && access.index.is_none() && !matches!(access.action, Action::Element(_));
            return Place {
                dependence: if is_known { trip.terms.of(access.pointer.value) } else { Dependence::UNKNOWN },
                span: None,
            };
        };
        let mut dependence = Dependence::default();
        let mut span = Span { bytes, fixed: Sum::default(), moving: Sum::default(), slot: None };
        for (factors, coefficient) in offset.0 {
            let of_product =
                factors.iter().fold(Dependence::default(), |all, &factor| all.or(trip.terms.of_term(factor)));
            dependence = dependence.or(of_product);
            let part = if of_product.is_fixed() { &mut span.fixed } else { &mut span.moving };
            *part = std::mem::take(part).plus_product(factors, coefficient);
        }
        span.slot = slot(trip, access, &span);
        Place { dependence, span: Some(span) }
    }

    /// Whether the two never have a byte in common, in any two trips of a row.
    pub fn is_apart_from(&self, other: &Place) -> bool {
        let (Some(first), Some(second)) = (&self.span, &other.span) else { return false };
        let (distance, period) = first.distance_to(second);
        if period == 0 {
            return distance >= first.bytes || distance <= -second.bytes;
        }
        let distance = distance.rem_euclid(period);
        distance >= first.bytes && period - distance >= second.bytes
    }

    /// Whether the two are either the same bytes or apart.
    pub fn is_in_line_with(&self, other: &Place) -> bool {
        let (Some(first), Some(second)) = (&self.span, &other.span) else { return false };
        let (distance, period) = first.distance_to(second);
        let bytes = first.bytes;
        bytes == second.bytes && bytes > 0 && distance % bytes == 0 && period % bytes == 0
    }

    /// Whether both stay within a stretch that is their own trip's alone.
    pub fn shares_slot_with(&self, other: &Place, trip: &Trip) -> bool {
        let [Some(slot), Some(other)] = [self, other].map(|place| place.span.as_ref()?.slot.as_ref()) else {
            return false;
        };
        if slot.counters != other.counters {
            return false;
        }
        let stride = match slot.stride.as_constant() {
            Some(stride) => Sum::constant(stride.abs()),
            None if slot.is_stride_positive && other.is_stride_positive => slot.stride.clone(),
            // With a stride of zero, every row would write this same place, which a kernel without races does not.
            None => {
                let is_of_row = |factors: &Vec<Term>| factors.iter().any(|&factor| trip.terms.of_term(factor).on_row);
                let [(_, &unit)] = slot.stride.0.iter().collect::<Vec<_>>()[..] else { return false };
                if slot.stride.0.keys().chain(slot.low.0.keys()).any(is_of_row) {
                    return false;
                }
                Sum::constant(unit.abs())
            }
        };
        let fits = |high: &Sum, low: &Sum| {
            stride.clone().plus(high, -1).plus(low, 1).as_constant().is_some_and(|room| room >= 0)
        };
        fits(&slot.high, &other.low) && fits(&other.high, &slot.low)
    }

    /// Whether it is `out[column[e]]`, or a run of elements there. Each value that is read has its own place.
    pub fn is_scattered(&self, trip: &Trip) -> bool {
        let is_read = |&factor: &Term| {
            let Term::Instruction(mut index) = factor else { return false };
            while let Op::Cast(_) | Op::Extract = trip.graph.function.instructions[index].op {
                let Value::Instruction(inner) = trip.graph.function.instructions[index].operands[0].value else {
                    return false;
                };
                index = inner;
            }
            let is_read =
                matches!(trip.graph.function.instructions[index].op, Op::Load) || trip.graph.has_effect(index);
            is_read && trip.terms.of_term(factor).on_trip
        };
        !self.dependence.on_row && self.span.as_ref().is_some_and(|span| span.moving.0.keys().flatten().any(is_read))
    }
}

impl Span {
    /// The distance from this access to the other is the first number, plus any multiple of the second.
    fn distance_to(&self, other: &Span) -> (i64, i64) {
        let difference = other.fixed.clone().plus(&self.fixed, -1);
        let products = [&difference, &self.moving, &other.moving].into_iter().flat_map(|sum| &sum.0);
        let period =
            products.filter(|(factors, _)| !factors.is_empty()).fold(0, |period, (_, &step)| gcd(period, step));
        (difference.constant_part(), period)
    }
}

/// There is one if all that moves is counters: those of the loop, and those of inner loops with known ranges.
fn slot(trip: &Trip, access: &Access, span: &Span) -> Option<Slot> {
    let mut slot = Slot {
        stride: Sum::default(),
        low: span.fixed.clone(),
        high: span.fixed.clone().plus_product(Vec::new(), span.bytes),
        counters: Sum::default(),
        is_stride_positive: false,
    };
    let mut inner_lengths = Vec::new();
    for (factors, &coefficient) in &span.moving.0 {
        let (fixed, moving): (Vec<Term>, Vec<Term>) =
            factors.iter().partition(|&&factor| trip.terms.of_term(factor).is_fixed());
        let [Term::Instruction(phi)] = moving[..] else { return None };
        if let Some(step) = trip.offsets.step(phi) {
            slot.stride = slot.stride.plus_product(fixed, coefficient.saturating_mul(step));
            slot.counters = slot.counters.plus_product(factors.clone(), coefficient);
            continue;
        }
        let (first, end) = trip.offsets.inner_range(phi, access.instruction)?;
        let mut bounds = first.0.keys().chain(end.0.keys()).flatten();
        if !fixed.is_empty() || coefficient < 0 || !bounds.all(|&term| trip.terms.of_term(term).is_fixed()) {
            return None;
        }
        slot.low = slot.low.plus(&first, coefficient);
        slot.high = slot.high.plus(&end, coefficient).plus_product(Vec::new(), -coefficient);
        inner_lengths.push(Sum::default().plus(&end.plus(&first, -1), coefficient));
    }
    slot.is_stride_positive = inner_lengths.contains(&slot.stride);
    Some(slot).filter(|slot| !slot.stride.0.is_empty())
}

fn gcd(first: i64, second: i64) -> i64 {
    if second == 0 { first.saturating_abs() } else { gcd(second, first % second) }
}
