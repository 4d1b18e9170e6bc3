//! Coarsening on current GPUs: configurations of the convolution that differ only in the rows that a thread computes.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::timed::macros_of_data;
use super::tuning_spaces::{SPACES, TunedKernel, TuningRow};
use super::{CoarseningRow, DataError, Reader};
use crate::frontend::Source;
use crate::hardware::{Device, Platform};
use crate::model::{FACTORS, Random};

const COLUMNS: &str = "tile_size_x";
const ROWS: &str = "tile_size_y";
const SAMPLE_SEED: u64 = 1;

/// Adds `count` rows from each space.
pub fn read(reader: &mut Reader, count: usize) -> Result<(), DataError> {
    for files in SPACES.iter().filter(|files| files.kernel == TunedKernel::Convolution && count > 0) {
        let space = files.read(reader.folder)?;
        let device = Device::shipped(space.device).expect("the data sets name shipped devices");
        // One kernel cannot speak for a card, so this name is one that no user's device has.
        let name = format!("the tile sizes on {}", space.device);
        let gpu = Device { name: name.clone(), ..device.clone() };
        reader
            .dataset
            .platforms
            .insert(name.clone(), Platform { name: name.clone(), gpu: Some(gpu), ..Platform::default() });

        let times: HashMap<&BTreeMap<String, u64>, f64> =
            space.rows.iter().filter_map(|row| Some((&row.configuration, row.seconds.ok()?))).collect();
        let time_at = |row: &TuningRow, factor: u32| {
            let mut configuration = row.configuration.clone();
            configuration.insert(ROWS.into(), factor.into());
            times.get(&configuration).copied()
        };
        let is_plain = |row: &&TuningRow| [COLUMNS, ROWS].iter().all(|name| row.configuration.get(*name) == Some(&1));
        let has_times = |row: &&TuningRow| time_at(row, 1).and(time_at(row, 2)).is_some();
        let plain = space.rows.iter().filter(is_plain).filter(has_times).collect_vec();
        for &row in plain.sample(&mut Random::seed_from_u64(SAMPLE_SEED), count) {
            let source = reader.add(Source { device: macros_of_data(&device), ..space.source_of(row) });
            reader.dataset.coarsening.push(CoarseningRow {
                source,
                kernel: space.source.kernel.clone().unwrap_or_default(),
                name: files.kernel.name().into(),
                launch: row.launch.clone(),
                platform: name.clone(),
                speedups: CoarseningRow::speedups(FACTORS.map(|factor| time_at(row, factor))),
                only_teaches: true,
            });
        }
    }
    Ok(())
}
