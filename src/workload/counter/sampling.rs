//! Samples of one variable, and how far a sum over them may be from the true one.

use std::ops::{Add, Mul, Sub};

use rand::RngExt;
use rand::rngs::SmallRng;

use crate::workload::operations::{Operation, Tally};

/// With fewer parts than this, their differences say too little about the error.
const LEAST_PARTS: usize = 8;
/// From this many pairs on, the strata narrow toward the two ends.
const LEAST_PAIRS_TO_NARROW: u64 = 64;

/// One value of a variable, and how many it stands for.
#[derive(Clone, Copy)]
pub struct Sample {
    pub value: u64,
    pub weight: f64,
}

/// A stratified sample of `0..extent`, in order.
///
/// The two ends stand for themselves, since kernels treat them specially. The rest come in mirrored
/// pairs, which makes any linear trend exact. Each pair has a random place in its stratum, so that
/// the sample cannot fall in step with a period of the kernel.
pub fn sample(extent: u64, samples: u64, random: &mut SmallRng) -> Vec<Sample> {
    if samples < 2 {
        return vec![Sample { value: random.random_range(0..extent), weight: extent as f64 }];
    }
    let has_ends = samples >= 4;
    let pairs = samples / 2 - u64::from(has_ends);
    let mut lower = Vec::with_capacity(samples as usize);
    if has_ends {
        lower.push(Sample { value: 0, weight: 1.0 });
    }
    let middle = extent as f64 / 2.0;
    let mut start = lower.len() as f64;
    let mut add_stratum = |start: f64, weight: f64| {
        lower.push(Sample { value: (start + random.random::<f64>() * weight) as u64, weight });
    };
    // Work such as `n / (i + 1)` lies mostly near one end, so a large sample looks closer there.
    if pairs >= LEAST_PAIRS_TO_NARROW {
        let growth = (LEAST_PAIRS_TO_NARROW as f64 / pairs as f64).min(0.25);
        loop {
            let width = (start * growth).floor().max(1.0);
            if width >= (middle - start) / pairs as f64 {
                break;
            }
            add_stratum(start, width);
            start += width;
        }
    }
    let width = (middle - start) / pairs as f64;
    for pair in 0..pairs {
        add_stratum(start + pair as f64 * width, width);
    }
    for index in (0..lower.len()).rev() {
        lower.push(Sample { value: extent - 1 - lower[index].value, ..lower[index] });
    }
    lower
}

/// The totals whose error is followed, in the order of [`Figures::NAMES`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures(pub [f64; 4]);

impl Figures {
    pub const NAMES: [&str; 4] = ["instructions", "floating-point operations", "bytes read", "bytes written"];

    pub fn of(work: &Tally) -> Figures {
        Figures([
            work[Operation::Instruction],
            work.flops() + work.math_calls(),
            work[Operation::GlobalReadBytes],
            work[Operation::GlobalWriteBytes],
        ])
    }

    pub fn squared(self) -> Figures {
        self.with(self, |a, b| a * b)
    }

    pub fn with(self, other: Figures, join: impl Fn(f64, f64) -> f64) -> Figures {
        Figures(std::array::from_fn(|index| join(self.0[index], other.0[index])))
    }
}

impl Add for Figures {
    type Output = Figures;

    fn add(self, other: Figures) -> Figures {
        self.with(other, f64::add)
    }
}

impl Sub for Figures {
    type Output = Figures;

    fn sub(self, other: Figures) -> Figures {
        self.with(other, f64::sub)
    }
}

impl Mul<f64> for Figures {
    type Output = Figures;

    fn mul(self, factor: f64) -> Figures {
        Figures(self.0.map(|figure| figure * factor))
    }
}

/// A sum in progress, and the variance that sampling has given it.
#[derive(Clone, Copy, Default)]
pub struct RunningSum {
    pub total: Figures,
    pub variance: Figures,
    /// Some of the variance is only the worst case, since a sample was too small to tell.
    pub is_loose: bool,
}

/// What one part of a split added to the total.
pub struct Contribution {
    pub weight: f64,
    pub amount: Figures,
}

impl RunningSum {
    /// Adds the variance of a split into single values. `before` is the sum as it was ahead of the split.
    /// The errors within parts that were themselves sampled show in the differences between them.
    pub fn add_split(&mut self, before: &RunningSum, parts: &[Contribution]) {
        let is_sample = parts.iter().any(|part| part.weight != 1.0);
        if is_sample && parts.len() >= LEAST_PARTS {
            self.variance = self.variance + variance_between_neighbours(parts, |weight| weight != 1.0);
        } else if is_sample {
            for part in parts.iter().filter(|part| part.weight != 1.0) {
                self.variance = self.variance + part.amount.squared();
            }
            self.is_loose = true;
        } else if self.is_loose && parts.len() >= LEAST_PARTS {
            let between = before.variance + variance_between_neighbours(parts, |_| true);
            self.variance = self.variance.with(between, f64::min);
            self.is_loose = false;
        }
        self.is_loose |= before.is_loose;
    }
}

/// Neighbouring pairs of a sample differ about as much as two draws from one stratum would.
fn variance_between_neighbours(parts: &[Contribution], counts: impl Fn(f64) -> bool) -> Figures {
    let mut variance = Figures::default();
    let mut previous: Option<(f64, Figures)> = None;
    for (lower, upper) in parts.iter().zip(parts.iter().rev()).take(parts.len().div_ceil(2)) {
        if !counts(lower.weight) {
            continue;
        }
        let density = (lower.amount + upper.amount) * lower.weight.recip();
        if let Some((previous_weight, previous_density)) = previous {
            variance = variance + (density - previous_density).squared() * (lower.weight * previous_weight / 2.0);
        }
        previous = Some((lower.weight, density));
    }
    variance
}
