//! `kerncast import`: a cache file of Kernel Tuner becomes measurements that `adapt` learns from.

use kerncast::internals::machine::measurements::Measurements;
use serde_json::json;

use crate::support::Sandbox;

const LAUNCH: [&str; 6] =
    ["--block", "block_size_x", "--grid", "ceil_div(16777216, block_size_x * tile)", "--arg", "n=16777216"];

/// The file is left open, as Kernel Tuner leaves it when it is interrupted.
fn add_kernel(sandbox: &Sandbox, name: &str, milliseconds: f64) {
    let source = format!(
        "__global__ void {name}(int n, float *y) {{ for (int t = 0; t < tile; t++) {{
            int i = (blockIdx.x * tile + t) * block_size_x + threadIdx.x; if (i < n) y[i] = 2 * y[i]; }} }}"
    );
    sandbox.write(&format!("{name}.cu"), source);
    let entries = [
        format!(r#""128,1": {{"time": {milliseconds}}},"#),
        format!(r#""256,2": {{"time": {}}},"#, 1.1 * milliseconds),
        r#""1024,1": {"time": 1e20},"#.into(),
        r#""2048,1": {"time": "RuntimeFailedConfig"},"#.into(),
    ];
    let head = json!({ "device_name": "NVIDIA GeForce RTX 3080", "kernel_name": name, "tune_params_keys": ["block_size_x", "tile"] });
    let head = head.to_string().replace('}', r#","cache": {"#);
    sandbox.write(&format!("{name}.json"), format!("{head}\n{}\n", entries.join("\n")));
}

fn import(sandbox: &Sandbox, name: &str, flags: &[&str]) -> crate::support::Outcome {
    sandbox.run(&[&["import", &format!("{name}.json"), &format!("{name}.cu"), "--out", "m.jsonl"], flags].concat())
}

#[test]
fn each_configuration_that_ran_becomes_a_row_once() {
    let sandbox = Sandbox::with(&[]);
    add_kernel(&sandbox, "scale", 2.0);
    assert!(import(&sandbox, "scale", &LAUNCH).success().contains("2 timed"));
    assert!(import(&sandbox, "scale", &LAUNCH).success().contains("0 timed"));
    let rows = Measurements::read(&[sandbox.path("m.jsonl")]).unwrap().rows;
    let tiled = rows.iter().find(|row| row.case.local[0] == 256).unwrap();
    assert_eq!((tiled.case.global[0], &*tiled.device), (8388608, "NVIDIA RTX 3080"));
    assert!((tiled.timing().unwrap().kernel - 2.2e-3).abs() < 1e-9);
}

#[test]
fn a_launch_is_never_guessed_and_another_file_is_named() {
    let sandbox = Sandbox::with(&[("other.json", "[1, 2]"), ("other.cu", "")]);
    add_kernel(&sandbox, "scale", 2.0);
    import(&sandbox, "scale", &LAUNCH[..2]).refused("does not hold the launch");
    import(&sandbox, "other", &LAUNCH).refused("no cache file of Kernel Tuner");
    assert!(!sandbox.path("m.jsonl").exists());
}

#[test]
fn adapt_learns_a_card_from_caches_alone() {
    let sandbox = Sandbox::with(&[]);
    for name in ["first", "second", "third"] {
        add_kernel(&sandbox, name, 2.0);
        import(&sandbox, name, &LAUNCH).success();
    }
    sandbox
        .run(&["adapt", "--no-corpus", "--measurements", "m.jsonl", "--platform", "rtx-3080", "--out", "model"])
        .success();
    let seconds = |platform: &str, model: &[&str]| {
        let launch =
            ["--block", "128", "--grid", "131072", "--arg", "n=16777216", "--options", "-Dblock_size_x=128 -Dtile=1"];
        let answer = sandbox.json(&[&["predict", "first.cu", "--platform", platform], &launch[..], model].concat());
        answer["kernels"][0]["time"]["gpu"]["seconds"].as_f64().unwrap()
    };
    assert!(seconds("rtx-3080", &[]) < 0.5e-3);
    assert!((1.7e-3..2.4e-3).contains(&seconds("rtx-3080", &["--model", "model"])));
    assert_eq!(seconds("rtx-3090", &["--model", "model"]), seconds("rtx-3090", &[]));
}
