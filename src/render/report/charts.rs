//! A report's charts, as SVG. Their text takes the colour of the page around them.

use std::collections::HashMap;

use indexmap::IndexMap;
use svg::node::element::Title;
use svg::{Document, Node};

use super::words::{self, FROM_DEVICE, TO_DEVICE, WITHIN_DEVICE};
use crate::app::{Forecast, Report};
use crate::hardware::Direction;
use crate::machine::recording::{Action, Movement};
use crate::render::chart::{self, COLOURS, LETTER_WIDTH, label};
use crate::render::units;
use crate::wire::{ProgramForecast, ReportResponse};

const WIDTH: f64 = 1000.0;
const NAME_LETTERS: usize = 30;
const LEFT: f64 = NAME_LETTERS as f64 * LETTER_WIDTH;
/// The figure at the end of the longest bar needs this much.
const RIGHT: f64 = 110.0;
const PLOT_WIDTH: f64 = WIDTH - LEFT - RIGHT;
const ROW_HEIGHT: f64 = 26.0;
const TICKS: u32 = 5;
const SHOWN_KERNELS: usize = 12;
const COPY_COLOUR: &str = "#a9b1bc";
const TICK_COLOUR: &str = "#8884";

/// A bar of several parts, with a figure at its end.
struct Bar {
    name: String,
    /// The name, the seconds and the colour of each.
    parts: Vec<(String, f64, &'static str)>,
    figure: String,
}

/// Commands of one row that are too close to be told apart.
struct Stretch {
    start: f64,
    end: f64,
    commands: usize,
}

/// Each platform's kernels and copies.
pub fn platforms(response: &ReportResponse) -> Document {
    let bar = |forecast: &ProgramForecast| Bar {
        name: forecast.device.clone(),
        parts: vec![
            ("kernels".into(), forecast.kernel_seconds, COLOURS[0]),
            ("copies".into(), forecast.copy_seconds, COPY_COLOUR),
        ],
        figure: words::total(forecast),
    };
    bars(response.platforms.iter().map(bar).collect(), "The time on each platform")
}

/// The costliest kernels, and the copies.
pub fn costs(forecast: &ProgramForecast) -> Document {
    let plain_bar = |name: &str, seconds: f64, colour| Bar {
        name: name.into(),
        parts: vec![(name.into(), seconds, colour)],
        figure: units::seconds(seconds),
    };
    let mut rows = Vec::new();
    for (kernel, &colour) in forecast.kernels.iter().take(SHOWN_KERNELS).zip(COLOURS.iter().cycle()) {
        rows.extend(kernel.seconds.map(|seconds| plain_bar(&kernel.name, seconds, colour)));
    }
    rows.push(plain_bar("all copies", forecast.copy_seconds, COPY_COLOUR));
    bars(rows, "The time of each kernel")
}

/// A row for each of the costliest kernels, one for the others, and one for each way that copies go.
pub fn timeline(report: &Report, forecast: &Forecast) -> Document {
    let recorded = &report.recorded;
    let spans = forecast.timeline(recorded);
    let length = spans.last().map_or(0.0, |span| span.end);
    let x = |moment: f64| LEFT + PLOT_WIDTH * moment / length.max(f64::MIN_POSITIVE);
    let ranks: HashMap<usize, usize> = forecast.kernels.iter().map(|cost| cost.kernel).zip(0..).collect();

    let mut rows = IndexMap::<(usize, &str), Vec<Stretch>>::new();
    for span in &spans {
        let row = match (&recorded.recording.commands[span.command].action, recorded.kernel_of(span.command)) {
            (Action::Launch(launch), Some(kernel)) if ranks[&kernel] < SHOWN_KERNELS => {
                (ranks[&kernel], &*launch.kernel)
            }
            (Action::Launch(_), _) => (SHOWN_KERNELS, "other kernels"),
            (Action::Copy(copy), _) => match copy.movement() {
                Some(Movement::Across(Direction::ToDevice)) => (SHOWN_KERNELS + 1, TO_DEVICE),
                Some(Movement::Across(Direction::FromDevice)) => (SHOWN_KERNELS + 2, FROM_DEVICE),
                _ => (SHOWN_KERNELS + 3, WITHIN_DEVICE),
            },
        };
        let stretches = rows.entry(row).or_default();
        match stretches.last_mut().filter(|last| x(span.start) - x(last.end) < 0.5) {
            Some(last) => {
                last.end = span.end;
                last.commands += 1;
            }
            None => stretches.push(Stretch { start: span.start, end: span.end, commands: 1 }),
        }
    }
    rows.sort_keys();

    let bottom = ROW_HEIGHT * rows.len() as f64;
    let mut sheet = sheet(bottom + ROW_HEIGHT, "The timeline");
    for tick in 0..=TICKS {
        let moment = length * f64::from(tick) / f64::from(TICKS);
        sheet.append(chart::rectangle([x(moment), 0.0], [1.0, bottom + 4.0], TICK_COLOUR));
        sheet.append(label(&units::seconds(moment), [x(moment), bottom + 18.0], "middle"));
    }
    for (row, (&(rank, name), stretches)) in rows.iter().enumerate() {
        sheet.append(row_label(name, row));
        let colour = if rank > SHOWN_KERNELS { COPY_COLOUR } else { COLOURS[rank % COLOURS.len()] };
        for &Stretch { start, end, commands } in stretches {
            let tooltip = format!("{name} ×{commands}: {} to {}", units::seconds(start), units::seconds(end));
            sheet.append(block(row, x(start), x(end) - x(start), colour, &tooltip));
        }
    }
    sheet
}

fn bars(rows: Vec<Bar>, description: &str) -> Document {
    let length = |bar: &Bar| bar.parts.iter().map(|(_, seconds, _)| seconds).sum::<f64>();
    let longest = rows.iter().map(length).fold(f64::MIN_POSITIVE, f64::max);
    let mut sheet = sheet(ROW_HEIGHT * rows.len() as f64, description);
    for (row, bar) in rows.iter().enumerate() {
        sheet.append(row_label(&bar.name, row));
        let mut left = LEFT;
        for (name, seconds, colour) in &bar.parts {
            let width = PLOT_WIDTH * seconds / longest;
            sheet.append(block(row, left, width, colour, &format!("{name}: {}", units::seconds(*seconds))));
            left += width;
        }
        sheet.append(label(&bar.figure, [left + 6.0, baseline(row)], "start"));
    }
    sheet
}

fn sheet(height: f64, description: &str) -> Document {
    let sheet = Document::new().set("viewBox", (0.0, 0.0, WIDTH, height)).set("role", "img");
    sheet.set("aria-label", description).set("font-size", 12).set("fill", "currentColor")
}

fn block(row: usize, left: f64, width: f64, colour: &str, tooltip: &str) -> impl Node {
    let rectangle = chart::rectangle([left, ROW_HEIGHT * row as f64 + 3.0], [width.max(0.7), ROW_HEIGHT - 6.0], colour);
    rectangle.add(Title::new(chart::printable(tooltip)))
}

fn row_label(name: &str, row: usize) -> impl Node {
    let mut shown: String = name.chars().take(NAME_LETTERS - 2).collect();
    if shown.len() < name.len() {
        shown.push('…');
    }
    label(&shown, [LEFT - 8.0, baseline(row)], "end")
}

fn baseline(row: usize) -> f64 {
    ROW_HEIGHT * row as f64 + 17.0
}
