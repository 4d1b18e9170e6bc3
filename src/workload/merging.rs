//! What is left of a launch's work when coarsening merges its work-items, without writing or compiling the new kernel.
//!
//! The merged work-items do once what is the same for all of them, and the rest once each.

use super::code::{Direction, FIXED_WORDS, Mix, Registers, Request};
use super::counts::Counts;
use super::summary::Summary;

/// The addresses and the results of each further work-item take at least this many registers.
const LEAST_OWN_WORDS: f64 = 2.0;
/// The share of a work-item's registers that it cannot share with those that it is merged with.
const OWN_REGISTER_SHARE: f64 = 0.5;
/// A branch that at least this share of the work-items take, such as a test of the bounds, seldom parts merged ones.
const COMMON_BRANCH_SHARE: f64 = 0.8;

#[derive(Clone, Copy, Debug)]
pub struct Merging {
    pub factor: f64,
    /// One of the first two.
    pub dimension: usize,
    /// Each group keeps its work, and so has fewer work-items. Otherwise there are fewer groups.
    pub keeps_groups: bool,
}

impl Merging {
    pub const NONE: Merging = Merging { factor: 1.0, dimension: 0, keeps_groups: true };

    pub fn groups(&self, counts: &Counts) -> f64 {
        (counts.groups() / self.groups_in_one()).ceil()
    }

    pub fn group_items(&self, counts: &Counts) -> f64 {
        counts.group_items * self.groups_in_one() / self.factor
    }

    /// How many of the original groups make a new one.
    pub fn groups_in_one(&self) -> f64 {
        if self.keeps_groups { 1.0 } else { self.factor }
    }

    /// The instructions of one execution of a region by one new work-item.
    pub fn mix(&self, summary: &Summary, counts: &Counts, region: usize) -> Mix {
        let code = &summary.code.regions[region];
        let further = self.factor as f32 - 1.0;
        let is_apart = self.is_apart(summary, counts, region);
        let mut mix = code.mix;
        mix.add_scaled(if is_apart { &code.mix } else { &code.unshared[self.dimension] }, further);
        mix
    }

    /// The share of a region's instructions that remains, over the whole launch.
    pub fn remaining_share(&self, summary: &Summary, counts: &Counts, region: usize) -> f64 {
        let before = f64::from(summary.code.regions[region].mix.total()) * self.factor;
        if before > 0.0 { f64::from(self.mix(summary, counts, region).total()) / before } else { 1.0 }
    }

    /// How many of the merged work-items go through a region one after another, and so cannot wait together.
    pub fn turns(&self, summary: &Summary, counts: &Counts, region: usize) -> f64 {
        if self.is_apart(summary, counts, region) { self.factor } else { 1.0 }
    }

    /// The rewrite gives each work-item its own copy of a loop or a branch that differs between them.
    fn is_apart(&self, summary: &Summary, counts: &Counts, region: usize) -> bool {
        let differs = |node| summary.slice.inputs(node).has_id(self.dimension);
        let is_parted = |index: usize| {
            let region = &summary.regions[index];
            let body = region.within.map(|id| summary.loops[id as usize].body);
            let arrivals = body.map_or(counts.items, |body| counts.regions[body].executions);
            differs(region.condition) && counts.regions[index].executions < COMMON_BRANCH_SHARE * arrivals
        };
        let mut loops = summary.loops_around(region).map(|id| &summary.loops[id as usize]);
        self.factor > 1.0
            && (is_parted(region) || loops.any(|around| differs(around.continues) || is_parted(around.entry)))
    }

    /// How many of the merged work-items one execution of a request serves, on average.
    pub fn sharers(&self, summary: &Summary, counts: &Counts, request: &Request) -> f64 {
        let address = &summary.code.addresses[request.address];
        if request.direction != Direction::Load || self.is_apart(summary, counts, address.region) {
            return 1.0;
        }
        if !summary.slice.inputs(address.offset).has_id(self.dimension) {
            return self.factor;
        }
        // Only neighbouring rows are merged. Along the first dimension, the merged work-items lie a warp apart.
        let spread = &counts.spreads[request.address];
        let row_stride = counts.item_stride(spread, 1);
        if self.dimension == 0 || row_stride == 0.0 {
            return 1.0;
        }
        // Where an unrolled loop walks a window of rows, the windows overlap in all but their ends.
        let mut loops = summary.loops_around(address.region).map(|id| id as usize).zip(&spread.loops);
        let window = loops.find(|&(id, &stride)| summary.code.is_unrolled[id] && stride == row_stride);
        let rows = window.map_or(1.0, |(id, _)| counts.loops[id].trips.max(1.0));
        self.factor * rows / (self.factor + rows - 1.0)
    }

    pub fn registers(&self, summary: &Summary) -> Registers {
        let carried = summary.live_values[self.dimension] as f64;
        let Registers { needed, wanted } = summary.code.registers;
        let each = (carried + LEAST_OWN_WORDS).max(OWN_REGISTER_SHARE * (needed - FIXED_WORDS));
        let further = (self.factor - 1.0) * each;
        Registers { needed: needed + further, wanted: wanted + further }
    }
}
