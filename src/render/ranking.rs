//! The answers of `rank` and `tune --vary`, for a terminal.

use indexmap::IndexMap;
use itertools::Itertools;

use super::phrases::under_one_label;
use super::table::Table;
use super::terminal::{BOLD, fields, plain};
use super::units;
use crate::hardware::DeviceKind;
use crate::space::Values;
use crate::wire::{DroppedCandidate, RankResponse, TunedSpace};
use crate::words::counted;

/// The table has the first `shown` candidates.
pub fn ranking(response: &RankResponse, shown: usize) -> String {
    let RankResponse { kernel, platform, candidates, .. } = response;
    let best = &candidates[0];
    let mut table = table_of(&best.values, &["Time", "Slower", "Global size", "Local size"]);
    for (candidate, rank) in candidates.iter().take(shown).zip(1..) {
        let slower = 100.0 * (candidate.time.seconds / best.time.seconds - 1.0);
        table.row(cells(rank, &candidate.values).chain([
            units::seconds(candidate.time.seconds),
            if rank == 1 { String::new() } else { format!("{slower:.0}%") },
            candidate.global.iter().join(","),
            candidate.local.iter().join(","),
        ]));
    }

    let mut notes = vec![("ranked", coverage(response))];
    notes.extend(causes(&response.dropped).map(|cause| ("dropped", cause)));
    notes.extend(under_one_label("assumed", response.assumptions.iter().cloned()));
    notes.extend(response.warnings.iter().map(|warning| ("warning", warning.clone())));
    let device = platform.gpu.as_ref().filter(|_| response.device == DeviceKind::Gpu).unwrap_or(&platform.cpu);
    format!("{BOLD}{}{BOLD:#}  on {}\n{table}{}", plain(kernel), plain(device), fields(notes))
}

pub fn tuned_space(tuned: &TunedSpace) -> String {
    let mut table = table_of(&tuned.trials[0].values, &["Predicted", "Measured", "Spread", "Output"]);
    for trial in &tuned.trials {
        let output = match &trial.problem {
            Some(_) => "fails",
            None if trial.reference => "the reference",
            None => "matches",
        };
        table.row(cells(trial.rank, &trial.values).chain([
            units::seconds(trial.predicted_seconds),
            trial.seconds.map(units::seconds).unwrap_or_default(),
            trial.spread.map(|spread| format!("{:.0}%", 100.0 * spread)).unwrap_or_default(),
            output.into(),
        ]));
    }

    let mut notes = Vec::new();
    if let Some(winner) = &tuned.winner {
        let reference = tuned.trials.iter().find(|trial| trial.reference && trial.rank != winner.rank);
        let gain = reference.and_then(|reference| Some(reference.seconds? / winner.seconds?));
        let remark = gain.map_or("the reference".into(), |gain| format!("{gain:.2}× as fast as the reference"));
        notes.push(("winner", format!("{}  {remark}", winner.values)));
    }
    for trial in &tuned.trials {
        notes.extend(trial.problem.iter().map(|problem| ("failed", format!("{}: {problem}", trial.values))));
    }
    notes.push(("tried", format!("{} of {}", tuned.trials.len(), counted(tuned.ranked, "candidate"))));
    notes.extend(tuned.warnings.iter().map(|warning| ("warning", warning.clone())));
    format!("{BOLD}{}{BOLD:#}  on {}\n{table}{}", plain(&tuned.kernel), plain(&tuned.device), fields(notes))
}

/// A table with a column for the rank, one for each name, and then the `others`.
fn table_of(values: &Values, others: &[&str]) -> Table {
    let names = values.0.iter().map(|(name, _)| name.as_str());
    Table::new(["Rank"].into_iter().chain(names).chain(others.iter().copied()))
}

fn cells(rank: usize, values: &Values) -> impl Iterator<Item = String> {
    [rank.to_string()].into_iter().chain(values.0.iter().map(|(_, value)| plain(&value.to_string())))
}

fn coverage(response: &RankResponse) -> String {
    let ranked = counted(response.candidates.len(), "candidate");
    let done = format!("{ranked}, in {}", counted(response.compilations, "compilation"));
    match response.size {
        _ if !response.sampled => done,
        Some(size) => format!("{done}; the space has {size}, and --budget takes more of them"),
        None => format!("{done}; the space has too many to count, and --budget takes more of them"),
    }
}

/// A sentence for each cause, with its first candidate as the example.
fn causes(dropped: &[DroppedCandidate]) -> impl Iterator<Item = String> {
    let mut by_cause = IndexMap::new();
    for candidate in dropped {
        let (count, _) = by_cause.entry(candidate.cause).or_insert((0, candidate));
        *count += 1;
    }
    by_cause.into_values().map(|(count, DroppedCandidate { values, reason, .. })| match count {
        1 => format!("{values}: {reason}"),
        _ => format!("{count} such as {values}: {reason}"),
    })
}
