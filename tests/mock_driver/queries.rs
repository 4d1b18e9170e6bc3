//! The answers to `clGetPlatformInfo` and `clGetDeviceInfo`. The numbers are those of `cl.h` and `cl_ext.h`.

use crate::cards::{Card, Vendor};

pub fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), b"\0"].concat()
}

fn uint(value: impl Into<u32>) -> Vec<u8> {
    value.into().to_ne_bytes().into()
}

/// A `cl_ulong`, or a `size_t`.
fn ulong(value: u64) -> Vec<u8> {
    value.to_ne_bytes().into()
}

pub fn of_platform(card: &Card, query: u32) -> Option<Vec<u8>> {
    Some(match query {
        0x0900 => text("FULL_PROFILE"),
        0x0901 => text(card.version),
        0x0902 | 0x0903 => text(card.platform), // NAME, VENDOR
        0x0904 => text("cl_khr_icd"),
        0x0920 => text("MOCK"), // ICD_SUFFIX_KHR
        _ => return None,
    })
}

pub fn of_device(card: &Card, query: u32) -> Option<Vec<u8>> {
    Some(match query {
        0x1000 => ulong(card.device_type),
        0x1001 => uint(card.vendor.pci_id()),
        0x1002 => uint(card.units),
        0x1003 => uint(3_u32), // MAX_WORK_ITEM_DIMENSIONS
        0x1004 => ulong(card.most_group_items),
        0x1005 => card.most_group_sizes.map(ulong).concat(),
        0x100C => uint(card.megahertz),
        0x1010 => ulong(card.most_buffer_bytes),
        0x101D => uint(card.line_bytes),
        0x101E => ulong(card.reported_cache_bytes),
        0x101F => ulong(card.memory_bytes),
        0x1020 => ulong(card.constant_bytes),
        0x1023 => ulong(card.local_bytes),
        0x1027 | 0x1028 => uint(true), // AVAILABLE, COMPILER_AVAILABLE
        0x102B => text(card.name),
        0x102D => text(card.driver_version),
        0x102F => text(card.version),
        0x1030 => text(card.extensions),
        0x1035 => uint(card.shares_memory),
        0x103A => uint(1_u32), // NATIVE_VECTOR_WIDTH_FLOAT
        _ => return of_vendor(&card.vendor, query),
    })
}

fn of_vendor(vendor: &Vendor, query: u32) -> Option<Vec<u8>> {
    Some(match (vendor, query) {
        (&Vendor::Nvidia { capability: [major, _] }, 0x4000) => uint(major),
        (&Vendor::Nvidia { capability: [_, minor] }, 0x4001) => uint(minor),
        (Vendor::Nvidia { .. }, 0x4003) => uint(32_u32), // WARP_SIZE_NV
        (Vendor::Nvidia { .. }, 0x4006) => uint(false),  // INTEGRATED_MEMORY_NV
        (&Vendor::Amd { device_id: Some(device_id), .. }, 0x4034) => uint(device_id),
        (Vendor::Amd { .. }, 0x4031) => ulong(1024), // MAX_WORK_GROUP_SIZE_AMD
        (Vendor::Amd { board, .. }, 0x4038) => text(board),
        (&Vendor::Amd { wavefront, .. }, 0x4043) => uint(wavefront),
        (&Vendor::Amd { graphics_ip: [major, _], .. }, 0x404A) => uint(major),
        (&Vendor::Amd { graphics_ip: [_, minor], .. }, 0x404B) => uint(minor),
        (&Vendor::Intel { ip_version, .. }, 0x4250) => uint(ip_version),
        (&Vendor::Intel { device_id, .. }, 0x4251) => uint(device_id),
        (&Vendor::Intel { units_per_sub_slice, .. }, 0x4254) => uint(units_per_sub_slice),
        _ => return None,
    })
}
