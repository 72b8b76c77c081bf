"""What a backend's Python files are given and return. docs/adding-a-backend.md has the rest.

In an adapter or a step, NotImplementedError makes the row `unsupported`, ImportError makes it
`unavailable`, and any other exception makes it `failed`.
"""

import contextlib
import importlib.util
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

# The types of number, as the adapter interface numbers them.
DTYPE_NAMES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 9: "bool",
    10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 16: "bfloat16",
}  # fmt: skip


@dataclass(frozen=True)
class InputSpec:
    name: str
    dtype: str
    """NumPy's name for it."""
    shape: tuple[int | None, ...]
    """None stands for any batch size in a step, and for any size in a load with open shapes."""
    values: list[float] | None = None
    """For a step that takes constants: those of an input that decides a shape or a branch, in order."""
    open_axes: tuple[int, ...] = ()
    """A step that is `open` must leave these open. `shape` has the sizes of its samples."""

    @property
    def open_shape(self) -> tuple[int | None, ...]:
        return tuple(None if axis in self.open_axes else size for axis, size in enumerate(self.shape))


@dataclass(frozen=True)
class Load:
    artifact: Path
    device: str
    precision: str
    threads: int
    options: dict[str, str]
    inputs: list[InputSpec]
    outputs: list[str]
    """The outputs wanted, in order. Empty means all."""
    concurrency: int = 1
    """Calls at once. If the model is shared, they have `threads` between them."""


class Adapter(Protocol):
    """An adapter file defines a class of this name and shape.

    Where the manifest has `concurrency = "shared"` it also has `share()`, which returns another adapter
    on the same weights and threads, for calls from another thread. If it has `close()`, that is called
    when it is unloaded; but most workers are killed without that.

    On a device it may have `wait()`, which follows each call inside the clock and returns once the device
    is done; and `place(placement)`, which a `bind` follows. include/bakeoff/adapter.h has the placements,
    and the facts that describe a device.
    """

    def __init__(self, load: Load) -> None: ...

    def describe(self) -> Mapping[str, object]:
        """What is really in effect: "device", "precision", "threads", "version" and any other facts.

        It is asked after loading and again after timing. Each line of "notes" is shown under the table.
        """

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """Takes NumPy arrays, outside the clock, and returns the call to time."""

    def outputs(self, result: Any) -> Sequence[Any]:
        """Turns what the call returned into NumPy arrays, outside the clock."""


class Generator(Protocol):
    """The file of a manifest's [generator] defines a class of this name and shape, for language models."""

    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        """`settings` has "precision", "threads" and "options". The option "context-tokens" is the most
        tokens that it will be given between two resets."""

    def describe(self) -> Mapping[str, object]:
        """As an adapter's, and also "bits-per-weight" and the types of its "cache" and "activations"."""

    def reset(self) -> None:
        """Forgets all tokens, outside the clock."""

    def append(self, tokens: Any) -> Any:
        """Takes an int64 array, and returns the float32 logits of the token that would follow them all."""


@dataclass(frozen=True)
class Step:
    """A step's script defines `def convert(step: Step) -> Made`."""

    source: Path
    """What the step before made, or the user's file."""
    folder: Path
    """Empty. Everything that the step makes goes here, and is moved afterwards."""
    options: dict[str, str]
    inputs: list[InputSpec]
    samples: Path | None = None
    """For a step that takes samples; `calls` reads them."""
    report: Callable[[str], object] = print
    """Shows how far a long step has come."""

    def calls(self) -> Iterator[list[Any]]:
        """NumPy arrays of the inputs' shapes, until each sample has been given. The last may start over."""
        import numpy as np

        if self.samples is None:
            raise ValueError("the step's manifest needs samples = true")
        sources = []
        for place, spec in enumerate(self.inputs):
            if spec.dtype in ("string", "bfloat16") or 0 in spec.shape:
                raise NotImplementedError(
                    f'input "{spec.name}" is empty or of a type that this tool cannot be fed'
                )
            shape = [1 if size is None else size for size in spec.shape]
            rows = np.memmap(self.samples / f"{place}.bin", spec.dtype, "r").reshape(-1, *shape[1:])
            sources.append((np.asarray(rows), shape, shape[0] if shape else 1))
        for call in range(max((-(-len(rows) // batch) for rows, _, batch in sources), default=1)):
            yield [
                rows.take(range(call * batch, (call + 1) * batch), axis=0, mode="wrap").reshape(shape)
                for rows, shape, batch in sources
            ]

    def named_calls(self) -> Iterator[dict[str, Any]]:
        return (dict(zip((spec.name for spec in self.inputs), call, strict=True)) for call in self.calls())

    def as_load(self) -> Load:
        """For a step that runs an artifact through its adapter, and takes `precision` and `threads`."""
        return Load(
            self.source,
            self.options.get("device", "cpu"),
            self.options["precision"],
            int(self.options["threads"]),
            self.options,
            self.inputs,
            [],
        )


@dataclass(frozen=True)
class Made:
    file: str
    """The name, within the step's folder, of what the next step or the adapter opens."""
    notes: list[str] = field(default_factory=list)
    """Shown under the table, after the row's name."""
    facts: dict[str, str] = field(default_factory=dict)


class SourceError(Exception):
    """The user's file is wrong. The message is shown as it is."""


def thread_names() -> list[str]:
    """Of this process. Counting them reads a pool's size back where the runtime cannot report it."""
    names = []
    for file in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # It has just ended.
            names.append(file.read_text(errors="replace").strip())
    return names


def shipped_model(adapter_file: str, load: Load) -> Any:
    """The `Model` of the backend's ship/model.py, for an adapter that times just what a bundle runs."""
    inputs = [{"name": spec.name, "dtype": spec.dtype, "shape": list(spec.shape)} for spec in load.inputs]
    settings = vars(load) | {"inputs": inputs, "outputs": [{"name": name} for name in load.outputs]}
    module = import_file(Path(adapter_file).parent / "ship/model.py", "bakeoff_shipped_model")
    return module.Model(load.artifact, settings)


def import_backend_file(path: Path, name: str) -> ModuleType:
    """An adapter or a step may import the files beside it, which come last so that they hide no package."""
    sys.path.append(str(path.parent))
    return import_file(path, name)


def import_file(path: Path, name: str, **names: Any) -> ModuleType:
    """Runs a file as the module `name`, which begins with `names`. No bytecode is read or left beside it."""
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise SourceError(f"{path} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(names)
    # Code that comes from bytecode pickles differently, so a model would miss its cached conversions.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
