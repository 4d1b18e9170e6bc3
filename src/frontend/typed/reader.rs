//! Builds the typed tree from what `shim_tree.h` says of each node.

use std::ffi::c_uint;

use rustc_hash::FxHashMap;

use super::{
    Callee, Declaration, Function, FunctionId, Node, NodeId, NodeKind, Number, Operator, Relation, Shape, Type, TypeId,
    TypedTree, Variable, VariableId,
};
use crate::builtins;
use crate::frontend::Tokens;
use crate::frontend::clang::Text;
use crate::frontend::ir::Space;

/// The integer types whose width is the device's choice, which keep their names.
const ADDRESS_SIZED: [&str; 4] = ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];

#[repr(C)]
pub struct TreeHost<'call> {
    state: &'call mut TreeReader,
    in_detail: bool,
    ty: extern "C" fn(&mut TreeReader, &TypeFacts) -> c_uint,
    open: extern "C" fn(&mut TreeReader, &NodeFacts),
    close: extern "C" fn(&mut TreeReader),
    mention: extern "C" fn(&mut TreeReader, DeclarationAddress, c_uint),
}

/// Stands for one declaration while clang runs.
type DeclarationAddress = usize;

#[repr(C)]
struct TypeFacts {
    form: Text,
    builtin: Text,
    alias: Text,
    declaration: Text,
    length: u64,
    bytes: u64,
    alignment: u64,
    element: c_uint,
    space: c_uint,
    is_const: bool,
    is_volatile: bool,
    has_pointers: bool,
}

#[repr(C)]
struct NodeFacts {
    form: Text,
    detail: Text,
    name: Text,
    symbol: Text,
    declaration: DeclarationAddress,
    constant: i64,
    ty: c_uint,
    first_line: c_uint,
    name_line: c_uint,
    last_line: c_uint,
    has_constant: bool,
    is_arrow: bool,
    is_provided: bool,
    is_kernel: bool,
    is_referenced: bool,
}

pub struct TreeReader {
    pub tree: TypedTree,
    open_nodes: Vec<NodeId>,
    variables: FxHashMap<DeclarationAddress, VariableId>,
    functions: FxHashMap<DeclarationAddress, FunctionId>,
}

impl TreeReader {
    pub fn new() -> Self {
        // A node without a type has the first.
        let void = Type {
            shape: Shape::Void,
            space: Space::Private,
            is_const: false,
            is_volatile: false,
            bytes: 0,
            alignment: 0,
            declaration: String::new(),
        };
        let tree = TypedTree { types: vec![void], ..TypedTree::default() };
        TreeReader { tree, open_nodes: Vec::new(), variables: FxHashMap::default(), functions: FxHashMap::default() }
    }

    /// With `in_detail`, the text must have each token on the line of its number.
    pub fn host(&mut self, in_detail: bool) -> TreeHost<'_> {
        TreeHost { state: self, in_detail, ty: add_type, open, close, mention }
    }

    fn shape(&self, facts: &TypeFacts) -> Shape {
        let element = TypeId(facts.element);
        match facts.form.bytes() {
            b"Builtin" => builtin_shape(facts),
            b"Pointer" => Shape::Pointer(element),
            b"ConstantArray" | b"IncompleteArray" => Shape::Array(element),
            b"Record" => Shape::Record { has_pointers: facts.has_pointers },
            b"ExtVector" => match self.tree[element].shape {
                Shape::Number(number) if matches!(facts.length, 2 | 3 | 4 | 8 | 16) => {
                    Shape::Number(Number { lanes: facts.length, ..number })
                }
                _ => Shape::Other,
            },
            _ => Shape::Other,
        }
    }

    fn kind(&mut self, id: NodeId, facts: &NodeFacts) -> NodeKind {
        use NodeKind::*;
        match (facts.form.bytes(), facts.detail.bytes()) {
            (b"DeclRefExpr", _) => self.mentioned(facts),
            (b"ImplicitCastExpr" | b"CStyleCastExpr", b"LValueToRValue") => Read,
            (b"ImplicitCastExpr" | b"CStyleCastExpr", b"ArrayToPointerDecay") => Decay,
            (b"ImplicitCastExpr" | b"CStyleCastExpr", _) => Operation,
            (b"BinaryOperator", b"=") => Assign,
            (b"BinaryOperator", b",") => Comma,
            (b"BinaryOperator", b"&&" | b"||") => Choice,
            (b"BinaryOperator", b"<" | b">") => Comparison(Relation::Strict),
            (b"BinaryOperator", b"<=" | b">=") => Comparison(Relation::OrEqual),
            (b"BinaryOperator", b"==") => Comparison(Relation::Equal),
            (b"BinaryOperator", b"!=") => Comparison(Relation::NotEqual),
            (b"CompoundAssignOperator", _) | (b"UnaryOperator", b"++" | b"--") => Update,
            (b"UnaryOperator", b"&") => AddressOf,
            (b"UnaryOperator", b"*") => Dereference,
            (b"BinaryOperator" | b"UnaryOperator", _) => Operation,
            (b"InitListExpr" | b"DesignatedInitUpdateExpr" | b"ConstantExpr" | b"MaterializeTemporaryExpr", _) => {
                Operation
            }
            // These read their operand without a cast that says so.
            (b"AsTypeExpr" | b"ConvertVectorExpr", _) => Read,
            (b"ShuffleVectorExpr", _) => Operation,
            (b"ConditionalOperator" | b"BinaryConditionalOperator", _) => Choice,
            (b"GenericSelectionExpr" | b"ChooseExpr", _) => Selection,
            (b"IntegerLiteral" | b"FloatingLiteral" | b"CharacterLiteral" | b"StringLiteral", _) => Constant,
            (b"CXXBoolLiteralExpr" | b"ImplicitValueInitExpr" | b"NoInitExpr", _) => Constant,
            (b"PredefinedExpr", _) => {
                self.tree.function_names.insert(token_on(facts.first_line), facts.name.read().into());
                Constant
            }
            // What it stands for is a child of the same `?:`.
            (b"OpaqueValueExpr", _) => Constant,
            (b"UnaryExprOrTypeTraitExpr" | b"TypeTraitExpr", _) => Unevaluated,
            (b"OffsetOfExpr", _) => Operation,
            (b"ParenExpr", _) => Parentheses,
            (b"ArraySubscriptExpr", _) => Subscript,
            (b"MemberExpr", _) if facts.is_arrow => Arrow,
            (b"MemberExpr" | b"ExtVectorElementExpr", _) => Member,
            (b"CallExpr", _) => Call(facts.has_constant.then_some(facts.constant)),
            (b"AtomicExpr", _) => Atomic,
            (b"CompoundLiteralExpr", _) => CompoundLiteral,
            (b"StmtExpr", _) => StatementExpression,
            _ => self.statement_kind(id, facts),
        }
    }

    fn statement_kind(&mut self, id: NodeId, facts: &NodeFacts) -> NodeKind {
        use NodeKind::*;
        match facts.form.bytes() {
            b"Absent" => Absent,
            b"Function" if self.open_nodes.is_empty() => Function(self.declare_function(id, facts)),
            b"Var" | b"ParmVar" => Declarator(self.declare_variable(id, facts)),
            b"Record" | b"Enum" => TagDeclaration,
            b"Function" | b"Typedef" | b"StaticAssert" => OtherDeclaration,
            b"CompoundStmt" => Block,
            b"DeclStmt" => Declarations,
            b"NullStmt" => Empty,
            b"AttributedStmt" => Attributed,
            b"IfStmt" => If,
            b"ForStmt" => For,
            b"WhileStmt" => While,
            b"DoStmt" => Do,
            b"SwitchStmt" => Switch,
            b"CaseStmt" | b"DefaultStmt" => Case,
            b"LabelStmt" => Label,
            b"GotoStmt" => Goto,
            b"BreakStmt" => Break,
            b"ContinueStmt" => Continue,
            b"ReturnStmt" => Return,
            b"GCCAsmStmt" => Assembly,
            _ => {
                self.tree.unknown_names.insert(id, facts.form.read().into());
                Unknown
            }
        }
    }

    fn mentioned(&mut self, facts: &NodeFacts) -> NodeKind {
        match facts.detail.bytes() {
            b"EnumConstant" => NodeKind::Constant,
            b"Function" if facts.is_provided => {
                let callee = builtins::find(&facts.name.read()).map_or(Callee::UnknownBuiltin, Callee::Builtin);
                NodeKind::FunctionName(callee)
            }
            b"Function" => NodeKind::FunctionName(Callee::Helper(self.function(facts))),
            _ => self.variables.get(&facts.declaration).map_or(NodeKind::GlobalMention, |&id| NodeKind::Mention(id)),
        }
    }

    fn function(&mut self, facts: &NodeFacts) -> FunctionId {
        let functions = &mut self.tree.functions;
        *self.functions.entry(facts.declaration).or_insert_with(|| {
            functions.push(Function { name: facts.name.read().into(), ..Function::default() });
            FunctionId(functions.len() as u32 - 1)
        })
    }

    fn declare_function(&mut self, node: NodeId, facts: &NodeFacts) -> FunctionId {
        let id = self.function(facts);
        let function = &mut self.tree.functions[id.index()];
        function.is_kernel |= facts.is_kernel;
        function.is_referenced |= facts.is_referenced;
        let declaration = Declaration { node, name_token: token_on(facts.name_line) };
        if facts.symbol.bytes().is_empty() {
            function.prototypes.push(declaration);
        } else {
            function.symbol = facts.symbol.read().into();
            function.definition = Some(declaration);
        }
        id
    }

    fn declare_variable(&mut self, declarator: NodeId, facts: &NodeFacts) -> VariableId {
        let id = VariableId(self.tree.variables.len() as u32);
        let name = facts.name.read().into_owned();
        let name_token = token_on(facts.name_line);
        if facts.name_line > 0 && !name.is_empty() {
            self.tree.names.insert(name_token, id);
        }
        let is_parameter = facts.form.bytes() == b"ParmVar";
        self.tree.variables.push(Variable { name, declarator, name_token, is_parameter });
        self.variables.insert(facts.declaration, id);
        id
    }
}

impl TypedTree {
    /// clang ends `(float4)(x)`, and all that ends in it, before the last parenthesis.
    pub(in crate::frontend) fn close_parentheses(&mut self, tokens: &Tokens) {
        let mut depths = vec![0];
        for token in 0..tokens.count() {
            depths.push(depths[token] + i32::from(tokens.text(token) == "(") - i32::from(tokens.text(token) == ")"));
        }
        for Node { tokens: range, .. } in &mut self.nodes {
            while range.start < range.end && tokens.text(range.end) == ")" && depths[range.end] > depths[range.start] {
                range.end += 1;
            }
        }
    }
}

fn token_on(line: c_uint) -> usize {
    (line as usize).saturating_sub(1)
}

fn operator(facts: &NodeFacts) -> Option<Operator> {
    Some(match (facts.form.bytes(), facts.detail.bytes()) {
        (b"BinaryOperator", b"+") => Operator::Add,
        (b"BinaryOperator", b"-") => Operator::Subtract,
        (b"BinaryOperator", b"*") => Operator::Multiply,
        (b"BinaryOperator", b"/") => Operator::Divide,
        (b"BinaryOperator", b"%") => Operator::Remainder,
        (b"ImplicitCastExpr" | b"CStyleCastExpr", b"IntegralCast" | b"NoOp") => Operator::Conversion,
        _ => return None,
    })
}

fn builtin_shape(facts: &TypeFacts) -> Shape {
    let element = match facts.builtin.bytes() {
        b"void" => return Shape::Void,
        b"event_t" => return Shape::Event,
        b"bool" | b"_Bool" => "bool",
        b"char" | b"signed char" => "char",
        b"unsigned char" => "uchar",
        b"short" => "short",
        b"unsigned short" => "ushort",
        b"int" => "int",
        b"unsigned int" => "uint",
        b"long" => "long",
        b"unsigned long" => "ulong",
        b"half" | b"__fp16" => "half",
        b"float" => "float",
        b"double" => "double",
        _ => return Shape::Other,
    };
    let address_sized = ADDRESS_SIZED.into_iter().find(|name| name.as_bytes() == facts.alias.bytes());
    Shape::Number(Number { element: address_sized.unwrap_or(element), lanes: 1 })
}

extern "C" fn add_type(reader: &mut TreeReader, facts: &TypeFacts) -> c_uint {
    let ty = Type {
        shape: reader.shape(facts),
        space: Space::with_number(facts.space),
        is_const: facts.is_const,
        is_volatile: facts.is_volatile,
        bytes: facts.bytes,
        alignment: facts.alignment,
        declaration: facts.declaration.read().into(),
    };
    reader.tree.types.push(ty);
    reader.tree.types.len() as c_uint - 1
}

extern "C" fn open(reader: &mut TreeReader, facts: &NodeFacts) {
    let id = NodeId(reader.tree.nodes.len() as u32);
    let node = Node {
        kind: reader.kind(id, facts),
        operator: operator(facts),
        ty: TypeId(facts.ty),
        parent: reader.open_nodes.last().copied().unwrap_or(id),
        end: id,
        tokens: token_on(facts.first_line)..facts.last_line as usize,
    };
    reader.tree.nodes.push(node);
    reader.open_nodes.push(id);
}

extern "C" fn close(reader: &mut TreeReader) {
    if let Some(id) = reader.open_nodes.pop() {
        reader.tree.nodes[id.index()].end = NodeId(reader.tree.nodes.len() as u32);
    }
}

extern "C" fn mention(reader: &mut TreeReader, declaration: DeclarationAddress, line: c_uint) {
    if let Some(&variable) = reader.variables.get(&declaration) {
        reader.tree.names.insert(token_on(line), variable);
    }
}
