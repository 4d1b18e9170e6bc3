//! Kernels with a well-known fault beside their mended forms: the times are in order, and plausibly far apart.

use std::collections::BTreeMap;
use std::ops::RangeBounds;

use itertools::iproduct;

use crate::support::Sandbox;

/// A consumer and a data-centre card of NVIDIA's, and two of AMD's with warps of 32 and 64.
const GPUS: [&str; 4] = ["rtx-3080", "h100", "radeon-pro-w7800", "radeon-mi250x"];

/// The GPU's time for each kernel of a case, without the launch: the estimate, and the learned time.
struct Times {
    gpu: &'static str,
    seconds: BTreeMap<String, [f64; 2]>,
}

fn times_on(gpu: &'static str, case: &str, flags: &str) -> Times {
    let file = format!("{}/tests/cases/faults/{case}.cl", env!("CARGO_MANIFEST_DIR"));
    let arguments: Vec<&str> =
        ["explain", &file, "--platform", gpu].into_iter().chain(flags.split_whitespace()).collect();
    let answer = Sandbox::with(&[]).json(&arguments);
    let launch = kerncast::Platform::named(gpu).unwrap().target().launch_seconds;
    let time = |kernel: &serde_json::Value| {
        let seconds = kernel["workload"]["seconds"]["gpu"].as_f64()?;
        let learned = kernel["time"]["gpu"]["seconds"].as_f64()?;
        Some((kernel["name"].as_str().unwrap().to_owned(), [seconds - launch, learned - launch]))
    };
    Times { gpu, seconds: answer["kernels"].as_array().unwrap().iter().filter_map(time).collect() }
}

fn times(case: &str, flags: &str) -> [Times; 4] {
    GPUS.map(|gpu| times_on(gpu, case, flags))
}

#[track_caller]
fn check_ratio(gpu: &str, slower: [f64; 2], faster: [f64; 2], expected: impl RangeBounds<f64> + std::fmt::Debug) {
    let [estimated, learned] = [0, 1].map(|source| slower[source] / faster[source]);
    assert!(expected.contains(&estimated), "on {gpu} the ratio is {estimated}, and not in {expected:?}");
    // The network sees two different kernels, so it may turn a tie either way.
    let is_a_tie = [estimated, learned].iter().all(|ratio| (0.995..1.005).contains(ratio));
    let is_in_order = learned > 1.0 || expected.contains(&learned) || is_a_tie;
    assert!(is_in_order && (0.7..1.4).contains(&(learned / estimated)), "on {gpu} {estimated} is learned as {learned}");
}

impl Times {
    #[track_caller]
    fn check(&self, slower: &str, faster: &str, expected: impl RangeBounds<f64> + std::fmt::Debug) {
        check_ratio(self.gpu, self.seconds[slower], self.seconds[faster], expected);
    }
}

#[test]
fn atomics_at_one_address_are_no_faster_than_spread_ones_or_a_tree() {
    for times in times("atomic-hot-spot", "") {
        times.check("bad", "spread", 1.0..40.0);
        times.check("bad", "good", 1.0..40.0);
    }
}

#[test]
fn a_bank_conflict_of_all_lanes_is_many_times_slower() {
    times("bank-conflict", "").iter().for_each(|times| times.check("bad", "good", 8.0..=32.0));
}

#[test]
fn a_constant_in_double_precision_costs_most_where_doubles_are_slow() {
    let [consumer, data_centre, ..] = times("double-constant", "");
    consumer.check("bad", "good", 30.0..200.0);
    data_centre.check("bad", "good", 2.0..20.0);
}

#[test]
fn a_group_of_one_is_many_times_slower() {
    for gpu in GPUS {
        let [alone, together] = ["1", "256"]
            .map(|local| times_on(gpu, "group-size", &format!("--global 16777216 --local {local} --resident")));
        check_ratio(gpu, alone.seconds["scale"], together.seconds["scale"], 15.0..400.0);
    }
}

#[test]
fn a_histogram_is_faster_in_local_memory() {
    times("histogram", "").iter().for_each(|times| times.check("bad", "good", 1.5..100.0));
}

#[test]
fn a_transpose_gains_from_a_tile_and_again_from_its_padding() {
    for times in times("padded-transpose", "--global 4096,1024 --local 32,8 --arg n=4096 --resident") {
        times.check("naive", "bad", 1.05..10.0);
        // Main memory takes longer than the conflicts on some cards, and hides nearly all of them.
        times.check("bad", "good", 1.001..5.0);
    }
}

#[test]
fn a_pragma_unrolls_as_well_as_a_hand_does() {
    for times in times("pragma-unroll", "--global 4194304 --resident") {
        times.check("pragma_unroll", "by_hand", 0.95..1.05);
    }
}

#[test]
fn a_large_private_array_is_slower_and_a_huge_one_cannot_run() {
    for gpu in GPUS {
        let [small, large, huge] = [4, 1024, 1_000_000].map(|n| times_on(gpu, "private-array", &format!("-DN={n}")));
        check_ratio(gpu, large.seconds["k"], small.seconds["k"], 3.0..200.0);
        assert!(huge.seconds.is_empty(), "{gpu}");
    }
}

#[test]
fn each_reduction_is_faster_than_the_last() {
    for times in times("reductions", "") {
        for [slower, faster] in [["r1", "r2"], ["r2", "r3"], ["r3", "r4"]] {
            times.check(slower, faster, 1.005..3.0);
        }
    }
}

#[test]
fn what_was_learned_of_one_machine_keeps_twins_in_order() {
    for (platform, case) in iproduct!(["tahiti", "gtx970"], ["uncoalesced", "bank-conflict", "double-constant"]) {
        let seconds = times_on(platform, case, "").seconds;
        assert!(seconds["bad"][1] > seconds["good"][1], "{case} on {platform}");
    }
}

#[test]
fn swapped_ids_are_slower() {
    times("uncoalesced", "").iter().for_each(|times| times.check("bad", "good", 1.2..16.0));
}
