//! A device that cannot run a launch has no time and is never advised. A guess rules nothing out.

use kerncast::{Advisor, DeviceKind, Launch, Platform, Source};
use serde_json::{Value, json};

use crate::support::{MATMUL, SAXPY, Sandbox};

const COPY: &str = "kernel void k(global float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0)]; }";

fn heavy(declarations: &str, value: &str) -> String {
    format!(
        "kernel void k(global float *y, local float *more) {{ size_t i = get_global_id(0); {declarations}
             float sum = {value}; for (int j = 0; j < 5000; j++) sum = sum * sum + 1; y[i] = sum; }}"
    )
}

fn with_local_floats(count: u64) -> String {
    heavy(&format!("local float tile[{count}]; tile[get_local_id(0)] = y[i]; barrier(CLK_LOCAL_MEM_FENCE);"), "tile[1]")
}

fn with_shared_floats(count: u64) -> String {
    format!(
        "__global__ void k(float *y) {{ __shared__ float tile[{count}]; extern __shared__ float more[];
             tile[threadIdx.x] = y[0]; __syncthreads(); y[threadIdx.x] = tile[1] + more[1]; }}"
    )
}

#[track_caller]
fn answer(source: &str, command: &str) -> Value {
    let arguments: Vec<&str> = command.split_whitespace().chain(["kernel"]).collect();
    Sandbox::with(&[("kernel", source)]).json(&arguments)["kernels"][0].take()
}

/// `expected` has each device that is ruled out, as `gpu: local_memory`. The rest of the answer must agree with it.
#[track_caller]
fn check(source: &str, flags: &str, expected: &[&str]) {
    let kernel = answer(source, &format!("explain {flags}"));
    let ruled_out = kernel["mapping"]["ruled_out"].as_array().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found: Vec<_> =
        ruled_out.iter().map(|one| format!("{}: {}", text(&one["device"]), text(&one["limit"]))).collect();
    assert_eq!(found, expected, "{flags}: {}", kernel["warnings"]);
    for device in ["cpu", "gpu"] {
        let cannot_run = expected.iter().any(|one| one.starts_with(device));
        let mut curve = kernel["scaling"]["copied"].as_array().unwrap().iter();
        let on_curve = curve.find(|point| point["global"] == kernel["launch"]["global"]).unwrap();
        for time in [&kernel["workload"]["seconds"][device], &kernel[device], &on_curve[device]] {
            assert_eq!(time.is_null(), cannot_run, "{flags}: {device}");
        }
        assert!(!cannot_run || kernel["mapping"]["device"] != device);
    }
    let warnings = kernel["warnings"].as_array().unwrap().iter().map(text);
    assert_eq!(warnings.filter(|warning| warning.contains("cannot run this launch: ")).count(), expected.len());
}

#[test]
fn a_group_must_fit_in_all_and_along_each_side() {
    let kernel = heavy("", "y[i]");
    check(&kernel, "--global 1048576 --local 1024", &[]);
    check(&kernel, "--global 1048576 --local 2048", &["gpu: group_size"]);
    check(&kernel, "--global 1048576 --local 512 --platform tahiti", &["gpu: group_size"]);
    check(&kernel, "--global 1048576 --local 65536", &["cpu: group_size", "gpu: group_size"]);
    check(&kernel, "--global 8,8,128 --local 1,1,128", &["gpu: group_side"]);
    check(&format!("__attribute__((reqd_work_group_size(2048, 1, 1))) {kernel}"), "", &["gpu: group_size"]);
}

#[test]
fn local_memory_is_what_the_source_declares_and_the_launch_adds() {
    check(&with_local_floats(12_288), "", &[]);
    check(&with_local_floats(12_289), "", &["gpu: local_memory"]);
    check(&with_local_floats(12_288), "--shared-bytes 4", &["gpu: local_memory"]);
    check(&with_local_floats(1 << 20), "", &["cpu: local_memory", "gpu: local_memory"]);
    // CUDA can opt in to more, but only at the launch.
    check(&with_shared_floats(64), "--shared-bytes 90000", &[]);
    check(&with_shared_floats(64), "--shared-bytes 110000", &["gpu: local_memory"]);
    check(&with_shared_floats(20_000), "", &["gpu: declared_local_memory"]);
}

#[test]
fn private_and_constant_memory_are_limited() {
    check(&heavy("float own[200000]; own[(int)y[0]] = 1;", "own[i]"), "", &["gpu: private_memory"]);
    let table =
        "kernel void k(constant float *table, global float *y) { y[get_global_id(0)] = table[get_global_id(0)]; }";
    check(table, "--global 16384", &[]);
    check(table, "--global 32768", &["gpu: constant_memory"]);
    check(table, "", &[]);
}

#[test]
fn the_buffers_must_fit_in_memory() {
    check(COPY, "--global 10000000000", &["gpu: memory"]);
    check(COPY, "--global 10000000000 --resident", &["gpu: memory"]);
    check(COPY, "--global 10000000000 --platform h200", &[]);
    check(COPY, "--data-bytes 80000000000", &["gpu: memory"]);
    check(SAXPY, "--arg n=2000000000", &["gpu: memory"]);
    // What is copied in and out is stored once.
    check(SAXPY, "--data-bytes 20000000000", &[]);
}

#[test]
fn a_guess_rules_nothing_out() {
    let stored = |source: &str, flags: &str| {
        check(source, flags, &[]);
        answer(source, &format!("predict {flags}"))["launch"]["data_bytes"].as_f64().unwrap()
    };
    let gathering = "kernel void k(global int *at, global float16 *x, global float *y) {
        size_t i = get_global_id(0); y[i] = dot(x[at[i]].s0123, x[at[i]].scdef); }";
    assert!(stored(gathering, "--global 500000000") > 3e10);
    let pitched = "kernel void k(global float *y, long pitch) { y[get_global_id(0) * pitch + get_global_id(1)] = 1; }";
    assert!(stored(pitched, "--global 64000,4") > 1.6e10);
    check(pitched, "--global 1000000,4 --arg pitch=1000000", &["gpu: memory"]);
}

#[test]
fn a_guessed_group_is_made_legal() {
    let profile = "version = 2\nname = 'Small'\narchitecture = 'valhall'\ncompute_units = 2\nclock_hz = 8e8\n\
                   memory.peak_bandwidth = 1e10\nlimits.group_items = 64\nlimits.group_sizes = [64, 4, 4]";
    let sandbox = Sandbox::with(&[("small.toml", profile), ("k.cl", MATMUL)]);
    let kernel = &sandbox.json(&["predict", "k.cl", "--platform", "small.toml", "--global", "480,480"])["kernels"][0];
    assert_eq!((&kernel["launch"]["local"], &kernel["mapping"]["ruled_out"]), (&json!([16, 4]), &json!([])));
}

#[test]
fn doubles_are_needed_only_where_the_source_has_the_type() {
    let on_apple = |source: &str, expected: &[&str]| check(source, "--platform apple-m1", expected);
    let lacking = ["gpu: double_precision"];
    on_apple(&COPY.replace("float", "double"), &lacking);
    on_apple(&heavy("double wide = y[i];", "wide / 3"), &lacking);
    on_apple(
        &format!("typedef double real; float third(real x) {{ return x / 3; }} {}", heavy("", "third(y[i])")),
        &lacking,
    );
    on_apple("__global__ void k(float *y) { *y = (double)y[1] / 3 + y[2]; }", &lacking);
    on_apple(&heavy("", "y[i] * 0.1 + 1.0"), &[]);
    on_apple("__global__ void k(float *y) { printf(\"%f\", *y * 0.1); } int main() { double seconds = 0; }", &[]);
    check(&COPY.replace("float", "double"), "", &[]);
}

#[test]
fn a_double_literal_costs_a_float_where_there_are_no_doubles() {
    let seconds = |literal: &str| {
        let source = heavy("", "y[i]").replace("sum * sum + 1", &format!("sum * {literal} + {literal}"));
        answer(&source, "predict --platform apple-m1")["workload"]["seconds"]["gpu"].as_f64().unwrap()
    };
    assert!(seconds("0.1") < 2.0 * seconds("0.1f"));
}

#[test]
fn half_follows_the_driver_under_opencl_alone() {
    let computing =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half *y) { y[get_global_id(0)] *= y[0]; }";
    let refused = |source: &str, platform: &str| {
        let kernel = answer(source, &format!("predict --platform {platform}"));
        kernel["mapping"]["ruled_out"].as_array().unwrap().iter().any(|one| one["device"] == "gpu")
    };
    assert!(refused(computing, "gtx970") && !refused(computing, "uhd-620"));
    assert!(!refused("kernel void k(global half *y) { vstore_half(2 * vload_half(0, y), 1, y); }", "gtx970"));
    assert!(!refused("#include <cuda_fp16.h>\n__global__ void k(__half *y) { *y = __hmul(y[1], y[2]); }", "a100"));
}

#[test]
fn the_learned_head_and_a_pin_give_way() {
    let sandbox = Sandbox::with(&[("k.cl", &heavy("", "y[i]")), ("kerncast.toml", "kernels.k.device = 'gpu'")]);
    let predict =
        |local| sandbox.run(&["predict", "k.cl", "--platform", "tahiti", "--global", "1048576", "--local", local]);
    assert!(predict("256").success().contains("GPU  pinned"));
    let text = predict("512").success();
    for line in [
        "device     CPU  the GPU cannot run this launch",
        "coarsen    ×1",
        ", GPU cannot run it\n",
        "7970 cannot run this launch: a work-group has 512 work-items, and the limit is 256",
        "kerncast.toml pins this kernel to the GPU, which cannot run this launch",
    ] {
        assert!(text.contains(line), "{text}");
    }
    assert!(predict("65536").success().contains("device     NONE  no device can run this launch"));
}

#[test]
fn the_library_gives_no_time_and_no_device() {
    let advisor = Advisor::default();
    let analysis = advisor.analyze(&Source::new(COPY)).unwrap();
    let advise = |local| {
        let launch = Launch { global: vec![1 << 20], local: vec![local], ..Launch::default() };
        let advice = advisor.advise(&analysis, &launch, &Platform::default()).unwrap().remove(0);
        (advice.mapping.advised(), advice.mapping.seconds(&advice.workload.estimate).map(f64::is_finite))
    };
    assert_eq!(advise(2048), (Some(DeviceKind::Cpu), [true, false]));
    assert_eq!(advise(65_536), (None, [false, false]));
}

#[test]
fn no_factor_outgrows_private_memory() {
    let advisor = Advisor::default();
    let largest = |floats: u32| {
        let source = heavy(&format!("float own[{floats}]; own[(int)y[0]] = 1;"), "own[i]");
        let analysis = advisor.analyze(&Source::new(source)).unwrap();
        let advice = advisor.advise(&analysis, &Launch::default(), &Platform::default()).unwrap();
        advice[0].coarsening.possible.iter().copied().max()
    };
    assert_eq!([16, 30_000, 100_000].map(largest), [Some(32), Some(4), None]);
}

#[test]
fn break_even_sizes_stop_at_the_memory_and_at_an_overflow() {
    let largest = |kernel: &Value| {
        kernel["scaling"]["resident"].as_array().unwrap().last().unwrap()["global"][0].as_f64().unwrap()
    };
    for (platform, memory) in [("gtx970", 4_u64 << 30), ("h100", 80 << 30)] {
        let kernel = answer(COPY, &format!("explain --platform {platform}"));
        assert_eq!(kernel["break_even"]["up_to"]["limit"], "memory");
        assert!((0.9..=1.0).contains(&(8.0 * largest(&kernel) / memory as f64)), "{platform}");
    }
    let short = "kernel void k(global float *y, ushort n) { size_t i = get_global_id(0); if (i < n) y[i] *= 2; }";
    let kernel = answer(short, "explain --global 1024");
    assert!(kernel["break_even"]["up_to"]["argument"] == "n" && (59_000.0..=65_536.0).contains(&largest(&kernel)));

    // The GPU wins for as long as the data fits, although the asked launch does not.
    let too_large = answer(COPY, "explain --global 10000000000");
    assert_ne!(too_large["break_even"]["resident"]["gpu_wins"], "never");
    assert!(too_large["break_even"]["up_to"]["global"][0].as_f64().unwrap() * 8.0 <= (10_u64 << 30) as f64);
}

#[test]
fn amd_takes_a_large_group_only_from_a_kernel_that_declares_it() {
    let flags = "--platform 7900xtx --global 1048576 --local 512";
    check(COPY, flags, &["gpu: undeclared_group_size"]);
    check(&format!("__attribute__((reqd_work_group_size(512, 1, 1))) {COPY}"), flags, &[]);
    check(&with_shared_floats(512), flags, &[]);
}

#[test]
fn a_cuda_grid_is_short_along_y_and_z() {
    let rows = "__global__ void k(float *y) { y[blockIdx.y * 32 + threadIdx.x] = 1; }";
    check(rows, "--grid 1,65535 --block 32", &[]);
    check(rows, "--grid 1,65536 --block 32", &["gpu: grid_side"]);
    assert_eq!(answer(rows, "explain --grid 1,1024 --block 32")["break_even"]["up_to"]["limit"], "grid");
}

#[test]
fn a_local_argument_without_a_size_is_named() {
    let is_named = |flags: &str| answer(&heavy("", "more[i]"), flags)["assumptions"].to_string().contains("`__local`");
    assert!(is_named("predict") && !is_named("predict --shared-bytes 64"));
}

#[test]
fn coarsen_warns_of_a_new_kernel_that_cannot_run() {
    let warning = |source: &str, flags: &str| {
        let arguments: Vec<&str> = ["coarsen", "k.cl"].into_iter().chain(flags.split(' ')).collect();
        let outcome = Sandbox::with(&[("k.cl", source)]).run(&arguments);
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        outcome.stderr
    };
    let private = heavy("float own[100000]; own[(int)y[0]] = 1;", "own[i]");
    assert!(warning(&private, "--factor 2").contains("the new kernel: a work-item needs 800000 bytes of private"));
    assert!(warning(&COPY.replace("float", "double"), "--factor 2 --platform m1").contains("no double precision"));
    let in_groups = with_local_floats(2048);
    assert!(warning(&in_groups, "--factor 2 --global 8192 --local 4096").contains("has 2048 work-items"));
    assert_eq!(warning(&in_groups, "--factor 2 --global 8192 --local 2048"), "");
}

#[test]
fn balance_keeps_within_the_limits() {
    let rows = "kernel void k(global int *row, global double *x, global double *y) { int i = get_global_id(0);
        double sum = 0; for (int j = row[i]; j < row[i + 1]; j++) sum += x[j]; y[i] = sum; }";
    let small = "version = 2\narchitecture = 'valhall'\ncompute_units = 2\nclock_hz = 8e8\n\
                 memory.peak_bandwidth = 1e10\nlimits.group_items = 32";
    let sandbox = Sandbox::with(&[("k.cl", rows), ("small.toml", small), ("lengths.txt", "3\n900\n2\n")]);
    let on_apple = sandbox.json(&["balance", "k.cl", "--matrix", "lengths.txt", "--platform", "m1"]);
    assert_eq!(on_apple["warp"], Platform::named("m1").unwrap().cpu.warp_width);
    assert!(on_apple["assumptions"].to_string().contains("runs on the CPU, since Apple M1 cannot run this launch"));

    for evidence in [["--matrix", "lengths.txt"], ["--sizes", "1000,1000,90000"]] {
        let answer = sandbox.json(&[&["balance", "--platform", "small.toml"], &evidence[..]].concat());
        assert_eq!(answer["recommended"]["group_size"], 32);
    }
    sandbox
        .run(&["balance", "k.cl", "--platform", "tahiti", "--group-size", "512"])
        .refused("a work-group has 512 work-items, and the limit is 256");
}

#[test]
fn a_shared_array_without_a_size_is_listed_as_assumed() {
    let is_listed = |source: &str, command: &str| answer(source, command)["assumptions"].to_string().contains("extern");
    assert!(is_listed(&with_shared_floats(256), "predict"));
    assert!(!is_listed(&with_shared_floats(256), "predict --shared-bytes 64"));
    assert!(!is_listed("__global__ void k(float *y) { y[threadIdx.x] = 1; }", "predict"));
}
