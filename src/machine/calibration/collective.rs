//! Fits the time of a broadcast or a gather, in the number of devices and the size.

use burn::module::{Module, Param};
use burn::optim::{AdamWConfig, GradientsParams};
use burn::tensor::Tensor;
use burn::tensor::activation::tanh;

use super::fit::non_negative_fit;
use crate::hardware::{CollectiveModel, SmallNetwork, linear_terms, neural_inputs};
use crate::model::learning_rate::schedule;
use crate::model::weights::{Weights, tensor, to_vec};

const UNITS: usize = 6;
const STEPS: usize = 2000;
const HOLD_OUT_EVERY: usize = 4;

/// One measured broadcast or gather.
#[derive(Clone, Copy)]
pub struct CollectivePoint {
    pub devices: usize,
    /// The bytes for each device.
    pub bytes: f64,
    pub seconds: f64,
}

/// Fits both models, and keeps the neural one only if it is better on points that neither saw.
pub fn fit_collective(points: &[CollectivePoint]) -> CollectiveModel {
    let mut training = Vec::new();
    let mut held_out = Vec::new();
    for (index, &point) in points.iter().enumerate() {
        if index % HOLD_OUT_EVERY == 2 {
            held_out.push(point);
        } else {
            training.push(point);
        }
    }
    let linear = linear_model(&training);
    let linear_error = mean_error(&linear, &held_out);
    let neural = CollectiveModel { neural: Some(fit_network(&training)), ..linear };
    let neural_error = mean_error(&neural, &held_out);
    CollectiveModel {
        neural: (neural_error < linear_error).then(|| fit_network(points)),
        held_out_errors: [linear_error, neural_error],
        ..linear_model(points)
    }
}

fn linear_model(points: &[CollectivePoint]) -> CollectiveModel {
    let rows: Vec<_> = points.iter().map(|point| (linear_terms(point.devices, point.bytes), point.seconds)).collect();
    CollectiveModel { linear: non_negative_fit(&rows), neural: None, held_out_errors: [0.0; 2] }
}

/// The mean distance between the logarithms of the modelled and the measured seconds.
fn mean_error(model: &CollectiveModel, points: &[CollectivePoint]) -> f64 {
    let errors = points.iter().map(|point| (model.seconds(point.devices, point.bytes) / point.seconds).ln().abs());
    errors.sum::<f64>() / points.len() as f64
}

#[derive(Module, Debug)]
struct Network {
    hidden: Param<Tensor<2>>,
    output: Param<Tensor<2>>,
    direct: Param<Tensor<2>>,
}

fn fit_network(points: &[CollectivePoint]) -> SmallNetwork {
    let mean = points.iter().map(|point| point.seconds.ln()).sum::<f64>() / points.len() as f64;
    let inputs = points.iter().flat_map(|point| neural_inputs(point.devices, point.bytes)).map(|input| input as f32);
    let inputs = tensor(inputs.collect(), [points.len(), 3]);
    let targets = tensor(points.iter().map(|point| (point.seconds.ln() - mean) as f32).collect(), [points.len(), 1]);
    let mut weights = Weights::fresh(1);
    let [hidden, output, direct] = [[3, UNITS], [UNITS, 1], [3, 1]].map(|shape| weights.matrix(shape, 1.0));
    let mut network = Network { hidden, output, direct }.train();
    let mut optimiser = AdamWConfig::new().init();
    for step in 0..STEPS {
        let outputs = tanh(inputs.clone().matmul(network.hidden.val())).matmul(network.output.val())
            + inputs.clone().matmul(network.direct.val());
        let loss = (outputs - targets.clone()).square().mean();
        let gradients = GradientsParams::from_grads(loss.backward(), &network);
        network = optimiser.step(0.05 * schedule(step, STEPS), network, gradients);
    }
    let [hidden, output, direct] = [network.hidden, network.output, network.direct].map(|matrix| to_vec(matrix.val()));
    SmallNetwork {
        units: (0..UNITS)
            .map(|unit| [hidden[unit], hidden[UNITS + unit], hidden[2 * UNITS + unit], output[unit]].map(f64::from))
            .collect(),
        direct: [f64::from(direct[0]) + mean, direct[1].into(), direct[2].into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(seconds: fn(f64, f64) -> f64) -> CollectiveModel {
        let mut points = Vec::new();
        for (devices, power) in itertools::iproduct!(1..=3, 8..27) {
            let bytes = f64::from(1 << power);
            points.push(CollectivePoint { devices, bytes, seconds: seconds(devices as f64, bytes) });
        }
        fit_collective(&points)
    }

    #[test]
    fn the_network_is_kept_only_where_it_wins() {
        assert!(fitted(|devices, bytes| 1e-5 * devices + devices * bytes / 8e9).neural.is_none());
        let curved = fitted(|devices, bytes| 1e-6 + (devices * bytes).powf(0.7) / 1e8);
        assert!(curved.neural.is_some());
        assert!((curved.seconds(2, 3e5) / (1e-6 + 6e5_f64.powf(0.7) / 1e8) - 1.0).abs() < 0.1);
    }
}
