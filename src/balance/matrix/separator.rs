//! Finds what separates the cells of a table.

use std::cmp::Reverse;

use itertools::Itertools;

use super::cells::CellKind;
use super::lines::{Line, data_lines_from};
use super::records::{Record, Records, SAMPLE_RECORDS};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Separator {
    /// One character between cells, which may be quoted or empty.
    Delimiter(u8),
    /// Any run of spaces and tabs.
    Blanks,
    /// Any run of spaces, tabs and commas, in a file that has only numbers.
    BlanksOrCommas,
}

/// How well a separator splits the first lines. An earlier field counts for more than a later one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    starting_with_two_ids: usize,
    of_usual_width: usize,
}

impl Separator {
    /// The separator of the file, and the byte at which its table starts.
    pub fn find(file: &str) -> (Separator, usize) {
        if let Some(line) = Line::at(file, 0)
            && let Some(delimiter) = declared_delimiter(&file[line.start..line.end])
        {
            return (Separator::Delimiter(delimiter), line.end);
        }
        let mut candidates = Vec::from(b"\t;,|".map(Separator::Delimiter));
        let lines = data_lines_from(file, 0).take(SAMPLE_RECORDS).collect_vec();
        if lines.iter().any(|line| line.text.starts_with('"') || line.text.contains(" \"")) {
            candidates.push(Separator::Delimiter(b' '));
        }
        candidates.push(Separator::Blanks);
        if lines.iter().all(Line::has_only_numbers) {
            candidates.push(Separator::BlanksOrCommas);
        }
        let fits = candidates.into_iter().filter_map(|separator| Some((separator, separator.fit(file)?)));
        // Among equals, the earliest candidate wins. A single column is read as CSV, since it may be quoted.
        let best = fits.min_by(|(_, one), (_, other)| other.cmp(one));
        (best.map_or(Separator::Delimiter(b','), |(separator, _)| separator), 0)
    }

    /// Whether a cell can be empty or hold blanks, so that each value stays in its column.
    pub fn keeps_columns(self) -> bool {
        matches!(self, Separator::Delimiter(delimiter) if delimiter != b' ')
    }

    /// Gives `None` if the separator leaves most lines in one piece, and makes no edge of the first.
    fn fit(self, file: &str) -> Option<Fit> {
        let sample = Records::new(file, 0, self).sample();
        let width = usual_width(sample.iter().map(Record::width));
        let starts_with_two_ids = |record: &&Record| {
            record.filled_cells().take(2).filter(|cell| CellKind::of(cell) == CellKind::Whole).count() == 2
        };
        if width < 2 && !sample.first().is_some_and(|first| starts_with_two_ids(&first)) {
            return None;
        }
        Some(Fit {
            starting_with_two_ids: sample.iter().filter(starts_with_two_ids).count(),
            of_usual_width: sample.iter().filter(|record| record.width() == width).count(),
        })
    }
}

/// The most frequent width. Among equals the one that comes last wins, because titles come first.
pub fn usual_width(widths: impl DoubleEndedIterator<Item = usize> + Clone) -> usize {
    let counts = widths.clone().counts();
    widths.rev().min_by_key(|width| Reverse(counts[width])).unwrap_or(0)
}

/// Excel takes the delimiter from a first line such as `sep=;`.
fn declared_delimiter(line: &str) -> Option<u8> {
    let (key, value) = line.trim_matches('"').split_once('=')?;
    let delimiter = value.bytes().next()?;
    let is_delimiter = delimiter.is_ascii() && !delimiter.is_ascii_alphanumeric();
    (key.eq_ignore_ascii_case("sep") && is_delimiter).then_some(delimiter)
}
