"""The strategy in the real Kernel Tuner, on an OpenCL device and then in its simulation mode."""

import json
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy
from kernel_tuner import tune_kernel

import kerncast
from kerncast.kernel_tuner import Ranked

TILED = Path(__file__).parents[2] / "examples/tuning/tiled_matmul.cl"
SIDE = 128
SQUARE = """template <int N> __global__ void square(float *x) {
    float value = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int round = 0; round < N; round++) value = value * value + 0.5f;
    x[blockIdx.x * blockDim.x + threadIdx.x] = value;
}"""


def tune(strategy: Ranked | None, **options: Any) -> list[tuple[int, int]]:
    """The tile and the rows of each configuration that ran, in their order."""
    ones = numpy.ones((SIDE, SIDE), numpy.float32)
    results, _ = tune_kernel(
        "tiled_matmul",
        TILED.read_text(),
        (SIDE, SIDE),
        [numpy.int32(SIDE), ones, ones, 0 * ones],
        {"block_size_x": [4, 8, 16], "block_size_y": [2, 4, 8], "rows": [1, 2]},
        grid_div_y=["block_size_y", "rows"],
        restrictions=["block_size_x == block_size_y * rows"],
        defines={"TILE": "block_size_x", "ROWS": "rows"},
        answer=[None, None, None, SIDE * ones],
        lang="OpenCL",
        strategy=strategy,
        quiet=True,
        **options,
    )
    assert all(result["time"] > 0 for result in results)
    return [(result["block_size_x"], result["rows"]) for result in results]


def simulate(device: str, name: str, source: str, parameter: str, values: list[Any]) -> list[Any]:
    """The values of one parameter of a CUDA kernel, in the order in which they are tried on this device."""
    parameters = {"block_size_x": [256], parameter: values}
    times = {f"256,{value}": {"block_size_x": 256, parameter: value, "time": 1.0} for value in values}
    recorded: dict[str, Any] = {"device_name": device, "kernel_name": name, "problem_size": [1 << 20]}
    recorded |= {"objective": "time", "tune_params_keys": list(parameters), "tune_params": parameters, "cache": times}
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder) / "cache.json"
        cache.write_text(json.dumps(recorded))
        arguments = [numpy.zeros(1, numpy.float32)]
        options = {"strategy": Ranked(), "cache": cache, "simulation_mode": True, "quiet": True}
        results, _ = tune_kernel(name, source, 1 << 20, arguments, parameters, **options)
    return [result[parameter] for result in results]


class Strategy(unittest.TestCase):
    def test_it_runs_the_order_of_rank_on_a_device_and_in_a_simulation(self) -> None:
        ranking = kerncast.rank(
            TILED,
            {"TILE": [4, 8, 16], "ROWS": [1, 2]},
            require="TILE / ROWS <= 8",
            global_size=[SIDE, f"{SIDE} / ROWS"],
            local_size=["TILE", "TILE / ROWS"],
            args={"n": SIDE},
            platform="core-i7-6700k",
        )
        expected = [(each.values.TILE, each.values.ROWS) for each in ranking.candidates]
        strategy = Ranked("core-i7-6700k")
        self.assertEqual(tune(strategy, strategy_options={"max_fevals": 2}), expected[:2])
        with tempfile.TemporaryDirectory() as folder:
            cache = Path(folder) / "cache.json"
            self.assertCountEqual(tune(None, cache=cache), expected)
            self.assertEqual(tune(strategy, cache=cache, simulation_mode=True), expected)
            self.assertCountEqual(tune(Ranked("a100", budget=2), cache=cache, simulation_mode=True), expected)

    def test_a_parameter_may_be_an_argument_of_a_template(self) -> None:
        order = simulate("NVIDIA A100-PCIE-40GB", "square<ROUNDS>", SQUARE, "ROUNDS", [9000, 90, 900])
        self.assertEqual(order, [90, 900, 9000])

    def test_a_parameter_keeps_its_spelling_and_may_be_empty(self) -> None:
        source = SQUARE.replace("+ 0.5f", "TERM")
        terms = ["", "+010", "+0x10", "+16", "+ 1.0f"]
        self.assertCountEqual(simulate("NVIDIA RTX A4000", "square<4>", source, "TERM", terms), terms)

    def test_an_unknown_device_says_how_to_name_another(self) -> None:
        with self.assertRaises(kerncast.Error) as raised:
            simulate("Mystery 9", "square<ROUNDS>", SQUARE, "ROUNDS", [1, 2])
        self.assertIn("Ranked(", raised.exception.__notes__[0])

    def test_the_parameters_and_the_grid_are_macros(self) -> None:
        source = """kernel void fill(global int *x) {
            #if block_size_x == 8
            #error this one is dropped
            #endif
            x[get_global_id(0)] = grid_size_x * block_size_x * ONE; }"""
        zeros = numpy.zeros(1024, numpy.int32)
        results, _ = tune_kernel(
            "fill",
            source,
            1024,
            [zeros],
            {"block_size_x": [8, 16, 32]},
            answer=[zeros + 1024],
            lang="OpenCL",
            compiler_options=["-DONE=1"],
            strategy=Ranked("a100"),
            strategy_options={"max_fevals": 2},
            quiet=True,
        )
        self.assertCountEqual([result["block_size_x"] for result in results], [16, 32])
