"""Describes a .tflite file."""

import collections
import shutil
from typing import Any

import numpy as np
import ports
from ai_edge_litert.interpreter import Interpreter

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description


def convert(step: Step) -> Made:
    copy = shutil.copyfile(step.source, step.folder / "model.tflite")
    with copy.open("rb") as file:
        if file.read(8)[4:] != b"TFL3":
            raise SourceError("it is not a LiteRT model")
    try:
        interpreter = Interpreter(str(copy))
    except ValueError as error:
        raise SourceError(f"LiteRT cannot load it: {error}") from error
    inputs, outputs = ports.tensors_of(interpreter)
    operators = collections.Counter(operator["op_name"] for operator in interpreter._get_ops_details())
    description.write(
        step.folder,
        [_tensor(name, tensor) for name, tensor in inputs.items()],
        [_tensor(name, tensor) for name, tensor in outputs.items()],
        quantised="QUANTIZE" in operators or any(tensor["quantization"][0] for tensor in inputs.values()),
        operators=operators,
    )
    ports.save(
        copy,
        [
            ports.Port(int(tensor["index"]), _dtype(tensor), place)
            for place, tensor in enumerate(inputs.values())
        ],
        [ports.Port(int(tensor["index"]), _dtype(tensor)) for tensor in outputs.values()],
    )
    return Made(copy.name)


def _dtype(tensor: dict[str, Any]) -> str:
    return str(np.dtype(tensor["dtype"]).name)


def _tensor(name: str, tensor: dict[str, Any]) -> description.Tensor:
    step = 1 if tensor["quantization"][0] else 0
    return description.tensor(name, _dtype(tensor), tensor["shape_signature"].tolist(), step=step)
