//! `calibrate`, `measure`, `tune` and `adapt`, on PoCL.

use std::process::Stdio;

use itertools::Itertools;
use kerncast::Platform;
use serde_json::{Value, json};

use crate::support::{MATMUL, Outcome, SAXPY, Sandbox};

fn rows(sandbox: &Sandbox, file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(sandbox.path(file)).unwrap_or_default();
    text.lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|record| record["record"] == "timing")
        .collect()
}

fn several_kernels(count: usize) -> String {
    let kernel = |number| {
        format!(
            "kernel void k{number}(global float *y) {{ for (int j = 0; j < {number} + 2; j++) y[get_global_id(0)] *= 1.5f; }}\n"
        )
    };
    (0..count).map(kernel).collect()
}

#[test]
fn without_a_driver_the_message_says_what_to_install_and_predict_still_works() {
    let sandbox = Sandbox::with(&[("s.cl", SAXPY), ("none/.keep", "")]);
    let run = |arguments: &[&str]| {
        Outcome::from(sandbox.command(arguments).env("OCL_ICD_VENDORS", sandbox.path("none")).output().unwrap())
    };
    [&["calibrate"][..], &["measure", "s.cl"], &["tune", "s.cl"]]
        .into_iter()
        .for_each(|arguments| run(arguments).refused("pocl-opencl-icd"));
    run(&["predict", "s.cl"]).success();
}

#[test]
fn a_calibrated_cpu_is_a_platform_and_can_be_paired_with_a_gpu() {
    let sandbox = Sandbox::with(&[("m.cl", MATMUL)]);
    let mut command = sandbox.command(&["calibrate", "--quick", "--out", "mine.toml", "--install"]);
    Outcome::from(command.env("POCL_DEVICES", "pthread pthread").output().unwrap()).success();
    let platform = Platform::from_toml(&sandbox.read("mine.toml")).unwrap();
    let broadcast = platform.collectives.unwrap().broadcast;
    assert!(platform.gpu.is_none() && platform.cpu.link.is_some() && broadcast.seconds(2, 1e6) > 0.0);
    assert_eq!(broadcast.neural.is_some(), broadcast.held_out_errors[1] < broadcast.held_out_errors[0]);

    let alone = sandbox.json(&["explain", "m.cl"]);
    assert_eq!((&alone["platform"]["gpu"], &alone["kernels"][0]["mapping"]["device"]), (&Value::Null, &json!("cpu")));
    assert!(sandbox.run(&["explain", "m.cl"]).success().contains("the only device"));
    for name in ["mine.toml+a100", "local+a100"] {
        let paired = sandbox.json(&["predict", "m.cl", "--platform", name]);
        assert_eq!(
            (&paired["platform"]["cpu"], &paired["kernels"][0]["mapping"]["device"]),
            (&json!(platform.cpu.name), &json!("gpu"))
        );
    }
}

#[test]
fn a_kernel_that_crashes_or_never_ends_is_recorded_and_the_run_goes_on() {
    let kernels = "kernel void wild(global long *y) { *(global volatile int *)(y[0] + 8) = 1; }
                   kernel void endless(global volatile int *y) { while (y[0] >= 0) y[1] = 1; }
                   kernel void sound(global float *y) { y[get_global_id(0)] *= 2; }";
    let sandbox = Sandbox::with(&[("k.cl", kernels)]);
    sandbox.run(&["measure", "k.cl", "--global", "64", "--timeout", "15", "--no-coarsening"]).success();
    let rows = rows(&sandbox, "measurements.jsonl");
    assert!(
        rows[0]["failed"].as_str().unwrap().contains("crashed")
            && rows[1]["failed"].as_str().unwrap().contains("did not end"),
        "{rows:?}"
    );
    assert!(rows[2]["seconds"]["kernel"].as_f64() > Some(0.0) && rows[2]["seconds"]["runs"].as_u64() >= Some(3));
}

#[test]
fn killing_measure_loses_and_repeats_nothing() {
    let sandbox = Sandbox::with(&[("k.cl", &several_kernels(8))]);
    let arguments = ["measure", "k.cl", "--global", "4096", "--no-coarsening", "--out", "m.jsonl"];
    let mut first = sandbox.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
    while rows(&sandbox, "m.jsonl").len() < 2 && first.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    first.kill().unwrap();
    first.wait().unwrap();
    let before = rows(&sandbox, "m.jsonl");
    sandbox.write("m.jsonl", sandbox.read("m.jsonl") + "{\"version\":1,\"record\":\"tim");
    sandbox.run(&arguments).success();
    let after = rows(&sandbox, "m.jsonl");
    assert!(before.len() >= 2 && after.starts_with(&before));
    assert_eq!(after.iter().map(|row| row["kernel"].as_str().unwrap()).join(" "), "k0 k1 k2 k3 k4 k5 k6 k7");
    assert_eq!(sandbox.json(&arguments)["timed"], 0);

    sandbox.write("notes.txt", "mine");
    sandbox.run(&["measure", "k.cl", "--out", "notes.txt"]).refused("line 1: it is not a measurement");
    assert_eq!(sandbox.read("notes.txt"), "mine");
}

#[test]
fn tune_checks_outputs_and_takes_buffers_from_files() {
    let kernels =
        "kernel void sound(global float *y, global const int *at) { y[at[get_global_id(0)]] = get_global_id(0); }
                   kernel void racy(global int *y) { y[0] = y[0] * 3 + get_global_id(0); y[1 + get_global_id(0)] = 1; }";
    let sandbox = Sandbox::with(&[("k.cl", kernels)]);
    sandbox.write("at.bin", (0..256_u32).rev().flat_map(u32::to_le_bytes).collect_vec());
    let flags = ["tune", "k.cl", "--global", "256", "--local", "256", "--fill", "at=file:at.bin"];
    let [sound, racy] = <[Value; 2]>::try_from(sandbox.json(&flags)["kernels"].as_array().unwrap().clone()).unwrap();
    assert!(
        sound["trials"].as_array().unwrap().iter().all(|trial| trial["problem"].is_null())
            && sound["trials"][1]["factor"] != 1
    );
    assert!(
        racy["trials"][1]["problem"].as_str().unwrap().contains("differs from the original's")
            && racy["winner"]["factor"] == 1
    );
    assert!(sandbox.run(&[&flags[..], &["--kernel", "sound"]].concat()).success().contains("on this machine"));
    let outcome = sandbox.run(&["tune", "k.cl", "--kernel", "racy", "--global", "256", "--buffer", "y=8"]);
    assert!(outcome.status == Some(1) && outcome.stdout.contains("has 8 bytes, and the launch reaches 1028"));
}

/// Measures a few kernels, and then replaces the times, so that what follows does not depend on this machine.
fn measured(kernel_seconds: fn(u64) -> f64) -> Sandbox {
    let sandbox = Sandbox::with(&[("k.cl", &several_kernels(3))]);
    sandbox.run(&["measure", "k.cl", "--global", "4096", "--out", "real.jsonl"]).success();
    let edit = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        if let Some(factor) = record["factor"].as_u64() {
            record["seconds"]["kernel"] = json!(kernel_seconds(factor));
        } else if record["record"] == "device" {
            let cpu = serde_json::from_value(record["profile"].clone()).unwrap();
            sandbox.write(
                "mine.toml",
                Platform { name: "mine".into(), cpu, gpu: None, collectives: None, chosen_as: None }.to_toml(),
            );
        }
        format!("{record}\n")
    };
    sandbox.write("m.jsonl", sandbox.read("real.jsonl").lines().map(edit).collect::<String>());
    sandbox
}

#[test]
fn adapt_installs_its_model_only_if_that_is_better() {
    let adapt =
        ["adapt", "k.cl", "--global", "4096", "--no-corpus", "--platform", "mine.toml", "--measurements", "m.jsonl"];
    // The shipped model is right about every time and factor here.
    let useless = measured(|_| 1.0);
    let predicted = useless.json(&["predict", "k.cl", "--global", "4096", "--platform", "mine.toml"]);
    let as_predicted = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        if let Some(kernel) = predicted["kernels"].as_array().unwrap().iter().find(|k| k["name"] == record["kernel"]) {
            let [seconds, launch] = ["seconds", "launch"].map(|name| kernel["time"]["cpu"][name].as_f64().unwrap());
            let slowdown = if record["factor"] == kernel["coarsening"]["factor"] { 0.9 } else { 2.0 };
            record["seconds"]["kernel"] =
                json!((seconds - launch) * if record["factor"] == 1 { 1.0 } else { slowdown });
        }
        format!("{record}\n")
    };
    useless.write("m.jsonl", useless.read("m.jsonl").lines().map(as_predicted).collect::<String>());
    assert!(useless.run(&adapt).success().contains("nothing is installed") && !useless.path(".config").exists());

    let useful = measured(|factor| if factor == 8 { 0.3 } else { 1.0 });
    let shipped = useful.json(&["predict", "k.cl", "--platform", "gtx970"]);
    assert!(useful.run(&adapt).success().contains("now the default platform"));
    let adapted = useful.json(&["predict", "k.cl"]);
    let coarsening = &adapted["kernels"][0]["coarsening"];
    assert_eq!(
        [&adapted["platform"]["name"], &coarsening["learned_on"], &coarsening["factor"]],
        [&json!("mine"), &json!("mine"), &json!(8)]
    );
    assert_eq!(useful.json(&["predict", "k.cl", "--platform", "gtx970"])["kernels"], shipped["kernels"]);
}

#[test]
fn files_from_two_machines_pair_up_for_train_and_adapt() {
    let sandbox = measured(|_| 1.0);
    // The second machine is made up: a GPU that ran the same cases in no time.
    let mut platform = Platform::from_toml(&sandbox.read("mine.toml")).unwrap();
    platform.gpu = Platform::named("a100").unwrap().gpu;
    let on_gpu = rows(&sandbox, "m.jsonl").into_iter().map(|mut row| {
        row["device"] = json!(platform.target().name);
        row["seconds"]["kernel"] = json!(1e-7);
        row
    });
    let device = json!({ "version": 1, "record": "device", "driver": "none", "profile": platform.gpu });
    sandbox.write("gpu.jsonl", [device].into_iter().chain(on_gpu).join("\n"));
    sandbox.write(
        "r.toml",
        "data = { public = false, generated = false, gpu_times = false, cpu_times = false, packages = [] }\npretraining.epochs = 1\nword2vec.pairs = 1000",
    );
    sandbox
        .run(&["train", "r.toml", "--measurements", "m.jsonl", "--measurements", "gpu.jsonl", "--out", "trained"])
        .success();
    sandbox.write("both.jsonl", sandbox.read("m.jsonl") + &sandbox.read("gpu.jsonl"));
    sandbox.write("pair.toml", platform.to_toml());
    let adapt = [
        "adapt",
        "k.cl",
        "--global",
        "4096",
        "--no-corpus",
        "--platform",
        "pair.toml",
        "--measurements",
        "both.jsonl",
        "--out",
        "adapted",
    ];
    assert!(sandbox.run(&adapt).success().contains("Device, 3 held-out launches"));
    for model in ["trained", "adapted"] {
        let answer = sandbox.json(&[
            "predict",
            "k.cl",
            "--global",
            "4096",
            "--resident",
            "--model",
            model,
            "--platform",
            "pair.toml",
        ]);
        let mapping = &answer["kernels"][0]["mapping"];
        assert!(mapping["device"] == "gpu" && mapping["learned_on"].is_string(), "{model}: {mapping}");
    }
}
