//! A prediction for a real CUDA file, beside one run of clang on it with NVIDIA's headers.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use kerncast::internals::train::dataset::hecbench::{self, HecbenchRow};
use kerncast::table::Table;
use kerncast::{Advisor, Source};

use crate::running::{BINARY, Server, quantile, run, seconds};

/// clang takes seconds for each file, so only one program in this many is timed.
const PROGRAM_STEP: usize = 8;
const JOBS: [&str; 4] = [
    "clang-19 (C)",
    "POST /predict, one kernel",
    "kerncast predict FILE, one kernel",
    "kerncast predict FILE, all kernels",
];

pub fn report() {
    let (Some(data), Some(toolkit)) = (std::env::var_os("KERNCAST_DATA"), std::env::var_os("CUDA_PATH")) else {
        return println!("The CUDA part needs KERNCAST_DATA, and CUDA_PATH for clang.\n");
    };
    let rows = hecbench::read(Path::new(&data)).unwrap();
    let server = Server::start();
    let programs = rows.iter().unique_by(|row| &row.program).step_by(PROGRAM_STEP);
    let times: Vec<[f64; 4]> = programs.filter_map(|row| time(row, &server, &PathBuf::from(&toolkit))).collect();

    let mut table = Table::new(["Job", "Median, ms", "Median, C"]);
    for (index, job) in JOBS.into_iter().enumerate() {
        let median = quantile(times.iter().map(|time| time[index]), 0.5);
        let ratio = quantile(times.iter().map(|time| time[index] / time[0]), 0.5);
        table.row([job.into(), format!("{:.1}", 1e3 * median), format!("{ratio:.4}")]);
    }
    println!("{} CUDA files\n\n{table}", times.len());
}

/// The yardstick's command, without its file and options.
pub fn clang(toolkit: &Path) -> Command {
    let mut clang = Command::new("clang-19");
    clang.args("-x cuda --cuda-device-only --cuda-gpu-arch=sm_80 -O1 -S -emit-llvm -w -o /dev/null".split(' '));
    clang.arg(format!("--cuda-path={}", toolkit.display()));
    clang
}

/// There are no times for a file that either side refuses.
fn time(row: &HecbenchRow, server: &Server, toolkit: &Path) -> Option<[f64; 4]> {
    let Source { name, text, options, kernel, .. } = &row.source;
    let headers = Advisor::default().analyze(&Source { kernel: None, ..row.source.clone() }).ok()?.headers;

    let mut clang = clang(toolkit);
    clang.args(options.split_whitespace().map(|option| option.trim_matches('"'))).arg(name);
    let mut compiles = false;
    let yardstick = seconds(|| compiles = clang.stderr(Stdio::null()).status().unwrap().success());
    if !compiles {
        return None;
    }

    let headers: serde_json::Map<_, _> = headers
        .into_iter()
        .filter_map(|path| Some((path.clone(), std::fs::read_to_string(path).ok()?.into())))
        .collect();
    let with_own_folder = format!("{options} -I{}", Path::new(name).parent()?.display());
    let request = serde_json::json!({ "source": text, "language": "cuda", "options": with_own_folder, "kernel": kernel, "headers": headers });
    let predict = |flags: &[&str]| {
        seconds(|| run(Command::new(BINARY).args(["predict", name, "--options", options]).args(flags)))
    };
    Some([
        yardstick,
        seconds(|| server.post("/predict", &request.to_string())),
        predict(&["--kernel", kernel.as_ref()?]),
        predict(&[]),
    ])
}
