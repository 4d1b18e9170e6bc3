"""The package, with the real command behind it."""

import pickle
import re
import subprocess
import sys
import typing
import unittest
from pathlib import Path

import kerncast

ROOT = Path(__file__).parents[2]
SAXPY = ROOT / "examples/kernels/saxpy.cl"
TWICE = "kernel void twice(global REAL *x) { x[get_global_id(0)] *= 2; }"


class Package(unittest.TestCase):
    def check_fields(self, value: object, declared: object) -> None:
        """Each field that a class declares is in the real answer, and each object is of its declared class."""
        if isinstance(value, list):
            for each in value:
                self.check_fields(each, typing.get_args(declared)[0])
        elif isinstance(value, kerncast.Record):
            kind = (*typing.get_args(declared), declared)[0]
            self.assertIs(type(value), kind)
            for name, inner in typing.get_type_hints(kind).items():
                self.check_fields(getattr(value, name), inner)

    def test_the_manual_s_first_example_runs(self) -> None:
        example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[0]
        self.assertIn("uncoalesced", subprocess.check_output([sys.executable, "-c", example], text=True))

    def test_a_text_and_its_file_get_the_same_answer_with_the_launch_as_given(self) -> None:
        settings = kerncast.Settings(
            platform="a100", global_size=4096, local_size=[64], args={"n": 4096}, resident=True
        )
        answer = kerncast.predict(SAXPY, **settings)
        self.assertEqual(answer, kerncast.predict(SAXPY.read_text(), **settings))
        kernel = answer.kernels[0]
        self.assertEqual((kernel.launch.global_, kernel.launch["local"], kernel.workload.flops), ([4096], [64], 8192))
        self.assertEqual(kernel.time.gpu and kernel.time.gpu.copies, 0)
        self.assertEqual(pickle.loads(pickle.dumps(answer)).to_dict(), answer.to_dict())
        self.assertEqual(kernel.coarsening.speedups[1], 1)
        self.assertTrue(kerncast.explain(SAXPY, **settings).kernels[0].lines)
        self.check_fields(kerncast.predict(ROOT / "examples/kernels/transpose.cl"), kerncast.Prediction)

    def test_rank_takes_expressions(self) -> None:
        vary: dict[str, range | list[str]] = {"X": range(32, 4097, 2016), "REAL": ["float"]}
        ranking = kerncast.rank(
            TWICE, vary, require="X < 4000", global_size="round_up(1e6, X)", local_size=["X"], platform="a100"
        )
        self.assertEqual([dict(each.values) for each in ranking.candidates], [{"X": 32, "REAL": "float"}])
        self.assertEqual([each.values.X for each in ranking.dropped], [2048])
        self.check_fields(ranking, kerncast.Ranking)
        self.assertIn("<td>32</td><td>float</td>", ranking._repr_html_())

    def test_coarsen_gives_the_new_launch(self) -> None:
        coarsened = kerncast.coarsen(TWICE, 4, options="-DREAL=float", global_size=4096)
        self.assertEqual(coarsened.global_, [1024])
        self.check_fields(coarsened, kerncast.Coarsened)
        self.assertIn("<pre>", coarsened._repr_html_())
        with_barrier = TWICE.replace("*= 2;", "*= 2; barrier(CLK_GLOBAL_MEM_FENCE);")
        halved = kerncast.coarsen(with_barrier, 2, options="-DREAL=float", global_size=4096)
        self.assertIn("<td>[2048]</td><td>yours, divided by 2 in dimension 0</td>", halved._repr_html_())

    def test_options_may_be_a_list(self) -> None:
        source = TWICE.replace("*= 2", "*= SCALE")
        listed = kerncast.predict(source, options=["-D", "REAL=double", "-D SCALE=3"])
        self.assertEqual(listed, kerncast.predict(source, options="-DREAL=double -DSCALE=3"))

    def test_a_notebook_shows_all_that_the_choice_of_a_device_rests_on(self) -> None:
        answer = kerncast.predict(SAXPY, platform="a100", global_size=1 << 20, args={"n": 1 << 20})
        cells = re.findall(r"<td>([\d.]+) ms<br>\(([\d.]+) ms to ([\d.]+) ms\)(.*?)</td>", answer._repr_html_())
        time = answer.kernels[0].time.gpu
        assert time
        *times, copies = cells[1]
        shown = [*times, copies.removeprefix("<br>+ ").removesuffix(" ms of copies")]
        for text, seconds in zip(shown, [time.seconds, time.low, time.high, time.copies], strict=True):
            self.assertAlmostEqual(float(text) / 1e3 / seconds, 1, delta=0.01)
        self.assertIn("the limit is 1024", kerncast.predict(SAXPY, platform="a100", local_size=2048)._repr_html_())

    def test_a_notebook_shows_a_name_as_text(self) -> None:
        source = "template <class T> __global__ void k(T *x) { *x = 1; } template __global__ void k<float>(float *);"
        self.assertIn("<td>k&lt;float&gt;</td>", kerncast.predict(source)._repr_html_())

    def test_failures_are_exceptions(self) -> None:
        with self.assertRaisesRegex(kerncast.CompileError, "REAL") as raised:
            kerncast.predict(f"\n{TWICE}")
        self.assertEqual(raised.exception.diagnostics[0].line, 2)
        self.check_fields(raised.exception.diagnostics[0], kerncast.Diagnostic)
        with self.assertRaises(kerncast.CompileError):
            kerncast.predict("kernel void k(global int *x) { *x = " + "-(" * 500_000 + "1" + ")" * 500_000 + "; }")
        for settings, code in [
            (kerncast.Settings(platform="no such card"), "bad_platform"),
            (kerncast.Settings(global_size=0), "bad_launch"),
            (kerncast.Settings(global_size="many"), "bad_request"),
        ]:
            with self.assertRaises(kerncast.Error) as refused:
                kerncast.predict(SAXPY, **settings)
            self.assertEqual((type(refused.exception), refused.exception.code), (kerncast.Error, code))
        with self.assertRaisesRegex(kerncast.Error, r"give the file as pathlib\.Path"):
            kerncast.predict(str(SAXPY))
        with self.assertRaisesRegex(kerncast.Error, "not provided: .*--vary"):
            kerncast.rank(SAXPY)
        with self.assertRaisesRegex(TypeError, "not bytes"):
            kerncast.predict(SAXPY.read_bytes())  # type: ignore[arg-type]
        with self.assertRaisesRegex(TypeError, "platfrom"):
            kerncast.predict(SAXPY, platfrom="a100")  # type: ignore[call-arg]
