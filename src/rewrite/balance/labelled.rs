//! Compiles the kernel so that its IR says which variable each value belongs to.
//!
//! Each variable that is in scope at the cut gets a numbered name, which LLVM hands on to its phis. Each proposed
//! element becomes such a variable, beside a call that shows its address.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::cut::Cut;
use super::elements::Element;
use crate::builtins::Query;
use crate::frontend::typed::{NodeId, NodeKind, Shape, VariableId};
use crate::frontend::{CompileError, Portable, ir};
use crate::rewrite::spelling::Spelling;

pub struct LabelledIr {
    pub module: ir::Module,
    /// The function that is called with the number and the address of an element wherever that is mentioned.
    pub element_marker: String,
    prefix: String,
    variables: Vec<VariableId>,
}

/// What a phi or an alloca holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// A variable that is in scope at the cut.
    Variable(VariableId),
    Element(usize),
    /// A variable that does not outlive a trip, or that no trip can see.
    Other,
}

/// What is written around a token.
#[derive(Default)]
struct Additions {
    before: String,
    after: String,
}

impl LabelledIr {
    /// No name of the program starts with `prefix`. The `answered` calls get the answers of a launch that is one group.
    pub fn compile(
        portable: &Portable,
        spelling: Spelling,
        cut: &Cut,
        elements: &[Element],
        answered: &[(NodeId, Query)],
        prefix: &str,
    ) -> Result<LabelledIr, CompileError> {
        let Spelling { tokens, tree } = spelling;
        let variables: Vec<VariableId> = cut.variables().collect();
        let numbers: FxHashMap<VariableId, usize> = variables.iter().copied().zip(0..).collect();
        let element_marker = format!("{prefix}element");
        let mut additions: FxHashMap<usize, Additions> = FxHashMap::default();
        additions.entry(0).or_default().before =
            format!("int {prefix}unknown(void); void {element_marker}(int, __global const void *); ");

        // LLVM may take a variable without a value to have the one that the loop gives it, and then makes no phi.
        for (last_token, variable) in unset_variables(spelling, cut) {
            additions.entry(last_token).or_default().after += &match tree.type_of_variable(variable).shape {
                Shape::Number(_) => format!(" = {prefix}unknown()"),
                Shape::Pointer(_) => " = 0".into(),
                _ => String::new(),
            };
        }
        let innermost = cut.frames.last().expect("the loop is in a function").function;
        let first_in_body = tree[tree.body(innermost)].tokens.start + 1;
        for (index, element) in elements.iter().enumerate() {
            let name = format!("{prefix}outer{}_", variables.len() + index);
            let declaration = format!("{} = {prefix}unknown(); ", tree.type_of(element.mentions[0]).declare(&name));
            additions.entry(first_in_body).or_default().before.insert_str(0, &declaration);
            for &mention in &element.mentions {
                let Range { start, end } = tree[mention].tokens;
                additions.entry(start).or_default().before += &format!("(*({element_marker}({index}, &");
                additions.entry(end - 1).or_default().after += &format!("), &{name}))");
            }
        }

        let mut answers: FxHashMap<usize, String> = FxHashMap::default();
        for &(call, query) in answered {
            answers.extend(tree[call].tokens.clone().map(|token| (token, String::new())));
            answers.insert(tree[call].tokens.start, answer(query, "get_global_id(0)", "get_global_size(0)"));
        }

        let respell = |token: usize| {
            let word = match tree.variable_at(token).map(|variable| numbers.get(&variable)) {
                _ if answers.contains_key(&token) => answers[&token].clone(),
                Some(Some(number)) => format!("{prefix}outer{number}_"),
                Some(None) => format!("{prefix}other_{}", tokens.text(token)),
                None => tokens.text(token).into(),
            };
            Some(match additions.get(&token) {
                Some(Additions { before, after }) => format!("{before}{word}{after}"),
                None => word,
            })
        };
        let module = portable.compile_inlined(&tree[cut.frames[0].function].name, &respell)?;
        Ok(LabelledIr { module, element_marker, prefix: prefix.into(), variables })
    }

    pub fn kernel(&self) -> &ir::Function {
        self.module.functions.iter().find(|function| function.is_kernel).expect("the kernel was asked for")
    }

    pub fn parameter(&self, index: usize) -> VariableId {
        self.variables[index]
    }

    /// What a phi or an alloca holds. There is nothing for a temporary of the compiler.
    pub fn owner(&self, instruction: usize) -> Option<Owner> {
        let name = self.kernel().value_names.get(&instruction)?.strip_prefix(&self.prefix)?;
        let Some(numbered) = name.strip_prefix("outer") else { return Some(Owner::Other) };
        let number: usize = numbered.split('_').next()?.parse().ok()?;
        Some(match self.variables.get(number) {
            Some(&variable) => Owner::Variable(variable),
            None => Owner::Element(number - self.variables.len()),
        })
    }
}

/// What a query gives where all the rows are one group. A `mad24` of the group's id is then right for any number of rows.
pub fn answer(query: Query, row: &str, rows: &str) -> String {
    let value = match query {
        Query::GlobalId | Query::LocalId => row,
        Query::GroupId => "0",
        Query::GroupCount => "1",
        _ => rows,
    };
    format!("((size_t){value})")
}

/// The variables in scope at the cut that are declared without a value, each after the last token of its declarator.
pub fn unset_variables(spelling: Spelling, cut: &Cut) -> Vec<(usize, VariableId)> {
    let tree = spelling.tree;
    let mut unset = Vec::new();
    for &declaration in cut.frames.iter().flat_map(|frame| &frame.declarations) {
        if tree.children(declaration).any(|child| matches!(tree.kind(child), NodeKind::Declarator(_))) {
            for (range, variable) in spelling.declarators(declaration).each {
                if let Some(variable) = variable
                    && tree.initial_value(variable).is_none()
                {
                    unset.push((range.end - 1, variable));
                }
            }
        }
    }
    unset
}
