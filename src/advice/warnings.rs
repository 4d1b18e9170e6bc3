//! Reasons to doubt an answer, in words.

use itertools::Itertools;

use super::{Assessment, Mapping};
use crate::hardware::Platform;
use crate::workload::{Omission, Overflow, Summary, Terms, Uncertainty, UncountedCall};

pub fn find(summary: &Summary, workload: &Assessment, mapping: &Mapping, platform: &Platform) -> Vec<String> {
    let launch = &workload.launch;
    let is_cpp = summary.language.is_cpp();
    let item = Terms::of(summary.language).item;
    let mut warnings = mapping.ruled_out.warnings(platform, summary);
    if let Some(overflow) = workload.counts.overflow.filter(|overflow| !overflow.is_assumed) {
        warnings.push(describe_overflow(summary, &overflow));
    }
    let uncounted = summary.uncounted_calls_in(&workload.counts);
    warnings.extend(uncounted.unique_by(|call| &call.omission).map(describe_uncounted));
    let uncertainty = workload.counts.uncertainty.filter(Uncertainty::is_large);
    let doubts = mapping.doubts.iter().cloned().chain(uncertainty.as_ref().map(describe_uncertainty)).join(", and ");
    if !doubts.is_empty() {
        let remedy = if is_cpp { "" } else { "; `kerncast tune` measures it" };
        warnings.push(format!("{doubts}{remedy}"));
    }
    if launch.global.iter().zip(launch.local).any(|(global, local)| !global.is_multiple_of(local)) {
        warnings.push(Terms::of(summary.language).partial_group.into());
    }
    // A launch of CUDA or HIP always has three dimensions, and kernels often read an id that is 0.
    if launch.dimensions < summary.dimensions && !is_cpp {
        warnings.push(format!(
            "the kernel reads ids in {} dimensions, and the launch has {}",
            summary.dimensions, launch.dimensions
        ));
    }
    let unread = (summary.dimensions.max(1)..launch.dimensions).find(|&dimension| launch.global[dimension] > 1);
    if let Some(dimension) = unread.filter(|_| !summary.has_linear_ids) {
        warnings.push(format!(
            "the kernel reads no id in dimension {dimension}, so the {} {item}s along it all do the same work",
            launch.global[dimension]
        ));
    }
    if let Some(irregular) = workload.counts.loops.iter().find(|count| count.is_irregular && count.entries > 0.0) {
        warnings.push(format!(
            "the loop at line {} is irregular, so a warp waits for its longest row; `kerncast balance` compares schedules",
            irregular.position.line
        ));
    }
    if summary.irregular_flow {
        warnings.push("a goto enters a loop from the side, so that loop is counted as one pass".into());
    }
    warnings
}

fn describe_uncertainty(&Uncertainty { error, figure, line }: &Uncertainty) -> String {
    let place = line.map(|line| format!(" around line {line}")).unwrap_or_default();
    let amount = if error < 0.5 { format!("off by {:.0}%", 100.0 * error) } else { "far off".into() };
    format!("the {figure}{place} are estimated from a sample, and may be {amount}")
}

fn describe_overflow(summary: &Summary, overflow: &Overflow) -> String {
    let terms = Terms::of(summary.language);
    let subject = match overflow.access.map(|access| &summary.accesses[access]) {
        Some(access) => {
            let buffer = summary.buffers[access.buffer].as_ref().map(|name| format!(" of `{name}`"));
            format!("the index{} at line {}", buffer.unwrap_or_default(), access.position.line)
        }
        None => format!("a {}'s id", terms.item),
    };
    let type_name = if overflow.is_signed { "an `int`" } else { terms.unsigned_int };
    format!("{subject} reaches {}, which overflows {type_name}; compute it as a `size_t`", overflow.value)
}

fn describe_uncounted(call: &UncountedCall) -> String {
    let line = call.position.line;
    match &call.omission {
        Omission::UnknownFunction(name) => {
            format!("`{name}` at line {line} is not defined and is no known builtin, so its work is not counted")
        }
        Omission::Assembly => format!("the assembly at line {line} is counted as one instruction, whatever it does"),
        Omission::Rough(feature) => format!("the use of {feature} at line {line} is counted only roughly"),
        Omission::IndirectCall => format!("the call at line {line} goes through a pointer, so its work is not counted"),
        Omission::DeepBranch => {
            format!("the branches from line {line} on lie too deep to follow, so all are taken to go the longest way")
        }
        Omission::ChildKernel => format!("`enqueue_kernel` at line {line} starts a kernel whose work is not counted"),
    }
}
