//! Trip counts, shares, strides and footprints on small kernels whose answers are known.

use kerncast::Launch;
use kerncast::internals::workload::{Basis, Counts, Operation, Pattern};

use crate::support::{count, kernel, launch, relative_error};

fn counts_of(body: &str, launch: &Launch) -> Counts {
    let text = format!(
        "void repeat(global volatile float *y, int times) {{ for (int j = 0; j < times; j++) *y = 1; }}
         kernel void k(global volatile float *y, global const int *x, int n, int mode) {{
             size_t i = get_global_id(0); int lid = get_local_id(0); {body} }}"
    );
    count(&kernel(&text), launch)
}

fn usual() -> Launch {
    launch(&[1024], &[64], &[("n", 1000.0), ("mode", 2.0)])
}

#[track_caller]
fn check_stores(body: &str, expected: u64) {
    let stores = counts_of(body, &usual()).total[Operation::GlobalWriteBytes] / 4.0;
    assert!(relative_error(stores, expected as f64) < 1e-3, "{body}: {stores} against {expected}");
}

#[track_caller]
fn check_loop(body: &str, trips: f64, basis: Basis) {
    let found = counts_of(body, &usual()).loops[0];
    assert_eq!((found.trips, found.basis), (trips, basis), "{body}");
}

#[test]
fn a_branch_gets_its_true_share() {
    check_stores("if (i < n) y[i] = 1;", 1000);
    check_stores("if (lid == 0) y[i] = 1;", 16);
    check_stores("if (i % 4 == 0) y[i] = 1;", 256);
    check_stores("if (i % 7 == 3 && i < n) y[i] = 1;", 143);
    check_stores("if (mode == 2) y[i] = 1;", 1024);
    check_stores("if (mode == 3) y[i] = 1;", 0);
    check_stores("if (i == 5 || i >= n) y[i] = 1;", 25);
    check_stores("if (i / 100 == i % 100) y[i] = 1;", 11);
    check_stores(
        "switch (lid & 3) { case 0: y[0] = 1; case 2: y[1] = 1; break; case 3: return; } y[2] = 1;",
        256 + 512 + 768,
    );
    check_stores("int2 p = (int2)(i, lid) + 1; if (p.x < n && p.y < 3) y[i] = 1;", 32);
    check_stores("if (i < (int)ceil(n / 3.0f)) y[i] = 1;", 334);
}

#[test]
fn loops_of_every_shape_are_counted() {
    check_stores("for (size_t j = i; j < 5 * n; j += get_global_size(0)) y[j] = 1;", 5000);
    check_stores("for (int s = 32; s > 0; s >>= 1) if (lid < s) y[i] = 1;", 16 * 63);
    check_stores("for (int s = 1; s < n; s *= 2) y[i] = 1;", 1024 * 10);
    check_stores("for (int j = 0; j < i; j++) y[j] = 1;", 1023 * 512);
    check_stores("for (int j = 0; j < 20; j++) for (int k = j; k < 20; k++) y[k] = 1;", 1024 * 210);
    check_stores("int j = n; while (j > 0) { y[j] = 1; j -= 3; }", 1024 * 334);
    check_stores("int j = 0; do y[j] = 1; while (++j < mode - 5);", 1024);
    check_stores("for (int j = max(0, (int)i - 2); j < min(n, (int)i + 3); j++) y[j] = 1;", 4997);
    check_stores("for (int j = 0; j < n; j++) { if (j == 10 + mode) break; y[j] = 1; }", 1024 * 12);
    check_stores("repeat(y, n); repeat(y, lid);", 1024 * 1000 + 16 * 2016);
    check_stores("int j = 0; for (; j * j < 100 * n; j++) y[j] = 1; repeat(y, j);", 2 * 1024 * 317);
    check_stores("for (int j = 0, c = 0; j < n; j++) if (++c == 4) { c = 0; y[j] = 1; }", 1024 * 250);
    check_stores("for (int j = 0, t = 0; j < 1000 * n; j++, t ^= 1) if (t) y[i] = 1;", 1024 * 500_000);
    check_stores("for (int j = 0, s = 1; j < 10 * n; j += s++) y[j] = 1;", 1024 * 141);
    check_stores("for (int j = 0; j < n; j++) { if (j * j == 10000) break; y[j] = 1; }", 1024 * 100);
    check_stores("for (int j = 0; j < 31 - clz(n) + select(5, 9, n < 3) + popcount(n); j++) y[j] = 1;", 1024 * 20);
    check_stores("for (float t = 0; t < n; t += 0.5f) y[i] = 1;", 1024 * 2000);
    check_stores("for (global volatile float *p = y + i; p < y + i + n; p += 2) *p = 1;", 1024 * 500);
}

#[test]
fn a_loop_says_what_its_count_rests_on() {
    check_loop("for (int j = 0; j < n; j++) y[j] = 1;", 1000.0, Basis::Exact);
    check_loop("for (int j = 0; j <= i; j++) y[j] = 1;", 512.5, Basis::Estimated);
    check_loop("for (int j = x[i]; j < x[i + 1]; j++) y[j] = 1;", 16.0, Basis::Assumed);
    check_loop("for (int j = 0; j < n; j++) { y[j] = 1; if (x[j] == 0) break; }", 500.0, Basis::Assumed);
    check_loop("for (;;) y[i] = 1;", 16.0, Basis::Assumed);
    let left_out = counts_of("for (int j = 0; j < n; j++) y[j] = 1;", &launch(&[1024], &[64], &[]));
    assert_eq!(left_out.loops[0].basis, Basis::Assumed);
}

#[test]
fn the_caller_can_give_what_depends_on_data() {
    let body = "\nfor (int j = x[i]; j < x[i + 1]; j++)\nif (x[j] > 0)\ny[j] = 1;";
    let stores = |launch: &Launch| counts_of(body, launch).total[Operation::GlobalWriteBytes] / 4.0;
    assert_eq!(stores(&usual()), 1024.0 * 16.0 * 0.5);
    assert_eq!(
        stores(&Launch { trips: [(4, 2.5)].into(), shares: [(5, 0.25)].into(), ..usual() }),
        1024.0 * 2.5 * 0.25
    );
}

#[test]
fn huge_launches_and_loops_are_exact() {
    let counts = counts_of(
        "if (lid % 4 == 0) for (int j = 0; j < n; j++) y[i] = 1;",
        &launch(&[1 << 40], &[256], &[("n", 2e9)]),
    );
    assert_eq!(counts.total[Operation::GlobalWriteBytes], 2_f64.powi(40) * 2e9);
    assert_eq!(counts.buffers[0].bytes, 4.0 * (2_f64.powi(40) - 3.0));
}

#[test]
fn accesses_have_their_patterns_and_buffers_their_footprints() {
    let counts = counts_of("if (i < n) y[3 * i] = y[x[i]] + x[mode];", &usual());
    let patterns: Vec<_> = counts.accesses.iter().map(|access| access.pattern).collect();
    assert_eq!(patterns, [Pattern::Coalesced, Pattern::Indirect, Pattern::Uniform, Pattern::Strided]);
    assert_eq!(counts.accesses[3].item_stride, 12.0);
    let buffers: Vec<_> = counts.buffers.iter().map(|buffer| (buffer.bytes, buffer.read, buffer.written)).collect();
    assert_eq!(buffers, [(11992.0, true, true), (4000.0, true, false)]);
}

#[test]
fn divergence_is_between_neighbours() {
    let divergence = |condition: &str| counts_of(&format!("if ({condition}) repeat(y, n);"), &usual()).divergence;
    assert!((divergence("i % 2 == 0") - 0.5).abs() < 0.01);
    assert_eq!(divergence("i < 512"), 0.0);
}

#[test]
fn arithmetic_counts_by_lane_and_precision() {
    let kernel = kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void k(global float4 *a, global double *b, global half *c, global int *d, local float *e) {
             size_t i = get_global_id(0);
             e[i] = 1; barrier(CLK_LOCAL_MEM_FENCE);
             a[i] = exp(fma(a[i], a[i], e[0])); b[i] /= 3; c[i] += 1.0h; atomic_inc(d);
         }",
    );
    let total = count(&kernel, &launch(&[1], &[1], &[])).total;
    use Operation::*;
    assert_eq!(
        [Single, Double, Half, DoubleDivision, Math, Barrier, Atomic].map(|kind| total[kind]),
        [8.0, 1.0, 1.0, 1.0, 4.0, 1.0, 1.0]
    );
    assert_eq!([GlobalReadBytes, GlobalWriteBytes, LocalReadBytes].map(|kind| total[kind]), [30.0, 30.0, 4.0]);
}

#[test]
fn calls_that_are_not_inlined_are_followed() {
    let step = "y[i] = y[i] * 3.0f + y[i + 1];".repeat(400);
    let calls = (1..=20).map(|times| format!("work(y, i, {times});")).collect::<String>();
    let kernel = kernel(&format!(
        "void work(global volatile float *y, int i, int times) {{ for (int j = 0; j < times; j++) {{ {step} }} }}
         kernel void k(global float *y) {{ int i = get_global_id(0); {calls} }}"
    ));
    assert!(kernel.ir.edges.iter().any(|edge| edge.relation == kerncast::internals::graph::Relation::Call));
    assert_eq!(count(&kernel, &launch(&[10], &[], &[])).total.flops(), 10.0 * 210.0 * 800.0);
}

#[test]
fn a_bound_that_passes_through_many_loops_is_counted_on_a_small_stack() {
    let loops = "for (int j = 0; j < mode; j++) n = (n * 3 + j) % 7;".repeat(100);
    let kernel = kernel(&format!(
        "kernel void k(global volatile int *y, int n, int mode) {{ {loops} for (int j = 0; j < n; j++) *y = 1; }}"
    ));
    let expected = (0..100).fold(5, |n, _| (n * 3 % 7 * 3 + 1) % 7);
    let counting = move || count(&kernel, &launch(&[1], &[], &[("n", 5.0), ("mode", 2.0)])).loops[100].trips;
    let trips = std::thread::Builder::new().stack_size(160 << 10).spawn(counting).unwrap().join().unwrap();
    assert_eq!(trips, f64::from(expected));
}

#[test]
fn an_impossible_launch_is_named() {
    let kernel = kernel("kernel void k(global int *y, uchar n) { y[get_global_id(0)] = n; }");
    for (launch, cause) in [
        (launch(&[8, 0], &[], &[]), "global size is zero in dimension 1"),
        (launch(&[8], &[0], &[]), "local size is zero"),
        (launch(&[8, 8], &[8], &[]), "mismatched dimensions"),
        (launch(&[1 << 40, 1 << 40], &[], &[]), "more than 2^56"),
        (launch(&[], &[], &[("m", 1.0)]), "unknown argument `m`; the scalar arguments are n"),
        (launch(&[], &[], &[("n", 256.0)]), "cannot hold 256"),
        (Launch { trips: [(9, 1.0)].into(), ..Launch::default() }, "line 9"),
    ] {
        let message = launch.check("k", &kernel.summary).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

/// Checks the global bytes that 1,024 work-items in groups of 64 move, and the bytes up to the last that `a` and `b` need.
#[track_caller]
fn check_bytes(element: &str, body: &str, read_and_written: [u64; 2], ends: [u64; 2]) {
    let kernel = kernel(&format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void k(global {element} *a, global {element} *b, int n) {{
             local {element} t[1024]; size_t i = get_global_id(0), g = get_group_id(0); {body} }}"
    ));
    let counts = count(&kernel, &launch(&[1024], &[64], &[("n", 100.0)]));
    let moved = [Operation::GlobalReadBytes, Operation::GlobalWriteBytes].map(|kind| counts.total[kind] as u64);
    assert_eq!((moved, [0, 1].map(|buffer| counts.buffers[buffer].end as u64)), (read_and_written, ends), "{body}");
    assert!(kernel.summary.uncounted_calls.is_empty() && counts.source_loops().len() == body.matches("for").count());
}

#[test]
fn a_copy_moves_its_count_once_for_each_group() {
    check_bytes("float", "async_work_group_copy(t, a + g * n, n, 0);", [6400, 0], [6400, 0]);
    check_bytes("char", "async_work_group_copy(b + g * 5, t, 5, 0);", [0, 80], [0, 80]);
    check_bytes("double4", "async_work_group_copy(t, a, 1000, 0);", [16 * 32_000, 0], [32_000, 0]);
    check_bytes("float3", "async_work_group_copy(t, a + g * 64, 64, 0);", [16_384, 0], [16_384, 0]);
    check_bytes("float", "async_work_group_copy(t, a, n - 100, 0);", [0, 0], [0, 0]);
    check_bytes("float", "if (g < 2) async_work_group_copy(t, a + g * n, n, 0);", [800, 0], [800, 0]);
    check_bytes("int", "async_work_group_strided_copy(t, a + g, n, 16, 0);", [6400, 0], [6400, 0]);
    check_bytes("int", "async_work_group_strided_copy(b + g, t, n, 16, 0);", [0, 6400], [0, 6400]);
    let tiles = "for (int j = 0; j < 7; j++) async_work_group_copy(t, a + (j * 16 + g) * n, n, 0);";
    check_bytes("float", tiles, [44_800, 0], [44_800, 0]);
    check_bytes("char", "__builtin_memcpy(b + i * n, a + i * n, n);", [102_400; 2], [102_400; 2]);
}

#[test]
fn builtins_touch_what_their_pointers_point_to() {
    for function in ["sincos", "fract", "modf"] {
        check_bytes("float4", &format!("{function}(a[i], b + i);"), [16_384; 2], [16_384; 2]);
    }
    check_bytes("double2", "frexp(a[i], (global int2 *)b + i);", [16_384, 8192], [16_384, 8192]);
    check_bytes("float", "lgamma_r(a[i], (global int *)b + i);", [4096; 2], [4096; 2]);
    check_bytes("double", "remquo(a[i], 3.0, (global int *)b + i);", [8192, 4096], [8192, 4096]);
    check_bytes("float", "float c; b[i] = sincos(a[i], &c) + c;", [4096; 2], [4096; 2]);
    check_bytes("half", "vstore_half3(vloada_half3(i, a), i, b);", [6144; 2], [8190, 6144]);
    check_bytes("long", "atom_inc(a + i);", [8192; 2], [8192, 0]);
    check_bytes("short", "__sync_fetch_and_add(b + i, 1);", [2048; 2], [0, 2048]);
    check_bytes("uint", "b[i] = intel_sub_group_block_read2(a + (i / 32) * 64).y;", [8192, 4096], [8192, 4096]);
}

#[test]
fn guards_on_vectors_are_followed() {
    let check = |guard: &str, expected| {
        check_stores(&format!("int2 p = (int2)(i, lid), size = (int2)(n, 10); if ({guard}) y[i] = 1;"), expected);
    };
    check("!any(p >= size)", 160);
    check("all(p < size)", 160);
    check("any(p < (int2)(100, 1))", 114);
    check("!any(p < 1 || p >= size)", 144);
    check("all((p > 0) & (p < size))", 144);
    check("all((int3)(p, mode) < (int3)(size, 2))", 0);
    check("all(p == clamp(p, (int2)0, size - 1))", 160);
    check("all(min(p, size - 1) == p)", 160);
    check("select(p, size, p >= size).y == 10", 16 * 54);
    check("(p < size ? p : 0).y > 0", 16 * 9);
    check("any(p - size) && !all(p - size)", 1000 - 160);
    check("all(convert_float2(p) < (float2)(512.0f, 10.0f))", 80);
    check("any(vload4(i, x) > 0)", 512);
}

#[test]
fn a_start_and_a_step_are_small_and_a_pitch_is_not() {
    let check = |body: &str, expected: &[(&str, bool)]| {
        let kernel = kernel(&format!(
            "kernel void k(global float *x, int n, int start, int step, int pitch) {{ int i = get_global_id(0); {body} }}"
        ));
        let full = kerncast::internals::workload::FullLaunch::new(&kernel.summary, &launch(&[4096], &[], &[]));
        let are_small: Vec<_> =
            full.used_arguments(&kernel.summary).map(|(name, value)| (name, value.to_float() == 1.0)).collect();
        assert_eq!(are_small, expected, "{body}");
    };
    let both = [("n", false), ("start", true), ("step", true)];
    check("if (i < n) x[i * step + start] = 1;", &both);
    check("if (i < n) x[(i + start) * step] = 1;", &both);
    check("x += start; for (int j = i; j < n; j += get_global_size(0)) x[j * step] = 1;", &both);
    check("if (i < n) x[start + (step < 0 ? (1 - n) * step : 0) + i * step] = 1;", &both);
    check("if (i < n && step > 0) x[i * step + start] = 1;", &both);
    check("if (i * step + start < n) x[i * step + start] = 1;", &both);
    check("if (i < n) x[i * step + start - 1] = 1;", &both);
    check("x[start + i - 1] = x[start + i + 1];", &[("start", true)]);
    check("x[i * 8192 + n - 1] = 1;", &[("n", false)]);
    check("x[i * pitch] = x[i * pitch + pitch - 1];", &[("pitch", false)]);
    check("x[i * pitch + n] /= x[n * pitch + n];", &[("n", false), ("pitch", false)]);
    check("for (int j = 0; j < 8; j++) x[i * pitch + j + start] = 1;", &[("start", true), ("pitch", false)]);
    check("x[get_global_id(1) * pitch + i * step] = 1;", &[("step", true), ("pitch", false)]);
    check("x[(get_global_id(1) * pitch + i) * step] = 1;", &[("step", true), ("pitch", false)]);
}
