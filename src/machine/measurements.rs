//! The file that `measure` writes and `train` reads. `docs/measuring.md` describes it.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::probe::{Setup, Timing};
use crate::frontend::Source;
use crate::hardware::Device;
use crate::launch::{Arguments, Launch};
use crate::system::destination::Destination;
use crate::system::files::{FileError, decode, folder_of, read_data_file, sha256};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    record: Record,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "lowercase")]
pub enum Record {
    Device { driver: String, profile: Box<Device> },
    Source(Program),
    Timing(Row),
}

/// A program that needs no other file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub id: String,
    pub name: String,
    pub text: String,
    pub options: String,
    /// A recording's source keeps its headers, since trips and shares refer to its lines. It is never stored.
    #[serde(skip)]
    pub recorded: Option<Box<Source>>,
}

/// One launch of one kernel. Equal cases on different machines pair up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub source: String,
    pub kernel: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    pub args: Arguments,
    #[serde(flatten)]
    pub setup: Setup,
    /// The whole launch of a recording, with its local memory and the trips and shares of its data. It is never stored.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Box<Launch>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub case: Case,
    pub device: String,
    pub factor: u32,
    pub dimension: usize,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Seconds(Timing),
    /// It crashed, never ended, did not build, or gave another output than the original.
    Failed(String),
    /// This factor cannot be applied.
    Refused(String),
}

/// The records of one or more files.
#[derive(Default)]
pub struct Measurements {
    pub devices: IndexMap<String, Device>,
    pub programs: BTreeMap<String, Program>,
    pub rows: Vec<Row>,
}

/// A file that is open for adding to, by this process alone.
pub struct MeasurementFile {
    path: PathBuf,
    file: File,
    pub contents: Measurements,
    /// Whether each trial has a time.
    done: HashMap<String, bool>,
}

impl Program {
    pub fn new(name: &str, text: String, options: String) -> Program {
        Program {
            id: sha256(&[options.as_bytes(), b"\0", text.as_bytes()])[..16].into(),
            name: name.into(),
            text,
            options,
            recorded: None,
        }
    }

    pub fn as_recorded(source: Source) -> Program {
        let whole = serde_json::to_vec(&source).expect("a source is plain data");
        let plain = Program::new(&source.name, source.text.clone(), source.options.clone());
        Program { id: sha256(&[&whole])[..16].into(), recorded: Some(Box::new(source)), ..plain }
    }

    pub fn source(&self) -> Source {
        if let Some(recorded) = &self.recorded {
            return Source::clone(recorded);
        }
        Source { name: self.name.clone(), options: self.options.clone(), ..Source::new(&self.text) }
    }
}

impl Case {
    pub fn launch(&self) -> Launch {
        if let Some(recorded) = &self.recorded {
            return Launch::clone(recorded);
        }
        Launch { global: self.global.clone(), local: self.local.clone(), args: self.args.clone(), ..Launch::default() }
    }

    /// A real run has its own trips and shares, so those that `launch` assumes do not count.
    pub fn is_launched_as(&self, launch: &Launch) -> bool {
        self.global == launch.global && self.local == launch.local && self.args == launch.args
    }

    pub fn key(&self) -> String {
        serde_json::to_string(self).expect("a case is plain data")
    }
}

impl Row {
    pub fn timing(&self) -> Option<Timing> {
        match self.outcome {
            Outcome::Seconds(timing) if timing.kernel > 0.0 && timing.launched > 0.0 => Some(timing),
            _ => None,
        }
    }
}

impl Measurements {
    pub fn read(paths: &[PathBuf]) -> Result<Measurements, FileError> {
        let mut measurements = Measurements::default();
        for path in paths {
            measurements.add_lines(path, &read_data_file(path)?)?;
        }
        Ok(measurements)
    }

    /// `path` only names the bytes in an error.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Measurements, FileError> {
        let mut measurements = Measurements::default();
        measurements.add_lines(path, bytes)?;
        Ok(measurements)
    }

    /// A last line that is cut short was being written when its writer was killed. Says whether there is one.
    fn add_lines(&mut self, path: &Path, bytes: &[u8]) -> Result<bool, FileError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = decode(bytes);
        for (line, number) in text.split_inclusive('\n').zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let bad = |problem: String| FileError::new(path, format!("line {number}: {problem}"));
            match serde_json::from_str(line) {
                Ok(Versioned { version: FORMAT_VERSION }) => {}
                Ok(Versioned { version }) => {
                    return Err(bad(format!("it has version {version}, and this kerncast reads {FORMAT_VERSION}")));
                }
                Err(error) if error.is_eof() && !line.ends_with('\n') && is_start_of_record(line) => return Ok(true),
                Err(error) => return Err(bad(format!("it is not a measurement: {error}"))),
            }
            let Line { record, .. } = serde_json::from_str(line).map_err(|error| bad(error.to_string()))?;
            if let Record::Device { profile, .. } = &record {
                profile.check().map_err(|error| bad(error.to_string()))?;
            }
            self.add(record);
        }
        Ok(false)
    }

    fn add(&mut self, record: Record) {
        match record {
            Record::Device { profile, .. } => drop(self.devices.insert(profile.name.clone(), *profile)),
            Record::Source(program) => drop(self.programs.insert(program.id.clone(), program)),
            Record::Timing(row) => self.rows.push(row),
        }
    }
}

impl MeasurementFile {
    pub fn open(destination: &Destination) -> Result<MeasurementFile, FileError> {
        let path = destination.path();
        let bad = |error: std::io::Error| FileError::new(path, error);
        if path.exists() && !path.is_file() {
            return Err(FileError::new(path, "measurements need a regular file, since they are read again to resume"));
        }
        std::fs::create_dir_all(folder_of(path)).map_err(bad)?;
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(bad)?;
        file.try_lock().map_err(|_| FileError::new(path, "another kerncast is measuring into it"))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(bad)?;
        if bytes.contains(&0) {
            return Err(FileError::new(path, "it is not UTF-8, so it cannot be added to"));
        }
        let mut contents = Measurements::default();
        if contents.add_lines(path, &bytes)? {
            file.set_len(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end as u64 + 1)).map_err(bad)?;
        } else if bytes.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n").map_err(bad)?;
        }
        let done = contents.rows.iter().map(done).collect();
        Ok(MeasurementFile { path: path.into(), file, contents, done })
    }

    /// Whether this trial gave a time. There is no answer if it was not tried.
    pub fn ran(&self, case: &Case, device: &str, factor: u32, dimension: usize) -> Option<bool> {
        self.done.get(&done_key(case, device, factor, dimension)).copied()
    }

    /// The record is on the disk when this returns.
    pub fn append(&mut self, record: Record) -> Result<(), FileError> {
        let line = Line { version: FORMAT_VERSION, record };
        let text = serde_json::to_string(&line).expect("a record is plain data") + "\n";
        self.file
            .write_all(text.as_bytes())
            .and_then(|()| self.file.sync_data())
            .map_err(|error| FileError::new(&self.path, error))?;
        if let Record::Timing(row) = &line.record {
            self.done.extend([done(row)]);
        }
        self.contents.add(line.record);
        Ok(())
    }
}

/// A file that ends in anything else is not ours to cut.
fn is_start_of_record(line: &str) -> bool {
    const START: &str = "{\"version\":";
    line.starts_with(START) || START.starts_with(line)
}

fn done(row: &Row) -> (String, bool) {
    (done_key(&row.case, &row.device, row.factor, row.dimension), row.timing().is_some())
}

fn done_key(case: &Case, device: &str, factor: u32, dimension: usize) -> String {
    format!("{} {device} {factor} {dimension}", case.key())
}
