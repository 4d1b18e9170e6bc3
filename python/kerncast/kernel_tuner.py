"""A strategy for Kernel Tuner that runs the configurations in the order of their predicted times."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import numpy
from kernel_tuner import util

from . import Error, rank

# Without `max_fevals` or `time_limit`, this many configurations are run.
DEFAULT_RUNS = 20
LANGUAGES: dict[str, Literal["opencl", "cuda", "hip"]] = {
    "OPENCL": "opencl",
    "CUDA": "cuda",
    "CUPY": "cuda",
    "NVCUDA": "cuda",
    "PYCUDA": "cuda",
    "HIP": "hip",
}


class Ranked:
    """Give an instance as the `strategy` of `tune_kernel`.

    `platform` is by default the name of the device that is tuned on. `budget` is the most configurations to predict.
    `options` are by default the `compiler_options`, which a simulation does not pass on.
    """

    def __init__(self, platform: str | None = None, budget: int | None = None, options: str | None = None) -> None:
        self.platform = platform
        self.budget = budget
        self.options = options

    def tune(self, searchspace: Any, runner: Any, tuning_options: Any) -> list[dict[str, Any]]:
        order = self.order(searchspace, runner)
        limits = tuning_options.strategy_options
        runs = limits.get("max_fevals", len(order) if "time_limit" in limits else DEFAULT_RUNS)
        # The runner gives None for what it did not reach in time.
        return [result for result in runner.run(order[:runs], tuning_options) if result is not None]

    def order(self, searchspace: Any, runner: Any) -> list[tuple[Any, ...]]:
        """Every configuration. Those that were dropped or not predicted come last."""
        source = runner.kernel_source
        options = runner.kernel_options
        if source.lang not in LANGUAGES or callable(source.kernel_sources[0]):
            raise ValueError("kerncast takes OpenCL, CUDA or HIP as a file or a string, and no code generator")
        text, kernel = with_instance(source.get_kernel_string(), options.kernel_name, searchspace.param_names)
        headers = [source.get_kernel_string(index) for index in range(1, len(source.kernel_sources))]
        words = set(re.findall(r"\w+", " ".join([text, *headers])))

        configurations = {}
        candidates = []
        for configuration in searchspace.sorted_list():
            described = candidate(
                dict(zip(searchspace.param_names, configuration, strict=True)), source, options, words
            )
            configurations[frozenset(described["values"].items())] = configuration
            candidates.append(described)
        try:
            ranking = rank(
                text,
                candidates=candidates,
                budget=self.budget,
                platform=self.platform or runner.get_device_info().name,
                kernel=kernel,
                language=LANGUAGES[source.lang],
                options=compiler_options(runner) if self.options is None else self.options,
                resident=True,
            )
        except Error as error:
            if error.code == "bad_platform" and not self.platform:
                error.add_note('Name the device, or one like it, as in strategy=Ranked("rtx-4070").')
            raise
        ranked = [configurations.pop(frozenset(each.values.to_dict().items())) for each in ranking.candidates]
        return ranked + list(configurations.values())


def with_instance(text: str, kernel: str, parameters: Iterable[str]) -> tuple[str, str]:
    """The source and the kernel's name. An instance such as `add<float, TILE>` goes where its macros are expanded."""
    template, _, arguments = kernel.partition("<")
    if set(re.findall(r"\w+", arguments)).isdisjoint(parameters):
        return text, kernel
    return f"{text}\nvoid launched_by_kerncast(int grid, int block) {{ {kernel}<<<grid, block>>>(); }}\n", template


def candidate(parameters: dict[str, Any], source: Any, options: Any, words: set[str]) -> dict[str, Any]:
    """One configuration, with the macros and the launch that Kernel Tuner itself gives it."""
    names = options.block_size_names or util.default_block_size_names
    divisors = (options.grid_div_x, options.grid_div_y, options.grid_div_z)
    block, grid = util.setup_block_and_grid(options.problem_size, divisors, parameters, names)
    _, prefix = util.prepare_kernel_string("", "", parameters, grid, block, names, "OpenCL", source.defines)
    definitions = re.findall(r"^#define (\w+) (.*)$", prefix.replace("\\\n", " "), re.MULTILINE)
    # `rank` takes no empty value, and a comment expands to nothing.
    macros = {name: text.strip() or "/**/" for name, text in definitions}

    # A search steps from one value of a parameter to the next, so macros that only follow from them are left out
    # where nothing needs them. A parameter that is no macro gets a name that no source has.
    is_needed = source.defines is not None
    values = {name: text for name, text in macros.items() if is_needed or name in parameters or name in words}
    values |= {f"tuned_by_kerncast_{name}": repr(value) for name, value in parameters.items() if name not in macros}

    launch: dict[str, Any] = {"grid": [int(size) for size in grid], "block": [int(size) for size in block]}
    if options.smem_args:
        launch["shared_bytes"] = int(util.get_smem_args(options.smem_args, parameters)["size"])
    return {"values": values, "launch": launch, "arguments": [number(argument) for argument in options.arguments]}


def compiler_options(runner: Any) -> str:
    """Only a real device's back end keeps them."""
    backend = getattr(getattr(runner, "dev", None), "dev", None)
    return " ".join(getattr(backend, "compiler_options", None) or [])


def number(argument: object) -> float | None:
    if isinstance(argument, numpy.integer | numpy.bool_):
        return int(argument)
    return float(argument) if isinstance(argument, numpy.floating) and numpy.isfinite(argument) else None
