"""Counts the real runs that it takes to come within 10% of the best time in each public tuning space.

It compares the order of `kerncast rank` with random search, and with Kernel Tuner's strategies in its simulation mode.
A run is one configuration, whether or not it fails, and none counts twice.

The results are kept in a folder, and are not made again. For each space that is `SPACE.peers.json`, and `SPACE.json`
with the output of `kerncast rank --json`. Only the `values` of its `candidates` are read, so any order can be put there.
"""

import argparse
import gzip
import json
import random
import statistics
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy
from kernel_tuner.interface import strategy_map
from kernel_tuner.util import TuningBudget

NEAR_BEST = 1.1
STRATEGIES = ["genetic_algorithm", "greedy_ils"]
SEEDS = 50

GEMM_SOURCES = ["common.opencl", "xgemm_part1.opencl", "xgemm_part2.opencl", "xgemm_part3.opencl"]
GEMM_LAUNCH = ["--grid=4096/MWG,4096/NWG", "--block=MDIMC,NDIMC", *(f"--arg=kSize{side}=4096" for side in "MNK")]
CONVOLUTION_LAUNCH = [
    "--grid=" + ",".join(f"ceil_div(4096, block_size_{axis} * tile_size_{axis})" for axis in "xy"),
    "--block=block_size_x,block_size_y",
]

Configuration = tuple[int, ...]


@dataclass
class SpaceFiles:
    folder: str
    device: str
    platform: str
    sources: list[str]
    launch: list[str]

    @property
    def name(self) -> str:
        return f"{self.folder}-{self.device}"


SPACES = [
    SpaceFiles("gemm", "RTX_2080_Ti", "rtx-2080-ti", GEMM_SOURCES, GEMM_LAUNCH),
    SpaceFiles("gemm", "RTX_3090", "rtx-3090", GEMM_SOURCES, GEMM_LAUNCH),
    SpaceFiles("convolution", "RTX_2080_Ti", "rtx-2080-ti", ["convolution.cu"], CONVOLUTION_LAUNCH),
    SpaceFiles("convolution", "RTX_3090", "rtx-3090", ["convolution.cu"], CONVOLUTION_LAUNCH),
    SpaceFiles("convolution_milo", "A100", "a100-pcie", ["convolution_milo.cu"], CONVOLUTION_LAUNCH),
    SpaceFiles("convolution_milo", "A4000", "rtx-a4000", ["convolution_milo.cu"], CONVOLUTION_LAUNCH),
    SpaceFiles("convolution_milo", "MI250X", "radeon-mi250x", ["convolution_milo.cu.hip"], CONVOLUTION_LAUNCH),
    SpaceFiles("convolution_milo", "W6600", "radeon-pro-w6600", ["convolution_milo.cu.hip"], CONVOLUTION_LAUNCH),
]


class Space:
    """The measured configurations of one kernel on one device."""

    def __init__(self, data: Path, files: SpaceFiles) -> None:
        self.files = files
        self.folder = data / "tuning-spaces" / files.folder
        self.header = json.loads(gzip.decompress((self.folder / f"{files.device}.json.gz").read_bytes()))
        self.names: list[str] = self.header["tune_params_keys"]
        # One source ignores `use_shmem`, so only the configurations that set it describe what ran.
        rows = [row for row in self.header.pop("cache").values() if row.get("use_shmem", 1)]
        # A configuration that failed has a word in place of its time.
        self.times: dict[Configuration, float | str] = {self.configuration(row): row["time"] for row in rows}
        timed = {configuration: time for configuration, time in self.times.items() if not isinstance(time, str)}
        best = min(timed.values())
        self.good = {configuration for configuration, time in timed.items() if time <= NEAR_BEST * best}

    def configuration(self, values: dict[str, Any]) -> Configuration:
        return tuple(values[name] for name in self.names)

    def values(self, configuration: Configuration) -> dict[str, int]:
        return dict(zip(self.names, configuration, strict=True))

    def runs_at_random(self) -> float:
        """The exact mean, for draws without replacement."""
        return (len(self.times) + 1) / (len(self.good) + 1)

    def runs_in_order(self, ranking: dict[str, Any]) -> int | None:
        """There is no count where the order holds no good configuration."""
        order = (self.configuration(candidate["values"]) for candidate in ranking["candidates"])
        return next((runs for runs, configuration in enumerate(order, 1) if configuration in self.good), None)


class Found(Exception):
    """Ends a search."""


class CountingRunner:
    """Kernel Tuner's runner, which stops at the first good configuration."""

    def __init__(self, runner: Any, space: Space) -> None:
        self.runner = runner
        self.space = space
        self.tried: set[Configuration] = set()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.runner, name)

    def run(self, configurations: list[Any], options: Any) -> Any:
        for configuration in map(tuple, configurations):
            self.tried.add(configuration)
            if configuration in self.space.good:
                raise Found
        return self.runner.run(configurations, options)


class Repeater:
    """A strategy that runs each real one with many seeds, so that Kernel Tuner builds the space only once."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.runs: dict[str, list[int]] = {}

    def tune(self, searchspace: Any, runner: Any, options: Any) -> list[Any]:
        assert searchspace.size == len(self.space.times)
        for strategy in STRATEGIES:
            self.runs[strategy] = [self.search(strategy, seed, searchspace, runner, options) for seed in range(SEEDS)]
        return []

    def search(self, strategy: str, seed: int, searchspace: Any, runner: Any, options: Any) -> int:
        random.seed(seed)
        numpy.random.seed(seed)
        counting = CountingRunner(runner, self.space)
        options["budget"] = TuningBudget()
        try:
            # A strategy that ends without a good configuration starts again, and its runs so far are not paid twice.
            while True:
                strategy_map[strategy].tune(searchspace, counting, options)
        except Found:
            return len(counting.tried)


def runs_of_strategies(space: Space) -> dict[str, list[int]]:
    def was_measured(values: dict[str, int]) -> bool:
        return space.configuration(values) in space.times

    rows = {",".join(map(str, key)): {**space.values(key), "time": time} for key, time in space.times.items()}
    repeater = Repeater(space)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        cache = Path(folder) / "cache.json"
        cache.write_text(json.dumps({**space.header, "cache": rows}))
        kernel_tuner.tune_kernel(
            space.header["kernel_name"],
            "// A simulation compiles nothing.",
            space.header["problem_size"],
            [],
            {name: sorted({key[index] for key in space.times}) for index, name in enumerate(space.names)},
            restrictions=was_measured,
            lang="CUDA",
            cache=cache,
            simulation_mode=True,
            strategy=repeater,
            strategy_options={"max_fevals": len(space.times)},
            quiet=True,
        )
    return repeater.runs


def rank(space: Space, command: list[str]) -> str:
    """`command` is the program, and then any further flags."""
    program, *flags = command
    *preludes, source = (space.folder / name for name in space.files.sources)
    flags += [f"--prelude={prelude}" for prelude in preludes]
    flags += ["--kernel", space.header["kernel_name"], "--platform", space.files.platform, *space.files.launch]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as listed:
        json.dump([{"values": space.values(configuration)} for configuration in sorted(space.times)], listed)
        listed.flush()
        arguments = [program, "rank", str(source), "--candidates", listed.name, "--resident", "--json", *flags]
        return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that `kerncast datasets fetch` fills")
    parser.add_argument("results", type=Path, help="the folder for the results")
    parser.add_argument("--only", default="", help="take only the spaces whose names have this text")
    parser.add_argument("--rank", nargs=argparse.REMAINDER, help="make missing orders with this kerncast and its flags")
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)

    print(f"| Space | Configurations | Within 10% | Random | {' | '.join(STRATEGIES)} | `rank` |")
    print("|---" * (5 + len(STRATEGIES)) + "|")
    for files in (files for files in SPACES if arguments.only in files.name):
        space = Space(arguments.data, files)
        peers = arguments.results / f"{files.name}.peers.json"
        if not peers.exists():
            peers.write_text(json.dumps(runs_of_strategies(space)))
        order = arguments.results / f"{files.name}.json"
        if arguments.rank and not order.exists():
            order.write_text(rank(space, arguments.rank))

        cells = [files.name, str(len(space.times)), str(len(space.good)), f"{space.runs_at_random():.0f}"]
        for runs in json.loads(peers.read_text()).values():
            cells.append(f"{statistics.mean(runs):.0f} ± {statistics.stdev(runs) / len(runs) ** 0.5:.0f}")
        cells.append(str(space.runs_in_order(json.loads(order.read_text())) or "never") if order.exists() else "")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
