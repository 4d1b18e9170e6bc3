//! A schedule from a matrix's sizes alone: a small decision tree, fitted to measured times.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::launch::parse_sizes;
use crate::rewrite::balance::Schedule;

/// In the order of a matrix's measured times.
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

/// A matrix, and the logarithm of each schedule's time over the best.
type Example = (Sizes, [f64; 3]);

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
                if measure.of(sizes) <= *threshold { below } else { above }.choose(sizes)
            }
        }
    }

    /// Each matrix comes with its seconds as item per row, as warp per row, and in two stages.
    pub fn fit(timed: &[(Sizes, [f64; 3])]) -> SizeRule {
        grow(&mut timed.iter().map(|&(sizes, times)| (sizes, regrets(times))).collect_vec(), MAX_DEPTH).1
    }

    /// The geometric mean of the chosen schedule's time over the best one's.
    pub fn slowdown(&self, timed: &[(Sizes, [f64; 3])]) -> f64 {
        let regret = |&(sizes, times): &Example| {
            regrets(times)[SCHEDULES.iter().position(|&one| one == self.choose(sizes)).unwrap_or(2)]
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
    times.map(|time| (time / times.into_iter().fold(f64::MAX, f64::min)).ln())
}

/// The rule, after its cost with the penalty.
fn grow(examples: &mut [Example], depth: u32) -> (f64, SizeRule) {
    let costs = (0..SCHEDULES.len())
        .map(|index| (LEAF_PENALTY + examples.iter().map(|example| example.1[index]).sum::<f64>(), SCHEDULES[index]));
    let leaf = costs
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(cost, schedule)| (cost, SizeRule::Take(schedule)))
        .expect("there are schedules");
    let margin = |example: &Example| (example.1[0] - example.1[2]).clamp(-MAX_MARGIN, MAX_MARGIN);
    let total = examples.iter().map(margin).sum::<f64>();
    let count = examples.len();
    let mut best = None::<(f64, Measure, usize, f64)>;
    let sort = |examples: &mut [Example], measure: Measure| {
        examples.sort_by(|a, b| measure.of(a.0).total_cmp(&measure.of(b.0)))
    };
    for &measure in <Measure as strum::VariantArray>::VARIANTS.iter().filter(|_| depth > 0) {
        sort(examples, measure);
        let mut sum = 0.0;
        for (below, (last, next)) in (1..).zip(examples.iter().tuple_windows()) {
            sum += margin(last);
            let explained = sum * sum / below as f64 + (total - sum).powi(2) / (count - below) as f64;
            let [low, high] = [last, next].map(|example| measure.of(example.0));
            if low < high
                && below.min(count - below) >= LEAST_MATRICES
                && best.is_none_or(|(most, ..)| explained > most + 1e-9)
            {
                best = Some((explained, measure, below, (low * high).sqrt()));
            }
        }
    }
    let Some((_, measure, below, threshold)) = best else { return leaf };
    sort(examples, measure);
    let (low, high) = examples.split_at_mut(below);
    let low = grow(low, depth - 1);
    let high = grow(high, depth - 1);
    if low.0 + high.0 < leaf.0 {
        (low.0 + high.0, SizeRule::Split(measure, threshold, low.1.into(), high.1.into()))
    } else {
        leaf
    }
}
