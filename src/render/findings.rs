//! What to change, in words. Nothing here is styled or escaped.

use itertools::Itertools;

use super::phrases::Field;
use super::units;
use crate::frontend::Language;
use crate::wire::{Finding, KernelPrediction, Resources};
use crate::words::counted;
use crate::workload::Terms;

/// The advised group where it is another, and then each finding with its fix.
pub fn changes(kernel: &KernelPrediction, most_findings: usize) -> Vec<Field> {
    let mut fields = Vec::from_iter(work_group(kernel));
    let device = other_device(kernel);
    for finding in kernel.findings.iter().take(most_findings) {
        let Finding { code, place, message, fix, .. } = finding;
        fields.push(("finding", format!("{}  {code} at {place}{device}: {message}", gain(finding.speedup))));
        fields.push(("  fix", fix.clone()));
    }
    let hidden = kernel.findings.len().saturating_sub(most_findings);
    if hidden > 0 {
        fields.push(("", format!("and {hidden} more, which `kerncast explain` lists")));
    }
    fields
}

/// As in " on the GPU", where the findings are not for the advised device.
pub fn other_device(kernel: &KernelPrediction) -> String {
    let reviewed = kernel.work_group.device;
    if reviewed == kernel.mapping.device { String::new() } else { format!(" on the {}", reviewed.to_uppercase()) }
}

pub fn gain(speedup: f64) -> String {
    format!("{}×", units::digits(speedup))
}

/// What the kernel takes of the GPU.
pub fn resources(kernel: &KernelPrediction) -> Vec<Field> {
    let Some(Resources { registers, local_bytes, spilled_bytes, occupancy, resident_groups, limit }) = kernel.resources
    else {
        return Vec::new();
    };
    let terms = Terms::of(kernel.language.unwrap_or(Language::OpenCl));
    let spilled = if spilled_bytes > 0 { format!(" and {spilled_bytes} spilled bytes") } else { String::new() };
    let taken = format!(
        "about {registers} registers{spilled} for each {}, {local_bytes} bytes of {} for each {}",
        terms.item, terms.local_memory, terms.group
    );
    let limit = match limit {
        "warps" => "the warps that a unit holds".into(),
        "groups" => format!("the {}s that a unit holds", terms.group),
        "local_memory" => terms.local_memory.into(),
        other => other.to_owned(),
    };
    let groups = counted(resident_groups, terms.group);
    let occupancy = format!("{:.0}%, with {groups} on a compute unit; limited by {limit}", 100.0 * occupancy);
    vec![("resources", taken), ("occupancy", occupancy)]
}

/// A finding about the group says the same, and more.
fn work_group(kernel: &KernelPrediction) -> Option<Field> {
    let group = &kernel.work_group;
    if group.size == kernel.launch.local || kernel.findings.iter().any(|finding| finding.code == "group_size") {
        return None;
    }
    let [advised, launched] = [&group.size, &kernel.launch.local].map(|sides| sides.iter().join(","));
    let device = group.device.to_uppercase();
    let label = if kernel.launch.block.is_some() { "block" } else { "local size" };
    let reason = match group.speedup {
        ..1.05 => format!("suits the {device} better than the assumed {launched}"),
        speedup => format!("about {speedup:.2}× as fast as {launched} on the {device}"),
    };
    Some((label, format!("{advised}  {reason}")))
}
