"""ONNX Runtime through its Python API."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from sessions import open_session, options_for

from bakeoff.backend import Load, thread_names


class Adapter:
    def __init__(self, load: Load) -> None:
        onnxruntime.disable_telemetry_events()
        options = options_for(load.options["optimize"], load.threads)
        # The API cannot report the pool's size, but its threads can be counted. The caller's works too.
        before = len(thread_names())
        self._session = open_session(load.artifact, options)
        self._threads = len(thread_names()) - before + 1
        self._load = load
        for entry in (*self._session.get_inputs(), *self._session.get_outputs()):
            if "seq(" in entry.type or "map(" in entry.type or "bfloat16" in entry.type:
                raise NotImplementedError(
                    f'"{entry.name}" is a {entry.type}, which only host=native can pass'
                )

    def describe(self) -> dict[str, object]:
        return {
            "device": "cpu",
            "precision": "fp32",
            "threads": self._threads,
            "version": onnxruntime.__version__,
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        given = {spec.name: array for spec, array in zip(self._load.inputs, inputs, strict=True)}
        feed = {entry.name: given[entry.name] for entry in self._session.get_inputs()}
        return functools.partial(self._session.run, self._load.outputs or None, feed)

    def outputs(self, result: list[Any]) -> list[Any]:
        return [np.asarray(output) for output in result]
