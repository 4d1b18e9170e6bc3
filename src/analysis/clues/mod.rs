//! What findings need of a kernel's text: the names and the spellings that their fixes are about.

mod allowances;
mod arrays;
mod literals;

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use self::allowances::{Allowance, Allowances};
pub use self::allowances::{FindingCode, is_allowance};
use self::arrays::RowLength;
pub use self::literals::DoubleLiteral;
use super::precisions::has_double_data;
use crate::frontend::syntax::Syntax;
use crate::frontend::{Diagnostic, LineStarts, Position, Program};
use crate::workload::Summary;

/// A longer line is generated, and nobody wants it edited.
const LAST_COLUMN: u32 = 2000;

/// Most kernels have none, since only those that a finding could use are read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clues {
    allowed: Vec<Allowance>,
    /// It computes with doubles, though none of its data is double.
    pub has_stray_doubles: bool,
    /// Only such a kernel has them.
    pub double_literals: Vec<DoubleLiteral>,
    /// Of the local arrays whose rows can be made longer with no other change.
    row_lengths: Vec<RowLength>,
    /// Where a private array is indexed, and its name. Only a kernel that keeps one in memory has them.
    pub private_uses: Vec<(Position, String)>,
}

/// Puts `new` in the place of `old`, within one line of the main source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub old: String,
    pub new: String,
}

pub(super) struct ClueReader<'a> {
    program: &'a Program,
    syntax: &'a Syntax<'a>,
    allowances: Allowances,
    line_starts: OnceCell<LineStarts>,
}

impl Clues {
    /// Whether a comment silences this finding here, or in the whole kernel.
    pub fn allows(&self, code: FindingCode, position: Position) -> bool {
        self.allowed.iter().any(|allowance| allowance.covers(code, position))
    }

    /// The edit that adds this many elements to each row of a local array, where that is safe.
    pub fn padding(&self, array: &str, elements: u64) -> Option<Edit> {
        self.row_lengths.iter().find(|length| length.array == array).map(|length| length.padded(elements))
    }
}

impl<'a> ClueReader<'a> {
    pub fn new(program: &'a Program, syntax: &'a Syntax<'a>) -> Self {
        ClueReader { program, syntax, allowances: Allowances::new(program), line_starts: OnceCell::new() }
    }

    /// `start` is the position of the kernel's first token, and `name` that of its name.
    pub fn read(&self, function: usize, summary: &Summary, start: Position, name: Position) -> Clues {
        let module = &self.program.module;
        let kernel = &module.functions[function].name;
        let mut clues = Clues {
            allowed: self.allowances.of_kernel(start, name),
            has_stray_doubles: summary.code.in_single_precision.is_some() && !has_double_data(module, function),
            ..Clues::default()
        };
        let tables = || summary.local_arrays.iter().filter(|array| array.sides.len() > 1);
        let has_stack = summary.code.stack_bytes > 0;
        if !clues.has_stray_doubles && !has_stack && tables().next().is_none() {
            return clues;
        }

        let definitions = self.syntax.reached_from(kernel);
        if clues.has_stray_doubles {
            clues.double_literals = literals::find(self, &definitions, summary.needs_doubles);
        }
        if has_stack {
            clues.private_uses = arrays::private_uses(self.syntax, &definitions, summary);
        }
        clues.row_lengths = tables().filter_map(|array| RowLength::find(self, &definitions, array)).collect();
        clues
    }

    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.allowances.warnings
    }

    /// The main source from a token's position on. For a macro's token it starts with the macro.
    fn written_from(&self, token: usize) -> Option<&'a str> {
        let text = &self.program.text;
        let Position { file: 0, line, column } = self.syntax.tokens.position(token) else { return None };
        let start = self.line_starts.get_or_init(|| LineStarts::new(text)).start_of(line)?;
        text[start..].get((column as usize).checked_sub(1)?..)
    }

    /// An edit of a token that stands in the main source as it is. `new` takes its place.
    fn edit(&self, token: usize, new: String) -> Option<Edit> {
        let old = self.syntax.tokens.text(token);
        self.written_from(token).filter(|written| written.starts_with(old))?;
        // A token's column counts bytes.
        let Position { line, column, .. } =
            Some(self.syntax.tokens.position(token)).filter(|at| at.column <= LAST_COLUMN)?;
        let start = self.line_starts.get()?.start_of(line)?;
        let before = &self.program.text[start..][..column as usize - 1];
        Some(Edit { line, column: before.chars().count() as u32 + 1, old: old.into(), new })
    }
}
