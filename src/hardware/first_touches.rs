//! The bytes that a launch touches at all. They come from main memory unless a cache still has them from before.

use itertools::Itertools;

use super::reuse::Misses;
use crate::workload::{Counts, Direction, Request, STAND_IN_BITS, Summary};

pub struct FirstTouches {
    /// For each buffer: what its reads and what its writes touch for the first time, each request on its own.
    claimed: Vec<[f64; 2]>,
    sizes: Vec<f64>,
}

/// The buffer of a request, and whether it writes.
pub fn key(summary: &Summary, request: &Request) -> Option<(usize, bool)> {
    let buffer = summary.code.addresses[request.address].memory.buffer()?;
    Some((buffer, request.direction != Direction::Load))
}

/// The bytes from the first that a request touches to the last, and at least a sector.
pub fn extent(summary: &Summary, counts: &Counts, request: &Request, sector: f64) -> f64 {
    let span = request.span_bytes();
    let address = &summary.code.addresses[request.address];
    let mut bytes = request.access.map_or(counts.items * span, |access| {
        let of_buffer = counts.buffers[summary.accesses[access].buffer].bytes;
        (counts.accesses[access].extent + span).min(of_buffer)
    });
    if address.is_indirect {
        // What data indexes is taken to be as large as the largest buffer, if it is touched that often.
        let largest = counts.buffers.iter().map(|buffer| buffer.bytes).fold(0.0, f64::max);
        bytes = bytes.max(largest.min(counts.regions[address.region].executions * span));
    }
    // A few lanes seldom show the whole of a small table.
    let of_table = reach_of_data(summary, counts, request).map_or(f64::INFINITY, |reach| {
        // An index that is as wide as the made-up data shows no bound, and may reach the whole of its buffer.
        let is_unbounded = reach > f64::from(1 << (STAND_IN_BITS - 1)) * request.width as f64;
        let buffer = address.memory.buffer().filter(|_| is_unbounded);
        buffer.map_or(0.0, |buffer| counts.buffers[buffer].bytes).max(2.0 * reach)
    });
    bytes.min(of_table).max(sector)
}

/// The bytes that an index made of data can reach, where the lanes of the sampled warp show that to be few.
pub fn reach_of_data(summary: &Summary, counts: &Counts, request: &Request) -> Option<f64> {
    if !summary.code.addresses[request.address].is_indirect {
        return None;
    }
    let spread = &counts.spreads[request.address];
    let (first, last) = spread.lanes.iter().flatten().minmax().into_option()?;
    let reach = (*last as f64 - *first as f64) + request.width as f64;
    let goes_on = spread.groups.iter().chain(&spread.loops).any(|&stride| stride > reach);
    (first < last && !goes_on).then_some(reach)
}

impl FirstTouches {
    pub fn new<'a>(
        summary: &Summary,
        counts: &Counts,
        sector: f64,
        requests: impl Iterator<Item = (&'a Request, &'a Misses)>,
    ) -> FirstTouches {
        let mut claimed = vec![[0.0; 2]; counts.buffers.len()];
        let mut sizes: Vec<f64> = counts.buffers.iter().map(|buffer| buffer.bytes + sector).collect();
        for (request, misses) in requests {
            let Some((buffer, writes)) = key(summary, request) else { continue };
            claimed[buffer][usize::from(writes)] += misses.first;
            sizes[buffer] = sizes[buffer].max(extent(summary, counts, request, sector));
        }
        FirstTouches { claimed, sizes }
    }

    pub fn bytes(&self) -> f64 {
        self.claimed.iter().zip(&self.sizes).map(|(claimed, &size)| claimed[0].max(claimed[1]).min(size)).sum()
    }

    /// The share of a request's first touches that no other request has made.
    /// Requests of different shapes may touch the same bytes, and a buffer has only so many.
    pub fn new_share(&self, summary: &Summary, request: &Request) -> f64 {
        let Some((buffer, writes)) = key(summary, request) else { return 1.0 };
        (self.sizes[buffer] / self.claimed[buffer][usize::from(writes)].max(1.0)).min(1.0)
    }
}
