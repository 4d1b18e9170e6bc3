//! Counts the reads of the two-stage search, by doing what `schedules.cl` does.

use super::matrix::Matrix;
use crate::rewrite::balance::{INTERPOLATIONS, Request, Schedule};

/// Past this many edges, evenly spaced groups stand for the rest.
const SAMPLED_EDGES: u64 = 1 << 18;

/// The rows `low..high` that a search has left, which hold the edges `start..end`.
#[derive(Clone, Copy)]
struct RowRange {
    low: u32,
    high: u32,
    start: u32,
    end: u32,
}

/// The reads of the prefix sums, by all the work-items. Those of a group all read the same in the first stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reads {
    pub first_stage: f64,
    pub second_stage: f64,
}

impl RowRange {
    /// Narrows the range to the row of an edge, and gives the number of probes. The first `guesses` interpolate.
    fn narrow_to(&mut self, edge: u32, matrix: &Matrix, guesses: u32) -> f64 {
        let mut probes = 0;
        while self.high - self.low > 1 {
            let width = self.high - self.low;
            let step = if probes < guesses {
                let guess = (edge - self.start) as f32 * width as f32 / (self.end - self.start) as f32;
                (guess as u32).clamp(1, width - 1)
            } else {
                width / 2
            };
            let row = self.low + step;
            let first_edge = matrix.offsets[row as usize];
            if first_edge <= edge {
                self.low = row;
                self.start = first_edge;
            } else {
                self.high = row;
                self.end = first_edge;
            }
            probes += 1;
        }
        f64::from(probes)
    }
}

pub fn reads(matrix: &Matrix, request: Request) -> Reads {
    let total = matrix.edges();
    let share = request.share(total).max(1);
    let lanes = request.group_size as usize;
    let guesses = if request.schedule == Schedule::TwoStageInterpolation { INTERPOLATIONS } else { 0 };
    let all = RowRange { low: 0, high: matrix.rows() as u32, start: 0, end: total as u32 };
    let mut reads = Reads::default();
    let mut sampled = 0;
    let sample_step = share * total.div_ceil(SAMPLED_EDGES).max(1);
    for from in (0..total).step_by(sample_step as usize) {
        let edges = from as u32..(from + share).min(total) as u32;
        let mut head = all;
        let mut probes = head.narrow_to(edges.start, matrix, guesses);
        let mut tail = RowRange { low: head.low, start: head.start, ..all };
        probes += tail.narrow_to(edges.end - 1, matrix, guesses);
        reads.first_stage += probes * lanes as f64;

        // Each lane searches from the row of its last edge to the group's last row.
        let mut ranges = vec![head; lanes];
        for (edge, lane) in edges.clone().zip((0..lanes).cycle()) {
            ranges[lane].high = tail.high;
            ranges[lane].end = tail.end;
            reads.second_stage += ranges[lane].narrow_to(edge, matrix, guesses);
        }
        sampled += edges.end - edges.start;
    }
    let scale = total as f64 / f64::from(sampled.max(1));
    Reads { first_stage: reads.first_stage * scale, second_stage: reads.second_stage * scale }
}
