//! The commands, as a user runs them.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{MATMUL, Outcome, SAXPY, Sandbox};

#[test]
fn predict_answers_in_words_and_in_json() {
    let sandbox = Sandbox::with(&[("saxpy.cl", SAXPY)]);
    let arguments = ["predict", "saxpy.cl", "--global", "1048576", "--local", "256", "--arg", "n=1000000"];
    let arguments = [&arguments[..], &["--platform", "gtx970"]].concat();
    let text = sandbox.run(&arguments).success();
    assert!(
        ["NVIDIA GTX 970", "saxpy  saxpy.cl:1", "2 Mflop, 8 MB read, 4 MB written"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    let answer = sandbox.json(&arguments);
    let kernel = &answer["kernels"][0];
    assert_eq!(answer["platform"], json!({ "name": "gtx970", "cpu": "Intel Core i7-3820", "gpu": "NVIDIA GTX 970" }));
    assert_eq!((&kernel["workload"]["flops"], &kernel["assumptions"]), (&json!(2_000_000), &json!([])));
    assert_eq!(kernel["mapping"]["learned_on"], "gtx970");
    let resident = sandbox.json(&[&arguments[..], &["--resident"]].concat());
    assert_eq!(resident["kernels"][0]["coarsening"]["learned_on"], "kepler");
    assert_eq!(kernel["coarsening"]["speedups"].as_object().unwrap().len(), 6);
}

#[test]
fn a_dash_reads_standard_input() {
    let sandbox = Sandbox::with(&[]);
    let mut child = sandbox.command(&["predict", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(SAXPY.as_bytes()).unwrap();
    assert!(Outcome::from(child.wait_with_output().unwrap()).success().contains("argument n = "));
}

#[test]
fn the_exit_status_says_whose_fault_it_is() {
    let sandbox = Sandbox::with(&[("saxpy.cl", SAXPY), ("broken.cl", "kernel void k() {\n  /* é */ nope; }")]);
    assert_eq!(sandbox.run(&["predict", "saxpy.cl", "--global", "many"]).status, Some(2));
    sandbox.run(&["predict", "absent.cl"]).refused("absent.cl: No such file");
    sandbox.run(&["predict", "saxpy.cl", "--arg", "m=1"]).refused("unknown argument `m`");
    sandbox.run(&["predict", "saxpy.cl", "--kernel", "daxpy"]).refused("the kernels are saxpy");
    sandbox.run(&["predict", "saxpy.cl", "--platform", "voodoo"]).refused("unknown platform `voodoo`");
    sandbox.run(&["predict", "saxpy.cl", "--model", "."]).refused("manifest.json");
    let broken = sandbox.run(&["predict", "broken.cl", "--json"]);
    broken.refused("-D nope=VALUE");
    let failure: Value = serde_json::from_str(&broken.stdout).unwrap();
    let at = &failure["diagnostics"][0];
    assert_eq!(
        (&at["file"], &at["line"], &at["column"], failure.get("kernels")),
        (&json!("broken.cl"), &json!(2), &json!(11), None)
    );
}

#[test]
fn one_bad_file_does_not_stop_a_folder() {
    let sandbox = Sandbox::with(&[
        ("k/a.cl", "kernel void"),
        ("k/b/saxpy.cl", SAXPY),
        ("k/helpers.cl", "int one() { return 1; }"),
        ("k/m.cl", MATMUL),
    ]);
    let outcome = sandbox.run(&["predict", "k", "--arg", "a=2", "--json"]);
    outcome.refused("k/a.cl");
    let answers: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    let answers: Vec<_> = answers
        .iter()
        .map(|answer| (answer["file"].as_str().unwrap(), answer["kernels"][0]["name"].as_str()))
        .collect();
    assert_eq!(answers, [("k/a.cl", None), ("k/b/saxpy.cl", Some("saxpy")), ("k/m.cl", Some("matmul"))]);
}

#[test]
fn explain_finds_the_hot_line_the_bottleneck_and_the_break_even_size() {
    let sandbox = Sandbox::with(&[("m.cl", MATMUL), ("s.cl", SAXPY)]);
    assert!(sandbox.run(&["explain", "m.cl", "--global", "512,512"]).success().contains("^ 512 trips, assumed"));
    let kernel = sandbox.json(&["explain", "m.cl", "--global", "512,512", "--arg", "n=512"])["kernels"][0].take();
    let lines = kernel["lines"].as_array().unwrap();
    assert!((lines.iter().map(|line| line["gpu"].as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 0.01);
    assert!(lines.iter().any(|line| line["line"] == 10 && line["gpu"].as_f64() > Some(0.5)));
    assert!((kernel["arithmetic_intensity"].as_f64().unwrap() - 0.25).abs() < 0.001);

    let on_gtx970 = ["m.cl", "--platform", "gtx970", "--resident", "--local", "16,16", "--global"];
    let answer = |command: &str, size: u64| {
        let global = format!("{size},{size}");
        sandbox.json(&[&[command], &on_gtx970[..], &[&global]].concat())["kernels"][0].take()
    };
    let above = answer("explain", 512)["break_even"]["resident"]["global"][0].as_u64().unwrap();
    let device = |size: u64| answer("predict", size)["mapping"]["device"].take();
    assert_eq!([device(above - 16), device(above + 16)], ["cpu", "gpu"]);

    let bottleneck =
        |flags: &[&str]| sandbox.json(&[&["explain"], flags].concat())["kernels"][0]["gpu"]["bottleneck"].take();
    assert_eq!(bottleneck(&["s.cl"]), "transfer");
    assert_eq!(bottleneck(&["s.cl", "--resident"]), "memory");
    assert_eq!(bottleneck(&["s.cl", "--resident", "--global", "64"]), "launch");
    assert_eq!(bottleneck(&["m.cl", "--resident", "--global", "4,4", "--arg", "n=9999"]), "parallelism");
}

#[test]
fn graph_prints_json_and_dot() {
    let sandbox = Sandbox::with(&[("s.cl", SAXPY)]);
    for view in ["ast", "ir"] {
        let graph = sandbox.json(&["graph", "s.cl", "--view", view])["kernels"][0].take();
        let (nodes, edges) = (graph["nodes"].as_array().unwrap(), graph["edges"].as_array().unwrap());
        assert!(nodes.iter().all(|node| (1..=6).contains(&node["line"].as_u64().unwrap())));
        let dot = sandbox.run(&["graph", "s.cl", "--view", view, "--format", "dot"]).success();
        assert!(dot.starts_with("digraph \"saxpy\" {") && dot.matches(" -> ").count() == edges.len());
    }
}

#[test]
fn a_printed_platform_can_be_edited_and_used() {
    let sandbox = Sandbox::with(&[("s.cl", SAXPY)]);
    assert!(sandbox.run(&["platforms"]).success().contains("rtx-2080-ti"));
    let seconds = |platform| {
        sandbox.json(&["predict", "s.cl", "--platform", platform])["kernels"][0]["workload"]["seconds"]["gpu"]
            .as_f64()
            .unwrap()
    };
    sandbox.write("same.toml", sandbox.run(&["platforms", "v100"]).success());
    assert_eq!(seconds("same.toml"), seconds("v100"));
    let mut platform = kerncast::Platform::named("v100").unwrap();
    platform.gpu.as_mut().unwrap().launch_seconds = 1.0;
    sandbox.write("slow.toml", platform.to_toml());
    assert!(seconds("slow.toml") >= 1.0);
}

#[test]
fn several_platforms_stand_side_by_side() {
    let sandbox = Sandbox::with(&[("k/saxpy.cl", SAXPY), ("k/helpers.cl", "int one() { return 1; }")]);
    let launch = ["--global", "1048576", "--local", "2048"];
    let platforms = ["--platform", "h100", "--platform", "7950x"];
    let answers = sandbox.json(&[&["predict", "k"], &launch[..], &platforms].concat());
    assert_eq!(answers.as_array().unwrap().len(), 2);
    for (index, name) in ["h100", "7950x"].into_iter().enumerate() {
        let alone = sandbox.json(&[&["predict", "k/saxpy.cl", "--platform", name], &launch[..]].concat());
        assert_eq!([&answers[index]["platform"], &answers[index]["kernels"]], [&alone["platform"], &alone["kernels"]]);
    }

    let mut from_pipe = sandbox.command(&[&["predict", "-"], &launch[..], &platforms].concat());
    from_pipe.stdin(std::fs::File::open(sandbox.path("k/saxpy.cl")).unwrap());
    let printed = crate::support::Outcome::from(from_pipe.output().unwrap()).success();
    let row = |device| printed.lines().find(|line| line.starts_with('|') && line.contains(device)).unwrap();
    assert!(row("H100").contains("cannot run it") && row("7950X").contains(" to "), "{printed}");
    assert_eq!(printed.matches("argument n = ").count(), 1, "{printed}");
    let pairs =
        sandbox.run(&["predict", "k/saxpy.cl", "--platform", "5800x+h100", "--platform", "7950x+h100"]).success();
    assert!(pairs.contains("5800x+h100") && pairs.contains("7950x+h100"), "{pairs}");
    sandbox.run(&["predict", "k/saxpy.cl", "--platform", "h100", "--platform", "h1000x"]).refused("h1000x");
}
