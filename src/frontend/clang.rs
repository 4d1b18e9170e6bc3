//! The Rust side of the shim: one run of clang's front end.

use std::ffi::{CStr, CString, c_char, c_uint};

use inkwell::context::Context;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use inkwell::module::Module;

use super::conditionals::{MacroEvent, Recorder};
use super::cpp::kernels::{KernelHost, Kernels};
use super::diagnostic::{Diagnostic, Severity};
use super::files::{Arrival, BUILTIN_FOLDER, EMPTY_FILE, Files, MACROS_HEADER};
use super::options::BuildOptions;
use super::source::Source;
use super::tokens::{TokenKind, Tokens};
use super::typed::TypedTree;
use super::typed::reader::{TreeHost, TreeReader};

const FIXED_FLAGS: &str = "-triple spir64-unknown-unknown -x cl -fdeclare-opencl-builtins -finclude-default-header \
    -O1 -funroll-loops -disable-llvm-passes -disable-llvm-verifier -disable-lifetime-markers \
    -nostdsysteminc -nobuiltininc -disable-pragma-debug-crash -debug-info-kind=line-tables-only \
    -fdebug-compilation-dir=. -cl-kernel-arg-info -ferror-limit 20 -fno-caret-diagnostics -fno-spell-checking \
    -Wno-error=int-conversion -Wno-error=incompatible-function-pointer-types -Wno-error=implicit-int \
    -Wno-ignored-pragmas -Wno-invalid-source-encoding -Wno-undefined-inline -Wno-deprecated-non-prototype \
    -fgnu-keywords -D__IMAGE_SUPPORT__=1";

/// What clang read and said, beside the module.
pub struct Compilation<'source> {
    pub files: Files<'source>,
    pub tokens: Tokens,
    pub tree: TypedTree,
    pub diagnostics: Vec<Diagnostic>,
    /// Those that were skipped: a warning for each in quotes, and a note for each in angle brackets.
    pub missing_headers: Vec<Diagnostic>,
    /// Only [`Goal::Tokens`] records anything.
    pub conditionals: Recorder,
}

/// What one run of clang is for.
pub enum Goal<'a> {
    Tokens,
    /// With the tokens and the typed tree.
    Module {
        in_detail: bool,
    },
    /// A header that is not found is skipped.
    CppTokens,
    /// The kernels of a program that may have errors and missing headers.
    CppKernels(&'a mut Kernels),
    CppModule(&'a mut Kernels),
}

#[derive(Clone, Copy)]
pub struct Dialect {
    /// A version of OpenCL C, such as `"1.2"`.
    pub standard: &'static str,
    /// Whether to declare the vendors' builtins and to take inline PTX, which costs time.
    pub vendor_extensions: bool,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Analysis,
    /// Only the tokens and the pragmas, with OpenCL's own macros left unexpanded, as any driver must get them.
    PortableTokens,
    /// The text has each token on the line of its number, so the tree and the IR can name tokens. Values keep their names.
    NumberedText,
}

/// There is no module after an error. With an `arrival`, `source` only stands in until that comes.
pub fn compile<'context, 'source>(
    context: &'context Context,
    source: &'source Source,
    options: &BuildOptions,
    Dialect { standard, vendor_extensions, purpose }: Dialect,
    arrival: Option<Arrival<'source>>,
) -> (Option<Module<'context>>, Compilation<'source>) {
    let portable = purpose == Purpose::PortableTokens;
    let mut files = Files::new(source, vendor_extensions && !portable, standard);
    let mut arguments: Vec<String> = FIXED_FLAGS.split_whitespace().map(String::from).collect();
    arguments.push(format!("-cl-std=CL{standard}"));
    arguments.push(format!("-D__OPENCL_VERSION__={}0", standard.replace('.', "")));
    arguments.extend(["-internal-isystem".into(), BUILTIN_FOLDER.into()]);
    arguments.extend(vendor_extensions.then(|| "-DKERNCAST_VENDOR_BUILTINS".into()));
    match purpose {
        Purpose::Analysis => arguments.push("-discard-value-names".into()),
        Purpose::PortableTokens => arguments.push("-DKERNCAST_PORTABLE".into()),
        Purpose::NumberedText => {}
    }
    arguments.extend(options.clang_flags());
    arguments.extend(files.implicit_flags());
    // clang opens its main file first, and those that it is told to include only after its own headers.
    let inputs = ["-include", MACROS_HEADER, "-include", files.main_path(), EMPTY_FILE].map(String::from);
    arguments.extend_from_slice(if arrival.is_some() { &inputs } else { &inputs[3..4] });
    files.arrival = arrival;
    let goal = if portable { Goal::Tokens } else { Goal::Module { in_detail: purpose == Purpose::NumberedText } };
    run(context, files, &arguments, goal)
}

/// There is a module only for a goal that has one, and only without an error.
pub fn run<'context, 'source>(
    context: &'context Context,
    files: Files<'source>,
    arguments: &[String],
    goal: Goal,
) -> (Option<Module<'context>>, Compilation<'source>) {
    let arguments: Vec<CString> =
        arguments.iter().map(|flag| CString::new(flag.replace('\0', " ")).unwrap_or_default()).collect();
    let pointers: Vec<*const c_char> = arguments.iter().map(|flag| flag.as_ptr()).collect();

    let mut compilation = Compilation {
        files,
        tokens: Tokens::default(),
        tree: TypedTree::default(),
        diagnostics: Vec::new(),
        missing_headers: Vec::new(),
        conditionals: Recorder::default(),
    };
    let mut reader = TreeReader::new();
    let records_macros = matches!(goal, Goal::Tokens);
    let skips_missing = matches!(goal, Goal::CppTokens | Goal::CppKernels(_));
    let (action, mut tree, mut kernels) = match goal {
        Goal::Tokens | Goal::CppTokens => (Action::Preprocess, None, None),
        Goal::Module { in_detail } => (Action::Compile, Some(reader.host(in_detail)), None),
        Goal::CppKernels(kernels) => (Action::Parse, None, Some(kernels.host())),
        Goal::CppModule(kernels) => (Action::Compile, None, Some(kernels.host())),
    };
    let mut host = Host {
        state: &mut compilation,
        open,
        enter,
        skip,
        token,
        report,
        pragma,
        macro_event: if records_macros { Some(macro_event) } else { None },
        missing: if skips_missing { Some(missing) } else { None },
        action,
        tree: tree.as_mut(),
        kernels: kernels.as_mut(),
    };
    // SAFETY: every pointer outlives the call, and the module that comes back is ours and lives in `context`.
    let module = unsafe {
        let module = kerncast_compile(context.raw(), pointers.as_ptr(), pointers.len(), &mut host);
        (!module.is_null()).then(|| Module::new(module))
    };
    compilation.tree = reader.tree;
    (module, compilation)
}

/// The declaration that a C++ symbol stands for.
pub fn demangle(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    // SAFETY: the text is live during the call, and what comes back is a string from `malloc`, or null.
    unsafe {
        let demangled = kerncast_demangle(Text { data: symbol.as_ptr(), size: symbol.len() });
        let text = (!demangled.is_null()).then(|| CStr::from_ptr(demangled).to_string_lossy().into_owned());
        libc::free(demangled.cast());
        text
    }
}

#[repr(C)]
pub struct Text {
    data: *const u8,
    size: usize,
}

#[repr(C)]
struct Place {
    file: *const c_char,
    line: c_uint,
    column: c_uint,
}

#[repr(u8)]
enum Action {
    Preprocess,
    Parse,
    Compile,
}

#[repr(C)]
struct Host<'call, 'source, 'tree, 'kernels> {
    state: &'call mut Compilation<'source>,
    open: extern "C" fn(&mut Compilation, Text, &mut Text) -> usize,
    enter: extern "C" fn(&mut Compilation, usize),
    skip: extern "C" fn(&mut Compilation, usize, usize, usize),
    token: extern "C" fn(&mut Compilation, c_uint, Text, Place),
    report: extern "C" fn(&mut Compilation, c_uint, Text, Place),
    pragma: extern "C" fn(&mut Compilation, Text, bool, bool, Place) -> bool,
    macro_event: Option<extern "C" fn(&mut Compilation, &MacroEvent)>,
    missing: Option<extern "C" fn(&mut Compilation, Text, bool, Place)>,
    action: Action,
    tree: Option<&'call mut TreeHost<'tree>>,
    kernels: Option<&'call mut KernelHost<'kernels>>,
}

#[expect(improper_ctypes, reason = "the shim only hands `state` back, and never looks inside it")]
unsafe extern "C" {
    fn kerncast_compile(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        count: usize,
        host: &mut Host,
    ) -> LLVMModuleRef;
    fn kerncast_demangle(symbol: Text) -> *mut c_char;
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the shim passes a live string of this size, which is null only if it is empty.
        if self.size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.size) } }
    }

    pub fn read(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }
}

impl Place {
    fn file(&self) -> std::borrow::Cow<'_, str> {
        // SAFETY: the shim passes a live, NUL-terminated name.
        unsafe { CStr::from_ptr(self.file) }.to_string_lossy()
    }
}

extern "C" fn open(compilation: &mut Compilation, path: Text, contents: &mut Text) -> usize {
    let Some((index, text)) = compilation.files.open(&path.read()) else { return 0 };
    *contents = Text { data: text.as_ptr(), size: text.len() };
    index + 1
}

extern "C" fn enter(compilation: &mut Compilation, file: usize) {
    compilation.files.note_reading(file.wrapping_sub(1));
}

extern "C" fn skip(compilation: &mut Compilation, file: usize, from: usize, to: usize) {
    compilation.files.note_skipped(file.wrapping_sub(1), from..to);
}

extern "C" fn token(compilation: &mut Compilation, kind: c_uint, spelling: Text, place: Place) {
    let file = place.file();
    if !file.starts_with(BUILTIN_FOLDER) {
        let position = compilation.files.position(&file, place.line, place.column);
        let kinds = [TokenKind::Identifier, TokenKind::Literal, TokenKind::Punctuator, TokenKind::Keyword];
        compilation.tokens.push(kinds[kind as usize], &spelling.read(), position);
    }
}

extern "C" fn pragma(compilation: &mut Compilation, word: Text, is_first: bool, is_spaced: bool, place: Place) -> bool {
    if place.file().starts_with(BUILTIN_FOLDER) {
        return false;
    }
    let pragma = if is_first { compilation.tokens.start_pragma() } else { compilation.tokens.last_pragma() };
    pragma.push(&word.read(), is_spaced);
    pragma.expands_macros()
}

extern "C" fn macro_event(compilation: &mut Compilation, event: &MacroEvent) {
    let rest_of_file = compilation.files.own_text_from(event.file.wrapping_sub(1), event.offset);
    compilation.conditionals.record(event, rest_of_file);
}

extern "C" fn missing(compilation: &mut Compilation, name: Text, is_angled: bool, place: Place) {
    let severity = if is_angled { Severity::Note } else { Severity::Warning };
    let message =
        format!("`{}` was not found, and is skipped; if device code needs it, give its folder with -I", name.read());
    let diagnostic = compilation.files.diagnostic(&place.file(), place.line, place.column, severity, &message);
    compilation.missing_headers.push(diagnostic);
}

extern "C" fn report(compilation: &mut Compilation, level: c_uint, message: Text, place: Place) {
    // The order of clang's `DiagnosticsEngine::Level`.
    let severity = match level {
        0..=2 => Severity::Note,
        3 => Severity::Warning,
        _ => Severity::Error,
    };
    let diagnostic = compilation.files.diagnostic(&place.file(), place.line, place.column, severity, &message.read());
    compilation.diagnostics.push(diagnostic);
}
