//! What the errors on unseen programs say of a head: how far to trust its corrections, and how wide its intervals are.

use itertools::Itertools;

use super::examples::{TimeExample, weights};
use crate::hardware::DeviceKind;
use crate::model::interval::{Miss, Spread};
use crate::model::time_head::{Forecast, TimeHead};
use crate::train::recipe::FamilyWeights;

/// The shares of a head's corrections that are tried. Its members must still be able to disagree, so none is zero.
const TRUSTS: [f64; 10] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
/// An error of the logarithm counts in full up to this, and ever less beyond.
const TYPICAL_ERROR: f64 = 0.3;

/// A prediction for a launch that the network did not see.
#[derive(Clone)]
pub struct TimeAnswer<'a> {
    pub example: TimeExample<'a>,
    pub forecast: Forecast,
}

#[derive(Clone, Copy)]
pub struct HeadCalibration {
    /// The share of the corrections that is kept. It is small where a head has mostly learned its programs by heart.
    pub trust: f64,
    spread: Spread,
}

impl HeadCalibration {
    /// For one kind of device. Only launches that may be fitted on count.
    pub fn fit<'a, 'b: 'a>(
        answers: impl Iterator<Item = &'a TimeAnswer<'b>>,
        kind: DeviceKind,
        of_families: &FamilyWeights,
    ) -> HeadCalibration {
        let counts = |example: &TimeExample| example.set.is_fitted() && example.timed.is_long_enough();
        let answers = answers.filter(|answer| answer.example.device.kind == kind && counts(&answer.example));
        let answers = answers.collect_vec();
        let weights = weights(&answers.iter().map(|answer| &answer.example).collect_vec(), of_families);
        let misses = |trust: f64| -> Vec<Miss> {
            let each = answers.iter().zip(&weights);
            each.map(|(answer, &weight)| answer.example.miss(&answer.trusted(trust), weight)).collect()
        };
        let loss = |trust: f64| -> f64 {
            misses(trust).iter().map(|miss| miss.weight * (miss.error.abs() / TYPICAL_ERROR).ln_1p()).sum()
        };
        // Without answers all losses are equal, and the whole correction stays.
        let trust = TRUSTS.into_iter().rev().min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(1.0);
        let kernels = answers.iter().map(|answer| &answer.example.timed.name).unique().count();
        let start = Spread::default();
        HeadCalibration { trust, spread: Spread::fit(start, &misses(trust)).held_near(&start, kernels as f64) }
    }

    pub fn of_head(&self, head: &TimeHead) -> TimeHead {
        let mut head = head.trusted(self.trust as f32);
        head.layout.spread = self.spread;
        head
    }

    /// What the answer's head would have said after [`HeadCalibration::of_head`].
    pub fn of_answer<'a>(&self, answer: &TimeAnswer<'a>) -> TimeAnswer<'a> {
        let half_width = self.spread.half_width(&answer.forecast.doubts);
        TimeAnswer { example: answer.example.clone(), forecast: Forecast { half_width, ..answer.trusted(self.trust) } }
    }
}

impl TimeAnswer<'_> {
    fn trusted(&self, trust: f64) -> Forecast {
        Forecast { parts: self.example.input.parts.toward(self.forecast.parts, trust), ..self.forecast }
    }
}
