"""Writes random OpenCL kernels with their launches, for `kerncast measure`.

Usage: generate.py FOLDER COUNT

A number always gives the same kernel. Those in FOLDER/factors are meant to be timed at every coarsening factor.
"""

import json
import sys
from pathlib import Path
from random import Random

from families import FAMILIES
from kernel import Kernel, Launch

# The times that launches are sized for, on one core that runs one work-item at a time.
SECONDS = [0.0003, 0.001, 0.002, 0.004, 0.008, 0.016, 0.03]
SECONDS_IN_ANOTHER_GROUP = [0.004]
TIMED_AT_EVERY_FACTOR = 7


def inline_table(values: dict[str, int] | dict[str, str]) -> str:
    return "{ " + ", ".join(f"{name} = {json.dumps(value)}" for name, value in values.items()) + " }"


def launch_line(launch: Launch, group: list[int]) -> str:
    arguments = inline_table(launch.arguments)
    return f"  {{ global = {launch.sizes}, local = {group}, args = {arguments}, buffers = {inline_table(launch.buffers)} }},"


def manifest(name: str, kernel: Kernel, random: Random) -> str:
    group = random.choice(kernel.groups)
    other_group = random.choice([other for other in kernel.groups if other != group] or [group])
    lines = [launch_line(kernel.launch_for(seconds), group) for seconds in SECONDS]
    lines += [launch_line(kernel.launch_for(seconds), other_group) for seconds in SECONDS_IN_ANOTHER_GROUP]
    launches = "\n".join(dict.fromkeys(lines))
    return f'[[kernel]]\nname = "{name}"\nfill = {inline_table(kernel.fill)}\nlaunches = [\n{launches}\n]\n'


def write_kernel(folder: Path, number: int) -> None:
    random = Random(number)
    [family] = random.choices([family for family, _ in FAMILIES], [weight for _, weight in FAMILIES])
    kernel = family(random)
    name = f"{family.__name__}_{number}"
    place = folder / ("factors" if number % TIMED_AT_EVERY_FACTOR == 0 else "plain")
    place.mkdir(parents=True, exist_ok=True)
    source = f"{kernel.preamble}__kernel void {name}({kernel.parameters}) {{\n    {kernel.code}\n}}\n"
    (place / f"{name}.cl").write_text(source)
    (place / f"{name}.toml").write_text(manifest(name, kernel, random))


def main() -> None:
    if len(sys.argv) != 3 or not sys.argv[2].isdigit():
        sys.exit(__doc__)
    for number in range(int(sys.argv[2])):
        write_kernel(Path(sys.argv[1]), number)


if __name__ == "__main__":
    main()
