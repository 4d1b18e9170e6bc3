//! A device as a file: an architecture, a few figures of its own, and whatever differs from what those give.
//!
//! Version 1 had no architectures. Such a file names none and gives every figure, and the same reader opens it.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use toml::{Table, Value};

use super::architecture::{Architecture, Limits};
use super::catalogue::Product;
use super::device::{Device, DeviceKind, Memory, Rates};
use super::driver::{Costs, Driver, OpenCl};
use super::link::{Link, LinkKind};
use super::tables::{difference, from_table, merge, table_of, take_known};

/// The version of profiles and platform files.
pub const FORMAT_VERSION: u32 = 2;

/// The keys of an architecture that are not parameters for a profile to replace. Its limits are among the [`Figures`].
const NOT_PARAMETERS: [&str; 6] = ["id", "name", "kind", "driver", "link", "limits"];

#[derive(Serialize, Deserialize)]
struct Profile {
    version: u32,
    name: Option<String>,
    #[serde(skip_serializing)]
    kind: Option<DeviceKind>,
    architecture: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    driver: Option<String>,
    compute_units: u32,
    clock_hz: f64,
    /// A link's name, or a table with its segments.
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<Value>,
    /// Any of the architecture's parameters, and any of the [`Figures`].
    #[serde(flatten)]
    changes: Table,
}

/// What a device gets from its architecture and driver, unless its profile says otherwise.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Figures {
    warp_width: u32,
    resident_items: u32,
    base_clock_hz: f64,
    launch_seconds: f64,
    rates: Rates,
    memory: Memory,
    limits: Limits,
    costs: Option<Costs>,
    opencl: Option<Arc<OpenCl>>,
}

impl Device {
    /// Whether a file is one device's profile, and not a platform's.
    pub fn is_profile(file: &Table) -> bool {
        ["architecture", "kind", "compute_units"].iter().any(|key| file.contains_key(*key))
    }
}

impl Serialize for Device {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let profile = Profile::of(self);
        if serializer.is_human_readable() {
            return profile.serialize(serializer);
        }
        // A binary format has no keys, so it could not leave any out.
        serializer.serialize_str(&toml::to_string(&profile).map_err(serde::ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Device {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Device, D::Error> {
        let table = if deserializer.is_human_readable() {
            // In JSON, a key that is left out may be null instead.
            let entries = BTreeMap::<String, Option<Value>>::deserialize(deserializer)?;
            entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
        } else {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)?
        };
        Profile::read(table).and_then(Profile::into_device).map_err(de::Error::custom)
    }
}

/// Refuses a version that this build cannot read.
pub(super) fn check_version(version: i64) -> Result<(), String> {
    if (1..=FORMAT_VERSION.into()).contains(&version) {
        return Ok(());
    }
    Err(format!("it has version {version}, and this kerncast reads 1 to {FORMAT_VERSION}"))
}

impl Profile {
    fn read(mut table: Table) -> Result<Profile, String> {
        // The keys of a later version may be any, so this comes first.
        if let Some(version) = table.get("version").and_then(Value::as_integer) {
            check_version(version)?;
        }
        for (_, value) in &mut table {
            make_whole_numbers_integers(value);
        }
        from_table(table)
    }

    fn into_device(mut self) -> Result<Device, String> {
        let (mut architecture, driver) = self.architecture_and_driver()?;
        self.change_parameters(&mut architecture)?;
        let peak_bandwidth = self.number("memory", "peak_bandwidth");
        let bandwidth = self.number("memory", "bandwidth");
        if peak_bandwidth.is_none() && bandwidth.is_none() {
            return Err("a profile needs `memory.peak_bandwidth`: the data sheet's bytes a second, as a number".into());
        }
        let bandwidth = bandwidth.unwrap_or_default();
        let derived = derive(driver, architecture, self.compute_units, self.clock_hz, peak_bandwidth, bandwidth);

        let mut figures = table_of(&Figures::of(&derived));
        merge(&mut figures, self.changes.clone());
        let mut device = from_table::<Figures>(figures)?.put_in(derived);
        self.check_rates_exist(&device)?;
        device.reset_missing_rates();
        if let Some(link) = self.link {
            device.link = read_link(link, &device)?;
        }
        let name = self.name.filter(|name| !name.trim().is_empty());
        Ok(Device { name: name.unwrap_or(device.name), ..device })
    }

    /// Where no architecture is named, it is that of the product with this name, or else the base of its kind.
    fn architecture_and_driver(&self) -> Result<(Arc<Architecture>, Arc<Driver>), String> {
        let mut product = None;
        let architecture = match (&self.architecture, self.kind) {
            (Some(id), _) => Architecture::written_as(id).ok_or_else(|| {
                format!("unknown architecture `{id}`; give one of {}", Architecture::shipped_ids().join(", "))
            })?,
            (None, Some(kind)) => {
                product = self.name.as_ref().and_then(|name| Product::called(name, kind));
                product.map_or_else(|| Architecture::base(kind), Product::architecture)
            }
            (None, None) => return Err("a profile needs an `architecture`, or else a `kind`".into()),
        };
        let kind = <&str>::from(architecture.kind);
        if self.kind.is_some_and(|given| given != architecture.kind) {
            return Err(format!("`kind` must be \"{kind}\" for the architecture `{}`", architecture.id));
        }
        let of_product = product.and_then(|product| product.driver.as_ref());
        let id = self.driver.as_ref().or(of_product).unwrap_or(&architecture.driver);
        let fitting = |id: &str| Driver::shipped(id).filter(|driver| driver.kind == architecture.kind);
        let driver = fitting(id).ok_or_else(|| {
            let known = Driver::shipped_ids().filter(|id| fitting(id).is_some()).join(", ");
            format!("unknown driver `{id}` for a {}; give one of {known}", kind.to_uppercase())
        })?;
        Ok((architecture, driver))
    }

    /// Moves the changes that are the architecture's into it.
    fn change_parameters(&mut self, architecture: &mut Arc<Architecture>) -> Result<(), String> {
        let known = parameters_of(architecture);
        let mut changes = take_known(&mut self.changes, &known);
        // What is left in a section that only architectures have is misspelt, and the architecture will say so.
        for section in known.keys().filter(|section| *section != "memory") {
            merge(&mut changes, self.changes.remove_entry(section).into_iter().collect());
        }
        // Version 1 repeated the rate of single precision for a device without half, so any other rate is a real one.
        let has_own_half = self.version == 1 && self.number("rates", "half") != self.number("rates", "single");
        if has_own_half && architecture.issue.half == 0.0 {
            Arc::make_mut(architecture).issue.half = architecture.issue.single;
        }
        let mut changed = table_of(architecture);
        merge(&mut changed, changes);
        *architecture = Arc::new(from_table(changed)?);
        architecture.check()
    }

    /// Version 1 had to give a rate for every precision.
    fn check_rates_exist(&self, device: &Device) -> Result<(), String> {
        let precisions = [("double", "cl_khr_fp64", device.has_doubles()), ("half", "cl_khr_fp16", device.has_half())];
        for (precision, extension, exists) in precisions {
            if self.version > 1 && !exists && self.number("rates", precision).is_some() {
                return Err(format!(
                    "`rates.{precision}` is given, but the device has no {precision} precision; \
                     if it has, add \"{extension}\" to `opencl.extensions`"
                ));
            }
        }
        Ok(())
    }

    fn number(&self, section: &str, key: &str) -> Option<f64> {
        self.changes.get(section)?.get(key)?.clone().try_into().ok()
    }

    fn of(device: &Device) -> Profile {
        let Device { architecture, driver, compute_units, clock_hz, memory, .. } = device.clone();
        let shipped = Architecture::shipped(&architecture.id).unwrap_or_else(|| Architecture::base(device.kind));
        let mut changes = difference(&parameters_of(&shipped), parameters_of(&architecture));
        let derived = derive(driver, architecture, compute_units, clock_hz, memory.peak_bandwidth, memory.bandwidth);

        let mut derived_figures = table_of(&Figures::of(&derived));
        let given_bandwidth = if memory.peak_bandwidth.is_some() { "peak_bandwidth" } else { "bandwidth" };
        remove(&mut derived_figures, "memory", given_bandwidth);
        let mut figures = table_of(&Figures::of(device));
        for (precision, exists) in [("double", device.has_doubles()), ("half", device.has_half())] {
            if !exists {
                remove(&mut figures, "rates", precision);
            }
        }
        merge(&mut changes, difference(&derived_figures, figures));
        Profile {
            version: FORMAT_VERSION,
            name: Some(device.name.clone()),
            kind: None,
            architecture: Some(shipped.id.clone()),
            driver: (device.driver.id != shipped.driver).then(|| device.driver.id.clone()),
            compute_units,
            clock_hz,
            link: (device.link != derived.link).then(|| write_link(device)),
            changes,
        }
    }
}

impl Figures {
    fn of(device: &Device) -> Figures {
        let Device { warp_width, resident_items, base_clock_hz, launch_seconds, limits, costs, .. } = *device;
        let Device { rates, memory, opencl, .. } = device.clone();
        Figures { warp_width, resident_items, base_clock_hz, launch_seconds, rates, memory, limits, costs, opencl }
    }

    fn put_in(self, device: Device) -> Device {
        let Figures { warp_width, resident_items, base_clock_hz, launch_seconds, rates, memory, limits, costs, opencl } =
            self;
        Device {
            warp_width,
            resident_items,
            base_clock_hz,
            launch_seconds,
            rates,
            memory,
            limits,
            costs,
            opencl,
            ..device
        }
    }
}

/// A device before its profile's changes. The reached `bandwidth` stands in where the data sheet's is not known.
fn derive(
    driver: Arc<Driver>,
    architecture: Arc<Architecture>,
    compute_units: u32,
    clock_hz: f64,
    peak_bandwidth: Option<f64>,
    bandwidth: f64,
) -> Device {
    let peak = peak_bandwidth.unwrap_or(bandwidth / architecture.memory.efficiency);
    let mut device = Device::under(driver, architecture, compute_units, clock_hz, peak);
    device.memory.peak_bandwidth = peak_bandwidth;
    device
}

fn parameters_of(architecture: &Architecture) -> Table {
    let mut table = table_of(architecture);
    table.retain(|key, _| !NOT_PARAMETERS.contains(&key));
    table
}

fn read_link(written: Value, device: &Device) -> Result<Option<Link>, String> {
    match written {
        Value::String(name) => device.link_named(&name),
        Value::Table(mut table) => {
            let usual = if device.kind == DeviceKind::Cpu { LinkKind::Copy } else { LinkKind::Bus };
            table.entry("kind").or_insert(<&str>::from(usual).into());
            from_table(table).map(Some).map_err(|problem| format!("in `link`, {problem}"))
        }
        _ => Err("`link` must be a name such as \"pcie4x16\", or a table".into()),
    }
}

fn write_link(device: &Device) -> Value {
    match &device.link {
        Some(link) => {
            link.name(&device.driver, device.memory.bandwidth).map_or_else(|| table_of(link).into(), Value::from)
        }
        None => Link::NONE.into(),
    }
}

fn remove(table: &mut Table, section: &str, key: &str) {
    if let Some(Value::Table(section)) = table.get_mut(section) {
        section.remove(key);
    }
}

/// So that a size may be written as `12e9`.
fn make_whole_numbers_integers(value: &mut Value) {
    const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Value::Float(number) if number.fract() == 0.0 && number.abs() < LARGEST_EXACT => {
            *value = Value::Integer(*number as i64);
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        Value::Table(table) => table.iter_mut().for_each(|(_, inner)| make_whole_numbers_integers(inner)),
        _ => {}
    }
}
