"""Times the corpus's held-out kernels on this machine's CPU in many groups, beside the advised one and the driver's own.

Usage: group_sizes.py KERNCAST PLATFORM [SECONDS], where PLATFORM is what `kerncast calibrate` wrote. It needs pyopencl.
"""

import itertools
import json
import math
import random
import statistics
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pyopencl as cl

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 7
SCALARS = {"int": np.int32, "uint": np.uint32, "long": np.int64, "ulong": np.uint64, "float": np.float32}
# By the number of dimensions.
GROUPS = {
    1: [(1,), (8,), (32,), (64,), (256,), (1024,), (4096,)],
    2: [(1, 1), (8, 8), (16, 1), (16, 16), (32, 8), (64, 1), (64, 16), (4, 16), (32, 32)],
    3: [(1, 1, 1), (4, 4, 4), (8, 8, 4), (16, 4, 4), (32, 1, 1), (32, 8, 1)],
}


def held_out_kernels() -> list[tuple[Path, dict]]:
    """The constants of the time model are fitted on every other kernel of the measurements, from the first on."""
    records = map(json.loads, (ROOT / "datasets/measurements/corpus-pocl.jsonl").read_text().splitlines())
    names = list(dict.fromkeys(record["kernel"] for record in records if "kernel" in record))[1::2]
    kernels = []
    for manifest in sorted((ROOT / "datasets/corpus").glob("*.toml")):
        listed = tomllib.loads(manifest.read_text())["kernel"]
        kernels += [(manifest.with_suffix(".cl"), kernel) for kernel in listed if kernel["name"] in names]
    return kernels


def advised_group(kerncast: str, platform: str, source: Path, name: str, launch: dict) -> dict:
    command = [kerncast, "predict", source, "--kernel", name, "--platform", platform, "--resident", "--json"]
    command += ["--global", ",".join(map(str, launch["global"]))]
    command += [f"--arg={argument}={value}" for argument, value in launch.get("args", {}).items()]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["kernels"][0]["work_group"]


def contents(size: int, rule: str | None, args: dict) -> np.ndarray:
    generator = np.random.default_rng(1)
    words = math.ceil(size / 4)
    if rule is None:
        return generator.uniform(0.5, 1, words).astype(np.float32)
    kind, _, bound = rule.partition(":")
    values = generator.integers(0, args[bound] if bound else 1, words, dtype=np.int32)
    return np.sort(values) if kind == "offsets" else values


def arguments(context: cl.Context, kernel: cl.Kernel, listed: dict, launch: dict) -> list:
    values = []
    args = launch.get("args", {})
    for index in range(kernel.num_args):
        name = kernel.get_arg_info(index, cl.kernel_arg_info.NAME)
        if name in args:
            values.append(SCALARS[kernel.get_arg_info(index, cl.kernel_arg_info.TYPE_NAME)](args[name]))
        else:
            data = contents(launch["buffers"][name], listed.get("fill", {}).get(name), args)
            values.append(cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data))
    return values


def least_times(queue: cl.CommandQueue, kernel: cl.Kernel, size: list[int], groups: list) -> dict:
    """The groups take turns, so that a busy moment does not fall on one of them alone."""
    least = dict.fromkeys(groups, math.inf)
    for _, group in itertools.product(range(ROUNDS), least):
        event = cl.enqueue_nd_range_kernel(queue, kernel, size, group)
        event.wait()
        least[group] = min(least[group], event.profile.end - event.profile.start)
    return least


def main(kerncast: str, platform: str, seconds: str = "inf") -> None:
    end = time.monotonic() + float(seconds)
    context = cl.Context(dev_type=cl.device_type.CPU)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    kernels = held_out_kernels()
    random.Random(1).shuffle(kernels)
    programs = {}
    shares = {"advised": [], "driver's": []}
    for source, listed in itertools.takewhile(lambda _: time.monotonic() < end, kernels):
        launch = listed["launches"][1]
        advice = advised_group(kerncast, platform, source, listed["name"], launch)
        # Buffers are filled once, so a kernel whose work follows from their contents would change from run to run.
        if advice["fixed"] or "images" in launch or listed["control"] != "static":
            continue
        if source not in programs:
            programs[source] = cl.Program(context, source.read_text()).build("-cl-kernel-arg-info")
        kernel = cl.Kernel(programs[source], listed["name"])
        values = arguments(context, kernel, listed, launch)
        kernel.set_args(*values)
        size = launch["global"]
        legal = [group for group in GROUPS[len(size)] if not np.mod(size, group).any()]
        advised = tuple(advice["size"])
        least = least_times(queue, kernel, size, [advised, None, *legal])
        best = min(least, key=least.get)
        shares["advised"].append(least[best] / least[advised])
        shares["driver's"].append(least[best] / least[None])
        latest = ", ".join(f"{whose} {own[-1]:.2f}" for whose, own in shares.items())
        print(f"{listed['name']}: advised {advised}, best {best}; {latest}", flush=True)
    for whose, own in shares.items():
        reaching = sum(share >= 0.9 for share in own)
        print(f"{whose}: {statistics.geometric_mean(own):.2f} of the best speed, and 0.9 on {reaching} of {len(own)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
