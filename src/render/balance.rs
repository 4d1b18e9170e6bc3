//! The answer of `balance`, for a terminal.

use std::path::Path;

use super::prediction::platform_line;
use super::table::Table;
use super::terminal::fields;
use super::units;
use crate::balance::Evidence;
use crate::rewrite::balance::Schedule;
use crate::wire::BalanceResponse;

/// Everything but the rewritten program. `out` is where that was to be written.
pub fn comparison(response: &BalanceResponse, evidence: &Evidence, out: Option<&Path>) -> String {
    let mut text = platform_line(&response.platform) + "\n";
    if let Some(matrix) = &response.matrix {
        text += &format!(
            "{} rows with {} entries, the longest with {}, on warps of {}\n\n{}\n",
            matrix.rows,
            matrix.entries,
            matrix.longest_row,
            response.warp,
            schedules(response)
        );
    }
    let verdict = match response.recommended.name {
        schedule if matches!(evidence, Evidence::Nothing) => {
            format!("unknown without the data  for uneven rows on a GPU, try {schedule}")
        }
        Schedule::ItemPerRow => "keep your kernel  item-per-row".into(),
        schedule => format!("rewrite  {schedule}"),
    };
    let mut lines = vec![("verdict", format!("{verdict}, in groups of {}", response.recommended.group_size))];
    lines.extend(response.assumptions.iter().map(|assumption| ("assumed", assumption.clone())));
    match out {
        Some(path) if response.rewritten.is_some() => {
            lines.push(("program", format!("{}, with its launches at the top", path.display())));
        }
        Some(_) => lines.push(("program", "none was written".into())),
        None => {}
    }
    text + &fields(lines)
}

fn schedules(response: &BalanceResponse) -> Table {
    let mut table = Table::new(["Schedule", "Group", "Utilisation", "Search reads", "Estimate"]);
    for schedule in &response.schedules {
        table.row([
            schedule.name.to_string(),
            schedule.group_size.to_string(),
            format!("{:.1}%", 100.0 * schedule.utilisation),
            units::prefixed(schedule.search_reads.0, ""),
            units::seconds(schedule.seconds),
        ]);
    }
    table
}
