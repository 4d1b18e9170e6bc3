//! What both rewrites know of a program: clang's tree says what each name is, and the IR what each call does.

mod assembly;
mod effects;
mod usage;
mod waiting;

use rustc_hash::FxHashMap;

pub use self::effects::Effects;
use self::effects::FunctionEffects;
pub use self::usage::{Usage, is_shared, usage};
use crate::frontend::ir;
use crate::frontend::typed::{Callee, FunctionId, NodeId, NodeKind, TypedTree};

/// Why a rewrite could not keep the meaning of the code at a token.
#[derive(Clone, Debug)]
pub struct Objection {
    pub token: usize,
    pub reason: String,
}

pub struct Facts<'a> {
    pub tree: &'a TypedTree,
    /// A function that is called only from dead code has no IR, and is not among these.
    functions: FxHashMap<FunctionId, FunctionEffects>,
    kernels: FxHashMap<&'a str, Kernel<'a>>,
}

#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub id: FunctionId,
    pub code: &'a ir::Function,
}

/// The pieces of a loop. A `while` or a `do` has no start and no step, and a `for` may leave out all but its body.
pub struct LoopPieces {
    pub start: Option<NodeId>,
    pub condition: Option<NodeId>,
    pub step: Option<NodeId>,
    pub body: NodeId,
}

impl Kernel<'_> {
    /// Whether its signature ties it to a size of group, by taking local memory or by requiring one.
    pub fn has_own_group(self) -> bool {
        let is_local = |parameter: &ir::Parameter| parameter.ty.space() == Some(ir::Space::Local);
        self.code.parameters.iter().any(is_local) || self.code.required_group.is_some()
    }
}

impl<'a> Facts<'a> {
    /// `module` is the IR before inlining.
    pub fn new(tree: &'a TypedTree, module: &'a ir::Module) -> Self {
        let by_symbol: FxHashMap<&str, FunctionId> =
            tree.functions().map(|id| (tree[id].symbol.as_str(), id)).collect();
        let mut facts = Facts { tree, functions: FxHashMap::default(), kernels: FxHashMap::default() };
        for (code, effects) in module.functions.iter().zip(effects::of_functions(module)) {
            let Some(&id) = by_symbol.get(code.name.as_str()) else { continue };
            facts.functions.insert(id, effects);
            if code.is_kernel {
                facts.kernels.insert(&code.name, Kernel { id, code });
            }
        }
        facts
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel<'a>, Objection> {
        let missing = || Objection { token: 0, reason: format!("`{name}` is not a kernel of OpenCL C") };
        self.kernels.get(name).copied().ok_or_else(missing)
    }

    /// What a function does, with all that it calls.
    pub fn effects_of_function(&self, function: FunctionId) -> Effects {
        self.functions.get(&function).map_or_else(Effects::default, |known| known.effects)
    }

    /// What one node does beside changing its operand, without the nodes below it.
    pub fn effects(&self, node: NodeId) -> Effects {
        match self.tree.kind(node) {
            NodeKind::Call(dimension) => match self.tree.callee(node) {
                Some(Callee::Builtin(builtin)) => Effects::of_builtin(builtin, dimension),
                Some(Callee::Helper(helper)) => self.effects_of_function(helper),
                // Whatever this becomes in the IR has been judged there.
                Some(Callee::UnknownBuiltin) | None => Effects::INDIVIDUAL,
            },
            NodeKind::Atomic | NodeKind::Assembly => Effects::INDIVIDUAL,
            _ => Effects::default(),
        }
    }

    /// Whether evaluating an expression once more, or once less, changes nothing.
    pub fn is_pure(&self, expression: NodeId) -> bool {
        self.tree.within(expression).all(|node| {
            !matches!(self.tree.kind(node), NodeKind::Assign | NodeKind::Update) && self.effects(node).is_pure()
        })
    }

    /// Refuses a function that reaches anything whose meaning no rewrite can keep.
    pub fn check_reached(&self, function: FunctionId) -> Result<(), Objection> {
        match self.functions.get(&function).and_then(|known| known.obstacle.clone()) {
            Some(obstacle) => Err(obstacle),
            None => Ok(()),
        }
    }

    pub fn objection(&self, node: NodeId, reason: impl Into<String>) -> Objection {
        Objection { token: self.tree[node].tokens.start, reason: reason.into() }
    }

    /// The helper that a node calls, if it is the call of one that the program defines.
    pub fn called_helper(&self, node: NodeId) -> Option<FunctionId> {
        if !matches!(self.tree.kind(node), NodeKind::Call(_)) {
            return None;
        }
        match self.tree.callee(node)? {
            Callee::Helper(helper) if self.tree[helper].definition.is_some() => Some(helper),
            _ => None,
        }
    }

    pub fn loop_pieces(&self, the_loop: NodeId) -> LoopPieces {
        let tree = self.tree;
        let child = |index| tree.child(the_loop, index);
        let given = |index| Some(child(index)).filter(|&child| tree.kind(child) != NodeKind::Absent);
        match tree.kind(the_loop) {
            NodeKind::For => LoopPieces { start: given(0), condition: given(2), step: given(3), body: child(4) },
            NodeKind::While => LoopPieces { start: None, condition: given(0), step: None, body: child(1) },
            _ => LoopPieces { start: None, condition: given(1), step: None, body: child(0) },
        }
    }

    /// The statement that is a loop together with the hints in front of it.
    pub fn with_hints(&self, the_loop: NodeId) -> NodeId {
        let hints = self.tree.ancestors(the_loop).take_while(|&outer| self.tree.kind(outer) == NodeKind::Attributed);
        hints.last().unwrap_or(the_loop)
    }

    /// The statement that a `break` or a `continue` leaves or repeats, and the function that a `return` leaves.
    pub fn jump_target(&self, node: NodeId) -> Option<NodeId> {
        let tree = self.tree;
        match tree.kind(node) {
            NodeKind::Break => {
                tree.ancestors(node).find(|&outer| tree.kind(outer).is_loop() || tree.kind(outer) == NodeKind::Switch)
            }
            NodeKind::Continue => tree.ancestors(node).find(|&outer| tree.kind(outer).is_loop()),
            NodeKind::Return => tree.ancestors(node).last(),
            _ => None,
        }
    }

    /// Whether a node is evaluated whenever the expression `whole` is, and nothing there must come before it.
    pub fn is_certain(&self, node: NodeId, whole: NodeId) -> bool {
        let mut inner = node;
        while inner != whole {
            let outer = self.tree[inner].parent;
            match self.tree.kind(outer) {
                NodeKind::Choice | NodeKind::Comma if inner != self.tree.child(outer, 0) => return false,
                NodeKind::Unevaluated | NodeKind::Selection | NodeKind::StatementExpression => return false,
                NodeKind::Operation if self.follows_effect_in_list(inner, outer) => return false,
                _ => inner = outer,
            }
        }
        true
    }

    /// Compilers evaluate the elements of an array, a structure or a vector from left to right.
    fn follows_effect_in_list(&self, element: NodeId, operation: NodeId) -> bool {
        let is_scalar = self.tree.type_of(operation).number().is_some_and(|number| number.lanes == 1);
        let mut earlier = self.tree.children(operation).take_while(|&sibling| sibling != element);
        !is_scalar && earlier.any(|sibling| !self.is_pure(sibling))
    }

    /// Refuses a function whose statements cannot be taken apart.
    pub fn check_structured(&self, function: FunctionId) -> Result<(), Objection> {
        let tree = self.tree;
        for node in tree.within(tree.body(function)) {
            match tree.kind(node) {
                NodeKind::Goto => return Err(self.objection(node, "a goto leads across the statements that are moved")),
                NodeKind::Label => return Err(self.objection(node, "a label for goto cannot be written twice")),
                NodeKind::Unknown => {
                    let name = tree.unknown_name(node);
                    return Err(self.objection(node, format!("clang's `{name}` is not understood")));
                }
                NodeKind::StatementExpression => {
                    let leaves = |&inner: &NodeId| self.jump_target(inner).is_some_and(|target| target < node);
                    if let Some(jump) = tree.within(node).find(leaves) {
                        return Err(self.objection(jump, "this jumps out of the middle of an expression"));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
