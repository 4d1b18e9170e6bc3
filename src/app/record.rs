//! `record`: runs a program unchanged, and writes what it launches and copies.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::Path;

use super::Error;
use crate::machine::recording::{RecorderSettings, is_recording, run_recorded};
use crate::system::files::FileError;

const USUAL_NAME: &str = "run.jsonl";

/// `command` is the program and its arguments. This returns only if the program could not be started.
pub fn record(out: Option<&Path>, command: &[OsString], settings: RecorderSettings) -> Result<Infallible, Error> {
    let Some((program, arguments)) = command.split_first() else {
        return Err(Error::BadQuestion("name the program to record".into()));
    };
    let out = match out {
        Some(named) => named,
        None => usual_file()?,
    };
    Ok(run_recorded(out, program, arguments, settings)?)
}

/// Many programs give their own logs this name, so only a recording is replaced without being named.
fn usual_file() -> Result<&'static Path, FileError> {
    let path = Path::new(USUAL_NAME);
    if path.exists() && !is_recording(path) {
        return Err(FileError::new(path, "it exists, and is not a recording; name the file to write with --out"));
    }
    Ok(path)
}
