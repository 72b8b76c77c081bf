"""The model on ONNX Runtime. Call it with its inputs in order, as NumPy arrays."""

import contextlib
import copy
import importlib
import os
from pathlib import Path
from typing import Any

import numpy as np

# The variable stops the telemetry before it starts. The call is for an application that got there first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

onnxruntime.disable_telemetry_events()


def _providers(settings: dict[str, Any]) -> list[Any]:
    if settings["device"] == "cpu":
        return ["CPUExecutionProvider"]
    is_tf32 = settings["precision"] == "tf32"
    if not is_tf32:
        os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # The TensorRT provider has no option for it.
    onnxruntime.preload_dlls()  # From NVIDIA's pip packages, else from the system.
    providers: list[Any] = [("CUDAExecutionProvider", {"use_tf32": int(is_tf32)})]
    if settings["options"]["provider"] != "tensorrt":
        return providers
    with contextlib.suppress(ImportError):
        importlib.import_module("tensorrt_libs")
    chosen: dict[str, object] = {"trt_fp16_enable": settings["precision"] == "fp16"}
    if folder := settings["options"].get("engines"):
        chosen |= {"trt_engine_cache_enable": True, "trt_engine_cache_path": folder}
    return [("TensorrtExecutionProvider", chosen), *providers]


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        chosen = settings["options"]
        options = onnxruntime.SessionOptions()
        level = "DISABLE_ALL" if chosen["optimize"] == "none" else f"ENABLE_{chosen['optimize'].upper()}"
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_{level}")
        # Each caller's thread works too.
        options.intra_op_num_threads = max(1, settings["threads"] - settings["concurrency"] + 1)
        for key, value in chosen.items():
            if key.startswith("session.") and value:
                options.add_session_config_entry(key, value)
        if settings["device"] != "cpu":
            options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        self.session = onnxruntime.InferenceSession(
            str(file), options, _providers(settings), enable_fallback=0
        )
        if settings["device"] != "cpu" and self.session.get_providers() == ["CPUExecutionProvider"]:
            raise RuntimeError("Failed to load a provider for the GPU; the log says why")

        # A converter may have dropped an input that the model does not use.
        names = [port["name"] for port in settings["inputs"]]
        self.places = {entry.name: names.index(entry.name) for entry in self.session.get_inputs()}
        self.outputs = [port["name"] for port in settings["outputs"] if port["name"]]
        self.outputs = self.outputs or [entry.name for entry in self.session.get_outputs()]
        self._settings = settings
        self._bind()

    def _bind(self) -> None:
        """Buffers that are bound once save several microseconds a call."""
        ports = self._settings["inputs"]
        is_bound = self._settings["options"].get("call") == "bound" and all(
            None not in port["shape"] for port in ports
        )
        self._binding = self.session.io_binding() if is_bound else None
        if self._binding is None:
            return
        self._buffers = {i: np.zeros(ports[i]["shape"], ports[i]["dtype"]) for i in self.places.values()}
        for name, place in self.places.items():
            self._binding.bind_cpu_input(name, self._buffers[place])
        for name in self.outputs:
            self._binding.bind_output(name)

    def share(self) -> "Model":
        """For calls beside this one's."""
        other = copy.copy(self)
        other._bind()
        return other

    def __call__(self, inputs: list[Any]) -> Any:
        if self._binding is None:
            return self.session.run(self.outputs, {name: inputs[i] for name, i in self.places.items()})
        for place, buffer in self._buffers.items():
            buffer[...] = inputs[place]
        self.session.run_with_iobinding(self._binding)
        return self._binding.copy_outputs_to_cpu()
