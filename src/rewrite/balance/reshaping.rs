//! Two changes that make a kernel fit for the cut. Each keeps its meaning, and what they give is checked like any kernel.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cut::Cut;
use crate::frontend::ir::Space;
use crate::frontend::typed::{FunctionId, NodeId, NodeKind, VariableId};
use crate::frontend::{Position, TokenKind, Tokens};
use crate::rewrite::facts::{Facts, Usage, usage};
use crate::rewrite::names::Names;
use crate::rewrite::respelling::Respelling;
use crate::rewrite::spelling::Spelling;

/// Each trip of an unrolled loop may become a sum of its own, which every group keeps in local memory.
const MAX_UNROLLED_TRIPS: usize = 16;

/// Moves the kernel's constant tables in front of it, since its parts are no kernels and may not declare them.
pub fn with_tables_outside(spelling: Spelling, kernel: FunctionId) -> Option<Tokens> {
    let Spelling { tokens, tree } = spelling;
    let names = Names::new(tokens);
    let mut renamed: FxHashMap<VariableId, String> = FxHashMap::default();
    let mut tables = Vec::new();
    for declaration in tree.children(tree.body(kernel)).filter(|&node| tree.kind(node) == NodeKind::Declarations) {
        // A later table may need a type that only the kernel knows.
        if tree.declares_more(declaration) {
            break;
        }
        let declared = tree[declaration].tokens.clone();
        let is_constant = |variable| tree.type_of_variable(variable).space == Space::Constant;
        let is_known = |variable| renamed.contains_key(&variable) || declared.contains(&tree[variable].name_token);
        if tree.declared_by(declaration).all(is_constant)
            && declared.clone().filter_map(|token| tree.variable_at(token)).all(is_known)
        {
            for variable in tree.declared_by(declaration) {
                renamed.insert(variable, names.fresh(&format!("{}_{}", tree[kernel].name, tree[variable].name)));
            }
            tables.push(declared);
        }
    }
    if tables.is_empty() {
        return None;
    }

    let rename = |token| Some(vec![(TokenKind::Identifier, renamed.get(&tree.variable_at(token)?)?.clone())]);
    let start = spelling.definition(kernel).start;
    let mut respelling = Respelling::new(tokens);
    respelling.copy(0..start, &rename);
    respelling.copy_pragmas(start, true);
    for token in tables.iter().cloned().flatten() {
        respelling.copy_token(token, &rename);
    }
    respelling.copy_token(start, &rename);
    let mut next = start + 1;
    for table in tables {
        respelling.copy(next..table.start, &rename);
        for token in table.clone() {
            respelling.copy_pragmas(token, false);
        }
        next = table.end;
    }
    Some(respelling.finish(next, &rename))
}

/// Unrolls the short loops in a trip that update global memory, so that `out[4 * i + k] += x` becomes four elements.
pub fn with_short_loops_unrolled(
    facts: &Facts,
    spelling: Spelling,
    kernel: FunctionId,
    at: Position,
) -> Option<Tokens> {
    let Spelling { tokens, tree } = spelling;
    let cut = Cut::new(facts, tokens, kernel, at).ok()?;
    let mut respelling = Respelling::new(tokens);
    let mut next = 0;
    for node in tree.within(cut.body).filter(|&node| tree.kind(node) == NodeKind::For) {
        let whole = spelling.statement(facts.with_hints(node));
        if whole.start < next {
            continue;
        }
        let Some((counter, values)) = fixed_trips(spelling, node) else { continue };
        let body = tree.last_child(node)?;
        if !can_be_repeated(facts, node, body, counter) {
            continue;
        }
        let type_name = tree.type_of_variable(counter).number()?.name();
        respelling.copy(next..whole.start, &|_| None);
        respelling.copy_pragmas(whole.start, false);
        respelling.add(TokenKind::Punctuator, "{", whole.start);
        for value in values {
            let punctuator = |text: &str| (TokenKind::Punctuator, text.to_owned());
            let cast = [punctuator("("), punctuator("("), (TokenKind::Identifier, type_name.clone()), punctuator(")")];
            let number = [(TokenKind::Literal, value.to_string()), punctuator(")")];
            let substitute = |token| (tree.variable_at(token) == Some(counter)).then(|| [&cast[..], &number].concat());
            respelling.copy(spelling.statement(body), &substitute);
        }
        respelling.add(TokenKind::Punctuator, "}", whole.end - 1);
        next = whole.end;
    }
    (next > 0).then(|| respelling.finish(next, &|_| None))
}

/// The counter of `for (int k = 0; k < 4; k++)`, and its values.
fn fixed_trips(spelling: Spelling, node: NodeId) -> Option<(VariableId, Range<i8>)> {
    let Spelling { tokens, tree } = spelling;
    let [start, _, condition, step, _] = tree.children(node).collect_array()?;
    let counter = tree.declared_by(start).exactly_one().ok().filter(|_| !tree.declares_more(start))?;
    let number = tree.type_of_variable(counter).number()?;
    let name = tree[counter].name.as_str();
    let words = |node: NodeId| tree[node].tokens.clone().map(|token| tokens.text(token)).collect_vec();
    // Every integer type holds a literal this small.
    let literal = |words: &[&str]| {
        let word = words.iter().filter(|word| !matches!(**word, "(" | ")")).exactly_one().ok()?;
        let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
        digits.parse::<i8>().ok().filter(|value| value.to_string() == digits)
    };
    let first = literal(&words(tree.initial_value(counter)?))?;
    let end = match words(condition)[..] {
        [tested, "<", ref bound @ ..] if tested == name => literal(bound)?,
        [tested, "<=", ref bound @ ..] if tested == name => literal(bound)?.checked_add(1)?,
        _ => return None,
    };
    let rises_by_one = [&[name, "++"][..], &["++", name], &[name, "+=", "1"]].contains(&&words(step)[..]);
    let is_integer = !number.is_float() && number.lanes == 1 && number.element != "bool";
    (rises_by_one && is_integer && (first..end).len() <= MAX_UNROLLED_TRIPS).then_some((counter, first..end))
}

/// Whether the body updates global memory, and does the same when it is written out for each value of the counter.
fn can_be_repeated(facts: &Facts, the_loop: NodeId, body: NodeId, counter: VariableId) -> bool {
    let tree = facts.tree;
    let mut updates_memory = false;
    for node in tree.within(body) {
        match tree.kind(node) {
            NodeKind::Mention(variable) if variable == counter && usage(tree, node) != Usage::Read => return false,
            NodeKind::Break | NodeKind::Continue if facts.jump_target(node) == Some(the_loop) => return false,
            NodeKind::Case | NodeKind::Label => return false,
            NodeKind::Assign | NodeKind::Update => {
                updates_memory |= tree.type_of(tree.child(node, 0)).space == Space::Global;
            }
            _ => {}
        }
    }
    updates_memory
}
