//! Which variables need a copy for each merged work-item, and which statements the work-items go through apart.
//!
//! A difference starts at a call that gives an id or must happen for each work-item, and at private memory that a
//! pointer may reach. An expression that mentions a difference is repeated, so all that it changes needs copies too.
//! Other memory is not tracked: in a kernel without data races, one address holds one value for everyone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cancelling::Cancelled;
use super::statements::{Body, Loop, Statement, StatementKind, parts};
use crate::frontend::typed::{Callee, FunctionId, NodeId, NodeKind, Shape, VariableId};
use crate::rewrite::facts::{Facts, Usage, is_shared, usage};

pub struct Variance {
    copied: FxHashSet<VariableId>,
    /// For each node of the function from its first, whether it or any below it differs between the work-items.
    varying: Vec<bool>,
    first_node: NodeId,
    apart: FxHashSet<Region>,
}

/// A statement that the work-items may go through in different ways.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Region {
    nodes: Range<NodeId>,
    /// The rest of a function or of a trip can have the same nodes as its only statement.
    is_rest: bool,
}

/// A fact that becomes true if one of its causes does.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Difference {
    Copied(VariableId),
    /// An expression or a declarator that stands by itself.
    Repeated(NodeId),
    Apart(Region),
}

impl Variance {
    /// `given` are the parameters that differ from the start. With `is_one_piece`, the body's rest runs apart.
    /// The `cancelled` nodes start no difference, and pass none on.
    pub fn new(
        facts: &Facts,
        dimension: usize,
        function: FunctionId,
        body: &Body,
        given: &[VariableId],
        cancelled: Cancelled,
        is_one_piece: bool,
    ) -> Variance {
        let mut search = Search {
            facts,
            dimension,
            consequences: FxHashMap::default(),
            cancelled,
            loops: FxHashMap::default(),
            trip_ends: FxHashMap::default(),
            rest_around: FxHashMap::default(),
            parted: FxHashMap::default(),
            pending: given.iter().map(|&parameter| Difference::Copied(parameter)).collect(),
        };
        search.read_body(body, None);
        if is_one_piece && let Some(rest @ Statement { kind: StatementKind::Rest(_), .. }) = body.statements.last() {
            search.pending.push(Difference::Apart(Region::of(rest)));
        }

        let first_node = facts.tree.definition(function).node;
        let mut variance =
            Variance { copied: FxHashSet::default(), varying: Vec::new(), first_node, apart: FxHashSet::default() };
        for difference in search.spread() {
            match difference {
                Difference::Copied(variable) => _ = variance.copied.insert(variable),
                Difference::Apart(region) => _ = variance.apart.insert(region),
                Difference::Repeated(_) => {}
            }
        }
        variance.mark_nodes(&search);
        variance
    }

    pub fn is_copied(&self, variable: VariableId) -> bool {
        self.copied.contains(&variable)
    }

    pub fn varies(&self, node: NodeId) -> bool {
        self.varying[node.index() - self.first_node.index()]
    }

    pub fn is_apart(&self, statement: &Statement) -> bool {
        self.apart.contains(&Region::of(statement))
    }

    fn mark_nodes(&mut self, search: &Search) {
        let tree = search.facts.tree;
        let first = self.first_node.index();
        self.varying = vec![false; tree[self.first_node].end.index() - first];
        for node in tree.within(self.first_node).rev() {
            let is_copy = search.named_variable(node).is_some_and(|variable| self.is_copied(variable));
            if self.varies(node) || is_copy || search.starts_difference(node) {
                self.varying[node.index() - first] = true;
                self.varying[tree[node].parent.index() - first] = true;
            }
        }
    }
}

impl Region {
    fn of(statement: &Statement) -> Region {
        Region {
            nodes: statement.nodes.clone(),
            is_rest: matches!(statement.kind, StatementKind::Rest(_) | StatementKind::TripEnd(..)),
        }
    }
}

struct Search<'a> {
    facts: &'a Facts<'a>,
    dimension: usize,
    consequences: FxHashMap<Difference, Vec<Difference>>,
    cancelled: Cancelled,
    /// The region of each loop's node, and that of its [`StatementKind::TripEnd`].
    loops: FxHashMap<NodeId, Region>,
    trip_ends: FxHashMap<NodeId, Region>,
    /// For each region that lies in the rest of a function, that rest.
    rest_around: FxHashMap<Region, Region>,
    /// The end of each region whose parting has been followed, by its start.
    parted: FxHashMap<NodeId, NodeId>,
    pending: Vec<Difference>,
}

impl Search<'_> {
    fn read_body(&mut self, body: &Body, rest: Option<&Region>) {
        for statement in &body.statements {
            self.read_statement(statement, rest);
        }
    }

    fn read_statement(&mut self, statement: &Statement, rest: Option<&Region>) {
        let region = Region::of(statement);
        if let (
            Some(rest),
            StatementKind::If { .. } | StatementKind::Loop(_) | StatementKind::TripEnd(..) | StatementKind::Whole,
        ) = (rest, &statement.kind)
        {
            self.rest_around.insert(region.clone(), rest.clone());
        }
        match &statement.kind {
            StatementKind::Declarations => self.read_parts(statement.node()),
            StatementKind::Expression(value) => self.read_parts(*value),
            StatementKind::Result(value) | StatementKind::Return(Some(value)) => self.read_part(*value),
            StatementKind::Return(None) => {}
            StatementKind::Block(inner) => self.read_body(inner, rest),
            StatementKind::Rest(inner) => self.read_body(inner, Some(&region)),
            StatementKind::TripEnd(the_loop, inner) => {
                self.trip_ends.insert(*the_loop, region);
                self.read_body(inner, rest);
            }
            StatementKind::Whole => self.read_condition(statement.node(), region),
            StatementKind::If { condition, then, otherwise } => {
                self.cancel_in_guard(*condition, [then, otherwise]);
                self.read_condition(*condition, region);
                self.read_body(then, rest);
                self.read_body(otherwise, rest);
            }
            StatementKind::Loop(the_loop) => {
                self.loops.insert(the_loop.node, region.clone());
                for header in [the_loop.start, the_loop.step].into_iter().flatten() {
                    self.read_parts(header);
                }
                match the_loop.condition {
                    Some(condition) if self.is_in_step(the_loop) => self.read_part(condition),
                    Some(condition) => self.read_condition(condition, region),
                    None => {}
                }
                self.read_body(&the_loop.body, rest);
            }
        }
    }

    /// With a global offset, `gid / local_size` may have two values in one group. They must still give one answer in a
    /// condition that decides whether a barrier is reached, so there the first work-item may answer for all.
    fn cancel_in_guard(&mut self, condition: NodeId, sides: [&Body; 2]) {
        let nodes = self.facts.tree.within(condition);
        let in_whole_groups: Vec<NodeId> = nodes.filter(|node| self.cancelled.in_whole_groups.contains(node)).collect();
        let synchronises = |side: &Body| self.always_synchronises(side.statements.iter().map(Statement::node));
        if !in_whole_groups.is_empty() && self.facts.is_pure(condition) && sides.into_iter().any(synchronises) {
            self.cancelled.always.extend(in_whole_groups);
        }
    }

    fn read_parts(&mut self, node: NodeId) {
        for part in parts(self.facts.tree, node) {
            self.read_part(part);
        }
    }

    fn read_condition(&mut self, condition: NodeId, region: Region) {
        self.read_part(condition);
        self.consequences.entry(Difference::Repeated(condition)).or_default().push(Difference::Apart(region));
    }

    fn read_part(&mut self, part: NodeId) {
        let tree = self.facts.tree;
        for node in tree.within(part) {
            if self.starts_difference(node) {
                self.pending.push(Difference::Repeated(part));
            }
            let Some(variable) = self.named_variable(node) else { continue };
            self.consequences.entry(Difference::Copied(variable)).or_default().push(Difference::Repeated(part));
            // An event is the whole group's, and is waited for through its address.
            let is_event = tree.without_arrays(tree.type_of_variable(variable)).shape == Shape::Event;
            if tree.kind(node) == NodeKind::Mention(variable) && usage(tree, node) == Usage::Escape && !is_event {
                self.pending.push(Difference::Copied(variable));
            }
        }
    }

    /// The private variable that a node mentions or declares.
    fn named_variable(&self, node: NodeId) -> Option<VariableId> {
        match self.facts.tree.kind(node) {
            NodeKind::Mention(_) if self.cancelled.always.contains(&node) => None,
            NodeKind::Mention(variable) | NodeKind::Declarator(variable) => {
                Some(variable).filter(|&variable| !is_shared(self.facts.tree, variable))
            }
            _ => None,
        }
    }

    fn starts_difference(&self, node: NodeId) -> bool {
        let effects = self.facts.effects(node);
        let is_own_memory =
            self.facts.tree.kind(node) == NodeKind::CompoundLiteral && usage(self.facts.tree, node) == Usage::Escape;
        effects.asks_id[self.dimension] && !self.cancelled.always.contains(&node)
            || effects.is_individual
            || is_own_memory
    }

    /// Every work-item of a group must make the same trips through a loop in which each trip reaches a barrier.
    fn is_in_step(&self, the_loop: &Loop) -> bool {
        self.always_synchronises(the_loop.body.statements.iter().map(Statement::node))
    }

    fn always_synchronises(&self, statements: impl Iterator<Item = NodeId>) -> bool {
        use NodeKind::*;
        let tree = self.facts.tree;
        let mut passed = Vec::new();
        for statement in statements {
            let is_compound = matches!(tree.kind(statement), If | For | While | Do | Switch | Attributed | Label);
            let synchronises = match tree.kind(statement) {
                Block => self.always_synchronises(tree.children(statement)),
                _ => !is_compound && tree.within(statement).any(|node| self.is_certain_barrier(node, statement)),
            };
            if synchronises {
                let skips = |node, statement| {
                    tree.kind(node) == Goto || self.facts.jump_target(node).is_some_and(|target| target < statement)
                };
                return !passed.into_iter().any(|earlier| tree.within(earlier).any(|node| skips(node, earlier)));
            }
            passed.push(statement);
        }
        false
    }

    fn is_certain_barrier(&self, node: NodeId, statement: NodeId) -> bool {
        let tree = self.facts.tree;
        if !self.facts.effects(node).synchronises || !self.facts.is_certain(node, statement) {
            return false;
        }
        match tree.callee(node) {
            Some(Callee::Helper(helper)) => self.always_synchronises(tree.children(tree.body(helper))),
            _ => true,
        }
    }

    /// Everything that follows from what is pending. Each difference is followed once.
    fn spread(&mut self) -> FxHashSet<Difference> {
        let mut followed = FxHashSet::default();
        // Inner regions come first, so that those around them need not read them again.
        let mut regions = BinaryHeap::new();
        loop {
            while let Some(difference) = self.pending.pop() {
                if !followed.insert(difference.clone()) {
                    continue;
                }
                self.pending.extend(self.consequences.remove(&difference).unwrap_or_default());
                match difference {
                    Difference::Copied(_) => {}
                    Difference::Repeated(part) => self.repeat(part),
                    Difference::Apart(Region { nodes, is_rest }) => {
                        regions.push((nodes.start, Reverse(nodes.end), is_rest))
                    }
                }
            }
            let Some((start, Reverse(end), is_rest)) = regions.pop() else { return followed };
            self.part_ways(&Region { nodes: start..end, is_rest });
        }
    }

    fn repeat(&mut self, part: NodeId) {
        let tree = self.facts.tree;
        for node in tree.within(part) {
            let Some(variable) = self.named_variable(node) else { continue };
            if tree.kind(node) == NodeKind::Declarator(variable) || usage(tree, node) == Usage::Change {
                self.pending.push(Difference::Copied(variable));
            }
        }
    }

    /// A variable that is declared inside the region does not outlive it, so it may stay one for all who get there.
    fn part_ways(&mut self, region: &Region) {
        let tree = self.facts.tree;
        let mut nodes = region.nodes.start.until(region.nodes.end);
        while let Some(node) = nodes.next() {
            // Whatever leaves this region from an inner one has left that too.
            if let Some(&end) = self.parted.get(&node).filter(|&&end| end <= region.nodes.end) {
                nodes = end.until(region.nodes.end);
                continue;
            }
            if let Some(variable) = self.named_variable(node) {
                if tree[variable].declarator < region.nodes.start && usage(tree, node) == Usage::Change {
                    self.pending.push(Difference::Copied(variable));
                }
            } else if tree.kind(node) == NodeKind::Return {
                self.pending.extend(self.rest_around.get(region).cloned().map(Difference::Apart));
            } else if let Some(target) = self.facts.jump_target(node).filter(|&target| target < region.nodes.start) {
                let ends_trip = |end: &&Region| tree.kind(node) == NodeKind::Continue && end.nodes.contains(&node);
                let left = self.trip_ends.get(&target).filter(ends_trip).or(self.loops.get(&target));
                self.pending.extend(left.cloned().map(Difference::Apart));
            }
        }
        self.parted.insert(region.nodes.start, region.nodes.end);
    }
}
