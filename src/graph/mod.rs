//! The two graphs that the model reads. Each covers one kernel and the functions that it reaches.
//! Neither depends on names, comments, layout or other kernels.

mod ast;
mod dot;
mod ir;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub use self::ast::ast_graph;
pub use self::ir::ir_graph;
use crate::frontend::Position;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// The distinct tokens of its nodes.
    pub tokens: Vec<String>,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Indices into the graph's tokens: the kind, then the operator or builtin, the type and the address space.
    pub tokens: [Option<u32>; 4],
    pub channels: Channels,
    pub position: Position,
    /// For an instruction, the workload's region that it runs in.
    pub region: Option<u32>,
}

/// A node's numbers. The workload analysis gives all but the first, for the default launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Channels {
    /// The base-2 logarithm of one more than a constant's size.
    pub magnitude: f32,
    /// That logarithm of the node's executions for each work-item.
    pub frequency: f32,
    /// That logarithm of the bytes between neighbouring work-items' addresses.
    pub stride: f32,
    /// 1 when its value is the same for all work-items.
    pub uniform: f32,
    /// 1 when its value depends on memory.
    pub on_data: f32,
    /// The share of a warp's lanes that idle when it runs.
    pub divergence: f32,
}

/// The model reads every edge in both directions, as two relations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Relation {
    Child,
    NextToken,
    /// From an assigned variable to each variable of the value.
    ComputedFrom,
    /// From a variable to where it last appeared.
    LastUse,
    NextStatement,
    /// From a statement to the condition that decides whether it runs.
    GuardedBy,
    Jump,
    Call,
    Sequence,
    Control,
    Data,
    /// From a store to a load of the same memory.
    Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum View {
    Ast,
    Ir,
}

impl View {
    pub const ALL: [View; 2] = [View::Ast, View::Ir];

    pub fn relations(self) -> &'static [Relation] {
        use Relation::*;
        match self {
            View::Ast => &[Child, NextToken, ComputedFrom, LastUse, NextStatement, GuardedBy, Jump, Call],
            View::Ir => &[Sequence, Control, Data, Memory, Call],
        }
    }
}

impl Channels {
    pub const NAMES: [&str; 6] = ["magnitude", "frequency", "stride", "uniform", "on_data", "divergence"];

    pub fn values(&self) -> [f32; 6] {
        [self.magnitude, self.frequency, self.stride, self.uniform, self.on_data, self.divergence]
    }
}

impl Graph {
    pub fn tokens_of<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a str> {
        node.tokens.iter().flatten().map(|&token| self.tokens[token as usize].as_str())
    }
}

#[derive(Default)]
struct Builder {
    tokens: IndexSet<String, rustc_hash::FxBuildHasher>,
    graph: Graph,
}

impl Builder {
    fn node(&mut self, tokens: [&str; 4], channels: Channels, position: Position) -> u32 {
        let tokens = tokens.map(|token| self.token_index(token));
        self.graph.nodes.push(Node { tokens, channels, position, region: None });
        self.graph.nodes.len() as u32 - 1
    }

    /// An empty token is no token.
    fn token_index(&mut self, token: &str) -> Option<u32> {
        if token.is_empty() {
            return None;
        }
        let known = self.tokens.get_index_of(token);
        Some(known.unwrap_or_else(|| self.tokens.insert_full(token.into()).0) as u32)
    }

    fn edge(&mut self, from: u32, to: u32, relation: Relation) {
        self.graph.edges.push(Edge { from, to, relation });
    }

    fn finish(self) -> Graph {
        Graph { tokens: self.tokens.into_iter().collect(), ..self.graph }
    }
}

fn logarithm(amount: f64) -> f32 {
    if amount.is_nan() { 0.0 } else { (amount.abs() + 1.0).log2().min(64.0) as f32 }
}
