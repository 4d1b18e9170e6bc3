//! What one instruction of one warp asks of memory, from the addresses of its lanes.

use itertools::Itertools;

use crate::hardware::reuse::Lattice;
use crate::workload::{Request, Spread, Stride};

const BANK_BYTES: i64 = 4;

/// The addresses of a warp's lanes. A lane that is not active has none.
#[derive(Clone, Copy)]
pub struct Warp<'a> {
    pub lanes: &'a [Option<i64>],
    /// This is added to each.
    pub shift: i64,
    /// The bytes that each lane moves.
    pub width: u64,
}

impl<'a> Warp<'a> {
    pub fn of(request: &Request, spread: &'a Spread) -> Self {
        Warp { lanes: &spread.lanes, shift: request.span.start, width: request.width }
    }

    /// This one, and those of its group that lie across the rows in another way.
    pub fn all_of(request: &'a Request, spread: &'a Spread) -> impl Iterator<Item = Self> {
        spread.sampled_warps().map(|lanes| Warp { lanes, ..Warp::of(request, spread) })
    }

    /// How many aligned blocks of this size it touches.
    pub fn blocks(&self, block_bytes: u64) -> f64 {
        blocks(&self.places(), self.width, block_bytes)
    }

    pub fn active_lanes(&self) -> f64 {
        self.lanes.iter().flatten().count() as f64
    }

    /// The different addresses, in order.
    pub fn places(&self) -> Vec<i64> {
        let mut places: Vec<i64> = self.lanes.iter().flatten().map(|lane| lane.wrapping_add(self.shift)).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The most lanes that have one address.
    pub fn most_at_one_place(&self) -> f64 {
        let runs = self.lanes.iter().flatten().sorted_unstable().dedup_with_count();
        runs.map(|(count, _)| count).max().unwrap_or(1) as f64
    }

    /// The passes that local memory takes, where each of its banks gives one word in a pass.
    ///
    /// Lanes that want the same word share it. Wide accesses are served a part of the warp at a time.
    pub fn bank_passes(&self, banks: u32) -> f64 {
        let words = (self.width as usize).div_ceil(BANK_BYTES as usize);
        let mut served = (banks as usize / words).max(1);
        if words > 1 && self.is_in_pairs() {
            served *= 2;
        }
        let mut passes = 0;
        let mut wanted: Vec<(i64, i64)> = Vec::with_capacity(served);
        for part in self.lanes.chunks(served) {
            // Wide accesses are aligned, so two that meet in one bank meet in all of theirs.
            let slots = part.iter().flatten().map(|lane| lane.wrapping_add(self.shift) / BANK_BYTES / words as i64);
            wanted.clear();
            wanted.extend(slots.map(|slot| (slot.rem_euclid((i64::from(banks) / words as i64).max(1)), slot)));
            wanted.sort_unstable();
            wanted.dedup();
            passes += wanted.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).max().unwrap_or(0);
        }
        passes.max(1) as f64
    }

    /// The passes that it takes to hand the lanes their words, wherever those come from.
    pub fn return_passes(&self, bytes_per_pass: f64) -> f64 {
        let sharing = if self.width > BANK_BYTES as u64 && self.is_in_pairs() { 2.0 } else { 1.0 };
        (self.active_lanes() * self.width as f64 / bytes_per_pass / sharing).ceil().max(1.0)
    }

    /// Whether each lane has the address of its neighbour, or each that of the lane after its neighbour.
    fn is_in_pairs(&self) -> bool {
        [1, 2].into_iter().any(|distance| {
            self.lanes.iter().enumerate().all(|(lane, address)| {
                let partner = self.lanes.get(lane ^ distance).copied().flatten();
                address.is_none() || partner.is_none() || *address == partner
            })
        })
    }
}

/// How many aligned blocks of this size hold the sorted places' first `width` bytes.
pub fn blocks(places: &[i64], width: u64, block_bytes: u64) -> f64 {
    let block = |address: i64| address.div_euclid(block_bytes as i64);
    let mut count = 0;
    let mut next_new = i64::MIN;
    for &place in places {
        let last = block(place.saturating_add_unsigned(width.max(1) - 1));
        count += last.saturating_add(1).saturating_sub(block(place).max(next_new)).max(0);
        next_new = next_new.max(last.saturating_add(1));
    }
    count as f64
}

/// The sorted places as runs of equal length at an even pitch, where each place stands for `span` bytes.
pub fn lattice(places: &[i64], span: f64, sector: f64) -> Lattice {
    let is_near = |a: &i64, b: &i64| (*b as f64 - *a as f64) <= span.max(sector);
    let mut runs = 0.0;
    let mut bytes = 0.0;
    let mut pitch = f64::MAX;
    let mut previous = None;
    for run in places.chunk_by(is_near) {
        let start = run[0] as f64;
        runs += 1.0;
        bytes += run[run.len() - 1] as f64 - start + span;
        if let Some(previous_start) = previous {
            pitch = pitch.min(start - previous_start);
        }
        previous = Some(start);
    }
    let mut lattice = Lattice::run(bytes / f64::max(runs, 1.0), sector);
    lattice.add(Stride { bytes: pitch, count: runs });
    lattice
}
