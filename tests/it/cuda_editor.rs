//! CUDA and HIP in the language server.

use serde_json::json;

use crate::editor::uri;
use crate::language_server::{actions, apply, errors, hover, start};
use crate::server::wait_until;
use crate::support::Sandbox;

const COLUMN_SUM: &str = "__global__ void sum(const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = 0; k < 300; k++)
        y[i] += x[i * 300 + k];
}
";

#[test]
fn each_ending_and_language_id_gets_hints_and_hovers() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    for (file, language_id) in [
        (uri(&sandbox.path("a.cu")), "plaintext"),
        (uri(&sandbox.path("a.cuh")), "cpp"),
        (uri(&sandbox.path("a.hip")), "cuda-cpp"),
        (uri(&sandbox.path("a.cpp")), "cpp"),
        ("untitled:1".into(), "cuda"),
        ("untitled:2".into(), "cuda-cpp"),
        ("untitled:3".into(), "hip"),
    ] {
        editor.open(&file, language_id, COLUMN_SUM);
        assert_eq!(
            editor.hints(&file)[1..],
            ["2: 300 trips, exact", "3: x is strided, 1.2 kB between neighbours"],
            "{file}"
        );
        let text = hover(&mut editor, &file, 3);
        assert!(text.contains("block size 256") && !text.contains("global size"), "{text}");
    }
}

#[test]
fn the_only_action_adds_a_grid_and_a_block() {
    let template =
        format!("template <int N>\n{COLUMN_SUM}int main() {{ sum<1><<<1, 1>>>(0, 0); sum<2><<<1, 1>>>(0, 0); }}");
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    for (name, text) in [("plain.cu", COLUMN_SUM), ("template.cu", &template)] {
        let file = uri(&sandbox.path(name));
        editor.open(&file, "cuda", text);
        let [action] = &actions(&mut editor, &file, 2)[..] else { panic!("there is one action") };
        let noted = apply(text, &file, action);
        assert!(noted.starts_with("// kerncast: grid=") && noted.contains(" block=256\n"), "{noted}");
        editor.edit(&file, &noted);
        assert!(!hover(&mut editor, &file, 3).contains("assumed"));
        assert!(actions(&mut editor, &file, 3).is_empty());
    }
    let hints = editor.hints(&uri(&sandbox.path("template.cu"))).join("\n");
    assert!(hints.contains("sum<1>: ") && hints.contains("sum<2>: "), "{hints}");
}

#[test]
fn clang_s_errors_and_warnings_are_left_to_clangd() {
    let sandbox = Sandbox::with(&[("broken.cuh", "__device__ int broken() { return missing; }")]);
    let mut editor = start(&sandbox);
    for name in ["k.cu", "k.hip", "k.cpp"] {
        let file = uri(&sandbox.path(name));
        let with_error = COLUMN_SUM.replace("k < 300", "k < missing");
        let with_error_in_header =
            format!("\n#include \"broken.cuh\"\n{}", COLUMN_SUM.replace("k < 300", "k < broken()"));
        editor.open(&file, "cpp", &format!("#warning mind this\n{COLUMN_SUM}"));
        editor.hints(&file);
        assert!(!json!(editor.diagnostics).to_string().contains("mind this"));

        for (text, line) in [(with_error, 2), (with_error_in_header, 1)] {
            editor.edit(&file, &text);
            assert!(hover(&mut editor, &file, line).contains("undeclared identifier 'missing'"));
            let [note] = &editor.diagnostics[&file][..] else { panic!("{:?}", editor.diagnostics) };
            assert_eq!((&note["severity"], &note["range"]["start"]["line"]), (&json!(3), &json!(line)));
            assert!(!json!(editor.diagnostics).to_string().contains("undeclared"));
        }

        // No other server knows launch comments.
        editor.edit(&file, &format!("// kerncast: m=1\n{COLUMN_SUM}"));
        editor.hints(&file);
        assert!(errors(&editor, &file)[0]["message"].as_str().unwrap().contains("unknown argument `m`"));
    }
}

#[test]
fn errors_come_and_go_with_the_build_s_options() {
    let text = COLUMN_SUM.replace("k < 300", "k < TRIPS");
    let sandbox = Sandbox::with(&[("k.cu", &text)]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("k.cu"));
    let settings = json!({ "kerncast": { "compilerDiagnostics": "always" } });
    editor.tell("workspace/didChangeConfiguration", json!({ "settings": settings }));
    editor.open(&file, "cuda", &text);
    assert!(editor.hints(&file).is_empty());
    assert_eq!(errors(&editor, &file)[0]["range"]["start"]["line"], 2);

    let editor = std::cell::RefCell::new(editor);
    for trips in [7, 12] {
        let entry =
            json!({ "directory": sandbox.path(""), "file": "k.cu", "command": format!("nvcc -DTRIPS={trips}") });
        sandbox.write("build/compile_commands.json", json!([entry]).to_string());
        let expected = format!("2: {trips} trips, exact");
        wait_until("the hints follow the build", || editor.borrow_mut().hints(&file).contains(&expected));
    }
    assert!(errors(&editor.borrow(), &file).is_empty());
}

#[test]
fn a_template_that_other_files_launch_is_no_error() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = start(&sandbox);
    let file = uri(&sandbox.path("sum.cuh"));
    let template = format!("template <int N>\n{COLUMN_SUM}");
    editor.open(&file, "cuda", &template);
    assert!(editor.hints(&file).is_empty());
    let [note] = &editor.diagnostics[&file][..] else { panic!("{:?}", editor.diagnostics) };
    assert_eq!(note["severity"], 3);
    assert!(note["message"].as_str().unwrap().ends_with("; for a prediction, launch or instantiate it here"), "{note}");

    editor.edit(&file, &format!("{template}template __global__ void sum<1>(const float *, float *);"));
    assert!(editor.hints(&file)[0].contains("sum<1>: "));
}
