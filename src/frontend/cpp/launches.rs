//! Finds the instances of template kernels that host code launches.
//!
//! clang parses the whole program, and its errors are ignored. An error loses the statement that it is in, and in a
//! template often the rest of the function. So the launches are first made as independent of other code as they can be.

use std::fmt::Write;
use std::ops::Range;

use inkwell::context::Context;
use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::head::Shape;
use super::kernels::{Kernel, Kernels};
use super::preprocess::Preprocessed;
use crate::frontend::TokenKind;
use crate::frontend::clang::Goal;

const PARSING_FLAGS: &str =
    "-undef -Wno-everything -ferror-limit 0 -fexceptions -fcxx-exceptions -fdelayed-template-parsing";

/// `templates` are the names of the template kernels.
pub fn used_instances(preprocessed: &Preprocessed, templates: &[&str]) -> Vec<Kernel> {
    let tokens = preprocessed.tokens_with_host_header();
    let text = text_with_sturdy_launches(&Declarations::new(&tokens), templates);
    let mut kernels = Kernels::default();
    preprocessed.run_on_text(&Context::create(), text, PARSING_FLAGS, Goal::CppKernels(&mut kernels));
    kernels.into_distinct().into_iter().filter(|kernel| kernel.is_instance && kernel.is_referenced).collect()
}

fn text_with_sturdy_launches(program: &Declarations, templates: &[&str]) -> String {
    let tokens = program.tokens;
    let uses = separate_uses(program, templates);
    let mut text = String::new();
    let mut token = 0;
    while token < tokens.count() {
        for name in uses.get(&token).into_iter().flatten() {
            text += "(void)&";
            for part in name.clone() {
                _ = write!(text, "{} ", tokens.text(part));
            }
            text += ";\n";
        }
        // The sizes and the stream say nothing of the instance.
        if tokens.text(token) == "<<<"
            && let Some(closing) = (token..tokens.count())
                .take_while(|&end| tokens.text(end) != ";")
                .find(|&end| tokens.text(end) == ">>>")
        {
            text += "<<<1, 1";
            token = closing;
        }
        text += tokens.text(token);
        text.push('\n');
        token += 1;
    }
    text
}

/// A template that is named with its arguments is also used in a statement of its own: right before, and at the start of
/// its function. This gives the tokens of those names, by the token that they are to stand before.
fn separate_uses(program: &Declarations, templates: &[&str]) -> FxHashMap<usize, Vec<Range<usize>>> {
    let tokens = program.tokens;
    let mut uses: FxHashMap<usize, Vec<Range<usize>>> = FxHashMap::default();
    for token in
        (1..tokens.count()).filter(|&token| tokens.text(token + 1) == "<" && templates.contains(&tokens.text(token)))
    {
        let function = program.at(token).map(|id| &program.get(id).head).filter(|head| head.shape == Shape::Function);
        let Some(body) = function.and_then(|head| head.body.as_ref()).filter(|body| body.contains(&token)) else {
            continue;
        };
        let Some(closing) = program.closing_angle(token + 1) else { continue };
        let mut start = token;
        while tokens.text(start - 1) == "::" && tokens.kind(start - 2) == TokenKind::Identifier {
            start -= 2;
        }
        uses.entry(body.start).or_default().push(start..closing + 1);
        if matches!(tokens.text(start - 1), ";" | "{" | "}") {
            uses.entry(start).or_default().push(start..closing + 1);
        }
    }
    uses
}
