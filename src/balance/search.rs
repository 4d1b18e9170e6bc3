//! Counts the reads of the two-stage search, by doing what `schedules.cl` does.

use super::matrix::Matrix;
use crate::rewrite::balance::{INTERPOLATIONS, Request, Schedule};

/// Past this many edges, evenly spaced groups stand for the rest.
const SAMPLED_EDGES: u64 = 1 << 18;

#[derive(Clone, Copy)]
struct Range {
    low: u32,
    high: u32,
    start: u32,
    end: u32,
}

/// Of the prefix sums, by all the work-items. Those of a group all read the same in the first stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reads {
    pub first_stage: f64,
    pub second_stage: f64,
}

pub fn reads(matrix: &Matrix, request: Request) -> Reads {
    let total = matrix.edges();
    let share = request.share(matrix.edges()).max(1);
    let lanes = request.group_size as usize;
    let guesses = if request.schedule == Schedule::TwoStageInterpolation { INTERPOLATIONS } else { 0 };
    let search = |range: &mut Range, edge: u32| {
        let mut probes = 0;
        while range.high - range.low > 1 {
            let width = range.high - range.low;
            let guess = || {
                (((edge - range.start) as f32 * width as f32 / (range.end - range.start) as f32) as u32)
                    .clamp(1, width - 1)
            };
            let row = range.low + if probes < guesses { guess() } else { width / 2 };
            match matrix.offsets[row as usize] {
                first if first <= edge => (range.low, range.start) = (row, first),
                first => (range.high, range.end) = (row, first),
            }
            probes += 1;
        }
        f64::from(probes)
    };
    let mut reads = Reads::default();
    let mut sampled = 0;
    for from in (0..total).step_by((share * total.div_ceil(SAMPLED_EDGES).max(1)) as usize) {
        let (from, to) = (from as u32, (from + share).min(total) as u32);
        let all = Range { low: 0, high: matrix.rows() as u32, start: 0, end: total as u32 };
        let mut head = all;
        let mut probes = search(&mut head, from);
        let mut tail = Range { low: head.low, start: head.start, ..all };
        probes += search(&mut tail, to - 1);
        reads.first_stage += probes * lanes as f64;
        let mut ranges = vec![head; lanes];
        for (edge, lane) in (from..to).zip((0..lanes).cycle()) {
            (ranges[lane].high, ranges[lane].end) = (tail.high, tail.end);
            reads.second_stage += search(&mut ranges[lane], edge);
        }
        sampled += to - from;
    }
    let scale = total as f64 / f64::from(sampled.max(1));
    Reads { first_stage: reads.first_stage * scale, second_stage: reads.second_stage * scale }
}
