//! What a file seems to declare, judged from its words without a compiler. The file may be a host's, with kernels in strings.

use std::collections::HashSet;

use itertools::Itertools;

pub struct RoughOutline<'a> {
    tokens: Vec<Token<'a>>,
    macros: HashSet<&'a str>,
}

struct Token<'a> {
    text: &'a str,
    is_in_definition: bool,
    /// The index of the innermost parenthesis that is open.
    opening: Option<usize>,
}

impl<'a> RoughOutline<'a> {
    pub fn new(text: &'a str) -> RoughOutline<'a> {
        let mut tokens: Vec<Token> = Vec::new();
        let mut openings = Vec::new();
        let mut is_in_definition = false;
        for line in text.lines() {
            let code = line.split_once("//").map_or(line, |(code, _)| code);
            is_in_definition |= code.contains("define") && code.contains('#');
            for text in split_tokens(code) {
                tokens.push(Token { text, is_in_definition, opening: openings.last().copied() });
                match text {
                    "(" => openings.push(tokens.len() - 1),
                    ")" => drop(openings.pop()),
                    _ => {}
                }
            }
            is_in_definition &= line.trim_end().ends_with('\\');
        }
        let definitions = tokens.iter().tuple_windows().filter(|(directive, _)| directive.text == "define");
        let macros = definitions.map(|(_, name)| name.text).collect();
        RoughOutline { tokens, macros }
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.places_of(word).next().is_some()
    }

    /// A word that is handed to a macro counts, since the macro may make a kernel of it.
    pub fn has_kernel(&self, name: &str) -> bool {
        self.places_of(name).any(|place| self.starts_kernel(place) || self.is_given_to_macro(place))
    }

    pub fn has_scalar(&self, name: &str) -> bool {
        self.places_of(name).any(|place| self.is_scalar_parameter(place))
    }

    /// An id whose dimension is no plain number may be in any.
    pub fn reads_id_in(&self, dimension: usize) -> bool {
        self.tokens.iter().tuple_windows().any(|(name, mark, which)| match (name.text, mark.text) {
            ("get_global_id" | "get_local_id" | "get_group_id", "(") => {
                which.text.parse().ok().is_none_or(|read: usize| read >= dimension)
            }
            ("threadIdx" | "blockIdx", ".") => "xyz".find(which.text).is_some_and(|read| read >= dimension),
            _ => false,
        })
    }

    /// The words that a macro might paste to others.
    pub fn macro_pieces(&self) -> Vec<&'a str> {
        let is_piece =
            |&place: &usize| self.before(place, 1) == "#" || self.at(place + 1) == "#" || self.is_given_to_macro(place);
        let pieces = (0..self.tokens.len()).filter(is_piece).map(|place| self.tokens[place].text);
        pieces.filter(|piece| is_word(piece)).collect()
    }

    /// A kernel returns `void`, for which a macro may stand, and an attribute may follow that.
    fn starts_kernel(&self, place: usize) -> bool {
        let before = self.before(place, 1);
        matches!(self.at(place + 1), "(" | "<") && (matches!(before, "void" | ")") || self.is_macro(before))
    }

    fn is_given_to_macro(&self, place: usize) -> bool {
        let is_value = self.before(place, 2) == "define";
        let is_whole_argument = matches!(self.before(place, 1), "(" | ",") && matches!(self.at(place + 1), ")" | ",");
        let is_in_macro_call = self.tokens[place].opening.is_some_and(|opening| self.is_macro(self.before(opening, 1)));
        is_value || is_whole_argument && is_in_macro_call
    }

    fn is_scalar_parameter(&self, place: usize) -> bool {
        let token = &self.tokens[place];
        let declaration = self.tokens[..place].iter().rev().map(|token| token.text);
        let is_pointer = declaration.take_while(|text| !matches!(*text, "(" | ")" | "," | ";")).any(|text| text == "*");
        let follows_type = is_word(self.before(place, 1)) || matches!(self.before(place, 1), ")" | ">" | "/");
        let is_in_signature = token.opening.is_some_and(|opening| {
            let callee = self.before(opening, 1);
            // A name that is pasted, or that a macro's call gives, leaves only its last piece here.
            opening > 0 && self.starts_kernel(opening - 1) || callee == ")" || self.before(opening, 2) == "#"
        });
        // A macro may hold a part of a signature.
        let is_listed_by_macro = token.is_in_definition && !matches!(self.at(place + 1), ";" | "=");
        (is_in_signature || is_listed_by_macro) && follows_type && !is_pointer
    }

    /// A macro from a header is known only by its capitals.
    fn is_macro(&self, word: &str) -> bool {
        self.macros.contains(word) || word.contains(char::is_uppercase) && !word.contains(char::is_lowercase)
    }

    fn places_of(&self, word: &str) -> impl Iterator<Item = usize> {
        self.tokens.iter().positions(move |token| token.text == word)
    }

    fn at(&self, place: usize) -> &'a str {
        self.tokens.get(place).map_or("", |token| token.text)
    }

    fn before(&self, place: usize, distance: usize) -> &'a str {
        place.checked_sub(distance).map_or("", |earlier| self.at(earlier))
    }
}

/// Words and single marks, without the quotes and the escapes of a host's strings.
fn split_tokens(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            code = code.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
            let Some(escaped) = code.strip_prefix('\\') else { break };
            code = escaped.strip_prefix(['n', 't', 'r']).unwrap_or(escaped);
        }
        let first = code.chars().next()?;
        let word_length = code.find(|letter| !is_letter(letter)).unwrap_or(code.len());
        let (token, rest) = code.split_at(word_length.max(first.len_utf8()));
        code = rest;
        Some(token)
    })
}

fn is_word(token: &str) -> bool {
    token.starts_with(is_letter)
}

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
