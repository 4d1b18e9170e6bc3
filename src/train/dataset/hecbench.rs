//! CUDA kernels of HeCBench at their true launches, with the times and the counts that FLOPBench measured.
//!
//! The times are Nsight Compute's, at the base clock and with flushed caches, and hold no launch latency.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;

use super::{DataError, Dataset, Reader};
use crate::frontend::{Source, quote_option, rebase_options};
use crate::launch::{Arguments, Launch};
use crate::system::files::decode;

/// The sources lie below this folder as they do below `src` in HeCBench.
pub const SOURCES: &str = "hecbench/src";
pub(super) const TABLE: &str = "hecbench/kernel-performance.csv";
/// A file with this name in the data folder takes the place of the shipped launches.
const LAUNCHES: &str = "hecbench/launches.jsonl";
const SHIPPED_LAUNCHES: &str = include_str!("../../../datasets/hecbench-launches.jsonl");
/// Every build had this, beside its own options.
const COMMON_OPTION: &str = "-DGPU";
/// Each device's name in the table, and its id. The table's other device is a test set, as are the programs without a launch.
const DEVICES: [(&str, &str); 3] = [("3080", "rtx-3080"), ("A100", "a100"), ("H100", "h100")];

/// The first launch of one kernel of one program.
#[derive(Clone, Debug)]
pub struct HecbenchRow {
    pub program: String,
    /// It has the program's options, and names the kernel by its mangled symbol.
    pub source: Source,
    /// As a person writes it, such as `adam<float, float>`.
    pub kernel: String,
    /// The data is resident.
    pub launch: Launch,
    /// All kernels of a program are in one fold.
    pub fold: u8,
    /// There is one for each device that ran this very launch.
    pub profiles: Vec<KernelProfile>,
}

/// What the profiler measured on one device. The counts are for checking the analysis, and never an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelProfile {
    pub device: &'static str,
    pub seconds: f64,
    /// The flops include those inside divisions and math calls.
    pub single_flops: f64,
    pub double_flops: f64,
    /// What moved to and from the device's main memory.
    pub memory_bytes: f64,
}

#[derive(Deserialize)]
struct RecordedLaunch {
    program: String,
    file: String,
    options: Vec<String>,
    symbol: String,
    kernel: String,
    grid: Vec<u64>,
    block: Vec<u64>,
    shared_bytes: u64,
    args: Arguments,
    devices: Vec<String>,
    fold: u8,
}

/// The figures stay text until a launch asks for the row, so those of the test sets are never read.
#[derive(Deserialize)]
struct TableRow {
    source: String,
    kernel_symbol: String,
    device: String,
    xtime_ns: String,
    #[serde(rename = "SP_FLOP")]
    single_flops: String,
    #[serde(rename = "DP_FLOP")]
    double_flops: String,
    bytes_total: String,
}

/// The table's rows by program, symbol and device.
type TableIndex<'a> = HashMap<[&'a str; 3], &'a TableRow>;

/// `folder` is the data folder.
pub fn read(folder: &Path) -> Result<Vec<HecbenchRow>, DataError> {
    let mut reader = Reader { folder, dataset: Dataset::default() };
    let table: Vec<TableRow> = reader.table(TABLE)?;
    let index: TableIndex = table.iter().map(|row| ([&*row.source, &row.kernel_symbol, &row.device], row)).collect();
    let launches = if folder.join(LAUNCHES).exists() { reader.bytes(LAUNCHES)? } else { SHIPPED_LAUNCHES.into() };
    let mut rows = Vec::new();
    for recorded in serde_json::Deserializer::from_str(&decode(&launches)).into_iter() {
        let recorded: RecordedLaunch = recorded.map_err(|error| DataError::bad(LAUNCHES, error))?;
        let source = recorded.source(&mut reader)?;
        let profiles = recorded.profiles(&index)?;
        let RecordedLaunch { program, kernel, grid, block, shared_bytes, args, fold, .. } = recorded;
        let launch =
            Launch { grid, block, shared_bytes: Some(shared_bytes), args, resident: Some(true), ..Launch::default() };
        rows.push(HecbenchRow { program, source, kernel, launch, fold, profiles });
    }
    Ok(rows)
}

impl RecordedLaunch {
    fn source(&self, reader: &mut Reader) -> Result<Source, DataError> {
        let sources = reader.folder.join(SOURCES);
        let options = self.options.iter().map(|option| quote_option(option)).chain([COMMON_OPTION.into()]).join(" ");
        Ok(Source {
            name: sources.join(&self.file).to_string_lossy().into_owned(),
            options: rebase_options(&options, &sources).map_err(|error| DataError::bad(LAUNCHES, error))?,
            kernel: Some(self.symbol.clone()),
            read_disk: true,
            ..Source::new(decode(&reader.bytes(&format!("{SOURCES}/{}", self.file))?))
        })
    }

    fn profiles(&self, index: &TableIndex) -> Result<Vec<KernelProfile>, DataError> {
        let mut profiles = Vec::new();
        for (name, device) in DEVICES.into_iter().filter(|(name, _)| self.devices.iter().any(|ran| ran == name)) {
            let bad = |problem: &str| {
                DataError::bad(TABLE, format!("{} of {} on {name} {problem}", self.kernel, self.program))
            };
            let row = index.get(&[&*self.program, &self.symbol, name]).ok_or_else(|| bad("has no row"))?;
            let figure = |text: &str| text.parse::<f64>().map_err(|_| bad(&format!("has `{text}` for a number")));
            profiles.push(KernelProfile {
                device,
                seconds: figure(&row.xtime_ns)? / 1e9,
                single_flops: figure(&row.single_flops)?,
                double_flops: figure(&row.double_flops)?,
                memory_bytes: figure(&row.bytes_total)?,
            });
        }
        Ok(profiles)
    }
}
