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

import json



"""CheckedModel gives a runtime's class checks of its inputs, a lock, and other sizes than the tuned ones."""

import copy
import platform
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Shapes = tuple[tuple[int, ...], ...]


def _require_vnni() -> None:
    if platform.machine().lower() not in ("x86_64", "amd64", "i686"):
        return
    info = Path("/proc/cpuinfo")
    if not {"avx_vnni", "avx512_vnni", "amx_int8"} & set(info.read_text().split() if info.exists() else []):
        raise RuntimeError(
            "this model's 8-bit arithmetic can overflow on a CPU without VNNI, and none was found here; "
            "run `bakeoff tune` again on this kind of CPU"
        )


class CheckedModel:
    """It is loaded for the shapes of each bucket, and once more for any others if it is open."""

    def __init__(
        self, runtime: Callable[[Path, dict[str, Any]], Any], file: Path, settings: dict[str, Any]
    ) -> None:
        if settings.get("needs_vnni"):
            _require_vnni()
        self.settings = settings
        self._runtime, self._file = runtime, file
        self._ports = settings["inputs"]
        self._types = [
            np.dtype(object if port["dtype"] == "string" else port["dtype"]) for port in self._ports
        ]
        self._fixed = [(place, port) for place, port in enumerate(self._ports) if port.get("fixed")]
        self._tuned: Shapes = tuple(tuple(port["shape"]) for port in self._ports)
        self._turn = threading.Lock()
        # The load for any size has the key None. Beside one for the tuned size, it waits until it is needed.
        self.loads: dict[Shapes | None, Any] = {}
        buckets = [tuple(map(tuple, shapes)) for shapes in settings["buckets"]]
        for shapes in buckets if buckets == [self._tuned] else [*buckets, None]:
            self.loads[shapes] = self._load(shapes)

    def _load(self, shapes: Shapes | None) -> Any:
        sizes = (
            shapes
            if shapes is not None
            else [
                [None if name else size for name, size in zip(port["axes"], port["shape"], strict=True)]
                for port in self._ports
            ]
        )
        ports = [port | {"shape": list(shape)} for port, shape in zip(self._ports, sizes, strict=True)]
        return self._runtime(self._file, self.settings | {"inputs": ports})

    def share(self) -> "CheckedModel":
        """Returns a model whose calls run beside this one's."""
        other = copy.copy(self)
        other._turn = threading.Lock()
        with self._turn:
            other.loads = {
                shapes: model.share() if hasattr(model, "share") else self._load(shapes)
                for shapes, model in self.loads.items()
            }
        return other

    def __call__(self, inputs: Any) -> Any:
        arrays = self._arrays(inputs)
        shapes = tuple([array.shape for array in arrays])
        with self._turn:
            if (model := self.loads.get(shapes)) is not None:
                return model(arrays)
            sizes = self._open_sizes(arrays)
            if not self.settings["open"]:
                return self._in_parts(arrays, sizes["batch"])
            if None not in self.loads:
                self.loads[None] = self._load(None)
            return self.loads[None](arrays)

    def _arrays(self, inputs: Any) -> list[Any]:
        if not isinstance(inputs, list | tuple):
            raise TypeError(self._refusal(f"it was given one {type(inputs).__name__}, which is no list"))
        if len(inputs) != len(self._ports):
            raise ValueError(self._refusal(f"it was given {len(inputs)}"))
        arrays = [np.asarray(value, order="C") for value in inputs]
        for place, dtype in enumerate(self._types):
            if arrays[place].dtype != dtype and not (dtype.kind == "O" and arrays[place].dtype.kind == "U"):
                raise TypeError(self._refusal_of(place, arrays[place]))
        for place, port in self._fixed:
            # It was built into the model, which would ignore another value.
            if arrays[place].ravel().tolist() != port["fixed"]:
                raise ValueError(f"input {port['name']} is fixed at {port['fixed']}")
        return arrays

    def _open_sizes(self, arrays: list[Any]) -> dict[str, int]:
        """Returns the size of each axis that has a name. The others must be as they were tuned."""
        sizes: dict[str, int] = {}
        for place, (port, array) in enumerate(zip(self._ports, arrays, strict=True)):
            if array.ndim != len(port["shape"]):
                raise ValueError(self._refusal_of(place, array))
            for name, tuned, size in zip(port["axes"], port["shape"], array.shape, strict=True):
                if size != (sizes.setdefault(name, size or 1) if name else tuned):
                    raise ValueError(self._refusal_of(place, array))
        return sizes

    def _in_parts(self, arrays: list[Any], count: int) -> list[Any]:
        """Serves another batch size by calls at the tuned one. The last sample fills the last call."""
        is_batched = ["batch" in port["axes"] for port in self._ports]
        batch = self._tuned[is_batched.index(True)][0]
        parts = []
        for first in range(0, count, batch):
            rows = range(first, first + batch)
            part = [
                array.take(rows, 0, mode="clip") if batched else array
                for array, batched in zip(arrays, is_batched, strict=True)
            ]
            parts.append([np.array(output) for output in self.loads[self._tuned](part)])
        return [np.concatenate(outputs)[:count] for outputs in zip(*parts, strict=True)]

    def _refusal_of(self, place: int, array: Any) -> str:
        return self._refusal(f'"{self._ports[place]["name"]}" was given as {array.dtype} {list(array.shape)}')

    def _refusal(self, given: str) -> str:
        def sizes(port: dict[str, Any]) -> str:
            return ", ".join(
                name or str(size) for name, size in zip(port["axes"], port["shape"], strict=True)
            )

        wanted = ", ".join(f'"{port["name"]}" as {port["dtype"]} [{sizes(port)}]' for port in self._ports)
        return f"the model takes a list of {len(self._ports)} array(s): {wanted}; {given}"


RuntimeModel = Model


class Model(CheckedModel):
    """Takes a list with an array for each input, and returns one with an array for each output.

    Without arguments it loads the model of this file's folder. Threads may share it, and then take turns.
    """

    def __init__(self, file=None, settings=None):
        folder = Path(__file__).resolve().parent
        settings = settings or json.loads((folder / "settings.json").read_bytes())
        super().__init__(RuntimeModel, Path(file or folder / settings["model"]), settings)

