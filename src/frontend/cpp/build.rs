//! Compiles the declarations that the wanted kernels reach.
//!
//! Reaching is by name alone, so a declaration of the host's may come in by chance, and fail. It is then left out, and
//! the rest is compiled again. If device code did need it, that code fails in turn.

use std::fmt::Write;

use inkwell::context::Context;
use inkwell::module::Module;
use rustc_hash::FxHashSet;

use super::declarations::{DeclarationId, Declarations};
use super::head::Shape;
use super::instances::Wanted;
use super::kernels::{Kernel, Kernels};
use super::preprocess::Preprocessed;
use super::selection::Selection;
use crate::frontend::clang::Goal;
use crate::frontend::{CompileError, Diagnostic, Severity};

/// nvcc looks into a template only when it is used, and takes much that clang warns of or refuses by default.
const COMPILING_FLAGS: &str = "-undef -O1 -funroll-loops -disable-llvm-passes -disable-llvm-verifier \
    -disable-lifetime-markers -discard-value-names -debug-info-kind=line-tables-only -fdebug-compilation-dir=. -fno-rtti -ferror-limit 100 \
    -fdelayed-template-parsing -Wno-everything -ftemplate-backtrace-limit=0";
/// Each round leaves out all the declarations that fail in it, so few rounds are ever needed.
const MAX_ROUNDS: usize = 8;
const MAX_REPORTED_ERRORS: usize = 20;

pub struct Built<'context> {
    pub module: Module<'context>,
    pub kernels: Vec<Kernel>,
    pub kept: Vec<DeclarationId>,
    pub names_warp_size: bool,
}

/// An error with its notes. Each has a token's number for its line.
struct Failure {
    error: Diagnostic,
    notes: Vec<Diagnostic>,
}

/// What can be left out of the next round.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Culprit {
    Declaration(DeclarationId),
    /// An index into the wanted instances.
    Use(usize),
}

struct Builder<'b, 'a, 'source> {
    program: &'b Declarations<'a>,
    wanted: &'b Wanted,
    preprocessed: &'b Preprocessed<'source>,
    left_out: FxHashSet<DeclarationId>,
    dropped_uses: FxHashSet<usize>,
    /// Why each declaration was left out.
    excused: Vec<(DeclarationId, Failure)>,
}

impl<'context> Built<'context> {
    pub fn new(
        context: &'context Context,
        program: &Declarations,
        wanted: &Wanted,
        preprocessed: &Preprocessed,
    ) -> Result<Self, CompileError> {
        let mut builder = Builder {
            program,
            wanted,
            preprocessed,
            left_out: FxHashSet::default(),
            dropped_uses: FxHashSet::default(),
            excused: Vec::new(),
        };
        let mut rounds = 0;
        loop {
            let failures = match builder.compile(context) {
                Ok(built) => return Ok(built),
                Err(failures) => failures,
            };
            rounds += 1;
            if rounds == MAX_ROUNDS || failures.iter().all(|failure| builder.culprit(failure).is_none()) {
                return Err(CompileError::Source(builder.report(&failures)));
            }
            builder.leave_out(failures);
        }
    }
}

impl Builder<'_, '_, '_> {
    fn compile<'context>(&self, context: &'context Context) -> Result<Built<'context>, Vec<Failure>> {
        let tokens = self.program.tokens;
        let uses = || self.wanted.uses.iter().enumerate().filter(|(index, _)| !self.dropped_uses.contains(index));
        let names = uses().flat_map(|(_, used)| used.name.words());
        let is_ours = |token| self.preprocessed.is_ours(tokens.position(token));
        let selection = Selection::new(self.program, &self.wanted.roots, names, &self.left_out, is_ours);
        let mut text = selection.numbered_text();
        for (index, used) in uses() {
            _ = writeln!(text, "#line {}\n{}", tokens.count() + index + 1, used.line);
        }

        let contraction = if self.preprocessed.options.contracts { "on" } else { "off" };
        let flags = format!("{COMPILING_FLAGS} -ffp-contract={contraction}");
        let mut kernels = Kernels::default();
        let (module, diagnostics) = self.preprocessed.run_on_text(context, text, &flags, Goal::CppModule(&mut kernels));
        let Some(module) = module else { return Err(failures(diagnostics)) };
        let kept = self.program.iter().map(|(id, _)| id).filter(|&id| selection.has(id)).collect();
        Ok(Built { module, kernels: kernels.into_distinct(), kept, names_warp_size: selection.mentions("warpSize") })
    }

    fn leave_out(&mut self, failures: Vec<Failure>) {
        for failure in failures {
            match self.culprit(&failure) {
                Some(Culprit::Use(index)) => drop(self.dropped_uses.insert(index)),
                Some(Culprit::Declaration(id)) => {
                    self.left_out.insert(id);
                    self.excused.push((id, failure));
                }
                None => {}
            }
        }
    }

    /// Leaving it out must never make other code compile to something else.
    fn culprit(&self, failure: &Failure) -> Option<Culprit> {
        let token = token_of(&failure.error);
        if let Some(index) = token.checked_sub(self.program.tokens.count()) {
            return self.wanted.uses.get(index).filter(|used| !used.is_asked).map(|_| Culprit::Use(index));
        }
        // A program's own definition takes the place of ours.
        let previous = failure.notes.iter().filter(|note| note.message.starts_with("previous")).map(token_of);
        if let Some(ours) = previous.filter(|&earlier| self.is_ours(earlier)).find(|_| !self.is_ours(token)) {
            return self.program.at(ours).map(Culprit::Declaration);
        }
        if failure.notes.iter().any(|note| note.message.starts_with("in instantiation")) {
            return None;
        }
        let mut id = self.program.at(token)?;
        loop {
            let head = &self.program.get(id).head;
            let is_in_body = head.body.as_ref().is_some_and(|body| token >= body.start);
            match (head.shape, self.program.class_of(id)) {
                (Shape::Scope, _) => return None,
                (Shape::Function, _) if head.is_kernel || is_in_body => return None,
                // A class is nothing without all of its data.
                (Shape::Variable | Shape::Class, Some(class)) if !head.is_static => id = class,
                _ if self.is_in_name_or_type(id, token) || !self.has_namesake(id) => {
                    return Some(Culprit::Declaration(id));
                }
                _ => return None,
            }
        }
    }

    /// A declaration that fails there is for a type that is unknown, so no device code can have meant it.
    fn is_in_name_or_type(&self, id: DeclarationId, token: usize) -> bool {
        let declaration = self.program.get(id);
        let tokens = self.program.tokens;
        let is_constant =
            declaration.head.shape == Shape::Variable && declaration.head.names.iter().any(|&name| name < token);
        !is_constant
            && (declaration.head.specifiers..token).all(|earlier| !matches!(tokens.text(earlier), "=" | "{" | ":"))
    }

    /// Whether another overload, specialisation or declaration in an outer scope could be taken in its place.
    fn has_namesake(&self, id: DeclarationId) -> bool {
        let tokens = self.program.tokens;
        let names: FxHashSet<&str> = self.program.get(id).head.names.iter().map(|&name| tokens.text(name)).collect();
        self.program.iter().any(|(other, declaration)| {
            let head = &declaration.head;
            let is_forward =
                head.shape == Shape::Alias && matches!(tokens.text(head.specifiers), "struct" | "class" | "union");
            let is_visible =
                self.program.class_of(other).is_none() || declaration.parent == self.program.get(id).parent;
            other != id
                && head.is_for_device
                && is_visible
                && !is_forward
                && !self.is_ours(declaration.tokens.start)
                && head.names.iter().any(|&name| names.contains(tokens.text(name)))
        })
    }

    fn is_ours(&self, token: usize) -> bool {
        token < self.program.tokens.count() && self.preprocessed.is_ours(self.program.tokens.position(token))
    }

    /// The errors in device code, after those of the declarations that it lacks.
    fn report(&self, failures: &[Failure]) -> Vec<Diagnostic> {
        let tokens = self.program.tokens;
        let mut reported: Vec<&Failure> = failures.iter().collect();
        for (id, failure) in self.excused.iter().rev() {
            let is_missed = |&name: &usize| {
                reported.iter().any(|later| later.error.message.contains(&format!("'{}'", tokens.text(name))))
            };
            if self.program.get(*id).head.names.iter().any(is_missed) {
                reported.insert(0, failure);
            }
        }
        let mut diagnostics: Vec<Diagnostic> =
            reported.iter().take(MAX_REPORTED_ERRORS).flat_map(|failure| self.locate(failure)).collect();
        let missing = self.preprocessed.missing_headers.iter().cloned();
        diagnostics.extend(missing.map(|missing| Diagnostic { severity: Severity::Note, ..missing }));
        diagnostics
    }

    /// An error within our headers stands where the user's code led to it.
    fn locate(&self, failure: &Failure) -> Vec<Diagnostic> {
        let mut located = Vec::new();
        for found in std::iter::once(&failure.error).chain(&failure.notes) {
            let Some(token) = self.users_token(token_of(found)) else { continue };
            let Diagnostic { severity, message, .. } = if located.is_empty() { &failure.error } else { found };
            let position = self.program.tokens.position(token);
            located.push(self.preprocessed.files.diagnostic_at(position, *severity, message.clone()));
        }
        if located.is_empty() {
            located.push(self.preprocessed.files.diagnostic_at(
                Default::default(),
                Severity::Error,
                failure.error.message.clone(),
            ));
        }
        for diagnostic in &mut located {
            diagnostic.is_from_clang = true;
        }
        if let Some(used) = token_of(&failure.error)
            .checked_sub(self.program.tokens.count())
            .and_then(|index| self.wanted.uses.get(index))
        {
            located[0].message =
                format!("`{}` names no instance or overload of this kernel: {}", used.name, located[0].message);
        }
        let declaration = self.program.at(token_of(&failure.error)).map(|id| self.program.get(id));
        if declaration.is_some_and(|found| found.tokens.clone().any(|token| self.program.tokens.text(token) == "<<<")) {
            located[0].message += "; kerncast cannot count device code that launches kernels";
        }
        located
    }

    /// The use of an instance stands for its template's name.
    fn users_token(&self, token: usize) -> Option<usize> {
        match token.checked_sub(self.program.tokens.count()) {
            Some(index) => self.program.get(self.wanted.uses.get(index)?.template).head.names.first().copied(),
            None => Some(token).filter(|&token| !self.is_ours(token)),
        }
    }
}

fn token_of(diagnostic: &Diagnostic) -> usize {
    diagnostic.line as usize - 1
}

fn failures(diagnostics: Vec<Diagnostic>) -> Vec<Failure> {
    let mut failures: Vec<Failure> = Vec::new();
    for diagnostic in diagnostics {
        match (diagnostic.severity, failures.last_mut()) {
            (Severity::Error, _) if diagnostic.message.starts_with("too many errors") => {}
            (Severity::Error, _) => failures.push(Failure { error: diagnostic, notes: Vec::new() }),
            (Severity::Note, Some(failure)) => failure.notes.push(diagnostic),
            _ => {}
        }
    }
    failures
}
