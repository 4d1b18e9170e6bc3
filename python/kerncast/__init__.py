"""Predicts how long an OpenCL, CUDA or HIP kernel will take and what to change, without running it.

Each function runs the `kerncast` command, and gives its JSON with the fields as attributes.
A source is its text, or a `pathlib.Path` to its file.
"""

import json
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Unpack

from ._answers import Candidate, Coarsened, Diagnostic, Finding, Kernel, Prediction, Ranking, Record, Time
from ._command import CompileError, Error, Settings, Source, flags, plain, run

__all__ = [
    "Candidate",
    "Coarsened",
    "CompileError",
    "Diagnostic",
    "Error",
    "Finding",
    "Kernel",
    "Prediction",
    "Ranking",
    "Record",
    "Settings",
    "Time",
    "coarsen",
    "explain",
    "predict",
    "rank",
]


def predict(source: Source, **settings: Unpack[Settings]) -> Prediction:
    """The time of each kernel on each device, where to run it, and what to change."""
    return Prediction(run("predict", source, settings))


def explain(source: Source, **settings: Unpack[Settings]) -> Prediction:
    """The same, with the cost of each line, the bottleneck and the break-even size."""
    return Prediction(run("explain", source, settings))


def rank(
    source: Source,
    vary: Mapping[str, Iterable[int | str]] | None = None,
    *,
    require: str | Iterable[str] = (),
    candidates: Iterable[Mapping[str, Any]] | None = None,
    budget: int | None = None,
    on: Literal["cpu", "gpu"] | None = None,
    **settings: Unpack[Settings],
) -> Ranking:
    """Orders the values of macros and launch sizes by their predicted times, the fastest first.

    The conditions in `require`, and the sizes and arguments of the launch, may be expressions in the names of `vary`.
    `candidates` lists them one by one instead, each with its `values` and its `launch`.
    """
    conditions = [require] if isinstance(require, str) else require
    own = flags(vary=vary, budget=budget, on=on) + [f"--require={condition}" for condition in conditions]
    if candidates is None:
        return Ranking(run("rank", source, settings, own))
    with tempfile.NamedTemporaryFile("w", suffix=".json") as listed:
        json.dump(list(candidates), listed, default=plain)
        listed.flush()
        return Ranking(run("rank", source, settings, own + flags(candidates=listed.name)))


def coarsen(
    source: Source, factor: int, *, dimension: int = 0, stride: int | None = None, **settings: Unpack[Settings]
) -> Coarsened:
    """An OpenCL kernel with `factor` work-items merged into each, and its new launch."""
    return Coarsened(run("coarsen", source, settings, flags(factor=factor, dimension=dimension, stride=stride)))
