//! The rows of a sparse matrix or a graph, read from a Matrix Market file, an edge list or a list of row lengths.

mod cells;
mod columns;
mod edges;
mod header;
mod layout;
mod lengths;
mod lines;
mod market;
mod numbering;
mod records;
mod separator;
mod table;
mod vocabulary;

pub use self::columns::MatrixColumns;
use self::layout::Layout;
use self::table::Table;
use crate::launch::RowShape;
use crate::rewrite::balance::Schedule;

/// The balanced kernels count edges in 32 bits, with room to round up.
const MAX_ENTRIES: u64 = i32::MAX as u64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    /// The number of entries before each row, and then the number of all entries.
    pub offsets: Vec<u32>,
    pub columns: u64,
    /// Each entry's row and column, from 0. A list of lengths has no entries here.
    pub entries: Vec<[u32; 2]>,
    /// How the file was understood, where there was a choice.
    pub notes: Vec<String>,
}

impl Matrix {
    /// Reads a file's text, and finds the columns by its header or its data.
    pub fn parse(text: &str) -> Result<Matrix, String> {
        Matrix::parse_columns(text, None)
    }

    /// Reads a file's text from the columns that the user named, if any.
    pub fn parse_columns(text: &str, columns: Option<&MatrixColumns>) -> Result<Matrix, String> {
        let text = text.trim_start_matches('\u{feff}');
        if let Some(banner) = market::find_banner(text) {
            if columns.is_some() {
                return Err("a Matrix Market file has no columns to choose, so leave out --matrix-columns".into());
            }
            return market::read(text, banner);
        }
        if columns.is_none()
            && let Some(matrix) = market::read_without_banner(text)?
        {
            return Ok(matrix);
        }

        let table = Table::find(text, columns)?;
        let mut notes = table.notes.clone();
        let layout = match columns {
            Some(columns) => columns.layout(&table)?,
            None => Layout::infer(&table, &mut notes)?,
        };
        let mut matrix = match layout {
            Layout::Edges(ends) => edges::read(&table, ends)?,
            Layout::Lengths { length, row_id } => lengths::read_column(&table, length, row_id)?,
            Layout::LengthsOnOneLine => lengths::read_line(&table)?,
        };
        let contents = if matches!(layout, Layout::Edges(_)) { "edges" } else { "row lengths" };
        notes.insert(0, format!("the file is a list of {contents}"));
        notes.append(&mut matrix.notes);
        Ok(Matrix { notes, ..matrix })
    }

    pub fn of_entries(rows: usize, columns: u64, entries: Vec<[u32; 2]>) -> Matrix {
        let mut offsets = vec![0; rows + 1];
        for &[row, _] in &entries {
            offsets[row as usize + 1] += 1;
        }
        for row in 0..rows {
            offsets[row + 1] += offsets[row];
        }
        Matrix { offsets, columns, entries, notes: Vec::new() }
    }

    pub fn of_lengths(lengths: impl IntoIterator<Item = Result<u64, String>>) -> Result<Matrix, String> {
        let mut offsets = vec![0];
        let mut total: u64 = 0;
        for length in lengths {
            total = total.saturating_add(length?);
            check_entry_count(total)?;
            offsets.push(total as u32);
        }
        Ok(Matrix { columns: offsets.len() as u64 - 1, offsets, ..Matrix::default() })
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn edges(&self) -> u64 {
        self.offsets[self.rows()].into()
    }

    /// The number of entries and the longest row in each run of so many rows.
    pub fn runs(&self, rows: usize) -> impl Iterator<Item = (u32, u32)> {
        (0..self.rows()).step_by(rows).map(move |first| {
            let end = (first + rows).min(self.rows());
            let entries = self.offsets[end] - self.offsets[first];
            (entries, longest_row(&self.offsets[first..=end]))
        })
    }

    pub fn longest(&self) -> u32 {
        longest_row(&self.offsets)
    }

    pub fn shape(&self, warp: u32) -> RowShape {
        RowShape {
            rows: self.rows() as u64,
            mean: self.edges() as f64 / self.rows().max(1) as f64,
            longest: self.longest().into(),
            utilisation: super::utilisation(self, Schedule::ItemPerRow, warp),
        }
    }
}

fn longest_row(offsets: &[u32]) -> u32 {
    offsets.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0)
}

/// Adds an entry and, if it is mirrored and off the diagonal, its mirror image.
fn push_entry(entries: &mut Vec<[u32; 2]>, [row, column]: [u32; 2], is_mirrored: bool) -> Result<(), String> {
    entries.push([row, column]);
    if is_mirrored && row != column {
        entries.push([column, row]);
    }
    check_entry_count(entries.len() as u64)
}

fn check_entry_count(count: u64) -> Result<(), String> {
    if count > MAX_ENTRIES {
        return Err("it has more than the limit of 2^31 entries".into());
    }
    Ok(())
}
