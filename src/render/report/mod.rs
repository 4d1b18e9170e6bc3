//! The answer of `report`: for a terminal, and as a page.

mod charts;
pub mod html;
mod words;

use super::phrases;
use super::table::Table;
use super::terminal::{BOLD, DIM, VERDICT, fields, plain};
use crate::wire::{ProgramForecast, ReportResponse};

/// More than these are left to `--json` and `--html`.
const SHOWN_KERNELS: usize = 20;
const SHOWN_CHANGES: usize = 10;
const KERNELS_WITH_ASSUMPTIONS: usize = 3;
const SHOWN_ASSUMPTIONS: usize = 3;

pub fn report(response: &ReportResponse) -> String {
    let first = &response.first;
    let mut text = format!("{DIM}{}{DIM:#}\n\n", plain(&words::recorded(response)));
    if response.platforms.len() > 1 {
        text += &format!("{}\n", table(words::side_by_side(response, SHOWN_KERNELS)));
    }
    let total = words::total(first);
    text += &format!("{BOLD}On {}:{BOLD:#} {VERDICT}{total}{VERDICT:#}, ", plain(&first.device));
    text += &format!("{}\n\n", words::split(first));
    text += &format!("{}\n", table(words::kernels(first, SHOWN_KERNELS)));
    let copies = words::copies(first);
    if copies.len() > 1 {
        text += &format!("{}\n", table(copies));
    }

    let mut notes = Vec::new();
    for change in words::changes(first).into_iter().take(SHOWN_CHANGES) {
        notes.push(("change", format!("{}  {}", words::gain(change.speedup), change.cause)));
        notes.push(("  fix", change.fix));
    }
    notes.extend(phrases::under_one_label("assumed", assumptions(first).into_iter()));
    text + &fields(notes)
}

/// The first row is the heading.
fn table(rows: Vec<Vec<String>>) -> Table {
    let mut rows = rows.into_iter().map(|row| row.into_iter().map(|cell| plain(&cell.replace('\n', " "))));
    let mut table = Table::new(rows.next().into_iter().flatten());
    for row in rows {
        table.row(row);
    }
    table
}

fn assumptions(forecast: &ProgramForecast) -> Vec<String> {
    let mut lines = Vec::new();
    for kernel in forecast.kernels.iter().take(KERNELS_WITH_ASSUMPTIONS) {
        let name = &kernel.name;
        lines.extend(
            kernel.assumptions.iter().take(SHOWN_ASSUMPTIONS).map(|assumption| format!("{name}: {assumption}")),
        );
        let hidden = kernel.assumptions.len().saturating_sub(SHOWN_ASSUMPTIONS);
        if hidden > 0 {
            lines.push(format!("{name}: {hidden} more, which --json and --html show"));
        }
    }
    lines
}
