"""A generated kernel, and the launches of it that take a wanted time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

MOST_BYTES = 160 << 20


@dataclass
class Launch:
    sizes: list[int]
    arguments: dict[str, int]
    buffers: dict[str, int]


@dataclass
class Kernel:
    parameters: str
    code: str
    # What one unit of work costs, roughly, and the launch that has about so many units.
    nanoseconds: float
    launch: Callable[[float], Launch]
    groups: list[list[int]]
    fill: dict[str, str] = field(default_factory=dict)
    preamble: str = ""

    def launch_for(self, seconds: float) -> Launch:
        units = seconds * 1e9 / self.nanoseconds
        while sum(self.launch(units).buffers.values()) > MOST_BYTES:
            units *= 0.8
        return self.launch(units)


def multiple(count: float, step: int) -> int:
    return max(1, round(count / step)) * step


def side(units: float, dimensions: int, step: int) -> int:
    return multiple(math.pow(units, 1 / dimensions), step)
