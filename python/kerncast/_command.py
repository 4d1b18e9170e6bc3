"""Runs the command. It is a process of its own, so no source can crash Python."""

import functools
import importlib.metadata
import json
import os
import subprocess
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, cast

from ._answers import Diagnostic, Record

Source = str | os.PathLike[str]
Sizes = int | str | Sequence[int | str]

# The settings whose flags have other names.
FLAG_NAMES = {"global_size": "global", "local_size": "local", "args": "arg", "shares": "share"}
COMPILE_CODES = {"compile_error", "compile_limit"}


class Settings(TypedDict, total=False):
    """How to read and launch a kernel. Each is the command's flag of that name, and None leaves it out."""

    platform: str | os.PathLike[str] | None
    kernel: str | None
    language: Literal["opencl", "cuda", "hip"] | None
    options: str | Sequence[str] | None
    global_size: Sizes | None
    local_size: Sizes | None
    grid: Sizes | None
    block: Sizes | None
    shared_bytes: int | str | None
    args: Mapping[str, float | str] | None
    data_bytes: int | None
    resident: bool | None
    trips: Mapping[int, float] | None
    shares: Mapping[int, float] | None
    matrix: str | os.PathLike[str] | None
    model: str | os.PathLike[str] | None
    compile_seconds: int | None
    request_seconds: int | None


class Error(Exception):
    """kerncast has no answer. `code` is the service's word for the cause, such as `bad_launch`."""

    def __init__(self, message: str, code: str = "unavailable", diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.diagnostics = list(diagnostics)


class CompileError(Error):
    """The source does not compile, or it exceeds the compiler's limits."""


def run(command: str, source: Source, settings: Settings, own_flags: Sequence[str] = ()) -> dict[str, Any]:
    for name in settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"{command}() got an unexpected keyword argument '{name}'")
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a source is a str or a pathlib.Path, and not {type(source).__name__}")
    if not isinstance(source, str) and os.path.isdir(source):
        raise Error(f"{os.fspath(source)} is a folder; give one of its files", "bad_file")
    if isinstance(source, str) and os.path.isfile(source):
        raise Error(f"a string is taken for the source itself; give the file as pathlib.Path({source!r})", "bad_file")
    file, text = ("-", source) if isinstance(source, str) else (os.path.abspath(source), "")
    arguments = [program(), command, file, "--json", *flags(**settings), *own_flags]
    try:
        finished = subprocess.run(arguments, input=text.encode(errors="replace"), capture_output=True, check=False)
    except OSError as cause:
        raise Error(f"the kerncast command cannot be started: {cause}") from cause
    remarks = finished.stderr.decode(errors="replace").strip()

    if finished.returncode == 0:
        if remarks:
            warnings.warn(remarks, stacklevel=3)
        return cast(dict[str, Any], json.loads(finished.stdout))
    if finished.returncode == 2:
        # The command's usage follows the first paragraph.
        complaint = remarks.split("\n\n")[0].removeprefix("error: ")
        raise Error(" ".join(complaint.split()), "bad_request")
    if finished.returncode != 1 or not finished.stdout:
        raise Error(f"kerncast ended with the status {finished.returncode}: {remarks}")
    failure = json.loads(finished.stdout)
    kind = CompileError if failure["error"]["code"] in COMPILE_CODES else Error
    raise kind(failure["error"]["message"], failure["error"]["code"], map(Diagnostic, failure["diagnostics"]))


def flags(**settings: object) -> list[str]:
    """A mapping gives its flag once for each key."""
    words = []
    for name, value in settings.items():
        flag = FLAG_NAMES.get(name, name).replace("_", "-")
        if isinstance(value, Mapping):
            words += [f"--{flag}={key}={spelled(each)}" for key, each in value.items()]
        elif name == "options" and isinstance(value, Sequence) and not isinstance(value, str):
            # As in pyopencl and Kernel Tuner, one item may hold several words, such as "-D N=4".
            words.append(f"--options={' '.join(value)}")
        elif value is not None:
            words.append(f"--{flag}={spelled(value)}")
    return words


def spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(spelled, value))
    return str(value)


def plain(value: Any) -> Any:
    """For `json`, which takes neither NumPy's numbers and arrays nor the parts of an earlier answer."""
    if isinstance(value, Record):
        return value.to_dict()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a candidate cannot hold a {type(value).__name__}")


@functools.cache
def program() -> str:
    """The command that came with this package, whether or not its folder is on the path."""
    try:
        files = importlib.metadata.files("kerncast") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    return next((str(file.locate()) for file in files if file.name == "kerncast"), "kerncast")
