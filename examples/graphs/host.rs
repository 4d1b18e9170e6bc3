//! What a host program does to launch a kernel, plain or balanced.

use std::time::Instant;

use kerncast::rewrite::balance::{Balanced, Extent, Request, Schedule};
use kerncast::{Advisor, Launch, Source};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

pub struct Host {
    pub name: String,
    queue: CommandQueue,
    context: Context,
}

pub enum Argument<'a> {
    Memory(&'a Buffer<i32>),
    Integer(usize),
}

/// A kernel under one schedule. The plain kernel is one launch with no scratch memory.
pub struct Launcher<'a> {
    pub host: &'a Host,
    pub scratch: Vec<Buffer<i32>>,
    kernels: Vec<Kernel>,
    program: Balanced,
}

/// The kernel of a source, as `kerncast balance` rewrites it.
pub fn rewrite(text: &str, request: Request) -> Balanced {
    let advisor = Advisor::default();
    let source = Source::new(text);
    let analysis = advisor.analyze(&source).expect("it compiles");
    let kernel = analysis.irregular_kernel().expect("it has an irregular loop");
    if request.schedule == Schedule::ItemPerRow {
        return Balanced {
            source: text.into(),
            request,
            kernels: vec![(kernel.name.clone(), Extent::EachRow(1))],
            row_bytes: 0,
            reduces: false,
        };
    }
    let position = advisor.irregular_loop(&source, kernel, &Launch::default()).position;
    advisor.balance(&source, position, request).unwrap_or_else(|refusal| panic!("{refusal}\n{text}")).program
}

// SAFETY: every call below passes live handles, and host memory of the size that it states.
impl Host {
    /// The first GPU, or else the first device.
    pub fn open() -> Host {
        let mut found = [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL].into_iter().flat_map(get_all_devices).flatten();
        let device = Device::new(found.next().expect("an OpenCL driver is installed"));
        let context = Context::from_device(&device).expect("the device opens");
        Host {
            name: device.name().unwrap_or_default(),
            queue: CommandQueue::create_default(&context, 0).expect("it has a queue"),
            context,
        }
    }

    /// Floats travel as their bits. OpenCL has no empty buffer.
    pub fn upload(&self, values: &[i32]) -> Buffer<i32> {
        let mut buffer =
            unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, values.len().max(1), std::ptr::null_mut()) }
                .expect("there is room");
        self.write(&mut buffer, if values.is_empty() { &[0] } else { values });
        buffer
    }

    pub fn write(&self, buffer: &mut Buffer<i32>, values: &[i32]) {
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, values, &[]) }.expect("the copy works");
    }

    pub fn download(&self, buffer: &Buffer<i32>, length: usize) -> Vec<i32> {
        let mut values = vec![0; length.max(1)];
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[]) }.expect("the copy works");
        values[..length].into()
    }

    pub fn build(&self, program: Balanced) -> Launcher<'_> {
        let built = Program::create_and_build_from_source(&self.context, &program.source, "-w")
            .unwrap_or_else(|log| panic!("{log}\n{}", program.source));
        let kernels = program
            .kernels
            .iter()
            .map(|(name, _)| Kernel::create(&built, name).expect("it is in the program"))
            .collect();
        Launcher { host: self, scratch: Vec::new(), kernels, program }
    }
}

impl Launcher<'_> {
    /// Makes the scratch buffers for up to this many rows.
    pub fn reserve(&mut self, rows: usize) {
        let sizes = self
            .program
            .scratch_bytes(rows as u64)
            .into_iter()
            .filter(|_| self.program.request.schedule != Schedule::ItemPerRow);
        self.scratch = sizes.map(|bytes| self.host.upload(&vec![-1; bytes.div_ceil(4) as usize])).collect();
    }

    /// Gives the seconds that it took.
    pub fn run(&self, arguments: &[Argument], rows: usize) -> f64 {
        let start = Instant::now();
        let local = self.program.request.group_size as usize;
        let added: Vec<_> = self
            .scratch
            .iter()
            .map(Argument::Memory)
            .chain(self.scratch.first().map(|_| Argument::Integer(rows)))
            .collect();
        for (kernel, (_, extent)) in self.kernels.iter().zip(&self.program.kernels) {
            for (argument, index) in arguments.iter().chain(&added).zip(0..) {
                match argument {
                    Argument::Memory(buffer) => unsafe { kernel.set_arg(index, &buffer.get()) },
                    Argument::Integer(value) => unsafe { kernel.set_arg(index, &(*value as i32)) },
                }
                .expect("the argument fits");
            }
            let global = self.program.global(*extent, rows as u64) as usize;
            unsafe { self.host.queue.enqueue_nd_range_kernel(kernel.get(), 1, std::ptr::null(), &global, &local, &[]) }
                .expect("the launch is valid");
        }
        self.host.queue.finish().expect("the kernels end");
        start.elapsed().as_secs_f64()
    }
}
