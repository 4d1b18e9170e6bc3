//! Prints the statements of a planned function.

use super::plan::MergedFunction;
use super::statements::{Body, Loop, Statement, StatementKind, Treatment, parts};
use super::text::{Emitter, Who};
use crate::frontend::typed::{NodeId, NodeKind};
use crate::rewrite::program::NewFunction;

impl Emitter<'_> {
    /// `header` is the signature, in which the given parameters have a name for each work-item.
    pub fn function(mut self, name: String, header: String) -> NewFunction {
        let MergedFunction { original, body, .. } = self.plan;
        self.open(&format!("{header} {{"), &body.body);
        // A parameter that the work-items change becomes a variable of each.
        for parameter in self.tree.parameters(*original) {
            if self.plan.variance.is_copied(parameter) && !self.plan.given.contains(&parameter) {
                for item in self.job.items() {
                    let copy = self.tree.type_of_variable(parameter).declare(&self.job.copy_name(parameter, item));
                    self.writer.line(&format!("{copy} = {};", self.tree[parameter].name));
                }
            }
        }
        self.statements(&body.body, Who::All);
        self.writer.line("}\n");
        let mut calls = self.job.asking.called_by(*original);
        calls.extend(self.plan.merged_calls().map(|(_, helper)| self.job.helper_names[helper].clone()));
        calls.sort();
        NewFunction { original: *original, name, header, text: self.writer.text, calls }
    }

    fn open(&mut self, opening: &str, body: &Body) {
        self.writer.line(opening);
        if let Some(braces) = body.braces {
            self.writer.state_pragmas(self.tokens, self.tree[braces].tokens.start + 1);
        }
    }

    fn statements(&mut self, body: &Body, who: Who) {
        for statement in &body.statements {
            self.statement(statement, who);
        }
        if let Some(braces) = body.braces.filter(|&braces| self.tree[braces].tokens.len() > 2) {
            self.writer.state_pragmas(self.tokens, self.tree[braces].tokens.end - 1);
        }
    }

    fn block(&mut self, opening: &str, body: &Body, who: Who, closing: &str) {
        self.open(opening, body);
        self.statements(body, who);
        self.writer.line(closing);
    }

    fn statement(&mut self, statement: &Statement, who: Who) {
        let start = self.tree[statement.node()].tokens.start;
        // The pragmas at the start of a block have been written with its brace.
        if self.tokens.text(start - 1) != "{"
            && !matches!(statement.kind, StatementKind::Rest(_) | StatementKind::TripEnd(..))
        {
            self.writer.state_pragmas(self.tokens, start);
        }
        match (who, statement.treatment) {
            (Who::One(item), _) => self.alone(statement, item),
            (Who::All, Treatment::Together) => self.together(statement),
            (Who::All, Treatment::OneByOne) => {
                for item in self.job.items() {
                    self.alone(statement, item);
                    self.place_exit();
                }
            }
            (Who::All, Treatment::TogetherIfAll(value)) => self.merged_branch(statement, value),
        }
        self.forget_computed();
    }

    fn alone(&mut self, statement: &Statement, item: usize) {
        let who = Who::One(item);
        match &statement.kind {
            StatementKind::Block(inner) | StatementKind::Rest(inner) => self.block("{", inner, who, "}"),
            // A `continue` ends this work-item's turn.
            StatementKind::TripEnd(_, inner) => self.block("do {", inner, who, "} while (0);"),
            StatementKind::If { condition, .. } => self.branch(statement, self.node_text(*condition, who), who),
            StatementKind::Expression(value) => self.writer.line(&format!("{};", self.node_text(*value, who))),
            StatementKind::Result(value) => self.writer.line(&self.results(*value, who).join("\n")),
            _ => self.verbatim(statement.node(), who),
        }
    }

    fn together(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Expression(value) => {
                for part in parts(self.tree, *value) {
                    self.expression(part);
                }
            }
            StatementKind::Declarations => self.declarations(statement.node()),
            StatementKind::Block(inner) => self.block("{", inner, Who::All, "}"),
            StatementKind::Rest(inner) | StatementKind::TripEnd(_, inner) => self.statements(inner, Who::All),
            StatementKind::If { condition, .. } => {
                self.branch(statement, self.node_text(*condition, Who::All), Who::All)
            }
            StatementKind::Loop(the_loop) => self.joint_loop(statement.node(), the_loop),
            StatementKind::Result(value) => self.joint_result(*value),
            StatementKind::Return(value) => {
                if let Some(value) = *value {
                    self.joint_result(value);
                }
                self.writer.line("return;");
            }
            StatementKind::Whole => self.verbatim(statement.node(), Who::All),
        }
    }

    fn expression(&mut self, part: NodeId) {
        if self.compute_ahead(part) != Some(part) {
            for who in self.takers(part) {
                self.writer.line(&format!("{};", self.node_text(part, who)));
            }
        }
    }

    fn joint_result(&mut self, value: NodeId) {
        if self.results.is_empty() {
            return self.expression(value);
        }
        self.compute_ahead(value);
        for who in self.takers(value) {
            self.writer.line(&self.results(value, who).join("\n"));
        }
    }

    fn declarations(&mut self, node: NodeId) {
        let variables = self.tree.declared_by(node).count();
        if variables == 0 {
            return self.verbatim(node, Who::All);
        }
        // A type that is defined here can be written only once.
        if self.tree.declares_more(node) {
            return self.writer.line(&format!("{};", self.one_declaration(node)));
        }
        let declarators = self.job.spelling.declarators(node);
        for ((range, _), part) in declarators.each.into_iter().zip(parts(self.tree, node)) {
            self.compute_ahead(part);
            for who in self.takers(part) {
                let specifiers = self.text(declarators.specifiers.clone(), who);
                self.writer.line(&format!("{specifiers} {};", self.text(range.clone(), who)));
            }
        }
    }

    /// All the copies of all the variables of a declaration, without its semicolon.
    fn one_declaration(&self, node: NodeId) -> String {
        let declarators = self.job.spelling.declarators(node);
        let mut copies = Vec::new();
        for (range, variable) in declarators.each {
            let takers = variable.map_or(vec![Who::All], |variable| self.takers(self.tree[variable].declarator));
            copies.extend(takers.into_iter().map(|who| self.text(range.clone(), who)));
        }
        format!("{} {}", self.text(declarators.specifiers, Who::All), copies.join(", "))
    }

    /// A loop whose trips are the same for all the work-items. `statement` has the hints in front of it.
    fn joint_loop(&mut self, statement: NodeId, the_loop: &Loop) {
        let listed = |node: Option<NodeId>| match node {
            None => String::new(),
            Some(node) if self.tree.kind(node) == NodeKind::Declarations => self.one_declaration(node),
            Some(node) => {
                parts(self.tree, node).into_iter().flat_map(|part| self.copies(part)).collect::<Vec<_>>().join(", ")
            }
        };
        let condition = match the_loop.condition {
            None => String::new(),
            // A barrier keeps the work-items in step, so each one's condition gives the same answer.
            Some(node) if self.plan.variance.varies(node) && !self.job.facts.is_pure(node) => {
                self.copies(node).iter().map(|copy| format!("!!({copy})")).collect::<Vec<_>>().join(" & ")
            }
            Some(node) => self.node_text(node, Who::All),
        };
        let keyword = self.tokens.noted_text(self.tree[the_loop.node].tokens.start);
        let (opening, closing) = match self.tree.kind(the_loop.node) {
            NodeKind::For => (
                format!("{keyword} ({}; {condition}; {}) {{", listed(the_loop.start), listed(the_loop.step)),
                "}".into(),
            ),
            NodeKind::While => (format!("{keyword} ({condition}) {{"), "}".into()),
            _ => (format!("{keyword} {{"), format!("}} while ({condition});")),
        };
        let attributes = self.tree[statement].tokens.start..self.tree[the_loop.node].tokens.start;
        if !attributes.is_empty() {
            self.write_statements(attributes.clone(), Who::All);
        }
        self.writer.hints(self.tokens, attributes.end);
        self.block(&opening, &the_loop.body, Who::All, &closing);
    }

    /// An `if` with this text for its condition, and the `else if` that follow it.
    fn branch(&mut self, mut statement: &Statement, mut condition: String, who: Who) {
        let mut lead = "if";
        while let StatementKind::If { then, otherwise, .. } = &statement.kind {
            if then.statements.is_empty() && !otherwise.statements.is_empty() {
                return self.block(&format!("{lead} ({}) {{", negated(&condition)), otherwise, who, "}");
            }
            self.open(&format!("{lead} ({condition}) {{"), then);
            self.statements(then, who);
            match &otherwise.statements[..] {
                [] => return self.writer.line("}"),
                [next @ Statement { kind: StatementKind::If { condition: test, .. }, .. }]
                    if otherwise.braces.is_none() && (who != Who::All || next.treatment == Treatment::Together) =>
                {
                    statement = next;
                    condition = self.node_text(*test, who);
                    lead = "} else if";
                }
                _ => return self.block("} else {", otherwise, who, "}"),
            }
        }
    }

    fn merged_branch(&mut self, statement: &Statement, value: bool) {
        let StatementKind::If { condition, then, otherwise } = &statement.kind else { return };
        let taken = self.job.names.fresh_for_each("taken", self.job.factor);
        self.compute_ahead(*condition);
        for (name, copy) in taken.iter().zip(self.copies(*condition)) {
            self.writer.line(&format!("const bool {name} = {};", self.as_operand(*condition, copy)));
        }
        let tests: Vec<String> = taken.iter().map(|name| if value { name.clone() } else { negated(name) }).collect();
        let side = if value { then } else { otherwise };
        self.block(&format!("if ({}) {{", tests.join(" && ")), side, Who::All, "} else {");
        for (item, name) in taken.into_iter().enumerate() {
            self.branch(statement, name, Who::One(item));
            self.place_exit();
        }
        self.writer.line("}");
    }
}

fn negated(condition: &str) -> String {
    let is_name = condition.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if is_name { format!("!{condition}") } else { format!("!({condition})") }
}
