"""The Python half of the hosted worker: turns the C++ loop's buffers into NumPy arrays and back."""

import copy
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bakeoff.backend import DTYPE_NAMES, Generator, InputSpec, Load, import_backend_file

_STRING = 8
_CODES = {name: code for code, name in DTYPE_NAMES.items()}

View = tuple[str, int, list[int], memoryview]


def open_adapter(path: str) -> None:
    module = import_backend_file(Path(path), "bakeoff_adapter")
    generates = hasattr(module, "Generator")
    Bridge.adapter_type = partial(_GeneratorAdapter, module.Generator) if generates else module.Adapter


class _GeneratorAdapter:
    """Presents a backend's Generator as an adapter."""

    def __init__(self, generator_type: type[Generator], load: Load) -> None:
        settings = {"precision": load.precision, "threads": load.threads, "options": load.options}
        self._generator = generator_type(load.artifact, settings)
        self.describe, self.reset = self._generator.describe, self._generator.reset

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        return partial(self._generator.append, inputs[0])

    def outputs(self, logits: Any) -> list[Any]:
        return [logits]


def _array(view: View) -> Any:
    _, code, shape, memory = view
    if code == _STRING:
        return np.array([text.decode() for text in bytes(memory).split(b"\0")[:-1]], object).reshape(shape)
    if DTYPE_NAMES[code] == "bfloat16":
        import ml_dtypes  # noqa: F401  # Teaches NumPy the type.
    return np.frombuffer(memory, DTYPE_NAMES[code]).reshape(shape)


def _packed(array: Any) -> tuple[int, tuple[int, ...], bytes]:
    if array.dtype.kind in "OUT" and all(isinstance(text, str) for text in array.flat):
        return _STRING, array.shape, "".join(f"{text}\0" for text in array.flat).encode()
    if array.dtype.name not in _CODES or not array.dtype.isnative:
        raise NotImplementedError(f"an output has type {array.dtype}, which cannot be compared")
    return _CODES[array.dtype.name], array.shape, array.tobytes()


class Bridge:
    adapter_type: ClassVar[Any]

    def __init__(
        self,
        artifact: str,
        device: str,
        precision: str,
        threads: int,
        options: list[tuple[str, str]],
        inputs: list[View],
        outputs: list[str],
        concurrency: int,
    ) -> None:
        specs = [
            InputSpec(
                name, DTYPE_NAMES.get(code, "string"), tuple(None if size < 0 else size for size in shape)
            )
            for name, code, shape, _ in inputs
        ]
        load = Load(Path(artifact), device, precision, threads, dict(options), specs, outputs, concurrency)
        if text := load.options.pop("bakeoff.text", None):
            from bakeoff._text_bridge import TextAdapter  # It needs the package tokenizers.

            self._adapter: Any = TextAdapter(self.adapter_type, load, json.loads(text))
        else:
            self._adapter = self.adapter_type(load)

    def share(self) -> "Bridge":
        if not hasattr(self._adapter, "share"):
            raise NotImplementedError(
                "the manifest says that the model is shared, and the adapter has no share()"
            )
        other = copy.copy(self)
        other._adapter = self._adapter.share()
        return other

    def close(self) -> None:
        if hasattr(self._adapter, "close"):
            self._adapter.close()

    def describe(self) -> dict[str, object]:
        return dict(self._adapter.describe())

    def place(self, placement: str) -> None:
        if not hasattr(self._adapter, "place"):
            raise TypeError("the adapter lists placements, and has no place()")
        self._adapter.place(placement)

    def reset(self) -> None:
        self._adapter.reset()

    def bind(self, inputs: list[View]) -> Callable[[], object]:
        call: Callable[[], object] = self._adapter.bind([_array(view) for view in inputs])
        if not hasattr(self._adapter, "wait"):
            return call
        wait = self._adapter.wait
        return lambda: (call(), wait())[0]

    def outputs(self, result: object) -> list[tuple[int, tuple[int, ...], bytes]]:
        return [_packed(np.asarray(output)) for output in self._adapter.outputs(result)]
