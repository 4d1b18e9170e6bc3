//! A report as one page, which has no script and needs no other file.
//!
//! Every text goes through [`element`] or a chart's labels, which escape it.

use super::charts;
use super::words::{self, Rows};
use crate::app::{Forecast, Report};
use crate::render::chart::printable;
use crate::wire::{ProgramForecast, ReportResponse};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"#;
const STYLE: &str = include_str!("report.css");

pub fn page(report: &Report) -> String {
    let response = ReportResponse::from(report);
    let file = report.recorded.path.file_name().unwrap_or_default().to_string_lossy();
    let title = format!("kerncast report: {file}");
    let mut page = format!("{HEAD}{}<style>\n{STYLE}</style>\n", element("title", &title));
    page += &element("h1", &title);
    page += &element("p", &format!("{}.", words::recorded(&response)));
    if response.platforms.len() > 1 {
        let chart = charts::platforms(&response);
        let table = table(words::side_by_side(&response, usize::MAX));
        page += &format!("<section>\n{}{chart}\n{table}</section>\n", element("h2", "Side by side"));
    }
    for (forecast, answer) in report.forecasts.iter().zip(&response.platforms) {
        page += &format!("<section>\n{}</section>\n", platform(report, forecast, answer));
    }
    page + "</html>\n"
}

fn platform(report: &Report, forecast: &Forecast, answer: &ProgramForecast) -> String {
    let mut html = element("h2", &format!("On {}", answer.device));
    html += &element("p", &format!("In all {}, {}.", words::total(answer), words::split(answer)));
    for warning in &answer.warnings {
        html += &element("aside", warning);
    }
    html += &format!("{}\n", charts::costs(answer));

    let changes = words::changes(answer);
    if !changes.is_empty() {
        let mut rows = vec![["Gain for the program", "Cause", "Fix"].map(String::from).into()];
        rows.extend(changes.into_iter().map(|change| vec![words::gain(change.speedup), change.cause, change.fix]));
        html += &element("h3", "What to change");
        html += &table(rows);
    }

    html += &element("h3", "Timeline");
    html += &element("p", &timeline_caption(report, forecast));
    html += &format!("{}\n", charts::timeline(report, forecast));
    html += &element("h3", "Kernels");
    html += &table(words::kernels(answer, usize::MAX));
    let copies = words::copies(answer);
    if copies.len() > 1 {
        html += &element("h3", "Copies");
        html += &table(copies);
    }
    html + &assumptions(answer)
}

fn timeline_caption(report: &Report, forecast: &Forecast) -> String {
    let process = &report.recorded.recording.processes[forecast.longest_process(&report.recorded)];
    let extent = if process.is_wholly_ordered() {
        "The commands".into()
    } else {
        format!("The first {} of the {} commands", process.order.len(), process.commands)
    };
    format!("{extent} of {}, one after another and without the host's own work.", process.program)
}

fn assumptions(answer: &ProgramForecast) -> String {
    let mut items = String::new();
    for kernel in &answer.kernels {
        for assumption in &kernel.assumptions {
            items += &element("li", &format!("{}: {assumption}", kernel.name));
        }
    }
    if items.is_empty() {
        return items;
    }
    format!("<details>\n{}<ul>\n{items}</ul>\n</details>\n", element("summary", "What was assumed"))
}

fn table(rows: Rows) -> String {
    let mut html = "<table>\n".to_owned();
    for (index, row) in rows.iter().enumerate() {
        let tag = if index == 0 { "th" } else { "td" };
        html += &format!("<tr>{}</tr>\n", row.iter().map(|cell| element(tag, cell)).collect::<String>());
    }
    html + "</table>\n"
}

fn element(tag: &str, text: &str) -> String {
    let escaped = printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<{tag}>{escaped}</{tag}>\n")
}
