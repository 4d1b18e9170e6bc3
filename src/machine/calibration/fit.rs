//! Linear models of measured times. Times span many powers of ten, so errors are relative.

use crate::hardware::Segment;

const MOST_SEGMENTS: usize = 4;
const LEAST_POINTS: usize = 3;
/// A further segment must remove this much squared relative error.
const SEGMENT_PENALTY: f64 = 0.03;

/// The weights, none negative, whose sum of each row's terms is closest to its seconds. By coordinate descent.
pub fn non_negative_fit<const N: usize>(rows: &[([f64; N], f64)]) -> [f64; N] {
    let mut products = [[0.0; N]; N];
    let mut targets = [0.0; N];
    let mut weights = [0.0; N];
    for (terms, seconds) in rows {
        for i in 0..N {
            targets[i] += terms[i] / seconds;
            for j in 0..N {
                products[i][j] += terms[i] * terms[j] / (seconds * seconds);
            }
        }
    }
    for i in (0..N).cycle().take(2000 * N).filter(|&i| products[i][i] > 0.0) {
        let explained: f64 = (0..N).map(|j| products[i][j] * weights[j]).sum();
        weights[i] = (weights[i] + (targets[i] - explained) / products[i][i]).max(0.0);
    }
    weights
}

/// Segments that together describe a run of copies.
#[derive(Default)]
struct Cover {
    segments: Vec<Segment>,
    /// The squared relative errors, and a penalty for each segment.
    cost: f64,
}

/// Finds the breakpoints of a link from the bytes and seconds of copies of rising size.
pub fn fit_link(points: &[(u64, f64)]) -> Vec<Segment> {
    let least_points = LEAST_POINTS.min(points.len());
    // The best cover of the points before each index.
    let mut best = vec![Some(Cover::default())];
    for end in 1..=points.len() {
        let starts = 0..(end + 1).saturating_sub(least_points);
        let covers = starts.filter_map(|start| best[start].as_ref()?.followed_by(&points[start..end]));
        best.push(covers.min_by(|a, b| a.cost.total_cmp(&b.cost)));
    }
    best.pop().flatten().unwrap_or_default().segments
}

impl Cover {
    /// Adds a segment that is fitted to `points`, if there is room for one.
    fn followed_by(&self, points: &[(u64, f64)]) -> Option<Cover> {
        if self.segments.len() >= MOST_SEGMENTS {
            return None;
        }
        let rows: Vec<_> = points.iter().map(|&(bytes, seconds)| ([1.0, bytes as f64], seconds)).collect();
        let [latency_seconds, per_byte] = non_negative_fit(&rows);
        let errors = rows.iter().map(|([_, bytes], seconds)| (latency_seconds + per_byte * bytes) / seconds - 1.0);
        let segment_cost = errors.map(|error| error.powi(2)).sum::<f64>() + SEGMENT_PENALTY;

        let from_bytes = if self.segments.is_empty() { 0 } else { points[0].0 };
        let mut segments = self.segments.clone();
        segments.push(Segment { from_bytes, latency_seconds, bandwidth: 1.0 / per_byte.max(1e-15) });
        Some(Cover { segments, cost: self.cost + segment_cost })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(seconds: impl Fn(f64) -> f64) -> Vec<Segment> {
        let noise = |power: i32| 1.0 + 0.01 * f64::from(power % 3);
        let points = (6..26).map(|power| (1 << power, seconds(f64::from(1 << power)) * noise(power)));
        fit_link(&points.collect::<Vec<_>>())
    }

    #[test]
    fn a_breakpoint_is_found_where_there_is_one_and_only_there() {
        assert_eq!(fitted(|bytes| 1e-5 + bytes / 6e9).len(), 1);
        let segments = fitted(|bytes| if bytes < 60_000.0 { 2e-6 + bytes / 1e9 } else { 1e-4 + bytes / 8e9 });
        assert_eq!(segments.iter().map(|segment| segment.from_bytes).collect::<Vec<_>>(), [0, 65536]);
        assert!((segments[1].bandwidth / 8e9 - 1.0).abs() < 0.03);
        assert!((segments[0].latency_seconds / 2e-6 - 1.0).abs() < 0.03);
    }
}
