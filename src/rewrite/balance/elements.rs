//! Elements such as `y[row]` that the trips may be summing into.
//!
//! This only proposes them. In the labelled IR each becomes a variable, which then shows whether that is right.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::cut::Cut;
use crate::frontend::Tokens;
use crate::frontend::ir::Space;
use crate::frontend::typed::{NodeId, NodeKind, TypedTree, VariableId};
use crate::rewrite::facts::{Facts, Usage, usage};

pub struct Element {
    /// The nodes in the loop that stand for it.
    pub mentions: Vec<NodeId>,
    /// The name of the first variable that it mentions.
    pub buffer: String,
}

pub fn propose(facts: &Facts, tokens: &Tokens, cut: &Cut) -> Vec<Element> {
    let tree = facts.tree;
    let trip = tree[cut.condition].end.until(tree[cut.node].end);
    // Equal tokens mean the same only where no type or enumerator is declared between them.
    if trip.clone().any(|node| matches!(tree.kind(node), NodeKind::TagDeclaration | NodeKind::OtherDeclaration)) {
        return Vec::new();
    }
    let mut changing: FxHashSet<VariableId> = FxHashSet::default();
    for node in trip.clone() {
        match tree.kind(node) {
            NodeKind::Declarator(variable) => _ = changing.insert(variable),
            NodeKind::Mention(variable) if usage(tree, node) != Usage::Read => _ = changing.insert(variable),
            _ => {}
        }
    }

    let mut by_spelling: IndexMap<Vec<&str>, Vec<NodeId>> = IndexMap::new();
    for node in trip.filter(|&node| is_element(tree, node)) {
        let spelling = tree[node].tokens.clone();
        let mut variables = spelling.clone().filter_map(|token| tree.variable_at(token));
        if !variables.any(|variable| changing.contains(&variable)) && facts.is_pure(node) {
            by_spelling.entry(spelling.map(|token| tokens.text(token)).collect()).or_default().push(node);
        }
    }
    let mut elements = Vec::new();
    for mentions in by_spelling.into_values().filter(|mentions| is_updated(tree, mentions)) {
        let first = tree[mentions[0]].tokens.clone().find_map(|token| tree.variable_at(token));
        elements.push(Element { mentions, buffer: first.map_or("element".into(), |first| tree[first].name.clone()) });
    }
    elements
}

fn is_element(tree: &TypedTree, node: NodeId) -> bool {
    let ty = tree.type_of(node);
    let is_lane = || tree.type_of(tree.child(node, 0)).number().is_some() || names_lanes_through_pointer(tree, node);
    let is_place = match tree.kind(node) {
        NodeKind::Dereference | NodeKind::Arrow => true,
        NodeKind::Member => !is_lane(),
        NodeKind::Subscript => tree.children(node).any(|child| tree.type_of(child).is_pointer()),
        _ => false,
    };
    is_place && ty.space == Space::Global && ty.number().is_some() && !ty.is_volatile
}

fn names_lanes_through_pointer(tree: &TypedTree, member: NodeId) -> bool {
    tree.type_of(tree.child(member, 0)).is_pointer()
}

/// Whether its new value may depend on its old one, and no pointer to it is made.
fn is_updated(tree: &TypedTree, mentions: &[NodeId]) -> bool {
    let mut is_read = false;
    let mut is_computed = false;
    for &mention in mentions {
        let mut outer = tree.ancestors(mention);
        match usage(tree, mention) {
            Usage::Escape => return false,
            Usage::Read => is_read = true,
            Usage::Change => match outer.find(|&outer| matches!(tree.kind(outer), NodeKind::Assign | NodeKind::Update))
            {
                Some(change) if tree.kind(change) == NodeKind::Assign => {
                    is_computed |= tree.within(tree.child(change, 1)).any(|node| tree.kind(node) == NodeKind::Read);
                }
                _ => {
                    is_read = true;
                    is_computed = true;
                }
            },
        }
    }
    is_read && is_computed
}
