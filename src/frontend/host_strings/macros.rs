//! The directives of a C or C++ host, and which of its macros turn their argument into a string.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::lexer::{Lexeme, LexemeKind, text_at};
use super::names::starts_kernel_at;

/// Hosts wrap a stringifying macro in another once or twice, so that its argument is expanded.
const MAX_WRAPPERS: usize = 4;

#[derive(Default)]
pub struct HostMacros<'a> {
    /// The lexemes of each directive, without its line break.
    pub directives: Vec<Range<usize>>,
    /// By the index of each stringifying macro's name where it is called: that of the closing parenthesis.
    pub calls: BTreeMap<usize, usize>,
    /// The macros that the file defines as `#argument`. The host's other macros are not expanded in their argument.
    pub direct: BTreeSet<&'a str>,
    /// A macro that is taken to stringify only because a kernel is its argument.
    pub guessed: Option<&'a str>,
    pub stringifying: BTreeSet<&'a str>,
    defined: BTreeSet<&'a str>,
}

impl<'a> HostMacros<'a> {
    pub fn new(lexemes: &[Lexeme<'a>]) -> Self {
        let mut macros = HostMacros::default();
        for (start, _) in lexemes.iter().enumerate().filter(|(_, lexeme)| lexeme.kind == LexemeKind::DirectiveStart) {
            let length = lexemes[start..].iter().take_while(|lexeme| lexeme.kind != LexemeKind::LineEnd).count();
            macros.directives.push(start..start + length);
        }
        macros.read_definitions(lexemes);
        macros.find_calls(lexemes);
        macros
    }

    fn read_definitions(&mut self, lexemes: &[Lexeme<'a>]) {
        let mut wrappers = Vec::new();
        for directive in &self.directives {
            let words: Vec<&str> = lexemes[directive.clone()].iter().map(|lexeme| lexeme.text).collect();
            let ["#", "define", name, rest @ ..] = &words[..] else { continue };
            self.defined.insert(name);
            let (parameter, body) = match rest {
                ["(", ".", ".", ".", ")", body @ ..] => ("__VA_ARGS__", body),
                ["(", parameter, ")", body @ ..] | ["(", parameter, ".", ".", ".", ")", body @ ..] => {
                    (*parameter, body)
                }
                _ => continue,
            };
            if body.windows(2).any(|pair| pair == ["#", parameter]) && !body.contains(&"_Pragma") {
                self.direct.insert(name);
            } else if let [inner, "(", argument, ")"] = body
                && *argument == parameter
            {
                wrappers.push((*name, *inner));
            }
        }
        self.stringifying = self.direct.clone();
        for _ in 0..MAX_WRAPPERS {
            for (wrapper, inner) in &wrappers {
                if self.stringifying.contains(inner) || !self.defined.contains(inner) && says_it_stringifies(inner) {
                    self.stringifying.insert(wrapper);
                }
            }
        }
    }

    fn find_calls(&mut self, lexemes: &[Lexeme<'a>]) {
        let has_includes = self.directives.iter().any(|directive| text_at(lexemes, directive.start + 1) == "include");
        let first_code = lexemes.iter().position(|lexeme| !lexeme.is_in_directive);
        let mut open_calls: Vec<OpenCall> = Vec::new();
        let mut calls_with_code = Vec::new();
        for (index, lexeme) in lexemes.iter().enumerate() {
            if lexeme.text == "(" {
                open_calls.push(OpenCall { name: index.saturating_sub(1), has_code: false, has_kernel: false });
            }
            let Some(call) = open_calls.last_mut() else { continue };
            call.has_code |= matches!(lexeme.text, ";" | "{" | "#");
            call.has_kernel |= starts_kernel_at(lexemes, index);
            if lexeme.text == ")"
                && let Some(call) = open_calls.pop().filter(|call| call.has_code && lexemes[call.name].is_word())
            {
                calls_with_code.push((call.name, index));
                let name = &lexemes[call.name];
                // A header could define the macro as anything, so beside one a kernel alone proves nothing.
                let is_assigned = matches!(text_at(lexemes, call.name.wrapping_sub(1)), "=" | "+=" | "(" | ",");
                let wraps_program = call.has_kernel || Some(call.name) == first_code;
                let is_likely = wraps_program && !name.is_in_directive && (is_assigned || !has_includes);
                let is_named_so = says_it_stringifies(name.text);
                if !self.defined.contains(name.text) && (is_likely || is_named_so) {
                    self.stringifying.insert(name.text);
                    self.guessed = self.guessed.or((!is_named_so).then_some(name.text));
                }
            }
        }
        calls_with_code.retain(|&(name, _)| self.stringifying.contains(lexemes[name].text));
        self.calls = calls_with_code.into_iter().collect();
    }
}

struct OpenCall {
    /// The index of the lexeme before the parenthesis.
    name: usize,
    has_code: bool,
    has_kernel: bool,
}

fn says_it_stringifies(name: &str) -> bool {
    let is_upper_case = !name.contains(char::is_lowercase);
    name.to_ascii_uppercase().contains("STRINGI") || is_upper_case && (name.contains("STRING") || name.ends_with("STR"))
}
