//! What is assumed of branches and loops that data decides.

use kerncast::advisor::{FullLaunch, Operation};

use crate::support::{count, kernel, launch};

/// The flops of one work-item.
#[track_caller]
fn check(body: &str, expected: f64) {
    let text = format!(
        "kernel void k(global const int *a, global const float *x, global float *y, global int *counter, int key) {{
            int i = get_global_id(0); {body} }}"
    );
    let counts = count(&kernel(&text), &launch(&[4096], &[64], &[("key", 77.0)]));
    assert_eq!(counts.total[Operation::Single] / counts.items, expected);
}

#[test]
fn an_ordinary_branch_and_a_flag_go_either_way() {
    check("if (a[i] > key) y[i] += 1;", 0.5);
    check("if (a[i] == 1) y[i] += 1;", 0.5);
    check("if (a[i] > 0) { atomic_inc(counter); y[i] += 1; }", 0.5);
}

#[test]
fn a_search_seldom_matches() {
    check("if (a[i] == key) y[i] += 1;", 1.0 / 16.0);
    check("if (a[i] != key) y[i] += 1;", 15.0 / 16.0);
}

#[test]
fn a_new_best_value_is_seldom_found() {
    check("int best = key; for (int j = 0; j < 64; j++) if (a[j] < best) { best = a[j]; y[j + i] += 1; }", 4.0);
}

#[test]
fn errors_and_tickets_are_rare() {
    check(r#"if (a[i] < 0) { printf("bad"); y[i] += 1; }"#, 1.0 / 1024.0);
    check("if (a[i] != key) { atomic_inc(counter); y[i] += 1; }", 1.0 / 1024.0);
    check("if (atomic_inc(counter) == key) y[i] += 1;", 1.0 / 1024.0);
}

#[test]
fn a_compare_and_swap_succeeds_at_once() {
    let body = "int seen = counter[i], old; do { old = seen;
        seen = atomic_cmpxchg(counter + i, old, as_int(as_float(old) + x[i])); } while (seen != old);";
    check(body, 1.0);
}

#[test]
fn a_group_shares_the_work_of_a_list() {
    let round = "for (int j = 0; j < a[i]; j++) y[i + j] += 1; barrier(CLK_GLOBAL_MEM_FENCE);";
    check(&format!("do {{ {round} }} while (*counter > 0);"), 16.0);
    check(&format!("for (int k = 0; k < 16; k++) {{ {round} }}"), 256.0);
}

/// The value that each argument of a filter gets on an image of 1920 by 1080.
fn assumed(parameters: &str, body: &str) -> Vec<f64> {
    let kernel = kernel(&format!(
        "kernel void k(global const float *in, global float *out, {parameters}) {{
            int x = get_global_id(0), y = get_global_id(1); float sum = 0; {body} }}"
    ));
    let full = FullLaunch::new(&kernel.summary, &launch(&[1920, 1080], &[], &[]));
    full.used_arguments(&kernel.summary).map(|(_, value)| value.to_float()).collect()
}

#[test]
fn a_radius_is_small_however_the_window_is_written() {
    for window in [
        "for (int d = -r; d <= r; d++) sum += in[y * w + clamp(x + d, 0, w - 1)];",
        "for (int u = max(x - r, 0); u < min(x + r + 1, w); u++) sum += in[y * w + u];",
        "if (x >= r) for (int v = y - r; v <= y + r; v++) for (int u = x - r; u <= x + r; u++) sum += in[v * w + u];",
    ] {
        assert_eq!(assumed("int w, int r", &format!("{window} out[y * w + x] = sum;")), [1920.0, 3.0], "{window}");
    }
}

#[test]
fn a_side_that_would_need_terabytes_is_short() {
    let bins = "for (int v = 0; v < side; v++) for (int u = 0; u < side; u++)
        sum += in[((size_t)y * side + v) * side * get_global_size(0) + x * side + u];
        out[y * get_global_size(0) + x] = sum;";
    assert!(matches!(assumed("int side", bins)[..], [2.0..=16.0]));
}
