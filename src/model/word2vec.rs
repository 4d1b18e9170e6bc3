//! Token vectors by skip-gram with negative sampling (Mikolov et al., 2013).
//!
//! A graph is not a sentence, so a token's context is the other tokens of its node and of that node's
//! neighbours. Tokens that are too rare are all trained as one, which is then the vector of any
//! unknown token.

use std::collections::BTreeMap;

use crate::model::Random;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::graph::Graph;

const UNKNOWN: &str = "<unknown>";
const FIRST_LEARNING_RATE: f32 = 0.025;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Word2VecSettings {
    pub width: usize,
    /// Pairs of a token and its context to learn from. With none, the vectors stay random.
    pub pairs: usize,
    pub negatives: usize,
    /// A token in fewer graphs than this is unknown.
    pub least_graphs: usize,
}

pub struct Vocabulary {
    /// The unknown token comes first.
    pub tokens: Vec<String>,
    pub vectors: Vec<f32>,
    index: FxHashMap<String, usize>,
}

impl Vocabulary {
    pub fn new(tokens: Vec<String>, vectors: Vec<f32>) -> Self {
        let index = tokens.iter().cloned().zip(0..).collect();
        Vocabulary { tokens, vectors, index }
    }

    pub fn train(graphs: &[&Graph], settings: &Word2VecSettings, seed: u64) -> Self {
        let mut graph_counts = BTreeMap::<&str, usize>::new();
        for token in graphs.iter().flat_map(|graph| &graph.tokens) {
            *graph_counts.entry(token).or_default() += 1;
        }
        let common =
            graph_counts.into_iter().filter(|&(_, count)| count >= settings.least_graphs).map(|(token, _)| token);
        let tokens: Vec<String> = [UNKNOWN].into_iter().chain(common).map(String::from).collect();
        let mut random = Random::seed_from_u64(seed);
        let width = settings.width;
        let vectors = (0..tokens.len() * width).map(|_| (random.random::<f32>() - 0.5) / width as f32).collect();
        let mut vocabulary = Vocabulary::new(tokens, vectors);
        vocabulary.learn(&vocabulary.count_pairs(graphs), settings, &mut random);
        for vector in vocabulary.vectors.chunks_mut(width) {
            let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
            for value in vector.iter_mut() {
                *value /= length;
            }
        }
        vocabulary
    }

    pub fn width(&self) -> usize {
        self.vectors.len() / self.tokens.len()
    }

    pub fn vector(&self, token: &str) -> &[f32] {
        &self.vectors[self.id(token) * self.width()..][..self.width()]
    }

    fn id(&self, token: &str) -> usize {
        self.index.get(token).copied().unwrap_or(0)
    }

    /// How often each token has each other in its context, as a square matrix.
    fn count_pairs(&self, graphs: &[&Graph]) -> Vec<f64> {
        let size = self.tokens.len();
        let mut counts = vec![0.0; size * size];
        for graph in graphs {
            let ids: Vec<usize> = graph.tokens.iter().map(|token| self.id(token)).collect();
            let tokens =
                |node: u32| graph.nodes[node as usize].tokens.iter().flatten().map(|&token| ids[token as usize]);
            let within = (0..graph.nodes.len() as u32).map(|node| (node, node));
            for (a, b) in within.chain(graph.edges.iter().flat_map(|edge| [(edge.from, edge.to), (edge.to, edge.from)]))
            {
                for token in tokens(a) {
                    for context in tokens(b).filter(|&context| a != b || context != token) {
                        counts[token * size + context] += 1.0;
                    }
                }
            }
        }
        counts
    }

    fn learn(&mut self, counts: &[f64], settings: &Word2VecSettings, random: &mut Random) {
        let size = self.tokens.len();
        let width = settings.width;
        // The powers thin out the most frequent tokens, as word2vec's subsampling does.
        let pairs = WeightedIndex::new(counts.iter().map(|count| count.sqrt()));
        let noise = WeightedIndex::new(
            counts.chunks(size).map(|row| row.iter().map(|count| count.sqrt()).sum::<f64>().powf(0.75)),
        );
        let (Ok(pairs), Ok(noise)) = (pairs, noise) else { return };
        let mut contexts = vec![0.0; size * width];
        let mut change = vec![0.0; width];
        for step in 0..settings.pairs {
            let rate = FIRST_LEARNING_RATE * (1.0 - step as f32 / settings.pairs as f32);
            let pair = pairs.sample(random);
            let vector = &mut self.vectors[pair / size * width..][..width];
            change.fill(0.0);
            for sample in 0..=settings.negatives {
                let (context, label) = if sample == 0 { (pair % size, 1.0) } else { (noise.sample(random), 0.0) };
                let context = &mut contexts[context * width..][..width];
                let error = rate * (label - 1.0 / (1.0 + (-dot(vector, context)).exp()));
                for (change, context) in change.iter_mut().zip(&*context) {
                    *change += error * context;
                }
                for (context, value) in context.iter_mut().zip(&*vector) {
                    *context += error * value;
                }
            }
            for (value, change) in vector.iter_mut().zip(&change) {
                *value += change;
            }
        }
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Node;

    #[test]
    fn tokens_with_the_same_company_get_similar_vectors() {
        let tokens = ["fadd", "fmul", "float", "load", "store", "global", "rare"];
        let graph = |pairs: &[(u32, u32)], known: usize| Graph {
            tokens: tokens[..known].iter().map(|token| token.to_string()).collect(),
            nodes: pairs
                .iter()
                .map(|&(a, b)| Node {
                    region: None,
                    tokens: [Some(a), Some(b), None, None],
                    channels: Default::default(),
                    position: Default::default(),
                })
                .collect(),
            edges: Vec::new(),
        };
        let common = graph(&[(0, 2), (1, 2), (3, 5), (4, 5)], 6);
        let with_rare = graph(&[(6, 2)], 7);
        let settings = Word2VecSettings { width: 8, pairs: 20_000, negatives: 3, least_graphs: 2 };
        let vocabulary = Vocabulary::train(&[&common, &common, &with_rare], &settings, 1);
        let similarity = |a, b| dot(vocabulary.vector(a), vocabulary.vector(b));
        assert!(similarity("fadd", "fmul") > similarity("fadd", "load") + 0.3);
        assert!(similarity("load", "store") > similarity("load", "fmul") + 0.3);
        assert_eq!(vocabulary.vector("rare"), vocabulary.vector("never seen"));
        assert!(similarity("never seen", "fadd") > similarity("never seen", "load"));
    }
}
