//! Kernels, their arguments and their launches.

use std::ffi::c_char;

use super::buffers::Memory;
use crate::api::{self, Handle, In, SUCCESS, Sizes, Status, WaitList, driver};
use crate::commands::{CommandId, Family};
use crate::digest::{Table, digest_of};
use crate::json::Object;
use crate::pending::{Event, Purpose};
use crate::summary::Snapshot;
use crate::{Recorder, with_recorder};

const FUNCTION_NAME: u32 = 0x1190;
const ARGUMENT_COUNT: u32 = 0x1191;
/// The buffers are summarised at each of a kernel's first launches, and then whenever the launches have grown by this part.
const SUMMARY_GROWTH: u64 = 8;

#[derive(Default)]
pub struct Kernels {
    kernels: Table<Handle, Kernel>,
    /// The objects that have one program and one name share a family.
    families: Table<(Option<usize>, String), u32>,
    summarised: Table<u32, Summarised>,
}

#[derive(Clone)]
struct Kernel {
    program: Handle,
    name: String,
    /// It is found at the first launch, since a callback can make a kernel before its program has been noted.
    family: Option<u32>,
    arguments: Vec<Argument>,
    /// The buffer object behind each argument, if the host may read it.
    readable: Vec<Option<Handle>>,
}

#[derive(Clone, Hash)]
enum Argument {
    Unknown,
    Value(Vec<u8>),
    Local(usize),
    Memory(Memory),
}

#[derive(Default)]
struct Summarised {
    launches: u64,
    /// The launch at which the buffers were last summarised.
    last: u64,
}

#[derive(Hash)]
struct Range<'a> {
    offset: &'a [usize],
    global: &'a [usize],
    local: &'a [usize],
}

/// What is decided before the driver sees a launch.
struct Preparation {
    family: u32,
    digest: u64,
    wants_time: bool,
    /// Each argument to summarise, with its buffer and that buffer's size.
    to_summarise: Vec<(usize, Handle, usize)>,
    summary_weight: u64,
}

pub unsafe extern "C" fn create(program: Handle, name: *const c_char, status: *mut Status) -> Handle {
    let kernel = driver::clCreateKernel(program, name, status);
    note_kernel(kernel, program);
    kernel
}

pub unsafe extern "C" fn create_all(program: Handle, room: u32, kernels: *mut Handle, count: *mut u32) -> Status {
    let mut made = 0;
    let count = if count.is_null() { &mut made } else { count };
    let status = driver::clCreateKernelsInProgram(program, room, kernels, count);
    if status == SUCCESS {
        for &kernel in api::list(kernels, room.min(*count) as usize) {
            note_kernel(kernel, program);
        }
    }
    status
}

pub unsafe extern "C" fn clone(kernel: Handle, status: *mut Status) -> Handle {
    let clone = driver::clCloneKernel(kernel, status);
    with_recorder(|recorder| {
        let kernels = &mut recorder.kernels.kernels;
        kernels.insert(clone, kernels.get(&kernel)?.clone())
    });
    clone
}

pub unsafe extern "C" fn set_argument(kernel: Handle, index: u32, bytes: usize, value: In) -> Status {
    let status = driver::clSetKernelArg(kernel, index, bytes, value);
    if status != SUCCESS {
        return status;
    }
    with_recorder(|recorder| {
        let given = api::list(value.cast::<u8>(), bytes);
        let handle = given.try_into().ok().map(|word| Handle(usize::from_ne_bytes(word)));
        let memory = handle.and_then(|handle| recorder.buffers.object(handle));
        let argument = match memory {
            Some(memory) => Argument::Memory(memory),
            None if value.is_null() => Argument::Local(bytes),
            None => Argument::Value(given.to_vec()),
        };
        let readable = handle.filter(|_| memory.is_some_and(|memory| memory.can_be_summarised));
        recorder.kernels.set(kernel, index, argument, readable)
    });
    status
}

pub unsafe extern "C" fn set_shared_argument(kernel: Handle, index: u32, pointer: In) -> Status {
    let status = driver::clSetKernelArgSVMPointer(kernel, index, pointer);
    if status == SUCCESS {
        with_recorder(|recorder| {
            let argument = recorder.buffers.shared(pointer).map_or(Argument::Unknown, Argument::Memory);
            recorder.kernels.set(kernel, index, argument, None)
        });
    }
    status
}

pub unsafe extern "C" fn launch(
    queue: Handle,
    kernel: Handle,
    dimensions: u32,
    offset: Sizes,
    global: Sizes,
    local: Sizes,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    // The driver will refuse more dimensions, and the arrays need not be that long.
    let length = if dimensions <= 3 { dimensions as usize } else { 0 };
    let [range_offset, range_global, range_local] = [offset, global, local].map(|sizes| api::list(sizes, length));
    let range = Range { offset: range_offset, global: range_global, local: range_local };
    submit(queue, kernel, &range, (waits, wait_list), event, |event| {
        driver::clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list, event)
    })
}

pub unsafe extern "C" fn launch_task(
    queue: Handle,
    kernel: Handle,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let range = Range { offset: &[], global: &[1], local: &[1] };
    submit(queue, kernel, &range, (waits, wait_list), event, |event| {
        driver::clEnqueueTask(queue, kernel, waits, wait_list, event)
    })
}

unsafe fn note_kernel(kernel: Handle, program: Handle) {
    if kernel == Handle::NULL {
        return;
    }
    let name = api::text(driver::clGetKernelInfo, kernel, FUNCTION_NAME);
    let count = api::value::<u32>(driver::clGetKernelInfo, kernel, ARGUMENT_COUNT).unwrap_or(0) as usize;
    let noted =
        Kernel { program, name, family: None, arguments: vec![Argument::Unknown; count], readable: vec![None; count] };
    with_recorder(|recorder| recorder.kernels.kernels.insert(kernel, noted));
}

unsafe fn submit(
    queue: Handle,
    kernel: Handle,
    range: &Range,
    waits: WaitList,
    event: *mut Handle,
    enqueue: impl FnOnce(*mut Handle) -> Status,
) -> Status {
    let Some(prepared) = with_recorder(|recorder| recorder.prepare(queue, kernel, range)) else {
        return enqueue(event);
    };
    let start_snapshot = |&buffer| Snapshot::start(queue, waits, buffer, prepared.summary_weight);
    let snapshots: Vec<_> = prepared.to_summarise.iter().filter_map(start_snapshot).collect();

    let mut event = Event::new(event, prepared.wants_time);
    let status = enqueue(event.place());
    let count = || with_recorder(|recorder| recorder.count_launch(queue, kernel, range, &prepared));
    let command = if status == SUCCESS { count() } else { None };
    for (mut snapshot, filled) in snapshots {
        snapshot.command = command;
        filled.watch(queue, Some(Purpose::Summary(snapshot)));
    }
    if status == SUCCESS {
        event.watch(queue, command.map(Purpose::Time));
    }
    status
}

impl Recorder {
    fn prepare(&mut self, queue: Handle, handle: Handle, range: &Range) -> Option<Preparation> {
        if range.global.is_empty() || range.global.contains(&0) {
            return None;
        }
        let Kernels { kernels, families, summarised } = &mut self.kernels;
        let kernel = kernels.get_mut(&handle)?;
        let family = *kernel.family.get_or_insert_with(|| {
            let next = families.len() as u32;
            *families.entry((self.programs.id_of(kernel.program), kernel.name.clone())).or_insert(next)
        });
        let digest = digest_of((family, self.queues.device_of(queue), range, &kernel.arguments));
        let wants_time = self.pending.has_room() && self.commands.wants_time(digest);

        let may_summarise = self.wants_data && self.queues.is_in_order(queue);
        let weight = if may_summarise { summarised.entry(family).or_default().weight_of_next() } else { None };
        let to_summarise = if weight.is_some() { kernel.live_buffers(&self.buffers) } else { Vec::new() };
        Some(Preparation { family, digest, wants_time, to_summarise, summary_weight: weight.unwrap_or(0) })
    }

    fn count_launch(
        &mut self,
        queue: Handle,
        handle: Handle,
        range: &Range,
        prepared: &Preparation,
    ) -> Option<CommandId> {
        self.buffers.last_read = None;
        let describe = || {
            let kernel = &self.kernels.kernels[&handle];
            let arguments: Vec<Object> = kernel.arguments.iter().map(Argument::describe).collect();
            Object::new()
                .with("kernel", &kernel.name)
                .with_any("program", self.programs.id_of(kernel.program))
                .with_any("device", self.queues.device_of(queue))
                .with("global", range.global)
                .with("local", range.local)
                .with_any("offset", Some(range.offset).filter(|offset| offset.iter().any(|&start| start > 0)))
                .with("arguments", &arguments[..])
        };
        self.commands.count(&mut self.journal, Family::Launches(prepared.family), prepared.digest, describe)
    }
}

impl Kernels {
    fn set(&mut self, kernel: Handle, index: u32, argument: Argument, readable: Option<Handle>) -> Option<()> {
        let kernel = self.kernels.get_mut(&kernel)?;
        *kernel.arguments.get_mut(index as usize)? = argument;
        kernel.readable[index as usize] = readable;
        Some(())
    }
}

impl Kernel {
    fn live_buffers(&self, buffers: &super::Buffers) -> Vec<(usize, Handle, usize)> {
        let live = |(index, &handle): (usize, &Option<Handle>)| Some((index, handle?, buffers.object(handle?)?.bytes));
        self.readable.iter().enumerate().filter_map(live).collect()
    }
}

impl Argument {
    fn describe(&self) -> Object {
        let object = Object::new();
        match self {
            Argument::Unknown => object,
            Argument::Value(bytes) => {
                object.with("value", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
            }
            Argument::Local(bytes) => object.with("local", bytes),
            Argument::Memory(memory) => object.with("memory", memory.describe()),
        }
    }
}

impl Summarised {
    /// Counts a launch. If its buffers are to be summarised, gives the number of launches that it stands for.
    fn weight_of_next(&mut self) -> Option<u64> {
        self.launches += 1;
        let since_last = self.launches - self.last;
        if since_last <= self.last / SUMMARY_GROWTH {
            return None;
        }
        self.last = self.launches;
        Some(since_last)
    }
}
