//! What a kernel takes of a compute unit, and so how many of its groups run there at once.

use crate::hardware::Device;
use crate::hardware::reuse::miss_rate;
use crate::workload::{Counts, HeldLoads, Merging, Summary};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resources {
    /// The registers of one work-item.
    pub registers: u32,
    /// What a work-item keeps in memory for want of registers, or because it indexes an array by data.
    pub spilled_bytes: u64,
    /// The local memory of one group.
    pub local_bytes: u64,
    /// The groups that fit on one unit.
    pub resident_groups: u32,
    /// Their warps, as a share of those that a unit can hold.
    pub occupancy: f64,
    pub limit: OccupancyLimit,
    /// The share of a work-item's values that have no register.
    pub(super) spilled_share: f64,
    /// The registers that are left for loaded values that wait.
    pub(super) spare_registers: f64,
}

/// What keeps another group off a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum OccupancyLimit {
    Warps,
    Groups,
    Registers,
    LocalMemory,
}

impl Resources {
    pub(super) fn new(device: &Device, summary: &Summary, counts: &Counts, merging: Merging) -> Resources {
        let unit = &device.architecture.unit;
        let width = f64::from(device.warp_width);
        let padded = |items: f64| (items / width).ceil() * width;
        let lanes = padded(merging.group_items(counts));
        let granule = f64::from(unit.register_granule);

        // A compiler keeps within what the largest group allows, and that is at least this one.
        let compiler = &device.architecture.compiler;
        let assumed = if summary.language.is_cpp() { compiler.cpp_group_items } else { compiler.opencl_group_items };
        let stated = summary.most_group_items.or(summary.required_group.map(|sides| sides.iter().product()));
        let largest_group = padded(stated.unwrap_or(assumed.into()) as f64).max(lanes);
        let for_group = (f64::from(unit.registers) / largest_group / granule).floor().max(1.0) * granule;
        let most = for_group.min(device.limits.registers as f64);
        let live = merging.registers(summary);
        let held = summary.code.held.iter().map(|held| held_words(device, summary, held)).fold(0.0, f64::max);
        let registers = live.wanted.max(live.needed + held).ceil().min(most);
        let spilled = (live.needed + held - most).max(0.0).ceil();

        let allocated = (registers / granule).ceil().max(1.0) * granule;
        let fitting = [
            (OccupancyLimit::Warps, f64::from(device.resident_items) / lanes),
            (OccupancyLimit::Groups, f64::from(unit.resident_groups)),
            (OccupancyLimit::Registers, f64::from(unit.registers) / (allocated * lanes)),
            (OccupancyLimit::LocalMemory, unit.local_bytes as f64 / counts.local_bytes as f64),
        ];
        let fitting = fitting.map(|(limit, groups)| (limit, groups.floor().max(1.0)));
        let (limit, groups) = fitting.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are four limits");
        let array_bytes = summary.code.stack_bytes.min(summary.private_bytes).saturating_mul(merging.factor as u64);
        Resources {
            registers: registers as u32,
            spilled_bytes: array_bytes.saturating_add(4 * spilled as u64),
            local_bytes: counts.local_bytes,
            resident_groups: groups as u32,
            occupancy: (groups * lanes / f64::from(device.resident_items)).min(1.0),
            limit,
            spilled_share: (1.0 - most / live.needed).max(0.0),
            spare_registers: (most - live.needed).max(0.0),
        }
    }
}

/// The registers that loaded values would take while they wait.
pub(super) fn held_words(device: &Device, summary: &Summary, held: &HeldLoads) -> f64 {
    let architecture = &device.architecture;
    if !architecture.compiler.reorders_loads {
        return held.reused_words.max(held.deferred_words);
    }
    // A compiler reorders a stretch of code only up to some length.
    let length = held.copies * (f64::from(summary.code.regions[held.region].mix.total()) + held.words_each);
    held.reused_words * miss_rate(length * length, architecture.fitted.reordered_length.powi(2))
}
