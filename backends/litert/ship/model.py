"""The model on LiteRT. Call it with its inputs in order, as NumPy arrays in the source's layout."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter


def _carried(array: Any, port: dict[str, Any]) -> Any:
    """Between the source's layout and type, and the file's."""
    array = array if port["axes"] is None else array.transpose(port["axes"])
    return np.asarray(array if port["shape"] is None else array.reshape(port["shape"]), port["dtype"], "C")


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        self._inputs, self._outputs = json.loads(file.with_name("ports.json").read_bytes())
        self._interpreter = Interpreter(str(file), num_threads=settings["threads"])
        shapes = {tensor["index"]: list(tensor["shape"]) for tensor in self._interpreter.get_input_details()}
        for port in self._inputs:
            wanted = settings["inputs"][port["place"]]["shape"]
            if port["axes"] is None and port["shape"] is None and shapes[port["tensor"]] != wanted:
                self._interpreter.resize_tensor_input(port["tensor"], wanted)
        self._interpreter.allocate_tensors()

    def __call__(self, inputs: list[Any]) -> list[Any]:
        for port in self._inputs:
            self._interpreter.set_tensor(port["tensor"], _carried(inputs[port["place"]], port))
        self._interpreter.invoke()
        return [_carried(self._interpreter.get_tensor(port["tensor"]), port) for port in self._outputs]
