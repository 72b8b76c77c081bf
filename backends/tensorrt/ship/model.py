"""The model as a TensorRT engine for this GPU. Call it with its inputs in order, as NumPy arrays."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorrt
from error_log import ErrorLog
from names import given_name

from bakeoff.sdk.cuda import gpu_for

Copies = list[tuple[Any, int]]
"""Arrays on the host, each with its address on the device."""


def pageable_array(_name: str, shape: tuple[int, ...], dtype: Any) -> Any:
    return np.empty(shape, dtype)


class Model:
    """It works on a stream of its own."""

    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        self.gpu = gpu_for(settings["precision"])
        self._stream = self.gpu.new_stream()
        self._log = ErrorLog()
        engine = tensorrt.Runtime(self._log).deserialize_cuda_engine(file.read_bytes())
        self._engine = self._log.require(engine, "the engine does not load")
        self._context = self._log.require(engine.create_execution_context(), "the engine cannot start")
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        taken = [name for name in names if engine.get_tensor_mode(name) == tensorrt.TensorIOMode.INPUT]
        # An exporter may have dropped an input that the model does not use.
        given = [port["name"] for port in settings["inputs"]]
        self._places = {name: given.index(given_name(name, given)) for name in taken}
        self._made = [name for name in names if name not in taken]
        self._wanted = [port["name"] for port in settings["outputs"] if port["name"]] or self._made
        self._memory: dict[tuple[str, int], Any] = {}

    def _attach(self, name: str, array: Any) -> Copies:
        """A tensor that holds a shape stays on the host."""
        if self._engine.get_tensor_location(name) == tensorrt.TensorLocation.HOST:
            self._log.require(
                self._context.set_tensor_address(name, array.ctypes.data), f'"{name}" is refused'
            )
            return []
        if (name, array.nbytes) not in self._memory:
            self._memory[name, array.nbytes] = self.gpu.allocate(array.nbytes)
        address = self._memory[name, array.nbytes].address
        self._log.require(self._context.set_tensor_address(name, address), f'"{name}" is refused')
        return [(array, address)]

    def attach(self, inputs: list[Any], new_array: Callable[..., Any] = pageable_array) -> list[Any]:
        """Returns the arrays that `fetch` fills with the outputs."""
        self._uploads: Copies = []
        for name, place in self._places.items():
            self._log.require(
                self._context.set_input_shape(name, inputs[place].shape), f'the shape of "{name}" is refused'
            )
            self._uploads += self._attach(name, inputs[place])
        arrays = {}
        for name in self._made:
            shape = tuple(self._context.get_tensor_shape(name))
            if -1 in shape:
                raise NotImplementedError(f'the shape of output "{name}" depends on the values of the inputs')
            arrays[name] = new_array(name, shape, tensorrt.nptype(self._engine.get_tensor_dtype(name)))
        self._downloads = [copy for name, array in arrays.items() for copy in self._attach(name, array)]
        return [arrays[name] for name in self._wanted]

    def send(self) -> None:
        for array, address in self._uploads:
            self.gpu.upload(array, address, self._stream)

    def compute(self) -> None:
        self._log.require(self._context.execute_async_v3(self._stream), "the engine failed")

    def fetch(self) -> None:
        for array, address in self._downloads:
            self.gpu.download(address, array, self._stream)

    def wait(self) -> None:
        self.gpu.await_stream(self._stream)

    def run(self) -> None:
        self.send()
        self.compute()
        self.fetch()

    def __call__(self, inputs: list[Any]) -> list[Any]:
        self.gpu.enter()  # The caller may be another thread.
        outputs = self.attach(inputs)
        self.run()
        self.wait()
        return outputs
