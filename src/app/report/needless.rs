//! Finds the copies that a program could do without, by following its commands in order.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::app::recorded::AnalysedRecording;
use crate::hardware::Direction;
use crate::machine::recording::{Action, How, Memory, Movement, Process, RecordedCopy, RecordedLaunch, Recording};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Waste {
    /// The device has this data already.
    SentAgain,
    /// The host has this data already.
    FetchedAgain,
    /// It came from the device just before, and could have stayed there.
    RoundTrip,
    /// Nothing has been put into the buffer yet.
    FetchedEmpty,
    /// It is replaced or freed before anything uses it.
    NeverUsed,
}

/// Copies that are needless for one reason.
pub struct Needless {
    pub waste: Waste,
    /// The kernel that had the buffer last, and the name of its parameter.
    pub user: Option<(usize, String)>,
    pub count: f64,
    pub bytes: f64,
    pub seconds: f64,
}

/// How often each command is needless, by the reason and the user of its buffer.
pub(super) type Wasted = IndexMap<(Waste, Option<(usize, String)>), IndexMap<usize, f64>>;

/// One process's way through its ordered commands.
struct Replay<'a> {
    recorded: &'a AnalysedRecording,
    buffers: HashMap<u32, BufferState>,
    found: Vec<Found>,
}

struct Found {
    command: usize,
    waste: Waste,
    user: Option<(usize, String)>,
}

#[derive(Default)]
struct BufferState {
    /// The device may have written it since data last went between it and the host.
    is_changed: bool,
    /// It was made without contents, and nothing can have written it.
    is_empty: bool,
    /// The last upload, while nothing has used it.
    unused_upload: Option<(usize, Memory)>,
    /// A kernel can reach shared virtual memory through a pointer in any other.
    is_shared: bool,
    user: Option<(usize, String)>,
}

/// Beyond the ordered commands, a copy is taken to be needless as often as among them.
pub(super) fn find(recorded: &AnalysedRecording) -> Wasted {
    let mut wasted = Wasted::new();
    for process in &recorded.recording.processes {
        let turns = process.order.iter().counts();
        for Found { command, waste, user } in Replay::of(recorded, process) {
            let count = recorded.recording.commands[command].count as f64 / turns[&command] as f64;
            *wasted.entry((waste, user)).or_default().entry(command).or_default() += count;
        }
    }
    wasted
}

/// With their times on a device, the costliest first. Those that cost nothing there are left out.
pub(super) fn priced(wasted: &Wasted, recording: &Recording, command_seconds: &[f64]) -> Vec<Needless> {
    let mut priced = Vec::new();
    for ((waste, user), counts) in wasted {
        let mut needless = Needless { waste: *waste, user: user.clone(), count: 0.0, bytes: 0.0, seconds: 0.0 };
        for (&command, count) in counts {
            let Action::Copy(copy) = &recording.commands[command].action else { continue };
            needless.count += count;
            needless.bytes += count * copy.bytes() as f64;
            needless.seconds += count * command_seconds[command];
        }
        priced.push(needless);
    }
    priced.retain(|needless| needless.seconds > 0.0);
    priced.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    priced
}

impl<'a> Replay<'a> {
    fn of(recorded: &'a AnalysedRecording, process: &Process) -> Vec<Found> {
        let mut replay = Replay { recorded, buffers: HashMap::new(), found: Vec::new() };
        for &command in &process.order {
            match &recorded.recording.commands[command].action {
                Action::Launch(launch) => replay.launch(command, launch),
                Action::Copy(copy) => replay.copy(command, copy),
            }
        }
        if process.is_wholly_ordered() && recorded.recording.damage.is_none() {
            for buffer in replay.buffers.keys().copied().sorted().collect_vec() {
                replay.lose_upload(buffer);
            }
        }
        // A sample says nothing of the buffers that the commands after it used.
        let commands = &recorded.recording.commands;
        if process.order.iter().any(|&command| commands[command].is_sampled) {
            replay.found.retain(|found| found.waste == Waste::RoundTrip && !commands[found.command].is_sampled);
        }
        replay.found
    }

    fn launch(&mut self, command: usize, launch: &RecordedLaunch) {
        let kernel = self.recorded.kernel_of(command);
        let summary =
            kernel.and_then(|kernel| self.recorded.kernels[kernel].code.as_ref().ok()).map(|code| code.summary());
        for (index, argument) in launch.arguments.iter().enumerate() {
            let Some(memory) = argument.memory else { continue };
            let state = self.buffers.entry(memory.buffer).or_default();
            state.unused_upload = None;
            if summary.is_none_or(|summary| summary.may_write(index)) {
                state.is_changed = true;
                state.is_empty = false;
            }
            let parameter = summary.and_then(|summary| summary.parameters.get(index));
            state.user = kernel.zip(parameter.map(|parameter| parameter.name.clone()));
        }
    }

    fn copy(&mut self, command: usize, copy: &RecordedCopy) {
        if let Some(from) = copy.from {
            self.buffers.entry(from.buffer).or_default().unused_upload = None;
        }
        let Some(memory) = copy.to.or(copy.from) else { return };
        let state = self.buffers.entry(memory.buffer).or_default();
        let is_known = copy.same_data && !state.is_changed && !state.is_shared;
        let user = state.user.clone();
        // A rectangle is noted as if it lay at the start, so only a plain copy shows what it covers.
        let covers = |(_, earlier): (usize, Memory)| {
            !copy.is_region && memory.offset <= earlier.offset && earlier.end() <= memory.end()
        };
        if copy.creates_buffer() || copy.to.is_some() && !is_known && state.unused_upload.is_some_and(covers) {
            self.lose_upload(memory.buffer);
        }

        let state = self.buffers.entry(memory.buffer).or_default();
        if copy.creates_buffer() {
            state.is_shared = copy.how == How::AllocateShared;
            state.user = None;
        }
        if copy.to.is_some() {
            state.is_empty = copy.how == How::Create;
        }
        match copy.movement() {
            Some(Movement::Across(Direction::FromDevice)) if state.is_empty => {
                self.found.push(Found { command, waste: Waste::FetchedEmpty, user });
            }
            Some(Movement::Across(Direction::ToDevice)) if copy.is_returned && !is_known => {
                state.is_changed = false;
                self.found.push(Found { command, waste: Waste::RoundTrip, user });
            }
            Some(Movement::Across(direction)) if is_known => {
                let waste = if direction == Direction::ToDevice { Waste::SentAgain } else { Waste::FetchedAgain };
                self.found.push(Found { command, waste, user });
            }
            Some(Movement::Across(direction)) => {
                state.is_changed = false;
                let is_plain_upload =
                    direction == Direction::ToDevice && matches!(copy.how, How::Write | How::CreateCopy);
                state.unused_upload = (is_plain_upload && !copy.is_region).then_some((command, memory));
            }
            Some(Movement::WithinDevice) => state.is_changed = true,
            None => {}
        }
    }

    fn lose_upload(&mut self, buffer: u32) {
        let state = self.buffers.entry(buffer).or_default();
        if let Some((command, _)) = state.unused_upload.take().filter(|_| !state.is_shared) {
            self.found.push(Found { command, waste: Waste::NeverUsed, user: state.user.clone() });
        }
    }
}
