//! Decides which columns of a table hold the edges or the row lengths, or says why that is in doubt.

use itertools::Itertools;

use super::cells::CellKind;
use super::lines::shortened;
use super::records::{Column, Record};
use super::table::Table;
use super::vocabulary::{Meaning, is_target_first, is_unnamed, named_ends};

/// Without a header, an edge is two ids and perhaps a weight and a time.
const MAX_EDGE_NUMBERS: usize = 4;
/// In fewer records than this, a source may well not come twice.
const LEAST_TELLING_RECORDS: usize = 3;

#[derive(Clone, Copy)]
pub enum Layout {
    /// The source and the target.
    Edges([Column; 2]),
    Lengths {
        length: Column,
        row_id: Option<Column>,
    },
    LengthsOnOneLine,
}

impl Layout {
    /// Each choice that could have gone another way is added to `notes`.
    pub fn infer(table: &Table, notes: &mut Vec<String>) -> Result<Layout, String> {
        let Some(header) = &table.header else { return without_header(table, notes) };
        let layout = from_header(table, header)?;
        match layout {
            Layout::Edges(ends) => {
                let [source, target] = ends.map(|end| table.describe(end));
                notes.push(format!("edges go from {source} to {target}"));
            }
            Layout::Lengths { length, .. } if table.width > 1 => {
                notes.push(format!("the lengths are in {}", table.describe(length)));
            }
            _ => {}
        }
        Ok(layout)
    }
}

fn from_header(table: &Table, header: &Record) -> Result<Layout, String> {
    if let Some([sources, targets]) = named_ends(header) {
        let ends = [sources[0], targets[0]];
        if sources.len() > 1 || targets.len() > 1 {
            return Err(doubt(table, "the header has several names for the same end of an edge", &ends));
        }
        return Ok(Layout::Edges(ends));
    }

    let meanings = (0..table.width).map(|column| meaning_in(table, Column(column))).collect_vec();
    let meaning = |column: Column| meanings[column.0];
    // A column that has a name counts even if it is empty, so that its neighbour is not read in its place.
    let is_used = |&column: &Column| !table.name(column).is_empty() || table.kind(column) != CellKind::Missing;
    let filled = (0..table.width).map(Column).filter(is_used).collect_vec();
    let with_meaning =
        |wanted: &[Meaning]| filled.iter().copied().filter(|&column| wanted.contains(&meaning(column))).collect_vec();
    let lengths = with_meaning(&[Meaning::Length]);
    let mut ids = with_meaning(&[Meaning::Id, Meaning::Unknown]);
    ids.retain(|&column| table.kind(column).can_name_a_node());
    let numbers_the_records = |column: Column| meaning(column) == Meaning::Id && table.counts_up(column);

    if let [offsets] = with_meaning(&[Meaning::Offset])[..]
        && ids.len() < 2
        && lengths.is_empty()
    {
        return Err(format!(
            "{} seems to hold offsets; save their differences, or give {} if they are row lengths",
            table.describe(offsets),
            table.flag_for(&[offsets])
        ));
    }
    let values = filled.iter().copied().filter(|&column| meaning(column) != Meaning::Counter).collect_vec();
    // An unnamed index repeats both where lists were exploded into edges and where tables were joined.
    if let ([index, value], [], [only]) = (&filled[..], &lengths[..], &values[..])
        && value == only
        && table.repeats(*index)
    {
        let cause = format!("{} has a value twice, so it may be the source", table.describe(*index));
        return Err(doubt(table, &cause, &filled));
    }
    match (&ids[..], &lengths[..], &values[..]) {
        (_, _, &[length]) if !numbers_the_records(length) => return Ok(Layout::Lengths { length, row_id: None }),
        ([] | [_], &[length], _) => return Ok(Layout::Lengths { length, row_id: ids.first().copied() }),
        ([row_id, remarks @ ..], &[length], _) if is_row_id_with_remarks(table, *row_id, remarks) => {
            return Ok(Layout::Lengths { length, row_id: Some(*row_id) });
        }
        (&[row_id, next_id, ..], &[length], _) if row_id < length && length < next_id && !table.repeats(row_id) => {
            return Ok(Layout::Lengths { length, row_id: Some(row_id) });
        }
        _ => {}
    }

    if ids.len() > 2 && numbers_the_records(ids[0]) && lengths.is_empty() {
        let cause = format!("{} may number the edges or be their source", table.describe(ids[0]));
        return Err(doubt(table, &cause, &ids[1..]));
    }
    match *likely_ends(table, &ids) {
        [first, second] if !numbers_the_records(first) => {
            let is_reversed = is_target_first([table.name(first), table.name(second)]);
            let ends = if is_reversed { [second, first] } else { [first, second] };
            check_source_repeats(table, ends, &ends)?;
            Ok(Layout::Edges(ends))
        }
        _ => {
            let cause = format!("the header {:?} does not say what to read", shortened(header.line.text));
            Err(doubt(table, &cause, if ids.len() >= 2 { &ids } else { &filled }))
        }
    }
}

/// A column such as `index` numbers the records only if it never repeats.
fn meaning_in(table: &Table, column: Column) -> Meaning {
    let name = table.name(column);
    match Meaning::of(name) {
        Meaning::Counter if !is_unnamed(name) && table.repeats(column) => Meaning::Unknown,
        meaning => meaning,
    }
}

/// Where no source has two edges, the sources may as well name rows or number lines. `likely` is for the message.
fn check_source_repeats(table: &Table, [source, target]: [Column; 2], likely: &[Column]) -> Result<(), String> {
    let could_be_otherwise = table.sample.len() >= LEAST_TELLING_RECORDS && table.kind(target) == CellKind::Whole;
    if !could_be_otherwise || is_path(table, [source, target]) || table.repeats(source) {
        return Ok(());
    }
    let cause = format!("{} never repeats, so it may name rows or lines and not be the source", table.describe(source));
    Err(doubt(table, &cause, likely))
}

/// Whether each edge of the sample starts where the one before it ends.
fn is_path(table: &Table, [source, target]: [Column; 2]) -> bool {
    table.sample.iter().tuple_windows().all(|(edge, next)| edge.cell(target) == next.cell(source))
}

fn is_row_id_with_remarks(table: &Table, row_id: Column, remarks: &[Column]) -> bool {
    Meaning::of(table.name(row_id)) == Meaning::Id
        && table.kind(row_id) == CellKind::Whole
        && remarks.iter().all(|&column| table.kind(column) == CellKind::Text)
}

/// The first two of these columns, if they hold one kind of value and no later one does. Otherwise all of them.
fn likely_ends<'c>(table: &Table, columns: &'c [Column]) -> &'c [Column] {
    let [first, second, rest @ ..] = columns else { return columns };
    let kind = table.kind(*first);
    if table.kind(*second) == kind && rest.iter().all(|&other| table.kind(other) != kind) {
        return &columns[..2];
    }
    columns
}

fn without_header(table: &Table, notes: &mut Vec<String>) -> Result<Layout, String> {
    let filled = table.filled_columns();
    let [first, second, ref rest @ ..] = filled[..] else {
        return Ok(Layout::Lengths { length: filled[0], row_id: None });
    };
    let ends = [first, second];
    if let [only] = &table.sample[..]
        && filled.len() > MAX_EDGE_NUMBERS
        && only.filled_cells().all(|cell| CellKind::of(cell).is_number())
    {
        return Ok(Layout::LengthsOnOneLine);
    }

    let numbers = filled.iter().filter(|&&column| table.kind(column).is_number()).count();
    let starts_with_numbers = ends.iter().all(|&end| table.kind(end).is_number());
    if starts_with_numbers && numbers <= MAX_EDGE_NUMBERS {
        match rest.first() {
            Some(&third) if table.sample[0].cell(third).starts_with('{') => {}
            Some(&third) if table.kind(third) == CellKind::Whole && table.counts_up(first) => {
                check_source_repeats(table, ends, &[second, third])?;
            }
            _ => check_source_repeats(table, ends, &ends)?,
        }
        return Ok(Layout::Edges(ends));
    }

    let ids = filled.iter().copied().filter(|&column| table.kind(column).can_name_a_node()).collect_vec();
    if likely_ends(table, &ids) != ends {
        let cause = format!("it has {} columns, and no header to say what they hold", filled.len());
        return Err(doubt(table, &cause, if ids.len() >= 2 { &ids } else { &filled }));
    }
    check_source_repeats(table, ends, &ends)?;
    if let Some(note) = may_be_a_header(table, ends) {
        notes.push(note);
    }
    Ok(Layout::Edges(ends))
}

/// Among names, a first record whose names do not come again could as well be a header.
fn may_be_a_header(table: &Table, ends: [Column; 2]) -> Option<String> {
    let (first, below) = table.sample.split_first()?;
    let names = ends.map(|end| first.cell(end));
    let comes_again = below.iter().any(|record| ends.iter().any(|&end| names.contains(&record.cell(end))));
    if comes_again || names.iter().any(|name| CellKind::of(name) != CellKind::Text) {
        return None;
    }
    let [source, target] = names.map(shortened);
    let number = first.line.number();
    Some(format!("line {number} is an edge; if it is a header, give --matrix-columns \"{source},{target}\""))
}

/// A refusal, with examples of the flag that are made from the likeliest columns.
fn doubt(table: &Table, cause: &str, likely: &[Column]) -> String {
    let is_whole = |column: &&Column| table.kind(**column) == CellKind::Whole;
    let whole = likely.iter().filter(is_whole).copied().collect_vec();
    let ends = if whole.len() >= 2 { &whole[..2] } else { &likely[..likely.len().min(2)] };
    if let [only] = ends {
        return format!("{cause}; if it holds row lengths, give {}", table.flag_for(&[*only]));
    }
    let mut message = format!("{cause}; name the source and the target, as in {}", table.flag_for(ends));
    let named = (0..table.width).map(Column).find(|&column| Meaning::of(table.name(column)) == Meaning::Length);
    if let Some(length) = named.or(whole.last().copied()) {
        message += &format!(", or the row lengths, as in {}", table.flag_for(&[length]));
    }
    message
}
