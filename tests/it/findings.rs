//! Each fault is found at its line and not in its mended twin, and each fix of the manual gains what was promised.

use itertools::Itertools;
use kerncast::advisor::{FindingCode, Review};
use kerncast::{Advice, Advisor, Launch, Platform, Source};
use strum::IntoEnumIterator;

use crate::support::{Sandbox, launch, relative_error};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const GPUS: [&str; 4] = ["rtx-3080", "a100", "radeon-pro-w7800", "radeon-mi250x"];

pub struct Reviewed {
    pub name: String,
    pub advice: Advice,
    pub review: Review,
}

pub fn review_all(source: &Source, launch: &Launch, platform: &str) -> Vec<Reviewed> {
    let advisor = Advisor::default();
    let platform = Platform::named(platform).unwrap();
    let analysis = advisor.analyze(source).unwrap();
    let advice = advisor.advise(&analysis, launch, &platform).unwrap();
    let reviewed = analysis.kernels.iter().zip(advice).map(|(kernel, advice)| Reviewed {
        name: kernel.name.clone(),
        review: advisor.review(kernel, &advice, &platform),
        advice,
    });
    reviewed.collect()
}

/// The first kernel, at the launch of its comment.
pub fn review(text: &str) -> Reviewed {
    review_all(&Source::new(text), &Launch::default(), GPUS[0]).remove(0)
}

impl Reviewed {
    /// Each as `CODE at LINE`.
    pub fn places(&self) -> Vec<String> {
        self.review.findings.iter().map(|finding| format!("{} at {}", finding.code, finding.position.line)).collect()
    }

    /// By the estimate, with the copies.
    pub fn seconds(&self) -> f64 {
        let estimate = &self.advice.workload.estimate;
        estimate.target().total() + estimate.transfer
    }
}

/// `expected` has the findings of all of the file's kernels, each as `KERNEL: CODE at LINE`.
#[track_caller]
fn check_case(gpus: &[&str], case: &str, options: &str, launch: &Launch, expected: &[&str]) {
    let file = Source::open(format!("{ROOT}/tests/cases/faults/{case}.cl")).unwrap();
    let source = Source { options: options.into(), ..file };
    let launch = Launch { resident: Some(true), ..launch.clone() };
    for gpu in gpus {
        let mut found = Vec::new();
        for kernel in review_all(&source, &launch, gpu) {
            found.extend(kernel.places().iter().map(|place| format!("{}: {place}", kernel.name)));
        }
        assert_eq!(found, expected, "{case} on {gpu}");
    }
}

/// The line of a case that holds this text.
fn line_in(case: &str, text: &str) -> usize {
    let source = std::fs::read_to_string(format!("{ROOT}/tests/cases/faults/{case}.cl")).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn each_faulty_kernel_has_its_finding_and_its_twin_has_none() {
    let none = Launch::default();
    for (case, code, text) in [
        ("atomic-hot-spot", "atomic_contention", "atomic_add(sum, a["),
        ("bank-conflict", "bank_conflict", "t[l * 32"),
        ("double-constant", "double_precision", "0.999 +"),
        ("histogram", "atomic_contention", "atomic_inc(h"),
        ("uncoalesced", "uncoalesced", "b[x * n + y]"),
    ] {
        check_case(&GPUS, case, "", &none, &[&format!("bad: {code} at {}", line_in(case, text))]);
    }

    let alone = format!("scale: group_size at {}", line_in("group-size", "void scale"));
    check_case(&GPUS, "group-size", "", &launch(&[1 << 24], &[1], &[]), &[&alone]);
    check_case(&GPUS, "group-size", "", &launch(&[1 << 24], &[256], &[]), &[]);
    check_case(&GPUS, "pragma-unroll", "", &launch(&[1 << 22], &[], &[]), &[]);

    let spill = format!("k: spill at {}", line_in("private-array", "r += h["));
    check_case(&GPUS[..2], "private-array", "-DN=1024", &none, &[&spill]);
    check_case(&GPUS[..2], "private-array", "-DN=4", &none, &[]);

    let conflict = format!("bad: bank_conflict at {}", line_in("padded-transpose", "T(bad, 0)"));
    let gaps = format!("naive: uncoalesced at {}", line_in("padded-transpose", "b[(gx + lx)"));
    let tiles = launch(&[4096, 1024], &[32, 8], &[("n", 4096.0)]);
    check_case(&["rtx-3080", "a100", "radeon-mi250x"], "padded-transpose", "", &tiles, &[&conflict, &gaps]);

    let scattered = format!("r1: divergence at {}", line_in("reductions", "l % (2 * s)"));
    check_case(&GPUS[..1], "reductions", "", &none, &[&scattered]);
}

/// The text before a `diff` block's change, with `-`, or after it, with `+`.
fn side_of(diff: &str, mark: char) -> String {
    diff.lines().filter_map(|line| line.strip_prefix([' ', mark])).join("\n")
}

#[test]
fn each_fix_in_the_manual_gains_what_was_promised() {
    let mut misses = Vec::new();
    for code in FindingCode::iter() {
        let page = std::fs::read_to_string(format!("{ROOT}/docs/findings/{code}.md")).unwrap();
        let examples = page.split("```diff\n").skip(1).map(|block| block.split("```").next().unwrap()).collect_vec();
        assert!(!examples.is_empty(), "{code} has no example");
        for example in examples {
            let before = review(&side_of(example, '-'));
            let after = review(&side_of(example, '+'));
            let gained = before.seconds() / after.seconds();
            let promised = before.review.findings.iter().find(|found| found.code == code).map(|found| found.speedup);
            crate::support::say(&format!("{code} in {}: promised {promised:.2?}, gained {gained:.2}", before.name));
            // Twice as many groups may still be few.
            let remains = code != FindingCode::LowOccupancy && after.review.findings.iter().any(|own| own.code == code);
            if remains || promised.is_none_or(|promised| relative_error(gained, promised) > 0.25) {
                misses.push(format!("{code} in {}: {:?}", before.name, before.review.findings));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

/// The text with the edits of its first finding, if that has any. Each is checked against what it replaces.
fn edited(text: &str) -> Option<String> {
    let edits = review(text).review.findings.remove(0).edits;
    let mut lines: Vec<Vec<char>> = text.lines().map(|line| line.chars().collect()).collect();
    for edit in edits.iter().sorted_by_key(|edit| (edit.line, edit.column)).rev() {
        let start = edit.column as usize - 1;
        let replaced = lines[edit.line as usize - 1].splice(start..start + edit.old.len(), edit.new.chars());
        assert_eq!(replaced.collect::<String>(), edit.old);
    }
    (!edits.is_empty()).then(|| lines.iter().map(String::from_iter).join("\n"))
}

fn settling(head: &str, step: &str) -> String {
    format!(
        "{head}\n// kerncast: global=1048576 local=256 resident
kernel void k(global float *a) {{
    float x = a[get_global_id(0)];
    for (int k = 0; k < 256; k++) x = {step};
    a[get_global_id(0)] = x;
}}"
    )
}

#[test]
fn literals_get_their_suffix_only_where_that_is_safe() {
    let mended = settling("", "/* é */ x * 1e-3f + .1f + 2.5f");
    assert_eq!(edited(&settling("", "/* é */ x * 1e-3 + .1 + 2.5f")), Some(mended));
    let helper = |literal: &str| settling(&format!("float damp(float x) {{ return x * {literal} + x; }}"), "damp(x)");
    assert_eq!(edited(&helper("0.9")), Some(helper("0.9f")));

    assert_eq!(edited(&settling("", "x * 0.9 + 1e-60")), None);
    assert_eq!(edited(&settling("", "(double)x * 0.9 + 0.1")), None);
    let in_macro = settling("#define RATE 0.9", "x * RATE + 0.1 * M_PI");
    assert_eq!(edited(&in_macro), None);
    assert_eq!(review(&in_macro).review.findings[0].fix, "write `0.9f` in `RATE`, `0.1f` and `(float)M_PI`");
}

#[test]
fn doubles_in_the_data_are_wanted() {
    assert_eq!(review(&settling("", "x * 0.9 + 0.1").replace("float", "double")).places(), [""; 0]);
}

fn columns(length: &str, more: &str) -> String {
    format!(
        "#define SIDE 32\n// kerncast: grid=4096 block=32,8 resident
__global__ void k(float *a) {{
    __shared__ float tile[SIDE][{length}];
    tile[threadIdx.y][threadIdx.x] = a[threadIdx.x]; {more}
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 256; k++) sum += tile[threadIdx.x][(threadIdx.y + k) % 32];
    a[blockIdx.x * 256 + threadIdx.y * 32 + threadIdx.x] = sum;
}}"
    )
}

#[test]
fn an_array_is_padded_only_where_nothing_relies_on_its_rows() {
    assert_eq!(review(&columns("32", "")).review.findings[0].fix, "pad `tile` to 33 columns");
    assert_eq!(edited(&columns("32", "")), Some(columns("33", "")));
    assert_eq!(edited(&columns("SIDE", "")), Some(columns("SIDE + 1", "")));
    assert_eq!(review(&columns("SIDE + 1", "")).places(), [""; 0]);

    let by_macro = columns("32", "").replace("tile[SIDE][32]", "TILE(32)").replace("SIDE 32", "TILE(n) tile[n][n]");
    assert_eq!(edited(&by_macro), None);
    assert_eq!(edited(&columns("1 << 5", "")), None);
    assert_eq!(edited(&columns("32", "(&tile[1][0])[threadIdx.x + 40] = 0;")), None);
    assert_eq!(edited(&columns("32", "((float *)tile)[threadIdx.x + 40] = 0;")), None);
}

fn window_sums(block_width: u64, columns: u64) -> Reviewed {
    let text = format!(
        "// kerncast: grid=64,256 block={block_width},8 resident
__global__ void k(float *a) {{
    __shared__ float tile[24][{columns}];
    for (int y = threadIdx.y; y < 24; y += 8) tile[y][threadIdx.x] = a[y * 4096 + threadIdx.x];
    __syncthreads();
    float sum = 0;
    #pragma unroll
    for (int k = 0; k < 225; k++) sum += tile[threadIdx.y + k / 15][threadIdx.x + k % 15];
    a[(blockIdx.y * 8 + threadIdx.y) * 4096 + blockIdx.x * blockDim.x + threadIdx.x] = sum;
}}"
    );
    review_all(&Source::new(text), &Launch::default(), "rtx-2080-ti").remove(0)
}

#[test]
fn a_conflict_that_only_some_warps_have_costs_its_share() {
    // Of the three warps in two rows of 48, one has lanes in both rows, and takes two passes.
    let unpadded = window_sums(48, 62);
    let padded = window_sums(48, 80);
    let finding = &unpadded.review.findings[0];
    assert!(finding.message.starts_with("in 1 of 3 warps, 2 lanes meet in one bank"), "{finding:?}");
    assert_eq!(finding.fix, "pad `tile` to 80 columns");
    assert!((1.2..=4.0 / 3.0).contains(&finding.speedup), "{finding:?}");
    assert!(relative_error(unpadded.seconds() / padded.seconds(), finding.speedup) < 0.02);
    assert_eq!(padded.places(), [""; 0]);

    assert_eq!(window_sums(16, 30).review.findings[0].fix, "pad `tile` to 48 columns");
    assert_eq!(window_sums(64, 78).places(), [""; 0]);
}

#[test]
fn a_comment_silences_a_finding_on_its_line_or_in_its_kernel() {
    let text = settling("", "x * 0.9 + 0.1");
    let places = |old: &str, new: &str| review(&text.replace(old, new)).places();
    assert_eq!(review(&text).places(), ["double_precision at 5"]);
    assert_eq!(places("0.1;", "0.1; // kerncast: allow double_precision"), [""; 0]);
    assert_eq!(places("    for", "// kerncast: allow spill, double_precision: it drifts\nfor"), [""; 0]);
    assert_eq!(places("kernel void", "/* kerncast: allow(double_precision) */\nkernel void"), [""; 0]);
    assert_eq!(places("0.1;", "0.1; // kerncast: allow spill"), ["double_precision at 5"]);
    assert_eq!(places("= x;", "= x; // kerncast: allow double_precision"), ["double_precision at 5"]);

    let misspelled = Source::new(text.replace("0.1;", "0.1; // kerncast: allow doubles"));
    let warnings = Advisor::default().analyze(&misspelled).unwrap().diagnostics;
    assert!(warnings.len() == 1 && warnings[0].message.starts_with("`doubles` is no finding's code"), "{warnings:?}");
}

#[test]
fn an_argument_may_be_called_allow() {
    let text =
        "// kerncast: allow=7\nkernel void k(global int *a, int allow) { for (int i = 0; i < allow; i++) a[i]++; }";
    assert_eq!(review(text).advice.workload.counts.loops[0].trips, 7.0);
}

#[test]
fn the_ids_of_a_matrix_product_are_to_be_swapped() {
    let text = "// kerncast: grid=32,32 block=32,32 n=1024 resident
    __global__ void k(const float *a, const float *b, float *c, int n) {
        int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }";
    let before = review(text);
    assert_eq!(before.places(), ["uncoalesced at 5"]);
    assert!(before.review.findings[0].fix.starts_with("swap the two ids, `x` and `y`"));
    let after = review(&text.replace("int row", "int ROW").replace(", column =", ", row =").replace("ROW", "column"));
    assert_eq!(after.places(), [""; 0]);
    assert!(relative_error(before.seconds() / after.seconds(), before.review.findings[0].speedup) < 0.05);
}

#[test]
fn the_id_to_swap_with_is_the_one_along_which_memory_lies() {
    let reviewed = review(
        "// kerncast: global=256,256,256 local=32,4,2 n=256 resident
        kernel void k(global const float *a, global float *b, int n) {
            int i = (get_global_id(0) * n + get_global_id(1)) * n + get_global_id(2);
            b[i] = a[i] + a[i + n];
        }",
    );
    let finding = reviewed.review.findings.iter().find(|finding| finding.code == FindingCode::Uncoalesced).unwrap();
    assert!(finding.fix.starts_with("swap the two ids, of dimensions 0 and 2"), "{finding:?}");
}

#[test]
fn a_kernel_that_strides_over_its_data_needs_only_a_larger_grid() {
    let on_grid = |grid: u32| {
        review(&format!(
            "// kerncast: grid={grid} block=256 n=16777216 resident
            __global__ void k(const float *a, float *b, int n) {{
                for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) b[i] = 2 * a[i];
            }}"
        ))
    };
    let alone = on_grid(1);
    let finding = &alone.review.findings[0];
    assert!(finding.fix.starts_with("launch with a grid of 256:"), "{finding:?}");
    assert!(relative_error(alone.seconds() / on_grid(256).seconds(), finding.speedup) < 0.02, "{finding:?}");
}

#[test]
fn values_that_outnumber_the_registers_spill() {
    let text = |length: u32| {
        format!(
            "// kerncast: grid=4096 block=1024 resident
            __global__ void __launch_bounds__(1024) k(float *a) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                float x = a[i], sums[{length}] = {{}}, total = 0;
                for (int step = 0; step < 999; step++)
                    for (int k = 0; k < {length}; k++) sums[k] = sums[k] * x + k;
                for (int k = 0; k < {length}; k++) total += sums[k];
                a[i] = total;
            }}"
        )
    };
    let crowded = review(&text(120));
    assert_eq!(crowded.places()[0], "spill at 2");
    assert!(crowded.review.findings[0].fix.ends_with("state a smaller block in `__launch_bounds__`"));
    assert_eq!(review(&text(16)).places(), [""; 0]);
}

#[test]
fn lanes_part_in_a_switch_and_in_a_loop_but_not_at_a_plain_bound() {
    let places = |body: &str| {
        let text = format!(
            "#define WORK(c) for (int k = 0; k < 99; k++) x = x * x + c\n// kerncast: global=4194304 local=256 resident
            kernel void k(global float *a) {{ int i = get_global_id(0); float x = a[i];
            {body}
            a[i] = x; }}"
        );
        review(&text).places()
    };
    let cases = "switch (i % 3) { case 0: WORK(1); break; case 1: WORK(2); break; default: WORK(3); }";
    assert_eq!(places(cases), ["divergence at 4"]);
    assert_eq!(places("for (int j = 0; j < 1 + i % 32; j++) WORK(j);"), ["divergence at 4"]);
    assert_eq!(places("if (get_local_id(0) < 8) WORK(1);"), [""; 0]);
    assert_eq!(places("if (i < 4000001) WORK(1);"), [""; 0]);
}

#[test]
fn guesses_make_no_findings() {
    let text = "kernel void k(global const int *index, global const float *a, global float *b, global int *bins) {
        int i = get_global_id(0);
        float x = a[index[i]];
        if (x > 0) for (int k = 0; k < 99; k++) x = x * x + 1; else x = sin(x);
        b[i] = x;
        atomic_inc(&bins[index[i]]);
    }";
    assert_eq!(review(text).places(), [""; 0]);

    let last_block = "// kerncast: grid=4096 block=256 resident
    __global__ void k(const float *parts, const int *is_last, float *total) {
        __shared__ float sum;
        if (is_last[blockIdx.x]) for (int i = threadIdx.x; i < gridDim.x; i += 256) atomicAdd(&sum, parts[i]);
        __syncthreads();
        if (threadIdx.x == 0) total[blockIdx.x] = sum;
    }";
    assert_eq!(review(last_block).places(), [""; 0]);

    let retrying = "// kerncast: grid=2 block=256 resident
    __global__ void k(const int *lengths, volatile float *a) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        for (int j = 0; j < lengths[i]; j++) for (int attempt = 0; attempt < 10; attempt++) a[i] = a[i] * a[i];
    }";
    assert!(review(retrying).review.findings.iter().all(|finding| finding.code != FindingCode::TooFewItems));
}

#[test]
fn the_text_and_the_json_give_findings_and_resources() {
    let sandbox = Sandbox::with(&[("k.cu", &columns("32", ""))]);
    let kernel = &sandbox.json(&["predict", "k.cu", "--platform", "rtx-3080"])["kernels"][0];
    assert_eq!(kernel["resources"]["local_bytes"], 4096);
    assert_eq!(kernel["resources"]["occupancy"], 1.0);
    assert_eq!(kernel["work_group"]["size"], serde_json::json!([32, 8]));
    let finding = &kernel["findings"][0];
    assert_eq!((&finding["code"], &finding["line"]), (&"bank_conflict".into(), &8.into()));
    assert_eq!(finding["edits"], serde_json::json!([{ "line": 4, "column": 33, "old": "32", "new": "33" }]));

    let text = sandbox.run(&["explain", "k.cu", "--platform", "rtx-3080"]).success();
    for part in [
        "bank_conflict at line 8: 32 lanes meet in one bank when they read `tile`",
        "pad `tile` to 33 columns",
        "4096 bytes of shared memory for each block",
        "100%, with 6 blocks on a compute unit; limited by the warps that a unit holds",
    ] {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}

#[test]
fn a_folder_starts_with_its_slowest_kernel_and_names_the_missing_flags() {
    let quick = "// kerncast: global=64 resident\nkernel void quick(global int *a) { a[get_global_id(0)] = 1; }";
    let vague = "// kerncast: resident
        kernel void vague(global int *a) { int i = get_global_id(0); while (a[i] > 1) a[i] /= 3; }";
    let slow = settling("", "x * 0.9 + 0.1").replace("1048576", "67108864");
    let sandbox = Sandbox::with(&[("all/a.cl", quick), ("all/b.cl", &slow), ("all/c.cl", vague)]);
    let text = sandbox.run(&["predict", "all", "--platform", "rtx-3080"]).success();
    let ranking = text.lines().skip(3).take_while(|line| !line.is_empty()).collect_vec();
    assert_eq!(ranking.len(), 3, "{text}");
    assert!(ranking[0].contains("all/b.cl:3") && ranking[0].ends_with("× double_precision"), "{text}");
    assert!(ranking[1].contains("vague") && ranking[1].ends_with("--global --trips 2=N"), "{text}");
    assert!(ranking[2].ends_with("all/a.cl:2"), "{text}");
    assert!(text.find("\nvague").unwrap() < text.find("\nquick").unwrap(), "{text}");
}
