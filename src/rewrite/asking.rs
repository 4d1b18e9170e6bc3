//! Calls that ask for a work-item's id or a size, which a rewrite must answer as the original launch would have.
//!
//! A helper that asks gets a copy with further parameters, which tell it whom it acts for.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::facts::{Effects, Facts, Objection, is_shared};
use super::names::Names;
use super::print::{Edit, Writer};
use super::program::NewFunction;
use super::spelling::Spelling;
use crate::builtins::Query;
use crate::frontend::ir::Space;
use crate::frontend::typed::{Callee, FunctionId, NodeId, NodeKind};

/// The calls that ask along one dimension, in some functions and in the helpers that those reach.
#[derive(Default)]
pub struct AskingCalls {
    queries: Vec<(NodeId, Query)>,
    helper_calls: Vec<(NodeId, FunctionId)>,
    helpers: IndexSet<FunctionId>,
}

impl AskingCalls {
    /// `asks` tells the calls that need an answer, and `is_copied_anyway` those that the rewrite makes to a copy of its own.
    pub fn find(
        facts: &Facts,
        functions: &[FunctionId],
        asks: &dyn Fn(Effects) -> bool,
        is_copied_anyway: &dyn Fn(NodeId) -> bool,
    ) -> Result<AskingCalls, Objection> {
        let tree = facts.tree;
        let mut calls = AskingCalls::default();
        let mut pending: Vec<(FunctionId, bool)> = functions.iter().map(|&function| (function, true)).collect();
        while let Some((function, is_rewritten)) = pending.pop() {
            for node in tree.within(tree.body(function)).filter(|&node| asks(facts.effects(node))) {
                match tree.callee(node) {
                    Some(Callee::Helper(_)) if is_rewritten && is_copied_anyway(node) => {}
                    Some(Callee::Helper(helper)) => {
                        calls.helper_calls.push((node, helper));
                        if calls.helpers.insert(helper) {
                            check_copyable(facts, helper)?;
                            pending.push((helper, false));
                        }
                    }
                    _ if tree.kind(node) == NodeKind::Call(None) => {
                        return Err(facts.objection(node, "this asks for a dimension that is not a plain number"));
                    }
                    Some(Callee::Builtin(builtin)) => calls.queries.extend(builtin.query().map(|query| (node, query))),
                    _ => {}
                }
            }
        }
        Ok(calls)
    }

    pub fn queries(&self) -> &[(NodeId, Query)] {
        &self.queries
    }

    pub fn has_query(&self, wanted: Query) -> bool {
        self.queries.iter().any(|&(_, query)| query == wanted)
    }
}

/// A copy of a helper would have a second variable where the program has one.
pub fn check_copyable(facts: &Facts, helper: FunctionId) -> Result<(), Objection> {
    let tree = facts.tree;
    for node in tree.within(tree.body(helper)) {
        if let NodeKind::Declarator(variable) = tree.kind(node)
            && is_shared(tree, variable)
            && (tree[helper].is_kernel || tree.type_of(node).space != Space::Constant)
        {
            let reason = format!("`{}` is not private, and its function would have to be copied", tree[variable].name);
            return Err(facts.objection(node, reason));
        }
    }
    Ok(())
}

/// How a rewrite answers at one place.
pub struct Answers<'a> {
    /// What a copy of a helper is told.
    pub arguments: &'a str,
    /// Gives what stands for a query, from the query and its text.
    pub of_query: &'a dyn Fn(Query, &str) -> String,
}

/// Prints the calls that ask, and the copies that they need.
pub struct Asking<'a> {
    spelling: Spelling<'a>,
    sites: FxHashMap<usize, Site>,
    copies: IndexMap<FunctionId, String>,
    helper_calls: Vec<(NodeId, FunctionId)>,
}

enum Site {
    Query(NodeId, Query),
    HelperName(FunctionId),
    /// The closing parenthesis of a helper's call.
    HelperEnd,
}

impl<'a> Asking<'a> {
    pub fn new(spelling: Spelling<'a>, calls: &AskingCalls, names: &Names) -> Self {
        let tree = spelling.tree;
        let mut sites = FxHashMap::default();
        for &(call, query) in &calls.queries {
            sites.insert(tree[call].tokens.start, Site::Query(call, query));
        }
        for &(call, helper) in &calls.helper_calls {
            let name = tree.callee_name(call).expect("it calls a helper");
            sites.insert(tree[name].tokens.start, Site::HelperName(helper));
            sites.insert(tree[call].tokens.end - 1, Site::HelperEnd);
        }
        let name_of_copy = |&helper: &FunctionId| (helper, names.fresh(&format!("{}_for", tree[helper].name)));
        let copies = calls.helpers.iter().map(name_of_copy).collect();
        Asking { spelling, sites, copies, helper_calls: calls.helper_calls.iter().copied().sorted().dedup().collect() }
    }

    pub fn edit(&self, token: usize, answers: &Answers) -> Option<Edit> {
        Some(match *self.sites.get(&token)? {
            Site::Query(call, query) => {
                let tokens = self.spelling.tree[call].tokens.clone();
                Edit { text: (answers.of_query)(query, &self.spelling.text(tokens.clone())), end: tokens.end }
            }
            Site::HelperName(helper) => Edit::of_token(token, &self.copies[&helper]),
            Site::HelperEnd => {
                let comma = if self.spelling.tokens.text(token - 1) == "(" { "" } else { ", " };
                Edit::of_token(token, format!("{comma}{})", answers.arguments))
            }
        })
    }

    /// The names of the copies that the text of a function calls.
    pub fn called_by(&self, function: FunctionId) -> Vec<String> {
        let tree = self.spelling.tree;
        let body = tree.body(function);
        let first = self.helper_calls.partition_point(|&(call, _)| call < body);
        let calls = self.helper_calls[first..].iter().take_while(|&&(call, _)| tree.contains(body, call));
        calls.map(|(_, helper)| self.copies[helper].clone()).collect()
    }

    /// Each copy takes these further `parameters`, from which `answers` are made.
    pub fn copies(&self, parameters: &str, answers: &Answers) -> Vec<NewFunction> {
        let Spelling { tokens, tree } = self.spelling;
        let mut copies = Vec::new();
        for (&original, name) in &self.copies {
            let mut all_parameters = self.spelling.parameters(original);
            all_parameters.push(parameters.into());
            let declarator = format!("{name}({})", all_parameters.join(", "));
            let result = tree.type_of(tree.definition(original).node);
            let header = self.spelling.specifiers_of_copy(original) + &result.declare(&declarator);
            let body = &tree[tree.body(original)].tokens;
            let mut writer = Writer::default();
            writer.line(&format!("{header} {{"));
            writer.state_pragmas(tokens, body.start + 1);
            writer.statements(tokens, body.start + 1..body.end, &|token| self.edit(token, answers));
            let calls = self.called_by(original);
            copies.push(NewFunction { original, name: name.clone(), header, text: writer.text, calls });
        }
        copies
    }
}
