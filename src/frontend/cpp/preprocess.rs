//! From a user's own files to tokens. Every later step works on those.

use inkwell::context::Context;
use inkwell::module::Module;

use super::headers;
use super::options::CppOptions;
use crate::frontend::clang::{self, Compilation, Goal};
use crate::frontend::device::{CUDA_ARCH, WAVEFRONT_SIZE};
use crate::frontend::files::Files;
use crate::frontend::{CompileError, Diagnostic, Language, Position, Severity, Source, Tokens};

/// HIP is read as CUDA too, with its own macros, so both end in the same IR.
const FIXED_FLAGS: &str = "-triple nvptx64-nvidia-cuda -aux-triple x86_64-unknown-linux-gnu -x cuda -fcuda-is-device \
    -target-cpu sm_80 -fgnuc-version=12.2.0 -fgnu-keywords -fcuda-allow-variadic-functions -nostdsysteminc -nobuiltininc \
    -disable-pragma-debug-crash -fno-caret-diagnostics -fno-spell-checking -fno-builtin -fno-threadsafe-statics \
    -Wno-reserved-user-defined-literal";

const CUDA_MACROS: [&str; 2] = ["-D__CUDACC__", "-D__NVCC__"];
const HIP_MACROS: [&str; 8] = [
    "-D__HIPCC__",
    "-D__HIP__",
    "-D__HIP_DEVICE_COMPILE__",
    "-D__HIP_PLATFORM_AMD__",
    "-D__HIP_PLATFORM_HCC__",
    "-U__CUDA__",
    "-U__NVPTX__",
    "-U__PTX__",
];
/// Programs that know clang use builtins of its own with it, which we lack.
const HIDDEN_MACROS: [&str; 3] = ["-U__CUDA_ARCH__", "-U__clang__", "-U__llvm__"];

pub struct Preprocessed<'source> {
    pub source: &'source Source,
    pub language: Language,
    pub options: &'source CppOptions,
    pub files: Files<'source>,
    pub tokens: Tokens,
    pub diagnostics: Vec<Diagnostic>,
    /// A note for each header that was not found and that we do not stand in for.
    pub missing_headers: Vec<Diagnostic>,
    /// For each of the files' names, whether it is one of our headers.
    is_ours: Vec<bool>,
}

impl<'source> Preprocessed<'source> {
    pub fn new(source: &'source Source, options: &'source CppOptions) -> Result<Self, CompileError> {
        let language = source.language();
        let files = Files::new(source, false, "");
        let arguments = arguments(source, language, options, &files, &[]);
        let (_, compilation) = clang::run(&Context::create(), files, &arguments, Goal::CppTokens);
        let Compilation { files, tokens, mut diagnostics, missing_headers, .. } = compilation;
        for diagnostic in &mut diagnostics {
            // A condition may call a macro from a missing header, and is then taken to be false.
            if diagnostic.severity == Severity::Error && diagnostic.message.starts_with("function-like macro") {
                diagnostic.severity = Severity::Warning;
            }
        }
        diagnostics.retain(|found| found.severity == Severity::Error || !found.file.starts_with(headers::FOLDER));
        if diagnostics.iter().any(|found| found.severity == Severity::Error) {
            return Err(CompileError::Source(diagnostics));
        }
        if let Some(prelude) = missing_headers.iter().find(|missing| missing.file == "<built-in>") {
            return Err(CompileError::Options(
                prelude.message.replace(", and is skipped; if device code needs it,", ";"),
            ));
        }
        // A header of the program's own could have set a macro that device code tests.
        diagnostics.extend(missing_headers.iter().filter(|missing| missing.severity == Severity::Warning).cloned());
        let is_ours = files.names().map(|name| name.starts_with(headers::FOLDER)).collect();
        Ok(Preprocessed { source, language, options, files, tokens, diagnostics, missing_headers, is_ours })
    }

    pub fn is_ours(&self, position: Position) -> bool {
        self.is_ours[position.file as usize]
    }

    /// Runs clang on a text that was made from the tokens, and so needs no header and no macro.
    pub fn run_on_text<'context>(
        &self,
        context: &'context Context,
        text: String,
        flags: &str,
        goal: Goal,
    ) -> (Option<Module<'context>>, Vec<Diagnostic>) {
        let source = Source { language: Some(self.language), ..Source::new(text) };
        let files = Files::new(&source, false, "");
        let mut arguments: Vec<String> =
            FIXED_FLAGS.split_whitespace().chain(flags.split_whitespace()).map(String::from).collect();
        arguments.push(format!("-std={}", self.options.standard));
        arguments.push(files.main_path().into());
        let (module, compilation) = clang::run(context, files, &arguments, goal);
        (module, compilation.diagnostics)
    }

    /// The tokens of the same program, with declarations of what host code commonly uses.
    pub fn tokens_with_host_header(&self) -> Tokens {
        let files = Files::new(self.source, false, "");
        let arguments = arguments(self.source, self.language, self.options, &files, &["-include", headers::HOST]);
        clang::run(&Context::create(), files, &arguments, Goal::CppTokens).1.tokens
    }
}

fn warp_size(source: &Source, language: Language) -> u32 {
    if language == Language::Hip { source.device.wavefront() } else { 32 }
}

fn arguments(source: &Source, language: Language, options: &CppOptions, files: &Files, ours: &[&str]) -> Vec<String> {
    let mut arguments: Vec<String> = FIXED_FLAGS.split_whitespace().chain(HIDDEN_MACROS).map(String::from).collect();
    arguments.push(format!("-std={}", options.standard));
    arguments.push(format!("-D__KERNCAST_WARP_SIZE={}", warp_size(source, language)));
    if language == Language::Hip {
        arguments.extend(HIP_MACROS.map(String::from));
        arguments.extend(["", "__"].map(|end| format!("-D{WAVEFRONT_SIZE}{end}=__KERNCAST_WARP_SIZE")));
    } else {
        arguments.extend(CUDA_MACROS.map(String::from));
        let architecture = options.architecture.unwrap_or(source.device.cuda_arch());
        arguments.push(format!("-D{CUDA_ARCH}={architecture}"));
    }
    if options.has_fast_math {
        arguments.push("-D__USE_FAST_MATH__".into());
    }
    // Ours come first, since the user's folders may hold a toolkit's.
    arguments.extend(["-I", headers::SEARCH_FOLDER, "-include", headers::PRELUDE].map(String::from));
    arguments.extend(ours.iter().map(|&flag| flag.into()));
    arguments.extend(options.plain.clang_flags());
    arguments.extend(options.preludes.iter().flat_map(|prelude| ["-include".into(), prelude.clone()]));
    arguments.extend(files.implicit_flags());
    arguments.extend(["-I", headers::FALLBACK_FOLDER, files.main_path()].map(String::from));
    arguments
}
