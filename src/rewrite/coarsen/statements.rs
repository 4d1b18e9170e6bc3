//! A function's body as statements, with early returns turned into branches where that is possible.

use std::ops::Range;

use crate::frontend::ir::Space;
use crate::frontend::typed::{FunctionId, NodeId, NodeKind, Shape, TypedTree, VariableId};
use crate::rewrite::facts::{Facts, LoopPieces, is_shared};

/// Each early return that becomes a branch nests the rest of the function one level deeper.
const MAX_NESTED_RETURNS: usize = 32;

pub struct Statement {
    /// The nodes from its own on, with all that has been moved into it.
    pub nodes: Range<NodeId>,
    pub kind: StatementKind,
    pub treatment: Treatment,
}

pub enum StatementKind {
    Expression(NodeId),
    Declarations,
    Block(Body),
    If {
        condition: NodeId,
        then: Body,
        otherwise: Body,
    },
    Loop(Loop),
    /// The function ends here anyway, with this value.
    Result(NodeId),
    /// A return from the middle, with its value.
    Return(Option<NodeId>),
    /// The rest of the function, from a statement that may return from its middle.
    Rest(Body),
    /// The end of a trip through this loop, from a statement that may `continue`. The loop's barriers all come before it.
    TripEnd(NodeId, Body),
    /// A jump, a `switch` or inline assembly, which is never taken apart.
    Whole,
}

/// How the merged work-items go through a statement. The planner decides it.
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    Together,
    OneByOne,
    /// For a branch: together if the condition has this value for all of them, and else one by one.
    TogetherIfAll(bool),
}

#[derive(Default)]
pub struct Body {
    /// The block that these statements stood in, which may have pragmas of its own.
    pub braces: Option<NodeId>,
    pub statements: Vec<Statement>,
}

pub struct Loop {
    /// The loop itself, without the hints in front of it.
    pub node: NodeId,
    pub start: Option<NodeId>,
    pub condition: Option<NodeId>,
    pub step: Option<NodeId>,
    pub body: Body,
}

pub struct FunctionBody {
    pub body: Body,
    /// The declarations that were moved up, and the first statement that they now stand before.
    pub moved: Option<(Vec<NodeId>, NodeId)>,
}

impl Statement {
    pub fn node(&self) -> NodeId {
        self.nodes.start
    }
}

/// With `is_one_piece`, all that the function does is one [`StatementKind::Rest`].
/// `barriers` are its calls that synchronise, in rising order.
pub fn read(facts: &Facts, function: FunctionId, barriers: &[NodeId], is_one_piece: bool) -> FunctionBody {
    let tree = facts.tree;
    let root = tree.body(function);
    let returns = tree.within(root).filter(|&node| tree.kind(node) == NodeKind::Return).collect();
    let reader = Reader { facts, tree, returns, barriers };
    let mut body = reader.body(root);
    let first_return = body.statements.iter().position(|statement| reader.returns(statement));
    let mut rest =
        body.statements.split_off(if is_one_piece { 0 } else { first_return.unwrap_or(body.statements.len()) });

    // Local and constant variables may stand only in the outermost block, and the rest is about to be nested.
    let mut moved = None;
    if let Some(last) = rest.iter().rposition(|statement| reader.declares_shared(statement)) {
        let first = rest[0].node();
        let fixed: Vec<Statement> = rest.extract_if(..=last, |statement| reader.is_fixed(statement)).collect();
        moved = Some((fixed.iter().map(Statement::node).collect(), first));
        body.statements.extend(fixed);
    }
    body.statements.extend(if is_one_piece { as_rest(rest) } else { reader.in_tail_position(rest, 0) });
    FunctionBody { body, moved }
}

/// The expressions that commas join, each of which may be repeated by itself.
pub fn comma_pieces(tree: &TypedTree, mut expression: NodeId) -> Vec<NodeId> {
    let mut pieces = Vec::new();
    while tree.kind(expression) == NodeKind::Comma {
        pieces.push(tree.child(expression, 1));
        expression = tree.child(expression, 0);
    }
    pieces.push(expression);
    pieces.reverse();
    pieces
}

/// The declarators of a declaration, or the pieces of an expression.
pub fn parts(tree: &TypedTree, node: NodeId) -> Vec<NodeId> {
    match tree.kind(node) {
        NodeKind::Declarations => tree.declared_by(node).map(|variable| tree[variable].declarator).collect(),
        _ => comma_pieces(tree, node),
    }
}

struct Reader<'a> {
    facts: &'a Facts<'a>,
    tree: &'a TypedTree,
    /// Both are in rising order.
    returns: Vec<NodeId>,
    barriers: &'a [NodeId],
}

impl Reader<'_> {
    fn body(&self, node: NodeId) -> Body {
        if self.tree.kind(node) != NodeKind::Block {
            return Body { braces: None, statements: vec![self.statement(node)] };
        }
        Body { braces: Some(node), statements: self.tree.children(node).map(|child| self.statement(child)).collect() }
    }

    fn statement(&self, node: NodeId) -> Statement {
        let tree = self.tree;
        let mut inner = node;
        while tree.kind(inner) == NodeKind::Attributed {
            inner = tree.child(inner, 0);
        }
        let kind = match tree.kind(node) {
            _ if tree.kind(inner).is_loop() => StatementKind::Loop(self.read_loop(inner)),
            NodeKind::Declarations => StatementKind::Declarations,
            NodeKind::Block => StatementKind::Block(self.body(node)),
            NodeKind::If => StatementKind::If {
                condition: tree.child(node, 0),
                then: self.body(tree.child(node, 1)),
                otherwise: tree.children(node).nth(2).map(|side| self.body(side)).unwrap_or_default(),
            },
            NodeKind::Return => StatementKind::Return(tree.children(node).next()),
            NodeKind::Break | NodeKind::Continue | NodeKind::Switch | NodeKind::Assembly => StatementKind::Whole,
            NodeKind::Attributed | NodeKind::Empty => StatementKind::Whole,
            _ => StatementKind::Expression(node),
        };
        Statement { nodes: node..tree[node].end, kind, treatment: Treatment::Together }
    }

    fn read_loop(&self, node: NodeId) -> Loop {
        let LoopPieces { start, condition, step, body } = self.facts.loop_pieces(node);
        Loop { node, start, condition, step, body: self.with_trip_end(node, self.body(body)) }
    }

    /// A `continue` that only some work-items take then parts them until the next trip, and not for the whole loop.
    fn with_trip_end(&self, the_loop: NodeId, mut body: Body) -> Body {
        let tree = self.tree;
        let Some(last_barrier) = body.statements.iter().rposition(|statement| has_any(statement, self.barriers)) else {
            return body;
        };
        let is_own = |node| tree.kind(node) == NodeKind::Continue && self.facts.jump_target(node) == Some(the_loop);
        let mut later = last_barrier + 1..body.statements.len();
        if let Some(first) = later.find(|&index| tree.within(body.statements[index].node()).any(is_own)) {
            let statements = body.statements.split_off(first);
            let nodes = statements[0].nodes.start..statements[statements.len() - 1].nodes.end;
            let kind = StatementKind::TripEnd(the_loop, Body { braces: None, statements });
            body.statements.push(Statement { nodes, kind, treatment: Treatment::Together });
        }
        body
    }

    fn returns(&self, statement: &Statement) -> bool {
        has_any(statement, &self.returns)
    }

    fn declares_shared(&self, statement: &Statement) -> bool {
        matches!(statement.kind, StatementKind::Declarations)
            && self.tree.declared_by(statement.node()).any(|variable| is_shared(self.tree, variable))
    }

    /// Whether it declares only what is the same wherever it stands: types, shared variables and constants.
    fn is_fixed(&self, statement: &Statement) -> bool {
        let tree = self.tree;
        let is_constant = |variable: VariableId| {
            let declarator = tree[variable].declarator;
            let mut below = tree.within(declarator).skip(1);
            tree.type_of(declarator).is_const && below.all(|node| self.is_constant_node(node))
        };
        matches!(statement.kind, StatementKind::Declarations)
            && (self.declares_shared(statement) || tree.declared_by(statement.node()).all(is_constant))
    }

    fn is_constant_node(&self, node: NodeId) -> bool {
        use NodeKind::*;
        match self.tree.kind(node) {
            Constant | Operation | Parentheses | Read | Choice | Comparison(_) | Unevaluated => true,
            GlobalMention => self.tree.type_of(node).space == Space::Constant,
            Mention(variable) => {
                let value = self.tree.initial_value(variable).filter(|&value| !self.tree.contains(value, node));
                self.tree.type_of(node).is_const
                    && value.is_some_and(|value| self.tree.within(value).all(|inner| self.is_constant_node(inner)))
            }
            _ => false,
        }
    }

    /// Rewrites statements that nothing follows. `if (c) return; rest` becomes `if (c) {} else { rest }`.
    fn in_tail_position(&self, mut statements: Vec<Statement>, depth: usize) -> Vec<Statement> {
        let Some(index) = statements.iter().position(|statement| self.returns(statement)) else { return statements };
        let mut rest = statements.split_off(index + 1);
        let Statement { mut nodes, kind, treatment } = statements.remove(index);
        let may_nest = depth < MAX_NESTED_RETURNS;
        let kind = match kind {
            StatementKind::Return(None) => return statements,
            StatementKind::Return(Some(value)) if self.tree.type_of(value).shape == Shape::Void => {
                StatementKind::Expression(value)
            }
            StatementKind::Return(Some(value)) => StatementKind::Result(value),
            StatementKind::Block(inner) if rest.is_empty() => {
                StatementKind::Block(self.body_in_tail_position(inner, depth))
            }
            StatementKind::If { condition, mut then, mut otherwise }
                if rest.is_empty() || may_nest && (always_returns(&then) || always_returns(&otherwise)) =>
            {
                let depth = depth + usize::from(!rest.is_empty());
                nodes.end = rest.last().map_or(nodes.end, |last| last.nodes.end);
                self.append(if always_returns(&then) { &mut otherwise } else { &mut then }, rest);
                let then = self.body_in_tail_position(then, depth);
                let otherwise = self.body_in_tail_position(otherwise, depth);
                StatementKind::If { condition, then, otherwise }
            }
            kind => {
                rest.insert(0, Statement { nodes, kind, treatment });
                statements.extend(as_rest(rest));
                return statements;
            }
        };
        statements.push(Statement { nodes, kind, treatment });
        statements
    }

    fn body_in_tail_position(&self, body: Body, depth: usize) -> Body {
        Body { braces: body.braces, statements: self.in_tail_position(body.statements, depth) }
    }

    fn append(&self, side: &mut Body, mut rest: Vec<Statement>) {
        if rest.is_empty() || always_returns(side) {
            return;
        }
        // The side's own declarations and pragmas must not reach the rest.
        if let Some(braces) = side.braces {
            let kind = StatementKind::Block(std::mem::take(side));
            let nodes = braces..self.tree[braces].end;
            side.statements.push(Statement { nodes, kind, treatment: Treatment::Together });
        }
        side.statements.append(&mut rest);
    }
}

/// `nodes` are in rising order.
fn has_any(statement: &Statement, nodes: &[NodeId]) -> bool {
    let first = nodes.partition_point(|&node| node < statement.nodes.start);
    nodes.get(first).is_some_and(|node| statement.nodes.contains(node))
}

fn always_returns(body: &Body) -> bool {
    body.statements.last().is_some_and(|last| matches!(last.kind, StatementKind::Return(_)))
}

fn as_rest(statements: Vec<Statement>) -> Vec<Statement> {
    let (Some(first), Some(last)) = (statements.first(), statements.last()) else { return statements };
    let nodes = first.nodes.start..last.nodes.end;
    vec![Statement {
        nodes,
        kind: StatementKind::Rest(Body { braces: None, statements }),
        treatment: Treatment::Together,
    }]
}
