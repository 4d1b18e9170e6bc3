//! What `adapt` learns from a recording.

use kerncast::internals::app::{Call, add_recorded_times};
use kerncast::internals::machine::measurements::Measurements;
use kerncast::internals::system::deadline::Deadline;
use kerncast::{Advisor, Platform};
use serde_json::json;

use crate::recording::Host;
use crate::reporting::{is_close, written_by_hand};
use crate::support::Sandbox;

#[test]
fn a_recorded_time_is_learned_with_the_trips_of_its_data_and_its_local_memory() {
    let host = Host::with(
        "
program = build('''#include <twice.h>

kernel void k(global const int *counts, global float *y, local float *tile) {
    for (int t = 0; t < counts[get_global_id(0)]; t++) y[get_global_id(0)] *= twice(y[get_global_id(0)]);
}''', '-I .')
program.k(queue, (64,), (64,), upload(np.full(64, 700, np.int32)), empty(), cl.LocalMemory(256)).wait()
",
    );
    host.0.write("twice.h", "float twice(float x) {\n    return 2 * x;\n}");
    host.record(&["--data"]).success();
    let mut platform = Platform::named("rtx-3080").unwrap();
    platform.cpu.name = host.report()["recording"]["devices"][0].as_str().unwrap().into();
    let advisor = Advisor::default();
    let mut measurements = Measurements::default();
    let call = Call::new(&advisor, Deadline::NONE);
    add_recorded_times(&call, &host.0.path("run.jsonl"), &platform, &mut measurements).unwrap();

    let [row] = &measurements.rows[..] else { panic!("{:?}", measurements.rows) };
    let launch = row.case.launch();
    assert_eq!(json!([launch.trips, launch.shared_bytes]), json!([{"4": 700.0}, 256]));
    let analysis = advisor.analyze(&measurements.programs[&row.case.source].source()).unwrap();
    assert!(analysis.kernels[0].summary.has_loop_at(4));
}

#[test]
fn recorded_times_become_rows_for_the_device_that_ran_them() {
    let sandbox = Sandbox::with(&[("run.jsonl", &written_by_hand("NVIDIA GeForce RTX 3080", 5))]);
    let call = Call::new(&Advisor::default(), Deadline::NONE);
    let platform = Platform::named("rtx-3080").unwrap();
    let mut measurements = Measurements::default();
    add_recorded_times(&call, &sandbox.path("run.jsonl"), &platform, &mut measurements).unwrap();
    let [row] = &measurements.rows[..] else { panic!("{:?}", measurements.rows) };
    assert_eq!([&*row.device, &*row.case.kernel], [&*platform.target().name, "saxpy"]);
    assert_eq!(json!([row.case.global, row.case.args]), json!([[1024], {"a": 1, "n": 1024}]));
    assert!(is_close(row.timing().unwrap().kernel, 1.5e-6));
    assert!(measurements.programs[&row.case.source].text.contains("saxpy"));

    let elsewhere = sandbox.run(&["adapt", "run.jsonl", "--no-corpus", "--platform", "a100", "--out", "model"]);
    elsewhere.refused("it was recorded on NVIDIA GeForce RTX 3080");
}
