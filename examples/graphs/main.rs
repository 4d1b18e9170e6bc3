//! Rewrites five kernels for each schedule and group size, checks their results, and times every iteration.
//!
//! `cargo run --release --example graphs -- [mesh | power-law | FILE]`

mod algorithms;
mod host;
mod inputs;

use std::error::Error;

use algorithms::{ALGORITHMS, Algorithm, Outcome};
use host::{Host, rewrite};
use inputs::Graph;
use itertools::{Itertools, iproduct};
use kerncast::balance::{Matrix, utilisation};
use kerncast::rewrite::balance::{Request, Schedule};
use kerncast::table::Table;
use strum::VariantArray;

const WARP: u32 = 32;
const GROUP_SIZES: [u32; 3] = [64, 128, 256];

fn main() -> Result<(), Box<dyn Error>> {
    let graph = match std::env::args().nth(1).as_deref() {
        Some("mesh") => Graph::mesh(128),
        Some("power-law") | None => Graph::power_law(100_000, 500_000),
        Some(path) => {
            let matrix = Matrix::parse(&std::fs::read_to_string(path)?)?;
            Graph::new(matrix.rows().max(matrix.columns as usize), matrix.entries)
        }
    };
    let host = Host::open();
    println!(
        "{} vertices and {} edges on {}. Times are in milliseconds.",
        graph.vertices(),
        graph.matrix.edges(),
        host.name
    );
    ALGORITHMS.iter().for_each(|algorithm| println!("\n{}\n\n{}", algorithm.name, compare(&host, algorithm, &graph)));
    Ok(())
}

/// A row for each iteration, with its utilisation and its time at each group size under each schedule.
fn compare(host: &Host, algorithm: &Algorithm, graph: &Graph) -> Table {
    let plain = (algorithm.in_rust)(graph);
    let run = |(&schedule, size)| {
        let mut launcher =
            host.build(rewrite(algorithm.source, Request::new(schedule, WARP, size, Some(graph.matrix.edges()))));
        launcher.reserve(graph.vertices());
        // In the first run, the driver compiles.
        let [_, outcome] = [(); 2].map(|()| (algorithm.on_device)(&launcher, graph));
        assert!(plain.matches(&outcome), "{schedule} gives another result");
        outcome
    };
    let outcomes = iproduct!(Schedule::VARIANTS, GROUP_SIZES).map(run).collect_vec();
    let sizes = GROUP_SIZES.iter().join(" / ");
    let schedules = Schedule::VARIANTS.iter().map(|schedule| format!("{schedule}, {sizes}"));
    let mut table = Table::new(["Iteration".into(), "Rows".into(), "Plain Rust".into()].into_iter().chain(schedules));
    let count = outcomes.iter().map(|outcome| outcome.iterations.len()).max().unwrap_or(0);
    for iteration in (0..count).map(Some).chain([None]) {
        let time = |outcome: &Outcome| {
            let wanted =
                outcome.iterations.iter().enumerate().filter(|(index, _)| iteration.is_none_or(|own| own == *index));
            format!("{:.2}", 1e3 * wanted.fold(0.0, |sum, (_, (seconds, _))| sum + seconds))
        };
        let rows_of = |outcome: &Outcome| {
            iteration
                .and_then(|index| outcome.iterations.get(index))
                .map(|(_, frontier)| frontier.as_ref().map_or(graph.matrix.clone(), |frontier| graph.rows_of(frontier)))
        };
        let cells = Schedule::VARIANTS.iter().zip(outcomes.chunks(GROUP_SIZES.len())).map(|(&schedule, same)| {
            let used = rows_of(&same[0])
                .map_or(String::new(), |rows| format!(" at {:.0}%", 100.0 * utilisation(&rows, schedule, WARP)));
            same.iter().map(time).join(" / ") + &used
        });
        let name = iteration.map_or("all".into(), |index| (index + 1).to_string());
        let rows = rows_of(&outcomes[0]).map_or(String::new(), |rows| rows.rows().to_string());
        table.row([name, rows, time(&plain)].into_iter().chain(cells));
    }
    table
}
