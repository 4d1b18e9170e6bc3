//! What an expression does with a variable. clang marks every read, so whatever else happens to a place stands out.

use crate::frontend::ir::Space;
use crate::frontend::typed::{NodeId, NodeKind, TypedTree, VariableId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    Read,
    /// It is written in whole or in part, and may be read too.
    Change,
    /// A pointer to it is made, so any code may change it from then on.
    Escape,
}

/// `place` is a node that stands for an object, such as the mention of a variable.
pub fn usage(tree: &TypedTree, mut place: NodeId) -> Usage {
    loop {
        let parent = tree[place].parent;
        let is_first = || tree.child(parent, 0) == place;
        place = match tree.kind(parent) {
            // A subscript applies to a place itself only if that is a vector.
            NodeKind::Parentheses | NodeKind::Member | NodeKind::Subscript => parent,
            NodeKind::Decay if tree.kind(tree[parent].parent) == NodeKind::Subscript => tree[parent].parent,
            NodeKind::Read | NodeKind::Unevaluated => return Usage::Read,
            NodeKind::Assign | NodeKind::Update if is_first() => return Usage::Change,
            NodeKind::Assembly => return Usage::Change,
            _ => return Usage::Escape,
        };
    }
}

/// Whether a variable is one for the whole group or program.
pub fn is_shared(tree: &TypedTree, variable: VariableId) -> bool {
    !tree[variable].is_parameter && tree.type_of_variable(variable).space != Space::Private
}
