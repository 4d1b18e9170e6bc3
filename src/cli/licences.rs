//! `kerncast licences`.

use super::output::{self, Stop};

/// The build gathers these, so they come with every way of installing kerncast.
const NOTICES: &str = include_str!(env!("NOTICES_FILE"));

/// What the build could not gather, if anything.
const GAPS: &str = env!("NOTICES_GAPS");

pub fn run() -> Result<(), Stop> {
    output::print_raw(NOTICES)?;
    if !GAPS.is_empty() {
        output::warn(&format!("these notices are not complete: {GAPS}"));
    }
    Ok(())
}
