//! Each feature on a small file, a large one and one ten times as large. Every run has a new source.

use std::process::Command;

use indexmap::IndexMap;
use kerncast::internals::analysis::extract;
use kerncast::rewrite::coarsen::Request;
use kerncast::table::Table;
use kerncast::{Advisor, Launch, Platform, Source};
use rayon::prelude::*;
use serde_json::json;

use crate::editor::{Editor, uri};
use crate::inputs::file_of;
use crate::running::{BINARY, Server, peak_megabytes, quantile, resident_megabytes, run, seconds, yardstick};

const LINES: [usize; 3] = [50, 500, 5000];
const RUNS: usize = 9;

/// For one size.
#[derive(Default, Clone)]
struct Figures {
    /// Seconds, and their ratio to the yardstick.
    times: Vec<[f64; 2]>,
    megabytes: Option<f64>,
}

pub fn report() {
    let (mut rows, folder) = (IndexMap::<String, [Figures; 3]>::new(), tempfile::tempdir().unwrap());
    let (advisor, platform, file) =
        (Advisor::default(), Platform::named("gtx970").unwrap(), folder.path().join("file.cl"));
    for (size, lines) in LINES.into_iter().enumerate() {
        let mut command = Command::new(BINARY);
        command.arg("lsp");
        let (original, server, mut editor, uri) =
            (file_of(lines), Server::start(), Editor::start(command, crate::editor::usual_capabilities()), uri(&file));
        let first = advisor.analyze(&Source::new(&original)).unwrap().kernels.remove(0);
        editor.open(&uri, "opencl", &original);
        editor.hints(&uri);
        for round in 0..RUNS {
            // A statement is added to the first kernel, which moves all the rest.
            let end = original.find("\n}\n").unwrap();
            let text =
                format!("{}\n{}printf(\"%d\", {round});{}", &original[..end], "\n".repeat(round), &original[end..]);
            std::fs::write(&file, &text).unwrap();
            let (clang, source, path) = (yardstick(&file, ""), Source::new(&text), file.to_str().unwrap());
            let mut note = |job: &str, taken: f64, megabytes: &dyn Fn() -> Option<f64>| {
                let figures = &mut rows.entry(job.into()).or_default()[size];
                figures.times.push([taken, taken / clang]);
                figures.megabytes = (round + 1 == RUNS).then(megabytes).flatten();
            };
            note("clang-19 (C)", clang, &|| None);
            let advised = || {
                advisor
                    .analyze(&source)
                    .map(|analysis| (advisor.advise(&analysis, &Launch::default(), &platform).unwrap(), analysis))
                    .unwrap()
            };
            let explain = |(advice, analysis): (Vec<_>, kerncast::Analysis)| {
                let kernels = analysis.kernels.par_iter().zip(&advice);
                kernels.map(|(kernel, advice)| advisor.explain(kernel, advice, &platform)).collect::<Vec<_>>()
            };
            let (one, by_four) = (
                Source { kernel: Some(first.name.clone()), ..source.clone() },
                Request { factor: 4, dimension: 0, stride: None, global: vec![], local: vec![] },
            );
            note("predict, library", seconds(advised), &|| None);
            note("explain, library", seconds(|| explain(advised())), &|| None);
            note("graph, library", seconds(|| extract(&source).unwrap()), &|| None);
            note("coarsen, library", seconds(|| advisor.coarsen(&one, &by_four).unwrap()), &|| None);
            for (feature, flags, query) in [
                ("predict", &[][..], ""),
                ("explain", &[], ""),
                ("graph", &[], ""),
                ("coarsen", &["--factor=4", "--kernel", &first.name], "?factor=4"),
            ] {
                let arguments = [&[feature, path], flags].concat();
                note(&format!("{feature}, command"), seconds(|| run(Command::new(BINARY).args(&arguments))), &|| {
                    peak_megabytes(&arguments)
                });
                let request = json!({ "source": format!("{text}// {feature}"), "kernel": flags.last() }).to_string();
                let taken = seconds(|| server.post(&format!("/{feature}{query}"), &request));
                note(&format!("{feature}, HTTP"), taken, &|| Some(resident_megabytes(&server.process)));
            }
            let taken = seconds(|| (editor.edit(&uri, &text), editor.hints(&uri)));
            note("hints after an edit", taken, &|| Some(resident_megabytes(&editor.process)));
            let at = json!({ "line": first.position.line, "character": 0 });
            let asked = json!({ "textDocument": { "uri": uri }, "position": at, "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
            for (job, method) in [("hover", "textDocument/hover"), ("code action", "textDocument/codeAction")] {
                note(job, seconds(|| editor.ask(method, asked.clone()).unwrap()), &|| None);
            }
        }
    }
    let mut table = Table::new(
        ["Job".into()]
            .into_iter()
            .chain(LINES.map(|lines| format!("{lines} lines")))
            .chain(["Last over the one before".into()]),
    );
    for (job, sizes) in rows.sorted_by(|a, _, b, _| a.cmp(b)) {
        let median = |figures: &Figures, index: usize| quantile(figures.times.iter().map(|time| time[index]), 0.5);
        let cells = sizes.iter().map(|figures| {
            let memory = figures.megabytes.map_or(String::new(), |megabytes| format!(", {megabytes:.0} MB"));
            format!("{:.1} ms, {:.2} C{memory}", 1e3 * median(figures, 0), median(figures, 1))
        });
        table.row(
            [job].into_iter().chain(cells).chain([format!("{:.1}×", median(&sizes[2], 0) / median(&sizes[1], 0))]),
        );
    }
    println!("Each feature, by the length of the file\n\n{table}");
}

/// The commands that need an OpenCL driver or the public data. One that cannot run says so.
pub fn report_machine() {
    let (folder, mut table) = (tempfile::tempdir().unwrap(), Table::new(["Command", "Seconds"]));
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kernels/blur.cl");
    let commands = [
        &["calibrate", "--out", "local.toml"][..],
        &["measure", example, "--platform", "local.toml", "--out", "times.jsonl"],
        &["tune", example, "--platform", "local.toml"],
        &["train", "--out", "model"],
        &["evaluate", "--split", "program"],
    ];
    for arguments in commands {
        let (mut command, mut succeeded) = (Command::new(BINARY), false);
        // With no cache, `train` pre-trains too, and `evaluate` then starts from that.
        command.args(arguments).current_dir(&folder).env("XDG_CACHE_HOME", folder.path());
        let taken = seconds(|| succeeded = command.output().unwrap().status.success());
        table.row([arguments[0].into(), if succeeded { format!("{taken:.1}") } else { "it could not run".into() }]);
    }
    println!("Measuring and training\n\n{table}");
}
