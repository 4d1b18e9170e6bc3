//! `record` on real programs under PoCL, and what `report` counts in their recordings.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, skip};

const COMMON: &str = include_str!("../cases/hosts/common.py");
const LAUNCHES: &str = include_str!("../cases/hosts/launches.c");
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt.so";

/// A sandbox with a Python host in `host.py`.
pub struct Host(pub Sandbox);

impl Host {
    /// The script has the names of `common.py`.
    pub fn with(script: &str) -> Host {
        Host(Sandbox::with(&[("common.py", COMMON), ("host.py", &format!("from common import *\n{script}"))]))
    }

    /// Records the script into `run.jsonl`, and it must succeed.
    #[track_caller]
    pub fn recorded(script: &str) -> Host {
        let host = Host::with(script);
        host.record(&[]).success();
        host
    }

    pub fn record(&self, flags: &[&str]) -> Outcome {
        self.0.run(&[&["record", "--out", "run.jsonl"], flags, &["--", "/usr/bin/python3", "host.py"]].concat())
    }

    #[track_caller]
    pub fn report(&self) -> Value {
        self.0.json(&["report", "run.jsonl", "--platform", "rtx-3080"])
    }

    /// The launches of each kernel, by its name.
    #[track_caller]
    fn launches(&self) -> Value {
        let report = self.report();
        assert_eq!(report["left_out"], 0, "{}", report["warnings"]);
        let kernels = report["kernels"].as_array().unwrap();
        kernels.iter().map(|kernel| (kernel["name"].as_str().unwrap(), kernel["launches"].clone())).collect()
    }

    fn lines(&self, record: &str) -> Vec<Value> {
        let text = self.0.read("run.jsonl");
        let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["record"] == record).collect()
    }

    /// Builds `./launches`.
    fn in_c() -> Host {
        let sandbox = Sandbox::with(&[("launches.c", LAUNCHES)]);
        let mut compiler = sandbox.program("cc");
        Outcome::from(compiler.args(["launches.c", "-o", "launches", "-l:libOpenCL.so.1"]).output().unwrap()).success();
        Host(sandbox)
    }
}

fn run(mut command: Command) -> Outcome {
    command.output().unwrap().into()
}

#[test]
fn a_recorded_program_gives_the_same_output_and_status() {
    let host = Host::with(
        "
import sys
program, x, y = build(), upload(ramp()), empty()
event = program.scale(queue, (N,), None, x, y, np.float32(3), np.int32(N))
print(download(y).sum(), queue.properties, sys.argv)
for doomed in [lambda: event.profile.start, lambda: program.spin(queue, (N,), (7,), y, np.int32(1))]:
    try:
        doomed()
    except cl.Error as error:
        print(error.code, file=sys.stderr)
timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
event = program.spin(timed, (N,), None, y, np.int32(3))
event.wait()
print(event.profile.end >= event.profile.start, timed.properties, download(y).sum())
sys.exit(7)
",
    );
    let mut python = host.0.program("/usr/bin/python3");
    python.arg("host.py");
    let plain = run(python);
    assert_eq!((plain.status, &*plain.stderr), (Some(7), "-7\n-54\n"));
    for flags in [&[][..], &["--preload"], &["--data"]] {
        let recorded = host.record(flags);
        assert_eq!((recorded.status, &recorded.stdout, &recorded.stderr), (plain.status, &plain.stdout, &plain.stderr));
        assert_eq!(host.launches(), json!({"scale": 1, "spin": 1}), "{flags:?}");
        assert!(host.lines("launch").iter().all(|launch| launch["timed"] == 1));
    }
}

#[test]
fn a_recorded_program_inherits_the_settings_of_its_caller() {
    let sandbox = Sandbox::with(&[]);
    let script = "grep -E '^(THP_enabled|SigBlk|Umask|Cpus_allowed):' /proc/self/status; cat /proc/self/limits";
    let mut shell = sandbox.program("sh");
    shell.args(["-c", script]);
    assert_eq!(sandbox.run(&["record", "sh", "-c", script]).success(), run(shell).success());
}

#[test]
fn repeats_are_counted_even_if_each_has_new_buffers() {
    let host = Host::recorded(
        "
scale = build().scale
for _ in range(500):
    x, y = upload(np.full(64, 1234.5678, np.float32)), empty(256)
    scale(queue, (64,), (32,), x, y, np.float32(2), np.int32(64))
    download(y)
    x.release()
    y.release()
",
    );
    let [launch] = &host.lines("launch")[..] else { panic!("{}", host.0.read("run.jsonl")) };
    let arguments = json!([
        {"memory": {"buffer": 0, "bytes": 256}}, {"memory": {"buffer": 1, "bytes": 256}},
        {"value": "00000040"}, {"value": "40000000"}
    ]);
    assert_eq!([&launch["global"], &launch["local"], &launch["arguments"]], [&json!([64]), &json!([32]), &arguments]);
    assert_eq!(launch["count"], 500);
    assert!(host.lines("data").is_empty() && host.0.read("run.jsonl").len() < 12_000);
    let copies = &host.report()["copies"];
    assert_eq!([&copies["to_device"]["count"], &copies["from_device"]["bytes"]], [500, 500 * 256]);
}

#[test]
fn launches_that_all_differ_are_sampled_and_still_counted() {
    let host = Host::in_c();
    host.0.run(&["record", "./launches", "30000", "30000"]).success();
    assert!((1000..1600).contains(&host.lines("launch").len()));
    assert_eq!(host.launches(), json!({"nothing": 30000}));
    assert!(host.report()["warnings"][0].as_str().unwrap().contains("a sample stands for the later ones"));
}

#[test]
fn a_killed_or_crashed_program_leaves_every_launch() {
    for (ending, signal) in [("os.kill(os.getpid(), 9)", libc::SIGKILL), ("os.abort()", libc::SIGABRT)] {
        let host = Host::with(&format!(
            "
import os, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
spin, y = build().spin, empty()
for _ in range(123):
    spin(queue, (64,), None, y, np.int32(2))
{ending}
"
        ));
        let status = host.0.command(&["record", "/usr/bin/python3", "host.py"]).status().unwrap();
        assert_eq!(status.signal(), Some(signal));
        assert_eq!(host.launches(), json!({"spin": 123}));
    }
}

#[test]
fn threads_queues_and_processes_share_one_file() {
    let host = Host::with(
        "
import threading
program = build()
def work(flags):
    own, y, spin = cl.CommandQueue(context, properties=flags), empty(), cl.Kernel(program, 'spin')
    for turn in range(250):
        spin(own, (64,), None, y, np.int32(turn % 5))
    own.finish()
threads = [threading.Thread(target=work, args=[flags]) for flags in [0, 0, 1, 2]]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
",
    );
    let twice = "/usr/bin/python3 host.py && cd / && { $0 $OLDPWD/host.py & $0 $OLDPWD/host.py; wait; }";
    host.0.run(&["record", "sh", "-c", twice, "/usr/bin/python3"]).success();
    assert_eq!(host.lines("process").len(), 3);
    assert_eq!(host.launches(), json!({"spin": 3000}));
}

#[test]
fn every_kind_of_memory_and_copy_is_followed() {
    let host = Host::recorded(
        "
program = build(SOURCE + '''
kernel void flip(read_only image2d_t from, write_only image2d_t to, local float *tile, int2 shift) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    for (int row = 0; row < get_image_height(from) + shift.y; row++) tile[get_local_id(0)] += row;
    write_imagef(to, at, read_imagef(from, at) + tile[0]);
}''')
whole = empty(4096)
cl.enqueue_fill_buffer(queue, whole, np.float32(0), 0, 4096)
program.spin(queue, (256,), None, whole.get_sub_region(1024, 1024), np.int32(1))
mapped, _ = cl.enqueue_map_buffer(queue, whole, cl.map_flags.READ, 0, (100,), np.uint8)
mapped.base.release(queue)
mapped, _ = cl.enqueue_map_buffer(queue, whole, cl.map_flags.WRITE_INVALIDATE_REGION, 0, (200,), np.uint8)
mapped.base.release(queue)
cl.enqueue_copy(queue, np.empty(4096, np.uint8), whole, buffer_origin=(0, 0), host_origin=(0, 0), region=(10, 3))

format = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
first, second = [cl.Image(context, cl.mem_flags.READ_WRITE, format, (32, 16)) for _ in range(2)]
cl.enqueue_copy(queue, first, np.zeros((16, 32, 4), np.float32), origin=(0, 0), region=(32, 16))
program.flip(queue, (32, 16), (8, 8), first, second, cl.LocalMemory(96), np.array([5, -2], np.int32))
cl.enqueue_copy(queue, first, second, src_origin=(0, 0), dest_origin=(0, 0), region=(4, 4))

shared = cl.csvm_empty(context, 128, np.float32)
cl.enqueue_copy(queue, cl.SVM(shared), np.ones(128, np.float32))
program.scale(queue, (64,), None, cl.SVM(shared[64:]), whole, np.float32(2), np.int32(64))
with cl.SVM(shared).map_ro(queue):
    pass
queue.finish()
",
    );
    let describe =
        |copy: &Value| format!("{} {} {}", copy["how"].as_str().unwrap(), copy["from"]["bytes"], copy["to"]["bytes"]);
    let copies = host.lines("copy").iter().map(describe).join(", ").replace("null", "-");
    let expected = "create - 4096, fill - 4096, map 100 -, unmap - -, map - -, unmap - 200, read 30 -, create - 8192, \
        create - 8192, write - 8192, copy 256 256, allocate_shared - 512, write - 512, map 512 -";
    assert_eq!(copies, expected);
    let first_arguments =
        host.lines("launch").iter().map(|launch| launch["arguments"][0]["memory"].clone()).collect_vec();
    let expected = [
        json!({"buffer": 0, "offset": 1024, "bytes": 1024}),
        json!({"buffer": 1, "bytes": 8192, "image": [32, 16, 1]}),
        json!({"buffer": 3, "offset": 256, "bytes": 256}),
    ];
    assert_eq!(first_arguments, expected);

    host.0.run(&["report", "run.jsonl", "--extract", "out"]).success();
    let settings: toml::Table = host.0.read("out/kerncast.toml").parse().unwrap();
    let launch = serde_json::to_value(&settings["kernels"]["flip"]["launch"]).unwrap();
    let args =
        json!({"from.width": 32, "from.height": 16, "to.width": 32, "to.height": 16, "shift.x": 5, "shift.y": -2});
    assert_eq!(
        launch,
        json!({"global": [32, 16], "local": [8, 8], "shared_bytes": 96, "resident": true, "args": args})
    );
}

#[test]
fn headers_and_linked_parts_are_kept() {
    let host = Host::with(
        r#"
import shutil
y = empty()
build('#include "outer.h"\nkernel void included(global float *y) { y[get_global_id(0)] = SIX; }', '-I inc').included(queue, (N,), None, y)
shutil.rmtree('inc')
header = cl.Program(context, 'float twice(float x);')
helper = cl.Program(context, 'float twice(float x) { return x * FACTOR; }').compile('-DFACTOR=2')
main = cl.Program(context, '#include "twice.h"\nkernel void linked(global float *y) { y[get_global_id(0)] = twice(y[get_global_id(0)]); }')
cl.link_program(context, [main.compile(headers=[('twice.h', header)]), helper]).linked(queue, (N,), None, y)
assert download(y)[0] == 12
"#,
    );
    host.0.write("inc/outer.h", "#include \"../inc/deep/inner.h\"\n#define SIX (2 * THREE)");
    host.0.write("inc/deep/inner.h", "#define THREE 3");
    host.record(&[]).success();
    assert_eq!(host.launches(), json!({"included": 1, "linked": 1}));

    host.0.run(&["report", "run.jsonl", "--extract", "out"]).success();
    let files = host.0.json(&["predict", "out"]);
    let flops = files.as_array().unwrap().iter().map(|file| &file["kernels"][0]["workload"]["flops"]).collect_vec();
    assert_eq!(flops, [0, 1 << 16], "{files}");
}

#[test]
fn a_header_is_kept_even_if_a_macro_names_it() {
    let host = Host::with(
        r#"
import os, shutil
source = """
#include "names.h"
#include SECOND // A comment.
#include QUOTED(FOLDER/third.h)
kernel void k(global float *y) { y[0] = ONE + TWO + THREE; }"""
build(source, f'-I inc -D FOLDER={os.getcwd()}/other').k(queue, (1,), None, empty()).wait()
shutil.rmtree('inc')
shutil.rmtree('other')
"#,
    );
    let names =
        "\u{feff}#include \"first.h\"\n#define SECOND \"second.h\"\n#define TEXT(x) #x\n#define QUOTED(x) TEXT(x)";
    host.0.write("inc/names.h", names);
    host.0.write("inc/first.h", "#define ONE 1");
    host.0.write("inc/second.h", "#define TWO 2");
    host.0.write("other/third.h", "#define THREE 3");
    host.record(&[]).success();
    assert_eq!(host.launches(), json!({"k": 1}));
}

#[test]
fn a_program_that_only_polls_its_events_is_timed() {
    let host = Host::recorded(
        "
import os
event = build().spin(queue, (64,), None, empty(), np.int32(1))
queue.flush()
while event.command_execution_status != cl.command_execution_status.COMPLETE:
    pass
os._exit(0)
",
    );
    assert_eq!(host.lines("launch")[0]["timed"], 1);
}

#[test]
fn a_limit_on_the_size_of_files_ends_only_the_recording() {
    let host = Host::with(
        "
import resource, signal
spin, y = build().spin, upload(ramp())
spin(queue, (64,), None, y, np.int32(1)).wait()
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
print(download(y)[0])
",
    );
    let outcome = host.record(&[]);
    assert!(outcome.stderr.contains("the recording stops here"));
    assert_eq!(outcome.success(), "0.25\n");
    assert_eq!(host.launches(), json!({"spin": 1}));
}

#[test]
fn a_binary_leads_back_to_its_source_if_that_was_recorded() {
    let host = Host::with(
        "
import os
if not os.path.exists('cached'):
    open('cached', 'wb').write(build().binaries[0])
program = cl.Program(context, context.devices, [open('cached', 'rb').read()]).build()
program.spin(queue, (64,), None, empty(), np.int32(1)).wait()
",
    );
    host.record(&[]).success();
    assert_eq!(host.launches(), json!({"spin": 1}));

    host.record(&[]).success();
    let report = host.report();
    assert_eq!([&report["kernels"][0]["launches"], &report["kernels"][0]["seconds"]], [&json!(1), &Value::Null]);
    assert!(report["warnings"][0].as_str().unwrap().contains("empty that cache or turn it off"));
}

#[test]
fn a_loader_without_layers_is_recorded_by_preloading() {
    // Oclgrind's library has all of OpenCL's functions, and no layers.
    let host = Host::in_c();
    host.0.write("lib/empty", "");
    std::os::unix::fs::symlink(OCLGRIND, host.0.path("lib/libOpenCL.so.1")).unwrap();
    let mut record = host.0.command(&["record", "./launches", "20", "2"]);
    record.env("LD_LIBRARY_PATH", host.0.path("lib"));
    run(record).success();
    assert_eq!(host.launches(), json!({"nothing": 20}));
    assert_eq!(host.report()["recording"]["devices"], json!(["Oclgrind Simulator"]));

    // Python keeps the loader to one module.
    let host = Host::with("build().spin(queue, (64,), None, empty(), np.int32(1)).wait()");
    host.0.run(&["record", "--preload", "env", "-u", "OPENCL_LAYERS", "/usr/bin/python3", "host.py"]).success();
    assert_eq!(host.launches(), json!({"spin": 1}));
}

#[test]
fn a_program_goes_on_when_its_recording_is_taken_away() {
    let host = Host::with(
        "
import os
spin, y = build().spin, upload(ramp())
spin(queue, (64,), None, y, np.int32(1))
os.remove('run.jsonl')
for turns in [1, 2, 3]:
    spin(queue, (64,), None, y, np.int32(turns))
print(download(y)[0] > 0.25)
",
    );
    let outcome = host.record(&[]);
    assert_eq!(outcome.stderr.matches("the recording stops here").count(), 1);
    assert_eq!(outcome.success(), "True\n");
}

#[test]
fn a_program_goes_on_when_its_recording_is_cut_short() {
    for kept_bytes in [0, 10] {
        let host = Host::with(&format!(
            "
import os
spin, y = build().spin, upload(ramp())
spin(queue, (64,), None, y, np.int32(1)).wait()
os.truncate('run.jsonl', {kept_bytes})
for turns in [1, 1, 2]:
    spin(queue, (64,), None, y, np.int32(turns)).wait()
print(download(y)[0] > 0.25)
"
        ));
        let outcome = host.record(&[]);
        assert_eq!(outcome.stderr.matches("it has been cut short").count(), 1, "{}", outcome.stderr);
        assert_eq!(outcome.success(), "True\n");
        assert_eq!(host.0.read("run.jsonl").len(), kept_bytes);
    }
}

#[test]
fn a_long_run_has_every_count_once_it_waits_or_exits() {
    // Launches that wait for an event keep the driver's threads idle while the process exits.
    for (waits_for, ending) in [("[]", "queue.finish(); os._exit(0)"), ("[never]", "ctypes.CDLL(None).exit(0)")] {
        let host = Host::recorded(&format!(
            "
import ctypes, os
spin, y = build().spin, empty()
spin.set_args(y, np.int32(0))
for _ in range(10_100):
    cl.enqueue_nd_range_kernel(queue, spin, (1,), None)
queue.finish()
never = cl.UserEvent(context)
for _ in range(23):
    cl.enqueue_nd_range_kernel(queue, spin, (1,), None, wait_for={waits_for})
{ending}
"
        ));
        assert_eq!(host.launches(), json!({"spin": 10_123}), "{ending}");
    }
}

#[test]
fn what_cannot_be_recorded_is_refused_before_anything_is_lost() {
    let sandbox = Sandbox::with(&[("run.jsonl", "earlier"), ("script.sh", "true")]);
    sandbox
        .run(&["record", "--out", "run.jsonl", "no-such-program"])
        .refused("no-such-program: there is no such program");
    sandbox.run(&["record", "--out", "run.jsonl", "./script.sh"]).refused("it is not a program");
    sandbox.run(&["record", "--out", "script.sh", "sh", "script.sh"]).refused("would destroy the input");
    sandbox.run(&["record", "--out", "-", "true"]).refused("needs a regular file");
    sandbox.run(&["record", "true"]).refused("run.jsonl: it exists, and is not a recording");
    assert_eq!([sandbox.read("run.jsonl"), sandbox.read("script.sh")], ["earlier", "true"]);

    // A cache that cannot hold the recorder is no obstacle.
    let mut record = sandbox.command(&["record", "--out", "run.jsonl", "--preload", "echo", "--out"]);
    record.env("XDG_CACHE_HOME", sandbox.path("a: b")).env("TMPDIR", sandbox.path(""));
    let outcome = run(record);
    assert_eq!([outcome.stdout, outcome.stderr], ["--out\n", ""]);
    sandbox.run(&["report", "run.jsonl"]).refused("it holds no launch");
}

#[test]
fn the_loader_of_khronos_takes_the_layer_too() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/target/intel-driver/lib");
    if !std::path::Path::new(folder).join("libOpenCL.so.1").exists() {
        return skip("Khronos' loader is missing; `scripts/install-intel-driver` installs it");
    }
    let host = Host::in_c();
    host.0.write("vendors/intel.icd", format!("{folder}/libintelocl.so"));
    let mut record = host.0.command(&["record", "./launches", "20", "2"]);
    record.env("LD_LIBRARY_PATH", folder).env("OCL_ICD_VENDORS", host.0.path("vendors"));
    run(record).success();
    assert_eq!(host.launches(), json!({"nothing": 20}));
    assert!(host.lines("device")[0]["driver"].as_str().unwrap().starts_with("Intel"));
}
