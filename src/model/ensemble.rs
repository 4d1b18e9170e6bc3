//! A few small networks that run as one. Every head is made of it.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use serde::{Deserialize, Serialize};

use super::weights::Weights;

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

    /// For each member and row: the platform's offsets, and what the rest of the row adds to them.
    pub fn forward(&self, rows: Tensor<2>) -> (Tensor<3>, Tensor<3>) {
        let rows = rows.unsqueeze::<3>();
        let platforms = rows.clone().narrow(2, self.shape.inputs - self.shape.platforms, self.shape.platforms);
        let hidden = relu(relu(rows.matmul(self.first.val())).matmul(self.second.val()));
        (platforms.matmul(self.offsets.val()), hidden.matmul(self.last.val()))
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
