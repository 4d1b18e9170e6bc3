//! `import`: the times in a cache file of Kernel Tuner, as the rows that `measure` would have written.

use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::{Call, Error, MeasureTally, Question, RankOrder, RankedCandidate, Reading, rank};
use crate::frontend::Source;
use crate::hardware::Device;
use crate::launch::Launch;
use crate::machine::measurements::{Case, MeasurementFile, Outcome, Program, Record, Row};
use crate::machine::probe::{Setup, Timing};
use crate::model::Random;
use crate::space::{LaunchFormulas, ListedCandidate, Space, Value, Values};
use crate::system::destination::Destination;
use crate::system::files::FileError;
use crate::train::dataset::tuner_cache::TunerCache;

const SAMPLE_SEED: u64 = 1;

pub struct ImportOrder {
    pub cache: PathBuf,
    /// The source that was tuned. The cache names the kernel and the device, unless `reading` does.
    pub file: PathBuf,
    pub reading: Reading,
    /// A cache does not say how its configurations were launched.
    pub launch: LaunchFormulas,
    /// The most configurations to take.
    pub sample: usize,
    /// The file to add the rows to.
    pub out: PathBuf,
}

pub fn import(call: &Call, order: ImportOrder, progress: &ProgressBar) -> Result<MeasureTally, Error> {
    let ImportOrder { cache: path, file, mut reading, launch, sample, out } = order;
    let cache = TunerCache::read(&path)?;
    reading.kernel.get_or_insert_with(|| cache.kernel_name.clone());
    if reading.platform.is_none() && cache.device_name.is_empty() {
        return Err(Error::BadQuestion("the cache names no device; give `--platform`".into()));
    }
    reading.platform.get_or_insert_with(|| cache.device_name.clone());
    let question = reading.open(&file)?;
    let destination = Destination::new(&out, &[reading.inputs(&file), vec![path.clone()]].concat())?;

    let timed = sample_of(&cache, &path, sample)?;
    let listed = timed.iter().map(|(values, _)| ListedCandidate { values: values.clone(), ..Default::default() });
    let space = Space { launch, listed: listed.collect(), ..Space::default() };
    let ranking = rank(call, &question, &RankOrder { budget: sample, ..space.into() }, progress)?;
    check_launches(&ranking.candidates)?;
    let device = question.platform.devices().find(|device| device.kind == ranking.device);
    let device = device.expect("a ranking is for one of its platform's devices");

    let mut rows = Vec::new();
    for candidate in &ranking.candidates {
        let Some((_, seconds)) = timed.iter().find(|(values, _)| *values == candidate.values) else { continue };
        let program = self_contained(call, &question, candidate, device)?;
        rows.push((row_of(&program, &ranking.kernel, candidate, device, *seconds), program));
    }
    let mut tally = MeasureTally { failed: ranking.dropped.len(), ..MeasureTally::default() };
    let mut measurements = MeasurementFile::open(&destination)?;
    tally.earlier = measurements.contents.rows.len();
    if !measurements.contents.devices.contains_key(&device.name) {
        measurements.append(Record::Device { driver: "Kernel Tuner".into(), profile: Box::new(device.clone()) })?;
    }
    for (row, program) in rows {
        if measurements.ran(&row.case, &row.device, row.factor, row.dimension).is_some() {
            continue;
        }
        if !measurements.contents.programs.contains_key(&program.id) {
            measurements.append(Record::Source(program))?;
        }
        measurements.append(Record::Timing(row))?;
        tally.timed += 1;
    }
    Ok(tally)
}

/// Configurations that ran, each with its seconds.
fn sample_of(cache: &TunerCache, path: &Path, count: usize) -> Result<Vec<(Values, f64)>, FileError> {
    let mut timed = Vec::new();
    for (key, entry) in &cache.cache {
        let Some(seconds) = entry.seconds().ok().filter(|seconds| *seconds > 0.0) else { continue };
        let values = key.split(',').map(|text| text.parse().map_or_else(|_| Value::Text(text.into()), Value::Whole));
        let values = values.collect_vec();
        if values.len() != cache.tune_params_keys.len() {
            return Err(FileError::new(path, format!("`{key}` does not have one value for each parameter")));
        }
        timed.push((Values(cache.tune_params_keys.iter().cloned().zip(values).collect()), seconds));
    }
    if timed.is_empty() {
        return Err(FileError::new(path, "no configuration in it has a time"));
    }
    Ok(timed.sample(&mut Random::seed_from_u64(SAMPLE_SEED), count).cloned().collect())
}

/// A time that is paired with the wrong launch would teach the model a falsehood.
fn check_launches(candidates: &[RankedCandidate]) -> Result<(), Error> {
    let is_of_launch = |assumption: &&String| {
        ["global size", "grid size", "local size", "block size", "argument"]
            .iter()
            .any(|start| assumption.starts_with(start))
    };
    match candidates.iter().flat_map(|candidate| &candidate.assumptions).find(is_of_launch) {
        Some(assumed) => Err(Error::BadQuestion(format!(
            "a cache does not hold the launch, and the {assumed} would be a guess; give --grid, --block and each --arg"
        ))),
        None => Ok(()),
    }
}

/// A measurement file keeps no headers. CUDA and HIP are kept as they are written, so they must need none.
fn self_contained(
    call: &Call,
    question: &Question,
    candidate: &RankedCandidate,
    device: &Device,
) -> Result<Program, Error> {
    let source = Source { device: device.macros(), ..candidate.source(&question.source) };
    let name = Path::new(&source.name).file_name().unwrap_or_default().to_string_lossy();
    if !source.language().is_cpp() {
        let flattened = call.compile(|compiler| compiler.flatten(&source))?;
        return Ok(Program::new(&name, flattened.text, flattened.options));
    }
    let program = Program::new(&name, source.text.clone(), source.options.clone());
    let alone = call.analyze_once(&Source { kernel: source.kernel.clone(), ..program.source() });
    alone.map_err(|error| error.within(format_args!("{name} without its headers")))?;
    Ok(program)
}

fn row_of(program: &Program, kernel: &str, candidate: &RankedCandidate, device: &Device, seconds: f64) -> Row {
    let Launch { global, local, args, .. } = candidate.launch.clone();
    let case = Case {
        source: program.id.clone(),
        kernel: kernel.into(),
        global,
        local,
        args,
        setup: Setup::default(),
        recorded: None,
    };
    // Only the kernel was timed. Starting it is taken from the profile.
    let timing = Timing { kernel: seconds, launched: seconds + device.launch_seconds, runs: 1, ..Timing::default() };
    Row { case, device: device.name.clone(), factor: 1, dimension: 0, outcome: Outcome::Seconds(timing) }
}
