//! The editor's settings for kerncast.

use serde::Deserialize;
use serde_json::Value;

use crate::frontend::Language;

/// The editor keeps them under this name.
pub const SECTION: &str = "kerncast";

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub platform: Option<String>,
    pub compiler_diagnostics: CompilerDiagnostics,
}

/// When to publish clang's own errors and warnings.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CompilerDiagnostics {
    /// For OpenCL only. People edit CUDA and HIP with clangd or its like, which shows the same.
    #[default]
    OpenCl,
    Always,
    Never,
}

impl Settings {
    /// What `section` leaves out comes from the options that the editor started the server with.
    /// A value that is in neither, or that cannot be understood, has its default.
    pub fn new(section: &Value, initial: &Value) -> Settings {
        let value_of = |key: &str| if section[key].is_null() { &initial[key] } else { &section[key] };
        let platform = value_of("platform").as_str().map(str::trim).filter(|name| !name.is_empty());
        let compiler_diagnostics = CompilerDiagnostics::deserialize(value_of("compilerDiagnostics"));
        Settings {
            platform: platform.map(String::from),
            compiler_diagnostics: compiler_diagnostics.unwrap_or_default(),
        }
    }
}

impl CompilerDiagnostics {
    pub fn are_shown_for(self, language: Language) -> bool {
        match self {
            CompilerDiagnostics::OpenCl => !language.is_cpp(),
            CompilerDiagnostics::Always => true,
            CompilerDiagnostics::Never => false,
        }
    }
}
