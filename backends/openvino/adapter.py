"""OpenVINO through its Python API: one synchronous request, compiled for the workload's shapes."""

import functools
from collections.abc import Callable
from typing import Any

import openvino
from compiling import PRECISIONS, compile_model, feed_for, read_model

from bakeoff.backend import Load


class Adapter:
    def __init__(self, load: Load) -> None:
        self._compiled = compile_model(read_model(load.artifact, load.inputs), load.precision, load.threads)
        self._request = self._compiled.create_infer_request()
        self._places = feed_for(self._compiled, {spec.name: place for place, spec in enumerate(load.inputs)})
        self._outputs = load.outputs or range(len(self._compiled.outputs))

    def describe(self) -> dict[str, object]:
        precision = self._compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        return {
            "device": ",".join(self._compiled.get_property("EXECUTION_DEVICES")).lower(),
            "precision": PRECISIONS.get(precision, precision),
            "threads": self._compiled.get_property("INFERENCE_NUM_THREADS"),
            "version": openvino.get_version(),
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """Shares the inputs' memory and copies the outputs, as calling a compiled model does."""
        feed = {name: inputs[place] for name, place in self._places.items()}
        return functools.partial(self._request.infer, feed, share_inputs=True)

    def outputs(self, result: Any) -> list[Any]:
        return [result[self._compiled.output(key)] for key in self._outputs]
