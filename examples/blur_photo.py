#!/usr/bin/python3
"""An ordinary OpenCL program to record. It blurs a picture ten times, and needlessly takes it to the host in between."""

from pathlib import Path

import numpy
import pyopencl

SOURCE = (Path(__file__).parent / "kernels/blur.cl").read_text()
SIDE = 1024


def main() -> None:
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    blur = pyopencl.Program(context, SOURCE).build().blur

    picture = numpy.random.default_rng(0).random((SIDE, SIDE), numpy.float32)
    before = pyopencl.Buffer(context, pyopencl.mem_flags.READ_ONLY, picture.nbytes)
    after = pyopencl.Buffer(context, pyopencl.mem_flags.WRITE_ONLY, picture.nbytes)
    for _ in range(10):
        pyopencl.enqueue_copy(queue, before, picture)
        blur(queue, (SIDE, SIDE), (16, 16), before, after, numpy.int32(SIDE), numpy.int32(SIDE))
        pyopencl.enqueue_copy(queue, picture, after)
    print(f"The mean brightness is {picture.mean():.2f}.")


if __name__ == "__main__":
    main()
