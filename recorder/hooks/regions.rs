//! Copies of rectangles and of images. Each is noted by its size alone, as if it lay at the start of its memory.

use super::Buffers;
use super::buffers::Memory;
use super::copies::{Transfer, submit};
use crate::api::{self, Handle, In, Out, Sizes, Status, driver};

impl Buffers {
    /// `region` counts pixels of an image, and bytes of a buffer.
    pub unsafe fn region(&self, object: Handle, region: Sizes) -> Option<Memory> {
        let memory = self.object(object)?;
        let elements: usize = api::list(region, 3).iter().product();
        let bytes = elements * memory.image.map_or(1, |image| image.pixel_bytes);
        Some(Memory { is_region: bytes < memory.bytes, ..memory.part(0, bytes) })
    }
}

pub unsafe extern "C" fn read_rectangle(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    origin: Sizes,
    host_origin: Sizes,
    region: Sizes,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: Out,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| {
        driver::clEnqueueReadBufferRect(
            queue,
            buffer,
            blocks,
            origin,
            host_origin,
            region,
            row_pitch,
            slice_pitch,
            host_row_pitch,
            host_slice_pitch,
            host,
            waits,
            wait_list,
            event,
        )
    };
    submit(queue, blocks, event, enqueue, |buffers| {
        Some(Transfer::from_device("read", buffers.region(buffer, region)?))
    })
}

pub unsafe extern "C" fn write_rectangle(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    origin: Sizes,
    host_origin: Sizes,
    region: Sizes,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: In,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| {
        driver::clEnqueueWriteBufferRect(
            queue,
            buffer,
            blocks,
            origin,
            host_origin,
            region,
            row_pitch,
            slice_pitch,
            host_row_pitch,
            host_slice_pitch,
            host,
            waits,
            wait_list,
            event,
        )
    };
    submit(queue, blocks, event, enqueue, |buffers| Some(Transfer::to_device("write", buffers.region(buffer, region)?)))
}

pub unsafe extern "C" fn copy_rectangle(
    queue: Handle,
    from: Handle,
    to: Handle,
    from_origin: Sizes,
    to_origin: Sizes,
    region: Sizes,
    from_row_pitch: usize,
    from_slice_pitch: usize,
    to_row_pitch: usize,
    to_slice_pitch: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| {
        driver::clEnqueueCopyBufferRect(
            queue,
            from,
            to,
            from_origin,
            to_origin,
            region,
            from_row_pitch,
            from_slice_pitch,
            to_row_pitch,
            to_slice_pitch,
            waits,
            wait_list,
            event,
        )
    };
    submit(queue, 0, event, enqueue, |buffers| {
        Some(Transfer::within_device(buffers.region(from, region)?, buffers.region(to, region)?))
    })
}

pub unsafe extern "C" fn read_image(
    queue: Handle,
    image: Handle,
    blocks: u32,
    origin: Sizes,
    region: Sizes,
    row_pitch: usize,
    slice_pitch: usize,
    host: Out,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| {
        driver::clEnqueueReadImage(
            queue,
            image,
            blocks,
            origin,
            region,
            row_pitch,
            slice_pitch,
            host,
            waits,
            wait_list,
            event,
        )
    };
    submit(queue, blocks, event, enqueue, |buffers| Some(Transfer::from_device("read", buffers.region(image, region)?)))
}

pub unsafe extern "C" fn write_image(
    queue: Handle,
    image: Handle,
    blocks: u32,
    origin: Sizes,
    region: Sizes,
    row_pitch: usize,
    slice_pitch: usize,
    host: In,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| {
        driver::clEnqueueWriteImage(
            queue,
            image,
            blocks,
            origin,
            region,
            row_pitch,
            slice_pitch,
            host,
            waits,
            wait_list,
            event,
        )
    };
    submit(queue, blocks, event, enqueue, |buffers| Some(Transfer::to_device("write", buffers.region(image, region)?)))
}

pub unsafe extern "C" fn copy_image(
    queue: Handle,
    from: Handle,
    to: Handle,
    from_origin: Sizes,
    to_origin: Sizes,
    region: Sizes,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue =
        |event| driver::clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| {
        Some(Transfer::within_device(buffers.region(from, region)?, buffers.region(to, region)?))
    })
}

pub unsafe extern "C" fn copy_image_to_buffer(
    queue: Handle,
    from: Handle,
    to: Handle,
    origin: Sizes,
    region: Sizes,
    offset: usize,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue =
        |event| driver::clEnqueueCopyImageToBuffer(queue, from, to, origin, region, offset, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| {
        let pixels = buffers.region(from, region)?;
        Some(Transfer::within_device(pixels, buffers.object(to)?.part(offset, pixels.bytes)))
    })
}

pub unsafe extern "C" fn copy_buffer_to_image(
    queue: Handle,
    from: Handle,
    to: Handle,
    offset: usize,
    origin: Sizes,
    region: Sizes,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue =
        |event| driver::clEnqueueCopyBufferToImage(queue, from, to, offset, origin, region, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| {
        let pixels = buffers.region(to, region)?;
        Some(Transfer::within_device(buffers.object(from)?.part(offset, pixels.bytes), pixels))
    })
}

pub unsafe extern "C" fn fill_image(
    queue: Handle,
    image: Handle,
    colour: In,
    origin: Sizes,
    region: Sizes,
    waits: u32,
    wait_list: *const Handle,
    event: *mut Handle,
) -> Status {
    let enqueue = |event| driver::clEnqueueFillImage(queue, image, colour, origin, region, waits, wait_list, event);
    submit(queue, 0, event, enqueue, |buffers| Some(Transfer::to_device("fill", buffers.region(image, region)?)))
}
