//! Rows to learn from, out of the files that `measure` wrote.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::timed::{FOLDS, Family, HELD_OUT_FOLD, TimedLaunch, TimedSet, Use};
use super::{CoarseningRow, DataError, Dataset};
use crate::hardware::{Conditions, Device, DeviceKind, Platform};
use crate::machine::measurements::{Measurements, Row};
use crate::model::FACTORS;

/// The index among the data set's sources of each program of some measurements, by its id.
pub(super) type SourceIndex = HashMap<String, usize>;

/// What becomes of every fifth kernel of some measurements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LastFold {
    Fitted,
    Scored,
    Unread,
}

impl Dataset {
    /// Adds a user's times on these devices.
    pub fn add_measurements<'a>(
        &mut self,
        measurements: &Measurements,
        devices: impl Iterator<Item = &'a Device>,
        last_fold: LastFold,
    ) -> Result<(), DataError> {
        if let Some(row) = measurements.rows.iter().find(|row| !measurements.programs.contains_key(&row.case.source)) {
            return Err(DataError::bad("the measurements", format!("they lack the source {}", row.case.source)));
        }
        let programs = measurements.programs.values();
        let sources = programs.map(|program| (program.id.clone(), self.add_source(program.source()))).collect();
        for device in devices {
            let set = MeasuredSet { name: device.name.clone(), family: Family::Users, last_fold };
            self.add_device(measurements, &sources, device, set);
        }
        Ok(())
    }

    /// Adds a timed launch for each case as it is, and a coarsening row for each that has times at other factors.
    /// A row whose program is not among `sources` is left out.
    pub(super) fn add_device(
        &mut self,
        measurements: &Measurements,
        sources: &SourceIndex,
        device: &Device,
        set: MeasuredSet,
    ) {
        let program_of = |row: &Row| format!("{}:{}", measurements.programs[&row.case.source].name, row.case.kernel);
        let programs = measurements.rows.iter().map(program_of).unique();
        let folds: HashMap<String, u8> = programs.zip((0..FOLDS).cycle()).collect();
        let mut rows_by_case = IndexMap::<String, Vec<&Row>>::new();
        for row in measurements.rows.iter().filter(|row| row.device == device.name) {
            rows_by_case.entry(row.case.key()).or_default().push(row);
        }

        let platform = alone(device);
        let device = Arc::new(device.clone());
        let mut launches = Vec::new();
        for rows in rows_by_case.values() {
            let case = &rows[0].case;
            let program = program_of(rows[0]);
            let fold = folds[&program];
            let timing = |factor| rows.iter().rfind(|row| row.factor == factor).and_then(|row| row.timing());
            let times = FACTORS.map(|factor| timing(factor).map(|timing| timing.kernel));
            let (Some(&source), Some(seconds)) = (sources.get(&case.source), times[0]) else { continue };
            let is_held_out = fold == HELD_OUT_FOLD && set.last_fold != LastFold::Fitted;
            if times[1].is_some() && !is_held_out {
                self.coarsening.push(CoarseningRow {
                    source,
                    kernel: case.kernel.clone(),
                    name: program.clone(),
                    launch: case.launch(),
                    platform: platform.name.clone(),
                    speedups: CoarseningRow::speedups(times),
                    only_teaches: set.family == Family::Users,
                });
            }
            if !is_held_out || set.last_fold == LastFold::Scored {
                launches.push(TimedLaunch {
                    name: case.kernel.clone(),
                    program,
                    fold,
                    source,
                    kernel: Some(case.kernel.clone()),
                    launch: case.launch(),
                    device: device.clone(),
                    conditions: Conditions::default(),
                    seconds,
                    work: None,
                });
            }
        }
        self.platforms.insert(platform.name.clone(), platform);
        match set.last_fold {
            LastFold::Fitted => {
                self.add_set(TimedSet { name: set.name, family: set.family, usage: Use::Both, launches })
            }
            LastFold::Scored | LastFold::Unread => self.add_folds(&set.name, set.family, launches),
        }
    }
}

pub(super) struct MeasuredSet {
    pub name: String,
    pub family: Family,
    pub last_fold: LastFold,
}

/// A platform whose target is this device.
fn alone(device: &Device) -> Platform {
    let (cpu, gpu) = match device.kind {
        DeviceKind::Cpu => (device.clone(), None),
        DeviceKind::Gpu => (Platform::default().cpu, Some(device.clone())),
    };
    Platform { name: device.name.clone(), cpu, gpu, collectives: None, chosen_as: None }
}
