//! `rank` through each interface, and `tune --vary` on PoCL.

use itertools::Itertools;
use kerncast::rank::{LaunchFormulas, Parameter, RankOrder, Ranking, Space};
use kerncast::{Advisor, Error, Launch, Platform, Source};
use serde_json::{Value, json};

use crate::server::Server;
use crate::support::Sandbox;

const TILED: &str = include_str!("../../examples/tuning/tiled_matmul.cl");
const TWICE: &str = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }";
const TILED_LAUNCH: &str = "--global 1024,1024/ROWS --local TILE,TILE/ROWS --arg n=1024";

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// Ranks `k.cl`, which is the first of the files, on one GPU.
#[track_caller]
fn rank(files: &[(&str, &str)], flags: &str) -> Value {
    Sandbox::with(files).json(&words(&format!("rank {} --platform rtx-3080 {flags}", files[0].0)))
}

/// One name's values in a list of candidates, in rising order.
fn values_of(candidates: &Value, name: &str) -> Vec<i64> {
    let values = candidates.as_array().unwrap().iter().map(|candidate| candidate["values"][name].as_i64().unwrap());
    values.sorted().collect()
}

fn rank_in_library(
    parameters: Vec<Parameter>,
    conditions: &[&str],
    global: &str,
    budget: usize,
) -> Result<Ranking, Error> {
    let space = Space {
        parameters,
        conditions: conditions.iter().map(|&text| text.into()).collect(),
        launch: LaunchFormulas { global: vec![global.into()], ..LaunchFormulas::default() },
        ..Space::default()
    };
    let launch = Launch { local: vec![1], ..Launch::default() };
    let order = RankOrder { budget, ..space.into() };
    Advisor::default().rank(&Source::new(TWICE), &launch, &Platform::named("rtx-3080").unwrap(), &order)
}

#[test]
fn each_candidate_has_the_time_that_predict_gives_it_and_the_fastest_comes_first() {
    let sandbox = Sandbox::with(&[("k.cl", TILED)]);
    let line = format!("rank k.cl --platform rtx-3080 --vary TILE=8,16,32 --vary ROWS=1,4 {TILED_LAUNCH}");
    for (device, flag) in [("gpu", ""), ("cpu", "--on cpu")] {
        let answer = sandbox.json(&words(&format!("{line} {flag}")));
        let candidates = answer["candidates"].as_array().unwrap();
        assert_eq!((candidates.len(), &answer["device"], &answer["sampled"]), (6, &json!(device), &json!(false)));
        assert!(candidates.iter().map(|candidate| candidate["seconds"].as_f64().unwrap()).is_sorted());
        for candidate in candidates {
            let [tile, rows] = ["TILE", "ROWS"].map(|name| candidate["values"][name].as_u64().unwrap());
            let sizes = format!("--global 1024,{} --local {tile},{}", 1024 / rows, tile / rows);
            let options = candidate["options"].as_str().unwrap();
            let predicted =
                sandbox.json(&words(&format!("predict k.cl --platform rtx-3080 {options} {sizes} --arg n=1024")));
            assert_eq!(candidate["seconds"], predicted["kernels"][0]["time"][device]["seconds"], "{candidate}");
        }
    }
}

#[test]
fn a_platform_that_names_only_a_cpu_is_ranked_for_on_that() {
    let answer =
        Sandbox::with(&[("k.cl", TWICE)]).json(&words("rank k.cl --platform core-i7-6700k --vary X=8 --local X"));
    assert_eq!(answer["device"], "cpu");
}

#[test]
fn what_cannot_run_is_dropped_with_its_reason() {
    let source = format!("#if ROWS == 2\n#error not two\n#endif\n{TILED}");
    let flags = format!("--vary TILE=16,24,64,128 --vary ROWS=0,1,2,16 --require TILE!=128||ROWS==16 {TILED_LAUNCH}");
    let answer = rank(&[("k.cl", &source)], &flags);
    let dropped = |tile: i64, rows: i64| {
        let mut all = answer["dropped"].as_array().unwrap().iter();
        let found = all.find(|candidate| candidate["values"] == json!({ "TILE": tile, "ROWS": rows })).unwrap();
        format!("{}: {}", found["cause"].as_str().unwrap(), found["reason"].as_str().unwrap())
    };
    assert_eq!(dropped(64, 1), "group_size: a work-group has 4096 work-items, and the limit is 1024");
    assert!(dropped(128, 16).starts_with("local_memory: a work-group needs 131072 bytes"));
    assert!(dropped(16, 2).starts_with("build: ") && dropped(16, 2).ends_with("not two"));
    assert!(dropped(24, 1).starts_with("launch: the global size is not a multiple"));
    assert_eq!(values_of(&answer["candidates"], "TILE"), [16, 16, 64]);
    assert_eq!(answer["size"], 13);

    let partial = rank(&[("k.cl", TWICE)], "--vary X=24 --global 1024 --local X --options=-cl-std=CL2.0");
    assert_eq!(values_of(&partial["candidates"], "X"), [24]);
}

#[test]
fn candidates_that_differ_only_in_the_launch_share_a_compilation() {
    let source = "// X is no macro.\nkernel void k(global float *x, int rows) {
        for (int i = 0; i < rows * N; i++) x[get_global_id(0)] *= 2; }";
    let answer = rank(
        &[("k.cl", source)],
        "--vary X=32,64,128 --vary N=1,2 --vary rows=3,4 --global 4096 --local X --arg rows=rows",
    );
    assert_eq!((answer["candidates"].as_array().unwrap().len(), &answer["compilations"]), (12, &json!(2)));
    assert_eq!(answer["warnings"], json!([]));

    let misspelt = rank(&[("k.cl", source)], "-DN=1 --vary M=1,2");
    assert_eq!(misspelt["warnings"], json!(["neither the source nor the launch has `M`, so it changes nothing"]));

    let spread = "kernel void k(global float *x) { for (int i = 0; i < N; i++) x[get_global_id(0) * N + i] = i; }";
    let warnings = rank(&[("k.cl", spread)], "--vary N=1,64")["warnings"].to_string();
    assert!(warnings.contains("the assumed global size differs"), "{warnings}");
}

#[test]
fn a_ranking_that_compares_nothing_or_unlike_things_says_so() {
    let looping = "kernel void k(global float *x) { for (int i = 0; i < N; i++) x[get_global_id(0)] *= x[0]; }";
    let warnings = |source: &str, flags: &str| rank(&[("k.cl", source)], flags)["warnings"].clone();
    assert_eq!(
        warnings(&format!("\n#define N 4\n{looping}"), "--vary N=4,8 --global 4096"),
        json!(["k.cl:2 defines `N` itself, so its values do not reach the kernel; put `#ifndef N` around that"])
    );
    assert_eq!(warnings(looping, "-DN=2 --vary N=4,8 --global 4096"), json!([]));

    let unequal = warnings(TWICE, "--vary X=32,128 --grid 1000 --block X").to_string();
    assert!(unequal.contains("X=128 goes through 4.0 times as much data as X=32"), "{unequal}");
    assert_eq!(warnings(TWICE, "--vary X=32,128 --grid 4096/X --block X"), json!([]));
}

#[test]
fn a_name_is_a_macro_wherever_the_source_has_it() {
    let kernel = "kernel void k(global float *x) { local float t[SIZE * 256];
        t[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[get_global_id(0)] = t[(int)x[0]]; }";
    let including = format!("#include \"h.h\"\n{kernel}");
    let pasting = format!("#define JOIN(a, b) a##b\n#define SIZE JOIN(BL, OCK)\n{kernel}");
    for (source, header, flags) in [
        (&*including, "#define SIZE BLOCK", "--local BLOCK"),
        (&including, "#ifndef BLOCK\n#define BLOCK 1\n#endif\n#define SIZE BLOCK", "--local BLOCK"),
        (kernel, "#define SIZE BLOCK", "--local BLOCK --prelude h.h"),
        (kernel, "", "--local BLOCK -D SIZE=BLOCK"),
        (&pasting, "", "--local 32"),
    ] {
        let answer =
            rank(&[("k.cl", source), ("h.h", header)], &format!("--vary BLOCK=16,32,64 --global 4096 {flags}"));
        assert_eq!(values_of(&answer["candidates"], "BLOCK"), [16, 32], "{header} {flags}");
        assert_eq!(answer["dropped"][0]["cause"], "local_memory", "{header} {flags}");
    }
}

#[test]
fn cuda_and_hip_are_ranked_by_grid_and_block_and_a_value_may_be_a_type() {
    let source = "__global__ void scale(REAL *x, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] *= 2; }";
    for file in ["k.cu", "k.hip"] {
        let flags = "--vary REAL=double,float --vary B=96,2048 --grid ceil_div(1e7,B) --block B --arg n=1e7";
        let answer = rank(&[(file, source)], flags);
        assert_eq!(answer["candidates"][0]["values"], json!({ "REAL": "float", "B": 96 }));
        assert_eq!(answer["candidates"][0]["global"], json!([10_000_032]));
        assert_eq!((values_of(&answer["dropped"], "B"), &answer["compilations"]), (vec![2048, 2048], &json!(2)));
    }
}

#[test]
fn expressions_are_read_as_c_and_python_spell_them() {
    let parameters = || vec![Parameter::new("in", 0..=6)];
    for (condition, expected) in [
        ("in > 1 && !(in % 2) || in == 1", &[1, 2, 4, 6][..]),
        ("in > 1 and not in % 2 == 0 or in == 0", &[0, 3, 5]),
        ("2 <= in < 4", &[2, 3]),
        ("7 / in == 2 || 7 // in == 7", &[1, 3]),
        ("in == 0 || 6 % in", &[0, 4, 5]),
        ("2 ** in == max(16, min(in, 3))", &[4]),
        ("round_up(7, in) == 8 && ceil_div(7, in) != 2", &[2]),
        ("(1 if in > 4 else 0) + 0x1 == 2", &[5, 6]),
    ] {
        let ranking = rank_in_library(parameters(), &[condition], "in + 1", 10).unwrap();
        let found = ranking.candidates.iter().map(|candidate| candidate.launch.global[0] - 1).sorted();
        assert_eq!(found.collect_vec(), expected, "{condition}");
    }
    for (condition, cause) in [
        ("N > 1", "in `N > 1`: `N` does not vary; the names are in"),
        ("in = 1", "write `==` to compare"),
        ("ceil(in)", "there is no function `ceil`"),
        ("in < 1.5", "only whole numbers"),
        ("(in, 1) * 99999999", "`,` is no operator"),
        ("'a' * 99999999", "`'` is no operator"),
        ("in é", "`é` is no operator"),
        ("min(in)", "missing argument"),
        ("in +", "unexpected end"),
        ("", "unexpected end"),
        (&"(".repeat(900), "recursion"),
        ("in > 6", "no candidate was found that meets all conditions"),
    ] {
        let error = rank_in_library(parameters(), &[condition], "1", 10).err().unwrap().to_string();
        assert!(error.contains(cause), "{condition}: {error}");
    }
}

#[test]
fn a_sample_of_a_large_space_finds_its_best_and_is_the_same_every_time() {
    // The launch is smallest where every name is 7. A random sample of this size has that once in a hundred times.
    let ranked = |names: usize, budget| {
        let names = (0..names).map(|number| format!("A{number}")).collect_vec();
        let distance = names.iter().map(|name| format!("({name} - 7) ** 2")).join(" + ");
        let parameters = names.iter().map(|name| Parameter::new(name, 0..10)).collect();
        rank_in_library(parameters, &["A0 != 3"], &format!("1000000 * (1 + {distance})"), budget).unwrap()
    };
    let order = |ranking: &Ranking| ranking.candidates.iter().map(|found| found.values.to_string()).collect_vec();
    let counted = ranked(5, 900);
    assert_eq!((counted.size, counted.candidates.len(), counted.is_sampled()), (Some(90_000), 900, true));
    assert_eq!(order(&counted)[0], "A0=7 A1=7 A2=7 A3=7 A4=7");
    assert_eq!(order(&counted)[counted.first_listed], "A0=0 A1=0 A2=0 A3=0 A4=0");
    assert_eq!(order(&ranked(4, 100)), order(&ranked(4, 100)));

    let endless = ranked(30, 100);
    assert_eq!((endless.size, order(&endless).iter().unique().count()), (None, 100));
    assert!(order(&endless).iter().all(|values| !values.starts_with("A0=3")));
}

#[test]
fn a_space_that_makes_no_sense_is_refused_with_its_cause() {
    let two = format!("{TWICE}\n{}", TWICE.replace("twice", "again"));
    let sandbox = Sandbox::with(&[("k.cl", TWICE), ("two.cl", &two), ("bad.cl", "kernel void k() { X = y; }")]);
    for (line, cause) in [
        ("k.cl --vary X=1 --vary X=2", "`X` is given twice"),
        ("k.cl --vary X=1,1", "`X` has the value 1 twice"),
        ("k.cl --vary X=1,", "`X` has an empty value"),
        ("k.cl --vary 2X=1", "`2X` is no name for a macro"),
        ("k.cl --vary X=1 --local Y", "`Y` does not vary; the names are X"),
        ("k.cl --vary X=float --local X", "`X` has the value `float`"),
        (
            "k.cl --vary X=1 --local X-2",
            "no candidate can run; the first has X=1: impossible launch: `X-2` is negative",
        ),
        ("k.cl --vary X=1 --arg m=X", "unknown argument `m`"),
        ("k.cl --vary X=4096 --local X --platform a100", "the limit is 1024"),
        ("two.cl --vary X=1", "name the kernel; there are twice, again"),
        ("k.cl --vary x=32 --local x", "the first has x=32, and each name that the source has is a macro"),
        ("bad.cl --vary X=1,2", "undeclared identifier 'y'"),
    ] {
        sandbox.run(&words(&format!("rank {line}"))).refused(cause);
    }
    for line in
        ["rank k.cl", "rank k.cl --vary X=1 --global 1,048,576", "predict k.cl --local X", "tune k.cl --require 1"]
    {
        assert_eq!(sandbox.run(&words(line)).status, Some(2), "{line}");
    }
    sandbox.run(&words("tune k.cl --local X")).refused("without --vary");
}

#[test]
fn the_service_ranks_as_the_command_does_and_both_take_a_list_of_candidates() {
    let listed = json!([8, 16].map(
        |tile| json!({ "values": { "TILE": tile }, "launch": { "local": [tile, tile] }, "arguments": [512, null] })
    ));
    let sandbox = Sandbox::with(&[("k.cl", TILED), ("list.json", &listed.to_string())]);
    let shared = "rank k.cl --platform a100 -DROWS=1 --global 512,512";
    let expected =
        sandbox.json(&words(&format!("{shared} --vary TILE=8,16,32 --require TILE<32 --local TILE,TILE --arg n=512")));
    assert_eq!(sandbox.json(&words(&format!("{shared} --candidates list.json"))), expected);

    let server = Server::start(&sandbox, &[]);
    let launch = json!({ "global": [512, 512], "args": { "n": 512 } });
    let request = json!({ "source": TILED, "options": "-DROWS=1", "platform": "a100", "launch": launch });
    let varied = json!({ "request": request, "vary": { "TILE": [8, 16, 32] }, "require": ["TILE < 32"],
        "launch": { "local": ["TILE", "TILE"] } });
    assert_eq!(server.post_json("/rank", varied).success(), expected);
    assert_eq!(server.post_json("/rank", json!({ "request": request, "candidates": listed })).success(), expected);

    for (mut body, cause) in [
        (json!({}), "nothing varies"),
        (json!({ "vary": { "TILE": [] } }), "must have from 1 to"),
        (json!({ "vary": { "TILE": [0.5] } }), "expected a whole number, or a string"),
        (json!({ "vary": { "TILE": [8] }, "budget": 0 }), "the budget must be"),
        (json!({ "vary": { "TILE": [8] }, "candidates": listed }), "give either"),
        (json!({ "candidates": [listed[0], listed[0]] }), "TILE=8 is listed twice"),
        (json!({ "candidates": [listed[0], { "values": { "T": 1 } }] }), "candidate 2 has other names"),
    ] {
        body["request"] = request.clone();
        server.post_json("/rank", body).refused(400, cause);
    }
}

#[test]
fn when_the_time_runs_out_the_candidates_so_far_are_ranked() {
    let source = "kernel void k(global float *x) { x[get_global_id(0)] *= A + B; }";
    let values = (1..=300).join(",");
    let answer =
        rank(&[("k.cl", source)], &format!("--vary A={values} --vary B={values} --budget 90000 --request-seconds 5"));
    assert!(answer["warnings"][0].as_str().unwrap().starts_with("not all candidates were reached"), "{answer}");
    assert_eq!((&answer["sampled"], &answer["size"]), (&json!(true), &json!(90_000)));
}

#[test]
fn tune_times_the_first_few_and_the_reference() {
    let line =
        "tune k.cl --vary TILE=2,8,16 --vary ROWS=1,2 --global 64,64/ROWS --local TILE,TILE/ROWS --arg n=64 --trials 2";
    let tuned = &Sandbox::with(&[("k.cl", TILED)]).json(&words(line))["devices"][0];
    let trials = tuned["trials"].as_array().unwrap();
    assert_eq!((&tuned["ranked"], &trials[0]["rank"], &trials[1]["rank"]), (&json!(6), &json!(1), &json!(2)));
    assert!(trials.len() <= 3 && trials.iter().all(|trial| trial["seconds"].as_f64() > Some(0.0)), "{tuned}");
    let references = trials.iter().filter(|trial| trial["reference"] == true).map(|trial| &trial["values"]);
    assert_eq!(references.collect_vec(), [&json!({ "TILE": 2, "ROWS": 1 })]);
    assert!(trials.contains(&tuned["winner"]));
}

#[test]
fn a_candidate_with_another_output_never_wins() {
    // With 3 elements for each work-item, the launch leaves the last one out.
    let source = "kernel void k(global const float *x, global float *y, int each) {
        for (int i = 0; i < each; i++) y[get_global_id(0) * each + i] = 2 * x[get_global_id(0) * each + i]; }";
    let sandbox = Sandbox::with(&[("k.cl", source), ("k.cu", "__global__ void k() {}")]);
    let tuned = &sandbox.json(&words("tune k.cl --vary E=1,3,4 --global 4096/E --local 1 --arg each=E"))["devices"][0];
    for trial in tuned["trials"].as_array().unwrap() {
        let problem = trial["problem"].as_str().unwrap_or_default();
        assert_eq!(problem.contains("element 4095 of `y`"), trial["values"]["E"] == 3, "{trial}");
        assert_eq!(problem.is_empty(), trial["seconds"].is_number());
    }
    assert_eq!(values_of(&tuned["trials"], "E"), [1, 3, 4]);
    assert_ne!(tuned["winner"]["values"]["E"], 3);
    sandbox.run(&words("tune k.cu --vary X=1")).refused("only OpenCL kernels can be run");
}
