//! Two kernels that were timed in thousands of configurations each, from the cache files of Kernel Tuner.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::DataError;
pub use super::tuner_cache::TuningFailure;
use super::tuner_cache::{CacheEntry, TunerCache};
use crate::frontend::Source;
use crate::launch::Launch;
use crate::system::files::read_text_file;

/// The side of the matrices, and of the image.
const PROBLEM_SIZE: u64 = 4096;
/// A source that has this macro ignores it, so only the configurations that set it describe what ran.
const IGNORED_SWITCH: &str = "use_shmem";
const GEMM_FILES: &[&str] = &["common.opencl", "xgemm_part1.opencl", "xgemm_part2.opencl", "xgemm_part3.opencl"];

/// The hub's other kernels and devices are a test set. They are neither fetched nor read.
pub const SPACES: [SpaceFiles; 8] = [
    SpaceFiles::new(TunedKernel::Gemm, "gemm", GEMM_FILES, "RTX_2080_Ti", "rtx-2080-ti"),
    SpaceFiles::new(TunedKernel::Gemm, "gemm", GEMM_FILES, "RTX_3090", "rtx-3090"),
    SpaceFiles::new(TunedKernel::Convolution, "convolution", &["convolution.cu"], "RTX_2080_Ti", "rtx-2080-ti"),
    SpaceFiles::new(TunedKernel::Convolution, "convolution", &["convolution.cu"], "RTX_3090", "rtx-3090"),
    // Configurations that do the same work differ by up to the ratio of this card's boost and base clocks.
    SpaceFiles::milo(&["convolution_milo.cu"], "A100", "a100-pcie").unsteady(),
    SpaceFiles::milo(&["convolution_milo.cu"], "A4000", "rtx-a4000"),
    // Most of these times are those of spills, and would bend the constants for everything else.
    SpaceFiles::milo(&["convolution_milo.cu.hip"], "MI250X", "radeon-mi250x").unsteady(),
    SpaceFiles::milo(&["convolution_milo.cu.hip"], "W6600", "radeon-pro-w6600").unsteady(),
];

/// The two sources of the convolution are one kernel, for the purpose of leaving one out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TunedKernel {
    Gemm,
    Convolution,
}

/// Where the space of one kernel on one device lies.
#[derive(Clone, Copy, Debug)]
pub struct SpaceFiles {
    pub kernel: TunedKernel,
    /// The device's id.
    pub device: &'static str,
    /// Whether a configuration's time says what the device does with such code, so that constants may be fitted to it.
    pub has_steady_times: bool,
    folder: &'static str,
    /// These are joined into one program.
    sources: &'static [&'static str],
    times: &'static str,
}

pub struct TuningSpace {
    pub kernel: TunedKernel,
    pub device: &'static str,
    /// It names the kernel, and has none of a configuration's macros.
    pub source: Source,
    pub rows: Vec<TuningRow>,
}

#[derive(Clone, Debug)]
pub struct TuningRow {
    /// The value of each macro.
    pub configuration: BTreeMap<String, u64>,
    /// The data is resident.
    pub launch: Launch,
    pub seconds: Result<f64, TuningFailure>,
}

impl SpaceFiles {
    const fn new(
        kernel: TunedKernel,
        folder: &'static str,
        sources: &'static [&'static str],
        times: &'static str,
        device: &'static str,
    ) -> SpaceFiles {
        SpaceFiles { kernel, device, has_steady_times: true, folder, sources, times }
    }

    const fn unsteady(self) -> SpaceFiles {
        SpaceFiles { has_steady_times: false, ..self }
    }

    const fn milo(sources: &'static [&'static str], times: &'static str, device: &'static str) -> SpaceFiles {
        SpaceFiles::new(TunedKernel::Convolution, "convolution_milo", sources, times, device)
    }

    /// Below the data folder.
    pub fn times_file(&self) -> String {
        format!("tuning-spaces/{}/{}.json.gz", self.folder, self.times)
    }

    /// `data` is the data folder.
    pub fn read(&self, data: &Path) -> Result<TuningSpace, DataError> {
        let folder = data.join("tuning-spaces").join(self.folder);
        let times = data.join(self.times_file());
        let sources = self.sources.iter().map(|name| folder.join(name)).collect_vec();
        if let Some(missing) = sources.iter().chain([&times]).find(|path| !path.exists()) {
            return Err(DataError::Missing(missing.clone()));
        }
        let texts: Vec<String> = sources.iter().map(|path| read_text_file(path)).try_collect()?;
        let file = TunerCache::read(&times)?;

        let mut rows = Vec::new();
        for (values, entry) in &file.cache {
            let row = self.kernel.row(&file.tune_params_keys, values, entry);
            let row = row.ok_or_else(|| DataError::bad(&times, format!("`{values}` is no configuration")))?;
            if row.configuration.get(IGNORED_SWITCH) != Some(&0) {
                rows.push(row);
            }
        }
        let name = self.sources[self.sources.len() - 1].into();
        let source = Source { name, kernel: Some(file.kernel_name), ..Source::new(texts.join("\n")) };
        Ok(TuningSpace { kernel: self.kernel, device: self.device, source, rows })
    }
}

impl TuningSpace {
    /// The source with the macros of one row.
    pub fn source_of(&self, row: &TuningRow) -> Source {
        let options = row.configuration.iter().map(|(name, value)| format!("-D{name}={value}")).join(" ");
        Source { options, ..self.source.clone() }
    }
}

impl TunedKernel {
    pub fn name(self) -> &'static str {
        match self {
            TunedKernel::Gemm => "Matrix product",
            TunedKernel::Convolution => "Convolution",
        }
    }

    fn row(self, macros: &[String], values: &str, entry: &CacheEntry) -> Option<TuningRow> {
        let values: Vec<u64> = values.split(',').map(str::parse).try_collect().ok()?;
        if values.len() != macros.len() {
            return None;
        }
        let configuration = macros.iter().cloned().zip(values).collect();
        Some(TuningRow { launch: self.launch(&configuration)?, configuration, seconds: entry.seconds() })
    }

    fn launch(self, configuration: &BTreeMap<String, u64>) -> Option<Launch> {
        let size = |name: &str| configuration.get(name).copied().filter(|&size| size > 0);
        let mut launch = Launch { resident: Some(true), ..Launch::default() };
        let tile = match self {
            TunedKernel::Gemm => {
                launch.block = vec![size("MDIMC")?, size("NDIMC")?];
                launch.args = ["kSizeM", "kSizeN", "kSizeK"].map(|name| (name.to_owned(), PROBLEM_SIZE)).into();
                [size("MWG")?, size("NWG")?]
            }
            TunedKernel::Convolution => {
                launch.block = vec![size("block_size_x")?, size("block_size_y")?];
                [launch.block[0] * size("tile_size_x")?, launch.block[1] * size("tile_size_y")?]
            }
        };
        launch.grid = tile.map(|side| PROBLEM_SIZE.div_ceil(side)).into();
        Some(launch)
    }
}
