//! The text of an expression as one of the merged work-items needs it.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::job::Job;
use super::plan::{Ahead, MergedFunction};
use crate::frontend::Tokens;
use crate::frontend::typed::{NodeId, NodeKind, Shape, TypedTree};
use crate::rewrite::print::{Edit, Writer, inline};

/// For whom a piece of code is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Who {
    All,
    One(usize),
}

impl Who {
    /// Code for all that names a copy, as in `sizeof(x)`, may name any.
    fn item(self) -> usize {
        match self {
            Who::All => 0,
            Who::One(item) => item,
        }
    }
}

pub struct Emitter<'a> {
    pub job: &'a Job<'a>,
    pub plan: &'a MergedFunction,
    pub tree: &'a TypedTree,
    pub tokens: &'a Tokens,
    pub writer: Writer,
    /// For each work-item, the parameter that points to its result. There are none without a result.
    pub results: Vec<String>,
    /// By first token, the pieces of the current expression that have been computed ahead of it.
    computed: FxHashMap<usize, Computed>,
    returns: FxHashMap<usize, NodeId>,
    /// Where the work-item that is alone goes when it returns, once it needs that.
    exit: RefCell<Option<String>>,
}

struct Computed {
    /// One for all the work-items, or one for each.
    names: Vec<String>,
    end: usize,
}

impl<'a> Emitter<'a> {
    pub fn new(job: &'a Job<'a>, plan: &'a MergedFunction, results: Vec<String>) -> Self {
        let tree = job.spelling.tree;
        let returns = tree.within(tree.body(plan.original)).filter(|&node| tree.kind(node) == NodeKind::Return);
        Emitter {
            job,
            plan,
            tree,
            tokens: job.spelling.tokens,
            writer: Writer::default(),
            results,
            computed: FxHashMap::default(),
            returns: returns.map(|node| (tree[node].tokens.start, node)).collect(),
            exit: RefCell::default(),
        }
    }

    /// Those for whom an expression or a declarator is written.
    pub fn takers(&self, part: NodeId) -> Vec<Who> {
        if self.plan.variance.varies(part) { self.job.items().map(Who::One).collect() } else { vec![Who::All] }
    }

    pub fn copies(&self, part: NodeId) -> Vec<String> {
        self.takers(part).into_iter().map(|who| self.node_text(part, who)).collect()
    }

    pub fn node_text(&self, node: NodeId, who: Who) -> String {
        self.text(self.tree[node].tokens.clone(), who)
    }

    pub fn text(&self, range: Range<usize>, who: Who) -> String {
        inline(self.tokens, range, &|token| self.edit(token, who))
    }

    /// The text of an expression, made safe to stand on the right of `=`.
    pub fn as_operand(&self, node: NodeId, text: String) -> String {
        let has_comma = self.job.spelling.split_at_commas(self.tree[node].tokens.clone()).len() > 1;
        if has_comma { format!("({text})") } else { text }
    }

    /// A statement as the source has it.
    pub fn verbatim(&mut self, statement: NodeId, who: Who) {
        self.write_statements(self.job.spelling.statement(statement), who);
    }

    pub fn write_statements(&mut self, range: Range<usize>, who: Who) {
        let mut writer = std::mem::take(&mut self.writer);
        writer.statements(self.tokens, range, &|token| self.edit(token, who));
        self.writer = writer;
    }

    /// The statements that hand a function's value to its caller.
    pub fn results(&self, value: NodeId, who: Who) -> Vec<String> {
        let text = self.node_text(value, who);
        let Some(first) = self.results.get(who.item()) else { return vec![format!("{text};")] };
        let mut statements = vec![format!("*{first} = {};", self.as_operand(value, text))];
        if who == Who::All {
            statements.extend(self.results[1..].iter().map(|other| format!("*{other} = *{first};")));
        }
        statements
    }

    /// Ends the code of a work-item that has been alone.
    pub fn place_exit(&mut self) {
        if let Some(label) = self.exit.take() {
            self.writer.line(&format!("{label}:;"));
        }
    }

    /// Writes what the plan computes before `part`, and gives the last such node.
    pub fn compute_ahead(&mut self, part: NodeId) -> Option<NodeId> {
        let mut last = None;
        for &ahead in self.plan.ahead.get(&part)? {
            let (node, names) = match ahead {
                Ahead::Load(place) => (place, vec![self.load_once(place)]),
                Ahead::Call { call, helper } => (call, self.call_together(call, helper)),
            };
            let tokens = &self.tree[node].tokens;
            self.computed.insert(tokens.start, Computed { names, end: tokens.end });
            last = Some(node);
        }
        last
    }

    fn load_once(&mut self, place: NodeId) -> String {
        let mut variables = self.tree[place].tokens.clone().filter_map(|token| self.tree.variable_at(token));
        let buffer = variables.next().map_or("value", |variable| &self.tree[variable].name);
        let name = self.job.names.fresh(&format!("{buffer}_shared"));
        let declaration = self.tree.type_of(place).declare(&name);
        self.writer.line(&format!("const {declaration} = {};", self.node_text(place, Who::All)));
        name
    }

    /// Calls the merged copy of a helper, and gives what stands for its value.
    fn call_together(&mut self, call: NodeId, helper: usize) -> Vec<String> {
        let name = &self.job.helper_names[helper];
        let mut arguments: Vec<String> = self.tree.arguments(call).flat_map(|argument| self.copies(argument)).collect();
        let mut values = vec!["((void)0)".to_owned()];
        let result = self.tree.type_of(call);
        if result.shape != Shape::Void {
            values = self.job.names.fresh_for_each(&format!("{name}_result"), self.job.factor);
            for value in &values {
                self.writer.line(&format!("{};", result.declare(value)));
                arguments.push(format!("&{value}"));
            }
        }
        self.writer.line(&format!("{name}({});", arguments.join(", ")));
        values
    }

    /// Forgets what was computed ahead, since the same code may be written again for one work-item alone.
    pub fn forget_computed(&mut self) {
        if !self.computed.is_empty() {
            self.computed = FxHashMap::default();
        }
    }

    fn edit(&self, token: usize, who: Who) -> Option<Edit> {
        if let Some(Computed { names, end }) = self.computed.get(&token) {
            return Some(Edit { text: names.get(who.item()).unwrap_or(&names[0]).clone(), end: *end });
        }
        if let Some(variable) = self.tree.variable_at(token) {
            let is_copied = self.plan.variance.is_copied(variable);
            return is_copied.then(|| Edit::of_token(token, self.job.copy_name(variable, who.item())));
        }
        if let Some(&node) = self.returns.get(&token) {
            return Some(Edit { text: self.leave(node, who), end: self.job.spelling.statement(node).end });
        }
        // The copies of one pointer may reach the same memory.
        if matches!(self.tokens.text(token), "restrict" | "__restrict" | "__restrict__") {
            return Some(Edit::of_token(token, ""));
        }
        self.job.edit_asking(token, who.item())
    }

    /// A `return`. A work-item that is alone must not end the function for the others.
    fn leave(&self, node: NodeId, who: Who) -> String {
        let jump = match who {
            Who::All => "return;".into(),
            Who::One(_) => {
                format!("goto {};", self.exit.borrow_mut().get_or_insert_with(|| self.job.names.fresh("done")))
            }
        };
        match self.tree.children(node).next() {
            Some(value) => format!("{{ {} {jump} }}", self.results(value, who).join(" ")),
            None => jump,
        }
    }
}
