//! The graph operations of the network, each as one burn operation with its own gradient.
//!
//! Built from burn's gather and scatter, a layer would allocate several tensors for each relation
//! and keep them all for the backward pass.

use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::tensor::{Tensor, TensorData};

use super::lanes::add_scaled;
use super::rows::{self, row, row_mut};
use super::topology::{Messages, Topology};
use super::weights::contiguous;

type Matrix = FloatTensor<Flex>;

/// One layer of a relational GCN (Schlichtkrull et al., 2018), with a residual and layer norm.
///
/// Each node sums its own state and, for each relation, the mean of its senders' states, each times
/// a matrix of `weights`. The last matrix is for its own state.
pub fn convolve(states: Tensor<2>, weights: Tensor<3>, topology: &Arc<Topology>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::convolve(states.into_dispatch(), weights.into_dispatch(), topology.clone()))
}

/// A weighted mean of each graph's states. Each column of `scores` weighs its own slice of the
/// state, by its softmax over the graph.
pub fn pool(states: Tensor<2>, scores: Tensor<2>, topology: &Arc<Topology>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::pool(states.into_dispatch(), scores.into_dispatch(), topology.clone()))
}

#[backend_extension(Autodiff, Flex)]
trait GraphOps: Backend {
    fn convolve(states: FloatTensor<Self>, weights: FloatTensor<Self>, topology: Arc<Topology>) -> FloatTensor<Self>;
    fn pool(states: FloatTensor<Self>, scores: FloatTensor<Self>, topology: Arc<Topology>) -> FloatTensor<Self>;
}

impl GraphOps for Flex {
    fn convolve(states: Matrix, weights: Matrix, topology: Arc<Topology>) -> Matrix {
        Convolution::forward(states, weights, topology).0
    }

    fn pool(states: Matrix, scores: Matrix, topology: Arc<Topology>) -> Matrix {
        Pooling::forward(states, scores, topology).0
    }
}

impl<C: CheckpointStrategy> GraphOps for Autodiff<Flex, C> {
    fn convolve(states: FloatTensor<Self>, weights: FloatTensor<Self>, topology: Arc<Topology>) -> FloatTensor<Self> {
        track::<Convolution, C>(states, weights, topology)
    }

    fn pool(states: FloatTensor<Self>, scores: FloatTensor<Self>, topology: Arc<Topology>) -> FloatTensor<Self> {
        track::<Pooling, C>(states, scores, topology)
    }
}

/// An operation on two tensors. Its value is what the backward pass needs to remember.
trait Operation: Clone + Send + std::fmt::Debug + 'static {
    fn forward(first: Matrix, second: Matrix, topology: Arc<Topology>) -> (Matrix, Self);
    fn backward(self, gradient: Matrix) -> [Matrix; 2];
}

#[derive(Debug)]
struct Step<O>(std::marker::PhantomData<O>);

impl<O: Operation> Backward<Flex, 2> for Step<O> {
    type State = O;

    fn backward(self, ops: Ops<O, 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let own = ops.state.backward(contiguous(gradients.consume::<Flex>(&ops.node)));
        for (parent, gradient) in ops.parents.into_iter().zip(own) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, gradient.clone());
            }
        }
    }
}

type Tracked<C> = FloatTensor<Autodiff<Flex, C>>;

fn track<O: Operation, C: CheckpointStrategy>(
    first: Tracked<C>,
    second: Tracked<C>,
    topology: Arc<Topology>,
) -> Tracked<C> {
    let (first, first_node) = first.into_parts();
    let (second, second_node) = second.into_parts();
    let (output, memory) = O::forward(first, second, topology);
    match Step::<O>(std::marker::PhantomData).prepare::<C>([first_node, second_node]).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(memory, output),
        OpsKind::UnTracked(step) => step.finish(output),
    }
}

#[derive(Clone, Debug)]
struct Convolution {
    states: Matrix,
    weights: Matrix,
    topology: Arc<Topology>,
    /// Each node's sum after layer norm, and one over its deviation before.
    normalised: Matrix,
    scales: Vec<f32>,
}

impl Operation for Convolution {
    fn forward(states: Matrix, weights: Matrix, topology: Arc<Topology>) -> (Matrix, Self) {
        let states = contiguous(states);
        let weights = contiguous(weights);
        let width = columns(&states);
        let mut normalised = Flex::float_matmul(states.clone(), layer(&weights, topology.relations.len()));
        let sums = normalised.storage_mut::<f32>();
        for (relation, messages) in used_relations(&topology) {
            let means = matrix(rows::mean_of_senders(values(&states), messages, width), width);
            let received = Flex::float_matmul(means, layer(&weights, relation));
            rows::add_to_receivers(sums, values(&received), messages, width);
        }
        let mut output = values(&states).to_vec();
        let scales = rows::normalise_and_add(sums, &mut output, width);
        (matrix(output, width), Convolution { states, weights, topology, normalised, scales })
    }

    fn backward(self, gradient: Matrix) -> [Matrix; 2] {
        let Convolution { states, weights, topology, normalised, scales } = self;
        let width = columns(&states);
        let own_relation = topology.relations.len();
        let mut of_sums = values(&gradient).to_vec();
        rows::back_through_norm(&mut of_sums, values(&normalised), &scales, width);
        let of_sums = matrix(of_sums, width);

        let mut of_weights = vec![0.0; (own_relation + 1) * width * width];
        // Notes the gradient of a relation's weights, and gives that of its inputs.
        let mut back_through = |relation: usize, inputs: Matrix, of_outputs: Matrix| {
            let product = Flex::float_matmul(inputs.transpose(0, 1), of_outputs.clone());
            of_weights[relation * width * width..][..width * width].copy_from_slice(values(&product));
            Flex::float_matmul(of_outputs, layer(&weights, relation).transpose(0, 1))
        };
        let mut of_states = back_through(own_relation, states.clone(), of_sums.clone());
        let sums = of_states.storage_mut::<f32>();
        add_scaled(sums, values(&gradient), 1.0);
        for (relation, messages) in used_relations(&topology) {
            let means = matrix(rows::mean_of_senders(values(&states), messages, width), width);
            let at_receivers = matrix(rows::of_receivers(values(&of_sums), messages, width), width);
            let of_means = back_through(relation, means, at_receivers);
            rows::share_among_senders(sums, values(&of_means), messages, width);
        }
        [of_states, Matrix::from_data(TensorData::new(of_weights, [own_relation + 1, width, width]))]
    }
}

#[derive(Clone, Debug)]
struct Pooling {
    states: Matrix,
    /// The softmax of the scores.
    shares: Matrix,
    pooled: Matrix,
    topology: Arc<Topology>,
}

impl Operation for Pooling {
    fn forward(states: Matrix, scores: Matrix, topology: Arc<Topology>) -> (Matrix, Self) {
        let states = contiguous(states);
        let scores = contiguous(scores);
        let width = columns(&states);
        let heads = columns(&scores);
        let mut shares = values(&scores).to_vec();
        let mut pooled = vec![0.0; topology.graph_ends.len() * width];
        for (nodes, pooled) in graphs(&topology).zip(pooled.chunks_exact_mut(width)) {
            let shares = &mut shares[nodes.start * heads..nodes.end * heads];
            for head in 0..heads {
                let highest =
                    shares.iter().skip(head).step_by(heads).fold(f32::MIN, |highest, &score| highest.max(score));
                let column = shares.iter_mut().skip(head).step_by(heads);
                let sum: f32 = column
                    .map(|score| {
                        *score = (*score - highest).exp();
                        *score
                    })
                    .sum();
                for share in shares.iter_mut().skip(head).step_by(heads) {
                    *share /= sum;
                }
            }
            for (state, shares) in
                values(&states)[nodes.start * width..].chunks_exact(width).zip(shares.chunks_exact(heads))
            {
                let slices = pooled.chunks_exact_mut(width / heads).zip(state.chunks_exact(width / heads));
                for ((pooled, state), &share) in slices.zip(shares) {
                    add_scaled(pooled, state, share);
                }
            }
        }
        let pooled = matrix(pooled, width);
        (pooled.clone(), Pooling { states, shares: matrix(shares, heads), pooled, topology })
    }

    fn backward(self, gradient: Matrix) -> [Matrix; 2] {
        let width = columns(&self.states);
        let heads = columns(&self.shares);
        let mut of_states = vec![0.0; values(&self.states).len()];
        let mut of_scores = values(&self.shares).to_vec();
        let states = values(&self.states);
        let slice = width / heads;
        for (graph, nodes) in graphs(&self.topology).enumerate() {
            let gradient = row(values(&gradient), graph as u32, width);
            let pooled = row(values(&self.pooled), graph as u32, width);
            for node in nodes {
                let state = row(states, node as u32, width);
                let of_state = row_mut(&mut of_states, node as u32, width);
                for (head, share) in row_mut(&mut of_scores, node as u32, heads).iter_mut().enumerate() {
                    let columns = head * slice..(head + 1) * slice;
                    add_scaled(&mut of_state[columns.clone()], &gradient[columns.clone()], *share);
                    *share *= columns.map(|column| gradient[column] * (state[column] - pooled[column])).sum::<f32>();
                }
            }
        }
        [matrix(of_states, width), matrix(of_scores, heads)]
    }
}

fn used_relations(topology: &Topology) -> impl Iterator<Item = (usize, &Messages)> {
    topology.relations.iter().enumerate().filter(|(_, messages)| !messages.receivers.is_empty())
}

fn graphs(topology: &Topology) -> impl Iterator<Item = std::ops::Range<usize>> {
    [0].iter().chain(&topology.graph_ends).zip(&topology.graph_ends).map(|(&start, &end)| start..end)
}

fn layer(stack: &Matrix, index: usize) -> Matrix {
    let width = columns(stack);
    matrix(values(stack)[index * width * width..][..width * width].to_vec(), width)
}

fn matrix(values: Vec<f32>, columns: usize) -> Matrix {
    let shape = [values.len() / columns, columns];
    Matrix::from_data(TensorData::new(values, shape))
}

fn values(matrix: &Matrix) -> &[f32] {
    matrix.as_slice().expect("it was made contiguous")
}

fn columns(matrix: &Matrix) -> usize {
    let shape = matrix.layout().shape();
    shape[shape.num_dims() - 1]
}
