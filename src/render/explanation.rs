//! The answer of `explain`, for a terminal.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::prediction::{platform_line, verdict};
use super::table::Table;
use super::terminal::{BOLD, DIM, fields, plain};
use super::{findings, phrases};
use crate::wire::{ExplainResponse, HottestBlock, KernelExplanation, Place};

/// Lines without a cost are shown where this many or fewer lie between two that have one.
const CONTEXT_LINES: u32 = 8;
/// The columns of the two shares and the line number.
const MARGIN: usize = 17;

/// Gives the text of a file. The main source has no name.
pub type TextOf<'a> = &'a dyn Fn(Option<&str>) -> String;

/// What the listing says of one line of source.
#[derive(Default)]
struct Annotation {
    cpu_share: f64,
    gpu_share: f64,
    notes: Vec<String>,
    /// Only such a line makes the listing reach it.
    is_wanted: bool,
}

/// The annotations of one file, by line number.
type Annotations = BTreeMap<u32, Annotation>;

/// `path` is that of the source.
pub fn explanation(path: &Path, response: &ExplainResponse, text_of: TextOf) -> String {
    let mut text = platform_line(&response.platform);
    for kernel in &response.kernels {
        text += &verdict(path, &kernel.prediction, usize::MAX, usize::MAX);
        text += &format!("\n{}\n", listing(kernel, text_of));
        text += &fields(findings::resources(&kernel.prediction));
        text += &fields(phrases::reasons(kernel));
        text.extend(kernel.hottest_block.as_ref().map(clusters));
    }
    text
}

/// The source, with each line's share of the time and a note on its loops and costly accesses.
fn listing(kernel: &KernelExplanation, text_of: TextOf) -> String {
    let mut listing = format!("  {DIM} CPU  GPU  line{DIM:#}\n");
    for (file, annotations) in annotate(kernel) {
        let wanted =
            annotations.iter().filter(|(_, annotation)| annotation.is_wanted).map(|(&line, _)| line).collect_vec();
        if let Some(file) = file.as_ref().filter(|_| !wanted.is_empty()) {
            listing += &format!("  {:MARGIN$}{BOLD}{}{BOLD:#}\n", "", plain(file));
        }
        let text = text_of(file.as_deref());
        let code = text.lines().collect_vec();
        let mut next_unlisted = None;
        for line in wanted {
            let mut first = next_unlisted.unwrap_or(line);
            next_unlisted = Some(line + 1);
            if line - first > CONTEXT_LINES {
                listing += &format!("  {:>15}\n", "...");
                first = line;
            }
            for number in first..=line {
                let code = code.get((number as usize).wrapping_sub(1)).unwrap_or(&"");
                listing += &listed_line(number, code, annotations.get(&number).unwrap_or(&Annotation::default()));
            }
        }
    }
    listing
}

fn annotate(kernel: &KernelExplanation) -> BTreeMap<Option<String>, Annotations> {
    fn at<'a>(files: &'a mut BTreeMap<Option<String>, Annotations>, place: &Place) -> &'a mut Annotation {
        files.entry(place.file.clone()).or_default().entry(place.line).or_default()
    }
    let mut files = BTreeMap::new();
    at(&mut files, &kernel.prediction.place).is_wanted = true;
    for line in &kernel.lines {
        *at(&mut files, &line.place) =
            Annotation { cpu_share: line.cpu, gpu_share: line.gpu, notes: Vec::new(), is_wanted: true };
    }
    for source_loop in &kernel.prediction.workload.loops {
        at(&mut files, &source_loop.place).notes.push(phrases::trips(source_loop));
    }
    for access in &kernel.accesses {
        at(&mut files, &access.place).notes.extend(phrases::costly(access));
    }
    files
}

fn listed_line(number: u32, code: &str, annotation: &Annotation) -> String {
    let percent = |share: f64| if share >= 0.005 { format!("{:.0}%", share * 100.0) } else { String::new() };
    let shares = format!("{:>4} {:>4}", percent(annotation.cpu_share), percent(annotation.gpu_share));
    let code = plain(code.trim_end());
    let mut text = format!("  {BOLD}{shares}{BOLD:#} {DIM}{number:>5}{DIM:#}  {code}\n");
    let indent = MARGIN + code.len() - code.trim_start().len();
    for note in annotation.notes.iter().unique() {
        text += &format!("  {:indent$}{DIM}^ {}{DIM:#}\n", "", plain(note));
    }
    text
}

/// The lengths, and a row for each cycle in which an operation starts.
fn clusters(block: &HottestBlock) -> String {
    let HottestBlock { length, rhop_length, greedy_length, one_cluster_length, clusters, moves, operations, .. } =
        block;
    let lengths = fields([
        ("hot block", format!("{} operations, run {} times", operations.len(), block.executions.0.round())),
        (
            "clusters",
            format!("{length} cycles on {clusters}, with {moves} moves at a latency of {}", block.move_latency),
        ),
        ("", format!("RHOP alone {rhop_length}, bottom-up greedy {greedy_length}, one cluster {one_cluster_length}")),
    ]);
    let mut cells_by_cycle = BTreeMap::new();
    for operation in operations {
        let cells = cells_by_cycle.entry(operation.cycle).or_insert_with(|| vec![String::new(); *clusters]);
        cells[operation.cluster] = plain(&format!("{}, {}", operation.name, operation.place));
    }
    let mut table =
        Table::new(["Cycle".into()].into_iter().chain((0..*clusters).map(|cluster| format!("Cluster {cluster}"))));
    for (cycle, cells) in cells_by_cycle {
        table.row([cycle.to_string()].into_iter().chain(cells));
    }
    format!("\n{lengths}\n{table}")
}
