//! What becomes of each value that lives across the cut, from the launch before the loop to the later ones.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::{Cut, Frame};
use super::elements::Element;
use super::labelled::Owner;
use super::trip::{Carry, Independence, Reducer};
use super::values::Values;
use crate::frontend::typed::{NodeId, Shape, Type, VariableId};
use crate::rewrite::facts::{Facts, Objection};
use crate::rewrite::spelling::Spelling;

/// Something whose value the trips or the code after the loop need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Variable(VariableId),
    /// An argument of a call on the way to the loop.
    Argument(NodeId),
    Element(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    Number,
    Record,
    /// A buffer may lie elsewhere in the next launch, so a pointer is kept as its distance from this parameter.
    Offset(VariableId),
    Counter(i64),
    Reduction(Reducer),
}

/// A member of the structure that is saved for each row.
pub struct Member<'a> {
    pub name: String,
    pub ty: &'a Type,
    pub keeping: Keeping,
    /// The index of the frame that it belongs to.
    pub frame: usize,
}

#[derive(Default)]
pub struct State<'a> {
    pub members: IndexMap<Holder, Member<'a>>,
    /// The variables whose declarations compute them again.
    pub recomputed: FxHashSet<VariableId>,
    /// The declarations that the later launches repeat.
    pub declarations: FxHashSet<NodeId>,
}

struct Planner<'p, 'a> {
    facts: &'p Facts<'a>,
    spelling: Spelling<'p>,
    cut: &'p Cut,
    independence: &'p Independence,
    values: Values<'a>,
    needed: FxHashSet<VariableId>,
    state: State<'a>,
    /// How many members have each name.
    namesakes: FxHashMap<String, usize>,
}

pub fn plan<'p, 'a>(
    facts: &'p Facts<'a>,
    spelling: Spelling<'p>,
    cut: &'p Cut,
    elements: &[Element],
    independence: &'p Independence,
) -> Result<State<'a>, Objection> {
    let values = Values::new(facts, cut);
    let mut planner = Planner {
        facts,
        spelling,
        cut,
        independence,
        values,
        needed: FxHashSet::default(),
        state: State::default(),
        namesakes: FxHashMap::default(),
    };
    for (&owner, &carry) in &independence.carried {
        match (owner, carry) {
            (Owner::Variable(variable), _) => _ = planner.needed.insert(variable),
            (Owner::Element(index), Carry::Reduction(operation)) => {
                let name = format!("{}_element", elements[index].buffer);
                let ty = facts.tree.type_of(elements[index].mentions[0]);
                planner.add(Holder::Element(index), &name, ty, Keeping::Reduction(operation), cut.frames.len() - 1);
            }
            _ => {}
        }
    }
    for index in 0..cut.frames.len() {
        planner.frame(index)?;
    }
    Ok(planner.state)
}

impl<'a> Planner<'_, 'a> {
    fn frame(&mut self, index: usize) -> Result<(), Objection> {
        let tree = self.facts.tree;
        let frame = &self.cut.frames[index];
        for &statement in &frame.rest {
            self.need(self.spelling.statement(statement));
        }
        match frame.call {
            Some(call) => self.call(index, call)?,
            None => {
                for node in self.cut.step.into_iter().chain([self.cut.body]) {
                    self.need(tree[node].tokens.clone());
                }
            }
        }
        // What a declaration needs was declared before it.
        for &declaration in frame.declarations.iter().rev() {
            self.declaration(index, declaration)?;
        }
        for parameter in tree.parameters(frame.function) {
            if self.needed.contains(&parameter) && self.is_changed_before_cut(frame, parameter) {
                self.save(index, parameter)?;
            }
        }
        Ok(())
    }

    fn call(&mut self, index: usize, call: NodeId) -> Result<(), Objection> {
        let tree = self.facts.tree;
        let statement = self.cut.frames[index].statement;
        let earlier = tree
            .declared_by(statement)
            .map(|variable| tree[variable].declarator)
            .filter(|&declarator_node| tree[declarator_node].end <= call);
        let whole = self.spelling.statement(statement);
        self.need(earlier.last().map_or(whole.start, |last| tree[last].tokens.end)..tree[call].tokens.start);
        self.need(tree[call].tokens.end..whole.end);

        let parameters = tree.parameters(self.cut.frames[index + 1].function);
        for (argument, parameter) in tree.arguments(call).zip(parameters) {
            if self.values.is_repeatable(argument) {
                self.need(tree[argument].tokens.clone());
                continue;
            }
            let ty = tree.type_of_variable(parameter);
            let keeping = keeping(ty, || self.values.origin_of_expression(argument));
            let keeping =
                keeping.map_err(|reason| self.facts.objection(argument, format!("this argument {reason}")))?;
            self.add(Holder::Argument(argument), &tree[parameter].name, ty, keeping, index);
        }
        Ok(())
    }

    fn declaration(&mut self, index: usize, declaration: NodeId) -> Result<(), Objection> {
        let tree = self.facts.tree;
        let frame = &self.cut.frames[index];
        let variables: Vec<VariableId> = tree.declared_by(declaration).collect();
        let declares_more = tree.declares_more(declaration);
        let is_needed = variables.iter().any(|variable| self.needed.contains(variable));
        if declaration != frame.statement && !declares_more && !is_needed {
            return Ok(());
        }
        self.state.declarations.insert(declaration);
        // Its types may mention variables, as `int a[n]` does.
        let mut start = tree[declaration].tokens.start;
        for value in variables.iter().filter_map(|&variable| tree.initial_value(variable)) {
            self.need(start..tree[value].tokens.start);
            start = tree[value].tokens.end;
        }
        self.need(start..tree[declaration].tokens.end);

        let cut_at = frame.call.unwrap_or(tree[declaration].end);
        for variable in variables.into_iter().rev().filter(|&declared| tree[tree[declared].declarator].end <= cut_at) {
            let value = tree.initial_value(variable);
            let is_steady = self.values.changes(variable).is_empty();
            // An array may have its length from its values.
            let is_array = matches!(tree.type_of_variable(variable).shape, Shape::Array(_));
            if !self.needed.contains(&variable) && !is_array {
                continue;
            }
            match value {
                Some(value) if is_steady && self.values.is_repeatable(value) => {
                    self.state.recomputed.insert(variable);
                    self.need(tree[value].tokens.clone());
                }
                None if !self.is_changed_before_cut(frame, variable) => {}
                _ if self.needed.contains(&variable) => self.save(index, variable)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the variable may have another value at the start of a trip than it was declared with.
    fn is_changed_before_cut(&self, frame: &Frame, variable: VariableId) -> bool {
        let tree = self.facts.tree;
        let cut_at = frame.call.map_or(self.cut.repeated(tree).start, |call| tree[call].end);
        self.independence.carried.contains_key(&Owner::Variable(variable))
            || self.values.changes(variable).first().is_some_and(|&first| first < cut_at)
    }

    fn save(&mut self, index: usize, variable: VariableId) -> Result<(), Objection> {
        let tree = self.facts.tree;
        let declared = &tree[variable];
        let ty = tree.type_of_variable(variable);
        // The IR can miss a change to a part of a structure that had no value before.
        let is_changed_in_loop = self.values.escapes(variable)
            || self.values.changes(variable).iter().any(|change| self.cut.repeated(tree).contains(change));
        let is_unset = tree.initial_value(variable).is_none() && !declared.is_parameter;
        let keeping = match self.independence.carried.get(&Owner::Variable(variable)) {
            Some(&Carry::Counter(step)) => Ok(Keeping::Counter(step)),
            Some(&Carry::Reduction(operation)) => Ok(Keeping::Reduction(operation)),
            None if matches!(ty.shape, Shape::Record { .. }) && is_unset && is_changed_in_loop => {
                Err("is a structure without an initial value, and the loop may change it")
            }
            None => keeping(ty, || self.values.origin_of_variable(variable)),
        };
        let refuse = |reason| Objection { token: declared.name_token, reason: format!("`{}` {reason}", declared.name) };
        self.add(Holder::Variable(variable), &declared.name, ty, keeping.map_err(refuse)?, index);
        Ok(())
    }

    fn add(&mut self, holder: Holder, name: &str, ty: &'a Type, keeping: Keeping, frame: usize) {
        let mut unique = name.to_owned();
        while self.namesakes.contains_key(&unique) {
            let count = self.namesakes.entry(name.into()).or_default();
            *count += 1;
            unique = format!("{name}{count}");
        }
        self.namesakes.insert(unique.clone(), 1);
        self.state.members.insert(holder, Member { name: unique, ty, keeping, frame });
    }

    fn need(&mut self, tokens: Range<usize>) {
        let tree = self.facts.tree;
        let mentioned = |token| tree.variable_at(token).filter(|&variable| tree[variable].name_token != token);
        self.needed.extend(tokens.filter_map(mentioned));
    }
}

/// How a value of this type that no trip changes is kept, or why it cannot be.
fn keeping(ty: &Type, origin: impl FnOnce() -> Option<VariableId>) -> Result<Keeping, &'static str> {
    match ty.shape {
        Shape::Number(_) => Ok(Keeping::Number),
        Shape::Pointer(_) => origin()
            .map(Keeping::Offset)
            .ok_or("is a pointer that lives across the loop, and is not into one parameter's buffer"),
        Shape::Record { has_pointers: false } if ty.has_name() => Ok(Keeping::Record),
        Shape::Record { .. } => Err("is a structure with a pointer or without a name, and lives across the loop"),
        Shape::Array(_) => {
            Err("is an array that lives across the loop, and would have to be kept from one launch to the next")
        }
        _ => Err("has a type that cannot be kept from one launch to the next"),
    }
}
