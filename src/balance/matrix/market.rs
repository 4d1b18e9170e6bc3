//! Reads Matrix Market's coordinate format, with or without its banner.

use itertools::Itertools;

use super::cells::whole_number;
use super::lines::{Line, calls_itself_undirected, data_lines_from, lines_from};
use super::{MAX_ENTRIES, Matrix, push_entry};

/// A file may declare this many rows beyond its own length, so that memory follows its size.
const SPARE_ROWS: u64 = 1 << 24;
/// The banner is looked for in this many lines, since a title or a comment may have been put above it.
const TOP_LINES: usize = 100;
/// What an entry's line holds, by its number of values.
const ENTRY_FORMS: [&str; 3] = ["a row and a column", "a row, a column and a value", "a row, a column and two values"];

/// What the banner says of the entries.
#[derive(Clone, Copy)]
struct EntryFormat {
    values: usize,
    is_mirrored: bool,
}

/// The line that comes before the entries.
struct SizeLine<'a> {
    line: Line<'a>,
    rows: u64,
    columns: u64,
    entries: u64,
}

pub fn find_banner(file: &str) -> Option<Line<'_>> {
    let starts_as_banner = |line: &Line| {
        let word = line.text.trim_start_matches('%').split_whitespace().next();
        word.is_some_and(|word| word.eq_ignore_ascii_case("MatrixMarket"))
    };
    let is_banner =
        |line: &Line| starts_as_banner(line) || (!line.is_comment() && line.text.contains("%%MatrixMarket"));
    lines_from(file, 0).take_while(|line| !line.text.starts_with(char::is_numeric)).take(TOP_LINES).find(is_banner)
}

pub fn read(file: &str, banner: Line) -> Result<Matrix, String> {
    let format = EntryFormat::parse(banner)?;
    let line = data_lines_from(file, banner.end).next().ok_or("it ends before the line of sizes")?;
    let sizes = SizeLine::parse(line).ok_or_else(|| line.fault("the rows, the columns and the entries"))?;
    read_entries(file, &sizes, format)
}

/// Reads a file whose first line gives the sizes of what follows it. Any other file gives `None`.
pub fn read_without_banner(file: &str) -> Result<Option<Matrix>, String> {
    let mut lines = data_lines_from(file, 0);
    let Some(sizes) = lines.next().and_then(SizeLine::parse) else { return Ok(None) };
    if sizes.line.text.contains(',') || calls_itself_undirected(file) {
        return Ok(None);
    }

    let mut entry_count = 0;
    let mut values = None;
    let mut has_upper_entry = false;
    let mut has_lower_entry = false;
    let mut counts_from_zero = false;
    for line in lines {
        let mut indices = line.words().map(whole_number);
        let (Some(Some(row)), Some(Some(column))) = (indices.next(), indices.next()) else { return Ok(None) };
        if row > sizes.rows || column > sizes.columns {
            return Ok(None);
        }
        entry_count += 1;
        values.get_or_insert_with(|| indices.count());
        has_upper_entry |= row < column;
        has_lower_entry |= row > column;
        counts_from_zero |= row == 0 || column == 0;
    }
    let Some(values) = values.filter(|&values| values < ENTRY_FORMS.len()) else { return Ok(None) };

    let is_square = sizes.rows == sizes.columns;
    // An edge with a weight has three numbers too, but it is seldom a loop on the largest id.
    let could_be_an_edge = values == 1 && !is_square;
    if entry_count != sizes.entries {
        if could_be_an_edge {
            return Ok(None);
        }
        return Err(sizes.doubt(&format!("it declares {} entries, and {entry_count} follow", sizes.entries)));
    }
    if counts_from_zero {
        return Err(sizes.doubt("an index below it is 0, and that format counts from 1"));
    }
    if is_square && has_lower_entry && !has_upper_entry {
        return Err(sizes.doubt("no entry is above the diagonal, so the matrix may or may not be symmetric"));
    }
    let mut matrix = read_entries(file, &sizes, EntryFormat { values, is_mirrored: false })?;
    matrix.notes.push(format!(
        "the file is a general Matrix Market matrix without its banner, and line {} gives its sizes",
        sizes.line.number()
    ));
    Ok(Some(matrix))
}

fn read_entries(file: &str, sizes: &SizeLine, format: EntryFormat) -> Result<Matrix, String> {
    let is_too_large = sizes.rows > SPARE_ROWS + file.len() as u64 || sizes.rows.max(sizes.columns) > MAX_ENTRIES;
    if is_too_large || (format.is_mirrored && sizes.rows != sizes.columns) {
        let expected = "sizes below 2^31, equal if it is symmetric, and at most 2^24 more rows than the file has bytes";
        return Err(sizes.line.fault(expected));
    }
    let declared = sizes.entries;
    let mut entries = Vec::new();
    let mut entry_count = 0;
    for line in data_lines_from(file, sizes.line.end) {
        let entry = parse_entry(line, sizes, format)?;
        entry_count += 1;
        if entry_count > declared {
            return Err(format!(
                "line {}: there are more than the {declared} entries that line {} declares",
                line.number(),
                sizes.line.number()
            ));
        }
        push_entry(&mut entries, entry, format.is_mirrored)?;
    }
    if entry_count < declared {
        let number = sizes.line.number();
        return Err(format!("line {number} declares {declared} entries, and the file ends after {entry_count}"));
    }
    Ok(Matrix::of_entries(sizes.rows as usize, sizes.columns, entries))
}

fn parse_entry(line: Line, sizes: &SizeLine, format: EntryFormat) -> Result<[u32; 2], String> {
    let malformed = || line.fault(ENTRY_FORMS[format.values]);
    let mut words = line.words();
    let mut next_index = |largest: u64| {
        let word = words.next().ok_or_else(malformed)?;
        match whole_number(word) {
            Some(index) if (1..=largest).contains(&index) => Ok(index as u32 - 1),
            _ => Err(line.fault(&format!("an index from 1 to {largest}"))),
        }
    };
    let row = next_index(sizes.rows)?;
    let column = next_index(sizes.columns)?;
    let mut values = 0;
    for word in words {
        word.parse::<f64>().map_err(|_| malformed())?;
        values += 1;
    }
    if values != format.values {
        return Err(malformed());
    }
    Ok([row, column])
}

impl EntryFormat {
    fn parse(banner: Line) -> Result<EntryFormat, String> {
        let malformed = || {
            banner.fault("`matrix coordinate`, then pattern, integer, real or complex, and then general or symmetric")
        };
        let lowered = banner.text.to_ascii_lowercase();
        let words = lowered.split_whitespace().collect_vec();
        let [_, "matrix", "coordinate", field, symmetry] = words[..] else { return Err(malformed()) };
        let values = match field {
            "pattern" => 0,
            "integer" | "real" | "double" => 1,
            "complex" => 2,
            _ => return Err(malformed()),
        };
        let is_mirrored = match symmetry {
            "general" => false,
            "symmetric" | "skew-symmetric" | "hermitian" => true,
            _ => return Err(malformed()),
        };
        Ok(EntryFormat { values, is_mirrored })
    }
}

impl<'a> SizeLine<'a> {
    fn parse(line: Line<'a>) -> Option<SizeLine<'a>> {
        let [rows, columns, entries] = line.words().map(whole_number).collect_array()?;
        Some(SizeLine { line, rows: rows?, columns: columns?, entries: entries? })
    }

    fn doubt(&self, cause: &str) -> String {
        format!(
            "line {} looks like the sizes of a Matrix Market file without its banner, but {cause}; add a banner such as \
             `%%MatrixMarket matrix coordinate real general`, or give --matrix-columns 1,2 if that line is an edge",
            self.line.number()
        )
    }
}
