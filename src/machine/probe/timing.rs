//! When a measurement has been repeated enough.

use std::time::Instant;

const LEAST_RUNS: usize = 3;
const ENOUGH_RUNS: usize = 5;
const MOST_RUNS: usize = 200;
/// The median is stable when its standard error is below this share of it.
const STABLE: f64 = 0.01;

/// Repeats `run` until the median of its first figure is stable, or `most_seconds` have passed.
pub fn repeat<const N: usize, E>(
    most_seconds: f64,
    mut run: impl FnMut() -> Result<[f64; N], E>,
) -> Result<[Samples; N], E> {
    let start = Instant::now();
    let mut samples = [const { Samples(Vec::new()) }; N];
    loop {
        for (samples, value) in samples.iter_mut().zip(run()?) {
            samples.0.insert(samples.0.partition_point(|&earlier| earlier < value), value);
        }
        let runs = samples[0].runs();
        let is_stable = runs >= ENOUGH_RUNS && samples[0].spread() / (runs as f64).sqrt() < STABLE;
        if is_stable || runs >= MOST_RUNS || runs >= LEAST_RUNS && start.elapsed().as_secs_f64() > most_seconds {
            return Ok(samples);
        }
    }
}

/// Measured values, in rising order.
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn runs(&self) -> usize {
        self.0.len()
    }

    pub fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }

    pub fn spread(&self) -> f64 {
        (self.0[self.0.len() * 3 / 4] - self.0[self.0.len() / 4]) / self.median().max(f64::MIN_POSITIVE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs_and_median(values: &[f64]) -> (usize, f64) {
        let mut values = values.iter().cycle();
        let [samples] = repeat(f64::MAX, || values.next().map(|&value| [value]).ok_or(())).unwrap();
        (samples.runs(), samples.median())
    }

    #[test]
    fn noisy_times_are_repeated_longer_and_an_outlier_does_not_move_the_median() {
        assert_eq!(runs_and_median(&[1.0, 1.0, 50.0, 1.0, 1.0]), (5, 1.0));
        assert!(runs_and_median(&[0.95, 1.0, 1.05]).0 > 50);
    }
}
