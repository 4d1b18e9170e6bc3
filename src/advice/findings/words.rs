//! Names and figures as a finding says them.

use itertools::Itertools;

use super::{Case, Site};
use crate::workload::{Direction, Memory};

/// A longer list ends in "others".
const MOST_LISTED: usize = 3;

/// As in "`a`, `b` and `c`". What is there twice is listed once.
pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    let mut names = names.into_iter().unique().collect_vec();
    if names.len() > MOST_LISTED {
        names.truncate(MOST_LISTED);
        names.push("others".into());
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// As `--local` takes them.
pub fn sides(sides: &[u64]) -> String {
    sides.iter().join(",")
}

impl Case<'_> {
    /// The name in backticks, or else a description.
    pub(super) fn name_of(&self, memory: Memory) -> String {
        let local = self.summary.local_arrays.iter().find(|array| array.memory == memory);
        let buffer = memory.buffer().and_then(|buffer| self.summary.buffers[buffer].as_ref());
        match local.map(|array| &array.name).or(buffer) {
            Some(name) if !name.is_empty() => format!("`{name}`"),
            _ if memory.is_global() => "a buffer".into(),
            _ => "an array".into(),
        }
    }

    /// As in " (with the assumed n = 1024)", where the figures of a site rest on arguments that were left out.
    pub(super) fn proviso(&self, site: &Site) -> String {
        let assumed = self.launch.assumed_arguments_in(self.summary, site.address);
        let values = listed(assumed.map(|(name, value)| format!("{name} = {value}")));
        if values.is_empty() { values } else { format!(" (with the assumed {values})") }
    }
}

impl Site<'_> {
    pub(super) fn verb(&self) -> &'static str {
        match self.request.direction {
            Direction::Load => "read",
            Direction::Store => "write",
            Direction::Atomic { .. } => "update",
        }
    }
}
