//! What the host's statements do with a string, as far as the lexemes beside it show.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::language::HostLanguage;
use super::pieces::HostFile;

/// No more lexemes than this stand between a variable and the string that it is set to.
const MAX_ASSIGNMENT_LEXEMES: usize = 8;

/// A string is a variable's value, or is added to it.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub variable: &'a str,
    pub variable_index: usize,
    pub is_appended: bool,
}

/// What the host does to a string before it builds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    PercentFormat,
    BraceFormat,
    /// It goes through a template engine.
    Template,
    Replacement,
    /// Something is added to its end.
    Extension,
}

pub fn assignment_before<'a>(file: &HostFile<'a>, string: usize) -> Option<Assignment<'a>> {
    let assignment = |variable_index: usize, is_appended| {
        let variable = file.lexemes.get(variable_index).filter(|lexeme| lexeme.is_word())?.text;
        Some(Assignment { variable, variable_index, is_appended })
    };
    for index in (string.saturating_sub(MAX_ASSIGNMENT_LEXEMES)..string).rev() {
        match file.word(index) {
            "=" => return assignment(declared_name(file, index)?, false),
            "+=" | "<<" => return assignment(index.checked_sub(1)?, true),
            "append" | "push_str" if file.word_before(index, 1) == "." => {
                return assignment(index.checked_sub(2)?, true);
            }
            "define" if file.word_before(index, 1) == "#" => return assignment(index + 1, false),
            // This is C++'s `std::string name(`.
            "string" if index + 3 == string => return assignment(index + 1, false),
            "(" | "[" | "{" | "::" | "!" => {}
            _ if file.lexemes[index].is_word() => {}
            _ => return None,
        }
    }
    None
}

/// The name that an `=` sets. Its type may stand after it, in Rust and Python, and brackets in C.
fn declared_name(file: &HostFile, equals: usize) -> Option<usize> {
    let mut name = None;
    for index in (equals.saturating_sub(MAX_ASSIGNMENT_LEXEMES)..equals).rev() {
        match file.word(index) {
            ":" if file.language != HostLanguage::Cpp => return index.checked_sub(1),
            ";" | "{" | "}" | "(" | "," | "\n" => break,
            _ if file.lexemes[index].is_word() => name = name.or(Some(index)),
            _ => {}
        }
    }
    name
}

/// A Python string that is a statement by itself is never built.
pub fn is_docstring(file: &HostFile, string: &Range<usize>) -> bool {
    let is_break = |word| matches!(word, "" | "\n");
    file.language == HostLanguage::Python
        && is_break(file.word_before(string.start, 1))
        && is_break(file.word(string.end))
}

/// What is done at once to the string, or the variable, that these lexemes are.
pub fn change_of(file: &HostFile, operand: &Range<usize>) -> Option<Change> {
    let before = |distance| file.word_before(operand.start, distance);
    let is_parenthesised = before(1) == "(" && file.word(operand.end) == ")";
    let next = operand.end + usize::from(is_parenthesised);
    let is_python = file.language == HostLanguage::Python;
    match [file.word(next), file.word(next + 1)] {
        ["%", _] if is_python => return Some(Change::PercentFormat),
        [".", "format" | "format_map"] if is_python => return Some(Change::BraceFormat),
        [".", "replace"] => return Some(Change::Replacement),
        _ => {}
    }
    match [before(3), before(2), before(1)] {
        ["format", "!", "("] | [_, "format", "("] => return Some(Change::BraceFormat),
        [_, template, "("] if template.ends_with("Template") => return Some(Change::Template),
        _ if is_printf_format(file, operand.start) => return Some(Change::PercentFormat),
        _ => {}
    }
    // In C a macro or a directive between two literals goes on with the string too.
    let is_c_sequel =
        file.language == HostLanguage::Cpp && file.lexemes.get(operand.end).is_some_and(|next| next.is_word());
    let is_extended = matches!(file.word(next), "+" | "+=" | "<<" | "#")
        || file.word(next) == "." && matches!(file.word(next + 1), "append" | "push_str" | "to_string" | "to_owned");
    (is_extended || is_c_sequel).then_some(Change::Extension)
}

/// What is done to each variable anywhere in the file, if it is set only once. Any may be extended.
pub fn changes_by_variable<'a>(file: &HostFile<'a>) -> BTreeMap<&'a str, BTreeSet<Change>> {
    let mut changes: BTreeMap<&str, BTreeSet<Change>> = BTreeMap::new();
    let mut times_set: BTreeMap<&str, usize> = BTreeMap::new();
    for (index, lexeme) in file.lexemes.iter().enumerate().filter(|(_, lexeme)| lexeme.is_word()) {
        // `source = source % values` sets no new string.
        if file.word(index + 1) == "=" && file.word(index + 2) != lexeme.text {
            *times_set.entry(lexeme.text).or_default() += 1;
        }
        let is_appended_to = matches!(file.word(index + 1), "+=" | "<<" | ".");
        let change = change_of(file, &(index..index + 1));
        if let Some(change) = change.filter(|&change| change != Change::Extension || is_appended_to) {
            changes.entry(lexeme.text).or_default().insert(change);
        }
    }
    for (variable, changes) in &mut changes {
        if times_set.get(variable).is_some_and(|&times| times > 1) {
            changes.retain(|&change| change == Change::Extension);
        }
    }
    changes
}

/// Whether the lexeme at `argument` stands where `sprintf` or `snprintf` takes its format.
fn is_printf_format(file: &HostFile, argument: usize) -> bool {
    if file.word_before(argument, 1) != "," {
        return false;
    }
    let mut commas = 0;
    for index in (argument.saturating_sub(2 * MAX_ASSIGNMENT_LEXEMES)..argument).rev() {
        match file.word(index) {
            "," => commas += 1,
            "sprintf" | "asprintf" => return commas == 1,
            "snprintf" | "sprintf_s" => return commas == 2,
            ";" => break,
            _ => {}
        }
    }
    false
}
