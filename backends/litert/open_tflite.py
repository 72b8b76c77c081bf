"""Describes a .tflite file."""

import collections
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import ports
import precision_mark
from ai_edge_litert.interpreter import Interpreter

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description

_AS_KNOWN = {"LOGISTIC": "sigmoid", "QUANTIZE": "identity", "DEQUANTIZE": "identity"}


def convert(step: Step) -> Made:
    copy, contents = step.folder / "model.tflite", bytearray(step.source.read_bytes())
    if contents[4:8] != b"TFL3":
        raise SourceError("it is not a LiteRT model")
    copy.write_bytes(contents)
    try:
        interpreter = Interpreter(str(copy))
    except ValueError as error:
        raise SourceError(f"LiteRT cannot load it: {error}") from error
    notes = []
    if precision_mark.remove(contents):
        del interpreter  # It has the file mapped.
        copy.write_bytes(contents)
        interpreter = Interpreter(str(copy))
        notes.append(
            f"{step.source.name} is marked for fp16 arithmetic, which only --precision fp16 keeps. "
            "Other rows run a copy without the mark."
        )
    inputs, outputs = ports.tensors_of(interpreter)
    nodes, tensors = interpreter._get_ops_details(), interpreter.get_tensor_details()
    makers = {
        output: (_AS_KNOWN.get(node["op_name"], node["op_name"]), list(node["inputs"]))
        for node in nodes
        for output in node["outputs"]
    }
    description.write(
        step.folder,
        [_tensor(name, tensor) for name, tensor in inputs.items()],
        [
            _tensor(name, tensor) | {"sigmoid": description.is_sigmoid(tensor["index"], makers)}
            for name, tensor in outputs.items()
        ],
        # Given whole numbers for weights alone, its kernels quantise their other operand as they run.
        quantised=any(_is_quantised(tensor) for tensor in tensors),
        weights="fp16" if any(_dtype(tensor) == "float16" for tensor in tensors) else "",
        class_names=_class_names(copy),
        operators=collections.Counter(node["op_name"] for node in nodes),
    )
    ports.save(
        copy,
        [
            ports.Port(int(tensor["index"]), _dtype(tensor), place)
            for place, tensor in enumerate(inputs.values())
        ],
        [ports.Port(int(tensor["index"]), _dtype(tensor)) for tensor in outputs.values()],
    )
    return Made(copy.name, notes)


def _dtype(tensor: dict[str, Any]) -> str:
    return str(np.dtype(tensor["dtype"]).name)


def _is_quantised(tensor: dict[str, Any]) -> bool:
    return "float" not in _dtype(tensor) and bool(np.any(tensor["quantization_parameters"]["scales"]))


def _tensor(name: str, tensor: dict[str, Any]) -> description.Tensor:
    scale, zero_point = tensor["quantization"]
    steps = {"step": 1, "scale": scale, "zero_point": zero_point} if _is_quantised(tensor) else {}
    return description.tensor(name, _dtype(tensor), tensor["shape_signature"].tolist(), **steps)


def _class_names(file: Path) -> list[str]:
    """A model with metadata is also a zip archive of its associated files."""
    try:
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if "label" in name.lower() and name.endswith(".txt")]
            return archive.read(names[0]).decode("utf-8-sig").strip().splitlines() if len(names) == 1 else []
    except zipfile.BadZipFile:
        return []
