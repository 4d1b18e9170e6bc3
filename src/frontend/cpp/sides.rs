//! A definition need not repeat the `__device__` or `__global__` of its earlier declaration.

use rustc_hash::FxHashMap;

use super::declarations::{Declaration, Declarations};
use super::head::Shape;
use crate::frontend::{TokenKind, Tokens};

impl Declarations<'_> {
    pub(super) fn inherit_sides(&mut self) {
        let tokens = self.tokens;
        let mut earlier_by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for index in 0..self.all.len() {
            let declaration = &self.all[index];
            let head = &declaration.head;
            let Some(&name) = head.names.first().filter(|_| head.shape == Shape::Function) else { continue };
            let earlier = earlier_by_name.entry(tokens.text(name)).or_default();
            if head.body.is_none() || head.is_template {
                earlier.push(index);
            }
            if head.is_for_device || head.body.is_none() {
                continue;
            }
            let mut same = earlier.iter().filter(|&&other| other != index).map(|&other| &self.all[other]);
            let same = same.rfind(|other| declares_same(tokens, other, declaration));
            if let Some(is_kernel) = same.filter(|other| other.head.is_for_device).map(|other| other.head.is_kernel) {
                let head = &mut self.all[index].head;
                head.inherits_side = true;
                head.is_for_device = true;
                head.is_kernel = is_kernel;
            }
        }
    }
}

fn declares_same(tokens: &Tokens, earlier: &Declaration, definition: &Declaration) -> bool {
    let start = definition.tokens.start;
    if tokens.text(start) == "template" && tokens.text(start + 2) == ">" {
        return earlier.head.is_template;
    }
    let name = definition.head.names[0];
    let is_member = name > 0 && tokens.text(name - 1) == "::";
    earlier.head.body.is_none()
        && (is_member || earlier.parent == definition.parent)
        && parameter_types(tokens, earlier) == parameter_types(tokens, definition)
}

/// The tokens of the parameters, without their names and their default values.
fn parameter_types<'a>(tokens: &'a Tokens, function: &Declaration) -> Vec<&'a str> {
    let mut words = Vec::new();
    let mut is_in_default = false;
    for token in function.head.parameters.clone() {
        let word = tokens.text(token);
        is_in_default = word == "=" || is_in_default && word != ",";
        let ends_parameter = matches!(tokens.text(token + 1), "," | ")" | "=" | "[");
        let follows_type = !matches!(tokens.text(token - 1), "(" | "," | "::" | "const" | "struct" | "<");
        let is_name = tokens.kind(token) == TokenKind::Identifier && ends_parameter && follows_type;
        if !is_in_default && !is_name {
            words.push(word);
        }
    }
    words
}
