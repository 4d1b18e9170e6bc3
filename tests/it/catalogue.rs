//! The shipped architectures, drivers and products.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use kerncast::internals::hardware::{Architecture, Device, DeviceTime, Driver, Limits, LinkKind, Product};
use kerncast::{DeviceKind, Launch};

use crate::support::{count, kernel, launch};

/// Bundles find a device by its name, so these never change.
const RELEASED_NAMES: [(&str, &str); 22] = [
    ("a100", "NVIDIA A100"),
    ("apple-m1", "Apple M1"),
    ("core-i5-4570", "Intel Core i5-4570"),
    ("core-i7-10875h", "Intel Core i7-10875H"),
    ("core-i7-3820", "Intel Core i7-3820"),
    ("gtx-1080", "NVIDIA GTX 1080"),
    ("gtx-480", "NVIDIA GTX 480"),
    ("gtx-960", "NVIDIA GTX 960"),
    ("gtx-970", "NVIDIA GTX 970"),
    ("gtx-980", "NVIDIA GTX 980"),
    ("radeon-hd-5900", "AMD Radeon HD 5900"),
    ("radeon-hd-7970", "AMD Radeon HD 7970"),
    ("radeon-mi50", "AMD Radeon Instinct MI50"),
    ("radeon-rx-5500-xt", "AMD Radeon RX 5500 XT"),
    ("rtx-2080-ti", "NVIDIA RTX 2080 Ti"),
    ("ryzen-7-3700x", "AMD Ryzen 7 3700X"),
    ("tesla-k20c", "NVIDIA Tesla K20c"),
    ("tesla-k40c", "NVIDIA Tesla K40c"),
    ("threadripper-3970x", "AMD Ryzen Threadripper 3970X"),
    ("uhd-620", "Intel UHD Graphics 620"),
    ("v100", "NVIDIA Tesla V100"),
    ("xeon-e5-2670", "Intel Xeon E5-2670"),
];

fn device(id: &str) -> Device {
    Device::shipped(id).unwrap_or_else(|| panic!("{id} is not in the catalogue"))
}

/// Each product, and the share of its `rate` that it reaches on a kernel that does this much `work`.
fn shares_reached(text: &str, launch: &Launch, work: f64, rate: fn(&Device) -> f64) -> Vec<(Device, f64)> {
    let kernel = kernel(text);
    let counts = count(&kernel, launch);
    let share = |device: Device| {
        let seconds = DeviceTime::new(&device, &kernel.summary, &counts).kernel();
        let share = work / seconds / rate(&device);
        (device, share)
    };
    Product::all().iter().map(Product::device).map(share).collect()
}

#[track_caller]
fn check_shares(shares: impl IntoIterator<Item = (Device, f64)>, least: f64) {
    let outside = shares.into_iter().filter(|(_, share)| !(least..=1.01).contains(share));
    let outside = outside.map(|(device, share)| format!("{}: {share:.2}", device.name)).collect_vec();
    assert!(outside.is_empty(), "{}", outside.join("\n"));
}

#[test]
fn every_parameter_has_its_source() {
    let names = ["name", "kind", "based_on", "driver", "link"];
    for folder in ["architectures", "drivers"] {
        for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("hardware").join(folder).read_dir().unwrap() {
            let path = file.unwrap().path();
            for line in std::fs::read_to_string(&path).unwrap().lines() {
                let Some((key, rest)) = line.split_once(" = ") else { continue };
                let has_source = rest.split_once(" # ").is_some_and(|(_, source)| source.len() > 5);
                assert!(has_source || names.contains(&key) || rest == "[]", "{}: {line}", path.display());
            }
        }
    }
}

#[test]
fn every_architecture_is_sound_and_prints_its_whole_table() {
    for id in Architecture::shipped_ids() {
        let architecture = Architecture::shipped(id).unwrap();
        assert_eq!(architecture.check(), Ok(()), "{id}");
        assert_eq!(Driver::shipped(&architecture.driver).unwrap().kind, architecture.kind, "{id}");
        assert_eq!(Device::new(architecture.clone(), 8, 1e9, 1e11).check(), Ok(()), "{id}");

        let printed = format!("id = {id:?}\n{}", Architecture::shipped_text(id).unwrap());
        assert_eq!(toml::from_str::<Architecture>(&printed).unwrap(), *architecture);

        let Architecture { unit, limits, latency, .. } = &*architecture;
        assert!(latency.first_level < latency.cache && latency.cache < latency.memory, "{id}");
        if architecture.kind == DeviceKind::Gpu && id != "gpu" {
            assert!(limits.group_items <= unit.resident_items.into(), "{id}");
            assert!(limits.local_bytes <= limits.dynamic_local_bytes, "{id}");
            assert!(limits.dynamic_local_bytes <= unit.local_bytes, "{id}");
        }
    }
    for kind in [DeviceKind::Cpu, DeviceKind::Gpu] {
        assert_eq!(Device::new(Architecture::base(kind), 8, 1e9, 1e11).limits, Limits::default());
    }
}

#[test]
fn every_table_is_in_use() {
    let devices = Product::all().iter().map(Product::device).collect_vec();
    let mut architectures = BTreeSet::from(["cpu", "gpu"]);
    let mut drivers = architectures.clone();
    architectures.extend(devices.iter().map(|device| device.architecture.id.as_str()));
    drivers.extend(devices.iter().map(|device| device.driver.id.as_str()));
    assert_eq!(architectures, Architecture::shipped_ids().collect());
    assert_eq!(drivers, Driver::shipped_ids().collect());
}

#[test]
fn every_product_is_sound() {
    let products = Product::all();
    assert!(products.len() >= 120);
    assert_eq!(products.iter().map(|product| &product.id).duplicates().next(), None);
    assert_eq!(products.iter().map(|product| &product.name).duplicates().next(), None);
    assert_eq!(products.iter().flat_map(|product| &product.pci_ids).duplicates().next(), None);
    for product in products {
        let id = &product.id;
        let device = product.device();
        assert_eq!(device.check(), Ok(()));
        assert_eq!([device.architecture.kind, device.driver.kind], [product.kind(); 2], "{id}");
        assert!(id.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-')), "{id}");
        assert!(Architecture::shipped(id).is_none(), "`platforms {id}` would have two meanings");
        assert!(!product.source.is_empty(), "{id}");
        assert!(device.base_clock_hz <= 1.15 * device.clock_hz && product.base_mhz <= product.boost_mhz, "{id}");
        assert!(device.limits.group_items < Limits::NONE && device.limits.local_bytes < Limits::NONE, "{id}");
        assert!(device.link.as_ref().unwrap().kind != LinkKind::Bus || device.memory.bytes.is_some(), "{id}");
        // A figure in the wrong unit would put this far off.
        let flops_for_each_byte = device.rates.single / device.memory.bandwidth;
        assert!((3.0..160.0).contains(&flops_for_each_byte), "{id}: {flops_for_each_byte}");
    }
}

#[test]
fn the_released_devices_keep_their_ids_and_names() {
    for (id, name) in RELEASED_NAMES {
        assert_eq!(device(id).name, name);
    }
}

#[test]
fn rates_at_the_boost_clock_are_those_of_the_data_sheets() {
    // Teraflops in single and double precision, where the device has that.
    for (id, single, double) in [
        ("gtx-1080-ti", 11.34, Some(0.354)),
        ("rtx-3080", 29.77, Some(0.465)),
        ("rtx-4070", 29.15, Some(0.455)),
        ("a100", 19.49, Some(9.75)),
        ("h100", 66.91, Some(33.45)),
        ("radeon-rx-6800", 16.17, Some(1.01)),
        // One of two dies, and twice the sheet's rate on packed pairs.
        ("radeon-mi250x", 47.87, Some(47.87 / 2.0)),
        ("arc-a770", 19.66, None),
        ("apple-m1", 2.6, None),
    ] {
        let product = Product::with_id(id).unwrap();
        let device = product.device();
        let teraflops = |rate: f64| rate * product.boost_mhz * 1e6 / device.clock_hz / 1e12;
        assert!((teraflops(device.rates.single) / single - 1.0).abs() < 0.01, "{id}");
        assert_eq!(device.has_doubles(), double.is_some(), "{id}");
        assert!(double.is_none_or(|double| (teraflops(device.rates.double) / double - 1.0).abs() < 0.01), "{id}");
    }
}

#[test]
fn a_plain_copy_nearly_reaches_the_bandwidth() {
    let copy = "kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0)]; }";
    // Far more than any cache holds.
    let items = 1 << 32;
    let bytes = 8.0 * items as f64;
    let shares = shares_reached(copy, &launch(&[items], &[256], &[]), bytes, |device| device.memory.bandwidth);
    // A CPU also fetches the lines that it writes.
    let (cpus, gpus): (Vec<_>, Vec<_>) = shares.into_iter().partition(|(device, _)| device.kind == DeviceKind::Cpu);
    check_shares(cpus, 0.45);
    check_shares(gpus, 0.55);
}

#[test]
fn a_chain_of_multiply_adds_nearly_reaches_the_rate() {
    let steps = "a = mad(a, b, a); b = mad(b, a, b);".repeat(64);
    let chain = format!(
        "kernel void k(global float *y, float b) {{
             float a = get_global_id(0);
             for (int i = 0; i < 64; i++) {{ {steps} }}
             y[get_global_id(0)] = a + b; }}"
    );
    let items = 1 << 26;
    let flops = 2.0 * 128.0 * 64.0 * items as f64;
    let shares = shares_reached(&chain, &launch(&[items], &[256], &[]), flops, |device| device.rates.single);
    let (on_gpus, on_cpus): (Vec<_>, _) = shares.into_iter().partition(|(device, _)| device.kind == DeviceKind::Gpu);
    check_shares(on_gpus, 0.8);
    // A core waits for each result, and its rate is for many chains in full vectors.
    check_shares(on_cpus, 0.0);
}
