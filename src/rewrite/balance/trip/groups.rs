//! Shows that a kernel which asks about its groups does the same whatever their size.
//!
//! It may use them only as in `group * size + local` and `groups * size`, which are the global id and size.

use std::collections::BTreeMap;

use super::accesses;
use super::graph::LoopGraph;
use super::offsets::{Offsets, Sum};
use super::terms::{Term, Terms};
use crate::builtins::Query;
use crate::frontend::Numbered;
use crate::frontend::ir::{Cast, Function, Instruction, Op};
use crate::frontend::typed::TypedTree;
use crate::rewrite::balance::cut::Cut;
use crate::rewrite::balance::labelled::LabelledIr;
use crate::rewrite::facts::Objection;

pub const WITHIN_GROUP: &str = "this call works within a work-group, and the groups would be others";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Local,
    Group,
    Groups,
    Size,
}

pub fn check_groups(tree: &TypedTree, cut: &Cut, labelled: &LabelledIr) -> Result<(), Objection> {
    let refuse =
        |call: &Instruction| Objection { token: Numbered::token_at(call.position), reason: WITHIN_GROUP.into() };
    // These are too large to have been inlined.
    let helpers = labelled.module.functions.iter().filter(|function| !function.is_kernel);
    if let Some(call) = helpers.flat_map(|helper| &helper.instructions).find(|call| part(call).is_some()) {
        return Err(refuse(call));
    }
    let function = labelled.kernel();
    let token = tree[cut.node].tokens.start;
    let graph = LoopGraph::new(function, token).map_err(|reason| Objection { token, reason: reason.into() })?;
    let terms = Terms::new(&graph, &accesses::find(tree, &graph, labelled)?);
    let offsets = Offsets::new(&graph, &terms);

    // Each is an instruction whose value changes with the size of the groups, and the call that it comes from.
    let calls = function.instructions.iter().enumerate().filter(|(_, call)| part(call).is_some());
    let mut pending: Vec<(usize, &Instruction)> = calls.collect();
    let mut is_seen = vec![false; function.instructions.len()];
    while let Some((index, call)) = pending.pop() {
        for &user in &graph.users[index] {
            if is_seen[user] {
                continue;
            }
            is_seen[user] = true;
            let sum = offsets.of_arithmetic(user).ok_or_else(|| refuse(call))?;
            if needs_small_groups(function, &offsets, user, &sum) {
                return Err(refuse(call));
            }
            if !holds_for_any_size(function, &sum) {
                pending.push((user, call));
            }
        }
    }
    Ok(())
}

/// Whether the value of an instruction is `sum` only while its operands stay in a range, which other groups could leave.
fn needs_small_groups(function: &Function, offsets: &Offsets, index: usize, sum: &Sum) -> bool {
    let instruction = &function.instructions[index];
    match instruction.op {
        // `lid - 1u` wraps in the first work-item of each group.
        Op::Cast(Cast::ZeroExtend) => {
            let can_wrap = sum.0.len() > 1 || sum.0.values().any(|&coefficient| coefficient < 0);
            can_wrap && !holds_for_any_size(function, sum)
        }
        // `mul24` and `mad24` take factors of 24 bits. In the new program the group's id is zero, and so is its product.
        Op::Builtin { .. } => {
            let factors: Vec<Sum> =
                instruction.operands[..2].iter().filter_map(|&factor| offsets.sum(factor)).collect();
            let has_group = |terms: &Vec<Term>| terms.iter().any(|term| part_of(function, term) == Some(Part::Group));
            let is_zero = factors.iter().any(|factor| factor.0.keys().all(has_group));
            !is_zero && !factors.iter().all(|factor| holds_for_any_size(function, factor))
        }
        _ => false,
    }
}

fn part_of(function: &Function, factor: &Term) -> Option<Part> {
    match *factor {
        Term::Instruction(index) => part(&function.instructions[index]),
        _ => None,
    }
}

fn holds_for_any_size(function: &Function, sum: &Sum) -> bool {
    let part_of = |factor: &Term| part_of(function, factor);
    // By the other factors, how many more times the sum has the local id than the start of the group.
    let mut surplus: BTreeMap<Vec<Term>, i64> = BTreeMap::new();
    for (factors, coefficient) in &sum.0 {
        let mut parts: Vec<Part> = factors.iter().filter_map(part_of).collect();
        parts.sort();
        let others = factors.iter().filter(|factor| part_of(factor).is_none()).copied().collect();
        match parts[..] {
            [] | [Part::Groups, Part::Size] => {}
            [Part::Local] => *surplus.entry(others).or_default() += coefficient,
            [Part::Group, Part::Size] => *surplus.entry(others).or_default() -= coefficient,
            _ => return false,
        }
    }
    surplus.values().all(|&times| times == 0)
}

fn part(call: &Instruction) -> Option<Part> {
    let part = match call.builtin()?.query()? {
        Query::LocalId => Part::Local,
        Query::GroupId => Part::Group,
        Query::GroupCount => Part::Groups,
        Query::LocalSize | Query::EnqueuedLocalSize => Part::Size,
        _ => return None,
    };
    (call.operands.first()?.integer() == Some(0)).then_some(part)
}
