//! Queues and their devices. Each queue is made to keep times, and a program that did not ask for them never sees that.

use crate::api::{self, Handle, Out, SUCCESS, Status, driver};
use crate::digest::Table;
use crate::json::Object;
use crate::{pending, with_recorder};

const PROPERTIES: u32 = 0x1093;
const PROPERTIES_ARRAY: u32 = 0x1098;
const OUT_OF_ORDER: u64 = 1;
const PROFILING: u64 = 2;
const ON_DEVICE: u64 = 4;

const PLATFORM_NAME: u32 = 0x0902;
const DEVICE_TYPE: u32 = 0x1000;
const DEVICE_NAME: u32 = 0x102b;
const DRIVER_VERSION: u32 = 0x102d;
const DEVICE_EXTENSIONS: u32 = 0x1030;
const DEVICE_PLATFORM: u32 = 0x1031;
const BOARD_NAME_AMD: u32 = 0x4038;
const CPU: u64 = 2;
const GPU: u64 = 4;

#[derive(Default)]
pub struct Queues {
    queues: Table<Handle, Queue>,
    devices: Table<Handle, usize>,
}

struct Queue {
    device: usize,
    is_in_order: bool,
    /// Where profiling was added: the list of properties that the program gave.
    disguise: Option<Vec<u64>>,
}

impl Queues {
    pub fn device_of(&self, queue: Handle) -> Option<usize> {
        Some(self.queues.get(&queue)?.device)
    }

    pub fn is_in_order(&self, queue: Handle) -> bool {
        self.queues.get(&queue).is_some_and(|queue| queue.is_in_order)
    }
}

pub unsafe extern "C" fn create(context: Handle, device: Handle, flags: u64, status: *mut Status) -> Handle {
    let with_profiling = || driver::clCreateCommandQueue(context, device, flags | PROFILING, status);
    create_timed(device, flags, Vec::new(), with_profiling, || {
        driver::clCreateCommandQueue(context, device, flags, status)
    })
}

pub unsafe extern "C" fn create_with_properties(
    context: Handle,
    device: Handle,
    properties: *const u64,
    status: *mut Status,
) -> Handle {
    let given = property_list(properties);
    let pairs = given.as_chunks::<2>().0;
    let flags = pairs.iter().find(|[key, _]| *key == PROPERTIES.into()).map_or(0, |[_, flags]| *flags);
    let mut changed: Vec<u64> = pairs.iter().filter(|[key, _]| *key != PROPERTIES.into()).flatten().copied().collect();
    changed.extend([PROPERTIES.into(), flags | PROFILING, 0]);
    let with_profiling = || driver::clCreateCommandQueueWithProperties(context, device, changed.as_ptr(), status);
    create_timed(device, flags, given, with_profiling, || {
        driver::clCreateCommandQueueWithProperties(context, device, properties, status)
    })
}

pub unsafe extern "C" fn release(queue: Handle) -> Status {
    pending::collect();
    driver::clReleaseCommandQueue(queue)
}

pub unsafe extern "C" fn info(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status {
    match name {
        PROPERTIES_ARRAY if let Some(given) = disguise_of(object) => {
            let bytes: Vec<u8> = given.iter().flat_map(|word| word.to_ne_bytes()).collect();
            api::answer(&bytes, room, value, size)
        }
        _ => {
            let status = driver::clGetCommandQueueInfo(object, name, room, value, size);
            if status == SUCCESS && name == PROPERTIES && !value.is_null() && disguise_of(object).is_some() {
                let flags = value.cast::<u64>();
                flags.write_unaligned(flags.read_unaligned() & !PROFILING);
            }
            status
        }
    }
}

pub unsafe extern "C" fn profiling_info(
    object: Handle,
    name: u32,
    room: usize,
    value: Out,
    size: *mut usize,
) -> Status {
    let queue = api::value(driver::clGetEventInfo, object, api::EVENT_QUEUE);
    if queue.and_then(disguise_of).is_some() {
        return api::PROFILING_INFO_NOT_AVAILABLE;
    }
    driver::clGetEventProfilingInfo(object, name, room, value, size)
}

pub unsafe extern "C" fn finish(queue: Handle) -> Status {
    let status = driver::clFinish(queue);
    pending::collect();
    status
}

pub unsafe extern "C" fn wait(count: u32, events: *const Handle) -> Status {
    let status = driver::clWaitForEvents(count, events);
    pending::collect();
    status
}

/// Some programs wait by asking for an event's status until it is complete.
pub unsafe extern "C" fn event_info(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status {
    let status = driver::clGetEventInfo(object, name, room, value, size);
    let has_answer = status == SUCCESS && name == api::EVENT_STATUS && !value.is_null();
    if has_answer && value.cast::<Status>().read_unaligned() == api::COMPLETE {
        pending::collect();
    }
    status
}

unsafe fn create_timed(
    device: Handle,
    flags: u64,
    given: Vec<u64>,
    with_profiling: impl FnOnce() -> Handle,
    as_asked: impl FnOnce() -> Handle,
) -> Handle {
    let adds_profiling = flags & (PROFILING | ON_DEVICE) == 0 && with_recorder(|_| Some(())).is_some();
    let timed = adds_profiling.then(with_profiling).filter(|&queue| queue != Handle::NULL);
    let queue = timed.unwrap_or_else(as_asked);
    if queue == Handle::NULL {
        return queue;
    }
    let description = describe(device);
    with_recorder(|recorder| {
        let Queues { queues, devices } = &mut recorder.queues;
        let next_id = devices.len();
        let id = *devices.entry(device).or_insert(next_id);
        let is_in_order = flags & OUT_OF_ORDER == 0;
        queues.insert(queue, Queue { device: id, is_in_order, disguise: timed.map(|_| given) });
        (id == next_id).then(|| recorder.journal.append("device", description.with("id", id).members()))
    });
    queue
}

/// With the zero that ends it, unless there is no list.
unsafe fn property_list(properties: *const u64) -> Vec<u64> {
    if properties.is_null() {
        return Vec::new();
    }
    let mut end = 0;
    while *properties.add(end) != 0 {
        end += 2;
    }
    api::list(properties, end + 1).to_vec()
}

fn disguise_of(queue: Handle) -> Option<Vec<u64>> {
    with_recorder(|recorder| recorder.queues.queues.get(&queue)?.disguise.clone())
}

unsafe fn describe(device: Handle) -> Object {
    let text = |name| api::text(driver::clGetDeviceInfo, device, name).trim().to_owned();
    let types: u64 = api::value(driver::clGetDeviceInfo, device, DEVICE_TYPE).unwrap_or(0);
    let kind = [(CPU, "cpu"), (GPU, "gpu")].into_iter().find(|(bit, _)| types & bit != 0).map(|(_, kind)| kind);
    // AMD's driver names only the chip, unless it is asked for the board.
    let has_board_name = kind == Some("gpu") && text(DEVICE_EXTENSIONS).contains("cl_amd_device_attribute_query");
    let board_name = has_board_name.then(|| text(BOARD_NAME_AMD)).filter(|name| !name.is_empty());
    let platform = api::value(driver::clGetDeviceInfo, device, DEVICE_PLATFORM);
    let platform_name = platform.map(|platform| api::text(driver::clGetPlatformInfo, platform, PLATFORM_NAME));
    Object::new()
        .with("name", board_name.unwrap_or_else(|| text(DEVICE_NAME)))
        .with_any("kind", kind)
        .with("driver", format!("{} {}", platform_name.unwrap_or_default(), text(DRIVER_VERSION)))
}
