//! The language of a source, and how it is told where the user does not name it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::words::code_words;

/// The name of a source that was given none. It says nothing of the language.
pub const UNNAMED_SOURCE: &str = "source.cl";

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::EnumString, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
pub enum Language {
    #[default]
    #[strum(to_string = "OpenCL")]
    OpenCl,
    #[strum(to_string = "CUDA")]
    Cuda,
    #[strum(to_string = "HIP")]
    Hip,
}

impl Language {
    /// Whether it is one of the two dialects of C++.
    pub fn is_cpp(self) -> bool {
        self != Language::OpenCl
    }

    /// The language that a file's ending stands for, if it stands for only one.
    pub fn of_file(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "cl" | "ocl" | "opencl" | "clh" => Some(Language::OpenCl),
            "cu" | "cuh" => Some(Language::Cuda),
            "hip" => Some(Language::Hip),
            _ => None,
        }
    }

    pub(super) fn detect(name: &str, text: &str) -> Language {
        let by_name = Language::of_file(Path::new(name)).filter(|_| name != UNNAMED_SOURCE);
        match by_name {
            // HIP programs often keep the ending that they had before they were ported.
            Some(Language::Cuda) => Language::cuda_or_hip(text),
            Some(language) => language,
            None if has_only_cpp_kernels(text) => Language::cuda_or_hip(text),
            None => Language::OpenCl,
        }
    }

    fn cuda_or_hip(text: &str) -> Language {
        let includes = |header: &str| text.lines().any(|line| line.contains("include") && line.contains(header));
        if text.contains("hip/hip_") && includes("hip/hip_") && !includes("cuda") {
            Language::Hip
        } else {
            Language::Cuda
        }
    }
}

/// A source that serves both kinds of language through macros is read as OpenCL.
fn has_only_cpp_kernels(text: &str) -> bool {
    text.contains("__global__")
        && code_words(text).any(|word| word == "__global__")
        && !code_words(text).any(|word| matches!(word, "__kernel" | "get_global_id" | "get_local_id"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_decides_and_else_the_code() {
        let cuda = "__global__ void k(float *y) {}";
        let hip = "#include <hip/hip_runtime.h>\n__global__ void k(float *y) {}";
        for (name, text, language) in [
            ("k.CU", "", Language::Cuda),
            ("k.cu.hip", "", Language::Hip),
            ("k.cu", hip, Language::Hip),
            ("k.cl", cuda, Language::OpenCl),
            (UNNAMED_SOURCE, cuda, Language::Cuda),
            ("main.cpp", hip, Language::Hip),
            ("<stdin>", "// Was __global__.\nkernel void k() {}", Language::OpenCl),
            ("both.h", "#define __global__ __kernel\n__global__ void k() {}", Language::OpenCl),
        ] {
            assert_eq!(Language::detect(name, text), language, "{name}");
        }
    }
}
