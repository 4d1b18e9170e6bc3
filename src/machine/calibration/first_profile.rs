//! A device's profile before anything is measured: the catalogue's figures, and what its driver can be trusted with.
//!
//! The size of the cache is not among those. AMD's driver gives one unit's first level, NVIDIA's the sum of the
//! first levels, and Intel's CPU driver one core's second level.

use super::recognition::{Description, Recognition, Units};
use crate::hardware::{Device, DeviceKind, Limits, Link, LinkKind};
use crate::machine::probe::DeviceInfo;
use crate::system::host::{Topology, cpu_name, root};

/// Some drivers give a clock of 0 or 1 MHz.
const LEAST_CLOCK_HZ: f64 = 50e6;
/// These stand in where neither the driver nor the catalogue tells anything.
const TYPICAL_CPU: Typical = Typical { clock_hz: 3.5e9, peak_bandwidth: 50e9 };
const TYPICAL_GPU: Typical = Typical { clock_hz: 1.5e9, peak_bandwidth: 250e9 };

struct Typical {
    clock_hz: f64,
    peak_bandwidth: f64,
}

pub struct FirstProfile {
    pub device: Device,
    /// Whether the catalogue has this very product. If not, the size of a GPU's cache is a guess.
    pub is_listed: bool,
}

/// A profile from the catalogue and from what the driver says, with nothing measured.
pub fn reported_profile(info: &DeviceInfo) -> Device {
    FirstProfile::reported(info).device
}

impl FirstProfile {
    pub fn described(description: &Description, recognition: Recognition) -> FirstProfile {
        let Recognition { architecture, driver, compute_units, product, is_listed } = recognition;
        let typical = if description.kind == DeviceKind::Cpu { TYPICAL_CPU } else { TYPICAL_GPU };
        let like = product.map(|product| product.device_under(driver.clone()));
        let reported_clock = description.clock_hz.filter(|&clock| clock >= LEAST_CLOCK_HZ && !is_listed);
        let clock_hz = reported_clock.or(like.as_ref().map(|like| like.clock_hz)).unwrap_or(typical.clock_hz);
        let peak_bandwidth = like.as_ref().and_then(|like| like.memory.peak_bandwidth);

        let peak = peak_bandwidth.unwrap_or(typical.peak_bandwidth);
        let mut device = Device::under(driver, architecture, compute_units, clock_hz, peak);
        device.name = description.name.into();
        device.memory.peak_bandwidth = peak_bandwidth.filter(|_| is_listed);
        if let Some(like) = like {
            device.link = like.link;
            device.memory.cache_bytes = like.memory.cache_bytes;
            if is_listed {
                device.base_clock_hz = like.base_clock_hz;
                device.memory.bytes = like.memory.bytes;
            }
        }
        FirstProfile { device, is_listed }
    }

    /// The profile of one of this machine's devices.
    pub fn reported(info: &DeviceInfo) -> FirstProfile {
        let host = if info.kind == DeviceKind::Cpu { Topology::read(&root()) } else { None };
        let description = Description {
            name: &info.name,
            kind: info.kind,
            platform: Some(&info.platform),
            driver_version: &info.driver,
            target: info.target.as_deref(),
            pci_id: info.pci_id,
            units: match &host {
                // A driver may have been told to use only some of the threads.
                Some(host) => Units::Exactly(host.cores.min(info.reported_units)),
                None => Units::Reported(info.reported_units),
            },
            clock_hz: Some(info.clock_hz),
        };
        let mut profile = FirstProfile::described(&description, description.recognise());
        profile.take_from_host(host.as_ref());
        profile.take_from_driver(info);
        profile
    }

    /// The profile of this machine's CPU, where no driver offers it.
    pub fn of_host() -> FirstProfile {
        let host = Topology::read(&root());
        let name = cpu_name(&root()).unwrap_or_else(|| "A typical CPU".into());
        let threads = Units::Reported(crate::system::cores() as u32);
        let description = Description {
            name: &name,
            kind: DeviceKind::Cpu,
            platform: None,
            driver_version: "",
            target: None,
            pci_id: None,
            units: host.as_ref().map_or(threads, |host| Units::Exactly(host.cores)),
            clock_hz: None,
        };
        let mut profile = FirstProfile::described(&description, description.recognise());
        profile.take_from_host(host.as_ref());
        profile
    }

    fn take_from_host(&mut self, host: Option<&Topology>) {
        if let Some(cache_bytes) = host.and_then(|host| host.cache_bytes).filter(|_| !self.is_listed) {
            self.device.memory.cache_bytes = cache_bytes;
        }
    }

    fn take_from_driver(&mut self, info: &DeviceInfo) {
        let device = &mut self.device;
        device.opencl = Some(info.opencl.clone().into());
        device.reset_missing_rates();
        device.memory.bytes = Some(info.memory_bytes).filter(|&bytes| bytes > 0).or(device.memory.bytes);
        device.limits = reported_limits(info, device.limits);
        device.warp_width = info.width.unwrap_or(device.warp_width);
        if info.kind == DeviceKind::Cpu {
            device.resident_items = device.warp_width;
            return;
        }
        let is_taken_as_shared = device.link.as_ref().is_some_and(|link| link.kind == LinkKind::Shared);
        if info.shares_memory != is_taken_as_shared {
            let name = if info.shares_memory { "shared" } else { "pcie4x16" };
            device.link = Link::named(name, &device.driver, device.memory.bandwidth);
        }
    }
}

/// `known` has the limits that OpenCL has no query for.
fn reported_limits(info: &DeviceInfo, known: Limits) -> Limits {
    // Only CUDA and HIP can opt in to more local memory, and only the catalogue knows how much.
    let can_opt_in = info.kind == DeviceKind::Gpu && known.dynamic_local_bytes != Limits::NONE;
    let opt_in_bytes = if can_opt_in { known.dynamic_local_bytes } else { 0 };
    let most_items = info.most_group_items.max(1);
    // AMD's driver reports what any kernel may have. One that declares its group may have more, and so may HIP's.
    let can_declare_more = known.undeclared_group_items < known.group_items && known.group_items != Limits::NONE;
    let reported = Limits {
        group_items: if can_declare_more { most_items.max(known.group_items) } else { most_items },
        undeclared_group_items: if can_declare_more {
            most_items
        } else {
            known.undeclared_group_items.max(most_items)
        },
        group_sizes: info.most_group_sizes.map(|size| size.max(1)),
        local_bytes: info.most_local_bytes,
        dynamic_local_bytes: info.most_local_bytes.max(opt_in_bytes),
        constant_bytes: info.most_constant_bytes,
        ..known
    };
    reported.within(Limits::default())
}

/// Gives a device its measured rate of single precision. What is not measured later moves in proportion.
pub fn set_single_rate(device: &mut Device, single: f64) {
    let scale = single / device.rates.single;
    let Device { rates, memory, .. } = device;
    let others = [&mut rates.double, &mut rates.half, &mut rates.integer, &mut rates.special];
    for rate in others.into_iter().chain([&mut memory.cache_bandwidth, &mut memory.local_bandwidth]) {
        *rate *= scale;
    }
    rates.single = single;
    device.reset_missing_rates();
}
