//! The AST graph: the syntax tree, with edges for the flow of values and of control.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Builder, Channels, Graph, Relation, logarithm};
use crate::frontend::syntax::{Syntax, Tree};
use crate::frontend::{Outline, Position};

/// A chain such as `a = b = c = ...` would otherwise have edges in the square of its length.
const MAX_SOURCES: usize = 64;

/// The graph of a kernel, and where its name stands.
pub fn ast_graph(syntax: &Syntax, kernel: &str) -> (Graph, Position) {
    let definitions = |name: &str| syntax.outline.functions.get(name).into_iter().flatten().cloned();
    let mut builder = Builder::default();
    let mut functions = definitions(kernel).collect::<IndexSet<Range<usize>>>();
    let mut roots = Vec::new();
    let mut calls = Vec::new();
    while let Some(range) = functions.get_index(roots.len()).cloned() {
        roots.push(builder.graph.nodes.len() as u32);
        for (call, callee) in Walk::function(&syntax.tree(range), &syntax.outline, &mut builder) {
            calls.extend(definitions(callee).map(|range| (call, functions.insert_full(range).0)));
        }
    }
    for (call, function) in calls {
        builder.edge(call, roots[function], Relation::Call);
    }
    (builder.finish(), syntax.position_of(kernel).unwrap_or_default())
}

#[derive(Clone, Copy)]
struct Variable<'a> {
    kind: &'static str,
    ty: &'a str,
    space: &'static str,
    last_use: Option<u32>,
}

/// What surrounds a node.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    guard: Option<u32>,
    break_to: Option<u32>,
    continue_to: Option<u32>,
    /// The variable that a name here would declare.
    declares: Option<Variable<'a>>,
}

/// A walk over one function. Its nodes enter the graph in the tree's order.
struct Walk<'w, 'a> {
    tree: &'w Tree<'a>,
    outline: &'w Outline<'a>,
    builder: &'w mut Builder,
    root: u32,
    /// For each name, its declarations from the outermost in.
    variables: FxHashMap<&'a str, Vec<Variable<'a>>>,
    /// The names in scope, in the order of their declarations.
    declared: Vec<&'a str>,
    /// Every appearance of a variable so far.
    uses: Vec<u32>,
    last_leaf: Option<u32>,
    labels: FxHashMap<&'a str, u32>,
    gotos: Vec<(u32, &'a str)>,
    calls: Vec<(u32, &'a str)>,
}

impl<'w, 'a> Walk<'w, 'a> {
    /// Adds a function, and gives its calls of other functions.
    fn function(tree: &'w Tree<'a>, outline: &'w Outline<'a>, builder: &'w mut Builder) -> Vec<(u32, &'a str)> {
        let mut walk = Walk {
            tree,
            outline,
            root: builder.graph.nodes.len() as u32,
            builder,
            variables: FxHashMap::default(),
            declared: Vec::new(),
            uses: Vec::new(),
            last_leaf: None,
            labels: FxHashMap::default(),
            gotos: Vec::new(),
            calls: Vec::new(),
        };
        walk.visit(0, Context::default());
        for (goto, label) in &walk.gotos {
            if let Some(&target) = walk.labels.get(label) {
                walk.builder.edge(*goto, target, Relation::Jump);
            }
        }
        walk.calls
    }

    fn id(&self, index: usize) -> u32 {
        self.root + index as u32
    }

    fn visit(&mut self, index: usize, context: Context<'a>) {
        let node = &self.tree.nodes[index];
        let id = self.id(index);
        self.add_node(index, context);
        self.add_jumps(index, context);
        let declared_before = self.declared.len();
        let mut uses_of_value = 0..0;
        let mut target = None;
        let mut previous_statement = None;
        for &child in &node.children {
            let role = self.tree.nodes[child].role;
            let child_id = self.id(child);
            let uses_before = self.uses.len();
            self.visit(child, self.context_of(index, child, context));
            self.builder.edge(id, child_id, Relation::Child);
            match role {
                "left" | "declarator" => target = self.uses.get(uses_before).copied(),
                "right" | "value" => uses_of_value = uses_before..self.uses.len(),
                _ => {}
            }
            if matches!(node.kind, "compound_statement" | "case_statement")
                && role.is_empty()
                && let Some(previous) = previous_statement.replace(child_id)
            {
                self.builder.edge(previous, child_id, Relation::NextStatement);
            }
        }
        match (node.kind, target) {
            ("assignment_expression" | "init_declarator", Some(target)) => {
                for &source in self.uses[uses_of_value].iter().take(MAX_SOURCES) {
                    self.builder.edge(target, source, Relation::ComputedFrom);
                }
            }
            ("compound_statement" | "for_statement", _) => {
                for name in self.declared.drain(declared_before..) {
                    self.variables.entry(name).or_default().pop();
                }
            }
            _ => {}
        }
    }

    fn context_of(&self, parent: usize, child: usize, mut context: Context<'a>) -> Context<'a> {
        let kind = self.tree.nodes[parent].kind;
        let role = self.tree.nodes[child].role;
        let id = self.id(parent);
        if matches!(role, "body" | "consequence" | "alternative") {
            context.guard = self.tree.child(parent, "condition").map(|condition| self.id(condition)).or(context.guard);
        }
        if is_loop(kind) {
            context.break_to = Some(id);
            context.continue_to = Some(id);
        } else if kind == "switch_statement" {
            context.break_to = Some(id);
        }
        context.declares = match (kind, role) {
            ("declaration" | "parameter_declaration", "declarator") => {
                let ty = self.tree.child(parent, "type").map(|ty| &self.tree.nodes[ty]);
                Some(Variable {
                    kind: if kind == "declaration" { "variable" } else { "parameter" },
                    ty: ty.map_or("", |ty| if ty.kind == "primitive_type" { ty.text } else { "struct" }),
                    space: ty.and_then(|ty| ty.space).map_or("", Into::into),
                    last_use: None,
                })
            }
            (_, "declarator") => context.declares,
            _ => None,
        };
        context
    }

    fn add_node(&mut self, index: usize, context: Context<'a>) {
        let node = &self.tree.nodes[index];
        let id = self.id(index);
        let mut channels = Channels::default();
        let tokens = match node.kind {
            "identifier" => self.name(index, context),
            "number_literal" => {
                let (value, ty) = number(node.text);
                channels.magnitude = logarithm(value);
                ["constant", "", ty, ""]
            }
            "primitive_type" => ["type", "", node.text, node.space.map_or("", Into::into)],
            kind if node.children.is_empty() => [kind, "", "", ""],
            kind => [kind, node.text, "", ""],
        };
        self.builder.node(tokens, channels, node.position);
        if node.children.is_empty()
            && let Some(previous) = self.last_leaf.replace(id)
        {
            self.builder.edge(previous, id, Relation::NextToken);
        }
    }

    /// The tokens of a name: what it is, and its spelling only if OpenCL chose it.
    fn name(&mut self, index: usize, context: Context<'a>) -> [&'a str; 4] {
        let node = &self.tree.nodes[index];
        let id = self.id(index);
        let declarations = self.variables.entry(node.text).or_default();
        if let Some(variable) = context.declares {
            declarations.push(variable);
            self.declared.push(node.text);
        } else if node.role == "declarator" {
            return ["function", "", "", ""];
        } else if node.role == "function" && self.outline.declared.contains(node.text) {
            self.calls.push((id - 1, node.text));
            return ["function", "", "", ""];
        } else if node.role == "function" {
            return ["builtin", node.text, "", ""];
        } else if declarations.is_empty() {
            declarations.push(Variable { kind: "program_variable", ty: "", space: "", last_use: None });
        }
        let variable = declarations.last_mut().expect("there is one by now");
        if let Some(last_use) = variable.last_use.replace(id) {
            self.builder.edge(id, last_use, Relation::LastUse);
        }
        self.uses.push(id);
        [variable.kind, "", variable.ty, variable.space]
    }

    fn add_jumps(&mut self, index: usize, context: Context) {
        let kind = self.tree.nodes[index].kind;
        let id = self.id(index);
        if let Some(guard) = context.guard.filter(|_| kind == "declaration" || kind.ends_with("_statement")) {
            self.builder.edge(id, guard, Relation::GuardedBy);
        }
        let label = self.tree.child(index, "label").map(|label| self.tree.nodes[label].text);
        match (kind, label) {
            ("goto_statement", Some(label)) => self.gotos.push((id, label)),
            ("labeled_statement", Some(label)) => {
                self.labels.insert(label, id);
            }
            _ => {}
        }
        let jump = match kind {
            "break_statement" => context.break_to.map(|target| (id, target)),
            "continue_statement" => context.continue_to.map(|target| (id, target)),
            "return_statement" => Some((id, self.root)),
            _ if is_loop(kind) => self.tree.child(index, "body").map(|body| (self.id(body), id)),
            _ => None,
        };
        if let Some((from, to)) = jump {
            self.builder.edge(from, to, Relation::Jump);
        }
    }
}

fn is_loop(kind: &str) -> bool {
    matches!(kind, "for_statement" | "while_statement" | "do_statement")
}

/// The value of a literal, and the type that it has.
fn number(text: &str) -> (f64, &'static str) {
    let text = text.to_ascii_lowercase();
    let whole =
        |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches(['u', 'l']), radix).unwrap_or(0) as f64;
    match text.strip_prefix("0x") {
        Some(_) if text.contains('p') => (1.0, "float"),
        Some(digits) => (whole(digits, 16), "int"),
        None if text.contains(['.', 'e']) && text != "true" && text != "false" => {
            let ty = if text.ends_with('f') {
                "float"
            } else if text.ends_with('h') {
                "half"
            } else {
                "double"
            };
            (text.trim_end_matches(['f', 'h', 'l']).parse().unwrap_or(0.0), ty)
        }
        None => (whole(&text, if text.starts_with('0') { 8 } else { 10 }), "int"),
    }
}
