//! Findings in the editor.

use serde_json::json;

use crate::editor::uri;
use crate::language_server::{actions, hover, start};
use crate::support::Sandbox;

const SETTLE: &str = "// kerncast: global=1048576 local=256 resident
kernel void settle(global float *a) {
    float x = a[get_global_id(0)];
    for (int k = 0; k < 256; k++) /*😀*/ x = x * 0.9 + 1;
    a[get_global_id(0)] = x;
}
";

#[test]
fn a_finding_stands_on_its_line_with_its_gain_and_a_quick_fix() {
    let sandbox = Sandbox::with(&[("k.cl", SETTLE)]);
    let file = uri(&sandbox.path("k.cl"));
    let mut editor = start(&sandbox);
    editor.open(&file, "opencl", SETTLE);
    editor.hints(&file);
    let finding = editor.diagnostics[&file].iter().find(|found| found["code"] == "double_precision").unwrap().clone();
    assert_eq!(finding["range"]["start"]["line"], 3);
    assert!(finding["message"].as_str().unwrap().ends_with("× as fast, write `0.9f`."), "{finding}");
    assert!(hover(&mut editor, &file, 2).contains("double_precision at line 4"));

    assert!(actions(&mut editor, &file, 2).iter().all(|action| action["kind"] != "quickfix"));
    let fix = actions(&mut editor, &file, 3).remove(0);
    assert_eq!((&fix["kind"], &fix["diagnostics"][0]), (&json!("quickfix"), &finding));
    // The emoji takes two of the protocol's columns.
    let range = json!({ "start": { "line": 3, "character": 49 }, "end": { "line": 3, "character": 52 } });
    assert_eq!(fix["edit"]["changes"][&file], json!([{ "range": range, "newText": "0.9f" }]));

    editor.edit(&file, &SETTLE.replace("0.9", "0.9f"));
    editor.hints(&file);
    assert!(editor.diagnostics[&file].iter().all(|found| found["code"].is_null()));
}

#[test]
fn a_constant_that_a_float_cannot_hold_gets_no_quick_fix() {
    let rounding = SETTLE.replace("x * 0.9 + 1", "(x * x + 6755399441055744.0) - 6755399441055744.0");
    let sandbox = Sandbox::with(&[("k.cl", &rounding)]);
    let file = uri(&sandbox.path("k.cl"));
    let mut editor = start(&sandbox);
    editor.open(&file, "opencl", &rounding);
    editor.hints(&file);
    assert!(actions(&mut editor, &file, 3).iter().all(|action| action["kind"] != "quickfix"));
}
