//! The probe's child process: it loads the driver, and does one job after another.

use std::io;
use std::time::Instant;

use rustix::process::{Resource, Signal, set_parent_process_death_signal};

use super::contents;
use super::job::{Argument, Collective, Job, Run, Timing, Variant};
use super::opencl::{self, Memory, Session};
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
            Job::Devices => parent.send(&opencl::describe_devices()),
            Job::Macros { device, names, options } => parent.send(&super::macros::read(device, &names, &options)),
            Job::Run(run) => parent.send(&bench.run(&run)),
            Job::Perform(script, schedules) => parent.send(&super::script::perform(&script, &schedules)),
            Job::Copy { devices, direction, bytes } => parent.send(&copy(&devices, direction, bytes)),
        }?;
    }
    Ok(())
}

/// What the last run set up. The factors of one launch follow each other, and share it.
#[derive(Default)]
struct Bench(Option<Loaded>);

struct Loaded {
    key: (usize, Vec<Argument>, u64),
    session: Session,
    /// For each argument that has memory: that, and its contents before a run.
    memory: Vec<Option<(Memory, Vec<u8>)>>,
    /// A kernel, and what it left in each argument that it writes.
    reference: Option<(Variant, Vec<Vec<u8>>)>,
}

impl Bench {
    fn run(&mut self, run: &Run) -> Result<Timing, String> {
        let key = (run.device, run.arguments.clone(), run.seed);
        let loaded = self.0.take().filter(|loaded| loaded.key == key);
        self.0.insert(loaded.map_or_else(|| Loaded::new(key), Ok)?).time(run)
    }
}

impl Loaded {
    fn new(key: (usize, Vec<Argument>, u64)) -> Result<Loaded, String> {
        let session = Session::open(key.0)?;
        let memory = key.1.iter().zip(key.2..).map(|(argument, seed)| match argument {
            Argument::Memory { name, bytes, element, fill, image, .. } => {
                let mut memory = session
                    .allocate(*bytes, *image)
                    .map_err(|error| format!("cannot allocate {bytes} bytes for `{name}`: {error}"))?;
                let mut contents = contents::fill(*bytes, *element, fill, seed)?;
                session.copy(&mut memory, &mut contents, Collective::Broadcast)?;
                Ok(Some((memory, contents)))
            }
            _ => Ok::<_, String>(None),
        });
        Ok(Loaded { memory: memory.collect::<Result<_, _>>()?, key, session, reference: None })
    }

    fn time(&mut self, run: &Run) -> Result<Timing, String> {
        if let Some(reference) =
            run.reference.as_ref().filter(|&wanted| self.reference.as_ref().is_none_or(|(known, _)| known != wanted))
        {
            let kernel = self.build(reference)?;
            self.reset(|_, written| written)?;
            self.session.launch(&kernel, reference)?;
            self.reference = Some((reference.clone(), self.outputs()?.0));
        }
        let kernel = self.build(&run.variant)?;
        // This first run is also the warm-up, in which a driver may compile.
        self.reset(|_, written| written)?;
        let [first, launched] = self.session.launch(&kernel, &run.variant)?;
        let (outputs, copy_out) = self.outputs()?;
        if run.reference.is_some() {
            self.compare(&outputs, run.in_any_order)?;
        }
        drop(outputs);
        let copy_in = self.reset(|read, _| read)?;
        if run.most_seconds == 0.0 {
            return Ok(Timing { kernel: first, launched, copies: copy_in + copy_out, spread: 0.0, runs: 1 });
        }
        let [kernel, launched] = repeat(run.most_seconds, || {
            // A kernel that feeds on its own output would otherwise drift to zeros or infinities.
            self.reset(|read, written| read && written)?;
            self.session.launch(&kernel, &run.variant)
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

    fn build(&mut self, variant: &Variant) -> Result<opencl::Launchable, String> {
        let memory = self.memory.iter().map(|slot| slot.as_ref().map(|(memory, _)| memory));
        self.session.build(variant, self.key.1.iter().zip(memory))
    }

    /// Copies in again the arguments that `wanted` picks by whether they are read and written. Gives the seconds.
    fn reset(&mut self, wanted: impl Fn(bool, bool) -> bool) -> Result<f64, String> {
        let mut seconds = 0.0;
        for (argument, slot) in self.key.1.iter().zip(&mut self.memory) {
            if let (Argument::Memory { read, written, .. }, Some((memory, contents))) = (argument, slot)
                && wanted(*read, *written)
            {
                seconds += self.session.copy(memory, contents, Collective::Broadcast)?;
            }
        }
        Ok(seconds)
    }

    /// The contents of each argument, empty unless it is written, and the seconds of copying them out.
    fn outputs(&mut self) -> Result<(Vec<Vec<u8>>, f64), String> {
        let (mut outputs, mut seconds) = (vec![Vec::new(); self.memory.len()], 0.0);
        for ((argument, slot), output) in self.key.1.iter().zip(&mut self.memory).zip(&mut outputs) {
            if let (Argument::Memory { written: true, .. }, Some((memory, contents))) = (argument, slot) {
                // A copy has its pages in place, so the time is not that of their faults.
                output.clone_from(contents);
                seconds += self.session.copy(memory, output, Collective::Gather)?;
            }
        }
        Ok((outputs, seconds))
    }

    fn compare(&self, outputs: &[Vec<u8>], in_any_order: bool) -> Result<(), String> {
        let expected = self.reference.iter().flat_map(|(_, outputs)| outputs);
        for ((argument, expected), found) in self.key.1.iter().zip(expected).zip(outputs) {
            if let Argument::Memory { name, element, .. } = argument
                && let Some(index) = contents::first_difference(*element, expected, found)
                && !(in_any_order && contents::is_permutation(*element, expected, found))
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

fn copy(devices: &[usize], direction: Collective, bytes: u64) -> Result<f64, String> {
    let set_up = |&device: &usize| {
        let session = Session::open(device)?;
        let (mut memory, mut host) = (session.allocate(bytes, None)?, vec![1; bytes as usize]);
        session.copy(&mut memory, &mut host, Collective::Broadcast)?;
        Ok((session, memory, host))
    };
    let mut ends: Vec<_> = devices.iter().map(set_up).collect::<Result<_, String>>()?;
    let [seconds] = repeat(COPY_SECONDS, || {
        let start = Instant::now();
        opencl::copy_together(
            ends.iter_mut().map(|(session, memory, host)| (&*session, memory, &mut host[..])),
            direction,
        )?;
        Ok::<_, String>([start.elapsed().as_secs_f64()])
    })?;
    Ok(seconds.median())
}
