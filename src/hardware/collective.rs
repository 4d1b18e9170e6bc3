//! The time to copy between the host and several devices at once.

use serde::{Deserialize, Serialize};

/// A fitted network may run away far from the sizes that were measured.
const MAX_SLOWDOWN: f64 = 1000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Collectives {
    pub broadcast: CollectiveModel,
    pub gather: CollectiveModel,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CollectiveModel {
    /// Seconds for each of [`linear_terms`].
    pub linear: [f64; 4],
    /// Present only where it beat the linear model on held-out points.
    pub neural: Option<SmallNetwork>,
    /// The mean error of the logarithm on those points, of the linear and of the neural model.
    pub held_out_errors: [f64; 2],
}

/// One hidden layer from [`neural_inputs`] to the logarithm of the seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SmallNetwork {
    /// For each unit: a weight for each input, and then the weight of its `tanh` in the output.
    pub units: Vec<[f64; 4]>,
    /// The inputs' own weights in the output.
    pub direct: [f64; 3],
}

/// `bytes` go to or from each device.
pub fn linear_terms(devices: usize, bytes: f64) -> [f64; 4] {
    [1.0, devices as f64, bytes, devices as f64 * bytes]
}

pub fn neural_inputs(devices: usize, bytes: f64) -> [f64; 3] {
    [1.0, (devices as f64).ln(), (bytes.max(1.0).ln() - 12.0) / 4.0]
}

impl CollectiveModel {
    pub fn seconds(&self, devices: usize, bytes: f64) -> f64 {
        let Some(network) = &self.neural else { return dot(&self.linear, &linear_terms(devices, bytes)) };
        let inputs = neural_inputs(devices, bytes);
        let of_units: f64 = network.units.iter().map(|unit| unit[3] * dot(unit, &inputs).tanh()).sum();
        (dot(&network.direct, &inputs) + of_units).exp()
    }

    /// The time of a copy that takes `alone` on an idle host, while this many devices copy the same way.
    /// The count includes its own device, and need not be whole.
    pub fn seconds_among(&self, devices: f64, bytes: f64, alone: f64) -> f64 {
        let with_whole = |devices: f64| {
            if devices < 2.0 {
                alone
            } else {
                self.seconds(devices as usize, bytes).max(alone).min(alone * MAX_SLOWDOWN)
            }
        };
        let fewer = with_whole(devices.floor());
        fewer + devices.fract() * (with_whole(devices.ceil()) - fewer)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
