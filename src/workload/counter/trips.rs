//! Loops: how often they run, and the values that they carry.

use std::cell::OnceCell;
use std::rc::Rc;

use itertools::Itertools;

use super::affine::Split;
use super::arithmetic::Value;
use super::domain::Axis;
use super::evaluate::{EVEN, Evaluator, stand_in};
use super::number::Number;
use super::search::End;
use super::stepper::{Replay, Stepper};
use crate::workload::counts::Basis;
use crate::workload::fill::ASSUMED_TRIPS;
use crate::workload::slice::{LoopId, NodeId, Scope};
use crate::workload::summary::{Advance, Loop};

/// Enough for any loop that halves or doubles, and to see whether a recurrence repeats.
pub const MAX_REPLAYED: u64 = 64;
/// Past this, one that does not repeat is continued as a straight line.
pub const LONGEST_REPLAY: u64 = 2048;

#[derive(Clone, Copy, Default)]
pub struct Trips {
    pub count: u64,
    /// Scales the count to a mean that is not whole.
    pub scale: f64,
    pub basis: Basis,
    /// The loop may end in an iteration that was not tried.
    pub is_guess: bool,
}

impl Trips {
    pub fn whole(count: u64, basis: Basis) -> Trips {
        Trips { count, scale: 1.0, basis, is_guess: false }
    }
}

/// What is known of a loop.
#[derive(Default)]
pub struct LoopState {
    pub stepper: OnceCell<Option<Rc<Stepper>>>,
    /// Its end had to be found by a replay before, and likely has to again.
    pub has_needed_steps: bool,
    /// The rest holds while the scope around the loop keeps this stamp.
    stamp: u64,
    trips: Option<Trips>,
    /// The first values of each carried variable.
    histories: Vec<Vec<Value>>,
    /// The last iteration of a replay, and carried variables with their values in it.
    last_iteration: u64,
    last_values: Vec<(usize, Number)>,
}

impl LoopState {
    pub fn new(found: &Loop) -> Self {
        LoopState { histories: vec![Vec::new(); found.carried.len()], ..LoopState::default() }
    }

    /// Keeps the values of a replay's current iteration, which the conditions in the loop may need.
    pub fn remember(&mut self, stepper: &Stepper, replay: &Replay) {
        for (counter, &number) in stepper.counters.iter().zip(replay.counters()) {
            let history = &mut self.histories[counter.index];
            if matches!(counter.advance, Advance::To(_)) && history.len() as u64 == replay.iteration {
                history.push(number.into());
            }
        }
    }

    /// The same for the iteration in which the loop ends, however late that is.
    pub fn remember_last(&mut self, stepper: &Stepper, replay: &Replay) {
        self.last_iteration = replay.iteration;
        self.last_values.clear();
        self.last_values
            .extend(stepper.counters.iter().map(|counter| counter.index).zip(replay.counters().iter().copied()));
    }

    fn recall(&self, index: usize, iteration: u64) -> Option<Value> {
        let last = self.last_values.iter().find(|(known, _)| *known == index && iteration == self.last_iteration);
        last.map(|&(_, number)| number.into()).or(self.histories[index].get(iteration as usize).copied())
    }
}

impl Evaluator<'_> {
    /// How often the loop's header runs for one entry.
    pub fn trips(&mut self, id: LoopId) -> Result<Trips, Split> {
        if let Some(trips) = self.state(id).trips {
            return Ok(trips);
        }
        let found = &self.summary.loops[id as usize];
        let trips = match (self.search(id)?, self.launch.trips.get(&found.position.line)) {
            (End::After(bound), _) if !self.summary.slice.inputs(found.continues).data => bound,
            (end, Some(&given)) => {
                let given = if let End::After(bound) = end { given.min(bound.count as f64) } else { given };
                let count = given.round().max(1.0);
                Trips { scale: given / count, ..Trips::whole(count as u64, Basis::Estimated) }
            }
            (_, None) if found.is_retry => Trips::whole(1, Basis::Assumed),
            // An exit on data is as likely early as late.
            (End::After(bound), None) => Trips::whole(bound.count.div_ceil(2), Basis::Assumed),
            (_, None) if found.is_in_work_list && self.summary.slice.inputs(found.continues).data => {
                Trips::whole(1, Basis::Assumed)
            }
            (End::Never, None) => Trips::whole(ASSUMED_TRIPS, Basis::Assumed),
            (End::Unknown, None) => Trips { is_guess: true, ..Trips::whole(ASSUMED_TRIPS, Basis::Assumed) },
        };
        self.state(id).trips = Some(trips);
        Ok(trips)
    }

    pub fn at_exit(&mut self, id: LoopId, node: NodeId) -> Result<Value, Split> {
        let last = self.trips(id)?.count - 1;
        self.in_iterations(id, last, 1, |evaluator| evaluator.value(node))
    }

    pub fn carried(&mut self, id: LoopId, index: usize, on_data: bool) -> Result<Value, Split> {
        let carried = self.summary.loops[id as usize].carried[index];
        let start = self.value(carried.start)?;
        let iteration = *self.domain.form(Axis::iteration(id));
        let next = match (carried.advance, start) {
            (Advance::By(step), _) => {
                let step = self.value(step)?.affine();
                let moved = self.domain.variables.multiply(&iteration, &step)?;
                return Ok(Value::Integer(start.affine().plus(&moved, 1).wrapped()));
            }
            (_, Value::Float(_)) if on_data => return Ok(Value::Float(EVEN)),
            _ if on_data => return Ok(stand_in(start, Value::Integer(iteration))),
            (Advance::To(next), _) => next,
        };
        if let Some(known) =
            iteration.as_constant().and_then(|iteration| self.state(id).recall(index, iteration as u64))
        {
            return Ok(known);
        }
        if self.domain.variables.is_negative(&iteration.offset(-i128::from(MAX_REPLAYED) - 1))? {
            return self.replay(id, index, start, next, self.domain.variables.constant(&iteration)? as u64);
        }
        self.replay(id, index, start, next, MAX_REPLAYED)?;
        if let Some((period, gain)) = period(&self.state(id).histories[index][..=MAX_REPLAYED as usize]) {
            let first = MAX_REPLAYED as usize + 1 - period;
            let (cycles, phase) = self.domain.variables.divide(&iteration.offset(-(first as i128)), period as i128)?;
            let phase = self.domain.variables.constant(&phase)? as usize;
            return Ok(Value::Integer(
                self.state(id).histories[index][first + phase].affine().plus(&cycles, gain).wrapped(),
            ));
        }
        let iteration = self.domain.variables.constant(&iteration)? as u64;
        let replayed = iteration.min(if self.fuel > 0 { LONGEST_REPLAY } else { MAX_REPLAYED });
        let before = self.replay(id, index, start, next, replayed - 1)?;
        let last = self.replay(id, index, start, next, replayed)?;
        let beyond = iteration - replayed;
        Ok(match (before, last) {
            (Value::Float(before), Value::Float(last)) => Value::Float(last + (last - before) * beyond as f64),
            _ => {
                self.has_extrapolated |= beyond > 0;
                Value::Integer(last.affine().plus(&last.affine().plus(&before.affine(), -1), beyond as i64).wrapped())
            }
        })
    }

    /// A carried value in one iteration, from all those before it.
    fn replay(&mut self, id: LoopId, index: usize, start: Value, next: NodeId, iteration: u64) -> Result<Value, Split> {
        while self.state(id).histories[index].len() as u64 <= iteration {
            let value = match self.state(id).histories[index].len() as u64 {
                0 => start,
                known => self.in_iterations(id, known - 1, 1, |evaluator| evaluator.value(next))?,
            };
            self.state(id).histories[index].push(value);
        }
        Ok(self.state(id).histories[index][iteration as usize])
    }

    pub fn in_iterations<T>(&mut self, id: LoopId, start: u64, count: u64, ask: impl FnOnce(&mut Self) -> T) -> T {
        let saved = self.domain.bind(Axis::iteration(id), start, count);
        let answer = ask(self);
        self.domain.restore(saved);
        answer
    }

    pub fn state(&mut self, id: LoopId) -> &mut LoopState {
        let found = &self.summary.loops[id as usize];
        let stamp = self.domain.stamp(Scope::inside(found.parent));
        let state = &mut self.loops[id as usize];
        if state.stamp != stamp {
            state.stamp = stamp;
            state.histories.iter_mut().for_each(Vec::clear);
            if found.trips_vary {
                state.trips = None;
                state.last_values.clear();
            }
        }
        state
    }
}

/// The shortest period after which the later integers repeat with a constant added, and that constant.
fn period(history: &[Value]) -> Option<(usize, i64)> {
    let later = &history[history.len() / 4..];
    (1..=later.len() / 2).find_map(|period| {
        let mut gains = later.iter().zip(&later[period..]).map(|pair| match pair {
            (Value::Integer(before), Value::Integer(after)) => after.plus(before, -1).as_constant(),
            _ => None,
        });
        Some((period, gains.all_equal_value().ok()?? as i64))
    })
}
