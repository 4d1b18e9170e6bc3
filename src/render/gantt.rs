//! A plan as a Gantt chart.

use indexmap::{IndexMap, IndexSet};
use svg::node::element::Title;
use svg::{Document, Node};

use super::chart::{self, COLOURS, LETTER_WIDTH, label};
use super::plan::{TimeFormat, time_format};
use crate::app::Planned;
use crate::plan::{Network, Problem, Schedule};

const WIDTH: f64 = 900.0;
const ROW_HEIGHT: f64 = 30.0;
const TOP: f64 = 44.0;
const TICKS: u32 = 5;
const COPY_COLOUR: &str = "#c9ced6";
const TICK_COLOUR: &str = "#e3e6ea";

struct Bar<'a> {
    name: &'a str,
    start: f64,
    finish: f64,
    colour: &'static str,
}

/// Where a moment lies across the chart.
struct TimeAxis {
    left: f64,
    makespan: f64,
    format: TimeFormat,
}

/// The chart has a row for each device, and then for each link that is used.
pub fn gantt(planned: &Planned) -> String {
    let schedule = &planned.comparison.plan.schedule;
    let rows = rows(&planned.comparison.problem, schedule);
    let longest_name = rows.keys().map(|name| name.chars().count()).max().unwrap_or(0);
    let axis = TimeAxis {
        left: 20.0 + LETTER_WIDTH * longest_name as f64,
        makespan: schedule.makespan,
        format: time_format(planned),
    };
    let bottom = TOP + ROW_HEIGHT * rows.len() as f64;
    let title = format!("The plan finishes after {}", (axis.format)(schedule.makespan));
    let mut sheet = chart::sheet(axis.left + WIDTH + 40.0, bottom + 32.0, &title);
    for tick in 0..=TICKS {
        let moment = schedule.makespan * f64::from(tick) / f64::from(TICKS);
        sheet.append(chart::rectangle([axis.x(moment), TOP - 4.0], [1.0, bottom - TOP + 8.0], TICK_COLOUR));
        sheet.append(label(&(axis.format)(moment), [axis.x(moment), bottom + 20.0], "middle"));
    }
    for (row, (name, bars)) in rows.iter().enumerate() {
        let top = TOP + ROW_HEIGHT * row as f64;
        sheet.append(label(name, [axis.left - 8.0, top + 19.0], "end"));
        for bar in bars {
            bar.draw(&mut sheet, &axis, top);
        }
    }
    format!("{sheet}\n")
}

fn rows<'a>(problem: &'a Problem, schedule: &Schedule) -> IndexMap<String, Vec<Bar<'a>>> {
    let mut rows: IndexMap<_, _> = problem.devices.iter().map(|device| (device.name.clone(), Vec::new())).collect();
    // The repeats of a step, such as `blur#1` and `blur#2`, share a colour.
    let mut steps = IndexSet::new();
    for (task, slot) in problem.tasks.iter().zip(&schedule.slots) {
        let (step, _) = steps.insert_full(task.name.split('#').next());
        let colour = COLOURS[step % COLOURS.len()];
        rows[slot.device].push(Bar { name: &task.name, start: slot.start, finish: slot.finish, colour });
    }
    for copy in &schedule.transfers {
        // A mesh has too many links for a row each.
        let from = if let Network::Star(_) = problem.network { problem.memory_name(copy.from) } else { "copies" };
        let bar =
            Bar { name: &problem.data[copy.data].name, start: copy.start, finish: copy.finish, colour: COPY_COLOUR };
        rows.entry(format!("{from} → {}", problem.memory_name(copy.to))).or_default().push(bar);
    }
    rows
}

impl TimeAxis {
    fn x(&self, moment: f64) -> f64 {
        self.left + WIDTH * moment / self.makespan.max(f64::MIN_POSITIVE)
    }
}

impl Bar<'_> {
    fn draw(&self, sheet: &mut Document, axis: &TimeAxis, top: f64) {
        let left = axis.x(self.start);
        let width = (axis.x(self.finish) - left).max(0.5);
        let tooltip = format!("{}: {} to {}", self.name, (axis.format)(self.start), (axis.format)(self.finish));
        let rectangle = chart::rectangle([left, top + 3.0], [width, ROW_HEIGHT - 6.0], self.colour)
            .set("stroke", "#fff")
            .set("stroke-width", (width / 8.0).min(1.0))
            .add(Title::new(chart::printable(&tooltip)));
        sheet.append(rectangle);
        if width >= LETTER_WIDTH * self.name.chars().count() as f64 {
            sheet.append(label(self.name, [left + width / 2.0, top + 19.0], "middle").set("pointer-events", "none"));
        }
    }
}
