//! Reads a recording up to its end, or up to the first line that is damaged.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use indexmap::IndexSet;
use serde::Deserialize;

use super::{
    Action, Command, FORMAT_NAME, FORMAT_VERSION, Part, Process, Program, RecordedCopy, RecordedDevice, RecordedLaunch,
    Recording, Sample,
};
use crate::system::files::{FileError, decode, read_data_file, unpack_start};

/// The first line is shorter than this.
const HEADING_BYTES: u64 = 1024;

#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Deserialize)]
struct Line {
    process: u64,
    #[serde(flatten)]
    record: Record,
}

#[derive(Deserialize)]
#[serde(tag = "record", rename_all = "lowercase")]
enum Record {
    Process { program: String },
    Device(Numbered<RecordedDevice>),
    Program(Numbered<Origin>),
    Binary { name: String, program: usize },
    Launch(Counted<RecordedLaunch>),
    Copy(Counted<RecordedCopy>),
    Data(SampleLine),
    Order { commands: String },
}

/// An id holds within its process.
#[derive(Deserialize)]
struct Numbered<T> {
    id: usize,
    #[serde(flatten)]
    item: T,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a program needs a `source`, `parts` or a `binary`")]
enum Origin {
    Source(Part),
    Linked { parts: Vec<usize> },
    Binary { binary: String },
}

#[derive(Deserialize)]
struct Counted<T> {
    id: usize,
    device: Option<usize>,
    count: u64,
    timed: u64,
    nanoseconds: u64,
    #[serde(default)]
    sampled: bool,
    #[serde(flatten)]
    action: T,
}

#[derive(Deserialize)]
struct SampleLine {
    command: usize,
    #[serde(flatten)]
    sample: Sample,
}

#[derive(Default)]
struct Reader {
    devices: IndexSet<RecordedDevice>,
    programs: IndexSet<Program>,
    /// The program that each binary was made from.
    binaries: HashMap<String, usize>,
    commands: Vec<Command>,
    processes: Vec<ProcessIds>,
    /// For each of the system's process ids, the last process that had it.
    running: HashMap<u64, usize>,
}

/// From a process's own ids to places in the recording.
#[derive(Default)]
struct ProcessIds {
    program: String,
    devices: HashMap<usize, usize>,
    programs: HashMap<usize, usize>,
    commands: HashMap<usize, usize>,
    /// In its own ids, since a command's line may come after the line with its turn.
    order: Vec<usize>,
}

/// Whether a regular file starts as a recording of any version does.
pub fn is_recording(path: &Path) -> bool {
    let read_start = || unpack_start(File::open(path)?, HEADING_BYTES);
    path.is_file() && read_start().is_ok_and(|start| starts_as_recording(&decode(&start)))
}

pub fn starts_as_recording(text: &str) -> bool {
    heading(text).is_some()
}

impl Recording {
    /// Reads a file, gzipped or not, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Recording, FileError> {
        let bytes = read_data_file(path)?;
        let text = decode(&bytes);
        let refuse = |problem: String| Err(FileError::new(path, problem));
        match heading(&text).map(|heading| heading.version) {
            Some(FORMAT_VERSION) => {}
            Some(other) => return refuse(format!("it has version {other}, and this kerncast reads {FORMAT_VERSION}")),
            None => return refuse("it is not a recording, which `kerncast record` makes".into()),
        }
        let mut reader = Reader::default();
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()).skip(1) {
            if let Err(problem) = reader.add_line(line) {
                return Ok(reader.finish(Some(format!("line {number} {problem}"))));
            }
        }
        Ok(reader.finish(None))
    }
}

fn heading(text: &str) -> Option<Heading> {
    let heading: Heading = serde_json::from_str(text.trim_start().lines().next()?).ok()?;
    (heading.format == FORMAT_NAME).then_some(heading)
}

impl Reader {
    fn add_line(&mut self, line: &str) -> Result<(), String> {
        match serde_json::from_str(line) {
            Ok(line) => self.add(line).map_err(|problem| format!("is damaged: {problem}")),
            Err(error) if error.is_eof() => Err("is cut short".into()),
            Err(error) => {
                Err(format!("is damaged: {}", error.to_string().split(" at line ").next().unwrap_or_default()))
            }
        }
    }

    fn add(&mut self, Line { process, record }: Line) -> Result<(), String> {
        if let Record::Process { .. } = record {
            self.running.insert(process, self.processes.len());
            self.processes.push(ProcessIds::default());
        }
        let process = *self.running.get(&process).ok_or("no line before it starts its process")?;
        let own = &mut self.processes[process];
        match record {
            Record::Process { program } => own.program = program,
            Record::Device(device) => _ = own.devices.insert(device.id, self.devices.insert_full(device.item).0),
            Record::Program(program) => self.add_program(process, program)?,
            Record::Binary { name, program } => {
                _ = self.binaries.insert(name, find(&own.programs, program, "program")?)
            }
            Record::Launch(mut line) => {
                line.action.program = line.action.program.map(|id| find(&own.programs, id, "program")).transpose()?;
                self.add_command(process, line, Action::Launch)?;
            }
            Record::Copy(line) => self.add_command(process, line, Action::Copy)?,
            Record::Data(line) => match &mut self.commands[find(&own.commands, line.command, "launch")?].action {
                Action::Launch(launch) => launch.samples.push(line.sample),
                Action::Copy(_) => return Err("it has the data of a copy".into()),
            },
            Record::Order { commands } => {
                for word in commands.split_whitespace() {
                    own.order.push(word.parse().map_err(|_| "it has something other than ids")?);
                }
            }
        }
        Ok(())
    }

    fn add_program(&mut self, process: usize, line: Numbered<Origin>) -> Result<(), String> {
        let own = &mut self.processes[process];
        let place = match line.item {
            Origin::Source(part) => self.programs.insert_full(Program { parts: vec![part] }).0,
            Origin::Binary { binary } => match self.binaries.get(&binary) {
                Some(&place) => place,
                None => self.programs.insert_full(Program::default()).0,
            },
            Origin::Linked { parts: ids } => {
                let mut parts = IndexSet::new();
                for id in ids {
                    parts.extend(&self.programs[find(&own.programs, id, "program")?].parts);
                }
                let program = Program { parts: parts.into_iter().cloned().collect() };
                self.programs.insert_full(program).0
            }
        };
        own.programs.insert(line.id, place);
        Ok(())
    }

    fn add_command<T>(&mut self, process: usize, line: Counted<T>, wrap: fn(T) -> Action) -> Result<(), String> {
        let Counted { id, device, count, timed, nanoseconds, sampled: is_sampled, action } = line;
        let own = &mut self.processes[process];
        let device = device.map(|id| find(&own.devices, id, "device")).transpose()?;
        own.commands.insert(id, self.commands.len());
        self.commands.push(Command { action: wrap(action), device, count, timed, nanoseconds, is_sampled });
        Ok(())
    }

    fn finish(self, damage: Option<String>) -> Recording {
        let Reader { devices, programs, commands, processes, .. } = self;
        let finish_process = |own: ProcessIds| Process {
            order: own.order.iter().map_while(|id| own.commands.get(id).copied()).collect(),
            commands: own.commands.values().map(|&place| commands[place].count).fold(0, u64::saturating_add),
            program: own.program,
        };
        Recording {
            processes: processes.into_iter().map(finish_process).collect(),
            devices: devices.into_iter().collect(),
            programs: programs.into_iter().collect(),
            commands,
            damage,
        }
    }
}

fn find(places: &HashMap<usize, usize>, id: usize, what: &str) -> Result<usize, String> {
    places.get(&id).copied().ok_or_else(|| format!("no line before it has the {what} {id}"))
}
