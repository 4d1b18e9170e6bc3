//! Asks the drivers for their devices. One driver's or one device's failure does not hide the others.

use std::collections::HashMap;

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::ClError;
use opencl3::platform::{Platform, get_platforms};

use super::report::{DeviceInfo, LeftOut, Listing};
use crate::hardware::{DeviceKind, OpenCl};

/// What only a vendor's own queries tell.
#[derive(Default)]
struct Chip {
    board_name: Option<String>,
    target: Option<String>,
    pci_device_id: Option<u32>,
    warp_width: Option<u32>,
    most_group_items: Option<usize>,
    is_integrated: bool,
}

pub fn list_devices() -> Listing {
    let mut listing = Listing::default();
    let mut next_index = 0;
    for (platform, devices) in devices_by_platform() {
        let platform_name = platform.name().unwrap_or_default().trim().to_owned();
        let devices = devices.unwrap_or_else(|error| {
            let name = format!("the driver `{platform_name}`");
            let reason = format!("it does not list its devices: {error}");
            listing.left_out.push(LeftOut { index: None, name, reason, is_faulty: true });
            Vec::new()
        });
        for device in devices {
            match describe(next_index, &device, &platform_name) {
                Ok(info) => listing.devices.push(info),
                Err(left_out) => listing.left_out.push(left_out),
            }
            next_index += 1;
        }
    }
    number_repeats(listing.devices.iter_mut().map(|info| &mut info.name));
    number_repeats(listing.devices.iter_mut().map(|info| &mut info.printed_name));
    listing
}

/// The device with this index in the [`Listing`].
pub fn device_at(index: usize) -> Option<Device> {
    devices_by_platform().flat_map(|(_, devices)| devices.unwrap_or_default()).nth(index)
}

fn devices_by_platform() -> impl Iterator<Item = (Platform, Result<Vec<Device>, ClError>)> {
    // To have no loader, or no driver, is an error too.
    get_platforms().unwrap_or_default().into_iter().map(|platform| {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL);
        (platform, ids.map(|ids| ids.into_iter().map(Device::new).collect()))
    })
}

fn number_repeats<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut seen = HashMap::<String, u32>::new();
    for name in names {
        let count = seen.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            *name = format!("{name} #{count}");
        }
    }
}

fn describe(index: usize, device: &Device, platform: &str) -> Result<DeviceInfo, LeftOut> {
    let faulty = |reason: String| LeftOut {
        index: Some(index),
        name: device.name().map_or_else(|_| format!("a device of `{platform}`"), |name| name.trim().to_owned()),
        reason,
        is_faulty: true,
    };
    let unanswered = |error: ClError| faulty(format!("its driver does not describe it: {error}"));
    let types = device.dev_type().map_err(unanswered)?;
    let kind = if types & CL_DEVICE_TYPE_CPU != 0 {
        DeviceKind::Cpu
    } else if types & CL_DEVICE_TYPE_GPU != 0 {
        DeviceKind::Gpu
    } else {
        return Err(LeftOut { is_faulty: false, ..faulty("it is neither a CPU nor a GPU".into()) });
    };
    if !device.available().map_err(unanswered)? {
        return Err(faulty("its driver says that it is not available".into()));
    }
    if !device.compiler_available().map_err(unanswered)? {
        return Err(faulty("its driver has no compiler".into()));
    }
    read_figures(index, device, kind, platform).map_err(unanswered)
}

fn read_figures(index: usize, device: &Device, kind: DeviceKind, platform: &str) -> Result<DeviceInfo, ClError> {
    let printed_name = device.name()?.trim().to_owned();
    let opencl = read_opencl(device)?;
    // A CPU's driver may have a vendor's extension too, with answers that mean something else.
    let chip = if kind == DeviceKind::Gpu { Chip::read(device, &printed_name, &opencl) } else { Chip::default() };
    let width = if kind == DeviceKind::Cpu { device.native_vector_width_float().ok() } else { chip.warp_width };
    let most_group_items = device.max_work_group_size()?.max(chip.most_group_items.unwrap_or(1));
    let most_group_sizes = device.max_work_item_sizes()?;
    Ok(DeviceInfo {
        index,
        name: chip.board_name.unwrap_or_else(|| printed_name.clone()),
        printed_name,
        kind,
        platform: platform.into(),
        driver: format!("{}, driver {}", device.version()?.trim(), device.driver_version()?.trim()),
        target: chip.target,
        pci_id: device.vendor_id().ok().zip(chip.pci_device_id).map(Into::into),
        reported_units: device.max_compute_units()?.max(1),
        clock_hz: f64::from(device.max_clock_frequency()?) * 1e6,
        width: width.filter(|&width| width > 0),
        memory_bytes: device.global_mem_size()?,
        // OpenCL 2.0 deprecated this query, so a driver may refuse it.
        shares_memory: device.host_unified_memory().unwrap_or(false) || chip.is_integrated,
        most_local_bytes: device.local_mem_size()?,
        most_constant_bytes: device.max_constant_buffer_size()?,
        most_group_items: most_group_items as u64,
        most_group_sizes: [0, 1, 2].map(|axis| most_group_sizes.get(axis).map_or(1, |&size| size as u64)),
        most_buffer_bytes: device.max_mem_alloc_size()?,
        opencl,
    })
}

fn read_opencl(device: &Device) -> Result<OpenCl, ClError> {
    // The specification gives this the form "OpenCL 3.0 anything".
    let version = device.version()?.split(' ').nth(1).unwrap_or("1.2").to_owned();
    let mut extensions: Vec<String> = device.extensions()?.split_whitespace().map(String::from).collect();
    // Only a driver for OpenCL 3.0 has features.
    for feature in device.opencl_c_features().unwrap_or_default() {
        let name = feature.name.iter().map(|&byte| char::from(byte)).take_while(|&letter| letter != '\0');
        extensions.push(name.collect());
    }
    Ok(OpenCl { version, extensions, macros: Vec::new() })
}

impl Chip {
    /// Older drivers lack some of the queries of their extension, so each may fail alone.
    fn read(device: &Device, printed_name: &str, opencl: &OpenCl) -> Chip {
        let has = |extension: &str| opencl.extensions.iter().any(|listed| listed == extension);
        if has("cl_nv_device_attribute_query") {
            Chip::of_nvidia(device)
        } else if has("cl_amd_device_attribute_query") {
            Chip::of_amd(device, printed_name)
        } else if has("cl_intel_device_attribute_query") {
            Chip::of_intel(device)
        } else {
            Chip::default()
        }
    }

    fn of_nvidia(device: &Device) -> Chip {
        let capability = device.compute_capability_major_nv().ok().zip(device.compute_capability_minor_nv().ok());
        Chip {
            target: capability.map(|(major, minor)| format!("sm_{major}{minor}")),
            warp_width: device.wrap_size_nv().ok(),
            is_integrated: device.integrated_memory_nv().is_ok_and(|integrated| integrated != 0),
            ..Chip::default()
        }
    }

    fn of_amd(device: &Device, printed_name: &str) -> Chip {
        // Older drivers print a code name, such as `Ellesmere`, and then the version gives the chip's family.
        let from_version = || {
            let major = device.gfxip_major_amd().ok()?;
            Some(format!("gfx{major}0{}", device.gfxip_minor_amd().ok()?))
        };
        let board_name = device.board_name_amd().map(|name| name.trim().to_owned());
        Chip {
            board_name: board_name.ok().filter(|name| !name.is_empty()),
            target: amd_target_in(printed_name).or_else(from_version),
            pci_device_id: device.pcie_id_amd().ok(),
            warp_width: device.wavefront_width_amd().ok(),
            // The standard query gives 256, but a kernel that requires a larger group gets it.
            most_group_items: device.max_work_group_size_amd().ok(),
            ..Chip::default()
        }
    }

    fn of_intel(device: &Device) -> Chip {
        // The major version is in bits 22 and up, and the minor one in bits 14 to 21. Older drivers pack it otherwise.
        let version = device.device_ip_version_intel().ok().filter(|version| version >> 22 != 0);
        Chip {
            target: version.map(|version| format!("ip{}.{}", version >> 22, (version >> 14) & 0xff)),
            pci_device_id: device.device_id_intel().ok(),
            ..Chip::default()
        }
    }
}

/// The chip in a name such as `gfx90a:sramecc+:xnack-`.
pub fn amd_target_in(name: &str) -> Option<String> {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.find(|word| word.starts_with("gfx") && word.len() >= "gfx900".len()).map(String::from)
}
