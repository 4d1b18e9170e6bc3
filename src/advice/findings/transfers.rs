//! `transfer_bound`: copying the data takes longer than the kernel does.

use super::{Case, Finding};
use crate::analysis::FindingCode::TransferBound;
use crate::words::bytes;

/// Nearly every kernel would have it at a guessed size, so it needs one that was given.
pub fn find(case: &Case) -> Option<Finding> {
    let estimate = &case.advice.workload.estimate;
    let given = case.launch.given;
    let time = case.advice.time.gpu?;
    let times = time.copies / time.seconds;
    if times <= 1.0 || !given.global && given.data_bytes.is_none() {
        return None;
    }
    let data = bytes(estimate.data_bytes);
    let message = format!("copying {data} to the GPU and back takes {times:.1} times as long as the kernel");
    let fix = "keep the data on the GPU between launches; if it is there already, say so with `resident`".into();
    Some(Finding::new(TransferBound, case.position, message, fix, 1.0 + times))
}
