//! The loads of a repeated expression that all the merged work-items make at one address.

use super::variance::Variance;
use crate::frontend::ir::Space;
use crate::frontend::typed::{NodeId, NodeKind};
use crate::rewrite::facts::Facts;

/// The places that can be read once before `part`, none of which lies in another.
pub fn shared_loads(facts: &Facts, variance: &Variance, part: NodeId) -> Vec<NodeId> {
    let tree = facts.tree;
    let mut loads = Vec::new();
    // The outermost call runs after its arguments are read. Any other could store before a load.
    if tree.within(part).skip(1).all(|node| facts.effects(node).is_pure()) {
        collect(facts, variance, part, &mut loads);
    }
    loads
}

fn collect(facts: &Facts, variance: &Variance, node: NodeId, loads: &mut Vec<NodeId>) {
    let tree = facts.tree;
    match tree.kind(node) {
        NodeKind::Unevaluated | NodeKind::Selection | NodeKind::StatementExpression => {}
        // What follows the first child may not be evaluated, or only after a store.
        NodeKind::Choice | NodeKind::Comma => collect(facts, variance, tree.child(node, 0), loads),
        NodeKind::Read if !variance.varies(node) && is_plain_load(facts, loaded_place(facts, node)) => {
            loads.push(loaded_place(facts, node));
        }
        _ => {
            for child in tree.children(node) {
                collect(facts, variance, child, loads);
            }
        }
    }
}

/// Where some lanes of a vector are read, the place is the whole vector.
fn loaded_place(facts: &Facts, read: NodeId) -> NodeId {
    let tree = facts.tree;
    let mut place = tree.without_parentheses(tree.child(read, 0));
    while tree.kind(place) == NodeKind::Member && tree.type_of(tree.child(place, 0)).number().is_some() {
        place = tree.without_parentheses(tree.child(place, 0));
    }
    place
}

fn is_plain_load(facts: &Facts, place: NodeId) -> bool {
    use NodeKind::*;
    let ty = facts.tree.type_of(place);
    matches!(facts.tree.kind(place), Subscript | Dereference | Arrow | Member)
        && matches!(ty.space, Space::Global | Space::Local | Space::Constant)
        && !ty.is_volatile
        // Without its extension, `half` cannot be the type of a variable.
        && ty.number().is_some_and(|number| number.element != "half")
        && facts.is_pure(place)
}
