//! Whether the estimate that gains come from points the right way, on measured pairs that differ in one thing.

use std::collections::BTreeMap;

use itertools::Itertools;
use kerncast::advisor::FindingCode;
use kerncast::internals::train::dataset::tuning_spaces::{SPACES, TuningRow, TuningSpace};
use kerncast::{Advisor, Platform};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::support::{public_data, relative_error, say};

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

/// The estimated time, and the gain that a bank conflict's finding promises.
fn estimate(space: &TuningSpace, row: &TuningRow) -> (f64, Option<f64>) {
    let advisor = Advisor::default();
    let platform = Platform::named(space.device).unwrap();
    let analysis = advisor.analyze_for(&space.source_of(row), &platform).unwrap();
    let advice = advisor.advise(&analysis, &row.launch, &platform).unwrap().remove(0);
    let findings = advisor.review(&analysis.kernels[0], &advice, &platform).findings;
    let conflict = findings.iter().find(|finding| finding.code == FindingCode::BankConflict);
    (advice.workload.estimate.target().total(), conflict.map(|finding| finding.speedup))
}

#[test]
#[ignore = "it compiles several hundred configurations"]
fn the_estimate_orders_pairs_that_differ_in_padding_or_in_the_block() {
    let Some(data) = public_data() else { return };
    let mut outcomes = BTreeMap::<&str, Vec<bool>>::new();
    for files in SPACES {
        let space = files.read(&data).unwrap();
        for (kind, macros) in KINDS {
            let mut sample = pairs(&space, macros);
            sample.shuffle(&mut StdRng::seed_from_u64(1));
            for [faster, slower] in sample.into_iter().take(SAMPLED_PAIRS) {
                let (of_faster, wrong_promise) = estimate(&space, faster);
                let (of_slower, promise) = estimate(&space, slower);
                let gain = slower.seconds.unwrap() / faster.seconds.unwrap();
                if of_faster >= of_slower {
                    let [better, worse] = [faster, slower].map(|row| row.configuration.values().join(","));
                    let estimated = of_slower / of_faster;
                    say(&format!(
                        "{kind} on {}: {better} is {gain:.2}× as fast as {worse}, not {estimated:.2}×",
                        space.device
                    ));
                }
                outcomes.entry(kind).or_default().push(of_faster < of_slower);
                if kind == "padding" && promise.or(wrong_promise).is_some() {
                    let is_kept = promise.is_some_and(|promise| relative_error(gain, promise) <= 0.25);
                    outcomes.entry("padding, with a finding").or_default().push(of_faster < of_slower);
                    outcomes.entry("promise within a quarter").or_default().push(is_kept);
                }
            }
        }
    }
    let share = |kind: &str| {
        let right = outcomes[kind].iter().filter(|&&is_right| is_right).count();
        say(&format!("{kind}: {right} of {}", outcomes[kind].len()));
        right as f64 / outcomes[kind].len() as f64
    };
    let shares = ["block", "padding", "padding, with a finding", "promise within a quarter"].map(share);
    assert!(shares.iter().zip([0.85, 0.75, 0.85, 0.85]).all(|(&share, least)| share >= least), "{shares:?}");
}
