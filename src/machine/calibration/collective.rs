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

/// The number of devices, the bytes for each, and the seconds.
pub type CollectivePoint = (usize, f64, f64);

/// Fits both models, and keeps the neural one only if it is better on points that neither saw.
pub fn fit_collective(points: &[CollectivePoint]) -> CollectiveModel {
    let part = |held_out: bool| -> Vec<CollectivePoint> {
        points
            .iter()
            .enumerate()
            .filter(|(index, _)| (index % HOLD_OUT_EVERY == 2) == held_out)
            .map(|(_, &point)| point)
            .collect()
    };
    let model = |points: &[CollectivePoint], is_neural: bool| CollectiveModel {
        linear: non_negative_fit(
            &points
                .iter()
                .map(|&(devices, bytes, seconds)| (linear_terms(devices, bytes), seconds))
                .collect::<Vec<_>>(),
        ),
        neural: is_neural.then(|| fit_network(points)),
        held_out_errors: [0.0; 2],
    };
    let training = part(false);
    let held_out = part(true);
    let held_out_errors = [false, true].map(|is_neural| {
        let model = model(&training, is_neural);
        held_out
            .iter()
            .map(|&(devices, bytes, seconds)| (model.seconds(devices, bytes) / seconds).ln().abs())
            .sum::<f64>()
            / held_out.len() as f64
    });
    CollectiveModel { held_out_errors, ..model(points, held_out_errors[1] < held_out_errors[0]) }
}

#[derive(Module, Debug)]
struct Network {
    hidden: Param<Tensor<2>>,
    output: Param<Tensor<2>>,
    direct: Param<Tensor<2>>,
}

fn fit_network(points: &[CollectivePoint]) -> SmallNetwork {
    let mean = points.iter().map(|point| point.2.ln()).sum::<f64>() / points.len() as f64;
    let inputs = points.iter().flat_map(|&(devices, bytes, _)| neural_inputs(devices, bytes)).map(|input| input as f32);
    let inputs = tensor(inputs.collect(), [points.len(), 3]);
    let targets = tensor(points.iter().map(|point| (point.2.ln() - mean) as f32).collect(), [points.len(), 1]);
    let mut weights = Weights::fresh(1);
    let [hidden, output, direct] = [[3, UNITS], [UNITS, 1], [3, 1]].map(|shape| weights.matrix(shape, 1.0));
    let mut network = Network { hidden, output, direct }.train();
    let mut optimiser = AdamWConfig::new().init();
    for step in 0..STEPS {
        let outputs = tanh(inputs.clone().matmul(network.hidden.val())).matmul(network.output.val())
            + inputs.clone().matmul(network.direct.val());
        let gradients = GradientsParams::from_grads((outputs - targets.clone()).square().mean().backward(), &network);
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
        let points = itertools::iproduct!(1..=3, 8..27).map(|(devices, power)| (devices, f64::from(1 << power)));
        fit_collective(
            &points.map(|(devices, bytes)| (devices, bytes, seconds(devices as f64, bytes))).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn the_network_is_kept_only_where_it_wins() {
        assert!(fitted(|devices, bytes| 1e-5 * devices + devices * bytes / 8e9).neural.is_none());
        let curved = fitted(|devices, bytes| 1e-6 + (devices * bytes).powf(0.7) / 1e8);
        assert!(
            curved.neural.is_some() && (curved.seconds(2, 3e5) / (1e-6 + 6e5_f64.powf(0.7) / 1e8) - 1.0).abs() < 0.1
        );
    }
}
