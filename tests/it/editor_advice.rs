//! Times, findings and quick fixes in the language server.

use serde_json::{Value, json};

use crate::editor::{Editor, uri};
use crate::language_server::{actions, answer, apply, hover, start};
use crate::support::Sandbox;

const ROUNDS: &str = "// kerncast: global=1048576 resident
kernel void rounds(global float *x) {
    float value = x[get_global_id(0)];
    for (int round = 0; round < 4000; round++)
        value = value * value + 0.5f;
    x[get_global_id(0)] = value;
}
";

const DOUBLES: &str = "// kerncast: global=1048576 resident
kernel void rounds(global float *x) {
    float value = x[get_global_id(0)];
    for (int round = 0; round < 4000; round++)
        /* é😀 */ value = value * 0.25 + 0.5;
    x[get_global_id(0)] = value;
}
";

/// The part of the first hint that gives the time.
fn time_hint(editor: &mut Editor, file: &str) -> String {
    editor.hints(file)[0].split_once(": ").unwrap().1.split(" · ").next().unwrap().into()
}

/// Reads a time such as `1.2 ms`.
fn seconds_in(hint: &str) -> f64 {
    let mut words = hint.split(' ');
    let number: f64 = words.next().unwrap().parse().unwrap();
    match words.next().unwrap() {
        "µs" => number * 1e-6,
        "ms" => number * 1e-3,
        _ => number,
    }
}

fn findings(editor: &Editor, file: &str) -> Vec<Value> {
    editor.diagnostics[file].iter().filter(|diagnostic| diagnostic["code"].is_string()).cloned().collect()
}

fn quick_fixes(editor: &mut Editor, file: &str, line: u32) -> Vec<Value> {
    actions(editor, file, line).into_iter().filter(|action| action["kind"] == "quickfix").collect()
}

#[test]
fn a_hint_gives_the_time_and_its_change_since_the_file_was_saved() {
    let sandbox = Sandbox::with(&[("k.cl", ROUNDS)]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cl"));
    editor.open(&file, "opencl", ROUNDS);
    let saved = time_hint(&mut editor, &file);
    let predicted = sandbox.json(&["predict", "k.cl"])["kernels"][0]["time"]["gpu"]["seconds"].as_f64().unwrap();
    assert!((seconds_in(&saved) / predicted - 1.0).abs() < 0.05, "{saved} is not {predicted} s");

    for (trips, change) in [("40000", "× as slow)"), ("5500", ", +"), ("3000", ", −"), ("400", "× as fast)")] {
        editor.edit(&file, &ROUNDS.replace("4000", trips));
        let hint = time_hint(&mut editor, &file);
        assert!(hint.contains(&format!("(was {saved} when saved")) && hint.contains(change), "{trips}: {hint}");
    }
    editor.edit(&file, &format!("{ROUNDS}// a remark"));
    assert_eq!(time_hint(&mut editor, &file), saved);

    for (trips, is_analysed_first) in [("400", true), ("800", false)] {
        let shorter = ROUNDS.replace("4000", trips);
        editor.edit(&file, &shorter);
        if is_analysed_first {
            editor.hints(&file);
        }
        sandbox.write("k.cl", &shorter);
        editor.tell("textDocument/didSave", json!({ "textDocument": { "uri": file } }));
        answer(&mut editor, "workspace/inlayHint/refresh", Value::Null);
        let saved_again = time_hint(&mut editor, &file);
        assert!(!saved_again.contains("saved"), "{saved_again}");
        editor.edit(&file, ROUNDS);
        assert!(time_hint(&mut editor, &file).starts_with(&format!("{saved} (was {saved_again} when saved")));
    }
}

#[test]
fn the_saved_time_is_that_of_the_file_on_disk_on_the_present_platform() {
    let sandbox = Sandbox::with(&[("k.cl", ROUNDS)]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cl"));
    let longer = ROUNDS.replace("4000", "40000");
    editor.open(&file, "opencl", &longer);
    assert!(time_hint(&mut editor, &file).ends_with("× as slow)"));

    editor.tell("workspace/didChangeConfiguration", json!({ "settings": { "kerncast": { "platform": "gtx970" } } }));
    let compared = time_hint(&mut editor, &file);
    editor.edit(&file, ROUNDS);
    assert!(compared.contains(&format!("(was {} when saved", time_hint(&mut editor, &file))), "{compared}");

    // Another program writes the file, and the editor loads it without a save.
    sandbox.write("k.cl", &longer);
    editor.edit(&file, &longer);
    assert!(!time_hint(&mut editor, &file).contains("saved"));

    editor.open("untitled:1", "opencl", ROUNDS);
    editor.edit("untitled:1", &longer);
    assert!(!time_hint(&mut editor, "untitled:1").contains("saved"));
}

#[test]
fn each_finding_stands_on_its_line_with_its_gain() {
    let source = include_str!("../cases/faults/uncoalesced.cl");
    let sandbox = Sandbox::with(&[("k.cl", source)]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cl"));
    editor.open(&file, "opencl", source);
    editor.hints(&file);
    let predicted = sandbox.json(&["predict", "k.cl"]);
    let kernels = predicted["kernels"].as_array().unwrap();
    let expected = Vec::from_iter(kernels.iter().flat_map(|kernel| kernel["findings"].as_array().unwrap()));
    let shown = findings(&editor, &file);
    assert!(!shown.is_empty() && shown.len() == expected.len(), "{shown:?}");
    for (diagnostic, finding) in shown.iter().zip(expected) {
        let line = diagnostic["range"]["start"]["line"].as_u64().unwrap();
        assert_eq!((&diagnostic["code"], &json!(line + 1)), (&finding["code"], &finding["line"]));
        let message = diagnostic["message"].as_str().unwrap();
        let gain: f64 = message.rsplit_once("× as fast").unwrap().0.rsplit(' ').next().unwrap().parse().unwrap();
        assert!((gain / finding["speedup"].as_f64().unwrap() - 1.0).abs() < 0.05, "{message}");
        assert!(message.contains(finding["fix"].as_str().unwrap()), "{message}");
        assert!(hover(&mut editor, &file, line as u32).contains(finding["message"].as_str().unwrap()));
    }
}

#[test]
fn a_quick_fix_takes_its_finding_away() {
    let cuda = "// kerncast: grid=4096 block=256 resident
__global__ void rounds(float *x) {
    float value = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int round = 0; round < 4000; round++)
        /* é😀 */ value = value * 0.25 + 0.5;
    x[blockIdx.x * blockDim.x + threadIdx.x] = value;
}";
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    for (name, text) in [("k.cl", DOUBLES), ("k.cu", cuda)] {
        let file = uri(&sandbox.path(name));
        editor.open(&file, "", text);
        assert!(quick_fixes(&mut editor, &file, 2).is_empty());
        let [fix] = &quick_fixes(&mut editor, &file, 4)[..] else { panic!("{name} has one fix") };
        assert_eq!(fix["diagnostics"], json!(findings(&editor, &file)));
        let fixed = apply(text, &file, fix);
        assert_eq!(fixed, text.replace("0.25 + 0.5", "0.25f + 0.5f"));
        editor.edit(&file, &fixed);
        assert!(time_hint(&mut editor, &file).ends_with("× as fast)"));
        assert!(findings(&editor, &file).iter().all(|finding| finding["code"] != "double_precision"));

        // The last findings are of another text now.
        editor.edit(&file, text);
        editor.hints(&file);
        editor.edit(&file, &text.replace("float value", "flaot value"));
        assert!(quick_fixes(&mut editor, &file, 4).is_empty());
    }
}

#[test]
fn a_quick_fix_in_a_host_s_string_is_right_or_is_not_offered() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    let in_quoted_lines: String = DOUBLES.lines().map(|line| format!("  \"{line}\\n\"\n")).collect();
    let hosts =
        [("a.py", format!("\nsource = '''{DOUBLES}'''\n")), ("a.cpp", format!("auto source =\n{in_quoted_lines};"))];
    for (name, text) in hosts {
        let file = uri(&sandbox.path(name));
        editor.open(&file, "", &text);
        let fixes = quick_fixes(&mut editor, &file, 5);
        assert_eq!(findings(&editor, &file)[0]["range"]["start"]["line"], 5, "{name}");
        for fix in &fixes {
            assert_eq!(apply(&text, &file, fix), text.replace("0.25 + 0.5", "0.25f + 0.5f"));
        }
    }
}

#[test]
fn a_quick_fix_after_a_byte_order_mark_is_right_or_is_not_offered() {
    let (comment, kernel) = DOUBLES.split_once('\n').unwrap();
    let text = format!("\u{feff}{} {comment}", kernel.replace('\n', " "));
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cl"));
    editor.open(&file, "opencl", &text);
    let fixes = quick_fixes(&mut editor, &file, 0);
    assert!(findings(&editor, &file).iter().any(|finding| finding["code"] == "double_precision"));
    for fix in &fixes {
        assert_eq!(apply(&text, &file, fix), text.replace("0.25 + 0.5", "0.25f + 0.5f"));
    }
}

#[test]
fn a_coarsening_action_gives_a_gain_only_where_one_is_predicted() {
    let sandbox = Sandbox::with(&[("k.cl", ROUNDS)]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cl"));
    let mut title_with = |launch: &str| {
        editor.open(&file, "opencl", &ROUNDS.replace("resident", launch));
        actions(&mut editor, &file, 2)[0]["title"].as_str().unwrap().to_owned()
    };
    assert!(title_with("resident").ends_with("× as fast on the GPU)"));
    // No device takes such a group.
    assert!(!title_with("local=65536").contains("as fast"));
}

#[test]
fn line_directives_move_no_hint_finding_or_launch_comment() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    let mut shown_after = |first_line: &str, name: &str| {
        let text = format!("{first_line}\n{DOUBLES}");
        sandbox.write(name, &text);
        let file = uri(&sandbox.path(name));
        editor.open(&file, "opencl", &text);
        let launch = sandbox.json(&["predict", name])["kernels"][0]["launch"].take();
        (editor.hints(&file), findings(&editor, &file), launch)
    };
    let expected = shown_after("", "plain.cl");
    assert_eq!((expected.0.len(), expected.1.len()), (2, 1));
    assert_eq!(shown_after("#line 100", "numbered.cl"), expected);
    assert_eq!(shown_after("#line 1 \"template.in\"", "named.cl"), expected);
    assert_eq!(shown_after("# 30 \"original.cl\"", "preprocessed.cl"), expected);
}
