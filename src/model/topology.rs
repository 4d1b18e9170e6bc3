//! Graphs as the network takes them: node attributes, and edges grouped for message passing.

use super::word2vec::Vocabulary;
use crate::graph::{Channels, Graph, View};

/// The logarithms among the channels reach a few tens, and this brings them near the vectors' size.
const CHANNEL_SCALES: [f32; Channels::NAMES.len()] = [0.1, 0.15, 0.1, 0.5, 0.5, 1.0];

/// One or more graphs of one view, side by side.
#[derive(Clone, Debug, Default)]
pub struct Topology {
    /// Where each graph's nodes end.
    pub graph_ends: Vec<usize>,
    /// Each relation, then its reverse.
    pub relations: Vec<Messages>,
}

/// The edges of one relation, by receiver.
#[derive(Clone, Debug, Default)]
pub struct Messages {
    pub receivers: Vec<u32>,
    /// Where each receiver's senders end.
    pub ends: Vec<u32>,
    pub senders: Vec<u32>,
}

impl Topology {
    /// Without `typed_edges`, all edges fall into the first relation.
    pub fn new(graph: &Graph, view: View, typed_edges: bool) -> Self {
        let mut edges = vec![Vec::new(); 2 * view.relations().len()];
        for edge in &graph.edges {
            let relation =
                view.relations().iter().position(|&relation| typed_edges && relation == edge.relation).unwrap_or(0);
            edges[2 * relation].push((edge.to, edge.from));
            edges[2 * relation + 1].push((edge.from, edge.to));
        }
        Topology { graph_ends: vec![graph.nodes.len()], relations: edges.into_iter().map(Messages::new).collect() }
    }

    pub fn nodes(&self) -> usize {
        self.graph_ends.last().copied().unwrap_or(0)
    }

    pub fn append(&mut self, other: &Topology) {
        let first = self.nodes();
        self.graph_ends.extend(other.graph_ends.iter().map(|end| first + end));
        self.relations.resize_with(other.relations.len(), Messages::default);
        for (own, other) in self.relations.iter_mut().zip(&other.relations) {
            let senders = own.senders.len() as u32;
            own.receivers.extend(other.receivers.iter().map(|node| node + first as u32));
            own.ends.extend(other.ends.iter().map(|end| end + senders));
            own.senders.extend(other.senders.iter().map(|node| node + first as u32));
        }
    }
}

impl Messages {
    fn new(mut edges: Vec<(u32, u32)>) -> Self {
        edges.sort_unstable();
        let mut messages = Messages::default();
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            messages.receivers.push(group[0].0);
            messages.senders.extend(group.iter().map(|&(_, sender)| sender));
            messages.ends.push(messages.senders.len() as u32);
        }
        messages
    }

    /// Each receiver's senders.
    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.senders[start as usize..end as usize])
    }
}

pub fn attribute_width(vocabulary: &Vocabulary) -> usize {
    vocabulary.width() + CHANNEL_SCALES.len()
}

/// Appends a row for each node: the sum of its tokens' vectors, and then its channels.
pub fn push_attributes(graph: &Graph, vocabulary: &Vocabulary, rows: &mut Vec<f32>) {
    let vectors: Vec<&[f32]> = graph.tokens.iter().map(|token| vocabulary.vector(token)).collect();
    rows.reserve(graph.nodes.len() * attribute_width(vocabulary));
    for node in &graph.nodes {
        let start = rows.len();
        rows.resize(start + vocabulary.width(), 0.0);
        for &token in node.tokens.iter().flatten() {
            for (sum, value) in rows[start..].iter_mut().zip(vectors[token as usize]) {
                *sum += value;
            }
        }
        rows.extend(node.channels.values().iter().zip(CHANNEL_SCALES).map(|(value, scale)| value * scale));
    }
}
