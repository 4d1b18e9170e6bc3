//! `kerncast record`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::output::Stop;
use crate::app;
use crate::machine::recording::RecorderSettings;

#[derive(Args)]
pub struct Record {
    /// The file to write. It holds the kernels' source [default: run.jsonl]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also summarise what the buffers hold, for the loops and branches that depend on it
    #[arg(long)]
    data: bool,
    /// Preload the recorder, for a program that brings its own OpenCL loader without layers
    #[arg(long)]
    preload: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Record {
    pub fn run(&self) -> Result<(), Stop> {
        let settings = RecorderSettings { summarises_data: self.data, preloads: self.preload };
        match app::record(self.out.as_deref(), &self.command, settings)? {}
    }
}
