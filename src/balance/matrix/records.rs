//! Splits text into records of cells, and passes over comments and empty rows.

use std::io::{Cursor, SeekFrom};

use csv::StringRecord;

use super::lines::{Line, trim, words};
use super::separator::Separator;

/// The form of a table is judged from this many records at its start.
pub const SAMPLE_RECORDS: usize = 200;

/// The position of a column in a table, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Column(pub usize);

impl Column {
    /// Users count columns from 1.
    pub fn number(self) -> usize {
        self.0 + 1
    }
}

/// One line of a table, or several where a quoted cell has line breaks.
#[derive(Clone)]
pub struct Record<'a> {
    /// The record's first line.
    pub line: Line<'a>,
    cells: StringRecord,
}

impl<'a> Record<'a> {
    pub fn new(line: Line<'a>, cells: StringRecord) -> Record<'a> {
        Record { line, cells }
    }

    /// A cell beyond the record's end is empty.
    #[inline]
    pub fn cell(&self, column: Column) -> &str {
        trim(self.cells.get(column.0).unwrap_or(""))
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(trim)
    }

    pub fn filled_cells(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// The width without the empty cells at the end.
    pub fn filled_width(&self) -> usize {
        let last = (0..self.width()).rfind(|&index| !self.cell(Column(index)).is_empty());
        last.map_or(0, |index| index + 1)
    }

    /// The record as spaces, tabs and commas alike split it, if it has only numbers.
    pub fn split_loosely(&self) -> Option<Record<'a>> {
        self.line.has_only_numbers().then(|| Record::new(self.line, self.line.words().collect()))
    }

    fn set_cells<'c>(&mut self, cells: impl Iterator<Item = &'c str>) {
        self.cells.clear();
        for cell in cells {
            self.cells.push_field(cell);
        }
    }

    /// networkx ends an edge with a Python dictionary, whose spaces and commas separate no columns.
    fn drop_attributes(&mut self) {
        if !self.line.text.ends_with('}') {
            return;
        }
        let after_ids = self.cells().skip(2).position(|cell| cell.starts_with('{'));
        if let Some(position) = after_ids {
            self.cells.truncate(2 + position + 1);
        }
    }
}

pub struct Records<'a> {
    file: &'a str,
    /// The byte after the last record.
    position: usize,
    separator: Separator,
    /// The reader of delimited text. Cells between blanks need none.
    csv: Option<csv::Reader<Cursor<&'a str>>>,
    reads_hashtags: bool,
    /// The last record, whose memory the next one reuses.
    record: Option<Record<'a>>,
}

impl<'a> Records<'a> {
    pub fn new(file: &'a str, start: usize, separator: Separator) -> Records<'a> {
        let mut csv = None;
        if let Separator::Delimiter(delimiter) = separator {
            let mut builder = csv::ReaderBuilder::new();
            builder.delimiter(delimiter).has_headers(false).flexible(true);
            csv = Some(builder.from_reader(Cursor::new(file)));
        }
        Records { file, position: start, separator, csv, reads_hashtags: false, record: None }
    }

    /// Takes a line such as `#rust,#gpu` for a record and not a comment.
    pub fn with_hashtags(self) -> Records<'a> {
        Records { reads_hashtags: self.separator.keeps_columns(), ..self }
    }

    /// The first records, as far as they are well formed.
    pub fn sample(mut self) -> Vec<Record<'a>> {
        let mut sample = Vec::new();
        while sample.len() < SAMPLE_RECORDS
            && let Ok(Some(record)) = self.read()
        {
            sample.push(record.clone());
        }
        sample
    }

    pub fn read(&mut self) -> Result<Option<&Record<'a>>, String> {
        while let Some(line) = Line::at(self.file, self.position) {
            if line.is_comment() && !self.is_hashtag(line) {
                self.position = line.end;
                continue;
            }
            let record = self.split(line)?;
            let starts_with_a_value = line.text.as_bytes()[0].is_ascii_alphanumeric();
            if starts_with_a_value || record.filled_width() > 0 {
                return Ok(self.record.as_ref());
            }
        }
        Ok(None)
    }

    fn is_hashtag(&self, line: Line) -> bool {
        let Separator::Delimiter(delimiter) = self.separator else { return false };
        self.reads_hashtags && line.text[1..].starts_with(char::is_alphabetic) && line.text.contains(delimiter as char)
    }

    /// Reads the record that starts with this line.
    fn split(&mut self, line: Line<'a>) -> Result<&Record<'a>, String> {
        let record = self.record.get_or_insert_with(|| Record::new(line, StringRecord::new()));
        record.line = line;
        let skipped = &self.file[self.position..line.start];
        if let Some(csv) = &mut self.csv {
            // The reader passes over line endings by itself, but not over comments or lines of blanks.
            let is_in_step = csv.position().byte() == self.position as u64;
            if !is_in_step || !skipped.bytes().all(|byte| matches!(byte, b'\r' | b'\n')) {
                let mut position = csv::Position::new();
                position.set_byte(line.start as u64);
                csv.seek_raw(SeekFrom::Start(position.byte()), position).map_err(|error| error.to_string())?;
            }
            csv.read_record(&mut record.cells).map_err(|error| error.to_string())?;
            self.position = (csv.position().byte() as usize).max(line.end);
            let has_line_breaks = self.position > line.end + "\r\n".len();
            if has_line_breaks && !closes_its_quotes(&self.file[line.start..self.position]) {
                return Err(line.fault("a closing quote"));
            }
        } else {
            self.position = line.end;
        }

        match self.separator {
            Separator::Blanks => record.set_cells(words(line.text, |byte| matches!(byte, b' ' | b'\t'))),
            Separator::BlanksOrCommas => record.set_cells(line.words()),
            Separator::Delimiter(b' ') => record.cells = record.filled_cells().collect(),
            Separator::Delimiter(_) => {}
        }
        record.drop_attributes();
        Ok(record)
    }
}

/// The `csv` crate lets a stray quote swallow the lines after it, which would lose their edges.
fn closes_its_quotes(record: &str) -> bool {
    let mut is_quoted = false;
    for after_quote in record.split('"').skip(1) {
        is_quoted = !is_quoted;
        if !is_quoted && after_quote.starts_with(char::is_alphanumeric) {
            return false;
        }
    }
    !is_quoted
}
