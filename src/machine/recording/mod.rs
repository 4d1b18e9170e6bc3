//! What a program launched and copied: starting the recorder, and reading what it wrote.
//!
//! The recorder itself is in `recorder/`, and `docs/recording-format.md` describes the file.

mod commands;
mod programs;
mod reader;
mod start;

use serde::Deserialize;

pub use self::commands::{Action, Argument, Command, How, Memory, Movement, RecordedCopy, RecordedLaunch, Sample};
pub use self::programs::{Part, Program};
pub use self::reader::{is_recording, starts_as_recording};
pub use self::start::{RecorderSettings, run_recorded};

/// The first line of a recording holds these two.
const FORMAT_NAME: &str = "kerncast recording";
const FORMAT_VERSION: u32 = 1;

/// Commands refer to programs, devices and processes by their places here.
#[derive(Debug, Default)]
pub struct Recording {
    pub processes: Vec<Process>,
    pub devices: Vec<RecordedDevice>,
    /// One that several processes built stands here once.
    pub programs: Vec<Program>,
    pub commands: Vec<Command>,
    /// Why the rest of the file was left unread.
    pub damage: Option<String>,
}

#[derive(Debug)]
pub struct Process {
    /// The path of its executable.
    pub program: String,
    /// Its first commands, as it gave them. Of later ones there are only the counts.
    pub order: Vec<usize>,
    /// How many commands it gave in all.
    pub commands: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct RecordedDevice {
    pub name: String,
    pub driver: String,
    /// `cpu` or `gpu`. Other devices have none.
    pub kind: Option<String>,
}

impl Recording {
    /// Each different launch, with its place among the commands.
    pub fn launches(&self) -> impl Iterator<Item = (usize, &Command, &RecordedLaunch)> {
        self.commands.iter().enumerate().filter_map(|(index, command)| match &command.action {
            Action::Launch(launch) if command.count > 0 => Some((index, command, launch)),
            _ => None,
        })
    }
}

impl RecordedDevice {
    pub fn is_cpu(&self) -> bool {
        self.kind.as_deref() == Some("cpu")
    }
}

impl Process {
    pub fn is_wholly_ordered(&self) -> bool {
        self.order.len() as u64 >= self.commands
    }
}
