//! Reading and writing profiles, and the links that they name.

use std::sync::Arc;

use kerncast::internals::hardware::{Architecture, Device, Direction, Limits, Link, LinkKind, Product, Segment};
use kerncast::{DeviceKind, Platform};

use crate::support::{SAXPY, Sandbox, relative_error};

const CARD: &str = "version = 2
architecture = \"ada\"
compute_units = 50
clock_hz = 2e9
memory.peak_bandwidth = 500e9
";

const RELEASED: &str = include_str!("../released/profile.toml");

fn read(profile: &str) -> Device {
    Platform::from_toml(profile).unwrap().gpu.unwrap()
}

fn card_with(lines: &str) -> Device {
    read(&format!("{CARD}{lines}"))
}

#[track_caller]
fn check_round_trip(device: &Device) {
    assert_eq!(toml::from_str::<Device>(&toml::to_string(device).unwrap()).unwrap(), *device);
    assert_eq!(serde_json::from_str::<Device>(&serde_json::to_string(device).unwrap()).unwrap(), *device);
    assert_eq!(postcard::from_bytes::<Device>(&postcard::to_stdvec(device).unwrap()).unwrap(), *device);
}

#[track_caller]
fn check_refused(profile: &str, cause: &str) {
    let message = Platform::from_toml(profile).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn five_lines_make_a_card() {
    let card = read(CARD);
    assert_eq!(card.name, "NVIDIA Ada Lovelace with 50 units");
    assert_eq!([card.rates.single, card.rates.double], [25.6e12, 0.4e12]);
    assert_eq!(card.memory.bandwidth, 500e9 * card.architecture.memory.efficiency);
    assert_eq!((card.limits.local_bytes, card.memory.bytes), (48 << 10, None));
    assert_eq!((card.driver.id.as_str(), card.link.unwrap().kind), ("nvidia", LinkKind::Bus));

    let sandbox = Sandbox::with(&[("card.toml", CARD), ("k.cl", SAXPY)]);
    assert_eq!(sandbox.json(&["predict", "k.cl", "--platform", "card.toml"])["platform"]["gpu"], card.name);
}

#[test]
fn any_figure_or_parameter_may_be_replaced() {
    let card = card_with(
        "name = \"Mine\"\nlink = \"shared\"\ndriver = \"rocm\"\nmemory.bytes = 12e9\nmemory.efficiency = 0.5
         rates.special = 1e9\nissue.double = 64\nlimits.group_items = 128\nunit.warp_width = 64",
    );
    assert_eq!((card.name.as_str(), card.memory.bytes), ("Mine", Some(12_000_000_000)));
    assert_eq!([card.memory.bandwidth, card.rates.special, card.rates.double], [250e9, 1e9, 12.8e12]);
    assert_eq!((card.limits.group_items, card.limits.local_bytes, card.warp_width), (128, 48 << 10, 64));
    assert!(card.opencl.as_ref().unwrap().has("cl_amd_media_ops"));
    assert_eq!(card.link.as_ref().unwrap().kind, LinkKind::Shared);
    check_round_trip(&card);
}

#[test]
fn only_what_differs_is_written() {
    for lines in ["", "latency.memory = 777.0", "rates.single = 1e12", "link = \"pcie3x4\"", "limits.registers = 63"] {
        let profile = format!("{CARD}name = \"Mine\"\n{lines}");
        assert_eq!(toml::Table::try_from(read(&profile)).unwrap(), profile.parse().unwrap());
    }
}

#[test]
fn every_product_survives_being_stored_and_printed() {
    for product in Product::all() {
        let device = product.device();
        check_round_trip(&device);
        let printed = product.profile_text();
        assert_eq!(toml::from_str::<Device>(&printed).unwrap(), device);

        let (given, derived) = printed.split_once("before it.").unwrap();
        let all_given: Device = toml::from_str(&format!("{given}{}", derived.replace("\n# ", "\n"))).unwrap();
        assert!(relative_error(all_given.rates.single, device.rates.single) < 1e-3, "{}", product.id);
    }
}

#[test]
fn a_measured_device_survives_being_stored() {
    let mut device = Device::shipped("ryzen-9-7950x").unwrap();
    Arc::make_mut(&mut device.architecture).latency.memory = 123.5;
    device.memory.peak_bandwidth = None;
    device.rates.integer = 1234.5;
    device.limits.private_bytes = 4096;
    check_round_trip(&device.part(3));
    device.link.as_mut().unwrap().to_device.push(Segment { from_bytes: 99, latency_seconds: 0.0, bandwidth: 1e9 });
    check_round_trip(&device);
    check_round_trip(&Device { link: None, ..device });
}

#[test]
fn a_precision_that_a_device_lacks_has_no_rate() {
    let mut apple = Device::shipped("apple-m1").unwrap();
    assert!(!apple.has_doubles() && apple.rates.double > 0.0);
    apple.rates.double = 5.0;
    assert!(!toml::to_string(&apple).unwrap().contains("double"));
    assert!(!Product::with_id("apple-m1").unwrap().profile_text().contains("double"));
    assert!(!Product::with_id("gtx-970").unwrap().profile_text().contains("half"));

    assert!(!card_with("issue.double = 0").has_doubles());
    check_refused(&format!("{CARD}issue.double = 0\nrates.double = 1e9"), "has no double precision");
    assert!(read(&(CARD.replace("ada", "xe-hpg") + "issue.double = 8")).has_doubles());
}

#[test]
fn a_released_profile_gets_the_architecture_of_its_name() {
    let known = read(RELEASED);
    assert_eq!((known.architecture.id.as_str(), known.limits.group_items), ("maxwell", 1024));
    assert_eq!([known.rates.single, known.memory.bandwidth], [3.87e12, 1.53e11]);
    assert!(!read(&RELEASED.replace("NVIDIA GTX 970", "Apple M1")).has_doubles());
    assert_eq!(read(&RELEASED.replace("half = 3.87e12", "half = 7e12")).rates.half, 7e12);

    let renamed = RELEASED.replace("NVIDIA GTX 970", "Mine");
    let unknown = read(&renamed);
    assert_eq!(unknown.architecture, Architecture::base(DeviceKind::Gpu));
    assert_eq!((unknown.limits, unknown.memory.bytes), (Limits::default(), None));
    assert!(unknown.has_doubles() && unknown.has_half() && unknown.opencl.is_none());
    assert!(!read(&(renamed + "[opencl]\nversion = \"1.2\"\nextensions = []")).has_doubles());
}

#[test]
fn a_released_profile_in_json_may_hold_nulls() {
    let mut profile: serde_json::Value = toml::from_str(RELEASED).unwrap();
    profile["costs"] = serde_json::Value::Null;
    assert_eq!(serde_json::from_value::<Device>(profile).unwrap(), read(RELEASED));
}

#[test]
fn a_mistake_is_named() {
    for (line, cause) in [
        ("memory.bandwith = 1e9", "unknown field `bandwith`"),
        ("issue.doubel = 1", "unknown field `doubel`"),
        ("colour = \"red\"", "unknown field `colour`"),
        ("issue = 3", "`issue`"),
        ("rates.single = \"fast\"", "`rates.single`"),
        ("rates.single = nan", "`rates.single` must be a positive number"),
        ("memory.bytes = -1", "`memory.bytes`"),
        ("unit.register_granule = 0", "`unit.register_granule` must be a positive number"),
        ("memory.efficiency = 90", "at most 1"),
        ("limits.group_items = 0", "`limits.group_items`"),
        ("link = \"pcie9x3\"", "unknown link `pcie9x3`"),
        ("link = \"none\"", "a GPU needs a `link`"),
        ("link = { to_device = [], from_device = [] }", "must start from 0 bytes"),
        ("driver = \"pocl\"", "unknown driver `pocl` for a GPU"),
        ("kind = \"cpu\"", "`kind` must be \"gpu\""),
    ] {
        check_refused(&format!("{CARD}{line}"), cause);
    }
    for (old, new, cause) in [
        ("\"ada\"", "\"adda\"", "unknown architecture `adda`; give one of"),
        ("version = 2", "version = 3", "version 3"),
        ("compute_units = 50", "", "missing field `compute_units`"),
        ("compute_units = 50", "compute_units = 0", "`compute_units` must be"),
        ("2e9", "0", "`clock_hz` must be"),
        ("memory.peak_bandwidth = 500e9", "", "`memory.peak_bandwidth`"),
        ("architecture = \"ada\"", "", "needs an `architecture`"),
    ] {
        check_refused(&CARD.replace(old, new), cause);
    }
}

#[test]
fn a_link_is_piecewise_linear_with_a_cost_for_each_call() {
    let segment = |from_bytes, latency_seconds, bandwidth| Segment { from_bytes, latency_seconds, bandwidth };
    let to_device = vec![segment(0, 1.0, 10.0), segment(100, 6.0, 20.0)];
    let bus = Link { kind: LinkKind::Bus, to_device, from_device: vec![segment(0, 2.0, 5.0)] };
    assert_eq!([0.0, 50.0, 200.0].map(|bytes| bus.seconds_to_device(bytes)), [0.0, 6.0, 16.0]);
    assert_eq!([0.0, 1.0, 4.0].map(|calls| bus.seconds(Direction::ToDevice, calls, 200.0)), [0.0, 16.0, 24.0]);
    assert_eq!(bus.seconds(Direction::FromDevice, 3.0, 50.0), 16.0);

    let shared = Link { kind: LinkKind::Shared, ..bus };
    assert_eq!(shared.seconds(Direction::ToDevice, 4.0, 1e9), 4.0);
}

#[test]
fn shared_memory_is_not_copied() {
    let transfer = |link: &str| {
        let sandbox = Sandbox::with(&[("card.toml", &format!("{CARD}link = {link:?}")), ("k.cl", SAXPY)]);
        let answer = sandbox.json(&["predict", "k.cl", "--global", "16777216", "--platform", "card.toml"]);
        answer["kernels"][0]["workload"]["seconds"]["transfer"].as_f64().unwrap()
    };
    let calls = 3.0 * read(CARD).driver.copy_seconds;
    assert!(relative_error(transfer("shared"), calls) < 1e-3);
    assert!(transfer("pcie3x16") > transfer("pcie5x16") && transfer("pcie5x16") > 100.0 * calls);
}

#[test]
fn a_figure_in_a_data_sheets_unit_is_refused() {
    for (old, new, cause) in [
        ("2e9", "2475", "`clock_hz` cannot be 2475: it is in hertz"),
        ("2e9", "2.475", "`clock_hz` cannot be 2.475"),
        ("500e9", "504", "`memory.peak_bandwidth` cannot be 504: it is in bytes a second"),
        ("units = 50", "units = 5888", "it counts multiprocessors"),
    ] {
        check_refused(&CARD.replace(old, new), cause);
    }
    for key in ["memory.bytes", "memory.cache_bytes", "rates.single", "launch_seconds"] {
        check_refused(&format!("{CARD}{key} = 12"), &format!("`{key}` cannot be 12"));
    }
}

#[test]
fn names_may_be_written_as_on_a_data_sheet() {
    assert_eq!(read(&CARD.replace("ada", "RDNA 3")).architecture.id, "rdna3");
    assert_eq!(card_with("link = 'PCIe 3.0 x8'"), card_with("link = 'pcie3x8'"));
    assert_eq!(card_with("name = ' '"), read(CARD));
}

#[test]
fn a_cpus_driver_copies_unless_the_data_is_resident_or_mapped() {
    let cpu = Device::shipped("ryzen-7-5800x").unwrap();
    let in_place = toml::to_string(&Device { link: None, ..cpu.clone() }).unwrap();
    let sandbox = Sandbox::with(&[("in-place.toml", &in_place), ("k.cl", SAXPY)]);
    let copies = |flags: &[&str]| {
        let answer = sandbox.json(&[&["explain", "k.cl", "--global", "16777216"], flags].concat());
        let kernel = &answer["kernels"][0];
        let times = |device: &str| ["seconds", "copies"].map(|key| kernel["time"][device][key].as_f64().unwrap());
        let [[on_cpu, cpu_copies], [on_gpu, gpu_copies]] = ["cpu", "gpu"].map(times);
        let speedup = kernel["mapping"]["gpu_speedup"].as_f64().unwrap();
        assert!(relative_error(speedup, (on_cpu + cpu_copies) / (on_gpu + gpu_copies)) < 1e-2);
        let curve = if flags.contains(&"--resident") { "resident" } else { "copied" };
        let mut points = kernel["scaling"][curve].as_array().unwrap().iter();
        let on_curve = points.find(|point| point["global"] == kernel["launch"]["global"]).unwrap();
        assert!(relative_error(on_curve["cpu"].as_f64().unwrap(), on_cpu + cpu_copies) < 1e-2);
        cpu_copies
    };
    let calls = 3.0 * cpu.driver.copy_seconds;
    let moving = 2.0 * 12.0 * 16_777_216.0 / cpu.memory.bandwidth;
    assert!(relative_error(copies(&[]), calls + moving) < 1e-2);
    assert!(relative_error(copies(&["--platform", "5800x+780m"]), calls) < 1e-2);
    assert_eq!([copies(&["--resident"]), copies(&["--platform", "in-place.toml"])], [0.0, 0.0]);
}
