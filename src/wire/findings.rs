//! What an answer says to change, and what the kernel takes of a GPU.

use serde::Serialize;
use utoipa::ToSchema;

use super::prediction::Place;
use super::rounded;
use crate::advice::{self, Review};
use crate::{analysis, hardware};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Finding {
    /// `uncoalesced`, `bank_conflict`, `atomic_contention`, `double_precision`, `spill`, `low_occupancy`, `group_size`,
    /// `divergence`, `too_few_items` or `transfer_bound`.
    pub code: &'static str,
    #[serde(flatten)]
    pub place: Place,
    /// The cause, in figures.
    pub message: String,
    pub fix: String,
    /// The estimated time as it is, over that without the fault.
    pub speedup: f64,
    /// Present where the fix is mechanical and safe. Together they make it, and all are in the main source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub edits: Vec<Edit>,
}

/// Puts `new` in the place of `old`, within one line.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Edit {
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct WorkGroup {
    /// The local size or the block to launch with. It is the launch's own where no other is clearly faster.
    pub size: Vec<u64>,
    /// Over the launch's own, with the same global size.
    pub speedup: f64,
    /// The kernel's results may depend on its group, so no other size is advised.
    pub fixed: bool,
    /// `cpu` or `gpu`: the device that this and the findings are for.
    pub device: &'static str,
}

/// What the kernel takes of one of the GPU's compute units.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Resources {
    /// Of one work-item.
    pub registers: u32,
    /// Of one group.
    pub local_bytes: u64,
    /// What one work-item keeps in memory and not in registers.
    pub spilled_bytes: u64,
    /// The warps that fit on a unit, as a share of the most that it can hold.
    pub occupancy: f64,
    /// The groups that fit on a unit.
    pub resident_groups: u32,
    /// What keeps another group off it: `warps`, `groups`, `registers` or `local_memory`.
    pub limit: &'static str,
}

impl Finding {
    /// `files` are those of the analysis.
    pub fn new(files: &[String], finding: &advice::Finding) -> Self {
        Finding {
            code: finding.code.into(),
            place: Place::new(files, finding.position),
            message: finding.message.clone(),
            fix: finding.fix.clone(),
            speedup: rounded(finding.speedup),
            edits: finding.edits.iter().map(Edit::from).collect(),
        }
    }
}

impl From<&analysis::Edit> for Edit {
    fn from(edit: &analysis::Edit) -> Self {
        let analysis::Edit { line, column, old, new } = edit.clone();
        Edit { line, column, old, new }
    }
}

impl From<&Review> for WorkGroup {
    fn from(Review { work_group, device, .. }: &Review) -> Self {
        WorkGroup {
            size: work_group.size.clone(),
            speedup: rounded(work_group.speedup),
            fixed: work_group.is_fixed,
            device: (*device).into(),
        }
    }
}

impl From<hardware::Resources> for Resources {
    fn from(resources: hardware::Resources) -> Self {
        Resources {
            registers: resources.registers,
            local_bytes: resources.local_bytes,
            spilled_bytes: resources.spilled_bytes,
            occupancy: rounded(resources.occupancy),
            resident_groups: resources.resident_groups,
            limit: resources.limit.into(),
        }
    }
}
