"""The command's JSON, with its fields as attributes. The classes declare the main fields for type checkers."""

import html
import inspect
import json
from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_args

# A notebook shows this many candidates.
SHOWN_CANDIDATES = 10


class Record:
    """A JSON object. `record.name` and `record["name"]` are the same, and `global` is also `global_`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        declared = inspect.get_annotations(type(self))
        for name, value in fields.items():
            attribute = "global_" if name == "global" else name
            self.__dict__[attribute] = wrapped(value, declared.get(attribute))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no field `{name}`")

    def __getitem__(self, key: str | int) -> Any:
        # JSON spells a key that is a number, such as a coarsening factor, as a string.
        name = str(key)
        return wrapped(self._fields[name], inspect.get_annotations(type(self)).get(name))

    def __len__(self) -> int:
        return len(self._fields)

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __eq__(self, other: object) -> bool:
        return self._fields == (other._fields if isinstance(other, Record) else other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._fields!r})"

    def keys(self) -> Iterable[str]:
        return self._fields.keys()

    def to_dict(self) -> dict[str, Any]:
        """A copy in plain dictionaries and lists."""
        return dict(json.loads(json.dumps(self._fields)))


class Diagnostic(Record):
    file: str
    line: int
    column: int
    severity: Literal["error", "warning", "note"]
    message: str


class Time(Record):
    """In seconds. Four of five real times lie between `low` and `high`.

    `copies` comes on top of `seconds`, and `launch` is a part of it.
    """

    seconds: float
    low: float
    high: float
    launch: float
    copies: float


class Times(Record):
    """A device that cannot run the launch has no time."""

    cpu: Time | None
    gpu: Time | None


class DeviceChoice(Record):
    device: Literal["cpu", "gpu", "none"]
    confidence: float
    gpu_speedup: float | None


class Coarsening(Record):
    """The factor is for `device`, which is the chosen one."""

    device: Literal["cpu", "gpu"]
    factor: int
    dimension: int


class WorkGroup(Record):
    size: list[int]
    speedup: float


class Resources(Record):
    registers: int
    local_bytes: int
    spilled_bytes: int
    occupancy: float


class Finding(Record):
    code: str
    line: int
    message: str
    fix: str
    speedup: float


class Kernel(Record):
    name: str
    line: int
    time: Times
    mapping: DeviceChoice
    coarsening: Coarsening
    work_group: WorkGroup
    resources: Resources | None
    findings: list[Finding]
    assumptions: list[str]
    warnings: list[str]


class Prediction(Record):
    kernels: list[Kernel]
    diagnostics: list[Diagnostic]

    def _repr_html_(self) -> str:
        rows = []
        for kernel in self.kernels:
            times = [described(time) if time else "" for time in (kernel.time.cpu, kernel.time.gpu)]
            findings = "\n".join(f"line {found.line}: {found.message}; {found.fix}" for found in kernel.findings)
            doubts = ["\n".join(texts) for texts in (kernel.assumptions, kernel.warnings)]
            rows.append([kernel.name, kernel.mapping.device, *times, findings, *doubts])
        return table(self.platform.name, ["Kernel", "Device", "CPU", "GPU", "Findings", "Assumed", "Warnings"], rows)


class Candidate(Record):
    values: Record
    seconds: float
    low: float
    high: float
    options: str
    global_: list[int]
    local: list[int]


class DroppedCandidate(Record):
    values: Record
    cause: str
    reason: str


class Ranking(Record):
    kernel: str
    candidates: list[Candidate]
    dropped: list[DroppedCandidate]
    size: int | None
    sampled: bool
    assumptions: list[str]
    warnings: list[str]

    def _repr_html_(self) -> str:
        shown = self.candidates[:SHOWN_CANDIDATES]
        names = list(shown[0].values)
        rows = [[*(each.values[name] for name in names), in_milliseconds(each.seconds)] for each in shown]
        caption = f"{self.kernel} on {self.platform[self.device]}: the first {len(shown)} of {len(self.candidates)}"
        return table(caption, [*names, "Time"], rows)


class Coarsened(Record):
    source: str
    kernel: str
    options: str
    global_: list[int] | None
    local: list[int] | None
    factor: int
    dimension: int
    divides_local: bool

    def _repr_html_(self) -> str:
        divided = f"yours, divided by {self.factor} in dimension {self.dimension}"
        local = self.local or (divided if self.divides_local else "any that divides the global size")
        launch = table(self.kernel, ["Global size", "Local size"], [[self.global_ or divided, local]])
        return f"{launch}<pre>{html.escape(self.source)}</pre>"


def wrapped(value: Any, declared: Any) -> Any:
    """An object gets the class that is declared for it, as in `Time | None` or `list[Finding]`, or else `Record`."""
    kind = next(iter(get_args(declared)), declared)
    if isinstance(value, dict):
        return (kind or Record)(value)
    return [wrapped(each, kind) for each in value] if isinstance(value, list) else value


def described(time: Time) -> str:
    """With the copies, since the choice of a device counts them."""
    lines = [in_milliseconds(time.seconds), f"({in_milliseconds(time.low)} to {in_milliseconds(time.high)})"]
    if time.copies > 0:
        lines.append(f"+ {in_milliseconds(time.copies)} of copies")
    return "\n".join(lines)


def in_milliseconds(seconds: float) -> str:
    rounded = float(f"{1e3 * seconds:.3g}")
    return f"{rounded:g} ms"


def table(caption: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        texts = (html.escape(str(cell)).replace("\n", "<br>") for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><caption>{html.escape(caption)}</caption>{row('th', header)}{body}</table>"
