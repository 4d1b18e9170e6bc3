//! The devices that the mock plays.
//!
//! What a card reports follows `clinfo` on that card, or on another with the same driver. Its speeds are round
//! figures near its data sheet's, and differ from kerncast's catalogue, so that a test can tell which was taken.

use crate::clock::Speeds;

const GPU: u64 = 1 << 2;
const ACCELERATOR: u64 = 1 << 3;

pub struct Card {
    pub platform: &'static str,
    pub name: &'static str,
    pub version: &'static str,
    pub driver_version: &'static str,
    pub extensions: &'static str,
    pub device_type: u64,
    pub vendor: Vendor,
    pub units: u32,
    pub megahertz: u32,
    pub memory_bytes: u64,
    pub most_buffer_bytes: u64,
    pub shares_memory: bool,
    pub reported_cache_bytes: u64,
    pub line_bytes: u32,
    pub local_bytes: u64,
    pub constant_bytes: u64,
    pub most_group_items: u64,
    pub most_group_sizes: [u64; 3],
    pub speeds: Speeds,
    pub fault: Option<Fault>,
}

/// The answers to the vendor's `device_attribute_query` extension.
pub enum Vendor {
    Nvidia { capability: [u32; 2] },
    Amd { board: &'static str, device_id: Option<u32>, graphics_ip: [u32; 2], wavefront: u32 },
    Intel { ip_version: u32, device_id: u32, units_per_sub_slice: u32 },
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// `clGetDeviceIDs` fails.
    ListsNothing,
    /// `clCreateContext` fails.
    OpensNothing,
    /// `clGetDeviceIDs` aborts the process.
    Crashes,
}

/// The cache that it reports is 32 KiB for each multiprocessor.
const RTX_2080_TI: Card = Card {
    platform: "NVIDIA CUDA",
    name: "NVIDIA GeForce RTX 2080 Ti",
    version: "OpenCL 3.0 CUDA",
    driver_version: "470.63.01",
    extensions: "cl_khr_global_int32_base_atomics cl_khr_fp64 cl_khr_icd cl_nv_device_attribute_query",
    device_type: GPU,
    vendor: Vendor::Nvidia { capability: [7, 5] },
    units: 68,
    megahertz: 1635,
    memory_bytes: 11_551_440_896,
    most_buffer_bytes: 2_887_860_224,
    shares_memory: false,
    reported_cache_bytes: 68 * (32 << 10),
    line_bytes: 128,
    local_bytes: 48 << 10,
    constant_bytes: 64 << 10,
    most_group_items: 1024,
    most_group_sizes: [1024, 1024, 64],
    speeds: Speeds {
        single: 14e12,
        double: 440e9,
        half: 0.0,
        integer: 13e12,
        special: 1.8e12,
        bandwidth: 500e9,
        latency_seconds: 290e-9,
        cache_bytes: 5632 << 10,
        cache_bandwidth: 1900e9,
        local_bandwidth: 7e12,
        saturating_items: 68.0 * 512.0,
    },
    fault: None,
};

/// A card that is newer than its driver has no name. This one is made up, and like an RTX 4060 with less of everything.
const UNNAMED_ADA: Card = Card {
    name: "NVIDIA Graphics Device",
    vendor: Vendor::Nvidia { capability: [8, 9] },
    units: 23,
    megahertz: 2460,
    memory_bytes: 8 << 30,
    most_buffer_bytes: 2 << 30,
    reported_cache_bytes: 23 * (28 << 10),
    speeds: Speeds {
        single: 13.5e12,
        double: 215e9,
        integer: 6.9e12,
        special: 860e9,
        bandwidth: 250e9,
        cache_bytes: 16 << 20,
        cache_bandwidth: 1100e9,
        local_bandwidth: 6.5e12,
        saturating_items: 23.0 * 768.0,
        ..RTX_2080_TI.speeds
    },
    ..RTX_2080_TI
};

/// GCN. The cache that it reports is one unit's first level.
const RADEON_VII: Card = Card {
    platform: "AMD Accelerated Parallel Processing",
    name: "gfx906",
    version: "OpenCL 2.0 AMD-APP (2841.4)",
    driver_version: "2841.4 (PAL,HSAIL)",
    extensions: "cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_fp16 cl_amd_device_attribute_query cl_amd_media_ops",
    device_type: GPU,
    vendor: Vendor::Amd { board: "AMD Radeon VII", device_id: None, graphics_ip: [9, 6], wavefront: 64 },
    units: 60,
    megahertz: 1802,
    memory_bytes: 16_978_542_592,
    most_buffer_bytes: 4_244_635_648,
    shares_memory: false,
    reported_cache_bytes: 16 << 10,
    line_bytes: 64,
    local_bytes: 64 << 10,
    constant_bytes: 4_244_635_648,
    most_group_items: 256,
    most_group_sizes: [1024; 3],
    speeds: Speeds {
        single: 13e12,
        double: 3.3e12,
        half: 26e12,
        integer: 4.4e12,
        special: 1.7e12,
        bandwidth: 800e9,
        latency_seconds: 410e-9,
        cache_bytes: 4 << 20,
        cache_bandwidth: 1600e9,
        local_bandwidth: 12e12,
        saturating_items: 60.0 * 1024.0,
    },
    fault: None,
};

/// CDNA. ROCm adds the chip's features to its name.
const MI100: Card = Card {
    name: "gfx908:sramecc+:xnack-",
    version: "OpenCL 2.0 ",
    driver_version: "3406.0 (HSA1.1,LC)",
    vendor: Vendor::Amd { board: "AMD Instinct MI100", device_id: Some(0x738c), graphics_ip: [9, 0], wavefront: 64 },
    units: 120,
    megahertz: 1502,
    memory_bytes: 32 << 30,
    speeds: Speeds {
        single: 21e12,
        double: 10.5e12,
        half: 42e12,
        integer: 7e12,
        special: 2.8e12,
        bandwidth: 900e9,
        cache_bytes: 8 << 20,
        cache_bandwidth: 2500e9,
        local_bandwidth: 20e12,
        saturating_items: 120.0 * 1024.0,
        ..RADEON_VII.speeds
    },
    ..RADEON_VII
};

/// RDNA 3. Its 32 units are reported as 16 pairs.
const RX_7600M_XT: Card = Card {
    name: "gfx1102",
    driver_version: "3625.0 (HSA1.1,LC)",
    vendor: Vendor::Amd {
        board: "AMD Radeon™ RX 7600M XT",
        device_id: Some(0x7480),
        graphics_ip: [11, 0],
        wavefront: 32,
    },
    units: 16,
    megahertz: 2023,
    memory_bytes: 8_573_157_376,
    most_buffer_bytes: 7_287_183_768,
    reported_cache_bytes: 32 << 10,
    speeds: Speeds {
        single: 9e12,
        double: 280e9,
        half: 17e12,
        integer: 2.2e12,
        special: 1e12,
        bandwidth: 260e9,
        latency_seconds: 330e-9,
        cache_bytes: 32 << 20,
        cache_bandwidth: 700e9,
        local_bandwidth: 4e12,
        saturating_items: 32.0 * 512.0,
    },
    ..MI100
};

/// Xe-LP, which has no doubles. Its units are execution units, sixteen to a core.
const IRIS_XE: Card = Card {
    platform: "Intel(R) OpenCL Graphics",
    name: "Intel(R) Iris(R) Xe Graphics",
    version: "OpenCL 3.0 NEO ",
    driver_version: "24.39.31294.12",
    extensions: "cl_khr_fp16 cl_khr_global_int32_base_atomics cl_intel_subgroups cl_intel_device_attribute_query",
    device_type: GPU,
    vendor: Vendor::Intel { ip_version: 0x0300_0000, device_id: 0x9a49, units_per_sub_slice: 16 },
    units: 96,
    megahertz: 1300,
    memory_bytes: 14 << 30,
    most_buffer_bytes: (4 << 30) - 8192,
    shares_memory: true,
    reported_cache_bytes: 3840 << 10,
    line_bytes: 64,
    local_bytes: 64 << 10,
    constant_bytes: (4 << 30) - 8192,
    most_group_items: 512,
    most_group_sizes: [512; 3],
    speeds: Speeds {
        single: 1.9e12,
        double: 0.0,
        half: 3.7e12,
        integer: 650e9,
        special: 240e9,
        bandwidth: 45e9,
        latency_seconds: 480e-9,
        cache_bytes: 3840 << 10,
        cache_bandwidth: 400e9,
        local_bandwidth: 900e9,
        saturating_items: 96.0 * 7.0 * 16.0,
    },
    fault: None,
};

/// It comes with Intel's compilers, and runs on the CPU.
const FPGA_EMULATOR: Card = Card {
    platform: "Intel(R) FPGA Emulation Platform for OpenCL(TM)",
    name: "Intel(R) FPGA Emulation Device",
    version: "OpenCL 1.2 ",
    driver_version: "2024.18.10.0.08_160000",
    extensions: "cl_khr_icd cl_khr_fp64",
    device_type: ACCELERATOR,
    vendor: Vendor::Other,
    units: 8,
    ..IRIS_XE
};

/// A GPU of which nothing can be recognised.
const STRANGER: Card = Card {
    platform: "Made-up Platform",
    name: "Made-up Shader Array",
    extensions: "cl_khr_icd cl_khr_fp16",
    vendor: Vendor::Other,
    units: 6,
    speeds: Speeds { cache_bytes: 1536 << 10, ..IRIS_XE.speeds },
    ..IRIS_XE
};

impl Card {
    pub fn named(id: &str) -> Card {
        let faulty = |fault| Card { platform: "Broken Platform", name: "Broken Card", fault: Some(fault), ..STRANGER };
        match id {
            "rtx-2080-ti" => RTX_2080_TI,
            "unnamed-ada" => UNNAMED_ADA,
            "radeon-vii" => RADEON_VII,
            "mi100" => MI100,
            "rx-7600m-xt" => RX_7600M_XT,
            "iris-xe" => IRIS_XE,
            "stranger" => STRANGER,
            "emulator" => FPGA_EMULATOR,
            "lists-nothing" => faulty(Fault::ListsNothing),
            "opens-nothing" => faulty(Fault::OpensNothing),
            "crashes" => faulty(Fault::Crashes),
            _ => panic!("the mock driver has no card `{id}`"),
        }
    }

    pub fn has(&self, extension: &str) -> bool {
        self.extensions.split(' ').any(|listed| listed == extension)
    }
}

impl Vendor {
    pub fn pci_id(&self) -> u32 {
        match self {
            Vendor::Nvidia { .. } => 0x10de,
            Vendor::Amd { .. } => 0x1002,
            Vendor::Intel { .. } => 0x8086,
            Vendor::Other => 0x1172,
        }
    }
}
