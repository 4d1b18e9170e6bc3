//! A program as any driver takes it, and its compilation with every node and instruction tied to a token.
//!
//! The code from one macro all has one position in the source. So the tokens are compiled once more with each on the
//! line of its number, and a line then names exactly one token.

use std::fmt::Write;

use inkwell::context::Context;

use super::clang::{self, Dialect, Purpose};
use super::files::KEEPS_VALUE;
use super::options::BuildOptions;
use super::typed::TypedTree;
use super::{
    CompileError, DEFAULT_STANDARDS, Position, Program, Reliance, Severity, Source, Tokens, check_kernels, ir, lower,
    optimise,
};

/// A program's tokens and pragmas with only OpenCL's own macros left, and the options that still matter to it.
pub struct Portable {
    pub tokens: Tokens,
    pub files: Vec<String>,
    pub options: String,
    pub reliance: Reliance,
    dialect: Dialect,
}

/// The compilation of a portable program, for one of its kernels.
pub struct Numbered {
    pub tree: TypedTree,
    pub module: ir::Module,
}

impl Numbered {
    /// The token that a position in its IR stands for.
    pub fn token_at(position: Position) -> usize {
        (position.line as usize).saturating_sub(1)
    }
}

impl Program {
    /// `source` is the one that this was compiled from, perhaps for another device.
    pub fn portable(&self, source: &Source) -> Result<Portable, CompileError> {
        let mut options = BuildOptions::parse(&source.options)?;
        let dialect = Dialect { purpose: Purpose::PortableTokens, ..self.dialect };
        // One of OpenCL's own macros stands for itself, until a condition turns out to need its value.
        let compilation = loop {
            let (_, compilation) = clang::compile(&Context::create(), source, &options, dialect, None);
            let known = options.macros.len();
            for name in &compilation.conditionals.valueless {
                let definition = (true, format!("{KEEPS_VALUE}{name}"));
                if !options.macros.contains(&definition) {
                    options.macros.push(definition);
                }
            }
            if options.macros.len() == known {
                break compilation;
            }
        };
        if dialect.standard != DEFAULT_STANDARDS[0] {
            options.standard = Some(dialect.standard);
        }
        if compilation.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(CompileError::Source(compilation.diagnostics));
        }
        let reliance = compilation.conditionals.finish(&options.macro_names(), &source.device);
        let files = compilation.files.into_names();
        Ok(Portable { tokens: compilation.tokens, files, options: options.after_preprocessing(), reliance, dialect })
    }
}

impl Portable {
    /// The IR is that of [`Program::unoptimised`].
    pub fn compile(&self, kernel: &str) -> Result<Numbered, CompileError> {
        let mut numbered = self.compile_text(kernel, self.numbered_text(&|_| None, true), false)?;
        numbered.tree.close_parentheses(&self.tokens);
        Ok(numbered)
    }

    /// The IR with the helpers inlined and no hints. Where `respell` gives a text for a token, that stands in its place.
    pub fn compile_inlined(
        &self,
        kernel: &str,
        respell: &dyn Fn(usize) -> Option<String>,
    ) -> Result<ir::Module, CompileError> {
        Ok(self.compile_text(kernel, self.numbered_text(respell, false), true)?.module)
    }

    fn compile_text(&self, kernel: &str, text: String, inlines: bool) -> Result<Numbered, CompileError> {
        let context = Context::create();
        let source = Source::new(text);
        let options = BuildOptions::parse(&self.options)?;
        let dialect = Dialect { purpose: Purpose::NumberedText, ..self.dialect };
        let (module, mut compilation) = clang::compile(&context, &source, &options, dialect, None);
        let Some(module) = module else { return Err(CompileError::Source(compilation.diagnostics)) };
        check_kernels(&module, Some(kernel))?;
        optimise::prepare(&module, Some(kernel));
        if inlines {
            optimise::inline(&module)?;
        }
        Ok(Numbered { module: lower::lower(&module, &mut compilation.files), tree: compilation.tree })
    }

    fn numbered_text(&self, respell: &dyn Fn(usize) -> Option<String>, keeps_hints: bool) -> String {
        let mut text = String::new();
        for token in 0..=self.tokens.count() {
            for pragma in self.tokens.pragmas_before(token).iter().filter(|pragma| keeps_hints || pragma.sets_state()) {
                _ = writeln!(text, "#pragma {}\n#line {}", pragma.text, token + 1);
            }
            text += respell(token).as_deref().unwrap_or(self.tokens.text(token));
            text.push('\n');
        }
        text
    }
}
