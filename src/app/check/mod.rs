//! `check`: compares the kernels of some files with a baseline, or records them in it.

mod kernel;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;

pub use self::kernel::CheckedKernel;
use super::{Advisor, Call, Error, FileAnswer, Project, Reading, predict_files};
use crate::baseline::{Baseline, Comparison, Entry, Pairing, Predictor, hash};
use crate::frontend::{CompileError, split_line};
use crate::hardware::Platform;
use crate::system::deadline::Deadline;
use crate::system::destination::Destination;
use crate::system::files::{FileError, decode, folder_of, is_standard_input, read_data_file};

pub struct CheckOrder {
    pub paths: Vec<PathBuf>,
    pub reading: Reading,
    pub baseline: PathBuf,
    /// Whether to record the kernels as they are now.
    pub update: bool,
    /// The share by which a time may grow.
    pub threshold: f64,
    /// For each file.
    pub time_limit: Duration,
}

pub struct Check {
    pub predictor: Predictor,
    pub kernels: Vec<CheckedKernel>,
    pub comparison: Comparison,
    /// The files that have no answer.
    pub failures: Vec<(PathBuf, Error)>,
    /// Every file that was read. No result may be written over one.
    pub inputs: Vec<PathBuf>,
}

/// Nothing is written yet. [`Check::record`] does that.
pub fn check(advisor: &Advisor, order: &CheckOrder) -> Result<Check, Error> {
    for path in &order.paths {
        if is_standard_input(path) || path.exists() && !path.is_file() && !path.is_dir() {
            return Err(
                FileError::new(path, "a baseline knows kernels by their files, so give a file or a folder").into()
            );
        }
    }
    let earlier = read_baseline(order)?;
    let reading = with_platform_of(earlier.as_ref(), order)?;
    let home = real_path(folder_of(&order.baseline));

    let mut kernels = Vec::new();
    let mut failures = Vec::new();
    let mut inputs = Vec::new();
    let mut platforms = Vec::new();
    for FileAnswer { path, outcome } in predict_files(advisor, &reading, &order.paths, order.time_limit)? {
        inputs.extend(reading.inputs(&path));
        match outcome.and_then(|prediction| Ok((reading.open(&path)?.source, prediction))) {
            Ok((source, prediction)) => {
                inputs.extend(prediction.analysis.headers.iter().map(PathBuf::from));
                platforms.push(prediction.platform.clone());
                kernels.extend(CheckedKernel::all_of(prediction, &relative_to(&home, &path), &source));
            }
            Err(error) => failures.push((path, error)),
        }
    }
    let Some(platform) = platforms.first() else {
        let (path, error) = failures.remove(0);
        let names_its_file = matches!(error, Error::File(_) | Error::Compile(CompileError::Source(_)));
        return Err(if names_its_file { error } else { error.within(path.display()) });
    };
    let predictor = Predictor {
        platform: reading.platform.clone().unwrap_or_else(|| platform.name.clone()),
        profiles: hash(platforms.iter().dedup().map(|platform| profile_text(platform)).sorted().dedup()),
        model: advisor.model().version().into(),
        kerncast: env!("CARGO_PKG_VERSION").into(),
    };

    let earlier = earlier.unwrap_or_else(|| Baseline::new(predictor.clone(), Vec::new()));
    let asked = order.paths.iter().map(|path| real_path(path)).collect_vec();
    let failed = failures.iter().map(|(path, _)| real_path(path)).collect_vec();
    let was_looked_for = |entry: &Entry| {
        let Ok(file) = fs::canonicalize(home.join(&entry.file)) else { return true };
        let is_within = |places: &[PathBuf]| places.iter().any(|place| file.starts_with(place));
        is_within(&asked) && !is_within(&failed) && reading.kernel.is_none()
    };
    let pairing = Pairing::new(&earlier.kernels, &entries(&kernels), was_looked_for);
    for (kernel, before) in kernels.iter_mut().zip(&pairing.partners) {
        if let Some(before) = before {
            kernel.keep_assumptions_of(before, &Call::new(advisor, Deadline::after(order.time_limit)))?;
        }
    }
    let difference = predictor.difference_from(&earlier.predictor);
    let comparison = Comparison::new(pairing, &entries(&kernels), difference, order.threshold);
    Ok(Check { predictor, kernels, comparison, failures, inputs: inputs.into_iter().unique().collect() })
}

impl Check {
    /// Writes today's kernels, and keeps the earlier ones that were not looked for.
    pub fn record(&self, destination: &Destination) -> Result<(), Error> {
        let refuse = |problem: String| Err(FileError::new(destination.path(), problem).into());
        let Comparison { unchecked, other_predictor, .. } = &self.comparison;
        if !self.failures.is_empty() {
            return refuse("it is left as it was, since some files have no answer".into());
        }
        if let (Some(other), Some(difference)) = (unchecked.first(), other_predictor) {
            let file = &other.file;
            return refuse(format!("{difference}, so update all of its kernels at once, those of {file} too"));
        }
        destination.refuse_inputs(&self.inputs)?;
        let baseline = Baseline::new(self.predictor.clone(), [entries(&self.kernels), unchecked.clone()].concat());
        Ok(destination.write(baseline.to_text())?)
    }
}

/// A file that holds anything else is never taken for a missing baseline, so an update cannot destroy it.
fn read_baseline(CheckOrder { baseline: path, update, .. }: &CheckOrder) -> Result<Option<Baseline>, FileError> {
    let bytes = if path.exists() { read_data_file(path)? } else { Vec::new() };
    match decode(&bytes).trim() {
        "" if *update => Ok(None),
        "" => Err(FileError::new(path, "there is no baseline yet; make it with --update")),
        text => Baseline::parse(text).map(Some).map_err(|problem| FileError::new(path, problem)),
    }
}

/// The default platform is the machine at hand, and a check must give the same answer on every machine.
fn with_platform_of(earlier: Option<&Baseline>, order: &CheckOrder) -> Result<Reading, Error> {
    let mut reading = order.reading.clone();
    let names_platform = |path: &PathBuf| Project::find(split_line(path).0).is_ok_and(|found| found.names_platform());
    if reading.platform.is_some() || order.paths.iter().any(names_platform) {
        return Ok(reading);
    }
    if let Some(earlier) = earlier {
        reading.platform = Some(earlier.predictor.platform.clone());
        reading.platform_here().map_err(|error| error.within("the baseline's platform"))?;
    } else {
        // This machine may have only a part of its CPU, and later checks will find the whole under that name.
        let default = reading.platform_here()?;
        reading.platform = default.chosen_as.is_some().then_some(default.name);
    }
    Ok(reading)
}

fn entries(kernels: &[CheckedKernel]) -> Vec<Entry> {
    kernels.iter().map(|kernel| kernel.entry.clone()).collect()
}

/// The same devices may go by several names.
fn profile_text(platform: &Platform) -> String {
    Platform { name: String::new(), ..platform.clone() }.to_toml()
}

fn real_path(path: &Path) -> PathBuf {
    let (path, _) = split_line(path);
    fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
}

/// `folder` is a real path.
fn relative_to(folder: &Path, file: &Path) -> String {
    let file = real_path(file);
    let shared = folder.iter().zip(&file).take_while(|(one, other)| one == other).count();
    let ups = folder.iter().skip(shared).map(|_| "..".into());
    ups.chain(file.iter().skip(shared).map(|part| part.to_string_lossy())).join("/")
}
