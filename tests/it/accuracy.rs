//! `kerncast accuracy`, on the committed measurements.

use std::io::Read;

use serde_json::Value;

use crate::support::Sandbox;

/// The records of the corpus, under both drivers.
fn corpus_records() -> Vec<Value> {
    let file = std::fs::File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/measurements/corpus.jsonl.gz"));
    let mut text = String::new();
    flate2::read::GzDecoder::new(file.unwrap()).read_to_string(&mut text).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn run(sandbox: &Sandbox, records: &[Value], flags: &[&str]) -> String {
    sandbox.write("m.jsonl", records.iter().map(|record| format!("{record}\n")).collect::<String>());
    sandbox.run(&[&["accuracy", "--no-public-data", "--measurements", "m.jsonl"], flags].concat()).success()
}

#[test]
fn the_shipped_constants_hold_on_the_corpus_under_both_drivers() {
    let sandbox = Sandbox::with(&[]);
    let printed = run(&sandbox, &corpus_records(), &["--plot", "times.svg"]);
    let rows: Vec<&str> = printed.lines().filter(|line| line.contains("EPYC")).collect();
    assert_eq!(rows.len(), 4, "{printed}");
    let mut launches = 0.0;
    for row in rows {
        let cells: Vec<&str> = row.split('|').map(|cell| cell.trim().trim_end_matches('%')).collect();
        let [count, error, correlation] = [2, 3, 5].map(|column| cells[column].parse::<f64>().unwrap());
        // A little beyond what the constants reach, so that a change for the worse shows. The held-out rows are few.
        let (most_error, least_correlation) = if row.contains("held out") { (60.0, 0.6) } else { (38.0, 0.8) };
        assert!(error < most_error && correlation > least_correlation, "{printed}");
        launches += count;
    }
    assert_eq!(sandbox.read("times.svg").matches("<circle").count() as f64, launches);
}

#[test]
fn a_fit_never_sees_the_held_out_kernels() {
    // Every fifth kernel is held out.
    let kept = ["saxpy", "daxpby_grid_stride", "gemv_rows", "gemm_naive", "gemm_tiled"];
    let mut records = corpus_records();
    records.retain(|record| record["kernel"].as_str().is_none_or(|name| kept.contains(&name)));
    let constants = |slowed: &str| {
        let mut records = records.clone();
        for record in records.iter_mut().filter(|record| record["kernel"] == slowed) {
            record["seconds"]["kernel"] = (3.0 * record["seconds"]["kernel"].as_f64().unwrap()).into();
        }
        run(&Sandbox::with(&[]), &records, &["--fit"]).split_once("# drivers/").unwrap().1.to_owned()
    };
    let as_measured = constants("none");
    assert_eq!(constants(kept[4]), as_measured);
    assert_ne!(constants(kept[2]), as_measured);
}

#[test]
fn missing_public_data_is_named() {
    Sandbox::with(&[]).run(&["accuracy"]).refused("kerncast datasets fetch");
}
