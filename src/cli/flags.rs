//! The flags that every command which reads a kernel takes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::space::{Argument, Bytes, Given, Sizes, fixed_argument, fixed_bytes, fixed_sizes};
use crate::app::{self, Advisor, Call, Error, Limits, Reading, WorkerPool, installed};
use crate::balance::{Matrix, MatrixColumns};
use crate::frontend::{Language, quote_option};
use crate::launch::{Launch, parse_count, parse_line_value, parse_switch};
use crate::model::Model;
use crate::space::LaunchFormulas;
use crate::system::deadline::Deadline;
use crate::system::files::visible_entries;

/// By default, a request may take this much longer than one compilation.
const SECONDS_BEYOND_COMPILING: u64 = 10;

#[derive(Args)]
pub struct KernelFlags {
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    launch: LaunchFlags,
    /// What the irregular loops run over: a Matrix Market file, an edge list or row lengths, gzipped or not
    #[arg(long, value_name = "FILE")]
    pub matrix: Option<PathBuf>,
    /// The matrix file's columns, by name or by number from 1, where its header leaves doubt
    #[arg(long, value_name = "SOURCE,TARGET|LENGTH", requires = "matrix")]
    matrix_columns: Option<MatrixColumns>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub advisor: AdvisorFlags,
}

#[derive(Args)]
struct SourceFlags {
    /// The source's language [default: from the file's name, or else from the source]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(["opencl", "cuda", "hip"]).try_map(|name| name.parse::<Language>()))]
    language: Option<Language>,
    /// Answer for this kernel only; in C++ it may be an instance such as 'adam<float, float>', or a mangled symbol
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Build options, as given to clBuildProgram, nvcc or hipcc
    #[arg(long, value_name = "STRING", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<String>,
    /// Read this file before the source, as one program with it
    #[arg(long, value_name = "FILE")]
    prelude: Vec<String>,
}

#[derive(Args)]
struct LaunchFlags {
    /// The global size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = fixed_sizes)]
    global: Option<Sizes>,
    /// The work-group size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = fixed_sizes)]
    local: Option<Sizes>,
    /// The number of blocks; the global size is the grid times the block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = fixed_sizes)]
    grid: Option<Sizes>,
    /// The threads in a block, which is CUDA's spelling of --local
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = fixed_sizes)]
    block: Option<Sizes>,
    /// The shared or local memory that the launch adds to each block
    #[arg(long, value_name = "N", value_parser = fixed_bytes)]
    shared_bytes: Option<Bytes>,
    /// The value of a scalar argument
    #[arg(long, value_name = "NAME=VALUE", value_parser = fixed_argument)]
    arg: Vec<Argument>,
    /// The size of what is copied in and out [default: derived from the kernel's accesses]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    data_bytes: Option<u64>,
    /// The data already lies on whichever device runs the kernel
    #[arg(long, value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = parse_switch)]
    resident: Option<bool>,
    /// The data must be copied, whatever a launch comment or kerncast.toml says
    #[arg(long, conflicts_with = "resident")]
    no_resident: bool,
    /// The mean trip count of the loop at this line, where it depends on data
    #[arg(long, value_name = "LINE=N", value_parser = parse_line_value)]
    trips: Vec<(u32, f64)>,
    /// The share, from 0 to 1, of the branch at this line, where it depends on data
    #[arg(long, value_name = "LINE=SHARE", value_parser = parse_line_value)]
    share: Vec<(u32, f64)>,
}

#[derive(Args, Clone)]
pub struct AdvisorFlags {
    /// A device by any part of its name, a pair CPU+GPU, or a platform file [default: this machine if it is installed or recognised, or else a current desktop]
    #[arg(long, value_name = "NAME")]
    pub platform: Option<String>,
    /// A model bundle to use instead of the installed or the shipped one
    #[arg(long, value_name = "DIR")]
    pub model: Option<PathBuf>,
    /// The longest that one source may take to compile
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().seconds, value_parser = clap::value_parser!(u32).range(1..))]
    compile_seconds: u32,
    /// The most memory that one source may take to compile
    #[arg(long, value_name = "MIB", default_value_t = (Limits::default().memory_bytes >> 20) as u32, value_parser = clap::value_parser!(u32).range(1..))]
    compile_memory: u32,
    /// The longest that one answer may take, compiling included [default: 10 more than --compile-seconds]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    request_seconds: Option<u64>,
}

impl KernelFlags {
    pub fn reading(&self) -> Result<Reading, Error> {
        self.reading_with(self.read_matrix()?.as_ref())
    }

    /// For a command that has read the matrix already.
    pub fn reading_with(&self, matrix: Option<&Matrix>) -> Result<Reading, Error> {
        let launch = self.launch.launch().map_err(Error::BadQuestion)?;
        Ok(Reading {
            language: self.source.language,
            options: self.source.options(),
            preludes: self.source.prelude.clone(),
            kernel: self.source.kernel.clone(),
            launch: Launch { rows: matrix.map(app::matrix_rows), ..launch },
            matrix_notes: matrix.map(|matrix| matrix.notes.clone()).unwrap_or_default(),
            platform: self.advisor.platform.clone(),
        })
    }

    /// The parts of the launch that are expressions, which a [`Reading`] leaves out.
    pub fn formulas(&self) -> Result<LaunchFormulas, Error> {
        self.launch.formulas().map_err(Error::BadQuestion)
    }

    pub fn read_matrix(&self) -> Result<Option<Matrix>, Error> {
        let read = |path: &PathBuf| app::read_matrix(path, self.matrix_columns.as_ref());
        Ok(self.matrix.as_ref().map(read).transpose()?)
    }
}

impl SourceFlags {
    fn options(&self) -> String {
        let mut options = self.options.clone();
        options.extend(self.defines.iter().map(|definition| format!("-D {}", quote_option(definition))));
        options.extend(self.includes.iter().map(|folder| format!("-I {}", quote_option(folder))));
        options.join(" ")
    }
}

impl LaunchFlags {
    fn launch(&self) -> Result<Launch, String> {
        let fixed = |sizes: &Option<Sizes>| sizes.as_ref().and_then(Given::fixed).unwrap_or_default();
        let mut launch = Launch {
            global: fixed(&self.global),
            local: fixed(&self.local),
            grid: fixed(&self.grid),
            block: fixed(&self.block),
            shared_bytes: self.shared_bytes.as_ref().and_then(Given::fixed),
            data_bytes: self.data_bytes,
            resident: if self.no_resident { Some(false) } else { self.resident },
            ..Launch::default()
        };
        for argument in self.arg.iter().filter_map(Given::fixed) {
            launch.add_argument(argument)?;
        }
        for &trips in &self.trips {
            launch.add_trips(trips)?;
        }
        for &share in &self.share {
            launch.add_share(share)?;
        }
        Ok(launch)
    }

    fn formulas(&self) -> Result<LaunchFormulas, String> {
        let fixed = self.launch()?;
        let mut args = BTreeMap::new();
        for (name, value) in self.arg.iter().filter_map(Given::formula) {
            if fixed.args.get(&name).is_some() || args.insert(name.clone(), value).is_some() {
                return Err(format!("the argument `{name}` is given twice"));
            }
        }
        let formulas = |sizes: &Option<Sizes>| sizes.as_ref().and_then(Given::formula).unwrap_or_default();
        Ok(LaunchFormulas {
            global: formulas(&self.global),
            local: formulas(&self.local),
            grid: formulas(&self.grid),
            block: formulas(&self.block),
            shared_bytes: self.shared_bytes.as_ref().and_then(Given::formula),
            args,
        })
    }
}

impl AdvisorFlags {
    /// Starts the workers first, so that they come up while the model loads.
    pub fn advisor(&self, workers: usize) -> Result<Advisor, Error> {
        let workers = self.workers(workers)?;
        Ok(Advisor::new(self.model()?).with_workers(workers))
    }

    /// A call for work whose length the user has chosen, such as measuring. It has a deadline only if they gave one.
    pub fn long_call(&self, advisor: &Advisor) -> Call {
        let deadline =
            self.request_seconds.map_or(Deadline::NONE, |seconds| Deadline::after(Duration::from_secs(seconds)));
        Call::new(advisor, deadline)
    }

    /// A call whose time starts now.
    pub fn call(&self, advisor: &Advisor) -> Call {
        Call::new(advisor, Deadline::after(self.time_limit()))
    }

    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(self.request_seconds.unwrap_or(u64::from(self.compile_seconds) + SECONDS_BEYOND_COMPILING))
    }

    pub fn workers(&self, count: usize) -> Result<Arc<WorkerPool>, Error> {
        let limits = Limits { seconds: self.compile_seconds, memory_bytes: u64::from(self.compile_memory) << 20 };
        let workers = WorkerPool::of_own_program(count, limits)?;
        Model::warm_up();
        Ok(Arc::new(workers))
    }

    pub fn model_folder(&self) -> Option<PathBuf> {
        installed::model_folder(self.model.as_deref())
    }

    pub fn model(&self) -> Result<Arc<Model>, Error> {
        if self.model.is_none()
            && let Some(warning) = installed::outdated_model_warning()
        {
            tracing::warn!("{warning}");
        }
        installed::load_model(self.model_folder().as_deref())
    }

    /// The files of the bundle in use. No result may be written over one.
    pub fn model_files(&self) -> Vec<PathBuf> {
        let Some(folder) = self.model_folder() else { return Vec::new() };
        visible_entries(&folder).flatten().map(|entry| entry.into_path()).collect()
    }
}
