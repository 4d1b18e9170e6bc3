//! Every way to give a launch means the same, and nothing that the user typed is ignored or misread.

use serde_json::{Value, json};

use crate::editor::{Editor, uri};
use crate::server::Server;
use crate::support::{MATMUL, SAXPY, Sandbox};

const SPMV: &str = include_str!("../../examples/kernels/spmv.cl");
const HALVING: &str = include_str!("../cases/answers/large-argument.cl");
const PIPELINE: &str = "file = 'k.cl'\nbuffers = { x = {}, y = {} }\n[[steps]]\nkernel = 'saxpy'\n";

fn first_kernel(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.json(&[&["predict", "k.cl"], flags].concat())["kernels"][0].take()
}

/// The launch that `predict` answers for, as `[global, local, resident]`.
#[track_caller]
fn check_launch(source: &str, project: &str, flags: &[&str], expected: Value) {
    let sandbox = Sandbox::with(&[("k.cl", source), ("kerncast.toml", project)]);
    let launch = first_kernel(&sandbox, flags)["launch"].take();
    assert_eq!(json!([launch["global"], launch["local"], launch["resident"]]), expected);
}

#[track_caller]
fn check_refused(source: &str, project: &str, flags: &[&str], cause: &str) {
    let sandbox = Sandbox::with(&[("k.cl", source), ("kerncast.toml", project)]);
    let outcome = sandbox.run(&[&["predict", "k.cl"], flags].concat());
    assert!(outcome.status != Some(0) && outcome.stderr.contains(cause), "no `{cause}` in: {}", outcome.stderr);
}

#[test]
fn flags_come_before_a_comment_and_that_before_the_project() {
    let project =
        "launch = { global = [4096], local = [32], resident = true }\n[kernels.saxpy]\nlaunch.global = [2048]";
    let commented = format!("// kerncast: global=1024\n{SAXPY}");
    check_launch(SAXPY, project, &[], json!([[2048], [32], true]));
    check_launch(&commented, project, &[], json!([[1024], [32], true]));
    check_launch(&commented, project, &["--global", "512"], json!([[512], [32], true]));
}

#[test]
fn resident_can_be_turned_off_at_every_level() {
    let project = "launch = { global = [256], resident = true }";
    let copied = json!([[256], [256], false]);
    check_launch(SAXPY, project, &["--no-resident"], copied.clone());
    check_launch(SAXPY, project, &["--resident=false"], copied.clone());
    check_launch(&format!("// kerncast: resident=false\n{SAXPY}"), project, &[], copied.clone());
    check_launch(SAXPY, &format!("{project}\nkernels.saxpy.launch.resident = false"), &[], copied);

    let server = Server::start(&Sandbox::with(&[]), &[]);
    let source = format!("// kerncast: resident\n{SAXPY}");
    let resident = |answer: Value| answer["kernels"][0]["launch"]["resident"].clone();
    assert_eq!(resident(server.post_source("/predict?resident=false", &source).success()), false);
    for (given, expected) in [(json!(false), false), (Value::Null, true)] {
        let request = json!({ "source": source, "launch": { "resident": given, "global": null, "args": null } });
        assert_eq!(resident(server.post_json("/predict", request).success()), expected);
    }
}

#[test]
fn a_comment_counts_without_its_colon_beside_the_signature_and_in_the_body() {
    let body = "y[get_global_id(0)] *= 2;";
    for source in [
        format!("// kerncast global=512\nkernel void k(global float *y) {{ {body} }}"),
        format!("kernel void k(global float *y) {{ // kerncast: global=512\n{body}\n}}"),
        format!("kernel void k(global float *y,\n int n) /* kerncast: global=512 */\n{{ {body} }}"),
        format!("kernel void k(global float *y) {{\n// kerncast: global=512\n{body}\n}}"),
    ] {
        check_launch(&source, "", &[], json!([[512], [256], false]));
    }
}

#[test]
fn an_integer_argument_is_exact_up_to_two_to_the_64() {
    let trips = |kernel: Value| kernel["workload"]["loops"][0]["trips"].clone();
    let sandbox = Sandbox::with(&[("k.cl", HALVING)]);
    assert_eq!(trips(first_kernel(&sandbox, &["--global", "64", "--arg", "n=18446744073709551615"])), 64);
    assert_eq!(trips(first_kernel(&sandbox, &["--global", "64", "--arg", "n=9223372036854775807"])), 63);
    sandbox.run(&["predict", "k.cl", "--arg", "n=18446744073709551616"]).refused("cannot hold 18446744073709551616");
    for value in ["9223372036854775807", "'0x7fffffffffffffff'"] {
        sandbox.write("kerncast.toml", format!("launch.args.n = {value}"));
        assert_eq!(trips(first_kernel(&sandbox, &[])), 63);
    }

    let server = Server::start(&Sandbox::with(&[]), &[]);
    let request = json!({ "source": HALVING, "launch": { "args": { "n": u64::MAX } } });
    assert_eq!(trips(server.post_json("/predict", request).success()["kernels"][0].take()), 64);
    let commented = HALVING.replace("__kernel", "// kerncast: n=0x7fffffffffffffff\n__kernel");
    assert_eq!(trips(server.post_source("/predict", commented).success()["kernels"][0].take()), 63);
}

#[test]
fn commas_between_thousands_are_not_taken_for_dimensions() {
    check_refused(SAXPY, "", &["--global", "1,048,576"], "write 1048576");
    check_refused(SAXPY, "", &["--global", "65,536"], "write 65536");
    check_refused(MATMUL, "", &["--global", "4,194,304"], "write 4194304");
    check_refused(SAXPY, "", &["--local", "1,024"], "write 1024");
    check_refused(&format!("// kerncast: global=262,144\n{SAXPY}"), "", &[], "write 262144");
    check_refused(SAXPY, "kernels.saxpy.launch.global = [16,384]", &[], "write 16384");
    check_launch(MATMUL, "", &["--global", "512,512"], json!([[512, 512], [16, 16], false]));
    check_launch(SAXPY, "", &["--global", "64,512", "--local", "64,1"], json!([[64, 512], [64, 1], false]));

    let kernel = first_kernel(&Sandbox::with(&[("k.cl", SAXPY)]), &["--global", "1024,1024"]);
    assert!(kernel["warnings"].to_string().contains("reads no id in dimension 1"), "{kernel}");
}

#[test]
fn a_value_that_no_kernel_would_use_is_refused() {
    let parts = "kernel void k(global float *y, int2 size, read_only image2d_t picture) { y[size.x] = 1; }";
    check_refused(SAXPY, "", &["--arg", "x=1024"], "`x` is a buffer");
    check_refused(&format!("// kerncast: y=4\n{SAXPY}"), "", &[], "`y` is a buffer");
    check_refused(SAXPY, "kernels.saxpy.launch.args.y = 4", &[], "`y` is a buffer");
    check_refused(parts, "", &["--arg", "size=4"], "size.x, size.y");
    check_refused(parts, "", &["--arg", "picture=4"], "picture.width, picture.height");
    check_refused(SAXPY, "", &["--arg", "n=4", "--arg", "n=8"], "given twice");

    let server = Server::start(&Sandbox::with(&[]), &[]);
    server.post_source("/predict?global=64&global=128", SAXPY).refused(400, "given twice");
    server.post_source("/explain?move_latency=2", SAXPY).refused(400, "needs `clusters`");
    let merged = server.post_source("/predict?global=64&launch=%7B%22resident%22:true%7D", SAXPY).success();
    assert_eq!(merged["kernels"][0]["launch"]["global"], json!([64]));
}

#[test]
fn a_table_that_matches_nothing_is_named() {
    check_refused(SAXPY, "[kernels.saxpi]\ndevice = 'gpu'", &[], "did you mean `saxpy`?");
    check_refused(SAXPY, "launch.args.nn = 4", &[], "did you mean `n`?");
    check_refused(SAXPY, "[files.\"nope\"]\noptions = '-DA'", &[], "[files.\"nope\"] names no file");

    let project = "[kernels.matmul]\ndevice = 'gpu'\n[kernels.removed]\ndevice = 'gpu'";
    let sandbox = Sandbox::with(&[("k.cl", SAXPY), ("other/m.cl", MATMUL), ("kerncast.toml", project)]);
    let diagnostics = sandbox.json(&["predict", "k.cl"])["diagnostics"].take();
    assert_eq!(diagnostics.as_array().unwrap().len(), 1);
    assert_eq!(diagnostics[0]["line"], 3);
    assert_eq!(sandbox.run(&["predict", "."]).stderr.matches("has a kernel `removed`").count(), 1);
}

#[test]
fn a_files_table_matches_however_its_path_is_spelled() {
    let project = "[files.\"lib/../link\"]\noptions = '-DT=float'";
    let source = "kernel void k(global T *y) { y[0] = 1; }";
    let sandbox = Sandbox::with(&[("real/k.cl", source), ("lib/.keep", ""), ("kerncast.toml", project)]);
    std::os::unix::fs::symlink("real", sandbox.path("link")).unwrap();
    sandbox.run(&["predict", "real/k.cl"]).success();
}

#[test]
fn plan_takes_the_launch_and_the_pin_that_predict_does() {
    let spelled_out =
        Sandbox::with(&[("k.cl", SAXPY), ("p.toml", &format!("{PIPELINE}global = [4096]\nargs.n = 4000"))]);
    let project = "[kernels.saxpy]\nlaunch = { global = [4096], args = { n = 4000 } }";
    let from_project = Sandbox::with(&[("k.cl", SAXPY), ("p.toml", PIPELINE), ("kerncast.toml", project)]);
    let plan = from_project.json(&["plan", "p.toml"]);
    assert_eq!(plan, spelled_out.json(&["plan", "p.toml"]));
    assert_eq!(plan["tasks"][0]["device"], "cpu");

    from_project.write("kerncast.toml", format!("{project}\ndevice = 'gpu'"));
    assert_eq!(from_project.json(&["plan", "p.toml"])["tasks"][0]["device"], "gpu");
}

#[test]
fn a_step_refuses_what_the_plan_would_ignore() {
    for (step, cause) in [
        ("globl = [1]", "unknown field `globl`"),
        ("resident = true", "the plan decides what is copied"),
        ("trips = { 3 = 8 }", "no loop that depends on data"),
        ("[[steps]]\nseconds.cpu = 1\nglobal = [4]", "but no `kernel`"),
    ] {
        let sandbox = Sandbox::with(&[("k.cl", SAXPY), ("p.toml", &format!("{PIPELINE}{step}"))]);
        sandbox.run(&["plan", "p.toml"]).refused(cause);
    }
}

#[test]
fn a_flag_that_the_command_would_ignore_is_refused() {
    let sandbox = Sandbox::with(&[("k.cl", SAXPY), ("p.toml", PIPELINE), ("rows.txt", "1\n2\n")]);
    for arguments in [
        &["plan", "p.toml", "--device", "0"][..],
        &["balance", "--matrix", "rows.txt", "--global", "64"],
        &["calibrate", "--clpeak", "rows.txt", "--quick"],
    ] {
        assert_eq!(sandbox.run(arguments).status, Some(2), "{arguments:?}");
    }
    sandbox.run(&["measure", "--global", "64"]).refused("a file of your own");
    sandbox.run(&["graph", "k.cl", "--json", "--format", "dot"]).refused("different output");
    assert!(sandbox.run(&["graph", "k.cl", "--global", "64"]).stderr.contains("is not used"));
}

#[test]
fn a_manifest_takes_flags_and_names_only_real_kernels() {
    let manifest = "[[kernel]]\nname = 'saxpy'\nlaunches = [{ global = [256], local = [64], args = { n = 256 } }]";
    let sandbox = Sandbox::with(&[("k.cl", SAXPY), ("k.toml", manifest)]);
    sandbox.run(&["measure", "k.cl", "--no-coarsening", "--arg", "n=100"]).success();
    let row: Value = serde_json::from_str(sandbox.read("measurements.jsonl").lines().last().unwrap()).unwrap();
    assert_eq!(json!([row["global"], row["args"]["n"]]), json!([[256], 100]));

    sandbox.write("k.toml", manifest.replace("saxpy", "saxpi"));
    sandbox.run(&["measure", "k.cl"]).refused("there is no kernel `saxpi`");
}

#[test]
fn the_service_balances_as_the_command_does() {
    let edges = "a,b,c\n9,1,2\n9,1,3\n9,2,3\n";
    let sandbox = Sandbox::with(&[("k.cl", SPMV), ("edges.csv", edges)]);
    let server = Server::start(&sandbox, &[]);
    let flags = ["balance", "k.cl", "--matrix", "edges.csv", "--matrix-columns", "b,c", "--schedule", "warp-per-row"];
    let request = json!({ "source": SPMV, "matrix": edges, "matrix_columns": "b,c" });
    let answer = server.post_json("/balance?schedule=warp-per-row", request.clone()).success();
    assert_eq!(answer, sandbox.json(&flags));
    assert_eq!(answer["matrix"]["longest_row"], 2);
    assert!(server.post_json("/balance?format=svg", request.clone()).text.starts_with("<svg"));
    assert!(server.post_json("/predict", request).text.contains("a list of edges"));

    let by_sizes = server.post_source("/balance?sizes=100000,100000,9000000", "").success();
    assert_eq!(by_sizes, sandbox.json(&["balance", "--sizes", "100000,100000,9000000"]));
    server.post_json("/balance", json!({ "matrix": edges })).refused(400, "`matrix_columns`");
    server.post_source("/balance", SAXPY).refused(422, "cannot balance");
    server.post_source("/balance?warp=0", SPMV).refused(400, "from 1 to 1024");
    server.post_source("/balance", "").refused(400, "give a kernel");
}

/// `expected` has a part of each warning's message.
#[track_caller]
fn check_warnings(files: &[(&str, &str)], flags: &[&str], expected: &[&str]) {
    let diagnostics = Sandbox::with(files).json(&[&["predict", "k.cl"], flags].concat())["diagnostics"].take();
    let messages: Vec<_> = diagnostics.as_array().unwrap().iter().map(|one| one["message"].to_string()).collect();
    let are_expected = messages.iter().zip(expected).all(|(message, part)| message.contains(part));
    assert!(messages.len() == expected.len() && are_expected, "{files:?}: {messages:?}");
}

#[test]
fn a_step_has_the_project_that_is_nearest_to_its_file() {
    let project = "options = '-DT=float'\n[kernels.saxpy]\ndevice = 'gpu'\nlaunch.global = [4096]";
    let source = SAXPY.replace("float", "T");
    let beside = Sandbox::with(&[("k.cl", &source), ("p.toml", PIPELINE), ("kerncast.toml", project)]);
    let below = Sandbox::with(&[
        ("sub/k.cl", &source),
        ("sub/kerncast.toml", project),
        ("p.toml", &PIPELINE.replace("k.cl", "sub/k.cl")),
        ("kerncast.toml", "launch.global = [64]"),
    ]);
    assert_eq!(below.json(&["plan", "p.toml"]), beside.json(&["plan", "p.toml"]));
    below.run(&["plan", "p.toml", "--gantt", "sub/kerncast.toml"]).refused("would destroy the input");
}

#[test]
fn only_a_comment_in_a_branch_that_is_compiled_counts() {
    let either = "#ifdef BIG\n// kerncast: global=4096\n#else\n// kerncast: global=1024\n#endif\n";
    let never = "#if 0 // kerncast: resident\n// kerncast: local=8\n#endif\n";
    for top in ["", "#ifdef cl_khr_fp64\n#endif\n"] {
        let source = format!("{top}{either}{never}{SAXPY}");
        check_launch(&source, "", &[], json!([[1024], [256], false]));
        check_launch(&source, "", &["-DBIG"], json!([[4096], [256], false]));
    }
    // The second reading of this header skips what the first compiled.
    let header = format!("#define A\n#ifndef ONCE\n#define ONCE\n// kerncast: global=512\n{SAXPY}\n#endif\n");
    let sandbox = Sandbox::with(&[("k.cl", "#include \"k.h\"\n#include \"k.h\"\n"), ("k.h", &header)]);
    assert_eq!(first_kernel(&sandbox, &[])["launch"]["global"], json!([512]));
}

#[test]
fn a_comment_may_go_on_below_and_have_another_notation() {
    for comment in [
        "// kerncast: global=1024\n//   local=64 resident",
        "// kerncast:\n//   global=1024\n//   local = 64\n//   resident",
        "/* Adds.\n * kerncast: global=1024\n * local=64 resident\n */",
        "// kerncast - global=1024 local=64 resident",
        "// kerncast global 1024 local 64 resident",
        "// kerncast --global 1024 --local=64 --arg n=9 --resident",
        "// kerncast(global=1024, local=64, resident)",
    ] {
        check_launch(&format!("{comment}\n{SAXPY}"), "", &[], json!([[1024], [64], true]));
    }
    for (comment, warnings) in [
        ("// kerncast: global=1024\n// y = a*x + y\n// n = 4", &[][..]),
        ("// kerncast: global=1024\n// n = number of elements", &[]),
        ("// kerncast: global=1024\n// resident data is faster", &[]),
        ("// kerncast global memory is slow\n// kerncast predict k.cl --global 4", &[]),
        ("// kerncast: global=1024\n// global=2048", &["given twice"]),
        ("// kerncast: global=1024\n// local=64 as the host does", &["is not used"]),
    ] {
        check_warnings(&[("k.cl", &format!("{comment}\n{SAXPY}"))], &[], warnings);
    }
}

#[test]
fn a_kernel_that_a_macro_names_may_have_a_table() {
    let blur = "#define BLUR(S) kernel void blur_##S(global float *y, int r) { y[r] = 1; }\nBLUR(h)\nBLUR(v)\n";
    let project = "[kernels.blur_h]\ndevice = 'gpu'";
    check_warnings(&[("k.cl", blur), ("kerncast.toml", project)], &["--kernel", "blur_v"], &[]);
    check_warnings(
        &[("k.cl", SAXPY), ("b.cl", blur), ("kerncast.toml", &format!("launch.args.r = 1\n{project}"))],
        &[],
        &[],
    );
    check_refused(blur, "[kernels.blur_x]\ndevice = 'gpu'", &[], "did you mean");
}

#[test]
fn a_shared_setting_that_no_kernel_has_a_use_for_is_named() {
    for (project, warnings) in [
        ("launch.args.y = 5", &["scalar argument `y`"][..]),
        ("launch.args.i = 4", &["scalar argument `i`"]),
        ("kernels.sum.device = 'gpu'", &["kernel `sum`"]),
        ("launch.trips.4 = 10", &["at line 4"]),
        ("launch.shares.3 = 0.5", &["at line 3"]),
        ("launch.trips.7 = 10\nkernels.spmv.device = 'gpu'", &[]),
    ] {
        check_warnings(&[("k.cl", SAXPY), ("spmv.cl", SPMV), ("kerncast.toml", project)], &[], warnings);
    }
    check_warnings(&[("k.cl", SPMV), ("saxpy.cl", SAXPY), ("kerncast.toml", "launch.args.a = 2")], &[], &[]);

    let sandbox = Sandbox::with(&[("k.cl", SAXPY), ("m.cl", MATMUL), ("kerncast.toml", "launch.global = [512,512]")]);
    sandbox.run(&["predict", "."]).success();
    sandbox.write("kerncast.toml", "launch.global = [16,777,216]");
    sandbox.run(&["predict", "k.cl"]).refused("write 16777216");
}

#[test]
fn every_command_shows_what_is_not_used() {
    let stray = "// kerncast: global=64\nvoid helper(void) {}\n";
    let source = format!("{stray}{SAXPY}");
    let sandbox = Sandbox::with(&[
        ("k.cl", &source),
        ("spmv.cl", &format!("{stray}{SPMV}")),
        ("p.toml", PIPELINE),
        ("kerncast.toml", "launch.global = [256]\nkernels.removed.device = 'gpu'"),
    ]);
    let has_both = |text: &str| text.contains("stands above no kernel") && text.contains("has a kernel `removed`");
    for line in [
        "plan p.toml",
        "coarsen k.cl --factor 2",
        "balance spmv.cl",
        "graph k.cl --format dot",
        "tune k.cl --trials 1",
        "measure k.cl --no-coarsening",
    ] {
        let outcome = sandbox.run(&line.split(' ').collect::<Vec<_>>());
        assert!(outcome.status == Some(0) && has_both(&outcome.stderr), "{line}: {}", outcome.stderr);
    }

    let server = Server::start(&Sandbox::with(&[]), &[]);
    assert_eq!(server.post_source("/coarsen?factor=2", &source).success()["diagnostics"][0]["line"], 1);

    let document = uri(&sandbox.path("k.cl"));
    let mut editor = Editor::start(sandbox.command(&["lsp"]), json!({}));
    editor.open(&document, "opencl", &source);
    editor.hints(&document);
    assert!(has_both(&format!("{:?}", editor.diagnostics[&document])));
}

#[test]
fn a_data_size_without_a_global_size_holds_for_any_and_a_matrix_comes_before_a_comment() {
    let answer = |source: &str, flags: &[&str]| {
        let kernel = first_kernel(&Sandbox::with(&[("k.cl", source), ("rows.txt", "1\n200\n")]), flags);
        json!([kernel["launch"], kernel["mapping"], kernel["workload"]])
    };
    let commented =
        |comment: &str, source: &str| format!("/* kerncast: {comment} */ {}", source.replace("// A", "\n//"));
    let flags = ["--global", "4096"];
    let sized = answer(SAXPY, &["--global", "4096", "--data-bytes", "8"]);
    assert_ne!(sized, answer(SAXPY, &flags));
    assert_eq!(answer(&commented("data_bytes=8", SAXPY), &flags), sized);
    assert_eq!(answer(&commented("global=64 data_bytes=8", SAXPY), &flags), answer(SAXPY, &flags));

    let trips = |flags: &[&str]| answer(&commented("trips=8=7", SPMV), flags)[2]["loops"][0]["trips"].take();
    assert_eq!(trips(&[]), 7);
    assert_ne!(trips(&["--matrix", "rows.txt"]), 7);
    assert_eq!(trips(&["--matrix", "rows.txt", "--trips", "8=9"]), 9);
}

#[test]
fn a_number_or_a_key_that_could_mean_two_things_is_refused() {
    check_refused(SAXPY, "", &["--arg", "n=1.000"], "point between its thousands");
    check_launch(SAXPY, "", &["--arg", "a=1.000", "--global", "256"], json!([[256], [256], false]));
    check_refused(SAXPY, "", &["--global", "512x512"], "the one size 262144");

    let server = Server::start(&Sandbox::with(&[]), &[]);
    let request = format!(r#"{{"source": {}, "launch": {{"args": {{"n": 5, "n": 6}}}}}}"#, json!(SAXPY));
    server.post("/batch", "application/json", format!(r#"{{"requests": [{request}]}}"#)).refused(400, "given twice");
    server.post("/predict", "application/json", request).refused(400, "`n` is given twice");
}

#[test]
fn a_plan_names_a_buffer_that_no_step_uses() {
    let sandbox = Sandbox::with(&[("k.cl", SAXPY), ("p.toml", &PIPELINE.replace("y = {}", "y = {}, z = {}"))]);
    let assumptions = sandbox.json(&["plan", "p.toml"])["assumptions"].to_string();
    assert_eq!(assumptions.matches("no step uses").count(), 1);
    assert!(assumptions.contains("no step uses the buffer `z`"));
}

#[test]
fn any_kind_of_space_in_a_platforms_names_is_a_space() {
    let platform = kerncast::Platform::default();
    let name = &platform.target().name;
    let pasted = platform.to_toml().replace(name, &name.replace(' ', "\u{a0}"));
    assert_ne!(pasted, platform.to_toml());
    assert_eq!(kerncast::Platform::from_toml(&pasted).unwrap(), platform);
}

#[test]
fn a_guessed_group_divides_the_launch_and_is_not_tiny() {
    #[track_caller]
    fn check(declarations: &str, global: &[u64], expected: [u64; 3]) {
        let text = format!(
            "kernel void k(global float *y) {{
                float value = 1;
                {declarations}
                y[get_global_id(1) * get_global_size(0) + get_global_id(0)] = value;
            }}"
        );
        let summary = crate::support::kernel(&text).summary;
        let launch = crate::support::launch(global, &[], &[]);
        assert_eq!(kerncast::internals::workload::FullLaunch::new(&summary, &launch).local, expected);
    }
    check("", &[1920, 1080], [16, 15, 1]);
    check("", &[1000, 1000], [10, 10, 1]);
    check("", &[4, 4], [4, 4, 1]);
    check("", &[1925, 1282], [175, 1, 1]);
    check("", &[1 << 20, 1], [256, 1, 1]);
    check("", &[2, 4096], [2, 128, 1]);
    check("", &[1021, 1024, 1], [1, 256, 1]);
    let tile = "local float tile[16]; tile[get_local_id(0)] = y[0]; barrier(CLK_LOCAL_MEM_FENCE); value = tile[0];";
    check(tile, &[1925, 1282], [11, 2, 1]);
}
