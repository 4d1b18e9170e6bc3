//! How the source declares and uses its local and private arrays.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{ClueReader, Edit};
use crate::frontend::syntax::Syntax;
use crate::frontend::{Position, TokenKind, Tokens, is_builtin_type};
use crate::workload::{LocalArray, Summary};

/// An expression of only these can have a number added to its end.
const ARITHMETIC: [&str; 6] = ["+", "-", "*", "/", "(", ")"];

/// The last length in the declaration of a local array.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowLength {
    pub array: String,
    /// The length, where it is written as one number. The place is then that number, and else the bracket after it.
    number: Option<u64>,
    place: Edit,
}

impl RowLength {
    /// There is none unless every use of the array names one element, so that nothing relies on where its rows start.
    pub fn find(reader: &ClueReader, definitions: &[Range<usize>], array: &LocalArray) -> Option<RowLength> {
        let tokens = reader.syntax.tokens;
        let mut uses = definitions.iter().cloned().flatten().filter(|&token| tokens.text(token) == array.name);
        let declaration = uses.next().filter(|&token| is_declaration(reader.syntax, token))?;
        let rank = array.sides.len();
        if !uses.all(|token| !is_declaration(reader.syntax, token) && names_one_element(tokens, token, rank)) {
            return None;
        }

        let length = subscripts(tokens, declaration).nth(rank - 1)?;
        // Where a macro writes the brackets, the length may be an argument that it uses elsewhere too.
        let bracket = reader.edit(length.end, String::new())?;
        let array = array.name.clone();
        if length.len() == 1
            && let Ok(number) = tokens.text(length.start).parse()
            && let Some(place) = reader.edit(length.start, String::new())
        {
            return Some(RowLength { array, number: Some(number), place });
        }
        let is_plain = |token| tokens.kind(token) != TokenKind::Punctuator || ARITHMETIC.contains(&tokens.text(token));
        length.clone().all(is_plain).then_some(RowLength { array, number: None, place: bracket })
    }

    pub fn padded(&self, elements: u64) -> Edit {
        let new = match self.number {
            Some(number) => (number + elements).to_string(),
            None => format!(" + {elements}]"),
        };
        Edit { new, ..self.place.clone() }
    }
}

/// Where each array that the functions declare in private memory is named.
pub fn private_uses(syntax: &Syntax, definitions: &[Range<usize>], summary: &Summary) -> Vec<(Position, String)> {
    let tokens = syntax.tokens;
    let mut declared = FxHashSet::default();
    let mut uses = Vec::new();
    for token in definitions.iter().cloned().flatten().filter(|&token| tokens.kind(token) == TokenKind::Identifier) {
        let name = tokens.text(token);
        let is_local = || summary.local_arrays.iter().any(|array| array.name == name);
        if tokens.text(token + 1) == "[" && is_declaration(syntax, token) && !is_local() && !summary.has_buffer(name) {
            declared.insert(name);
        }
        if declared.contains(name) {
            uses.push((tokens.position(token), name.to_owned()));
        }
    }
    uses
}

/// Whether a type stands before a name.
fn is_declaration(syntax: &Syntax, name: usize) -> bool {
    let Some(before) = name.checked_sub(1) else { return false };
    is_builtin_type(syntax.tokens.text(before)) || syntax.tokens.kind(before) == TokenKind::Identifier
}

/// An index past the end of the first row is a known way to go through all of them, so `a[0][i]` does not count.
fn names_one_element(tokens: &Tokens, name: usize, rank: usize) -> bool {
    let mut before = (0..name).rev().map(|token| tokens.text(token));
    let is_address_taken = before.find(|&text| text != "(") == Some("&");
    let indices: Vec<Range<usize>> = subscripts(tokens, name).collect();
    let is_first_row = |index: &Range<usize>| index.len() == 1 && tokens.text(index.start) == "0";
    !is_address_taken && indices.len() == rank && !is_first_row(&indices[rank - 2])
}

/// The tokens within each pair of square brackets after a name.
fn subscripts(tokens: &Tokens, name: usize) -> impl Iterator<Item = Range<usize>> {
    let within = |open: usize| (tokens.text(open) == "[").then(|| open + 1..tokens.closing(open));
    std::iter::successors(within(name + 1), move |last| within(last.end + 1))
}
