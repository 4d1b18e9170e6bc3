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

struct Lane {
    session: Session,
    /// By step. A device builds only the steps that it runs, since it may be unable to build the others.
    kernels: FxHashMap<usize, Launchable>,
    spare: FxHashMap<Shape, Vec<Memory>>,
}

struct Performance<'a> {
    script: &'a Script,
    turns: &'a Turns,
    /// By version.
    host: &'a FxHashMap<usize, (Mutex<Vec<u8>>, Element)>,
    /// For each version, the devices that read it. The host counts as one more.
    readers: FxHashMap<usize, Vec<usize>>,
    /// Whether a new buffer is cleared, so that what no kernel writes compares equal.
    clears: bool,
}

/// The median seconds of each schedule.
pub fn perform(script: &Script, schedules: &[Turns]) -> Result<Vec<f64>, String> {
    let lane = |(lane, &device): (usize, &usize)| {
        let mut session = Session::open(device)?;
        let own_turns = schedules.iter().flatten().filter(|&&(_, own)| own == lane);
        let mut kernels = FxHashMap::default();
        for step in own_turns.map(|&(task, _)| script.tasks[task].step).unique() {
            kernels.insert(step, session.kernel(&script.steps[step].variant)?);
        }
        Ok::<_, String>(Lane { session, kernels, spare: FxHashMap::default() })
    };
    let (mut lanes, mut host): (Vec<_>, _) =
        (script.devices.iter().enumerate().map(lane).try_collect()?, FxHashMap::default());
    for task in &script.tasks {
        for (argument, [input, output]) in script.buffers(task) {
            let Argument::Memory { bytes, element, fill, .. } = argument else { continue };
            if let Some(input) = input.filter(|input| !host.contains_key(input)) {
                host.insert(input, (Mutex::new(contents::fill(*bytes, *element, fill, input as u64)?), *element));
            }
            host.extend(output.map(|output| (output, (Mutex::default(), *element))));
        }
    }
    let mut expected = None;
    let time = |turns: &Turns| {
        let reads = turns.iter().flat_map(|&(task, device)| {
            script.tasks[task].versions.iter().filter_map(move |[input, _]| Some(((*input)?, device)))
        });
        let readers = reads
            .chain(script.results.iter().map(|&result| (result, usize::MAX)))
            .into_group_map()
            .into_iter()
            .collect();
        let mut performance = Performance { script, turns, host: &host, readers, clears: true };
        performance.run(&mut lanes)?;
        let results = script
            .results
            .iter()
            .filter_map(|result| host.get(result))
            .map(|(bytes, element)| (lock(bytes).clone(), *element))
            .collect_vec();
        let mut pairs = expected.get_or_insert_with(|| results.clone()).iter().zip(&results);
        if pairs
            .any(|((expected, element), (found, _))| contents::first_difference(*element, expected, found).is_some())
        {
            return Err(
                "two schedules gave different results; a kernel may have a race, or depend on the order of its atomics"
                    .into(),
            );
        }
        performance.clears = false;
        let [seconds] = repeat(REPEAT_SECONDS, || performance.run(&mut lanes).map(|seconds| [seconds]))?;
        Ok(seconds.median())
    };
    schedules.iter().map(time).collect()
}

impl Script {
    /// For each of a task's buffers, the first argument that it is passed as.
    fn buffers<'a>(&'a self, task: &'a ScriptTask) -> impl Iterator<Item = (&'a Argument, [Option<usize>; 2])> {
        let step = &self.steps[task.step];
        let argument = |used| {
            step.uses
                .iter()
                .position(|own| *own == Some(used))
                .map_or(&Argument::Sampler, |index| &step.arguments[index])
        };
        task.versions.iter().enumerate().map(move |(used, versions)| (argument(used), *versions))
    }
}

impl Performance<'_> {
    fn run(&self, lanes: &mut [Lane]) -> Result<f64, String> {
        let done = vec![OnceLock::new(); self.script.tasks.len()];
        let start = Instant::now();
        std::thread::scope(|scope| {
            let done = &done;
            // A failure releases whoever waits.
            let run = move |(device, lane)| {
                scope.spawn(move || {
                    self.run_lane(device, lane, done).inspect_err(|_| done.iter().for_each(|done| _ = done.set(false)))
                })
            };
            let threads = lanes.iter_mut().enumerate().map(run).collect_vec();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn run_lane(
        &self,
        device: usize,
        Lane { session, kernels, spare }: &mut Lane,
        done: &[OnceLock<bool>],
    ) -> Result<(), String> {
        // By version: its memory here, and how many more tasks here read it.
        let mut present = FxHashMap::<usize, (Memory, usize)>::default();
        let readers = |version: usize| self.readers.get(&version).into_iter().flatten();
        let reads_here = |version: usize| readers(version).filter(|&&reader| reader == device).count();
        for &(index, _) in self.turns.iter().filter(|(_, own)| *own == device) {
            let task = &self.script.tasks[index];
            let mut held = Vec::new();
            if !task.after.iter().all(|&earlier| *done[earlier].wait()) {
                return Ok(());
            }
            for (argument, [input, output]) in self.script.buffers(task) {
                let &Argument::Memory { bytes, image, .. } = argument else {
                    return Err("a step lists a buffer that its kernel does not take".into());
                };
                let (memory, reads) = match input.and_then(|input| present.remove(&input)) {
                    Some(found) => found,
                    None => {
                        let mut memory = spare
                            .entry((bytes, image))
                            .or_default()
                            .pop()
                            .map_or_else(|| session.allocate(bytes, image), Ok)?;
                        match input {
                            Some(input) => {
                                _ = session.copy(
                                    &mut memory,
                                    &mut sized(lock(&self.host[&input].0), bytes),
                                    Collective::Broadcast,
                                )?
                            }
                            None if self.clears => {
                                _ = session.copy(&mut memory, &mut vec![0; bytes as usize], Collective::Broadcast)?
                            }
                            None => {}
                        }
                        (memory, input.map_or(1, reads_here))
                    }
                };
                held.push((
                    memory,
                    (bytes, image),
                    output.map_or((input, reads - 1), |output| (Some(output), reads_here(output))),
                    output,
                ));
            }
            let step = &self.script.steps[task.step];
            let kernel = kernels.get_mut(&task.step).expect("a lane has built each step that it has a turn at");
            session
                .bind(kernel, step.arguments.iter().zip(step.uses.iter().map(|used| used.map(|used| &held[used].0))))?;
            session.launch(kernel, &step.variant)?;
            for (mut memory, shape, (version, reads), output) in held {
                if let Some(output) = output.filter(|&output| readers(output).any(|&reader| reader != device)) {
                    session.copy(&mut memory, &mut sized(lock(&self.host[&output].0), shape.0), Collective::Gather)?;
                }
                match version.filter(|_| reads > 0) {
                    Some(version) => _ = present.insert(version, (memory, reads)),
                    None => spare.entry(shape).or_default().push(memory),
                }
            }
            let _ = done[index].set(true);
        }
        Ok(())
    }
}

fn lock(bytes: &Mutex<Vec<u8>>) -> MutexGuard<'_, Vec<u8>> {
    bytes.lock().unwrap_or_else(PoisonError::into_inner)
}

fn sized(mut contents: MutexGuard<Vec<u8>>, bytes: u64) -> MutexGuard<Vec<u8>> {
    contents.resize(bytes as usize, 0);
    contents
}
