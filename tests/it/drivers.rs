//! `calibrate`, `measure` and `tune` on other drivers than PoCL: the mock in `tests/mock_driver`, and Intel's for CPUs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use kerncast::Platform;
use kerncast::internals::hardware::{Device, LinkKind};
use serde_json::{Value, json};

use crate::support::{MATMUL, Outcome, SAXPY, Sandbox, skip};

const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";
/// The mock allows this kernel groups of 128, and others groups of 256.
const HEAVY: &str = "kernel void heavy(global float4 *y) { y[get_global_id(0)] *= 2; }";

/// It is built here, since `cargo test --test it` builds no examples.
static MOCK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("mock.so");
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", "-o"]).arg(&library);
    rustc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mock_driver/lib.rs"));
    Outcome::from(rustc.output().unwrap()).success();
    std::fs::read(library).unwrap()
});

/// A sandbox with drivers of its own.
struct Computer(Sandbox);

impl Computer {
    /// Each driver is `pocl`, the path of a library, or what one copy of the mock plays.
    fn with(drivers: &[&str]) -> Computer {
        let sandbox = Sandbox::with(&[("saxpy.cl", SAXPY), ("matmul.cl", MATMUL), ("heavy.cl", HEAVY)]);
        for (number, &driver) in drivers.iter().enumerate() {
            let library = match driver {
                "pocl" => std::fs::read_to_string(POCL).unwrap(),
                path if path.starts_with('/') => path.into(),
                cards => {
                    let file = format!("{cards}.so");
                    sandbox.write(&file, &*MOCK);
                    sandbox.path(&file).display().to_string()
                }
            };
            sandbox.write(&format!("vendors/{number}.icd"), library);
        }
        Computer(sandbox)
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.0.command(arguments);
        // Debian's loader would put the platforms with GPUs first, which other loaders do not.
        command.env("OCL_ICD_VENDORS", self.0.path("vendors")).env("OCL_ICD_PLATFORM_SORT", "none");
        command.output().unwrap().into()
    }

    #[track_caller]
    fn calibrate(&self, flags: &[&str]) -> Platform {
        self.run(&[&["calibrate", "--out", "mine.toml"], flags].concat()).success();
        Platform::from_toml(&self.0.read("mine.toml")).unwrap()
    }

    #[track_caller]
    fn tune(&self, arguments: &[&str]) -> Value {
        let text = self.run(&[&["tune", "--json"], arguments].concat()).success();
        serde_json::from_str::<Value>(&text).unwrap()["kernels"][0].take()
    }

    fn records(&self, kind: &str) -> Vec<Value> {
        let text = self.0.read("measurements.jsonl");
        let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|record| record["record"] == kind).collect()
    }
}

/// What `calibrate` must find. The speeds are the mock's, in 10⁹ a second.
struct Expected {
    name: &'static str,
    architecture: &'static str,
    driver: &'static str,
    units: u32,
    warp_width: u32,
    cache_kib: u64,
    memory_bytes: u64,
    group_items: u64,
    local_kib: u64,
    link: LinkKind,
    single: f64,
    double: Option<f64>,
    /// None where the driver has no half precision to measure.
    half: Option<f64>,
    integer: f64,
    special: f64,
    bandwidth: f64,
    cache_bandwidth: f64,
    local_bandwidth: f64,
    latency_ns: f64,
}

#[track_caller]
fn check(card: &str, expected: Expected) -> Device {
    let computer = Computer::with(&[card]);
    let gpu = computer.calibrate(&["--quick"]).gpu.unwrap();
    let Device { rates, memory, limits, .. } = &gpu;
    assert_eq!(
        [gpu.name.as_str(), &gpu.architecture.id, &gpu.driver.id],
        [expected.name, expected.architecture, expected.driver]
    );
    assert_eq!([gpu.compute_units, gpu.warp_width], [expected.units, expected.warp_width]);
    assert_eq!((memory.cache_bytes >> 10, memory.bytes), (expected.cache_kib, Some(expected.memory_bytes)));
    assert_eq!([limits.plain_group_items(), limits.local_bytes >> 10], [expected.group_items, expected.local_kib]);
    assert_eq!(gpu.link.as_ref().unwrap().kind, expected.link);
    assert_eq!(gpu.has_doubles(), expected.double.is_some());
    assert_eq!(gpu.opencl.as_ref().unwrap().has("cl_khr_fp16"), expected.half.is_some());
    let file: toml::Table = computer.0.read("mine.toml").parse().unwrap();
    assert_eq!(file["gpu"]["rates"].get("double").is_some(), expected.double.is_some());

    for (figure, found, wanted) in [
        ("single", rates.single / 1e9, Some(expected.single)),
        ("double", rates.double / 1e9, expected.double),
        ("half", rates.half / 1e9, expected.half),
        ("integer", rates.integer / 1e9, Some(expected.integer)),
        ("special", rates.special / 1e9, Some(expected.special)),
        ("bandwidth", memory.bandwidth / 1e9, Some(expected.bandwidth)),
        ("cache bandwidth", memory.cache_bandwidth / 1e9, Some(expected.cache_bandwidth)),
        ("local bandwidth", memory.local_bandwidth / 1e9, Some(expected.local_bandwidth)),
        ("latency", memory.latency_seconds * 1e9, Some(expected.latency_ns)),
    ] {
        assert!(wanted.is_none_or(|wanted| (found / wanted - 1.0).abs() < 0.01), "{figure}: {found}, not {wanted:?}");
    }
    gpu
}

const RTX_2080_TI: Expected = Expected {
    name: "NVIDIA GeForce RTX 2080 Ti",
    architecture: "turing",
    driver: "nvidia",
    units: 68,
    warp_width: 32,
    cache_kib: 5632,
    memory_bytes: 11_551_440_896,
    group_items: 1024,
    local_kib: 48,
    link: LinkKind::Bus,
    single: 14_000.0,
    double: Some(440.0),
    half: None,
    integer: 13_000.0,
    special: 1800.0,
    bandwidth: 500.0,
    cache_bandwidth: 1900.0,
    local_bandwidth: 7000.0,
    latency_ns: 290.0,
};

const RADEON_VII: Expected = Expected {
    name: "AMD Radeon VII",
    architecture: "gcn5-vega20",
    driver: "amd-app",
    units: 60,
    warp_width: 64,
    cache_kib: 4096,
    memory_bytes: 16_978_542_592,
    group_items: 1024,
    local_kib: 64,
    link: LinkKind::Bus,
    single: 13_000.0,
    double: Some(3300.0),
    half: Some(26_000.0),
    integer: 4400.0,
    special: 1700.0,
    bandwidth: 800.0,
    cache_bandwidth: 1600.0,
    local_bandwidth: 12_000.0,
    latency_ns: 410.0,
};

const IRIS_XE: Expected = Expected {
    name: "Intel(R) Iris(R) Xe Graphics",
    architecture: "xe-lp",
    driver: "intel-gpu",
    units: 6,
    warp_width: 16,
    cache_kib: 3840,
    memory_bytes: 14 << 30,
    group_items: 512,
    local_kib: 64,
    link: LinkKind::Shared,
    single: 1900.0,
    double: None,
    half: Some(3700.0),
    integer: 650.0,
    special: 240.0,
    bandwidth: 45.0,
    cache_bandwidth: 400.0,
    local_bandwidth: 900.0,
    latency_ns: 480.0,
};

#[test]
fn a_listed_nvidia_card_has_the_catalogues_cache_and_not_the_drivers() {
    let gpu = check("rtx-2080-ti", RTX_2080_TI);
    assert_eq!(gpu.memory.peak_bandwidth, Device::shipped("rtx-2080-ti").unwrap().memory.peak_bandwidth);
    assert_eq!((gpu.limits.group_sizes, gpu.limits.dynamic_local_bytes >> 10), ([1024, 1024, 64], 64));
    // CUDA has half precision at twice the rate of single, although OpenCL cannot measure it.
    assert!((gpu.rates.half / gpu.rates.single - 2.0).abs() < 1e-6);
}

#[test]
fn an_unlisted_nvidia_card_is_known_by_its_capability_and_its_cache_is_measured() {
    let expected = Expected {
        name: "NVIDIA Graphics Device",
        architecture: "ada",
        units: 23,
        cache_kib: 16 << 10,
        memory_bytes: 8 << 30,
        single: 13_500.0,
        double: Some(215.0),
        integer: 6900.0,
        special: 860.0,
        bandwidth: 250.0,
        cache_bandwidth: 1100.0,
        local_bandwidth: 6500.0,
        ..RTX_2080_TI
    };
    let gpu = check("unnamed-ada", expected);
    assert_eq!((gpu.clock_hz, gpu.memory.peak_bandwidth), (2460e6, None));
}

#[test]
fn a_gcn_card_has_its_boards_name_and_its_second_level_cache() {
    let gpu = check("radeon-vii", RADEON_VII);
    // The driver's 256 is not for a kernel that declares its group, nor for HIP.
    assert_eq!(gpu.limits.group_items, 1024);
}

#[test]
fn a_cdna_card_is_known_through_the_features_in_its_name() {
    let expected = Expected {
        name: "AMD Instinct MI100",
        architecture: "cdna1",
        driver: "rocm",
        units: 120,
        cache_kib: 8192,
        memory_bytes: 32 << 30,
        single: 21_000.0,
        double: Some(10_500.0),
        half: Some(42_000.0),
        integer: 7000.0,
        special: 2800.0,
        bandwidth: 900.0,
        cache_bandwidth: 2500.0,
        local_bandwidth: 20_000.0,
        ..RADEON_VII
    };
    check("mi100", expected);
}

#[test]
fn an_rdna_card_has_twice_the_reported_units_and_a_cache_that_hides_its_memory() {
    let expected = Expected {
        name: "AMD Radeon™ RX 7600M XT",
        architecture: "rdna3-small",
        driver: "rocm",
        units: 32,
        warp_width: 32,
        cache_kib: 32 << 10,
        memory_bytes: 8_573_157_376,
        single: 9000.0,
        double: Some(280.0),
        half: Some(17_000.0),
        integer: 2200.0,
        special: 1000.0,
        bandwidth: 260.0,
        cache_bandwidth: 700.0,
        local_bandwidth: 4000.0,
        latency_ns: 330.0,
        ..RADEON_VII
    };
    check("rx-7600m-xt", expected);
}

#[test]
fn an_intel_gpu_behind_the_emulator_has_cores_shared_memory_and_no_doubles() {
    check("emulator+iris-xe", IRIS_XE);
}

#[test]
fn a_gpu_of_an_unknown_vendor_is_measured_whole() {
    let expected = Expected {
        name: "Made-up Shader Array",
        architecture: "gpu",
        driver: "gpu",
        warp_width: 32,
        cache_kib: 1536,
        ..IRIS_XE
    };
    check("stranger", expected);
}

#[test]
fn a_card_comes_before_a_built_in_gpu_and_a_real_cpu_stands_beside_it() {
    let computer = Computer::with(&["iris-xe+rtx-2080-ti", "pocl"]);
    let platform = computer.calibrate(&["--quick"]);
    assert_eq!([&platform.cpu.driver.id, &platform.target().architecture.id], ["pocl", "turing"]);
    assert!(platform.collectives.is_some());
    assert_eq!(computer.calibrate(&["--quick", "--device", "iris"]).target().architecture.id, "xe-lp");
}

#[test]
fn a_broken_driver_is_named_and_hides_no_other() {
    for (broken, warning) in [
        ("lists-nothing", "the driver `Broken Platform` is left out, because it does not list its devices"),
        ("opens-nothing", "Broken Card is left out, because its driver does not open it"),
        ("crashes", "0.icd is left out, because it crashed with signal 6"),
    ] {
        let computer = Computer::with(&[broken, "emulator+radeon-vii"]);
        for command in ["measure", "tune"] {
            let outcome = computer.run(&[command, "saxpy.cl", "--global", "4096"]);
            assert!(outcome.stderr.contains(warning) && !outcome.stderr.contains("FPGA"), "{}", outcome.stderr);
            outcome.success();
        }
        let rows = computer.records("timing");
        assert!(
            rows.len() > 1 && rows.iter().all(|row| row["device"] == "AMD Radeon VII" && row["seconds"].is_object())
        );
        Computer::with(&[broken]).run(&["calibrate"]).refused(warning);
    }
    let behind_all = Computer::with(&["crashes", "lists-nothing+opens-nothing+emulator+radeon-vii"]);
    assert_eq!(behind_all.calibrate(&["--quick"]).target().name, "AMD Radeon VII");
}

#[test]
fn a_device_is_picked_by_its_number_its_board_or_its_chip() {
    let computer = Computer::with(&["emulator+opens-nothing+rtx-2080-ti+mi100"]);
    for wanted in ["3", "instinct", "gfx908"] {
        let tuned = computer.tune(&["saxpy.cl", "--global", "4096", "--device", wanted]);
        assert_eq!(tuned["winner"]["device"], "AMD Instinct MI100");
    }
    let calibrate = |wanted| computer.run(&["calibrate", "--device", wanted]);
    calibrate("0").refused("Intel(R) FPGA Emulation Device is left out, because it is neither a CPU nor a GPU");
    calibrate("broken").refused("the driver does not open Broken Card");
    calibrate("arc").refused("there is no device `arc`; the devices are 1 (Broken Card), 2 (NVIDIA");
}

#[test]
fn a_file_that_knows_a_card_by_its_chip_is_resumed() {
    let computer = Computer::with(&["radeon-vii"]);
    let measure = ["measure", "saxpy.cl", "--global", "4096", "--no-coarsening"];
    computer.run(&measure).success();
    let by_chip = computer.0.read("measurements.jsonl").replace("AMD Radeon VII", "gfx906");
    computer.0.write("measurements.jsonl", &by_chip);
    computer.run(&measure).success();
    assert_eq!(computer.0.read("measurements.jsonl"), by_chip);
}

#[test]
fn a_calibrated_profile_in_a_file_is_not_replaced_by_the_catalogues() {
    let computer = Computer::with(&["mi100"]);
    computer.calibrate(&["--quick"]);
    for platform in ["mine.toml", "radeon-mi100"] {
        computer.run(&["measure", "saxpy.cl", "--global", "4096", "--no-coarsening", "--platform", platform]).success();
    }
    assert_eq!(computer.records("device").len(), 1);
}

#[test]
fn a_cpus_units_are_its_cores_and_its_cache_is_the_whole_last_level() {
    let computer = Computer::with(&["pocl"]);
    // Two cores have two threads each, and share a cache. The third has one thread, and a cache of its own.
    let threads = [("0,2", "0-3"), ("1,3", "0-3"), ("0,2", "0-3"), ("1,3", "0-3"), ("4", "4")];
    for (thread, (siblings, sharers)) in threads.into_iter().enumerate() {
        for (file, text) in [
            ("topology/thread_siblings_list", siblings),
            ("cache/index2/level", "2"),
            ("cache/index2/size", "512K"),
            ("cache/index2/shared_cpu_list", siblings),
            ("cache/index3/level", "3"),
            ("cache/index3/size", "3584K"),
            ("cache/index3/shared_cpu_list", sharers),
        ] {
            computer.0.write(&format!(".system/sys/devices/system/cpu/cpu{thread}/{file}"), format!("{text}\n"));
        }
    }
    let mut measure = computer.0.command(&["measure", "saxpy.cl", "--global", "4096", "--no-coarsening"]);
    measure.env("OCL_ICD_VENDORS", computer.0.path("vendors"));
    measure.env("POCL_MAX_PTHREAD_COUNT", "5").env("POCL_AFFINITY", "0");
    Outcome::from(measure.output().unwrap()).success();
    let cpu: Device = serde_json::from_value(computer.records("device")[0]["profile"].take()).unwrap();
    assert_eq!((cpu.compute_units, cpu.memory.cache_bytes), (3, 7 << 20));

    // Without a driver for the CPU, it is found by its name.
    let computer = Computer::with(&["radeon-vii"]);
    computer.0.write(".system/proc/cpuinfo", "model name : 13th Gen Intel(R) Core(TM) i9-13900K\n");
    assert_eq!(computer.calibrate(&["--quick"]).cpu.architecture.id, "golden-cove");
}

#[test]
fn a_group_that_kerncast_chose_fits_the_kernel_on_every_device() {
    let computer = Computer::with(&["rtx-2080-ti", "pocl"]);
    let tuned = computer.tune(&["heavy.cl", "--global", "4096"]);
    assert_eq!(tuned["local"], json!([128]));
    assert!(tuned["trials"].as_array().unwrap().iter().all(|trial| trial["problem"].is_null()), "{tuned}");

    computer.run(&["measure", "heavy.cl", "saxpy.cl", "--global", "4096", "--no-coarsening"]).success();
    let rows = computer.records("timing");
    assert!(rows.iter().all(|row| row["seconds"].is_object()), "{rows:?}");
    let groups = rows.iter().map(|row| format!("{} {}", row["kernel"].as_str().unwrap(), row["local"])).join(", ");
    assert_eq!(groups, "heavy [128], heavy [128], saxpy [256], saxpy [256]");
}

#[test]
fn a_group_that_the_user_chose_is_refused_with_the_kernels_limit() {
    let outcome = Computer::with(&["rtx-2080-ti"]).run(&["tune", "heavy.cl", "--global", "4096", "--local", "256"]);
    let words = outcome.stdout.split_whitespace().join(" ");
    assert!(words.contains("its groups have 256 work-items, and the driver allows this kernel 128"), "{words}");
    assert_eq!(outcome.status, Some(1));
}

#[test]
fn all_three_commands_run_on_intels_cpu_driver() {
    let library = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("target/intel-driver/lib/libintelocl.so");
    if !library.exists() {
        return skip("Intel's CPU driver is missing; `scripts/install-intel-driver` installs it");
    }
    let computer = Computer::with(&[library.to_str().unwrap()]);
    let Platform { cpu, gpu, .. } = computer.calibrate(&["--quick"]);
    assert!(gpu.is_none() && cpu.driver.id.starts_with("intel-cpu"), "{}", cpu.driver.id);
    assert_eq!((cpu.limits.group_items, cpu.link.as_ref().unwrap().kind), (8192, LinkKind::Copy));
    assert!(cpu.has_doubles() && cpu.opencl.as_ref().unwrap().has("cl_khr_fp16"));

    computer.run(&["measure", "saxpy.cl", "--global", "4096", "--platform", "mine.toml"]).success();
    let rows = computer.records("timing");
    assert!(rows.len() == 6 && rows.iter().all(|row| row["seconds"]["kernel"].as_f64() > Some(0.0)), "{rows:?}");
    let recorded: Device = serde_json::from_value(computer.records("device")[0]["profile"].take()).unwrap();
    assert_eq!(recorded, cpu);

    let tuned = computer.tune(&["matmul.cl", "--global", "64,64"]);
    assert!(tuned["trials"].as_array().unwrap().iter().all(|trial| trial["problem"].is_null()), "{tuned}");
    assert_eq!(tuned["winner"]["device"], json!(cpu.name));
}

#[test]
fn a_real_run_keeps_each_step_off_a_device_that_cannot_run_it() {
    let pipeline =
        |buffer: &str| format!("file = 'k.cl'\nbuffers.x = {{ {buffer} }}\n[[steps]]\nkernel = 'k'\nglobal = [4096]");
    let with_doubles = "kernel void k(global double *x) { x[get_global_id(0)] *= 2; }";

    let laptop = Computer::with(&["iris-xe", "pocl"]);
    laptop.0.write("k.cl", with_doubles);
    laptop.0.write("plan.toml", pipeline(""));
    let plan: Value = serde_json::from_str(&laptop.run(&["plan", "plan.toml", "--run", "--json"]).success()).unwrap();
    assert_eq!(plan["tasks"][0]["device"], "cpu1");
    assert!(plan["warnings"][0].as_str().unwrap().contains("no double precision"), "{plan}");

    let desktop = Computer::with(&["rtx-2080-ti"]);
    desktop.0.write("k.cl", with_doubles);
    desktop.0.write("plan.toml", pipeline("bytes = 20e9"));
    desktop.run(&["plan", "plan.toml", "--run"]).refused("cannot run on gpu: the buffers need at least 18.63 GiB");
}
