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
            (0..N).for_each(|j| products[i][j] += terms[i] * terms[j] / (seconds * seconds));
        }
    }
    for i in (0..N).cycle().take(2000 * N).filter(|&i| products[i][i] > 0.0) {
        let explained: f64 = (0..N).map(|j| products[i][j] * weights[j]).sum();
        weights[i] = (weights[i] + (targets[i] - explained) / products[i][i]).max(0.0);
    }
    weights
}

/// Finds the breakpoints of a link from the seconds of copies of rising size.
pub fn fit_link(points: &[(u64, f64)]) -> Vec<Segment> {
    let line = |start: usize, end: usize| {
        let rows: Vec<_> = points[start..end].iter().map(|&(bytes, seconds)| ([1.0, bytes as f64], seconds)).collect();
        let [latency_seconds, per_byte] = non_negative_fit(&rows);
        let error: f64 = rows
            .iter()
            .map(|([_, bytes], seconds)| ((latency_seconds + per_byte * bytes) / seconds - 1.0).powi(2))
            .sum();
        let from_bytes = if start == 0 { 0 } else { points[start].0 };
        (error + SEGMENT_PENALTY, Segment { from_bytes, latency_seconds, bandwidth: 1.0 / per_byte.max(1e-15) })
    };
    // The best way to cover the points before each index.
    let mut best: Vec<Option<(f64, Vec<Segment>)>> = vec![Some((0.0, Vec::new()))];
    for end in 1..=points.len() {
        let extended = (0..(end + 1).saturating_sub(LEAST_POINTS.min(points.len()))).filter_map(|start| {
            let (cost, segments) = best[start].as_ref().filter(|(_, segments)| segments.len() < MOST_SEGMENTS)?;
            let (own, segment) = line(start, end);
            Some((cost + own, [&segments[..], &[segment]].concat()))
        });
        best.push(extended.min_by(|a, b| a.0.total_cmp(&b.0)));
    }
    best.pop().flatten().unwrap_or_default().1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(seconds: impl Fn(f64) -> f64) -> Vec<Segment> {
        fit_link(
            &(6..26)
                .map(|power| (1 << power, seconds(f64::from(1 << power)) * (1.0 + 0.01 * f64::from(power % 3))))
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn a_breakpoint_is_found_where_there_is_one_and_only_there() {
        assert_eq!(fitted(|bytes| 1e-5 + bytes / 6e9).len(), 1);
        let segments = fitted(|bytes| if bytes < 60_000.0 { 2e-6 + bytes / 1e9 } else { 1e-4 + bytes / 8e9 });
        assert_eq!(segments.iter().map(|segment| segment.from_bytes).collect::<Vec<_>>(), [0, 65536]);
        assert!(
            (segments[1].bandwidth / 8e9 - 1.0).abs() < 0.03 && (segments[0].latency_seconds / 2e-6 - 1.0).abs() < 0.03
        );
    }
}
