//! The schedules of `balance` side by side, as bars.

use svg::Node;

use super::chart::{COLOURS, label, rectangle, sheet};
use super::units;
use crate::balance::{Choice, Costed};

const LEFT: f64 = 180.0;
const BAR_WIDTH: f64 = 170.0;
const PANEL_WIDTH: f64 = 260.0;
const ROW_HEIGHT: f64 = 30.0;
const TOP: f64 = 64.0;

/// One figure of every schedule.
struct Panel {
    title: &'static str,
    figure: fn(&Costed) -> f64,
    in_words: fn(f64) -> String,
}

const PANELS: [Panel; 3] = [
    Panel { title: "Estimated time", figure: |costed| costed.seconds, in_words: units::seconds },
    Panel {
        title: "Warp utilisation",
        figure: |costed| costed.utilisation,
        in_words: |share| format!("{:.0}%", 100.0 * share),
    },
    Panel { title: "Search reads", figure: |costed| costed.search_reads, in_words: |reads| units::prefixed(reads, "") },
];

pub fn schedule_chart(Choice { compared, recommended, .. }: &Choice) -> String {
    let title = format!("Recommended: {}, in groups of {}", recommended.schedule, recommended.group_size);
    let top_of = |row: usize| TOP + ROW_HEIGHT * row as f64;
    let mut chart = sheet(LEFT + PANEL_WIDTH * PANELS.len() as f64, top_of(compared.len()) + 12.0, &title);
    for (row, costed) in compared.iter().enumerate() {
        chart.append(label(costed.request.schedule.into(), [LEFT - 12.0, top_of(row) + 18.0], "end"));
    }
    for (column, panel) in PANELS.iter().enumerate() {
        let left = LEFT + PANEL_WIDTH * column as f64;
        let largest = compared.iter().map(panel.figure).fold(f64::MIN_POSITIVE, f64::max);
        chart.append(label(panel.title, [left, TOP - 8.0], "start").set("font-weight", "bold"));
        for (row, costed) in compared.iter().enumerate() {
            let figure = (panel.figure)(costed);
            let width = 1.0 + BAR_WIDTH * figure / largest;
            let colour = if costed.request.schedule == recommended.schedule { COLOURS[2] } else { COLOURS[0] };
            chart.append(rectangle([left, top_of(row) + 3.0], [width, ROW_HEIGHT - 8.0], colour));
            chart.append(label(&(panel.in_words)(figure), [left + width + 6.0, top_of(row) + 18.0], "start"));
        }
    }
    format!("{chart}\n")
}
