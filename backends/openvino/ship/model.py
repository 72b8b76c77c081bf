"""The model on OpenVINO. Call it with its inputs in order, as NumPy arrays."""

import copy
import os
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")  # Importing it would send an event.
import openvino


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        core = self.core = openvino.Core()
        model = core.read_model(file)
        # A converter may have dropped an input that the model does not use.
        names = {name for port in model.inputs for name in port.get_names()}
        ports = settings["inputs"]
        self.places = {port["name"]: place for place, port in enumerate(ports) if port["name"] in names}
        if model.is_dynamic():
            shapes = {name: ports[i]["shape"] for name, i in self.places.items() if ports[i]["shape"]}
            model.reshape(
                {name: [-1 if size is None else size for size in shape] for name, shape in shapes.items()}
            )
        properties = {
            "PERFORMANCE_HINT": "LATENCY" if settings["concurrency"] == 1 else "THROUGHPUT",
            # Left alone, OpenVINO computes in bf16 or fp16 on CPUs that have them.
            "INFERENCE_PRECISION_HINT": {"fp16": "f16", "bf16": "bf16"}.get(settings["precision"], "f32"),
        }
        if settings["device"] == "cpu":
            properties["NUM_STREAMS"] = str(min(settings["concurrency"], settings["threads"]))
            properties["INFERENCE_NUM_THREADS"] = settings["threads"]
            properties |= {
                key: value for key, value in settings["options"].items() if key.isupper() and value
            }
        self.compiled = core.compile_model(model, settings["device"].upper(), properties)
        wanted = [port["name"] for port in settings["outputs"] if port["name"]]
        self.outputs = [self.compiled.output(name) for name in wanted] or self.compiled.outputs
        self._is_bound = settings["options"].get("call") == "bound" and all(
            None not in port["shape"] for port in ports
        )
        self._make_request()

    def _make_request(self) -> None:
        self._request = self.compiled.create_infer_request()
        # Writing into the request's own tensors saves tens of microseconds a call.
        places = self.places if self._is_bound else {}
        self._buffers = {place: self._request.get_tensor(name).data for name, place in places.items()}

    def share(self) -> "Model":
        """For calls beside this one's, which get a stream of their own."""
        other = copy.copy(self)
        other._make_request()
        return other

    def __call__(self, inputs: list[Any]) -> list[Any]:
        if self._is_bound:
            for place, buffer in self._buffers.items():
                buffer[...] = inputs[place]
            result = self._request.infer()
        else:
            feed = {name: inputs[place] for name, place in self.places.items()}
            result = self._request.infer(feed, share_inputs=True)
        by_port = result.to_dict()
        return [by_port[port] for port in self.outputs]
