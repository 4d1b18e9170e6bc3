//! A prediction for one kernel, through each interface and stage by stage.

use std::process::Command;

use indexmap::IndexMap;
use kerncast::internals::frontend;
use kerncast::internals::frontend::syntax::Syntax;
use kerncast::internals::graph::{ast_graph, ir_graph};
use kerncast::internals::workload::{FullLaunch, summarise};
use kerncast::table::Table;
use kerncast::{Advisor, Launch, Platform, Source};

use crate::inputs::{PLATFORM, corpus_kernels, public_kernels};
use crate::running::{BINARY, Server, quantile, run, seconds, yardstick};

/// For each job, its seconds and their ratio to the latest yardstick.
#[derive(Default)]
struct Times {
    yardstick: f64,
    jobs: IndexMap<&'static str, Vec<[f64; 2]>>,
}

pub fn report() {
    for (title, sources) in
        [("corpus kernels", corpus_kernels()), ("public kernels, from KERNCAST_DATA", public_kernels())]
    {
        println!("{} {title}\n\n{}", sources.len(), time_all(&sources).table());
    }
}

fn time_all(sources: &[Source]) -> Times {
    let (server, file, mut times) = (Server::start(), tempfile::NamedTempFile::new().unwrap(), Times::default());
    for source in sources {
        std::fs::write(&file, &source.text).unwrap();
        times.yardstick = yardstick(file.path(), &source.options);
        times.jobs.entry("clang-19 (C)").or_default().push([times.yardstick, 1.0]);
        times.time("kerncast predict FILE", || {
            run(Command::new(BINARY)
                .args(["predict", "--platform", PLATFORM, "--options", &source.options])
                .arg(file.path()))
        });
        let request = serde_json::json!({ "source": source.text, "options": source.options, "kernel": source.kernel, "platform": PLATFORM })
            .to_string();
        times.time("POST /predict, new source", || server.post("/predict", &request));
        times.time("POST /predict, known source", || server.post("/predict", &request));
        time_library(&mut times, source);
    }
    times
}

fn time_library(times: &mut Times, source: &Source) {
    let (advisor, platform) = (Advisor::default(), Platform::named(PLATFORM).unwrap());
    let analysis = times.time("analyze", || advisor.analyze(source).unwrap());
    let program = times.time("- clang and LLVM", || frontend::compile(source).unwrap());
    let kernel = program.module.functions.iter().position(|function| function.is_kernel).unwrap();
    let (ast, position) =
        times.time("- AST graph", || ast_graph(&Syntax::new(&program.tokens), &program.module.functions[kernel].name));
    let (summary, facts) = times.time("- work summary", || summarise(&program.module, kernel));
    let full = FullLaunch::new(&summary, &Launch::default());
    let ir = times
        .time("- IR graph", || ir_graph(&program.module, kernel, position, &facts, &summary.count_at_a_glance(&full)));
    times.time("- R-GCN", || advisor.model().embed([&ast, &ir]));

    let launch = full.to_launch(&summary);
    let mut huge = launch.clone();
    huge.global[0] *= (1_u64 << 40).div_ceil(launch.global.iter().product());
    let by_size = Launch { data_bytes: Some(1 << 26), ..Launch::default() };
    let kernel = analysis.kernels.iter().find(|found| found.name == program.module.functions[kernel].name).unwrap();
    for (job, launch) in
        [("advise, full launch", &launch), ("advise, 2^40 work-items", &huge), ("advise, data size only", &by_size)]
    {
        (0..5).for_each(|_| drop(times.time(job, || advisor.advise_kernel(kernel, launch, &platform).unwrap())));
    }
    let advice = advisor.advise_kernel(kernel, &launch, &platform).unwrap();
    times.time("review: the findings and the group size", || advisor.review(kernel, &advice, &platform));
}

impl Times {
    fn time<T>(&mut self, job: &'static str, work: impl FnOnce() -> T) -> T {
        let mut result = None;
        let taken = seconds(|| result = Some(work()));
        self.jobs.entry(job).or_default().push([taken, taken / self.yardstick]);
        result.unwrap()
    }

    fn table(&self) -> Table {
        let mut table = Table::new(["Job", "Median, ms", "95th percentile, ms", "Median, C", "95th percentile, C"]);
        for (job, times) in &self.jobs {
            let at = |share: f64, column: usize| quantile(times.iter().map(|time| time[column]), share);
            let in_milliseconds = [0.5, 0.95].map(|share| format!("{:.3}", 1e3 * at(share, 0)));
            let in_yardsticks = [0.5, 0.95].map(|share| format!("{:.4}", at(share, 1)));
            table.row([job.to_string()].into_iter().chain(in_milliseconds).chain(in_yardsticks));
        }
        table
    }
}
