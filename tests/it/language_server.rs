//! What an editor gets from `kerncast lsp`.

use std::io::Write;

use lsp_server::{Message, Response};
use serde_json::{Value, json};

use crate::editor::{Editor, uri, usual_capabilities};
use crate::hostile::exponential_macro;
use crate::support::{MATMUL, Outcome, SAXPY, Sandbox};

pub const COLUMN_SUM: &str = "// kerncast: global=4096 n=300
kernel void sum(global const float *x, global float *y, int n) {
    float total = 0;
    for (int k = 0; k < n; k++)
        total += x[get_global_id(0) * n + k];
    y[get_global_id(0)] = total;
}
";

pub fn start(sandbox: &Sandbox) -> Editor {
    Editor::start(sandbox.command(&["lsp", "--compile-seconds", "100"]), usual_capabilities())
}

pub fn errors(editor: &Editor, uri: &str) -> Vec<Value> {
    editor.diagnostics[uri].iter().filter(|found| found["severity"] == 1).cloned().collect()
}

pub fn hover(editor: &mut Editor, uri: &str, line: u32) -> String {
    let hover = editor.ask(
        "textDocument/hover",
        json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": 4 } }),
    );
    hover.unwrap()["contents"]["value"].as_str().unwrap_or_default().into()
}

pub fn actions(editor: &mut Editor, uri: &str, line: u32) -> Vec<Value> {
    let at = json!({ "line": line, "character": 0 });
    let asked = json!({ "textDocument": { "uri": uri }, "range": { "start": at, "end": at }, "context": { "diagnostics": [] } });
    editor.ask("textDocument/codeAction", asked).unwrap().as_array().unwrap().clone()
}

/// Waits for a request of the server's, answers it, and gives its parameters.
pub fn answer(editor: &mut Editor, method: &str, result: Value) -> Value {
    loop {
        if let Some(request) = editor.requests.extract_if(.., |request| request.method == method).next() {
            let response = Response::new_ok(request.id, result);
            Message::from(response).write(editor.process.stdin.as_mut().unwrap()).unwrap();
            return request.params;
        }
        editor.receive();
    }
}

/// Makes the edits of an action, which come in the order of the text.
pub fn apply(text: &str, uri: &str, action: &Value) -> String {
    let offset = |position: &Value| {
        let [line, column] = ["line", "character"].map(|part| position[part].as_u64().unwrap() as usize);
        let line_start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let before: Vec<u16> = text[line_start..].encode_utf16().take(column).collect();
        line_start + String::from_utf16(&before).unwrap().len()
    };
    let mut edited = text.to_owned();
    for edit in action["edit"]["changes"][uri].as_array().unwrap().iter().rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        edited.replace_range(range, edit["newText"].as_str().unwrap());
    }
    edited
}

#[test]
fn open_edit_break_and_fix() {
    let sandbox = Sandbox::with(&[("my kernels/sum é.cl", COLUMN_SUM)]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("my kernels/sum é.cl"));
    editor.open(&file, "lisp", COLUMN_SUM);
    let hints = editor.hints(&file);
    let predicted = sandbox.json(&["predict", "my kernels/sum é.cl"])["kernels"][0].clone();
    let device = predicted["mapping"]["device"].as_str().unwrap();
    let confidence = predicted["mapping"]["confidence"].as_f64().unwrap();
    let verdict = format!(
        " · {} {:.0}% · coarsen ×{} · ",
        device.to_uppercase(),
        100.0 * confidence,
        predicted["coarsening"]["factor"]
    );
    assert!(hints[0].starts_with("1: ") && hints[0].contains(&verdict), "{hints:?}");
    assert_eq!(hints[1..], ["3: 300 trips, exact", "4: x is strided, 1.2 kB between neighbours"]);
    let is_note = |note: &Value| note["severity"] == if note["code"].is_null() { 4 } else { 3 };
    assert!(!editor.diagnostics[&file].is_empty() && editor.diagnostics[&file].iter().all(is_note));
    let text = hover(&mut editor, &file, 4);
    assert!(
        ["RTX 3080", "break-even", "local size 256", "this line", "bottleneck"].iter().all(|part| text.contains(part)),
        "{text}"
    );

    editor.edit(&file, &COLUMN_SUM.replace("n=300", "n=64").replace('\n', "\r\n"));
    assert_eq!(editor.hints(&file)[1], "3: 64 trips, exact");

    editor.edit(&file, &COLUMN_SUM.replace("n=300", "n=64").replace("= 0;\n", "= 0;\n/* é😀 */ total += missing;\n"));
    assert_eq!(editor.hints(&file)[1], "4: 64 trips, exact (stale)");
    assert!(hover(&mut editor, &file, 1).contains("last version that compiled"));
    let found = errors(&editor, &file);
    assert_eq!(
        found[0]["range"],
        json!({ "start": { "line": 3, "character": 19 }, "end": { "line": 3, "character": 26 } })
    );
    assert!(found.len() == 1 && found[0]["message"].as_str().unwrap().contains("'missing'"));

    editor.edit(&file, &COLUMN_SUM.replace("n=300", "n=300\nconstant int apart = 1;"));
    assert!(editor.hints(&file)[1].ends_with("assumed"));
    assert!(editor.diagnostics[&file][0]["message"].as_str().unwrap().contains("above no kernel"));

    editor.edit(&file, &COLUMN_SUM.replace("n=300", "m=300"));
    editor.hints(&file);
    assert!(errors(&editor, &file)[0]["message"].as_str().unwrap().contains("unknown argument `m`"));

    editor.edit(&file, COLUMN_SUM);
    assert_eq!((editor.hints(&file), errors(&editor, &file)), (hints, vec![]));
    editor.tell("textDocument/didClose", json!({ "textDocument": { "uri": file } }));
    editor.ask("shutdown", Value::Null).unwrap();
    assert!(editor.diagnostics[&file].is_empty());
    editor.tell("exit", Value::Null);
    assert!(editor.process.wait().unwrap().success());
}

#[test]
fn a_crash_a_hang_or_a_bad_message_stops_nothing() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    let file = "untitled:Untitled-1";
    editor.open(file, "opencl", SAXPY);
    let hints = editor.hints(file);
    editor.edit(file, &SAXPY.replace("a * x[i]", &format!("{}x[i]", "!".repeat(3_000_000))));
    assert_eq!(editor.hints(file), [hints[0].clone() + " (stale)"]);
    assert!(errors(&editor, file)[0]["message"].as_str().unwrap().contains("too deeply"));

    // More hangs than there are workers. Each would outlast the test unless it is dropped.
    for round in 0..6 {
        editor.edit(file, &format!("{} // {round}", exponential_macro()));
        let waiting = editor.send("textDocument/inlayHint", Editor::hint_request(file));
        std::thread::sleep(std::time::Duration::from_millis(300));
        editor.edit(file, "");
        assert_eq!(editor.answer_to(&waiting).unwrap_err().code, -32801);
    }
    editor.process.stdin.as_mut().unwrap().write_all(b"Content-Length: 5\r\n\r\n{nope").unwrap();
    editor.tell("textDocument/didChange", json!({ "textDocument": 7 }));
    assert_eq!(editor.ask("textDocument/rename", json!({})).unwrap_err().code, -32601);
    editor.edit(file, SAXPY);
    assert_eq!(editor.ask("textDocument/hover", json!({ "textDocument": { "uri": file } })).unwrap_err().code, -32602);
    assert_eq!((editor.hints(file), errors(&editor, file)), (hints, vec![]));
}

#[test]
fn headers_and_settings_are_followed_saved_or_not() {
    let source = "#include \"size.h\"\nkernel void k(global float *y) {\nfor (int i = 0; i < SIZE; i++) y[get_global_id(0)] *= y[0]; }";
    let sandbox = Sandbox::with(&[("k.cl", source), ("size.h", "#define SIZE 100\n")]);
    let mut editor = start(&sandbox);
    let [file, header] = ["k.cl", "size.h"].map(|name| uri(&sandbox.path(name)));
    editor.open(&file, "opencl", source);
    assert_eq!(editor.hints(&file)[1], "2: 100 trips, exact");
    editor.open(&header, "c", "#define SIZE 200\n");
    assert_eq!(editor.hints(&file)[1], "2: 200 trips, exact");

    editor.edit(&header, "#define SIZE 200\nnonsense x;\n");
    editor.hints(&file);
    assert_eq!(errors(&editor, &header)[0]["range"]["start"]["line"], 1);
    assert!(errors(&editor, &file)[0]["message"].as_str().unwrap().starts_with("in size.h:2"));
    editor.tell("textDocument/didClose", json!({ "textDocument": { "uri": header } }));
    assert_eq!((&*editor.hints(&file)[1], errors(&editor, &header)), ("2: 100 trips, exact", vec![]));

    // The editor says nothing of this, and asks for nothing.
    sandbox.write("size.h", "#define SIZE (2 * GIVEN)\n");
    while errors(&editor, &file).is_empty() {
        editor.receive();
    }
    sandbox.write("kerncast.toml", "options = \"-DGIVEN=25\"\nplatform = \"kepler\"\n");
    assert_eq!(editor.hints(&file)[1], "2: 50 trips, exact");
    assert!(hover(&mut editor, &file, 1).contains("K20c") && !editor.requests.is_empty());
    editor.tell("workspace/didChangeConfiguration", json!({ "settings": { "kerncast": { "platform": "tahiti" } } }));
    assert!(hover(&mut editor, &file, 1).contains("7970"));
}

#[test]
fn actions_add_a_launch_and_a_coarsened_kernel() {
    let sandbox = Sandbox::with(&[]);
    let mut resolves = usual_capabilities();
    resolves["textDocument"]["codeAction"]["resolveSupport"] = json!({ "properties": ["edit"] });
    let mut editor = Editor::start(sandbox.command(&["lsp"]), resolves);
    let file = uri(&sandbox.path("new/matmul.cl"));
    editor.open(&file, "opencl", MATMUL);
    let commented = apply(MATMUL, &file, actions(&mut editor, &file, 0).last().unwrap());
    assert!(commented.starts_with("// kerncast: global=1024,1024 local=16,16 n=1024\n__kernel"), "{commented}");

    editor.edit(&file, &commented);
    let offered = actions(&mut editor, &file, 5);
    assert!(offered.iter().all(|action| action["edit"].is_null()));
    let by_four = offered.into_iter().find(|action| action["title"].as_str().unwrap().contains("×4")).unwrap();
    let both = apply(&commented, &file, &editor.ask("codeAction/resolve", by_four.clone()).unwrap());
    assert!(both.starts_with(commented.trim_end()));
    sandbox.write("both.cl", &both);
    let kernels = sandbox.json(&["predict", "both.cl"])["kernels"].clone();
    assert_eq!((&kernels[1]["name"], &kernels[1]["launch"]["global"]), (&json!("matmul_x4"), &json!([1024, 256])));
    assert_eq!(kernels[1]["workload"]["flops"], kernels[0]["workload"]["flops"]);
    editor.edit(&file, &both);
    assert_eq!(editor.ask("codeAction/resolve", by_four).unwrap_err().code, -32801);
}

#[test]
fn kernels_in_strings_get_the_same_hints_and_actions() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    let plain = uri(&sandbox.path("plain.cl"));
    editor.open(&plain, "opencl", &format!("\n{COLUMN_SUM}"));
    let expected = editor.hints(&plain);
    for (name, opening, closing) in [
        ("a.cpp", "auto source = R\"cl(", ")cl\";"),
        ("a.rs", "const S: &str = r#\"", "\"#;"),
        ("a.py", "source = '''", "'''"),
    ] {
        let file = uri(&sandbox.path(name));
        let text = format!("\n{opening}{}{closing}\n", COLUMN_SUM.trim_end());
        editor.open(&file, "", &text);
        assert_eq!(editor.hints(&file), expected, "{name}");
        let both = apply(&text, &file, &actions(&mut editor, &file, 3)[0]);
        editor.edit(&file, &both);
        assert_eq!(editor.hints(&file).iter().filter(|hint| hint.contains("coarsen")).count(), 2, "{both}");
        editor.edit(&file, &format!("x = \"😀\"; {opening}kernel void k() {{ oops; }}{closing}"));
        editor.hints(&file);
        assert_eq!(errors(&editor, &file)[0]["range"]["start"]["character"], 10 + opening.len() + 18, "{name}");
    }
}

#[test]
fn neovim_shows_a_diagnostic_and_a_hover_with_the_documented_set_up() {
    let set_up = include_str!("../../docs/editors.md").split("```lua\n").nth(1).unwrap().split("```").next().unwrap();
    let script = r#"
        vim.cmd('edit sum.cl')
        local function shown(part)
          for _, window in ipairs(vim.api.nvim_list_wins()) do
            for _, line in ipairs(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)) do
              if line:find(part, 1, true) then return line end
            end
          end
        end
        local function errors() return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }) end
        vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
        vim.api.nvim_buf_set_lines(0, 2, 3, false, { '/* 😀 */ float total = missing;' })
        vim.wait(60000, function() return #errors() > 0 end)
        local found = errors()[1]
        io.stdout:write(vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col), ': ', found.message, '\n')
        vim.api.nvim_win_set_cursor(0, { 2, 14 })
        vim.lsp.buf.hover()
        vim.wait(60000, function() return shown('break-even') ~= nil end)
        io.stdout:write(shown('break-even'), '\n')"#;
    let sandbox = Sandbox::with(&[("sum.cl", COLUMN_SUM), ("init.lua", set_up), ("script.lua", script)]);
    let mut neovim = sandbox.program("nvim");
    let output = neovim
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-c", "luafile script.lua", "-c", "qall!"])
        .output();
    let Outcome { stdout, stderr, .. } = output.expect("Neovim is installed").into();
    assert!(
        stdout.starts_with("missing: use of undeclared identifier") && stdout.contains("with the data copied"),
        "{stdout}{stderr}"
    );
}
