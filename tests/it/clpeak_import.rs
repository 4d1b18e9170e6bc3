//! `calibrate --clpeak`, on each format that clpeak has written. The figures of the samples are made up.

use kerncast::Platform;
use kerncast::internals::hardware::{Device, LinkKind};
use kerncast::internals::machine::calibration::from_clpeak;

use crate::support::{Sandbox, public_data};

fn imported(log: &str) -> Platform {
    let sandbox = Sandbox::with(&[("peak", log)]);
    Platform::from_toml(&sandbox.run(&["calibrate", "--clpeak", "peak"]).success()).unwrap()
}

fn hardware(device: &Device) -> String {
    let Device { architecture, driver, compute_units, .. } = device;
    format!("{} under {}, {compute_units} units", architecture.id, driver.id)
}

/// In 10⁹ a second.
fn rates(device: &Device) -> String {
    let giga = |rate: f64| (rate / 1e8).round() / 10.0;
    let Device { rates, memory, .. } = device;
    let double = if device.has_doubles() { giga(rates.double).to_string() } else { "no".into() };
    let [single, integer, bandwidth] = [rates.single, rates.integer, memory.bandwidth].map(giga);
    format!("{single} single, {double} double, {integer} integer, {bandwidth} bytes")
}

/// The link's gigabytes a second to the device, and the launch's microseconds.
fn overheads(device: &Device) -> [f64; 2] {
    [device.link.as_ref().unwrap().to_device[0].bandwidth / 1e9, (device.launch_seconds * 1e7).round() / 10.0]
}

#[test]
fn the_text_of_version_1() {
    let platform = imported(include_str!("../cases/clpeak/version-1.log"));
    let gpu = platform.target();
    assert_eq!(hardware(gpu), "gpu under gpu, 10 units");
    assert_eq!(rates(gpu), "800.5 single, no double, 200 integer, 300 bytes");
    assert_eq!((overheads(gpu), gpu.clock_hz), ([11.0, 7.5], 1.5e9));
    assert_eq!(hardware(&platform.cpu), "zen4 under pocl, 16 units");
    assert_eq!(rates(&platform.cpu), "2000 single, 1000 double, 900 integer, 60 bytes");
    assert_eq!((overheads(&platform.cpu), platform.cpu.memory.cache_bytes), ([15.0, 20.0], 64 << 20));
}

#[test]
fn the_xml_of_version_1() {
    let platform = imported(include_str!("../cases/clpeak/version-1.xml"));
    let gpu = platform.target();
    assert_eq!(hardware(gpu), "rdna2 under rocm, 72 units");
    assert_eq!(rates(gpu), "19000 single, 1200 double, 4000 integer, 450 bytes");
    assert_eq!((overheads(gpu), gpu.memory.cache_bytes), ([14.0, 12.5], 128 << 20));
}

#[test]
fn the_text_of_version_2() {
    let log = include_str!("../cases/clpeak/version-2.log");
    let platform = imported(log);
    assert_eq!(hardware(platform.target()), "ada under nvidia, 40 units");
    assert_eq!(rates(platform.target()), "24000 single, 380 double, 12000 integer, 410 bytes");
    assert_eq!(overheads(platform.target()), [24.0, 6.0]);
    assert_eq!(hardware(&platform.cpu), "cpu under cpu, 6 units");
    assert_eq!(rates(&platform.cpu), "700 single, 350 double, 170 integer, 35 bytes");

    let built_in = imported(&log[log.find("Backend: OpenCL").unwrap()..]).gpu.unwrap();
    assert_eq!(hardware(&built_in), "xe-lp under intel-gpu, 6 units");
    assert!(!built_in.has_doubles() && built_in.link.unwrap().kind == LinkKind::Shared);
}

#[test]
fn the_xml_of_version_2_is_read_for_the_vendors_own_driver() {
    let platform = imported(include_str!("../cases/clpeak/version-2.xml"));
    let gpu = platform.target();
    assert_eq!(hardware(gpu), "ada under nvidia, 46 units");
    assert_eq!(rates(gpu), "29000.5 single, 470 double, 15000 integer, 460 bytes");
    assert_eq!((overheads(gpu), gpu.memory.cache_bytes), ([13.0, 5.0], 36 << 20));
}

#[test]
fn a_bad_log_is_refused_with_the_cause() {
    let absurd =
        "Device: X\nSingle-precision compute (GFLOPS)\nfloat : 1e200\nGlobal memory bandwidth (GBPS)\nfloat : 1";
    for (log, cause) in [
        ("", "no device with a bandwidth"),
        ("Device 0: Only a name", "no device with a bandwidth"),
        ("<clpeak format_version=\"2\"><run>", "its XML is malformed"),
        ("<clpeak format_version=\"3\"/>", "the format 3, and this kerncast reads 1 and 2"),
        ("<html/>", "starts with <html>"),
        (absurd, "`rates.single` must be a positive number"),
    ] {
        Sandbox::with(&[("peak", log)]).run(&["calibrate", "--clpeak", "peak"]).refused(cause);
    }
}

#[test]
fn published_results_find_their_architecture_and_units() {
    let Some(data) = public_data() else { return };
    let read = |file: &std::path::Path| from_clpeak("peak", &std::fs::read_to_string(file).unwrap()).unwrap();
    for entry in walkdir::WalkDir::new(data.join("devices")).into_iter().flatten().filter(|file| file.path().is_file())
    {
        let platform = read(entry.path());
        assert_eq!(Platform::from_toml(&platform.to_toml()).unwrap().target().rates, platform.target().rates);
    }
    for (file, expected) in [
        ("more/GeForce_RTX_5060.xml", "blackwell under nvidia, 30 units"),
        ("more/M1_Pro.xml", "apple7 under apple, 16 units"),
        ("more/Ryzen_Threadripper_PRO_3955WX_16_Cores.xml", "zen2 under pocl, 16 units"),
        ("more/AMD_MI100.log", "cdna1 under rocm, 120 units"),
        ("RX_5500XT.log", "rdna1 under rocm, 22 units"),
        ("Intel_UHD_Graphics_620.log", "gen9 under intel-gen9, 3 units"),
    ] {
        assert_eq!(hardware(read(&data.join("devices").join(file)).target()), expected, "{file}");
    }
}
