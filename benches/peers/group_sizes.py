"""Times held-out kernels on this machine's CPU in many groups, beside the advised one and the driver's own.

Usage: group_sizes.py KERNCAST PLATFORM [SECONDS], where PLATFORM is what `kerncast calibrate` wrote. It needs pyopencl.
"""

import gzip
import itertools
import json
import math
import random
import statistics
import subprocess
import sys
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

Group = tuple[int, ...]

DATASETS = Path(__file__).resolve().parents[2] / "datasets"
# Training holds out the last of so many kernels, in the order of their first timings.
FOLDS = 5
ROUNDS = 7
SCALARS = {
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
    "float": np.float32,
    "double": np.float64,
}
# By the number of dimensions.
GROUPS: dict[int, list[Group]] = {
    1: [(1,), (8,), (32,), (64,), (256,), (1024,), (4096,)],
    2: [(1, 1), (8, 8), (16, 1), (16, 16), (32, 8), (64, 1), (64, 16), (4, 16), (32, 32)],
    3: [(1, 1, 1), (4, 4, 4), (8, 8, 4), (16, 4, 4), (32, 1, 1), (32, 8, 1)],
}


@dataclass
class Case:
    name: str
    source: str
    # A timing's record, which has the sizes, the arguments and the buffers' lengths.
    launch: dict[str, Any]
    # The rule for the contents of each buffer that holds indices.
    fill: dict[str, str]


def corpus_kernels() -> dict[str, dict[str, Any]]:
    manifests = [tomllib.loads(path.read_text()) for path in (DATASETS / "corpus").glob("*.toml")]
    return {kernel["name"]: kernel for manifest in manifests for kernel in manifest["kernel"]}


def held_out_cases(measurements: str) -> list[Case]:
    """Each kernel that nothing was fitted on, at the middle one of its timed launches."""
    with gzip.open(DATASETS / f"measurements/{measurements}.jsonl.gz", "rt") as lines:
        records = [json.loads(line) for line in lines]
    sources = {record["id"]: record for record in records if record["record"] == "source"}
    timings: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for record in records:
        if record["record"] == "timing":
            timings.setdefault((sources[record["source"]]["name"], record["kernel"]), []).append(record)

    corpus = corpus_kernels()
    cases = []
    for (_, name), launches in list(timings.items())[FOLDS - 1 :: FOLDS]:
        launch = sorted(launches, key=lambda timing: math.prod(timing["global"]))[len(launches) // 2]
        listed = corpus.get(name, {})
        # Buffers are filled once, so a kernel whose work follows from their contents would change from run to run.
        if listed.get("control") != "data":
            cases.append(Case(name, sources[launch["source"]]["text"], launch, listed.get("fill", {})))
    return cases


def predict(kerncast: str, platform: str, case: Case) -> Any:
    command = [kerncast, "predict", "-", "--kernel", case.name, "--platform", platform, "--resident", "--json"]
    command += ["--global", ",".join(map(str, case.launch["global"]))]
    command += [f"--arg={argument}={value}" for argument, value in case.launch.get("args", {}).items()]
    answer = subprocess.run(command, input=case.source, text=True, capture_output=True, check=True)
    return json.loads(answer.stdout)["kernels"][0]


def contents(size: int, rule: str | None, args: dict[str, int]) -> Any:
    generator = np.random.default_rng(1)
    words = math.ceil(size / 4)
    if rule is None:
        return generator.uniform(0.5, 1, words).astype(np.float32)
    kind, _, bound = rule.partition(":")
    values = generator.integers(0, args[bound] if bound else 1, words, dtype=np.int32)
    return np.sort(values) if kind == "offsets" else values


def arguments(context: cl.Context, kernel: cl.Kernel, case: Case) -> list[Any] | None:
    """There are none for a kernel with an image, or with integers in a buffer that no rule keeps within bounds."""
    values: list[Any] = []
    args = case.launch.get("args", {})
    for index in range(kernel.num_args):
        name = kernel.get_arg_info(index, cl.kernel_arg_info.NAME)
        type_name = kernel.get_arg_info(index, cl.kernel_arg_info.TYPE_NAME)
        if name in args:
            values.append(SCALARS[type_name](args[name]))
        elif name not in case.launch["buffers"] or (type_name == "int*" and name not in case.fill):
            return None
        else:
            data = contents(case.launch["buffers"][name], case.fill.get(name), args)
            values.append(cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data))
    return values


def least_times(queue: cl.CommandQueue, kernel: cl.Kernel, size: Group, advised: Group) -> dict[Group | None, float]:
    """`None` is the driver's choice. The groups take turns, so that a busy moment does not fall on one alone."""
    legal = [group for group in GROUPS[len(size)] if not np.mod(size, group).any()]
    least: dict[Group | None, float] = dict.fromkeys([advised, None, *legal], math.inf)
    for _, group in itertools.product(range(ROUNDS), least):
        event = cl.enqueue_nd_range_kernel(queue, kernel, size, group)
        event.wait()
        least[group] = min(least[group], event.profile.end - event.profile.start)
    return least


def main(kerncast: str, platform: str, seconds: str = "inf") -> None:
    end = time.monotonic() + float(seconds)
    context = cl.Context(dev_type=cl.device_type.CPU)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    generated = held_out_cases("generated")
    random.Random(1).shuffle(generated)
    shares: dict[str, list[float]] = {"advised": [], "driver's": []}
    for case in itertools.takewhile(lambda _: time.monotonic() < end, held_out_cases("corpus") + generated):
        advice = predict(kerncast, platform, case)["work_group"]
        if advice["fixed"]:
            continue
        kernel = cl.Kernel(cl.Program(context, case.source).build("-cl-kernel-arg-info"), case.name)
        values = arguments(context, kernel, case)
        if values is None:
            continue
        kernel.set_args(*values)

        advised = tuple(advice["size"])
        least = least_times(queue, kernel, tuple(case.launch["global"]), advised)
        best = min(least, key=lambda group: least[group])
        shares["advised"].append(least[best] / least[advised])
        shares["driver's"].append(least[best] / least[None])
        latest = ", ".join(f"{whose} {own[-1]:.2f}" for whose, own in shares.items())
        print(f"{case.name}: advised {advised}, best {best or 'by the driver'}; {latest}", flush=True)
    for whose, own in shares.items():
        reaching = sum(share >= 0.9 for share in own)
        print(f"{whose}: {statistics.geometric_mean(own):.2f} of the best speed, and 0.9 on {reaching} of {len(own)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
