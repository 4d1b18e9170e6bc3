"""Runs the command. It is a process of its own, so no source can crash Python."""

import functools
import importlib.metadata
import json
import os
import subprocess
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, cast

from ._answers import Diagnostic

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
    options: str | None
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
    if not isinstance(source, str) and os.path.isdir(source):
        raise Error(f"{os.fspath(source)} is a folder; give one of its files", "bad_file")
    file, text = ("-", source) if isinstance(source, str) else (os.path.abspath(source), "")
    arguments = [program(), command, file, "--json", *flags(**settings), *own_flags]
    finished = subprocess.run(arguments, input=text.encode(errors="replace"), capture_output=True, check=False)
    remarks = finished.stderr.decode(errors="replace").strip()

    if finished.returncode == 0:
        if remarks:
            warnings.warn(remarks, stacklevel=3)
        return cast(dict[str, Any], json.loads(finished.stdout))
    if finished.returncode == 2:
        raise Error(remarks.splitlines()[0].removeprefix("error: "), "bad_request")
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
        elif value is not None:
            words.append(f"--{flag}={spelled(value)}")
    return words


def spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(spelled, value))
    return str(value)


@functools.cache
def program() -> str:
    """The command that came with this package, whether or not its folder is on the path."""
    try:
        files = importlib.metadata.files("kerncast") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    return next((str(file.locate()) for file in files if file.name == "kerncast"), "kerncast")
