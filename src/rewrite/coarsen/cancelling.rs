//! Expressions in which the ids cancel out, such as `gid - lid`. The merged work-items of a kernel that has one are in
//! one group, so it is the same for them all.
//!
//! An id is taken to fit any integer of 32 bits or more.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::builtins::Query;
use crate::frontend::typed::{Callee, FunctionId, NodeId, NodeKind, Operator, TypedTree, VariableId};
use crate::rewrite::facts::{Facts, Usage, usage};

/// The ids, and the mentions of variables made from them, that cancel out.
#[derive(Default)]
pub struct Cancelled {
    pub always: FxHashSet<NodeId>,
    /// These may differ within a group if the launch has a global offset that is no multiple of the local size.
    pub in_whole_groups: FxHashSet<NodeId>,
}

/// The global offsets that a launch may have.
#[derive(Clone, Copy, PartialEq)]
enum Offset {
    Any,
    /// A multiple of the local size, so that `gid / local_size` is the same in a whole group.
    WholeGroups,
}

/// What is known of an integer that never changes.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    GlobalId,
    GlobalOffset,
    LocalId,
    LocalSize,
    GroupId,
    /// The group's id times the local size, and that plus the local id.
    GroupStart,
    IdWithoutOffset,
    /// So many times the local id, plus what the whole group has in common.
    Linear(i32),
}

struct Finder<'a> {
    tree: &'a TypedTree,
    given: &'a [VariableId],
    dimension: usize,
    offset: Offset,
    changed: FxHashSet<VariableId>,
    forms: FxHashMap<NodeId, Form>,
}

/// `given` are the parameters that differ.
pub fn find(facts: &Facts, function: FunctionId, given: &[VariableId], dimension: usize) -> Cancelled {
    if !facts.effects_of_function(function).knows_group {
        return Cancelled::default();
    }
    Cancelled {
        always: find_for(facts, function, given, dimension, Offset::Any),
        in_whole_groups: find_for(facts, function, given, dimension, Offset::WholeGroups),
    }
}

fn find_for(
    facts: &Facts,
    function: FunctionId,
    given: &[VariableId],
    dimension: usize,
    offset: Offset,
) -> FxHashSet<NodeId> {
    let tree = facts.tree;
    let mut cancelled = FxHashSet::default();
    let nodes = tree.within(tree.body(function));
    let changed = nodes.clone().filter_map(|node| match tree.kind(node) {
        NodeKind::Mention(variable) if usage(tree, node) != Usage::Read => Some(variable),
        _ => None,
    });
    let mut finder = Finder { tree, given, dimension, offset, changed: changed.collect(), forms: FxHashMap::default() };
    // Each node comes after those below it.
    for node in nodes.sorted_by_key(|&node| (tree[node].end, Reverse(node))) {
        let Some(form) = finder.form(node) else { continue };
        finder.forms.insert(node, form);
        let differs = |child| finder.forms.get(&child).is_some_and(|form| form.local_ids() != 0);
        // A variable that holds `gid / local_size` has a copy for each work-item.
        let may_be_copy = offset == Offset::WholeGroups && matches!(tree.kind(node), NodeKind::Mention(_));
        if form.local_ids() == 0 && (may_be_copy || tree.children(node).any(differs)) {
            cancelled.extend(tree.within(node));
        }
    }
    cancelled
}

impl Form {
    fn local_ids(self) -> i32 {
        match self {
            Form::GlobalId | Form::LocalId | Form::IdWithoutOffset => 1,
            Form::Linear(times) => times,
            _ => 0,
        }
    }
}

impl Finder<'_> {
    fn form(&self, node: NodeId) -> Option<Form> {
        let tree = self.tree;
        let number = tree.type_of(node).number()?;
        let is_narrow = matches!(number.element, "bool" | "char" | "uchar" | "short" | "ushort");
        if number.is_float() || number.lanes > 1 || is_narrow {
            return None;
        }
        let child = |index| self.forms.get(&tree.child(node, index)).copied();
        match (tree.kind(node), tree[node].operator) {
            (NodeKind::Constant, _) => Some(Form::Linear(0)),
            (NodeKind::Parentheses | NodeKind::Read, _) => child(0),
            (_, Some(Operator::Conversion)) => {
                // A sum such as `lid - 1u` wraps for only some work-items, and a wider type would keep that.
                let widens = tree.type_of(node).bytes > tree.type_of(tree.child(node, 0)).bytes;
                child(0).filter(|&form| !(widens && matches!(form, Form::Linear(times) if times != 0)))
            }
            (NodeKind::Mention(variable), _) if self.changed.contains(&variable) => None,
            (NodeKind::Mention(variable), _) if tree[variable].is_parameter => {
                (!self.given.contains(&variable)).then_some(Form::Linear(0))
            }
            (NodeKind::Mention(variable), _) => self.forms.get(&tree.initial_value(variable)?).copied(),
            (NodeKind::Call(Some(dimension)), _) => self.of_query(node, dimension),
            (_, Some(operator)) => self.combined(operator, child(0)?, child(1)?),
            _ => None,
        }
    }

    fn of_query(&self, call: NodeId, dimension: i64) -> Option<Form> {
        let Callee::Builtin(builtin) = self.tree.callee(call)? else { return None };
        Some(match builtin.query().filter(|query| query.takes_dimension())? {
            _ if dimension != self.dimension as i64 => Form::Linear(0),
            Query::GlobalId => Form::GlobalId,
            Query::GlobalOffset => Form::GlobalOffset,
            Query::LocalId => Form::LocalId,
            Query::LocalSize | Query::EnqueuedLocalSize => Form::LocalSize,
            Query::GroupId => Form::GroupId,
            _ => Form::Linear(0),
        })
    }

    fn combined(&self, operator: Operator, a: Form, b: Form) -> Option<Form> {
        use {Form::*, Operator::*};
        let starts_with_group = a == IdWithoutOffset || a == GlobalId && self.offset == Offset::WholeGroups;
        Some(match (operator, a, b) {
            (Multiply, GroupId, LocalSize) | (Multiply, LocalSize, GroupId) => GroupStart,
            (Add, GroupStart, LocalId) | (Add, LocalId, GroupStart) | (Subtract, GlobalId, GlobalOffset) => {
                IdWithoutOffset
            }
            (Divide, _, LocalSize) if starts_with_group => Linear(0),
            (Remainder, _, LocalSize) if starts_with_group => LocalId,
            (Add, ..) => Linear(a.local_ids().checked_add(b.local_ids())?),
            (Subtract, ..) => Linear(a.local_ids().checked_sub(b.local_ids())?),
            _ if a.local_ids() == 0 && b.local_ids() == 0 => Linear(0),
            _ => return None,
        })
    }
}
