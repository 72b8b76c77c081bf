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
        for name, array in zip(self._names, inputs, strict=True):
            executor.arg_dict[name][:] = array
            executor.arg_dict[name].wait_to_read()

        # forward() only queues the work.
        def call() -> list[Any]:
            outputs: list[Any] = executor.forward(is_train=False)
            for output in outputs:
                output.wait_to_read()
            return outputs

        return call

    def outputs(self, result: list[Any]) -> list[Any]:
        return [output.asnumpy() for output in result]
