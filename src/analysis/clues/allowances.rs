//! The kinds of finding, and the comments that silence them, as in `// kerncast: allow bank_conflict`.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::frontend::{Comment, Diagnostic, Position, Program, Severity};

const WORD: &str = "allow";
const SEPARATORS: [char; 5] = [' ', '\t', ',', '(', ')'];

/// Each has a page in `docs/findings`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
// The names in comments and in answers.
#[derive(strum::EnumIter, strum::EnumString, strum::IntoStaticStr, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingCode {
    Uncoalesced,
    BankConflict,
    AtomicContention,
    DoublePrecision,
    Spill,
    LowOccupancy,
    GroupSize,
    Divergence,
    TooFewItems,
    TransferBound,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Allowance {
    code: FindingCode,
    /// The file and the line. Without them it holds for the whole kernel.
    place: Option<(u32, u32)>,
}

/// The allowances of a whole program.
pub struct Allowances {
    /// Each has its place.
    all: Vec<Allowance>,
    /// One for each word that is no code.
    pub warnings: Vec<Diagnostic>,
}

pub fn is_allowance(comment: &Comment) -> bool {
    listed_codes(comment).is_some()
}

/// What follows the word, up to a reason after a colon. With `=` after it, the word is a kernel's argument.
fn listed_codes(comment: &Comment) -> Option<&str> {
    let rest = comment.text.trim().strip_prefix(WORD)?;
    let is_word = rest.is_empty() || rest.starts_with(SEPARATORS);
    (is_word && !rest.trim_start().starts_with('=')).then(|| rest.split(':').next().unwrap_or(rest))
}

impl Allowance {
    pub fn covers(&self, code: FindingCode, position: Position) -> bool {
        self.code == code && self.place.is_none_or(|place| place == (position.file, position.line))
    }
}

impl Allowances {
    pub fn new(program: &Program) -> Allowances {
        let mut allowances = Allowances { all: Vec::new(), warnings: Vec::new() };
        for comment in &program.comments {
            if let Some(listed) = listed_codes(comment)
                && let Some(file) = program.files.iter().position(|file| *file == comment.file)
            {
                allowances.add(comment, listed, file as u32);
            }
        }
        allowances
    }

    fn add(&mut self, comment: &Comment, listed: &str, file: u32) {
        let mut warn = |problem: String| {
            let message = format!("{problem}; the codes are {}", FindingCode::iter().join(", "));
            self.warnings.push(comment.diagnostic(Severity::Warning, message));
        };
        let words = listed.split(SEPARATORS).filter(|word| !word.is_empty()).collect_vec();
        if words.is_empty() {
            warn("this comment names no finding to allow".into());
        }
        for word in words {
            match word.parse() {
                Ok(code) => self.all.push(Allowance { code, place: Some((file, comment.code_line)) }),
                Err(_) => warn(format!("`{word}` is no finding's code")),
            }
        }
    }

    /// A comment above or beside the kernel's head holds for all of it. One on any other line may be in a helper.
    pub fn of_kernel(&self, start: Position, name: Position) -> Vec<Allowance> {
        let is_at_head = |&(file, line): &(u32, u32)| file == name.file && (start.line..=name.line).contains(&line);
        let widened = |allowance: &Allowance| Allowance {
            place: allowance.place.filter(|place| !is_at_head(place)),
            ..*allowance
        };
        self.all.iter().map(widened).collect()
    }
}
