"""ONNX Runtime through its Python API, called as a bundle calls it."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime

from bakeoff.backend import Load, shipped_model, thread_names


class Adapter:
    def __init__(self, load: Load) -> None:
        onnxruntime.disable_telemetry_events()
        is_bound = load.options["call"] == "bound"
        if is_bound and any(spec.dtype == "string" for spec in load.inputs):
            raise NotImplementedError("call=bound takes no strings")
        # The API cannot report the pool's size, but its threads can be counted. The callers' work too.
        before = len(thread_names())
        self._model = shipped_model(__file__, load)
        self._threads = len(thread_names()) - before + load.concurrency
        session = self._model.session
        for entry in (*session.get_inputs(), *session.get_outputs()):
            if "seq(" in entry.type or "map(" in entry.type or "bfloat16" in entry.type:
                raise NotImplementedError(
                    f'"{entry.name}" is a {entry.type}, which only host=native can pass'
                )
        # A bound output keeps the shape of its first call.
        for entry in session.get_outputs():
            if is_bound and not (entry.shape and all(isinstance(size, int) for size in entry.shape)):
                raise NotImplementedError(
                    f'call=bound needs outputs of fixed shape, and "{entry.name}" is not'
                )

    def share(self) -> "Adapter":
        other = copy.copy(self)
        other._model = self._model.share()
        return other

    def describe(self) -> dict[str, object]:
        return {
            "device": "cpu",
            "precision": "fp32",
            "threads": self._threads,
            "version": onnxruntime.__version__,
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        return functools.partial(self._model, inputs)

    def outputs(self, result: list[Any]) -> list[Any]:
        return [np.asarray(output) for output in result]
