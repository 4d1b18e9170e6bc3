//! Located messages about the source, with a hint where the fix is known.

use serde::{Deserialize, Serialize};

/// Longer lines are generated code, and showing them helps nobody.
const MAX_EXCERPT_BYTES: usize = 400;
const PRELUDE_ADVICE: &str =
    "pass that source with --prelude FILE, or in a request make `source` a list that starts with it";
/// For a template without an instance. An editor has no flags, and puts advice of its own in its place.
pub const INSTANCE_ADVICE: &str = "name an instance, as in --kernel";
const VENDOR_BUILTINS: [(&str, &str); 4] =
    [("__builtin_amdgcn_", "AMD"), ("__builtin_IB_", "Intel"), ("__nvvm_", "NVIDIA"), ("__builtin_nvvm_", "NVIDIA")];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub file: String,
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub severity: Severity,
    pub message: String,
    /// The line of source that the message is about.
    pub excerpt: Option<String>,
    /// Another tool that is built on clang would say the same.
    pub is_from_clang: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Diagnostic {
    pub(super) fn from_clang(
        file: &str,
        line: u32,
        column: u32,
        severity: Severity,
        message: &str,
        excerpt: Option<&str>,
    ) -> Self {
        let hint = hint(message, excerpt.unwrap_or_default()).filter(|_| severity == Severity::Error);
        let message = hint.map_or_else(|| message.to_owned(), |hint| format!("{message}; {hint}"));
        let excerpt = excerpt.filter(|excerpt| excerpt.len() <= MAX_EXCERPT_BYTES).map(String::from);
        Diagnostic { file: file.into(), line, column, severity, message, excerpt, is_from_clang: true }
    }

    pub(super) fn names_vendor_extension(&self) -> bool {
        ["'amd_", "'intel_", "'arm_", "put constraint '"].iter().any(|start| self.message.contains(start))
    }
}

fn hint(message: &str, line: &str) -> Option<String> {
    if ["template <", "template<", "namespace ", "class ", "using "]
        .iter()
        .any(|start| line.trim_start().starts_with(start))
    {
        return Some("this looks like C++ for OpenCL, and only OpenCL C is supported".into());
    }
    if let Some(feature) = vendor_feature(message, line) {
        return Some(format!("{feature} a vendor's feature that kerncast does not take"));
    }
    let name = message.split('\'').nth(1)?;
    let is_undeclared = message.starts_with("use of undeclared identifier");
    if message.contains("' file not found") {
        Some(format!("give its folder with -I DIR, or send it in `headers` as \"{name}\""))
    } else if is_undeclared && is_called(name, line) || message.starts_with("call to undeclared function") {
        Some(format!("if another source defines it, {PRELUDE_ADVICE}"))
    } else if is_undeclared && !line.contains(name) {
        // A macro hides how the name is used.
        Some(format!(
            "for a constant that the host program defines, pass -D {name}=VALUE; if it is another source's function, {PRELUDE_ADVICE}"
        ))
    } else if is_undeclared {
        Some(format!("if the host program defines it, pass -D {name}=VALUE"))
    } else if message.starts_with("unknown type name") {
        Some(format!("if the host program defines it, pass -D {name}=TYPE, or its source with --prelude FILE"))
    } else {
        None
    }
}

/// The start of a sentence that names the feature.
fn vendor_feature(message: &str, line: &str) -> Option<String> {
    let name = message.split('\'').nth(1).unwrap_or_default();
    if let Some((start, vendor)) = VENDOR_BUILTINS.iter().find(|(start, _)| name.starts_with(start)) {
        return Some(format!("{vendor}'s {start}* builtins are"));
    }
    let is_channel_call = name.contains("_channel_") && (name.ends_with("_intel") || name.ends_with("_altera"));
    if is_channel_call || message.starts_with("unknown type name 'channel'") {
        return Some("FPGA channels are".into());
    }
    // OpenCL's own pipes are only ever parameters.
    let declares_pipe = line.trim_start().starts_with("pipe ") && line.contains(';') && !line.contains('{');
    let is_pipe =
        declares_pipe || matches!(name, "read_pipe_block" | "write_pipe_block") || line.contains("xcl_reqd_pipe_depth");
    is_pipe.then(|| "FPGA pipes are".into())
}

fn is_called(name: &str, line: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    line.match_indices(name).any(|(start, _)| {
        !line[..start].ends_with(is_letter) && line[start + name.len()..].trim_start().starts_with('(')
    })
}
