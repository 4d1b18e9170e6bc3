//! The commands that need an OpenCL driver or the public data. One that cannot run says so.

use std::process::Command;

use kerncast::table::Table;

use crate::running::{BINARY, seconds};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kernels/blur.cl");

pub fn report_measuring() {
    let table = time_commands(&[
        &["calibrate", "--out", "local.toml"],
        &["measure", EXAMPLE, "--platform", "local.toml", "--out", "times.jsonl"],
        &["tune", EXAMPLE, "--platform", "local.toml"],
    ]);
    println!("Measuring\n\n{table}");
}

/// With no cache, `train` pre-trains too, and `evaluate` then starts from that.
pub fn report_training() {
    let table = time_commands(&[&["train", "--out", "model"], &["evaluate", "--split", "program"]]);
    println!("Training\n\n{table}");
}

fn time_commands(commands: &[&[&str]]) -> Table {
    let folder = tempfile::tempdir().unwrap();
    let mut table = Table::new(["Command", "Seconds"]);
    for &arguments in commands {
        let mut command = Command::new(BINARY);
        command.args(arguments).current_dir(&folder).env("XDG_CACHE_HOME", folder.path());
        let mut has_run = false;
        let taken = seconds(|| has_run = command.output().unwrap().status.success());
        table.row([arguments[0].into(), if has_run { format!("{taken:.1}") } else { "it could not run".into() }]);
    }
    table
}
