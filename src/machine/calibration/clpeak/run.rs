//! What clpeak found on one device through one interface, whichever format it was written in.

use std::collections::BTreeMap;

use itertools::Itertools;

#[derive(Debug, Default)]
pub struct LoggedRun {
    /// `OpenCL`, `CUDA`, `Vulkan`, `CPU` and so on.
    pub backend: String,
    pub platform: String,
    pub device: String,
    /// The device's properties, by the [`key`] of their names.
    properties: BTreeMap<String, String>,
    readings: Vec<Reading>,
    /// The tests that the device does not support.
    unsupported: Vec<String>,
}

#[derive(Debug)]
struct Reading {
    test: String,
    metric: String,
    /// In operations or bytes a second, or in seconds.
    value: f64,
}

/// Before version 2, this was clpeak's only back end.
pub const OPENCL: &str = "OpenCL";

impl LoggedRun {
    pub fn new(backend: &str, platform: &str, device: &str) -> LoggedRun {
        LoggedRun {
            backend: backend.trim().into(),
            platform: platform.trim().into(),
            device: device.trim().into(),
            ..LoggedRun::default()
        }
    }

    pub fn add_property(&mut self, name: &str, value: &str) {
        self.properties.insert(key(name), value.trim().into());
    }

    /// A reading is left out unless it is a number above zero in a known unit.
    pub fn add_reading(&mut self, test: &str, metric: &str, text: &str, unit: &str) {
        let scale = match unit.to_lowercase().as_str() {
            "tflops" | "tops" => 1e12,
            "gflops" | "giops" | "gops" | "gbps" => 1e9,
            "us" => 1e-6,
            "ns" => 1e-9,
            _ => return,
        };
        if let Some(number) = leading_number(text) {
            self.readings.push(Reading { test: key(test), metric: key(metric), value: number * scale });
        }
    }

    pub fn add_unsupported(&mut self, test: &str) {
        self.unsupported.push(key(test));
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    pub fn number(&self, property: &str) -> Option<f64> {
        leading_number(self.property(property)?)
    }

    /// The highest reading of the tests whose key starts with `test`, under one of these metrics.
    /// A metric such as `float` stands for `float4` and for `float MT` too.
    pub fn best(&self, test: &str, metrics: &[&str]) -> Option<f64> {
        let is_wanted = |reading: &&Reading| {
            let metric = reading.metric.trim_end_matches("_mt").trim_end_matches(|digit: char| digit.is_ascii_digit());
            // The test of 24-bit integers has the metrics and the first words of the one of whole integers.
            reading.test.starts_with(test) && !reading.test.contains("fast") && metrics.contains(&metric)
        };
        self.readings.iter().filter(is_wanted).map(|reading| reading.value).reduce(f64::max)
    }

    /// A test that is only missing from the log may have been switched off.
    pub fn lacks(&self, test: &str) -> bool {
        self.unsupported.iter().any(|unsupported| unsupported.contains(test))
    }
}

/// One spelling for all formats: `Single-precision compute` becomes `single_precision_compute`.
fn key(label: &str) -> String {
    label.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).join("_").to_lowercase()
}

/// Some locales write a decimal comma, and a clock may be a range such as `3600-4400 MHz`.
fn leading_number(text: &str) -> Option<f64> {
    let word = text.split_whitespace().next()?.replace(',', ".");
    let number: f64 = word.parse().ok().or_else(|| word.split_once('-')?.1.parse().ok())?;
    (number.is_normal() && number > 0.0 && !word.starts_with('-')).then_some(number)
}
