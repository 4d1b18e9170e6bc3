//! What the typed tree shows of the values at the cut: which can be computed again, and what a pointer points into.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::Cut;
use crate::frontend::ir::Space;
use crate::frontend::typed::{Callee, NodeId, NodeKind, TypedTree, VariableId};
use crate::rewrite::facts::{Facts, Usage, usage};

pub struct Values<'a> {
    tree: &'a TypedTree,
    /// For each variable, the mentions that change it or take its address, in rising order.
    changes: FxHashMap<VariableId, Vec<NodeId>>,
}

impl<'a> Values<'a> {
    pub fn new(facts: &Facts<'a>, cut: &Cut) -> Self {
        let tree = facts.tree;
        let mut changes: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for node in cut.frames.iter().flat_map(|frame| tree.within(tree.body(frame.function))) {
            if let NodeKind::Mention(variable) = tree.kind(node)
                && usage(tree, node) != Usage::Read
                && !tree.without_arrays(tree.type_of_variable(variable)).is_const
            {
                changes.entry(variable).or_default().push(node);
            }
        }
        Values { tree, changes }
    }

    pub fn changes(&self, variable: VariableId) -> &[NodeId] {
        self.changes.get(&variable).map_or(&[], Vec::as_slice)
    }

    pub fn escapes(&self, variable: VariableId) -> bool {
        self.changes(variable).iter().any(|&mention| usage(self.tree, mention) == Usage::Escape)
    }

    /// Whether an expression has the same value in a later launch, once its variables have theirs.
    pub fn is_repeatable(&self, expression: NodeId) -> bool {
        use NodeKind::*;
        let tree = self.tree;
        tree.within(expression).all(|node| match tree.kind(node) {
            Mention(variable) => self.changes(variable).is_empty() || usage(tree, node) == Usage::Escape,
            Read => self.is_steady_place(tree.child(node, 0)),
            Call(_) => match tree.callee(node) {
                Some(Callee::Builtin(builtin)) => builtin.is_pure() || builtin.query().is_some(),
                _ => false,
            },
            CompoundLiteral => usage(tree, node) == Usage::Read,
            Assign | Update | Atomic | StatementExpression => false,
            _ => true,
        })
    }

    /// The parameter of its own function whose buffer a pointer variable always points into.
    pub fn origin_of_variable(&self, variable: VariableId) -> Option<VariableId> {
        self.origin(Vec::new(), vec![variable])
    }

    pub fn origin_of_expression(&self, pointer: NodeId) -> Option<VariableId> {
        self.origin(vec![pointer], Vec::new())
    }

    /// Whether a place is constant memory, or a part of a private value that no pointer leads to.
    fn is_steady_place(&self, mut place: NodeId) -> bool {
        let tree = self.tree;
        loop {
            let ty = tree.type_of(place);
            place = match tree.kind(place) {
                _ if ty.space == Space::Constant => return true,
                NodeKind::Mention(_) | NodeKind::CompoundLiteral => return true,
                NodeKind::GlobalMention => return ty.is_const,
                NodeKind::Parentheses | NodeKind::Member | NodeKind::Subscript | NodeKind::Decay => {
                    tree.child(place, 0)
                }
                _ => return false,
            };
        }
    }

    /// Follows pointers, and the places that they are made from, back to parameters.
    fn origin(&self, mut nodes: Vec<NodeId>, mut variables: Vec<VariableId>) -> Option<VariableId> {
        let tree = self.tree;
        let mut seen = FxHashSet::default();
        while !nodes.is_empty() || !variables.is_empty() {
            for variable in std::mem::take(&mut variables).into_iter().filter(|&variable| seen.insert(variable)) {
                nodes.extend(tree.initial_value(variable));
                for &mention in self.changes(variable) {
                    let change = tree.ancestors(mention).find(|&outer| tree.kind(outer) != NodeKind::Parentheses)?;
                    match tree.kind(change) {
                        NodeKind::Assign => nodes.push(tree.child(change, 1)),
                        NodeKind::Update => {}
                        _ => return None,
                    }
                }
            }
            let Some(node) = nodes.pop() else { continue };
            let pointers = tree.children(node).filter(|&child| tree.type_of(child).is_pointer());
            let sources: Vec<NodeId> = match tree.kind(node) {
                NodeKind::Read | NodeKind::Update => match tree.kind(tree.without_parentheses(tree.child(node, 0))) {
                    NodeKind::Mention(variable) => {
                        variables.push(variable);
                        continue;
                    }
                    _ => return None,
                },
                NodeKind::Parentheses | NodeKind::AddressOf | NodeKind::Decay | NodeKind::Member => {
                    vec![tree.child(node, 0)]
                }
                NodeKind::Operation | NodeKind::Subscript | NodeKind::Dereference | NodeKind::Arrow => {
                    pointers.collect()
                }
                NodeKind::Choice | NodeKind::Comma | NodeKind::Assign => tree.children(node).skip(1).collect(),
                _ => Vec::new(),
            };
            if sources.is_empty() {
                return None;
            }
            nodes.extend(sources);
        }
        seen.into_iter().filter(|&variable| tree[variable].is_parameter).exactly_one().ok()
    }
}
