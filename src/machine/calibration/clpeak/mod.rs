//! Profiles from the results of clpeak, as text or as XML.

mod run;
mod text;
mod xml;

use std::sync::Arc;

use itertools::Itertools;

use self::run::{LoggedRun, OPENCL};
use super::first_profile::{FirstProfile, set_single_rate};
use super::recognition::{Description, Units};
use crate::hardware::names::products_printed_as;
use crate::hardware::{Device, DeviceKind, PlatformError};
use crate::machine::probe::amd_target_in;

/// A log seldom says what kind a device is, so a CPU that is not in the catalogue is known by its name.
const CPU_WORDS: [&str; 9] = ["cpu", "pthread", "processor", "xeon", "ryzen", "epyc", "core(tm)", "basic-", "llvmpipe"];
/// These run on top of another interface, so they show their own limits more than the device's.
const LAYERS: [&str; 3] = ["clvk", "openclon12", "llvmpipe"];

/// A profile for each run of the log that has figures. Those that stand best for their hardware come first.
pub fn import_clpeak(log: &str) -> Result<Vec<Device>, PlatformError> {
    let is_xml = log.trim_start().starts_with('<');
    let runs =
        if is_xml { xml::read_xml(log.trim_start()).map_err(PlatformError::Invalid)? } else { text::read_text(log) };
    let of_real_devices = runs.iter().filter(|run| !run.device.contains("FPGA"));
    let devices = of_real_devices.sorted_by_key(|run| distance_from_opencl(run)).filter_map(profile).collect_vec();
    if devices.is_empty() {
        let problem = "the clpeak log has no device with a bandwidth and a single-precision rate";
        return Err(PlatformError::Invalid(problem.into()));
    }
    devices.iter().try_for_each(Device::check)?;
    Ok(devices)
}

/// Version 2 runs a device through every interface that it finds. A profile describes a vendor's OpenCL driver.
fn distance_from_opencl(run: &LoggedRun) -> u32 {
    let names = format!("{} {}", run.platform, run.device).to_lowercase();
    match run.backend.as_str() {
        _ if LAYERS.iter().any(|layer| names.contains(layer)) => 3,
        "Vulkan" => 2,
        OPENCL => 0,
        _ => 1,
    }
}

/// What clpeak does not measure comes from the catalogue.
fn profile(run: &LoggedRun) -> Option<Device> {
    let single = run.best("single_precision_compute", &["float"])?;
    let cpu_bandwidth = || run.best("dram_bandwidth", &["read"]);
    let bandwidth = run.best("global_memory_bandwidth", &["float", "read"]).or_else(cpu_bandwidth)?;
    let mut device = first_profile(run);
    set_single_rate(&mut device, single);

    let has_doubles = device.has_doubles();
    let has_half = device.has_half();
    let Device { rates, memory, launch_seconds, link, .. } = &mut device;
    memory.bandwidth = bandwidth;
    memory.cache_bandwidth = memory.cache_bandwidth.max(bandwidth);
    let latency = |metric| run.best("kernel_launch_latency", &[metric]);
    let mut figures = vec![
        (&mut rates.double, run.best("double_precision_compute", &["double"]).filter(|_| has_doubles)),
        (&mut rates.half, run.best("half_precision_compute", &["half"]).filter(|_| has_half)),
        (&mut rates.integer, run.best("integer_compute", &["int"])),
        (&mut memory.local_bandwidth, run.best("local_memory_bandwidth", &["float"])),
        (launch_seconds, latency("dispatch").or(latency("roundtrip"))),
    ];
    if let Some(link) = link {
        let transfer = |metrics| run.best("transfer_bandwidth", metrics);
        figures.push((&mut link.to_device[0].bandwidth, transfer(&["enqueuewritebuffer", "h2d", "h2d_pinned"])));
        figures.push((&mut link.from_device[0].bandwidth, transfer(&["enqueuereadbuffer", "d2h", "d2h_pinned"])));
    }
    for (figure, logged) in figures {
        *figure = logged.unwrap_or(*figure);
    }
    Some(device)
}

fn first_profile(run: &LoggedRun) -> Device {
    let target = run.property("arch").map(String::from).or_else(|| amd_target_in(&run.device));
    let description = Description {
        name: &run.device,
        kind: kind_of(run),
        platform: (run.backend == OPENCL && !run.platform.is_empty()).then_some(&run.platform),
        driver_version: run.property("driver_version").unwrap_or_default(),
        target: target.as_deref(),
        pci_id: None,
        units: units_of(run),
        clock_hz: run.number("clock_frequency").or(run.number("clock")).map(|megahertz| megahertz * 1e6),
    };
    let mut recognition = description.recognise();
    if run.lacks("double_precision") {
        Arc::make_mut(&mut recognition.architecture).issue.double = 0.0;
    }
    FirstProfile::described(&description, recognition).device
}

fn kind_of(run: &LoggedRun) -> DeviceKind {
    let name = run.device.to_lowercase();
    let is_cpu = match run.backend.as_str() {
        "CPU" => true,
        "CUDA" | "ROCm" | "Metal" => false,
        _ if CPU_WORDS.iter().any(|word| name.contains(word)) => true,
        // Apple's CPUs have the names of its GPUs, which are what OpenCL offers.
        _ => {
            products_printed_as(&run.device).iter().map(|product| product.kind()).all_equal_value()
                == Ok(DeviceKind::Cpu)
        }
    };
    if is_cpu { DeviceKind::Cpu } else { DeviceKind::Gpu }
}

fn units_of(run: &LoggedRun) -> Units {
    // A CPU has a property such as `32 threads / 16 cores`.
    let cores = run.property("cores").and_then(|text| text.split_once('/')?.1.split_whitespace().next()?.parse().ok());
    let count = |properties: &[&str]| properties.iter().find_map(|name| run.number(name)).map(|units| units as u32);
    let exact = cores.or(count(&["sms", "gpu_cores"]));
    let reported = count(&["compute_units", "cus"]);
    match (exact, reported) {
        (Some(units), _) => Units::Exactly(units),
        (None, Some(units)) if run.backend == "Vulkan" => Units::Exactly(units),
        (None, Some(units)) => Units::Reported(units),
        (None, None) => Units::Unknown,
    }
}
