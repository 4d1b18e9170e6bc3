//! The predicted times in an answer.

use serde::Serialize;
use utoipa::ToSchema;

use super::rounded;
use crate::advice;

/// A device that is missing, or that cannot run the launch, is null.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Times {
    pub cpu: Option<Time>,
    pub gpu: Option<Time>,
}

/// In seconds.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Time {
    /// From enqueueing to finishing, with the data in place.
    pub seconds: f64,
    /// Four of five real times lie between `low` and `high`.
    pub low: f64,
    pub high: f64,
    /// The part of `seconds` that starting takes.
    pub launch: f64,
    /// Moving the data there and back, which comes on top. Zero for resident data.
    pub copies: f64,
}

impl From<&advice::Times> for Times {
    fn from(times: &advice::Times) -> Self {
        Times { cpu: times.cpu.map(Time::from), gpu: times.gpu.map(Time::from) }
    }
}

impl From<advice::PredictedTime> for Time {
    fn from(time: advice::PredictedTime) -> Self {
        let [seconds, low, high, launch, copies] =
            [time.seconds, time.low, time.high, time.launch, time.copies].map(rounded);
        Time { seconds, low, high, launch, copies }
    }
}
