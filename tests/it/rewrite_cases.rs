//! Small kernels that a rewrite must not get wrong: those in `tests/cases/rewrites`, and others of their kinds.

use kerncast::rewrite::RewriteError;
use kerncast::rewrite::balance::{self, Balanced, Schedule};
use kerncast::rewrite::coarsen::{Coarsened, Request};
use kerncast::{Advisor, Launch, Source};

use crate::device::{Data, Device, Driver, with_driver, with_trips_reversed};
use crate::support::Sandbox;

const COARSENED: &str = "kernel void k(global int *o, global const int *a, global float *f, int n)";
const BALANCED: &str =
    "global const int *row, global const int *col, global int *y, global int *z, global float *f, int n";

fn case(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/cases/rewrites/{name}.cl", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn floats(count: i32) -> Vec<i32> {
    (0..count).map(|index| (0.5 + (index * 7 % 19) as f32 / 9.0).to_bits() as i32).collect()
}

fn coarsen(text: &str) -> Result<Coarsened, RewriteError> {
    let request = Request { factor: 2, dimension: 0, stride: None, global: vec![256], local: vec![64] };
    let coarsened = Advisor::default().coarsen(&Source::new(text), &request);
    // `predict` must say what the rewrite does.
    let analysis = Advisor::default().analyze(&Source::new(text)).unwrap();
    let kernel = analysis.kernels.last().unwrap();
    let has_work_along_it = kernel.summary.dimensions > 0;
    assert_eq!(kernel.coarsenable[0].is_some(), coarsened.is_ok() && has_work_along_it, "{coarsened:?}\n{text}");
    coarsened.map(|coarsened| coarsened.program)
}

/// Compares the rewrite with the user's own text, and gives the rewrite and the first buffer.
#[track_caller]
fn check_coarsened(device: &Device, text: &str) -> (String, Vec<i32>) {
    let coarsened = coarsen(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let input = (0..512).map(|index| index * 0x0101_0305).collect::<Vec<i64>>().iter().map(|&it| it as i32).collect();
    let data = Data { buffers: vec![vec![0; 4097], input, floats(512)], integers: vec![200] };
    let expected = device.run(&device.build(text, ""), "k", &data, &[256], &[64]);
    let program = device.build(&coarsened.source, "");
    let mut found = device.run(&program, &coarsened.kernel, &data, &coarsened.sizes.global, &coarsened.sizes.local);
    assert!(found == expected, "{}", coarsened.source);
    (coarsened.source, found.remove(0))
}

fn balance(text: &str, schedule: Schedule) -> Result<Balanced, RewriteError> {
    let advisor = Advisor::default();
    let source = Source::new(text);
    let analysis = advisor.analyze(&source).unwrap();
    let position = advisor.irregular_loop(&source, analysis.irregular_kernel().unwrap(), &Launch::default()).position;
    let request = balance::Request { schedule, warp: 4, group_size: 8, groups: 3 };
    advisor.balance(&source, position, request).map(|balanced| balanced.program)
}

#[track_caller]
fn check_balanced(device: &Device, text: &str) -> String {
    let row = vec![0, 9, 9, 30, 31, 40, 47, 47, 50];
    let column = (0..50).map(|edge| edge * 13 % 31).collect();
    let sums = (0..50).map(|index| (index as f32).to_bits() as i32).collect();
    let data = Data { buffers: vec![row, column, vec![3; 64], vec![5; 100], sums], integers: vec![8] };
    let expected = device.run(&device.build(text, "-cl-opt-disable"), "k", &data, &[8], &[4]);
    let mut source = String::new();
    for schedule in [Schedule::WarpPerRow, Schedule::TwoStageBinary] {
        let balanced = balance(text, schedule).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let program = device.build(&with_trips_reversed(&balanced), "-cl-opt-disable");
        assert!(device.run_balanced(&program, &balanced, &data, 8) == expected, "{}", balanced.source);
        source = balanced.source;
    }
    source
}

#[test]
fn the_coarsening_cases_give_their_right_results() {
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        let check = |name: &str| check_coarsened(&device, &case(&format!("coarsen-{name}")));
        assert_eq!(check("barrier-loop-condition").1[..256], [5; 256]);
        assert_eq!(check("gnu-atomic").1[4096], 256);
        assert_eq!(check("union-in-kernel").1[..256], Vec::from_iter(0..256));
        assert!(check("fp-contract-in-body").0.contains("{\n#pragma OPENCL FP_CONTRACT OFF\n"));
        assert!(check("device-macro").0.contains("defined(cl_khr_fp16)"));
        assert!(check("vendor-ifdef").0.contains("amd_bitalign"));
        for name in ["local-size-after-return", "pragma-pack", "return-void-call"] {
            check(name);
        }
    });
}

#[test]
fn hints_and_attributes_stay() {
    let text = coarsen(&case("coarsen-hints-dropped")).unwrap().source;
    for kept in ["intel_reqd_sub_group_size(16)", "#pragma unroll\n", "#pragma unroll 2\n", "#pragma unroll(2)\n"] {
        assert_eq!(text.matches(kept).count(), 1, "{kept} in {text}");
    }
    let text = coarsen(&format!(
        "#define HINT(n) _Pragma(#n)\n__attribute__((reqd_work_group_size(2 * 32, 1, 1), vec_type_hint(int4))) {COARSENED} {{
            int i = get_global_id(0);
            HINT(clang loop unroll_count(4)) for (int j = 0; j < a[i]; j++) o[i]++;
            __attribute__((opencl_unroll_hint(8))) for (int j = 0; j < n; j++) o[i]++; }}"
    ));
    let text = text.unwrap().source;
    assert_eq!(text.matches("#pragma clang loop unroll_count(4)\n").count(), 2, "{text}");
    assert!(text.contains("opencl_unroll_hint(8)") && text.contains("(32, 1, 1), vec_type_hint(int4)"), "{text}");
}

#[test]
fn other_awkward_kernels_are_coarsened_rightly() {
    let product = "as_int(f[i] * f[i] - f[i + 256] * f[i + 256])";
    let kernels = [
        // Contraction, in each scope.
        format!("#pragma STDC FP_CONTRACT OFF\nint own(global float *f) {{ int i = get_global_id(0); return {product}; }}
            #pragma STDC FP_CONTRACT ON\n{COARSENED} {{ o[get_global_id(0)] = own(f); }}"),
        format!("{COARSENED} {{ int i = get_global_id(0); n += i;
            if (i % 3) {{ _Pragma(\"clang fp contract(off)\") o[i] = {product}; o[i + 256] = n; }} else return;
            o[i + 512] = {product}; }}"),
        format!("#define BYTES 2\n{COARSENED} {{ int i = get_global_id(0); if (i >= n) return;
            #pragma pack(push, BYTES)\nstruct Record {{ char tag; int value; }};\n#pragma pack(pop)
            struct Wide {{ char tag; int value; }}; o[i] = 100 * sizeof(struct Record) + sizeof(struct Wide); }}"),
        // A lock must be given back before the next merged work-item asks for it.
        format!("{COARSENED} {{ int i = get_global_id(0); o[i + 2] = i;
            while (atomic_cmpxchg(o, 0, 1)); mem_fence(CLK_GLOBAL_MEM_FENCE); ((volatile global int *)o)[1] += 1; atomic_xchg(o, 0); }}"),
        // Prototypes, and a helper that is defined after the kernel.
        format!("int late(int); {COARSENED}; {COARSENED} {{ o[late(0)] = late(n); }}
            typedef int Late; int late(int k) {{ Late id = get_global_id(0); if (k) goto out; return id; out: return id + k; }}"),
        // Names that the rewrite would give, a name in a type, and a parameter that is an array.
        format!("int tail(int row[2]) {{ row++; barrier(CLK_LOCAL_MEM_FENCE); return *row; }}
            {COARSENED} {{ int i = get_global_id(0), i_0 = 2, taken_0 = 3, copy = 4; __attribute__((aligned(16))) int t[sizeof i / 2] = {{i, i_0}};
            global int *restrict p = o + i; if (i % 2) {{ *p = taken_0; *p += copy; }} *p += tail(t); }}"),
        // Only the device knows these.
        format!("{COARSENED} {{ int i = get_global_id(0); o[i] = __OPENCL_VERSION__;
            #if defined(cl_khr_fp64) && !defined(cl_intel_subgroups)\no[i] += 1000;\n#endif
            #ifdef cl_intel_subgroups\no[i] = sub_group_reduce_add(i);\n#endif\n}}"),
    ];
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        kernels.iter().for_each(|text| _ = check_coarsened(&device, text));
    });
}

/// The drivers here do not take a pointer to a compound literal.
#[test]
fn each_work_item_has_its_own_compound_literal() {
    let text = coarsen(&format!("{COARSENED} {{ int *p = (int[]){{n, 2}}; p[1] += get_global_id(0); o[p[1]] = 1; }}"));
    assert_eq!(text.unwrap().source.matches("(int[])").count(), 2);
}

#[test]
fn a_device_on_which_the_kernel_cannot_be_coarsened_stops_at_an_error() {
    let text = format!(
        "{COARSENED} {{ int i = get_global_id(0);\n#ifdef cl_khr_subgroups\ni = sub_group_reduce_min(i);\n#endif\no[i] = 1; }}"
    );
    let coarsened = Source::new(coarsen(&text).unwrap().source);
    Advisor::default().analyze(&coarsened).unwrap();
    let error = Advisor::default().analyze(&Source { options: "-D cl_khr_subgroups".into(), ..coarsened }).unwrap_err();
    assert!(error.to_string().contains("does not suit the macros that this device defines"), "{error}");
}

#[test]
fn a_rewrite_carries_its_launch_and_its_options() {
    let grouped = "kernel void k(global int *o, int n) { o[get_global_id(0)] = get_local_id(0) + n; }";
    let sandbox = Sandbox::with(&[("grouped.cl", grouped), ("plain.cl", &grouped.replace("get_local_id(0)", "1"))]);
    let coarsen =
        |file: &str, flags: &[&str]| sandbox.run(&[&["coarsen", file, "--factor", "4"], flags].concat()).success();
    let sizes = ["--global", "384", "--local", "64", "--arg", "n=7"];
    for (file, global, local) in [("grouped.cl", 96, 16), ("plain.cl", 96, 48)] {
        let text = coarsen(file, &sizes);
        assert!(text.contains(&format!("// The new launch: global size {global}, local size {local}.\n")), "{text}");
        assert!(text.contains(&format!("// kerncast: global={global} local={local} n=7\nkernel void k(")), "{text}");
        sandbox.write("new.cl", text);
        let launch = &sandbox.json(&["predict", "new.cl"])["kernels"][0]["launch"];
        assert_eq!([&launch["global"][0], &launch["local"][0]], [global, local]);
    }
    assert!(coarsen("grouped.cl", &[]).contains("Divide both the global and the local size in dimension 0 by 4."));
    assert!(coarsen("plain.cl", &[]).contains("Any local size that divides the new global size"));

    let options = "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt";
    let answer = sandbox.json(&["coarsen", "plain.cl", "--factor", "2", "-D", "N=1", "--options", options]);
    assert_eq!(answer["options"], options);

    sandbox.write("rows.cl", case("balance-unroll-hint"));
    sandbox
        .run(&[
            "balance",
            "rows.cl",
            "--schedule",
            "warp-per-row",
            "--global",
            "1000",
            "--group-size",
            "64",
            "--out",
            "new.cl",
        ])
        .success();
    let kernels = &sandbox.json(&["predict", "new.cl"])["kernels"];
    assert_eq!([1, 2, 3].map(|kernel| kernels[kernel]["launch"]["global"][0].clone()), [1024, 32000, 1024]);
}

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

#[test]
fn a_copy_of_a_function_keeps_its_name() {
    let letters = "__func__[1] + 1000 * (sizeof __FUNCTION__ + sizeof(char[sizeof __func__]))";
    let helper = format!("int own(void) {{ return get_global_id(0) + {letters}; }}");
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        check_coarsened(&device, &format!("{helper} {COARSENED} {{ o[get_global_id(0)] = own() + {letters}; }}"));
        let text = format!(
            "{helper} kernel void k({BALANCED}) {{ int i = get_global_id(0); z[i + 60] = {letters};
                for (int e = row[i]; e < row[i + 1]; e++) z[e] = own() + {letters};
                y[i] = {letters} + __PRETTY_FUNCTION__[5]; }}"
        );
        check_balanced(&device, &text);
    });
}

#[test]
fn given_trips_follow_their_loops_into_the_new_program() {
    let text = "float own(global const int *a) { float s = 0; int i = get_global_id(0);
            do s += 3; while (a[i++]); return s; }
        // kerncast: global=1024 local=64 trips=2=7 trips=5=100 trips=6=40.5
        kernel void k(global float *o, global const int *a) { int i = get_global_id(0); float s = own(a);
            for (int j = 0; j < a[i]; j++) s = s * s;
            for (int j = 0; j < a[0]; j++) s = s * s + i;
            o[i] = s; }";
    let sandbox = Sandbox::with(&[("k.cl", text)]);
    let flops = |file: &str| sandbox.json(&["predict", file])["kernels"][0]["workload"]["flops"].take();
    sandbox.write("new.cl", sandbox.run(&["coarsen", "k.cl", "--factor", "4"]).success());
    assert_eq!(flops("new.cl"), flops("k.cl"), "{}", sandbox.read("new.cl"));

    sandbox.write("k.cl", text.replace("s = s * s;", "s = s * __OPENCL_VERSION__;"));
    sandbox.write("new.cl", sandbox.run(&["coarsen", "k.cl", "--factor", "4"]).success());
    assert!(sandbox.read("new.cl").contains("give their trips again") && flops("new.cl").is_number());
}

fn with_group(body: &str) -> String {
    format!(
        "{COARSENED} {{ local int tile[64]; int gid = get_global_id(0), lid = get_local_id(0), size = get_local_size(0);
            {} }}",
        body.replace("SWAP", "tile[lid] = o[gid] + gid; WAIT; o[gid] = tile[63 - lid]; WAIT;")
            .replace("WAIT", "barrier(CLK_LOCAL_MEM_FENCE)")
    )
}

/// PoCL 3.1 miscompiles the original of the second kernel.
#[test]
fn a_continue_after_the_barriers_of_a_loop_may_differ() {
    with_driver(Driver::Oclgrind, || {
        let device = Device::open();
        for body in [
            "for (int t = 0; t < 3; t++) { SWAP if (lid % 3 == t) continue; o[gid] += 7; }",
            "int s = 0, t = 0; while (t++ < 4) { if (t == 2) continue; SWAP if (t == n) break;
                 if (gid & 1) { s += t; if (a[gid] & 2) continue; s *= 2; } int u = s + 1; s += u; } o[gid] += s;",
            "int t = 0; do { SWAP switch (lid & 3) { case 0: continue; case 1: break; default: o[gid]++; } n++; }
                 while (++t < 3); o[gid] += n;",
            "for (int t = 0; t < 3; t++) { SWAP if (t == 1) continue; o[gid] += t; }",
        ] {
            check_coarsened(&device, &with_group(body));
        }
    });
    for body in [
        "for (int t = 0; t < 3; t++) { if (lid == t) continue; SWAP }",
        "for (int t = 0; t < 3; t++) { WAIT; if (lid == t) continue; SWAP }",
        "for (int t = 0; t < 3; t++) { SWAP if (lid == t) continue; if (t == n) break; }",
        "for (int t = 0; t < 3; t++) { SWAP if (lid == t) continue; if (t == n) return; }",
    ] {
        assert!(matches!(coarsen(&with_group(body)), Err(RewriteError::Refused { .. })), "{body}");
    }
}

#[test]
fn ids_that_cancel_out_may_guard_a_barrier() {
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        for body in [
            "if (gid - lid >= 128) return; SWAP",
            "int first = get_global_id(0) - get_local_id(0); if (first + 64 < n) { SWAP } o[gid] += first;",
            "int own = get_group_id(0) * size + lid; if (own / size != 1) { SWAP }",
            "if ((gid - get_global_offset(0)) / size < 2) { SWAP }",
            "if (gid / size == 2) return; SWAP",
            "if (gid - gid % get_local_size(0) < n - 100) { SWAP }",
            "o[gid] = get_global_id(0) - ((uint)lid - 1) < n;",
        ] {
            check_coarsened(&device, &with_group(body));
        }
    });
    for guard in
        ["gid + lid", "gid - lid - lid", "gid / 64", "(gid + 1) / size", "(char)gid - lid", "(lid++, gid - lid)"]
    {
        let refusal = coarsen(&with_group(&format!("if ({guard} < n) {{ SWAP }}")));
        assert!(matches!(refusal, Err(RewriteError::Refused { .. })), "{guard}");
    }
}

#[test]
fn a_global_offset_may_split_a_group() {
    with_driver(Driver::Pocl, || {
        let device = Device::open().with_offset(40);
        for body in [
            "int block = gid / size; if (block < n) { SWAP } o[gid] += 1000 * block;",
            "if (gid / size > n) return; SWAP if (gid / size == 2) o[gid] = gid - gid % size;",
        ] {
            check_coarsened(&device, &with_group(body));
        }
    });
    // With no barrier to reach, the work-items of a group may answer differently.
    let refusal = coarsen(&with_group("if (gid / size == 2) { o[gid]++; if (n < 0) { SWAP } }"));
    assert!(matches!(refusal, Err(RewriteError::Refused { .. })));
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

#[test]
fn a_long_chain_of_branches_is_written_once_for_each_work_item() {
    let chain: Vec<String> = (0..60).map(|link| format!("if (i % 61 == {link}) s = a[{link}] + 12345;")).collect();
    let text = format!("{COARSENED} {{ int i = get_global_id(0), s = 0; {} o[i] = s; }}", chain.join(" else "));
    with_driver(Driver::Pocl, || {
        assert_eq!(check_coarsened(&Device::open(), &text).0.matches("12345").count(), 2 * chain.len());
    });
}
