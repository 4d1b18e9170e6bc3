//! The command line. Each command turns its flags into a call of one use case, and prints the result.

mod accuracy;
mod balance;
mod calibrate;
mod check;
mod coarsen;
mod datasets;
mod devices;
mod explain;
mod flags;
mod graph;
mod import;
mod licences;
mod logs;
mod lsp;
mod measure;
mod output;
mod plan;
mod platforms;
mod predict;
mod rank;
mod record;
mod report;
mod serve;
mod several_platforms;
mod shell_files;
mod space;
mod train;
mod tune;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::app::{Error, WORKER_COMMAND, run_worker};
use crate::machine::probe::{PROBE_COMMAND, run_probe};

/// Tells how long an OpenCL, CUDA or HIP kernel will take, where to run it and what to change, without running it.
#[derive(Parser)]
#[command(name = "kerncast", version)]
#[command(mut_subcommands(space::allow_formulas))]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Give each kernel's time, the faster device, and what to change
    Predict(predict::Predict),
    /// Show the cost of each line, the bottleneck, and the size at which the GPU wins
    Explain(explain::Explain),
    /// Order the values of macros and launch sizes by their predicted times
    Rank(rank::Rank),
    /// Fail where a kernel is slower than in a baseline, or has a new finding
    Check(check::Check),
    /// Print the graphs that the model reads
    Graph(graph::Graph),
    /// Merge several work-items into one, and give the new launch
    Coarsen(coarsen::Coarsen),
    /// Choose a schedule for an irregular loop over a matrix or a graph, and rewrite the kernel for it
    Balance(balance::Balance),
    /// Run an OpenCL program unchanged, and write what it launches and copies
    Record(record::Record),
    /// Show how a recorded program would run on any hardware
    Report(report::Report),
    /// Place a pipeline of kernels, a task graph or a recording on devices
    Plan(plan::Plan),
    /// Time a kernel on each device at the most promising factors, or with the most promising values
    Tune(tune::Tune),
    /// Calibrate, measure and fine-tune for this machine, and install the result if it helps
    Adapt(measure::Adapt),
    /// Profile this machine's OpenCL devices, and write a platform file
    Calibrate(calibrate::Calibrate),
    /// Time kernels on this machine, into a file that `train` reads
    Measure(measure::Measure),
    /// Add the times in a cache file of Kernel Tuner to a file of measurements
    Import(import::Import),
    /// List or search the known hardware, or print one platform as a file to edit
    Platforms(platforms::Platforms),
    /// List or download the public measurements
    Datasets(datasets::Datasets),
    /// Train a model and write its bundle
    Train(train::Train),
    /// Cross-validate a recipe
    Evaluate(train::Evaluate),
    /// Compare the time model with measured times, or fit its constants
    Accuracy(accuracy::Accuracy),
    /// Run the HTTP service
    Serve(serve::Serve),
    /// Run the language server, on standard input and output
    Lsp(lsp::Lsp),
    /// Write the manual pages, and completions for bash, zsh and fish
    ShellFiles(shell_files::ShellFiles),
    /// Print the licences of the code that kerncast bundles
    #[command(alias = "licenses")]
    Licences,
}

pub fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(role) if role == WORKER_COMMAND => return finish_as_helper(run_worker()),
        Some(role) if role == PROBE_COMMAND => return finish_as_helper(run_probe()),
        _ => {}
    }
    let command = Arguments::parse().command;
    // The service writes its own logs, as JSON.
    if !matches!(command, Command::Serve(_)) {
        logs::start();
    }
    output::finish(match command {
        Command::Predict(predict) => predict.run(),
        Command::Explain(explain) => explain.run(),
        Command::Import(import) => import.run(),
        Command::Rank(rank) => rank.run(),
        Command::Check(check) => check.run(),
        Command::Graph(graph) => graph.run(),
        Command::Coarsen(coarsen) => coarsen.run(),
        Command::Balance(balance) => balance.run(),
        Command::Record(record) => record.run(),
        Command::Report(report) => report.run(),
        Command::Plan(plan) => plan.run(),
        Command::Tune(tune) => tune.run(),
        Command::Adapt(adapt) => adapt.run(),
        Command::Calibrate(calibrate) => calibrate.run(),
        Command::Measure(measure) => measure.run(),
        Command::Platforms(platforms) => platforms.run(),
        Command::Datasets(datasets) => datasets.run(),
        Command::Train(train) => train.run(),
        Command::Evaluate(evaluate) => evaluate.run(),
        Command::Accuracy(accuracy) => accuracy.run(),
        Command::Serve(serve) => serve.run(),
        Command::Lsp(lsp) => lsp.run(),
        Command::ShellFiles(files) => files.run(Arguments::command()),
        Command::Licences => licences::run(),
    })
}

fn finish_as_helper(outcome: std::io::Result<()>) -> ExitCode {
    output::finish(outcome.map_err(|error| Error::Unavailable(error.to_string()).into()))
}
