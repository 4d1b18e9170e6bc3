//! The rewrites, each from a source to a text that has been compiled once more.
//!
//! These functions compile in this process, on the caller's stack.

use serde::{Deserialize, Serialize};

use super::balance::reshaping;
use super::coarsen::{Addition, Coarsened, Sizes, assemble, trips};
use super::devices::Outcomes;
use super::facts::{Facts, Kernel, Objection};
use super::print::{Writer, program_text};
use super::spelling::Spelling;
use super::{Refusal, RewriteError, RewriteKind, balance, coarsen, respelling};
use crate::frontend::{self, CompileError, Portable, Position, Program, Severity, Source, Tokens};
use crate::launch::Launch;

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

/// The program as it is on the source's own device.
pub fn flatten(source: &Source) -> Result<Flattened, CompileError> {
    let portable = frontend::compile(source)?.portable(source)?;
    Ok(Flattened { text: program_text(&portable.tokens), options: portable.options })
}

/// The source's one kernel, or the one that it names, with several work-items merged into each.
///
/// Its launch comment has the new sizes, and the rest of the original's `launch`.
pub fn coarsen(source: &Source, request: &coarsen::Request, launch: &Launch) -> Result<CoarsenedKernel, RewriteError> {
    let mut original = Original::new(source.clone(), RewriteKind::Coarsen)?;
    let comment = |sizes: &Sizes| {
        let words = Launch { global: sizes.global.clone(), local: sizes.local.clone(), ..launch.clone() }.to_comment();
        if launch.trips.is_empty() { words } else { format!("{words} {}", trips::PLACEHOLDER).trim_start().into() }
    };
    let rewrite = |original: &mut Original, like: Option<&Coarsened>| {
        trips::note_loops(&mut original.portable.tokens, &launch.trips);
        let program = original.coarsen(request, like.map(|like| &like.sizes), &comment, assemble::whole_program)?;
        original.check(&original.alone(&program.source, Some(&program.kernel)))?;
        Ok::<_, RewriteError>(program)
    };
    let outcomes = original.outcomes();
    let mut program = rewrite(&mut original, None)?;
    let text = original.for_every_device(&outcomes, program.source.clone(), |other| {
        let other = rewrite(other, Some(&program)).ok()?;
        (other.kernel == program.kernel && other.sizes == program.sizes).then_some(other.source)
    });
    program.source = format!("{}\n{text}", original.coarsening_header(request, &program.kernel, &program.sizes));
    if !launch.trips.is_empty() {
        let new = original.alone(&program.source, Some(&program.kernel));
        program.source = trips::fill_in(&Source { device: source.device.clone(), ..new });
    }
    Ok(CoarsenedKernel { program, options: original.portable.options })
}

/// The coarsened kernel under a new name and with this launch comment, to stand in the source beside the old one.
pub fn coarsen_beside(source: &Source, request: &coarsen::Request, comment: &str) -> Result<Addition, RewriteError> {
    let original = Original::new(source.clone(), RewriteKind::Coarsen)?;
    let header = |kernel: &str, sizes: &Sizes| original.coarsening_header(request, kernel, sizes);
    let rewrite = |original: &Original, like: Option<&Sizes>| {
        let (addition, sizes) =
            original.coarsen(request, like, &|_| comment.into(), |order| assemble::beside(order, &header))?;
        let mut lines: Vec<&str> = source.text.lines().collect();
        lines.insert(lines.len().min(addition.after_line as usize), &addition.text);
        original.check(&Source {
            text: lines.join("\n"),
            kernel: Some(addition.kernel.clone()),
            ..original.source.clone()
        })?;
        Ok::<_, RewriteError>((addition, sizes))
    };
    let (mut addition, sizes) = rewrite(&original, None)?;
    let outcomes = original.outcomes();
    addition.text = original.for_every_device(&outcomes, addition.text.clone(), |other| {
        let (other, other_sizes) = rewrite(other, Some(&sizes)).ok()?;
        let is_alike =
            other.kernel == addition.kernel && other.after_line == addition.after_line && other_sizes == sizes;
        is_alike.then_some(other.text)
    });
    if let Some(name) = outcomes.changed_macro_in(&addition.text) {
        let reason =
            format!("the new kernel must test `{name}`, which the source changes above it; use `kerncast coarsen`");
        return Err(original.refusal(reason));
    }
    Ok(addition)
}

/// The source's one kernel, or the one that it names, with the trips of the loop at `position` shared out.
pub fn balance(
    source: &Source,
    position: Position,
    request: balance::Request,
    launch: &Launch,
) -> Result<BalancedKernel, RewriteError> {
    let mut original = Original::new(source.clone(), RewriteKind::Balance)?;
    let order = balance::Order { position, request, launch };
    let outcomes = original.outcomes();
    let mut rewritten = original.balance(order)?;
    let program = &mut rewritten.program;
    let text = original.for_every_device(&outcomes, program.source.clone(), |other| {
        let other = other.balance(order).ok()?.program;
        program.row_bytes = program.row_bytes.max(other.row_bytes);
        (other.kernels == program.kernels).then_some(other.source)
    });
    let header = original.header(rewritten.instructions(&original.kernel, launch.global.first().copied()));
    let program = balance::Balanced { source: format!("{header}\n{text}"), ..rewritten.program };
    Ok(BalancedKernel { program, options: original.portable.options })
}

/// The one kernel that a rewrite is for, as it is on one device.
struct Original {
    kind: RewriteKind,
    source: Source,
    program: Program,
    portable: Portable,
    kernel: String,
}

impl Original {
    fn new(source: Source, kind: RewriteKind) -> Result<Original, RewriteError> {
        let program = frontend::compile(&source)?;
        let kernels = program.module.functions.iter().filter(|function| function.is_kernel);
        let names: Vec<String> = kernels.map(|kernel| kernel.name.clone()).collect();
        let [kernel] = names.try_into().map_err(RewriteError::SeveralKernels)?;
        let mut original = Original { kind, portable: program.portable(&source)?, source, program, kernel };
        if respelling::names_its_functions(&original.portable.tokens) {
            original.respell(|_, spelling, _| Some(respelling::with_function_names(spelling)))?;
        }
        Ok(original)
    }

    /// Takes the tokens that `change` gives, and tells whether it gave any.
    fn respell(
        &mut self,
        change: impl FnOnce(&Facts, Spelling, Kernel) -> Option<Tokens>,
    ) -> Result<bool, RewriteError> {
        let tokens = &self.portable.tokens;
        let changed =
            self.with_facts(|facts, kernel| Ok(change(facts, Spelling { tokens, tree: facts.tree }, kernel)))?;
        let Some(changed) = changed else { return Ok(false) };
        self.portable.tokens = changed;
        Ok(true)
    }

    /// A kernel that is refused as it is written may be accepted in another shape.
    fn balance(&mut self, order: balance::Order) -> Result<balance::Rewritten, RewriteError> {
        let mut outcome = self.balance_as_written(order);
        if outcome.is_err()
            && self.respell(|_, spelling, kernel| reshaping::with_tables_outside(spelling, kernel.id))?
        {
            outcome = self.balance_as_written(order);
        }
        let unroll = |facts: &Facts, spelling: Spelling, kernel: Kernel| {
            reshaping::with_short_loops_unrolled(facts, spelling, kernel.id, order.position)
        };
        if outcome.is_err() && self.respell(unroll)? {
            return self.balance_as_written(order).or(outcome);
        }
        outcome
    }

    fn balance_as_written(&self, order: balance::Order) -> Result<balance::Rewritten, RewriteError> {
        let rewritten = self.with_facts(|facts, kernel| balance::balance(facts, &self.portable, kernel, order))?;
        self.check(&self.alone(&rewritten.program.source, None))?;
        Ok(rewritten)
    }

    fn with_facts<T>(&self, work: impl FnOnce(&Facts, Kernel) -> Result<T, Objection>) -> Result<T, RewriteError> {
        let numbered =
            self.portable.compile(&self.kernel).map_err(|error| self.broken("the preprocessed source", &error))?;
        let facts = Facts::new(&numbered.tree, &numbered.module);
        let outcome = facts.kernel(&self.kernel).and_then(|kernel| work(&facts, kernel));
        outcome.map_err(|Objection { token, reason }| {
            let position = self.portable.tokens.position(token.min(self.portable.tokens.count() - 1));
            RewriteError::refused(self.kind, &self.portable.files, Refusal { position, reason })
        })
    }

    /// `like` is the launch of the same kernel on another device, which this one must have too.
    fn coarsen<T>(
        &self,
        request: &coarsen::Request,
        like: Option<&Sizes>,
        comment: &dyn Fn(&Sizes) -> String,
        assemble: impl FnOnce(assemble::Order) -> Result<T, Objection>,
    ) -> Result<T, RewriteError> {
        self.with_facts(|facts, kernel| {
            let token = facts.tree.definition(kernel.id).name_token;
            request.check_ranges().map_err(|reason| Objection { token, reason })?;
            let keeps_groups = like.is_some_and(|like| like.keeps_groups);
            let spelling = Spelling { tokens: &self.portable.tokens, tree: facts.tree };
            assemble(assemble::Order { facts, spelling, kernel, keeps_groups, request, comment })
        })
    }

    fn outcomes(&self) -> Outcomes {
        Outcomes::new(&self.source, &self.program, &self.portable)
    }

    /// Joins the result for this device with those that `rewrite` gives for the devices on which the source differs.
    fn for_every_device(
        &self,
        outcomes: &Outcomes,
        own_text: String,
        mut rewrite: impl FnMut(&mut Original) -> Option<String>,
    ) -> String {
        let mut texts = vec![Some(own_text)];
        for device in &outcomes.devices[1..] {
            let source = Source { device: device.clone(), kernel: Some(self.kernel.clone()), ..self.source.clone() };
            texts.push(Original::new(source, self.kind).ok().and_then(|mut other| rewrite(&mut other)));
        }
        outcomes.join(&texts)
    }

    fn coarsening_header(&self, request: &coarsen::Request, kernel: &str, sizes: &Sizes) -> String {
        let coarsen::Request { factor, dimension, .. } = request;
        let mut lines =
            vec![format!("{kernel}: each work-item does the work of {factor} along dimension {dimension}.")];
        lines.extend(sizes.instructions(request));
        self.header(lines)
    }

    fn header(&self, lines: Vec<String>) -> String {
        let mut writer = Writer::default();
        for line in lines {
            writer.comment(&line);
        }
        let given = self.source.options.trim();
        if !given.is_empty() {
            writer.comment(&format!("Its macros are expanded, so it is valid only for these options: {given}"));
        }
        if !self.portable.options.is_empty() {
            writer.comment(&format!("Build it with: {}", self.portable.options));
        }
        writer.text
    }

    /// A result that is a whole program, as a source.
    fn alone(&self, text: &str, kernel: Option<&str>) -> Source {
        Source { options: self.portable.options.clone(), kernel: kernel.map(String::from), ..Source::new(text) }
    }

    fn check(&self, rewritten: &Source) -> Result<(), RewriteError> {
        frontend::check(rewritten).map_err(|error| self.broken("the rewritten kernel", &error))
    }

    fn broken(&self, what: &str, error: &CompileError) -> RewriteError {
        let first = error.diagnostics().iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        let cause = first.map_or(error.to_string(), |first| first.message.split(';').next().unwrap_or_default().into());
        self.refusal(format!("{what} does not compile: {cause}"))
    }

    /// A refusal that points at the kernel's name.
    fn refusal(&self, reason: String) -> RewriteError {
        let tokens = &self.portable.tokens;
        let name = (0..tokens.count()).find(|&token| tokens.text(token) == self.kernel);
        let position = name.map(|token| tokens.position(token)).unwrap_or_default();
        RewriteError::refused(self.kind, &self.portable.files, Refusal { position, reason })
    }
}
