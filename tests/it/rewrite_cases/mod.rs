//! Small kernels that a rewrite must not get wrong: those in `tests/cases/rewrites`, and others of their kinds.
//! This file has what runs a case, and the cases that both rewrites share.

mod balancing;
mod coarsening;

use kerncast::rewrite::RewriteError;
use kerncast::rewrite::balance::{self, Balanced, Schedule};
use kerncast::rewrite::coarsen::{Coarsened, Request};
use kerncast::{Advisor, Launch, Source};

use crate::device::{Data, Device, Driver, with_driver, with_trips_reversed};
use crate::support::Sandbox;

const COARSENED: &str = "kernel void k(global int *o, global const int *a, global float *f, int n)";
const BALANCED: &str =
    "global const int *row, global const int *col, global int *y, global int *z, global float *f, int n";

fn case(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/cases/rewrites/{name}.cl", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn floats(count: i32) -> Vec<i32> {
    (0..count).map(|index| (0.5 + (index * 7 % 19) as f32 / 9.0).to_bits() as i32).collect()
}

fn coarsen(text: &str) -> Result<Coarsened, RewriteError> {
    let request = Request { factor: 2, dimension: 0, stride: None, global: vec![256], local: vec![64] };
    let coarsened = Advisor::default().coarsen(&Source::new(text), &request);
    // `predict` must say what the rewrite does.
    let analysis = Advisor::default().analyze(&Source::new(text)).unwrap();
    let kernel = analysis.kernels.last().unwrap();
    let has_work_along_it = kernel.summary.dimensions > 0;
    assert_eq!(kernel.coarsenable[0].is_some(), coarsened.is_ok() && has_work_along_it, "{coarsened:?}\n{text}");
    coarsened.map(|coarsened| coarsened.program)
}

/// Compares the rewrite with the user's own text, and gives the rewrite and the first buffer.
#[track_caller]
fn check_coarsened(device: &Device, text: &str) -> (String, Vec<i32>) {
    let coarsened = coarsen(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let input = (0..512).map(|index| index * 0x0101_0305).collect::<Vec<i64>>().iter().map(|&it| it as i32).collect();
    let data = Data { buffers: vec![vec![0; 4097], input, floats(512)], integers: vec![200] };
    let expected = device.run(&device.build(text, ""), "k", &data, &[256], &[64]);
    let program = device.build(&coarsened.source, "");
    let mut found = device.run(&program, &coarsened.kernel, &data, &coarsened.sizes.global, &coarsened.sizes.local);
    assert!(found == expected, "{}", coarsened.source);
    (coarsened.source, found.remove(0))
}

fn balance(text: &str, schedule: Schedule) -> Result<Balanced, RewriteError> {
    let advisor = Advisor::default();
    let source = Source::new(text);
    let analysis = advisor.analyze(&source).unwrap();
    let position = advisor.irregular_loop(&source, analysis.irregular_kernel().unwrap(), &Launch::default()).position;
    let request = balance::Request { schedule, warp: 4, group_size: 8, groups: 3 };
    advisor.balance(&source, position, request).map(|balanced| balanced.program)
}

#[track_caller]
fn check_balanced(device: &Device, text: &str) -> String {
    let row = vec![0, 9, 9, 30, 31, 40, 47, 47, 50];
    let column = (0..50).map(|edge| edge * 13 % 31).collect();
    let sums = (0..50).map(|index| (index as f32).to_bits() as i32).collect();
    let data = Data { buffers: vec![row, column, vec![3; 64], vec![5; 100], sums], integers: vec![8] };
    let expected = device.run(&device.build(text, "-cl-opt-disable"), "k", &data, &[8], &[4]);
    let mut source = String::new();
    for schedule in [Schedule::WarpPerRow, Schedule::TwoStageBinary] {
        let balanced = balance(text, schedule).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let program = device.build(&with_trips_reversed(&balanced), "-cl-opt-disable");
        assert!(device.run_balanced(&program, &balanced, &data, 8) == expected, "{}", balanced.source);
        source = balanced.source;
    }
    source
}

#[test]
fn a_rewrite_carries_its_launch_and_its_options() {
    let grouped = "kernel void k(global int *o, int n) { o[get_global_id(0)] = get_local_id(0) + n; }";
    let sandbox = Sandbox::with(&[("grouped.cl", grouped), ("plain.cl", &grouped.replace("get_local_id(0)", "1"))]);
    let coarsen =
        |file: &str, flags: &[&str]| sandbox.run(&[&["coarsen", file, "--factor", "4"], flags].concat()).success();
    let sizes = ["--global", "384", "--local", "64", "--arg", "n=7"];
    for (file, global, local) in [("grouped.cl", 96, 16), ("plain.cl", 96, 48)] {
        let text = coarsen(file, &sizes);
        assert!(text.contains(&format!("// The new launch: global size {global}, local size {local}.\n")), "{text}");
        assert!(text.contains(&format!("// kerncast: global={global} local={local} n=7\nkernel void k(")), "{text}");
        sandbox.write("new.cl", text);
        let launch = &sandbox.json(&["predict", "new.cl"])["kernels"][0]["launch"];
        assert_eq!([&launch["global"][0], &launch["local"][0]], [global, local]);
    }
    assert!(coarsen("grouped.cl", &[]).contains("Divide both the global and the local size in dimension 0 by 4."));
    assert!(coarsen("plain.cl", &[]).contains("Any local size that divides the new global size"));

    let options = "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt";
    let answer = sandbox.json(&["coarsen", "plain.cl", "--factor", "2", "-D", "N=1", "--options", options]);
    assert_eq!(answer["options"], options);

    sandbox.write("rows.cl", case("balance-unroll-hint"));
    sandbox
        .run(&[
            "balance",
            "rows.cl",
            "--schedule",
            "warp-per-row",
            "--global",
            "1000",
            "--group-size",
            "64",
            "--out",
            "new.cl",
        ])
        .success();
    let kernels = &sandbox.json(&["predict", "new.cl"])["kernels"];
    assert_eq!([1, 2, 3].map(|kernel| kernels[kernel]["launch"]["global"][0].clone()), [1024, 32000, 1024]);
}

#[test]
fn a_copy_of_a_function_keeps_its_name() {
    let letters = "__func__[1] + 1000 * (sizeof __FUNCTION__ + sizeof(char[sizeof __func__]))";
    let helper = format!("int own(void) {{ return get_global_id(0) + {letters}; }}");
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        check_coarsened(&device, &format!("{helper} {COARSENED} {{ o[get_global_id(0)] = own() + {letters}; }}"));
        let text = format!(
            "{helper} kernel void k({BALANCED}) {{ int i = get_global_id(0); z[i + 60] = {letters};
                for (int e = row[i]; e < row[i + 1]; e++) z[e] = own() + {letters};
                y[i] = {letters} + __PRETTY_FUNCTION__[5]; }}"
        );
        check_balanced(&device, &text);
    });
}
