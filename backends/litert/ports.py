"""How a model's inputs and outputs map to a .tflite file's tensors. It is kept beside the file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Port:
    tensor: int
    """The interpreter's index for it."""
    dtype: str
    """What it is turned into: the file's type for an input, and the source's for an output."""
    place: int = 0
    """Of an input, among the source's."""
    axes: list[int] | None = None
    """The transposition on its way in or out."""
    shape: list[int] | None = None
    """What it is then reshaped to, where the converter added or dropped axes of size 1."""

    def carry(self, array: Any) -> Any:
        array = array if self.axes is None else array.transpose(self.axes)
        return np.asarray(array if self.shape is None else array.reshape(self.shape), self.dtype, order="C")


def save(file: Path, inputs: list[Port], outputs: list[Port]) -> None:
    file.with_name("ports.json").write_text(
        json.dumps([[asdict(port) for port in side] for side in (inputs, outputs)])
    )


def load(file: Path) -> tuple[list[Port], list[Port]]:
    inputs, outputs = (
        [Port(**port) for port in side] for side in json.loads(file.with_name("ports.json").read_bytes())
    )
    return inputs, outputs


def tensors_of(interpreter: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The details of the inputs and the outputs, by the names in the file's signature if it has just one."""
    signatures = interpreter.get_signature_list()
    sides = interpreter.get_input_details(), interpreter.get_output_details()
    if len(signatures) != 1:
        return {tensor["name"]: tensor for tensor in sides[0]}, {
            tensor["name"]: tensor for tensor in sides[1]
        }
    runner = interpreter.get_signature_runner()
    return dict(runner.get_input_details()), dict(runner.get_output_details())
