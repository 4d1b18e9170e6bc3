//! `plan` on generated task graphs and `balance` on generated matrices, at sizes ten times apart.

use std::fmt::Write;
use std::process::Command;

use itertools::{Itertools, iproduct};
use kerncast::balance::{EdgeCost, Matrix, Model};
use kerncast::internals::plan::pipeline::plan_graph;
use kerncast::internals::plan::task_graph::TaskGraph;
use kerncast::internals::system::deadline::Deadline;
use kerncast::table::Table;
use rand::{RngExt, SeedableRng};

use crate::running::{BINARY, Server, peak_megabytes, run, seconds};
use crate::task_graphs::{Judge, KINDS, generate};

pub fn report_plans() {
    // The search was tuned on seeds below 100.
    let generated = |tasks: usize, seeds: u64| {
        iproduct!(KINDS.into_iter().zip(0..), 0..seeds)
            .map(|((kind, first), seed)| generate(kind, tasks, 1000 + first + seed))
            .collect_vec()
    };
    let folder = std::env::var_os("KERNCAST_DATA")
        .and_then(|data| std::fs::read_dir(std::path::Path::new(&data).join("task-graphs")).ok());
    let public = folder
        .into_iter()
        .flatten()
        .map(|entry| serde_json::from_slice(&std::fs::read(entry.unwrap().path()).unwrap()).unwrap());
    let small = generated(12, 12).into_iter().filter(|graph| graph.task_graph.tasks.len() <= 12).collect();
    let sets = [
        ("public", public.collect()),
        ("up to 12 tasks", small),
        ("50 tasks", generated(50, 6)),
        ("200 tasks", generated(200, 3)),
        ("1,000 tasks", generated(1000, 1)),
        ("10,000 tasks", generated(10_000, 1)),
    ];
    let server = Server::start();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut table = Table::new([
        "Graphs",
        "Count",
        "Over HEFT",
        "RHOP alone",
        "Over the optimum",
        "Slowest: library, s",
        "Command, s",
        "HTTP, s",
        "MB",
    ]);
    for (name, graphs) in sets.into_iter().filter(|(_, graphs)| !graphs.is_empty()) {
        let figures = graphs.iter().map(judge).collect_vec();
        let mean = |index: usize| (figures.iter().map(|one| one[index].ln()).sum::<f64>() / figures.len() as f64).exp();
        let slowest = figures.iter().position_max_by(|a, b| a[3].total_cmp(&b[3])).unwrap();
        let (json, arguments) =
            (serde_json::to_string(&graphs[slowest]).unwrap(), ["plan", "--json", file.path().to_str().unwrap()]);
        std::fs::write(&file, &json).unwrap();
        let times = [
            figures[slowest][3],
            seconds(|| run(Command::new(BINARY).args(arguments))),
            seconds(|| server.post("/plan", &json)),
        ];
        let ratios =
            [0, 1, 2].map(|index| if mean(index).is_nan() { String::new() } else { format!("{:.4}", mean(index)) });
        let cells = [name.into(), graphs.len().to_string()]
            .into_iter()
            .chain(ratios)
            .chain(times.map(|time| format!("{time:.2}")));
        table.row(cells.chain(peak_megabytes(&arguments).map(|megabytes| format!("{megabytes:.0}"))));
    }
    println!("Plans: their lengths in geometric mean, and their times\n\n{table}");
}

/// The plan and RHOP over HEFT, the plan over the optimum, and the seconds of planning.
fn judge(graph: &TaskGraph) -> [f64; 4] {
    let judge = Judge::new(graph);
    let mut planned = None;
    let taken = seconds(|| planned = plan_graph(graph, &Deadline::NONE).ok());
    let comparison = planned.unwrap();
    let heft = judge.heft();
    let plan = &comparison.plan.schedule;
    let rhop = &comparison.others.last().unwrap().schedule;
    judge
        .check(&plan.slots.iter().map(|slot| (slot.device, slot.start, slot.finish)).collect_vec(), plan.makespan)
        .unwrap();
    let optimum = if judge.tasks.len() <= 12 { judge.optimum(heft) } else { f64::NAN };
    [plan.makespan / heft, rhop.makespan / heft, plan.makespan / optimum, taken]
}

pub fn report_matrices() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let platform = kerncast::Platform::default();
    let mut table = Table::new(["Edges, in no order", "Format", "Library, s", "Command, s", "MB"]);
    for (edges, is_market) in iproduct!([100_000, 1_000_000, 10_000_000], [true, false]) {
        let rows = edges / 10;
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(edges);
        let mut text = if is_market {
            format!("%%MatrixMarket matrix coordinate pattern general\n{rows} {rows} {edges}\n")
        } else {
            String::new()
        };
        for _ in 0..edges {
            let row = (rows as f64 * random.random::<f64>().powi(3)) as u64 * 7919 % rows;
            writeln!(text, "{} {}", row + 1, random.random_range(1..=rows)).unwrap();
        }
        std::fs::write(&file, &text).unwrap();
        let compare = || {
            Model {
                matrix: &Matrix::parse(&text).unwrap(),
                device: platform.target(),
                warp: 32,
                edge: EdgeCost::default(),
            }
            .compare(None)
        };
        let arguments = ["balance", "--matrix", file.path().to_str().unwrap()];
        let times =
            [seconds(compare), seconds(|| run(Command::new(BINARY).args(arguments)))].map(|time| format!("{time:.2}"));
        let cells =
            [edges.to_string(), if is_market { "Matrix Market" } else { "edge list" }.into()].into_iter().chain(times);
        table.row(cells.chain(peak_megabytes(&arguments).map(|megabytes| format!("{megabytes:.0}"))));
    }
    let rewrite = seconds(|| {
        run(Command::new(BINARY).args(["balance", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kernels/spmv.cl")]))
    });
    println!("Reading and modelling a matrix. The rewrite takes {:.0} ms.\n\n{table}", 1e3 * rewrite);
}
