//! Each function that the recorder watches or calls, with its place in `cl_icd_dispatch` of Khronos' `CL/cl_icd.h`.

use std::ffi::c_char;

use super::{Handle, In, Out, Sizes, Status};
use crate::hooks::{buffers, copies, kernels, maps, programs, queues, regions};

functions! {
    1 clGetPlatformInfo(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status;
    3 clGetDeviceInfo(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status;
    20 clGetMemObjectInfo(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status;
    21 clGetImageInfo(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status;
    39 clGetKernelInfo(object: Handle, name: u32, room: usize, value: Out, size: *mut usize) -> Status;
    43 clRetainEvent(event: Handle) -> Status;
    44 clReleaseEvent(event: Handle) -> Status;

    9 clCreateCommandQueue(
        context: Handle, device: Handle, flags: u64, status: *mut Status
    ) -> Handle => queues::create;
    123 clCreateCommandQueueWithProperties(
        context: Handle, device: Handle, properties: *const u64, status: *mut Status
    ) -> Handle => queues::create_with_properties;
    11 clReleaseCommandQueue(queue: Handle) -> Status => queues::release;
    12 clGetCommandQueueInfo(
        object: Handle, name: u32, room: usize, value: Out, size: *mut usize
    ) -> Status => queues::info;
    45 clGetEventProfilingInfo(
        object: Handle, name: u32, room: usize, value: Out, size: *mut usize
    ) -> Status => queues::profiling_info;
    47 clFinish(queue: Handle) -> Status => queues::finish;
    41 clWaitForEvents(count: u32, events: *const Handle) -> Status => queues::wait;
    42 clGetEventInfo(
        object: Handle, name: u32, room: usize, value: Out, size: *mut usize
    ) -> Status => queues::event_info;

    27 clCreateProgramWithBinary(
        context: Handle, count: u32, devices: *const Handle, lengths: Sizes, binaries: *const *const u8,
        statuses: *mut Status, status: *mut Status
    ) -> Handle => programs::create_with_binary;
    30 clBuildProgram(
        program: Handle, count: u32, devices: *const Handle, options: *const c_char, notify: In, user: Out
    ) -> Status => programs::build;
    98 clCompileProgram(
        program: Handle, count: u32, devices: *const Handle, options: *const c_char, header_count: u32,
        headers: *const Handle, names: *const *const c_char, notify: In, user: Out
    ) -> Status => programs::compile;
    99 clLinkProgram(
        context: Handle, count: u32, devices: *const Handle, options: *const c_char, part_count: u32,
        parts: *const Handle, notify: In, user: Out, status: *mut Status
    ) -> Handle => programs::link;
    32 clGetProgramInfo(
        object: Handle, name: u32, room: usize, value: Out, size: *mut usize
    ) -> Status => programs::info;

    34 clCreateKernel(program: Handle, name: *const c_char, status: *mut Status) -> Handle => kernels::create;
    35 clCreateKernelsInProgram(
        program: Handle, room: u32, kernels: *mut Handle, count: *mut u32
    ) -> Status => kernels::create_all;
    137 clCloneKernel(kernel: Handle, status: *mut Status) -> Handle => kernels::clone;
    38 clSetKernelArg(kernel: Handle, index: u32, bytes: usize, value: In) -> Status => kernels::set_argument;
    134 clSetKernelArgSVMPointer(kernel: Handle, index: u32, pointer: In) -> Status => kernels::set_shared_argument;
    59 clEnqueueNDRangeKernel(
        queue: Handle, kernel: Handle, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => kernels::launch;
    60 clEnqueueTask(
        queue: Handle, kernel: Handle, waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => kernels::launch_task;

    14 clCreateBuffer(
        context: Handle, flags: u64, bytes: usize, host: Out, status: *mut Status
    ) -> Handle => buffers::create;
    146 clCreateBufferWithProperties(
        context: Handle, properties: In, flags: u64, bytes: usize, host: Out, status: *mut Status
    ) -> Handle => buffers::create_with_properties;
    82 clCreateSubBuffer(
        buffer: Handle, flags: u64, kind: u32, region: In, status: *mut Status
    ) -> Handle => buffers::create_part;
    96 clCreateImage(
        context: Handle, flags: u64, format: In, shape: In, host: Out, status: *mut Status
    ) -> Handle => buffers::create_image;
    147 clCreateImageWithProperties(
        context: Handle, properties: In, flags: u64, format: In, shape: In, host: Out, status: *mut Status
    ) -> Handle => buffers::create_image_with_properties;
    15 clCreateImage2D(
        context: Handle, flags: u64, format: In, width: usize, height: usize, row_pitch: usize, host: Out,
        status: *mut Status
    ) -> Handle => buffers::create_image_2d;
    16 clCreateImage3D(
        context: Handle, flags: u64, format: In, width: usize, height: usize, depth: usize, row_pitch: usize,
        slice_pitch: usize, host: Out, status: *mut Status
    ) -> Handle => buffers::create_image_3d;
    17 clRetainMemObject(memory: Handle) -> Status => buffers::retain;
    18 clReleaseMemObject(memory: Handle) -> Status => buffers::release;
    126 clSVMAlloc(context: Handle, flags: u64, bytes: usize, alignment: u32) -> Out => buffers::allocate_shared;
    127 clSVMFree(context: Handle, pointer: Out) -> () => buffers::free_shared;
    128 clEnqueueSVMFree(
        queue: Handle, count: u32, pointers: *const Out, notify: In, user: Out,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => buffers::free_shared_later;

    48 clEnqueueReadBuffer(
        queue: Handle, buffer: Handle, blocks: u32, offset: usize, bytes: usize, host: Out,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => copies::read;
    49 clEnqueueWriteBuffer(
        queue: Handle, buffer: Handle, blocks: u32, offset: usize, bytes: usize, host: In,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => copies::write;
    50 clEnqueueCopyBuffer(
        queue: Handle, from: Handle, to: Handle, from_offset: usize, to_offset: usize, bytes: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => copies::copy;
    102 clEnqueueFillBuffer(
        queue: Handle, buffer: Handle, pattern: In, pattern_bytes: usize, offset: usize, bytes: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => copies::fill;
    129 clEnqueueSVMMemcpy(
        queue: Handle, blocks: u32, to: Out, from: In, bytes: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => copies::copy_shared;
    130 clEnqueueSVMMemFill(
        queue: Handle, to: Out, pattern: In, pattern_bytes: usize, bytes: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => copies::fill_shared;

    86 clEnqueueReadBufferRect(
        queue: Handle, buffer: Handle, blocks: u32, origin: Sizes, host_origin: Sizes, region: Sizes,
        row_pitch: usize, slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, host: Out,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::read_rectangle;
    87 clEnqueueWriteBufferRect(
        queue: Handle, buffer: Handle, blocks: u32, origin: Sizes, host_origin: Sizes, region: Sizes,
        row_pitch: usize, slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, host: In,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::write_rectangle;
    88 clEnqueueCopyBufferRect(
        queue: Handle, from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes,
        from_row_pitch: usize, from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::copy_rectangle;
    51 clEnqueueReadImage(
        queue: Handle, image: Handle, blocks: u32, origin: Sizes, region: Sizes, row_pitch: usize,
        slice_pitch: usize, host: Out, waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::read_image;
    52 clEnqueueWriteImage(
        queue: Handle, image: Handle, blocks: u32, origin: Sizes, region: Sizes, row_pitch: usize,
        slice_pitch: usize, host: In, waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::write_image;
    53 clEnqueueCopyImage(
        queue: Handle, from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, region: Sizes,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::copy_image;
    54 clEnqueueCopyImageToBuffer(
        queue: Handle, from: Handle, to: Handle, origin: Sizes, region: Sizes, offset: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::copy_image_to_buffer;
    55 clEnqueueCopyBufferToImage(
        queue: Handle, from: Handle, to: Handle, offset: usize, origin: Sizes, region: Sizes,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::copy_buffer_to_image;
    103 clEnqueueFillImage(
        queue: Handle, image: Handle, colour: In, origin: Sizes, region: Sizes,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => regions::fill_image;

    56 clEnqueueMapBuffer(
        queue: Handle, buffer: Handle, blocks: u32, flags: u64, offset: usize, bytes: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle, status: *mut Status
    ) -> Out => maps::map;
    57 clEnqueueMapImage(
        queue: Handle, image: Handle, blocks: u32, flags: u64, origin: Sizes, region: Sizes, row_pitch: *mut usize,
        slice_pitch: *mut usize, waits: u32, wait_list: *const Handle, event: *mut Handle, status: *mut Status
    ) -> Out => maps::map_image;
    58 clEnqueueUnmapMemObject(
        queue: Handle, memory: Handle, pointer: Out, waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => maps::unmap;
    131 clEnqueueSVMMap(
        queue: Handle, blocks: u32, flags: u64, pointer: Out, bytes: usize,
        waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => maps::map_shared;
    132 clEnqueueSVMUnmap(
        queue: Handle, pointer: Out, waits: u32, wait_list: *const Handle, event: *mut Handle
    ) -> Status => maps::unmap_shared;
}
