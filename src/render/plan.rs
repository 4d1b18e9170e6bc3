//! The answer of `plan`, for a terminal.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::phrases::{self, Field};
use super::prediction::platform_line;
use super::table::Table;
use super::terminal::{BOLD, VERDICT, fields, plain};
use super::units;
use crate::app::Planned;
use crate::wire::PlanResponse;

/// More steps and copies than this are left to `--json` and the chart.
const SHOWN_ROWS: usize = 60;

/// Writes a time with its unit.
pub(super) type TimeFormat = fn(f64) -> String;

/// A step or a copy.
struct Event {
    name: String,
    place: String,
    start: f64,
    finish: f64,
}

pub fn plan(planned: &Planned) -> String {
    let response = PlanResponse::from(planned);
    let time = time_format(planned);
    let mut text = response.platform.as_ref().map_or(String::new(), |platform| platform_line(platform) + "\n");
    text += &format!("{BOLD}The plan finishes after{BOLD:#} {VERDICT}{}{VERDICT:#}\n\n", time(response.makespan));
    text += &format!("{}\n{}", events(&response, time), placements(&response, time));
    let mut notes = streams(&response, time);
    notes.extend(phrases::under_one_label("assumed", response.assumptions.iter().take(SHOWN_ROWS).cloned()));
    notes.extend(response.warnings.iter().take(SHOWN_ROWS).map(|warning| ("warning", warning.clone())));
    if !notes.is_empty() {
        text += &format!("\n{}", fields(notes));
    }
    text
}

pub(super) fn time_format(planned: &Planned) -> TimeFormat {
    if planned.is_in_seconds { units::seconds } else { units::significant }
}

fn events(response: &PlanResponse, time: TimeFormat) -> String {
    let mut events = Vec::new();
    for task in &response.tasks {
        events.push(Event {
            name: task.name.clone(),
            place: task.device.clone(),
            start: task.start,
            finish: task.finish,
        });
    }
    for copy in &response.transfers {
        let place = format!("{} → {}", copy.from, copy.to);
        events.push(Event { name: format!("copy {}", copy.data), place, start: copy.start, finish: copy.finish });
    }
    events.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut table = Table::new(["Step", "Where", "Start", "Finish"]);
    for event in events.iter().take(SHOWN_ROWS) {
        table.row([plain(&event.name), plain(&event.place), time(event.start), time(event.finish)]);
    }
    match events.len().saturating_sub(SHOWN_ROWS) {
        0 => table.to_string(),
        hidden => format!("{table}and {hidden} more, which --json and --gantt show\n"),
    }
}

fn placements(response: &PlanResponse, time: TimeFormat) -> Table {
    let measured_heading = response.measured.map(|_| "Measured");
    let mut table = Table::new(["Placement", "Finish", "Beside the plan"].into_iter().chain(measured_heading));
    let mut add = |name: &str, makespan: f64, measured: Option<f64>| {
        // Both may be zero.
        let ratio = if makespan == response.makespan { 1.0 } else { makespan / response.makespan };
        table.row([plain(name), time(makespan), format!("{ratio:.2}×")].into_iter().chain(measured.map(time)));
    };
    add("the plan", response.makespan, response.measured);
    for other in &response.alternatives {
        add(&other.name, other.makespan, other.measured);
    }
    table
}

fn streams(response: &PlanResponse, time: TimeFormat) -> Vec<Field> {
    let Some(streams) = &response.stream else { return Vec::new() };
    let mut lines = Vec::new();
    for (label, split) in [("stream", &streams.balanced), ("naive", &streams.naive)] {
        lines.push((
            label,
            format!("a repeat every {}, {:.2}× as fast as one device", time(split.period), split.speedup),
        ));
        let mut stages_by_device = BTreeMap::<&str, Vec<&str>>::new();
        for (stage, device) in &split.devices {
            stages_by_device.entry(device).or_default().push(stage);
        }
        lines.extend(
            stages_by_device
                .into_iter()
                .map(|(device, stages)| ("", format!("{device}: {}", stages.iter().join(", ")))),
        );
    }
    lines
}
