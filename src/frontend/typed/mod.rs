//! clang's typed tree as plain data: every name is resolved, and every conversion is a node of its own.
//!
//! Every compilation has the tree. Only that of a [`Portable`](super::Portable) program also says which tokens each
//! node covers, and has the sizes and spellings of its types.

pub(super) mod reader;
mod types;

use std::ops::{Index, Range};

use rustc_hash::FxHashMap;

pub use self::types::{Number, Shape, Type};
use crate::builtins::Builtin;

#[derive(Default)]
pub struct TypedTree {
    /// In pre-order, so each node is followed by all that is below it.
    nodes: Vec<Node>,
    types: Vec<Type>,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    /// The names of the classes of node that have no [`NodeKind`].
    unknown_names: FxHashMap<NodeId, String>,
    /// What `__func__` or one of its like stands for, by its token.
    function_names: FxHashMap<usize, String>,
    /// The variable that each token declares or mentions.
    names: FxHashMap<usize, VariableId>,
}

macro_rules! index_type {
    ($name:ident, $field:ident, $item:ty) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for TypedTree {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.$field[id.index()]
            }
        }
    };
}

index_type!(NodeId, nodes, Node);
index_type!(TypeId, types, Type);
index_type!(VariableId, variables, Variable);
index_type!(FunctionId, functions, Function);

pub struct Node {
    pub kind: NodeKind,
    /// Which [`NodeKind::Operation`] it is, if it is one of these.
    pub operator: Option<Operator>,
    /// The type of an expression or a variable, and the result of a function.
    pub ty: TypeId,
    /// A function of the program is its own parent.
    pub parent: NodeId,
    /// The first node that is not below it.
    pub end: NodeId,
    /// The semicolon of a statement is among them only for a declaration.
    pub tokens: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    /// A part that is left out, such as the step of a `for`.
    Absent,
    /// A prototype, or a definition with its parameters and then its body.
    Function(FunctionId),
    /// A variable or a parameter where it is declared, with its initial value.
    Declarator(VariableId),
    /// A structure, a union or an enumeration.
    TagDeclaration,
    OtherDeclaration,

    Block,
    Declarations,
    Empty,
    /// A statement with attributes or hints in front.
    Attributed,
    /// The condition, the first side, and perhaps the second.
    If,
    /// The start, an absent node, the condition, the step and the body.
    For,
    While,
    /// The body, and then the condition.
    Do,
    Switch,
    Case,
    Label,
    Goto,
    Break,
    Continue,
    Return,
    Assembly,

    Mention(VariableId),
    /// A variable that is declared outside any function.
    GlobalMention,
    FunctionName(Callee),
    /// A literal or an enumerator.
    Constant,
    /// `sizeof` and its like, which do not evaluate their operand.
    Unevaluated,
    Parentheses,
    /// Takes the value out of a place. `as_float` and its like are this too, whatever their operand.
    Read,
    /// Turns an array into a pointer to its first element.
    Decay,
    AddressOf,
    Dereference,
    Subscript,
    /// A member of a structure, or some lanes of a vector, after a dot.
    Member,
    Arrow,
    Assign,
    /// `+=`, `++` and their like.
    Update,
    Comma,
    /// Evaluates its first child, and then perhaps others: `&&`, `||` and `?:`.
    Choice,
    /// Stands for one of its children, which the compiler chooses: `_Generic`.
    Selection,
    Comparison(Relation),
    /// Gives a value from its children alone: arithmetic, a cast or a list of values.
    Operation,
    /// The function and then the arguments. Where there is one argument and it is constant, this is its value.
    Call(Option<i64>),
    /// One of clang's own atomics, which are not calls.
    Atomic,
    CompoundLiteral,
    StatementExpression,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// From one integer type to another, or to the same type.
    Conversion,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Strict,
    OrEqual,
    Equal,
    NotEqual,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Callee {
    Builtin(&'static Builtin),
    /// The table of builtins lacks it.
    UnknownBuiltin,
    Helper(FunctionId),
}

/// A parameter, or a variable that a function declares.
pub struct Variable {
    pub name: String,
    pub declarator: NodeId,
    pub name_token: usize,
    pub is_parameter: bool,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// Its name in the IR.
    pub symbol: String,
    pub is_kernel: bool,
    pub is_referenced: bool,
    pub definition: Option<Declaration>,
    /// Only those outside any function.
    pub prototypes: Vec<Declaration>,
}

#[derive(Clone, Copy)]
pub struct Declaration {
    pub node: NodeId,
    pub name_token: usize,
}

impl NodeId {
    /// The nodes from this one to before `end`.
    pub fn until(self, end: NodeId) -> impl DoubleEndedIterator<Item = NodeId> + Clone {
        (self.0..end.0).map(NodeId)
    }
}

impl NodeKind {
    pub fn is_loop(self) -> bool {
        matches!(self, NodeKind::For | NodeKind::While | NodeKind::Do)
    }
}

impl TypedTree {
    pub fn kind(&self, node: NodeId) -> NodeKind {
        self[node].kind
    }

    pub fn type_of(&self, node: NodeId) -> &Type {
        &self[self[node].ty]
    }

    pub fn type_of_variable(&self, variable: VariableId) -> &Type {
        self.type_of(self[variable].declarator)
    }

    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        let end = self[node].end;
        let first = Some(NodeId(node.0 + 1)).filter(|&first| first < end);
        std::iter::successors(first, move |&child| Some(self[child].end).filter(|&next| next < end))
    }

    /// The node must have that many children.
    pub fn child(&self, node: NodeId, index: usize) -> NodeId {
        self.children(node).nth(index).expect("this kind of node has the child")
    }

    pub fn last_child(&self, node: NodeId) -> Option<NodeId> {
        self.children(node).last()
    }

    /// A node and all that is below it.
    pub fn within(&self, node: NodeId) -> impl DoubleEndedIterator<Item = NodeId> + Clone + use<> {
        node.until(self[node].end)
    }

    pub fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        (outer..self[outer].end).contains(&inner)
    }

    /// The nodes around a node, from its parent out to its function.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let parent = |&inner: &NodeId| Some(self[inner].parent).filter(|&parent| parent != inner);
        std::iter::successors(parent(&node), parent)
    }

    pub fn without_parentheses(&self, mut node: NodeId) -> NodeId {
        while self.kind(node) == NodeKind::Parentheses {
            node = self.child(node, 0);
        }
        node
    }

    /// What a call calls, unless that is a block.
    pub fn callee(&self, call: NodeId) -> Option<Callee> {
        match self.kind(self.callee_name(call)?) {
            NodeKind::FunctionName(callee) => Some(callee),
            _ => None,
        }
    }

    pub fn callee_name(&self, call: NodeId) -> Option<NodeId> {
        self.within(self.child(call, 0)).find(|&node| matches!(self.kind(node), NodeKind::FunctionName(_)))
    }

    pub fn arguments(&self, call: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.children(call).skip(1)
    }

    /// Clang's name for an unknown kind of node.
    pub fn unknown_name(&self, node: NodeId) -> &str {
        self.unknown_names.get(&node).map_or("", String::as_str)
    }

    pub fn function_name_at(&self, token: usize) -> Option<&str> {
        self.function_names.get(&token).map(String::as_str)
    }

    pub fn variable_at(&self, token: usize) -> Option<VariableId> {
        self.names.get(&token).copied()
    }

    pub fn functions(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }

    /// The function must have one.
    pub fn definition(&self, function: FunctionId) -> Declaration {
        self[function].definition.expect("the function is defined")
    }

    pub fn body(&self, function: FunctionId) -> NodeId {
        self.last_child(self.definition(function).node).expect("a definition has a body")
    }

    pub fn parameters(&self, function: FunctionId) -> Vec<VariableId> {
        self.declared_by(self.definition(function).node).collect()
    }

    /// The variables of a declaration, or the parameters of a definition.
    pub fn declared_by(&self, node: NodeId) -> impl Iterator<Item = VariableId> {
        self.children(node).filter_map(|child| match self.kind(child) {
            NodeKind::Declarator(variable) => Some(variable),
            _ => None,
        })
    }

    /// Whether a declaration declares anything beside variables, such as a type.
    pub fn declares_more(&self, node: NodeId) -> bool {
        self.children(node).any(|child| !matches!(self.kind(child), NodeKind::Declarator(_)))
    }

    pub fn initial_value(&self, variable: VariableId) -> Option<NodeId> {
        self.children(self[variable].declarator).next()
    }
}
