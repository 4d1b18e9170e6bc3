//! The answer of `graph`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::failure::Diagnostic;
use super::prediction::Place;
use super::rounded;
use crate::analysis::Extraction;
use crate::graph::{Channels, View};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ViewName {
    #[default]
    Ast,
    Ir,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct GraphResponse {
    pub view: ViewName,
    /// The model reads each of these in both directions.
    pub relations: Vec<&'static str>,
    pub kernels: Vec<KernelGraph>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct KernelGraph {
    pub name: String,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Node {
    pub id: usize,
    /// Its kind, and then whichever it has of an operator or builtin, a type and an address space.
    pub tokens: Vec<String>,
    /// The numeric channels that are not zero.
    #[schema(value_type = BTreeMap<String, f64>)]
    pub channels: BTreeMap<&'static str, f64>,
    #[serde(flatten)]
    pub place: Place,
    pub column: u32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub relation: &'static str,
}

impl From<ViewName> for View {
    fn from(name: ViewName) -> View {
        match name {
            ViewName::Ast => View::Ast,
            ViewName::Ir => View::Ir,
        }
    }
}

impl GraphResponse {
    pub fn new(extraction: &Extraction, view: ViewName) -> Self {
        let kernels = extraction.kernels.iter().map(|kernel| {
            let graph = kernel.graph(view.into());
            let nodes = graph.nodes.iter().enumerate().map(|(id, node)| {
                let channels =
                    Channels::NAMES.into_iter().zip(node.channels.values().map(|value| rounded(value.into())));
                Node {
                    id,
                    tokens: graph.tokens_of(node).map(String::from).collect(),
                    channels: channels.filter(|&(_, value)| value != 0.0).collect(),
                    place: Place::new(&extraction.files, node.position),
                    column: node.position.column,
                }
            });
            let edges =
                graph.edges.iter().map(|edge| Edge { from: edge.from, to: edge.to, relation: edge.relation.into() });
            KernelGraph { name: kernel.name.clone(), nodes: nodes.collect(), edges: edges.collect() }
        });
        GraphResponse {
            view,
            relations: View::from(view).relations().iter().map(Into::into).collect(),
            kernels: kernels.collect(),
            diagnostics: extraction.diagnostics.iter().map(Diagnostic::from).collect(),
        }
    }
}
