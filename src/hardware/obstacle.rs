//! What keeps a device from running a launch.

use super::device::{Device, DeviceKind};
use crate::frontend::Language;
use crate::frontend::ir::Space;
use crate::workload::{Counts, FullLaunch, Summary, Terms};

const AXES: [char; 3] = ['x', 'y', 'z'];

/// Each comes from the source or from what the user gave, and never from a guess.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Obstacle {
    /// The source leaves the kernel out on this device, or stops with `#error`.
    #[strum(serialize = "source")]
    Excluded,
    DoublePrecision,
    HalfPrecision,
    /// A group has too many work-items.
    GroupSize(Excess),
    /// A group has too many work-items along this dimension.
    GroupSide(usize, Excess),
    /// A group has too many work-items, but the device would take it if the kernel declared it.
    UndeclaredGroupSize(Excess),
    /// The grid has too many blocks along this dimension.
    GridSide(usize, Excess),
    /// The excess of this obstacle, and of those below, is in bytes.
    LocalMemory(Excess),
    /// CUDA allows less in the source than a launch may add.
    DeclaredLocalMemory(Excess),
    PrivateMemory(Excess),
    /// One `__constant` argument is too large.
    ConstantMemory(Excess),
    Memory(Excess),
}

/// More than a device has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Excess {
    pub needed: u64,
    pub most: u64,
}

impl Excess {
    /// There is none where `needed` is within the limit, or where no limit is known.
    pub fn of(needed: u64, most: impl Into<Option<u64>>) -> Option<Excess> {
        most.into().filter(|&most| needed > most).map(|most| Excess { needed, most })
    }
}

impl Obstacle {
    /// The first reason why this launch cannot run on the device. `counts` are those of the launch.
    pub fn find(device: &Device, summary: &Summary, counts: &Counts, launch: &FullLaunch) -> Option<Obstacle> {
        let in_memory = || {
            let bytes = summary.known_data_bytes(counts, launch);
            Excess::of(bytes as u64, device.memory.bytes).map(Obstacle::Memory)
        };
        in_precision(device, summary)
            .or_else(|| in_group(device, summary, launch))
            .or_else(|| in_grid(device, summary, launch))
            .or_else(|| in_local_memory(device, summary, launch))
            .or_else(|| Excess::of(summary.private_bytes, device.limits.private_bytes).map(Obstacle::PrivateMemory))
            .or_else(|| in_constant_memory(device, summary, counts, launch))
            .or_else(in_memory)
    }

    /// Whether a smaller problem would get past it.
    pub fn is_of_size(&self) -> bool {
        matches!(self, Obstacle::Memory(_) | Obstacle::ConstantMemory(_) | Obstacle::GridSide(..))
    }

    pub fn excess(&self) -> Option<Excess> {
        match *self {
            Obstacle::Excluded | Obstacle::DoublePrecision | Obstacle::HalfPrecision => None,
            Obstacle::GroupSize(excess)
            | Obstacle::GroupSide(_, excess)
            | Obstacle::UndeclaredGroupSize(excess)
            | Obstacle::GridSide(_, excess)
            | Obstacle::LocalMemory(excess)
            | Obstacle::DeclaredLocalMemory(excess)
            | Obstacle::PrivateMemory(excess)
            | Obstacle::ConstantMemory(excess)
            | Obstacle::Memory(excess) => Some(excess),
        }
    }

    /// A sentence with the figures, in the language's own words.
    pub fn describe(&self, device: &str, language: Language) -> String {
        format!("{device} cannot run this launch: {}", self.reason(language))
    }

    pub fn reason(&self, language: Language) -> String {
        let Terms { item, group, local_memory, .. } = Terms::of(language);
        let Excess { needed, most } = self.excess().unwrap_or(Excess { needed: 0, most: 0 });
        match *self {
            Obstacle::Excluded => "the source rules the kernel out there".into(),
            Obstacle::DoublePrecision => "the kernel uses `double`, and the device has no double precision".into(),
            Obstacle::HalfPrecision => "the kernel computes in `half`, and the driver has no cl_khr_fp16; \
                `vload_half` and `vstore_half` work without it"
                .into(),
            Obstacle::GroupSize(_) => format!("a {group} has {needed} {item}s, and the limit is {most}"),
            Obstacle::GroupSide(dimension, _) => {
                let side = if language.is_cpp() { AXES[dimension].into() } else { format!("dimension {dimension}") };
                format!("a {group} has {needed} {item}s along {side}, and the limit is {most}")
            }
            Obstacle::UndeclaredGroupSize(_) => format!(
                "a {group} has {needed} {item}s, and the limit is {most} unless the kernel has `reqd_work_group_size`"
            ),
            Obstacle::GridSide(dimension, _) => {
                format!("the grid has {needed} blocks along {}, and the limit is {most}", AXES[dimension])
            }
            Obstacle::LocalMemory(_) => {
                format!("a {group} needs {needed} bytes of {local_memory}, and the limit is {most}")
            }
            Obstacle::DeclaredLocalMemory(_) => format!(
                "the kernel declares {needed} bytes of {local_memory}, and the limit is {most}; \
                 only `extern __shared__` can have more"
            ),
            Obstacle::PrivateMemory(_) => {
                format!("a {item} needs {needed} bytes of private memory, and the limit is {most}")
            }
            Obstacle::ConstantMemory(_) => {
                format!("a `__constant` buffer has {needed} bytes, and the limit is {most}")
            }
            Obstacle::Memory(_) => {
                format!("the buffers need at least {}, and the device has {}", gigabytes(needed), gigabytes(most))
            }
        }
    }
}

fn in_precision(device: &Device, summary: &Summary) -> Option<Obstacle> {
    if summary.needs_doubles && !device.has_doubles() {
        return Some(Obstacle::DoublePrecision);
    }
    // It is the driver that must offer the type, whatever the hardware can do.
    let lacks_half = device.opencl.as_ref().is_some_and(|opencl| !opencl.has("cl_khr_fp16"));
    (summary.needs_half && lacks_half).then_some(Obstacle::HalfPrecision)
}

fn in_group(device: &Device, summary: &Summary, launch: &FullLaunch) -> Option<Obstacle> {
    if !launch.given.local {
        return None;
    }
    let limits = &device.limits;
    let in_side = |dimension: usize| {
        let excess = Excess::of(launch.local[dimension], limits.group_sizes[dimension])?;
        Some(Obstacle::GroupSide(dimension, excess))
    };
    let items = launch.local.into_iter().fold(1, u64::saturating_mul);
    let is_undeclared = !summary.language.is_cpp() && summary.required_group.is_none();
    let as_undeclared = Excess::of(items, limits.undeclared_group_items).filter(|_| is_undeclared);
    Excess::of(items, limits.group_items)
        .map(Obstacle::GroupSize)
        .or_else(|| (0..3).find_map(in_side))
        .or(as_undeclared.map(Obstacle::UndeclaredGroupSize))
}

/// An OpenCL driver splits a launch that is too large for one grid.
fn in_grid(device: &Device, summary: &Summary, launch: &FullLaunch) -> Option<Obstacle> {
    if !(summary.language.is_cpp() && launch.given.global && launch.given.local) {
        return None;
    }
    let grid = launch.grid();
    (0..3).find_map(|axis| Some(Obstacle::GridSide(axis, Excess::of(grid[axis], device.limits.grid_sizes[axis])?)))
}

fn in_local_memory(device: &Device, summary: &Summary, launch: &FullLaunch) -> Option<Obstacle> {
    let limits = &device.limits;
    let most = if summary.language.is_cpp() { limits.dynamic_local_bytes } else { limits.local_bytes };
    let needed = summary.local_bytes.saturating_add(launch.shared_bytes.unwrap_or(0));
    let in_source = || Excess::of(summary.local_bytes, limits.local_bytes).map(Obstacle::DeclaredLocalMemory);
    Excess::of(needed, most).map(Obstacle::LocalMemory).or_else(in_source)
}

/// A CPU has no memory of its own for constants.
fn in_constant_memory(device: &Device, summary: &Summary, counts: &Counts, launch: &FullLaunch) -> Option<Obstacle> {
    let constants = summary.parameters.iter().filter(|parameter| parameter.ty.space() == Some(Space::Constant));
    let is_buffer_of = |name: &String| summary.buffers.iter().position(|buffer| buffer.as_ref() == Some(name));
    let buffers: Vec<usize> = constants.filter_map(|parameter| is_buffer_of(&parameter.name)).collect();
    if buffers.is_empty() || device.kind == DeviceKind::Cpu {
        return None;
    }
    let sizes = summary.known_buffer_bytes(counts, launch);
    let largest = buffers.into_iter().map(|buffer| sizes[buffer]).fold(0.0, f64::max);
    Excess::of(largest as u64, device.limits.constant_bytes).map(Obstacle::ConstantMemory)
}

/// Data sheets count a card's memory in powers of two.
fn gigabytes(bytes: u64) -> String {
    format!("{:.2} GiB ({bytes} bytes)", bytes as f64 / f64::from(1 << 30))
}
