"""ONNX Runtime through its Python API, called as a bundle calls it."""

import copy
import dataclasses
import functools
import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import on_cuda
import onnxruntime

from bakeoff.backend import Load, shipped_model, thread_names
from bakeoff.sdk import cuda


class Adapter:
    def __init__(self, load: Load) -> None:
        onnxruntime.disable_telemetry_events()
        is_bound = load.options["call"] == "bound" and all(None not in spec.shape for spec in load.inputs)
        if is_bound and any(spec.dtype == "string" for spec in load.inputs):
            raise NotImplementedError("call=bound takes no strings")
        # The API cannot report the pool's size, but its threads can be counted. The callers' work too.
        before = len(thread_names())
        self._placement = "pageable"
        self._facts: dict[str, object] = {"precision": "tf32" if load.precision == "tf32" else "fp32"}
        if load.device == "cpu":
            self._model = shipped_model(__file__, load)
            self._facts |= {"device": "cpu", "threads": len(thread_names()) - before + load.concurrency}
        else:
            self._open_on_gpu(load)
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

    def _open_on_gpu(self, load: Load) -> None:
        if (load.options["provider"], load.precision) == ("tensorrt", "fp16") and load.options["keep-float"]:
            raise NotImplementedError(
                "provider=tensorrt may compute any layer in fp16, so keep-float cannot hold; "
                "use the backend tensorrt"
            )
        gpu, provider = cuda.gpu_for(load.precision), on_cuda.PROVIDERS[load.options["provider"]]
        # The temporary folder lasts for the run, so only the first launch builds TensorRT's engines.
        engines = Path(tempfile.gettempdir(), hashlib.sha256(repr(load).encode()).hexdigest())
        load = dataclasses.replace(load, options=load.options | {"engines": str(engines)})
        self._model = on_cuda.open_model(provider, lambda: shipped_model(__file__, load))
        self._facts |= gpu.facts | on_cuda.assignment(self._model.session, provider)
        self._bound = on_cuda.Bound(self._model, "cuda")
        ports = (*self._model.session.get_inputs(), *self._model.session.get_outputs())
        if not any("string" in port.type for port in ports):
            self._facts["placements"] = "pinned,resident"

    def share(self) -> "Adapter":
        other = copy.copy(self)
        other._model = self._model.share()
        return other

    def describe(self) -> dict[str, object]:
        return self._facts | {"version": onnxruntime.__version__}

    def place(self, placement: str) -> None:
        self._placement = placement

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._placement == "pageable":
            return functools.partial(self._model, inputs)
        return (self._bound.pinned if self._placement == "pinned" else self._bound.resident)(inputs)

    def outputs(self, result: Any) -> list[Any]:
        arrays = result.copy_outputs_to_cpu() if self._placement == "resident" else result
        return [np.asarray(output) for output in arrays]
