//! Whether the estimate that gains come from points the right way, on measured pairs that differ in one thing.

use std::collections::BTreeMap;

use itertools::Itertools;
use kerncast::internals::train::dataset::tuning_spaces::{SPACES, TuningRow, TuningSpace};
use kerncast::{Advisor, Platform};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::support::{public_data, say};

/// For each space and each kind of pair.
const SAMPLED_PAIRS: usize = 25;
const LEAST_RATIO: f64 = 1.2;
const KINDS: [(&str, &[&str]); 2] =
    [("padding", &["use_padding"]), ("block", &["block_size_x", "block_size_y", "MDIMC", "NDIMC"])];

/// The pairs that differ only in these macros and by a fifth or more in time. The faster comes first.
fn pairs<'a>(space: &'a TuningSpace, macros: &[&str]) -> Vec<[&'a TuningRow; 2]> {
    let mut alike = BTreeMap::<Vec<u64>, Vec<&TuningRow>>::new();
    for row in space.rows.iter().filter(|row| row.seconds.is_ok()) {
        let others = row.configuration.iter().filter(|(name, _)| !macros.contains(&name.as_str()));
        alike.entry(others.map(|(_, &value)| value).collect()).or_default().push(row);
    }
    let all = alike.values().flat_map(|rows| rows.iter().cartesian_product(rows)).map(|(&a, &b)| [a, b]);
    all.filter(|[faster, slower]| slower.seconds.unwrap() >= LEAST_RATIO * faster.seconds.unwrap()).collect()
}

#[test]
#[ignore = "it compiles several hundred configurations"]
fn the_estimate_orders_pairs_that_differ_in_padding_or_in_the_block() {
    let Some(data) = public_data("the tuning spaces' pairs") else { return };
    let advisor = Advisor::default();
    let mut outcomes = BTreeMap::<&str, Vec<bool>>::new();
    for files in SPACES {
        let space = files.read(&data).unwrap();
        let platform = Platform::named(space.device).unwrap();
        let seconds = |row: &TuningRow| {
            let analysis = advisor.analyze_for(&space.source_of(row), &platform).unwrap();
            advisor.advise(&analysis, &row.launch, &platform).unwrap()[0].workload.estimate.target().total()
        };
        for (kind, macros) in KINDS {
            let mut sample = pairs(&space, macros);
            let all = sample.len();
            sample.shuffle(&mut StdRng::seed_from_u64(1));
            sample.truncate(SAMPLED_PAIRS);
            let own = sample.iter().map(|[faster, slower]| seconds(faster) < seconds(slower)).collect_vec();
            let right = own.iter().filter(|&&is_right| is_right).count();
            say(&format!(
                "{}, {}, {kind}: {right} of {} right, of {all}",
                space.kernel.name(),
                space.device,
                own.len()
            ));
            outcomes.entry(kind).or_default().extend(own);
        }
    }
    for (kind, outcomes) in outcomes {
        let share = outcomes.iter().filter(|&&is_right| is_right).count() as f64 / outcomes.len() as f64;
        say(&format!("{kind}: {:.0}% of {} pairs", 100.0 * share, outcomes.len()));
        assert!(share >= 0.85, "{kind}");
    }
}
