"""Proves that a session runs on the GPU, and calls it with its tensors in other places."""

import collections
import contextlib
import io
from collections.abc import Callable
from typing import Any

import onnxruntime

from bakeoff.sdk.cuda import PinnedArrays

PROVIDERS = {"cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}


def open_model(provider: str, load: Callable[[], Any]) -> Any:
    """Without a library that it needs, a session prints the cause and goes on with the next provider."""
    if provider not in onnxruntime.get_available_providers():
        raise ImportError("this ONNX Runtime has only the CPU; replace it with 'onnxruntime-gpu[cuda,cudnn]'")
    if not hasattr(onnxruntime, "preload_dlls"):
        raise ImportError("ONNX Runtime on a GPU must be 1.21 or later; run: pip install -U onnxruntime-gpu")
    with contextlib.redirect_stdout(io.StringIO()) as said:
        try:
            model = load()
        except Exception as error:  # Its own errors have no other base in common.
            if not any(words in str(error) for words in ("CUDA failure", "Failed to load", "Please install")):
                raise
            raise ImportError(f"{provider} cannot start: {error}") from error
    if provider not in model.session.get_providers():
        raise ImportError(f"{provider} cannot start; see the log. {said.getvalue()}".strip())
    return model


def assignment(session: Any, provider: str) -> dict[str, object]:
    """Before 1.24 it cannot be read."""
    if not hasattr(session, "get_provider_graph_assignment_info"):
        return {"notes": "does not tell which operators it left to the CPU"}
    operators: dict[str, list[str]] = collections.defaultdict(list)
    for part in session.get_provider_graph_assignment_info():
        operators[part.ep_name] += [node.op_type for node in part.get_nodes()]
    if not operators.pop(provider, None):
        raise ImportError(f"{provider} took none of the model's operators")
    total = {name: f"{len(ops)} ({', '.join(sorted(set(ops)))})" for name, ops in operators.items()}
    return {"notes": "\n".join(f"leaves operators to {name}: {ops}" for name, ops in total.items())}


class Bound:
    """Calls through I/O binding. It copies a host's input when that is bound, so inputs are the device's."""

    def __init__(self, model: Any, device: str) -> None:
        self._model, self._device = model, device
        self._pinned = PinnedArrays()

    def _binding(self, inputs: list[Any]) -> tuple[Any, dict[int, Any]]:
        binding, values = self._model.session.io_binding(), {}
        for name, place in self._model.places.items():
            values[place] = onnxruntime.OrtValue.ortvalue_from_numpy(inputs[place], self._device, 0)
            binding.bind_ortvalue_input(name, values[place])
        binding.synchronize_inputs()
        return binding, values

    def resident(self, inputs: list[Any]) -> Callable[[], object]:
        binding, values = self._binding(inputs)
        for name in self._model.outputs:
            binding.bind_output(name, self._device)

        def call(_kept: object = values) -> object:
            self._model.session.run_with_iobinding(binding)  # It waits for the device.
            return binding

        return call

    def pinned(self, inputs: list[Any]) -> Callable[[], object]:
        binding, values = self._binding(inputs)
        copies = [(value, self._pinned.copy(place, inputs[place])) for place, value in values.items()]
        outputs = []
        for name, example in zip(self._model.outputs, self._model(inputs), strict=True):
            outputs.append(array := self._pinned.get(name, example.shape, example.dtype))
            binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)

        def call() -> object:
            for value, array in copies:
                value.update_inplace(array)
            self._model.session.run_with_iobinding(binding)
            return outputs

        return call
