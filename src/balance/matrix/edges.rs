//! Reads an edge list, and numbers its nodes from 0.

use rustc_hash::FxHashMap;

use super::cells::{CellKind, starts_with_spreadsheet_error};
use super::lines::{calls_itself_undirected, shortened};
use super::numbering::Numbering;
use super::records::{Column, Record};
use super::table::Table;
use super::{Matrix, push_entry};

/// Ids are looked up this many edges at a time, so that their cache misses overlap.
const BATCH_EDGES: usize = 4096;
/// Programs write these for a missing value, but each can also be a real name.
const MISSING_OR_NAMES: [&str; 6] = ["NA", "N/A", "NaN", "nan", "NULL", "null"];

pub fn read(table: &Table, ends: [Column; 2]) -> Result<Matrix, String> {
    let mut directions = Directions::of(table);
    let has_names = ends.iter().any(|&end| table.kind(end) == CellKind::Text);
    let mut matrix =
        if has_names { read_names(table, ends, &mut directions)? } else { read_ids(table, ends, &mut directions)? };
    if directions.is_undirected_file {
        matrix.notes.push("the file calls itself undirected, so each edge counts both ways".into());
    } else if directions.found_undirected_edge {
        matrix.notes.push("an edge whose type is Undirected counts both ways".into());
    }
    Ok(matrix)
}

/// Tells which edges stand for both directions.
struct Directions {
    is_undirected_file: bool,
    /// Gephi says `Directed` or `Undirected` in this column.
    type_column: Option<Column>,
    found_undirected_edge: bool,
}

impl Directions {
    fn of(table: &Table) -> Directions {
        let type_column = (0..table.width).map(Column).find(|&column| table.name(column).eq_ignore_ascii_case("type"));
        Directions {
            is_undirected_file: calls_itself_undirected(table.file),
            type_column,
            found_undirected_edge: false,
        }
    }

    fn is_mirrored(&mut self, record: &Record) -> bool {
        let is_undirected =
            self.type_column.is_some_and(|column| record.cell(column).eq_ignore_ascii_case("undirected"));
        self.found_undirected_edge |= is_undirected;
        is_undirected || self.is_undirected_file
    }
}

/// Names are numbered as they first appear.
fn read_names(table: &Table, ends: [Column; 2], directions: &mut Directions) -> Result<Matrix, String> {
    let mut numbers = FxHashMap::<Box<str>, u32>::default();
    let mut entries = Vec::new();
    table.for_each_record(|record| {
        let mut number_of = |end: Column| {
            let name = record.cell(end);
            if name.is_empty() || starts_with_spreadsheet_error(name) {
                return Err(record.line.fault(&format!("a node's name in {}", table.describe(end))));
            }
            if let Some(&number) = numbers.get(name) {
                return Ok(number);
            }
            let number = numbers.len() as u32;
            numbers.insert(name.into(), number);
            Ok(number)
        };
        let entry = [number_of(ends[0])?, number_of(ends[1])?];
        push_entry(&mut entries, entry, directions.is_mirrored(record))
    })?;

    let mut matrix = Matrix::of_entries(numbers.len(), numbers.len() as u64, entries);
    matrix.notes.push("the nodes have names, and their rows are in the order in which they first appear".into());
    if let Some(name) = MISSING_OR_NAMES.into_iter().find(|&name| numbers.contains_key(name)) {
        matrix.notes.push(format!("`{name}` is a node's name, and not a missing value"));
    }
    if let Some([one, other]) = similar_names(numbers.keys().map(Box::as_ref)) {
        matrix.notes.push(format!("{:?} and {:?} are different nodes", shortened(one), shortened(other)));
    }
    Ok(matrix)
}

/// Two names that differ only in case, in blanks or in a final full stop, as names that were typed do.
fn similar_names<'n>(names: impl Iterator<Item = &'n str>) -> Option<[&'n str; 2]> {
    let mut by_spelling = FxHashMap::<String, &str>::default();
    for name in names {
        let spelling = name.trim_end_matches('.').replace(char::is_whitespace, "").to_lowercase();
        if let Some(other) = by_spelling.insert(spelling, name) {
            return Some([other.min(name), other.max(name)]);
        }
    }
    None
}

/// Ids are numbered afresh in their own order, so a gap among them is no row.
fn read_ids(table: &Table, [source, target]: [Column; 2], directions: &mut Directions) -> Result<Matrix, String> {
    let mut numbering = Numbering::for_file_of(table.file.len());
    let mut entries = Vec::new();
    let mut batch = Vec::new();
    table.for_each_record(|record| {
        let ids = [table.whole_number(record, source)?, table.whole_number(record, target)?];
        batch.push(Edge { ids, is_mirrored: directions.is_mirrored(record) });
        if batch.len() == BATCH_EDGES {
            push_batch(&mut batch, &mut numbering, &mut entries)?;
        }
        Ok(())
    })?;
    push_batch(&mut batch, &mut numbering, &mut entries)?;

    let rows = numbering.into_rows();
    for end in entries.as_flattened_mut() {
        *end = rows.of_number[*end as usize];
    }
    let mut matrix = Matrix::of_entries(rows.count, rows.count as u64, entries);
    if rows.ids_have_gaps {
        matrix.notes.push("an id that no edge has is no row".into());
    }
    Ok(matrix)
}

struct Edge {
    ids: [u64; 2],
    is_mirrored: bool,
}

fn push_batch(batch: &mut Vec<Edge>, numbering: &mut Numbering, entries: &mut Vec<[u32; 2]>) -> Result<(), String> {
    for edge in batch.drain(..) {
        push_entry(entries, edge.ids.map(|id| numbering.number(id)), edge.is_mirrored)?;
    }
    Ok(())
}
