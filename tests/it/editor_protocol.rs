//! The language server keeps to what an editor says that it can do, and to the protocol's order.

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::editor::{Editor, uri, usual_capabilities};
use crate::language_server::{actions, answer, apply, errors, hover, start};
use crate::support::{MATMUL, SAXPY, Sandbox};

const FILE: &str = "untitled:1";

fn editor_with(sandbox: &Sandbox, capabilities: Value, source: &str) -> Editor {
    let mut editor = Editor::start(sandbox.command(&["lsp"]), capabilities);
    editor.open(FILE, "opencl", source);
    editor
}

#[test]
fn a_hover_comes_in_the_first_format_that_the_editor_names() {
    let sandbox = Sandbox::with(&[]);
    let cases = [
        (json!(["markdown", "plaintext"]), "markdown"),
        (json!(["html", "markdown"]), "markdown"),
        (json!(["plaintext", "markdown"]), "plaintext"),
        (Value::Null, "plaintext"),
    ];
    for (formats, kind) in cases {
        let mut editor =
            editor_with(&sandbox, json!({ "textDocument": { "hover": { "contentFormat": formats } } }), SAXPY);
        let place = json!({ "textDocument": { "uri": FILE }, "position": { "line": 2, "character": 0 } });
        let contents = editor.ask("textDocument/hover", place).unwrap()["contents"].clone();
        assert_eq!(contents["kind"], kind);
        let start = if kind == "markdown" { "```text\nkernel saxpy\n" } else { "kernel saxpy\n" };
        assert!(contents["value"].as_str().unwrap().starts_with(start), "{contents}");
    }
}

#[test]
fn an_editor_without_action_literals_gets_commands_that_make_the_edit() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::uninitialized(sandbox.command(&["lsp"]));
    let offered = editor.initialize(json!({ "capabilities": { "workspace": { "applyEdit": true } } }));
    assert_eq!(offered["codeActionProvider"], true);
    editor.open(FILE, "opencl", MATMUL);
    let commands = actions(&mut editor, FILE, 0);
    for command in &commands {
        assert_eq!(command["command"], offered["executeCommandProvider"]["commands"][0]);
        assert!(command["edit"].is_null() && command["kind"].is_null());
    }
    let titled =
        |part: &str| commands.iter().find(|command| command["title"].as_str().unwrap().contains(part)).unwrap();
    for (title, added) in [("×4", "void matmul_x4("), ("launch comment", "// kerncast: global=")] {
        editor.ask("workspace/executeCommand", titled(title).clone()).unwrap();
        let asked = answer(&mut editor, "workspace/applyEdit", json!({ "applied": true }));
        assert!(apply(MATMUL, FILE, &asked).contains(added), "{asked}");
    }

    editor.edit(FILE, SAXPY);
    let refusal = editor.ask("workspace/executeCommand", titled("launch comment").clone()).unwrap_err();
    assert_eq!(refusal.code, ErrorCode::ContentModified as i32);
    let refusal = editor.ask("workspace/executeCommand", json!({ "command": "other" })).unwrap_err();
    assert_eq!(refusal.code, ErrorCode::InvalidParams as i32);
}

#[test]
fn an_editor_that_can_make_no_edit_gets_no_action_and_no_request() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = editor_with(&sandbox, json!({}), MATMUL);
    editor.tell("workspace/didChangeConfiguration", json!({ "settings": null }));
    assert_eq!(actions(&mut editor, FILE, 0), [Value::Null; 0]);
    assert!(editor.requests.is_empty());
}

#[test]
fn only_the_kinds_of_action_that_are_asked_for_are_offered() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = editor_with(&sandbox, usual_capabilities(), SAXPY);
    let start = json!({ "line": 0, "character": 0 });
    for (kind, is_offered) in
        [("refactor", true), ("refactor.rewrite", true), ("refactor.re", false), ("source", false)]
    {
        let context = json!({ "diagnostics": [], "only": [kind] });
        let asked =
            json!({ "textDocument": { "uri": FILE }, "range": { "start": start, "end": start }, "context": context });
        assert_eq!(editor.ask("textDocument/codeAction", asked).unwrap() != json!([]), is_offered, "{kind}");
    }
}

#[test]
fn notifications_before_initialize_are_dropped() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::uninitialized(sandbox.command(&["lsp"]));
    editor.open("untitled:early", "opencl", "kernel void broken(");
    editor.tell("workspace/didChangeConfiguration", json!({ "settings": { "kerncast": { "platform": "tahiti" } } }));
    let refusal = editor.ask("textDocument/inlayHint", Editor::hint_request("untitled:early")).unwrap_err();
    assert_eq!(refusal.code, ErrorCode::ServerNotInitialized as i32);

    editor.initialize(json!({ "capabilities": {} }));
    assert_eq!(editor.ask("textDocument/inlayHint", Editor::hint_request("untitled:early")).unwrap(), Value::Null);
    editor.open(FILE, "opencl", SAXPY);
    assert!(!hover(&mut editor, FILE, 2).contains("7970"));
    assert_eq!(Vec::from_iter(editor.diagnostics.keys()), [FILE]);
    assert_eq!(
        editor.ask("initialize", json!({ "capabilities": {} })).unwrap_err().code,
        ErrorCode::InvalidRequest as i32
    );
}

#[test]
fn exit_before_initialize_ends_the_server_with_a_failure() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::uninitialized(sandbox.command(&["lsp"]));
    editor.tell("exit", Value::Null);
    assert_eq!(editor.process.wait().unwrap().code(), Some(1));
}

#[test]
fn the_settings_are_asked_for_at_the_start_and_after_each_change() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::uninitialized(sandbox.command(&["lsp"]));
    let workspace = json!({ "configuration": true, "didChangeConfiguration": { "dynamicRegistration": true } });
    editor.initialize(
        json!({ "capabilities": { "workspace": workspace }, "initializationOptions": { "platform": "kepler" } }),
    );
    let registered = answer(&mut editor, "client/registerCapability", Value::Null);
    assert_eq!(registered["registrations"][0]["method"], "workspace/didChangeConfiguration");
    let asked = answer(&mut editor, "workspace/configuration", json!([null]));
    assert_eq!(asked, json!({ "items": [{ "section": "kerncast" }] }));
    editor.open(FILE, "opencl", SAXPY);
    assert!(hover(&mut editor, FILE, 2).contains("K20c"));

    editor.tell("workspace/didChangeConfiguration", json!({ "settings": null }));
    answer(&mut editor, "workspace/configuration", json!([{ "platform": "tahiti" }]));
    assert!(hover(&mut editor, FILE, 2).contains("7970"));

    // A key that the section leaves out has the value that the server was started with.
    editor.tell("workspace/didChangeConfiguration", json!({ "settings": null }));
    answer(&mut editor, "workspace/configuration", json!([{}]));
    assert!(hover(&mut editor, FILE, 2).contains("K20c"));
}

#[test]
fn the_compiler_s_errors_can_be_turned_off_for_opencl_too() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cl"));
    editor.open(&file, "opencl", "kernel void k() { missing; }");
    for (choice, error_count) in [("never", 0), ("opencl", 1)] {
        let settings = json!({ "kerncast": { "compilerDiagnostics": choice } });
        editor.tell("workspace/didChangeConfiguration", json!({ "settings": settings }));
        editor.hints(&file);
        assert_eq!(errors(&editor, &file).len(), error_count, "{choice}");
    }
}
