//! The constants that make a kernel compute with doubles, such as `0.1` and `M_PI`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{ClueReader, Edit};
use crate::frontend::{Position, TokenKind};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DoubleLiteral {
    pub position: Position,
    pub spelling: String,
    /// The macro that it comes from, where that is known.
    pub macro_name: Option<String>,
    /// Adds the suffix, where that is safe.
    pub edit: Option<Edit>,
}

/// In a kernel that `names_doubles`, or in a template, a literal may be meant as a double.
pub fn find(reader: &ClueReader, definitions: &[Range<usize>], names_doubles: bool) -> Vec<DoubleLiteral> {
    let tokens = reader.syntax.tokens;
    let mut literals = Vec::new();
    for definition in definitions {
        let is_template = definition.clone().any(|token| tokens.text(token) == "template");
        for token in definition.clone().filter(|&token| tokens.kind(token) == TokenKind::Literal) {
            let spelling = tokens.text(token);
            if !is_double(spelling) {
                continue;
            }
            let is_safe = !names_doubles && !is_template && fits_a_float(spelling);
            literals.push(DoubleLiteral {
                position: tokens.position(token),
                spelling: spelling.into(),
                macro_name: reader.written_from(token).and_then(leading_name).map(String::from),
                edit: is_safe.then(|| reader.edit(token, format!("{spelling}f"))).flatten(),
            });
        }
    }
    literals
}

/// A floating-point number without a suffix.
fn is_double(literal: &str) -> bool {
    let is_hexadecimal = literal.starts_with("0x") || literal.starts_with("0X");
    let marks: &[char] = if is_hexadecimal { &['p', 'P'] } else { &['.', 'e', 'E'] };
    let is_numeral = |letter: char| letter.is_ascii_digit() || letter == '.';
    let has_long_suffix = !is_hexadecimal && literal.contains(['f', 'F']);
    literal.starts_with(is_numeral) && literal.ends_with(is_numeral) && literal.contains(marks) && !has_long_suffix
}

/// From 2^24 on a float skips whole numbers, and tricks that round by adding such a constant would break.
fn fits_a_float(literal: &str) -> bool {
    literal.parse::<f64>().is_ok_and(|value| value == 0.0 || (value as f32).is_normal() && value < 16_777_216.0)
}

fn leading_name(text: &str) -> Option<&str> {
    let name = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next()?;
    name.starts_with(|letter: char| !letter.is_ascii_digit()).then_some(name)
}
