//! The launches and copies of the mapping benchmark's rows, as they were recorded from the host programs.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::{DataError, DeviceRuns, Reader, Run};
use crate::frontend::Source;
use crate::launch::{Arguments, Launch};
use crate::system::files::{decode, unpack};

/// A file with this name in the data folder takes the place of the shipped launches.
const TABLE: &str = "devmap/launches.jsonl";
const SHIPPED: &[u8] = include_bytes!("../../../datasets/devmap-launches.jsonl.gz");
/// The real sources lie below this folder, where the archive's file only declares its helpers.
pub const SOURCES: &str = "devmap/src";

/// By row, and by `cpu` or the name of the platform whose GPU it is.
pub struct TrueLaunches(HashMap<(usize, String), Recorded>);

#[derive(Deserialize)]
struct Recorded {
    row: usize,
    device: String,
    kernel: String,
    file: Option<String>,
    options: String,
    zip_options: String,
    launches: Vec<RecordedLaunch>,
    host_copies: HostCopies,
}

#[derive(Deserialize)]
struct RecordedLaunch {
    count: f64,
    global: Vec<u64>,
    local: Option<Vec<u64>>,
    args: Arguments,
    #[serde(default)]
    local_bytes: BTreeMap<String, u64>,
    options: Option<String>,
}

/// Those of a whole program. A row's time has them all.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct HostCopies {
    pub write: Calls,
    pub read: Calls,
    pub map: Calls,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Calls {
    pub count: f64,
    pub bytes: f64,
}

impl TrueLaunches {
    pub(super) fn read(reader: &mut Reader) -> Result<TrueLaunches, DataError> {
        let bytes = if reader.folder.join(TABLE).exists() {
            reader.bytes(TABLE)?
        } else {
            unpack(SHIPPED).map_err(|error| DataError::bad(TABLE, error))?
        };
        if !reader.folder.join(SOURCES).exists() {
            tracing::warn!("the archive's kernels stand in for {SOURCES}, which `kerncast datasets fetch` downloads");
        }
        let mut table = HashMap::new();
        for recorded in serde_json::Deserializer::from_str(&decode(&bytes)).into_iter() {
            let recorded: Recorded = recorded.map_err(|error| DataError::bad(TABLE, error))?;
            table.insert((recorded.row, recorded.device.clone()), recorded);
        }
        Ok(TrueLaunches(table))
    }

    /// `archived` is the row's source in the archive. There are none for a row that was not recorded.
    pub(super) fn runs(
        &self,
        reader: &mut Reader,
        (row, device): (usize, &str),
        archived: &Source,
    ) -> Result<Option<DeviceRuns>, DataError> {
        let recorded = self.0.get(&(row, device.into()));
        let Some(recorded) = recorded.filter(|found| archived.kernel.as_ref() == Some(&found.kernel)) else {
            return Ok(None);
        };
        let source = recorded.source(reader, archived)?;
        let mut runs = Vec::new();
        for launch in &recorded.launches {
            let options = launch.options.clone().unwrap_or_else(|| source.options.clone());
            runs.push(Run {
                source: reader.dataset.add_source(Source { options, ..source.clone() }),
                count: launch.count,
                launch: Launch {
                    global: launch.global.clone(),
                    local: launch.local.clone().unwrap_or_default(),
                    args: launch.args.clone(),
                    shared_bytes: Some(launch.local_bytes.values().sum()),
                    resident: Some(true),
                    ..Launch::default()
                },
            });
        }
        Ok(Some(DeviceRuns { runs, copies: Some(recorded.host_copies) }))
    }
}

impl Recorded {
    fn source(&self, reader: &mut Reader, archived: &Source) -> Result<Source, DataError> {
        let real = self.file.as_ref().map(|file| format!("{SOURCES}/{file}"));
        let Some(real) = real.filter(|real| is_listed(real) && reader.folder.join(SOURCES).exists()) else {
            return Ok(Source { options: self.zip_options.clone(), ..archived.clone() });
        };
        Ok(Source {
            name: reader.folder.join(&real).to_string_lossy().into_owned(),
            options: self.options.clone(),
            kernel: archived.kernel.clone(),
            read_disk: true,
            ..Source::new(decode(&reader.bytes(&real)?))
        })
    }
}

/// A real source that does not compile is not fetched, and the archive's file stands in.
fn is_listed(file: &str) -> bool {
    super::fetch::LIST.lines().any(|line| line.split(',').next() == Some(file))
}
