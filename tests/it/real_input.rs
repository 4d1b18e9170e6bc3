//! Kernels as people write and save them.

use kerncast::internals::analysis::extract;
use kerncast::{CompileError, Source};
use serde_json::json;

use crate::support::{SAXPY, Sandbox};

#[track_caller]
fn check_compiles(options: &str, text: &str) {
    let source = Source { options: options.into(), ..Source::new(text) };
    let extraction = extract(&source).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert!(extraction.kernels.iter().all(|kernel| !kernel.ast.tokens.contains(&"ERROR".into())), "{text}");
}

#[test]
fn what_drivers_accept_compiles() {
    for version in ["1.0", "1.1", "1.2", "2.0", "3.0"] {
        let check = format!(
            "#if __OPENCL_VERSION__ < {}0 || !__IMAGE_SUPPORT__ || !__ENDIAN_LITTLE__\n#error\n#endif\n",
            version.replace('.', "")
        );
        check_compiles(&format!("-cl-std=CL{version} -cl-nv-verbose -cl-fast-relaxed-math"), &(check + SAXPY));
    }
    for body in [
        "y[0] = (double)y[1] * 2.0;",
        "y[0] = sub_group_reduce_add(y[get_sub_group_local_id()]) + sub_group_broadcast(y[1], 0);",
        "y[0] = intel_sub_group_shuffle(y[1], 1) + as_float(intel_sub_group_block_read((global uint *)y));",
        "y[0] = work_group_reduce_add(y[get_global_linear_id()]);",
        "atomic_fetch_add_explicit((global atomic_int *)y, 1, memory_order_relaxed, memory_scope_device);",
        "atom_add((global long *)y, 1); atomic_cmpxchg((global int *)y, 0, 1);",
        "y[0] = amd_bitalign(1u, 2u, as_uint(y[1])) + amd_bfe(1u, 2u, 3u) + amd_max3(1, 2, 3);",
        "y[0] = arm_dot((char4)1, (char4)2);",
        "global int *other = y; int address = y; other[0] = address;",
        "float *anywhere = y; anywhere[0] = 1;",
        "float own = 1; global float *none = NULL; printf(\"%f\", own);",
        "uint lane; asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane)); y[0] = lane;",
        "int pipe = 1, ctz = 2; y[pipe] = ctz;",
        "float sum; asm volatile(\"atom.global.add.f32 %0, [%1], %2;\" : \"=f\"(sum) : \"l\"(y), \"f\"(1.0f) : \"memory\");",
        "half h = y[0]; y[1] = h * h;",
    ] {
        check_compiles("", &format!("kernel void k(global float *y) {{ {body} }}"));
    }
    check_compiles(
        "",
        "inline float f(float x) { return x; } static float g(float x) { return f(x); } kernel void k(global float *y) { y[0] = g(y[1]); }",
    );
    check_compiles(
        "",
        "constant sampler_t s = CLK_FILTER_NEAREST; kernel void k(read_only image2d_t a, write_only image3d_t b) { write_imagef(b, (int4)0, read_imagef(a, s, (int2)0)); }",
    );
    check_compiles("-D N=1", "kernel void k(global float *y) { y[N] = 0; }");
    check_compiles(
        r#"-D T="unsigned int"  -DF(a,b)=((a)*(b)) -DW={1,2}"#,
        "constant T w[] = W; kernel void k(global T *y) { y[0] = F(w[y[1]], 2); }",
    );
}

#[test]
fn a_kernel_may_call_a_kernel_and_require_its_group() {
    let text = "kernel void inner(global float *y) { y[get_global_id(0)] *= 3; }
                kernel __attribute__((reqd_work_group_size(32, 1, 1))) void outer(global float *y) { inner(y); }";
    let sandbox = Sandbox::with(&[("k.cl", text)]);
    let outer = sandbox.json(&["predict", "k.cl", "--global", "64"])["kernels"][1].take();
    assert_eq!((&outer["workload"]["flops"], &outer["launch"]["local"]), (&json!(64), &json!([32])));
    sandbox
        .run(&["predict", "k.cl", "--global", "64", "--local", "16"])
        .refused("`outer` requires the local size 32,1,1");
}

#[test]
fn cpp_for_opencl_is_refused_by_name() {
    let error = |source: Source| extract(&source).unwrap_err().to_string();
    assert!(error(Source { options: "-cl-std=CLC++2021".into(), ..Source::new(SAXPY) }).contains("C++ for OpenCL"));
    assert!(
        error(Source::new(format!("template <class T> T same(T x) {{ return x; }}\n{SAXPY}")))
            .contains("C++ for OpenCL")
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{SAXPY}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let sandbox = Sandbox::with(&[("clean.cl", SAXPY)]);
    let clean = sandbox.json(&["predict", "clean.cl"]);
    for (name, bytes) in [
        ("bom.cl", format!("\u{feff}{SAXPY}").into_bytes()),
        ("crlf.cl", SAXPY.replace('\n', "\r\n").into_bytes()),
        ("little.cl", utf16(u16::to_le_bytes)),
        ("big.cl", utf16(u16::to_be_bytes)),
        ("latin.cl", [b"/* caf\xe9 */ ", SAXPY.as_bytes()].concat()),
        ("mes noyaux/é.cl", SAXPY.trim_end().into()),
        ("raw.cl", format!("R\"({SAXPY})\"\n").into_bytes()),
        ("tagged.cl", format!("R\"==({SAXPY})==\";").into_bytes()),
    ] {
        sandbox.write(name, bytes);
        assert_eq!(sandbox.json(&["predict", name]), clean, "{name}");
    }
}

#[test]
fn errors_say_what_to_do_and_point_into_headers() {
    let sandbox = Sandbox::with(&[
        ("k.cl", "#include \"size.h\"\n#include <size.h>\nkernel void k(global int *y) { y[0] = size(); }"),
        ("my include/size.h", "#pragma once\nint size() { return SIZE; }"),
    ]);
    sandbox.run(&["predict", "k.cl"]).refused("'size.h' file not found; give its folder with -I DIR");
    sandbox.run(&["predict", "k.cl", "-I", "my include"]).refused("my include/size.h:2:21");
    sandbox.run(&["predict", "k.cl", "--options", "-I \"my include\" -D SIZE=4"]).success();
    sandbox.run(&["predict", "k.cl", "--options", "-include x.h"]).refused("`-include` is not a build option");
    assert!(matches!(extract(&Source::new("int x;\0\0junk")), Err(CompileError::NotText)));
}

#[test]
fn a_project_file_gives_options_preludes_platform_launches_and_pins() {
    let project = r#"
        options = "-I include -D SCALE=2"
        preludes = ["prelude.cl"]
        platform = "tahiti"
        launch = { global = [128], args = { n = 100 } }
        files."deep/er".options = "-D STEP=1"
        [kernels.second]
        device = "gpu"
        launch = { global = [256], resident = true }
    "#;
    let kernels = "#include <type.h>\nkernel void first(global T *y, int n) { if (ID < n) y[ID] *= SCALE + STEP; }
                   kernel void second(global T *y) { y[ID] += 1; }";
    let sandbox = Sandbox::with(&[
        ("p/kerncast.toml", project),
        ("p/prelude.cl", "#define ID get_global_id(0)"),
        ("p/include/type.h", "typedef float T;"),
        ("p/deep/er/k.cl", kernels),
    ]);
    let answer = sandbox.json(&["predict", "p/deep/er/k.cl"]);
    let [first, second] = [0, 1].map(|index| &answer["kernels"][index]);
    assert_eq!(
        (&answer["platform"]["name"], &first["workload"]["flops"], &second["workload"]["flops"]),
        (&json!("tahiti"), &json!(100), &json!(256))
    );
    assert_eq!((&second["mapping"]["device"], &second["mapping"]["pinned"]), (&json!("gpu"), &json!(true)));
    assert_eq!(sandbox.json(&["explain", "p/deep/er/k.cl", "--arg", "n=7"])["kernels"][0]["workload"]["flops"], 7);
    sandbox.write("p/kerncast.toml", "option = 1");
    sandbox.run(&["predict", "p/deep/er/k.cl"]).refused("unknown field `option`");
}
