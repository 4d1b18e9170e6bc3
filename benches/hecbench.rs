//! Answers each CUDA kernel of HeCBench at its true launch, and holds its flops against the profiler's.
//! Run `kerncast datasets fetch`, and then `cargo bench --bench hecbench -- [PART OF A PROGRAM'S NAME]`.
//! If `FLOPBENCH_CODE` names FLOPBench's `explorer-programs` folder, the registers are held against its compiled code too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use kerncast::advisor::{Assessment, Counts, Limits, Operation, WorkerPool};
use kerncast::internals::system::files::cache_folder;
use kerncast::internals::train::dataset::hecbench::{self, HecbenchRow};
use kerncast::internals::workload::Basis;
use kerncast::table::Table;
use kerncast::{Advisor, Error, Platform};
use rayon::prelude::*;

const TOLERANCE: f64 = 0.05;

fn main() -> Result<(), Error> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let data = std::env::var_os("KERNCAST_DATA").map_or_else(|| cache_folder().join("data"), PathBuf::from);
    let mut rows = hecbench::read(&data)?;
    rows.retain(|row| row.program.contains(&wanted));

    // In workers, a source that crashes the compiler or exceeds a limit fails alone, as it does for a user.
    let program = Path::new(env!("CARGO_BIN_EXE_kerncast"));
    let workers = WorkerPool::new(program, rayon::current_num_threads(), Limits::default());
    let advisor = Advisor::default().with_workers(Arc::new(workers));
    let outcomes: Vec<_> = rows.par_iter().map(|row| answer(&advisor, row)).collect();

    let mut answered = Vec::new();
    let mut registers = Vec::new();
    for (row, outcome) in rows.iter().zip(outcomes) {
        match outcome {
            Ok(Assessment { counts, estimate, .. }) => {
                let estimated = estimate.target().resources.map(|resources| f64::from(resources.registers));
                registers.extend(estimated.zip(compiled_registers(row)));
                answered.push((row, counts));
            }
            Err(error) => println!("refused {} {}: {error}", row.program, row.kernel),
        }
    }
    let comparable = answered.iter().filter(|(_, counts)| is_comparable(counts)).collect_vec();
    let misses = comparable.iter().filter(|(row, counts)| !is_close(flops(counts), measured_flops(row))).collect_vec();
    let mut table = Table::new(["Program", "Kernel", "Counted flops", "Measured flops", "Branches on data"]);
    for (row, counts) in &misses {
        table.row([
            row.program.clone(),
            row.kernel.clone(),
            format!("{:.0}", flops(counts)),
            format!("{:.0}", measured_flops(row)),
            counts.assumed_branches.len().to_string(),
        ]);
    }
    println!("\n{table}");

    println!("Answered: {}", share(answered.len(), rows.len()));
    println!("Of those with no math calls, divisions or assumed trips:");
    println!("  flops within 5%: {}", share(comparable.len() - misses.len(), comparable.len()));
    let with_flops = comparable.iter().filter(|(row, _)| measured_flops(row) > 0.0).count();
    let missed_with_flops = misses.iter().filter(|(row, _)| measured_flops(row) > 0.0).count();
    println!("  the same, where any flop was measured: {}", share(with_flops - missed_with_flops, with_flops));
    if !registers.is_empty() {
        let close = registers.iter().filter(|(estimated, compiled)| (estimated / compiled - 1.0).abs() <= 0.25);
        println!("Registers within 25% of NVIDIA's compiler, for the A100: {}", share(close.count(), registers.len()));
    }
    Ok(())
}

/// From the head of the kernel's listing.
fn compiled_registers(row: &HecbenchRow) -> Option<f64> {
    let file = Path::new(&std::env::var_os("FLOPBENCH_CODE")?).join(format!("{}.json", row.program));
    let program: serde_json::Value = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    let symbol = row.source.kernel.as_ref()?;
    let listings = &program["kernels"][symbol]["sass_code"]["sm_80"];
    let (_, rest) = listings.get(symbol).unwrap_or(listings).as_str()?.split_once("SHI_REGISTERS=")?;
    rest.split('"').next()?.parse().ok()
}

fn answer(advisor: &Advisor, row: &HecbenchRow) -> Result<Assessment, Error> {
    let platform = Platform::named("a100")?;
    let analysis = advisor.analyze_for(&row.source, &platform)?;
    Ok(advisor.advise_kernel(&analysis.kernels[0], &row.launch, &platform)?.workload)
}

/// The profiler also counts the flops inside math calls and divisions, which the source does not show.
fn is_comparable(counts: &Counts) -> bool {
    let has_assumed_trips = counts.loops.iter().any(|found| found.entries > 0.0 && found.basis == Basis::Assumed);
    let divisions = counts.total.sum(&[Operation::Division, Operation::DoubleDivision]);
    counts.total.math_calls() == 0.0 && divisions == 0.0 && !has_assumed_trips
}

fn flops(counts: &Counts) -> f64 {
    counts.total.sum(&[Operation::Single, Operation::Double])
}

/// The median over the devices, whose compilers differ a little.
fn measured_flops(row: &HecbenchRow) -> f64 {
    let by_device = row.profiles.iter().map(|profile| profile.single_flops + profile.double_flops);
    by_device.sorted_by(f64::total_cmp).nth(row.profiles.len() / 2).expect("each launch ran on a device")
}

fn is_close(counted: f64, measured: f64) -> bool {
    (counted - measured).abs() <= TOLERANCE * measured
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole}, {:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
