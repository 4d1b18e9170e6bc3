//! Tells the titles and the header at the top of a table from its data.

use itertools::Itertools;

use super::cells::CellKind;
use super::columns::MatrixColumns;
use super::lines::{Line, lines_from};
use super::records::{Column, Record, Records};
use super::separator::{Separator, usual_width};
use super::vocabulary::{Meaning, named_ends, names_a_row};

/// A header is looked for in this many records.
const TOP_RECORDS: usize = 20;

/// The records that come before the data.
pub struct Top {
    pub titles: usize,
    pub has_header: bool,
}

impl Top {
    pub fn find(sample: &[Record], columns: Option<&MatrixColumns>) -> Top {
        for (index, record) in sample.iter().enumerate().take(TOP_RECORDS) {
            let is_named_by_user = columns.is_some_and(|columns| columns.are_named_in(record));
            if is_named_by_user || is_known_header(sample, index) {
                return Top { titles: index, has_header: true };
            }
            if record.filled_cells().all(is_number) {
                break;
            }
        }
        Top::above_numbers(sample).unwrap_or_else(|| Top::above_names(sample))
    }

    /// Where the data has numbers, what comes before the first of them is not data.
    fn above_numbers(sample: &[Record]) -> Option<Top> {
        let width = usual_width(sample.iter().map(Record::filled_width));
        let is_data = |record: &Record| {
            let starts_as_data =
                record.filled_cells().take(1).any(is_number_or_error) || record.line.has_only_numbers();
            starts_as_data || (record.filled_width() == width && record.cells().any(is_number))
        };
        let first = sample.iter().take(TOP_RECORDS).position(is_data)?;
        let data = &sample[first..];
        if 2 * data.iter().filter(|record| is_data(record)).count() < data.len() {
            return None;
        }
        let is_header = |above: &Record| fits_above(above, &data[0], width) || is_above_unnamed_index(above, data);
        let has_header = sample[..first].last().is_some_and(is_header);
        Some(Top { titles: first - usize::from(has_header), has_header })
    }

    /// Among names, only a record that is too short for an edge is surely a title.
    fn above_names(sample: &[Record]) -> Top {
        let first_edge = sample.iter().take(TOP_RECORDS).position(|record| record.filled_cells().count() > 1);
        let titles = first_edge.unwrap_or(0);
        let has_header = match &sample[titles..] {
            [] => false,
            // One line of words is far more often a header than a whole graph.
            [_] => true,
            [first, next, ..] => is_above_dates(first, next),
        };
        Top { titles, has_header }
    }
}

/// The header in the last comment above the data, where SNAP and NumPy put it.
pub fn commented_header<'a>(
    file: &'a str,
    first: &Record<'a>,
    separator: Separator,
    columns: Option<&MatrixColumns>,
) -> Option<Record<'a>> {
    let above = lines_from(file, 0).take_while(|line| line.start < first.line.start);
    let line = above.filter(|line| line.text.contains(char::is_alphanumeric)).last().filter(Line::is_comment)?;
    // A word such as `Columns:` may introduce the names.
    let names = line.comment().split_once(": ").map_or(line.comment(), |(_, names)| names);
    for separator in [separator, Separator::BlanksOrCommas] {
        let record = Records::new(names, 0, separator).sample().pop()?;
        let header = Record::new(line, record.cells().collect());
        if header.width() != first.width() || header.cells().any(is_number) {
            continue;
        }
        let is_named_by_user = columns.is_some_and(|columns| columns.are_named_in(&header));
        if is_named_by_user || is_header_and_not_prose(&header, separator) {
            return Some(header);
        }
    }
    None
}

/// A sentence such as `edges from to` can have as many words as the table has columns.
fn is_header_and_not_prose(comment: &Record, separator: Separator) -> bool {
    let Some([sources, targets]) = named_ends(comment) else { return names_lengths(comment) };
    let ends = [sources[0], targets[0]];
    let before_ends = (0..ends[0].max(ends[1]).0).map(Column).filter(|column| !ends.contains(column));
    let mut meanings = before_ends.map(|column| Meaning::of(comment.cell(column)));
    separator.keeps_columns() || meanings.all(|meaning| meaning != Meaning::Unknown)
}

/// Whether a record has a name for each column of the data.
fn fits_above(record: &Record, first_of_data: &Record, usual_width: usize) -> bool {
    // R's `write.table` quotes its header and its row names, and gives those no column's name.
    let is_from_r = [record, first_of_data].iter().all(|each| each.line.text.starts_with('"') && !is_delimited(each));
    let least = usual_width - usize::from(is_from_r);
    (least..=first_of_data.width().max(usual_width)).contains(&record.filled_width())
}

fn is_known_header(sample: &[Record], index: usize) -> bool {
    let record = &sample[index];
    let below = &sample[index + 1..];
    if is_default_header_of_pandas(record, below) {
        return true;
    }
    if record.cells().any(is_number) {
        return false;
    }
    let Some([sources, targets]) = named_ends(record) else {
        let is_above_numbers = |next: &Record| next.width() == record.width() && next.cells().any(is_number);
        return names_lengths(record) && below.first().is_none_or(is_above_numbers);
    };
    let names = [record.cell(sources[0]), record.cell(targets[0])];
    // In `u v` above `v w`, the letters are nodes.
    let is_short = names.iter().all(|name| name.len() <= 2);
    let has_one_of_them = |other: &Record| other.cells().filter(|cell| names.contains(cell)).count() == 1;
    if is_short && sample.iter().any(has_one_of_them) {
        return false;
    }
    // A title such as `Roads from A to B` has more words than the table has columns.
    below.is_empty() || below.iter().any(|other| other.width() >= record.filled_width()) || is_delimited(record)
}

/// Whether each name is a known one, and one of them stands for lengths.
fn names_lengths(record: &Record) -> bool {
    let meanings = record.cells().map(Meaning::of).collect_vec();
    meanings.contains(&Meaning::Length) && !meanings.contains(&Meaning::Unknown)
}

fn is_delimited(record: &Record) -> bool {
    record.line.text.contains([',', ';', '\t'])
}

/// Between blanks, the empty cell that pandas writes above its index shows only as an indent.
pub fn is_above_unnamed_index(record: &Record, below: &[Record]) -> bool {
    let has_index = |row: &Record| row.width() == record.width() + 1 && !row.line.is_indented();
    let is_unique = below.iter().map(|row| row.cell(Column(0))).all_unique();
    record.line.is_indented() && !is_delimited(record) && !below.is_empty() && below.iter().all(has_index) && is_unique
}

/// pandas calls columns `0`, `1` and so on if they have no names. Above its index is the index's name, or nothing.
fn is_default_header_of_pandas(record: &Record, below: &[Record]) -> bool {
    let counts_from_zero =
        |skipped: usize| record.cells().skip(skipped).enumerate().all(|(index, cell)| cell == index.to_string());
    if counts_from_zero(0) && is_above_unnamed_index(record, below) {
        return true;
    }
    let index_name = record.cell(Column(0));
    let has_index = below.first().is_some_and(|next| !next.cell(Column(0)).is_empty());
    let is_named = record.width() > 1
        && CellKind::of(index_name) == CellKind::Text
        && (names_a_row(index_name) || below.iter().all(|row| is_number(row.cell(Column(0)))));
    (index_name.is_empty() || is_named) && counts_from_zero(1) && has_index
}

fn is_above_dates(record: &Record, next: &Record) -> bool {
    let mut kinds = record.cells().map(CellKind::of).zip(next.cells().map(CellKind::of));
    kinds.any(|kinds| kinds == (CellKind::Text, CellKind::Date))
}

fn is_number(cell: &str) -> bool {
    CellKind::of(cell).is_number()
}

fn is_number_or_error(filled_cell: &str) -> bool {
    is_number(filled_cell) || CellKind::of(filled_cell) == CellKind::Missing
}
