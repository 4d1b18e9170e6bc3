//! A schedule from a matrix's sizes alone: a small decision tree, fitted to measured times.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::launch::parse_sizes;
use crate::rewrite::balance::Schedule;

/// The schedules that the rule chooses from, in the order of a matrix's measured times.
const SCHEDULES: [Schedule; 3] = [Schedule::ItemPerRow, Schedule::WarpPerRow, Schedule::TwoStageBinary];
const MAX_DEPTH: u32 = 10;
const LEAST_MATRICES: usize = 4;
/// A leaf must save this much, summed over the logarithms of its matrices' times.
const LEAF_PENALTY: f64 = 1.0;
/// Splits are chosen by which schedule wins, more than by how much.
const MAX_MARGIN: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub rows: f64,
    pub columns: f64,
    pub entries: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Rows,
    Columns,
    Entries,
    MeanLength,
    RowsPerColumn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SizeRule {
    Take(Schedule),
    /// The first rule holds up to the threshold, and the second above it.
    Split(Measure, f64, Box<SizeRule>, Box<SizeRule>),
}

struct Example {
    sizes: Sizes,
    /// The logarithm of each schedule's time over the best.
    regrets: [f64; 3],
}

/// A rule, and the regrets that it leaves plus a penalty for each leaf.
struct Grown {
    rule: SizeRule,
    cost: f64,
}

#[derive(Clone, Copy)]
struct Split {
    measure: Measure,
    threshold: f64,
    /// How many examples are below the threshold.
    below: usize,
    /// How much of the examples' squared margins the means of the two sides explain.
    explained: f64,
}

impl std::str::FromStr for Sizes {
    type Err = String;

    /// Reads `ROWS,COLUMNS,ENTRIES`.
    fn from_str(text: &str) -> Result<Sizes, String> {
        match parse_sizes(text)?[..] {
            [rows, columns, entries] => {
                Ok(Sizes { rows: rows as f64, columns: columns as f64, entries: entries as f64 })
            }
            _ => Err("give three numbers".into()),
        }
    }
}

impl SizeRule {
    pub fn shipped() -> SizeRule {
        serde_json::from_str(include_str!("../../models/schedules.json")).expect("a test reads the shipped rule")
    }

    pub fn choose(&self, sizes: Sizes) -> Schedule {
        match self {
            SizeRule::Take(schedule) => *schedule,
            SizeRule::Split(measure, threshold, below, above) => {
                let side = if measure.of(sizes) <= *threshold { below } else { above };
                side.choose(sizes)
            }
        }
    }

    /// Each matrix comes with its seconds as item per row, as warp per row, and in two stages.
    pub fn fit(timed: &[(Sizes, [f64; 3])]) -> SizeRule {
        let mut examples = timed.iter().map(|&(sizes, times)| Example { sizes, regrets: regrets(times) }).collect_vec();
        grow(&mut examples, MAX_DEPTH).rule
    }

    /// The geometric mean of the chosen schedule's time over the best one's.
    pub fn slowdown(&self, timed: &[(Sizes, [f64; 3])]) -> f64 {
        let regret = |&(sizes, times): &(Sizes, [f64; 3])| {
            let chosen = self.choose(sizes);
            let index = SCHEDULES.iter().position(|&schedule| schedule == chosen).unwrap_or(2);
            regrets(times)[index]
        };
        (timed.iter().map(regret).sum::<f64>() / timed.len() as f64).exp()
    }
}

impl Measure {
    fn of(self, Sizes { rows, columns, entries }: Sizes) -> f64 {
        match self {
            Measure::Rows => rows,
            Measure::Columns => columns,
            Measure::Entries => entries,
            Measure::MeanLength => entries / rows.max(1.0),
            Measure::RowsPerColumn => rows / columns.max(1.0),
        }
    }
}

fn regrets(times: [f64; 3]) -> [f64; 3] {
    let best = times.into_iter().fold(f64::MAX, f64::min);
    times.map(|time| (time / best).ln())
}

impl Example {
    /// How much slower an item for each row is than two stages.
    fn margin(&self) -> f64 {
        let [item_per_row, _, two_stages] = self.regrets;
        (item_per_row - two_stages).clamp(-MAX_MARGIN, MAX_MARGIN)
    }
}

fn grow(examples: &mut [Example], depth: u32) -> Grown {
    let leaf = best_leaf(examples);
    if depth == 0 {
        return leaf;
    }
    let Some(split) = best_split(examples) else { return leaf };
    sort_by_measure(examples, split.measure);
    let (below, above) = examples.split_at_mut(split.below);
    let below = grow(below, depth - 1);
    let above = grow(above, depth - 1);
    let cost = below.cost + above.cost;
    if cost < leaf.cost {
        Grown { rule: SizeRule::Split(split.measure, split.threshold, below.rule.into(), above.rule.into()), cost }
    } else {
        leaf
    }
}

fn best_leaf(examples: &[Example]) -> Grown {
    let leaves = SCHEDULES.into_iter().enumerate().map(|(index, schedule)| {
        let regret: f64 = examples.iter().map(|example| example.regrets[index]).sum();
        Grown { rule: SizeRule::Take(schedule), cost: LEAF_PENALTY + regret }
    });
    leaves.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("there are schedules")
}

fn best_split(examples: &mut [Example]) -> Option<Split> {
    let total: f64 = examples.iter().map(Example::margin).sum();
    let mut best: Option<Split> = None;
    for &measure in <Measure as strum::VariantArray>::VARIANTS {
        sort_by_measure(examples, measure);
        let mut sum = 0.0;
        for below in 1..examples.len() {
            let above = examples.len() - below;
            sum += examples[below - 1].margin();
            let explained = sum * sum / below as f64 + (total - sum).powi(2) / above as f64;
            let low = measure.of(examples[below - 1].sizes);
            let high = measure.of(examples[below].sizes);
            let is_allowed = low < high && below.min(above) >= LEAST_MATRICES;
            if is_allowed && best.is_none_or(|best| explained > best.explained + 1e-9) {
                best = Some(Split { measure, threshold: (low * high).sqrt(), below, explained });
            }
        }
    }
    best
}

fn sort_by_measure(examples: &mut [Example], measure: Measure) {
    examples.sort_by(|a, b| measure.of(a.sizes).total_cmp(&measure.of(b.sizes)));
}
