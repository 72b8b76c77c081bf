"""OpenVINO through its Python API: one synchronous request, compiled for the workload's shapes."""

import functools
from collections.abc import Callable
from typing import Any

import openvino

from bakeoff.backend import Load


class Adapter:
    def __init__(self, load: Load) -> None:
        core = openvino.Core()
        try:
            model = core.read_model(load.artifact)
        except RuntimeError as error:
            if "No conversion rule found" not in str(error):
                raise
            raise NotImplementedError(str(error).rpartition("Summary:")[2].strip()) from error
        # An exporter may have dropped an input that the model does not use.
        names = {name for port in model.inputs for name in port.get_names()}
        self._used = {index: spec for index, spec in enumerate(load.inputs) if spec.name in names}
        if model.is_dynamic():
            model.reshape({spec.name: list(spec.shape) for spec in self._used.values() if spec.shape})
        # Left alone, OpenVINO computes in bf16 or fp16 on CPUs that have them.
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": load.threads,
        }
        self._compiled = core.compile_model(model, "CPU", settings)
        self._request = self._compiled.create_infer_request()
        self._outputs = load.outputs or range(len(model.outputs))

    def describe(self) -> dict[str, object]:
        precision = self._compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        return {
            "device": ",".join(self._compiled.get_property("EXECUTION_DEVICES")).lower(),
            "precision": {"f32": "fp32", "f16": "fp16"}.get(precision, precision),
            "threads": self._compiled.get_property("INFERENCE_NUM_THREADS"),
            "version": openvino.get_version(),
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """Shares the inputs' memory and copies the outputs, as calling a compiled model does."""
        feed = {spec.name: inputs[index] for index, spec in self._used.items()}
        return functools.partial(self._request.infer, feed, share_inputs=True)

    def outputs(self, result: Any) -> list[Any]:
        return [result[self._compiled.output(key)] for key in self._outputs]
