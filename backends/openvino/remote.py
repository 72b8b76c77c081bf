"""Calls a model that is compiled for a GPU on tensors that the GPU's context made."""

from collections.abc import Callable
from typing import Any

import openvino


def placed_call(model: Any, inputs: list[Any], placement: str) -> Callable[[], object]:
    """The call returns its output tensors, each with its port."""
    context, request = model.core.get_default_context("GPU"), model.compiled.create_infer_request()

    def tensor_for(port: Any) -> Any:
        if placement == "resident":
            tensor = context.create_tensor(port.get_element_type(), port.get_shape(), {})
        else:
            tensor = context.create_host_tensor(port.get_element_type(), port.get_shape())
        request.set_tensor(port.get_any_name(), tensor)
        return tensor

    for name, place in model.places.items():
        tensor_for(model.compiled.input(name)).copy_from(openvino.Tensor(inputs[place]))
    outputs = [(port, tensor_for(port)) for port in model.outputs]

    def call() -> object:
        request.start_async()  # infer() would read the outputs.
        request.wait()
        return outputs

    return call


def fetched(output: tuple[Any, Any]) -> Any:
    port, tensor = output
    own = openvino.Tensor(port.get_element_type(), port.get_shape())  # A RemoteTensor does not tell its type.
    tensor.copy_to(own)
    return own.data.copy()
