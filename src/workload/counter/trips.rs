//! Loops: the values that they carry, and the first iteration that is not followed by another.

use itertools::Itertools;

use super::affine::{Split, SplitKind};
use super::arithmetic::Value;
use super::domain::Axis;
use super::evaluate::{EVEN, Evaluator, stand_in};
use crate::workload::check::MAX_TRIPS;
use crate::workload::counts::Basis;
use crate::workload::fill::ASSUMED_TRIPS;
use crate::workload::slice::{LoopId, NodeId, Scope};
use crate::workload::summary::{Advance, Loop};

/// Enough for any loop that halves or doubles, and to see whether a recurrence repeats.
const MAX_REPLAYED: u64 = 64;
/// Past this, one that does not repeat is continued as a straight line.
const LONGEST_REPLAY: u64 = 2048;
const FIRST_WINDOW: u64 = 1 << 16;
const MAX_WINDOWS: usize = 96;

#[derive(Clone, Copy, Default)]
pub struct Trips {
    pub count: u64,
    /// Scales the count to a mean that is not whole.
    pub scale: f64,
    pub basis: Basis,
}

/// What is known of a loop while the scope around it keeps this stamp.
pub struct LoopState {
    stamp: u64,
    trips: Option<Trips>,
    /// The first values of each carried variable.
    histories: Vec<Vec<Value>>,
}

impl LoopState {
    pub fn new(found: &Loop) -> Self {
        LoopState { stamp: 0, trips: None, histories: vec![Vec::new(); found.carried.len()] }
    }
}

impl Evaluator<'_> {
    /// How often the loop's header runs for one entry.
    pub fn trips(&mut self, id: LoopId) -> Result<Trips, Split> {
        if let Some(trips) = self.state(id).trips {
            return Ok(trips);
        }
        let found = &self.summary.loops[id as usize];
        let bound = self.search(id)?;
        let whole = |count, basis| Trips { count, scale: 1.0, basis };
        let trips = match (bound, self.launch.trips.get(&found.position.line)) {
            (Some(bound), _) if !self.summary.slice.inputs(found.continues).data => bound,
            (_, Some(&given)) => {
                let given = bound.map_or(given, |bound| given.min(bound.count as f64));
                let count = given.round().max(1.0);
                Trips { count: count as u64, scale: given / count, basis: Basis::Estimated }
            }
            // An exit on data is as likely early as late.
            (Some(bound), None) => whole(bound.count.div_ceil(2), Basis::Assumed),
            (None, None) => whole(ASSUMED_TRIPS, Basis::Assumed),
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
        let (start, iteration) = (self.value(carried.start)?, *self.domain.form(Axis::iteration(id)));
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
        let (before, last) =
            (self.replay(id, index, start, next, replayed - 1)?, self.replay(id, index, start, next, replayed)?);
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

    /// Tries whole windows of iterations at once, and narrows a window to where the answer changes.
    fn search(&mut self, id: LoopId) -> Result<Option<Trips>, Split> {
        let (mut start, mut window, mut narrowed) = (0, FIRST_WINDOW, false);
        for _ in 0..MAX_WINDOWS {
            if !self.domain.has_room() {
                break;
            }
            let mut own_split = false;
            let continues = self.summary.loops[id as usize].continues;
            let answer = self.in_iterations(id, start, window, |evaluator| {
                let answer = evaluator.share(continues);
                own_split = answer.is_err_and(|split| evaluator.domain.owner(split.variable) == Axis::iteration(id));
                answer
            });
            match answer {
                Ok(0.0) => return Ok(Some(Trips { count: start + 1, scale: 1.0, basis: Basis::Exact })),
                Ok(_) if start + window >= MAX_TRIPS => return Ok(None),
                Ok(_) => {
                    start += window;
                    window =
                        if std::mem::take(&mut narrowed) { 1 } else { (start << 8).clamp(FIRST_WINDOW, MAX_TRIPS) };
                }
                Err(split) if !own_split => return Err(split),
                Err(Split { kind: SplitKind::Pin, .. }) => break,
                Err(Split {
                    kind: SplitKind::Cut(0, length) | SplitKind::Cut(length, _) | SplitKind::Factor(length),
                    ..
                }) => {
                    (window, narrowed) = (length, true);
                }
            }
        }
        self.search_by_steps(id, start)
    }

    /// For a condition that is not linear: one iteration at a time, and then by bisection, which
    /// takes the condition to stay false once it is.
    fn search_by_steps(&mut self, id: LoopId, start: u64) -> Result<Option<Trips>, Split> {
        let Loop { continues, trips_vary, .. } = self.summary.loops[id as usize];
        let stepped = start + if trips_vary { MAX_REPLAYED } else { LONGEST_REPLAY };
        let mut stops =
            |iteration| Ok(self.in_iterations(id, iteration, 1, |evaluator| evaluator.share(continues))? == 0.0);
        for iteration in start..=stepped {
            if stops(iteration)? {
                return Ok(Some(Trips { count: iteration + 1, scale: 1.0, basis: Basis::Exact }));
            }
        }
        let (mut low, mut high) = (stepped, 2 * stepped);
        while !stops(high)? {
            (low, high) = (high, 2 * high);
            if high > MAX_TRIPS {
                return Ok(None);
            }
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            if stops(middle)? { high = middle } else { low = middle }
        }
        Ok(Some(Trips { count: high + 1, scale: 1.0, basis: Basis::Estimated }))
    }

    fn in_iterations<T>(&mut self, id: LoopId, start: u64, count: u64, ask: impl FnOnce(&mut Self) -> T) -> T {
        let saved = self.domain.bind(Axis::iteration(id), start, count);
        let answer = ask(self);
        self.domain.restore(saved);
        answer
    }

    fn state(&mut self, id: LoopId) -> &mut LoopState {
        let stamp = self.domain.stamp(Scope::inside(self.summary.loops[id as usize].parent));
        let state = &mut self.loops[id as usize];
        if state.stamp != stamp {
            (state.stamp, state.trips) = (stamp, None);
            state.histories.iter_mut().for_each(Vec::clear);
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
