//! Runs the scripts in `benches/peers` with the Python that `KERNCAST_PYTHON` names.

use std::path::Path;
use std::process::Command;

/// The seconds that the script prints. There are none where that Python lacks what the script needs.
pub fn time_script(script: &str, arguments: impl IntoIterator<Item = String>) -> Option<f64> {
    let python = std::env::var_os("KERNCAST_PYTHON").unwrap_or("python3".into());
    let script = format!("{}/benches/peers/{script}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(python).arg(script).args(arguments).output().ok()?;
    String::from_utf8(output.stdout).ok()?.trim().parse().ok()
}

/// One call of a function of the installed package.
pub fn time_call(function: &str, file: &Path, keywords: &serde_json::Value) -> Option<f64> {
    time_script("package_call.py", [function.into(), file.display().to_string(), keywords.to_string()])
}
