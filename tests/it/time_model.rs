//! Estimates that any programmer could call: more work never takes less time, and no device beats its own limits.

use kerncast::advisor::Estimate;
use kerncast::{Advisor, Launch, Platform, Source};

use crate::support::{launch, relative_error};

const ITEMS: u64 = 1 << 26;

fn estimate(platform: &str, body: &str, launch: &Launch) -> Estimate {
    let text = format!(
        "kernel void k(global const int *a, global const int *table, global int *b, int n) {{ int i = get_global_id(0); {body} }}"
    );
    let advisor = Advisor::default();
    let analysis = advisor.analyze(&Source::new(text)).unwrap();
    advisor.advise(&analysis, launch, &Platform::named(platform).unwrap()).unwrap().remove(0).workload.estimate
}

fn over_all(body: &str, group: u64) -> Estimate {
    estimate("rtx-3090", body, &launch(&[ITEMS], &[group], &[("n", ITEMS as f64)]))
}

fn on_gpu(estimate: Estimate) -> f64 {
    estimate.target().kernel()
}

#[test]
fn an_index_that_wraps_round_still_reaches_its_whole_buffer() {
    let copy = over_all("b[i] = a[i];", 256);
    for index in ["(i + 1) % n", "(i + n - 1) % n", "(i + 1) & (n - 1)", "i == n - 1 ? 0 : i + 1", "(i + 100) % n"] {
        let shifted = over_all(&format!("int j = {index}; b[j] = a[j];"), 256);
        assert!(relative_error(shifted.data_bytes, copy.data_bytes) < 0.01, "{index}: {}", shifted.data_bytes);
        assert!(on_gpu(shifted) > 0.95 * on_gpu(copy), "{index}");
    }
}

#[test]
fn groups_that_share_an_address_do_not_all_meet_at_one() {
    let [small, large] = [256, 1024].map(|group| on_gpu(over_all("atomic_add(b + i / 1024, a[i]);", group)));
    assert!(small < 2.0 * large, "{small} against {large}");
}

#[test]
fn a_small_table_stays_in_the_cache() {
    let [copy, small, any] =
        ["a[i]", "table[a[i] & 255]", "table[a[i]]"].map(|value| on_gpu(over_all(&format!("b[i] = {value};"), 256)));
    assert!(small < 1.25 * copy && any > 1.5 * copy, "{copy} {small} {any}");
}

#[test]
fn a_recurrence_is_no_counter() {
    let seconds = |step: &str| {
        let body = format!("uint x = a[i]; for (int j = 0; j < n; j++) x = {step}; b[i] = x;");
        estimate("rtx-3090", &body, &launch(&[1], &[1], &[("n", 1e9)])).cpu.kernel()
    };
    assert!(seconds("x * 1664525u + 1013904223u") > 0.5);
    assert!(seconds("x * 16807u % 2147483647u + 1") >= seconds("x * 16807u % 2147483647u"));
}

#[test]
fn idle_groups_do_not_help_the_one_that_works_on_a_cpu() {
    let body = "if (i == 0) { float sum = 0; for (int j = 0; j < n; j++) sum = sum * 0.5f + j; b[0] = sum; }";
    let [alone, among_many] =
        [64, 4096].map(|items| estimate("rtx-3090", body, &launch(&[items], &[64], &[("n", 1e8)])));
    assert!(among_many.cpu.kernel() >= 0.99 * alone.cpu.kernel());
}

#[test]
fn older_gpus_do_not_join_the_atomics_of_a_warp() {
    for platform in ["gtx970", "gtx-1080", "uhd-630"] {
        let seconds = |address: &str| {
            on_gpu(estimate(platform, &format!("atomic_add({address}, a[i]);"), &launch(&[1 << 24], &[256], &[])))
        };
        assert!(seconds("b") > seconds("b + (i & 65535)"), "{platform}");
    }
}

#[test]
fn a_table_of_offsets_leaves_a_stencil_a_stencil() {
    let sum = |offsets: &str| {
        let body = format!("int at[4] = {offsets}; for (int k = 0; k < n % 5; k++) b[i] += a[i + at[k]];");
        over_all(&body, 256)
    };
    let copy = over_all("b[i] += a[i];", 256);
    for offsets in ["{0, 2, n % 7, n % 9}", "{3, 0, 2, 7}"] {
        assert!(on_gpu(sum(offsets)) < 1.5 * on_gpu(copy), "{offsets}");
    }
    assert!(on_gpu(sum("{0, 2, table[i], table[i] / 2}")) > 2.0 * on_gpu(copy));
}

#[test]
fn a_power_costs_a_cpu_far_more_than_an_exponential() {
    let [power, exponential] = ["pow(as_float(a[i]), 0.4f + n)", "exp(as_float(a[i]))"]
        .map(|value| over_all(&format!("b[i] = as_int({value});"), 256).cpu.compute);
    assert!(power > 20.0 * exponential, "{power} against {exponential}");
}
