//! The time model's error on measured launches of the corpus, beside a plain roofline's.
//! Run it with `cargo bench --bench estimate -- [MEASUREMENTS]`.

use std::path::PathBuf;

use itertools::Itertools;
use kerncast::internals::analysis::extract;
use kerncast::internals::hardware::DeviceTime;
use kerncast::internals::machine::measurements::Measurements;
use kerncast::internals::train::dataset::corpus::families;
use kerncast::internals::workload::FullLaunch;
use kerncast::table::Table;

const SHORTEST_SECONDS: f64 = 1e-3;

fn main() -> Result<(), String> {
    let file = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let file = file
        .map_or(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("datasets/measurements/epyc-pocl.jsonl"), PathBuf::from);
    let measurements = Measurements::read(&[file]).map_err(|error| error.to_string())?;
    let kernels = measurements
        .programs
        .iter()
        .map(|(id, program)| (id, extract(&program.source()).unwrap().kernels))
        .collect::<std::collections::HashMap<_, _>>();
    // The model was developed on every other kernel of the corpus.
    let developed_on =
        families().into_iter().flat_map(|family| family.kernels).step_by(2).map(|kernel| kernel.name).collect_vec();

    let mut table = Table::new(["Device", "Kernels", "Launches", "Estimate", "Median error", "Rank correlation"]);
    for (device, held_out) in measurements.devices.values().cartesian_product([true, false]) {
        let rows = measurements.rows.iter().filter(|row| {
            row.factor == 1 && row.device == device.name && developed_on.contains(&row.case.kernel) != held_out
        });
        let times = rows.filter_map(|row| {
            let summary = &kernels[&row.case.source].iter().find(|kernel| kernel.name == row.case.kernel)?.summary;
            let counts = summary.count(&FullLaunch::new(summary, &row.case.launch()));
            let roofline =
                (counts.total.flops() / device.rates.single).max(counts.total.global_bytes() / device.memory.bandwidth);
            Some([row.timing()?.kernel, DeviceTime::new(device, summary, &counts).kernel(), roofline])
                .filter(|times| times[0] > SHORTEST_SECONDS)
        });
        let times = times.collect_vec();
        for (column, name) in [(1, "kerncast"), (2, "roofline")].into_iter().filter(|_| !times.is_empty()) {
            let errors = times
                .iter()
                .map(|times| (times[column] / times[0] - 1.0).abs())
                .sorted_by(f64::total_cmp)
                .collect_vec();
            let (median, correlation) = (
                format!("{:.1}%", 100.0 * errors[errors.len() / 2]),
                format!("{:.3}", rank_correlation(&times, column)),
            );
            let kernels = if held_out { "held out" } else { "developed on" };
            table.row([device.name.clone(), kernels.into(), times.len().to_string(), name.into(), median, correlation]);
        }
    }
    println!("{table}");
    Ok(())
}

/// Spearman's, between the first column and another.
fn rank_correlation(times: &[[f64; 3]], column: usize) -> f64 {
    let rank = |row: &[f64; 3], column: usize| times.iter().filter(|other| other[column] < row[column]).count() as f64;
    let (squares, count) =
        (times.iter().map(|row| (rank(row, 0) - rank(row, column)).powi(2)).sum::<f64>(), times.len() as f64);
    1.0 - 6.0 * squares / (count * (count * count - 1.0))
}
