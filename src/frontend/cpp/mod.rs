//! CUDA and HIP, as they lie in real programs.
//!
//! Host code need not compile, and there is no toolkit. So a file is first only preprocessed, with our own small
//! headers. The declarations that its kernels reach are then picked from the tokens, and only those are compiled.

mod build;
mod declarations;
mod global_ids;
mod head;
pub(super) mod headers;
mod instances;
pub(super) mod kernels;
mod launches;
mod lowering;
mod options;
mod preprocess;
mod request;
mod selection;
mod sides;
mod spaces;
pub(super) mod syntax;
mod writer;

use inkwell::context::Context;

use self::build::Built;
use self::declarations::Declarations;
use self::instances::Wanted;
use self::options::CppOptions;
use self::preprocess::Preprocessed;
use self::syntax::CppOutline;
use super::clang::{Dialect, Purpose};
use super::device::{CUDA_ARCH, WAVEFRONT_SIZE, reads_cuda_arch};
use super::typed::TypedTree;
use super::{CompileError, DEFAULT_STANDARDS, Language, Program, Source, ir};

pub fn compile(source: &Source) -> Result<Program, CompileError> {
    let options = CppOptions::parse(&source.options)?;
    let mut preprocessed = Preprocessed::new(source, &options)?;
    let tokens = std::mem::take(&mut preprocessed.tokens);
    let declarations = Declarations::new(&tokens);
    let wanted = Wanted::new(&declarations, &preprocessed)?;

    let context = Context::create();
    let built = Built::new(&context, &declarations, &wanted, &preprocessed)?;
    let kernels = wanted.choose(&declarations, &built.kernels, &mut preprocessed)?;
    let module = lowering::lower(&built.module, &kernels, &tokens, &preprocessed)?;
    let outline = CppOutline::new(&declarations, &built.kept, &kernels, &preprocessed);

    let language = module.language;
    let Preprocessed { mut files, diagnostics, .. } = preprocessed;
    if language == Language::Hip && (built.names_warp_size || files.any_text(|text| text.contains(WAVEFRONT_SIZE))) {
        files.device_macros.values.insert(WAVEFRONT_SIZE.into(), Some(source.device.wavefront().to_string()));
    }
    let has_devices_arch = language == Language::Cuda && options.architecture.is_none();
    if has_devices_arch && (reads_cuda_arch(&source.options) || files.any_text(reads_cuda_arch)) {
        files.device_macros.values.insert(CUDA_ARCH.into(), Some(source.device.cuda_arch().to_string()));
    }
    Ok(Program {
        tokens,
        tree: TypedTree::default(),
        unoptimised: ir::Module {
            language,
            functions: Vec::new(),
            globals: Vec::new(),
            has_exact_division: false,
            has_global_offset: false,
        },
        module,
        diagnostics,
        text: files.main_text(),
        comments: files.comments(),
        headers: files.headers(),
        device_macros: files.device_macros.clone(),
        files: files.into_names(),
        dialect: Dialect { standard: DEFAULT_STANDARDS[0], vendor_extensions: false, purpose: Purpose::Analysis },
        cpp_outline: Some(outline),
    })
}
