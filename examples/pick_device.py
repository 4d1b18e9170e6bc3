"""Asks kerncast where to run saxpy, and runs it there with pyopencl."""

from pathlib import Path

import numpy
import pyopencl

import kerncast

SOURCE = (Path(__file__).parent / "kernels/saxpy.cl").read_text()
ITEMS = 1 << 20


def main() -> None:
    advised = kerncast.predict(SOURCE, global_size=ITEMS, args={"n": ITEMS}).kernels[0].mapping.device
    wanted = pyopencl.device_type.GPU if advised == "gpu" else pyopencl.device_type.CPU
    devices = [device for platform in pyopencl.get_platforms() for device in platform.get_devices()]
    device = next((device for device in devices if device.type & wanted), devices[0])

    context, values = pyopencl.Context([device]), numpy.ones(ITEMS, numpy.float32)
    queue, flags = pyopencl.CommandQueue(context), pyopencl.mem_flags.COPY_HOST_PTR
    x, y = (pyopencl.Buffer(context, flags, hostbuf=values) for _ in range(2))
    pyopencl.Program(context, SOURCE).build().saxpy(queue, (ITEMS,), None, numpy.int32(ITEMS), numpy.float32(2), x, y)
    pyopencl.enqueue_copy(queue, values, y)
    print(f"kerncast says {advised}. On {device.name}, 2 * 1 + 1 = {values[-1]}")


if __name__ == "__main__":
    main()
