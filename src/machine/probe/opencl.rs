//! The calls into the OpenCL driver.
//!
//! The driver and the kernel can do anything to this process, which is why it is a child. Each
//! `unsafe` block passes live handles, and host memory of the size that it states.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ptr::{null, null_mut};
use std::time::Instant;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{
    Buffer, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, CL_FLOAT, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, CL_RGBA,
    ClMem, Image, Sampler,
};
use opencl3::program::Program;
use opencl3::types::{CL_FALSE, CL_NON_BLOCKING, cl_image_desc, cl_image_format};

use super::job::{Argument, Collective, Variant};
use super::listing::device_at;

/// The devices that are open, by their index. A GPU's context takes a good part of a second to make.
#[derive(Default)]
pub struct Sessions(BTreeMap<usize, Session>);

/// One device, with a queue.
pub struct Session {
    queue: CommandQueue,
    context: Context,
    last_program: Option<BuiltProgram>,
}

struct BuiltProgram {
    source: String,
    options: String,
    program: Program,
}

pub enum Memory {
    Buffer(Buffer<u8>),
    Image(Image, [usize; 3]),
}

/// A kernel, and the samplers that its arguments refer to.
pub struct Launchable {
    kernel: Kernel,
    samplers: Vec<Sampler>,
}

impl Sessions {
    pub fn of(&mut self, device: usize) -> Result<&mut Session, String> {
        match self.0.entry(device) {
            Entry::Occupied(open) => Ok(open.into_mut()),
            Entry::Vacant(place) => Ok(place.insert(Session::open(device)?)),
        }
    }

    pub fn of_each(&mut self, devices: &[usize]) -> Result<Vec<&Session>, String> {
        for &device in devices {
            self.of(device)?;
        }
        Ok(devices.iter().map(|device| &self.0[device]).collect())
    }
}

/// Starts a copy on each device, and waits for all of them.
pub fn copy_together<'a>(
    ends: impl Iterator<Item = (&'a Session, &'a mut Memory, &'a mut [u8])>,
    direction: Collective,
) -> Result<(), String> {
    let mut queues = Vec::new();
    let mut outcome = Ok(());
    let corner = [0_usize; 3];
    let origin = corner.as_ptr();
    for (Session { queue, .. }, memory, host) in ends {
        let pixels = host.as_mut_ptr().cast();
        let started = unsafe {
            match (memory, direction) {
                (Memory::Buffer(buffer), Collective::Broadcast) => {
                    queue.enqueue_write_buffer(buffer, CL_NON_BLOCKING, 0, host, &[])
                }
                (Memory::Buffer(buffer), Collective::Gather) => {
                    queue.enqueue_read_buffer(buffer, CL_NON_BLOCKING, 0, host, &[])
                }
                (Memory::Image(image, size), Collective::Broadcast) => {
                    queue.enqueue_write_image(image, CL_NON_BLOCKING, origin, size.as_ptr(), 0, 0, pixels, &[])
                }
                (Memory::Image(image, size), Collective::Gather) => {
                    queue.enqueue_read_image(image, CL_NON_BLOCKING, origin, size.as_ptr(), 0, 0, pixels, &[])
                }
            }
        };
        outcome = outcome.and(started.and_then(|_| queue.flush()));
        queues.push(queue);
    }
    // Every queue is waited for, even after a failure, since the copies borrow the host's memory.
    for queue in queues {
        outcome = outcome.and(queue.finish());
    }
    outcome.map_err(text)
}

impl Session {
    pub fn open(index: usize) -> Result<Session, String> {
        let context = Context::from_device(&device_at(index).ok_or("the device is gone")?).map_err(text)?;
        Ok(Session {
            queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE).map_err(text)?,
            context,
            last_program: None,
        })
    }

    pub fn allocate(&self, bytes: u64, image: Option<[u64; 2]>) -> Result<Memory, String> {
        let Some([width, height]) = image.map(|size| size.map(|side| side as usize)) else {
            return unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes as usize, null_mut()) }
                .map(Memory::Buffer)
                .map_err(text);
        };
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
        let shape = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: width,
            image_height: height,
            ..unsafe { std::mem::zeroed() }
        };
        let image = unsafe { Image::create(&self.context, CL_MEM_READ_WRITE, &format, &shape, null_mut()) };
        Ok(Memory::Image(image.map_err(text)?, [width, height, 1]))
    }

    /// Gives the seconds that it took. `host` is as large as `memory`.
    pub fn copy(&self, memory: &mut Memory, host: &mut [u8], direction: Collective) -> Result<f64, String> {
        let start = Instant::now();
        copy_together([(self, memory, host)].into_iter(), direction)?;
        Ok(start.elapsed().as_secs_f64())
    }

    pub fn build<'a>(
        &mut self,
        variant: &Variant,
        arguments: impl Iterator<Item = (&'a Argument, Option<&'a Memory>)>,
    ) -> Result<Launchable, String> {
        let mut kernel = self.kernel(variant)?;
        self.bind(&mut kernel, arguments)?;
        Ok(kernel)
    }

    /// Builds a kernel, and sets none of its arguments.
    pub fn kernel(&mut self, variant: &Variant) -> Result<Launchable, String> {
        let Variant { source, options, .. } = variant;
        let reusable = self.last_program.take().filter(|last| last.source == *source && last.options == *options);
        let built = match reusable {
            Some(last) => last,
            None => {
                let program = Program::create_and_build_from_source(&self.context, source, options)
                    .map_err(|log| format!("the driver does not build it: {}", log.trim()))?;
                BuiltProgram { source: source.clone(), options: options.clone(), program }
            }
        };
        let built = self.last_program.insert(built);
        let kernel = Kernel::create(&built.program, &variant.kernel).map_err(text)?;
        Ok(Launchable { kernel, samplers: Vec::new() })
    }

    /// The largest group that the driver promises to run this kernel in.
    pub fn most_group_items(&self, Launchable { kernel, .. }: &Launchable) -> Result<u64, String> {
        let items = kernel.get_work_group_size(self.context.default_device()).map_err(text)?;
        Ok(items as u64)
    }

    pub fn bind<'a>(
        &self,
        Launchable { kernel, samplers }: &mut Launchable,
        arguments: impl Iterator<Item = (&'a Argument, Option<&'a Memory>)>,
    ) -> Result<(), String> {
        samplers.clear();
        for ((argument, memory), index) in arguments.zip(0..) {
            unsafe {
                match (argument, memory) {
                    (_, Some(Memory::Buffer(buffer))) => kernel.set_arg(index, &buffer.get()),
                    (_, Some(Memory::Image(image, _))) => kernel.set_arg(index, &image.get()),
                    (Argument::Value(bytes), _) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()).map_err(Into::into)
                    }
                    (Argument::Local(bytes), _) => kernel.set_arg_local_buffer(index, *bytes as usize),
                    _ => {
                        let sampler =
                            Sampler::create(&self.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST)
                                .map_err(text)?;
                        kernel.set_arg(index, &samplers.push_mut(sampler).get())
                    }
                }
            }
            .map_err(|error| format!("the driver refuses argument {index}: {error}"))?;
        }
        Ok(())
    }

    /// The seconds of one run by the device's clock, and by the host's.
    pub fn launch(&self, launchable: &Launchable, variant: &Variant) -> Result<[f64; 2], String> {
        let kernel = &launchable.kernel;
        let [global, local] =
            [&variant.global, &variant.local].map(|sizes| sizes.iter().map(|&size| size as usize).collect::<Vec<_>>());
        let start = Instant::now();
        let local = if local.len() == global.len() { local.as_ptr() } else { null() };
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), global.len() as u32, null(), global.as_ptr(), local, &[])
        };
        let event = event.map_err(|error| self.refusal(launchable, variant, &error.to_string()))?;
        event.wait().map_err(text)?;
        let launched = start.elapsed().as_secs_f64();
        let ended = event.profiling_command_end().map_err(text)?;
        let started = event.profiling_command_start().map_err(text)?;
        let nanoseconds = ended.saturating_sub(started);
        Ok([nanoseconds.max(1) as f64 / 1e9, launched])
    }

    /// A group above the kernel's limit is tried all the same, since that limit is only what the driver promises.
    fn refusal(&self, launchable: &Launchable, variant: &Variant, error: &str) -> String {
        let items: u64 = variant.local.iter().product();
        match self.most_group_items(launchable) {
            Ok(most) if items > most => format!(
                "its groups have {items} work-items, and the driver allows this kernel {most}; give a smaller --local"
            ),
            _ => format!("the driver refuses the launch: {error}"),
        }
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
