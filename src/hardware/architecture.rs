//! What the products of one design share. Each architecture is a table in `hardware/architectures`.
//!
//! A new parameter takes a field here, and a line in `gpu.toml` and `cpu.toml`, which all the others inherit from.

use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use super::device::DeviceKind;
use super::fitted::Fitted;
use super::tables::{ShippedTables, numbers, table_of};

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/hardware/architectures");
static SHIPPED: LazyLock<ShippedTables<Architecture>> = LazyLock::new(|| ShippedTables::new(&FOLDER));

/// How the keys start whose value may be zero. Every other number is positive.
const MAY_BE_ZERO: [&str; 5] =
    ["issue.double", "issue.half", "unit.second_level_bytes", "compiler.cuda_arch", "fitted."];

/// Its rates are for one compute unit and one cycle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    pub id: String,
    pub name: String,
    pub kind: DeviceKind,
    /// The id of its usual driver.
    pub driver: String,
    /// The name of its usual link, such as `pcie4x16`.
    pub link: String,
    /// The OpenCL extensions that it has beside its driver's.
    pub extensions: Vec<String>,
    pub unit: Unit,
    pub issue: Issue,
    pub memory: MemoryPaths,
    pub latency: Latency,
    /// Only a GPU's time depends on these two.
    #[serde(default)]
    pub compiler: Compiler,
    #[serde(default)]
    pub fitted: Fitted,
    #[serde(default)]
    pub limits: Limits,
}

/// A CPU's core, NVIDIA's multiprocessor, AMD's compute unit, Intel's Xe-core or subslice, or another GPU's core.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unit {
    /// The lanes of a warp, or a CPU's float lanes.
    pub warp_width: u32,
    /// Instructions of a whole warp that it issues in a cycle.
    pub schedulers: f64,
    pub resident_items: u32,
    pub resident_groups: u32,
    /// Its registers, of 32 bits each.
    pub registers: u32,
    /// A work-item gets its registers in multiples of this.
    pub register_granule: u32,
    pub local_bytes: u64,
    pub local_banks: u32,
    /// Where local memory shares the first-level cache, this is the size of both together.
    pub first_level_bytes: u64,
    pub local_shares_first_level: bool,
    /// A CPU core's own second-level cache. A GPU's unit has none.
    pub second_level_bytes: u64,
    /// Its usual share of the last-level cache, for a profile that gives no size.
    pub cache_bytes: u64,
    /// Whether work that is the same for a whole warp has a pipe and registers of its own.
    pub has_scalar_unit: bool,
    /// How many compute units an OpenCL driver reports for it: threads on a CPU, EUs on Intel's GPUs, a half on RDNA.
    pub reported_as: f64,
}

/// Lanes a cycle, with a multiply-add as one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Issue {
    pub single: f64,
    /// Zero where there is no double precision.
    pub double: f64,
    /// Zero where there is no half precision.
    pub half: f64,
    pub integer: f64,
    pub integer_multiply: f64,
    /// A GPU's reciprocals and transcendentals, or a CPU's divisions.
    pub special: f64,
    pub conversion: f64,
    pub shuffle: f64,
    pub load_store: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryPaths {
    /// The least that is fetched from main memory.
    pub sector_bytes: u64,
    /// A line of the first-level cache. In a file, `memory.line_bytes` is the device's own figure, which is a sector.
    #[serde(rename = "cache_line_bytes")]
    pub line_bytes: u64,
    pub first_level_bytes_per_cycle: f64,
    pub local_bytes_per_cycle: f64,
    /// What a unit gets from the last-level cache.
    pub cache_bytes_per_cycle: f64,
    /// The share of the data sheet's bandwidth that a plain read or copy reaches.
    pub efficiency: f64,
}

/// Cycles until a result can be used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Latency {
    pub arithmetic: f64,
    pub double: f64,
    pub special: f64,
    pub local: f64,
    pub first_level: f64,
    pub cache: f64,
    pub memory: f64,
    pub barrier: f64,
    /// The cycles between two atomics at one address of global memory.
    pub atomic: f64,
    /// The same in local memory.
    pub local_atomic: f64,
}

/// The habits of the compiler in a GPU's driver.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compiler {
    /// The compute capability as `__CUDA_ARCH__` has it, or zero where CUDA does not compile for the device.
    pub cuda_arch: u32,
    /// It leaves registers for a group of this size, where an OpenCL kernel or a CUDA or HIP kernel states none.
    pub opencl_group_items: u32,
    pub cpp_group_items: u32,
    /// Whether it reorders unrolled code, or loads a value again, rather than run out of registers.
    pub reorders_loads: bool,
    /// Whether it turns a warp's atomic updates of one integer in global memory into a single one.
    pub joins_atomics: bool,
}

/// The most that a launch may ask for. One that is not known is [`Limits::NONE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub group_items: u64,
    /// The work-items of a group, where an OpenCL kernel has no `reqd_work_group_size`.
    pub undeclared_group_items: u64,
    pub group_sizes: [u64; 3],
    /// The sides of a grid in blocks, under CUDA and HIP.
    pub grid_sizes: [u64; 3],
    /// A group's local memory, where it is declared statically or under OpenCL.
    pub local_bytes: u64,
    /// A group's local memory, where a CUDA or HIP program opts in to more.
    pub dynamic_local_bytes: u64,
    /// One work-item's private memory.
    pub private_bytes: u64,
    /// One work-item's registers.
    pub registers: u64,
    pub constant_bytes: u64,
}

impl Architecture {
    /// The id of the table that all GPUs inherit from.
    pub const BASE_GPU: &str = "gpu";

    pub fn shipped_ids() -> impl Iterator<Item = &'static str> {
        SHIPPED.ids()
    }

    pub fn shipped(id: &str) -> Option<Arc<Architecture>> {
        SHIPPED.get(id)
    }

    /// The architecture with this id in any case and spacing, as in `RDNA 3`.
    pub fn written_as(name: &str) -> Option<Arc<Architecture>> {
        let plain = |text: &str| text.to_lowercase().replace([' ', '-', '_'], "");
        Architecture::shipped(Architecture::shipped_ids().find(|id| plain(id) == plain(name))?)
    }

    /// Its whole table, with the source of each parameter.
    pub fn shipped_text(id: &str) -> Option<String> {
        SHIPPED.text(id)
    }

    /// What is typical of a kind of device. It has no limits.
    pub fn base(kind: DeviceKind) -> Arc<Architecture> {
        Architecture::shipped(kind.into()).expect("each kind has a base")
    }

    pub fn check(&self) -> Result<(), String> {
        for (key, value) in numbers(&table_of(self)) {
            let is_allowed_zero = value == 0.0 && MAY_BE_ZERO.iter().any(|start| key.starts_with(start));
            if !is_allowed_zero && !(1e-30..1e30).contains(&value) {
                return Err(format!("`{key}` must be a positive number, not {value}"));
            }
        }
        if self.memory.efficiency > 1.0 {
            return Err(format!("`memory.efficiency` must be at most 1, not {}", self.memory.efficiency));
        }
        Ok(())
    }
}

impl Limits {
    /// The largest number that TOML holds.
    pub const NONE: u64 = i64::MAX as u64;

    /// The largest group of one dimension that any kernel may have.
    pub fn plain_group_items(&self) -> u64 {
        self.group_items.min(self.undeclared_group_items).min(self.group_sizes[0])
    }

    /// What keeps within both.
    pub fn within(self, other: Limits) -> Limits {
        Limits {
            group_items: self.group_items.min(other.group_items),
            group_sizes: [0, 1, 2].map(|axis| self.group_sizes[axis].min(other.group_sizes[axis])),
            undeclared_group_items: self.undeclared_group_items.min(other.undeclared_group_items),
            grid_sizes: [0, 1, 2].map(|axis| self.grid_sizes[axis].min(other.grid_sizes[axis])),
            local_bytes: self.local_bytes.min(other.local_bytes),
            dynamic_local_bytes: self.dynamic_local_bytes.min(other.dynamic_local_bytes),
            private_bytes: self.private_bytes.min(other.private_bytes),
            registers: self.registers.min(other.registers),
            constant_bytes: self.constant_bytes.min(other.constant_bytes),
        }
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Compiler { cuda_arch: 0, opencl_group_items: 1, cpp_group_items: 1, reorders_loads: true, joins_atomics: false }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            group_items: Limits::NONE,
            undeclared_group_items: Limits::NONE,
            group_sizes: [Limits::NONE; 3],
            grid_sizes: [Limits::NONE; 3],
            local_bytes: Limits::NONE,
            dynamic_local_bytes: Limits::NONE,
            private_bytes: Limits::NONE,
            registers: Limits::NONE,
            constant_bytes: Limits::NONE,
        }
    }
}
