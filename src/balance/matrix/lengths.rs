//! Reads a list of row lengths.

use itertools::Itertools;

use super::Matrix;
use super::cells::{CellKind, whole_number};
use super::records::{Column, Record};
use super::table::Table;
use super::vocabulary::simplified;

pub fn read_line(table: &Table) -> Result<Matrix, String> {
    let record = &table.sample[0];
    let length = |cell| whole_number(cell).ok_or_else(|| record.line.fault("whole numbers from 0 up"));
    Matrix::of_lengths(record.filled_cells().map(length))
}

/// Rows that have numbers as their ids are put in the order of those, as an edge list's are.
pub fn read_column(table: &Table, length: Column, row_id: Option<Column>) -> Result<Matrix, String> {
    let row_id = row_id.filter(|&column| table.kind(column) == CellKind::Whole);
    let mut lengths = Vec::new();
    let mut ids = Vec::new();
    table.for_each_record(|record| {
        if length != Column(0) && is_total(record) {
            return Err(record.line.fault("a row and not a total"));
        }
        lengths.push(table.whole_number(record, length)?);
        if let Some(column) = row_id {
            ids.push(table.whole_number(record, column)?);
        }
        Ok(())
    })?;
    let Some(row_id) = row_id.filter(|_| !ids.is_sorted_by(|id, next| id < next)) else {
        return Matrix::of_lengths(lengths.into_iter().map(Ok));
    };

    let rows = ids.into_iter().zip(lengths).sorted_unstable().collect_vec();
    if let Some(pair) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(format!(
            "{} has {} twice, so it names no rows; give {} for lengths in the file's order, or {} for edges",
            table.describe(row_id),
            pair[0].0,
            table.flag_for(&[length]),
            table.flag_for(&[row_id, length])
        ));
    }
    let mut matrix = Matrix::of_lengths(rows.into_iter().map(|(_, length)| Ok(length)))?;
    matrix.notes.push(format!("the rows are put in the order of {}", table.describe(row_id)));
    Ok(matrix)
}

/// A spreadsheet's sum under the lengths would pass for the longest row.
fn is_total(record: &Record) -> bool {
    let label = record.cell(Column(0));
    label.starts_with(char::is_alphabetic) && ["total", "grandtotal", "sum"].contains(&simplified(label).as_str())
}
