//! A source that tests a device's macros gets each device's own branch, in answers and in timings.

use kerncast::project::Project;
use kerncast::{Advisor, Launch, Platform, Source};
use serde_json::{Value, json};

use crate::server::Server;
use crate::support::{SAXPY, Sandbox};

const REAL_BY_DEVICE: &str = include_str!("../cases/answers/device-macro.cl");

/// A kernel that stores twice as many bytes where `condition` holds.
fn storing_more_if(condition: &str) -> String {
    format!("#if {condition}\n#define T float2\n#else\n#define T float\n#endif\n{STORE}")
}

const STORE: &str = "kernel void k(global T *y) { y[get_global_id(0)] = 1; }\n";

fn predict(sandbox: &Sandbox, platform: &str, flags: &[&str]) -> Value {
    sandbox.json(&[&["predict", "k.cl", "--platform", platform], flags].concat())["kernels"][0].take()
}

#[track_caller]
fn check_holds(files: &[(&str, &str)], flags: &[&str], platform: &str, holds: bool) {
    let kernel = predict(&Sandbox::with(files), platform, &[&["--global", "1024"], flags].concat());
    assert_eq!(kernel["workload"]["global_write_bytes"], if holds { 8192.0 } else { 4096.0 }, "{platform}: {files:?}");
}

#[test]
fn each_device_has_its_own_extensions_features_and_version() {
    for (condition, with, without) in [
        ("defined(cl_khr_fp64)", "a100", "apple-m1"),
        ("cl_khr_fp16", "uhd-620", "a100"),
        ("defined cl_amd_media_ops", "tahiti", "gtx970"),
        ("defined(cl_intel_subgroups)", "uhd-620", "tahiti"),
        ("__OPENCL_VERSION__ >= 300", "a100", "apple-m1"),
        ("__NV_CL_C_VERSION >= 120", "a100", "tahiti"),
        ("defined(__opencl_c_fp64)", "a100", "apple-m1"),
        ("defined(HALF_MAX) && defined(M_PI_H)", "uhd-620", "a100"),
        ("defined DBL_MAX || defined M_PI", "a100", "apple-m1"),
        ("defined(CL_VERSION_2_0) && CL_VERSION_2_0 == 200", "uhd-620", "apple-m1"),
        ("defined(CL_VERSION_3_0)", "a100", "uhd-620"),
        ("defined(__GPU__) && defined(cl_amd_printf)", "tahiti", "radeon-mi50"),
        ("defined(FP_FAST_FMAF)", "tahiti", "radeon-rx-480"),
        ("defined(FP_FAST_FMAF)", "radeon-mi50", "radeon-hd-5900"),
    ] {
        let text = storing_more_if(condition);
        check_holds(&[("k.cl", &text)], &[], with, true);
        check_holds(&[("k.cl", &text)], &[], without, false);
    }
}

#[test]
fn a_header_a_prelude_and_an_option_may_test_the_device() {
    let header = storing_more_if("cl_khr_fp16").replace(STORE, "");
    let including = format!("#include \"t.h\"\n{STORE}");
    for (platform, holds) in [("uhd-620", true), ("a100", false)] {
        check_holds(&[("k.cl", &including), ("t.h", &header)], &[], platform, holds);
        check_holds(&[("k.cl", STORE), ("t.h", &header)], &["--prelude", "t.h"], platform, holds);
        check_holds(&[("k.cl", &storing_more_if("HALVES"))], &["-DHALVES=cl_khr_fp16"], platform, holds);
    }
}

#[test]
fn the_users_own_definitions_stand() {
    let text = storing_more_if("defined(cl_khr_fp16)");
    check_holds(&[("k.cl", &text)], &["-Dcl_khr_fp16"], "a100", true);
    check_holds(&[("k.cl", &text)], &["--options=-Ucl_khr_fp16"], "uhd-620", false);
    check_holds(&[("k.cl", "#undef cl_khr_fp16\n#include \"t.h\""), ("t.h", &text)], &[], "uhd-620", false);
}

#[test]
fn each_device_is_timed_on_its_own_branch() {
    let answer = |text: &str| {
        Sandbox::with(&[("k.cl", text)]).json(&["explain", "k.cl", "--platform", "apple-m1", "--global", "1048576"])
    };
    let [by_device, floats, doubles] = ["#ifdef cl_khr_fp64", "#if 0", "#if 1"]
        .map(|test| answer(&REAL_BY_DEVICE.replace("#ifdef cl_khr_fp64", test))["kernels"][0].take());
    let seconds = |kernel: &Value, device: &str| kernel["workload"]["seconds"][device].as_f64().unwrap();
    assert_eq!(seconds(&by_device, "gpu"), seconds(&floats, "gpu"));
    assert_eq!(seconds(&by_device, "cpu"), seconds(&doubles, "cpu"));
    assert!(doubles["workload"]["seconds"]["gpu"].is_null());
    let cpu_storing = |condition| seconds(&answer(&storing_more_if(condition))["kernels"][0], "cpu");
    assert!(cpu_storing("cl_khr_fp64") == cpu_storing("1") && cpu_storing("1") > cpu_storing("0"));
    assert_eq!(by_device["line"], 10);
    assert!(doubles["warnings"].to_string().contains("has no double precision"));
    assert!(!by_device["warnings"].to_string().contains("double"));
}

#[test]
fn a_kernel_is_never_advised_for_a_device_that_its_source_excludes() {
    let heavy = REAL_BY_DEVICE.split_once("#endif").unwrap().1.replace("real", "float");
    for text in [
        format!("#ifndef cl_khr_fp64\n#error doubles are needed\n#endif\n{heavy}"),
        format!("#ifdef cl_khr_fp64\n{heavy}\n#endif"),
    ] {
        let sandbox = Sandbox::with(&[("k.cl", &text)]);
        assert_eq!(predict(&sandbox, "a100", &["--global", "1048576"])["mapping"]["device"], "gpu");
        let kernel = predict(&sandbox, "apple-m1", &["--global", "1048576"]);
        assert_eq!(kernel["mapping"]["device"], "cpu");
        assert!(kernel["warnings"].to_string().contains("Apple M1"), "{kernel}");
    }
    let sandbox = Sandbox::with(&[("k.cl", &format!("#ifndef cl_amd_media_ops\n#error AMD only\n#endif\n{SAXPY}"))]);
    assert_eq!(predict(&sandbox, "tahiti", &["--global", "64"])["mapping"]["device"], "gpu");
    sandbox.run(&["predict", "k.cl"]).refused("AMD only");
}

#[test]
fn a_source_that_tests_no_macro_is_analysed_once_for_all_platforms() {
    let server = Server::start(&Sandbox::with(&[]), &[]);
    let enabling = format!("// Needs cl_khr_fp64.\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{SAXPY}");
    for platform in ["a100", "apple-m1", "tahiti"] {
        server.post_source(&format!("/predict?platform={platform}"), &enabling).success();
    }
    assert_eq!(server.metric("kerncast_cache_misses_total"), 1.0);

    let written = |platform| {
        let answer =
            server.post_source(&format!("/predict?global=1&platform={platform}"), storing_more_if("cl_khr_fp64"));
        answer.success()["kernels"][0]["workload"]["global_write_bytes"].take()
    };
    assert_eq!(json!(["a100", "apple-m1", "tahiti", "apple-m1"].map(written)), json!([8, 4, 8, 4]));
}

#[test]
fn one_analysis_in_the_library_serves_every_platform() {
    let advisor = Advisor::default();
    let source = Source::new(storing_more_if("cl_khr_fp64"));
    let for_apple = advisor.analyze_for(&source, &Platform::named("apple-m1").unwrap()).unwrap();
    let launch = Launch { global: vec![1], ..Launch::default() };
    for analysis in [advisor.analyze(&source).unwrap(), for_apple] {
        for (platform, bytes) in [("a100", 8.0), ("apple-m1", 4.0)] {
            let advice = advisor.advise(&analysis, &launch, &Platform::named(platform).unwrap()).unwrap();
            assert_eq!(advice[0].workload.counts.total.global_bytes(), bytes, "{platform}");
        }
    }
}

#[test]
fn a_project_in_the_library_advises_on_the_branch_of_the_platform() {
    let advisor = Advisor::default();
    let analysis = advisor.analyze(&Source::new(storing_more_if("cl_khr_fp64"))).unwrap();
    let launch = Launch { global: vec![1], ..Launch::default() };
    for (name, bytes) in [("a100", 8.0), ("apple-m1", 4.0)] {
        let platform = Platform::named(name).unwrap();
        let advice = Project::default().advise(&advisor, &analysis, &launch, &platform).unwrap();
        assert_eq!(advice[0].workload.counts.total.global_bytes(), bytes, "{name}");
    }
}

#[test]
fn a_step_has_the_branch_of_each_listed_device() {
    let finish = |test: &str| {
        let pipeline = "file = 'k.cl'\ndevices = [{ name = 'apple-m1' }]\nbuffers.a = {}\n[[steps]]\nkernel = 'k'";
        let text = REAL_BY_DEVICE.replace("#ifdef cl_khr_fp64", test);
        Sandbox::with(&[("k.cl", &text), ("p.toml", pipeline)]).json(&["plan", "p.toml"])["makespan"].as_f64().unwrap()
    };
    assert_eq!(finish("#ifdef cl_khr_fp64"), finish("#if 0"));
}

#[track_caller]
fn check_tunes(files: &[(&str, &str)], flags: &[&str]) {
    let arguments = [&["tune", files[0].0, "--global", "256", "--local", "64"], flags].concat();
    let tuned = Sandbox::with(files).json(&arguments)["kernels"][0].take();
    let trials = tuned["trials"].as_array().unwrap();
    assert!(trials.len() > 1 && trials.iter().all(|trial| trial["problem"].is_null()), "{tuned}");
}

#[test]
fn tuning_rewrites_the_branch_that_the_real_device_takes() {
    let text = "kernel void k(global int *y) {
        int i = get_global_id(0);
        y[i] = __OPENCL_VERSION__ + __OPENCL_C_VERSION__;
    #if defined(cl_khr_fp16) || defined(cl_intel_subgroups) || defined(__x86_64__)
        y[i] += 16;
    #endif
    #ifdef cl_amd_media_ops
        y[i] += amd_bitalign((uint)i, (uint)i, 8u);
    #endif
    }";
    check_tunes(&[("k.cl", text)], &["--platform", "tahiti"]);
}

#[test]
fn the_reference_is_the_users_own_text() {
    // The driver has a name of its own for the file.
    let text = "kernel void k(global int *y) { y[get_global_id(0)] = sizeof __FILE__; }";
    let tuned = Sandbox::with(&[("k.cl", text)]).json(&["tune", "k.cl", "--global", "256"]);
    let problem = tuned["kernels"][0]["trials"][1]["problem"].as_str().unwrap();
    assert!(problem.contains("differs") && problem.contains("race on the made-up data"), "{problem}");
}

#[test]
fn the_driver_finds_the_users_headers_preludes_and_macros() {
    let kernel =
        "#include \"a.h\"\n#include \"b.h\"\nkernel void k(global T *y) { y[get_global_id(0)] = A + B + F(P); }";
    for (header, folder) in
        [("#define A 1", "other"), ("#define A 1", "other dir"), ("R\"(\n#define A 1\n)\"", "other")]
    {
        let in_folder = format!("{folder}/b.h");
        let files = [("src/k.cl", kernel), ("src/a.h", header), (&in_folder, "#define B 2"), ("p.cl", "#define P 3")];
        check_tunes(&files, &["-I", folder, "--prelude", "p.cl", "-D", "T=unsigned int", "-D", "F(x)=(x + 1)"]);
    }
}
