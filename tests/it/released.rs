//! The files that a released kerncast wrote open whole. `tests/released/README.md` says how they were made.

use std::path::{Path, PathBuf};

use kerncast::internals::machine::measurements::Measurements;
use kerncast::{Model, Platform};
use serde_json::{Value, json};

use crate::support::Sandbox;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

fn text_of(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

fn holds_all_of(read: &Value, stored: &Value) -> bool {
    match stored {
        Value::Object(entries) => entries.iter().all(|(key, value)| holds_all_of(&read[key], value)),
        _ => read == stored,
    }
}

fn predict(flags: &[&str]) -> Value {
    predict_with(&[&["--global", "4096"], flags].concat())
}

fn predict_with(flags: &[&str]) -> Value {
    let mut command = Sandbox::with(&[]).command(&[&["predict", "kernels.cl", "--json"], flags].concat());
    let outcome = crate::support::Outcome::from(command.current_dir(fixture("")).output().unwrap());
    serde_json::from_str(&outcome.success()).unwrap()
}

#[test]
fn a_bundle_keeps_every_weight_and_all_of_its_history() {
    let sandbox = Sandbox::with(&[]);
    for bundle in ["trained", "adapted"] {
        Model::load(&fixture(bundle)).unwrap().save(&sandbox.path(bundle)).unwrap();
        let [old, new] = [fixture(bundle), sandbox.path(bundle)].map(|folder| {
            let manifest: Value =
                serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
            (manifest, std::fs::read(folder.join("weights.bin")).unwrap())
        });
        assert_eq!([&old.0["format_version"], &new.0["format_version"]], [1, 2]);
        assert_eq!(old.0["provenance"], new.0["provenance"]);
        // The migration repeats some weights, and drops and reorders none.
        let mut migrated = new.1.chunks(4);
        assert!(old.1.chunks(4).all(|weight| migrated.any(|other| other == weight)), "{bundle}");

        let saved = sandbox.path(bundle).display().to_string();
        for launch in [["--global", "4096"], ["--data-bytes", "1048576"]] {
            let answer = |model| predict_with(&[&["--model", model, "--platform", "pair.toml"], &launch[..]].concat());
            assert_eq!(answer(bundle)["kernels"], answer(&saved)["kernels"]);
        }
    }
}

#[test]
fn a_bundle_answers_with_what_it_learned() {
    for (bundle, platform_name) in [("trained", None), ("adapted", Some("pair"))] {
        let answer = predict(&["--model", bundle, "--platform", "pair.toml"]);
        let kernel = &answer["kernels"][0];
        assert_eq!(kernel["mapping"]["device"], "gpu", "{bundle}");
        // The made-up times favour the factor 8, which the shipped model does not at this size.
        let speedups = &kernel["coarsening"]["speedups"];
        assert!(speedups["8"].as_f64() > speedups["4"].as_f64(), "{bundle}: {speedups}");
        for decision in ["mapping", "coarsening"] {
            let learned_on = kernel[decision]["learned_on"].as_str().unwrap();
            assert!(
                platform_name.map_or(learned_on.ends_with("NVIDIA A100"), |name| name == learned_on),
                "{learned_on}"
            );
        }
    }
}

#[test]
fn an_installed_bundle_without_learned_times_answers_only_when_it_is_named() {
    let sandbox = Sandbox::with(&[("kernels.cl", &text_of("kernels.cl"))]);
    let version =
        |flags: &[&str]| sandbox.json(&[&["predict", "kernels.cl"], flags].concat())["model"]["version"].take();
    let shipped = version(&[]);
    for name in ["manifest.json", "weights.bin"] {
        sandbox.write(&format!(".config/kerncast/model/{name}"), std::fs::read(fixture("adapted").join(name)).unwrap());
    }
    assert_eq!(version(&[]), shipped);
    assert!(sandbox.run(&["predict", "kernels.cl"]).stderr.contains("run `kerncast adapt` again"));
    assert_ne!(version(&["--model", ".config/kerncast/model"]), shipped);
}

#[test]
fn a_platform_and_a_profile_keep_every_figure() {
    for (file, stored_as) in
        [("platform.toml", "cpu"), ("pair.toml", "cpu"), ("pair.toml", "gpu"), ("profile.toml", "")]
    {
        let platform = Platform::from_toml(&text_of(file)).unwrap();
        assert_eq!(Platform::from_toml(&platform.to_toml()).unwrap(), platform, "{file}");

        let whole: Value = toml::from_str(&text_of(file)).unwrap();
        let stored = whole.get(stored_as).unwrap_or(&whole);
        let device = if stored_as == "cpu" { &platform.cpu } else { platform.target() };
        let read = json!({
            "version": 1, "name": device.name, "kind": device.kind, "compute_units": device.compute_units,
            "warp_width": device.warp_width, "resident_items": device.resident_items, "clock_hz": device.clock_hz,
            "launch_seconds": device.launch_seconds, "rates": device.rates, "memory": device.memory,
            "costs": device.costs, "link": device.link,
        });
        assert!(holds_all_of(&read, stored), "{file}: {read}");
    }
    let calibrated = |text: &str| toml::from_str::<Value>(text).unwrap()["collectives"].take();
    let written = Platform::from_toml(&text_of("platform.toml")).unwrap().to_toml();
    assert_eq!(calibrated(&written), calibrated(&text_of("platform.toml")));
    for file in ["platform.toml", "profile.toml", "platform.toml+a100"] {
        assert!(predict(&["--platform", file])["kernels"][0]["workload"]["seconds"]["cpu"].as_f64() > Some(0.0));
    }
}

#[test]
fn measurements_keep_every_row() {
    let stored: Vec<Value> =
        text_of("measurements.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let stored_rows: Vec<&Value> = stored.iter().filter(|record| record["record"] == "timing").collect();
    let read = Measurements::read(&[fixture("measurements.jsonl")]).unwrap();
    assert_eq!([read.devices.len(), read.programs.len(), read.rows.len()], [1, 1, stored_rows.len()]);
    for (row, stored) in read.rows.iter().zip(stored_rows) {
        assert_eq!(row.timing().map(|timing| timing.kernel), stored["seconds"]["kernel"].as_f64());
        assert_eq!(row.case.args.get("n").map(|n| n.to_float()), stored["args"]["n"].as_f64());
    }
}

#[test]
fn measuring_resumes_from_released_rows() {
    let sandbox = Sandbox::with(&[("kernels.cl", &text_of("kernels.cl"))]);
    let measure = ["measure", "kernels.cl", "--global", "4096", "--no-coarsening", "--out"];
    // The rows count only for the device that made them, so they get the name of this machine's.
    sandbox.run(&[&measure[..], &["fresh.jsonl", "--kernel", "scale"]].concat()).success();
    let device_of = |file: &Path| Measurements::read(&[file.into()]).unwrap().rows.remove(0).device;
    let renamed = text_of("measurements.jsonl")
        .replace(&device_of(&fixture("measurements.jsonl")), &device_of(&sandbox.path("fresh.jsonl")));
    sandbox.write("released.jsonl", renamed);
    assert_eq!(sandbox.json(&[&measure[..], &["released.jsonl"]].concat())["timed"], 0);
}
