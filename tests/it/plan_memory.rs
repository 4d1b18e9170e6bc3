//! `plan` keeps within each device's memory, and lets copies to several devices slow each other down.

use itertools::Itertools;
use kerncast::Platform;
use kerncast::internals::hardware::{CollectiveModel, Collectives};
use kerncast::internals::plan::dataflow::{Buffer, Dataflow, DeviceMemory, Step, Unrolled, Use};
use kerncast::internals::plan::{Device, HOST, MemoryId, Origin, Problem, Schedule};
use kerncast::internals::system::deadline::Deadline;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::{Sandbox, relative_error};

const MEGABYTE: u64 = 1_000_000;

/// A CPU, and two GPUs that each hold one step's buffers and little more.
fn random_dataflow(seed: u64) -> Dataflow {
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut buffers = Vec::new();
    for index in 0..7 {
        let known_bytes = random.random_range(1..=4) * MEGABYTE;
        buffers.push(Buffer {
            name: format!("b{index}"),
            bytes: known_bytes as f64,
            known_bytes,
            start: (index == 0).then_some(1),
            ends_on_host: [None, Some(true), Some(false)][random.random_range(0..3)],
            is_streamed: index > 0 && random.random_bool(0.3),
            reply_to: None,
        });
    }
    let mut steps = Vec::new();
    for index in 0..6 {
        let touched = (0..3).map(|_| random.random_range(0..7)).unique().collect_vec();
        let uses = touched.into_iter().map(|buffer| {
            let writes = random.random_bool(0.4);
            let reads = !writes || random.random_bool(0.4);
            Use { buffer, reads, writes, overwrites: writes && random.random_bool(0.7) }
        });
        let uses = uses.collect();
        let seconds = [20e-3, 2e-3, 2e-3].map(|most| random.random_range(1e-4..most)).into();
        steps.push(Step { name: format!("s{index}"), seconds, uses, after: Vec::new() });
    }
    let needed = |step: &Step| step.uses.iter().map(|used| buffers[used.buffer].known_bytes).sum::<u64>();
    let least = steps.iter().map(needed).max().unwrap().max(buffers[0].known_bytes);
    let link = Platform::default().gpu.unwrap().link.unwrap();
    let memories = [0, 3].map(|spare| DeviceMemory { link: link.clone(), capacity: Some(least + spare * MEGABYTE) });
    let devices = (0..3).map(|memory| Device { name: format!("d{memory}"), memory }).collect();
    Dataflow { devices, memories: memories.into(), collectives: None, buffers, steps, ruled_out: Vec::new() }
}

/// One stay of a version in a device's memory.
struct Stay {
    data: usize,
    /// It takes room from the first time on, and can be read from the second.
    from: f64,
    ready: f64,
    until: f64,
}

/// The time is infinite for data that never gets there. In these tests, each device has its memory's number.
fn on_host_from(problem: &Problem, schedule: &Schedule, data: usize) -> f64 {
    match problem.data[data].origin {
        Origin::Memory(HOST) => 0.0,
        Origin::Task(task) if schedule.slots[task].device == HOST => schedule.slots[task].finish,
        _ => {
            let copy = schedule.transfers.iter().find(|copy| copy.data == data && copy.to == HOST);
            copy.map_or(f64::INFINITY, |copy| copy.finish)
        }
    }
}

/// Replays a schedule, and gives the most bytes that a memory holds. Each task and copy must find its data there.
fn peak_bytes(Unrolled { problem, versions }: &Unrolled, schedule: &Schedule, memory: MemoryId) -> f64 {
    let stay = |data, from, ready| Stay { data, from, ready, until: ready };
    let starting = problem.data.iter().positions(|data| data.origin == Origin::Memory(memory));
    let mut stays = starting.map(|data| stay(data, 0.0, 0.0)).collect_vec();
    let mut reads = Vec::new();
    for copy in &schedule.transfers {
        if copy.to == memory {
            stays.push(stay(copy.data, copy.start, copy.finish));
            assert!(on_host_from(problem, schedule, copy.data) <= copy.start, "{copy:?}");
        } else if copy.from == memory {
            reads.push((copy.data, copy.start, copy.finish));
        }
    }
    for (slot, versions) in schedule.slots.iter().zip(versions).filter(|(slot, _)| slot.device == memory) {
        for &[input, output] in versions {
            reads.extend(input.map(|data| (data, slot.start, slot.finish)));
            // What is written over its input takes no room of its own until that is gone.
            let from = if input.is_some() { slot.finish } else { slot.start };
            stays.extend(output.map(|data| stay(data, from, slot.finish)));
        }
    }
    for (data, start, finish) in reads {
        let earlier = stays.iter_mut().filter(|stay| stay.data == data && stay.ready <= start);
        let latest = earlier.max_by(|a, b| a.ready.total_cmp(&b.ready)).expect("the data is there when it is read");
        latest.until = latest.until.max(finish);
    }
    let held_at = |time: f64| {
        let held = stays.iter().filter(|stay| stay.from <= time && time < stay.until);
        held.map(|stay| problem.data[stay.data].bytes).sum::<f64>()
    };
    stays.iter().map(|stay| held_at(stay.from)).fold(0.0, f64::max)
}

#[test]
fn no_schedule_of_a_random_pipeline_overfills_a_memory() {
    let mut overfilled_without_limits = 0;
    for seed in 0..200 {
        let dataflow = random_dataflow(seed);
        let unrolled = dataflow.unroll(1 + seed as usize % 4).unwrap();
        let problem = &unrolled.problem;
        let mut schedules = vec![problem.heft(), problem.each_alone(), problem.all_on(1), problem.all_on(2)];
        if seed < 2 {
            schedules.push(problem.plan(&schedules, &Deadline::NONE).unwrap().schedule);
        }
        for (schedule, memory) in schedules.iter().cartesian_product([1, 2]) {
            let capacity = dataflow.memories[memory - 1].capacity.unwrap() as f64;
            assert!(peak_bytes(&unrolled, schedule, memory) <= capacity, "seed {seed}");
            let mut results = problem.data.iter().positions(|data| data.destination.is_some());
            assert!(results.all(|data| on_host_from(problem, schedule, data) <= schedule.makespan), "seed {seed}");
        }

        let mut unlimited = dataflow.clone();
        unlimited.memories[0].capacity = None;
        let unrolled = unlimited.unroll(4).unwrap();
        let peak = peak_bytes(&unrolled, &unrolled.problem.all_on(1), 1);
        overfilled_without_limits += usize::from(peak > dataflow.memories[0].capacity.unwrap() as f64);
    }
    assert!(overfilled_without_limits > 150, "{overfilled_without_limits}");
}

fn plan(pipeline: &str) -> Value {
    Sandbox::with(&[("plan.toml", pipeline)]).json(&["plan", "plan.toml"])
}

#[test]
fn a_stream_is_not_fetched_further_ahead_than_fits() {
    let plan = plan(
        "platform = 'gtx970'\nrepeat = 4\nbuffers.frame = { bytes = 2e9, streamed = true }\n\
         [[steps]]\nreads = ['frame']\nseconds.gpu = 10",
    );
    for (task, later_copy) in [(0, 2), (1, 3)] {
        assert_eq!(plan["transfers"][later_copy]["start"], plan["tasks"][task]["finish"]);
    }
}

#[test]
fn a_step_goes_only_where_it_can_run() {
    let step =
        "platform = 'gtx970'\nbuffers.x.bytes = 5e9\n[[steps]]\nreads = ['x']\nseconds = { cpu = 100, gpu = 1 }\n";
    let reason = "step `step1` cannot run on gpu: the buffers need at least 4.66 GiB (5000000000 bytes), and the device has 4.00 GiB";
    let planned = plan(step);
    assert!(planned["tasks"][0]["device"] == "cpu" && planned["warnings"][0].as_str().unwrap().starts_with(reason));

    let doubles = "sources.'k.cl' = 'kernel void k(global double *x) { x[get_global_id(0)] = 1; }'\nbuffers.x = {}\n\
                   devices = [{ name = 'cpu' }, { name = 'mac', profile = 'Apple M2' }]\n\
                   [[steps]]\nfile = 'k.cl'\nkernel = 'k'\ndevice = 'mac'";
    for (pipeline, cause) in [
        (format!("{step}device = 'gpu'"), reason),
        (
            step.replace("x.bytes = 5e9", "x = { bytes = 5e9, start = 'gpu' }"),
            "the buffers that start on gpu have 5000000000",
        ),
        (doubles.into(), "step `k` cannot run on mac: the kernel uses `double`"),
    ] {
        Sandbox::with(&[("plan.toml", &pipeline)]).run(&["plan", "plan.toml"]).refused(cause);
    }
}

#[test]
fn copies_to_and_from_several_devices_take_what_was_measured() {
    // Far slower than the links, so that the models alone decide.
    let model = |seconds_a_byte| CollectiveModel {
        linear: [0.0, 0.0, 0.0, seconds_a_byte],
        neural: None,
        held_out_errors: [0.0; 2],
    };
    let collectives = Collectives { broadcast: model(1e-9), gather: model(2e-9) };
    let sandbox = Sandbox::with(&[(
        "measured.toml",
        &Platform { collectives: Some(collectives), ..Platform::default() }.to_toml(),
    )]);
    let makespan = |platform: &str, devices: u32, uses: &str| {
        let mut pipeline = format!("devices = [{{ name = 'gpu', count = {devices} }}]\nbuffers.all.bytes = 1e9\n");
        pipeline.extend((1..=devices).map(|device| format!("buffers.own{device}.bytes = 1e9\n")));
        for device in 1..=devices {
            pipeline +=
                &format!("[[steps]]\nseconds.gpu{device} = 0\n{}\n", uses.replace("own", &format!("own{device}")));
        }
        sandbox.write("plan.toml", pipeline);
        sandbox.json(&["plan", "plan.toml", "--platform", platform])["makespan"].as_f64().unwrap()
    };
    for (uses, expected) in [("reads = ['all']", 3.0), ("writes = ['own']", 6.0)] {
        assert!(relative_error(makespan("measured.toml", 3, uses), expected) < 1e-6, "{uses}");
        assert_eq!(makespan("measured.toml", 1, uses), makespan("rtx-3080", 3, uses));
    }
}

#[test]
fn a_cpus_driver_copies_unless_the_cpu_works_in_place() {
    let copies = |devices: &str, last_step: &str| {
        let planned = plan(&format!(
            "sources.'k.cl' = 'kernel void k(global float *x) {{ x[get_global_id(0)] *= 2; }}'\nfile = 'k.cl'\n\
             devices = [{devices}]\nbuffers.x = {{}}\n[[steps]]\nkernel = 'k'\nglobal = [1048576]\n[[steps]]\n{last_step}"
        ));
        let route = |copy: &Value| format!("{} {}", copy["from"].as_str().unwrap(), copy["to"].as_str().unwrap());
        planned["transfers"].as_array().unwrap().iter().map(route).collect_vec()
    };
    let again = "name = 'again'\nkernel = 'k'\nglobal = [1048576]\n";
    assert_eq!(copies("{ name = 'cpu' }", again), ["host cpu", "cpu host"]);
    let on_second_core = format!("{again}device = 'cpu2'");
    assert_eq!(copies("{ name = 'cpu', count = 2, cores = 1 }", &on_second_core), ["host cpu", "cpu host"]);
    assert!(copies("{ name = 'cpu', link = 'none' }", again).is_empty());
    assert!(copies("{ name = 'cpu' }", "reads = ['x']\nseconds.cpu = 1").is_empty());
}
