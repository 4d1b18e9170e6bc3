//! `kerncast accuracy`, on the committed measurements.

use crate::support::Sandbox;

const MEASUREMENTS: [&str; 2] = ["corpus-pocl", "corpus-intel"];

fn run(sandbox: &Sandbox, file: &str, flags: &[&str]) -> String {
    let path = format!("{}/datasets/measurements/{file}.jsonl", env!("CARGO_MANIFEST_DIR"));
    sandbox.run(&[&["accuracy", "--no-public-data", "--measurements", &path], flags].concat()).success()
}

/// The count of launches, the median error in percent and the rank correlation of the row with these words.
fn scores(printed: &str, words: &str) -> [f64; 3] {
    let row = printed.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("no {words} in {printed}"));
    let cells: Vec<&str> = row.split('|').map(|cell| cell.trim().trim_end_matches('%')).collect();
    [2, 3, 5].map(|column| cells[column].parse().unwrap())
}

#[test]
fn the_shipped_constants_hold_on_the_kernels_that_they_were_not_fitted_on() {
    // A little above what each driver's constants reach, so that a change for the worse shows.
    for (file, most_error) in MEASUREMENTS.into_iter().zip([37.0, 60.0]) {
        let sandbox = Sandbox::with(&[]);
        let printed = run(&sandbox, file, &["--plot", "times.svg"]);
        let [held_out, error, correlation] = scores(&printed, "held-out kernels");
        assert!(held_out > 50.0 && error < most_error && correlation > 0.7, "{printed}");
        let [fitted, ..] = scores(&printed, "fitted kernels");
        assert_eq!(sandbox.read("times.svg").matches("<circle").count() as f64, held_out + fitted);
    }
}

#[test]
fn a_fit_never_sees_the_held_out_kernels() {
    let sandbox = Sandbox::with(&[]);
    let path = format!("{}/datasets/measurements/{}.jsonl", env!("CARGO_MANIFEST_DIR"), MEASUREMENTS[0]);
    let records = std::fs::read_to_string(path).unwrap();
    let records = records.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let kept = ["saxpy", "daxpby_grid_stride", "gemv_rows"];
    let records: Vec<_> =
        records.filter(|record| record["kernel"].as_str().is_none_or(|name| kept.contains(&name))).collect();

    let constants = |slowed: &str| {
        let mut text = String::new();
        for mut record in records.clone() {
            if record["kernel"] == slowed {
                record["seconds"]["kernel"] = (3.0 * record["seconds"]["kernel"].as_f64().unwrap()).into();
            }
            text += &format!("{record}\n");
        }
        sandbox.write("few.jsonl", text);
        let printed = sandbox.run(&["accuracy", "--no-public-data", "--measurements", "few.jsonl", "--fit"]).success();
        printed.split_once("# drivers/pocl.toml").unwrap().1.to_owned()
    };
    let as_measured = constants("none");
    assert_eq!(constants(kept[1]), as_measured);
    assert_ne!(constants(kept[2]), as_measured);
}

#[test]
fn missing_public_data_is_named() {
    Sandbox::with(&[]).run(&["accuracy"]).refused("kerncast datasets fetch");
}
