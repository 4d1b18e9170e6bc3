//! Reasons to doubt an answer, in words.

use super::{Assessment, Mapping};
use crate::hardware::Platform;
use crate::workload::Summary;

pub fn find(summary: &Summary, workload: &Assessment, mapping: &Mapping, platform: &Platform) -> Vec<String> {
    let launch = &workload.launch;
    let mut warnings = Vec::new();
    if mapping.learned_on.is_none() && platform.gpu.is_some() {
        warnings.push(format!(
            "there are no mapping measurements for {}, so the device rests on the estimate alone",
            platform.name
        ));
    }
    if !mapping.doubts.is_empty() {
        warnings.push(format!("{}; `kerncast tune` measures it", mapping.doubts.join(", and ")));
    }
    if launch.global.iter().zip(launch.local).any(|(global, local)| !global.is_multiple_of(local)) {
        warnings.push("the global size is not a multiple of the local size, which needs OpenCL 2.0 or later".into());
    }
    if launch.dimensions < summary.dimensions {
        warnings.push(format!(
            "the kernel reads ids in {} dimensions, and the launch has {}",
            summary.dimensions, launch.dimensions
        ));
    }
    let unread = (summary.dimensions.max(1)..launch.dimensions).find(|&dimension| launch.global[dimension] > 1);
    if let Some(dimension) = unread {
        warnings.push(format!(
            "the kernel reads no id in dimension {dimension}, so the {} work-items along it all do the same work",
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
