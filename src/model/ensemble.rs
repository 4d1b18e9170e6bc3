//! A few small networks that run as one. Every head is made of it.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::activation::{relu, tanh};
use itertools::izip;
use serde::{Deserialize, Serialize};

use super::lanes::add_product;
use super::weights::{Weights, in_memory, tensor};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct EnsembleShape {
    pub members: usize,
    /// Each row of input ends in a one for its platform, and zeros for the others.
    pub inputs: usize,
    pub platforms: usize,
    pub hidden: usize,
    pub outputs: usize,
}

#[derive(Module, Debug)]
pub struct Ensemble {
    first: Param<Tensor<3>>,
    second: Param<Tensor<3>>,
    last: Param<Tensor<3>>,
    /// What each member adds for each platform, whatever the kernel.
    offsets: Param<Tensor<3>>,
    #[module(skip)]
    pub shape: EnsembleShape,
}

impl EnsembleShape {
    pub fn weights(&self) -> usize {
        let of_hidden = self.inputs.saturating_add(self.hidden).saturating_mul(self.hidden);
        of_hidden.saturating_mul(self.members).saturating_add(self.output_weights())
    }

    /// These are stored last, in rows with one for each output.
    pub fn output_weights(&self) -> usize {
        self.hidden.saturating_add(self.platforms).saturating_mul(self.outputs).saturating_mul(self.members)
    }
}

impl Ensemble {
    pub fn new(shape: EnsembleShape, weights: &mut Weights) -> Self {
        let EnsembleShape { members, inputs, platforms, hidden, outputs } = shape;
        Ensemble {
            first: weights.matrix([members, inputs, hidden], 1.0),
            second: weights.matrix([members, hidden, hidden], 1.0),
            last: weights.matrix([members, hidden, outputs], 0.05),
            offsets: weights.take([members, platforms, outputs], 0.0, 0.0),
            shape,
        }
    }

    /// A copy that knows only one of the platforms.
    pub fn for_platform(&self, platform: usize) -> Self {
        let shared = self.shape.inputs - self.shape.platforms;
        let first = vec![self.first.val().narrow(1, 0, shared), self.first.val().narrow(1, shared + platform, 1)];
        Ensemble {
            first: Param::from_tensor(Tensor::cat(first, 1)),
            second: Param::from_tensor(self.second.val()),
            last: Param::from_tensor(self.last.val()),
            offsets: Param::from_tensor(self.offsets.val().narrow(1, platform, 1)),
            shape: EnsembleShape { inputs: shared + 1, platforms: 1, ..self.shape },
        }
    }

    pub fn with_offsets(&self, change: impl FnOnce(Tensor<3>) -> Tensor<3>) -> Self {
        Ensemble { offsets: Param::from_tensor(change(self.offsets.val())), ..self.clone() }
    }

    /// A copy whose outputs are this one's, times a square matrix.
    pub fn with_outputs_mixed(&self, mixing: Tensor<3>) -> Self {
        let mixed = |weights: &Param<Tensor<3>>| Param::from_tensor(weights.val().matmul(mixing.clone()));
        Ensemble { last: mixed(&self.last), offsets: mixed(&self.offsets), ..self.clone() }
    }

    /// For each member and row: the outputs, and the part of them that the rest of the row adds to its platform's
    /// offsets. `reach` bounds that part for each output.
    pub fn forward(&self, rows: Tensor<2>, reach: &[f32]) -> (Tensor<3>, Tensor<3>) {
        let rows = rows.unsqueeze::<3>();
        let platforms = rows.clone().narrow(2, self.shape.inputs - self.shape.platforms, self.shape.platforms);
        let hidden = relu(relu(rows.matmul(self.first.val())).matmul(self.second.val()));
        let own = hidden.matmul(self.last.val());
        let bounded = tanh(own.clone() / 2.0) * tensor(reach.to_vec(), [1, 1, reach.len()]);
        (platforms.matmul(self.offsets.val()) + bounded, own)
    }

    /// The outputs of [`forward`](Self::forward) for one row, member after member. An answer needs no gradients, and
    /// handling tensors would take several times as long as so few sums.
    pub fn answer(&self, row: &[f32], reach: &[f32]) -> Vec<f32> {
        let EnsembleShape { members, inputs, platforms, hidden, outputs } = self.shape;
        let stacks = [&self.first, &self.second, &self.last, &self.offsets].map(|stack| in_memory(stack.val()));
        let mut answer = Vec::with_capacity(members * outputs);
        for member in 0..members {
            let times = |row: &[f32], stack: usize, columns: usize| {
                let mut product = vec![0.0; columns];
                let weights = stacks[stack].as_slice().expect("it was made contiguous");
                add_product(&mut product, row, &weights[member * row.len() * columns..]);
                product
            };
            let relu = |row: Vec<f32>| row.into_iter().map(|value| value.max(0.0)).collect::<Vec<f32>>();
            let first = relu(times(row, 0, hidden));
            let second = relu(times(&first, 1, hidden));
            let own = times(&second, 2, outputs);
            let offsets = times(&row[inputs - platforms..], 3, outputs);
            answer.extend(izip!(offsets, own, reach).map(|(offset, own, reach)| offset + (own / 2.0).tanh() * reach));
        }
        answer
    }

    pub fn squared_offsets(&self) -> Tensor<3> {
        self.offsets.val().square().sum_dim(2).sum_dim(1)
    }

    /// The squared size of each member's weights, without the offsets.
    pub fn squared_weights(&self) -> Tensor<3> {
        let squared = |matrix: &Param<Tensor<3>>| matrix.val().square().sum_dim(2).sum_dim(1);
        squared(&self.first) + squared(&self.second) + squared(&self.last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::weights::to_vec;

    #[test]
    fn an_answer_is_what_training_computes() {
        let shape = EnsembleShape { members: 3, inputs: 13, platforms: 2, hidden: 11, outputs: 2 };
        let numbers: Vec<f32> = (0..shape.weights()).map(|index| (index as f32).sin()).collect();
        let ensemble = Ensemble::new(shape, &mut Weights::Stored(Some(&numbers)));
        let row: Vec<f32> = (0..11).map(|index| (index as f32).cos()).chain([0.0, 1.0]).collect();
        let reach = [0.5, 2.0];

        let trained = to_vec(ensemble.forward(tensor(row.clone(), [1, 13]), &reach).0);
        let answered = ensemble.answer(&row, &reach);
        assert_eq!(answered.len(), 6);
        assert!(izip!(&trained, &answered).all(|(a, b)| (a - b).abs() < 1e-4), "{trained:?} {answered:?}");
    }
}
