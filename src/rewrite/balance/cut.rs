//! Finds the loop in the typed tree, the calls that lead to it, and what is in scope there.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::frontend::typed::{FunctionId, NodeId, NodeKind, Relation, TypedTree, VariableId};
use crate::frontend::{Position, Tokens};
use crate::rewrite::facts::{Facts, LoopPieces, Objection, is_shared};

pub const UNCOUNTED: &str = "the loop must count up by one, as in `for (e = first; e < last; e++)`";

/// A kernel, cut at a loop.
pub struct Cut {
    /// The functions from the kernel to the one that has the loop.
    pub frames: Vec<Frame>,
    /// The loop, without the hints in front of it.
    pub node: NodeId,
    pub start: Option<NodeId>,
    /// A comparison.
    pub condition: NodeId,
    pub relation: Relation,
    pub step: Option<NodeId>,
    pub body: NodeId,
}

/// One function on the way to the loop.
pub struct Frame {
    pub function: FunctionId,
    /// The statement at which it is cut: the loop, or the one that has the call.
    pub statement: NodeId,
    pub call: Option<NodeId>,
    /// The declarations that are in scope at the cut, in order. The last may be the statement itself.
    pub declarations: Vec<NodeId>,
    /// The parameters, and then the variables that are in scope at the cut.
    pub variables: Vec<VariableId>,
    /// The statements that follow the cut in each block around it.
    pub rest: Vec<NodeId>,
}

impl Cut {
    /// `at` is where the loop starts in the source.
    pub fn new(facts: &Facts, tokens: &Tokens, kernel: FunctionId, at: Position) -> Result<Cut, Objection> {
        let tree = facts.tree;
        let callers = callers(facts, kernel);
        let functions = std::iter::once(kernel).chain(callers.keys().copied());
        let loops = functions.flat_map(|function| tree.within(tree.body(function)).map(move |node| (function, node)));
        let position = |node: NodeId| tokens.position(tree[node].tokens.start);
        let nearest = loops
            .filter(|&(_, node)| tree.kind(node).is_loop() && position(node).line == at.line)
            .min_by_key(|&(_, node)| (position(node).file != at.file, position(node).column.abs_diff(at.column), node));
        let Some((mut function, node)) = nearest else {
            let token = tree.definition(kernel).name_token;
            return Err(Objection { token, reason: format!("no loop starts on line {}", at.line) });
        };

        let LoopPieces { start, condition, step, body } = facts.loop_pieces(node);
        let uncounted = || facts.objection(node, UNCOUNTED);
        // A `do` makes its first trip without a test.
        let condition = condition.filter(|_| tree.kind(node) != NodeKind::Do).ok_or_else(uncounted)?;
        let condition = tree.without_parentheses(condition);
        let NodeKind::Comparison(relation) = tree.kind(condition) else {
            return Err(uncounted());
        };

        let mut frames = vec![Frame::at_loop(facts, function, node, start)?];
        while function != kernel {
            let calls = &callers[&function];
            if let Some(&(_, second)) = calls.get(1) {
                let reason = format!("`{}` has the loop, and is called more than once", tree[function].name);
                return Err(facts.objection(second, reason));
            }
            let (caller, call) = calls[0];
            frames.push(Frame::at_call(facts, caller, call)?);
            function = caller;
        }
        frames.reverse();
        let cut = Cut { frames, node, start, condition, relation, step, body };
        cut.check_trip(facts)?;
        Ok(cut)
    }

    /// The nodes of the condition, the step and the body.
    pub fn repeated(&self, tree: &TypedTree) -> Range<NodeId> {
        self.start.map_or(self.node, |start| tree[start].end)..tree[self.node].end
    }

    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.frames.iter().flat_map(|frame| frame.variables.iter().copied())
    }

    /// Each trip must run, whatever the others do, and the condition is evaluated only once.
    fn check_trip(&self, facts: &Facts) -> Result<(), Objection> {
        let tree = facts.tree;
        for node in tree.within(self.node) {
            let word = match tree.kind(node) {
                NodeKind::Break if facts.jump_target(node) == Some(self.node) => "break",
                NodeKind::Return => "return",
                _ => continue,
            };
            return Err(facts.objection(node, format!("this `{word}` lets one edge decide whether the later ones run")));
        }
        if !facts.is_pure(self.condition) {
            return Err(
                facts.objection(self.condition, "the loop's condition changes something each time it is tested")
            );
        }
        Ok(())
    }
}

impl Frame {
    fn at_loop(facts: &Facts, function: FunctionId, node: NodeId, start: Option<NodeId>) -> Result<Frame, Objection> {
        let tree = facts.tree;
        let mut frame = Frame::new(facts, function, facts.with_hints(node), "the loop")?;
        if let Some(start) = start.filter(|&start| tree.kind(start) == NodeKind::Declarations) {
            frame.declarations.push(start);
            frame.variables.extend(tree.declared_by(start));
        }
        Ok(frame)
    }

    fn at_call(facts: &Facts, function: FunctionId, call: NodeId) -> Result<Frame, Objection> {
        use NodeKind::*;
        let tree = facts.tree;
        let is_statement = |node| matches!(tree.kind(node), Block | If | For | While | Do | Switch | Case | Attributed);
        let whole = tree.ancestors(call).take_while(|&outer| !is_statement(outer)).last().unwrap_or(call);
        let holder = tree[whole].parent;
        let is_condition = tree.kind(holder) == If && tree.child(holder, 0) == whole;
        let mut frame =
            Frame::new(facts, function, if is_condition { holder } else { whole }, "the call with the loop")?;
        frame.call = Some(call);
        let earlier: Vec<VariableId> =
            tree.declared_by(whole).filter(|&variable| tree[tree[variable].declarator].end <= call).collect();
        let defines_type = tree.kind(whole) == Declarations && tree.declares_more(whole);
        if !facts.is_certain(call, whole) || defines_type || tree.kind(whole) == Assembly {
            return Err(
                facts.objection(call, "the call with the loop cannot be made first; give it a statement of its own")
            );
        }
        if !earlier.is_empty() {
            frame.declarations.push(whole);
            frame.variables.extend(earlier);
        }
        Ok(frame)
    }

    fn new(facts: &Facts, function: FunctionId, statement: NodeId, what: &str) -> Result<Frame, Objection> {
        let tree = facts.tree;
        facts.check_structured(function)?;
        for node in tree.within(tree.body(function)) {
            if matches!(tree.kind(node), NodeKind::Declarator(variable) if is_shared(tree, variable)) {
                return Err(facts.objection(node, "only the kernel itself may declare local or constant memory"));
            }
        }
        let mut declarations = Vec::new();
        let mut rest = Vec::new();
        for outer in tree.ancestors(statement) {
            match tree.kind(outer) {
                NodeKind::Block => {
                    let before = tree.children(outer).filter(|&child| tree[child].end <= statement);
                    declarations.extend(before.filter(|&child| tree.kind(child) == NodeKind::Declarations));
                    rest.extend(tree.children(outer).filter(|&child| child > statement));
                }
                NodeKind::If | NodeKind::Function(_) => {}
                _ => {
                    let reason = format!("{what} is inside another loop or a switch, so it may run more than once");
                    return Err(facts.objection(statement, reason));
                }
            }
        }
        declarations.sort();
        let mut variables = tree.parameters(function);
        variables.extend(declarations.iter().flat_map(|&declaration| tree.declared_by(declaration)));
        Ok(Frame { function, statement, call: None, declarations, variables, rest })
    }
}

/// For each helper that the kernel reaches, its calls and the functions that they stand in.
fn callers(facts: &Facts, kernel: FunctionId) -> FxHashMap<FunctionId, Vec<(FunctionId, NodeId)>> {
    let mut callers: FxHashMap<FunctionId, Vec<_>> = FxHashMap::default();
    let mut pending = vec![kernel];
    while let Some(function) = pending.pop() {
        for node in facts.tree.within(facts.tree.body(function)) {
            if let Some(helper) = facts.called_helper(node).filter(|&helper| helper != kernel) {
                let calls = callers.entry(helper).or_default();
                if calls.is_empty() {
                    pending.push(helper);
                }
                calls.push((function, node));
            }
        }
    }
    callers
}
