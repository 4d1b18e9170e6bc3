//! The device mapping benchmark: 680 launches on two platforms.
//!
//! The published `src` column has lost its helpers and macros, so kernels come from the archive.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use serde::Deserialize;

use super::true_launches::TrueLaunches;
use super::{DataError, DeviceRuns, MAPPING_PLATFORMS, MappingRow, Origin, Reader, Timing, parse_table};
use crate::frontend::Source;
use crate::launch::Launch;
use crate::model::heads::Launches;
use crate::system::files::read_text;

const ARCHIVE: &str = "devmap/task_devmap_kernels.zip";
/// A row's time has the copies of its whole program, and nearly all of this suite's programs copy almost nothing.
const RESIDENT_SUITE: &str = "npb";

#[derive(Deserialize)]
struct Row {
    row: usize,
    benchmark: String,
    dataset: String,
    suite: String,
    program: String,
    file: String,
    kernel: String,
    options: String,
    assumed_options: String,
}

/// For each column of `folds.csv`, the fold of each row.
pub struct Folds(BTreeMap<String, BTreeMap<usize, usize>>);

pub fn read(reader: &mut Reader, always_copied: bool) -> Result<(), DataError> {
    let rows: Vec<Row> = reader.own_table("devmap/rows.csv", include_str!("../../../datasets/devmap-rows.csv"))?;
    let files = unzip(&reader.bytes(ARCHIVE)?).map_err(|error| DataError::bad(ARCHIVE, error))?;
    let headers: BTreeMap<String, String> =
        files.clone().into_iter().filter(|(name, _)| name.ends_with(".h")).collect();
    let recorded = TrueLaunches::read(reader)?;
    for (platform, word) in MAPPING_PLATFORMS {
        let table = format!("devmap/{word}.csv");
        let timings: Vec<Timing> = reader.table(&table)?;
        for row in &rows {
            let timing = timings
                .get(row.row)
                .filter(|timing| (&timing.benchmark, &timing.dataset) == (&row.benchmark, &row.dataset));
            let timing =
                timing.ok_or_else(|| DataError::bad(&table, format!("row {} is not {}", row.row, row.benchmark)))?;
            let text = if row.file.is_empty() { Some(&timing.src) } else { files.get(&row.file) };
            let text = text.ok_or_else(|| DataError::bad(ARCHIVE, format!("it lacks {}", row.file)))?;
            let source = Source {
                name: if row.file.is_empty() { row.benchmark.clone() } else { row.file.clone() },
                options: format!("{} {}", row.options, row.assumed_options),
                headers: if text.contains("#include") { headers.clone() } else { BTreeMap::new() },
                kernel: Some(row.kernel.clone()),
                ..Source::new(text)
            };
            let name = format!("{} ({})", row.benchmark, row.dataset);
            let origin =
                Origin::Benchmark { row: row.row, name, program: row.program.clone(), suite: row.suite.clone() };
            let resident = Some(row.suite == RESIDENT_SUITE && !always_copied);
            let guessed = MappingRow {
                kernel: row.kernel.clone(),
                platform: platform.into(),
                launches: Launches::Guessed,
                on: DeviceRuns::on_both(reader.add(source.clone()), Launch { resident, ..timing.launch() }),
                seconds: timing.seconds()?,
                origin,
            };
            let on_cpu = recorded.runs(reader, (row.row, "cpu"), &source)?;
            if let Some(on) = on_cpu.zip(recorded.runs(reader, (row.row, platform), &source)?) {
                reader.dataset.mapping.push(MappingRow { launches: Launches::True, on: on.into(), ..guessed.clone() });
            }
            reader.dataset.mapping.push(guessed);
        }
    }
    Ok(())
}

fn unzip(bytes: &[u8]) -> std::io::Result<BTreeMap<String, String>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut files = BTreeMap::new();
    for index in 0..archive.len() {
        let file = archive.by_index(index)?;
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        if file.is_file() && !name.starts_with("__MACOSX") {
            files.insert(name, read_text(file)?);
        }
    }
    Ok(files)
}

impl Folds {
    /// Reads `file`, or else the data folder's table, or else the project's own.
    pub fn read(folder: &Path, file: Option<&Path>) -> Result<Folds, DataError> {
        let in_folder = folder.join("devmap/folds.csv");
        let rows: Vec<BTreeMap<String, usize>> = match file.or(in_folder.exists().then_some(&in_folder)) {
            Some(path) => parse_table(
                &path.to_string_lossy(),
                &std::fs::read(path).map_err(|error| DataError::bad(path, error))?,
            )?,
            None => parse_table("folds.csv", include_bytes!("../../../datasets/devmap-folds.csv"))?,
        };
        let mut columns = BTreeMap::<String, BTreeMap<usize, usize>>::new();
        for mut folds in rows {
            let row = folds.remove("row").ok_or_else(|| DataError::bad("the folds", "there is no column `row`"))?;
            for (column, fold) in folds {
                columns.entry(column).or_default().extend([(row, fold)]);
            }
        }
        Ok(Folds(columns))
    }

    pub fn of(&self, column: &str, row: usize) -> Result<usize, DataError> {
        let folds =
            self.0.get(column).ok_or_else(|| DataError::bad("the folds", format!("there is no column `{column}`")))?;
        folds.get(&row).copied().ok_or_else(|| DataError::bad("the folds", format!("row {row} is missing")))
    }
}
