//! Reading and fetching kernels and their measurements.

mod clgen;
mod coarsening;
pub mod corpus;
mod cpu_times;
mod devmap;
pub mod fetch;
pub mod hecbench;
mod measured;
mod packages;
mod tile_sizes;
pub mod timed;
mod true_launches;
pub mod tuner_cache;
pub mod tuning_spaces;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::devmap::Folds;
pub use self::measured::LastFold;
pub use self::packages::{PACKAGES, unpack_package};
use self::timed::{Sampling, TimedSet};
pub use self::true_launches::HostCopies;
use crate::frontend::Source;
use crate::hardware::{MEASURED_PLATFORMS, Platform};
use crate::launch::Launch;
use crate::machine::measurements::Measurements;
use crate::model::FACTORS;
use crate::model::heads::Launches;
use crate::system::files::{FileError, sha256};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSettings {
    /// Whether to read the public mapping and coarsening benchmarks.
    pub public: bool,
    /// Whether the one suite whose times cannot have included copies is estimated with them all the same.
    pub always_copied: bool,
    /// Whether to read the CLgen kernels and their times.
    pub generated: bool,
    /// Whether to read HeCBench and the tuning spaces, and how many configurations of each space to learn from.
    pub gpu_times: bool,
    pub configurations: usize,
    /// How many rows of each space of the convolution teach coarsening.
    pub tile_sizes: usize,
    /// Whether to read the project's own times on a CPU.
    pub cpu_times: bool,
    /// Debian packages whose kernels are read without labels.
    pub packages: Vec<String>,
    /// Files that `measure` wrote.
    pub measurements: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Dataset {
    /// Every program, with labels or without.
    pub sources: IndexSet<Source>,
    /// By the names that the rows use.
    pub platforms: BTreeMap<String, Platform>,
    pub timed: Vec<TimedSet>,
    pub mapping: Vec<MappingRow>,
    pub coarsening: Vec<CoarseningRow>,
    /// Full launches without times, by source and kernel.
    pub launches: Vec<(usize, String, Launch)>,
    /// The SHA-256 of each file that was read.
    pub hashes: BTreeMap<String, String>,
}

/// One kernel, timed on both devices of a platform.
#[derive(Clone, Debug)]
pub struct MappingRow {
    pub kernel: String,
    pub platform: String,
    pub launches: Launches,
    /// What ran on the CPU and on the GPU, and the time of each with its copies.
    pub on: [DeviceRuns; 2],
    pub seconds: [f64; 2],
    pub origin: Origin,
}

/// A row's time is the mean of these launches.
#[derive(Clone, Debug)]
pub struct DeviceRuns {
    pub runs: Vec<Run>,
    /// Without them, the copies follow from each launch.
    pub copies: Option<HostCopies>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub source: usize,
    pub launch: Launch,
    pub count: f64,
}

/// Where a row comes from. This groups and weighs rows, and is never an input of the model.
#[derive(Clone, Debug)]
pub enum Origin {
    Benchmark {
        row: usize,
        name: String,
        program: String,
        suite: String,
    },
    /// Every integer argument has the value of the global size.
    Generated {
        program: String,
    },
}

impl MappingRow {
    pub fn source(&self) -> usize {
        self.on[1].runs.first().map_or(0, |run| run.source)
    }
}

impl DeviceRuns {
    pub fn on_both(source: usize, launch: Launch) -> [DeviceRuns; 2] {
        let runs = DeviceRuns { runs: vec![Run { source, launch, count: 1.0 }], copies: None };
        [runs.clone(), runs]
    }
}

/// One kernel, timed at each factor on one GPU.
#[derive(Clone, Debug)]
pub struct CoarseningRow {
    pub source: usize,
    pub kernel: String,
    pub name: String,
    pub launch: Launch,
    pub platform: String,
    /// Over factor 1. A factor that was not measured has the figure of the largest that was.
    pub speedups: [f64; FACTORS.len()],
    /// It is not scored beside the public rows, so that the figures stay comparable.
    pub only_teaches: bool,
}

impl CoarseningRow {
    /// From the time at each factor. The first is known.
    fn speedups(times: [Option<f64>; FACTORS.len()]) -> [f64; FACTORS.len()] {
        let plain = times[0].unwrap_or(1.0);
        let mut latest = 1.0;
        times.map(|time| {
            latest = time.map_or(latest, |time| plain / time);
            latest
        })
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum DataError {
    #[error("{} is missing; run `kerncast datasets fetch`, or name the data's folder with --data", .0.display())]
    Missing(PathBuf),
    #[error("{0}: {1}")]
    Bad(String, String),
    #[error(transparent)]
    File(#[from] FileError),
}

impl DataError {
    pub fn bad(what: impl AsRef<Path>, problem: impl ToString) -> DataError {
        DataError::Bad(what.as_ref().display().to_string(), problem.to_string())
    }
}

impl Dataset {
    /// Only the launches that have a time on one device. `of_users` is for the user's own measurements.
    pub fn read_times(
        folder: &Path,
        settings: &DataSettings,
        sampling: Sampling,
        of_users: LastFold,
    ) -> Result<Dataset, DataError> {
        let mut reader = Reader { folder, dataset: Dataset::default() };
        if settings.gpu_times {
            timed::read_gpu_times(&mut reader, sampling)?;
        }
        if settings.cpu_times {
            cpu_times::read(&mut reader, &settings.packages, sampling)?;
        }
        let mut dataset = reader.dataset;
        let measurements = Measurements::read(&settings.measurements)?;
        dataset.add_measurements(&measurements, measurements.devices.values(), of_users)?;
        for path in &settings.measurements {
            let bytes = std::fs::read(path).map_err(|error| DataError::bad(path, error))?;
            dataset.hashes.insert(path.display().to_string(), sha256(&[&bytes]));
        }
        Ok(dataset)
    }

    /// Gives its index.
    fn add_source(&mut self, source: Source) -> usize {
        self.sources.insert_full(source).0
    }

    pub fn read(folder: &Path, settings: &DataSettings, sampling: Sampling) -> Result<Dataset, DataError> {
        let has_gpu_times = folder.join(hecbench::SOURCES).exists();
        if settings.gpu_times && !has_gpu_times {
            tracing::warn!("training without the times of current GPUs, which `kerncast datasets fetch` downloads");
        }
        let settings = &DataSettings { gpu_times: settings.gpu_times && has_gpu_times, ..settings.clone() };
        let mut reader = Reader { folder, dataset: Dataset::read_times(folder, settings, sampling, LastFold::Fitted)? };
        let shipped = MEASURED_PLATFORMS.iter().filter_map(|(name, _)| Platform::named(name).ok());
        reader.dataset.platforms.extend(shipped.map(|platform| (platform.name.clone(), platform)));
        // These come first, since a GPU without measurements takes those of the last one like it.
        if settings.gpu_times {
            tile_sizes::read(&mut reader, settings.tile_sizes)?;
        }
        if settings.public {
            devmap::read(&mut reader, settings.always_copied)?;
            coarsening::read(&mut reader)?;
        }
        if settings.generated {
            clgen::read(&mut reader)?;
        }
        for family in corpus::families() {
            let source = reader.add(family.source);
            for kernel in family.kernels {
                let launches = kernel.launches.iter().chain(&kernel.checks);
                reader.dataset.launches.extend(launches.map(|launch| (source, kernel.name.clone(), launch.launch())));
            }
        }
        for package in &settings.packages {
            packages::read(&mut reader, package);
        }
        Ok(reader.dataset)
    }
}

struct Reader<'a> {
    folder: &'a Path,
    dataset: Dataset,
}

impl Reader<'_> {
    fn add(&mut self, source: Source) -> usize {
        self.dataset.add_source(source)
    }

    fn bytes(&mut self, name: &str) -> Result<Vec<u8>, DataError> {
        let path = self.folder.join(name);
        let bytes = std::fs::read(&path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => DataError::Missing(path),
            _ => DataError::bad(path, error),
        })?;
        self.dataset.hashes.insert(name.into(), sha256(&[&bytes]));
        Ok(bytes)
    }

    fn table<Row: DeserializeOwned>(&mut self, name: &str) -> Result<Vec<Row>, DataError> {
        parse_table(name, &self.bytes(name)?)
    }

    /// One of the project's own tables. A copy in the data folder takes its place.
    fn own_table<Row: DeserializeOwned>(&mut self, name: &str, shipped: &str) -> Result<Vec<Row>, DataError> {
        if self.folder.join(name).exists() {
            return self.table(name);
        }
        self.dataset.hashes.insert(name.into(), sha256(&[shipped.as_bytes()]));
        parse_table(name, shipped.as_bytes())
    }
}

fn parse_table<Row: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<Vec<Row>, DataError> {
    let mut table = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(bytes);
    table.deserialize().collect::<Result<_, _>>().map_err(|error| DataError::bad(name, error))
}

/// The columns that the mapping benchmark and the CLgen times share.
#[derive(Deserialize)]
struct Timing {
    benchmark: String,
    dataset: String,
    transfer: f64,
    wgsize: f64,
    /// In milliseconds.
    runtime_cpu: f64,
    runtime_gpu: f64,
    #[serde(default)]
    src: String,
}

impl Timing {
    /// On the CPU and on the GPU.
    fn seconds(&self) -> Result<[f64; 2], DataError> {
        let seconds = [self.runtime_cpu / 1e3, self.runtime_gpu / 1e3];
        if !seconds.iter().all(|time| time.is_finite() && *time > 0.0) {
            return Err(DataError::bad(&self.benchmark, "its times must be above zero"));
        }
        Ok(seconds)
    }

    /// All that the table says of the launch.
    fn launch(&self) -> Launch {
        let local = if self.wgsize >= 1.0 { vec![self.wgsize as u64] } else { Vec::new() };
        Launch { local, data_bytes: Some(self.transfer as u64), ..Launch::default() }
    }
}

/// Each platform with mapping times, and the word that its files and columns are named by.
pub const MAPPING_PLATFORMS: [(&str, &str); 2] = [("tahiti", "amd"), ("gtx970", "nvidia")];
