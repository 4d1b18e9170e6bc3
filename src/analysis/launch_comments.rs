//! Gives each launch comment to the kernel that it stands above, beside or in.

use std::collections::BTreeSet;
use std::ops::Range;

use super::clues::is_allowance;
use crate::frontend::syntax::Syntax;
use crate::frontend::{Comment, CompileError, Diagnostic, Position, Program, Severity};
use crate::launch::Launch;
use crate::workload::Summary;

/// A program's launch comments, in the order of the code that they are about.
pub struct LaunchComments<'a> {
    files: &'a [String],
    sorted: Vec<&'a Comment>,
    /// A warning for each doubtful comment that turned out not to fit its kernel.
    misfits: Vec<Diagnostic>,
}

impl<'a> LaunchComments<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut sorted: Vec<&Comment> = program.comments.iter().filter(|comment| !is_allowance(comment)).collect();
        sorted.sort_by_key(|comment| (&comment.file, comment.code_line));
        LaunchComments { files: &program.files, sorted, misfits: Vec::new() }
    }

    /// What the comments of the kernel with this span say together.
    pub fn launch(
        &mut self,
        span: [Position; 2],
        name: &str,
        summary: &Summary,
    ) -> Result<Option<Launch>, CompileError> {
        let mut noted: Option<Launch> = None;
        for comment in &self.sorted[self.within(span)] {
            match extended(noted.clone().unwrap_or_default(), comment, name, summary) {
                Ok(launch) => noted = Some(launch),
                Err(problem) if comment.is_doubtful => {
                    let message = format!("this looks like a launch comment, and is not used: {problem}");
                    self.misfits.push(comment.diagnostic(Severity::Warning, message));
                }
                Err(problem) => {
                    let diagnostic = comment.diagnostic(Severity::Error, format!("bad launch comment: {problem}"));
                    return Err(CompileError::Source(vec![diagnostic]));
                }
            }
        }
        Ok(noted)
    }

    /// A warning for each comment that belongs to no kernel, whether or not that kernel was asked for, and for each
    /// that [`LaunchComments::launch`] has passed over.
    pub fn strays(self, syntax: &Syntax) -> Vec<Diagnostic> {
        if self.sorted.is_empty() {
            return Vec::new();
        }
        let tokens = syntax.tokens;
        let mut used = BTreeSet::new();
        for definition in syntax.kernels() {
            used.extend(self.within([tokens.position(definition.start), tokens.position(definition.end - 1)]));
        }
        let message = "this launch comment stands above no kernel, and is not used";
        let strays = (0..self.sorted.len()).filter(|index| !used.contains(index));
        let mut warnings = self.misfits;
        warnings.extend(strays.map(|index| self.sorted[index].diagnostic(Severity::Warning, message.into())));
        warnings
    }

    fn within(&self, [first, last]: [Position; 2]) -> Range<usize> {
        let file = &self.files[first.file as usize];
        let last_line = if last.file == first.file { last.line.max(first.line) } else { first.line };
        let start = self.sorted.partition_point(|comment| (&comment.file, comment.code_line) < (file, first.line));
        let end = self.sorted.partition_point(|comment| (&comment.file, comment.code_line) <= (file, last_line));
        start..end
    }
}

/// The launch with what one more comment says.
fn extended(mut launch: Launch, comment: &Comment, name: &str, summary: &Summary) -> Result<Launch, String> {
    let is_opencl_argument = |name: &str| !summary.language.is_cpp() && summary.has_argument(name);
    launch.read_comment(&comment.text, is_opencl_argument)?;
    launch.check(name, summary).map_err(|error| error.to_string())?;
    Ok(launch)
}
