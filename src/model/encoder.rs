//! The relational GCN: from a kernel's graphs to one vector for the kernel, and one for each region of its code.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::activation::tanh;
use burn::tensor::{IndexingUpdateOp, Tensor};
use serde::{Deserialize, Serialize};

use super::messages::{convolve, pool};
use super::topology::{Topology, attribute_width, push_attributes};
use super::weights::{Weights, indices, tensor, to_vec};
use super::word2vec::Vocabulary;
use crate::graph::{Graph, View};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EncoderShape {
    pub views: Vec<View>,
    pub typed_edges: bool,
    /// The width of a node's state. It is a multiple of 4 and of `readout_heads`.
    pub width: usize,
    pub layers: usize,
    pub readout_heads: usize,
    /// The width of the kernel vector.
    pub output: usize,
}

#[derive(Module, Debug)]
pub struct Encoder {
    towers: Vec<Tower>,
    join: Param<Tensor<2>>,
    #[module(skip)]
    shape: EncoderShape,
}

/// The network for one view.
#[derive(Module, Debug)]
struct Tower {
    input: Param<Tensor<2>>,
    layers: Vec<Param<Tensor<3>>>,
    scores: Param<Tensor<2>>,
}

/// A kernel's graphs, with their edges grouped once for all the passes over them.
pub struct Encodable<'a> {
    views: Vec<(&'a Graph, Topology)>,
    /// How many instructions each region has in the IR graph.
    region_sizes: Vec<u32>,
}

/// What the encoder makes of several kernels.
pub struct Encoded {
    /// A row for each kernel.
    pub kernels: Tensor<2>,
    /// A row for each region of each kernel, with the mean state of its instructions.
    pub regions: Tensor<2>,
    /// How many of those rows each kernel has.
    region_counts: Vec<usize>,
}

/// What the encoder makes of one kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Embedding {
    pub vector: Vec<f32>,
    /// The vectors of its regions, one after another. There is at least one.
    regions: Vec<f32>,
    region_width: usize,
}

impl Encodable<'_> {
    fn regions(&self) -> usize {
        self.region_sizes.len()
    }
}

impl Encoded {
    pub fn join(embeddings: &[&Embedding]) -> Encoded {
        let width = embeddings[0].region_width;
        let vectors = embeddings.iter().flat_map(|embedding| &embedding.vector).copied().collect();
        let regions: Vec<f32> = embeddings.iter().flat_map(|embedding| &embedding.regions).copied().collect();
        let shape = [regions.len() / width, width];
        Encoded {
            kernels: tensor(vectors, [embeddings.len(), embeddings[0].vector.len()]),
            regions: tensor(regions, shape),
            region_counts: embeddings.iter().map(|embedding| embedding.regions.len() / width).collect(),
        }
    }

    /// Each launch is a kernel's place and its regions' shares. Its row has that kernel's vector, and then what
    /// [`Embedding::of_regions`] gives, in a form that has gradients.
    pub fn of_launches<'a>(self, launches: impl Iterator<Item = (usize, &'a [f32])>) -> Tensor<2> {
        let mut first_regions = vec![0];
        for count in &self.region_counts {
            first_regions.push(first_regions[first_regions.len() - 1] + count);
        }
        let mut kernels = Vec::new();
        let mut regions = Vec::new();
        let mut shares = Vec::new();
        let mut rows = Vec::new();
        for (row, (kernel, own_shares)) in launches.enumerate() {
            kernels.push(kernel);
            for (region, &share) in (first_regions[kernel]..first_regions[kernel + 1]).zip(own_shares) {
                regions.push(region);
                shares.push(share);
                rows.push(row);
            }
        }
        let [_, width] = self.regions.dims();
        let weighted = self.regions.select(0, indices(regions)) * tensor(shares, [rows.len(), 1]);
        let sums = sum_into_rows(weighted, rows, [kernels.len(), width]);
        Tensor::cat(vec![self.kernels.select(0, indices(kernels)), sums], 1)
    }
}

impl Embedding {
    /// The sum of the regions' vectors, each times its share.
    pub fn of_regions(&self, shares: &[f32]) -> Vec<f32> {
        let mut sum = vec![0.0; self.region_width];
        for (region, share) in self.regions.chunks_exact(self.region_width).zip(shares) {
            for (sum, value) in sum.iter_mut().zip(region) {
                *sum += share * value;
            }
        }
        sum
    }
}

impl EncoderShape {
    pub fn check(&self) -> Result<(), String> {
        let divides =
            self.readout_heads > 0 && self.width.is_multiple_of(self.readout_heads) && self.width.is_multiple_of(4);
        if self.views.is_empty()
            || self.views.len() > 2
            || self.width == 0
            || self.output == 0
            || self.layers > 64
            || !divides
        {
            return Err("the encoder needs one or two views, an output, at most 64 layers, and a width that 4 and `readout_heads` divide".into());
        }
        Ok(())
    }
}

impl Encoder {
    pub fn new(shape: &EncoderShape, vocabulary: &Vocabulary, weights: &mut Weights) -> Self {
        let width = shape.width;
        let towers = shape.views.iter().map(|view| Tower {
            input: weights.matrix([attribute_width(vocabulary), width], 3.0),
            layers: (0..shape.layers)
                .map(|_| weights.matrix([2 * view.relations().len() + 1, width, width], 0.5))
                .collect(),
            scores: weights.matrix([width, shape.readout_heads], 0.5),
        });
        let towers = towers.collect();
        Encoder { towers, join: weights.matrix([shape.views.len() * width, shape.output], 0.5), shape: shape.clone() }
    }

    pub fn shape(&self) -> &EncoderShape {
        &self.shape
    }

    /// `graphs` are in the order of [`View::ALL`].
    pub fn prepare<'a>(&self, graphs: [&'a Graph; 2]) -> Encodable<'a> {
        let view =
            |&view: &View| (graphs[view as usize], Topology::new(graphs[view as usize], view, self.shape.typed_edges));
        let mut region_sizes = vec![0];
        for region in graphs[View::Ir as usize].nodes.iter().filter_map(|node| node.region) {
            region_sizes.resize(region_sizes.len().max(region as usize + 1), 0);
            region_sizes[region as usize] += 1;
        }
        Encodable { views: self.shape.views.iter().map(view).collect(), region_sizes }
    }

    /// A row for each kernel.
    pub fn forward(&self, vocabulary: &Vocabulary, kernels: &[&Encodable]) -> Tensor<2> {
        self.run(vocabulary, kernels).0
    }

    pub fn encode(&self, vocabulary: &Vocabulary, kernels: &[&Encodable]) -> Encoded {
        let (vectors, states) = self.run(vocabulary, kernels);
        let region_counts: Vec<usize> = kernels.iter().map(|kernel| kernel.regions()).collect();
        let shape = [region_counts.iter().sum(), self.shape.width];
        let regions = match self.shape.views.iter().position(|&view| view == View::Ir) {
            Some(view) => {
                let (rows, shares) = region_members(kernels, view);
                sum_into_rows(states[view].clone() * tensor(shares, [rows.len(), 1]), rows, shape)
            }
            None => zeros(shape),
        };
        Encoded { kernels: vectors, regions, region_counts }
    }

    pub fn embed(&self, vocabulary: &Vocabulary, graphs: [&Graph; 2]) -> Embedding {
        let Encoded { kernels, regions, .. } = self.encode(vocabulary, &[&self.prepare(graphs)]);
        Embedding { vector: to_vec(kernels), regions: to_vec(regions), region_width: self.shape.width }
    }

    /// Gives the kernel vectors, and the last states of each view's nodes.
    fn run(&self, vocabulary: &Vocabulary, kernels: &[&Encodable]) -> (Tensor<2>, Vec<Tensor<2>>) {
        let mut pooled = Vec::new();
        let mut last_states = Vec::new();
        for (view, tower) in self.towers.iter().enumerate() {
            let mut topology = Topology::default();
            let mut attributes = Vec::new();
            for (graph, own) in kernels.iter().map(|kernel| &kernel.views[view]) {
                topology.append(own);
                push_attributes(graph, vocabulary, &mut attributes);
            }
            let attributes = tensor(attributes, [topology.nodes(), attribute_width(vocabulary)]);
            let topology = Arc::new(topology);
            let mut states = attributes.matmul(tower.input.val());
            for layer in &tower.layers {
                states = convolve(states, layer.val(), &topology);
            }
            pooled.push(pool(states.clone(), states.clone().matmul(tower.scores.val()), &topology));
            last_states.push(states);
        }
        (tanh(Tensor::cat(pooled, 1).matmul(self.join.val())), last_states)
    }
}

fn zeros(shape: [usize; 2]) -> Tensor<2> {
    tensor(vec![0.0; shape[0] * shape[1]], shape)
}

/// Adds each row of `values` to the row of the result that `rows` names.
fn sum_into_rows(values: Tensor<2>, rows: Vec<usize>, shape: [usize; 2]) -> Tensor<2> {
    zeros(shape).select_assign(0, indices(rows), values, IndexingUpdateOp::Add)
}

/// For each node of a view: the row of its region, and its share of that region. A constant or an argument has no share.
fn region_members(kernels: &[&Encodable], view: usize) -> (Vec<usize>, Vec<f32>) {
    let mut members = (Vec::new(), Vec::new());
    let mut first_row = 0;
    for kernel in kernels {
        let (graph, _) = &kernel.views[view];
        members.extend(graph.nodes.iter().map(|node| match node.region {
            Some(region) => (first_row + region as usize, 1.0 / kernel.region_sizes[region as usize] as f32),
            None => (first_row, 0.0),
        }));
        first_row += kernel.regions();
    }
    members
}

#[cfg(test)]
mod tests {
    use crate::model::Random;
    use burn::optim::{AdamWConfig, GradientsParams};
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::graph::{Channels, Edge, Node, Relation};
    use crate::model::weights::values;

    fn vocabulary() -> Vocabulary {
        Vocabulary::new(vec!["a".into(), "b".into()], vec![1.0, 0.0, 0.0, 1.0])
    }

    fn shape(typed_edges: bool) -> EncoderShape {
        EncoderShape { views: vec![View::Ir], typed_edges, width: 8, layers: 2, readout_heads: 2, output: 1 }
    }

    fn random_graph(seed: u64, relations: &[Relation]) -> Graph {
        let mut random = Random::seed_from_u64(seed);
        let nodes = (0..8).map(|_| Node {
            tokens: [Some(random.random_range(0..2)), None, None, None],
            channels: Channels { magnitude: random.random_range(0.0..8.0), ..Channels::default() },
            position: Default::default(),
            region: None,
        });
        let nodes = nodes.collect();
        let edges = relations.iter().cycle().take(14).map(|&relation| Edge {
            from: random.random_range(0..8),
            to: random.random_range(0..8),
            relation,
        });
        Graph { tokens: vec!["a".into(), "b".into()], nodes, edges: edges.collect() }
    }

    #[test]
    fn gradients_match_finite_differences() {
        let vocabulary = vocabulary();
        let shape = shape(true);
        let graphs = [1, 2].map(|seed| random_graph(seed, View::Ir.relations()));
        let loss = |encoder: &Encoder| {
            let kernels = graphs.each_ref().map(|graph| encoder.prepare([graph, graph]));
            (encoder.forward(&vocabulary, &kernels.each_ref()) * tensor(vec![1.0, -2.0], [2, 1])).sum()
        };
        let encoder = Encoder::new(&shape, &vocabulary, &mut Weights::fresh(3)).train();
        let gradients = loss(&encoder).backward();
        let tower = &encoder.towers[0];
        let mut analytic = to_vec(tower.input.grad(&gradients).unwrap());
        for layer in &tower.layers {
            analytic.extend(to_vec(layer.grad(&gradients).unwrap()));
        }
        for matrix in [&tower.scores, &encoder.join].iter() {
            analytic.extend(to_vec(matrix.grad(&gradients).unwrap()));
        }

        let start = values(&encoder);
        assert_eq!(start.len(), analytic.len());
        let moved = |index: usize, step: f32| {
            let mut moved = start.clone();
            moved[index] += step;
            to_vec(loss(&Encoder::new(&shape, &vocabulary, &mut Weights::Stored(Some(&moved)))))[0]
        };
        // A step that crosses a kink of the ReLU is wrong by itself, so either of two steps may match.
        for (index, &analytic) in analytic.iter().enumerate() {
            let numeric = [2e-3, 2e-4].map(|step| (moved(index, step) - moved(index, -step)) / (2.0 * step));
            let matches = numeric.iter().any(|numeric| (numeric - analytic).abs() < 2e-3 + 0.02 * analytic.abs());
            assert!(matches, "weight {index}: {analytic} against {numeric:?}");
        }
        assert!(analytic.iter().filter(|gradient| gradient.abs() > 0.01).count() > analytic.len() / 4);
    }

    /// The two classes have the same nodes and edges, and differ only in the edges' relation.
    fn held_out_accuracy(typed_edges: bool) -> f32 {
        let vocabulary = vocabulary();
        let graphs: Vec<Graph> = (0..128)
            .map(|index| random_graph(index / 2, &[[Relation::Data, Relation::Control][index as usize % 2]]))
            .collect();
        let labels = tensor((0..64).map(|index| [1.0, -1.0][index % 2]).collect(), [64, 1]);
        let mut encoder = Encoder::new(&shape(typed_edges), &vocabulary, &mut Weights::fresh(5)).train();
        let kernels: Vec<Encodable> = graphs.iter().map(|graph| encoder.prepare([graph, graph])).collect();
        let kernels: Vec<&Encodable> = kernels.iter().collect();
        let mut optimiser = AdamWConfig::new().init();
        for _ in 0..150 {
            let loss = (encoder.forward(&vocabulary, &kernels[..64]) - labels.clone()).square().mean();
            let gradients = GradientsParams::from_grads(loss.backward(), &encoder);
            encoder = optimiser.step(0.01, encoder, gradients);
        }
        let agreement = to_vec(encoder.valid().forward(&vocabulary, &kernels[64..]) * labels);
        agreement.iter().filter(|&&agreement| agreement > 0.0).count() as f32 / 64.0
    }

    #[test]
    fn learns_a_task_that_only_edge_types_can_solve() {
        assert!(held_out_accuracy(true) >= 0.95);
        assert_eq!(held_out_accuracy(false), 0.5);
    }
}
