//! What `plan` makes of a recording.

use itertools::Itertools;

use crate::recording::Host;
use crate::reporting::number;

#[test]
fn a_plan_follows_the_buffers() {
    let host = Host::recorded(
        "
program, x, a, b, c = build(), upload(ramp()), empty(), empty(), empty()
for source, target in [(x, a), (x, b)]:
    program.scale(queue, (N,), None, source, target, np.float32(1), np.int32(N))
program.spin(queue, (N,), None, a, np.int32(200))
cl.enqueue_copy(queue, c, a)
program.spin(queue, (N,), None, upload(download(c)), np.int32(1)).wait()
",
    );
    for flags in [&["--platform", "rtx-3080"][..], &["--cores", "4"]] {
        let plan = host.0.json(&[&["plan", "run.jsonl"], flags].concat());
        let moment = |name: &str, key: &str| {
            number(&plan["tasks"].as_array().unwrap().iter().find(|task| task["name"] == name).unwrap()[key])
        };
        assert_eq!(plan["tasks"].as_array().unwrap().len(), 5);
        for (earlier, later) in ["scale#1", "spin#1", "copy#1", "spin#2"].into_iter().tuple_windows() {
            assert!(moment(earlier, "finish") <= moment(later, "start"), "{plan}");
        }
        // Nothing needs the second product, so with cores to spare the long kernel does not wait for it.
        assert!(flags[0] != "--cores" || moment("scale#2", "start") < moment("scale#1", "finish"), "{plan}");
    }
    host.0.run(&["plan", "run.jsonl", "--run"]).refused("holds no data to run on");
}

#[test]
fn a_plan_sends_nothing_back_before_the_host_has_read_it() {
    let host = Host::recorded(
        "
program, values = build(), ramp()
for _ in range(2):
    buffer = upload(values)
    program.spin(queue, (N,), None, buffer, np.int32(2000))
    values = download(buffer)
",
    );
    let plan = host.0.json(&["plan", "run.jsonl", "--platform", "rtx-3080"]);
    let copies = plan["transfers"].as_array().unwrap();
    assert_eq!(copies.iter().map(|copy| &copy["to"]).collect_vec(), ["gpu", "host", "gpu", "host"], "{plan}");
    for (earlier, later) in copies.iter().tuple_windows() {
        assert!(number(&earlier["finish"]) <= number(&later["start"]), "{plan}");
    }
}
