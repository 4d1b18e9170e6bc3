//! From steps that read and write buffers, in the order of a program, to tasks and their dependencies.
//!
//! Each write makes a new version of its buffer. A step waits for the versions that it reads, and a
//! write waits for whatever still uses the old one. Only a later repeat that overwrites a buffer whole
//! does not wait: it takes another copy of the buffer, so that repeats can overlap.

use super::problem::{Data, DataId, Device, HOST, MemoryId, Need, Network, Origin, PlanError, Problem, Task, TaskId};
use super::room::{Output, Storage};
use crate::hardware::{Collectives, Link};

#[derive(Clone, Debug)]
pub struct Dataflow {
    pub devices: Vec<Device>,
    /// For each memory after the host's.
    pub memories: Vec<DeviceMemory>,
    /// How the links slow each other down. Without it, they do not.
    pub collectives: Option<Collectives>,
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    /// In words, where each step cannot run.
    pub ruled_out: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct DeviceMemory {
    pub link: Link,
    /// In bytes. Every step fits by itself wherever it may run, and so do the buffers that start there.
    pub capacity: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Buffer {
    pub name: String,
    pub bytes: f64,
    /// What it takes of a device's memory. This leaves out whatever part of its size is a guess.
    pub known_bytes: u64,
    /// Without one, it starts on the host if it is read before it is written.
    pub start: Option<MemoryId>,
    /// Without a word on it, whatever is written and never read goes to the host.
    pub ends_on_host: Option<bool>,
    /// It starts and ends anew in each repeat.
    pub is_streamed: bool,
    /// The host makes its first contents from this step's results. The steps that use it must come after that one.
    pub reply_to: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    pub seconds: Vec<f64>,
    /// One for each of its buffers.
    pub uses: Vec<Use>,
    pub after: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub buffer: usize,
    pub reads: bool,
    pub writes: bool,
    /// It writes every byte, so the old contents need not be moved.
    pub overwrites: bool,
}

pub struct Unrolled {
    /// Its tasks are the steps of the first repeat, and then those of the next.
    pub problem: Problem,
    /// For each task and each of its step's uses, the version that it takes and the one that it leaves.
    pub versions: Vec<Vec<[Option<DataId>; 2]>>,
}

/// A buffer's present version.
#[derive(Clone, Default)]
struct Current {
    data: Option<DataId>,
    /// Its writer and its readers.
    users: Vec<TaskId>,
}

/// The tasks and the data so far.
struct Unroller<'a> {
    dataflow: &'a Dataflow,
    tasks: Vec<Task>,
    data: Vec<Data>,
    storage: Storage,
    /// For each task.
    replies: Vec<Vec<DataId>>,
    versions: Vec<Vec<[Option<DataId>; 2]>>,
    /// For each buffer.
    currents: Vec<Current>,
    /// The first task of the repeat that is being added.
    first_task: TaskId,
}

impl Dataflow {
    pub fn unroll(&self, repeats: usize) -> Result<Unrolled, PlanError> {
        let dependencies: usize = self.steps.iter().map(|step| 2 * step.uses.len() + step.after.len()).sum();
        Problem::check_size(
            self.steps.len().saturating_mul(repeats),
            dependencies.saturating_mul(repeats),
            self.devices.len(),
        )?;
        let mut unroller = Unroller::new(self);
        for repeat in 0..repeats {
            unroller.first_task = unroller.tasks.len();
            let suffix = if repeats > 1 { format!("#{}", repeat + 1) } else { String::new() };
            for step in &self.steps {
                unroller.add_task(step, &suffix);
            }
            for (index, buffer) in self.buffers.iter().enumerate() {
                if buffer.is_streamed || repeat + 1 == repeats {
                    unroller.end_buffer(index);
                }
            }
        }
        let Unroller { tasks, data, storage, replies, versions, .. } = unroller;
        let network = Network::Star(self.memories.iter().map(|memory| memory.link.clone()).collect());
        let problem = Problem::new(self.devices.clone(), network, tasks, data)?;
        let problem = Problem { storage, collectives: self.collectives.clone(), replies, ..problem };
        Ok(Unrolled { problem, versions })
    }
}

impl<'a> Unroller<'a> {
    fn new(dataflow: &'a Dataflow) -> Self {
        let of_devices = dataflow.memories.iter().map(|memory| memory.capacity);
        Unroller {
            dataflow,
            tasks: Vec::new(),
            data: Vec::new(),
            storage: Storage { capacities: [None].into_iter().chain(of_devices).collect(), ..Storage::default() },
            replies: Vec::new(),
            versions: Vec::new(),
            currents: vec![Current::default(); dataflow.buffers.len()],
            first_task: 0,
        }
    }

    fn add_task(&mut self, step: &Step, suffix: &str) {
        let mut needs: Vec<Need> = step.after.iter().map(|earlier| follow(self.first_task + earlier)).collect();
        let versions: Vec<_> = step.uses.iter().map(|used| self.add_use(used, &mut needs)).collect();
        let outputs = versions.iter().filter_map(|&[input, output]| Some(Output { data: output?, replaces: input }));
        self.storage.outputs.push(outputs.collect());
        self.replies.push(Vec::new());
        self.versions.push(versions);
        self.tasks.push(Task { name: format!("{}{suffix}", step.name), seconds: step.seconds.clone(), needs });
    }

    /// Gives the version that the next task takes, and the one that it leaves.
    fn add_use(&mut self, used: &Use, needs: &mut Vec<Need>) -> [Option<DataId>; 2] {
        let task = self.tasks.len();
        let buffer = &self.dataflow.buffers[used.buffer];
        let mut current = std::mem::take(&mut self.currents[used.buffer]);
        let has_contents = current.data.is_some() || buffer.start.is_some();
        let mut input = None;
        if used.reads || used.writes && !used.overwrites && has_contents {
            let data = current.data.unwrap_or_else(|| self.add_first_version(buffer, None));
            let writer = if let Origin::Task(writer) = self.data[data].origin { Some(writer) } else { None };
            needs.push(Need { task: writer, data: Some(data), delay: 0.0 });
            self.data[data].destination = None;
            input = Some(data);
        }
        let mut output = None;
        if used.writes {
            let hinders = |&user: &TaskId| input.is_some() || user >= self.first_task;
            needs.extend(current.users.drain(..).filter(hinders).map(follow));
            let destination = (buffer.ends_on_host != Some(false)).then_some(HOST);
            output = Some(self.add_version(buffer, Origin::Task(task), destination));
        }
        current.users.push(task);
        current.data = output.or(input).or(current.data);
        self.currents[used.buffer] = current;
        [input, output]
    }

    fn end_buffer(&mut self, index: usize) {
        let buffer = &self.dataflow.buffers[index];
        let last = std::mem::take(&mut self.currents[index]).data;
        if buffer.ends_on_host != Some(true) {
            return;
        }
        if let Some(last) = last {
            self.data[last].destination = Some(HOST);
        } else if buffer.start.is_some() {
            self.add_first_version(buffer, Some(HOST));
        }
    }

    /// What a buffer holds before any step writes it. A later repeat's takes its room only when it is needed.
    fn add_first_version(&mut self, buffer: &Buffer, destination: Option<MemoryId>) -> DataId {
        let memory = buffer.start.unwrap_or(HOST);
        let data = self.add_version(buffer, Origin::Memory(memory), destination);
        if memory != HOST && (self.first_task == 0 || !buffer.is_streamed) {
            self.storage.present.push((data, memory));
        }
        if let Some(step) = buffer.reply_to {
            self.replies[self.first_task + step].push(data);
        }
        data
    }

    fn add_version(&mut self, buffer: &Buffer, origin: Origin, destination: Option<MemoryId>) -> DataId {
        self.data.push(Data { name: buffer.name.clone(), bytes: buffer.bytes, origin, destination });
        self.storage.sizes.push(buffer.known_bytes);
        self.data.len() - 1
    }
}

fn follow(earlier: TaskId) -> Need {
    Need { task: Some(earlier), data: None, delay: 0.0 }
}
