//! The predicted times: every figure of an answer follows from them, and their intervals widen with each doubt.

use itertools::iproduct;
use kerncast::Platform;
use serde_json::Value;

use crate::support::{MATMUL, SAXPY, Sandbox, relative_error};

const PLATFORMS: [&str; 4] = ["gtx970", "tahiti", "rtx-3080", "radeon-pro-w7800"];
const PLAIN_LOOP: &str = "kernel void k(global const int *ends, global float *y) {
    float v = y[get_global_id(0)];
    for (int j = 0; j < 32; j++) v = v * v + 0.5f;
    y[get_global_id(0)] = v; }";

fn answer(command: &str, source: &str, flags: &str) -> Value {
    let arguments: Vec<&str> = [command, "k.cl"].into_iter().chain(flags.split_whitespace()).collect();
    Sandbox::with(&[("k.cl", source)]).json(&arguments)["kernels"][0].take()
}

fn figure(kernel: &Value, device: &str, name: &str) -> f64 {
    kernel["time"][device][name].as_f64().unwrap()
}

fn with_copies(kernel: &Value, device: &str) -> f64 {
    figure(kernel, device, "seconds") + figure(kernel, device, "copies")
}

fn width(source: &str, device: &str, flags: &str) -> f64 {
    let kernel = answer("predict", source, flags);
    figure(&kernel, device, "high") / figure(&kernel, device, "low")
}

#[test]
fn the_device_and_its_speed_up_follow_from_the_times() {
    let launches = ["--global 256", "--global 4194304", "--global 4194304 --resident", "--data-bytes 67108864", ""];
    for (platform, launch) in iproduct!(PLATFORMS, launches) {
        let kernel = answer("predict", SAXPY, &format!("--platform {platform} {launch}"));
        let speedup = with_copies(&kernel, "cpu") / with_copies(&kernel, "gpu");
        assert!(relative_error(kernel["mapping"]["gpu_speedup"].as_f64().unwrap(), speedup) < 0.01, "{kernel}");
        assert_eq!(kernel["mapping"]["device"], if speedup > 1.0 { "gpu" } else { "cpu" }, "{kernel}");
        assert_eq!(kernel["coarsening"]["device"], kernel["mapping"]["device"]);
        for device in ["cpu", "gpu"] {
            let [launch, low, seconds, high] =
                ["launch", "low", "seconds", "high"].map(|name| figure(&kernel, device, name));
            assert!(0.0 < low && low < seconds && seconds < high && launch <= seconds, "{kernel}");
        }
    }
}

#[test]
fn resident_data_has_no_copies_and_the_same_time() {
    for platform in ["rtx-3080", "radeon-pro-w7800"] {
        let [copied, resident] = ["", "--resident"]
            .map(|flag| answer("predict", SAXPY, &format!("--platform {platform} --global 1048576 {flag}")));
        assert!(figure(&copied, "gpu", "copies") > 0.0 && figure(&resident, "gpu", "copies") == 0.0);
        for (device, name) in iproduct!(["cpu", "gpu"], ["seconds", "low", "high"]) {
            assert_eq!(figure(&copied, device, name), figure(&resident, device, name), "{platform}");
        }
    }
}

#[test]
fn copies_grow_with_the_data_and_stay_near_what_the_link_can_do() {
    for platform in PLATFORMS {
        let copies = |items: u64, group: u64| {
            let kernel = answer("predict", SAXPY, &format!("--platform {platform} --global {items} --local {group}"));
            (figure(&kernel, "gpu", "copies"), kernel["workload"]["seconds"]["transfer"].as_f64().unwrap())
        };
        let by_size = [20, 22, 24, 26].map(|power| copies(1 << power, 256));
        assert!(by_size.is_sorted_by(|smaller, larger| smaller.0 < larger.0), "{platform}: {by_size:?}");
        assert!(by_size.iter().all(|(learned, of_link)| *learned > 0.5 * of_link), "{platform}: {by_size:?}");
        assert_eq!(copies(1 << 20, 32), by_size[0], "{platform}");
    }
}

#[test]
fn the_curve_of_sizes_goes_through_the_predicted_times() {
    for platform in PLATFORMS {
        let kernel = answer("explain", MATMUL, &format!("--platform {platform} --global 512,512 --arg n=512"));
        let mut points = kernel["scaling"]["copied"].as_array().unwrap().iter();
        let asked = points.find(|point| point["global"] == kernel["launch"]["global"]).unwrap();
        for device in ["cpu", "gpu"] {
            assert!(relative_error(asked[device].as_f64().unwrap(), with_copies(&kernel, device)) < 0.01, "{platform}");
        }
    }
}

#[test]
fn a_plan_of_one_kernel_takes_what_predict_says_with_its_copies() {
    let pipeline = "file = 'k.cl'
        buffers = { x = { start = 'host' }, y = { start = 'host', end = 'host' } }
        steps = [{ kernel = 'saxpy', global = [262144], local = [256] }]";
    let sandbox = Sandbox::with(&[("k.cl", SAXPY), ("one.toml", pipeline)]);
    for platform in PLATFORMS {
        let kernel = answer("predict", SAXPY, &format!("--platform {platform} --global 262144 --local 256"));
        let plan = sandbox.json(&["plan", "one.toml", "--platform", platform]);
        for device in ["cpu", "gpu"] {
            let mut alternatives = plan["alternatives"].as_array().unwrap().iter();
            let on_device = alternatives.find(|other| other["name"] == format!("all on {device}")).unwrap();
            let planned = on_device["makespan"].as_f64().unwrap();
            assert!(relative_error(planned, with_copies(&kernel, device)) < 0.02, "{platform}: {plan} {kernel}");
        }
    }
}

#[test]
fn an_interval_widens_with_a_guessed_launch_assumed_data_and_an_unmeasured_architecture() {
    let known = "--global 4194304 --local 256 --platform a100";
    let on_data = PLAIN_LOOP.replace("j < 32", "j < ends[get_global_id(0)]");
    for device in ["cpu", "gpu"] {
        let plain = width(PLAIN_LOOP, device, known);
        assert!(width(PLAIN_LOOP, device, "--platform a100") > 1.1 * plain, "{device}");
        let with_trips = width(&on_data, device, &format!("{known} --trips 3=16"));
        assert!(width(&on_data, device, known) > 1.1 * with_trips, "{device}");
    }
    let unmeasured = "--global 4194304 --local 256 --platform arc-a770";
    assert!(width(PLAIN_LOOP, "gpu", unmeasured) > width(PLAIN_LOOP, "gpu", known));
}

#[test]
fn a_gather_from_a_large_buffer_is_no_faster_than_reading_it_in_order() {
    let kernel = |value: &str| {
        format!(
            "kernel void k(global float *a, global int *at, global float *y) {{ int i = get_global_id(0); y[i] = {value}; }}"
        )
    };
    for gpu in ["rtx-4090", "a100", "rtx-3080"] {
        let flags = format!("--global 268435456 --resident --platform {gpu}");
        let [ordered, gathered] = ["a[i] + at[i]", "a[at[i]]"]
            .map(|value| figure(&answer("predict", &kernel(value), &flags), "gpu", "seconds"));
        assert!(gathered > ordered, "on {gpu}: {gathered} and {ordered}");
    }
}

#[test]
fn no_coarsening_gain_beats_the_bandwidth_of_memory() {
    let kernel = answer("predict", include_str!("../../examples/kernels/blur.cl"), "--platform rtx-3080");
    let gpu = Platform::named("rtx-3080").unwrap().target().clone();
    let least = (2.0 * 4.0 * 2048.0 * 2048.0 - gpu.memory.cache_bytes as f64) / gpu.memory.bandwidth;
    for speedup in kernel["coarsening"]["speedups"].as_object().unwrap().values() {
        assert!(figure(&kernel, "gpu", "seconds") / speedup.as_f64().unwrap() > least, "{kernel}");
    }
}

#[test]
fn private_arrays_in_memory_are_not_merged_by_the_dozen() {
    let source = "kernel void k(global float *y, int steps) { float values[65]; float x = y[get_global_id(0)];
        for (int j = 0; j <= steps; j++) values[j] = x * j;
        for (int level = steps - 1; level >= 0; level--)
            for (int j = 0; j <= level; j++) values[j] = fmax(values[j] + values[j + 1], x);
        y[get_global_id(0)] = values[0]; }";
    let kernel = answer("predict", source, "--global 1048576 --arg steps=16 --resident --platform rtx-3080");
    assert!(kernel["coarsening"]["speedups"]["32"].as_f64() < Some(1.0), "{kernel}");
}

#[test]
fn hardware_without_measurements_is_answered_without_a_warning() {
    let kernel = answer("predict", MATMUL, "--global 1024,1024 --platform ryzen-7-3700x+a100");
    assert!(kernel["mapping"]["learned_on"].is_null() && kernel["warnings"] == serde_json::json!([]), "{kernel}");
}

/// Fifteen kernels on a made-up CPU, on which the five with `exp` take `slowdown` times their estimate.
/// Those of one fold take `in_one_fold` times longer still.
fn made_up_times(slowdown: f64, in_one_fold: f64) -> Sandbox {
    let recipe = "data = { public = false, generated = false, gpu_times = false, cpu_times = false, packages = [] }
        word2vec = { pairs = 20000, width = 10 }
        encoder = { width = 8, layers = 1, readout_heads = 2, output = 4 }
        pretraining.epochs = 1
        time = { members = 2, hidden = 8, steps = 150, batch = 8, weight_decay = 0.001, adapting_steps = 10 }
        tuning = { epochs = 5, batch = 4 }";
    let platform = Platform { gpu: None, ..Platform::named("ryzen-7-3700x").unwrap() };
    let sandbox = Sandbox::with(&[("tiny.toml", recipe), ("cpu.toml", &platform.to_toml())]);
    let device = serde_json::json!({ "version": 1, "record": "device", "driver": "none", "profile": platform.cpu });
    let mut lines = vec![device];
    for number in 0..15 {
        let step = if number % 3 == 0 { "exp(-v)" } else { "v * v + 0.5f" };
        let text = PLAIN_LOOP.replace("32", &(500 + 40 * number).to_string()).replace("v * v + 0.5f", step);
        let name = format!("k{number}.cl");
        sandbox.write(&name, &text);
        let flags = ["predict", &name, "--global", "1048576", "--local", "64", "--platform", "cpu.toml"];
        let estimate = sandbox.json(&flags)["kernels"][0]["workload"]["seconds"]["cpu"].as_f64().unwrap();
        let seconds =
            estimate * if number % 3 == 0 { slowdown } else { 1.0 } * if number % 5 == 0 { in_one_fold } else { 1.0 };
        lines.push(serde_json::json!({ "version": 1, "record": "source", "id": name, "name": name, "text": text, "options": "" }));
        for factor in [1, 2, 4] {
            let seconds = seconds / f64::from(factor);
            lines.push(serde_json::json!({
                "version": 1, "record": "timing", "source": name, "kernel": "k", "global": [1048576], "local": [64],
                "args": {}, "device": platform.cpu.name, "factor": factor, "dimension": 0,
                "seconds": { "kernel": seconds, "launched": seconds, "copies": 0.0, "spread": 0.0, "runs": 5 },
            }));
        }
    }
    sandbox.write("m.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    sandbox
}

#[test]
fn a_model_learns_which_code_is_mispriced_and_a_cpus_times_say_nothing_of_a_gpu() {
    let sandbox = made_up_times(3.0, 1.0);
    sandbox.run(&["train", "tiny.toml", "--measurements", "m.jsonl", "--out", "model"]).success();
    let predict = |file: &str, platform: &str| {
        let launch = ["--global", "1048576", "--local", "64", "--resident"];
        let flags = [&["predict", file, "--model", "model", "--platform", platform], &launch[..]].concat();
        sandbox.json(&flags)["kernels"][0].take()
    };
    let correction = |kernel: &Value, device: &str| {
        figure(kernel, device, "seconds") / kernel["workload"]["seconds"][device].as_f64().unwrap()
    };
    for (step, expected) in [("exp(-v)", 3.0), ("v * v + 0.5f", 1.0)] {
        sandbox.write("new.cl", PLAIN_LOOP.replace("32", "777").replace("v * v + 0.5f", step));
        let on_cpu = predict("new.cl", "cpu.toml");
        assert!(relative_error(correction(&on_cpu, "cpu"), expected) < 0.25, "{on_cpu}");
        assert!(on_cpu["coarsening"]["factor"].as_u64() > Some(1));

        let on_gpu = predict("new.cl", "ryzen-7-3700x+a100");
        assert!(relative_error(correction(&on_gpu, "gpu"), 1.0) < 0.01, "{on_gpu}");
        let coarsening = &on_gpu["coarsening"];
        assert!(coarsening["device"] == "gpu" && coarsening["factor"] == 1 && coarsening["learned_on"].is_null());
    }
}

#[test]
fn no_held_out_time_reaches_the_network_that_answers_for_it() {
    let predictions = |in_one_fold| {
        let sandbox = made_up_times(3.0, in_one_fold);
        let flags =
            ["evaluate", "tiny.toml", "--measurements", "m.jsonl", "--split", "time", "--predictions", "out.csv"];
        assert!(sandbox.run(&flags).success().contains("In interval"));
        let table = sandbox.read("out.csv");
        let seconds = table.lines().skip(1).map(|line| line.split(',').nth(5).unwrap().parse::<f64>().unwrap());
        seconds.collect::<Vec<_>>()
    };
    let [honest, changed] = [1.0, 10.0].map(predictions);
    // The changed fold's three kernels come first. Only its calibration, by the other folds' networks, has met it.
    let moved =
        |range: std::ops::Range<usize>| range.map(|row| relative_error(changed[row], honest[row])).fold(0.0, f64::max);
    assert!(changed[..3].iter().zip(&honest).all(|(changed, honest)| *changed < 1.5 * honest), "{changed:?}");
    assert!(moved(3..15) > 0.01);
}
