//! Kernels as host programs store them, and files that are no source at all.

use std::io::Write;

use itertools::Itertools;
use kerncast::internals::analysis::extract;
use kerncast::internals::frontend::compile;
use kerncast::{CompileError, Source};
use serde_json::json;

use crate::editor::{Editor, uri};
use crate::server::Server;
use crate::support::{SAXPY, Sandbox};

/// `$K` in a test's text stands for this kernel, and `$L` for another.
const KERNEL: &str = "kernel void k(global int *y) { y[0] = 1; }";
const OTHER_KERNEL: &str = "kernel void l(global int *y) { y[1] = 2; }";
const SPMV: &str = include_str!("../../examples/kernels/spmv.cl");

fn source(name: &str, text: &str) -> Source {
    Source { name: name.into(), ..Source::new(text.replace("$K", KERNEL).replace("$L", OTHER_KERNEL)) }
}

#[track_caller]
fn tokens(source: &Source) -> String {
    let tokens = compile(source).unwrap_or_else(|error| panic!("{error}\n{}", source.text)).tokens;
    (0..tokens.count()).map(|index| tokens.text(index)).join(" ")
}

/// The compiler reads in the host file what it reads in the plain one.
#[track_caller]
fn check(name: &str, host: &str, plain: &str) {
    check_source(source(name, host), plain);
}

#[track_caller]
fn check_source(host: Source, plain: &str) {
    let expected = tokens(&source("plain.cl", plain));
    assert_eq!(tokens(&host), expected, "{}", host.text);
    assert_eq!(tokens(&Source { text: host.text.replace('\n', "\r\n"), ..host }), expected);
}

#[track_caller]
fn check_refused(name: &str, host: &str, cause: &str) {
    let message = compile(&source(name, host)).err().unwrap_or_else(|| panic!("{host} compiles")).to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn the_saved_cases_are_answered() {
    let plain = "__kernel void k(__global float *o) { o[get_global_id(0)] *= 2; }";
    check("a.cl", include_str!("../cases/answers/message-quoted-lines.cl"), plain);
    check("a.cl", include_str!("../cases/answers/message-raw-string-variable.cl"), plain);
    check("a.cl", include_str!("../cases/answers/message-stringify.cl"), plain);
    check_refused("a.cl", include_str!("../cases/answers/message-function-elsewhere.cl"), "--prelude FILE");
}

#[test]
fn stringifying_macros_are_unwrapped() {
    check("a.cl", "MSTRINGIFY(\n$K\n);\n// more\nMSTRINGIFY($L)", "$K $L");
    check("a.cl", "KERNEL(int one() { return 1; })\nKERNEL($K)", "int one() { return 1; } $K");
    check("a.cl", "#ifndef S\n#define S(...) #__VA_ARGS__\n#endif\nS($K)", "$K");
    check("a.cl", "#define S(x) #x\n#define T(x) S(x)\nstatic const char *text = T($K);", "$K");
    check("a.cpp", "#include \"util.h\"\nint main() { std::string text = CODE($K); }", "$K");
    check(
        "a.cl",
        "STR(\\n#define SUM(a, b) a +\n b\\n kernel void k(global int *y) { y[0] = SUM(1, 2); })",
        "kernel void k(global int *y) { y[0] = 1 + 2; }",
    );
    let sized = "const char *text = T(kernel void k(global int *y) { y[0] = N; });";
    check("a.c", &format!("#define N 1\n#define S(x) #x\n#define T(x) S(x)\n{sized}"), "$K");
    check_refused("a.c", &format!("#define N 1\n#define T(x) #x\n{sized}"), "pass -D N=VALUE");
}

#[test]
fn a_macro_that_is_defined_as_something_else_is_left_alone() {
    check("a.cl", "#define STRINGIFY(x) x $L\nSTRINGIFY($K)", "$K $L");
    let headers = [("wrap.h".to_owned(), format!("#define WRAP(x) x {OTHER_KERNEL}"))].into();
    let wrapped = Source { headers, ..source("a.cl", "WRAP($K)") };
    check_source(Source { preludes: vec!["wrap.h".into()], ..wrapped.clone() }, "$K $L");
    check_source(Source { text: format!("#include \"wrap.h\"\n{}", wrapped.text), ..wrapped }, "$K $L");
}

#[test]
fn literals_have_the_values_that_the_host_gives_them() {
    let plain = r#"kernel void k(global int *y) { printf("%d\n", y[0] % 2); }"#;
    check("a.cl", r#""kernel void k(glo" "bal int *y) { // a\n" "printf(\"%d\\n\", y[0] % 2); }";"#, plain);
    check("a.cl", r#""kernel void k(global int *y) { printf(\"%%d\\n\", y[0] %% 2); }""#, plain);
    check(
        "a.c",
        "char *s = \"#define A \"\n\"1\\n\" \\\n\"kernel void k(global int *y) \\\n{ y[0] = \\x41; }\";",
        "$K",
    );
    check("a.c", "const char *s = \"// off \"\n\"$L\\n$K\";", "$K");
    check("a.h", "#define SOURCE \\\n \"$K\\n\" \\\n \"$L\"\n", "$K $L");
    check("a.cl", "// one\nR\"(\n$K\n)\" // two\n/* three */ R\"x(\n$L // )\"\n)x\"\n", "$K $L");
    check("a.cpp", "// R\"($L)\"\nint n = 1'000; char c = '\"'; auto s = u8R\"cl($K)cl\";", "$K");
    check("a.rs", "fn f<'a>() { let c = '\"'; /* /* */ r\"$L\" */ let s = r##\"$K // \"#\"##; }", "$K");
    check("a.rs", "const S: &str = \"ker\\\n    nel void k(global int *y) {\n y[0] = 1; }\";", "$K");
    check("a.py", "def f():\n  '''As in $L'''\n  # '''$L'''\n  return ('$K\\n'\n    r\"\"\"$L\"\"\")", "$K $L");
    check("a.py", "s = f'''kernel void k(global int *y) {{ y[0] = 1; }}'''", "$K");
    check("<stdin>", "import pyopencl\n# it's here\nsource = \"\"\"\n$K\n\"\"\"", "$K");
    check("a.py", &format!("s = '{}'", KERNEL.replace(' ', "\u{a0}")), "$K");
    check("<stdin>", "static SOURCE: &str = r#\"\n$K\n\"#;", "$K");
}

#[test]
fn lines_in_lists_and_appended_lines_make_one_string() {
    let [head, body] = ["\"kernel void k(global int *y) {\\n\"", "\"y[0] = 1; }\\n\""];
    check("a.c", &format!("const char *lines[] = {{ \"#define A\\n\", {head}, {body} }};"), "$K");
    check("a.cpp", &format!("s += {head};\ns += {body};"), "$K");
    check("a.cpp", &format!("out << {head} << std::endl;\nout << {body};"), "$K");
    check("a.rs", &format!("const S: &str = concat!({head}, {body});"), "$K");
    check("a.py", "s = '\\n'.join(['#define A 1', 'kernel void k(global int *y) {', 'y[0] = A;', '}'])", "$K");
    check("a.cpp", "Entry all[] = { {\"k\", \"$K\"}, {\"l\", \"$L\"} };", "$K $L");
}

#[test]
fn opencl_with_strings_is_untouched() {
    let text = "#define MESSAGE \"kernel void no() {}\"\nconstant char text[] = MESSAGE;\n\
                /*\nR\"( */ kernel void k(global int *y) { printf(\n#include \"format.h\"\n, y[0]); } /* )\" */";
    for name in ["a.cl", "a.h", "a.c"] {
        let headers = [("format.h".to_owned(), "\"%d;\"".to_owned())].into();
        let plain =
            "constant char text[] = \"kernel void no() {}\"; kernel void k(global int *y) { printf(\"%d;\", y[0]); }";
        check_source(Source { headers, ..source(name, text) }, plain);
    }
}

#[test]
fn a_header_or_a_prelude_is_unwrapped_too() {
    let helper = "int one() { return 1; }";
    for (name, stored) in [
        ("h.cl", format!("R\"({helper})\"")),
        ("h.cl", format!("KERNEL({helper})")),
        ("h.inc", format!("\"{helper}\\n\"")),
        ("h.hpp", format!("#pragma once\n#include <string>\nconst std::string text = R\"({helper})\";")),
        ("h.py", format!("text = '''{helper}'''")),
    ] {
        let headers = [(name.to_owned(), stored)].into();
        check_source(
            Source { headers, ..source("a.cl", &format!("#include \"{name}\"\n$K")) },
            &format!("{helper} $K"),
        );
    }
}

#[test]
fn a_kernel_takes_what_it_lacks_from_other_strings() {
    let kernel = "kernel void k(global T *y) { y[0] = one(); }";
    let plain = "typedef int T; T one() { return 1; } kernel void k(global T *y) { y[0] = one(); }";
    let host = format!(
        "a = '{kernel}'\nb = 'T one() {{ return 1; }}'\nc = 'typedef int T;'\nunused = 'int broken( {{'\n\
         shader = '#version 330\\nfloat one() {{ return 2.; }}'"
    );
    check("a.py", &host, plain);

    let choices =
        "one = '#define N 1\\n'\ntwo = '#define N 2\\n'\nbody = 'kernel void k(global int *y) { y[0] = N; }'\n";
    check("a.py", &format!("{choices}build(one + body)"), "$K");
    check_refused("a.py", choices, "uses `N`, which is defined both at line 1 and at line 2");
    check_refused("a.py", &format!("{choices}build(one + body)\nbuild(two + body)"), "defined both");
    check_source(Source { options: "-D N=1".into(), ..source("a.py", choices) }, "$K");

    let switch = "flag = '#define MORE\\n'\nbody = '$K\\n#ifdef MORE\\n$L\\n#endif'\n";
    check("a.py", &format!("{switch}build(flag + body)"), "$K $L");
    check_refused("a.py", switch, "it is not clear whether the host program joins them");
    check_source(Source { options: "-U MORE".into(), ..source("a.py", switch) }, "$K");
}

#[test]
fn separate_programs_never_change_each_other() {
    let first = "a = '#define N 1\\nkernel void k(global int *y) { y[0] = N; }'\n";
    check(
        "a.py",
        &format!("{first}b = '#ifndef N\\n#define N 2\\n#endif\\n{}'", OTHER_KERNEL.replace('2', "N")),
        "$K $L",
    );
    check_refused("a.py", &format!("{first}b = '{}'", OTHER_KERNEL.replace('2', "N")), "pass -D N=VALUE");
    check("a.py", "a = '$K'\nb = '$K'", "$K");

    let repeated = "a = '$K'\nb = 'kernel void k() {}'\nc = '$L'";
    check_refused("a.py", repeated, "lines 1 and 2 belong to separate programs that each have their own `k`");
    check_source(Source { kernel: Some("l".into()), ..source("a.py", repeated) }, "$L");
    let sandbox = Sandbox::with(&[("a.py", &source("", repeated).text)]);
    assert_eq!(sandbox.json(&["predict", "a.py:2"])["kernels"].as_array().unwrap().len(), 1);
    sandbox.run(&["predict", "a.py:9"]).refused("no string with a kernel is at line 9; they start at 1, 2, 3");
    sandbox.run(&["balance", "a.py:1", "--out", "a.py"]).refused("would destroy the input");
    assert_eq!(sandbox.read("a.py"), source("", repeated).text);
}

#[test]
fn a_string_that_the_host_completes_is_never_guessed() {
    let head = "kernel void k(global int *y, int d) { y[0] = 1";
    for (name, host) in [
        ("a.py", format!("s = '{head} %d; }}' % 4")),
        ("a.py", format!("s = '{head} %d; }}'\nbuild(s % 4)")),
        ("a.py", "s = f'kernel void k() {{ {body} }}'".into()),
        ("a.py", format!("s = '{head}' + zeros + '; }}'")),
        ("a.py", "s = Template('$K')".into()),
        ("a.py", "s = '#define N ' + str(n) + '\\nkernel void k(global int *y) { y[0] = N + 1; }'".into()),
        ("a.c", format!("snprintf(s, sizeof(s), \"{head} %d; }}\", 4);")),
        ("a.c", format!("char *s = \"{head}\" ZEROS \"; }}\";")),
        ("a.cpp", format!("s = \"{head}\"; if (big) s += \"0\"; s += \"; }}\";")),
        ("a.rs", "let s = format!(\"kernel void k() {{ {} }}\", body);".into()),
    ] {
        check_refused(name, &host, "the host program completes this string when it runs");
    }
    let program = compile(&source("a.py", "a = Template('$K')\nb = '$L'.replace('int', 'long')")).unwrap();
    let warnings = program.diagnostics.iter().map(|warning| (warning.line, &warning.message[..26])).collect_vec();
    assert_eq!(warnings, [(1, "the host program completes"), (2, "the host program calls `re")]);
    for (name, text) in [("a.py", "print('hello')"), ("a.cpp", "#include <vector>\nint main() {}")] {
        assert!(matches!(compile(&source(name, text)), Err(CompileError::NoKernel)));
    }
}

#[test]
fn positions_are_the_host_files() {
    let host =
        "// é\nchar *s = \"/* é */\\nkernel void k(global int *y) {\\n\"\n\t\"\\ty[0] = 1;\\n y[1] = oops;\\n}\";";
    let error = compile(&source("a.c", host)).err().unwrap();
    let diagnostic = &error.diagnostics()[0];
    let line = host.lines().nth(2).unwrap();
    assert_eq!((diagnostic.line, diagnostic.column as usize), (3, line.find("oops").unwrap() + 1));
    assert_eq!(diagnostic.excerpt.as_deref(), Some(line));

    let host = host.replace("oops", "2");
    let tokens = compile(&source("a.c", &host)).unwrap().tokens;
    for index in 0..tokens.count() {
        let position = tokens.position(index);
        let line = host.lines().nth(position.line as usize - 1).unwrap();
        assert!(line[position.column as usize - 1..].starts_with(tokens.text(index)), "{position:?}");
    }
    check_refused("a.cl", "\n\nR\"(\n#line 70\nkernel void k() { oops; })\"", "a.cl:70:19");
}

#[test]
fn launch_comments_count_inside_a_string_and_above_it() {
    for (name, host) in [
        ("a.cpp", "auto s = R\"(\n// kerncast: global=96\n$K\n)\";"),
        ("a.cpp", "// kerncast: global=96\nauto s = R\"(\nint f() { return 1; }\n$K\n)\";"),
        ("a.c", "char *s = \"$L\\n\"\n// kerncast: global=96\n\"$K\\n\";"),
        ("a.c", "char *s = \"$L\\n\"\n\"// kerncast: global=96\\n\"\n\"$K\\n\";"),
        ("a.cl", "CODE(\n// kerncast: global=96\n$K)"),
        ("a.py", "a = '$L'\n# kerncast: global=96\nb = '$K'"),
    ] {
        let extraction = extract(&source(name, host)).unwrap();
        assert_eq!(extraction.diagnostics, [], "{host}");
        for kernel in extraction.kernels {
            let expected = (kernel.name == "k").then(|| vec![96]);
            assert_eq!(kernel.noted.map(|launch| launch.global), expected, "{host}");
        }
    }
}

#[test]
fn every_command_takes_a_host_file() {
    let quoted = |text: &str| text.lines().map(|line| format!("\"{line}\\n\"")).join("\n");
    let pipeline = "file = 'saxpy.cpp'\n[[steps]]\nkernel = 'saxpy'\nglobal = [1024]\nargs = { n = 1024 }\n[buffers]\nx = {}\ny = {}";
    let sandbox = Sandbox::with(&[
        ("saxpy.cl", SAXPY),
        ("saxpy.cpp", &format!("const char *source = {};\nint main() {{}}", quoted(SAXPY))),
        ("spmv.py", &format!("source = '''{SPMV}'''")),
        ("empty.py", "print(1)"),
        ("pipeline.toml", pipeline),
    ]);
    let first_kernel = |file| sandbox.json(&["predict", file])["kernels"][0].take();
    assert_eq!(first_kernel("saxpy.cpp")["workload"], first_kernel("saxpy.cl")["workload"]);
    let coarsened = |file| sandbox.run(&["coarsen", file, "--factor", "2"]).success();
    assert_eq!(coarsened("saxpy.cpp"), coarsened("saxpy.cl"));
    assert!(sandbox.run(&["explain", "spmv.py"]).success().contains("sum += value[e] * x[column[e]];"));
    sandbox.run(&["graph", "saxpy.cpp"]).success();
    sandbox.run(&["plan", "pipeline.toml"]).success();
    sandbox
        .run(&["balance", "spmv.py", "--schedule", "warp-per-row", "--sizes", "9,9,99", "--out", "new.out"])
        .success();
    assert!(sandbox.read("new.out").contains("spmv"));
    assert!(sandbox.run(&["tune", "saxpy.cpp", "--global", "256"]).success().contains("matches"));
    // A folder is searched only for OpenCL files.
    assert!(!sandbox.run(&["predict", "."]).success().contains("spmv"));
}

#[test]
fn the_editor_reads_quoted_lines_and_helpers_in_other_strings() {
    let sandbox = Sandbox::with(&[]);
    let mut editor = Editor::start(sandbox.command(&["lsp", "--compile-seconds", "100"]), json!({}));
    let file = uri(&sandbox.path("a.c"));
    let text = "char *helpers = \"int one() { return 1; }\";\n\
                char *a = \"kernel void k(global int *y) {\\n\"\n\"y[0] = one(); }\";\nchar *b = \"kernel void k() {}\";";
    editor.open(&file, "c", text);
    assert_eq!(editor.hints(&file).len(), 2);
}

#[test]
fn compiled_kernels_and_archives_are_named() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(SAXPY.as_bytes()).unwrap();
    let mut tar = tar::Builder::new(Vec::new());
    tar.append_data(&mut tar::Header::new_gnu(), "empty.cl", &[][..]).unwrap();
    let files: [(&[u8], &str); 11] = [
        (b"\x03\x02\x23\x07\x00\x00\x01\x00", "this is SPIR-V, not OpenCL C source"),
        (b"BC\xc0\xde\x35\x14\x00\x00", "LLVM bitcode"),
        (b"\x7fELF\x02\x01\x01\x00", "a compiled binary (ELF)"),
        (b"//\n// Generated\n\n.version 8.0\n.target sm_80\n", "PTX assembly"),
        (b"; ModuleID = 'k.cl'\n", "LLVM IR"),
        (b"PK\x03\x04\x14\x00\x00\x00", "an archive (zip)"),
        (b"!<arch>\nk.cl/", "an archive (ar)"),
        (b"\xfd7zXZ\x00\x00", "archive (xz)"),
        (b"\x28\xb5\x2f\xfd\x04\x00", "archive (zstd)"),
        (&gzip.finish().unwrap(), "archive (gzip), not OpenCL C source; unpack it"),
        (&tar.into_inner().unwrap(), "an archive (tar)"),
    ];
    let sandbox = Sandbox::with(&[]);
    let server = Server::start(&sandbox, &[]);
    for (bytes, name) in files {
        sandbox.write("k.cl", bytes);
        sandbox.run(&["predict", "k.cl"]).refused(name);
        let reply = server.post_source("/predict", bytes);
        assert!(reply.status == 422 && reply.text.contains(name), "{}", reply.text);
    }
    assert_eq!(server.post_source("/predict", format!("STRINGIFY({SAXPY})")).status, 200);
    sandbox.write("k.cl", format!("MZ\n{SAXPY}"));
    sandbox.run(&["predict", "k.cl", "-D", "MZ="]).success();
}

#[test]
fn what_is_missing_gets_the_advice_that_fits() {
    let in_kernel = |body: &str| format!("kernel void k(global int *y) {{ {body} }}");
    check_refused(
        "a.cl",
        &in_kernel("y[0] = shade (1);"),
        "'shade'; if another source defines it, pass that source with",
    );
    check_refused("a.cl", &in_kernel("y[0] = SIZE * (1);"), "pass -D SIZE=VALUE");
    check_refused("a.cl", &in_kernel("y[0] = __builtin_amdgcn_readfirstlane(1);"), "builtins are a vendor's feature");
    check_refused("a.cl", "channel int c;\n$K", "FPGA channels are a vendor's feature");
    check_refused("a.cl", &in_kernel("write_channel_intel(y, 1);"), "FPGA channels are");
    check_refused("a.cl", "pipe int p __attribute__((xcl_reqd_pipe_depth(16)));\n$K", "FPGA pipes are");
}
