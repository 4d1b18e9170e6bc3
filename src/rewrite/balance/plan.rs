//! Checks that a kernel can be balanced, and gathers all that the emitter needs.

use super::cut::{Cut, UNCOUNTED};
use super::elements::{self, Element};
use super::labelled::LabelledIr;
use super::state::{self, State};
use super::trip::{self, Independence, WITHIN_GROUP};
use crate::frontend::typed::{FunctionId, NodeId, NodeKind};
use crate::frontend::{Portable, Position};
use crate::rewrite::asking::AskingCalls;
use crate::rewrite::facts::{Facts, Kernel, Objection};
use crate::rewrite::spelling::Spelling;

pub struct Plan<'a> {
    pub cut: Cut,
    pub elements: Vec<Element>,
    pub state: State<'a>,
    pub asking: AskingCalls,
    /// The two sides of the loop's condition.
    pub counter: NodeId,
    pub bound: NodeId,
}

/// `at` is where the loop starts, and no name of the program starts with `prefix`.
pub fn plan<'a>(
    facts: &Facts<'a>,
    portable: &Portable,
    kernel: Kernel,
    at: Position,
    prefix: &str,
) -> Result<Plan<'a>, Objection> {
    let tree = facts.tree;
    let spelling = Spelling { tokens: &portable.tokens, tree };
    facts.check_reached(kernel.id)?;
    check_launch(facts, kernel)?;
    let cut = Cut::new(facts, &portable.tokens, kernel.id, at)?;
    let functions: Vec<FunctionId> = cut.frames.iter().map(|frame| frame.function).collect();
    let leads_to_loop = |call| cut.frames.iter().any(|frame| frame.call == Some(call));
    let asking = AskingCalls::find(facts, &functions, &|effects| effects.asks_anything(0), &leads_to_loop)?;

    let elements = elements::propose(facts, &portable.tokens, &cut);
    let compile = |answered| {
        let labelled = LabelledIr::compile(portable, spelling, &cut, &elements, answered, prefix);
        labelled.map_err(|error| facts.objection(cut.node, format!("the loop cannot be examined: {error}")))
    };
    let mut labelled = compile(&[])?;
    if facts.effects_of_function(kernel.id).knows_group {
        trip::check_groups(tree, &cut, &labelled)?;
        labelled = compile(asking.queries())?;
    }
    let independence: Independence = trip::analyse(tree, &cut, &elements, &labelled)?;
    let state = state::plan(facts, spelling, &cut, &elements, &independence)?;
    if tree.children(cut.condition).any(|side| tree.type_of(side).number().is_none_or(|number| number.is_float())) {
        return Err(facts.objection(cut.node, UNCOUNTED));
    }
    let counter = tree.child(cut.condition, independence.counting_side);
    let bound = tree.child(cut.condition, 1 - independence.counting_side);
    Ok(Plan { cut, elements, state, asking, counter, bound })
}

/// The new launches have one dimension, and groups of their own.
fn check_launch(facts: &Facts, kernel: Kernel) -> Result<(), Objection> {
    let tree = facts.tree;
    if kernel.has_own_group() {
        let token = tree.definition(kernel.id).name_token;
        return Err(Objection { token, reason: "the kernel takes local memory, or requires a group size".into() });
    }
    if let Some(token) = facts.effects_of_function(kernel.id).waits_at {
        let reason = "this loop may wait for another work-item, which could then be in a later launch".into();
        return Err(Objection { token, reason });
    }
    for call in tree.within(tree.body(kernel.id)).filter(|&node| matches!(tree.kind(node), NodeKind::Call(_))) {
        let effects = facts.effects(call);
        if effects.synchronises {
            return Err(facts.objection(call, WITHIN_GROUP));
        } else if effects.asks_anything(1) || effects.asks_anything(2) {
            return Err(facts.objection(call, "this call asks about a second dimension, and the rows have only one"));
        }
    }
    Ok(())
}
