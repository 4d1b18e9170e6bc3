//! One rewrite in progress: the names that it gives, and the functions that it makes from its plan.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::plan::{MergedFunction, Plan};
use super::text::Emitter;
use super::{Request, Sizes};
use crate::builtins::Query;
use crate::frontend::typed::{Shape, VariableId};
use crate::rewrite::asking::{Answers, Asking};
use crate::rewrite::facts::Facts;
use crate::rewrite::names::Names;
use crate::rewrite::print::{Edit, Writer};
use crate::rewrite::program::NewFunction;
use crate::rewrite::spelling::Spelling;

pub struct Job<'a> {
    pub facts: &'a Facts<'a>,
    pub spelling: Spelling<'a>,
    pub plan: &'a Plan,
    pub factor: usize,
    pub names: Names<'a>,
    pub asking: Asking<'a>,
    /// The new name of each of the plan's helpers.
    pub helper_names: Vec<String>,
    /// The functions that give the original ids.
    global_id: String,
    local_id: String,
    /// The names of a variable's copies, by its name. Variables of one name hide each other, and so may their copies.
    copy_names: RefCell<FxHashMap<String, Vec<String>>>,
}

impl<'a> Job<'a> {
    pub fn new(facts: &'a Facts<'a>, spelling: Spelling<'a>, plan: &'a Plan, factor: usize) -> Self {
        let names = Names::new(spelling.tokens);
        let name_of = |helper: &MergedFunction| names.fresh(&format!("{}_coarse", facts.tree[helper.original].name));
        Job {
            helper_names: plan.helpers.iter().map(name_of).collect(),
            asking: Asking::new(spelling, &plan.asking, &names),
            global_id: names.fresh("original_global_id"),
            local_id: names.fresh("original_local_id"),
            copy_names: RefCell::default(),
            facts,
            spelling,
            plan,
            factor,
            names,
        }
    }

    pub fn items(&self) -> Range<usize> {
        0..self.factor
    }

    pub fn copy_name(&self, variable: VariableId, item: usize) -> String {
        let name = self.spelling.tree[variable].name.as_str();
        let mut copy_names = self.copy_names.borrow_mut();
        copy_names.entry(name.into()).or_insert_with(|| self.names.fresh_for_each(name, self.factor))[item].clone()
    }

    pub fn edit_asking(&self, token: usize, item: usize) -> Option<Edit> {
        let item = item.to_string();
        self.asking.edit(token, &Answers { arguments: &item, of_query: &|query, text| self.answer(query, text, &item) })
    }

    /// The copies of the helpers that ask for ids, and of those with barriers.
    pub fn helpers(&self) -> Vec<NewFunction> {
        let item = self.names.fresh("copy");
        let answers = Answers { arguments: &item, of_query: &|query, text| self.answer(query, text, &item) };
        let mut helpers = self.asking.copies(&format!("size_t {item}"), &answers);
        for (helper, name) in self.plan.helpers.iter().zip(&self.helper_names) {
            helpers.push(self.merged_helper(helper, name));
        }
        helpers
    }

    /// The functions that give the original ids, as far as they are called.
    pub fn id_functions(&self, request: &Request, sizes: &Sizes) -> String {
        let Request { factor, dimension, .. } = request;
        let id = sizes.original_id(request);
        let mut start = format!("get_global_offset({dimension})");
        if sizes.keeps_groups {
            start += &format!(" + get_group_id({dimension}) * get_local_size({dimension}) * {factor}");
        }
        let mut writer = Writer::default();
        if self.plan.asking.has_query(Query::GlobalId) {
            writer.line(&format!("size_t {}(size_t copy) {{\nreturn {start} + {id};\n}}\n", self.global_id));
        }
        if self.plan.asking.has_query(Query::LocalId) {
            writer.line(&format!("size_t {}(size_t copy) {{\nreturn {id};\n}}\n", self.local_id));
        }
        writer.text
    }

    fn answer(&self, query: Query, text: &str, item: &str) -> String {
        match query {
            Query::GlobalId => format!("{}({item})", self.global_id),
            Query::LocalId => format!("{}({item})", self.local_id),
            _ => format!("({text} * {})", self.factor),
        }
    }

    fn merged_helper(&self, helper: &MergedFunction, name: &str) -> NewFunction {
        let tree = self.spelling.tree;
        let mut parameters = Vec::new();
        for (parameter, text) in
            tree.parameters(helper.original).into_iter().zip(self.spelling.parameters(helper.original))
        {
            if helper.given.contains(&parameter) {
                let ty = tree.type_of_variable(parameter);
                parameters.extend(self.items().map(|item| ty.declare(&self.copy_name(parameter, item))));
            } else {
                parameters.push(text);
            }
        }
        let result = tree.type_of(tree.definition(helper.original).node);
        let mut results = Vec::new();
        if result.shape != Shape::Void {
            results = self.names.fresh_for_each("result", self.factor);
            parameters.extend(results.iter().map(|name| result.declare(&format!("*{name}"))));
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let header = format!("{}void {name}({parameters})", self.spelling.specifiers_of_copy(helper.original));
        Emitter::new(self, helper, results).function(name.into(), header)
    }
}
