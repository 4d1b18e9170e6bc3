//! Recordings that were damaged, compressed or saved again.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::reporting::{each, written_by_hand};
use crate::support::{Outcome, Sandbox};

#[test]
fn a_damaged_file_is_read_up_to_the_damage_or_refused_by_name() {
    let whole = written_by_hand("other", 5);
    let sandbox = Sandbox::with(&[]);
    let report = |text: &str| {
        sandbox.write("run.jsonl", text);
        sandbox.run(&["report", "run.jsonl", "--json"])
    };
    let last_line = whole.trim_end().rfind('\n').unwrap() + 1;
    for (text, damage) in [
        (whole[..whole.len() - 20].to_owned(), "line 7 is cut short"),
        (format!("{}\0\0\0\n{}", &whole[..last_line], &whole[last_line..]), "line 7 is damaged"),
        (
            format!("{}{}", &whole[..last_line], whole[last_line..].replace("\"program\":0", "\"program\":9")),
            "the program 9",
        ),
    ] {
        let answer: Value = serde_json::from_str(&report(&text).success()).unwrap();
        assert_eq!(each(&answer["kernels"], "name"), ["saxpy"]);
        assert!(answer["warnings"][0].as_str().unwrap().contains(damage), "{answer}");
    }
    report(&whole[..200]).refused("run.jsonl: line 4 is cut short, and no launch comes before it");
    report(&whole[..20]).refused("run.jsonl: it is not a recording");
    report(&whole.replace("\"version\":1", "\"version\":2")).refused("it has version 2, and this kerncast reads 1");

    // Figures that no recorder writes give no time, and no crash.
    let absurd = written_by_hand("saxpy", u64::MAX).replace("[1024]", "[0,1,2,3]");
    let answer: Value = serde_json::from_str(&report(&absurd).success()).unwrap();
    assert_eq!([&answer["left_out"], &answer["kernels"][0]["seconds"]], [&json!(u64::MAX), &Value::Null]);
    sandbox.run(&["report", "run.jsonl", "--html", "page.html"]).success();
    sandbox.run(&["plan", "run.jsonl"]).refused("no launch to plan");
}

#[test]
fn a_recording_is_read_however_it_was_saved() {
    let text = written_by_hand("other", 5);
    let sandbox = Sandbox::with(&[]);
    let answers = |bytes: &[u8]| {
        sandbox.write("run.jsonl", bytes);
        [sandbox.json(&["report", "run.jsonl"]), sandbox.json(&["plan", "run.jsonl"])["tasks"].take()]
    };
    let plain = answers(text.as_bytes());
    let from_windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"));
    assert_eq!(answers(from_windows.as_bytes()), plain);
    assert_eq!(answers(&from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect_vec()), plain);
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    assert_eq!(answers(&packer.finish().unwrap()), plain);

    let mut piped = sandbox.command(&["plan", "-"]);
    piped.stdin(std::fs::File::open(sandbox.path("run.jsonl")).unwrap());
    Outcome::from(piped.output().unwrap()).refused("a recording is planned from a file");
}
