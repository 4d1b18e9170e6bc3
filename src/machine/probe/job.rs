//! What the probe is asked, and what it answers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::script::{Script, Turns};

#[derive(Serialize, Deserialize)]
pub enum Job {
    Devices,
    Open { device: usize },
    MostGroupItems { device: usize, variant: Variant },
    Macros { device: usize, names: Vec<String>, options: String },
    Run(Box<Run>),
    Perform(Script, Vec<Turns>),
    Copy { devices: Vec<usize>, direction: Collective, bytes: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Collective {
    /// From the host to each device.
    Broadcast,
    /// From each device to the host.
    Gather,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub device: usize,
    pub variant: Variant,
    /// A kernel whose output this one's must match.
    pub reference: Option<Reference>,
    /// Atomics may hand out places in any order, so the same values in other places match too.
    pub in_any_order: bool,
    pub arguments: Vec<Argument>,
    pub seed: u64,
    /// Repeating stops after about this long, stable or not. With zero, only the warm-up runs.
    pub most_seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub variant: Variant,
    /// Its values and its local memory may differ from the run's, and its buffers are the run's own.
    pub arguments: Vec<Argument>,
}

/// A kernel and its launch sizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub source: String,
    pub options: String,
    pub kernel: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    Value(Vec<u8>),
    Local(u64),
    Sampler,
    /// With `image`, it holds that many pixels across and down, each of four floats.
    Memory {
        name: String,
        bytes: u64,
        element: Element,
        fill: Fill,
        read: bool,
        written: bool,
        image: Option<[u64; 2]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    Half,
    Float,
    Double,
    /// An integer of this many bytes.
    Integer(u8),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fill {
    /// Floats from 0.5 to 1, or integers from 0 to below this.
    Random(u64),
    /// Integers that rise from 0 to this.
    Offsets(u64),
    Zero,
    File(PathBuf),
}

/// The times of a run, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median of the kernel alone, by the device's clock.
    pub kernel: f64,
    /// The median from enqueueing it to its end, by the host's.
    pub launched: f64,
    /// The copies of what it reads to the device, and of what it writes back.
    pub copies: f64,
    /// The distance between the quartiles of `kernel`, over its median.
    pub spread: f64,
    pub runs: u32,
}

impl Timing {
    /// From enqueueing to the end, with the copies unless the data is resident.
    pub fn in_all(&self, resident: bool) -> f64 {
        self.launched + if resident { 0.0 } else { self.copies }
    }
}
