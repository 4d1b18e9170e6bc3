//! What recording adds to a launch of an empty kernel, and what reporting a long recording takes.

use std::path::Path;
use std::process::Command;

use kerncast::table::Table;

use crate::running::{BINARY, peak_megabytes, quantile, run, seconds};

const HOST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/hosts/launches.c");
const KINDS: &str = "100";
const RUNS: usize = 7;

pub fn report() {
    let folder = tempfile::tempdir().unwrap();
    let host = folder.path().join("launches");
    let recording = folder.path().join("run.jsonl");
    run(Command::new("cc").args([HOST, "-O2", "-l:libOpenCL.so.1", "-o"]).arg(&host));

    let mut costs = Table::new(["A launch of an empty kernel", "Alone", "Recorded"]);
    for (name, wait_every) in [("Waiting for each", "1"), ("Waiting for a thousand at a time", "1000")] {
        let arguments = ["100000", KINDS, wait_every];
        let pair = |_| {
            [launch_seconds(Command::new(&host), arguments), launch_seconds(recorder(&host, &recording), arguments)]
        };
        let pairs: Vec<[f64; 2]> = (0..RUNS).map(pair).collect();
        let median = |side: usize| format!("{:.2} µs", 1e6 * quantile(pairs.iter().map(|pair| pair[side]), 0.5));
        costs.row([name.into(), median(0), median(1)]);
    }
    println!("{costs}");

    let mut reports = Table::new(["Launches", "File", "`report`", "Memory"]);
    for launches in ["100000", "1000000"] {
        launch_seconds(recorder(&host, &recording), [launches, KINDS, "1000"]);
        let arguments = ["report", recording.to_str().unwrap()];
        let taken = quantile((0..RUNS).map(|_| seconds(|| run(Command::new(BINARY).args(arguments)))), 0.5);
        reports.row([
            launches.into(),
            format!("{} kB", recording.metadata().unwrap().len() / 1000),
            format!("{:.0} ms", 1e3 * taken),
            peak_megabytes(&arguments).map_or(String::new(), |megabytes| format!("{megabytes:.0} MB")),
        ]);
    }
    println!("{reports}");
}

fn recorder(host: &Path, recording: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.args(["record", "--out"]).arg(recording).arg(host);
    command
}

/// The host times itself, without its start and its build.
fn launch_seconds(mut command: Command, arguments: [&str; 3]) -> f64 {
    let printed = String::from_utf8(command.args(arguments).output().unwrap().stdout).unwrap();
    printed.split(' ').next().unwrap().parse().expect("the host needs an OpenCL driver")
}
