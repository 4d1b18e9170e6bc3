//! The rewrites, each from a source to a text that has been compiled once more.
//!
//! These functions compile in this process, on the caller's stack.

use serde::{Deserialize, Serialize};

use super::coarsen::{Addition, Coarsened, Rewriter};
use super::{Refusal, RewriteError, RewriteKind, balance, coarsen, program_text};
use crate::frontend::syntax::Syntax;
use crate::frontend::{self, COMMENT_MARK, CompileError, Portable, Position, Source};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CoarsenedKernel {
    pub program: Coarsened,
    /// What to build it with. The macros and headers are in the text already.
    pub options: String,
}

/// A program as one text that needs no header and no macro.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flattened {
    pub text: String,
    pub options: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BalancedKernel {
    pub program: balance::Balanced,
    pub options: String,
}

pub fn flatten(source: &Source) -> Result<Flattened, CompileError> {
    let portable = frontend::compile(source)?.portable(source)?;
    Ok(Flattened { text: program_text(&portable.tokens), options: portable.options })
}

/// The source's one kernel, or the one that it names, with several work-items merged into each.
pub fn coarsen(source: &Source, request: &coarsen::Request) -> Result<CoarsenedKernel, RewriteError> {
    let original = Original::new(source, RewriteKind::Coarsen)?;
    let syntax = Syntax::new(&original.portable.tokens);
    let options = original.portable.options.clone();
    let program = Rewriter::new(&syntax, request.dimension)
        .coarsen(&original.name, request, original.required_group, &original.note)
        .map_err(|refusal| original.refuse(refusal))?;
    let kernel = Some(program.kernel.clone());
    original.check(&Source { options: options.clone(), kernel, ..Source::new(&program.source) })?;
    Ok(CoarsenedKernel { program, options })
}

/// The same as a new kernel with this launch comment, to stand in the source beside the old one.
pub fn coarsen_beside(source: &Source, request: &coarsen::Request, comment: &str) -> Result<Addition, RewriteError> {
    let original = Original::new(source, RewriteKind::Coarsen)?;
    let syntax = Syntax::new(&original.portable.tokens);
    let comment = format!("{COMMENT_MARK} {comment}");
    let addition = Rewriter::new(&syntax, request.dimension)
        .coarsen_beside(&original.name, request, original.required_group, [&original.note, &comment])
        .map_err(|refusal| original.refuse(refusal))?;
    let mut lines: Vec<&str> = source.text.lines().collect();
    lines.insert(lines.len().min(addition.after_line as usize), &addition.text);
    original.check(&Source { text: lines.join("\n"), kernel: Some(addition.kernel.clone()), ..source.clone() })?;
    Ok(addition)
}

/// The source's one kernel, or the one that it names, with the trips of the loop at `position` shared out.
pub fn balance(source: &Source, position: Position, request: balance::Request) -> Result<BalancedKernel, RewriteError> {
    let original = Original::new(source, RewriteKind::Balance)?;
    let syntax = Syntax::new(&original.portable.tokens);
    let options = original.portable.options.clone();
    let program = balance::balance(&syntax, &original.name, position, request, &original.note)
        .map_err(|refusal| original.refuse(refusal))?;
    original.check(&Source { options: options.clone(), ..Source::new(&program.source) })?;
    Ok(BalancedKernel { program, options })
}

/// The one kernel that a rewrite is for.
struct Original {
    kind: RewriteKind,
    name: String,
    position: Position,
    required_group: Option<[u64; 3]>,
    portable: Portable,
    /// For the comment above the result.
    note: String,
}

impl Original {
    fn new(source: &Source, kind: RewriteKind) -> Result<Original, RewriteError> {
        let program = frontend::compile(source)?;
        let kernels: Vec<_> = program.module.functions.iter().filter(|function| function.is_kernel).collect();
        let [kernel] = kernels[..] else {
            return Err(RewriteError::SeveralKernels(kernels.iter().map(|kernel| kernel.name.clone()).collect()));
        };
        let position =
            kernel.instructions.iter().map(|instruction| instruction.position).find(|position| position.line > 0);
        let note = match source.options.trim() {
            "" => String::new(),
            macros => format!("Its macros are expanded, so it is valid only for these options: {macros}"),
        };
        Ok(Original {
            kind,
            name: kernel.name.clone(),
            position: Position { file: 0, ..position.unwrap_or_default() },
            required_group: kernel.required_group,
            portable: program.portable(source)?,
            note,
        })
    }

    fn refuse(&self, refusal: Refusal) -> RewriteError {
        RewriteError::refused(self.kind, &self.portable.files, refusal)
    }

    fn check(&self, rewritten: &Source) -> Result<(), RewriteError> {
        let Err(error) = frontend::compile(rewritten) else { return Ok(()) };
        let first = error.diagnostics().iter().find(|diagnostic| diagnostic.severity == frontend::Severity::Error);
        let cause = first.map_or(error.to_string(), |first| first.message.split(';').next().unwrap_or_default().into());
        let reason = format!("the rewritten kernel does not compile: {cause}");
        Err(self.refuse(Refusal { position: self.position, reason }))
    }
}
