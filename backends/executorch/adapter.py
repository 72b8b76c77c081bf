"""ExecuTorch through its Python API."""

import functools
from collections.abc import Callable
from typing import Any

from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime

from bakeoff.backend import Load
from bakeoff.sources.pytorch import flatten_result, from_numpy, to_numpy


class Adapter:
    def __init__(self, load: Load) -> None:
        # XNNPACK keeps a pointer to the pool, so this comes before the method is loaded.
        portable_lib._unsafe_reset_threadpool(load.threads)
        self._program = Runtime.get().load_program(load.artifact)
        self._method = self._program.load_method("forward")

    def describe(self) -> dict[str, object]:
        return {"device": "cpu", "precision": "fp32", "threads": portable_lib._threadpool_get_thread_count()}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        return functools.partial(self._method.execute, [from_numpy(array) for array in inputs])

    def outputs(self, result: object) -> list[Any]:
        return [to_numpy(tensor) for tensor in flatten_result(result)]
