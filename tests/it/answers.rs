//! Kernels that are easy to count wrongly, through the command line.

use serde_json::{Value, json};

use crate::support::{Sandbox, relative_error};

macro_rules! case {
    ($name:literal) => {
        include_str!(concat!("../cases/answers/", $name, ".cl"))
    };
}

/// The answer of a command for the one kernel in `source`.
#[track_caller]
fn answer(source: &str, command: &str) -> Value {
    let arguments: Vec<&str> = command.split(' ').chain(["k.cl"]).collect();
    Sandbox::with(&[("k.cl", source)]).json(&arguments)["kernels"][0].take()
}

fn figure(answer: &Value, name: &str) -> f64 {
    answer["workload"][name].as_f64().unwrap()
}

/// Checks the warnings that have `topic` in them.
#[track_caller]
fn check_warnings(answer: &Value, topic: &str, expected: &[&str]) {
    let warnings = answer["warnings"].as_array().unwrap().iter().filter_map(Value::as_str);
    assert_eq!(warnings.filter(|warning| warning.contains(topic)).collect::<Vec<_>>(), expected);
}

/// Checks that the original kernel runs on PoCL, in buffers of the sizes that were counted.
#[track_caller]
fn check_runs(source: &str, flags: &str) {
    let tuned = answer(source, &format!("tune {flags}"));
    assert!(tuned["trials"][0]["problem"].is_null() && tuned["winner"].is_object(), "{tuned}");
}

#[test]
fn an_async_copy_moves_its_count() {
    let answer = answer(case!("async-copy"), "predict --global 65536 --local 64");
    assert_eq!([figure(&answer, "global_read_bytes"), figure(&answer, "global_write_bytes")], [4_194_304.0; 2]);
    check_runs(case!("async-copy"), "--global 65536 --local 64");
}

#[test]
fn a_store_through_a_builtin_is_a_store() {
    let answer = answer(case!("store-through-builtin"), "explain");
    assert_eq!(answer["buffers"][2], json!({ "name": "c", "bytes": 16_777_216, "direction": "out", "assumed": false }));
    check_runs(case!("store-through-builtin"), "--global 262144");
}

#[test]
fn a_pipe_is_counted_and_named() {
    assert_eq!(figure(&answer(case!("predict-pipe"), "predict --global 1024"), "global_write_bytes"), 4096.0);
    let outcome = Sandbox::with(&[("k.cl", case!("predict-pipe"))]).run(&["tune", "k.cl", "--global", "1024"]);
    assert!((outcome.stdout + &outcome.stderr).contains("`p` is a pipe"));
    let reserving = "kernel void k(read_only pipe int4 p, global int4 *o) {
        reserve_id_t id = work_group_reserve_read_pipe(p, get_local_size(0));
        read_pipe(p, id, get_local_id(0), o + get_global_id(0));
        work_group_commit_read_pipe(p, id); }";
    let answer = answer(reserving, "predict --global 1024");
    assert_eq!([figure(&answer, "global_read_bytes"), figure(&answer, "global_write_bytes")], [16_384.0; 2]);
    check_warnings(&answer, "counted", &[]);
}

#[test]
fn work_that_is_not_counted_is_named() {
    let check =
        |source: &str, expected: &[&str]| check_warnings(&answer(source, "predict --kernel k"), "counted", expected);
    let undefined = |name: &str, line: u32| {
        format!("`{name}` at line {line} is not defined and is no known builtin, so its work is not counted")
    };
    check(case!("predict-undefined-function"), &[&undefined("shade", 4)]);
    check(
        "float __attribute__((overloadable)) native_shade(float); void atomic_scale(global float *);
         float twice(float x) { return native_shade(x) + native_shade(-x); }
         kernel void k(global float *o) { o[0] = twice(o[1]); atomic_scale(o); }",
        &[&undefined("native_shade", 2), &undefined("atomic_scale", 3)],
    );
    check("void report(void); kernel void k(global int *o) { if (get_global_size(1) > 1) report(); o[0] = 1; }", &[]);
    check(
        "kernel void k(global int *o) {
             enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(64), ^{ o[get_global_id(0)] = 1; }); }",
        &["`enqueue_kernel` at line 2 starts a kernel whose work is not counted"],
    );
    check(
        r#"kernel void k(global uint *o) { uint lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); o[0] = lane; }"#,
        &["the assembly at line 1 is counted as one instruction, whatever it does"],
    );
}

#[test]
fn a_block_that_a_kernel_enqueues_is_no_kernel_of_the_file() {
    let text = "kernel void k(global int *o) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(64), ^{ *o = 1; }); }";
    assert_eq!(kerncast::Advisor::default().analyze(&kerncast::Source::new(text)).unwrap().kernels.len(), 1);
}

#[test]
fn a_sub_group_is_as_wide_as_the_kernel_or_the_device_says() {
    let written = |source: &str, platform: &str| {
        figure(
            &answer(source, &format!("predict --global 1024 --local 64 --platform {platform}")),
            "global_write_bytes",
        )
    };
    let platforms = ["uhd-620", "gtx970", "tahiti"];
    assert_eq!(platforms.map(|platform| written(case!("sub-group-size"), platform)), [256.0; 3]);
    let any_width = case!("sub-group-size").replace("__attribute__((intel_reqd_sub_group_size(16)))", "");
    assert_eq!(platforms.map(|platform| written(&any_width, platform)), [256.0, 128.0, 64.0]);
}

#[test]
fn each_device_is_timed_with_its_own_sub_groups() {
    let seconds = |attribute: &str| {
        let source = format!(
            "{attribute} kernel void k(global float *o) {{
                 for (int j = 0; j < 100 * get_max_sub_group_size(); j++) o[get_global_id(0)] = sin(o[get_global_id(0)]); }}"
        );
        answer(&source, "predict --global 65536 --platform tahiti")["workload"]["seconds"].take()
    };
    let ratio = |device: &str, width: u32| {
        let required = seconds(&format!("__attribute__((intel_reqd_sub_group_size({width})))"));
        seconds("")[device].as_f64().unwrap() / required[device].as_f64().unwrap()
    };
    assert!((ratio("cpu", 8) - 1.0).abs() < 0.02 && (ratio("gpu", 64) - 1.0).abs() < 0.02);
}

#[test]
fn a_small_mask_has_its_work() {
    for (radius, pixels) in [(50, 7825.0), (20, 1245.0)] {
        let flags = format!("predict --global 4096,4096 --local 16,16 --arg r={radius} --arg n=1000");
        let answer = answer(case!("small-mask"), &flags);
        assert_eq!([figure(&answer, "flops"), figure(&answer, "global_write_bytes")], [2000.0 * pixels, 4.0 * pixels]);
    }
}

#[test]
fn sampled_trips_hold_at_neighbouring_sizes() {
    for (sizes, expected) in [("--global 1000000 --local 250", 67.7), ("--global 1048576 --local 256", 69.1)] {
        let answer = answer(case!("sampled-trips"), &format!("predict {sizes}"));
        let trips = answer["workload"]["loops"][0]["trips"].as_f64().unwrap();
        assert!(relative_error(trips, expected) < 0.06, "{trips} against {expected}");
        check_warnings(&answer, "sample", &[]);
    }
}

#[test]
fn a_count_that_stays_unsure_says_so_and_widens_the_interval() {
    let search = |test: &str| {
        let source = format!(
            "kernel void k(global float *o) {{ uint i = get_global_id(0); float sum = o[i];
                 for (int j = 0; j < 1000; j++) sum = sin(sum);
                 if ({test})
                     for (int j = 0; j < 1000; j++) o[i + j] = sum; }}"
        );
        answer(&source, "predict --global 16777216 --platform ryzen-7-3700x+a100")
    };
    let rare = search("(i * 2654435761u ^ i >> 3) % 1000003 == 7");
    let doubt = "the bytes written around line 4 are estimated from a sample, and may be far off";
    check_warnings(&rare, "sample", &[&format!("{doubt}; `kerncast tune` measures it")]);
    let common = search("(i * 2654435761u ^ i >> 3) % 1000003 < 500000");
    check_warnings(&common, "sample", &[]);
    let rare_and_exact = search("i < 17");
    let width = |kernel: &Value| {
        let [low, high] = ["low", "high"].map(|end| kernel["time"]["gpu"][end].as_f64().unwrap());
        high / low
    };
    assert!(width(&rare) > 1.1 * width(&rare_and_exact), "{rare}");
}

#[test]
fn a_guard_on_a_vector_is_no_branch_on_data() {
    let answer = answer(case!("vector-guard"), "predict --global 1024,1024 --arg size.x=1024 --arg size.y=1024");
    assert_eq!(figure(&answer, "flops"), 1_048_576.0);
    assert_eq!(answer["assumptions"], json!(["local size 16,16"]));
}

#[test]
fn a_start_and_a_step_are_assumed_small() {
    let assumptions = answer(case!("offset-and-step"), "predict --global 1048576 --local 256")["assumptions"].take();
    assert_eq!(assumptions, json!(["argument n = 1048576", "argument off = 1", "argument inc = 1"]));
}

#[test]
fn an_id_or_an_index_that_overflows_is_named() {
    let explained = answer(case!("predict-int-id-overflow"), "explain --global 5000000000");
    let expected = "the index of `o` at line 5 reaches 4999999999, which overflows an `int`; compute it as a `size_t`";
    check_warnings(&explained, "overflows", &[expected]);
    assert_eq!(explained["buffers"][0]["bytes"], 20_000_000_000_u64);

    let check = |body: &str, flags: &str, expected: Option<(&str, u64, &str)>| {
        let source =
            format!("kernel void k(global volatile char *o, int n) {{ size_t id = get_global_id(0); {body} }}");
        let warning = expected.map(|(subject, value, type_name)| {
            format!("{subject} reaches {value}, which overflows {type_name}; compute it as a `size_t`")
        });
        let answer = answer(&source, &format!("predict --global {flags}"));
        check_warnings(&answer, "overflows", warning.as_deref().as_slice());
    };
    let index = "the index of `o` at line 1";
    check("o[(int)id] = 1;", "2147483648", None);
    check("o[(int)id] = 1;", "2147483649", Some((index, 2_147_483_648, "an `int`")));
    check("o[(uint)id] = 1;", "4294967296", None);
    check("o[(uint)id] = 1;", "5000000000", Some((index, 4_999_999_999, "a `uint`")));
    check("o[id] = 1;", "5000000000", None);
    check("o[(int)id * 3] = 1;", "1000000000", Some((index, 2_999_999_997, "an `int`")));
    check("o[(uint)id * 8] = 1;", "1000000000", Some((index, 7_999_999_992, "a `uint`")));
    let pixel = "int x = id, y = get_global_id(1); if (x < n) o[y * n + x] = 1;";
    check(pixel, "50000,50000", Some((index, 2_499_999_999, "an `int`")));
    check(pixel, "50000,50000 --arg n=40000", None);
    check("o[(int)id % n] = 1;", "3000000000", Some((index, 2_999_999_999, "an `int`")));
    check("if ((int)id % n) o[0] = 1;", "3000000000", Some(("a work-item's id", 2_999_999_999, "an `int`")));
    check("o[(uint)id * 2654435761u % n] = 1; o[(uint)id * 40503u >> 20] = 1;", "1000000", None);
    check("for (int j = 0; j < 4; j++) o[(int)id * n + j] = 1;", "1000000", None);
}

#[test]
fn an_int_that_overflows_on_its_way_to_an_index_is_named() {
    let explain = |index: &str, flags: &str| {
        let source = format!(
            "kernel void k(global char *o, int w) {{ int i = get_global_id(0), y = get_global_id(1); uint u = i;
                 o[{index}] = 1; }}"
        );
        answer(&source, &format!("explain --global {flags}"))
    };
    let check = |index: &str, flags: &str, reached: u64, last_byte: u64| {
        let explained = explain(index, flags);
        let advice = "which overflows an `int`; compute it as a `size_t`";
        check_warnings(&explained, "overflows", &[&format!("the index of `o` at line 2 reaches {reached}, {advice}")]);
        assert_eq!(explained["buffers"][0]["bytes"], last_byte + 1, "{index}");
    };
    let last = 65_535;
    check("i * i", "65536", last * last, last * last);
    check("i * i / 4", "65536", last * last, last * last / 4);
    check("i * 40000 / 8", "65536", last * 40_000, last * 5000);
    check("(i * 40000) >> 3", "65536", last * 40_000, last * 5000);
    check("i * 65536 / w", "65536 --arg w=3", last << 16, (last << 16) / 3);
    check("mul24(i, w) / 3", "65536 --arg w=60000", last * 60_000, last * 20_000);
    check("min(i * 50000, 2000000000)", "65536", last * 50_000, 2_000_000_000);
    check("(y * w + i) / 8", "60000,60000 --arg w=60000", 3_599_999_999, 3_599_999_999 / 8);
    let negative = "the index of `o` at line 2 reaches 2621400000, which overflows an `int`; compute it as a `size_t`";
    check_warnings(&explain("i * 40000 % w", "65536 --arg w=7"), "overflows", &[negative]);
    for hash in [
        "u * u / 4",
        "u * 2654435761u >> 12",
        "abs((int)(u * 2654435761u) % 1000)",
        "(((int)(u * 2654435761u) >> 12) + 600000) / 3",
        "min(u * 2654435761u, 1000u)",
        "(u * 1664525u + 1013904223u) % w",
        "i * 1103515245 & 1023",
        "i < 100 ? i * i : 0",
        "(uint)(i * 40503) % w",
        "abs(i * 69069 + 1) % w",
        "abs(i * 48271 % w)",
        "((i * 69069 + 1) % w + w) % w",
        "(uint)(i * 1664525 + 1013904223) >> 22",
        "(i * 1103515245 + 12345) / 65536 % 32768 + 32768",
    ] {
        check_warnings(&explain(hash, "65536"), "overflows", &[]);
    }
}

#[test]
fn one_heavy_work_item_that_a_hash_chooses_is_doubted() {
    let search = |trips: &str| {
        let source = format!(
            "kernel void k(global float *o) {{ uint i = get_global_id(0), hash = i * 2654435761u ^ i >> 3; float sum = o[i];
                 for (int j = 0, trips = {trips}; j < trips; j++) sum = sum * sum + 1;
                 o[i] = sum; }}"
        );
        let warnings = answer(&source, "predict --global 1048576")["warnings"].to_string();
        warnings.contains("estimated from a sample")
    };
    assert!(search("hash % 1000003 == 7 ? 100000000 : 1"));
    assert!(search("2 + 100000000 * (hash % 1000003 == 7)"));
    assert!(!search("hash % 4 == 1 ? 1000 : 1"));
    assert!(!search("hash % 1000003 == 7 ? 200 : 100"));
    assert!(!search("i == 5 ? 100000000 : 1 + hash % 4"));
    assert!(!search("min(hash % 16 + 1, 100000000u)"));
}

#[test]
fn a_chain_of_branches_that_is_too_long_to_follow_is_named() {
    let explain = |links: u32| {
        let chain: Vec<String> =
            (1..links).map(|link| format!("if (i < {link}) s = o[i + {link}] * {link}.5f;")).collect();
        let source = format!(
            "kernel void k(global float *o) {{ int i = get_global_id(0); float s = 0; {} o[i] = s; }}",
            chain.join(" else ")
        );
        answer(&source, "predict --global 1024")
    };
    check_warnings(&explain(20), "too deep", &[]);
    let expected = "the branches from line 1 on lie too deep to follow, so all are taken to go the longest way";
    let explained = explain(400);
    check_warnings(&explained, "too deep", &[expected]);
    // No work-item takes more than one link, which reads one float. The count is from a sample.
    assert!((4.0 * 250.0..=4.4 * 1024.0).contains(&figure(&explained, "global_read_bytes")), "{explained}");
    assert_eq!(figure(&explained, "global_write_bytes"), 4.0 * 1024.0);
}
