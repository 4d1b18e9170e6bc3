//! `record`: runs a program unchanged, and writes what it launches and copies.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::Path;

use super::Error;
use crate::machine::recording::{RecorderSettings, run_recorded};

/// `command` is the program and its arguments. This returns only if the program could not be started.
pub fn record(out: &Path, command: &[OsString], settings: RecorderSettings) -> Result<Infallible, Error> {
    let Some((program, arguments)) = command.split_first() else {
        return Err(Error::BadQuestion("name the program to record".into()));
    };
    Ok(run_recorded(out, program, arguments, settings)?)
}
