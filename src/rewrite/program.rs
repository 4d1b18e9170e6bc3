//! Puts the functions that a rewrite has made into the program.
//!
//! Each stands right after its original, where the same pragmas hold and the same types are known.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Objection;
use super::print::Writer;
use super::spelling::Spelling;
use crate::frontend::typed::FunctionId;

pub struct NewFunction {
    pub original: FunctionId,
    pub name: String,
    /// What its prototype says.
    pub header: String,
    pub text: String,
    /// The names of the other new functions that it calls.
    pub calls: Vec<String>,
}

/// A text that stands in the place of some tokens outside any function, or before a token if there are none.
pub struct Splice {
    pub tokens: Range<usize>,
    pub text: String,
}

/// In the order of the program. A function that calls one after it has that one's prototype in front.
pub fn splices(spelling: Spelling, functions: &[NewFunction]) -> Result<Vec<Splice>, Objection> {
    let by_name: FxHashMap<&str, &NewFunction> = functions.iter().map(|new| (new.name.as_str(), new)).collect();
    let mut declared = FxHashSet::default();
    let mut splices = Vec::new();
    for function in functions.iter().sorted_by_key(|new| spelling.tree.definition(new.original).node) {
        spelling.check_layout_pragmas(function.original)?;
        declared.insert(function.name.as_str());
        let mut text = String::new();
        for callee in function.calls.iter().filter(|&callee| declared.insert(callee)) {
            text += &format!("{};\n\n", by_name[callee.as_str()].header);
        }
        let place = spelling.definition(function.original).end;
        splices.push(Splice { tokens: place..place, text: text + &function.text });
    }
    Ok(splices)
}

/// The whole program with these changes.
pub fn spliced(spelling: Spelling, mut splices: Vec<Splice>) -> String {
    let tokens = spelling.tokens;
    splices.sort_by_key(|splice| splice.tokens.end);
    let mut writer = Writer::default();
    let mut next = 0;
    for splice in splices {
        writer.declarations(tokens, next..splice.tokens.start);
        if !splice.tokens.is_empty() {
            writer.state_pragmas(tokens, splice.tokens.start);
            writer.hints(tokens, splice.tokens.start);
        }
        writer.text += &splice.text;
        next = splice.tokens.end;
    }
    writer.declarations(tokens, next..tokens.count());
    writer.state_pragmas(tokens, tokens.count());
    writer.text.trim_end().to_owned() + "\n"
}
