//! The kernels that only `coarsen` is tried on.

use kerncast::rewrite::RewriteError;
use kerncast::{Advisor, Source};

use super::{COARSENED, case, check_coarsened, coarsen};
use crate::device::{Device, Driver, with_driver};
use crate::support::Sandbox;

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

#[test]
fn a_long_chain_of_branches_is_written_once_for_each_work_item() {
    let chain: Vec<String> = (0..60).map(|link| format!("if (i % 61 == {link}) s = a[{link}] + 12345;")).collect();
    let text = format!("{COARSENED} {{ int i = get_global_id(0), s = 0; {} o[i] = s; }}", chain.join(" else "));
    with_driver(Driver::Pocl, || {
        assert_eq!(check_coarsened(&Device::open(), &text).0.matches("12345").count(), 2 * chain.len());
    });
}
