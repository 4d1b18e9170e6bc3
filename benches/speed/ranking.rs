//! `rank` on a sample of the two public tuning spaces, beside one run of clang on each of a few candidates.

use std::path::Path;
use std::process::Command;

use kerncast::internals::train::dataset::tuning_spaces::{SPACES, TuningSpace};
use kerncast::table::Table;
use serde_json::json;

use crate::running::{BINARY, run, seconds, yardstick};

const CANDIDATES: usize = 200;
/// clang takes much longer, so it compiles only one candidate in this many.
const YARDSTICK_STEP: usize = 20;

pub fn report() {
    let Some(data) = std::env::var_os("KERNCAST_DATA") else { return println!("Ranking needs KERNCAST_DATA.\n") };
    let mut table = Table::new(["Space", "For each candidate, ms", "clang-19 (C), ms", "In C"]);
    for files in SPACES.iter().filter(|files| files.device == "rtx-3090") {
        let space = files.read(Path::new(&data)).unwrap();
        let (own, clang) = time(&space);
        table.row([
            space.kernel.name().into(),
            format!("{:.1}", 1e3 * own),
            clang.map_or("it needs CUDA_PATH".into(), |clang| format!("{:.0}", 1e3 * clang)),
            clang.map(|clang| format!("{:.3}", own / clang)).unwrap_or_default(),
        ]);
    }
    println!("`kerncast rank`, on {CANDIDATES} candidates of each space\n\n{table}");
}

/// The mean seconds for a candidate: of the whole command on all cores, and of clang.
fn time(space: &TuningSpace) -> (f64, Option<f64>) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(&space.source.name);
    std::fs::write(&file, &space.source.text).unwrap();
    let rows: Vec<_> = space.rows.iter().step_by(space.rows.len() / CANDIDATES).take(CANDIDATES).collect();
    let listed: Vec<_> = rows.iter().map(|row| json!({ "values": row.configuration, "launch": row.launch })).collect();
    let list = folder.path().join("candidates.json");
    std::fs::write(&list, json!(listed).to_string()).unwrap();

    let mut command = Command::new(BINARY);
    command.arg("rank").arg(&file).arg("--candidates").arg(&list);
    command.args(["--platform", space.device, "--kernel", space.source.kernel.as_ref().unwrap()]);
    let own = seconds(|| run(&mut command)) / rows.len() as f64;

    let compiled = rows.iter().step_by(YARDSTICK_STEP).map(|row| {
        let options = space.source_of(row).options;
        if space.source.language().is_cpp() {
            cuda_yardstick(&file, &options)
        } else {
            Some(yardstick(&file, &options))
        }
    });
    let clang: Option<Vec<f64>> = compiled.collect();
    (own, clang.map(|times| times.iter().sum::<f64>() / times.len() as f64))
}

fn cuda_yardstick(file: &Path, options: &str) -> Option<f64> {
    let mut clang = crate::cuda::clang(Path::new(&std::env::var_os("CUDA_PATH")?));
    Some(seconds(|| run(clang.args(options.split_whitespace()).arg(file))))
}
