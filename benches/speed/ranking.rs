//! `rank` through each interface, and on the two public tuning spaces beside one run of clang on a candidate.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use kerncast::internals::train::dataset::tuning_spaces::{SPACES, TuningSpace};
use kerncast::rank::{LaunchFormulas, Parameter, Space};
use kerncast::table::Table;
use kerncast::{Advisor, Launch, Platform, Source};
use serde_json::json;

use crate::inputs::PLATFORM;
use crate::python;
use crate::running::{BINARY, Server, run, seconds, yardstick};

const CANDIDATES: usize = 200;
/// clang takes much longer, so it compiles only one candidate in this many.
const YARDSTICK_STEP: usize = 20;

pub fn report() {
    report_interfaces();
    report_public_spaces();
}

/// The example's matrix product, with a macro that changes nothing but makes each candidate a source of its own.
fn report_interfaces() {
    let file = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tuning/tiled_matmul.cl"));
    let text = std::fs::read_to_string(file).unwrap() + "constant int copy = COPY;\n";
    let copied = tempfile::Builder::new().suffix(".cl").tempfile().unwrap();
    std::fs::write(&copied, &text).unwrap();
    let server = Server::start();
    let mut table = Table::new(["Candidates", "Library, ms", "Command, ms", "HTTP, ms", "Python, ms"]);
    for copies in [1, 10, 100] {
        // No two rounds share a source, so the service's cache does not help.
        let vary = [("TILE", vec![8, 16, 32]), ("ROWS", vec![1, 2, 4]), ("COPY", (copies..2 * copies).collect())];
        let global = ["1024", "1024/ROWS"];
        let local = ["TILE", "TILE/ROWS"];

        let space = Space {
            parameters: vary.iter().map(|(name, values)| Parameter::new(*name, values.clone())).collect(),
            launch: LaunchFormulas {
                global: global.map(String::from).into(),
                local: local.map(String::from).into(),
                ..LaunchFormulas::default()
            },
            ..Space::default()
        };
        let platform = Platform::named(PLATFORM).unwrap();
        let in_library = || Advisor::default().rank(&Source::new(&text), &Launch::default(), &platform, &space.into());

        let mut command = Command::new(BINARY);
        command.arg("rank").arg(copied.path());
        command.args(["--platform", PLATFORM, "--global", &global.join(","), "--local", &local.join(",")]);
        command.args(vary.iter().map(|(name, values)| format!("--vary={name}={}", values.iter().join(","))));

        let vary = json!(BTreeMap::from(vary));
        let request = json!({ "source": text, "platform": PLATFORM });
        let body = json!({ "request": request, "vary": vary, "launch": { "global": global, "local": local } });
        let keywords = json!({ "vary": vary, "global_size": global, "local_size": local, "platform": PLATFORM });
        let times = [
            Some(seconds(|| in_library().unwrap())),
            Some(seconds(|| run(&mut command))),
            Some(seconds(|| server.post("/rank", &body.to_string()))),
            python::time_call("rank", copied.path(), &keywords),
        ];
        let cells = times.map(|taken| taken.map_or(String::new(), |taken| format!("{:.0}", 1e3 * taken)));
        table.row([(9 * copies).to_string()].into_iter().chain(cells));
    }
    println!("`rank`, through each interface\n\n{table}");
}

fn report_public_spaces() {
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
