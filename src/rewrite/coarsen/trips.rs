//! Carries the trips that a launch gives for a line over to the lines on which that loop stands in the new program.
//!
//! Each such loop is printed with a comment, by which its copies are found in the finished text.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::frontend::{self, COMMENT_MARK, Source, Tokens};
use crate::workload::summarise;

/// Stands in the launch comment until the lines are known.
pub const PLACEHOLDER: &str = "trips=LINE=N";
const NOTE_END: &str = " trips";

pub fn note_loops(tokens: &mut Tokens, trips: &BTreeMap<u32, f64>) {
    for token in 0..tokens.count() {
        if let Some(trips) = trips.get(&tokens.position(token).line)
            && matches!(tokens.text(token), "for" | "while" | "do")
        {
            tokens.set_note(token, format!("{trips}{NOTE_END}"));
        }
    }
}

/// The text of `new` with its launch comment complete.
pub fn fill_in(new: &Source) -> String {
    let Some(words) = words(new) else {
        let advice = "// The loops stand on other lines for each device, so give their trips again.";
        let text = new.text.replace(&format!("// {COMMENT_MARK} {PLACEHOLDER}"), advice);
        return text.replace(&format!(" {PLACEHOLDER}"), &format!("\n{advice}"));
    };
    if words.is_empty() {
        return new
            .text
            .replace(&format!("// {COMMENT_MARK} {PLACEHOLDER}\n"), "")
            .replace(&format!(" {PLACEHOLDER}"), "");
    }
    new.text.replace(PLACEHOLDER, &words)
}

/// There are none if a loop is in the branch of only some devices, since the others would refuse trips for its line.
fn words(new: &Source) -> Option<String> {
    let program = frontend::compile(new).ok()?;
    let kernel = program.module.functions.iter().position(|function| function.is_kernel)?;
    let (summary, _) = summarise(&program.module, kernel);
    let mut words = Vec::new();
    let mut is_conditional = false;
    for (line, text) in (1..).zip(new.text.lines()) {
        is_conditional = text.starts_with("#if ") || is_conditional && text != "#endif";
        let Some(trips) = noted_trips(text) else { continue };
        if is_conditional {
            return None;
        }
        if summary.has_loop_at(line) {
            words.push(format!("trips={line}={trips}"));
        }
    }
    Some(words.into_iter().join(" "))
}

fn noted_trips(line: &str) -> Option<f64> {
    let (before, _) = line.split_once(&format!("{NOTE_END} */"))?;
    before.rsplit_once("/* ")?.1.parse().ok()
}
