//! The kernels that only `balance` is tried on.

use kerncast::rewrite::RewriteError;
use kerncast::rewrite::balance::Schedule;
use kerncast::{Advisor, Source};

use super::{BALANCED, COARSENED, balance, case, check_balanced, coarsen};
use crate::device::{Device, Driver, with_driver};

#[test]
fn the_balancing_cases_whose_order_counts_are_refused() {
    for (name, cause) in [
        ("atomic-cap", "6: cannot balance: `y` is read in the loop, while an atomic changes the row's own element"),
        ("atomic-row-bins", "6: cannot balance: `y` has an atomic on the row's own element"),
        ("float-index", "6: cannot balance: `z` is written at a place that another edge may read or write"),
        ("max-unsigned-into-int", "8: cannot balance: `m` carries a value"),
        ("min-nan", "8: cannot balance: `m` carries a value"),
        ("narrow-maximum", "7: cannot balance: `m` carries a value"),
        ("typedef-pointer", "8: cannot balance: `z` is written at a place that another edge may read or write"),
    ] {
        let refusal = balance(&case(&format!("balance-{name}")), Schedule::WarpPerRow).expect_err(name).to_string();
        assert!(refusal.contains(cause), "{name}: {refusal}");
    }
}

#[test]
fn a_place_that_a_guard_gives_to_one_row_keeps_its_order() {
    let with = |body: &str| {
        format!(
            "kernel void k({BALANCED}) {{ int i = get_global_id(0); for (int e = row[i]; e < row[i + 1]; e++) {{ int c = col[e]; {body} }} }}"
        )
    };
    for body in [
        "if (c == i) y[c] = e;",
        "if (c >= i && c < i + 1) y[c] = e;",
        "if (c / 8 != i) continue; z[e] = atomic_inc(y + c);",
        "if (y[c] == 0 && c % 64 == i) { y[c] = 1; z[e] = 1; }",
    ] {
        assert!(matches!(balance(&with(body), Schedule::WarpPerRow), Err(RewriteError::Refused { .. })), "{body}");
    }
    for body in ["if (c != i) y[c] = 1;", "if (c > i) atomic_inc(y + c);", "if (y[c] > z[i]) atomic_min(y + c, z[i]);"]
    {
        balance(&with(body), Schedule::WarpPerRow).expect(body);
    }
}

#[test]
fn a_call_is_not_moved_before_an_earlier_element_of_a_list() {
    let text = format!(
        "int sync(int x) {{ barrier(CLK_LOCAL_MEM_FENCE); return x; }}
         {COARSENED} {{ int x = get_global_id(0); int w[2] = {{x += 5, sync(x)}}; o[x] = w[1]; }}"
    );
    assert!(matches!(coarsen(&text), Err(RewriteError::Refused { .. })));
}

#[test]
fn the_old_groups_size_leaves_the_attributes() {
    let attributes = "__attribute__((work_group_size_hint(64, 1, 1), amdgpu_flat_work_group_size(64, 64)))";
    let text =
        coarsen(&format!("{attributes} {COARSENED} {{ o[get_global_id(0)] = get_local_id(0); }}")).unwrap().source;
    assert!(!text.contains("work_group_size"), "{text}");
}

#[test]
fn the_other_balancing_cases_and_their_like_keep_their_results() {
    let kernel = |helpers: &str, body: &str| {
        format!("{helpers}\nkernel void k({BALANCED}) {{ int i = get_global_id(0); {body} }}")
    };
    let edges = "for (int e = row[i]; e < row[i + 1]; e++)";
    let kernels = [
        // The loop is in a helper.
        kernel(
            "int sum(global const int *values, int count) { if (!count) return -1; int s = 0; for (int k = 0; k < count; k++) s += values[k]; return s; }",
            "y[i] += 2 * sum(col + row[i], row[i + 1] - row[i]);",
        ),
        kernel(
            &format!(
                "void sum(global const int *row, global const int *col, int i, int *s) {{ {edges} *s += col[e]; *s *= 2; }}"
            ),
            "int total = i; sum(row, col, i, &total); y[i] = total;",
        ),
        kernel(
            "",
            &format!(
                "bool odd = false; int bits = 0, any = 0; {edges} {{ odd |= col[e] == 13; bits |= col[e]; if (col[e] > 28) any = 1; }} y[i] = odd + 2 * bits + 100 * any;"
            ),
        ),
        kernel(
            "",
            &format!(
                "float3 s = 0; float m = INFINITY; {edges} {{ s += (float3)(col[e], 1, 2); s.z -= e; float v = sqrt(f[e] - 20); if (v < m) m = v; }} y[i] = s.x + s.y + s.z; z[i] = as_int(m);"
            ),
        ),
        // What was read before the loop must not be read again.
        kernel(
            "",
            &format!(
                "int k = i; uint first = as_uint(y[i]), own = as_uint(k++), last = as_uint(k); y[i] = k = 0; {edges} z[e] = first + own + last;"
            ),
        ),
        // Names that hide each other, or that the rewrite uses.
        kernel(
            "int k_rows(int x) { return x; }",
            &format!(
                "int s = 1, min = 2; n += i; {{ int s = 0; {edges} s += k_rows(col[e]) * min + n; z[i] = s; }} y[i] = s;"
            ),
        ),
        kernel(
            "#pragma pack(1)\ntypedef struct { char tag; int first, end; } Range;",
            "Range r; r.first = row[i]; r.end = row[i + 1]; for (int e = r.first; e < r.end; e++) z[e] = r.end + sizeof r;",
        ),
        kernel("", &format!("{edges} {{\n#ifdef cl_khr_fp64\nz[e] = 64;\n#else\nz[e] = 32;\n#endif\n}}")),
    ];
    with_driver(Driver::Oclgrind, || {
        let device = Device::open();
        check_balanced(&device, &case("balance-enum-in-sum"));
        check_balanced(&device, &case("balance-inner-enum"));
        assert!(
            check_balanced(&device, &case("balance-unroll-hint")).contains("unroll hint is gone from the new kernels")
        );
        kernels.iter().for_each(|text| _ = check_balanced(&device, text));
    });
}

/// Oclgrind takes the plain read before the exchange for a race.
#[test]
fn a_float_sum_through_compare_and_exchange_is_balanced() {
    let text = format!(
        "void add(volatile global float *p, float v) {{
            int seen = as_int(*p), old;
            do {{ old = seen; seen = atomic_cmpxchg((volatile global int *)p, old, as_int(as_float(old) + v)); }} while (seen != old);
        }}
        kernel void k({BALANCED}) {{
            int i = get_global_id(0);
            for (int e = row[i]; e < row[i + 1]; e++) {{ add(f + i, col[e]); add(f + 10 + col[e], 1); }}
        }}"
    );
    with_driver(Driver::Pocl, || _ = check_balanced(&Device::open(), &text));
    let halving = text.replace("as_float(old) + v", "as_float(old) / 2 + v");
    assert!(balance(&halving, Schedule::WarpPerRow).is_err());
}

/// `EDGES` stands for the head of the loop.
fn over_rows(start: &str, body: &str) -> String {
    let body = body.replace("EDGES", "for (int e = row[i]; e < row[i + 1]; e++)");
    format!(
        "int own_id(void) {{ return mad24((int)get_group_id(0), (int)get_local_size(0), (int)get_local_id(0)); }}
         kernel void k({BALANCED}) {{ {start} {body} }}"
    )
}

#[test]
fn common_ways_to_write_a_row_are_balanced() {
    let id = "int i = get_global_id(0);";
    let sum = "int s = 0; EDGES s += col[e]; y[i] = s;";
    let kernels = [
        ("int i = get_group_id(0) * get_local_size(0) + get_local_id(0);", sum),
        ("int i = own_id();", "EDGES y[own_id()] += col[e] + get_num_groups(0) * get_local_size(0);"),
        (
            "int l = get_local_id(0), first = get_local_size(0) * get_group_id(0), i = l + first;",
            "EDGES z[e] = first + l;",
        ),
        (id, "int found = 0; EDGES { int c = col[e]; found = found || c == 13; } y[i] = found;"),
        (
            id,
            "bool any = i == 1, all = true; EDGES { any = col[e] > 28 || any; all = all && col[e]; } y[i] = any + 2 * all;",
        ),
        (
            id,
            "char found = i; int all = 1; EDGES { if (e & 1) found = found || !col[e]; all = col[e] > 2 && all; } y[i] = found + 10 * all;",
        ),
        (id, "int found = y[i] - 3; EDGES if (col[e] && !found && col[e] > 27) found = 1; y[i] = found;"),
        (id, "int end = row[i + 1]; for (int e = row[i]; e + 1 < end; e++) y[i] += col[e + 1] > col[e];"),
        (id, "int e = row[i]; for (; row[i + 1] >= n - 6 + e; e++) z[e] = i; y[i] = e;"),
        (
            id,
            "constant int w[] = {3, 5, 7, 9}, k_w = 2; constant char two[sizeof w] = {1}; int s = w[i & 3]; EDGES s += w[col[e] & 3] * k_w; y[i] = s + two[0];",
        ),
        (id, "EDGES for (int k = 0; k < 4; k++) y[i * 4 + k] += col[e] * (k + 1);"),
        (
            id,
            "EDGES { int c = col[e]; _Pragma(\"unroll\") for (uint k = 1; k <= (3); ++k) { float v = c % (k + 1); f[3 * i + k] += v; } }",
        ),
    ];
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        kernels.iter().for_each(|(start, body)| _ = check_balanced(&device, &over_rows(start, body)));
    });
    for (start, body) in [
        ("int i = get_group_id(0) * 64 + get_local_id(0);", sum),
        ("int i = get_local_id(0) * get_num_groups(0) + get_group_id(0);", sum),
        ("int i = own_id(); if (get_local_id(0) == 1) return;", sum),
        ("int i = own_id() + get_group_id(1);", sum),
        ("int i = own_id();", "EDGES if (i == 0) z[e] = atomic_inc(y);"),
        ("int i = mad24((int)get_local_id(0), 2, (int)(get_group_id(0) * get_local_size(0) * 2));", sum),
        ("uint l = get_local_id(0); long i = l - 1 + get_group_id(0) * get_local_size(0); if (i >= n) return;", sum),
        (id, "int done = 0; EDGES done = done || col[e] < 0 || z[col[e]]; y[i] = done;"),
        (id, "int first = n; EDGES if (e < first && !col[e]) first = e; y[i] = first;"),
        (
            id,
            "int found = 0; EDGES { int c = col[e]; if (!found) { while (c > 9) c = c * c % n; found = !c; } } y[i] = found;",
        ),
        (id, "int found = 0; EDGES found = found || z[e]++; y[i] = found;"),
        (id, "int found = 0, s = 0; EDGES found = found || (s += col[e]) < 0; y[i] = s;"),
        (id, "int found = 0; EDGES { found = found || col[e] == 3; z[e] = found; }"),
        (id, "int odd = 0; EDGES odd = !odd || col[e]; y[i] = odd;"),
        (id, "int all = y[i]; EDGES all = all && col[e]; y[i] = all;"),
        (id, "EDGES y[i] = y[i] || col[e];"),
        (id, "for (int e = row[i]; e + col[e] < row[i + 1]; e++) z[e] = 1;"),
        (id, "EDGES for (int k = 0; k < 4; k++) y[i * 4 + k] = y[i * 4 + 3 - k] + col[e];"),
        (id, "EDGES for (int k = 0; k < 4; k++) { y[i * 4 + k] += 1; k += col[e] & 1; }"),
    ] {
        let text = over_rows(start, body);
        let position = kerncast::internals::frontend::Position { file: 0, line: 2, column: 1 };
        let request = balance::Request { schedule: Schedule::WarpPerRow, warp: 4, group_size: 8, groups: 3 };
        let refusal = Advisor::default().balance(&Source::new(&text), position, request).expect_err(&text).to_string();
        assert!(refusal.contains("cannot balance") && !refusal.contains("compile"), "{refusal}");
    }
}
