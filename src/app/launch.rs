//! The one resolver: from everything that says something of a kernel's launch to the launch that is used.

use super::Project;
use crate::analysis::KernelAnalysis;
use crate::launch::Launch;
use crate::workload::{LaunchError, Summary};

/// Each part of the launch comes from the first of these that gives it:
///
/// 1. `asked`, from flags or a request;
/// 2. `listed`, from a manifest or a pipeline's step;
/// 3. the kernel's launch comment;
/// 4. the kernel's tables in `kerncast.toml`, an instance's before its template's;
/// 5. the top level of `kerncast.toml`.
///
/// The first and the last are meant for several kernels, so this one takes what it has a use for.
/// So it does from a table that covers several instances. The others are its own, and must hold nothing else.
///
/// The result has a global and a local size in place of any grid and block.
pub fn resolve(
    kernel: &KernelAnalysis,
    asked: &Launch,
    listed: Option<&Launch>,
    project: &Project,
) -> Result<Launch, LaunchError> {
    let summary = &kernel.summary;
    let mut launch = asked.narrowed_to(summary);
    for own in [listed, kernel.noted.as_ref()].into_iter().flatten() {
        own.check_is_used(&[summary])?;
        launch = launch.or(own);
    }
    for (name, in_table) in project.launches_of(&kernel.name) {
        if name == kernel.name {
            in_table.check_is_used(&[summary])?;
        }
        launch = launch.or(&in_table.narrowed_to(summary));
    }
    let launch = launch.or(&project.shared_launch().narrowed_to(summary));
    launch.check_sizes(summary.language)?;
    let launch = launch.without_grid(summary);
    let launch = without_trips_under_matrix(launch, asked, summary);
    launch.check_fits(&kernel.name, summary)?;
    Ok(launch)
}

/// A matrix gives the irregular loops their trips, and ranks with the flags or the request that it came in.
fn without_trips_under_matrix(mut launch: Launch, asked: &Launch, kernel: &Summary) -> Launch {
    if asked.rows.is_some() {
        launch.trips.retain(|&line, _| asked.trips.contains_key(&line) || !kernel.has_irregular_loop_at(line));
    }
    launch
}
