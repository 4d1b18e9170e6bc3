//! The syntax tree of a function, for the AST graph: tree-sitter-c's, less parentheses and punctuation, with OpenCL's
//! vector literals told from casts. C++ is parsed by its own grammar, and gets the same kinds of node.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tree_sitter::{Language, Parser, TreeCursor};

use super::cpp::syntax::{CppNames, CppOutline, plain_kind, respell};
use super::ir::Space;
use super::outline::Outline;
use super::plain_c::{NAME_OF_A_VALUE, PlainC};
use super::source::Position;
use super::tokens::Tokens;

static C: LazyLock<Language> = LazyLock::new(|| tree_sitter_c::LANGUAGE.into());
static CPP: LazyLock<Language> = LazyLock::new(|| tree_sitter_cpp::LANGUAGE.into());

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// A program's functions, each parsed once when it is first wanted.
pub struct Syntax<'a> {
    pub tokens: &'a Tokens,
    pub outline: Outline<'a>,
    cpp: Option<(&'a CppOutline, CppNames<'a>)>,
    trees: RefCell<FxHashMap<usize, Rc<Tree<'a>>>>,
}

impl<'a> Syntax<'a> {
    pub fn new(tokens: &'a Tokens) -> Self {
        Syntax { tokens, outline: Outline::new(tokens), cpp: None, trees: RefCell::default() }
    }

    pub(super) fn of_cpp(tokens: &'a Tokens, cpp: &'a CppOutline) -> Self {
        let (outline, names) = cpp.resolve(tokens);
        Syntax { tokens, outline, cpp: Some((cpp, names)), trees: RefCell::default() }
    }

    /// `function` is one of the outline's definitions.
    pub fn tree(&self, function: Range<usize>) -> Rc<Tree<'a>> {
        let parse = || match &self.cpp {
            Some((_, names)) => {
                Tree::parse(self.tokens, &respell(self.tokens, function.clone(), &self.outline, names), &CPP)
            }
            None => Tree::parse(self.tokens, &PlainC::new(self.tokens, function.clone(), &self.outline.types), &C),
        };
        self.trees.borrow_mut().entry(function.start).or_insert_with(|| Rc::new(parse())).clone()
    }

    /// Where a kernel's name stands in its definition.
    pub fn position_of(&self, kernel: &str) -> Option<Position> {
        let token = match &self.cpp {
            Some((outline, _)) => outline.name_of_kernel(kernel),
            None => {
                self.outline.functions.get(kernel)?.first()?.clone().find(|&token| self.tokens.text(token) == kernel)
            }
        };
        token.map(|token| self.tokens.position(token))
    }

    /// The tokens of a function, and of each that it names, directly or not.
    pub fn reached_from(&self, function: &str) -> Vec<Range<usize>> {
        let functions = &self.outline.functions;
        let mut names = indexmap::IndexSet::from([function]);
        let mut definitions = Vec::new();
        let mut next = 0;
        while let Some(&name) = names.get_index(next) {
            for definition in functions.get(name).into_iter().flatten() {
                let words = definition.clone().map(|token| self.tokens.text(token));
                names.extend(words.filter(|word| functions.contains_key(word)));
                definitions.push(definition.clone());
            }
            next += 1;
        }
        definitions
    }

    /// The definition of every kernel, whether or not it was asked for.
    pub fn kernels(&self) -> Vec<Range<usize>> {
        if let Some((outline, _)) = &self.cpp {
            return outline.all_kernels.clone();
        }
        let is_kernel = |definition: &&Range<usize>| {
            Range::clone(definition).any(|token| matches!(self.tokens.text(token), "kernel" | "__kernel"))
        };
        self.outline.functions.values().flatten().filter(is_kernel).cloned().collect()
    }
}

/// Nodes in pre-order. The first is the function's definition.
pub struct Tree<'a> {
    pub nodes: Vec<Node<'a>>,
}

pub struct Node<'a> {
    /// tree-sitter-c's name for it, or `vector_literal`.
    pub kind: &'static str,
    /// The grammar's field that it fills in its parent, such as `condition`; else empty.
    pub role: &'static str,
    /// A leaf's spelling, a type's builtin name, or an expression's operator; else empty.
    pub text: &'a str,
    pub space: Option<Space>,
    pub position: Position,
    pub children: Vec<usize>,
}

impl<'a> Tree<'a> {
    fn parse(tokens: &'a Tokens, plain: &PlainC<'a>, grammar: &'static Language) -> Self {
        let parsed = PARSER.with_borrow_mut(|parser| {
            parser.set_language(grammar).expect("the grammar matches the runtime");
            parser.parse(&plain.text, None).expect("a language is set")
        });
        let mut reader = Reader { tokens, plain, grammar, tree: Tree { nodes: Vec::new() } };
        let mut cursor = parsed.walk();
        if parsed.root_node().child_count() == 1 {
            cursor.goto_first_child();
        }
        reader.read(&mut cursor, None, "");
        reader.tree
    }

    pub fn child(&self, node: usize, role: &str) -> Option<usize> {
        self.nodes[node].children.iter().copied().find(|&child| self.nodes[child].role == role)
    }
}

struct Reader<'r, 'a> {
    tokens: &'a Tokens,
    plain: &'r PlainC<'a>,
    grammar: &'static Language,
    tree: Tree<'a>,
}

impl Reader<'_, '_> {
    /// Adds the node under the cursor, which fills `role` in `parent`.
    fn read(&mut self, cursor: &mut TreeCursor, parent: Option<usize>, role: &'static str) {
        let node = cursor.node();
        let word = self.plain.word_at(node.start_byte());
        if !node.is_named() && !node.is_missing() {
            if let (Some(parent), "operator") = (parent, role) {
                self.tree.nodes[parent].text = word.text;
            }
            return;
        }
        let kind = match self.grammar.node_kind_for_id(node.kind_id()).filter(|_| !node.is_missing()) {
            Some(NAME_OF_A_VALUE) => "identifier",
            kind => kind.unwrap_or("ERROR"),
        };
        let Some(kind) = plain_kind(kind) else { return self.read_children(cursor, parent, Some(role)) };
        let parent_kind = parent.map_or("", |parent| self.tree.nodes[parent].kind);
        if let (Some(parent), "cast_expression", "parenthesized_expression") = (parent, parent_kind, kind)
            && self.casts_to_vector(parent)
            && holds_a_list(node)
        {
            self.tree.nodes[parent].kind = "vector_literal";
        }
        let transparent = match kind {
            "parenthesized_expression" | "parenthesized_declarator" | "argument_list" | "else_clause" => true,
            "type_descriptor" => node.child_count() == 1,
            "comma_expression" => parent.is_some_and(|parent| self.tree.nodes[parent].kind == "vector_literal"),
            _ => false,
        };
        let is_leaf =
            node.child_count() == 0 || matches!(kind, "string_literal" | "struct_specifier" | "union_specifier");
        let mut holder = parent;
        if !transparent {
            let index = self.tree.nodes.len();
            let position = self.tokens.position(word.token);
            let text = if is_leaf { word.text } else { "" };
            self.tree.nodes.push(Node { kind, role, text, space: word.space, position, children: Vec::new() });
            if let Some(parent) = parent {
                self.tree.nodes[parent].children.push(index);
            }
            holder = Some(index);
        }
        if !is_leaf {
            self.read_children(cursor, holder, transparent.then_some(role));
        }
    }

    /// The children of a node that is left out fill its role.
    fn read_children(&mut self, cursor: &mut TreeCursor, holder: Option<usize>, inherited: Option<&'static str>) {
        if !cursor.goto_first_child() {
            return;
        }
        loop {
            let field = cursor.field_id().and_then(|field| self.grammar.field_name_for_id(field.get()));
            self.read(cursor, holder, inherited.or(field).unwrap_or(""));
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }

    fn casts_to_vector(&self, cast: usize) -> bool {
        let ty = self.tree.child(cast, "type").map(|ty| self.tree.nodes[ty].text);
        ty.is_some_and(|name| name.ends_with(|c: char| c.is_ascii_digit()))
    }
}

fn holds_a_list(parentheses: tree_sitter::Node) -> bool {
    parentheses.named_child(0).is_some_and(|inner| inner.kind() == "comma_expression")
}
