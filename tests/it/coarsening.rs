//! Coarsened kernels give the original's output on PoCL, and are clean under Oclgrind.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use itertools::{Itertools, iproduct};
use kerncast::internals::frontend::OwnText;
use kerncast::internals::machine::measurements::{Outcome, Program};
use kerncast::internals::machine::probe::{Probe, Setup};
use kerncast::internals::machine::{Build, Machine, Measurer, Runnable, Trial};
use kerncast::internals::model::FACTORS;
use kerncast::internals::train::dataset::corpus::families;
use kerncast::rewrite::coarsen::Request;
use kerncast::{Advisor, Analysis, Launch, Platform, Source};
use rayon::prelude::*;
use serde_json::json;

use crate::oclgrind::simulate;
use crate::support::{MATMUL, SAXPY, Sandbox, launch, say};

const OCLGRIND: &str =
    "OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so OCLGRIND_DATA_RACES=1 OCLGRIND_NUM_THREADS=1";

#[derive(Clone, Copy, Debug)]
pub enum Runtime {
    Pocl,
    Oclgrind,
}

/// Runs each pair of a factor and a dimension against the original, and says which were accepted.
pub fn verify(runtime: Runtime, subject: &Runnable, trials: &[(u32, usize)]) -> Vec<bool> {
    let sandbox = Sandbox::with(&[]);
    let advisor = Advisor::default();
    let oclgrind = format!("env {OCLGRIND} OCLGRIND_LOG='{}'", sandbox.path("log").display());
    let prefix = match runtime {
        Runtime::Pocl => format!("env POCL_CACHE_DIR='{}/pocl'", env!("CARGO_TARGET_TMPDIR")),
        Runtime::Oclgrind => oclgrind,
    };
    // Made by another process, since a file that this one has had open for writing may be busy.
    sandbox.write("text", format!("#!/bin/sh\nexec {prefix} '{}' \"$@\"\n", env!("CARGO_BIN_EXE_kerncast")));
    assert!(
        std::process::Command::new("cp")
            .args([sandbox.path("text"), sandbox.path("probe")])
            .status()
            .unwrap()
            .success()
    );
    std::fs::set_permissions(sandbox.path("probe"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut probe = Probe::new(sandbox.path("probe"), 600);
    let coarsen = |source: &_, request: &_| advisor.coarsen(source, request);
    let mut measurer = Measurer::new(Machine { devices: probe.devices().unwrap().devices, probe }, &coarsen);
    measurer.repeat_seconds = 0.0;
    let run = |&(factor, dimension): &(u32, usize)| {
        let outcome = measurer.time(Trial { runnable: subject, device: 0, factor, dimension }).unwrap();
        let log = std::fs::read_to_string(sandbox.path("log")).unwrap_or_default();
        let context = || {
            format!(
                "{} ×{factor} along {dimension} on {runtime:?}: {outcome:?} {log:.600}\n{}",
                subject.case.kernel, subject.build.source.text
            )
        };
        assert!(!matches!(outcome, Outcome::Failed(_)) && log.is_empty(), "{}", context());
        matches!(outcome, Outcome::Seconds(_))
    };
    trials.iter().map(run).collect()
}

fn program(source: &Source) -> (Arc<Build>, Analysis) {
    let advisor = Advisor::default();
    let analysis = advisor.analyze(source).unwrap_or_else(|error| panic!("{error}\n{}", source.text));
    let flattened = advisor.flatten(source).unwrap();
    let program = Program::new(&source.name, flattened.text, flattened.options);
    let own_text = OwnText::new(source, &analysis.headers, &analysis.device_macros).unwrap();
    (Arc::new(Build { source: source.clone(), own_text, program, devices: vec![0] }), analysis)
}

pub fn subject(text: &str, launch: &Launch) -> Runnable {
    let (program, analysis) = program(&Source::new(text));
    Runnable::new(&program, analysis.kernels.last().unwrap(), launch.clone(), Setup::default())
}

/// Each kernel and dimension gets one factor in turn. With `KERNCAST_EXHAUSTIVE` set, it gets all five.
#[test]
fn the_corpus_keeps_its_meaning() {
    let mut subjects = Vec::new();
    for family in families() {
        let (program, analysis) = program(&family.source);
        for listed in &family.kernels {
            let kernel = analysis.kernels.iter().find(|kernel| kernel.name == listed.name).unwrap();
            let check = &listed.checks[0];
            let setup = Setup { buffers: check.buffers.clone(), fill: listed.fill.clone() };
            subjects.push(Runnable::new(&program, kernel, check.launch(), setup));
        }
    }
    let is_exhaustive = std::env::var_os("KERNCAST_EXHAUSTIVE").is_some();
    let verified = subjects.par_iter().enumerate().map(|(index, subject)| {
        let factors = if is_exhaustive { &FACTORS[1..] } else { &FACTORS[1 + index % 3..][..1] };
        let trials = iproduct!(factors.iter().copied(), 0..subject.case.global.len()).collect_vec();
        verify(Runtime::Oclgrind, subject, &trials);
        verify(Runtime::Pocl, subject, &trials).into_iter().filter(|&accepted| accepted).count()
    });
    let verified: usize = verified.sum();
    let refused = subjects
        .iter()
        .filter(|subject| subject.kernel.coarsenable[0].is_none())
        .map(|subject| &subject.case.kernel)
        .collect_vec();
    say(&format!(
        "coarsening accepts {} of the corpus's {} kernels {refused:?}; {verified} rewrites ran",
        subjects.len() - refused.len(),
        subjects.len()
    ));
    assert!(10 * refused.len() <= subjects.len() && 10 * verified >= 8 * subjects.len());
}

#[test]
fn awkward_kernels_keep_their_meaning() {
    for text in [
        "typedef struct { int v[2]; } Pair; typedef int Row[2]; enum { ONE = 1, TWO };
         void bump(int *p) { *p += get_local_id(0); }
         kernel void k(global int *y) { Pair p = {{ONE, TWO}}; Row r = {3, 4}; int *q = p.v, s = 5; bump(q + 1); bump(r); bump(&s);
             struct { int a; } u = {get_global_id(0)}, w = {2}; y[get_global_id(0)] = p.v[1] + r[0] + s + u.a * w.a; }",
        "int offset(void); kernel void inner(global int *y) { y[get_global_id(0)] += offset(); }
         kernel void k(global int *y) { inner(y); y += get_global_id(0); *y += get_global_size(0); }
         int offset(void) { return get_global_id(0) % 7 + get_local_size(0); }",
        "typedef int Word; typedef global Word *Words; typedef local int Shared; typedef struct { int m[2][2]; } Grid, *Grids;
         kernel void k(Words y) { int i = get_global_id(0), l = get_local_id(0); local Word t[16]; Shared u[16]; global int *local p;
             Grid g; int *row = g.m[0]; row[0] = i; t[l] = i; u[l] = l; if (l == 0) p = y; barrier(CLK_LOCAL_MEM_FENCE); p[i] = t[15 - l] + u[15 - l] + row[0]; }",
        "kernel void k(global int *y, global const int *x, int n) { int i = get_global_id(0), taken = 3 * i, c = 0, s = 0; if (i > 60) return;
             constant int w[3] = {1, 2, 3}; struct P { int x; }; enum { N = 2 }; struct P p = {i};
             if (x[0] >= 0) { for (int j = 0; j < i; j++) s += x[j]; c++; } else return;
             if (i < 50) { int v = x[i]; y[i] = v + taken + s + c + w[i % 3] + p.x * N; } }",
        "kernel void k(global int *y, global const int *x) { local int t[16]; event_t e = async_work_group_copy(t, x, 16, 0); wait_group_events(1, &e);
             y[get_global_id(0)] = t[15 - get_local_id(0)]; }",
        "#define TWICE(x) ((x) - -(x))
         kernel __attribute__((reqd_work_group_size(16, 1, 1))) void k(global float *y, global const float *x) { int i = get_global_id(0), i_0 = 3;
             float4 v = (float4)(x[0], x[i], 1e+2f, FLT_MAX); v.y += TWICE(x[1]) + (i > 9 ? x[2] : 0);
             #pragma unroll 2
             for (int j = 0; j < 4; j++) { if (j == i_0) break; v.x += as_float(as_int(x[j])); } y[i] = v.x + v.y; }",
        "int total(int v, local int *t) { t[get_local_id(0)] = v; barrier(CLK_LOCAL_MEM_FENCE); int s = t[0] + t[get_local_size(0) - 1]; barrier(CLK_LOCAL_MEM_FENCE); return s + v; }
         kernel void k(global int *y) { local int t[16]; for (int i = get_global_id(0); i < 256; i += get_global_size(0)) { int a = total(total(y[i], t), t); y[i] = a; } }",
    ] {
        let subject = subject(text, &launch(&[64], &[16], &[]));
        for runtime in [Runtime::Pocl, Runtime::Oclgrind] {
            assert_eq!(verify(runtime, &subject, &[(4, 0)]), [true], "{text}");
        }
    }
}

#[test]
fn a_coarsened_matrix_product_loads_less() {
    let original = launch(&[32, 32], &[8, 8], &[("n", 32.0)]);
    let read_bytes = |text: &str, launch: &Launch| {
        let source = Source::new(text);
        let program = kerncast::internals::frontend::compile(&source).unwrap();
        simulate(
            &source,
            program.module.functions.iter().find(|function| function.is_kernel).unwrap(),
            launch,
            |_, _| 4096,
        )
        .unwrap()[1]
    };
    for (dimension, stride) in [(0, None), (0, Some(2)), (1, None)] {
        let request =
            Request { factor: 4, dimension, stride, global: original.global.clone(), local: original.local.clone() };
        let program = Advisor::default().coarsen(&Source::new(MATMUL), &request).unwrap().program;
        let coarse = Launch { global: program.sizes.global, local: program.sizes.local, ..original.clone() };
        assert_eq!(read_bytes(&program.source, &coarse) / read_bytes(MATMUL, &original), 5.0 / 8.0);
    }
}

#[test]
fn the_command_gives_a_readable_program_and_its_launch() {
    let sandbox = Sandbox::with(&[
        ("k.cl", &format!("#include \"h.h\"\n{}", SAXPY.replace("a * x", "SCALE * x"))),
        ("h.h", "#define SCALE (a * K)"),
    ]);
    let flags = ["coarsen", "k.cl", "--kernel", "saxpy", "--factor", "2", "-D", "K=3", "--options", "-cl-mad-enable"];
    let answer = sandbox.json(&[&flags[..], &["--global", "1024", "--local", "64"]].concat());
    assert_eq!(
        [&answer["global"], &answer["local"], &answer["stride"], &answer["options"]],
        [&json!([512]), &json!([64]), &json!(32), &json!("-cl-mad-enable")]
    );
    let text = sandbox.run(&flags).success();
    assert!(
        text.contains("y[i_1] = (a * 3) * x[i_1] + y[i_1];")
            && text.contains("valid only for these options")
            && text.contains("K=3"),
        "{text}"
    );
    sandbox.run(&[&flags[..], &["--global", "1001"]].concat()).refused("1001 is not a multiple of the factor 2");
}

#[test]
fn a_refusal_gives_the_line_and_the_reason_and_predict_then_says_one() {
    for (statement, reason) in [
        ("if (i < 9) barrier(CLK_LOCAL_MEM_FENCE);", "a barrier that only some"),
        ("y[i] = sub_group_reduce_add(y[i]);", "works across work-items"),
        ("again: if (y[i]-- > 0) goto again;", "goto"),
        ("y[i] = get_local_id((int)y[0]);", "not a plain number"),
    ] {
        let text = format!("kernel void k(global float *y) {{\nint i = get_global_id(0);\n{statement}\ny[i] *= 2; }}");
        let outcome = Sandbox::with(&[("k.cl", &text)]).run(&["coarsen", "k.cl", "--factor", "2"]);
        [reason, "k.cl:3"].into_iter().for_each(|part| outcome.refused(part));
        let advisor = Advisor::default();
        let advice = advisor
            .advise(&advisor.analyze(&Source::new(text)).unwrap(), &Launch::default(), &Platform::default())
            .unwrap();
        assert!(advice[0].coarsening.factor == 1 && advice[0].coarsening.possible.is_empty());
    }
}

#[test]
fn predict_recommends_only_what_fits_the_launch() {
    let advisor = Advisor::default();
    let analysis = advisor.analyze(&Source::new(MATMUL)).unwrap();
    for (rows, possible) in [(4095, vec![]), (4094, vec![2]), (4092, vec![2, 4])] {
        let advice = advisor
            .advise(&analysis, &launch(&[4096, rows], &[], &[]), &Platform::default())
            .unwrap()
            .remove(0)
            .coarsening;
        assert_eq!(advice.possible.iter().copied().sorted().collect_vec(), possible);
        assert!(advice.factor == 1 || possible.contains(&advice.factor));
    }
}

#[test]
#[should_panic(expected = "data race")]
fn the_check_notices_a_race() {
    verify(
        Runtime::Oclgrind,
        &subject("kernel void k(global int *y) { y[0] = get_global_id(0); }", &launch(&[64], &[16], &[])),
        &[(1, 0)],
    );
}
