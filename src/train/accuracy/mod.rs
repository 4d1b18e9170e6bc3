//! The time model against measured times: how far off it is, and the constants with which it is least so.

mod fit;
mod scores;

use std::path::Path;

pub use self::fit::{FittedTable, fit};
pub use self::scores::{Compared, Foresight, Scores};
use super::dataset::timed::{Sampling, TimedSet};
use super::dataset::{DataError, DataSettings, Dataset, LastFold};
use super::kernels::Kernels;

/// The timed launches, analysed and counted as they are for a user. `folder` is that of the public data.
pub fn read(folder: &Path, settings: &DataSettings, sampling: Sampling) -> Result<Vec<TimedSet>, DataError> {
    let mut dataset = Dataset::read_times(folder, settings, sampling, LastFold::Scored)?;
    Kernels::extract(&dataset).count(&mut dataset.timed);
    for set in &mut dataset.timed {
        set.launches.retain(|timed| timed.seconds.is_nan() || timed.is_long_enough());
    }
    dataset.timed.retain(|set| !set.launches.is_empty());
    Ok(dataset.timed)
}
