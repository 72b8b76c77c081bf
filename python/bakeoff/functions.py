"""What a race file declares: its inputs and its candidates. The decorators return their function as it is."""

import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Amount = float | Callable[[int], float]


@dataclass(frozen=True)
class Inputs:
    function: Callable[..., Any]
    sizes: list[int]
    work: dict[str, Amount]
    vary: bool = True


@dataclass(frozen=True)
class Candidate:
    function: Callable[..., Any]
    name: str
    mutates: bool = False
    parameters: dict[str, list[Any]] = field(default_factory=dict)
    device: str = "cpu"
    upload: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class NativeFile:
    file: Path
    flags: str


@dataclass
class Declared:
    folder: Path
    """Where relative paths start."""
    inputs: list[Inputs] = field(default_factory=list)
    candidates: list[Candidate | NativeFile] = field(default_factory=list)


declared = Declared(Path())


def inputs(
    function: Callable[..., Any] | None = None,
    /,
    *,
    sizes: Iterable[float] = (),
    flops: Amount = 0,
    bytes: Amount = 0,
    vary: bool = True,
) -> Any:
    """Marks the function that returns the tuple of arguments. With `sizes`, it is called with each.

    `flops` and `bytes` are the work that one call cannot avoid: numbers, or functions of the size.
    With `vary=False`, candidates are never called on other inputs, so one that keeps its result can win.
    """
    listed = list(sizes)
    if any(isinstance(size, str) or size != int(size) or not 1 <= size < 2**53 for size in listed):
        raise ValueError(f"sizes are whole numbers from 1, not {listed}")

    def mark(function: Callable[..., Any]) -> Any:
        declared.inputs.append(
            Inputs(function, list(map(int, listed)), {"flops": flops, "bytes": bytes}, vary)
        )
        return function

    return mark if function is None else mark(function)


def candidate(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str = "",
    mutates: bool = False,
    device: str = "cpu",
    upload: Callable[[Any], Any] | None = None,
    **parameters: Any,
) -> Any:
    """Marks a function that races. The first is the reference. Further keywords list its parameters' values.

    One that `mutates` gets fresh inputs before each call. One that yields is a set-up and tear-down around
    the function that it yields. One on a `device`, "cuda" or "opencl", takes what `upload` makes of each
    array, so that it can be timed with and without the transfers.
    """
    if device not in ("cpu", "cuda", "opencl"):
        raise ValueError(f'device is "cpu", "cuda" or "opencl", not {device!r}')
    if device == "cpu" and upload is not None:
        raise ValueError('upload needs device="cuda" or device="opencl"')
    if device == "opencl" and upload is None:
        raise ValueError('device="opencl" needs upload, a function that makes a pyopencl.array.Array')
    lists = {
        key: list(value) if isinstance(value, list | tuple | range) else [value]
        for key, value in parameters.items()
    }
    if empty := [key for key, values in lists.items() if not values]:
        raise ValueError(f"the parameter {empty[0]} has no values")

    def mark(function: Callable[..., Any]) -> Any:
        if not callable(function):
            raise TypeError(f"a candidate is a function, not a {type(function).__name__}")
        declared.candidates.append(
            Candidate(function, name or name_of(function), mutates, lists, device, upload)
        )
        return function

    return mark if function is None else mark(function)


def cpp(file: str | os.PathLike[str], flags: str = "") -> NativeFile:
    """Enters every BAKEOFF_CANDIDATE of a C++ file, whose path starts at the race file's folder."""
    native = NativeFile((declared.folder / file).absolute(), flags)
    declared.candidates.append(native)
    return native


def name_of(function: Any) -> str:
    function = function.func if isinstance(function, functools.partial) else function
    return str(getattr(function, "__name__", type(function).__name__))
