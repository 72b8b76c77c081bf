"""ExecuTorch through its Python API."""

import functools
from collections.abc import Callable
from typing import Any

from executorch.extension.pybindings import portable_lib

from bakeoff.backend import Load, shipped_model
from bakeoff.sdk.pytorch.host import shipped_call
from bakeoff.sdk.pytorch.snapshot import from_numpy, to_arrays


class Adapter:
    def __init__(self, load: Load) -> None:
        if load.concurrency > 1 and load.threads > 1:
            raise NotImplementedError("its callers would share one pool of threads; give each one thread")
        self._note = "makes one call at a time from Python; host=native does not" * (load.concurrency > 1)
        self._model = shipped_model(__file__, load)
        self._takes_arrays = load.options["call"] == "arrays"

    def describe(self) -> dict[str, object]:
        threads = portable_lib._threadpool_get_thread_count()
        return {"device": "cpu", "precision": "fp32", "threads": threads, "notes": self._note}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        run = self._model.forward.execute
        if self._takes_arrays:
            return shipped_call(self._model, inputs, lambda: to_arrays(run(list(map(from_numpy, inputs)))))
        return functools.partial(run, [from_numpy(array) for array in inputs])

    def outputs(self, result: Any) -> list[Any]:
        return list(result) if self._takes_arrays else to_arrays(result)
