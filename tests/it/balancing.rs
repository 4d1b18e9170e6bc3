//! `balance`: the model against counting kernels, and the rewrite against plain Rust and the original.

#[path = "../../examples/graphs/algorithms.rs"]
mod algorithms;
#[path = "../../examples/graphs/host.rs"]
mod host;
#[path = "../../examples/graphs/inputs.rs"]
pub mod inputs;

use std::io::Write;

use algorithms::ALGORITHMS;
use host::Argument::{Integer, Memory};
use host::{Host, rewrite};
use inputs::Graph;
use itertools::{Itertools, iproduct};
use kerncast::balance::{EdgeCost, Model, SizeRule, Sizes, utilisation};
use kerncast::rewrite::balance::{Request, Schedule};
use kerncast::{Advisor, Launch, Platform, Source};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::device::{Driver, with_driver};
use crate::support::{SAXPY, Sandbox, public_data, say};

const SPMV: &str = include_str!("../../examples/kernels/spmv.cl");

/// With these few groups, rows span groups and groups take several rounds.
fn request(schedule: Schedule) -> Request {
    Request { schedule, warp: 8, group_size: 16, groups: 3 }
}

fn with_host(driver: Driver, work: impl FnOnce(&Host)) {
    with_driver(driver, || work(&Host::open()));
}

fn check_examples(host: &Host, scale: u32) {
    let star = Graph::new(40 * scale as usize, (1..40 * scale).map(|leaf| [0, leaf]));
    let gappy = Graph::new(90, [[0, 50], [0, 51], [50, 88], [20, 21]]);
    let graphs = [
        Graph::mesh(4 * scale),
        Graph::power_law(30 * scale, 60 * scale as usize),
        star,
        gappy,
        Graph::new(5, []),
        Graph::new(0, []),
    ];
    for (algorithm, &schedule) in iproduct!(&ALGORITHMS, Schedule::VARIANTS) {
        let mut launcher = host.build(rewrite(algorithm.source, request(schedule)));
        for (index, graph) in graphs.iter().enumerate() {
            launcher.reserve(graph.vertices());
            let (expected, found) = ((algorithm.in_rust)(graph), (algorithm.on_device)(&launcher, graph));
            assert!(expected.matches(&found), "{} as {schedule} on graph {index}: {:?}", algorithm.name, found.values);
        }
    }
}

#[test]
fn the_examples_match_plain_rust_on_pocl() {
    with_host(Driver::Pocl, |host| check_examples(host, 12));
}

#[test]
fn the_examples_are_clean_in_oclgrind() {
    with_host(Driver::Oclgrind, |host| {
        assert!(host.name.contains("Oclgrind"));
        check_examples(host, 1);
    });
}

#[test]
fn the_model_says_what_instrumented_kernels_count() {
    let counting = "kernel void k(global const int *row, global int *counts, int n) {
        int i = get_global_id(0);
        if (i < n) for (int e = row[i]; e < row[i + 1]; e++) atomic_inc(counts + 12345); }";
    with_host(Driver::Pocl, |host| {
        let (graph, platform) = (Graph::power_law(3000, 12_000), Platform::default());
        let (rows, model) = (
            graph.vertices(),
            Model { matrix: &graph.matrix, device: platform.target(), warp: 32, edge: EdgeCost::default() },
        );
        for costed in model.compare(Some(64)) {
            // Each work-item counts its own trips, and the last element counts the reads of the search.
            let (mut program, lanes) = (rewrite(counting, costed.request), 32 * rows + 64);
            program.source = program.source.replace("12345", "get_global_id(0)").replace(
                "uint lb_first = lb_offset(",
                "atomic_inc((global int *)lb_offsets + 9999); uint lb_first = lb_offset(",
            );
            let (mut launcher, [row, counts]) =
                (host.build(program), [&graph.row, &vec![0; lanes]].map(|values| host.upload(values)));
            launcher.reserve(10_000);
            launcher.run(&[Memory(&row), Memory(&counts), Integer(rows)], rows);
            let counts = host.download(&counts, lanes);
            let issued: i32 = counts.chunks(32).map(|warp| 32 * warp.iter().max().unwrap()).sum();
            assert_eq!(
                (counts.iter().sum::<i32>(), costed.utilisation),
                (graph.row[rows], f64::from(graph.row[rows]) / f64::from(issued))
            );
            assert_eq!(
                launcher.scratch.get(1).map_or(0, |offsets| host.download(offsets, 10_000)[9999] + 1),
                costed.search_reads as i32
            );
        }
        let [plain, staged] =
            [Schedule::ItemPerRow, Schedule::TwoStageBinary].map(|schedule| utilisation(&graph.matrix, schedule, 32));
        assert!(staged >= 0.9 && staged >= 3.0 * plain && graph.rows_of(&[0]).longest() > 500, "{plain} {staged}");
    });
}

/// A kernel around a body, whose loop starts on line 4.
fn kernel(before: &str, body: &str, after: &str) -> String {
    format!(
        "typedef unsigned short count; int twice(int x) {{ return 2 * x; }} void put(global int *p) {{ *p = 1; }}
        kernel void k(global const int *row, global const int *col, global int *y, global int *z, int n) {{
        int i = get_global_id(0); if (i >= n) return; {before}
        for (int e = row[i]; e < row[i + 1]; e++)
        {{ {body} }}
        {after} }}"
    )
}

#[test]
fn loops_as_people_write_them_keep_their_results() {
    let own_loop =
        |before: &str, own: &str| kernel(before, "", "").replace("for (int e = row[i]; e < row[i + 1]; e++)", own);
    let kernels = [
        kernel("", "if (i % 64 == 7) y[0] -= col[e];", ""),
        kernel(
            "int t = i % 2 ? i : -2000000000, m = 99;",
            "if (t >= 0) y[t] += col[e]; if (col[e] != i && col[e] < m) m = col[e]; z[2 * e] = e; z[2 * e + 1] = i;",
            "if (t >= 0) y[t] += m;",
        ),
        kernel("int *p = &n; *p += i;", "z[e] = n; put(y + col[e]);", ""),
        kernel("", "y[i] = max(max(y[i], col[e]), 7);", ""),
        kernel("y[i] = i;", "y[i] += twice(col[e]); z[e] = z[e] + i;", "y[i] *= 3;"),
        kernel(
            "int least = 99, most = -1, u; count odd = 0;",
            "u = col[e]; if (u < least) least = u; most = most > u ? most : u; if (u % 2 == 0) continue; odd++;",
            "y[i] = least + 100 * most + 10000 * odd;",
        ),
        kernel(
            "int2 s = 1; bool big = y[i] > 3; global const int *own = col + row[i]; y[i] = 0;",
            "s = s + (int2)(own[e - row[i]], big) + 1; for (int k = 0; k < 2; k++) z[2 * e + k] = k;",
            "y[i] = s.x - s.y;",
        ),
        own_loop(
            "int e = row[i], end = row[i + 1], lb_row = 0; if (i % 3) { long s = i;",
            "while (e < end) { s -= col[e]; ++e; } y[i] = s + e + lb_row; } else y[i] = -1; y[i] += 7;",
        ),
        own_loop(
            "int j, length = row[i + 1] - row[i]; float s = 0;",
            "for (j = 1; j <= length; j += 1) s = fma(j, 0.5f, s); y[i] = 2 * s + j;",
        ),
    ];
    with_host(Driver::Oclgrind, |host| {
        let graph = Graph::power_law(40, 90);
        let (n, start) = (graph.vertices(), (0..2 * graph.column.len() as i32).collect_vec());
        let run = |text: &str, schedule| {
            let (mut launcher, [row, column, y, z]) = (
                host.build(rewrite(text, request(schedule))),
                [&graph.row, &graph.column, &start, &start].map(|values| host.upload(values)),
            );
            launcher.reserve(n);
            launcher.run(&[Memory(&row), Memory(&column), Memory(&y), Memory(&z), Integer(n)], n);
            [y, z].map(|buffer| host.download(&buffer, start.len()))
        };
        for (text, &schedule) in iproduct!(&kernels, &Schedule::VARIANTS[1..]) {
            assert_eq!(run(text, schedule), run(text, Schedule::ItemPerRow), "{schedule}: {text}");
        }
    });
}

#[test]
fn a_loop_whose_trips_depend_on_each_other_is_refused_with_its_line() {
    let advisor = Advisor::default();
    for (before, body, after, cause) in [
        ("int h = 0;", "h = 31 * h + col[e];", "y[i] = h;", "5: cannot balance: `h` carries a value"),
        ("int s = 0;", "s += col[e]; z[e] = s;", "", "5: cannot balance: `s` carries"),
        ("int s = 0;", "s += s * col[e];", "y[i] = s;", "`s` carries"),
        ("int s = 0;", "s += 0.5f * col[e];", "y[i] = s;", "`s` carries"),
        ("int last = 0;", "last = col[e];", "y[i] = last;", "`last` carries"),
        ("int last = 0;", "if (col[e]) last = col[e]; z[e] = last;", "", "`last` carries"),
        ("int m = 0, at = 0;", "if (col[e] > m) { m = col[e]; at = e; }", "y[i] = at;", "carries"),
        ("int s = 0;", "if (col[e] > 3) s++; else s = max(s, 2);", "y[i] = s;", "`s` carries"),
        ("", "if (col[e] == 3) break; z[e] = 1;", "", "5: cannot balance: this `break`"),
        ("", "if (col[e] == 3) return; z[e] = 1;", "", "this `return`"),
        ("", "y[i] = col[e];", "", "`y` is written at one place"),
        ("", "y[col[e]] += 1;", "", "use an atomic"),
        ("", "z[e] = z[e - 1] + 1;", "", "another edge may read or write"),
        ("", "z[e / 2] = col[e];", "", "another edge may read or write"),
        ("", "z[i * 64 + e - e] = col[e];", "", "written at one place"),
        ("global int *p = z - 1;", "z[e] = p[e] + 1;", "", "another edge may read or write"),
        ("", "atomic_inc((global int *)&row[i + 1]);", "", "bound may change"),
        ("int o = 0;", "o = 2 * i; y[o] += col[e];", "", "written at one place"),
        ("int s = 0;", "s += col[e] * 6e-1f;", "y[i] = s;", "`s` carries"),
        ("int s = 0;", "s += sqrt((float)col[e]);", "y[i] = s;", "`s` carries"),
        ("", "y[8 * i + col[e]] = e;", "", "another edge may"),
        ("", "z[2 * e] = 1; z[2 * e + 2] = e;", "", "another edge may"),
        ("", "for (int k = 0; k < 3; k++) z[2 * e + k] = e;", "", "another edge may"),
        ("", "z[row[i] + atomic_inc(&y[i])] = e;", "", "the row's own element"),
        ("", "atomic_cmpxchg(&y[i], 0, e);", "", "the row's own element"),
        ("int g = i;", "y[i] = min(y[i], col[e]); z[e] = y[g];", "", "read elsewhere"),
        ("", "if (i > 0) y[i - 1] = min(y[i - 1], col[e]);", "", "under a condition"),
        ("uchar m = 0;", "if (col[e] * 5 > m) m = col[e] * 5;", "y[i] = m;", "`m` carries"),
        ("int *p = &n;", "*p = *p / 2 + col[e];", "y[i] = n;", "`n` carries"),
        ("", "z[e] = y[i]; put(y + i);", "", "`y` is written at one place"),
        ("", "if (i == 0) z[e] = atomic_inc(y);", "", "follows the order of the edges"),
        ("", "for (int k = 0; k < 2; k++) z[col[2 * i + k]] = e;", "", "another edge may"),
        ("", "if (!z[col[e]]) { z[col[e]] = 1; atomic_inc(y); }", "", "tested and set"),
        ("", "printf(\"%d\", e);", "", "`printf` has an effect"),
        ("int seen[4] = {0};", "seen[col[e] & 3]++;", "y[i] = seen[1];", "`seen` is an array"),
        ("", "z[e] = get_local_id(0);", "", "within a work-group"),
        ("for (int pass = 0; pass < n; pass++)", "z[e] += pass;", "", "4: cannot balance: the loop is inside another"),
    ] {
        let source = Source::new(kernel(before, body, after));
        let analysis = advisor.analyze(&source).unwrap();
        let position =
            advisor.irregular_loop(&source, analysis.irregular_kernel().expect(body), &Launch::default()).position;
        let refusal =
            advisor.balance(&source, position, request(Schedule::TwoStageBinary)).expect_err(body).to_string();
        assert!(refusal.contains(cause), "{body}: {refusal}");
    }
}

#[test]
fn the_command_recommends_rewrites_and_feeds_the_estimate() {
    let list = |graph: &Graph| graph.matrix.entries.iter().map(|[from, to]| format!("{from}\t{to}\n")).join("");
    let (skewed, mut zipped) =
        (Graph::power_law(30_000, 100_000), flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    zipped.write_all(list(&skewed).as_bytes()).unwrap();
    let sandbox = Sandbox::with(&[
        ("mesh.txt", &list(&Graph::mesh(200))),
        ("lengths", "1\n3\n0\n8\n"),
        ("bad", "1 2\n3 x"),
        ("spmv.cl", SPMV),
        ("saxpy.cl", SAXPY),
    ]);
    sandbox.write("skewed.gz", zipped.finish().unwrap());

    assert!(sandbox.run(&["balance", "spmv.cl", "--matrix", "mesh.txt"]).success().contains("keep your kernel"));
    let answer =
        sandbox.json(&["balance", "spmv.cl", "--matrix", "skewed.gz", "--plot", "plot.svg", "--out", "new.cl"]);
    assert!(
        answer["recommended"]["name"].as_str().unwrap().starts_with("two-stage")
            && sandbox.read("plot.svg").contains("warp-per-row")
    );
    assert_eq!(answer["rewritten"]["launches"][2]["kernel"], "spmv_edges");
    assert_eq!(sandbox.json(&["predict", "new.cl"])["kernels"].as_array().unwrap().len(), 5);
    assert_eq!(
        sandbox.json(&["balance", "--matrix", "lengths", "--warp", "2"])["schedules"][0]["utilisation"],
        12.0 / 22.0
    );
    sandbox.run(&["balance", "--matrix", "bad"]).refused("bad: line 2");
    sandbox.run(&["balance", "saxpy.cl"]).refused("no loop has a length");

    let predict =
        |flags: &[&str]| -> Value { sandbox.json(&[&["predict", "spmv.cl"], flags].concat())["kernels"][0].clone() };
    let (assumed, given) = (predict(&[]), predict(&["--matrix", "lengths"]));
    assert_eq!(
        assumed["workload"]["loops"],
        json!([{ "line": 7, "trips": 16, "basis": "assumed", "irregular": true }])
    );
    assert!(assumed["warnings"].to_string().contains("kerncast balance"));
    assert_eq!((&given["workload"]["loops"][0]["trips"], &given["workload"]["flops"]), (&json!(3), &json!(24)));
}

#[test]
fn only_loops_whose_length_is_a_work_items_own_data_are_irregular() {
    for (statement, expected) in [
        ("for (int e = 0; e < row[i]; e++) s += x[e];", true),
        ("for (global const float *p = x + row[i]; p != x + row[i + 1]; p++) s += *p;", true),
        ("for (int e = row[i]; e < row[i + 1]; e++) if (x[e] < 0) ((global int *)x)[e] = 1;", true),
        ("for (int k = 0; k < row[i + 1] - row[i]; k++) if (x[k] < 0) ((global int *)x)[k] = 1;", true),
        ("for (int e = 0; e < row[0]; e++) s += x[e];", false),
        ("for (int e = 0; e < i; e++) s += x[e];", false),
        ("for (int e = i; x[e] > 0; e++) s += x[e];", false),
        ("for (int e = i; e >= 0; e = row[e]) s += x[e];", false),
    ] {
        let text = format!(
            "kernel void k(global const int *row, global float *x) {{ int i = get_global_id(0); float s = 0; {statement} x[i] = s; }}"
        );
        assert_eq!(crate::support::kernel(&text).summary.irregular_loop().is_some(), expected, "{statement}");
    }
}

/// With `KERNCAST_REFIT=1`, it writes the shipped rule anew.
#[test]
fn the_shipped_size_rule_is_fitted_on_the_even_rows_and_holds_on_the_odd() {
    assert_eq!(SizeRule::shipped().choose(Sizes { rows: 1e6, columns: 1e6, entries: 5e7 }), Schedule::TwoStageBinary);
    let Some(data) = public_data() else { return };
    let mut halves = [Vec::new(), Vec::new()];
    for (index, row) in
        csv::Reader::from_path(data.join("spmv-schedules/heuristics.csv")).unwrap().deserialize().enumerate()
    {
        let row: std::collections::HashMap<String, String> = row.unwrap();
        let [rows, columns, entries, times @ ..] =
            ["rows", "cols", "nnzs", "thread-mapped", "group-mapped", "merge-path"]
                .map(|name| row[name].parse().unwrap_or(0.0));
        halves[index % 2]
            .extend(times.iter().all(|&time| time > 0.0).then_some((Sizes { rows, columns, entries }, times)));
    }
    let rule = SizeRule::fit(&halves[0]);
    if std::env::var_os("KERNCAST_REFIT").is_some() {
        return std::fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/models/schedules.json"),
            serde_json::to_string(&rule).unwrap() + "\n",
        )
        .unwrap();
    }
    say(&format!("size rule: {:.3} of the best schedule on {} odd rows", rule.slowdown(&halves[1]), halves[1].len()));
    assert!(rule == SizeRule::shipped() && rule.slowdown(&halves[1]) <= 1.08);
}
