"""CheckedModel gives a runtime's class checks of its inputs, a lock, and other sizes than the tuned ones."""

import copy
import platform
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Shapes = tuple[tuple[int, ...], ...]
MOST_REMEMBERED_SHAPES = 4096


def _require_vnni() -> None:
    if platform.machine().lower() not in ("x86_64", "amd64", "i686"):
        return
    info = Path("/proc/cpuinfo")
    if not {"avx_vnni", "avx512_vnni", "amx_int8"} & set(info.read_text().split() if info.exists() else []):
        raise RuntimeError(
            "this model's 8-bit arithmetic can overflow on a CPU without VNNI, and none was found here; "
            "run `bakeoff tune` again on this kind of CPU"
        )


class CheckedModel:
    """It is loaded for the shapes of each bucket, and once more for any others if it is open."""

    def __init__(
        self, runtime: Callable[[Path, dict[str, Any]], Any], file: Path, settings: dict[str, Any]
    ) -> None:
        if settings.get("needs_vnni"):
            _require_vnni()
        self.settings = settings
        self._runtime, self._file = runtime, file
        self._ports = settings["inputs"]
        self._types = [
            np.dtype(object if port["dtype"] == "string" else port["dtype"]) for port in self._ports
        ]
        self._fixed = [(place, port) for place, port in enumerate(self._ports) if port.get("fixed")]
        self._tuned: Shapes = tuple(tuple(port["shape"]) for port in self._ports)
        self._accepted: set[Shapes] = set()
        self._turn = threading.Lock()
        # The load for any size has the key None. Beside one for the tuned size, it waits until it is needed.
        self.loads: dict[Shapes | None, Any] = {}
        buckets = [tuple(map(tuple, shapes)) for shapes in settings["buckets"]]
        for shapes in buckets if buckets == [self._tuned] else [*buckets, None]:
            self.loads[shapes] = self._load(shapes)

    def _load(self, shapes: Shapes | None) -> Any:
        sizes = (
            shapes
            if shapes is not None
            else [
                [None if name else size for name, size in zip(port["axes"], port["shape"], strict=True)]
                for port in self._ports
            ]
        )
        ports = [port | {"shape": list(shape)} for port, shape in zip(self._ports, sizes, strict=True)]
        return self._runtime(self._file, self.settings | {"inputs": ports})

    def share(self) -> "CheckedModel":
        """Returns a model whose calls run beside this one's."""
        other = copy.copy(self)
        other._turn = threading.Lock()
        with self._turn:
            other.loads = {
                shapes: model.share() if hasattr(model, "share") else self._load(shapes)
                for shapes, model in self.loads.items()
            }
        return other

    def __call__(self, inputs: Any) -> Any:
        arrays = self._arrays(inputs)
        shapes = tuple([array.shape for array in arrays])
        with self._turn:
            if (model := self.loads.get(shapes)) is not None:
                return model(arrays)
            if not self.settings["open"]:
                return self._in_parts(arrays, self._open_sizes(arrays)["batch"])
            if shapes not in self._accepted:
                self._open_sizes(arrays)
                if len(self._accepted) < MOST_REMEMBERED_SHAPES:
                    self._accepted.add(shapes)
            if None not in self.loads:
                self.loads[None] = self._load(None)
            return self.loads[None](arrays)

    def _arrays(self, inputs: Any) -> list[Any]:
        if not isinstance(inputs, list | tuple):
            raise TypeError(self._refusal(f"it was given one {type(inputs).__name__}, which is no list"))
        if len(inputs) != len(self._ports):
            raise ValueError(self._refusal(f"it was given {len(inputs)}"))
        arrays = [np.asarray(value, order="C") for value in inputs]
        for place, dtype in enumerate(self._types):
            if arrays[place].dtype != dtype and not (dtype.kind == "O" and arrays[place].dtype.kind == "U"):
                raise TypeError(self._refusal_of(place, arrays[place]))
        for place, port in self._fixed:
            # It was built into the model, which would ignore another value.
            if arrays[place].ravel().tolist() != port["fixed"]:
                raise ValueError(f"input {port['name']} is fixed at {port['fixed']}")
        return arrays

    def _open_sizes(self, arrays: list[Any]) -> dict[str, int]:
        """Returns the size of each axis that has a name. The others must be as they were tuned."""
        sizes: dict[str, int] = {}
        for place, (port, array) in enumerate(zip(self._ports, arrays, strict=True)):
            if array.ndim != len(port["shape"]):
                raise ValueError(self._refusal_of(place, array))
            for name, tuned, size in zip(port["axes"], port["shape"], array.shape, strict=True):
                if size != (sizes.setdefault(name, size or 1) if name else tuned):
                    raise ValueError(self._refusal_of(place, array))
        return sizes

    def _in_parts(self, arrays: list[Any], count: int) -> list[Any]:
        """Serves another batch size by calls at the tuned one. The last sample fills the last call."""
        is_batched = ["batch" in port["axes"] for port in self._ports]
        batch = self._tuned[is_batched.index(True)][0]
        parts = []
        for first in range(0, count, batch):
            rows = range(first, first + batch)
            part = [
                array.take(rows, 0, mode="clip") if batched else array
                for array, batched in zip(arrays, is_batched, strict=True)
            ]
            parts.append([np.array(output) for output in self.loads[self._tuned](part)])
        return [np.concatenate(outputs)[:count] for outputs in zip(*parts, strict=True)]

    def _refusal_of(self, place: int, array: Any) -> str:
        return self._refusal(f'"{self._ports[place]["name"]}" was given as {array.dtype} {list(array.shape)}')

    def _refusal(self, given: str) -> str:
        def sizes(port: dict[str, Any]) -> str:
            return ", ".join(
                name or str(size) for name, size in zip(port["axes"], port["shape"], strict=True)
            )

        wanted = ", ".join(f'"{port["name"]}" as {port["dtype"]} [{sizes(port)}]' for port in self._ports)
        return f"the model takes a list of {len(self._ports)} array(s): {wanted}; {given}"
