//! Runs a whole schedule, with a thread for each device. Data goes from one device to another through the host.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::contents;
use super::job::{Argument, Collective, Element, Variant};
use super::opencl::{Launchable, Memory, Session};
use super::timing::repeat;

const REPEAT_SECONDS: f64 = 1.0;
/// The number that stands for the host among the readers of a version.
const HOST: usize = usize::MAX;

#[derive(Serialize, Deserialize)]
pub struct Script {
    pub devices: Vec<usize>,
    pub steps: Vec<ScriptStep>,
    pub tasks: Vec<ScriptTask>,
    /// The versions that must end on the host. Every schedule must leave the same in them.
    pub results: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ScriptStep {
    pub variant: Variant,
    pub arguments: Vec<Argument>,
    /// For each argument that has memory, which of a task's `versions` it is.
    pub uses: Vec<Option<usize>>,
}

#[derive(Serialize, Deserialize)]
pub struct ScriptTask {
    pub step: usize,
    pub after: Vec<usize>,
    /// For each of its buffers, the version that it takes and the one that it leaves.
    pub versions: Vec<[Option<usize>; 2]>,
}

/// Each task with its device, in the order of their starts.
pub type Turns = Vec<(usize, usize)>;

/// A buffer's bytes, and its sides if it is an image.
type Shape = (u64, Option<[u64; 2]>);

/// One device, and what it keeps from one run to the next.
struct Lane {
    session: Session,
    /// The kernel of each step. A device builds only the steps that it runs, since it may be unable to build the others.
    kernels: FxHashMap<usize, Launchable>,
    spare: FxHashMap<Shape, Vec<Memory>>,
}

/// The host's copy of one version of a buffer.
struct HostBuffer {
    contents: Mutex<Vec<u8>>,
    element: Element,
}

/// Memory on a device, and the version of a buffer that it holds.
struct Resident {
    memory: Memory,
    shape: Shape,
    version: Option<usize>,
    /// How many more tasks on this device read that version.
    reads_left: usize,
}

/// One schedule, ready to run.
struct Performance<'a> {
    script: &'a Script,
    turns: &'a Turns,
    host: &'a FxHashMap<usize, HostBuffer>,
    /// For each version, the device of each task that reads it, and [`HOST`] if it is a result.
    readers: FxHashMap<usize, Vec<usize>>,
    /// Whether a new buffer is cleared, so that what no kernel writes compares equal.
    clears: bool,
}

/// The median seconds of each schedule.
pub fn perform(script: &Script, schedules: &[Turns]) -> Result<Vec<f64>, String> {
    let lanes = (0..script.devices.len()).map(|device| Lane::open(script, schedules, device));
    let mut lanes: Vec<Lane> = lanes.try_collect()?;
    let host = script.host_buffers()?;
    let mut first_results = None;
    let mut medians = Vec::new();
    for turns in schedules {
        let mut performance = Performance { script, turns, host: &host, readers: script.readers(turns), clears: true };
        performance.run(&mut lanes)?;
        let results = script.results.iter().filter_map(|result| host.get(result)).collect_vec();
        let expected: &Vec<Vec<u8>> =
            first_results.get_or_insert_with(|| results.iter().map(|result| result.lock().clone()).collect());
        if results.iter().zip(expected).any(|(result, expected)| result.differs_from(expected)) {
            return Err(
                "two schedules gave different results; a kernel may have a race, or depend on the order of its atomics"
                    .into(),
            );
        }
        performance.clears = false;
        let [seconds] = repeat(REPEAT_SECONDS, || performance.run(&mut lanes).map(|seconds| [seconds]))?;
        medians.push(seconds.median());
    }
    Ok(medians)
}

impl Script {
    /// For each of a task's buffers, the first argument that it is passed as.
    fn buffers<'a>(&'a self, task: &'a ScriptTask) -> impl Iterator<Item = (&'a Argument, [Option<usize>; 2])> {
        let step = &self.steps[task.step];
        task.versions.iter().enumerate().map(|(buffer, versions)| {
            let index = step.uses.iter().position(|&used| used == Some(buffer));
            (index.map_or(&Argument::Sampler, |index| &step.arguments[index]), *versions)
        })
    }

    /// A buffer for each version. Those that no task writes are filled.
    fn host_buffers(&self) -> Result<FxHashMap<usize, HostBuffer>, String> {
        let mut host = FxHashMap::default();
        for (argument, [input, output]) in self.tasks.iter().flat_map(|task| self.buffers(task)) {
            let &Argument::Memory { bytes, element, ref fill, .. } = argument else { continue };
            if let Some(input) = input.filter(|input| !host.contains_key(input)) {
                let contents = contents::fill(bytes, element, fill, input as u64)?;
                host.insert(input, HostBuffer { contents: Mutex::new(contents), element });
            }
            if let Some(output) = output {
                host.insert(output, HostBuffer { contents: Mutex::default(), element });
            }
        }
        Ok(host)
    }

    fn readers(&self, turns: &Turns) -> FxHashMap<usize, Vec<usize>> {
        let mut readers = FxHashMap::<usize, Vec<usize>>::default();
        for &(task, device) in turns {
            for input in self.tasks[task].versions.iter().filter_map(|&[input, _]| input) {
                readers.entry(input).or_default().push(device);
            }
        }
        for &result in &self.results {
            readers.entry(result).or_default().push(HOST);
        }
        readers
    }
}

/// The tasks that one of the script's devices runs, in order.
fn tasks_on(device: usize, turns: &Turns) -> impl Iterator<Item = usize> {
    turns.iter().filter(move |&&(_, placed_on)| placed_on == device).map(|&(task, _)| task)
}

impl Lane {
    fn open(script: &Script, schedules: &[Turns], device: usize) -> Result<Lane, String> {
        let mut session = Session::open(script.devices[device])?;
        let tasks = schedules.iter().flat_map(|turns| tasks_on(device, turns));
        let mut kernels = FxHashMap::default();
        for step in tasks.map(|task| script.tasks[task].step).unique() {
            kernels.insert(step, session.kernel(&script.steps[step].variant)?);
        }
        Ok(Lane { session, kernels, spare: FxHashMap::default() })
    }

    fn spare_or_new_memory(&mut self, shape: Shape) -> Result<Memory, String> {
        let (bytes, image) = shape;
        match self.spare.get_mut(&shape).and_then(Vec::pop) {
            Some(memory) => Ok(memory),
            None => self.session.allocate(bytes, image),
        }
    }

    fn launch(&mut self, script: &Script, task: &ScriptTask, buffers: &[Resident]) -> Result<(), String> {
        let step = &script.steps[task.step];
        let kernel = self.kernels.get_mut(&task.step).expect("a lane has built each step that it has a turn at");
        let memory = step.uses.iter().map(|used| used.map(|buffer| &buffers[buffer].memory));
        self.session.bind(kernel, step.arguments.iter().zip(memory))?;
        self.session.launch(kernel, &step.variant)?;
        Ok(())
    }
}

impl Performance<'_> {
    fn run(&self, lanes: &mut [Lane]) -> Result<f64, String> {
        // Each task sets whether it has succeeded, and those that come after it wait for that.
        let succeeded = &vec![OnceLock::new(); self.script.tasks.len()];
        let start = Instant::now();
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for (device, lane) in lanes.iter_mut().enumerate() {
                threads.push(scope.spawn(move || {
                    self.run_lane(device, lane, succeeded).inspect_err(|_| release_waiting_lanes(succeeded))
                }));
            }
            for thread in threads {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            Ok::<_, String>(())
        })?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn run_lane(&self, device: usize, lane: &mut Lane, succeeded: &[OnceLock<bool>]) -> Result<(), String> {
        let mut by_version = FxHashMap::<usize, Resident>::default();
        for index in tasks_on(device, self.turns) {
            let task = &self.script.tasks[index];
            if !task.after.iter().all(|&earlier| *succeeded[earlier].wait()) {
                return Ok(());
            }
            let mut buffers = Vec::new();
            for (argument, [input, _]) in self.script.buffers(task) {
                let resident = match input.and_then(|input| by_version.remove(&input)) {
                    Some(resident) => resident,
                    None => self.bring(device, lane, argument, input)?,
                };
                buffers.push(resident);
            }
            lane.launch(self.script, task, &buffers)?;
            for (mut buffer, &[_, output]) in buffers.into_iter().zip(&task.versions) {
                match output {
                    Some(output) => self.publish(device, lane, &mut buffer, output)?,
                    None => buffer.reads_left -= 1,
                }
                if let Some(version) = buffer.version.filter(|_| buffer.reads_left > 0) {
                    by_version.insert(version, buffer);
                } else {
                    lane.spare.entry(buffer.shape).or_default().push(buffer.memory);
                }
            }
            _ = succeeded[index].set(true);
        }
        Ok(())
    }

    /// Gives an argument memory on a device, and copies the version that it takes from the host.
    fn bring(
        &self,
        device: usize,
        lane: &mut Lane,
        argument: &Argument,
        version: Option<usize>,
    ) -> Result<Resident, String> {
        let &Argument::Memory { bytes, image, .. } = argument else {
            return Err("a step lists a buffer that its kernel does not take".into());
        };
        let shape = (bytes, image);
        let mut memory = lane.spare_or_new_memory(shape)?;
        if let Some(version) = version {
            lane.session.copy(&mut memory, &mut self.host[&version].resized(bytes), Collective::Broadcast)?;
        } else if self.clears {
            lane.session.copy(&mut memory, &mut vec![0; bytes as usize], Collective::Broadcast)?;
        }
        let reads_left = version.map_or(1, |version| self.reads_on(device, version));
        Ok(Resident { memory, shape, version, reads_left })
    }

    /// Notes that a task has left a new version in a buffer. The host gets a copy if it is read elsewhere.
    fn publish(&self, device: usize, lane: &Lane, buffer: &mut Resident, version: usize) -> Result<(), String> {
        buffer.version = Some(version);
        buffer.reads_left = self.reads_on(device, version);
        if self.readers_of(version).iter().any(|&reader| reader != device) {
            let (bytes, _) = buffer.shape;
            lane.session.copy(&mut buffer.memory, &mut self.host[&version].resized(bytes), Collective::Gather)?;
        }
        Ok(())
    }

    fn readers_of(&self, version: usize) -> &[usize] {
        self.readers.get(&version).map_or(&[], Vec::as_slice)
    }

    fn reads_on(&self, device: usize, version: usize) -> usize {
        self.readers_of(version).iter().filter(|&&reader| reader == device).count()
    }
}

/// Marks every task that has not ended as failed.
fn release_waiting_lanes(succeeded: &[OnceLock<bool>]) {
    for task in succeeded {
        _ = task.set(false);
    }
}

impl HostBuffer {
    fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn differs_from(&self, expected: &[u8]) -> bool {
        contents::first_difference(self.element, expected, &self.lock()).is_some()
    }

    fn resized(&self, bytes: u64) -> MutexGuard<'_, Vec<u8>> {
        let mut contents = self.lock();
        contents.resize(bytes as usize, 0);
        contents
    }
}
