//! The probe's child process: it loads the driver, and does one job after another.

use std::collections::BTreeMap;
use std::io;
use std::time::Instant;

use rustix::process::{Resource, Signal, set_parent_process_death_signal};

use super::contents;
use super::job::{Argument, Collective, Job, Reference, Run, Timing, Variant};
use super::listing::list_devices;
use super::opencl::{self, Memory, Session, Sessions};
use super::timing::repeat;
use crate::system::process::{Alarm, Channel, set_limit};

/// The one argument with which the program is started as the probe.
pub const PROBE_COMMAND: &str = "probe";
const COPY_SECONDS: f64 = 0.15;

/// Serves the socket on standard input until the parent closes it.
pub fn run_probe() -> io::Result<()> {
    let mut parent = Channel::to_parent()?;
    let mut bench = Bench::default();
    set_limit(Resource::Core, 0);
    // No kernel may run on without the parent.
    set_parent_process_death_signal(Some(Signal::TERM))?;
    while let Ok((seconds, job)) = parent.receive::<(u32, Job)>() {
        let _alarm = Alarm::after(seconds);
        match job {
            Job::Devices => parent.send(&Ok::<_, String>(list_devices())),
            Job::Open { device } => parent.send(&bench.sessions.of(device).map(|_| ())),
            Job::MostGroupItems { device, variant } => parent.send(&bench.most_group_items(device, &variant)),
            Job::Macros { device, names, options } => parent.send(&bench.macros(device, &names, &options)),
            Job::Run(run) => parent.send(&bench.run(&run)),
            Job::Perform(script, schedules) => {
                // A script opens the devices itself, and may need all of their memory.
                bench = Bench::default();
                parent.send(&super::script::perform(&script, &schedules))
            }
            Job::Copy { devices, direction, bytes } => parent.send(&bench.copy(&devices, direction, bytes)),
        }?;
    }
    Ok(())
}

#[derive(Default)]
struct Bench {
    loaded: Option<Loaded>,
    sessions: Sessions,
}

/// What the last run set up. The factors of one launch follow each other, and share it.
struct Loaded {
    device: usize,
    seed: u64,
    arguments: Vec<Argument>,
    /// For each argument that has memory: that, and its contents before a run.
    memory: Vec<Option<(Memory, Vec<u8>)>>,
    /// A kernel, and what it left in each argument that it writes.
    reference: Option<(Reference, Vec<Vec<u8>>)>,
}

impl Bench {
    fn most_group_items(&mut self, device: usize, variant: &Variant) -> Result<u64, String> {
        let session = self.sessions.of(device)?;
        let kernel = session.kernel(variant)?;
        session.most_group_items(&kernel)
    }

    fn macros(&mut self, device: usize, names: &[String], options: &str) -> Result<BTreeMap<String, String>, String> {
        super::macros::read(self.sessions.of(device)?, names, options)
    }

    fn run(&mut self, run: &Run) -> Result<Timing, String> {
        let session = self.sessions.of(run.device)?;
        let loaded = match self.loaded.take().filter(|last| last.device == run.device && last.seed == run.seed) {
            Some(last) if last.arguments == run.arguments => last,
            last => Loaded::new(session, run, last)?,
        };
        self.loaded.insert(loaded).time(session, run)
    }

    fn copy(&mut self, devices: &[usize], direction: Collective, bytes: u64) -> Result<f64, String> {
        self.loaded = None;
        let mut ends = Vec::new();
        for session in self.sessions.of_each(devices)? {
            let mut memory = session.allocate(bytes, None)?;
            let mut host = vec![1; bytes as usize];
            session.copy(&mut memory, &mut host, Collective::Broadcast)?;
            ends.push((session, memory, host));
        }
        let [seconds] = repeat(COPY_SECONDS, || {
            let start = Instant::now();
            let ends = ends.iter_mut().map(|(session, memory, host)| (*session, memory, &mut host[..]));
            opencl::copy_together(ends, direction)?;
            Ok::<_, String>([start.elapsed().as_secs_f64()])
        })?;
        Ok(seconds.median())
    }
}

impl Loaded {
    /// A large buffer is slow to fill, so one that the `last` run had in the same place is taken over.
    fn new(session: &Session, run: &Run, last: Option<Loaded>) -> Result<Loaded, String> {
        let mut memory = Vec::new();
        if let Some(last) = last {
            for (slot, earlier, wanted) in itertools::izip!(last.memory, &last.arguments, &run.arguments) {
                memory.push(slot.filter(|_| earlier == wanted));
            }
        }
        memory.resize_with(run.arguments.len(), || None);
        for ((argument, slot), seed) in run.arguments.iter().zip(&mut memory).zip(run.seed..) {
            let Argument::Memory { name, bytes, element, fill, image, .. } = argument else { continue };
            let (memory, contents) = match slot {
                Some(taken_over) => taken_over,
                None => {
                    let memory = session
                        .allocate(*bytes, *image)
                        .map_err(|error| format!("cannot allocate {bytes} bytes for `{name}`: {error}"))?;
                    slot.insert((memory, contents::fill(*bytes, *element, fill, seed)?))
                }
            };
            session.copy(memory, contents, Collective::Broadcast)?;
        }
        Ok(Loaded { device: run.device, seed: run.seed, arguments: run.arguments.clone(), memory, reference: None })
    }

    fn time(&mut self, session: &mut Session, run: &Run) -> Result<Timing, String> {
        if let Some(reference) = &run.reference
            && self.reference.as_ref().is_none_or(|(known, _)| known != reference)
        {
            let kernel = self.build(session, &reference.variant, &reference.arguments)?;
            self.reset(session, |_, written| written)?;
            session.launch(&kernel, &reference.variant)?;
            let (outputs, _) = self.outputs(session)?;
            self.reference = Some((reference.clone(), outputs));
        }
        let kernel = self.build(session, &run.variant, &self.arguments)?;
        // This first run is also the warm-up, in which a driver may compile.
        self.reset(session, |_, written| written)?;
        let [first, launched] = session.launch(&kernel, &run.variant)?;
        let (outputs, copy_out) = self.outputs(session)?;
        if run.reference.is_some() {
            self.compare(&outputs, run.in_any_order)?;
        }
        drop(outputs);
        let copy_in = self.reset(session, |read, _| read)?;
        if run.most_seconds == 0.0 {
            return Ok(Timing { kernel: first, launched, copies: copy_in + copy_out, spread: 0.0, runs: 1 });
        }
        let [kernel, launched] = repeat(run.most_seconds, || {
            // A kernel that feeds on its own output would otherwise drift to zeros or infinities.
            self.reset(session, |read, written| read && written)?;
            session.launch(&kernel, &run.variant)
        })?;
        let runs = kernel.runs() as u32;
        Ok(Timing {
            kernel: kernel.median(),
            launched: launched.median(),
            copies: copy_in + copy_out,
            spread: kernel.spread(),
            runs,
        })
    }

    fn build(
        &self,
        session: &mut Session,
        variant: &Variant,
        arguments: &[Argument],
    ) -> Result<opencl::Launchable, String> {
        let memory = self.memory.iter().map(|slot| slot.as_ref().map(|(memory, _)| memory));
        session.build(variant, arguments.iter().zip(memory))
    }

    /// Copies in again the arguments that `wanted` picks by whether they are read and written. Gives the seconds.
    fn reset(&mut self, session: &Session, wanted: impl Fn(bool, bool) -> bool) -> Result<f64, String> {
        let mut seconds = 0.0;
        for (argument, slot) in self.arguments.iter().zip(&mut self.memory) {
            if let (Argument::Memory { read, written, .. }, Some((memory, contents))) = (argument, slot)
                && wanted(*read, *written)
            {
                seconds += session.copy(memory, contents, Collective::Broadcast)?;
            }
        }
        Ok(seconds)
    }

    /// The contents of each argument, empty unless it is written, and the seconds of copying them out.
    fn outputs(&mut self, session: &Session) -> Result<(Vec<Vec<u8>>, f64), String> {
        let mut outputs = vec![Vec::new(); self.memory.len()];
        let mut seconds = 0.0;
        for ((argument, slot), output) in self.arguments.iter().zip(&mut self.memory).zip(&mut outputs) {
            if let (Argument::Memory { written: true, .. }, Some((memory, contents))) = (argument, slot) {
                // A copy has its pages in place, so the time is not that of their faults.
                output.clone_from(contents);
                seconds += session.copy(memory, output, Collective::Gather)?;
            }
        }
        Ok((outputs, seconds))
    }

    fn compare(&self, outputs: &[Vec<u8>], in_any_order: bool) -> Result<(), String> {
        let expected = self.reference.iter().flat_map(|(_, outputs)| outputs);
        for ((argument, expected), actual) in self.arguments.iter().zip(expected).zip(outputs) {
            if let Argument::Memory { name, element, .. } = argument
                && let Some(index) = contents::first_difference(*element, expected, actual)
                && !(in_any_order && contents::is_permutation(*element, expected, actual))
            {
                return Err(format!(
                    "its output differs from the original's, first at element {index} of `{name}`. One possible cause is \
                     a race on the made-up data, such as two work-items that store through equal indices"
                ));
            }
        }
        Ok(())
    }
}
