//! Loops whose length a rare choice decides, as in `trips = hash(i) == 7 ? 1000000 : 1`.
//!
//! A sample that never meets the rare side shows no error. So that side is tried, and counts as work that may be missed.

use super::FUEL_PER_SAMPLE;
use super::evaluate::Evaluator;
use super::parts::Weight;
use super::witnesses::{Spot, Witnesses};
use crate::workload::slice::{LoopId, Node, NodeId, Scope};
use crate::workload::summary::Summary;

/// A loop's test is searched for choices through so many of its parts, and so many of them are tried.
const MAX_PARTS: usize = 128;
const MAX_CHOICES: usize = 4;
/// A side matters if it makes the loop this many times as long.
const LEAST_GROWTH: u64 = 16;
/// A side that this many samples have met shows in the differences between them.
const ENOUGH_SIGHTINGS: u32 = 4;

/// The trips that would be missed if one sample's worth of work-items took a rare side. `entries` are where the loop starts.
pub fn unseen_trips(evaluator: &mut Evaluator, id: LoopId, entries: &Witnesses, samples: u64) -> f64 {
    let mut unseen = 0.0;
    for (selection, chooser) in choices(evaluator.summary, id) {
        let Some((longer_side, more_trips)) = longer_side(evaluator, id, entries, selection, chooser) else { continue };
        let mut sampler = evaluator.fresh(samples);
        let fuel = (samples as i64 + 16) * FUEL_PER_SAMPLE;
        sampler.fuel = fuel;
        sampler.bind_ids();
        let mut sightings = 0;
        let mut misses = 0.0;
        let mut missed_items = 0.0;
        sampler.for_each_part(
            Weight::whole(samples),
            &|sampler| sampler.share(chooser),
            &mut |sampler, share, weight| {
                if weight.sampled && (share > 0.0) == longer_side {
                    sightings += 1;
                } else if weight.sampled {
                    misses += 1.0;
                    missed_items += weight.factor * sampler.domain.volume();
                }
            },
        );
        evaluator.spend(fuel - sampler.fuel);
        if sightings < ENOUGH_SIGHTINGS && misses > 0.0 {
            unseen += more_trips as f64 * missed_items / misses;
        }
    }
    unseen
}

/// The outcome of the chooser that makes the loop much longer, if one does, and the trips that it adds.
fn longer_side(
    evaluator: &Evaluator,
    id: LoopId,
    entries: &Witnesses,
    selection: NodeId,
    chooser: NodeId,
) -> Option<(bool, u64)> {
    let part = entries.heaviest()?;
    let at_entry = |reversed| {
        let mut trial = evaluator.fresh(0);
        trial.fuel = FUEL_PER_SAMPLE * FUEL_PER_SAMPLE;
        trial.reversed = reversed;
        entries.visit(&mut trial.domain, part, Spot::Middle);
        let outcome = (trial.share(chooser).ok()? > 0.0, trial.trips(id).ok()?.count);
        (!trial.is_stopped).then_some(outcome)
    };
    let (side, usual) = at_entry(None)?;
    let (_, other) = at_entry(Some(selection))?;
    (other >= LEAST_GROWTH * usual).then(|| (!side, other - usual))
}

/// The selections by ids alone that a loop's length rests on, each with its condition.
fn choices(summary: &Summary, id: LoopId) -> Vec<(NodeId, NodeId)> {
    let slice = &summary.slice;
    let found = &summary.loops[id as usize];
    let mut choices = Vec::new();
    if !found.trips_vary || slice.inputs(found.continues).data {
        return choices;
    }
    let mut seen = Vec::new();
    let mut pending = vec![found.continues];
    while let Some(part) = pending.pop().filter(|_| seen.len() < MAX_PARTS && choices.len() < MAX_CHOICES) {
        if slice.inputs(part).ids == 0 || seen.contains(&part) {
            continue;
        }
        seen.push(part);
        let node = slice.node(part);
        pending.extend(node.operands());
        match node {
            Node::Carried(own, index) if own == id => {
                let carried = found.carried[index as usize];
                pending.extend([carried.start, carried.advance.node()]);
            }
            Node::Select(chooser, then, otherwise) if slice.scope(part) == Scope::ITEM => {
                // The other side of a minimum or a maximum is taken only where it is near this one.
                let is_extreme =
                    [Node::Less(then, otherwise), Node::Less(otherwise, then)].contains(&slice.node(chooser));
                choices.extend((!is_extreme && slice.inputs(chooser).ids != 0).then_some((part, chooser)));
            }
            _ => {}
        }
    }
    choices
}
