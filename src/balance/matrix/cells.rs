//! What one cell of a table holds.

use crate::launch::parse_count;

const SPREADSHEET_ERRORS: [&str; 10] =
    ["#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CellKind {
    /// An empty cell, or a spreadsheet's error in place of a value.
    Missing,
    Text,
    Date,
    /// A number that is negative or has a fraction.
    Real,
    Whole,
}

impl CellKind {
    pub fn of(cell: &str) -> CellKind {
        if cell.is_empty() || starts_with_spreadsheet_error(cell) {
            CellKind::Missing
        } else if whole_number(cell).is_some() {
            CellKind::Whole
        } else if cell.replace(',', ".").parse().is_ok_and(f64::is_finite) {
            CellKind::Real
        } else if is_date(cell) {
            CellKind::Date
        } else {
            CellKind::Text
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, CellKind::Whole | CellKind::Real)
    }

    pub fn can_name_a_node(self) -> bool {
        matches!(self, CellKind::Whole | CellKind::Text)
    }
}

/// A whole number from 0 up, also as `3.0`, `3,0` or NumPy's `3e+00`.
pub fn whole_number(cell: &str) -> Option<u64> {
    if let Ok(number) = cell.parse() {
        return Some(number);
    }
    let without_decimals = cell.strip_suffix(",00").or(cell.strip_suffix(",0"));
    parse_count(without_decimals.unwrap_or(cell)).ok()
}

pub fn starts_with_spreadsheet_error(text: &str) -> bool {
    if !text.starts_with('#') {
        return false;
    }
    let mut rests = SPREADSHEET_ERRORS.iter().filter_map(|error| text.strip_prefix(error));
    rests.any(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// A date or a time starts with three short groups of digits, as `2024-01-31`, `31.1.2024` and `12:30:00` do.
fn is_date(cell: &str) -> bool {
    let day = cell.split([' ', 'T']).next().unwrap_or(cell);
    let is_group = |group: &str| (1..=4).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit());
    ['-', '/', '.', ':'].into_iter().any(|mark| day.split(mark).count() == 3 && day.split(mark).all(is_group))
}
