//! Runs kernels and their rewrites on PoCL or Oclgrind, with buffers that the test fills and reads.

use kerncast::rewrite::balance::{Balanced, Schedule};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::support::{Outcome, Sandbox, say};

const HAS_DRIVER: &str = "KERNCAST_TEST_WITH_DRIVER";
/// A line of the other process that starts so is shown, with [`say`].
pub const FIGURE: &str = "figure: ";

#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    Pocl,
    /// With its race detector, whose every report fails the test.
    Oclgrind,
}

/// Runs the calling test again in a process of its own that has this driver, and does `work` there.
pub fn with_driver(driver: Driver, work: impl FnOnce()) {
    if std::env::var_os(HAS_DRIVER).is_some() {
        return work();
    }
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let sandbox = Sandbox::with(&[("oclgrind.icd", "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n")]);
    let mut command = sandbox.program(std::env::current_exe().unwrap().to_str().unwrap());
    command.args(["--exact", &test, "--nocapture"]).env(HAS_DRIVER, "1");
    if driver == Driver::Oclgrind {
        command.env("OCL_ICD_VENDORS", sandbox.path("oclgrind.icd"));
        command.envs([("OCLGRIND_DATA_RACES", "1"), ("OCLGRIND_CHECK_API", "1"), ("OCLGRIND_NUM_THREADS", "1")]);
    }
    let Outcome { stdout, stderr, .. } = command.output().unwrap().into();
    stdout.lines().filter_map(|line| line.split_once(FIGURE)).for_each(|(_, figure)| say(figure));
    let is_clean = stderr.lines().all(|line| line.ends_with(" generated."));
    assert!(stdout.contains("1 passed") && is_clean, "{stdout}{stderr:.20000}");
}

pub struct Device {
    queue: CommandQueue,
    context: Context,
    /// The global offset of every launch, in the first dimension.
    offset: usize,
}

/// The buffers that a kernel takes, and then its integers.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub buffers: Vec<Vec<i32>>,
    pub integers: Vec<i32>,
}

enum Argument<'a> {
    Memory(&'a Buffer<i32>),
    Integer(i32),
}

// SAFETY: every call below passes live handles, and host memory of the size that it states.
impl Device {
    pub fn open() -> Device {
        let device = opencl3::device::Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0]);
        let context = Context::from_device(&device).unwrap();
        Device { queue: CommandQueue::create_default(&context, 0).unwrap(), context, offset: 0 }
    }

    pub fn with_offset(self, offset: usize) -> Device {
        Device { offset, ..self }
    }

    pub fn build(&self, text: &str, options: &str) -> Program {
        let built = Program::create_and_build_from_source(&self.context, text, &format!("-w {options}"));
        built.unwrap_or_else(|log| panic!("{log}\n{text}"))
    }

    /// Gives the buffers as the kernel leaves them.
    pub fn run(&self, program: &Program, kernel: &str, data: &Data, global: &[u64], local: &[u64]) -> Vec<Vec<i32>> {
        self.with_arguments(data, |arguments| self.launch(program, kernel, arguments, global, local))
    }

    /// The same for all the launches of a balanced program.
    pub fn run_balanced(&self, program: &Program, balanced: &Balanced, data: &Data, rows: u64) -> Vec<Vec<i32>> {
        let scratch = balanced.scratch_bytes(rows).map(|bytes| self.upload(&vec![-1; bytes.div_ceil(4) as usize]));
        self.with_arguments(data, |arguments| {
            let mut arguments: Vec<&Argument> = arguments.to_vec();
            let added = [Argument::Memory(&scratch[0]), Argument::Memory(&scratch[1]), Argument::Integer(rows as i32)];
            arguments.extend(&added);
            for (kernel, extent) in &balanced.kernels {
                let local = [balanced.request.group_size.into()];
                self.launch(program, kernel, &arguments, &[balanced.global(*extent, rows)], &local);
            }
        })
    }

    fn with_arguments(&self, data: &Data, work: impl FnOnce(&[&Argument])) -> Vec<Vec<i32>> {
        let buffers: Vec<_> = data.buffers.iter().map(|values| self.upload(values)).collect();
        let mut arguments: Vec<_> = buffers.iter().map(Argument::Memory).collect();
        arguments.extend(data.integers.iter().copied().map(Argument::Integer));
        work(&arguments.iter().collect::<Vec<_>>());
        let mut results = data.buffers.clone();
        for (buffer, values) in buffers.iter().zip(&mut results) {
            unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, values, &[]) }.unwrap();
        }
        results
    }

    fn upload(&self, values: &[i32]) -> Buffer<i32> {
        let buffer = unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, values.len(), std::ptr::null_mut()) };
        let mut buffer = buffer.unwrap();
        unsafe { self.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, values, &[]) }.unwrap();
        buffer
    }

    fn launch(&self, program: &Program, name: &str, arguments: &[&Argument], global: &[u64], local: &[u64]) {
        let kernel = Kernel::create(program, name).unwrap();
        for (argument, index) in arguments.iter().zip(0..) {
            match argument {
                Argument::Memory(buffer) => unsafe { kernel.set_arg(index, &buffer.get()) }.unwrap(),
                Argument::Integer(value) => unsafe { kernel.set_arg(index, value) }.unwrap(),
            }
        }
        let [global, local] = [global, local].map(|sizes| sizes.iter().map(|&size| size as usize).collect::<Vec<_>>());
        let dimensions = global.len() as u32;
        let offsets = [self.offset, 0, 0];
        let offset = offsets.as_ptr();
        unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), dimensions, offset, global.as_ptr(), local.as_ptr(), &[])
        }
        .unwrap();
        self.queue.finish().unwrap();
    }
}

/// The same program with each row's trips in reverse. A driver on a CPU would run them nearly in order, and hide faults.
pub fn with_trips_reversed(balanced: &Balanced) -> String {
    let trip =
        if balanced.request.schedule == Schedule::WarpPerRow { "lb_index" } else { "lb_edge - lb_found.lb_start" };
    let call = format!("lb_saved + lb_row, {trip}");
    assert_eq!(balanced.source.matches(&call).count(), 1, "{}", balanced.source);
    balanced.source.replace(&call, &format!("lb_saved + lb_row, lb_saved[lb_row].lb_trips - 1 - ({trip})"))
}

/// The seeds of a test on random kernels: a sample, or the range in `KERNCAST_SEEDS`, such as `0..5000`.
pub fn seeds(sample: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("KERNCAST_SEEDS") else { return 0..sample };
    let (first, end) = range.split_once("..").expect("KERNCAST_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}
