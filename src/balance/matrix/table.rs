//! A table in a file: its separator, its header and its records.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::cells::{CellKind, whole_number};
use super::columns::MatrixColumns;
use super::header::{Top, commented_header, is_above_unnamed_index};
use super::lines::shortened;
use super::records::{Column, Record, Records};
use super::separator::Separator;

pub struct Table<'a> {
    pub file: &'a str,
    pub header: Option<Record<'a>>,
    /// The first records of the data. There is at least one.
    pub sample: Vec<Record<'a>>,
    /// The number of columns.
    pub width: usize,
    /// What was passed over at the top of the file.
    pub notes: Vec<String>,
    separator: Separator,
}

impl<'a> Table<'a> {
    pub fn find(file: &'a str, columns: Option<&MatrixColumns>) -> Result<Table<'a>, String> {
        let (separator, start) = Separator::find(file);
        // A sample ends quietly at a malformed record, so a fault in the first one is reported here.
        Records::new(file, start, separator).read()?;
        let mut sample = Records::new(file, start, separator).sample();
        let top = Top::find(&sample, columns);

        let mut notes = Vec::new();
        let titles = sample.drain(..top.titles).map(|title| title.line.number()).collect_vec();
        match titles[..] {
            [] => {}
            [only] => notes.push(format!("line {only} is a title")),
            [first, .., last] => notes.push(format!("lines {first} to {last} are titles")),
        }
        let mut header = top.has_header.then(|| sample.remove(0));
        if let Some(header) = &header {
            sample = data_below(file, header, separator)?;
        }
        let Some(first) = sample.first() else {
            return Err(if header.is_some() { "it has a header and no data" } else { "it has no data" }.into());
        };
        header = match header {
            Some(header) => Some(aligned(header, &sample)),
            None => commented_header(file, first, separator, columns),
        };
        let width = header.as_ref().unwrap_or(first).width();
        Ok(Table { file, header, sample, width, notes, separator })
    }

    /// The columns that have a value in the sample.
    pub fn filled_columns(&self) -> Vec<Column> {
        let is_filled = |column: &Column| self.sample.iter().any(|record| !record.cell(*column).is_empty());
        (0..self.width).map(Column).filter(is_filled).collect()
    }

    /// The most frequent kind of value in a column of the sample.
    pub fn kind(&self, column: Column) -> CellKind {
        let kinds = self.sample.iter().map(|record| CellKind::of(record.cell(column)));
        let counts = kinds.filter(|&kind| kind != CellKind::Missing).counts();
        counts.into_iter().max_by_key(|&(kind, count)| (count, kind)).map_or(CellKind::Missing, |(kind, _)| kind)
    }

    /// Whether a column numbers the records of the sample from 0 or 1. Fewer than three could do so by chance.
    pub fn counts_up(&self, column: Column) -> bool {
        let numbers = || self.sample.iter().map(|record| whole_number(record.cell(column)));
        let counts_from = |first: u64| numbers().zip(first..).all(|(number, count)| number == Some(count));
        self.sample.len() >= 3 && (counts_from(0) || counts_from(1))
    }

    /// Whether a value comes twice in a column of the whole file. A malformed line ends the search.
    pub fn repeats(&self, column: Column) -> bool {
        let mut seen = FxHashSet::<Box<str>>::default();
        let mut is_repeated = false;
        let _ = self.for_each_record(|record| {
            is_repeated = !seen.insert(record.cell(column).into());
            if is_repeated { Err(String::new()) } else { Ok(()) }
        });
        is_repeated
    }

    /// A column's name in the header, which may be empty.
    pub fn name(&self, column: Column) -> &str {
        self.header.as_ref().map_or("", |header| header.cell(column))
    }

    /// A column as a message calls it.
    pub fn describe(&self, column: Column) -> String {
        match self.name(column) {
            "" => format!("column {}", column.number()),
            name => format!("the column `{}`", shortened(name)),
        }
    }

    /// The flag that chooses these columns, ready for a shell.
    pub fn flag_for(&self, columns: &[Column]) -> String {
        let spell = |&column: &Column| {
            let name = self.name(column);
            let is_plain = name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            let is_unique = (0..self.width).filter(|&other| self.name(Column(other)) == name).count() == 1;
            if is_plain && is_unique { name.to_owned() } else { column.number().to_string() }
        };
        format!("--matrix-columns {}", columns.iter().map(spell).join(","))
    }

    /// Calls `visit` with each record of the data. Where the first column is text, a record may start with `#`.
    pub fn for_each_record(&self, mut visit: impl FnMut(&Record<'a>) -> Result<(), String>) -> Result<(), String> {
        let mut records = Records::new(self.file, self.sample[0].line.start, self.separator);
        if self.kind(Column(0)) == CellKind::Text {
            records = records.with_hashtags();
        }
        // Between blanks, each word of a last column of text is a cell.
        let last_kind = self.kind(Column(self.width - 1));
        let ends_in_words = !self.separator.keeps_columns()
            && self.width > 2
            && self.kind(Column(0)).is_number()
            && matches!(last_kind, CellKind::Text | CellKind::Date);
        let may_be_short = self.header.is_some() && self.separator.keeps_columns();
        let least_width = self.sample[0].filled_width().min(self.width);

        while let Some(record) = records.read()? {
            if self.header.as_ref().is_some_and(|header| header.cells().eq(record.cells())) {
                // Files that were joined end to end repeat their header.
                continue;
            }
            let is_too_short = record.width() < least_width && !may_be_short;
            let is_too_long = record.width() > self.width && record.filled_width() > self.width;
            if record.width() == 1
                && self.width > 1
                && let Some(loose) = record.split_loosely().filter(|loose| loose.width() == self.width)
            {
                visit(&loose)?;
            } else if (is_too_short || is_too_long) && !ends_in_words {
                return Err(self.wrong_width(record));
            } else {
                visit(record)?;
            }
        }
        Ok(())
    }

    pub fn whole_number(&self, record: &Record, column: Column) -> Result<u64, String> {
        let cell = record.cell(column);
        if let Ok(number) = cell.parse() {
            return Ok(number);
        }
        // Where decimals follow a comma, `2.000` is two thousand.
        let may_be_thousands = self.separator == Separator::Delimiter(b';') && cell.ends_with(".000");
        whole_number(cell).filter(|_| !may_be_thousands).ok_or_else(|| {
            let advice = if cell.contains([',', '.', '\u{a0}']) { ", with no marks between thousands," } else { "" };
            record.line.fault(&format!("whole numbers from 0 up{advice} in {}", self.describe(column)))
        })
    }

    fn wrong_width(&self, record: &Record) -> String {
        let model = self.header.as_ref().unwrap_or(&self.sample[0]);
        let columns = if self.width == 1 { "one column".into() } else { format!("{} columns", self.width) };
        record.line.fault(&format!("{columns}, as on line {}", model.line.number()))
    }
}

/// The first records under a header. If they have names, those may be hashtags.
fn data_below<'a>(file: &'a str, header: &Record<'a>, separator: Separator) -> Result<Vec<Record<'a>>, String> {
    let below_header = || -> Result<Records<'a>, String> {
        let mut records = Records::new(file, header.line.start, separator);
        records.read()?;
        Ok(records)
    };
    below_header()?.read()?;
    let sample = below_header()?.sample();
    if sample.first().is_some_and(|first| CellKind::of(first.cell(Column(0))) != CellKind::Text) {
        return Ok(sample);
    }
    Ok(below_header()?.with_hashtags().sample())
}

/// R's `write.table` and pandas between blanks start each record with its name, and give that column no cell in the header.
fn aligned<'a>(header: Record<'a>, sample: &[Record]) -> Record<'a> {
    let is_one_wider = |record: &Record| record.filled_width() == header.width() + 1;
    let has_row_names = sample.iter().map(|record| record.cell(Column(0))).all_unique();
    let is_quoted = sample.iter().all(|record| record.line.text.starts_with('"'));
    let counts_from_one =
        sample.iter().zip(1..).all(|(record, count)| whole_number(record.cell(Column(0))) == Some(count));
    let is_from_r = sample.iter().all(is_one_wider) && has_row_names && (is_quoted || counts_from_one);
    if is_from_r || is_above_unnamed_index(&header, sample) {
        return Record::new(header.line, [""].into_iter().chain(header.cells()).collect());
    }
    header
}
