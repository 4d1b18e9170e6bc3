//! The catalogue against what clpeak measured on the same products.

use kerncast::DeviceKind;
use kerncast::internals::hardware::Device;

use crate::support::{public_data, relative_error, say};

/// Each log, a text that marks its device where it has several, and that device's id.
const LOGS: [(&str, &str, &str); 37] = [
    ("AMD_Ryzen_7_3700X.log", "", "ryzen-7-3700x"),
    ("AMD_Ryzen_Threadripper_3970X.log", "", "threadripper-3970x"),
    ("Cypress.log", "", "radeon-hd-5870"),
    ("GeForce_GTX_1080.log", "", "gtx-1080"),
    ("GeForce_GTX_480.log", "", "gtx-480"),
    ("GeForce_GTX_960.log", "", "gtx-960"),
    ("GeForce_GTX_980.log", "", "gtx-980"),
    ("GeForce_RTX_2080_Ti.log", "", "rtx-2080-ti"),
    ("Intel_Core_i5-4570.log", "", "core-i5-4570"),
    ("Intel_Core_i7-10875h.log", "", "core-i7-10875h"),
    ("Intel_UHD_Graphics_620.log", "", "uhd-620"),
    ("Intel_Xeon_E5-2670.log", "", "xeon-e5-2670"),
    ("NVIDIA_A100-SXM4-40GB.log", "", "a100"),
    ("NVIDIA_Tesla_V100-SXM2-16GB.log", "V100", "v100"),
    ("RX_5500XT.log", "", "radeon-rx-5500-xt"),
    ("Radeon-MI50-PCIeGen4.log", "", "radeon-mi50"),
    ("Tahiti.log", "", "radeon-hd-7970"),
    ("Tesla_K40c.log", "", "tesla-k40c"),
    ("m1.log", "", "apple-m1"),
    ("more/AMD_EPYC_7662.log", "", "epyc-7662"),
    ("more/AMD_EPYC_7663.log", "", "epyc-7763"),
    ("more/AMD_MI100.log", "", "radeon-mi100"),
    ("more/AMD_MI250X.log", "", "radeon-mi250x"),
    ("more/AMD_Ryzen_5_1600.log", "", "ryzen-5-1600"),
    ("more/GeForce_GTX_1080_Ti.log", "", "gtx-1080-ti"),
    // The clocks in these two logs are those of the parts for laptops.
    ("more/GeForce_GTX_1660_Ti.log", "", "gtx-1660-ti-laptop"),
    ("more/GeForce_RTX_2060.log", "", "rtx-2060-laptop"),
    ("more/GeForce_RTX_2080_Super.log", "", "rtx-2080-super"),
    ("more/GeForce_RTX_5060.xml", "backend=\"CUDA\"", "rtx-5060"),
    ("more/Intel_i7-7800X.log", "", "core-i7-7800x"),
    ("more/M1_Pro.xml", "backend=\"OpenCL\"", "apple-m1-pro"),
    ("more/M1_Pro.xml", "backend=\"CPU\"", "apple-m1-pro-cpu"),
    ("more/NVIDIA_TITAN_V.log", "", "titan-v"),
    ("more/RX_570.log", "", "radeon-rx-570"),
    ("more/Radeon-VII-Pro.log", "", "radeon-pro-vii"),
    ("more/Ryzen_Threadripper_PRO_3955WX_16_Cores.xml", "backend=\"CPU\"", "threadripper-pro-3955wx"),
    ("more/Tesla_T4.log", "", "t4"),
];

/// On a CPU, these run clpeak's one chain of operations for one work-item at a time. That times the latency of an
/// instruction, which is not a figure that the catalogue's rates share.
const CHAINING_PLATFORMS: [&str; 2] = ["Portable Computing Language", "AMD Accelerated Parallel Processing"];

/// Words in the headings of the integer tests that are not for 32 bits.
const NARROW_INTEGERS: [&str; 3] = ["Fast", "char", "short"];

struct Comparison {
    id: &'static str,
    heading: &'static str,
    listed: f64,
    logged: f64,
    is_latency: bool,
}

/// The highest figure under any heading that starts so, in the text of one device, as plain text or as XML.
fn best_figure(text: &str, heading: &str) -> Option<f64> {
    let mut is_under = false;
    let mut figures = Vec::new();
    for line in text.lines().map(str::trim) {
        let plain = line.split_once(" : ").map(|(_, figure)| figure);
        let tagged = line.strip_suffix("</metric>").and_then(|line| Some(line.rsplit_once('>')?.1));
        match plain.or(tagged).and_then(|figure| figure.split_whitespace().next()?.parse::<f64>().ok()) {
            Some(figure) => figures.extend(is_under.then_some(figure)),
            None => {
                let title = line.split_once("display=\"").and_then(|(_, rest)| rest.split('"').next()).unwrap_or(line);
                is_under = title.starts_with(heading) && !NARROW_INTEGERS.iter().any(|kind| title.contains(kind));
            }
        }
    }
    figures.into_iter().reduce(f64::max).map(|figure| figure * 1e9)
}

fn compare(log: &str, marker: &str, id: &'static str) -> Vec<Comparison> {
    let device = Device::shipped(id).unwrap();
    let is_xml = log.starts_with("<?xml");
    let mut sections = log.split(if is_xml { "<run " } else { "Device:" }).skip(1);
    let section = sections.find(|section| section.contains(marker)).unwrap();
    let is_chained =
        device.kind == DeviceKind::Cpu && !is_xml && CHAINING_PLATFORMS.iter().any(|platform| log.contains(platform));
    let figures = [
        ("Global memory bandwidth", device.memory.bandwidth, false),
        ("DRAM bandwidth", device.memory.bandwidth, false),
        ("Single-precision compute", device.rates.single, is_chained),
        ("Double-precision compute", device.rates.double, is_chained),
        ("Half-precision compute", device.rates.half, is_chained),
        ("Integer compute", device.rates.integer, is_chained),
    ];
    let logged = figures.into_iter().filter_map(|(heading, listed, is_latency)| {
        Some(Comparison { id, heading, listed, logged: best_figure(section, heading)?, is_latency })
    });
    let comparisons: Vec<Comparison> = logged.collect();
    assert!(comparisons.len() >= 3, "{id}: the log was not understood");
    comparisons
}

#[test]
fn nine_in_ten_figures_are_within_15_percent_of_the_logs() {
    let Some(data) = public_data() else { return };
    let read = |file| std::fs::read_to_string(data.join("devices").join(file)).unwrap();
    let all: Vec<Comparison> = LOGS.iter().flat_map(|&(file, marker, id)| compare(&read(file), marker, id)).collect();
    let is_close = |comparison: &&Comparison| relative_error(comparison.listed, comparison.logged) <= 0.15;
    for Comparison { id, heading, listed, logged, is_latency } in all.iter().filter(|it| !is_close(it)) {
        let remark = if *is_latency { " (a chain's latency)" } else { "" };
        say(&format!("{id}: {heading} is {:.2} times the log's{remark}", listed / logged));
        assert!(!is_latency || logged < listed, "{id}: {heading} is above the peak");
    }
    let shared: Vec<&Comparison> = all.iter().filter(|comparison| !comparison.is_latency).collect();
    let close = shared.iter().copied().filter(is_close).count();
    say(&format!("{close} of {} shared figures are within 15% of the clpeak logs", shared.len()));
    say(&format!("with the chains on CPUs, {} of {} are", all.iter().filter(is_close).count(), all.len()));
    assert!(10 * close >= 9 * shared.len());
}
