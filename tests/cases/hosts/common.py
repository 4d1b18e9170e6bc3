"""What the recorded hosts of the tests share."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void scale(global const float *x, global float *y, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i];
}
kernel void spin(global float *y, int turns) {
    float v = y[get_global_id(0)];
    for (int t = 0; t < turns; t++) v = v * v + 0.25f;
    y[get_global_id(0)] = v;
}
"""
N = 1 << 16

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)


def build(source=SOURCE, options=""):
    return cl.Program(context, source).build(options)


def upload(array):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


def empty(size=4 * N):
    return cl.Buffer(context, cl.mem_flags.READ_WRITE, size)


def download(buffer, dtype=np.float32):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array


def ramp():
    return (np.arange(N) / N / 2).astype(np.float32)
