//! The results of `tune`, `measure` and `adapt`, for a terminal.

use std::path::Path;

use itertools::Itertools;

use super::table::Table;
use super::terminal::{BOLD, VERDICT, plain};
use super::units;
use crate::app::{AdaptedModel, MeasureTally, installed};
use crate::train::{Adaptation, CoarseningScores, MappingScores, TimeScores};
use crate::wire::TunedKernel;

pub fn tuning(kernel: &TunedKernel) -> String {
    let mut table = Table::new(["Device", "Factor", "Kernel", "Spread", "In all", "Output"]);
    for trial in &kernel.trials {
        let output = match &trial.problem {
            Some(problem) => plain(problem),
            None if trial.factor == 1 => "the reference".into(),
            None => "matches".into(),
        };
        table.row([
            plain(&trial.device),
            trial.factor.to_string(),
            trial.kernel_seconds.map(units::seconds).unwrap_or_default(),
            trial.spread.map(|spread| format!("{:.0}%", 100.0 * spread)).unwrap_or_default(),
            trial.seconds.map(units::seconds).unwrap_or_default(),
            output,
        ]);
    }
    let sizes = format!("global size {}, local size {}", kernel.global.iter().join(","), kernel.local.iter().join(","));
    let mut text = format!("{BOLD}{}{BOLD:#}  {sizes}\n{table}", plain(&kernel.name));
    if let Some(winner) = &kernel.winner {
        let choice = format!("{} ×{}", plain(&winner.device), winner.factor);
        let along = if winner.factor > 1 { format!(" along dimension {}", kernel.dimension) } else { String::new() };
        text += &format!("  winner     {VERDICT}{choice}{VERDICT:#}{along}\n");
    }
    let predicted = &kernel.predicted;
    let device = predicted.device.to_uppercase();
    text + &format!("  predicted  {device} ×{} on {}\n", predicted.factor, plain(&predicted.platform))
}

pub fn tally(file: &Path, MeasureTally { earlier, timed, failed, refused }: MeasureTally) -> String {
    format!(
        "{}: {timed} timed, {failed} failed, {refused} factors not applicable, {earlier} there already\n",
        file.display()
    )
}

pub fn adaptation(adaptation: &Adaptation) -> String {
    let mut text = format!("\n{}\n", time_scores(&adaptation.times));
    for scores in &adaptation.coarsening {
        text += &format!("{}\n", coarsening_scores(scores));
    }
    if let Some(scores) = &adaptation.mapping {
        text += &format!("{}\n", mapping_scores(scores));
    }
    let [before, after] = adaptation.slowdowns().map(|slowdown| 100.0 * (slowdown - 1.0));
    text + &format!("Wrong choices cost {before:.1}% more time before, and {after:.1}% after.\n")
}

pub fn adapted_model(outcome: &AdaptedModel) -> String {
    match outcome {
        AdaptedModel::SavedIn(folder) => format!("The adapted model is in {}.\n", folder.display()),
        AdaptedModel::Installed => format!(
            "This machine is now the default platform. To undo that, remove platform.toml and model from {}.\n",
            installed::folder().display()
        ),
        AdaptedModel::Discarded => "That is no better, so nothing is installed.\n".into(),
    }
}

fn time_scores(devices: &[TimeScores]) -> Table {
    let mut table = Table::new(["Median error of the times", "Held-out launches", "Before", "Adapted"]);
    for scores in devices {
        let [before, after] = scores.errors.map(|error| format!("{:.0}%", 100.0 * error));
        table.row([plain(&scores.device), scores.launches.to_string(), before, after]);
    }
    table
}

fn coarsening_scores(scores: &CoarseningScores) -> Table {
    let title = format!("Coarsening on {}, {} held-out launches", plain(&scores.device), scores.launches);
    let mut table = Table::new([&title, "Speed-up", "Of perfect"]);
    for (name, speedup) in [
        ("the model before", scores.before),
        ("the adapted model", scores.after),
        (&format!("the best constant factor, {}", scores.best_constant_factor), scores.best_constant),
        ("tune with two trials", scores.two_trials),
        ("trying 1 and 2", scores.one_and_two),
        ("trying all six", scores.perfect),
    ] {
        table.row([name.into(), format!("{speedup:.3}"), format!("{:.1}%", 100.0 * speedup / scores.perfect)]);
    }
    table
}

fn mapping_scores(scores: &MappingScores) -> Table {
    let mut table = Table::new([&format!("Device, {} held-out launches", scores.launches), "Right", "Of perfect"]);
    for (index, name) in ["the model before", "the adapted model"].into_iter().enumerate() {
        let accuracy = format!("{:.1}%", 100.0 * scores.accuracies[index]);
        table.row([name.into(), accuracy, format!("{:.1}%", 100.0 / scores.slowdowns[index])]);
    }
    table
}
