//! Finds the first iteration of a loop that is not followed by another.

use std::rc::Rc;

use super::affine::{Split, SplitKind};
use super::arithmetic::Value;
use super::domain::Axis;
use super::evaluate::{Evaluator, Manner};
use super::number::Number;
use super::stepper::Stepper;
use super::trips::{LONGEST_REPLAY, MAX_REPLAYED, Trips};
use crate::workload::check::MAX_TRIPS;
use crate::workload::counts::Basis;
use crate::workload::slice::LoopId;
use crate::workload::summary::{Advance, Loop};

const FIRST_WINDOW: u64 = 1 << 16;
const MAX_WINDOWS: usize = 96;
/// An operator on plain numbers costs about this fraction of a node evaluation.
const OPERATORS_PER_EVALUATION: usize = 8;
/// A replay pays for its work after this many iterations.
const ITERATIONS_PER_PAYMENT: u64 = 256;

/// What a search has found.
#[derive(Clone, Copy)]
pub enum End {
    After(Trips),
    Never,
    /// No end was found, but only some iterations were tried.
    Unknown,
}

/// What one way of searching has shown.
enum Progress {
    Done(End),
    /// The loop reaches this iteration.
    Reaches(u64),
}

impl Evaluator<'_> {
    /// Each way goes on from where the one before it got stuck.
    pub fn search(&mut self, id: LoopId) -> Result<End, Split> {
        let is_careful = self.manner != Manner::Quick;
        let mut progress = Progress::Reaches(0);
        if !(is_careful && self.loops[id as usize].has_needed_steps) {
            progress = self.search_by_windows(id, 0)?;
        }
        if let Progress::Reaches(start) = progress {
            progress = self.search_by_steps(id, start, LONGEST_REPLAY)?;
        }
        if let Progress::Reaches(start) = progress {
            progress = self.search_by_windows(id, start)?;
        }
        if let Progress::Reaches(start) = progress
            && is_careful
            && self.may_end_anywhere(id)
        {
            // The fuel ends this, if the loop does not.
            progress = self.search_by_steps(id, start, MAX_TRIPS)?;
        }
        match progress {
            Progress::Done(end) => Ok(end),
            Progress::Reaches(start) => self.search_by_bisection(id, start),
        }
    }

    /// Whether bisection would be a guess. A float that moves steadily passes its bound only once.
    /// A loop on data has assumed trips anyway.
    pub fn may_end_anywhere(&mut self, id: LoopId) -> bool {
        let found = &self.summary.loops[id as usize];
        if self.summary.slice.inputs(found.continues).data {
            return false;
        }
        let Some(stepper) = self.stepper(id) else { return true };
        let mut starts = stepper.counters.iter().map(|counter| found.carried[counter.index].start);
        !starts.any(|start| matches!(self.value(start), Ok(Value::Float(_))))
    }

    /// Tries whole windows of iterations at once, and narrows a window to where the answer changes.
    fn search_by_windows(&mut self, id: LoopId, mut start: u64) -> Result<Progress, Split> {
        let continues = self.summary.loops[id as usize].continues;
        let mut window = FIRST_WINDOW;
        let mut is_narrowed = false;
        for _ in 0..MAX_WINDOWS {
            if !self.domain.has_room() {
                break;
            }
            let mut is_own_split = false;
            let answer = self.in_iterations(id, start, window, |evaluator| {
                let answer = evaluator.share(continues);
                is_own_split = answer.is_err_and(|split| evaluator.domain.owner(split.variable) == Axis::iteration(id));
                answer
            });
            match answer {
                Ok(0.0) => return Ok(ends_in(start)),
                Ok(_) if start + window >= MAX_TRIPS => return Ok(Progress::Done(End::Never)),
                Ok(_) => {
                    start += window;
                    window = if is_narrowed { 1 } else { (start << 8).clamp(FIRST_WINDOW, MAX_TRIPS) };
                    is_narrowed = false;
                }
                Err(split) if !is_own_split => return Err(split),
                Err(split) => match split.kind {
                    SplitKind::Pin => break,
                    SplitKind::Cut(0, length) | SplitKind::Cut(length, _) | SplitKind::Factor(length) => {
                        window = length;
                        is_narrowed = true;
                    }
                },
            }
        }
        Ok(Progress::Reaches(start))
    }

    /// Tries up to `most` iterations, one at a time.
    fn search_by_steps(&mut self, id: LoopId, start: u64, mut most: u64) -> Result<Progress, Split> {
        // A replay starts from the first iteration, which is too far back for a few steps late in a long loop.
        if let Some(stepper) = self.stepper(id).filter(|_| start <= most)
            && let Some(inputs) = self.inputs_of(&stepper)?
        {
            self.loops[id as usize].has_needed_steps = true;
            return Ok(self.replay_test(id, &stepper, inputs, start + most));
        }
        if self.manner == Manner::Quick && self.summary.loops[id as usize].trips_vary {
            most = MAX_REPLAYED;
        }
        let iterations = start..start + most + 1;
        for iteration in iterations.clone() {
            if self.stops_in(id, iteration)? {
                return Ok(ends_in(iteration));
            }
        }
        Ok(Progress::Reaches(iterations.end))
    }

    /// The numbers that a replay starts from, if they are the same on the whole box. A careful sum
    /// asks for such a box. A quick one goes on without, since a few exact cuts often do.
    fn inputs_of(&mut self, stepper: &Stepper) -> Result<Option<Vec<Number>>, Split> {
        let numbers = stepper.inputs.iter().map(|&input| self.number(input)).collect();
        match numbers {
            Ok(numbers) => Ok(Some(numbers)),
            Err(_) if self.manner == Manner::Quick => Ok(None),
            Err(split) => Err(split),
        }
    }

    fn replay_test(&mut self, id: LoopId, stepper: &Stepper, inputs: Vec<Number>, last: u64) -> Progress {
        let has_recurrence = stepper.counters.iter().any(|counter| matches!(counter.advance, Advance::To(_)));
        let cost = |iterations: u64| (iterations as usize * stepper.length() / OPERATORS_PER_EVALUATION) as i64;
        let mut replay = stepper.start(inputs);
        let progress = loop {
            if has_recurrence && replay.iteration <= LONGEST_REPLAY {
                self.state(id).remember(stepper, &replay);
            }
            if !replay.step() {
                self.state(id).remember_last(stepper, &replay);
                break ends_in(replay.iteration);
            }
            if replay.repeats() {
                break Progress::Done(End::Never);
            }
            if replay.iteration > last {
                break Progress::Reaches(replay.iteration);
            }
            if replay.iteration.is_multiple_of(ITERATIONS_PER_PAYMENT) {
                self.spend(cost(ITERATIONS_PER_PAYMENT));
                if self.is_stopped {
                    break ends_in(0);
                }
            }
        };
        self.spend(cost(replay.iteration % ITERATIONS_PER_PAYMENT));
        progress
    }

    /// Takes the loop's condition to stay false once it is.
    fn search_by_bisection(&mut self, id: LoopId, start: u64) -> Result<End, Split> {
        let is_guess = self.may_end_anywhere(id);
        let mut continuing = start - 1;
        let mut stopping = 2 * continuing;
        while !self.stops_in(id, stopping)? {
            continuing = stopping;
            stopping *= 2;
            if stopping > MAX_TRIPS {
                return Ok(if is_guess { End::Unknown } else { End::Never });
            }
        }
        while stopping - continuing > 1 {
            let middle = continuing.midpoint(stopping);
            if self.stops_in(id, middle)? {
                stopping = middle;
            } else {
                continuing = middle;
            }
        }
        Ok(End::After(Trips { is_guess, ..Trips::whole(stopping + 1, Basis::Estimated) }))
    }

    fn stops_in(&mut self, id: LoopId, iteration: u64) -> Result<bool, Split> {
        let Loop { continues, .. } = self.summary.loops[id as usize];
        Ok(self.in_iterations(id, iteration, 1, |evaluator| evaluator.share(continues))? == 0.0)
    }

    fn stepper(&mut self, id: LoopId) -> Option<Rc<Stepper>> {
        let summary = self.summary;
        self.loops[id as usize].stepper.get_or_init(|| Stepper::new(summary, id).map(Rc::new)).clone()
    }
}

fn ends_in(iteration: u64) -> Progress {
    Progress::Done(End::After(Trips::whole(iteration + 1, Basis::Exact)))
}
