//! The columns that the user names with `--matrix-columns`.

use std::str::FromStr;

use itertools::Itertools;

use super::layout::Layout;
use super::lines::shortened;
use super::records::{Column, Record};
use super::table::Table;

/// The columns to read: `SOURCE,TARGET` for an edge list, or `LENGTH` for row lengths. Each is a name from the header or
/// a number from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MatrixColumns(Vec<ColumnChoice>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum ColumnChoice {
    Position(Column),
    Name(String),
}

impl FromStr for MatrixColumns {
    type Err = String;

    fn from_str(text: &str) -> Result<MatrixColumns, String> {
        let parts = text.split(',').map(str::trim).collect_vec();
        if parts.len() > 2 || parts.contains(&"") {
            return Err(format!(
                "expected SOURCE,TARGET or LENGTH, each a column's name or number, and found `{text}`"
            ));
        }
        let mut choices = Vec::new();
        for part in parts {
            choices.push(match part.parse::<usize>() {
                Ok(0) => return Err("columns are numbered from 1".into()),
                Ok(number) => ColumnChoice::Position(Column(number - 1)),
                Err(_) => ColumnChoice::Name(part.into()),
            });
        }
        Ok(MatrixColumns(choices))
    }
}

impl MatrixColumns {
    /// Whether the user gave names, and the record has all of them.
    pub(super) fn are_named_in(&self, record: &Record) -> bool {
        let mut found_one = false;
        for choice in &self.0 {
            if let ColumnChoice::Name(name) = choice {
                if columns_named(record, name).is_empty() {
                    return false;
                }
                found_one = true;
            }
        }
        found_one
    }

    pub(super) fn layout(&self, table: &Table) -> Result<Layout, String> {
        let columns: Vec<Column> = self.0.iter().map(|choice| choice.find(table)).try_collect()?;
        match columns[..] {
            [source, target] if source == target => {
                Err(format!("--matrix-columns names column {} as both the source and the target", source.number()))
            }
            [source, target] => Ok(Layout::Edges([source, target])),
            _ => Ok(Layout::Lengths { length: columns[0], row_id: None }),
        }
    }
}

impl ColumnChoice {
    fn find(&self, table: &Table) -> Result<Column, String> {
        let name = match self {
            ColumnChoice::Position(column) if column.0 < table.width => return Ok(*column),
            ColumnChoice::Position(column) => {
                let number = column.number();
                return Err(format!("--matrix-columns names column {number}, and the file has only {}", table.width));
            }
            ColumnChoice::Name(name) => name,
        };
        let Some(header) = &table.header else {
            return Err(format!("--matrix-columns names `{name}`, and no header has it; give the columns' numbers"));
        };
        match columns_named(header, name)[..] {
            [column] => Ok(column),
            [] => Err(format!("--matrix-columns names `{name}`, and the header is {:?}", shortened(header.line.text))),
            _ => Err(format!("several columns are called `{name}`, so give --matrix-columns their numbers")),
        }
    }
}

/// Case matters only where it tells two columns apart.
fn columns_named(header: &Record, name: &str) -> Vec<Column> {
    let exact = header.cells().positions(|cell| cell == name).map(Column).collect_vec();
    if !exact.is_empty() {
        return exact;
    }
    header.cells().positions(|cell| cell.eq_ignore_ascii_case(name)).map(Column).collect()
}
