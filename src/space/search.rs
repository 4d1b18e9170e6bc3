//! Which candidates to predict, where there are more than the budget allows.
//!
//! Half of the budget goes to a random sample, which finds the promising regions. The rest goes to the neighbours
//! of the best so far, round by round. The seed is fixed and so is a round's size, so every machine gives one answer.

use std::collections::HashSet;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::points::{Point, Points, SpaceError};
use crate::system::deadline::Deadline;

const SEED: u64 = 1;
/// A round has at least this many candidates, to keep the cores busy.
const ROUND_CANDIDATES: usize = 32;
/// A neighbour's value lies at most this many places away in its list.
const NEIGHBOUR_REACH: u16 = 4;
/// Drawing gives up after this many tries in a row that find nothing new.
const MAX_VAIN_DRAWS: usize = 20_000;

pub struct Search<'a> {
    points: &'a Points,
    budget: usize,
    /// How many candidates meet the conditions. There is no count where they are too many to list.
    pub size: Option<usize>,
    /// Where the candidates were counted, they are all here in a random order, and are taken from the end.
    shuffled: Vec<Point>,
    /// The one whose values were listed first. It is always taken, since users compare with it.
    first: Option<Point>,
    taken: HashSet<Point>,
    /// The candidates whose neighbours have all been taken.
    explored: HashSet<Point>,
    random: Xoshiro256PlusPlus,
}

impl<'a> Search<'a> {
    pub fn new(points: &'a Points, budget: usize, deadline: &Deadline) -> Result<Search<'a>, SpaceError> {
        let listing = points.list(deadline)?;
        let first = listing.points.first().cloned();
        let size = listing.is_complete.then_some(listing.points.len());
        let mut shuffled = if listing.is_complete { listing.points } else { Vec::new() };
        let mut random = Xoshiro256PlusPlus::seed_from_u64(SEED);
        shuffled.shuffle(&mut random);
        Ok(Search { points, budget, size, shuffled, first, taken: HashSet::new(), explored: HashSet::new(), random })
    }

    /// How many candidates all rounds will have at most.
    pub fn length(&self) -> usize {
        self.size.map_or(self.budget, |size| size.min(self.budget))
    }

    /// The candidates to predict next, and none at the end. `ranked` are those that have a time, the fastest first.
    pub fn next_round<'b>(
        &mut self,
        ranked: impl IntoIterator<Item = &'b Point>,
        deadline: &Deadline,
    ) -> Result<Vec<Point>, SpaceError> {
        let mut round = Vec::new();
        if self.taken.is_empty() {
            let fits = self.size.is_some_and(|size| size <= self.budget);
            if let Some(first) = self.first.take() {
                self.take(first, &mut round);
            }
            self.fill_at_random(&mut round, if fits { self.budget } else { self.budget.div_ceil(2) }, deadline)?;
            return Ok(round);
        }
        for point in ranked {
            if round.len() >= ROUND_CANDIDATES || self.taken.len() == self.length() {
                break;
            }
            if self.explored.insert(point.clone()) {
                for neighbour in self.points.neighbours(point, NEIGHBOUR_REACH, deadline)? {
                    self.take(neighbour, &mut round);
                }
            }
        }
        self.fill_at_random(&mut round, ROUND_CANDIDATES, deadline)?;
        Ok(round)
    }

    fn fill_at_random(&mut self, round: &mut Vec<Point>, length: usize, deadline: &Deadline) -> Result<(), SpaceError> {
        let mut vain_draws = 0;
        while round.len() < length && self.taken.len() < self.length() {
            deadline.check()?;
            let drawn = if self.size.is_some() { self.shuffled.pop() } else { self.points.draw(&mut self.random)? };
            let is_new = drawn.is_some_and(|point| self.take(point, round));
            vain_draws = if is_new { 0 } else { vain_draws + 1 };
            if self.size.is_none() && vain_draws == MAX_VAIN_DRAWS {
                break;
            }
        }
        Ok(())
    }

    /// Adds a candidate to the round if it is new and the budget allows it, and says whether it did.
    fn take(&mut self, point: Point, round: &mut Vec<Point>) -> bool {
        let is_taken = self.taken.len() < self.budget && self.taken.insert(point.clone());
        if is_taken {
            round.push(point);
        }
        is_taken
    }
}
