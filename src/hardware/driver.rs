//! What a driver adds to the hardware. Each driver is a table in `hardware/drivers`.

use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::architecture::{Architecture, Limits};
use super::device::DeviceKind;
use super::fitted::CpuFitted;
use super::tables::ShippedTables;

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/hardware/drivers");
static SHIPPED: LazyLock<ShippedTables<Driver>> = LazyLock::new(|| ShippedTables::new(&FOLDER));

const OPENCL_VERSIONS: [&str; 8] = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"];

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Driver {
    pub id: String,
    pub name: String,
    pub kind: DeviceKind,
    /// The time from enqueueing a kernel to its start.
    pub launch_seconds: f64,
    /// What a call that copies or maps a buffer costs before any byte moves.
    pub copy_seconds: f64,
    /// How fast it copies within the host's memory, as it does with every byte that it sends over a bus.
    pub copy_bandwidth: f64,
    pub opencl: Option<OpenCl>,
    /// Only a CPU's driver has these.
    pub costs: Option<Costs>,
    #[serde(default)]
    pub vectorises: Vectorised,
    /// What its compiler makes of a kernel. Only a CPU's time depends on it.
    #[serde(default)]
    pub fitted: CpuFitted,
    /// The limits that are tighter than the architecture's. A CPU's limits are all its driver's.
    #[serde(default)]
    pub limits: Limits,
}

/// What a CPU's driver runs for several work-items at once, in vector code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vectorised {
    Nothing,
    /// Kernels without loops, calls or barriers.
    #[default]
    StraightCode,
    WholeKernels,
}

/// What the device's driver tells a kernel through macros.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpenCl {
    /// The version of OpenCL, such as `"3.0"`.
    pub version: String,
    /// The extensions, and the features of OpenCL C 3.0.
    pub extensions: Vec<String>,
    /// The others that its compiler defines, such as `FP_FAST_FMAF`.
    #[serde(default)]
    pub macros: Vec<String>,
}

/// Cycles of one core, as the device's driver compiles them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Costs {
    /// An ordinary scalar instruction among independent ones.
    pub instruction: f64,
    /// A call such as `exp` or `sin`.
    pub math: f64,
    /// An atomic on an address that no other core wants.
    pub atomic: f64,
}

impl Driver {
    pub fn shipped_ids() -> impl Iterator<Item = &'static str> {
        SHIPPED.ids()
    }

    pub fn shipped(id: &str) -> Option<Arc<Driver>> {
        SHIPPED.get(id)
    }

    /// What it offers on this architecture.
    pub(super) fn opencl_on(&self, architecture: &Architecture) -> Option<OpenCl> {
        let mut opencl = self.opencl.clone()?;
        opencl.extensions.extend(architecture.extensions.iter().cloned());
        if architecture.issue.double == 0.0 {
            opencl.extensions.retain(|name| !is_of_doubles(name));
        }
        Some(opencl)
    }
}

impl OpenCl {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.iter().any(|name| name == extension)
    }

    pub fn has_doubles(&self) -> bool {
        self.extensions.iter().any(|name| is_of_doubles(name))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if !OPENCL_VERSIONS.contains(&self.version.as_str()) {
            return Err(format!("`opencl.version` must be one of {}", OPENCL_VERSIONS.join(", ")));
        }
        let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        for (key, names) in [("extensions", &self.extensions), ("macros", &self.macros)] {
            if let Some(bad) = names.iter().find(|name| !name.chars().all(is_letter)) {
                return Err(format!("`opencl.{key}` takes one name in each string, not `{bad}`"));
            }
        }
        Ok(())
    }
}

impl Default for Costs {
    fn default() -> Self {
        let typical = Driver::shipped(DeviceKind::Cpu.into()).and_then(|driver| driver.costs);
        typical.expect("the base of the CPUs' drivers has costs")
    }
}

fn is_of_doubles(extension: &str) -> bool {
    extension.ends_with("_fp64")
}
