//! Each function on the way to the loop as three: before the loop, one trip, and after the loop.
//!
//! This file has what they share, and the first. `later` has the other two.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cut::Frame;
use super::labelled::{answer, unset_variables};
use super::plan::Plan;
use super::row::Row;
use super::state::{Holder, Keeping, Member};
use crate::builtins;
use crate::frontend::typed::{NodeId, NodeKind, Relation, Shape, VariableId};
use crate::rewrite::asking::{Answers, Asking};
use crate::rewrite::names::Names;
use crate::rewrite::print::{Edit, Writer, inline};
use crate::rewrite::program::NewFunction;
use crate::rewrite::spelling::Spelling;

pub struct Parts<'a> {
    pub spelling: Spelling<'a>,
    pub plan: &'a Plan<'a>,
    pub row: Row<'a>,
    asking: Asking<'a>,
    /// The variables that another name could hide at the cut, or that hide a builtin.
    renamed: FxHashMap<VariableId, String>,
}

impl<'a> Parts<'a> {
    pub fn new(spelling: Spelling<'a>, plan: &'a Plan<'a>, names: &Names, prefix: &'a str) -> Self {
        let tree = spelling.tree;
        let mut renamed = FxHashMap::default();
        for frame in &plan.cut.frames {
            let namesakes = frame.variables.iter().counts_by(|&variable| &tree[variable].name);
            let has_other_names = frame.declarations.iter().any(|&node| tree.declares_more(node));
            for &variable in &frame.variables {
                let name = &tree[variable].name;
                if has_other_names || namesakes[name] > 1 || builtins::find(name).is_some() {
                    renamed.insert(variable, names.fresh(name));
                }
            }
        }
        let row = Row { tree, state: &plan.state, prefix };
        Parts { spelling, plan, row, asking: Asking::new(spelling, &plan.asking, names), renamed }
    }

    pub fn variable(&self, variable: VariableId) -> &str {
        self.renamed.get(&variable).unwrap_or(&self.spelling.tree[variable].name)
    }

    pub fn text(&self, range: Range<usize>) -> String {
        inline(self.spelling.tokens, range, &|token| self.edit(token))
    }

    pub fn node_text(&self, node: NodeId) -> String {
        self.text(self.spelling.tree[node].tokens.clone())
    }

    pub fn edit(&self, token: usize) -> Option<Edit> {
        match self.spelling.tree.variable_at(token) {
            Some(variable) => self.renamed.get(&variable).map(|name| Edit::of_token(token, name)),
            None => self.with_answers(|answers| self.asking.edit(token, answers)),
        }
    }

    /// The parameters of one of the frames' functions, as it declares them.
    pub fn parameters(&self, frame: &Frame) -> Vec<String> {
        self.spelling.parameter_ranges(frame.function).into_iter().map(|range| self.text(range)).collect()
    }

    /// The copies of the other helpers that ask for the id or the size.
    pub fn asking_copies(&self) -> Vec<NewFunction> {
        let prefix = self.row.prefix;
        self.with_answers(|answers| self.asking.copies(&format!("uint {prefix}row, uint {prefix}rows"), answers))
    }

    /// The name of a frame's function for a stage: `before`, `trip` or `after`.
    pub fn name(&self, index: usize, stage: &str) -> String {
        let function = &self.spelling.tree[self.plan.cut.frames[index].function];
        if index == 0 {
            format!("{}{stage}", self.row.prefix)
        } else {
            format!("{}{}_{stage}", self.row.prefix, function.name)
        }
    }

    pub fn members(&self, index: usize) -> impl Iterator<Item = (Holder, &'a Member<'a>)> {
        let members = self.plan.state.members.iter().map(|(&holder, member)| (holder, member));
        members.filter(move |(_, member)| member.frame == index)
    }

    /// A frame's function for a stage, with these further `parameters`. `opening` runs before the `block`.
    pub fn function(
        &self,
        index: usize,
        stage: &str,
        parameters: &str,
        opening: Vec<String>,
        block: impl FnOnce(&mut Writer, &str),
    ) -> NewFunction {
        let tree = self.spelling.tree;
        let frame = &self.plan.cut.frames[index];
        let prefix = self.row.prefix;
        let name = self.name(index, stage);
        let mut all_parameters = self.parameters(frame);
        all_parameters.push(format!("uint {prefix}row, uint {prefix}rows, {parameters}"));
        let declarator = format!("{name}({})", all_parameters.join(", "));
        let result = tree.type_of(tree.definition(frame.function).node);
        let header = if stage == "trip" { format!("void {declarator}") } else { result.declare(&declarator) };
        let header = self.spelling.specifiers_of_copy(frame.function) + &header;

        let mut lines: Vec<String> = self.origins(index).collect();
        lines.extend(opening);
        let mut writer = Writer::default();
        if lines.is_empty() {
            block(&mut writer, &format!("{header} {{"));
        } else {
            writer.line(&format!("{header} {{\n{}", lines.join("\n")));
            block(&mut writer, "{");
            writer.line("}");
        }
        let mut calls = self.asking.called_by(frame.function);
        if frame.call.is_some() {
            calls.push(self.name(index + 1, stage));
        }
        NewFunction { original: frame.function, name, header, text: writer.text.trim_end().to_owned() + "\n\n", calls }
    }

    /// The function as it is, but that it saves its values and returns where it would enter the loop.
    pub fn before(&self, index: usize) -> NewFunction {
        let Spelling { tokens, tree } = self.spelling;
        let frame = &self.plan.cut.frames[index];
        // A variable is saved whether or not it has been set by then.
        let mut zeroed = FxHashSet::default();
        for (last_token, variable) in unset_variables(self.spelling, &self.plan.cut) {
            let member = self.plan.state.members.get(&Holder::Variable(variable));
            if member.is_some_and(|member| member.keeping != Keeping::Record) {
                zeroed.insert(last_token);
            }
        }
        let edit = |token: usize| {
            let with_zero = || Edit::of_token(token, format!("{} = 0", self.text(token..token + 1)));
            zeroed.contains(&token).then(with_zero).or_else(|| self.edit(token))
        };
        let parameters = format!("__global {0}state *{0}own", self.row.prefix);
        self.function(index, "before", &parameters, Vec::new(), |writer, opening| {
            let body = &tree[tree.body(frame.function)].tokens;
            let statement = self.spelling.statement(frame.statement);
            writer.line(opening);
            if body.start + 1 < statement.start {
                writer.state_pragmas(tokens, body.start + 1);
                writer.statements(tokens, body.start + 1..statement.start, &edit);
            }
            writer.state_pragmas(tokens, statement.start);
            match frame.call {
                Some(call) => self.call_before(writer, index, call, &edit),
                None => self.loop_before(writer, index, &edit),
            }
            writer.state_pragmas(tokens, statement.end);
            writer.statements(tokens, statement.end..body.end, &edit);
        })
    }

    fn loop_before(&self, writer: &mut Writer, index: usize, edit: &dyn Fn(usize) -> Option<Edit>) {
        let Plan { cut, counter, bound, .. } = self.plan;
        let prefix = self.row.prefix;
        writer.line("{");
        if let Some(start) = cut.start {
            writer.statements(self.spelling.tokens, self.spelling.statement(start), edit);
        }
        let last = if cut.relation == Relation::OrEqual { " + 1" } else { "" };
        let trips = format!("({}) - ({}){last}", self.node_text(*bound), self.node_text(*counter));
        let own_trips = self.row.member(&format!("{prefix}trips"));
        writer.line(&format!("{own_trips} = {} ? {trips} : 0;", self.node_text(cut.condition)));
        writer.line(&format!("{} = 1;", self.row.member(&format!("{prefix}reached"))));
        for reduced in self.row.reduced() {
            let Holder::Element(element) = reduced.holder else { continue };
            writer.line(&if reduced.operation.is_extremum() {
                let first = self.node_text(self.plan.elements[element].mentions[0]);
                format!("if ({own_trips}) {}", self.row.save(reduced.member, &first))
            } else {
                self.row.save(reduced.member, &reduced.neutral())
            });
        }
        self.save_and_return(writer, index);
        writer.line("}");
    }

    /// The call is made first. If it has not come to the loop, the statement goes on with its value.
    fn call_before(&self, writer: &mut Writer, index: usize, call: NodeId, edit: &dyn Fn(usize) -> Option<Edit>) {
        let Spelling { tokens, tree } = self.spelling;
        let prefix = self.row.prefix;
        let statement = self.plan.cut.frames[index].statement;
        let mut remainder = self.spelling.statement(statement);
        let mut specifiers = String::new();
        let is_declaration = tree.kind(statement) == NodeKind::Declarations;
        if is_declaration {
            let declarators = self.spelling.declarators(statement);
            specifiers = self.text(declarators.specifiers) + " ";
            for (range, _) in
                declarators.each.into_iter().take_while(|(range, _)| range.start <= tree[call].tokens.start)
            {
                remainder.start = range.start;
                if range.end <= tree[call].tokens.start {
                    writer.line(&format!("{specifiers}{};", inline(tokens, range, edit)));
                }
            }
        } else {
            writer.line("{");
        }

        let mut arguments = Vec::new();
        for argument in tree.arguments(call) {
            arguments.push(match self.plan.state.members.get(&Holder::Argument(argument)) {
                Some(member) => {
                    let name = format!("{prefix}{}_argument", member.name);
                    writer.line(&format!("{} = {};", member.ty.declare(&name), self.node_text(argument)));
                    writer.line(&self.row.save(member, &name));
                    name
                }
                None => self.node_text(argument),
            });
        }
        arguments.push(format!("{prefix}row, {prefix}rows, {prefix}own"));
        let mut value = "((void)0)".to_owned();
        let mut made = format!("{}({});", self.name(index + 1, "before"), arguments.join(", "));
        if tree.type_of(call).shape != Shape::Void {
            value = format!("{prefix}value");
            made = format!("{} = {made}", tree.type_of(call).declare(&value));
        }
        writer.line(&format!("{made}\nif ({}) {{", self.row.member(&format!("{prefix}reached"))));
        self.save_and_return(writer, index);
        writer.line("}");

        let call_tokens = &tree[call].tokens;
        let with_value = |token| {
            if token == call_tokens.start {
                return Some(Edit { text: value.clone(), end: call_tokens.end });
            }
            edit(token)
        };
        if is_declaration {
            writer.line(&(specifiers + &inline(tokens, remainder, &with_value)));
        } else {
            writer.statements(tokens, remainder, &with_value);
            writer.line("}");
        }
    }

    fn save_and_return(&self, writer: &mut Writer, index: usize) {
        let tree = self.spelling.tree;
        for (holder, member) in self.members(index) {
            if let Holder::Variable(variable) = holder {
                writer.line(&self.row.save(member, self.variable(variable)));
            }
        }
        let result = tree.type_of(tree.definition(self.plan.cut.frames[index].function).node);
        writer.line(&match result.shape {
            Shape::Void => "return;".into(),
            Shape::Record { .. } => format!("return ({}){{}};", result.declare("")),
            _ => "return 0;".into(),
        });
    }

    /// Declares the pointers from which the frame's offsets count.
    fn origins(&self, index: usize) -> impl Iterator<Item = String> {
        let origin = |(_, member): (Holder, &Member)| match member.keeping {
            Keeping::Offset(parameter) => Some(parameter),
            _ => None,
        };
        self.members(index).filter_map(origin).unique().map(|parameter| {
            let declaration = self.spelling.tree.type_of_variable(parameter).declare(&self.row.origin(parameter));
            format!("{declaration} = {};", self.variable(parameter))
        })
    }

    fn with_answers<T>(&self, work: impl FnOnce(&Answers) -> T) -> T {
        let prefix = self.row.prefix;
        let of_query = |query, _: &str| answer(query, &format!("{prefix}row"), &format!("{prefix}rows"));
        work(&Answers { arguments: &format!("{prefix}row, {prefix}rows"), of_query: &of_query })
    }
}
