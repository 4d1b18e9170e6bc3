//! Decides how each statement is merged, and refuses what cannot be. Once there is a plan, nothing is left to prove.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Coarsenable;
use super::cancelling;
use super::shared_loads::shared_loads;
use super::statements::{self, Body, FunctionBody, Loop, Statement, StatementKind, Treatment, parts};
use super::variance::Variance;
use crate::frontend::ir::Space;
use crate::frontend::typed::{FunctionId, NodeId, NodeKind, VariableId};
use crate::rewrite::asking::{AskingCalls, check_copyable};
use crate::rewrite::facts::{Effects, Facts, Kernel, Objection};

/// A merged path repeats its code, so branches inside this many others get none, and the text stays linear in size.
const MAX_MERGED_BRANCHES: usize = 6;
/// A single statement with fewer nodes than this is not worth a merged path, unless it shares a load.
const SMALL_STATEMENT_NODES: usize = 150;

pub struct Plan {
    pub kernel: MergedFunction,
    /// The helpers with barriers that the work-items call together.
    pub helpers: Vec<MergedFunction>,
    pub asking: AskingCalls,
    pub coarsenable: Coarsenable,
}

pub struct MergedFunction {
    pub original: FunctionId,
    /// The parameters that it takes once for each work-item.
    pub given: Vec<VariableId>,
    pub body: FunctionBody,
    pub variance: Variance,
    /// For an expression or a declarator, what is computed once before it.
    pub ahead: FxHashMap<NodeId, Vec<Ahead>>,
}

#[derive(Clone, Copy)]
pub enum Ahead {
    /// A place that all the work-items read.
    Load(NodeId),
    /// A call of one of [`Plan::helpers`].
    Call { call: NodeId, helper: usize },
}

/// Whether a kernel can be coarsened. It refuses exactly what [`plan`] does, and is quicker where there is no barrier.
pub fn check(facts: &Facts, kernel: Kernel, dimension: usize) -> Result<Coarsenable, Objection> {
    let effects = check_kernel(facts, kernel)?;
    if effects.synchronises {
        plan(facts, kernel, dimension)?;
    } else {
        AskingCalls::find(facts, &[kernel.id], &|effects| effects.asks(dimension), &|_| false)?;
    }
    Ok(coarsenable(kernel, effects))
}

fn coarsenable(kernel: Kernel, effects: Effects) -> Coarsenable {
    Coarsenable { keeps_groups: effects.knows_group || effects.synchronises || kernel.has_own_group() }
}

pub fn plan(facts: &Facts, kernel: Kernel, dimension: usize) -> Result<Plan, Objection> {
    let effects = check_kernel(facts, kernel)?;
    let coarsenable = coarsenable(kernel, effects);
    // A work-item that waits for another one must not hold up the one that it is merged with.
    let is_one_piece = effects.waits_at.is_some();
    let mut planner = Planner { facts, dimension, helpers: Vec::new(), planned: FxHashMap::default() };
    let kernel = planner.function(kernel.id, Vec::new(), is_one_piece)?;
    let helpers = planner.helpers;
    let functions: Vec<&MergedFunction> = helpers.iter().chain([&kernel]).collect();

    // A call can be merged in one copy of its function, and the same for all the work-items in another.
    let mut unmerged = FxHashSet::default();
    for function in &functions {
        let merged: FxHashSet<NodeId> = function.merged_calls().map(|(call, _)| call).collect();
        unmerged.extend(facts.tree.within(facts.tree.body(function.original)).filter(|node| !merged.contains(node)));
    }
    let originals: Vec<FunctionId> = functions.iter().map(|function| function.original).collect();
    let asking =
        AskingCalls::find(facts, &originals, &|effects| effects.asks(dimension), &|call| !unmerged.contains(&call))?;
    Ok(Plan { kernel, helpers, asking, coarsenable })
}

impl MergedFunction {
    /// Each call that the work-items make together, and which of [`Plan::helpers`] it calls.
    pub fn merged_calls(&self) -> impl Iterator<Item = (NodeId, usize)> {
        self.ahead.values().flatten().filter_map(|ahead| match *ahead {
            Ahead::Call { call, helper } => Some((call, helper)),
            Ahead::Load(_) => None,
        })
    }
}

/// Gives what the kernel does. Its own dead code has no IR and is rewritten all the same, so that counts too.
fn check_kernel(facts: &Facts, kernel: Kernel) -> Result<Effects, Objection> {
    let tree = facts.tree;
    facts.check_reached(kernel.id)?;
    facts.check_structured(kernel.id)?;
    let mut effects = facts.effects_of_function(kernel.id);
    for node in tree.within(tree.body(kernel.id)) {
        effects.add(facts.effects(node));
        if let NodeKind::Declarator(variable) = tree.kind(node) {
            match tree.type_of(node).space {
                Space::Local => effects.knows_group = true,
                Space::Global => {
                    let reason = format!("`{}` is static, and the rewrite could declare it twice", tree[variable].name);
                    return Err(facts.objection(node, reason));
                }
                _ => {}
            }
        }
    }
    if let Some(token) = effects.waits_at.filter(|_| effects.synchronises) {
        let reason = "this loop may wait for a merged work-item, and a barrier keeps them from taking turns";
        return Err(Objection { token, reason: reason.into() });
    }
    Ok(effects)
}

struct Planner<'a> {
    facts: &'a Facts<'a>,
    dimension: usize,
    helpers: Vec<MergedFunction>,
    planned: FxHashMap<(FunctionId, Vec<VariableId>), usize>,
}

/// The function that is being planned.
struct Draft {
    variance: Variance,
    /// The calls that the whole group must make together, in rising order.
    barriers: Vec<NodeId>,
    ahead: FxHashMap<NodeId, Vec<Ahead>>,
    merged_branches: usize,
}

impl Planner<'_> {
    fn function(
        &mut self,
        original: FunctionId,
        given: Vec<VariableId>,
        is_one_piece: bool,
    ) -> Result<MergedFunction, Objection> {
        let facts = self.facts;
        let nodes = facts.tree.within(facts.tree.body(original));
        let barriers: Vec<NodeId> = nodes.filter(|&node| facts.effects(node).synchronises).collect();
        let mut body = statements::read(facts, original, &barriers, is_one_piece);
        let cancelled = cancelling::find(facts, original, &given, self.dimension);
        let mut draft = Draft {
            variance: Variance::new(facts, self.dimension, original, &body.body, &given, cancelled, is_one_piece),
            barriers,
            ahead: FxHashMap::default(),
            merged_branches: 0,
        };
        self.body(&mut draft, &mut body.body)?;
        Ok(MergedFunction { original, given, body, variance: draft.variance, ahead: draft.ahead })
    }

    fn body(&mut self, draft: &mut Draft, body: &mut Body) -> Result<(), Objection> {
        for statement in &mut body.statements {
            if !draft.variance.is_apart(statement) {
                self.together(draft, statement)?;
            } else if matches!(statement.kind, StatementKind::If { .. }) {
                self.divergent_branch(draft, statement)?;
            } else {
                self.refuse_barrier_apart(draft, statement.nodes.start, statement.nodes.end)?;
                statement.treatment = Treatment::OneByOne;
            }
        }
        Ok(())
    }

    fn together(&mut self, draft: &mut Draft, statement: &mut Statement) -> Result<(), Objection> {
        let tree = self.facts.tree;
        let node = statement.node();
        match &mut statement.kind {
            StatementKind::Declarations if tree.declares_more(node) => {
                self.refuse_repeated_barrier(draft, node, "in a declaration that also defines a type")
            }
            StatementKind::Declarations => parts(tree, node).into_iter().try_for_each(|part| self.part(draft, part)),
            StatementKind::Expression(value) => {
                parts(tree, *value).into_iter().try_for_each(|part| self.part(draft, part))
            }
            StatementKind::Result(value) | StatementKind::Return(Some(value)) => self.part(draft, *value),
            StatementKind::Return(None) | StatementKind::Whole => Ok(()),
            StatementKind::Block(inner) | StatementKind::Rest(inner) | StatementKind::TripEnd(_, inner) => {
                self.body(draft, inner)
            }
            StatementKind::If { then, otherwise, .. } => {
                self.body(draft, then)?;
                self.body(draft, otherwise)
            }
            StatementKind::Loop(Loop { start, condition, step, body, .. }) => {
                for header in [*start, *condition, *step].into_iter().flatten() {
                    self.refuse_repeated_barrier(draft, header, "in a loop's header")?;
                }
                self.body(draft, body)
            }
        }
    }

    /// When all the work-items take the larger side, they go through it together.
    fn divergent_branch(&mut self, draft: &mut Draft, statement: &mut Statement) -> Result<(), Objection> {
        let StatementKind::If { condition, then, otherwise } = &mut statement.kind else { return Ok(()) };
        let after_condition = self.facts.tree[*condition].end;
        self.refuse_barrier_apart(draft, after_condition, statement.nodes.end)?;
        let is_then = size(then) >= size(otherwise);
        let main = if is_then { then } else { otherwise };
        let has_barrier = !draft.barriers_in(*condition, after_condition).is_empty();
        if !has_barrier && (draft.merged_branches >= MAX_MERGED_BRANCHES || !self.gains(draft, main)) {
            statement.treatment = Treatment::OneByOne;
            return Ok(());
        }
        statement.treatment = Treatment::TogetherIfAll(is_then);
        self.part(draft, *condition)?;
        draft.merged_branches += 1;
        self.body(draft, main)?;
        draft.merged_branches -= 1;
        Ok(())
    }

    fn gains(&self, draft: &Draft, side: &Body) -> bool {
        match side.statements[..] {
            [] => false,
            [Statement { kind: StatementKind::Expression(only), .. }] => {
                size(side) >= SMALL_STATEMENT_NODES || !shared_loads(self.facts, &draft.variance, only).is_empty()
            }
            // The merged paths would end before they reach the far end of such a chain, and each would repeat it all.
            _ => else_ifs(side).nth(MAX_MERGED_BRANCHES).is_none(),
        }
    }

    /// Finds what an expression or a declarator needs before it is repeated.
    fn part(&mut self, draft: &mut Draft, part: NodeId) -> Result<(), Objection> {
        let tree = self.facts.tree;
        if !draft.variance.varies(part) {
            return Ok(());
        }
        // The calls in a call's arguments come before it.
        let mut calls = draft.barriers_in(part, tree[part].end).to_vec();
        calls.sort_by_key(|&call| (tree[call].end, std::cmp::Reverse(call)));
        let mut ahead = Vec::new();
        for call in calls {
            ahead.push(Ahead::Call { call, helper: self.merged_helper(draft, call, part)? });
        }
        if ahead.is_empty() {
            ahead.extend(shared_loads(self.facts, &draft.variance, part).into_iter().map(Ahead::Load));
        }
        if !ahead.is_empty() {
            draft.ahead.insert(part, ahead);
        }
        Ok(())
    }

    fn merged_helper(&mut self, draft: &Draft, call: NodeId, part: NodeId) -> Result<usize, Objection> {
        let facts = self.facts;
        let Some(helper) = facts.called_helper(call).filter(|_| facts.is_certain(call, part)) else {
            let reason = "the whole group must make this call once, and its statement differs between work-items";
            return Err(facts.objection(call, reason));
        };
        let arguments = facts.tree.parameters(helper).into_iter().zip(facts.tree.arguments(call));
        let varying = arguments.filter(|&(_, argument)| draft.variance.varies(argument));
        let key = (helper, varying.map(|(parameter, _)| parameter).collect::<Vec<_>>());
        if let Some(&known) = self.planned.get(&key) {
            return Ok(known);
        }
        facts.check_structured(helper)?;
        check_copyable(facts, helper)?;
        let merged = self.function(helper, key.1.clone(), false)?;
        self.planned.insert(key, self.helpers.len());
        self.helpers.push(merged);
        Ok(self.helpers.len() - 1)
    }

    fn refuse_barrier_apart(&self, draft: &Draft, start: NodeId, end: NodeId) -> Result<(), Objection> {
        match draft.barriers_in(start, end).first() {
            Some(&call) => {
                Err(self.facts.objection(call, "there is a barrier that only some of the merged work-items may reach"))
            }
            None => Ok(()),
        }
    }

    /// Nothing can be computed ahead of this node, so a barrier in it would be repeated with it.
    fn refuse_repeated_barrier(&self, draft: &Draft, node: NodeId, place: &str) -> Result<(), Objection> {
        match draft.barriers_in(node, self.facts.tree[node].end).first() {
            Some(&call) if draft.variance.varies(node) => {
                Err(self.facts.objection(call, format!("there is a barrier {place}, which differs between work-items")))
            }
            _ => Ok(()),
        }
    }
}

impl Draft {
    fn barriers_in(&self, start: NodeId, end: NodeId) -> &[NodeId] {
        let first_from = |node| self.barriers.partition_point(|&call| call < node);
        &self.barriers[first_from(start)..first_from(end)]
    }
}

fn size(body: &Body) -> usize {
    body.statements.iter().map(|statement| statement.nodes.end.index() - statement.nodes.start.index()).sum()
}

/// The sides of a chain of `else if`, from this one on.
fn else_ifs(side: &Body) -> impl Iterator<Item = &Body> {
    std::iter::successors(Some(side), |side| match &side.statements[..] {
        [Statement { kind: StatementKind::If { otherwise, .. }, .. }] if side.braces.is_none() => Some(otherwise),
        _ => None,
    })
}
