//! `plan`, judged by checks that share no code with it.

use std::collections::HashMap;

use itertools::{Itertools, iproduct};
use kerncast::internals::plan::task_graph::TaskGraph;
use kerncast::internals::plan::{Schedule, Slot};
use kerncast::internals::system::deadline::Deadline;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::server::Server;
use crate::support::{MATMUL, Outcome, Sandbox, public_data, say};
use crate::task_graphs::{Judge, KINDS, Placed, generate};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pipelines");

/// Checks every schedule, and gives the plan's length.
fn planned(graph: &TaskGraph, judge: &Judge) -> f64 {
    let comparison = kerncast::internals::plan::pipeline::plan_graph(graph, &Deadline::NONE).unwrap();
    for Schedule { makespan, slots, .. } in
        [&comparison.plan].into_iter().chain(&comparison.others).map(|one| &one.schedule)
    {
        let slots = slots.iter().map(|&Slot { device, start, finish }| (device, start, finish)).collect_vec();
        assert_eq!(judge.check(&slots, *makespan), Ok(()));
    }
    comparison.plan.schedule.makespan
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().unwrap().iter()
}

fn alternative<'a>(plan: &'a Value, name: &str) -> &'a Value {
    list(&plan["alternatives"]).find(|other| other["name"] == name).unwrap()
}

#[test]
fn random_graphs_get_sound_schedules_that_beat_heft() {
    let graphs = iproduct!(KINDS, 100..106).map(|(kind, seed)| generate(kind, 40, seed));
    let ratios = graphs.map(|graph| planned(&graph, &Judge::new(&graph)) / Judge::new(&graph).heft()).collect_vec();
    assert!(ratios.iter().all(|&ratio| ratio <= 1.0 + 1e-9) && geometric_mean(&ratios) <= 0.98, "{ratios:?}");
}

#[test]
fn small_graphs_are_as_short_as_an_exhaustive_search_finds() {
    let graphs = iproduct!(KINDS, 200..204)
        .map(|(kind, seed)| generate(kind, 10, seed))
        .filter(|graph| graph.task_graph.tasks.len() <= 12);
    let ratio =
        |graph: TaskGraph| planned(&graph, &Judge::new(&graph)) / Judge::new(&graph).optimum(Judge::new(&graph).heft());
    let ratios = graphs.map(ratio).collect_vec();
    assert!(
        ratios.len() >= 24 && ratios.iter().all(|&ratio| ratio >= 1.0 - 1e-9) && geometric_mean(&ratios) <= 1.01,
        "{ratios:?}"
    );
}

#[test]
fn the_judge_rejects_each_kind_of_fault() {
    let mut graph = generate("stencil", 4, 0);
    graph.task_graph.tasks.iter_mut().for_each(|task| task.cost = 1.0);
    let check = |schedule: [Placed; 4]| Judge::new(&graph).check(&schedule, 4.0).err().unwrap_or_default();
    let sound = [0.0, 1.0, 2.0, 3.0].map(|start| (0, start, start + 1.0));
    assert_eq!(check(sound), "");
    assert!(check([sound[0], sound[1], sound[1], sound[3]]).contains("overlaps"));
    assert!(check([sound[0], (1, 1.0, 2.0), sound[2], sound[3]]).contains("inputs"));
    assert!(check([sound[0], sound[1], sound[2], (0, 3.5, 4.0)]).contains("length"));
}

#[test]
fn the_public_graphs_are_planned_from_the_command_line() {
    let Some(data) = public_data() else { return };
    let (sandbox, mut ratios) = (Sandbox::with(&[]), Vec::new());
    for path in std::fs::read_dir(data.join("task-graphs")).unwrap().map(|entry| entry.unwrap().path()) {
        let (judge, plan) = (
            Judge::new(&serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap()),
            sandbox.json(&["plan", path.to_str().unwrap()]),
        );
        let placed = list(&plan["tasks"]).zip(&judge.tasks).map(|(task, name)| {
            assert_eq!(task["name"], **name);
            (
                judge.devices.iter().position(|device| task["device"] == **device).unwrap(),
                number(&task["start"]),
                number(&task["finish"]),
            )
        });
        assert_eq!(judge.check(&placed.collect_vec(), number(&plan["makespan"])), Ok(()));
        ratios.push(number(&plan["makespan"]) / judge.heft());
    }
    say(&format!("public task graphs: {:.4} of HEFT", geometric_mean(&ratios)));
    assert!(ratios.iter().all(|&ratio| ratio <= 1.0 + 1e-9), "{ratios:?}");
}

/// Replays the plan: each step must find what the program's order gives it in its own device's memory.
fn check_pipeline(pipeline: &Value, plan: &Value) {
    let (steps, slack) = (list(&pipeline["steps"]).collect_vec(), 1e-9 * number(&plan["makespan"]));
    let memory = |task: &Value| task["device"].as_str().unwrap().replace("cpu1", "host").replace("cpu2", "host");
    let span = |event: &Value| (number(&event["start"]), number(&event["finish"]));
    // When a version that came to be in one memory is in another. The copies of a buffer are told apart by their times.
    let arrives = |buffer: &Value, (home, made): &(String, f64), to: &str| {
        let hop = |from: &str, to: &str, after: f64| {
            let copies = list(&plan["transfers"])
                .filter(|copy| copy["data"] == *buffer && copy["from"] == from && copy["to"] == to);
            let ends = copies.map(span).filter(|copy| copy.0 + slack >= after).map(|copy| copy.1);
            if from == to { after } else { ends.fold(f64::INFINITY, f64::min) }
        };
        if home == to { *made } else { hop("host", to, hop(home, "host", *made)) }
    };
    let (mut versions, mut read) = (HashMap::<&Value, (String, f64)>::new(), Vec::new());
    for (task, step) in list(&plan["tasks"]).zip(steps.iter().cycle()) {
        let (start, finish) = span(task);
        let group = task["device"].as_str().unwrap().trim_end_matches(['1', '2']);
        assert!(
            (finish - start - number(&step["seconds"][group])).abs() <= slack
                && step["device"].as_str().is_none_or(|pin| pin == group)
        );
        for buffer in list(&step["reads"]) {
            let version = versions.entry(buffer).or_insert(("host".into(), 0.0));
            assert!(arrives(buffer, version, &memory(task)) <= start + slack, "{task} lacks {buffer}");
            read.push((buffer, version.1.to_bits(), memory(task)));
        }
        versions.extend(list(&step["writes"]).map(|buffer| (buffer, (memory(task), finish))));
    }
    assert!(versions.iter().all(|(buffer, last)| arrives(buffer, last, "host") <= number(&plan["makespan"]) + slack));
    let inward = list(&plan["transfers"]).filter(|copy| copy["to"] != "host").count();
    assert!(
        inward <= read.iter().unique().filter(|(_, _, memory)| memory != "host").count(),
        "something is copied twice"
    );
    let on_devices = list(&plan["tasks"]).map(|task| (task["device"].to_string(), span(task)));
    let on_links = list(&plan["transfers"]).map(|copy| (format!("{} {}", copy["from"], copy["to"]), span(copy)));
    for (earlier, later) in on_devices.chain(on_links).sorted_by(|a, b| a.partial_cmp(b).unwrap()).tuple_windows() {
        assert!(earlier.0 != later.0 || earlier.1.1 <= later.1.0 + slack, "{earlier:?} overlaps {later:?}");
    }
    assert!(list(&plan["alternatives"]).all(|other| number(&other["makespan"]) + slack >= number(&plan["makespan"])));
}

#[test]
fn random_pipelines_get_sound_plans_over_http() {
    let server = Server::start(&Sandbox::with(&[]), &[]);
    for seed in 0..24 {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed);
        let buffers: serde_json::Map<_, _> = (0..5)
            .map(|buffer| (format!("b{buffer}"), json!({ "bytes": random.random_range(1e4..1e7), "end": "host" })))
            .collect();
        let step = |_| {
            let [reads, writes] = [3, 2].map(|most| {
                (0..random.random_range(1..=most))
                    .map(|_| format!("b{}", random.random_range(0..5)))
                    .unique()
                    .collect_vec()
            });
            let seconds = json!({ "cpu": random.random_range(1e-4..9e-3), "gpu": random.random_range(1e-4..3e-3) });
            json!({ "reads": reads, "writes": writes, "seconds": seconds, "device": random.random_bool(0.2).then_some("cpu") })
        };
        let devices = [json!({ "name": "cpu", "count": 2, "cores": 1 }), json!({ "name": "gpu", "count": 2 })];
        let pipeline = json!({ "repeat": 1 + seed % 3, "devices": devices, "buffers": buffers, "steps": (0..6).map(step).collect_vec() });
        check_pipeline(&pipeline, &server.post_json("/plan", pipeline.clone()).success());
    }
    let inline = format!(
        "file = 'a.cl'\nsources.'a.cl' = '''{MATMUL}'''\nbuffers = {{ a = {{}}, b = {{}}, c = {{}} }}\n[[steps]]\nname = '<b>&'\nkernel = 'matmul'\nglobal = [512, 512]"
    );
    let copies = server.post_source("/plan", &inline).success()["transfers"].clone();
    assert_eq!(
        list(&copies).map(|copy| format!("{} {}", copy["data"], copy["bytes"])).sorted().join(" "),
        r#""a" 1048576 "b" 1048576 "c" 1048576"#
    );
    let chart = server.post_source("/plan?format=svg", &inline).text;
    assert!(chart.starts_with("<svg") && chart.contains("&lt;b&gt;&amp;") && !chart.contains("<b>"), "{chart}");
    server
        .post_source("/plan", inline.replace("file = 'a.cl'", "file = 'b.cl'"))
        .refused(400, "send `b.cl` in `sources`");
}

#[test]
fn a_write_waits_for_readers_and_a_partial_one_takes_the_old_contents() {
    let kernels = "kernel void half_of(global float *x) { x[get_global_id(0)] = 1; }";
    let pipeline = "file = 'k.cl'\nbuffers.x = { bytes = 8192, start = 'host' }\n[[steps]]\nreads = ['x']\nseconds.cpu = 1\n[[steps]]\nkernel = 'half_of'\nglobal = [1024]\ndevice = 'gpu'";
    let sandbox =
        Sandbox::with(&[("k.cl", kernels), ("half.toml", pipeline), ("whole.toml", &pipeline.replace("1024", "2048"))]);
    for (file, copies) in [("half.toml", 2), ("whole.toml", 1)] {
        let plan = sandbox.json(&["plan", file]);
        assert_eq!((number(&plan["tasks"][1]["start"]), list(&plan["transfers"]).count()), (1.0, copies));
    }
    sandbox
        .write("idle.toml", "buffers.x = { bytes = 1e10, start = 'gpu', end = 'host' }\n[[steps]]\nseconds.gpu = 0.01");
    let plan = sandbox.json(&["plan", "idle.toml"]);
    assert_eq!(
        (&plan["transfers"][0]["finish"], &plan["alternatives"][0]["name"]),
        (&plan["makespan"], &json!("all on gpu"))
    );
}

#[test]
fn the_examples_beat_each_kernel_alone_and_balance_their_streams() {
    let sandbox = Sandbox::with(&[]);
    let sonar = sandbox.json(&["plan", &format!("{EXAMPLES}/sonar.toml"), "--gantt", "plan.svg"]);
    assert!(
        number(&alternative(&sonar, "each kernel alone")["makespan"]) >= 1.5 * number(&sonar["makespan"]),
        "{sonar:#}"
    );
    assert!(sandbox.read("plan.svg").contains("correlate"));
    let galaxies = sandbox.json(&["plan", &format!("{EXAMPLES}/galaxies.toml")]);
    assert_eq!(list(&galaxies["tasks"]).map(|task| &task["device"]).unique().count(), 3);
    let stream = &sandbox.json(&["plan", &format!("{EXAMPLES}/video.toml"), "--cores", "2"])["stream"];
    assert!(
        (1.5..=2.0).contains(&number(&stream["balanced"]["speedup"]))
            && number(&stream["naive"]["speedup"]) <= number(&stream["balanced"]["speedup"]),
        "{stream:#}"
    );
}

#[test]
fn a_pipeline_runs_on_two_real_devices_with_the_same_result_under_every_schedule() {
    let [pipeline, kernels] =
        ["video.toml", "video.cl"].map(|name| std::fs::read_to_string(format!("{EXAMPLES}/{name}")).unwrap());
    let sandbox = Sandbox::with(&[
        ("video.toml", &pipeline.replace("640", "64").replace("480", "48").replace("12", "3")),
        ("video.cl", &kernels),
    ]);
    let run = sandbox
        .command(&["plan", "video.toml", "--run", "--json", "--timeout", "300"])
        .env("POCL_DEVICES", "basic basic")
        .output();
    let plan: Value = serde_json::from_str(&Outcome::from(run.unwrap()).success()).unwrap();
    assert!(list(&plan["alternatives"]).chain([&plan]).all(|one| number(&one["measured"]) > 0.0));
    assert_eq!(plan["stream"]["naive"]["devices"].as_object().unwrap().values().unique().count(), 2);
}

#[test]
fn a_measured_launch_replaces_the_estimate() {
    let pipeline = "platform = 'local.toml'\nmeasurements = ['times.jsonl']\nbuffers.x = {}\n[[steps]]\nfile = 'k.cl'\nkernel = 'k'\nglobal = [4096]\nlocal = [64]";
    let sandbox = Sandbox::with(&[
        ("k.cl", "kernel void k(global float *x) { x[get_global_id(0)] *= 2; }"),
        ("plan.toml", pipeline),
    ]);
    let (local, text) = (
        kerncast::Platform { gpu: None, ..Default::default() },
        kerncast::Advisor::default().flatten(&kerncast::Source::new(sandbox.read("k.cl"))).unwrap(),
    );
    let seconds = json!({ "kernel": 6.0, "launched": 7.0, "copies": 1.0, "spread": 0.0, "runs": 5 });
    let source = kerncast::internals::machine::measurements::Program::new("", text.text, text.options).id;
    let row = json!({ "version": 1, "record": "timing", "source": source, "kernel": "k", "global": [4096], "local": [64], "args": {}, "device": local.cpu.name, "factor": 1, "dimension": 0, "seconds": seconds });
    sandbox.write("local.toml", local.to_toml());
    sandbox.write("times.jsonl", row.to_string());
    let task = &sandbox.json(&["plan", "plan.toml"])["tasks"][0];
    assert!((number(&task["finish"]) - number(&task["start"]) - 7.0).abs() < 1e-6, "{task}");
}

#[test]
fn errors_name_the_cycle_the_buffer_or_the_device() {
    let step = |name: &str, rest: &str| format!("[[steps]]\nname = '{name}'\nseconds.cpu = 1\n{rest}\n");
    let graph = |edit: fn(&mut TaskGraph)| {
        let mut graph = generate("stencil", 4, 0);
        edit(&mut graph);
        serde_json::to_string(&graph).unwrap()
    };
    let sandbox = Sandbox::with(&[("a.cl", MATMUL)]);
    for (text, cause) in [
        (
            step("a", "after = ['b']") + &step("b", "after = ['a']") + &step("c", ""),
            "cycle of dependencies through `a`, `b`\n",
        ),
        (step("a", "reads = ['ghost']"), "unknown buffer `ghost` in step `a`"),
        (step("m", "file = 'a.cl'\nkernel = 'matmul'"), "step `m`: unknown buffer `a`"),
        (step("a", "device = 'fpga'"), "`fpga` of step `a` is unreachable"),
        (format!("repeat = 1000000\n{}", step("a", "")), "the limit is 100000"),
        (
            graph(|graph| graph.task_graph.dependencies[0].source = "t3".into()),
            "cycle of dependencies through `t1`, `t3`",
        ),
        (graph(|graph| graph.task_graph.dependencies[0].target = "t9".into()), "unknown task `t9`"),
        (
            graph(|graph| graph.network.edges.retain(|link| link.target != "d1" && link.source != "d1")),
            "`d1` is unreachable",
        ),
        (graph(|graph| graph.task_graph.tasks[2].cost = -1.0), "the cost of `t2`"),
    ] {
        sandbox.write("input", text);
        sandbox.run(&["plan", "input"]).refused(cause);
    }
}

#[test]
fn the_hottest_block_is_split_over_clusters_in_a_sound_schedule() {
    let sandbox = Sandbox::with(&[("video.cl", include_str!("../../examples/pipelines/video.cl"))]);
    let block = &sandbox.json(&[
        "explain",
        "video.cl",
        "--kernel",
        "gradient",
        "--clusters",
        "2",
        "--move-latency",
        "2",
    ])["kernels"][0]["hottest_block"];
    let operations = list(&block["operations"]).collect_vec();
    assert!(operations.len() > 30 && operations.iter().map(|one| (&one["cluster"], &one["cycle"])).all_unique());
    for (later, earlier) in operations
        .iter()
        .flat_map(|later| list(&later["operands"]).map(|index| (later.to_owned(), operations[number(index) as usize])))
    {
        let moving = if later["cluster"] == earlier["cluster"] { 0.0 } else { 2.0 };
        assert!(number(&later["cycle"]) >= number(&earlier["cycle"]) + number(&earlier["latency"]) + moving);
    }
    assert!(
        number(&block["length"]) <= number(&block["greedy_length"])
            && number(&block["length"]) < number(&block["one_cluster_length"])
    );
}
