//! Each feature on a small file, a large one and one ten times as large. Every run has a new source.

use std::path::Path;
use std::process::Command;

use indexmap::IndexMap;
use kerncast::advisor::KernelAnalysis;
use kerncast::internals::analysis::extract;
use kerncast::rewrite::coarsen::Request;
use kerncast::table::Table;
use kerncast::{Advice, Advisor, Analysis, Launch, Platform, Source};
use rayon::prelude::*;
use serde_json::json;

use crate::editor::{Editor, uri, usual_capabilities};
use crate::inputs::{PLATFORM, file_of};
use crate::python;
use crate::running::{BINARY, Server, peak_megabytes, quantile, resident_megabytes, run, seconds, yardstick};

const LINES: [usize; 3] = [50, 500, 5000];
const RUNS: usize = 9;

/// For one job and one size.
#[derive(Default)]
struct Figures {
    seconds: Vec<f64>,
    /// Each time over the yardstick's on the same source.
    ratios: Vec<f64>,
    megabytes: Option<f64>,
}

/// One version of the file, and where its times go.
struct Round<'a> {
    text: String,
    file: &'a Path,
    first_kernel: &'a KernelAnalysis,
    yardstick: f64,
    is_last: bool,
    figures: &'a mut IndexMap<String, Figures>,
}

pub fn report() {
    let sizes = LINES.map(time_all);
    let headings = LINES.map(|lines| format!("{lines} lines"));
    let mut table = Table::new(["Job".into()].into_iter().chain(headings).chain(["Growth".into()]));
    for job in itertools::sorted(sizes[0].keys()) {
        let cells = sizes.iter().map(|figures| figures[job].cell());
        let growth = sizes[2][job].median_seconds() / sizes[1][job].median_seconds();
        table.row([job.clone()].into_iter().chain(cells).chain([format!("{growth:.1}×")]));
    }
    println!("Each feature, by the length of the file\n\n{table}");
}

fn time_all(lines: usize) -> IndexMap<String, Figures> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file.cl");
    let original = file_of(lines);
    let first_kernel = Advisor::default().analyze(&Source::new(&original)).unwrap().kernels.remove(0);
    let server = Server::start();
    let mut command = Command::new(BINARY);
    command.arg("lsp");
    let mut editor = Editor::start(command, usual_capabilities());
    editor.open(&uri(&file), "opencl", &original);
    editor.hints(&uri(&file));

    let mut figures = IndexMap::new();
    for number in 0..RUNS {
        // A statement is added to the first kernel, which moves all the rest.
        let (before, after) = original.split_at(original.find("\n}\n").unwrap());
        let text = format!("{before}\n{}printf(\"%d\", {number});{after}", "\n".repeat(number));
        std::fs::write(&file, &text).unwrap();
        let mut round = Round {
            text,
            file: &file,
            first_kernel: &first_kernel,
            yardstick: yardstick(&file, ""),
            is_last: number + 1 == RUNS,
            figures: &mut figures,
        };
        round.note("clang-19 (C)", round.yardstick, || None);
        round.time_library();
        round.time_commands();
        round.time_service(&server);
        round.time_python();
        round.time_editor(&mut editor);
    }
    figures
}

impl Round<'_> {
    fn note(&mut self, job: &str, taken: f64, megabytes: impl FnOnce() -> Option<f64>) {
        let figures = self.figures.entry(job.into()).or_default();
        figures.seconds.push(taken);
        figures.ratios.push(taken / self.yardstick);
        if self.is_last {
            figures.megabytes = megabytes();
        }
    }

    fn time_library(&mut self) {
        let advisor = Advisor::default();
        let platform = Platform::named(PLATFORM).unwrap();
        let source = Source::new(&self.text);
        let advise = || -> (Analysis, Vec<Advice>) {
            let analysis = advisor.analyze(&source).unwrap();
            let advice = advisor.advise(&analysis, &Launch::default(), &platform).unwrap();
            (analysis, advice)
        };
        let predict = || -> Vec<_> {
            let (analysis, advice) = advise();
            let kernels = analysis.kernels.par_iter().zip(&advice);
            kernels.map(|(kernel, advice)| advisor.review(kernel, advice, &platform)).collect()
        };
        let explain = || -> Vec<_> {
            let (analysis, advice) = advise();
            let kernels = analysis.kernels.par_iter().zip(&advice);
            kernels.map(|(kernel, advice)| advisor.explain(kernel, advice, &platform)).collect()
        };
        let one_kernel = Source { kernel: Some(self.first_kernel.name.clone()), ..source.clone() };
        let by_four = Request { factor: 4, dimension: 0, stride: None, global: vec![], local: vec![] };

        self.note("predict, library", seconds(predict), || None);
        self.note("explain, library", seconds(explain), || None);
        self.note("graph, library", seconds(|| extract(&source).unwrap()), || None);
        self.note("coarsen, library", seconds(|| advisor.coarsen(&one_kernel, &by_four).unwrap()), || None);
    }

    fn time_commands(&mut self) {
        let path = self.file.to_str().unwrap();
        let baseline = format!("--baseline={path}.json");
        run(Command::new(BINARY).args(["check", path, &baseline, "--update", "--platform", PLATFORM]));
        for arguments in [
            &["predict", path, "--platform", PLATFORM][..],
            &["explain", path, "--platform", PLATFORM],
            &["check", path, &baseline],
            &["graph", path],
            &["coarsen", path, "--factor=4", "--kernel", &self.first_kernel.name],
        ] {
            let taken = seconds(|| run(Command::new(BINARY).args(arguments)));
            self.note(&format!("{}, command", arguments[0]), taken, || peak_megabytes(arguments));
        }
    }

    fn time_service(&mut self, server: &Server) {
        for feature in ["predict", "explain", "graph", "coarsen"] {
            let mut route = format!("/{feature}");
            // The comment keeps the source out of the cache.
            let mut request = json!({ "source": format!("{}// {feature}", self.text), "platform": PLATFORM });
            if feature == "coarsen" {
                route += "?factor=4";
                request["kernel"] = json!(self.first_kernel.name);
            }
            let request = request.to_string();
            let taken = seconds(|| server.post(&route, &request));
            self.note(&format!("{feature}, HTTP"), taken, || Some(resident_megabytes(&server.process)));
        }
    }

    fn time_python(&mut self) {
        let on_platform = json!({ "platform": PLATFORM });
        let by_four = json!({ "factor": 4, "kernel": self.first_kernel.name });
        for (feature, keywords) in [("predict", &on_platform), ("explain", &on_platform), ("coarsen", &by_four)] {
            if let Some(taken) = python::time_call(feature, self.file, keywords) {
                self.note(&format!("{feature}, Python"), taken, || None);
            }
        }
    }

    fn time_editor(&mut self, editor: &mut Editor) {
        let uri = uri(self.file);
        let taken = seconds(|| {
            editor.edit(&uri, &self.text);
            editor.hints(&uri)
        });
        self.note("hints after an edit", taken, || Some(resident_megabytes(&editor.process)));

        let at = json!({ "line": self.first_kernel.position.line, "character": 0 });
        let range = json!({ "start": at, "end": at });
        let asked =
            json!({ "textDocument": { "uri": uri }, "position": at, "range": range, "context": { "diagnostics": [] } });
        for (job, method) in [("hover", "hover"), ("hover, repeated", "hover"), ("code action", "codeAction")] {
            let taken = seconds(|| editor.ask(&format!("textDocument/{method}"), asked.clone()).unwrap());
            self.note(job, taken, || None);
        }
    }
}

impl Figures {
    fn median_seconds(&self) -> f64 {
        quantile(self.seconds.iter().copied(), 0.5)
    }

    fn cell(&self) -> String {
        let ratio = quantile(self.ratios.iter().copied(), 0.5);
        let memory = self.megabytes.map_or(String::new(), |megabytes| format!(", {megabytes:.0} MB"));
        format!("{:.1} ms, {ratio:.2} C{memory}", 1e3 * self.median_seconds())
    }
}
