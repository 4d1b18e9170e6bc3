//! What the drivers say of their devices. `calibration` works out what these figures mean for each vendor.

use serde::{Deserialize, Serialize};

use crate::hardware::{DeviceKind, OpenCl};

/// The devices of all drivers.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    /// The CPUs and GPUs.
    pub devices: Vec<DeviceInfo>,
    pub left_out: Vec<LeftOut>,
}

/// A device that cannot be used, or a driver that does not list its devices.
#[derive(Debug, Serialize, Deserialize)]
pub struct LeftOut {
    /// A device's place among the devices of all drivers.
    pub index: Option<usize>,
    pub name: String,
    /// This completes the sentence "It is left out, because".
    pub reason: String,
    /// An accelerator is left out too, although nothing is wrong with it.
    pub is_faulty: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// Its place among the devices of all drivers.
    pub index: usize,
    /// The board's name, where the driver has one. The second of two equal devices has ` #2` added.
    pub name: String,
    /// The same with `CL_DEVICE_NAME`, which on AMD is only the chip's, such as `gfx1102`.
    pub printed_name: String,
    pub kind: DeviceKind,
    /// The name of the OpenCL platform, such as `NVIDIA CUDA`.
    pub platform: String,
    /// The versions of OpenCL and of the driver.
    pub driver: String,
    /// The name of the chip's instruction set: `sm_89` on NVIDIA, `gfx1102` on AMD and `ip12.55` on Intel.
    pub target: Option<String>,
    /// The vendor's and the device's id on the PCI bus.
    pub pci_id: Option<[u32; 2]>,
    /// These are threads on a CPU, execution units on Intel's GPUs, and pairs of units on RDNA.
    pub reported_units: u32,
    /// Zero where the driver does not know it.
    pub clock_hz: f64,
    /// A GPU's warp, or a CPU's float lanes.
    pub width: Option<u32>,
    pub memory_bytes: u64,
    /// Whether its memory is the host's.
    pub shares_memory: bool,
    pub most_local_bytes: u64,
    pub most_constant_bytes: u64,
    pub most_group_items: u64,
    pub most_group_sizes: [u64; 3],
    pub most_buffer_bytes: u64,
    pub opencl: OpenCl,
}

impl DeviceInfo {
    pub fn has(&self, extension: &str) -> bool {
        self.opencl.extensions.iter().any(|listed| listed == extension)
    }
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} is left out, because {}", self.name, self.reason)
    }
}
