//! The functions for one trip and for what follows the loop.
//!
//! Each is the original without the statements before the cut. Its blocks and declarations stay, so every name means
//! what it did, and the variables start from their saved values.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::parts::Parts;
use super::row::{Reduced, Stage};
use super::state::Holder;
use crate::frontend::typed::{NodeId, NodeKind};
use crate::rewrite::print::{Edit, Writer, inline};
use crate::rewrite::program::NewFunction;
use crate::rewrite::spelling::Spelling;

/// One frame's function for one stage.
struct Later<'a> {
    parts: &'a Parts<'a>,
    index: usize,
    stage: Stage,
}

impl Stage {
    fn name(self) -> &'static str {
        if self == Stage::Trip { "trip" } else { "after" }
    }
}

/// A trip gets each reduced value through a pointer, and leaves it there with its own part taken in.
pub fn function(parts: &Parts, index: usize, stage: Stage) -> NewFunction {
    let tree = parts.spelling.tree;
    let row = parts.row;
    let mut parameters = format!("__global const {0}state *{0}own", row.prefix);
    if stage == Stage::Trip {
        parameters += &format!(", uint {}index", row.prefix);
        for Reduced { member, number, .. } in row.reduced() {
            parameters += &format!(", {} *{}", number.name(), row.part(member));
        }
    }
    let mut opening = Vec::new();
    for (holder, member) in parts.members(index) {
        if let Holder::Variable(parameter) = holder
            && tree[parameter].is_parameter
        {
            opening.push(format!("{} = {};", parts.variable(parameter), row.restore(member, stage)));
        }
    }
    let body = tree.body(parts.plan.cut.frames[index].function);
    let later = Later { parts, index, stage };
    parts.function(index, stage.name(), &parameters, opening, |writer, opening| later.block(writer, opening, body))
}

impl Later<'_> {
    fn block(&self, writer: &mut Writer, opening: &str, block: NodeId) {
        let Spelling { tokens, tree } = self.parts.spelling;
        let cut_at = self.parts.plan.cut.frames[self.index].statement;
        writer.line(opening);
        for child in tree.children(block).filter(|&child| child <= cut_at || self.stage == Stage::After) {
            writer.state_pragmas(tokens, tree[child].tokens.start);
            if tree.contains(child, cut_at) {
                self.descend(writer, child);
            } else if child > cut_at {
                writer.statements(tokens, self.parts.spelling.statement(child), &|token| self.parts.edit(token));
            } else {
                self.declaration(writer, child);
            }
        }
        if self.stage == Stage::After {
            writer.state_pragmas(tokens, tree[block].tokens.end - 1);
        }
        writer.line("}");
    }

    /// `node` is the statement at the cut, or a block or a branch around it.
    fn descend(&self, writer: &mut Writer, node: NodeId) {
        let tree = self.parts.spelling.tree;
        let frame = &self.parts.plan.cut.frames[self.index];
        if node == frame.statement {
            match frame.call {
                Some(call) => self.call(writer, call),
                None => self.at_loop(writer),
            }
        } else if tree.kind(node) == NodeKind::Block {
            self.block(writer, "{", node);
        } else if let Some(side) = tree.children(node).find(|&side| tree.contains(side, frame.statement)) {
            self.descend(writer, side);
        }
    }

    fn declaration(&self, writer: &mut Writer, node: NodeId) {
        let spelling = self.parts.spelling;
        if !self.parts.plan.state.declarations.contains(&node) {
            return;
        }
        if spelling.tree.declared_by(node).next().is_none() {
            return writer.statements(spelling.tokens, spelling.statement(node), &|token| self.parts.edit(token));
        }
        let (specifiers, restored, _) = self.restored_declarators(node, usize::MAX);
        writer.line(&format!("{specifiers} {};", restored.join(", ")));
    }

    /// The specifiers of a declaration, its declarators that end before the token `end`, and the token after those.
    fn restored_declarators(&self, node: NodeId, end: usize) -> (String, Vec<String>, usize) {
        let Parts { spelling, plan, row, .. } = self.parts;
        let declarators = spelling.declarators(node);
        let mut restored = Vec::new();
        let mut next = declarators.specifiers.end;
        for (range, variable) in declarators.each.into_iter().take_while(|(range, _)| range.end <= end) {
            next = range.end + 1;
            let Some(variable) = variable.filter(|variable| !plan.state.recomputed.contains(variable)) else {
                restored.push(self.parts.text(range));
                continue;
            };
            let has_value = spelling.tree.initial_value(variable).is_some();
            let equals = range.clone().find(|&token| has_value && spelling.tokens.text(token) == "=");
            let declarator = self.parts.text(range.start..equals.unwrap_or(range.end));
            restored.push(match plan.state.members.get(&Holder::Variable(variable)) {
                Some(member) => format!("{declarator} = {}", row.restore(member, self.stage)),
                // An array that nothing needs may have had its length from its values.
                None => declarator.replacen("[]", "[1]", 1),
            });
        }
        (self.parts.text(declarators.specifiers), restored, next)
    }

    fn call(&self, writer: &mut Writer, call: NodeId) {
        let Parts { spelling, plan, row, .. } = self.parts;
        let Spelling { tokens, tree } = *spelling;
        let statement = plan.cut.frames[self.index].statement;
        let mut arguments = Vec::new();
        for argument in tree.arguments(call) {
            arguments.push(match plan.state.members.get(&Holder::Argument(argument)) {
                Some(member) => row.restore(member, self.stage),
                None => self.parts.node_text(argument),
            });
        }
        arguments.push(format!("{0}row, {0}rows, {0}own", row.prefix));
        if self.stage == Stage::Trip {
            arguments.push(format!("{}index", row.prefix));
            arguments.extend(row.reduced().iter().map(|reduced| row.part(reduced.member)));
        }
        let new_call = format!("{}({})", self.parts.name(self.index + 1, self.stage.name()), arguments.join(", "));
        let call_tokens = &tree[call].tokens;
        let with_new_call = |token| {
            if token == call_tokens.start {
                return Some(Edit { text: new_call.clone(), end: call_tokens.end });
            }
            self.parts.edit(token)
        };

        let mut remainder = spelling.statement(statement);
        let mut specifiers = None;
        if tree.kind(statement) == NodeKind::Declarations {
            let (text, restored, next) = self.restored_declarators(statement, tree[call].tokens.start);
            if !restored.is_empty() {
                writer.line(&format!("{text} {};", restored.join(", ")));
            }
            remainder.start = next;
            specifiers = Some(text);
        }
        match (self.stage, specifiers) {
            (Stage::Trip, _) => {
                writer.line(&format!("{new_call};"));
                self.leave_parts(writer);
            }
            (Stage::After, Some(text)) => writer.line(&format!("{text} {}", inline(tokens, remainder, &with_new_call))),
            (Stage::After, None) => writer.statements(tokens, remainder, &with_new_call),
        }
    }

    fn at_loop(&self, writer: &mut Writer) {
        let Parts { plan, row, .. } = self.parts;
        let elements =
            row.reduced().into_iter().filter(|reduced| matches!(reduced.holder, Holder::Element(_))).collect_vec();
        if self.stage == Stage::After && elements.is_empty() {
            return;
        }
        writer.line("{");
        if let Some(start) = plan.cut.start {
            self.declaration(writer, start);
        }
        match self.stage {
            Stage::Trip => self.trip(writer, &elements),
            Stage::After => {
                for element in &elements {
                    self.store_element(writer, element);
                }
            }
        }
        writer.line("}");
    }

    fn trip(&self, writer: &mut Writer, elements: &[Reduced]) {
        let Parts { spelling, plan, row, .. } = self.parts;
        let mut mentions = FxHashMap::default();
        for element in elements {
            let name = self.holder_name(element);
            writer.line(&format!(
                "{} = {};",
                element.member.ty.declare(&name),
                row.restore(element.member, Stage::Trip)
            ));
            for &mention in self.mentions(element) {
                let tokens = &spelling.tree[mention].tokens;
                mentions.insert(tokens.start, Edit { text: name.clone(), end: tokens.end });
            }
        }
        let edit = |token| mentions.get(&token).cloned().or_else(|| self.parts.edit(token));
        // A `continue` ends this trip.
        let body = spelling.statement(plan.cut.body);
        let has_braces = spelling.tree.kind(plan.cut.body) == NodeKind::Block;
        let inside = if has_braces { body.start + 1..body.end - 1 } else { body };
        writer.line("do {");
        writer.state_pragmas(spelling.tokens, inside.start);
        writer.statements(spelling.tokens, inside.clone(), &edit);
        if has_braces && !inside.is_empty() {
            writer.state_pragmas(spelling.tokens, inside.end);
        }
        writer.line("} while (0);");
        if let Some(step) = plan.cut.step {
            writer.line(&format!("{};", inline(spelling.tokens, spelling.tree[step].tokens.clone(), &edit)));
        }
        self.leave_parts(writer);
    }

    /// An element that no trip has changed may be another row's to write, or not be there at all.
    fn store_element(&self, writer: &mut Writer, element: &Reduced) {
        let row = self.parts.row;
        let Reduced { member, number, .. } = element;
        let place = self.parts.node_text(self.mentions(element)[0]);
        let total = row.total(member);
        let any = if number.lanes > 1 { "any" } else { "" };
        let trips = row.member(&format!("{}trips", row.prefix));
        writer.line(&format!("if ({trips} && {any}({total} != {})) {{", row.member(&member.name)));
        writer.line(&format!("{place} = {}{}_join({place}, {total});\n}}", row.prefix, member.name));
    }

    fn leave_parts(&self, writer: &mut Writer) {
        let row = self.parts.row;
        for reduced in row.reduced().iter().filter(|reduced| reduced.member.frame == self.index) {
            writer.line(&format!("*{} = {};", row.part(reduced.member), self.holder_name(reduced)));
        }
    }

    fn mentions(&self, reduced: &Reduced) -> &[NodeId] {
        match reduced.holder {
            Holder::Element(index) => &self.parts.plan.elements[index].mentions,
            _ => &[],
        }
    }

    /// The variable that holds a reduced value during a trip.
    fn holder_name(&self, reduced: &Reduced) -> String {
        match reduced.holder {
            Holder::Variable(variable) => self.parts.variable(variable).into(),
            _ => format!("{}{}", self.parts.row.prefix, reduced.member.name),
        }
    }
}
