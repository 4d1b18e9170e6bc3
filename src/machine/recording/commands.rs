//! One launch or copy of a recording, with the number of its repeats.

use serde::{Deserialize, Deserializer};

use crate::hardware::Direction;
use crate::launch::Launch;
use crate::workload::{Distribution, GLOBAL_OFFSETS, Passed, Summary};

#[derive(Debug)]
pub struct Command {
    pub action: Action,
    pub device: Option<usize>,
    pub count: u64,
    /// How many of them the device timed, and the sum of those times.
    pub timed: u64,
    pub nanoseconds: u64,
    /// It also stands for commands after it that differed from it, and were too many to write.
    pub is_sampled: bool,
}

#[derive(Debug)]
pub enum Action {
    Launch(RecordedLaunch),
    Copy(RecordedCopy),
}

#[derive(Debug, Deserialize)]
pub struct RecordedLaunch {
    pub kernel: String,
    pub program: Option<usize>,
    pub global: Vec<u64>,
    /// It is empty where the driver chose.
    pub local: Vec<u64>,
    #[serde(default)]
    pub offset: Vec<u64>,
    pub arguments: Vec<Argument>,
    #[serde(skip)]
    pub samples: Vec<Sample>,
}

/// It has none of these where it was set in a way that the recorder does not watch.
#[derive(Debug, Deserialize)]
pub struct Argument {
    #[serde(default, deserialize_with = "from_hexadecimal")]
    pub value: Vec<u8>,
    /// The bytes of local memory. A null buffer is set in the same way.
    pub local: Option<u64>,
    pub memory: Option<Memory>,
}

/// A stretch of a buffer, of an image or of shared virtual memory.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Memory {
    /// A number is given again once its buffer has been freed.
    pub buffer: u32,
    #[serde(default)]
    pub offset: u64,
    pub bytes: u64,
    pub image: Option<[u64; 3]>,
}

/// What one buffer held when a launch started.
#[derive(Debug, Deserialize)]
pub struct Sample {
    pub argument: usize,
    /// How many launches of the kernel it stands for.
    pub weight: u64,
    pub widths: Vec<Distribution>,
}

/// A side that is missing is the host's.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct RecordedCopy {
    pub how: How,
    pub from: Option<Memory>,
    pub to: Option<Memory>,
    /// It is of a rectangle or an image, whose place is not known.
    #[serde(default, rename = "region")]
    pub is_region: bool,
    /// The data equals what last went between the host and this place.
    #[serde(default)]
    pub same_data: bool,
    /// The host sends what it has just read, from whichever buffer.
    #[serde(default, rename = "returned")]
    pub is_returned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum How {
    Create,
    /// With `CL_MEM_COPY_HOST_PTR`.
    CreateCopy,
    /// With `CL_MEM_USE_HOST_PTR`.
    CreateInPlace,
    AllocateShared,
    Read,
    Write,
    Map,
    Unmap,
    Copy,
    Fill,
}

/// Where the data of a copy goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Across(Direction),
    WithinDevice,
}

impl Command {
    /// The mean time of one, by the device's own clock.
    pub fn measured_seconds(&self) -> Option<f64> {
        (self.timed > 0).then(|| self.nanoseconds as f64 * 1e-9 / self.timed as f64)
    }
}

impl RecordedLaunch {
    /// As a launch of the kernel that has this summary, whose data is in place.
    pub fn to_launch(&self, summary: &Summary) -> Launch {
        let passed = self.arguments.iter().map(|argument| match (argument.local, argument.memory) {
            (Some(bytes), _) => Passed::Local(bytes),
            (_, Some(Memory { image: Some(sides), .. })) => Passed::Image(sides),
            _ => Passed::Bytes(&argument.value),
        });
        let mut launch = summary.launch_with(passed);
        for (dimension, name) in GLOBAL_OFFSETS.into_iter().enumerate() {
            if summary.has_argument(name) {
                let offset = self.offset.get(dimension).copied().unwrap_or(0);
                launch.args.insert(name.to_owned(), offset);
            }
        }
        // Since OpenCL 2.0, a group may be larger than the launch.
        let local = self.local.iter().zip(&self.global).map(|(&local, &global)| local.min(global)).collect();
        Launch { global: self.global.clone(), local, resident: Some(true), ..launch }
    }

    pub fn has_offset(&self) -> bool {
        self.offset.iter().any(|&offset| offset > 0)
    }

    /// The memory that was passed for one of the summary's buffers.
    pub fn memory_of(&self, summary: &Summary, buffer: usize) -> Option<Memory> {
        self.arguments.get(summary.parameter_of(buffer)?)?.memory
    }
}

impl RecordedCopy {
    /// A new buffer without contents moves nothing, and so does a map whose data is only written or only read.
    pub fn movement(&self) -> Option<Movement> {
        match (self.how, self.from, self.to) {
            (How::Create | How::AllocateShared, ..) | (_, None, None) => None,
            (How::Fill, ..) | (_, Some(_), Some(_)) => Some(Movement::WithinDevice),
            (_, None, Some(_)) => Some(Movement::Across(Direction::ToDevice)),
            (_, Some(_), None) => Some(Movement::Across(Direction::FromDevice)),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.to.or(self.from).map_or(0, |memory| memory.bytes)
    }

    pub fn creates_buffer(&self) -> bool {
        matches!(self.how, How::Create | How::CreateCopy | How::CreateInPlace | How::AllocateShared)
    }
}

impl Memory {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.bytes)
    }
}

fn from_hexadecimal<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    hex::decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
