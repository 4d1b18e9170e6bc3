//! What `report` makes of a recording.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::recording::Host;
use crate::support::{SAXPY, Sandbox};

/// One long kernel, a few middling launches, and many tiny ones.
const MIXED: &str = "
program, x, y = build(SOURCE + 'kernel void touch(global float *y) { y[0] += 1; }'), upload(ramp()), empty()
for _ in range(3):
    program.scale(queue, (N,), (256,), x, y, np.float32(1), np.int32(N))
for _ in range(40):
    program.touch(queue, (1,), None, x)
program.spin(queue, (N,), (256,), y, np.int32(300))
download(y)
";

/// A recording as `docs/recording-format.md` describes it, of one launch that is repeated.
pub fn written_by_hand(name: &str, count: u64) -> String {
    let memory = |buffer| json!({"memory": {"buffer": buffer, "bytes": 4096}});
    let arguments = json!([{"value": "00040000"}, {"value": "0000803f"}, memory(0), memory(1)]);
    let launch = |id, kernel| {
        json!({"record": "launch", "process": 1, "kernel": kernel, "program": 0, "device": 0, "global": [1024], "local": [],
            "arguments": arguments, "id": id, "count": count, "timed": 2, "nanoseconds": 3000})
    };
    let lines = [
        json!({"format": "kerncast recording", "version": 1}),
        json!({"record": "process", "process": 1, "program": name}),
        json!({"record": "device", "process": 1, "name": name, "driver": name, "id": 0}),
        json!({"record": "program", "process": 1, "source": SAXPY, "options": "", "id": 0}),
        json!({"record": "order", "process": 1, "commands": "0 1 0   "}),
        launch(0, "saxpy"),
        launch(1, name),
    ];
    lines.iter().map(|line| format!("{line}\n")).collect()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn is_close(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() < 0.005
}

pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[key]).collect()
}

#[test]
fn a_report_adds_up_what_predict_says_of_the_extracted_kernels() {
    let host = Host::recorded(MIXED);
    let report = host.0.json(&["report", "run.jsonl", "--platform", "a100", "--extract", "out"]);
    let predicted = host.0.json(&["predict", "out/program-1.cl", "--platform", "a100"]);
    for kernel in report["kernels"].as_array().unwrap() {
        let twin = predicted["kernels"].as_array().unwrap().iter().find(|twin| twin["name"] == kernel["name"]).unwrap();
        let expected = number(&twin["time"]["gpu"]["seconds"]) * number(&kernel["launches"]);
        assert!(is_close(number(&kernel["seconds"]), expected), "{kernel} {twin}");
    }
    let seconds = each(&report["kernels"], "seconds").into_iter().map(number).collect_vec();
    assert!(seconds.len() == 3 && seconds.is_sorted_by(|a, b| a >= b));
    assert!(is_close(seconds.iter().sum::<f64>() + number(&report["copy_seconds"]), number(&report["seconds"])));
    let small = &report["small_launches"][0];
    assert_eq!([&small["kernel"], &small["launches"]], [&json!("touch"), &json!(40)]);

    // The same files may be written again, but not over the user's changes.
    host.0.run(&["report", "run.jsonl", "--platform", "a100", "--extract", "out"]).success();
    host.0.write("out/program-1.cl", "edited");
    host.0.run(&["report", "run.jsonl", "--extract", "out"]).refused("it exists, with other contents");
    host.0.run(&["report", "run.jsonl", "--html", "run.jsonl"]).refused("would destroy the input");
}

#[test]
fn platforms_stand_side_by_side() {
    let host = Host::recorded(MIXED);
    let flags = ["report", "run.jsonl", "--platform", "h100", "--platform", "core-i7-6700k", "--platform", "uhd-620"];
    let report = host.0.json(&flags);
    assert_eq!(each(&report["platforms"], "kind"), ["gpu", "cpu", "gpu"]);
    assert_eq!(report["kernels"], report["platforms"][0]["kernels"]);
    let alone = host.0.json(&["report", "run.jsonl", "--platform", "core-i7-6700k+h100", "--on", "cpu"]);
    assert_eq!(alone["kernels"], report["platforms"][1]["kernels"]);
    let text = host.0.run(&flags).success();
    assert!(text.lines().any(|line| ["H100", "6700K", "620"].iter().all(|name| line.contains(name))), "{text}");
}

#[test]
fn variants_of_one_kernel_are_kept_apart() {
    let host = Host::recorded(
        "
for turns in [10, 1000]:
    source = 'kernel void k(global float *y) { for (int t = 0; t < TURNS; t++) y[get_global_id(0)] *= y[get_global_id(0)]; }'
    build(source, f'-DTURNS={turns}').k(queue, (64,), None, upload(ramp())).wait()
",
    );
    let report = host.0.json(&["report", "run.jsonl", "--extract", "out"]);
    assert_eq!(each(&report["kernels"], "file"), ["program-2.cl", "program-1.cl"]);
    let flops = |file| host.0.json(&["predict", file])["kernels"][0]["workload"]["flops"].take();
    assert_eq!([flops("out/program-2.cl"), flops("out/variants-2/program-1.cl")], [64_000, 640]);
}

#[test]
fn only_needless_copies_are_called_so() {
    let host = Host::recorded(
        "
program, table, sums, fresh = build(), empty(4000), empty(8000), empty(12000)
for turn in range(10):
    cl.enqueue_copy(queue, table, np.ones(1000, np.float32))
    # These two are needed: a kernel has changed the one, and the other is new each time.
    cl.enqueue_copy(queue, sums, np.zeros(2000, np.float32))
    cl.enqueue_copy(queue, fresh, np.full(3000, turn + 1, np.float32))
    program.scale(queue, (1000,), None, table, sums, np.float32(2), np.int32(1000))
    program.scale(queue, (1000,), None, fresh, sums, np.float32(2), np.int32(1000))
    download(sums)
download(sums)
upload(np.ones(4000, np.float32))
program.spin(queue, (64,), None, fresh, np.int32(1))
program.spin(queue, (64,), None, upload(download(fresh)), np.int32(1))
for flags in [cl.map_flags.WRITE, cl.map_flags.WRITE_INVALIDATE_REGION]:
    cl.enqueue_map_buffer(queue, empty(500), flags, 0, (500,), np.uint8)
",
    );
    let report = host.report();
    let found = report["needless_copies"].as_array().unwrap().iter();
    let found = found.map(|copies| json!([copies["reason"], copies["count"], copies["bytes"], copies["argument"]]));
    let expected = [
        json!(["fetched_again", 1, 8000, "y"]),
        json!(["fetched_empty", 1, 500, null]),
        json!(["never_used", 1, 16000, null]),
        json!(["round_trip", 1, 12000, null]),
        json!(["sent_again", 9, 36000, "x"]),
    ];
    assert_eq!(found.sorted_by_key(Value::to_string).collect_vec(), expected);
}

#[test]
fn recorded_data_replaces_the_assumed_trips_and_shares() {
    let host = Host::with(
        "
program = build('''
kernel void k(global const int *starts, global const uchar *live, global const float *x, global const int *counts,
              global float *y, float limit) {
    int i = get_global_id(0);
    for (int e = starts[i]; e < starts[i + 1]; e++) y[i] += x[e % 64];
    for (int t = 0; t < counts[i]; t += 2) y[i] *= y[i];
    if (live[i] > 100)
        y[i + 1] = sin(y[i]);
    if (x[i] > limit)
        y[i + 2] = cos(y[i]);
    if (sqrt(x[i]) > 2 * limit)
        y[i + 3] = exp(y[i]);
    if (counts[0] > 3)
        y[i + 4] = log(y[i]);
}''')
ids = np.arange(4096)
starts = np.concatenate([[0], np.cumsum(ids % 11)]).astype(np.int32)
buffers = [starts, ((ids % 64 == 0) * 200).astype(np.uint8), (ids / 4096).astype(np.float32), (ids % 80).astype(np.int32)]
program.k(queue, (4096,), None, *map(upload, buffers), empty(), np.float32(0.75)).wait()
",
    );
    host.record(&[]).success();
    assert_eq!(host.report()["kernels"][0]["assumptions"].to_string().matches("depends on data").count(), 6);

    host.record(&["--data"]).success();
    let report = host.0.json(&["report", "run.jsonl", "--extract", "out"]);
    let settings: toml::Table = host.0.read("out/kerncast.toml").parse().unwrap();
    let launch = serde_json::to_value(&settings["kernels"]["k"]["launch"]).unwrap();
    for (figures, line, expected) in
        [("trips", "5", 5.0), ("trips", "6", 20.0), ("shares", "7", 1.0 / 64.0), ("shares", "9", 0.25)]
    {
        assert!((number(&launch[figures][line]) / expected - 1.0).abs() < 0.02, "{line}: {launch}");
    }
    // The buffer's numbers say nothing of their roots, nor of one element.
    let left = report["kernels"][0]["assumptions"].to_string();
    assert!(
        left.matches("depends on data").count() == 2 && left.contains("line 11") && left.contains("line 13"),
        "{left}"
    );
}

#[test]
fn assumed_trips_are_doubted_where_the_recorded_times_speak_against_them() {
    let source = "
kernel void plain(int n, float a, global float *x, global float *y) { y[get_global_id(0)] = a; }
kernel void search(int n, float a, global float *x, global float *y) {
    for (int i = get_global_id(0); x[i] > a; i += n) y[i] = pow(y[i], x[i]);
}";
    let warnings = |nanoseconds_of_search: u64| {
        let mut text = String::new();
        for line in written_by_hand("search", 5).replace("[1024]", "[1048576]").lines() {
            let mut line: Value = serde_json::from_str(line).unwrap();
            match line["kernel"].as_str() {
                Some("saxpy") => line["kernel"] = json!("plain"),
                Some(_) => line["nanoseconds"] = json!(nanoseconds_of_search),
                None if line["record"] == "program" => line["source"] = json!(source),
                None => {}
            }
            text += &format!("{line}\n");
        }
        Sandbox::with(&[("run.jsonl", &text)]).json(&["report", "run.jsonl", "--platform", "a100"])["warnings"].take()
    };
    assert_eq!(warnings(30_000), json!([]));
    let doubt = warnings(30)[0].to_string();
    assert!(doubt.contains("`search` is probably too long") && doubt.contains("but was 1% as recorded"), "{doubt}");
}

#[test]
fn a_launch_that_may_have_been_sized_for_the_recording_cpu_is_pointed_out() {
    let host = Host::recorded(
        "
source = 'kernel void few(global float *y, int n) { for (int i = 0; i < n; i++) y[get_global_id(0) * n + i] *= 2; }'
build(source).few(queue, (4,), (1,), empty(4 << 20), np.int32(1 << 18)).wait()
",
    );
    assert!(host.report()["warnings"][0].as_str().unwrap().contains("may start more work-items of `few` on a GPU"));
    assert_eq!(host.0.json(&["report", "run.jsonl", "--platform", "core-i7-6700k"])["warnings"], json!([]));
}

#[test]
fn an_extracted_kernel_has_the_recorded_launch_whatever_its_comment_says() {
    let host = Host::recorded(
        "
source = '// kerncast: global=1024\\nkernel void twice(global float *y) { y[get_global_id(0)] *= 2; }'
build(source).twice(queue, (N,), (256,), upload(ramp())).wait()
",
    );
    host.0.run(&["report", "run.jsonl", "--extract", "out"]).success();
    let kernel = host.0.json(&["predict", "out/program-1.cl"])["kernels"][0].take();
    assert_eq!([&kernel["launch"]["global"], &kernel["line"]], [&json!([65536]), &json!(2)]);
}

#[test]
fn names_stay_text() {
    let name = "</title></text><script>alert(1)</script>\"'&amp;\u{1b}[2J";
    let file = "<img src=x>.jsonl";
    let sandbox = Sandbox::with(&[(file, &written_by_hand(name, 1_000_000))]);
    let outcome = sandbox.run(&["report", file, "--platform", "a100", "--platform", "a10", "--html", "page.html"]);
    assert!(!outcome.stderr.contains('\u{1b}') && !outcome.success().contains('\u{1b}'));
    let page = sandbox.read("page.html");
    let tags = page.split('<').skip(1).map(|tag| tag.split([' ', '>', '\n']).next().unwrap().trim_start_matches('/'));
    let own =
        "!doctype html meta title style h1 h2 h3 p section aside svg rect text table tr th td details summary ul li";
    assert_eq!(tags.filter(|tag| !own.split(' ').contains(tag)).collect_vec(), [""; 0]);
    assert!(page.contains("&lt;script&gt;alert(1)&lt;/script&gt;\"'&amp;amp;") && page.matches("<svg").count() == 5);
    assert!(!page.contains("src=\"") && !page.contains("href=") && !page.contains("url("));
}

#[test]
fn a_finding_has_its_gain_for_the_whole_program() {
    let host = Host::recorded(
        "
program = build(SOURCE + '''
kernel void columns(global const float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0) * 64]; }''')
x, y = empty(256 << 18), empty(4 << 18)
program.columns(queue, (1 << 18,), (256,), x, y)
download(y)
",
    );
    let report = host.report();
    let kernel = &report["kernels"][0];
    let finding = &kernel["findings"][0];
    assert_eq!(finding["code"], "uncoalesced");
    let share = number(&kernel["share"]);
    let by_amdahl = 1.0 / (1.0 - share + share / number(&finding["speedup"]));
    assert!(share < 0.99 && is_close(number(&finding["program_speedup"]), by_amdahl), "{report}");
    assert!(
        host.0.run(&["report", "run.jsonl", "--platform", "rtx-3080"]).success().contains("uncoalesced in columns")
    );
}

#[test]
fn a_group_that_only_a_cpu_allows_gives_way_unless_the_kernel_requires_it() {
    let host = Host::recorded(
        "
program = build(SOURCE + 'kernel __attribute__((reqd_work_group_size(2048, 1, 1))) void wide(global float *y) { y[get_global_id(0)] = 1; }')
y = empty()
program.spin(queue, (N,), (2048,), y, np.int32(1))
program.wide(queue, (N,), (2048,), y).wait()
",
    );
    let report = host.report();
    assert_eq!(
        each(&report["kernels"], "seconds").iter().map(|seconds| seconds.is_null()).collect_vec(),
        [false, true]
    );
    let expected = [
        "launches of `wide` are left out: NVIDIA RTX 3080 cannot run this launch: a work-group has 2048 work-items, and the limit is 1024",
        "the recorded groups of `spin` are too large for NVIDIA RTX 3080, so usual ones stand in",
    ];
    assert_eq!(report["warnings"], json!(expected));

    host.0.run(&["report", "run.jsonl", "--platform", "rtx-3080", "--extract", "out"]).success();
    let extracted = host.0.json(&["predict", "out/program-1.cl", "--kernel", "spin", "--platform", "rtx-3080"]);
    assert_eq!(extracted["kernels"][0]["time"]["gpu"]["seconds"], report["kernels"][0]["seconds"]);
    let plan = host.0.json(&["plan", "run.jsonl", "--platform", "rtx-3080"]);
    let warnings = plan["warnings"].to_string();
    assert!(warnings.contains("wide#1") && !warnings.contains("spin#1"), "{plan}");
}

#[test]
fn local_memory_that_only_a_cpu_has_gives_way() {
    let host = Host::recorded(
        "
program = build('''kernel void k(global float *y, local float *tile) {
    tile[get_local_id(0)] = y[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[get_global_id(0)] = tile[0];
}''')
program.k(queue, (N,), (256,), empty(), cl.LocalMemory(128 << 10)).wait()
",
    );
    let report = host.report();
    assert_eq!(report["left_out"], 0);
    assert!(report["warnings"][0].as_str().unwrap().contains("usual ones stand in"));
}

#[test]
fn a_global_offset_moves_the_global_ids_and_no_others() {
    let host = Host::recorded(
        "
body = 'float v = y[0]; if (%s < 65536) for (int t = 0; t < 2000; t++) v = v * v + 0.25f; y[get_global_id(0) %% 65536] = v;'
ids = {
    'moved': 'get_global_id(0)',
    'moved_back': 'get_global_id(0) - get_global_offset(0)',
    'from_group': 'get_group_id(0) * get_local_size(0) + get_local_id(0)',
    'unmoved': 'get_global_id(0)',
}
program = build(''.join('kernel void %s(global float *y) { %s }\\n' % (name, body % id) for name, id in ids.items()))
for name in ids:
    cl.Kernel(program, name)(queue, (N,), (256,), upload(ramp()), global_offset=(0 if name == 'unmoved' else N,))
queue.finish()
",
    );
    let report = host.0.json(&["report", "run.jsonl", "--platform", "gtx-970", "--extract", "out"]);
    let seconds = |name: &str| {
        let kernel = report["kernels"].as_array().unwrap().iter().find(|kernel| kernel["name"] == name).unwrap();
        assert_eq!(kernel["assumptions"], json!([]));
        number(&kernel["seconds"])
    };
    for name in ["moved_back", "from_group", "unmoved"] {
        assert!(seconds(name) > 4.0 * seconds("moved"), "{name}: {report}");
    }
    host.0.run(&["predict", "out"]).success();
    host.0.run(&["plan", "run.jsonl"]).success();
}

#[test]
fn copies_take_what_predict_says_where_a_link_was_learned() {
    let host = Host::recorded(
        "
y = upload(ramp())
build('kernel void twice(global float *y) { y[get_global_id(0)] *= 2; }').twice(queue, (N,), (256,), y)
download(y)
",
    );
    for platform in ["gtx970", "tahiti", "rtx-3080"] {
        let report = host.0.json(&["report", "run.jsonl", "--platform", platform]);
        host.0.write("k.cl", "kernel void twice(global float *y) { y[get_global_id(0)] *= 2; }");
        let answer = host.0.json(&["predict", "k.cl", "--global=65536", "--local=256", "--platform", platform]);
        let predicted = number(&answer["kernels"][0]["time"]["gpu"]["copies"]);
        assert!(is_close(number(&report["copy_seconds"]), predicted), "{report} {answer}");
    }
}
