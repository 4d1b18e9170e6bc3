//! `check`: the baseline, what fails against it, and the reports.

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox};

const CHECK: &str = "check kernels --baseline baseline.json";

/// Its time grows with its trips.
fn looping(name: &str, trips: u32) -> String {
    format!(
        "// kerncast: global=4194304 local=256 resident
kernel void {name}(global float *x) {{
    float value = x[get_global_id(0)];
    for (int i = 0; i < {trips}; i++) value = value * value + 1.0f;
    x[get_global_id(0)] = value;
}}\n"
    )
}

fn run(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
}

/// A sandbox whose baseline holds its files.
fn recorded(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    run(&sandbox, &format!("{CHECK} --update --platform rtx-3090")).success();
    sandbox
}

/// Runs a check, and gives `NAME STATUS CAUSE` for each kernel, with `!` after one that fails.
#[track_caller]
fn verdicts(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let outcome = run(sandbox, &format!("{line} --json"));
    let answer: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(outcome.status, Some(if answer["passed"] == true { 0 } else { 1 }), "{}", outcome.stderr);
    let verdict = |kernel: &Value| {
        let words = ["name", "status", "cause"].map(|field| kernel[field].as_str().unwrap());
        words.join(" ") + if kernel["passed"] == true { "" } else { "!" }
    };
    answer["kernels"].as_array().unwrap().iter().map(verdict).collect()
}

fn edit_baseline(sandbox: &Sandbox, edit: impl Fn(&mut Value)) {
    let mut baseline = serde_json::from_str(&sandbox.read("baseline.json")).unwrap();
    edit(&mut baseline);
    sandbox.write("baseline.json", baseline.to_string());
}

#[test]
fn a_slowdown_past_the_threshold_fails_until_it_is_recorded() {
    let sandbox = recorded(&[("kernels/a.cl", &looping("a", 1000)), ("kernels/b.cl", &looping("b", 1000))]);
    sandbox.write("kernels/a.cl", format!("// Only a comment.\n{}", looping("a", 1020)));
    assert_eq!(run(&sandbox, CHECK).success(), "2 of 2 kernels pass on rtx-3090.\n");

    sandbox.write("kernels/a.cl", looping("a", 10_000));
    sandbox.write("kernels/b.cl", looping("b", 400));
    assert_eq!(verdicts(&sandbox, CHECK), ["a slower kernel!", "b faster kernel"]);
    assert_eq!(verdicts(&sandbox, &format!("{CHECK} --threshold 5000%")), ["a unchanged kernel", "b unchanged kernel"]);
    run(&sandbox, &format!("{CHECK} --update")).success();
    assert_eq!(verdicts(&sandbox, CHECK), ["a unchanged kernel", "b unchanged kernel"]);

    sandbox.write("kernels/a.cl", looping("a", 10_000).replace("local=256", "local=2048"));
    assert_eq!(verdicts(&sandbox, CHECK)[0], "a cannot_run kernel!");
}

#[test]
fn a_smaller_assumed_launch_hides_no_slowdown() {
    let copying = |count| {
        format!(
            "kernel void a(global float *x) {{ for (int i = 0; i < {count}; i++) x[get_global_id(0) + i * get_global_size(0)] = i; }}"
        )
    };
    let sandbox = recorded(&[("kernels/a.cl", &copying(2))]);
    sandbox.write("kernels/a.cl", copying(32));
    let assumed =
        |source: &str| Sandbox::with(&[("k.cl", source)]).json(&["predict", "k.cl"])["kernels"][0]["launch"].take();
    assert_ne!(assumed(&copying(2))["global"], assumed(&copying(32))["global"]);
    assert_eq!(verdicts(&sandbox, CHECK), ["a slower kernel!"]);
    run(&sandbox, &format!("{CHECK} --update")).success();
    assert_eq!(run(&sandbox, CHECK).success(), "1 of 1 kernel passes on rtx-3090.\n");
}

#[test]
fn a_new_finding_fails_and_a_known_one_may_move() {
    let in_doubles = |name| looping(name, 1000).replace("value * value + 1.0f", "value * 0.3 + 0.1");
    let sandbox = recorded(&[("kernels/a.cl", &looping("a", 1000))]);
    sandbox.write("kernels/a.cl", in_doubles("a"));
    let Outcome { status, stdout, .. } = run(&sandbox, &format!("{CHECK} --threshold 1000000"));
    assert!(status == Some(1) && stdout.contains("| new double_precision at line 4 | fails"), "{stdout}");

    run(&sandbox, &format!("{CHECK} --update")).success();
    sandbox.write("kernels/a.cl", format!("\n\n{}", in_doubles("a")));
    run(&sandbox, CHECK).success();
    sandbox.write("kernels/b.cl", in_doubles("b"));
    assert_eq!(verdicts(&sandbox, CHECK), ["a unchanged kernel", "b added kernel!"]);
}

#[test]
fn a_new_model_estimate_or_platform_is_not_the_kernels_fault() {
    let files = [("kernels/a.cl", &*looping("a", 1000)), ("kernels/b.cl", &*looping("b", 1000))];
    // Without a field, only the untouched kernel shows that the estimate has changed.
    for (field, difference) in [("model", "the model old"), ("kerncast", "kerncast old"), ("", "other predictions")] {
        let sandbox = recorded(&files);
        edit_baseline(&sandbox, |baseline| {
            baseline[field] = json!("old");
            for kernel in baseline["kernels"].as_array_mut().unwrap() {
                kernel["seconds"] = json!(kernel["seconds"].as_f64().unwrap() / 3.0);
            }
        });
        assert_eq!(verdicts(&sandbox, CHECK), ["a slower predictor", "b slower predictor"]);
        sandbox.write("kernels/b.cl", looping("b", 1001));
        assert_eq!(verdicts(&sandbox, CHECK), ["a slower predictor", "b slower unknown!"]);
        let printed = run(&sandbox, CHECK).stdout;
        assert!(printed.contains(difference) && printed.contains("cannot be compared"), "{printed}");
        run(&sandbox, "check kernels/a.cl --baseline baseline.json --update")
            .refused("update all of its kernels at once");
    }
    let on_slower_card = verdicts(&recorded(&files), &format!("{CHECK} --platform gtx-970"));
    assert_eq!(on_slower_card, ["a slower predictor", "b slower predictor"]);
}

#[test]
fn a_faster_platform_or_a_kinder_model_hides_no_slowdown() {
    let sandbox = recorded(&[("kernels/a.cl", &looping("a", 1000))]);
    sandbox.write("kernels/a.cl", looping("a", 1300));
    assert_eq!(verdicts(&sandbox, &format!("{CHECK} --platform rtx-4090")), ["a faster unknown!"]);

    edit_baseline(&sandbox, |baseline| {
        baseline["model"] = json!("old");
        let seconds = &mut baseline["kernels"][0]["seconds"];
        *seconds = json!(1.3 * seconds.as_f64().unwrap());
    });
    assert_eq!(verdicts(&sandbox, CHECK), ["a unchanged unknown!"]);
    assert!(run(&sandbox, CHECK).stdout.contains("cannot be compared"));
}

#[test]
fn a_header_an_option_and_a_launch_belong_to_the_kernel_wherever_the_checkout_lies() {
    let source = format!("#include <trips.h>\n{}", looping("a", 7).replace("< 7", "< TRIPS * MORE"));
    let project = "options = \"-I include -DMORE=1\"\nplatform = \"rtx-3090\"";
    let files = [("kernels/a.cl", &*source), ("include/trips.h", "#define TRIPS 1000\n"), ("kerncast.toml", project)];
    let sandbox = Sandbox::with(&files);
    sandbox.write("baseline.json", recorded(&files).read("baseline.json"));
    sandbox.write("kernels/a.cl", source.replace('\n', "\r\n"));
    edit_baseline(&sandbox, |baseline| baseline["model"] = json!("old"));
    assert_eq!(verdicts(&sandbox, CHECK), ["a unchanged predictor"]);
    let mut from_inside = sandbox.command(&["check", ".", "--baseline", "../baseline.json"]);
    assert!(
        Outcome::from(from_inside.current_dir(sandbox.path("kernels")).output().unwrap())
            .success()
            .starts_with("1 of 1")
    );

    assert_eq!(verdicts(&sandbox, &format!("{CHECK} -DMORE=10")), ["a slower unknown!"]);
    assert_eq!(verdicts(&sandbox, &format!("{CHECK} --global 67108864")), ["a slower unknown!"]);
    sandbox.write("include/trips.h", "#define TRIPS 9000\n");
    assert_eq!(verdicts(&sandbox, CHECK), ["a slower unknown!"]);
}

#[test]
fn a_kernel_is_followed_to_another_file_and_a_part_of_the_baseline_can_be_checked() {
    let [a, b, c] = ["a", "b", "c"].map(|name| looping(name, 1000));
    let sandbox = recorded(&[("kernels/a.cl", &a), ("kernels/b.cl", &b), ("kernels/c.cl", &c)]);
    assert_eq!(verdicts(&sandbox, "check kernels/b.cl --baseline baseline.json"), ["b unchanged kernel"]);
    let before = sandbox.read("baseline.json");
    run(&sandbox, "check kernels/b.cl --baseline baseline.json --update").success();
    assert_eq!(sandbox.read("baseline.json"), before);

    std::fs::remove_file(sandbox.path("kernels/a.cl")).unwrap();
    std::fs::remove_file(sandbox.path("kernels/c.cl")).unwrap();
    sandbox.write("kernels/d.cl", looping("d", 1000).replace("*x)", "*x, int unused)"));
    sandbox.write("kernels/moved/z.cl", looping("a", 5000));
    let expected = ["b unchanged kernel", "d added kernel", "a slower kernel!", "c removed kernel"];
    assert_eq!(verdicts(&sandbox, CHECK), expected);
}

#[test]
fn a_renamed_kernel_is_compared_with_its_earlier_self() {
    let both = |first: &str, second: &str, trips| looping(first, 100) + &looping(second, trips);
    let sandbox = recorded(&[("kernels/a.cl", &both("blur", "sharpen", 1000))]);
    sandbox.write("kernels/a.cl", both("box_blur", "sharpen_edges", 1000));
    assert_eq!(verdicts(&sandbox, CHECK), ["box_blur unchanged kernel", "sharpen_edges unchanged kernel"]);

    sandbox.write("kernels/a.cl", both("box_blur", "sharpen_edges", 9000));
    assert_eq!(verdicts(&sandbox, CHECK), ["box_blur unchanged kernel", "sharpen_edges slower kernel!"]);
    let printed = run(&sandbox, CHECK).stdout;
    assert!(printed.contains("renamed from sharpen; "), "{printed}");

    let with_other_parameters = looping("crisp", 9000).replace("*x)", "*x, int unused)");
    sandbox.write("kernels/a.cl", looping("blur", 100) + &with_other_parameters);
    assert_eq!(verdicts(&sandbox, CHECK), ["blur unchanged kernel", "crisp slower kernel!"]);

    let unrelated = looping("other", 9000).replace("4194304", "1048576").replace("*x)", "*x, int unused)");
    sandbox.write("kernels/a.cl", looping("blur", 100) + &unrelated);
    assert!(!run(&sandbox, CHECK).success().contains("renamed"));

    sandbox.write("kernels/a.cl", looping("blur", 100));
    sandbox.write("kernels/crisp.cl", looping("crisp", 9000));
    assert_eq!(verdicts(&sandbox, CHECK), ["blur unchanged kernel", "crisp slower kernel!"]);
}

#[test]
fn a_baseline_is_never_lost_and_a_bad_file_never_passes() {
    let source = looping("a", 1000);
    let sandbox = recorded(&[("kernels/a.cl", &source), ("kernels/b.cl", &looping("b", 1000)), ("notes.txt", "mine")]);
    let baseline = sandbox.read("baseline.json");
    for (line, cause) in [
        ("check kernels --baseline none.json", "make it with --update"),
        ("check kernels --baseline notes.txt --update", "this is no baseline"),
        ("check - --baseline baseline.json", "give a file or a folder"),
        ("check kernels --baseline baseline.json --sarif baseline.json", "would destroy the input"),
        ("check kernels --baseline baseline.json --markdown kernels/a.cl", "would destroy the input"),
        ("check kernels --baseline baseline.json --sarif - --markdown -", "give each a file of its own"),
    ] {
        run(&sandbox, line).refused(cause);
    }
    assert_eq!(run(&sandbox, &format!("{CHECK} --threshold nan")).status, Some(2));

    sandbox.write("kernels/b.cl", "kernel void b() { oops; }");
    run(&sandbox, CHECK).refused("oops");
    assert_eq!(verdicts(&sandbox, CHECK), ["a unchanged kernel"]);
    run(&sandbox, &format!("{CHECK} --update")).refused("it is left as it was");
    assert_eq!([sandbox.read("baseline.json"), sandbox.read("kernels/a.cl")], [baseline, source]);

    edit_baseline(&sandbox, |baseline| baseline["version"] = json!(2));
    run(&sandbox, CHECK).refused("the baseline has version 2");
}

#[test]
fn the_reports_name_each_file_safely() {
    let file = "kernels/a |<b>[c]{d}.cl";
    let sandbox = recorded(&[(file, &looping("slow_one", 1000)), ("kernels/fine.cl", &looping("fine", 1000))]);
    sandbox.write(file, looping("slow_one", 10_000));
    sandbox.write("kernels/bad.cl", "kernel void k() {");
    let outcome = run(&sandbox, &format!("{CHECK} --sarif out.sarif --markdown -"));
    assert_eq!(outcome.status, Some(1));

    let row = outcome.stdout.lines().find(|line| line.starts_with(r"| slow\_one")).unwrap();
    assert!(row.contains(r"| kernels/a \|\<b\>\[c\]{d}.cl |") && row.contains("× as slow | fails"), "{row}");
    assert!(outcome.stdout.contains("1 of 2 kernels passes on rtx-3090. There is no answer for 1 file."));

    let log: Value = serde_json::from_str(&sandbox.read("out.sarif")).unwrap();
    let run = &log["runs"][0];
    let slower = run["results"].as_array().unwrap().iter().find(|result| result["ruleId"] == "slower").unwrap();
    let location = json!({
        "artifactLocation": { "uri": "kernels/a%20%7C%3Cb%3E%5Bc%5D%7Bd%7D.cl", "uriBaseId": "SRCROOT" },
        "region": { "startLine": 2 },
    });
    assert_eq!((&slower["locations"][0]["physicalLocation"], &slower["level"]), (&location, &json!("error")));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let notification = &run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
    assert!(notification.as_str().unwrap().ends_with("expected '}}'"), "{notification}");
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    for result in run["results"].as_array().unwrap() {
        assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]) && result["baselineState"].is_string());
    }
}
