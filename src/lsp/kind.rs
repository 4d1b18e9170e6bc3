//! What kind of document the editor has opened, and so which programs it holds.

use std::path::Path;

use super::embedded::{self, Program};
use crate::frontend::host_strings::HostLanguage;
use crate::frontend::{Language, Source};
use crate::system::files::has_extension;

const HEADER_EXTENSIONS: [&str; 6] = ["cuh", "h", "hh", "hpp", "hxx", "inc"];

#[derive(Clone, Copy)]
pub enum DocumentKind {
    /// OpenCL C, or a language that may hold it in strings. C++ may still turn out to be CUDA or HIP.
    Host(HostLanguage),
    /// CUDA or HIP. The language is given where only the editor knows it, and else follows from the name.
    CudaOrHip(Option<Language>),
}

impl DocumentKind {
    /// There is none for a document that kerncast has nothing to say about.
    pub fn of(path: &Path, language_id: &str) -> Option<DocumentKind> {
        match (Language::of_file(path), language_id) {
            (_, "hip") if Language::of_file(path) != Some(Language::OpenCl) => {
                Some(DocumentKind::CudaOrHip(Some(Language::Hip)))
            }
            (Some(Language::Cuda | Language::Hip), _) => Some(DocumentKind::CudaOrHip(None)),
            (None, "cuda" | "cuda-cpp") => Some(DocumentKind::CudaOrHip(Some(Language::Cuda))),
            _ => {
                let extension = path.extension().unwrap_or_default().to_string_lossy();
                embedded::language_of(&extension, language_id).map(DocumentKind::Host)
            }
        }
    }

    pub fn can_be_included(self) -> bool {
        !matches!(self, DocumentKind::Host(HostLanguage::Rust | HostLanguage::Python))
    }

    pub fn named_language(self) -> Option<Language> {
        match self {
            DocumentKind::CudaOrHip(language) => language,
            DocumentKind::Host(_) => None,
        }
    }

    /// The language of the kernels. `document` holds the whole text.
    pub fn language(self, document: &Source) -> Language {
        match self {
            DocumentKind::CudaOrHip(_) | DocumentKind::Host(HostLanguage::Cpp) => document.language(),
            DocumentKind::Host(_) => Language::OpenCl,
        }
    }

    pub fn programs(self, document: &Source) -> Vec<Program> {
        match self {
            DocumentKind::Host(HostLanguage::Cpp) if document.language().is_cpp() => {}
            DocumentKind::Host(language) => return embedded::programs(&document.text, language),
            DocumentKind::CudaOrHip(_) => {}
        }
        // A header of helpers may need what its includer declares, so it only gets the includer's diagnostics.
        let is_header = has_extension(Path::new(&document.name), &HEADER_EXTENSIONS);
        if is_header && !document.text.contains("__global__") {
            return Vec::new();
        }
        vec![embedded::whole_program(&document.text)]
    }
}
