//! What the names in a header mean.

use itertools::Itertools;

use super::records::{Column, Record};

/// The names of the two ends of an edge. A header with several of these pairs means the earliest.
const ENDS: [[&[&str]; 2]; 7] = [
    [&["source", "src", "from", "origin"], &["target", "tgt", "trg", "dst", "dest", "destination", "to"]],
    [&["row"], &["col", "column"]],
    [&["u"], &["v"]],
    [&["i"], &["j"]],
    [&["sender"], &["receiver", "recipient"]],
    [&["parent"], &["child"]],
    [&["node1", "vertex1", "id1", "v1"], &["node2", "vertex2", "id2", "v2"]],
];
/// Words that add nothing to the name of an end, as in `FromNodeId` and `node_to`.
const FILLERS: [&str; 8] = ["id", "index", "idx", "ind", "name", "label", "node", "vertex"];
const LENGTHS: [&str; 20] = [
    "length",
    "lengths",
    "len",
    "rowlength",
    "rowlengths",
    "rowlen",
    "degree",
    "degrees",
    "deg",
    "outdegree",
    "outdeg",
    "nnz",
    "nonzeros",
    "entries",
    "count",
    "counts",
    "freq",
    "frequency",
    "size",
    "n",
];
/// What a length counts, as in `num_edges` and `neighbor_count`.
const COUNTED: [&str; 8] = ["edge", "outedge", "link", "neighbor", "neighbour", "entrie", "entry", "nonzero"];
const OFFSETS: [&str; 6] = ["offset", "offsets", "rowoffset", "rowoffsets", "rowptr", "indptr"];
const COUNTERS: [&str; 8] = ["", "unnamed0", "index", "idx", "edge", "edgeid", "eid", "no"];
const ROW_IDS: [&str; 7] = ["id", "row", "rowid", "node", "nodeid", "vertex", "vertexid"];
const ATTRIBUTES: [&str; 19] = [
    "weight",
    "w",
    "value",
    "val",
    "data",
    "cost",
    "distance",
    "capacity",
    "rating",
    "score",
    "sign",
    "time",
    "timestamp",
    "date",
    "type",
    "label",
    "relation",
    "key",
    "indegree",
];

/// What a column holds, as far as its name alone tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// The numbers of the records, which pandas and R save in a column without a name.
    Counter,
    /// The id of a row, or that of an edge.
    Id,
    Length,
    /// The running sums of the lengths.
    Offset,
    /// Something about an edge that is not one of its ends.
    Attribute,
    Unknown,
}

impl Meaning {
    pub fn of(name: &str) -> Meaning {
        let name = simplified(name);
        if names_a_count(&name) {
            return Meaning::Length;
        }
        let vocabularies: [(&[&str], Meaning); 5] = [
            (&COUNTERS, Meaning::Counter),
            (&ROW_IDS, Meaning::Id),
            (&LENGTHS, Meaning::Length),
            (&OFFSETS, Meaning::Offset),
            (&ATTRIBUTES, Meaning::Attribute),
        ];
        let known = vocabularies.into_iter().find(|(names, _)| names.contains(&name.as_str()));
        known.map_or(Meaning::Unknown, |(_, meaning)| meaning)
    }
}

/// The columns that a header calls the source, and those that it calls the target. Neither list is empty.
pub fn named_ends(header: &Record) -> Option<[Vec<Column>; 2]> {
    let names = header.cells().map(simplified).collect_vec();
    let bare_names = names.iter().map(|name| without_fillers(name).to_owned()).collect_vec();
    for pair in ENDS {
        // `source` counts for more than `source_name` beside it.
        let ends = pair.map(|words| {
            let exact = columns_called(&names, words);
            if exact.is_empty() { columns_called(&bare_names, words) } else { exact }
        });
        if ends.iter().all(|columns| !columns.is_empty()) {
            return Some(ends);
        }
    }
    None
}

/// Whether one of two names says that the first is the target or the second is the source.
pub fn is_target_first([first, second]: [&str; 2]) -> bool {
    let [sources, targets] = ENDS[0];
    targets.contains(&without_fillers(&simplified(first))) || sources.contains(&without_fillers(&simplified(second)))
}

/// A name in lower case, with only its letters and digits.
pub fn simplified(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a name is one that people give to the column that they have grouped edges by.
pub fn names_a_row(name: &str) -> bool {
    let [sources, _] = ENDS[0];
    Meaning::of(name) == Meaning::Id || sources.contains(&without_fillers(&simplified(name)))
}

/// Whether pandas or R, and not the user, made this the name of a column.
pub fn is_unnamed(name: &str) -> bool {
    matches!(simplified(name).as_str(), "" | "unnamed0")
}

fn names_a_count(name: &str) -> bool {
    let after_prefix = ["numberof", "num", "nb", "n"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let mut nouns = after_prefix.into_iter().chain(name.strip_suffix("count"));
    nouns.any(|noun| COUNTED.contains(&noun.trim_end_matches('s')))
}

fn without_fillers(mut name: &str) -> &str {
    for filler in FILLERS {
        name = name.strip_suffix(filler).or(name.strip_prefix(filler)).unwrap_or(name);
    }
    name
}

fn columns_called(names: &[String], words: &[&str]) -> Vec<Column> {
    names.iter().positions(|name| words.contains(&name.as_str())).map(Column).collect()
}
