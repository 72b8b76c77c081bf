"""MXNet's graph executor, bound for the workload's shapes."""

import ctypes
import os
from collections.abc import Callable
from typing import Any

from bakeoff.backend import Load


class Adapter:
    def __init__(self, load: Load) -> None:
        # Read when the library loads. Left alone, it takes half of the CPUs.
        os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(load.threads)
        import mxnet
        from checkpoint import load_checkpoint

        symbol, weights = load_checkpoint(load.artifact.parent)
        self._names = [spec.name for spec in load.inputs]
        self._executor = symbol.simple_bind(
            mxnet.cpu(),
            grad_req="null",
            type_dict={spec.name: spec.dtype for spec in load.inputs},
            **{spec.name: spec.shape for spec in load.inputs},
        )
        self._executor.copy_params_from(weights, weights, allow_extra_params=True)
        self._threads = ctypes.CDLL(mxnet.base._LIB._name).omp_get_max_threads()

    def describe(self) -> dict[str, object]:
        return {"device": "cpu", "precision": "fp32", "threads": self._threads}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        executor = self._executor
        feed = [(executor.arg_dict[name], array) for name, array in zip(self._names, inputs, strict=True)]

        # forward() only queues the work, and asnumpy() waits for it.
        def call() -> list[Any]:
            for argument, array in feed:
                argument[:] = array
            return [output.asnumpy() for output in executor.forward(is_train=False)]

        return call

    def outputs(self, result: list[Any]) -> list[Any]:
        return result
