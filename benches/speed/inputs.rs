//! The sources that are timed.

use kerncast::Source;
use kerncast::internals::train::dataset::{DataSettings, Dataset, corpus};

pub const PLATFORM: &str = "rtx-3080";
const USUAL_LINES: usize = 500;

/// Each kernel with its file's helpers.
pub fn corpus_kernels() -> Vec<Source> {
    let only = |text: &str, name: &str| {
        let kept = items(text).map(|item| {
            if item.contains(&format!(" {name}(")) { item } else { item.split("__kernel").next().unwrap_or_default() }
        });
        Source::new(kept.collect::<String>())
    };
    corpus::families()
        .iter()
        .flat_map(|family| family.kernels.iter().map(|kernel| only(&family.source.text, &kernel.name)))
        .collect()
}

/// Those that include no header. There are none without `KERNCAST_DATA`.
pub fn public_kernels() -> Vec<Source> {
    let Some(folder) = std::env::var_os("KERNCAST_DATA") else { return Vec::new() };
    let settings = DataSettings { public: true, ..DataSettings::default() };
    let dataset = Dataset::read(folder.as_ref(), &settings, Default::default()).unwrap();
    let needs_no_header = |source: &Source| source.headers.is_empty() && !source.read_disk;
    dataset.sources.into_iter().filter(|source| source.kernel.is_some() && needs_no_header(source)).collect()
}

/// Kernels from all over the corpus, and the helpers that they need, with so many lines in all.
/// Past 500 lines the same kernels come again under new names, so that ten times the length is ten times the work.
pub fn file_of(lines: usize) -> String {
    let families = corpus::families();
    let turns = (0..).flat_map(|turn| families.iter().filter_map(move |family| items(&family.source.text).nth(turn)));
    let lengths = turns.scan(0, |length, item| {
        let is_wanted = *length < lines.min(USUAL_LINES);
        *length += item.lines().count();
        is_wanted.then_some(item)
    });
    let chosen: Vec<&str> = lengths.collect();
    let renamed = |(copy, item): (usize, &&str)| {
        Some(item[item.find("__kernel")?..].replacen("void ", &format!("void copy{copy}_"), 1))
    };
    chosen.concat() + &itertools::iproduct!(1..lines / USUAL_LINES, &chosen).filter_map(renamed).collect::<String>()
}

/// Each ends at the first closing brace in the first column.
fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive("\n}\n")
}
