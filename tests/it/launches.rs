//! Every way to give a launch means the same, and nothing that the user typed is ignored or misread.

use serde_json::{Value, json};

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
