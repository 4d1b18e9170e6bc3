//! A graph in Graphviz's DOT language.

use std::fmt::Write;

use itertools::Itertools;

use super::{Graph, Relation};

fn colour_of(relation: Relation) -> &'static str {
    match relation {
        Relation::Child => "black",
        Relation::NextToken | Relation::Sequence => "gray70",
        Relation::ComputedFrom | Relation::Memory => "darkorange",
        Relation::LastUse => "purple",
        Relation::NextStatement | Relation::Data => "blue",
        Relation::GuardedBy | Relation::Control => "red",
        Relation::Jump => "brown",
        Relation::Call => "darkgreen",
    }
}

impl Graph {
    pub fn to_dot(&self, name: &str) -> String {
        let mut dot = format!("digraph {} {{\n  node [shape=box];\n", quoted(name));
        for (index, node) in self.nodes.iter().enumerate() {
            let label = format!("{}\n{}:{}", self.tokens_of(node).join(" "), node.position.line, node.position.column);
            let _ = writeln!(dot, "  n{index} [label={}];", quoted(&label));
        }
        for edge in &self.edges {
            let name: &str = edge.relation.into();
            let colour = colour_of(edge.relation);
            let shapes_layout = matches!(edge.relation, Relation::Child | Relation::Sequence | Relation::Control);
            let _ = writeln!(
                dot,
                "  n{} -> n{} [label={name}, color={colour}, fontcolor={colour}, constraint={shapes_layout}];",
                edge.from, edge.to
            );
        }
        dot + "}\n"
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
