"""A TensorRT engine, on a stream of its own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorrt
from error_log import ErrorLog

from bakeoff.backend import Load
from bakeoff.sources import cuda

Copies = list[tuple[Any, int]]
"""Arrays on the host, each with its address on the device."""


class Adapter:
    def __init__(self, load: Load) -> None:
        self._gpu = cuda.gpu_for(load.precision)
        self._stream = self._gpu.new_stream()
        self._log = ErrorLog()
        engine = tensorrt.Runtime(self._log).deserialize_cuda_engine(load.artifact.read_bytes())
        self._engine = self._log.require(engine, "the engine does not load")
        self._context = self._log.require(engine.create_execution_context(), "the engine cannot start")
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        taken = [name for name in names if engine.get_tensor_mode(name) == tensorrt.TensorIOMode.INPUT]
        # An exporter may have dropped an input that the model does not use.
        self._places = {spec.name: place for place, spec in enumerate(load.inputs) if spec.name in taken}
        self._made = [name for name in names if name not in taken]
        self._wanted = [name for name in load.outputs if name] or self._made
        self._memory: dict[tuple[str, int], Any] = {}
        self._pinned = cuda.PinnedArrays()
        self._placement = "pageable"

    def describe(self) -> dict[str, object]:
        return {**self._gpu.facts, "placements": "pinned,resident", "version": tensorrt.__version__}

    def place(self, placement: str) -> None:
        self._placement = placement

    def _attach(self, name: str, array: Any) -> Copies:
        """A tensor that holds a shape stays on the host."""
        if self._engine.get_tensor_location(name) == tensorrt.TensorLocation.HOST:
            self._log.require(
                self._context.set_tensor_address(name, array.ctypes.data), f'"{name}" is refused'
            )
            return []
        if (name, array.nbytes) not in self._memory:
            self._memory[name, array.nbytes] = self._gpu.allocate(array.nbytes)
        address = self._memory[name, array.nbytes].value
        self._log.require(self._context.set_tensor_address(name, address), f'"{name}" is refused')
        return [(array, address)]

    def _output_array(self, name: str) -> Any:
        shape = tuple(self._context.get_tensor_shape(name))
        if -1 in shape:
            raise NotImplementedError(f'the shape of output "{name}" depends on the values of the inputs')
        dtype = tensorrt.nptype(self._engine.get_tensor_dtype(name))
        return self._pinned.get(name, shape, dtype) if self._placement == "pinned" else np.zeros(shape, dtype)

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        uploads: Copies = []
        for name, place in self._places.items():
            array = self._pinned.copy(name, inputs[place]) if self._placement == "pinned" else inputs[place]
            self._log.require(
                self._context.set_input_shape(name, array.shape), f'the shape of "{name}" is refused'
            )
            uploads += self._attach(name, array)
        self._arrays = {name: self._output_array(name) for name in self._made}
        self._downloads = [copy for name, array in self._arrays.items() for copy in self._attach(name, array)]

        def send() -> None:
            for array, address in uploads:
                self._gpu.upload(array, address, self._stream)

        def compute() -> None:
            self._log.require(self._context.execute_async_v3(self._stream), "the engine failed")

        def with_transfers() -> None:
            send()
            compute()
            self._fetch()

        if self._placement != "resident":
            return with_transfers
        send()
        self.wait()
        return compute

    def _fetch(self) -> None:
        for array, address in self._downloads:
            self._gpu.download(address, array, self._stream)

    def wait(self) -> None:
        self._gpu.await_stream(self._stream)

    def outputs(self, result: None) -> list[Any]:
        if self._placement == "resident":
            self._fetch()
            self.wait()
        return [self._arrays[name] for name in self._wanted]
