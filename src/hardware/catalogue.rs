//! The products that kerncast knows. Each is a line of `hardware/products.csv`.

use std::fmt::{Display, Write};
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use serde::{Deserialize, Deserializer, de};

use super::architecture::Architecture;
use super::device::{Device, DeviceKind};
use super::driver::Driver;
use super::link::Link;
use super::profile::FORMAT_VERSION;

const PRODUCTS: &str = include_str!("../../hardware/products.csv");

/// A data sheet's figures, in its units. Everything else follows from the architecture.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Product {
    pub id: String,
    /// A bundle finds what it has learned by this name, so it never changes.
    pub name: String,
    /// The id of its architecture.
    pub architecture: String,
    pub compute_units: u32,
    pub base_mhz: f64,
    pub boost_mhz: f64,
    /// The clock that it holds with every unit busy, where that is not the boost clock.
    pub held_mhz: Option<f64>,
    pub memory_gib: Option<f64>,
    /// In 10⁹ bytes a second.
    pub bandwidth_gb: f64,
    pub cache_mib: f64,
    /// A name for [`Link::named`].
    pub link: String,
    /// The id of its driver, where that is not its architecture's.
    pub driver: Option<String>,
    /// What drivers and operating systems call it. Several products may share a chip's name, such as `gfx1030`.
    #[serde(deserialize_with = "list")]
    pub other_names: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub pci_ids: Vec<PciId>,
    pub source: String,
}

/// Written in hexadecimal, as `vendor:device` or `vendor:device:revision`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PciId {
    pub vendor: u16,
    pub device: u16,
    /// AMD's products that share a chip differ only in this.
    pub revision: Option<u8>,
}

impl Product {
    pub fn all() -> &'static [Product] {
        static ALL: LazyLock<Vec<Product>> = LazyLock::new(|| {
            let mut reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(PRODUCTS.as_bytes());
            reader.deserialize().try_collect().expect("a test reads every product")
        });
        &ALL
    }

    pub fn with_id(id: &str) -> Option<&'static Product> {
        Product::all().iter().find(|product| product.id == id)
    }

    /// The first product of this kind that has exactly this name among its own.
    pub(super) fn called(name: &str, kind: DeviceKind) -> Option<&'static Product> {
        let name = name.split_whitespace().join(" ");
        let is_called = |product: &&Product| product.name == name || product.other_names.contains(&name);
        Product::all().iter().filter(is_called).find(|product| product.kind() == kind)
    }

    pub fn architecture(&self) -> Arc<Architecture> {
        Architecture::shipped(&self.architecture).expect("a product names a shipped architecture")
    }

    /// A CPU is what its driver copies to. Asking the link spares reading the architecture's table.
    pub fn kind(&self) -> DeviceKind {
        if self.link == "copy" { DeviceKind::Cpu } else { DeviceKind::Gpu }
    }

    /// Whether it is an integrated GPU.
    pub fn shares_host_memory(&self) -> bool {
        self.link == "shared"
    }

    pub fn device(&self) -> Device {
        let architecture = self.architecture();
        let driver = self.driver.as_ref().unwrap_or(&architecture.driver);
        self.device_under(Driver::shipped(driver).expect("a product names a shipped driver"))
    }

    pub fn device_under(&self, driver: Arc<Driver>) -> Device {
        let clock_hz = self.held_mhz.unwrap_or(self.boost_mhz) * 1e6;
        let peak_bandwidth = (self.bandwidth_gb * 1e9).round();
        let mut device = Device::under(driver, self.architecture(), self.compute_units, clock_hz, peak_bandwidth);
        device.name = self.name.clone();
        device.base_clock_hz = self.base_mhz * 1e6;
        device.memory.bytes = self.memory_gib.map(|size| (size * f64::from(1 << 30)) as u64);
        device.memory.cache_bytes = (self.cache_mib * f64::from(1 << 20)) as u64;
        device.link = Link::named(&self.link, &device.driver, device.memory.bandwidth);
        device
    }

    /// A profile to edit. What follows from its figures is in comments, so that it goes on following from them.
    pub fn profile_text(&self) -> String {
        let device = self.device();
        let Product { name, architecture, compute_units, link, source, boost_mhz, .. } = self;
        let mut text = format!("# The source of its figures: {source}.\nversion = {FORMAT_VERSION}\nname = {name:?}\n");
        let mut line = |setting: String, comment: &str| _ = writeln!(text, "{setting:<38} # {comment}");
        line(format!("architecture = {architecture:?}"), &format!("`kerncast platforms {architecture}` prints it"));
        if let Some(driver) = &self.driver {
            line(format!("driver = {driver:?}"), &device.driver.name);
        }
        line(format!("compute_units = {compute_units}"), "cores or multiprocessors");
        let held = format!("typical with every unit busy, not measured; the boost clock is {boost_mhz} MHz");
        let clock_source = if self.held_mhz.is_some() { &held } else { "the boost clock" };
        line(format!("clock_hz = {:e}", device.clock_hz), clock_source);
        line(format!("base_clock_hz = {:e}", device.base_clock_hz), "the base clock");
        line(format!("link = {link:?}"), "to the host's memory");
        if let Some(bandwidth) = device.memory.peak_bandwidth {
            line(format!("memory.peak_bandwidth = {bandwidth:e}"), "bytes a second, in theory");
        }
        if let Some(bytes) = device.memory.bytes {
            line(format!("memory.bytes = {bytes}"), "of main memory");
        }
        line(format!("memory.cache_bytes = {}", device.memory.cache_bytes), "of the last level");

        text += "\n# These follow from the lines above. To give one yourself, remove the `#` before it.\n";
        for (key, value, rule) in derived_figures(&device) {
            _ = writeln!(text, "{:<38} # {rule}", format!("# {key} = {value:.3e}"));
        }
        text
    }
}

/// Each figure's key and value, and how it is derived.
fn derived_figures(device: &Device) -> Vec<(&'static str, f64, &'static str)> {
    let Device { rates, memory, .. } = device;
    let mut figures = vec![
        ("launch_seconds", device.launch_seconds, "the driver's"),
        ("rates.single", rates.single, "units * clock * issue.single * 2"),
    ];
    if device.has_doubles() {
        figures.push(("rates.double", rates.double, "units * clock * issue.double * 2"));
    }
    if device.architecture.issue.half > 0.0 {
        figures.push(("rates.half", rates.half, "units * clock * issue.half * 2"));
    }
    figures.extend([
        ("rates.integer", rates.integer, "units * clock * issue.integer_multiply * 2"),
        ("rates.special", rates.special, "units * clock * issue.special"),
        ("memory.bandwidth", memory.bandwidth, "memory.peak_bandwidth * memory.efficiency"),
        ("memory.latency_seconds", memory.latency_seconds, "latency.memory / clock"),
        ("memory.cache_bandwidth", memory.cache_bandwidth, "units * clock * memory.cache_bytes_per_cycle"),
        ("memory.local_bandwidth", memory.local_bandwidth, "units * clock * memory.local_bytes_per_cycle"),
    ]);
    figures
}

impl Device {
    pub fn shipped_ids() -> impl Iterator<Item = &'static str> {
        Product::all().iter().map(|product| product.id.as_str())
    }

    pub fn shipped(id: &str) -> Option<Device> {
        Product::with_id(id).map(Product::device)
    }
}

impl FromStr for PciId {
    type Err = String;

    fn from_str(text: &str) -> Result<PciId, String> {
        let parse = || {
            let mut parts = text.split(':');
            let vendor = u16::from_str_radix(parts.next()?, 16).ok()?;
            let device = u16::from_str_radix(parts.next()?, 16).ok()?;
            let revision = parts.at_most_one().ok()?.map(|part| u8::from_str_radix(part, 16)).transpose().ok()?;
            Some(PciId { vendor, device, revision })
        };
        parse().ok_or_else(|| format!("`{text}` is not a PCI id"))
    }
}

/// A cell whose items are set apart by semicolons.
fn list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let cell = <&str>::deserialize(deserializer)?;
    cell.split_terminator(';').map(|item| item.parse().map_err(de::Error::custom)).collect()
}
