"""ExecuTorch through its Python API."""

import functools
from collections.abc import Callable
from typing import Any

from executorch.extension.pybindings import portable_lib

from bakeoff.backend import Load, shipped_model
from bakeoff.sources.pytorch import flatten_result, from_numpy, to_numpy


class Adapter:
    def __init__(self, load: Load) -> None:
        self._model = shipped_model(__file__, load)
        self._takes_arrays = load.options["call"] == "arrays"

    def describe(self) -> dict[str, object]:
        return {"device": "cpu", "precision": "fp32", "threads": portable_lib._threadpool_get_thread_count()}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._takes_arrays:
            return functools.partial(self._model, inputs)
        return functools.partial(self._model.forward.execute, [from_numpy(array) for array in inputs])

    def outputs(self, result: Any) -> list[Any]:
        return list(result) if self._takes_arrays else [to_numpy(tensor) for tensor in flatten_result(result)]
