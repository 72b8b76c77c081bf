"""The model on LiteRT. Call it with its inputs in order, as NumPy arrays in the source's layout."""

from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter
from ports import load


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        self.inputs, self.outputs = load(file)
        self.interpreter = Interpreter(str(file), num_threads=settings["threads"])
        shapes = {tensor["index"]: list(tensor["shape"]) for tensor in self.interpreter.get_input_details()}
        for port in self.inputs:
            wanted = settings["inputs"][port.place]["shape"]
            if port.axes is None and port.shape is None and shapes[port.tensor] != wanted:
                self.interpreter.resize_tensor_input(port.tensor, wanted)
        self.interpreter.allocate_tensors()

    def feed(self, inputs: list[Any]) -> None:
        for port in self.inputs:
            self.interpreter.set_tensor(port.tensor, port.carry(inputs[port.place]))

    def fetch(self) -> list[Any]:
        return [port.carry(self.interpreter.get_tensor(port.tensor)) for port in self.outputs]

    def __call__(self, inputs: list[Any]) -> list[Any]:
        self.feed(inputs)
        self.interpreter.invoke()
        return self.fetch()
