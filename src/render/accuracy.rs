//! The time model's scores as tables, and predicted against measured times as a chart.

use std::fmt::Write;

use itertools::Itertools;
use svg::Node;
use svg::node::element::{Circle, Line};

use super::chart::{label, sheet};
use super::table::Table;
use super::terminal::plain;
use super::units;
use crate::train::TimeEvaluation;
use crate::train::accuracy::{FittedTable, Foresight, Scores};
use crate::train::dataset::tuning_spaces::TuningFailure;

const SHOWN_MISSES: usize = 5;
const PANEL: f64 = 220.0;
const LONE_PANEL: f64 = 400.0;
const MARGIN: f64 = 64.0;
const COLUMNS: usize = 4;

pub fn scores_table(sets: &[Scores]) -> String {
    let mut table = Table::new(["Set", "Launches", "Median error", "Within 2×", "Rank correlation", "First", "Ten"]);
    for set in sets {
        let [first, ten] =
            set.picks().map(|pick| if set.is_tuning_space { format!("{pick:.2}") } else { String::new() });
        table.row([
            plain(&set.name),
            set.count().to_string(),
            format!("{:.0}%", 100.0 * set.median_error()),
            format!("{:.0}%", 100.0 * set.share_within(2.0)),
            format!("{:.2}", set.rank_correlation()),
            first,
            ten,
        ]);
    }
    table.to_string()
}

/// The model's scores beside the estimate's. With several seeds, each figure is their mean.
pub fn time_report(evaluation: &TimeEvaluation, details: bool) -> String {
    let columns =
        ["Set", "Launches", "Times of", "Median error", "Within 2×", "Rank correlation", "First", "Ten", "In interval"];
    let mut table = Table::new(columns);
    for (estimated, learned) in &evaluation.sets {
        for (source, seeds) in [("estimate", std::slice::from_ref(estimated)), ("model", learned)] {
            let mean = |figure: &dyn Fn(&Scores) -> f64| seeds.iter().map(figure).sum::<f64>() / seeds.len() as f64;
            let percent = |figure: &dyn Fn(&Scores) -> f64| format!("{:.1}%", 100.0 * mean(figure));
            let pick = |tried: usize| format!("{:.2}", mean(&|scores| scores.picks()[tried]));
            let [first, ten] = [0, 1].map(|tried| if estimated.is_tuning_space { pick(tried) } else { String::new() });
            table.row([
                plain(&estimated.name),
                estimated.count().to_string(),
                source.into(),
                percent(&Scores::median_error),
                percent(&|scores| scores.share_within(2.0)),
                format!("{:.2}", mean(&Scores::rank_correlation)),
                first,
                ten,
                if source == "model" { percent(&Scores::coverage) } else { String::new() },
            ]);
        }
    }
    let mut report = table.to_string();
    for (_, learned) in evaluation.sets.iter().filter(|(set, _)| details && !set.is_tuning_space) {
        report += &format!("\n{}", largest_misses(&learned[0], SHOWN_MISSES));
    }
    report
}

pub fn foresight_table(outcomes: &[Foresight]) -> String {
    let mut table = Table::new(["Configurations that", "Sampled", "Said to be unable to run"]);
    for outcome in outcomes {
        let words = match outcome.failure {
            None => "ran",
            Some(TuningFailure::Build) => "failed to build",
            Some(TuningFailure::Run) => "failed to launch",
        };
        table.row([words.into(), outcome.count.to_string(), outcome.ruled_out.to_string()]);
    }
    table.to_string()
}

/// The launches that are off by the largest factors, with each kernel once.
pub fn largest_misses(set: &Scores, count: usize) -> String {
    let mut table = Table::new([&*plain(&set.name), "Device", "Predicted", "Measured"]);
    let worst_first = set.launches.iter().sorted_by(|a, b| b.factor().total_cmp(&a.factor()));
    for launch in worst_first.unique_by(|launch| &launch.name).take(count) {
        let [predicted, measured] = [launch.predicted, launch.measured].map(units::seconds);
        table.row([plain(&launch.name), plain(&launch.device), predicted, measured]);
    }
    table.to_string()
}

/// The fitted constants, as the lines of each architecture's or driver's file.
pub fn fitted_tables(tables: &[FittedTable]) -> String {
    let mut text = String::new();
    for table in tables {
        _ = writeln!(text, "\n# {}.toml\n[fitted]", table.file);
        for (name, value) in &table.constants {
            let rounded: f64 = format!("{value:.2e}").parse().expect("a printed number parses");
            _ = writeln!(text, "{:36}# fitted", format!("{name} = {rounded:?}"));
        }
    }
    text
}

/// A panel for each set, on logarithmic axes.
pub fn accuracy_chart(sets: &[Scores]) -> String {
    let side = if sets.len() == 1 { LONE_PANEL } else { PANEL };
    let pitch = side + MARGIN;
    let width = MARGIN + pitch * sets.len().min(COLUMNS) as f64;
    let height = MARGIN + pitch * sets.len().div_ceil(COLUMNS) as f64;
    let title = "Predicted (up) against measured (right). Dashes are 2× off.";
    let mut chart = sheet(width, height, title);
    for (index, set) in sets.iter().enumerate() {
        let corner = [index % COLUMNS, index / COLUMNS].map(|place| MARGIN + pitch * place as f64);
        add_panel(&mut chart, set, corner, side);
    }
    format!("{chart}\n")
}

fn add_panel(chart: &mut svg::Document, set: &Scores, [left, top]: [f64; 2], side: f64) {
    let Some((shortest, longest)) = set.launches.iter().map(|launch| launch.measured).minmax().into_option() else {
        return;
    };
    let first = (shortest / 2.0).log10().floor();
    let last = (longest * 2.0).log10().ceil();
    let along = |power: f64| side * ((power - first) / (last - first)).clamp(0.0, 1.0);
    let place = |measured: f64, predicted: f64| [left + along(measured), top + side - along(predicted)];

    chart.append(label(&set.name, [left, top - 8.0], "start").set("font-weight", "bold"));
    for power in (first as i32..=last as i32).map(f64::from) {
        chart.append(line(place(power, first), place(power, last), "#e4e4e4"));
        chart.append(line(place(first, power), place(last, power), "#e4e4e4"));
    }
    for power in [first, last] {
        let words = units::seconds(10_f64.powf(power));
        chart.append(label(&words, [left + along(power), top + side + 16.0], "middle"));
        chart.append(label(&words, [left - 6.0, top + side - along(power) + 4.0], "end"));
    }
    let twice = 2_f64.log10();
    chart.append(line(place(first, first), place(last, last), "#555"));
    chart.append(line(place(first + twice, first), place(last, last - twice), "#555").set("stroke-dasharray", "3 3"));
    chart.append(line(place(first, first + twice), place(last - twice, last), "#555").set("stroke-dasharray", "3 3"));
    for launch in &set.launches {
        let [x, y] = place(launch.measured.log10(), launch.predicted.log10()).map(|at| format!("{at:.1}"));
        chart.append(Circle::new().set("cx", x).set("cy", y).set("r", 2).set("fill", "#2166ac66"));
    }
}

fn line([x1, y1]: [f64; 2], [x2, y2]: [f64; 2], colour: &str) -> Line {
    let ends = [("x1", x1), ("y1", y1), ("x2", x2), ("y2", y2)];
    ends.into_iter().fold(Line::new().set("stroke", colour), |line, (name, at)| line.set(name, at as f32))
}
