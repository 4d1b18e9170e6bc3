//! Writes declarations out with each token on the line of its number plus one, so that a line in clang's messages and in
//! IR names a token. Where nvcc takes more than clang does, the tokens are respelled on the way.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use crate::frontend::TokenKind;

pub struct NumberedWriter<'w, 'a> {
    program: &'w Declarations<'a>,
    pub text: String,
    /// The number that clang would give the next line.
    next_line: usize,
    /// The first token whose pragmas have not been looked at.
    next_pragma: usize,
    /// What stands in the place of tokens that are still to come.
    respelled: FxHashMap<usize, String>,
}

impl<'w, 'a> NumberedWriter<'w, 'a> {
    pub fn new(program: &'w Declarations<'a>) -> Self {
        let mut respelled = FxHashMap::default();
        for head in program.all.iter().map(|declaration| &declaration.head) {
            if head.inherits_side {
                let side = if head.is_kernel { "global" } else { "device" };
                respelled.insert(
                    head.specifiers,
                    format!("__attribute__(({side})) {}", program.tokens.text(head.specifiers)),
                );
            }
        }
        NumberedWriter { program, text: String::new(), next_line: 1, next_pragma: 0, respelled }
    }

    pub fn write(&mut self, range: Range<usize>) {
        let tokens = self.program.tokens;
        for token in range {
            self.write_pragmas(token);
            if self.next_line != token + 1 {
                _ = writeln!(self.text, "#line {}", token + 1);
            }
            let mut word = tokens.text(token);
            match word {
                "asm" | "__asm" | "__asm__" => self.respell_assembly(token),
                // Only C's spelling may follow `__shared__`.
                "alignas" if token > 0 && matches!(tokens.text(token - 1), ")" | "static" | "extern" | "const") => {
                    word = "_Alignas"
                }
                _ => {}
            }
            let respelled = self.respelled.remove(&token);
            let word = respelled.as_deref().unwrap_or(word);
            self.text += word;
            self.text.push('\n');
            self.next_line = if word.contains('\n') { 0 } else { token + 2 };
        }
    }

    /// A layout holds past the declarations that are left out, and an unroll hint belongs to its loop.
    fn write_pragmas(&mut self, token: usize) {
        let tokens = self.program.tokens;
        for pragma in tokens.pragmas_in(self.next_pragma..token + 1) {
            let is_before_loop = pragma.before == token && matches!(tokens.text(token), "for" | "while" | "do");
            let is_unroll_hint = pragma.text.starts_with("unroll") || pragma.text.starts_with("nounroll");
            if pragma.sets_layout() || is_before_loop && is_unroll_hint {
                _ = writeln!(self.text, "#pragma {}", pragma.text);
                self.next_line = 0;
            }
        }
        self.next_pragma = token + 1;
    }

    /// Assembly is never assembled, so only its operands matter. Each vendor has its own letters for their registers.
    fn respell_assembly(&mut self, keyword: usize) {
        let tokens = self.program.tokens;
        let Some(opening) = (keyword + 1..keyword + 4).find(|&token| tokens.text(token) == "(") else { return };
        let mut colons = 0;
        let mut token = opening + 1;
        while token < self.program.closing(opening) {
            let word = tokens.text(token);
            match word {
                ":" | "::" => colons += word.len(),
                "(" | "[" => token = self.program.closing(token),
                _ if tokens.kind(token) == TokenKind::Literal => {
                    let comma = if tokens.text(token - 1) == ")" { "," } else { "" };
                    let plain = match colons {
                        0 => "",
                        1 if word.contains('+') => "+r",
                        1 => "=r",
                        2 => "r",
                        _ if word == "\"memory\"" => "memory",
                        _ => "cc",
                    };
                    self.respelled.insert(token, format!("{comma}\"{plain}\""));
                }
                _ => {}
            }
            token += 1;
        }
    }
}
